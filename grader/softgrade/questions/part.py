"""Presents the questions' judge as a `Part`."""

import math
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from softgrade.base.digests import digest_of_data
from softgrade.base.kinds import HIDDEN, HIDDEN_TEST, cause_of, fails_unseen
from softgrade.base.points import total
from softgrade.base.result import Cause, CheckResult, Failure, Outcome
from softgrade.calling.caller import Request
from softgrade.part import Causes, Progress, Subject, WrongAnswers
from softgrade.questions.judging.tests import try_tests
from softgrade.questions.judging.trials import KeyedQuestion, Trial, try_all
from softgrade.questions.judging.verdict import Verdict, best_verdict
from softgrade.questions.key.stored import Key
from softgrade.questions.question import Question
from softgrade.questions.worth import Scoring

CLAIMS = {
    "basic": "is right on ordinary inputs",
    "shapes": "is right for every shape and setting",
    "extreme": "is right on very large and very small values",
}


class Conditions(NamedTuple):
    """These are the config's settings under which the student's code is called."""

    cpu_seconds: float
    support: Sequence[str]


class QuestionsPart:
    """This part grades a config's questions by their key."""

    warnings = ()

    def __init__(
        self, questions: Sequence[Question], key: Key, scoring: Scoring, conditions: Conditions
    ) -> None:
        self.conditions = conditions
        self.questions, self.key, self.digest = questions, key, key.checksum
        worths = {q.id: scoring.worth_of(q, key.questions[q.id]) for q in questions}
        self.points = {id: worth.points for id, worth in worths.items()}  # And by kind of check.
        self.advised = {f"{id}-{k}": id for id, worth in worths.items() for k in worth.advised}
        self.later = {id: worth.later for id, worth in worths.items() if worth.later}

    @cached_property
    def digests(self) -> dict[str, str]:
        """Returns a digest of each question's settings, cases and points."""
        return {
            q.id: digest_of_data(q, self.key.digests[q.id], self.points[q.id])
            for q in self.questions
        }

    @cached_property
    def checks(self) -> list[CheckResult]:
        """Returns each question's checks, as if they had been skipped."""
        return [
            CheckResult(
                f"{question.id}-{kind}",
                f"{question.title or question.id} {_claim(question, kind)}",
                Outcome.SKIPPED,
                0.0,
                float(points),
                question=question.id,
                goal=question.goal[1] if question.goal else None,
            )
            for question in self.questions
            for kind, points in self.points[question.id].items()
            if f"{question.id}-{kind}" not in self.advised
        ]

    def judge(self, subject: Subject, hides: bool, progress: Progress | None) -> "_Judgement":
        """Runs the hand-in on the key's cases."""
        judgement = _Judgement(self, subject, hides)
        if progress:
            progress(judgement.checks)
        return judgement


def _claim(question: Question, kind: str) -> str:
    if not question.call:
        return "passes " + re.sub(r"(hidden)?(?:test)?(\d+)", r"\1 test \2", kind).lstrip()
    return "reaches its goal" if question.measure else CLAIMS[kind]


def _unshown(question: Question) -> Failure:
    return HIDDEN if question.call else HIDDEN_TEST


class _Judgement:
    """A judgement says how one hand-in did on the questions."""

    def __init__(self, part: QuestionsPart, subject: Subject, hides: bool) -> None:
        assert subject.caller
        self._part, self._caller, self._hides = part, subject.caller, hides
        work = []
        for question in (question for question in part.questions if part.points[question.id]):
            entry, kinds = part.key.questions[question.id], {"basic", *part.points[question.id]}
            cases = [case for case in entry.cases if case.check in kinds]
            cases.sort(key=lambda case: case.check != "basic")
            work.append((KeyedQuestion(question, entry, *part.conditions), cases))
        trials = try_all(self._caller, [pair for pair in work if pair[0].question.call])
        trials |= try_tests(subject, [pair for pair in work if not pair[0].question.call])
        self._verdicts = {a.question.id: best_verdict(a, trials[a.question.id]) for a, _ in work}
        self._trials = [trial for verdict in self._verdicts.values() for trial in verdict.trials]
        self.checks = list(map(self._judged, part.checks))
        self._explained: list[tuple[Cause, Verdict]] = []
        self._charged: dict[str, CheckResult] = {}  # What each `part_of` question has cost.
        for verdict in (verdict for verdict in self._verdicts.values() if verdict.failed):
            if verdict.asked.question.all_or_nothing:
                self._withdraw_points(verdict.asked.question.id)
            elif verdict.asked.question.part_of:
                self._charge_its_tests(verdict)
        self.has_numbers = any(trial.got for trial in self._trials)

    def _withdraw_points(self, id: str) -> None:
        """Lets each of a question's tests that has passed wait for those that have not."""
        failed = tuple(c.id for c in self.checks if c.question == id and c.failure)
        for place, check in enumerate(self.checks):
            if failed and check.question == id and check.score:
                waiting = replace(check, outcome=Outcome.SKIPPED, score=0.0, waits_for=failed)
                self.checks[place] = waiting

    def _charge_its_tests(self, verdict: Verdict) -> None:
        """A fault that the course's own tests have missed costs as much as the least of them."""
        question = verdict.asked.question
        paid = [c for c in self.checks if c.question == question.part_of and c.max_score]
        if paid and all(check.outcome is Outcome.PASSED for check in paid):
            least = min(reversed(paid), key=lambda check: check.max_score)
            failure = self._failure(verdict, verdict.failed[0])
            failed = replace(least, outcome=Outcome.FAILED, score=0.0, failure=failure)
            self.checks[self.checks.index(least)] = self._charged[question.id] = failed
            if self._verdicts[question.part_of].asked.question.all_or_nothing:
                self._withdraw_points(question.part_of)

    def _failure(self, verdict: Verdict, kind: str) -> Failure:
        from softgrade.questions.explaining.evidence import describe

        shown = verdict.evidence(kind, self._hides)
        trial = next((trial for trial in shown if verdict.check_failed_by(trial) == kind), None)
        if not trial:
            return _unshown(verdict.asked.question)
        return describe(verdict.asked, trial, self._caller)

    def _judged(self, check: CheckResult) -> CheckResult:
        verdict, kind = self._verdicts[check.question], check.id.rpartition("-")[2]
        if check.goal is not None:
            worst = min(verdict.trials, key=lambda trial: trial.share_earned)
            # It is rounded down, so that only the goal itself earns full marks.
            score = math.floor(round(100 * check.max_score * worst.share_earned, 6)) / 100
            check = replace(check, measured=worst.assessment.measured, score=score)
        if kind in verdict.failed:
            return replace(check, outcome=Outcome.FAILED, failure=self._failure(verdict, kind))
        if verdict.has_passed(kind):
            return replace(check, outcome=Outcome.PASSED, score=check.max_score)
        return replace(check, waits_for=(f"{check.question}-basic",))

    def complaints(self) -> Iterator[str]:
        return (trial.complaint for _, trial in self._first_failures())

    def _first_failures(self) -> Iterator[tuple[KeyedQuestion, Trial]]:
        """Yields the first trial to fail each check, which decides it whatever the others do."""
        for verdict in self._verdicts.values():
            for kind in verdict.failed:
                trials = (
                    trial for trial in verdict.trials if verdict.check_failed_by(trial) == kind
                )
                yield verdict.asked, next(trials)

    @property
    def _of_calls(self) -> list[Verdict]:
        return [verdict for verdict in self._verdicts.values() if verdict.asked.question.call]

    def simplest_failures(self) -> list[Request]:
        firsts = ((verdict.asked, verdict.trials[0]) for verdict in self._of_calls)
        return [asked.request_for(t.case) for asked, t in firsts if t.fails and not t.ended]

    def failing_requests(self) -> dict[str, list[Request]]:
        found: dict[str, list[Request]] = {}
        for asked, trial in self._first_failures():
            if asked.question.call:
                found.setdefault(asked.question.id, []).append(asked.request_for(trial.case))
        return found

    def wrong_answers(self) -> dict[str, WrongAnswers]:
        from softgrade.questions.explaining.likeness import wrong_answers

        return {id: found for id, v in self._verdicts.items() if (found := wrong_answers(v))}

    def causes(self, silenced: Collection[str] = ()) -> Causes:
        found = Causes([], [], [])
        if not any(trial.fails or trial.response.changed for trial in self._trials):
            return found
        from softgrade.questions.explaining.explainer import Explainer

        verdicts = {id: verdict for id, verdict in self._verdicts.items() if id not in silenced}
        further = try_all(
            self._caller,
            [
                (verdict.asked, [case for case in verdict.asked.entry.cases if not case.check])
                for verdict in verdicts.values()
                if verdict.failed and not any(trial.ended for trial in verdict.trials)
            ],
        )
        for id, verdict in verdicts.items():
            explainer = Explainer(verdict, self._caller)
            found.advice.extend(explainer.changed_input())
            shown = {kind: verdict.evidence(kind, self._hides) for kind in verdict.failed}
            if not verdict.asked.question.call:
                for is_named, cause in explainer.failed_tests([k for k in shown if shown[k]]):
                    self._file(found, id, cause, is_named)
            for is_seeded in (False, True) if verdict.asked.question.call else ():
                kinds = [k for k, ts in shown.items() if ts and ts[0].case.is_seeded == is_seeded]
                if kinds:
                    aside = [] if is_seeded else further.get(id, [])
                    trials = shown[kinds[0]] + [trial.against(verdict.version) for trial in aside]
                    for is_named, cause in explainer.causes(trials, kinds):
                        self._file(found, id, cause, is_named)
            if hidden := [f"{id}-{kind}" for kind, trials in shown.items() if not trials]:
                failure = _unshown(verdict.asked.question)
                subject = verdict.asked.question.names.subject
                title = fails_unseen(subject) if subject else f"{id}: {failure.message}"
                self._file(found, id, cause_of(failure, hidden, title=title), is_named=False)
        return self._with_lines(found)

    def _with_lines(self, found: Causes) -> Causes:
        from softgrade.calling.slips.search import with_slips
        from softgrade.questions.explaining.inquiries import inquiry

        graded = list(self._caller.graded)
        inquiries = (
            inquiry(cause, verdict, self._verdicts, graded, self._hides)
            for cause, verdict in self._explained
            if cause.failure.input
        )
        return found.with_lines(*with_slips(list(filter(None, inquiries)), self._caller))

    def _file(self, found: Causes, id: str, cause: Cause, is_named: bool) -> None:
        causes, verdict = found.named if is_named else found.unexplained, self._verdicts[id]
        if (charged := self._charged.get(id)) and not any(
            charged.id in other.checks for other in found.named + found.unexplained
        ):
            id, cause = charged.question, replace(cause, checks=(charged.id,))
        worth = {f"{id}-{kind}": points for kind, points in self._part.points[id].items()}
        worth |= {
            check.id: check.max_score - check.score
            for check in self.checks
            if check.id in worth and check.goal is not None
        }
        is_whole = self._verdicts[id].asked.question.all_or_nothing or f"{id}-basic" in cause.checks
        points = total(worth.get(check, 0) for check in (worth if is_whole else cause.checks))
        counted = tuple(check for check in cause.checks if check not in self._part.advised)
        counted = tuple(check for check in counted if check in worth)
        if points or counted:
            causes.append(replace(cause, checks=counted or cause.checks, points=points))
            self._explained.append((causes[-1], verdict))
        else:
            found.advice.append(cause)
