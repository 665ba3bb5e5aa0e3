"""Carries out `softgrade init`, which writes a course repository and keeps every existing file."""

import os
import shlex
import sys
import textwrap
from argparse import Namespace
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

from softgrade.authoring.course_files import require_outside
from softgrade.authoring.drafting import Drafted, drafted
from softgrade.authoring.solution import failed_checks, keyed, with_fewer_versions
from softgrade.base.errors import GraderError
from softgrade.base.languages import LANGUAGES
from softgrade.base.storage import write_atomically
from softgrade.base.text import listed, printable
from softgrade.base.toml import toml_lines
from softgrade.course.delivery import delivery
from softgrade.course.privacy import ignore
from softgrade.course.repository import Comments, graded_toml, refresh, repository_files
from softgrade.grading.config import FILE_NAME, KEY_NAME, Config
from softgrade.grading.config_file import load_config
from softgrade.questions.drafting.drafts import Draft, training_cell_as_comment
from softgrade.running.choice import safest
from softgrade.softmax_judge import starters


def run(options: Namespace) -> int:
    """Writes the repository, and returns the exit status."""
    folder, (source, wheel) = options.folder, delivery(options.source)
    path = folder / FILE_NAME
    _require_usable(options, path.exists())
    kept = load_config(path, needs_key=not options.solution) if path.exists() else None
    config = replace((kept or Config()).adjusted(extras=options.extras), seed=None)
    comments = Comments()
    if options.solution and kept and kept.questions:
        config = _with_a_new_key(options.solution, config, folder / KEY_NAME)
    elif options.solution:
        found = _from_solution(options.solution, config)
        config, comments = found.config, _comments_on(found)
    config, starter = _with_a_starter(options, config)
    if kept and (config.functions, config.questions) != (kept.functions, kept.questions):
        print(f"\nAdd this to {path}, and run init again:\n\n{graded_toml(config, comments)}")
        config = kept.adjusted(extras=options.extras)  # The task text follows what is there.
    language = LANGUAGES[options.language or config.language or "python"]
    name = "".join(starter) or config.program or ""
    files = {name: text.encode() for name, text in starter.items()}
    files |= repository_files(language, config, name, source, comments)
    for name, content in (files | dict(wheel)).items():
        _write_unless_there(folder / name, content)
    for line in refresh(folder, config):
        print(line)
    installers = (folder / name for name, content in files.items() if source.encode() in content)
    _say_where_softgrade_comes_from(source, installers)
    if options.solution and options.solution.resolve().is_relative_to(folder.resolve()):
        ignore(options.solution)
    _say_what_is_next(options, path, bool(starter))
    return 0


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
    if options.solution:
        require_outside(options.folder, options.solution)


def _with_a_new_key(solution: Path, config: Config, key_file: Path) -> Config:
    """Makes and writes the key for the questions that the config already has."""
    config = keyed(solution, config, safest()).config
    if forgotten := with_fewer_versions(config, key_file):
        raise GraderError(
            f"the key takes another version of {listed(forgotten)}; "
            "make it again with: softgrade key SOLUTION --also FILE"
        )
    write_atomically(key_file, config.key)
    return config


def _comments_on(found: Drafted) -> Comments:
    """Returns the doubts about the drafts, and a question to fill in for what has none."""
    doubts = {draft.question.id: draft.doubts for draft in found.drafts if draft.question}
    undrafted = [draft.as_comment() for draft in found.drafts if not draft.question]
    undrafted += map(training_cell_as_comment, found.training_cells, count(1))
    return Comments(doubts, undrafted)


def _say_where_softgrade_comes_from(source: str, installers: Iterable[Path]) -> None:
    if stale := [str(path) for path in installers if source.encode() not in path.read_bytes()]:
        print(f"\nTo install softgrade from\n  {source}\ndelete these and run init again:")
        print(*(f"  {path}" for path in stale), sep="\n")
    else:
        print(f"\nThe task text and the CI files install softgrade from\n  {source}")
    if "file://" in source or "ssh://" in source:
        print("warning: students may not reach that. Without --source, they are given a wheel.")


def _say_what_is_next(options: Namespace, config_file: Path, has_starter: bool) -> None:
    folder, solution = options.folder, options.solution
    if not solution:
        print(f"\nNext: cd {folder} && softgrade {'check' if has_starter else 'verify'}")
        return
    if solution.resolve().is_relative_to(folder.resolve()):
        print(f"warning: {solution} lies in {folder}; move it before you hand that out.")
    quoted = shlex.quote(str(config_file))
    places = f"{shlex.quote(str(folder))} --solution {shlex.quote(str(solution))}"
    print(f"\nNext, read {quoted}. Then write the students' copy of your files:")
    print(f"  softgrade export starter {places}")


def _with_a_starter(options: Namespace, config: Config) -> tuple[Config, dict[str, str]]:
    """Returns the starter by its name. There is none for functions that are the course's own."""
    if options.functions:
        table = starters.starter_table(options.functions, config.extras)
        text = starters.function_starter(options.functions, config.extras)
        return replace(config, functions=table), {starters.FUNCTIONS_FILE: text}
    if config.grades_functions or not options.language:
        return config, {}
    starter = starters.program_starter(LANGUAGES[options.language], config.extras, config.decimals)
    return config, dict([starter])


def _from_solution(solution: Path, settings: Config) -> Drafted:
    """Drafts the config, and gives an account of every function."""
    found = drafted(solution, settings, safest(), lambda text: print(text, file=sys.stderr))
    config, result = found.config, found.before_advice
    if config.functions:
        table = toml_lines(config.functions.as_table(), "functions")
        print(f"\nGraded against exact values:\n\n{table}", end="")
    print(*_account(found.drafts), sep="\n")
    if cells := found.training_cells:
        print(f"\nTraining ({len(cells)}); the config has a measure to fill in for each:")
        print(*(f"  {printable(cell.source)}" for cell in cells), sep="\n")
    failed = failed_checks(result)
    print(f"\nYour solution {'fails ' + ', '.join(failed) if failed else 'gets full marks'}.")
    for cause in result.causes:
        print(f"  {cause.id}: {cause.title}")
    if failed:
        print("Those checks are listed as advice, so that it gets full marks.")
    print(*(f"note: {warning}\n" for warning in (*found.notes, *result.warnings)), sep="")
    return found


def _account(drafts: Sequence[Draft]) -> Iterator[str]:
    questions = [(draft.question.id, draft.doubts) for draft in drafts if draft.question]
    if ready := [id for id, doubts in questions if not doubts]:
        yield f"\nReady ({len(ready)}):"
        yield textwrap.fill(", ".join(ready), 100, initial_indent="  ", subsequent_indent="  ")
    if doubtful := [(id, doubts) for id, doubts in questions if doubts]:
        yield f"\nLook at this ({len(doubtful)}); each doubt is also a comment in the config:"
        yield from (f"  {id}: {doubt}" for id, doubts in doubtful for doubt in doubts)
    if undrafted := [draft for draft in drafts if not draft.question]:
        yield f"\nNot drafted ({len(undrafted)}); the config has a question to fill in for each:"
        yield from (f"  {draft.signature}: {draft.reason}" for draft in undrafted)


def _write_unless_there(path: Path, content: bytes) -> None:
    if os.path.lexists(path):
        print(f"kept   {path} (it exists already)")
    else:
        write_atomically(path, content)  # Half a file would be kept by the next run.
        print(f"wrote  {path}")
