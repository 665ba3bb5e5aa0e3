"""Makes a key from the instructor's solution, and sees that the solution gets full marks."""

import posixpath
from collections.abc import Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from softgrade.base.errors import GraderError, SubmissionError
from softgrade.base.kinds import Kind
from softgrade.base.limits import MEGABYTE
from softgrade.base.result import Cause, Outcome, Result
from softgrade.base.text import listed
from softgrade.base.toml import toml_lines
from softgrade.grading.choosing import choose, wanted_names
from softgrade.grading.config import Config
from softgrade.grading.opening import opened
from softgrade.grading.pipeline import grade
from softgrade.grading.secrecy import key_at
from softgrade.running.workspace import Containment
from softgrade.submission.files import Files, HandIn
from softgrade.submission.local import read_hand_in
from softgrade.submission.source import Source

if TYPE_CHECKING:
    from softgrade.authoring.course import Course
    from softgrade.loading.code import Code
    from softgrade.questions.key.making import KeySettings, Refusal, Study
    from softgrade.questions.question import Question

# Making a key takes this many times the limits that a submission's run has. A seed adds a twin of
# each case, and gets more than its share, so that what passes without one passes with any.
_SLOWER, _SLOWER_WITH_A_SEED = 50, 150
_MAX_DATA_MB = 200


class KeyedConfig(NamedTuple):
    """This is a config with its new key, and what came of making that."""

    config: Config
    studies: "dict[str, Study]"


def solution_at(path: Path, config: Config) -> Source:
    """Returns the files of the instructor's solution."""
    try:
        hand_in, entry = read_hand_in(path)
        source = choose(hand_in, config, entry)
    except GraderError as error:
        raise GraderError(f"the solution {path} cannot be used: {error}") from None
    return _with_data(source, config, path if path.is_dir() else path.parent)


def with_new_key(
    source: Source, config: Config, containment: Containment, also: Sequence[Path] = ()
) -> KeyedConfig:
    """Returns the config with a key for its seed. `also` has other sound versions of functions."""
    if not config.questions:
        return KeyedConfig(config, {})
    from softgrade.loading.amending import amended
    from softgrade.questions.key.making import TOOL, Unanswered, add_version

    versions = {str(path): amended(source, path) for path in also}
    studies, refusals = studied_in(source, config, containment, config.questions)
    if refusals:
        raise Unanswered({id: refusal.message for id, refusal in refusals.items()})
    for name, version in versions.items():
        with opened(version, patient(config), containment, tools=TOOL) as other:
            assert other.subject.caller
            by_question = {question: studies[question.id] for question in config.questions}
            add_version(other.subject.caller, name, by_question, _settings(config))
    return KeyedConfig(with_key_of(config, studies), studies)


def key_with_version(
    source: Source, name: str, question_id: str, config: Config, containment: Containment
) -> bytes:
    """Returns the config's key, in which a student's answers to one question are right too.

    So are the answers that the solution's other functions give when they call the student's.
    """
    from softgrade.questions.key.inside.records import Remarks
    from softgrade.questions.key.making import TOOL, Study, Unanswered, add_version
    from softgrade.questions.key.stored import read_key, write_key

    key, settings = deepcopy(read_key(config.key)), _settings(config)
    studies = {asked: Study(key.questions[asked.id], Remarks([]), []) for asked in config.questions}
    (question,) = (question for question in studies if question.id == question_id)
    with opened(source, patient(config), containment, tools=TOOL) as version:
        assert version.subject.caller and version.code
        accepted = {question: studies.pop(question)}
        add_version(version.subject.caller, name, accepted, settings, is_vetted=False)
    if config.excerpts and containment.is_offline:
        graft = _graft(version.code, question.names.subject, config)
        callers = {asked: study for asked, study in studies.items() if asked.id in graft.callers}
        unrenamed = patient(replace(config, renames=()))
        # A backward pass may be unable to read the accepted cache. The student's own one can.
        with (
            opened(graft.solution, unrenamed, containment, tools=TOOL) as mixed,
            suppress(Unanswered),
        ):
            assert mixed.subject.caller
            mixed.subject.caller.lent = graft.loan
            add_version(mixed.subject.caller, name, callers, settings, is_vetted=False)
    return write_key(key.seed, config.support, key.questions)


class _Graft(NamedTuple):
    """A graft is the solution with one function of a student's, as `--also` would make it."""

    solution: Source
    loan: dict[str, str]
    callers: list[str]  # The questions in which the solution uses that function.


def _graft(student: "Code", title: str, config: Config) -> _Graft:
    from softgrade.grading.excerpts import EVERYTHING, read_excerpts
    from softgrade.loading.excerpts import excerpt

    excerpts = read_excerpts(config.excerpts)
    name, dot, method = title.partition(".")
    theirs = wanted_names(config).get(name, name)
    text = excerpt(student, f"{theirs}{dot}{method}").text
    callers = [
        question.id
        for question in config.questions
        for _, callee in question.names.callees
        if text and (excerpts[title].origin or title) in excerpts[callee].defines
    ]
    solution = Source({"solution.py": excerpts[EVERYTHING].text.encode()}, "python", "solution.py")
    return _Graft(solution, {title: f"{text}\n{name} = {theirs}"}, callers)


def studied_in(
    source: Source, config: Config, containment: Containment, questions: "Sequence[Question]"
) -> "tuple[dict[str, Study], dict[str, Refusal]]":
    """Has the solution answer some of the config's questions."""
    from softgrade.calling.headers import headers_for
    from softgrade.questions.key.making import TOOL, studied

    questions = _with_hidden_tests(questions, source)
    config = replace(
        config, questions=tuple({q.id: q for q in (*config.questions, *questions)}.values())
    )
    with opened(
        _with_data(source, config, config.folder), patient(config), containment, tools=TOOL
    ) as solution:
        assert solution.subject.caller and solution.code
        studies, refusals = studied(solution.subject.caller, questions, _settings(config))
    for question in (question for question in questions if question.id in studies):
        entry = studies[question.id].entry
        entry.header = headers_for(solution.code, question.names)
        entry.files = solution.code.files_defining(question.names.students)
    return studies, refusals


def _with_hidden_tests(questions: "Sequence[Question]", source: Source) -> "Sequence[Question]":
    """Gives each question that has no call the solution's hidden tests of its name."""
    if all(question.call for question in questions):
        return questions
    from softgrade.authoring.course_tests import CourseTests
    from softgrade.loading.code import Code

    tested = CourseTests(Code(source)).questions
    return [
        question._replace(hidden_tests=tested[question.id].code_of(hidden=True))
        if question.id in tested and not question.call
        else question
        for question in questions
    ]


def _with_data(source: Source, config: Config, folder: Path | None) -> Source:
    """Adds the files in `folder` that inputs read. Only the key's maker ever has them."""
    files, home = dict(source.files), posixpath.dirname(source.entry)
    for name in sorted(config.data_files):
        if folder and (path := folder / name).is_file():
            if posixpath.isabs(name) or name.startswith("../"):
                raise GraderError(f"an input reads {name}, which is not inside the config's folder")
            if path.stat().st_size > _MAX_DATA_MB * MEGABYTE:
                raise GraderError(f"an input reads {name}, which is over {_MAX_DATA_MB} MB")
            files[posixpath.join(home, name)] = path.read_bytes()
    return source._replace(files=files)


def with_key_of(config: Config, studies: "Mapping[str, Study]") -> Config:
    """Returns the config with the key that these studies make."""
    from softgrade.questions.key.stored import write_key

    entries = {id: study.entry for id, study in studies.items()}
    if not config.seed:
        entries |= {q.id: entries[q.id].for_students(q) for q in config.questions}
    key = write_key(config.seed or 0, config.support, entries) if entries else b""
    return replace(config, key=key)


def with_the_starters_headers(config: Config, course: "Course") -> Config:
    """Returns the config with the starter's docstrings in its key, since yours may say too much."""
    from softgrade.calling.headers import headers_for
    from softgrade.questions.key.stored import read_key, write_key

    if not (course.difference and config.key):
        return config
    key = read_key(config.key)
    entries = dict(key.questions)
    for question in config.questions:
        if header := headers_for(course.difference.starter, question.names):
            entries[question.id] = replace(entries[question.id], header=header)
    return replace(config, key=write_key(key.seed, config.support, entries))


def _settings(config: Config) -> "KeySettings":
    from softgrade.questions.key.making import KeySettings

    return KeySettings(config.decimals, config.seed or 0, config.limits.cpu_seconds)


def patient(config: Config) -> Config:
    """Returns the config with limits under which a solution can be studied, and not just called."""
    limits, factor = config.limits, _SLOWER_WITH_A_SEED if config.seed else _SLOWER
    limits = limits.with_more_time(config.spare_seconds)
    names = ("cpu_seconds", "wall_seconds", "output_mb", "total_seconds")
    more = {name: factor * getattr(limits, name) for name in names}
    return replace(config, limits=limits._replace(**more))


def keyed(
    path: Path, config: Config, containment: Containment, also: Sequence[Path] = ()
) -> KeyedConfig:
    """Returns the config with a new key, unless the solution would not get full marks under it."""
    source = solution_at(path, config)
    found = with_new_key(source, replace(config, only=(), excerpts=b""), containment, also)
    whole = replace(found.config, show_seeded_cases=None).adjusted()
    result = grade(lambda: source, whole, containment)
    if not result:
        raise GraderError(f"{path} would not get full marks: {shortfall(result)}")
    return found._replace(config=replace(found.config, only=config.only))


def official(
    path: Path, config: Config, containment: Containment, also: Sequence[Path], *keys: Path
) -> Config:
    """Returns the config with a secret key, and with excerpts for follow-through marks.

    `keys` are earlier ones, such as the students'. No version that they accept may be forgotten.
    """
    from softgrade.grading.excerpts import write_excerpts
    from softgrade.loading.code import Code

    config = keyed(path, config, containment, also).config
    if not config.questions:
        return config
    for key in keys:
        if lacking := _with_fewer_hidden_tests(config, key):
            raise GraderError(
                f"{path} has fewer hidden tests of {listed(lacking)} than {key} was made with. "
                "Pass the notebook that has them, or make the students' key again"
            )
        if forgotten := with_fewer_versions(config, key):
            raise GraderError(
                f"{key} accepts another version of {listed(forgotten)}, and students who follow "
                "that would now fail. Pass --also FILE, as when that key was made"
            )
    return replace(config, excerpts=write_excerpts(Code(solution_at(path, config)), config))


def with_fewer_versions(config: Config, earlier: Path) -> list[str]:
    """Returns the questions for which the key at `earlier` knows more sound versions."""
    from softgrade.questions.key.stored import read_key

    if not (key := key_at(earlier)):
        return []
    before, now = key.questions, read_key(config.key).questions
    return [id for id in now if id in before and before[id].versions > now[id].versions]


def _with_fewer_hidden_tests(config: Config, earlier: Path) -> list[str]:
    from softgrade.questions.key.stored import read_key

    before, now = key.questions if (key := key_at(earlier)) else {}, read_key(config.key).questions
    return [id for id in now if id in before and before[id].hidden_tests > now[id].hidden_tests]


def questions_earned_by(
    starter: Files, named: str | None, config: Config, containment: Containment
) -> list[str]:
    """Returns the questions on which the starter gets any points."""
    try:
        source = choose(HandIn(starter, {}), config, named if named in starter else None)
    except SubmissionError:  # Then there is nothing that could earn any.
        return []
    checks = grade(lambda: source, config, containment).checks
    return list(dict.fromkeys(check.question or check.id for check in checks if check.score))


def failed_checks(result: Result) -> list[str]:
    """Returns the ids of the checks that failed."""
    return [check.id for check in result.checks if check.outcome is Outcome.FAILED]


def shortfall(result: Result) -> str:
    """Says why a solution did not get full marks, for an error message."""
    if result.error:
        return result.error
    failed = failed_checks(result)
    causes = "".join(f"\n  {cause.id}: {cause.title}{_place_of(cause)}" for cause in result.causes)
    if any(cause.id == Kind.BROKEN_RULE for cause in result.causes):
        return f"it fails {listed(failed)}.{causes}\nMend it, or take that rule out of `forbid`"
    return (
        f"it fails {listed(failed)}.{causes}\nMend it, or make those checks free, with this at the "
        f"top of the config:\n  {toml_lines({'advice': failed}).strip()}"
    )


def _place_of(cause: Cause) -> str:
    return f" ({cause.file}, line {cause.line})" if cause.file else ""
