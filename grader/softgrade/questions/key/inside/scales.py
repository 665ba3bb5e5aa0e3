"""Decides how closely each array of an answer has to be matched."""

from __future__ import annotations

import statistics
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from ....calling.inside.values import is_array, packed
from ...comparing.inside.answers import Leaf
from ...comparing.inside.near import LEAST_MASK
from ...comparing.inside.right_answer import RightAnswer
from ...comparing.inside.rule import Standard, scale_of
from .inputs import flat_inputs, real_arrays
from .records import Encoded, Flaw, Unusable
from .solution import Sample, has_content

ROUNDOFFS = 32  # No tolerance is less than this many roundoffs of the answer's largest entry.
_SMALL_STEP = 0.1  # As a share of the answer's scale.
_LEAST_STEP = 20  # In units of what rounding and guards move the answer by.
_LEAST_ENTRIES = 4  # Fewer may lie near an input's by chance.
# Whole numbers up to this size, such as the ids of tokens, are wrong if they are off by one.
_LARGEST_ID, _LESS_THAN_ONE = 1e6, 0.4
_MOST_WIDENING, _WIDEST_UNIT = 10, 1e-3  # For a seeded case.


class Scales:
    """Learns from a question's ordinary cases what is usual for each array of its answer."""

    def __init__(self, samples: Sequence[Sample], decimals: int, dtype: str) -> None:
        self.roundoff = float(np.finfo(dtype).eps)
        self.signless: Collection[str] = ()  # The arrays that are compared up to sign.
        self._unit, self._masks = 0.5 * 10.0**-decimals, _masks_in(samples)
        self._basics = [sample for sample in samples if sample.check == "basic"]
        self._usual = self._usual_scales()
        self._steps: dict[str, tuple[str, float]] = {}  # The input, and its usual change.
        self._noise: Mapping[str, float] | None = None
        self._slack: Mapping[str, float] = {}

    def refine(self, noise: Mapping[str, float], slack: Mapping[str, float]) -> None:
        """Has updates judged by their step from here on, with no tolerance below `slack`.

        `noise` is how far rounding and guards move each array on ordinary cases.
        """
        self._noise, self._slack = noise, slack
        for path in self._usual:
            steps = [self._step(sample, path) for sample in self._basics]
            if all(steps) and len({step[0] for step in steps if step}) == 1:
                sizes = [step[1] for step in steps if step]
                self._steps[path] = steps[0][0], statistics.median(sizes)  # type: ignore[index]

    def answer(self, sample: Sample) -> RightAnswer:
        """Returns the sample's answer for the key. Raises `Unusable` if it cannot be right."""
        masked = {path: self._masked(sample, path) for path in sample.leaves}
        standards = [
            Standard(
                float(f"{self._tolerance(sample, path, leaf):.6g}"),
                "up-to-sign" if path in self.signless else "near",
            )
            for path, leaf in masked.items()
        ]
        encoded = _refilled(sample.encoded, masked) if self._masks else None
        return RightAnswer(encoded or sample.encoded, standards)

    def widened(self, answer: RightAnswer) -> RightAnswer:
        """Returns the answer with the tolerances of a seeded case.

        Such a case is there to catch memorised answers. Whether a small error counts is for the
        fixed cases to say, or the seed would decide it.
        """
        factor = min(max(_WIDEST_UNIT / self._unit, 1), _MOST_WIDENING)
        standards = [
            standard
            if isinstance(leaf, str) or (leaf == leaf.round()).all()
            else standard.times(factor)
            for leaf, standard in zip(answer.leaves.values(), answer.standards)
        ]
        return RightAnswer(answer.encoded, standards)

    def _masked(self, sample: Sample, path: str) -> Leaf:
        """Returns the array with an infinity for each mask."""
        leaf, ordinary = sample.leaves[path], self._basics[0].leaves.get(path, "")
        if isinstance(leaf, str):
            return leaf
        if not leaf.size and has_content(ordinary) and not _has_text(sample):
            raise Unusable(path, Flaw.EMPTY)
        places = self._places_of_masks(leaf, path)
        is_finite = (places | np.isfinite(leaf)).all()
        if path in self._masks and sample.check == "extreme":  # An overflow is no mask.
            is_finite &= np.array_equal(places, self._places_of_masks(ordinary, path))
        if not is_finite:
            raise Unusable("the solution gives nan or inf", Flaw.NOT_FINITE)
        return np.where(places, np.copysign(np.inf, leaf), leaf) if places.any() else leaf

    def _places_of_masks(self, leaf: Any, path: str) -> Any:
        places = np.zeros(np.shape(leaf), bool)
        for mask in self._masks.get(path, ()):
            places |= np.isclose(leaf, mask, rtol=0.01)
        return places

    def _tolerance(self, sample: Sample, path: str, leaf: Leaf) -> float:
        largest = scale_of(leaf)
        scale = max(largest, self._usual.get(path, 0)) or 1
        if sample.check != "extreme" and (step := self._step(sample, path, _LEAST_ENTRIES)):
            scale = step[1]
        elif path in self._steps:
            name, usual_step = self._steps[path]
            before = real_arrays(sample.inputs).get(name, np.empty(0))
            if before.shape == np.shape(leaf):
                scale = min(scale, max(scale_of(leaf - before), usual_step))
        floor = max(ROUNDOFFS * self.roundoff * largest, self._slack.get(path, 0))
        tolerance = max(self._unit * scale, floor)
        if tolerance > _LESS_THAN_ONE and largest < _LARGEST_ID and sample.check != "extreme":
            arrays = [leaf, *(basic.leaves.get(path, "") for basic in self._basics)]
            if all(
                (array == array.round()).all() for array in arrays if not isinstance(array, str)
            ):
                return _LESS_THAN_ONE
        return tolerance

    def _step(self, sample: Sample, path: str, least_entries: int = 1) -> tuple[str, float] | None:
        """Returns the input of which the array is a small update, with the size of the update."""
        leaf = sample.leaves.get(path, "")
        if self._noise is None or isinstance(leaf, str) or leaf.size < least_entries:
            return None
        inputs = real_arrays(sample.inputs).items()
        steps = [(name, scale_of(leaf - a)) for name, a in inputs if a.shape == leaf.shape]
        name, step = min(steps, key=lambda pair: pair[1], default=("", 0.0))
        noise = max(self._noise.get(path, 0), self.roundoff * scale_of(leaf))
        return (name, step) if _LEAST_STEP * noise < step <= _SMALL_STEP * scale_of(leaf) else None

    def _usual_scales(self) -> dict[str, float]:
        """Returns each array's typical magnitude on the ordinary cases.

        One that is only rounding error, and 0 on paper, takes the largest of the others.
        """
        seen: dict[str, list[float]] = {}
        for sample in self._basics:
            for path, leaf in sample.leaves.items():
                plain = leaf if isinstance(leaf, str) else leaf[~self._places_of_masks(leaf, path)]
                seen.setdefault(path, []).append(scale_of(plain))
        usual = {
            path: statistics.median([s for s in scales if s > 200 * self.roundoff] or [0])
            for path, scales in seen.items()
        }
        return {path: scale or max(usual.values()) or 1 for path, scale in usual.items()}


def _masks_in(samples: Sequence[Sample]) -> dict[str, list[float]]:
    """Returns the values that serve as masks, by array.

    A huge value that is computed, such as a factorial, is none. A mask is the same wherever it
    stands, and stands beside ordinary values.
    """
    masks: dict[str, list[float]] = {}
    for path in dict.fromkeys(path for sample in samples for path in sample.leaves):
        found = (sample.leaves.get(path, "") for sample in samples)
        arrays = [leaf for leaf in found if not isinstance(leaf, str)]
        for sign in (1, -1):
            huge = [leaf[sign * leaf >= LEAST_MASK] for leaf in arrays]
            is_repeated = any(
                (values.size > 1 or np.isinf(values).any()) and (abs(leaf) < LEAST_MASK).any()
                for values, leaf in zip(huge, arrays)
            )
            if is_repeated and np.allclose(values := np.concatenate(huge), values[0], rtol=1e-6):
                masks.setdefault(path, []).append(float(values[0]))
    return masks


def _has_text(sample: Sample) -> bool:
    """Returns whether text is among the inputs.

    An empty answer to it, such as no tokens, is no slip.
    """
    values = flat_inputs(sample.inputs).values()
    return not any(map(is_array, values)) and any(type(value) in (str, dict) for value in values)


def _refilled(encoded: Encoded, arrays: Mapping[str, Leaf], path: str = "") -> Encoded:
    """Returns the encoded answer with the values of `arrays`."""
    if "parts" in encoded:
        parts = zip(encoded.get("keys") or range(len(encoded["parts"])), encoded["parts"])
        return {**encoded, "parts": [_refilled(p, arrays, f"{path}[{key}]") for key, p in parts]}
    leaf = arrays.get(path, "")
    return encoded if isinstance(leaf, str) else {**encoded, "data": packed(leaf.ravel().tolist())}
