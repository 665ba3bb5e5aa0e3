"""Tells the task from the accidents of the solution.

A case is fair if the answer stays put under a few roundoffs, and under each harmless variant.
"""

from __future__ import annotations

import math
import statistics
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from ....calling.inside.edits import Edit, Editor, Mutant
from ....calling.inside.values import Value, packed
from ...comparing.inside.right_answer import RightAnswer
from ...comparing.inside.rule import distance, scale_of
from .inputs import mapped, real_arrays
from .recorded import MOST_LABELS
from .records import Encoded, Flaw, Unusable
from .scales import ROUNDOFFS, Scales
from .solution import Sample, Solution
from .variants import SoundVersion, variants

# How far inputs are nudged, and how much of the tolerance the answer may then move. float32's
# own rounding is about 1% of the tolerance, so it needs more room.
_NUDGES = {"float64": (2.0**-51, 0.01), "float32": (2.0**-23, 0.1)}
_VARIANTS_SHARE = 0.5  # Of the tolerance. The rest is for a student's own rounding.
# A small constant that moves ordinary answers by more tolerances than this is no guard, but
# something like the step of a numerical derivative.
_LARGEST_GUARDS_EFFECT = 30
_REASONS = {
    Flaw.UNSTABLE: "the answer changes with the last digit of the inputs, as at a tie or a kink",
    Flaw.GUARD: "the answer depends on a small constant that guards a divisor, root or logarithm",
    Flaw.STOP: "the answer depends on just when a loop stops at its tolerance",
    Flaw.TIE: "the answer depends on how a tie is broken",
    Flaw.SIGN: "the answer depends on the signs that a decomposition happens to give its vectors",
}


class Fairness:
    """Gives a sample its answer for the key, unless the case would be unfair."""

    def __init__(self, solution: Solution, editor: Editor, samples: Sequence[Sample]) -> None:
        """`samples` are of cases with ordinary values, of which the first is basic."""
        question = solution.question
        self._solution, self._editor = solution, editor
        self._nudge, self._nudges_share = _NUDGES[question["dtype"]]
        self._scales = Scales(samples, question["decimals"], question["dtype"])
        self._basics = [sample for sample in samples if self._is_usable_basic(sample)][:3]
        vetted = ((variant.flaw, self._vetted(variant)) for variant in variants(editor.sites))
        self._variants = [(flaw, mutant) for flaw, mutant in vetted if mutant]
        if question["up_to_sign"]:
            self._scales.signless = self._signless(samples[0])
        guards = self._usual_movement(Flaw.GUARD)
        nudges = self._usual_movement(Flaw.UNSTABLE)
        noise = {path: max(guards.get(path, 0), nudges[path]) for path in nudges}
        # A large guard shows on every case. Then it is the tolerance that has to give.
        stops = self._usual_movement(Flaw.STOP)
        self._scales.refine(noise, {p: 4 * max(moved, stops[p]) for p, moved in guards.items()})

    def answer(self, sample: Sample, is_seeded: bool = False) -> RightAnswer:
        """Raises `Unusable`, with its flaw, for a case that is unfair."""
        answer = self._scales.answer(sample)
        for flaw, value in self._other_values(sample):
            share = self._nudges_share if flaw is Flaw.UNSTABLE else _VARIANTS_SHARE
            if not self.agrees(value, answer, share):
                raise Unusable(_REASONS[flaw], flaw)
        return self._scales.widened(answer) if is_seeded else answer

    def unchecked_answer(self, sample: Sample) -> RightAnswer:
        """Returns the answer without the cost of seeing whether the case is fair."""
        return self._scales.answer(sample)

    def agrees(self, value: Value | None, answer: RightAnswer, share: float) -> bool:
        """Returns whether `value` lies within that share of the tolerance, or within rounding
        error.
        """
        rounding = ROUNDOFFS / 2 * self._scales.roundoff
        return value is not None and all(
            (gap := distance(got, wanted, standard.comparison)) <= share * standard.tolerance
            or gap <= rounding * scale_of(wanted)
            for got, wanted, standard in answer.beside(value)
        )

    def take_as_the_tasks(self, flaw: Flaw) -> None:
        """Accepts a kind of accident as part of the task, so that cases may depend on it from here
        on.
        """
        self._variants = [variant for variant in self._variants if variant[0] is not flaw]

    def _is_usable_basic(self, sample: Sample) -> bool:
        with suppress(Unusable):
            return sample.check == "basic" and bool(self._scales.answer(sample))
        return False

    def _other_values(
        self, sample: Sample, only: Flaw | None = None
    ) -> Iterator[tuple[Flaw, Value | None]]:
        """Yields the answer of each variant, and of the solution on nudged inputs."""
        for flaw, mutant in self._variants:
            if only in (None, flaw):
                yield flaw, self._value_of(mutant, sample)
        for way in (1, -1) if only in (None, Flaw.UNSTABLE) else ():
            yield Flaw.UNSTABLE, self._solution.value(_nudged(sample.inputs, way * self._nudge))

    def _value_of(self, mutant: Mutant, sample: Sample) -> Value | None:
        with mutant.in_force():
            return self._solution.value(sample.inputs)

    def _usual_movement(self, flaw: Flaw) -> dict[str, float]:
        """Returns how far this kind of accident moves each array on a typical ordinary case."""
        moves: dict[str, list[float]] = {}
        for sample in self._basics:
            answer, largest = self._scales.answer(sample), dict.fromkeys(sample.leaves, 0.0)
            for _, value in self._other_values(sample, flaw):
                for path, (got, wanted, standard) in zip(largest, answer.beside(value or "None")):
                    gap = distance(got, wanted, standard.comparison)
                    largest[path] = max(largest[path], gap if math.isfinite(gap) else 0)
            for path, gap in largest.items():
                moves.setdefault(path, []).append(gap)
        return {path: statistics.median_low(gaps) for path, gaps in moves.items()}

    def _signless(self, sample: Sample) -> list[str]:
        """Returns the arrays that may have either sign. Eigenvalues beside vectors may not."""
        moved = self._usual_movement(Flaw.SIGN)
        turned = {p for p, leaf in sample.leaves.items() if moved.get(p, 0) > 1e-3 * scale_of(leaf)}
        return [
            path
            for path, leaf in sample.leaves.items()
            if not turned or path in turned or np.ndim(leaf) > 1
        ]

    def _vetted(self, variant: SoundVersion) -> Mutant | None:
        """Returns the variant, without the edits that turn out to break the solution."""
        edits = [choices[0] for choices in variant.choices]
        if mutant := self._harmless(edits, variant.flaw):
            return mutant
        edits = []
        for choices in variant.choices:
            edits += next(([edit] for edit in choices if self._harmless([edit], variant.flaw)), [])
        return self._harmless(edits, variant.flaw) if edits else None

    def _harmless(self, edits: list[Edit], flaw: Flaw) -> Mutant | None:
        if not (mutant := self._editor.mutant(edits)):
            return None
        sound = 0
        for sample in self._basics:
            value = self._value_of(mutant, sample)
            if flaw is Flaw.GUARD:
                sound += self.agrees(value, self._scales.answer(sample), _LARGEST_GUARDS_EFFECT)
            else:
                sound += value is not None
        return mutant if 2 * sound > len(self._basics) else None


def _nudged(inputs: Mapping[str, Encoded], size: float) -> Any:
    """Moves each value of each real array by another amount. Labels are left alone."""
    arrays = real_arrays(inputs)

    def nudge(name: str, data: Encoded) -> Encoded:
        values = arrays.get(name)
        if values is None or ((values == 0) | (abs(values) == 1)).all():
            return data
        # Multiples of an irrational number have no period that a shape could share.
        steps = np.array([-2, 1, 3, -1, 2])[(np.arange(values.size) * 8.09017).astype(int) % 5]
        steps[_are_labels(values).ravel()] = 0
        return {**data, "data": packed((values.ravel() * (1 + size * steps)).tolist())}

    return mapped(inputs, nudge)


def _are_labels(values: Any) -> Any:
    """Returns which entries stand in a column of small whole numbers, beside measured ones."""
    if values.ndim != 2:
        return np.zeros(values.shape, bool)
    columns = np.isin(values, range(-1, MOST_LABELS)).all(axis=0)
    return np.broadcast_to(columns & ~columns.all(), values.shape)
