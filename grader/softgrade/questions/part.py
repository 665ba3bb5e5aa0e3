"""Presents the questions' judge as a `Part`."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from softgrade.base.kinds import HIDDEN, cause_of
from softgrade.base.points import SHARES, allotted, is_meant, total
from softgrade.base.result import Cause, CheckResult, Outcome
from softgrade.calling.caller import Caller, Request
from softgrade.part import Causes, Progress, Subject, WrongAnswers
from softgrade.questions.judging.trials import Asked, Trial, try_all
from softgrade.questions.judging.verdict import best_verdict
from softgrade.questions.key.stored import Key
from softgrade.questions.question import Question

USUAL_POINTS = 10
CLAIMS = {
    "basic": "is right on ordinary inputs",
    "shapes": "is right for every shape and setting",
    "extreme": "is right on very large and very small values",
}


class Scoring(NamedTuple):
    """A scoring is the config's settings that decide what a question's checks are worth."""

    points: Mapping[str, float]
    weights: Mapping[str, float]
    advice: Sequence[str]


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
        self.advised: dict[str, str] = {}
        self.points: dict[str, dict[str, float]] = {}  # By question, and by kind of check.
        for id in (question.id for question in questions):
            kinds = {case.check for case in key.questions[id].cases if not case.is_seeded}
            free = {kind for kind in kinds if is_meant(scoring.advice, f"{id}-{kind}", id)}
            # Under [points], a check with a weight of 0 leaves its share to the others.
            unpaid = {kind for kind in kinds if scoring.weights.get(f"{id}-{kind}") == 0}
            unpaid = free | (unpaid if id in scoring.points else set())
            checks = {kind: (kind, 1.0) for kind in SHARES if kind in kinds}
            worth = allotted(scoring.points.get(id, USUAL_POINTS), checks, unpaid)
            worth = {
                kind: scoring.weights.get(f"{id}-{kind}", usual) for kind, usual in worth.items()
            }
            self.advised |= {
                f"{id}-{kind}": id for kind in worth if kind in free and not worth[kind]
            }
            self.points[id] = {
                kind: points for kind, points in worth.items() if points or kind in free
            }

    @cached_property
    def checks(self) -> list[CheckResult]:
        """Returns each question's checks, as if they had been skipped."""
        return [
            CheckResult(
                f"{question.id}-{kind}",
                f"{question.title or question.id} "
                + ("reaches its goal" if question.measure else CLAIMS[kind]),
                Outcome.SKIPPED,
                0.0,
                float(points),
                question=question.id,
                goal=question.goal[1] if question.goal else None,
            )
            for question in self.questions
            for kind, points in self.points[question.id].items()
            if points
        ]

    def judge(self, subject: Subject, hides: bool, progress: Progress | None) -> "_Judgement":
        """Runs the hand-in on the key's cases."""
        assert subject.caller
        judgement = _Judgement(self, subject.caller, hides)
        if progress:
            progress(judgement.checks)
        return judgement


class _Judgement:
    """A judgement says how one hand-in did on the questions."""

    def __init__(self, part: QuestionsPart, caller: Caller, hides: bool) -> None:
        self._part, self._caller, self._hides = part, caller, hides
        work = []
        for question in (question for question in part.questions if part.points[question.id]):
            entry, kinds = part.key.questions[question.id], {"basic", *part.points[question.id]}
            cases = [case for case in entry.cases if case.check in kinds]
            cases.sort(key=lambda case: case.check != "basic")
            work.append((Asked(question, entry, *part.conditions), cases))
        trials = try_all(caller, work)
        self._verdicts = {a.question.id: best_verdict(a, trials[a.question.id]) for a, _ in work}
        self._trials = [trial for verdict in self._verdicts.values() for trial in verdict.trials]
        self.checks = list(map(self._judged, part.checks))
        self.has_numbers = any(trial.got for trial in self._trials)

    def _judged(self, check: CheckResult) -> CheckResult:
        verdict, kind = self._verdicts[check.question], check.id.rpartition("-")[2]
        if check.goal is not None:
            worst = min(verdict.trials, key=lambda trial: trial.share_earned)
            # It is rounded down, so that only the goal itself earns full marks.
            score = math.floor(round(100 * check.max_score * worst.share_earned, 6)) / 100
            check = replace(check, measured=worst.assessment.measured, score=score)
        if kind in verdict.failed:
            from softgrade.questions.explaining.evidence import describe

            shown = verdict.evidence(kind, self._hides)
            trial = next((trial for trial in shown if verdict.check_failed_by(trial) == kind), None)
            failure = describe(verdict.asked, trial, self._caller) if trial else HIDDEN
            return replace(check, outcome=Outcome.FAILED, failure=failure)
        if verdict.has_passed(kind):
            return replace(check, outcome=Outcome.PASSED, score=check.max_score)
        return replace(check, waits_for=(f"{check.question}-basic",))

    def complaints(self) -> Iterator[str]:
        return (trial.complaint for _, trial in self._first_failures())

    def _first_failures(self) -> Iterator[tuple[Asked, Trial]]:
        """Yields the first trial to fail each check, which decides it whatever the others do."""
        for verdict in self._verdicts.values():
            for kind in verdict.failed:
                trials = (
                    trial for trial in verdict.trials if verdict.check_failed_by(trial) == kind
                )
                yield verdict.asked, next(trials)

    def simplest_failures(self) -> list[Request]:
        firsts = ((verdict.asked, verdict.trials[0]) for verdict in self._verdicts.values())
        return [asked.request_for(t.case) for asked, t in firsts if t.fails and not t.ended]

    def failing_requests(self) -> dict[str, list[Request]]:
        found: dict[str, list[Request]] = {}
        for asked, trial in self._first_failures():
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
            for is_seeded in (False, True):
                kinds = [k for k, ts in shown.items() if ts and ts[0].case.is_seeded == is_seeded]
                if kinds:
                    aside = [] if is_seeded else further.get(id, [])
                    trials = shown[kinds[0]] + [trial.against(verdict.version) for trial in aside]
                    for is_named, cause in explainer.causes(trials, kinds):
                        self._file(found, id, cause, is_named)
            if hidden := [f"{id}-{kind}" for kind, trials in shown.items() if not trials]:
                self._file(found, id, cause_of(HIDDEN, hidden), is_named=False)
        return found

    def _file(self, found: Causes, id: str, cause: Cause, is_named: bool) -> None:
        worth = {f"{id}-{kind}": points for kind, points in self._part.points[id].items()}
        worth |= {
            check.id: check.max_score - check.score
            for check in self.checks
            if check.id in worth and check.goal is not None
        }
        lost = worth if f"{id}-basic" in cause.checks else cause.checks
        if points := total(worth.get(check, 0) for check in lost):
            paid = tuple(check for check in cause.checks if worth.get(check)) or cause.checks
            (found.named if is_named else found.unexplained).append(
                replace(cause, checks=paid, points=points)
            )
        else:
            found.advice.append(cause)
