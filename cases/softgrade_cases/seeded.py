"""Random logits that are the same on every machine."""

import random
from collections.abc import Sequence
from typing import TypeVar

T = TypeVar("T")


class Dice:
    """Draws random values from a seed.

    Built on `random()` alone, the one method whose sequence Python promises to keep.
    """

    def __init__(self, seed: str) -> None:
        self._random = random.Random(seed).random

    def below(self, count: int) -> int:
        return int(self._random() * count)

    def number(self, low: float, high: float) -> float:
        return round(low + (high - low) * self._random(), 3)

    def numbers(self, count: int, low: float, high: float) -> list[float]:
        return [self.number(low, high) for _ in range(count)]

    def shuffled(self, items: Sequence[T]) -> list[T]:
        return sorted(items, key=lambda _: self._random())


# Logits and a label. The label's probability stays above that of the topic's sentinel case, or
# far below any guard, so an error small enough to pass the fixed cases cannot show in these.
Draw = tuple[list[float], int]


def ordinary(dice: Dice) -> Draw:
    logits = dice.numbers(2 + dice.below(3), -0.9, 0.9)
    return logits, dice.below(len(logits))


def _around(dice: Dice, centre: float) -> Draw:
    logits = dice.numbers(2 + dice.below(3), centre - 2, centre + 2)
    return logits, logits.index(max(logits))


def huge(dice: Dice) -> Draw:
    return _around(dice, dice.number(1000, 9000))


def negative(dice: Dice) -> Draw:
    return _around(dice, dice.number(-9000, -1000))


def far_apart(dice: Dice) -> Draw:
    leaders, outsider = dice.numbers(2, -1, 1), dice.number(-990, -800)
    logits = dice.shuffled([*leaders, outsider])
    return logits, logits.index(outsider)


def many(dice: Dice) -> Draw:
    # The crowd is too light to add rounding error of its own.
    logits = dice.shuffled(dice.numbers(3, 12, 14) + dice.numbers(197, -14, -12))
    return logits, logits.index(max(logits))


def far_apart_and_huge(dice: Dice) -> Draw:
    """Unshifted, it overflows; shifted by anything but the largest, it overflows or vanishes."""
    top = 1000 + dice.below(1000)
    logits = dice.shuffled([top, top - 1.0, -2.0 * top])
    return logits, logits.index(top)


def thousand(dice: Dice) -> Draw:
    """Its answer lies in the last classes, which a buffer that is too short does not hold."""
    logits = dice.numbers(997, -16, -14) + dice.numbers(3, 12, 14)
    return logits, logits.index(max(logits))
