"""Turns a verdict into the checks and causes of a result. What is hidden is left out here."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from softgrade.base.kinds import HIDDEN, fails_unseen
from softgrade.base.points import total
from softgrade.base.result import Cause, CheckResult, Failure, Outcome
from softgrade.base.text import listed, printable_name
from softgrade.part import Causes
from softgrade.softmax_judge.judging.examiner import Examiner
from softgrade.softmax_judge.judging.failure import describe
from softgrade.softmax_judge.judging.judge import judge
from softgrade.softmax_judge.judging.verdict import SuiteVerdict, cost, waiting_for
from softgrade.softmax_judge.settings import question_of
from softgrade.softmax_judge.wording import Wording
from softgrade_cases.suite import INSTRUCTOR, Suite

if TYPE_CHECKING:
    from softgrade.calling.caller import Caller


class Marksheet:
    """This is one call set's verdict, with the evidence that may be shown for it."""

    def __init__(
        self, examiner: Examiner, verdict: SuiteVerdict, hides: bool, wording: Wording
    ) -> None:
        self.suite, self.verdict, self.examiner, shown = examiner.suite, verdict, examiner, verdict
        if hides and verdict.failed:
            # This examiner never meets a seeded case, so nothing that it says can depend on one.
            fixed = self.suite.without_seeded_cases()
            self.examiner = Examiner(examiner.asker, fixed, earlier=examiner.heard)
            shown = judge(self.examiner)
        failed = {id: witness for id, witness in shown.failed.items() if id in verdict.failed}
        checks, self._wording, self._hides = self.suite.checks, wording, hides
        self._caller: Caller | None = getattr(examiner.asker, "caller", None)
        self._habits = {
            id: witness.trial
            for id, witness in failed.items()
            if checks[id].is_advice and not checks[id].weight
        }
        self.shown = shown._replace(
            failed={k: v for k, v in failed.items() if k not in self._habits}
        )

    def checks(self) -> list[CheckResult]:
        """Returns each check with its outcome, its points and the failure that may be shown."""
        failures = dict.fromkeys(self.verdict.failed, HIDDEN)
        for id, (trial, case) in self.shown.failed.items():
            failure = describe(trial, self.examiner.asker)
            where = f", in {printable_name(case.name)}" if id == INSTRUCTOR.id else ""
            failures[id] = replace(failure, message=failure.message + where)
        return list(map(self._wording.check, check_results(self.suite, self.verdict, failures)))

    def causes(self) -> Causes:
        """Returns the named mistakes, the unexplained failures, and the advice."""
        paid = {id for id in self.verdict.failed if self.suite.checks[id].weight}
        hidden = [id for id in self.verdict.failed if id in paid and id not in self.shown.failed]
        if not (hidden or self.shown.failed or self._habits):
            return Causes([], [], [])
        # Correct code pays nothing for diagnosis, not even the import.
        from softgrade.softmax_judge.diagnosis.causes import advice, causes_of
        from softgrade.softmax_judge.diagnosis.hints import cause_without_name

        named, others = causes_of(self.shown, self.examiner) if self.shown.failed else ([], [])
        if hidden:
            points = cost(self.suite, self.verdict, hidden)
            cause = replace(cause_without_name(HIDDEN, hidden), points=points)
            if self._caller:
                queries = sorted({query for id in hidden for query in self.suite.checks[id].needs})
                cause = replace(cause, title=fails_unseen(self._wording.text(listed(queries))))
            others.append(cause)

        def is_free(cause: Cause) -> bool:
            return (
                not cause.points
                and paid.isdisjoint(cause.checks)
                and bool(cause.checks or not paid)
            )

        def charged(causes: list[Cause]) -> list[Cause]:
            costly = (cause for cause in causes if not is_free(cause))
            return [
                replace(cause, checks=tuple(id for id in cause.checks if id in paid))
                for cause in costly
            ]

        free = [*filter(is_free, named + others), *advice(self._habits, self.examiner)]
        named, others, free = (
            [*map(self._wording.cause, c)] for c in (charged(named), charged(others), free)
        )
        return self._with_lines(Causes(named, others, free))

    def _with_lines(self, found: Causes) -> Causes:
        if not (caller := self._caller):
            return found
        from softgrade.calling.slips.search import with_slips
        from softgrade.softmax_judge.diagnosis.inquiries import inquiry

        causes = (cause for cause in found.named + found.unexplained if cause.failure.input)
        inquiries = (inquiry(cause, self.shown, self.examiner, self._hides) for cause in causes)
        return found.with_lines(*with_slips(list(filter(None, inquiries)), caller))


def check_results(
    suite: Suite, verdict: SuiteVerdict, failures: Mapping[str, Failure] = {}
) -> list[CheckResult]:
    """Returns the checks that are decided and carry points."""
    return [
        CheckResult(
            id,
            suite.checks[id].title,
            outcome,
            float(weight if outcome is Outcome.PASSED else 0),
            float(weight),
            failures.get(id),
            tuple(waiting_for(suite, verdict, id)) if outcome is Outcome.SKIPPED else (),
            question_of(id),
        )
        for id, outcome in verdict.outcomes.items()
        if (weight := suite.checks[id].weight)
    ]


def merged(shares: Sequence[CheckResult], titled: Sequence[CheckResult] = ()) -> list[CheckResult]:
    """Joins the shares of each check: it has their worst outcome, and the sum of their points."""
    by_id: dict[str, list[CheckResult]] = {}
    for share in shares:
        by_id.setdefault(share.id, []).append(share)
    order, titles = (
        [Outcome.FAILED, Outcome.SKIPPED, Outcome.PASSED],
        {check.id: check.title for check in titled},
    )
    return [
        replace(
            min(its_shares, key=lambda share: order.index(share.outcome)),
            title=titles.get(id, its_shares[0].title),
            score=total(share.score for share in its_shares),
            max_score=total(share.max_score for share in its_shares),
        )
        for id, its_shares in by_id.items()
    ]
