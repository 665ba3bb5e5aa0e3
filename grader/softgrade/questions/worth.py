"""Shares a question's points among its checks."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from softgrade.base.points import SHARES, allotted, is_meant, total
from softgrade.questions.key.inside.records import HIDDEN, PUBLIC
from softgrade.questions.key.stored import Entry
from softgrade.questions.question import Question

USUAL_POINTS = 10


class Worth(NamedTuple):
    """This is what a question's checks are worth, each by its kind, such as `basic` or `test1`."""

    points: dict[str, float]  # Of those that are run.
    advised: list[str]  # Those of them that are explained, but are no part of the verdict.
    later: float  # Of those whose cases this key lacks.


class Scoring(NamedTuple):
    """A scoring is the config's settings that decide what a question's checks are worth."""

    points: Mapping[str, float]
    weights: Mapping[str, float]
    advice: Sequence[str]

    def worth_of(self, question: Question, entry: Entry) -> Worth:
        """Returns the points of a question's checks."""
        id, kinds = question.id, {case.check for case in entry.cases if not case.is_seeded}
        if not question.call:
            return self._of_tests(question, entry, kinds)
        if question.part_of:
            free = [kind for kind in SHARES if kind in kinds]
            return Worth(dict.fromkeys(free, 0), free, 0)
        if not kinds:
            return Worth({}, [], self.points.get(id, USUAL_POINTS))
        free = [kind for kind in kinds if is_meant(self.advice, f"{id}-{kind}", id)]
        # Under [points], a check with a weight of 0 leaves its share to the others.
        unpaid = [k for k in kinds if self.weights.get(f"{id}-{k}") == 0 and id in self.points]
        checks = {kind: (kind, 1.0) for kind in SHARES if kind in kinds}
        worth = allotted(self.points.get(id, USUAL_POINTS), checks, [*free, *unpaid])
        worth = {kind: self.weights.get(f"{id}-{kind}", usual) for kind, usual in worth.items()}
        points = {kind: points for kind, points in worth.items() if points or kind in free}
        return Worth(points, [kind for kind in points if not points[kind]], 0)

    def _of_tests(self, question: Question, entry: Entry, kinds: set[str]) -> Worth:
        """Those without a weight share equally what the others leave. One worth 0 still fails."""
        id = question.id
        tests = [f"{PUBLIC}{number + 1}" for number in range(len(question.test))]
        tests += [f"{HIDDEN}{number + 1}" for number in range(entry.hidden_tests)]
        free = [kind for kind in tests if is_meant(self.advice, f"{id}-{kind}", id)]
        given = dict.fromkeys(free, 0.0) | {
            kind: self.weights[f"{id}-{kind}"] for kind in tests if f"{id}-{kind}" in self.weights
        }
        left = max(total([self.points.get(id, USUAL_POINTS), -total(given.values())]), 0)
        others = [kind for kind in tests if kind not in given]
        worth = given | {kind: round(left / len(others), 6) for kind in others}
        if others:  # So that they add up.
            worth[others[-1]] = total([left, *(-worth[kind] for kind in others[:-1])])
        points = {kind: worth[kind] for kind in tests if kind in kinds}
        later = total(worth[kind] for kind in tests if kind not in kinds)
        return Worth(points, [kind for kind in free if kind in kinds and not worth[kind]], later)
