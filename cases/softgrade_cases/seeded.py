"""Draws random logits that are the same on every machine."""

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
        """Draws a whole number from 0 up to, but not including, `count`."""
        return int(self._random() * count)

    def number(self, low: float, high: float) -> float:
        """Draws a number with three decimals."""
        return round(low + (high - low) * self._random(), 3)

    def numbers(self, count: int, low: float, high: float) -> list[float]:
        """Draws `count` numbers with three decimals."""
        return [self.number(low, high) for _ in range(count)]

    def shuffled(self, items: Sequence[T]) -> list[T]:
        """Returns the items in a random order."""
        return sorted(items, key=lambda _: self._random())


# Logits and a label. The label's probability stays above that of the topic's sentinel case, or
# far below any guard, so an error small enough to pass the fixed cases cannot show in these.
Draw = tuple[list[float], int]


def ordinary(dice: Dice) -> Draw:
    """Draws a few small logits and a label."""
    logits = dice.numbers(2 + dice.below(3), -0.9, 0.9)
    return logits, dice.below(len(logits))


def _around(dice: Dice, centre: float) -> Draw:
    logits = dice.numbers(2 + dice.below(3), centre - 2, centre + 2)
    return logits, logits.index(max(logits))


def huge(dice: Dice) -> Draw:
    """Draws logits on which an unshifted exponential overflows."""
    return _around(dice, dice.number(1000, 9000))


def negative(dice: Dice) -> Draw:
    """Draws logits on which every unshifted exponential underflows."""
    return _around(dice, dice.number(-9000, -1000))


def far_apart(dice: Dice) -> Draw:
    """Draws logits whose true class lies so far down that its probability underflows."""
    leaders, outsider = dice.numbers(2, -1, 1), dice.number(-990, -800)
    logits = dice.shuffled([*leaders, outsider])
    return logits, logits.index(outsider)


def many(dice: Dice) -> Draw:
    """Draws 200 logits, of which three hold nearly all the probability."""
    # The crowd is too light to add rounding error of its own.
    logits = dice.shuffled(dice.numbers(3, 12, 14) + dice.numbers(197, -14, -12))
    return logits, logits.index(max(logits))


def far_apart_and_huge(dice: Dice) -> Draw:
    """Draws logits that overflow unshifted, and overflow or vanish if shifted by anything but the
    largest.
    """
    top = 1000 + dice.below(1000)
    logits = dice.shuffled([top, top - 1.0, -2.0 * top])
    return logits, logits.index(top)


def thousand(dice: Dice) -> Draw:
    """Draws 1,000 logits whose answer lies in the last classes, which a buffer that is too short
    does not hold.
    """
    logits = dice.numbers(997, -16, -14) + dice.numbers(3, 12, 14)
    return logits, logits.index(max(logits))
