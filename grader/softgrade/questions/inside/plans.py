"""Decides which cases a question has: their sizes, choices and magnitudes."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import product

from .inputs import EVERY_ARRAY, EXTREMES, Inputs, Plan

_MOST_COMBINATIONS = 36
_MOST_ARRAYS = 12  # That are made extreme one at a time.
_MANY_ROWS = 70


def basic_plans(letters: Sequence[str]) -> list[Plan]:
    """Gives three with all sizes different, so that each size is both above and below another."""
    sizes = list(range(2, len(letters) + 2))
    orders = [sizes, [size + (len(sizes) < 4) for size in sizes[::-1]], sizes[1:] + sizes[:1]]
    return [Plan("basic", dict(zip(letters, own)), draw=n) for n, own in enumerate(orders)]


def further_plans(first: Plan, inputs: Inputs) -> Iterator[Plan]:
    """Gives the other checks' cases. Most differ from `first` in one way, which tells why."""
    letters, shapes = list(first.sizes), first._replace(check="shapes")
    yield from (shapes._replace(sizes={**first.sizes, letter: 1}) for letter in letters)
    yield shapes._replace(sizes=dict.fromkeys(letters, 3))
    yield from (shapes._replace(picks=picks) for picks in _combinations(inputs.choices))
    for rows in ["N"] if "N" in letters else letters[:1]:
        few = {letter: 2 + place % 2 for place, letter in enumerate(letters)}
        yield shapes._replace(sizes={**few, rows: _MANY_ROWS})
    extremes = list(product([*inputs.arrays[:_MOST_ARRAYS], EVERY_ARRAY], EXTREMES))
    yield from (first._replace(check="extreme", extreme=each) for each in extremes)

    # These earn nothing. They give the smallest evidence, and show what has no effect.
    aside = first._replace(check="")
    ones, twos = (aside._replace(sizes=dict.fromkeys(letters, size)) for size in (1, 2))
    yield from (ones, twos)
    yield from (ones._replace(sizes={**ones.sizes, letter: 2}) for letter in letters)
    for picks in _single_changes(inputs.choices):
        yield from (each._replace(picks=picks) for each in (ones, twos))
    yield from (aside._replace(redrawn=name) for name in inputs.values)


def _single_changes(choices: Mapping[str, int]) -> list[dict[str, int]]:
    return [{id: pick} for id, count in choices.items() for pick in range(1, count)]


def _combinations(choices: Mapping[str, int]) -> Iterator[dict[str, int]]:
    """Gives each other value alone, and then all combinations, or an even spread of them."""
    yield from _single_changes(choices)
    count = math.prod(choices.values())
    # A large prime as the step visits each choice's values in turn, whatever their number.
    for index in (n * 1_000_003 % count for n in range(min(count, _MOST_COMBINATIONS))):
        picks = {}
        for id, size in choices.items():
            index, picks[id] = divmod(index, size)
        yield picks
