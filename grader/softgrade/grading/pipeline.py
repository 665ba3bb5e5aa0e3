"""One submission, from its source to a result: build, ask, judge, diagnose."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from softgrade.base.errors import GraderError, NotInstalled, SubmissionError
from softgrade.base.result import CheckResult, Failure, Outcome, Result, Status
from softgrade.base.text import printable, printable_name
from softgrade.calling.locations import location_in
from softgrade.grading.config import Config
from softgrade.grading.opening import Opened, opened
from softgrade.running.building import BuildError
from softgrade.running.workspace import Containment
from softgrade.softmax.asking.asker import Asker, Transcript
from softgrade.softmax.judging.examiner import Examiner
from softgrade.softmax.judging.failure import at
from softgrade.softmax.judging.judge import judge
from softgrade.softmax.judging.verdict import Verdict, total
from softgrade.softmax.marks import Marked, check_results, scored
from softgrade.submission.source import Source
from softgrade_cases.instructor import warnings
from softgrade_cases.suite import Suite
from softgrade_reference.verdict import Rule

# Told of the checks as they are decided, and then of the score, before the diagnosis.
Watcher = Callable[[Result], None]


def unwatched(result: Result) -> None:
    pass


def grade(
    find: Callable[[], Source],
    config: Config,
    containment: Containment,
    watcher: Watcher = unwatched,
) -> Result:
    """Always a result. Whatever goes wrong on our side is an error, and never a score."""
    result = blank_result(config, containment)
    try:
        source = find()
        result = introduced(result, source)
        try:
            with opened(source, config, containment) as submission:
                return graded(submission, result, config, watcher)
        except BuildError as error:
            return _unbuilt(result, config, error, source)
    except Exception as error:
        return without_verdict(error, result)


def graded(submission: Opened, result: Result, config: Config, watcher: Watcher) -> Result:
    def before_diagnosis(transcripts: Iterable[Transcript]) -> None:
        submission.require_fair_machine(transcripts)
        submission.program.renew_time()

    askers = list(map(submission.asker, config.call_sets))
    notes = submission.outline.notes if config.functions else ()
    result = replace(result, warnings=(*result.warnings, *notes))
    return examined(result, config, askers, watcher, before_diagnosis)


def blank_result(config: Config, containment: Containment) -> Result:
    """What is known before the submission is looked at."""
    hides = config.show_seeded_cases is False
    return Result(
        status=Status.ERROR,
        max_score=total(check.weight for check in config.checks.values()),
        suite=(replace(config, seed=None) if hides else config).digest,
        seed=None if hides else config.seed or 0,
        sandbox=containment.backend,
        warnings=tuple(warnings(config.cases, Rule(config.decimals))),
    )


def introduced(result: Result, source: Source) -> Result:
    return replace(
        result,
        program=printable_name(source.entry or " ".join(source.command)),
        language=source.language,
        warnings=(*result.warnings, *map(printable_name, source.notes)),
    )


def without_verdict(error: Exception, known: Result | None = None) -> Result:
    message = str(error)
    if not isinstance(error, GraderError | OSError):
        import traceback

        message = "softgrade itself failed:\n" + "".join(traceback.format_exception(error))
    return replace(
        known or Result(status=Status.ERROR),
        error=printable(message, 4000),
        error_source="submission" if isinstance(error, SubmissionError) else "grader",
        missing=printable_name(error.what) if isinstance(error, NotInstalled) else None,
    )


def examined(
    result: Result,
    config: Config,
    askers: Sequence[Asker],
    watcher: Watcher = unwatched,
    before_diagnosis: Callable[[Iterable[Transcript]], None] = lambda _: None,
) -> Result:
    """`result` with its score and its causes. There is an asker for each call_set."""
    call_sets: list[Marked] = []
    shares: list[CheckResult] = []
    for (suite, _), asker in zip(config.call_sets, askers):

        def on_progress(
            verdict: Verdict, suite: Suite = suite, earlier: Sequence[CheckResult] = tuple(shares)
        ) -> None:
            so_far = scored(result, [*earlier, *check_results(suite, verdict)])
            watcher(replace(result, checks=so_far.checks))

        examiner = Examiner(asker, suite)
        verdict = judge(examiner, on_progress if watcher is not unwatched else None)
        call_sets.append(Marked(examiner, verdict, hides=config.show_seeded_cases is False))
        shares += call_sets[-1].checks()
    result = scored(result, shares)
    if result.status is Status.FAILED:
        before_diagnosis(each for marked in call_sets for each in marked.examiner.heard.values())
    watcher(result)
    try:
        return _diagnosed(result, call_sets)
    except Exception as error:  # The score stands without it.
        warning = f"the diagnosis stopped early: {printable(repr(error), 300)}"
        return replace(result, warnings=(*result.warnings, warning))


def _diagnosed(result: Result, call_sets: Sequence[Marked]) -> Result:
    found = [each.causes() for each in call_sets]
    named, others, advice = ([cause for own in kind for cause in own] for kind in zip(*found))
    if len(call_sets) > 1 and (named or advice):
        from softgrade.softmax.diagnosis.causes import each_once

        named, advice = each_once(named), each_once(advice)
    return replace(result, mistakes=(*named,), unexplained=(*others,), advice=(*advice,))


def _unbuilt(result: Result, config: Config, error: BuildError, source: Source) -> Result:
    from softgrade.softmax.diagnosis.causes import cause_without_name

    complaint = "\n".join(str(error).splitlines()[:40])  # The first errors are the ones to mend.
    failure = Failure(
        "build-error", "the program does not compile", stderr=printable(complaint, 6000)
    )
    failure = at(failure, location_in(complaint, source.files))
    checks = [
        CheckResult(id, check.title, Outcome.FAILED, 0.0, float(check.weight), failure)
        for id, check in config.checks.items()
    ]
    cause = replace(cause_without_name(failure, config.checks), points=result.max_score)
    return replace(scored(result, checks), unexplained=(cause,))
