"""How a mistake is described: its explanation, and the ways of making it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from typing import Any

from softgrade_reference.mistakes.recipe import PROCESS_FIELDS, STATE_FIELDS, Recipe
from softgrade_reference.protocol import (
    BCE,
    BCEGRAD,
    CORE_QUERIES,
    GRAD,
    LOGPROBS,
    LOSS,
    NEEDS,
    SIGMOID,
    Command,
    spell,
)

EVERY_QUERY = tuple(NEEDS)
SOFTMAXES = (*CORE_QUERIES, LOGPROBS)
LOGARITHMS = (LOSS, LOGPROBS, BCE)
GRADIENTS = (GRAD, BCEGRAD)
MULTILABEL = (SIGMOID, BCE, BCEGRAD)


class Stage(Enum):
    """What it takes to see a variant."""

    ARITHMETIC = auto()  # One answer.
    STATE = auto()  # A sequence of answers.
    PROCESS = auto()  # The streams and the exit status.


@dataclass(frozen=True, eq=False)
class Variant:
    does: str  # Completes "Your program behaves as if it ...".
    recipe: Recipe
    queries: tuple[Command, ...]
    mistake: str = ""  # Empty for a habit that is harmless in itself.
    constant: float | None = None

    @cached_property
    def changes(self) -> dict[str, Any]:
        choices = zip(Recipe._fields, self.recipe, Recipe())
        return {field: choice for field, choice, sound in choices if choice != sound}

    @cached_property
    def stage(self) -> Stage:
        if STATE_FIELDS & self.changes.keys():
            return Stage.STATE
        return Stage.PROCESS if PROCESS_FIELDS & self.changes.keys() else Stage.ARITHMETIC

    def excludes(self, other: "Variant") -> bool:
        return not self.changes.keys().isdisjoint(other.changes)


def combine(variants: Iterable[Variant]) -> Recipe:
    """The recipe with all of `variants`. Where two exclude each other, the later one wins."""
    return Recipe(**{field: choice for each in variants for field, choice in each.changes.items()})


class Ruler(Enum):
    """How a constant is measured."""

    TINY = auto()  # From the answer where a probability or a total all but vanishes.
    FLOOR = auto()  # Likewise, for the logarithm of such a constant.
    BOUND = auto()  # From a loss, or else from the size of logit at which answers turn wrong.
    SHIFT = auto()  # From that size, less the range of exp.
    START = auto()  # Likewise, going down.


@dataclass(frozen=True, eq=False)
class Fitted:
    """A variant with a constant that learners choose for themselves."""

    does: str  # With {} for the constant.
    recipe: Callable[[float], Recipe]
    queries: tuple[Command, ...]
    ruler: Ruler
    examples: tuple[float, ...]  # For `verify` and `explain`. Diagnosis measures its own.
    mistake: str = ""

    def at(self, constant: float) -> Variant:
        does = self.does.format(spell(constant))
        return Variant(does, self.recipe(constant), self.queries, self.mistake, constant)


class Mistake:
    """`title` makes sense alone, `why` gives the facts, and `nudge` withholds the solution."""

    def __init__(
        self, id: str, *ways: Variant | Fitted, title: str, why: str, nudge: str, lesson: str
    ) -> None:
        self.id, self.title, self.why, self.nudge, self.lesson = id, title, why, nudge, lesson
        self.variants = [replace(way, mistake=id) for way in ways if isinstance(way, Variant)]
        self.fitted = [replace(way, mistake=id) for way in ways if isinstance(way, Fitted)]

    @property
    def examples(self) -> list[Variant]:
        return self.variants + [way.at(value) for way in self.fitted for value in way.examples]
