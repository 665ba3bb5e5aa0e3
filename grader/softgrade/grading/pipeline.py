"""Takes one submission from its source to a result: build, ask, judge, diagnose."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from softgrade.base.errors import GraderError, NotInstalled, SubmissionError
from softgrade.base.kinds import cause_of
from softgrade.base.location import at
from softgrade.base.points import total
from softgrade.base.result import CheckResult, Failure, Outcome, Result, Status, Suggestion
from softgrade.base.text import listed, printable, printable_name
from softgrade.calling.locations import location_in
from softgrade.grading.config import Config
from softgrade.grading.follow_through import FollowThrough, Judge, Retry
from softgrade.grading.opening import Opened, opened
from softgrade.grading.scoring import scored, with_causes, with_checks
from softgrade.part import Judgement, Subject, WrongAnswers
from softgrade.running.building import BuildError
from softgrade.running.workspace import Containment
from softgrade.submission.find import Ambiguous
from softgrade.submission.source import Source

# Told of the checks as they are decided, and then of the score, before the diagnosis.
Watcher = Callable[[Result], None]


def unwatched(result: Result) -> None:
    """Ignores a result in progress, for when nobody is watching."""


def grade(
    find: Callable[[], Source],
    config: Config,
    containment: Containment,
    watcher: Watcher = unwatched,
    wrong_answers: dict[str, WrongAnswers] | None = None,
) -> Result:
    """Always returns a result. Whatever goes wrong on our side is an error, and never a score.

    `wrong_answers` is filled in by question. No result has those, as they tell of secret cases.
    """
    result = blank_result(config, containment)
    try:
        source = find()
        result = introduced(result, source)
        try:
            with opened(source, config, containment) as submission:
                return graded(submission, result, config, watcher, wrong_answers)
        except BuildError as error:
            return _unbuilt(result, config, error, source)
    except Exception as error:
        return without_verdict(error, result)


def graded(
    submission: Opened,
    result: Result,
    config: Config,
    watcher: Watcher,
    wrong_answers: dict[str, WrongAnswers] | None = None,
) -> Result:
    """Returns `result` with its score and its causes, unless the machine is to blame for those."""
    judgements = judged(submission.subject, result, config, watcher)
    if result.sandbox != "off":
        submission, judgements = _with_a_second_chance(submission, judgements, result, config)
    checks = [check for judgement in judgements for check in judgement.checks]
    result = submission.with_remarks(result, config)
    final = FollowThrough(judgements, config)
    if not scored(result, checks, config):
        complaints = dict.fromkeys(
            text for judgement in judgements for text in judgement.complaints()
        )
        if lacking := next(filter(None, map(submission.lacking, filter(None, complaints))), None):
            return without_verdict(lacking, _partly_graded(submission, result, final, config))
        if not (submission.code or any(judgement.has_numbers for judgement in judgements)):
            submission.builder.require_working_toolchain()
        submission.program.renew_time()
        if submission.code and config.questions:
            outline, retry = submission.code.outline, _retry(submission, config)
            final.examine(submission.subject, outline, checks_under(submission.subject), retry)
    watcher(result := settled(result, final, config))
    if wrong_answers is not None and not result:
        wrong_answers |= final.wrong_answers()
    return diagnosed(result, final, config)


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


def checks_under(subject: Subject) -> Judge:
    """Returns a function that judges the subject under a config, and seeks no causes."""

    def judge(config: Config) -> list[CheckResult]:
        judgements = judged(subject, Result(status=Status.ERROR), config)
        return [check for judgement in judgements for check in judgement.checks]

    return judge


def _retry(submission: Opened, config: Config) -> Retry | None:
    """Returns a way to judge with parts of the solution, if they are here and cannot leak."""
    if not (config.excerpts and submission.containment.is_offline):
        return None

    def retry(narrowed: Config, excerpts: Mapping[str, str]) -> list[CheckResult]:
        # A sandbox of its own leaves no way to pass the excerpts on to a later run.
        with opened(submission.source, config, submission.containment) as other:
            assert other.subject.caller and submission.subject.caller
            other.subject.caller.lent = excerpts
            other.subject.caller.runs_everything = submission.subject.caller.runs_everything
            return checks_under(other.subject)(narrowed)

    return retry


def judged(
    subject: Subject, result: Result, config: Config, watcher: Watcher = unwatched
) -> list[Judgement]:
    """Has each part judge the subject, and returns their judgements."""
    judgements: list[Judgement] = []

    def tell(checks: Sequence[CheckResult]) -> None:
        earlier = (check for judgement in judgements for check in judgement.checks)
        watcher(with_checks(result, [*earlier, *checks], config))

    for part in config.parts:
        hides = config.show_seeded_cases is False
        judgements.append(part.judge(subject, hides, None if watcher is unwatched else tell))
    return judgements


def diagnosed(result: Result, final: FollowThrough, config: Config) -> Result:
    """Returns the result with its causes."""
    try:
        return with_causes(result, final.causes(), config)
    except Exception as error:  # The score stands without it.
        warning = f"the diagnosis stopped early: {printable(repr(error), 300)}"
        return replace(result, warnings=(*result.warnings, warning))


def _with_a_second_chance(
    submission: Opened, judgements: list[Judgement], result: Result, config: Config
) -> tuple[Opened, list[Judgement]]:
    """Doubts our choice of statements before the student: tries once with all of them.

    Only a sandbox makes that safe, since they may train a model or overwrite one.
    """
    caller, selection = submission.subject.caller, submission.selection
    if not (caller and selection and selection.leaves_work_out):
        return submission, judgements
    if not (
        requests := [
            request for judgement in judgements for request in judgement.simplest_failures()
        ]
    ):
        return submission, judgements
    subject = submission.subject._replace(caller=(other := caller.with_everything()))
    before, after = (
        asker.ask([requests], lambda _, e: e.responses)[0] for asker in (caller, other)
    )
    if len(after) == len(requests) and repr(after) != repr(before):
        again = judged(subject, result, config)
        old, new = (
            sum(check.score for judgement in run for check in judgement.checks)
            for run in (judgements, again)
        )
        if new > old:
            return submission._replace(subject=subject), again
    return submission, judgements


def _partly_graded(
    submission: Opened, result: Result, final: FollowThrough, config: Config
) -> Result:
    """Keeps the checks and the feedback of the functions that could be run, and skips the rest."""
    if not submission.code:
        return result
    final.set_aside([c for c in final.checks if c.failure and submission.lacking(c.failure.stderr)])
    return diagnosed(with_checks(result, final.checks, config), final, config)


def blank_result(config: Config, containment: Containment) -> Result:
    """Returns what is known before the submission is looked at."""
    hides = config.show_seeded_cases is False
    public = replace(config, seed=None, key=b"", excerpts=b"") if hides else config
    return Result(
        status=Status.ERROR,
        max_score=config.max_score,
        suite=public.digest,
        seed=None if hides else config.seed or 0,
        sandbox=containment.backend,
        warnings=config.warnings,
    )


def introduced(result: Result, source: Source) -> Result:
    """Returns the result with the hand-in's name, language and notes filled in."""
    return replace(
        result,
        program=printable_name(source.entry or " ".join(source.command)),
        language=source.language,
        warnings=(*result.warnings, *map(printable_name, source.notes)),
    )


def without_verdict(error: Exception, known: Result | None = None) -> Result:
    """Returns a result that says why there is no verdict, and whose fault that is."""
    message = str(error)
    if not isinstance(error, GraderError | OSError):
        import traceback

        message = "softgrade itself failed:\n" + "".join(traceback.format_exception(error))
    message, files = printable(message, 4000), error.names if isinstance(error, Ambiguous) else ()
    return replace(
        Result(status=Status.ERROR) if known is None else known,
        error=message,
        suggestions=tuple(Suggestion(message, "file", printable_name(name)) for name in files[:1]),
        error_source="submission" if isinstance(error, SubmissionError) else "grader",
        missing=printable_name(error.what) if isinstance(error, NotInstalled) else None,
    )


def _unbuilt(result: Result, config: Config, error: BuildError, source: Source) -> Result:
    complaint = "\n".join(str(error).splitlines()[:40])  # The first errors are the ones to mend.
    failure = Failure(
        "build-error", "the program does not compile", stderr=printable(complaint, 6000)
    )
    failure = at(failure, location_in(complaint, source.files))
    checks = [
        replace(check, outcome=Outcome.FAILED, failure=failure) for check in config.checks.values()
    ]
    cause = replace(cause_of(failure, config.checks), points=result.max_score)
    return replace(scored(result, checks, config), unexplained=(cause,))
