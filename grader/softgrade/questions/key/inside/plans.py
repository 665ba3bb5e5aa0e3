"""Decides which cases a question has: their sizes, choices and magnitudes."""

from __future__ import annotations

import math
import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product

from .inputs import EXTREMES, MODERATE, Inputs, Plan
from .records import EVERY_ARRAY

_MOST_COMBINATIONS = 36
_MOST_ARRAYS = 12  # That are made extreme one at a time.
_MANY_ROWS = 70
_SECRET_SETTINGS = 2
_LONGEST = {1: 30, 2: 11, 3: 7}  # Of a secret case's sizes, by the number of letters.
_WIDER = {1: (40,), 2: (6, 7), 3: (4, 6, 5)}  # By the number of letters. More give values enough.
_LOPSIDED = [{1: (6,), 2: (6, 2), 3: (6, 2, 3)}, {1: (24,), 2: (3, 10), 3: (3, 7, 5)}]


def basic_plans(letters: Sequence[str]) -> list[Plan]:
    """Returns three with all sizes different, so that each size is both above and below another."""
    sizes = list(range(2, len(letters) + 2))
    orders = [sizes, [size + (len(sizes) < 4) for size in sizes[::-1]], sizes[1:] + sizes[:1]]
    return [Plan("basic", dict(zip(letters, order)), draw=n) for n, order in enumerate(orders)]


def lopsided_plans(letters: Sequence[str]) -> list[Plan]:
    """Returns two with sizes far apart, so that a spread which goes by the wrong one shows."""
    return [
        plan._replace(sizes=dict(zip(letters, sizes.get(len(letters), plan.sizes.values()))))
        for plan, sizes in zip(basic_plans(letters), _LOPSIDED)
    ]


def wide_plan(letters: Sequence[str]) -> Plan:
    """Returns an ordinary case with enough values to tell one threshold from another."""
    sizes = _WIDER.get(len(letters)) or range(2, len(letters) + 2)
    return Plan("basic", dict(zip(letters, sizes)), draw=3)


def shape_plans(first: Plan, inputs: Inputs) -> Iterator[Plan]:
    """Yields the cases of `shapes`. Most differ from `first` in one way, which tells why."""
    letters, shapes = list(first.sizes), first._replace(check="shapes")
    yield from (shapes._replace(sizes={**first.sizes, letter: 1}) for letter in letters)
    yield shapes._replace(sizes=dict.fromkeys(letters, 3))
    yield from (shapes._replace(picks=picks) for picks in _combinations(inputs.choices))
    for rows in ["N"] if "N" in letters else letters[:1]:
        few = {letter: 2 + place % 2 for place, letter in enumerate(letters)}
        yield shapes._replace(sizes={**few, rows: _MANY_ROWS})


def extreme_plans(first: Plan, inputs: Inputs, ways: Iterable[str] = EXTREMES) -> Iterator[Plan]:
    """Yields the cases in which one array, or every one, is made extreme in each of `ways`."""
    for way, array in product(ways, [*inputs.arrays[:_MOST_ARRAYS], EVERY_ARRAY]):
        yield first._replace(check="extreme", extreme=(array, way))


def spare_plans(first: Plan, inputs: Inputs) -> Iterator[Plan]:
    """Yields the cases among which one is sought that notices a near miss, the plainest first."""
    shapes, changes = first._replace(check="shapes"), _single_changes(inputs.choices)
    larger = [{**first.sizes, letter: size} for size in (8, 13) for letter in first.sizes]
    yield from (shapes._replace(sizes=sizes) for sizes in larger)
    for draw, picks in product((4, 5), [{}, *changes]):
        yield wide_plan(list(first.sizes))._replace(check="shapes", picks=picks, draw=draw)
    yield from extreme_plans(first, inputs, MODERATE)
    for picks, way in product(changes, ("large", "tiny", "tenfold", "tenth")):
        yield first._replace(check="extreme", picks=picks, extreme=(EVERY_ARRAY, way))


def explaining_plans(first: Plan, inputs: Inputs) -> Iterator[Plan]:
    """Yields cases that earn nothing. They give the smallest evidence, and show what matters."""
    letters = list(first.sizes)
    aside = first._replace(check="")
    ones, twos = (aside._replace(sizes=dict.fromkeys(letters, size)) for size in (1, 2))
    yield from (ones, twos)
    yield from (ones._replace(sizes={**ones.sizes, letter: 2}) for letter in letters)
    yield from (ones._replace(picks=picks) for picks in _single_changes(inputs.choices))
    yield from (aside._replace(poked=array) for array in inputs.arrays[:_MOST_ARRAYS])
    yield from (aside._replace(redrawn=name) for name in inputs.values)


def secret_plans(first: Plan, inputs: Inputs, seed: int, count: int) -> Iterator[Plan]:
    """Yields `count` ordinary cases, and some with other settings, all drawn by the seed."""
    chance, letters = random.Random(seed), list(first.sizes)
    lengths = range(2, _LONGEST.get(len(letters), len(letters) + 2) + 1)
    for draw in range(count + (_SECRET_SETTINGS if inputs.choices else 0)):
        sizes = dict(zip(letters, chance.sample(lengths, len(letters))))
        plan = Plan("basic", sizes, draw=1000 * (draw + 1), is_free=True)
        picks = {id: chance.randrange(values) for id, values in inputs.choices.items()}
        yield plan if draw < count else plan._replace(check="shapes", picks=picks)


def _single_changes(choices: Mapping[str, int]) -> list[dict[str, int]]:
    return [{id: pick} for id, count in choices.items() for pick in range(1, count)]


def _combinations(choices: Mapping[str, int]) -> Iterator[dict[str, int]]:
    """Yields each other value alone, and then all combinations, or an even spread of them."""
    yield from _single_changes(choices)
    count = math.prod(choices.values())
    # A large prime as the step visits each choice's values in turn, whatever their number.
    for index in (n * 1_000_003 % count for n in range(min(count, _MOST_COMBINATIONS))):
        picks = {}
        for id, size in choices.items():
            index, picks[id] = divmod(index, size)
        yield picks
