"""Defines a right answer as the key holds it, and what comes of holding a student's against it."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from ....calling.inside.values import Value, read_value
from .answers import Leaf, aligned, leaves
from .rule import Standard
from .summaries import Baseline, Statistic


class Tally(NamedTuple):
    """A tally says how one statistic is distributed over the solution's draws."""

    statistic: Statistic
    mean: float
    cuts: list[float]
    counts: list[int]  # For each cut, the draws whose statistic is no larger.


class Profile(NamedTuple):
    """A profile describes the distribution of a random answer."""

    baseline: Baseline
    draws: int
    tallies: list[Tally]


class Measure(NamedTuple):
    """A measure says how an answer is scored where many are right, as a trained model's predictions
    are.
    """

    expression: str
    goal: tuple[float, float]  # The values that earn no points, and all of them.
    answers: list[str]  # The names under which the expression finds the answer's parts.
    withheld: list[str]  # The inputs that the student's code is not sent.
    solutions_value: float = 0

    def share_earned(self, value: float) -> float:
        """Returns the share of the points that a measured value earns."""
        start, end = self.goal
        return min(max((value - start) / (end - start), 0.0), 1.0)


@dataclass(eq=False)
class RightAnswer:
    """This is a right answer to one case. With a profile or a measure, it is only one of many."""

    encoded: Any  # In the JSON of `calling/inside/values.py`.
    standards: list[Standard]  # One for each of its arrays.
    profile: Profile | None = None
    measure: Measure | None = None

    @cached_property
    def value(self) -> Value:
        """Decodes the answer."""
        return read_value(self.encoded)

    @cached_property
    def leaves(self) -> dict[str, Leaf]:
        """Returns the arrays and texts of the answer, by their paths in it."""
        return leaves(self.value)

    @property
    def is_the_only_one(self) -> bool:
        """Returns whether every sound program gives these very values."""
        return not (self.profile or self.measure)

    def beside(self, got: Value) -> list[tuple[Leaf, Leaf, Standard]]:
        """Returns each array of `got`, with the right one and the standard between them."""
        return list(zip(aligned(got, self.value), self.leaves.values(), self.standards))


class Deviation(NamedTuple):
    """A deviation is a statistic on which a student's draws differ from the solution's."""

    statistic: Statistic
    mean: float
    right_mean: float
    is_shifted: bool  # The means differ by more than chance, and not only the shapes.


class Assessment(NamedTuple):
    """An assessment is what a comparison makes of a student's answer."""

    got: dict[str, Leaf]  # By path, what stands in the place of each of the solution's arrays.
    miscalculated: Collection[str] = ()  # The paths of those with wrong values.
    misshapen: Collection[str] = ()
    deviations: Sequence[Deviation] = ()
    is_constant: bool = False  # It should be random, and is the same on every call.
    measured: float | None = None

    @property
    def wrong(self) -> list[str]:
        """Returns the paths of the arrays that are wrong in either way, in the answer's order."""
        return [path for path in self.got if path in self.miscalculated or path in self.misshapen]
