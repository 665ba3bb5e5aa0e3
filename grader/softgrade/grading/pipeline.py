"""Takes one submission from its source to a result: build, ask, judge, diagnose."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

from softgrade.base.errors import NotInstalled
from softgrade.base.points import total
from softgrade.base.result import Fix, Result
from softgrade.base.text import listed, printable
from softgrade.grading.config import Config
from softgrade.grading.follow_through import FollowThrough
from softgrade.grading.judging import Watcher, checks_under, judged, unwatched
from softgrade.grading.memory import Memory, RememberedJudgement, bases_of, settled_in
from softgrade.grading.opening import OpenHandIn, opened
from softgrade.grading.results import blank_result, introduced, unbuilt, without_verdict
from softgrade.grading.scoring import scored, with_causes, with_checks
from softgrade.grading.second_tries import retry_with_excerpts, with_a_second_chance
from softgrade.part import WrongAnswers
from softgrade.running.building import BuildError
from softgrade.running.workspace import Containment
from softgrade.submission.source import Source


class Grading(NamedTuple):
    """A grading is the result that a student may see, and beside it what only the staff may."""

    result: Result
    fixes: tuple[Fix, ...] = ()
    wrong_answers: Mapping[str, WrongAnswers] = {}  # By question. They tell of secret cases.
    settled: Mapping[str, str] = {}  # For the memory of this grading.


def grade(
    find: Callable[[], Source],
    config: Config,
    containment: Containment,
    watcher: Watcher = unwatched,
) -> Result:
    """Always returns a result. Whatever goes wrong on our side is an error, and never a score."""
    return grade_for_the_staff(find, config, containment, watcher).result


def grade_for_the_staff(
    find: Callable[[], Source],
    config: Config,
    containment: Containment,
    watcher: Watcher = unwatched,
    memory: Memory | None = None,
) -> Grading:
    """Does what `grade` does, and keeps what the student is not told."""
    result = blank_result(config, containment)
    try:
        source = find()
        result = introduced(result, source)
        try:
            with opened(source, config, containment) as submission:
                return graded(submission, result, config, watcher, memory)
        except BuildError as error:
            return Grading(unbuilt(result, config, error, source))
    except Exception as error:
        return Grading(without_verdict(error, result))


def graded(
    submission: OpenHandIn,
    result: Result,
    config: Config,
    watcher: Watcher,
    memory: Memory | None = None,
) -> Grading:
    """Adds the score and its causes to `result`, unless the machine is to blame for those."""
    bases = bases_of(config, submission, memory.setting) if memory else {}
    remembered = RememberedJudgement(memory or Memory(), bases, config)
    judgements = judged(submission.subject, result, config, watcher, remembered)
    submission, judgements = with_a_second_chance(submission, judgements, config)
    result = submission.with_remarks(result, config)
    final = FollowThrough(judgements, config)
    if not scored(result, final.checks, config):
        if lacking := submission.lacking_for(judgements):
            return _partly_graded(submission, result, final, config, lacking)
        _follow_through(submission, final, config)
    result = settled(result, final, config)
    watcher(result)
    grading = diagnosed(result, final, config)
    if submission.ran_as_chosen:
        return grading._replace(settled=settled_in(grading.result, bases, config, final.excused))
    return grading


def _follow_through(submission: OpenHandIn, final: FollowThrough, config: Config) -> None:
    submission.program.renew_time()
    if submission.code and config.questions:
        subject, retry = submission.subject, retry_with_excerpts(submission, config)
        final.examine(subject, submission.code.outline, checks_under(subject), retry)


def settled(result: Result, final: FollowThrough, config: Config) -> Result:
    """Returns the result with its score."""
    return replace(
        scored(result, final.checks, config),
        notes=(*final.notes, *_note_on(config.graded_later)),
        warnings=(*result.warnings, *final.doubts),
        doubts=(*result.doubts, *final.doubts),
    )


def _note_on(later: Mapping[str, float]) -> list[str]:
    if not later:
        return []
    points = f"{round(total(later.values()), 2):g} more points"
    return [f"Hidden tests or answers of {listed(list(later))} are graded later, for {points}."]


def diagnosed(result: Result, final: FollowThrough, config: Config) -> Grading:
    """Returns the result with its causes."""
    wrong_answers = {} if result else final.wrong_answers()
    try:
        found = final.causes()
        fixes = tuple(fix for causes in found for fix in causes.fixes)
        return Grading(with_causes(result, found, config), fixes, wrong_answers)
    except Exception as error:  # The score stands without it.
        warning = f"the diagnosis stopped early: {printable(repr(error), 300)}"
        return Grading(replace(result, warnings=(*result.warnings, warning)), (), wrong_answers)


def _partly_graded(
    submission: OpenHandIn,
    result: Result,
    final: FollowThrough,
    config: Config,
    lacking: NotInstalled,
) -> Grading:
    """Gives no verdict, but keeps the checks and the feedback of the functions that could run."""
    if not submission.code:
        return Grading(without_verdict(lacking, result))
    final.set_aside([c for c in final.checks if c.failure and submission.lacking(c.failure.stderr)])
    partial = diagnosed(with_checks(result, final.checks, config), final, config)
    return Grading(without_verdict(lacking, partial.result), partial.fixes)
