"""Presents the softmax judge as a `Part`."""

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import Any

from softgrade.base.result import CheckResult, Outcome
from softgrade.part import Causes, Progress, Subject, WrongAnswers
from softgrade.softmax_judge.asking.asker import Asker
from softgrade.softmax_judge.judging.examiner import Examiner
from softgrade.softmax_judge.judging.judge import judge
from softgrade.softmax_judge.judging.verdict import SuiteVerdict
from softgrade.softmax_judge.marks import Marksheet, check_results, merged
from softgrade.softmax_judge.settings import CallSet, Settings, question_of
from softgrade.softmax_judge.wording import Wording
from softgrade_cases.check import Role
from softgrade_cases.instructor import warnings
from softgrade_reference.protocol import parts
from softgrade_reference.verdict import Rule


class SoftmaxPart:
    """This part grades softmax, its loss and its gradient against exact values."""

    def __init__(self, settings: Settings) -> None:
        self.settings, self._wording = settings, Wording(settings.table)

    @cached_property
    def checks(self) -> list[CheckResult]:
        """Returns the checks that carry points, as if they had been skipped."""
        return [
            self._wording.check(
                CheckResult(id, c.title, Outcome.SKIPPED, 0.0, c.weight, question=question_of(id))
            )
            for id, c in self.settings.checks.items()
            if c.weight
        ]

    @property
    def advised(self) -> dict[str, str]:
        """Returns the question of each check that is explained but free."""
        return self.settings.advised

    @property
    def digest(self) -> str:
        """Returns a digest of every suite's cases and points."""
        return " ".join(suite.digest for suite, _ in self.settings.call_sets)

    @cached_property
    def digests(self) -> dict[str, str]:
        """Returns that digest for each question, since they are all judged together."""
        return dict.fromkeys((check.question for check in self.checks), self.digest)

    @property
    def warnings(self) -> list[str]:
        """Returns the warnings about the instructor's cases."""
        return list(warnings(self.settings.cases, Rule(self.settings.decimals)))

    def asker(self, subject: Subject, call_set: CallSet) -> Asker:
        """Returns the asker that suits the hand-in: one for functions, or one for a program."""
        if not (call_set.table and subject.caller):
            from softgrade.softmax_judge.asking.lines import LineAsker

            return LineAsker(subject.runner, self.settings.decimals, subject.files)
        from softgrade.softmax_judge.asking.functions import FunctionAsker

        return FunctionAsker(subject.caller, call_set.table, self.settings.decimals)

    def judge(self, subject: Subject, hides: bool, progress: Progress | None) -> "_Judgement":
        """Runs each set of calls on its suite."""
        marked: list[Marksheet] = []
        for call_set in self.settings.call_sets:
            examiner = Examiner(self.asker(subject, call_set), call_set.suite)
            earlier = [check for part in marked for check in part.checks()]

            def tell(verdict: SuiteVerdict, e: Examiner = examiner, done: Any = earlier) -> None:
                assert progress
                progress(
                    merged([*done, *map(self._wording.check, check_results(e.suite, verdict))])
                )

            verdict = judge(examiner, tell if progress else None)
            marked.append(Marksheet(examiner, verdict, hides, Wording(call_set.table)))
        return _Judgement(marked, self.checks)


class _Judgement:
    def __init__(self, marked: Sequence[Marksheet], order: Sequence[CheckResult]) -> None:
        self._marked = marked
        self.checks = merged([check for part in marked for check in part.checks()], order)
        self.has_numbers = any(part.examiner.has_heard_numbers for part in marked)

    def complaints(self) -> Iterator[str]:
        return (
            transcript.complaint
            for marked in self._marked
            for transcript in marked.examiner.heard.values()
        )

    def simplest_failures(self) -> list[dict[str, Any]]:
        from softgrade.softmax_judge.asking.functions import FunctionAsker

        return [
            asker.requests(next(parts(witness.trial.script)))[0]
            for marked in self._marked
            for id, witness in marked.verdict.failed.items()
            if isinstance(asker := marked.examiner.asker, FunctionAsker)
            and marked.suite.checks[id].role is Role.SIMPLEST
            and not witness.trial.hit_a_limit
        ]

    def failing_requests(self) -> dict[str, list[dict[str, Any]]]:
        return {}  # Its own checks already wait for those that they build on.

    def wrong_answers(self) -> dict[str, WrongAnswers]:
        return {}  # Its right answers are exact.

    def causes(self, silenced: Collection[str] = ()) -> Causes:
        found = [marked.causes() for marked in self._marked]
        named = [cause for causes in found for cause in causes.named]
        others = [cause for causes in found for cause in causes.unexplained]
        advice = [cause for causes in found for cause in causes.advice]
        if self._marked[1:] and (named or advice):
            from softgrade.softmax_judge.diagnosis.causes import each_once

            named, advice = each_once(named), each_once(advice)
        return Causes(named, others, advice, [fix for causes in found for fix in causes.fixes])
