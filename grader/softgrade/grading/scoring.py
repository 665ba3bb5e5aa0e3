"""Puts the parts' checks and causes together in one result."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from softgrade.base.location import Location, at
from softgrade.base.points import total
from softgrade.base.result import Cause, CheckResult, Outcome, QuestionResult, Result, Status
from softgrade.grading.config import Config
from softgrade.part import Causes


def with_checks(result: Result, checks: Iterable[CheckResult], config: Config) -> Result:
    """Returns `result` with those of `checks` that are shown, and as yet no score."""
    by_id = {check.id: check for check in checks}
    shown = [by_id[id] for id in config.checks if id in by_id]
    if not config.is_by_question:
        return replace(result, checks=tuple(replace(check, question="") for check in shown))
    groups: dict[str, list[CheckResult]] = {}
    for check in shown:
        groups.setdefault(check.question, []).append(check)
    questions = tuple(
        QuestionResult(
            id,
            total(check.score for check in its_checks),
            total(check.max_score for check in its_checks),
        )
        for id, its_checks in groups.items()
    )
    return replace(result, checks=sum(map(tuple, groups.values()), ()), questions=questions)


def scored(result: Result, checks: Iterable[CheckResult], config: Config) -> Result:
    """Returns the result with its final checks, score and status."""
    result = with_checks(result, checks, config)
    passes = all(check.outcome is Outcome.PASSED for check in result.checks)
    status = Status.PASSED if passes else Status.FAILED
    return replace(result, status=status, score=total(check.score for check in result.checks))


def with_causes(result: Result, found: Sequence[Causes], config: Config) -> Result:
    """Returns the result with the mistakes, the unexplained failures and the advice that were
    found.
    """
    named = [cause for causes in found for cause in causes.named]
    others = [cause for causes in found for cause in causes.unexplained]
    advice = [cause for causes in found for cause in causes.advice]
    questions = {check.id: check.question for part in config.parts for check in part.checks}
    questions |= {id: question for part in config.parts for id, question in part.advised.items()}
    if config.only:
        named, others = (list(_shown(listed_causes, result)) for listed_causes in (named, others))
        advice = [c for c in advice if any(config.shows(id, questions[id]) for id in c.checks)]
    causes = _within_what_was_lost(named + _each_crash_once(others), result)
    mistakes, unexplained = tuple(causes[: len(named)]), tuple(causes[len(named) :])
    checks = tuple(_at_its_slip(check, causes) for check in result.checks)
    result = replace(result, checks=checks, advice=tuple(advice))
    return replace(result, mistakes=mistakes, unexplained=unexplained)


def _at_its_slip(check: CheckResult, causes: Iterable[Cause]) -> CheckResult:
    for cause in causes:
        if check.failure and cause.slips and check.id in cause.checks:
            place = Location(cause.slips[0].file, cause.slips[0].line, cause.slips[0].cell)
            return replace(check, failure=at(check.failure, place))
    return check


def _lost_to(cause: Cause, result: Result) -> list[CheckResult]:
    """Returns a mistake's checks, with those that they keep from running."""
    return [
        check
        for check in result.checks
        if not {check.id, *check.waits_for}.isdisjoint(cause.checks)
    ]


def _shown(causes: Iterable[Cause], result: Result) -> Iterator[Cause]:
    for cause in causes:
        if lost := _lost_to(cause, result):
            checks = tuple(check.id for check in lost if check.id in cause.checks) or cause.checks
            points = min(cause.points, total(check.max_score - check.score for check in lost))
            shown = next((check.failure for check in lost if check.id == checks[0]), None)
            if shown and checks[0] != cause.checks[0]:  # Or the evidence is another check's.
                if cause.slips:
                    shown = replace(
                        shown, file=cause.file, line=cause.line, cell=cause.failure.cell
                    )
                cause = replace(
                    cause, input=shown.input, failure=shown, file=shown.file, line=shown.line
                )
            yield replace(cause, checks=checks, points=points)


def _each_crash_once(causes: Iterable[Cause]) -> list[Cause]:
    """Merges those that raise the same kind of error on the same line."""
    merged: dict[object, Cause] = {}
    for cause in causes:
        failure = cause.failure
        error = failure.stderr.strip().rpartition("\n")[2].partition(":")[0]
        is_placed = failure.kind == "crash" and failure.line
        key = (failure.file, failure.cell, failure.line, error) if is_placed else id(cause)
        first = merged.setdefault(key, replace(cause, points=0))
        checks = tuple(dict.fromkeys(first.checks + cause.checks))
        merged[key] = replace(first, checks=checks, points=total([first.points, cause.points]))
    return list(merged.values())


def _within_what_was_lost(causes: list[Cause], result: Result) -> list[Cause]:
    """Lets causes that fail the same check share its points, if they would claim too many."""
    if total(cause.points for cause in causes) <= total([result.max_score, -(result.score or 0)]):
        return causes
    claims = Counter(check.id for cause in causes for check in _lost_to(cause, result))
    shares = (
        sum((check.max_score - check.score) / claims[check.id] for check in _lost_to(cause, result))
        for cause in causes
    )
    return [replace(c, points=round(share * 100, 4) // 1 / 100) for c, share in zip(causes, shares)]
