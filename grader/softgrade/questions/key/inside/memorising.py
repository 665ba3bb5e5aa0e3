"""Plays a hand-in that computes nothing, and repeats the answer to the nearest public case."""

from __future__ import annotations

import math
from collections.abc import Mapping
from contextlib import suppress

import numpy as np

from ....calling.inside.values import decode_argument, is_array
from .cases import Cases
from .inputs import flat_inputs
from .records import Encoded, Unusable

_TRIAL_SEEDS = (1, 2, 3)
_FAR = 1e9  # Between two inputs of different shapes or kinds.


def can_be_memorised(cases: Cases) -> bool:
    """Returns whether that hand-in earns points on the secret basic cases of some seed."""
    return any(_passes(cases, seed) for seed in _TRIAL_SEEDS)


def _passes(cases: Cases, seed: int) -> bool:
    public = [chosen.case for chosen in cases.chosen]
    for plan in (plan for plan in cases.secret_plans(seed) if plan.check == "basic"):
        with suppress(Unusable):
            sample = cases.sample(plan, seed)
            nearest = min(public, key=lambda case: _distance(case.inputs, sample.inputs))
            answer = cases.fairness.unchecked_answer(sample)
            if not cases.fairness.agrees(nearest.answers[0].value, answer, 1):
                return False
    return True


def _distance(one: Mapping[str, Encoded], other: Mapping[str, Encoded]) -> float:
    ours, theirs = flat_inputs(one), flat_inputs(other)
    return sum(_gap(data, theirs.get(name)) for name, data in ours.items())


def _gap(one: Encoded, other: Encoded) -> float:
    if is_array(one) and is_array(other) and one["shape"] == other["shape"]:
        arrays = [decode_argument({**data, "dtype": "float64"}, "numpy") for data in (one, other)]
        gap = float(np.abs(arrays[0] - arrays[1]).sum())
    elif isinstance(one, (int, float)) and isinstance(other, (int, float)):
        gap = abs(one - other)
    else:
        gap = _FAR * (one != other)
    return gap if math.isfinite(gap) else _FAR
