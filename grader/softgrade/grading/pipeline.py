"""One submission, from its source to a result: build, run, judge, diagnose."""

import math
import traceback
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from softgrade.base.errors import GraderError, SubmissionError
from softgrade.base.result import Cause, CheckResult, Failure, Outcome, Result, Status
from softgrade.base.text import printable, printable_name
from softgrade.grading.config import Config
from softgrade.judging.failure import describe
from softgrade.judging.judge import Verdict, judge
from softgrade.judging.trial import Examiner
from softgrade.running.program import (
    BuildError,
    built,
    require_libraries,
    require_working_toolchain,
)
from softgrade.running.workspace import Containment
from softgrade.submission.find import Source
from softgrade_cases.instructor import warnings
from softgrade_cases.suite import INSTRUCTOR, Suite
from softgrade_reference.verdict import Rule

_HIDDEN = "the program fails a case whose input is not shown"


def grade(find: Callable[[], Source], config: Config, containment: Containment) -> Result:
    """Always a result. Whatever goes wrong on our side is an error, and never a score."""
    result = blank_result(config, containment)
    try:
        source = find()
        program = printable_name(source.entry or " ".join(source.command))
        result = replace(result, program=program, language=source.language)
        return _graded(result, source, config, containment)
    except Exception as error:
        return without_verdict(error, result)


def blank_result(config: Config, containment: Containment) -> Result:
    """What is known before the submission is looked at."""
    return Result(
        status=Status.ERROR,
        max_score=_total(check.weight for check in config.suite.checks.values()),
        suite=config.digest,
        seed=config.seed or 0,
        sandbox=containment.backend,
        warnings=tuple(warnings(config.cases, Rule(config.decimals))),
    )


def without_verdict(error: Exception, known: Result | None = None) -> Result:
    message = str(error)
    if not isinstance(error, GraderError | OSError):
        message = "softgrade itself failed:\n" + "".join(traceback.format_exception(error))
    return replace(
        known or Result(status=Status.ERROR),
        error=printable(message, 4000),
        error_source="submission" if isinstance(error, SubmissionError) else "grader",
    )


def _graded(result: Result, source: Source, config: Config, containment: Containment) -> Result:
    suite = config.suite
    try:
        with built(source, config, containment) as program:
            examiner = Examiner(program.run_all, config.decimals)
            verdict = judge(suite, examiner)
            result = _scored(result, suite, _failures(verdict, config), verdict.skipped)
            if result.status is Status.PASSED:
                return result
            require_libraries(source, list(examiner.runs.values()))
            if not any(any(trial.answers) for trial in examiner.trials.values()):
                require_working_toolchain(source, config, containment)
            program.renew_time()
            return _diagnosed(result, verdict, examiner, config)
    except BuildError as error:
        return _unbuilt(result, suite, error)


def _failures(verdict: Verdict, config: Config) -> dict[str, Failure]:
    failures = {id: describe(found.trial, config.limits) for id, found in verdict.failed.items()}
    if own := failures.get(INSTRUCTOR.id):
        file = printable_name(verdict.failed[INSTRUCTOR.id].case.name)
        failures[INSTRUCTOR.id] = replace(own, message=f"{own.message}, in {file}")
    for id in _hidden_checks(verdict, config):
        failures[id] = Failure(failures[id].kind, _HIDDEN)
    return failures


def _hidden_checks(verdict: Verdict, config: Config) -> list[str]:
    hides = config.show_seeded_cases is False
    return [id for id, evidence in verdict.failed.items() if hides and evidence.seeded]


def _scored(
    result: Result, suite: Suite, failures: Mapping[str, Failure], skipped: set[str]
) -> Result:
    checks = []
    for id, check in suite.checks.items():
        outcome = Outcome.SKIPPED if id in skipped else Outcome.PASSED
        outcome = Outcome.FAILED if id in failures else outcome
        weight = float(check.weight)
        score = weight if outcome is Outcome.PASSED else 0.0
        checks.append(CheckResult(id, check.title, outcome, score, weight, failures.get(id)))
    return replace(
        result,
        status=Status.FAILED if failures else Status.PASSED,
        score=_total(check.score for check in checks),
        checks=tuple(checks),
    )


def _total(points: Iterable[float]) -> float:
    return round(math.fsum(points), 6)


def _unbuilt(result: Result, suite: Suite, error: BuildError) -> Result:
    # The first errors are the ones to mend.
    complaint = "\n".join(str(error).splitlines()[:40])
    failure = Failure(
        "build-error", "the program does not compile", stderr=printable(complaint, 6000)
    )
    cause = Cause(failure.kind, failure.message, "", failure, tuple(suite.checks))
    scored = _scored(result, suite, dict.fromkeys(suite.checks, failure), set())
    return replace(scored, unexplained=(cause,))


def _diagnosed(result: Result, verdict: Verdict, examiner: Examiner, config: Config) -> Result:
    # A correct program pays nothing for diagnosis, not even the import.
    from softgrade.diagnosis.causes import named, unexplained
    from softgrade.diagnosis.diagnose import diagnose

    hidden = tuple(_hidden_checks(verdict, config))
    try:
        mistakes = [
            named(each, config.limits) for each in diagnose(config.suite, verdict, examiner)
        ]
        explained = {id for mistake in mistakes for id in mistake.checks}
        left = {id: e.trial for id, e in verdict.failed.items() if id not in {*explained, *hidden}}
        others = unexplained(left, examiner, config.limits)
    except Exception as error:  # The score stands without it.
        warning = f"the diagnosis stopped early: {printable(repr(error), 300)}"
        return replace(result, warnings=(*result.warnings, warning))
    if secret := tuple(id for id in hidden if id not in explained):
        others.append(Cause("hidden-case", _HIDDEN, "", Failure("hidden-case", _HIDDEN), secret))
    return replace(result, mistakes=tuple(mistakes), unexplained=tuple(others))
