"""Carries out `softgrade init`, which writes a course repository and keeps every existing file."""

import os
import shlex
import sys
import textwrap
from argparse import Namespace
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from softgrade.authoring.course import Course
from softgrade.authoring.course_files import require_outside
from softgrade.authoring.drafting import DraftedConfig, drafted
from softgrade.authoring.solution import (
    failed_checks,
    keyed,
    with_fewer_versions,
    with_the_starters_headers,
)
from softgrade.base.errors import GraderError
from softgrade.base.languages import LANGUAGES
from softgrade.base.points import total
from softgrade.base.storage import write_atomically
from softgrade.base.text import count, listed, printable
from softgrade.base.toml import toml_lines
from softgrade.course.account import as_comment, summary
from softgrade.course.delivery import delivery
from softgrade.course.handout import course_for, left_out_lines, require_no_leak
from softgrade.course.redrafting import redrafted
from softgrade.course.repository import (
    README,
    Comments,
    graded_toml,
    refresh,
    repository_files,
    with_the_courses_text,
)
from softgrade.grading.config import FILE_NAME, KEY_NAME, Config
from softgrade.grading.config_file import load_config
from softgrade.grading.recorded_calls import read_calls
from softgrade.questions.drafting.drafts import Draft, training_cell_as_comment
from softgrade.running.choice import safest
from softgrade.softmax_judge import starters
from softgrade.submission.files import Files


def run(options: Namespace) -> int:
    """Writes the repository, and returns the exit status."""
    folder, (source, wheel) = options.folder, delivery(options.source)
    path = folder / FILE_NAME
    _require_usable(options, path.exists())
    kept = load_config(path, not options.solution, may_be_empty=True) if path.exists() else None
    config = replace((kept or Config()).adjusted(extras=options.extras), seed=None)
    comments, course, renewed = Comments(), None, Files()
    if options.solution:
        config = _with_the_flags(config, options)
        course = course_for(options.solution, config, options.starter)
        config, comments, renewed = _from_the_course(course, config, kept, folder)
    config, files = _with_a_starter(options, config)
    if (
        kept
        and not renewed
        and (config.functions, config.questions) != (kept.functions, kept.questions)
    ):
        print(f"\nAdd this to {path}, and run init again:\n\n{graded_toml(config, comments)}")
        config = kept.adjusted(extras=options.extras)  # The task text follows what is there.
    language = LANGUAGES[options.language or config.language or "python"]
    name = "".join(files) or config.program or ""
    has_starter, files = (
        bool(files),
        files | repository_files(language, config, name, source, comments),
    )
    if course:
        files = _with_the_handout(files, course, config, is_given=bool(config.starter))
        require_no_leak(folder, course, config, files | renewed)
    for name, content in (files | dict(wheel) | renewed).items():
        _write(folder / name, content, replaces=name in renewed)
    for line in (
        *refresh(folder, config),
        *(left_out_lines(course) if course and config.starter else ()),
    ):
        print(line)
    installers = (folder / name for name, content in files.items() if source.encode() in content)
    _say_where_softgrade_comes_from(source, installers)
    _say_what_is_next(options, config, has_starter)
    return 0


def _with_the_flags(config: Config, options: Namespace) -> Config:
    """Returns the config with the markers and the starter that the command names."""
    if options.starter:
        way = os.path.relpath(options.starter.resolve(), options.folder.resolve())
        config = replace(config, starter=Path(way).as_posix())
    return replace(config, markers=tuple(options.markers or config.markers))


def _from_the_course(
    course: Course, config: Config, kept: Config | None, folder: Path
) -> tuple[Config, Comments, Files]:
    """Drafts the questions and makes their key. Returns too the files that replace those there."""
    comments, renewed = Comments(), Files()
    was_drafted = bool(kept and read_calls(folder).blocks)
    if was_drafted or not config.questions:
        found = _from_solution(course, config)
        config, comments = found.config, _comments_on(found, course)
    if kept and was_drafted:
        merged, renewed = redrafted(kept, config, comments, folder)
        is_as_drafted = (merged.questions, merged.support) == (config.questions, config.support)
        config = replace(merged, key=config.key if is_as_drafted else b"")
    if config.questions and not config.key:
        config = keyed(course.path, config, safest()).config
    if kept and config.key and (was_drafted or kept.questions):
        if forgotten := with_fewer_versions(config, folder / KEY_NAME):
            raise GraderError(
                f"the key takes another version of {listed(forgotten)}; "
                "make it again with: softgrade key SOLUTION --also FILE"
            )
        renewed[KEY_NAME] = with_the_starters_headers(config, course).key
    return with_the_starters_headers(config, course), comments, renewed


def _with_the_handout(files: Files, course: Course, config: Config, is_given: bool) -> Files:
    """Returns our files, with the course's own starter if it has one."""
    if not config.grades_functions:  # The others would be those of a softmax program.
        files = {FILE_NAME: files[FILE_NAME]}
    if not is_given:
        return files
    handout = course.handout(config)
    if README in handout and README in files:
        files[README] = with_the_courses_text(files[README], handout[README])
    return handout | files


def _require_usable(options: Namespace, has_config: bool) -> None:
    """Refuses flags that contradict each other, or that leave nothing to write."""
    is_functions = options.functions or options.solution
    is_idle = not (is_functions or options.language or has_config)
    if is_idle or (options.functions and options.solution):
        raise GraderError("give one of --functions, --from and --language")
    if is_functions and options.language not in (None, "python"):
        raise GraderError(
            f"functions are written in Python, not with --language {options.language}"
        )
    if (options.starter or options.markers) and not options.solution:
        raise GraderError("--starter and --markers go with --from SOLUTION")
    for given in filter(None, [options.solution, options.starter]):
        require_outside(options.folder, given)
    if options.solution and options.solution.resolve().is_relative_to(options.folder.resolve()):
        raise GraderError(
            f"{options.folder} is for students, so {options.solution} cannot lie in it"
        )


def _comments_on(found: DraftedConfig, course: Course) -> Comments:
    """Returns the doubts about the drafts, and a question to fill in for what has none."""
    doubts = {draft.question.id: draft.doubts for draft in found.drafts if draft.question}
    undrafted: dict[str, str] = {}
    for draft in (draft for draft in found.drafts if not draft.question):
        undrafted[draft.id] = undrafted.get(draft.id, "") + draft.as_comment()
    for number, cell in enumerate(found.training_cells, start=1):
        undrafted[f"training_{number}"] = training_cell_as_comment(cell, number)
    return Comments(doubts, undrafted, as_comment(course.accounts) or "# No function was found.\n")


def _say_where_softgrade_comes_from(source: str, installers: Iterable[Path]) -> None:
    if stale := [str(path) for path in installers if source.encode() not in path.read_bytes()]:
        print(f"\nTo install softgrade from\n  {source}\ndelete these and run init again:")
        print(*(f"  {path}" for path in stale), sep="\n")
    else:
        print(f"\nThe task text and the CI files install softgrade from\n  {source}")
    if "file://" in source or "ssh://" in source:
        print("warning: students may not reach that. Without --source, they are given a wheel.")


def _say_what_is_next(options: Namespace, config: Config, has_starter: bool) -> None:
    folder, solution = options.folder, options.solution
    if not solution:
        print(f"\nNext: cd {folder} && softgrade {'check' if has_starter else 'verify'}")
        return
    quoted = shlex.quote(str(folder / FILE_NAME))
    if not config.grades_functions:
        print(f"\nNo question could be drafted. {quoted} says what would mend that.")
    elif config.starter:
        print(f"\nNext, read {quoted}. No file in {folder} holds the solution, so hand it out.")
    else:
        places = f"{shlex.quote(str(folder))} --solution {shlex.quote(str(solution))}"
        print(f"\nNext, read {quoted}. Then write the students' copy of your files:")
        print(f"  softgrade export starter {places}")


def _with_a_starter(options: Namespace, config: Config) -> tuple[Config, Files]:
    """Returns the starter by its name. There is none for functions that are the course's own."""
    if options.functions:
        table = starters.starter_table(options.functions, config.extras)
        text = starters.function_starter(options.functions, config.extras)
        return replace(config, functions=table), {starters.FUNCTIONS_FILE: text.encode()}
    if config.grades_functions or not options.language:
        return config, {}
    language = LANGUAGES[options.language]
    name, text = starters.program_starter(language, config.extras, config.decimals)
    return config, {name: text.encode()}


def _from_solution(course: Course, settings: Config) -> DraftedConfig:
    """Drafts the config, and gives an account of every function."""
    found = drafted(course, settings, safest(), lambda text: print(text, file=sys.stderr))
    config, result = found.config, found.before_advice
    asked = {call.subject for calls in config.calls.values() for call in calls}
    print(
        *summary(course.accounts, asked | {draft.function.title for draft in found.drafts}),
        sep="\n",
    )
    if config.functions:
        table = toml_lines(config.functions.as_table(), "functions")
        print(f"\nGraded against exact values:\n\n{table}", end="")
    print(*_carried_over(found), *_account(found.drafts), sep="\n")
    if cells := found.training_cells:
        print(f"\nTraining ({len(cells)}); the config has a measure to fill in for each:")
        print(*(f"  {printable(cell.source)}" for cell in cells), sep="\n")
    if not config.grades_functions:
        return found
    failed = failed_checks(result)
    print(f"\nYour solution {'fails ' + ', '.join(failed) if failed else 'gets full marks'}.")
    for cause in result.causes:
        print(f"  {cause.id}: {cause.title}")
    if failed:
        print("Those checks are listed as advice, so that it gets full marks.")
    print(*(f"note: {warning}\n" for warning in (*found.notes, *result.warnings)), sep="")
    return found


def _carried_over(found: DraftedConfig) -> Iterator[str]:
    """Says what came from otter or nbgrader, and what could not."""
    config = found.config
    if tested := [found.studies[id].entry for id in config.needs]:
        hidden = sum(entry.hidden_tests for entry in tested)
        public = sum(len(entry.cases) for entry in tested) - hidden
        yield (
            f"\nFrom the course's own grading:\n  {count(len(tested), 'question')} worth "
            f"{total(dict(config.points).values()):g}, with {count(public, 'public test')} "
            f"and {hidden} hidden\n  {count(len(config.manual), 'written part')} worth "
            f"{total(dict(config.manual).values()):g}"
        )
        if any(question.call for question in config.questions):
            yield "A draft that is ready comes on top of its question's tests. Others are advice."
    if found.losses:
        yield f"\nNot carried over ({len(found.losses)}); mend each, and run init again:"
        yield from (textwrap.indent(printable(loss, 1500), "  ") for loss in found.losses)


def _account(drafts: Sequence[Draft]) -> Iterator[str]:
    questions = [(draft.question.id, draft.doubts) for draft in drafts if draft.question]
    if ready := [id for id, doubts in questions if not doubts]:
        yield f"\nReady ({len(ready)}):"
        yield textwrap.fill(", ".join(ready), 100, initial_indent="  ", subsequent_indent="  ")
    if doubtful := [(id, doubts) for id, doubts in questions if doubts]:
        yield f"\nLook at this ({len(doubtful)}); each doubt is also a comment in the config:"
        for doubt in dict.fromkeys(doubt for _, doubts in doubtful for doubt in doubts):
            yield f"  {', '.join(id for id, doubts in doubtful if doubt in doubts)}: {doubt}"
    if undrafted := [draft for draft in drafts if not draft.question]:
        yield f"\nNot drafted ({len(undrafted)}); the config has a call to complete for each:"
        for reason in dict.fromkeys(draft.reason for draft in undrafted):
            names = ", ".join(draft.function.title for draft in undrafted if draft.reason == reason)
            yield f"  {names}: {reason}"


def _write(path: Path, content: bytes, replaces: bool) -> None:
    if os.path.lexists(path) and not replaces:
        print(f"kept   {path} (it exists already)")
    else:
        write_atomically(path, content)  # Half a file would be kept by the next run.
        print(f"wrote  {path}")
