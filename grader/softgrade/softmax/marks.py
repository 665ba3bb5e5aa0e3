"""From verdicts to the checks and causes of a result. What is hidden is left out here."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from softgrade.base.result import Cause, CheckResult, Failure, Outcome, Result, Status
from softgrade.base.text import printable_name
from softgrade.softmax.judging.examiner import Examiner
from softgrade.softmax.judging.failure import describe
from softgrade.softmax.judging.judge import judge
from softgrade.softmax.judging.verdict import Verdict, cost, total, waiting_for
from softgrade_cases.suite import INSTRUCTOR, Suite

HIDDEN = Failure("hidden-case", "the program fails a case whose input is not shown")


class Marked:
    """One reading's verdict, and the evidence that may be shown for it."""

    def __init__(self, examiner: Examiner, verdict: Verdict, hides: bool) -> None:
        self.suite, self.verdict, self.examiner, shown = examiner.suite, verdict, examiner, verdict
        if hides and verdict.failed:
            # This examiner never meets a seeded case, so nothing that it says can depend on one.
            fixed = self.suite.without_seeded_cases()
            self.examiner = Examiner(examiner.asker, fixed, earlier=examiner.heard)
            shown = judge(self.examiner)
        failed = {id: each for id, each in shown.failed.items() if id in verdict.failed}
        charged = {id: each for id, each in failed.items() if self.suite.checks[id].weight}
        self.shown = shown._replace(failed=charged)
        self._advised = {id: each.trial for id, each in failed.items() if id not in charged}

    def checks(self) -> list[CheckResult]:
        failures = dict.fromkeys(self.verdict.failed, HIDDEN)
        for id, (trial, case) in self.shown.failed.items():
            failure = describe(trial, self.examiner.asker)
            where = f", in {printable_name(case.name)}" if id == INSTRUCTOR.id else ""
            failures[id] = replace(failure, message=failure.message + where)
        return check_results(self.suite, self.verdict, failures)

    def causes(self) -> tuple[list[Cause], list[Cause], list[Cause]]:
        """The named, the unexplained, and the advice."""
        hidden = [
            id for id in self.verdict.failed if id not in {*self.shown.failed, *self._advised}
        ]
        if not (hidden or self.shown.failed or self._advised):
            return [], [], []
        # Correct code pays nothing for diagnosis, not even the import.
        from softgrade.softmax.diagnosis.causes import advice, cause_without_name, causes_of

        named, others = causes_of(self.shown, self.examiner) if self.shown.failed else ([], [])
        if hidden := [id for id in hidden if self.suite.checks[id].weight]:
            points = cost(self.suite, self.verdict, hidden)
            others.append(replace(cause_without_name(HIDDEN, hidden), points=points))
        return named, others, advice(self._advised, self.examiner)


def check_results(
    suite: Suite, verdict: Verdict, failures: Mapping[str, Failure] = {}
) -> list[CheckResult]:
    """Of the checks that are decided and carry points."""
    return [
        CheckResult(
            id,
            suite.checks[id].title,
            outcome,
            float(weight if outcome is Outcome.PASSED else 0),
            float(weight),
            failures.get(id),
            tuple(waiting_for(suite, verdict, id)) if outcome is Outcome.SKIPPED else (),
        )
        for id, outcome in verdict.outcomes.items()
        if (weight := suite.checks[id].weight)
    ]


def scored(result: Result, shares: Sequence[CheckResult]) -> Result:
    """A check that several calls share has their worst outcome, and the sum of their points."""
    by_id: dict[str, list[CheckResult]] = {}
    for share in shares:
        by_id.setdefault(share.id, []).append(share)
    order = [Outcome.FAILED, Outcome.SKIPPED, Outcome.PASSED]
    checks = tuple(
        replace(
            min(own, key=lambda share: order.index(share.outcome)),
            score=total(share.score for share in own),
            max_score=total(share.max_score for share in own),
        )
        for own in by_id.values()
    )
    passes = all(check.outcome is Outcome.PASSED for check in checks)
    return replace(
        result,
        status=Status.PASSED if passes else Status.FAILED,
        score=total(check.score for check in checks),
        checks=checks,
    )
