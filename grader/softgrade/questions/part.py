"""The questions' judge as a `Part`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

from softgrade.base.kinds import HIDDEN, cause_of
from softgrade.base.points import SHARES, is_meant, shared_out, total
from softgrade.base.result import Cause, CheckResult, Outcome
from softgrade.calling.caller import Caller
from softgrade.calling.calls import Call
from softgrade.part import Causes, Progress, Subject
from softgrade.questions.key import Key
from softgrade.questions.question import Question
from softgrade.questions.trials import Trial, request, try_all

USUAL_POINTS = 10
CLAIMS = {
    "basic": "is right on ordinary inputs",
    "shapes": "is right for every shape and setting",
    "extreme": "is right on very large and very small values",
}


class Scoring(NamedTuple):
    """The config's settings that decide what a question's checks are worth."""

    points: Mapping[str, float]
    weights: Mapping[str, float]
    advice: Sequence[str]


class QuestionsPart:
    warnings = ()

    def __init__(self, questions: Sequence[Question], key: Key, scoring: Scoring) -> None:
        self.questions, self.key, self.digest = questions, key, key.checksum
        self.libraries = sorted({library for each in questions for library in each.libraries})
        self.advised: dict[str, str] = {}
        self.points: dict[str, dict[str, float]] = {}  # By question, and by kind of check.
        for id in (question.id for question in questions):
            kinds = {case.check for case in key.entries[id].cases if not case.is_seeded}
            free = {kind for kind in kinds if is_meant(scoring.advice, f"{id}-{kind}", id)}
            shares = {kind: SHARES[kind] * (kind not in free) for kind in SHARES if kind in kinds}
            own = shared_out(scoring.points.get(id, USUAL_POINTS), shares)
            own = {kind: scoring.weights.get(f"{id}-{kind}", usual) for kind, usual in own.items()}
            self.advised |= {f"{id}-{kind}": id for kind in own if kind in free and not own[kind]}
            self.points[id] = {kind: each for kind, each in own.items() if each or kind in free}

    @cached_property
    def checks(self) -> list[CheckResult]:
        return [
            CheckResult(
                f"{each.id}-{kind}",
                f"{each.title or each.id} {CLAIMS[kind]}",
                Outcome.SKIPPED,
                0.0,
                float(points),
                question=each.id,
            )
            for each in self.questions
            for kind, points in self.points[each.id].items()
            if points
        ]

    @property
    def calls(self) -> dict[str, list[Call]]:
        return {question.id: [question.names] for question in self.questions}

    def judge(self, subject: Subject, hides: bool, progress: Progress | None) -> "_Judgement":
        assert subject.caller
        judgement = _Judgement(self, subject.caller, hides)
        if progress:
            progress(judgement.checks)
        return judgement


class _Judgement:
    def __init__(self, part: QuestionsPart, caller: Caller, hides: bool) -> None:
        self._part, self._caller, self._hides = part, caller, hides
        self._questions = {each.id: each for each in part.questions if part.points[each.id]}
        work = []
        for id, question in self._questions.items():
            kinds = {"basic", *part.points[id]}
            cases = [case for case in part.key.entries[id].cases if case.check in kinds]
            work.append((question, sorted(cases, key=lambda case: case.check != "basic")))
        self._trials = try_all(caller, work)
        self._failed = {id: self._failed_kinds(id) for id in self._questions}
        self.checks = list(map(self._judged, part.checks))
        self.has_numbers = any(trial.got for own in self._trials.values() for trial in own)

    def _failed_kinds(self, id: str) -> list[str]:
        kinds = {trial.case.check for trial in self._trials[id] if trial.fails}
        return ["basic"] if "basic" in kinds else [kind for kind in SHARES if kind in kinds]

    def _shown(self, id: str, kind: str) -> list[Trial]:
        """Gives the trials that explain a check: the fixed ones, unless only seeded ones fail."""
        for is_seeded in (False,) if self._hides else (False, True):
            own = [trial for trial in self._trials[id] if trial.case.is_seeded == is_seeded]
            if any(trial.fails and trial.case.check == kind for trial in own):
                return own
        return []

    def _judged(self, check: CheckResult) -> CheckResult:
        id, kind = check.question, check.id.rpartition("-")[2]
        if kind in self._failed[id]:
            from softgrade.questions.evidence import describe

            failing = (t for t in self._shown(id, kind) if t.fails and t.case.check == kind)
            trial = next(failing, None)
            failure = describe(self._questions[id], trial, self._caller) if trial else HIDDEN
            return replace(check, outcome=Outcome.FAILED, failure=failure)
        right = {trial.case for trial in self._trials[id] if not trial.fails}
        cases = (case for case in self._part.key.entries[id].cases if case.check in (kind, "basic"))
        if right.issuperset(cases):
            return replace(check, outcome=Outcome.PASSED, score=check.max_score)
        return replace(check, waits_for=(f"{id}-basic",))

    def complaints(self) -> Iterator[str]:
        return (trial.complaint for own in self._trials.values() for trial in own)

    def simplest_failures(self) -> list[dict[str, Any]]:
        firsts = ((self._questions[id], own[0]) for id, own in self._trials.items())
        return [request(q, trial.case) for q, trial in firsts if trial.fails and not trial.ended]

    def causes(self) -> Causes:
        found = Causes([], [], [])
        if not any(t.fails or t.response.changed for own in self._trials.values() for t in own):
            return found
        from softgrade.questions.explaining import Explainer

        entries = self._part.key.entries
        further = try_all(
            self._caller,
            [
                (question, [case for case in entries[id].cases if not case.check])
                for id, question in self._questions.items()
                if self._failed[id] and not any(trial.ended for trial in self._trials[id])
            ],
        )
        for id, question in self._questions.items():
            explainer = Explainer(question, entries[id], self._caller)
            found.advice.extend(explainer.changed_input(self._trials[id]))
            shown = {kind: self._shown(id, kind) for kind in self._failed[id]}
            for is_seeded in (False, True):
                kinds = [
                    k for k, own in shown.items() if own and own[0].case.is_seeded == is_seeded
                ]
                if kinds:
                    trials = shown[kinds[0]] + ([] if is_seeded else further.get(id, []))
                    for is_named, cause in explainer.causes(trials, kinds):
                        self._file(found, id, cause, is_named)
            if hidden := [f"{id}-{kind}" for kind, own in shown.items() if not own]:
                self._file(found, id, cause_of(HIDDEN, hidden), is_named=False)
        return found

    def _file(self, found: Causes, id: str, cause: Cause, is_named: bool) -> None:
        own = {f"{id}-{kind}": points for kind, points in self._part.points[id].items()}
        lost = own if f"{id}-basic" in cause.checks else cause.checks
        if points := total(own[check] for check in lost):
            paid = tuple(check for check in cause.checks if own.get(check)) or cause.checks
            (found.named if is_named else found.unexplained).append(
                replace(cause, checks=paid, points=points)
            )
        else:
            found.advice.append(cause)
