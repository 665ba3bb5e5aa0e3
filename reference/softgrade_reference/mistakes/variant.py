"""Defines how a mistake is described: its explanation, and the ways of making it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from typing import Any

from softgrade_reference.mistakes.recipe import Recipe, Stage
from softgrade_reference.protocol import BCE, LOGPROBS, LOSS, NEEDS, Command, spell

EVERY_QUERY = tuple(NEEDS)
LOGARITHMS = (LOSS, LOGPROBS, BCE)
SOUND = Recipe()

Choices = Stage | list[Stage]

_PLACES: dict[type, int] = {type(stage): place for place, stage in enumerate(SOUND)}


@dataclass(frozen=True, eq=False)
class Variant:
    """A variant is one way of making a mistake, as changes to a sound recipe."""

    does: str  # Completes "Your program behaves as if it ...".
    choices: Choices
    queries: tuple[Command, ...]
    mistake: str = ""  # Empty for a habit that is harmless in itself.
    constant: float | None = None
    leeway: float = 0.0
    is_rare: bool = False  # Then it is tried only when nothing else fits.

    @cached_property
    def changes(self) -> dict[type, dict[str, Any]]:
        """Returns what differs from a sound program, by stage."""
        stages = self.choices if isinstance(self.choices, list) else [self.choices]
        return {
            type(stage): {
                field: choice
                for field, choice in zip(stage._fields, stage)
                if choice != stage._field_defaults[field]
            }
            for stage in stages
        }

    @cached_property
    def fields(self) -> frozenset[str]:
        """Returns the names of the choices that the variant changes."""
        return frozenset(field for changes in self.changes.values() for field in changes)

    def touches(self, *stages: type) -> bool:
        """Returns whether the variant changes any of these stages."""
        return not self.changes.keys().isdisjoint(stages)

    def excludes(self, other: "Variant") -> bool:
        """Returns whether two variants change the same choice, so that no program has both."""
        return not self.fields.isdisjoint(other.fields)

    def also(self, *choices: Stage) -> "Variant":
        """Returns the variant with further choices."""
        stages = self.choices if isinstance(self.choices, list) else [self.choices]
        return replace(self, choices=[*stages, *choices])


Fit = tuple[Variant, ...]


def combine(variants: Iterable[Variant], recipe: Recipe = SOUND) -> Recipe:
    """Returns `recipe` with all of `variants`. Where two exclude each other, the later one wins."""
    parts: list[Any] = list(recipe)
    for variant in variants:
        parts[-1] += variant.leeway
        for stage, changes in variant.changes.items():
            parts[_PLACES[stage]] = parts[_PLACES[stage]]._replace(**changes)
    return Recipe(*parts)


class Gauge(Enum):
    """This says how a constant is measured."""

    TINY = auto()  # From the answer where a probability or a total all but vanishes.
    HUGE = auto()  # Likewise, for a loss beyond that of any probability.
    FLOOR = auto()  # Likewise, for the logarithm of such a constant.
    BOUND = auto()  # From a loss, or else from the size of logit at which answers turn wrong.
    SHIFT = auto()  # From that size, less the range of exp.
    START = auto()  # Likewise, going down.


@dataclass(frozen=True, eq=False)
class FittedVariant:
    """This is a variant with a constant that learners choose for themselves."""

    does: str  # With {} for the constant.
    choices: Callable[[float], Choices]
    queries: tuple[Command, ...]
    measure: Gauge
    examples: tuple[float, ...]  # For `verify` and `explain`. Diagnosis measures its own.
    mistake: str = ""

    def at(self, constant: float) -> Variant:
        """Returns the variant that uses this constant."""
        does = self.does.format(spell(constant))
        return Variant(does, self.choices(constant), self.queries, self.mistake, constant)


class Mistake:
    """This is a mistake as it is explained to the student.

    `title` makes sense alone, `why` gives the facts, and `nudge` withholds the solution.
    """

    def __init__(
        self, id: str, *ways: Variant | FittedVariant, title: str, why: str, nudge: str, lesson: str
    ) -> None:
        self.id, self.title, self.why, self.nudge, self.lesson = id, title, why, nudge, lesson
        self.variants = [replace(way, mistake=id) for way in ways if isinstance(way, Variant)]
        self.fitted = [replace(way, mistake=id) for way in ways if isinstance(way, FittedVariant)]

    @property
    def examples(self) -> list[Variant]:
        """Returns the variants, with each fitted one at its usual constants."""
        return self.variants + [way.at(value) for way in self.fitted for value in way.examples]
