"""Defines a check, which is one claim with a weight and many cases as evidence."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from softgrade_cases.seeded import Dice
from softgrade_reference.protocol import Command, Script


class Role(Enum):
    """A role is the part that a check plays in judging."""

    SIMPLEST = auto()  # If its first case fails, the checks that need its query are skipped.
    PLAIN = auto()
    STATE = auto()  # A query that fails alone is taken out of the case, once it has been paid for.
    BATCH = auto()  # Likewise, for one of its rows.
    CLEAN_EXIT = auto()  # Every run that got all its answers right is evidence too.


@dataclass(frozen=True)
class Check:
    """A check is a claim about a submission, with its points and the source of its cases."""

    id: str  # Permanent: configs name it.
    title: str
    weight: float
    needs: tuple[Command, ...]
    group: str  # The checks of a group share a process.
    # These alone must decide the check for every known mistake, the most telling ones first.
    fixed: Sequence[Script] = ()
    # Seeded cases only defeat memorised answers, so they are milder than the fixed ones.
    draw: Callable[[Dice], Script] | None = None
    draws: int = 3
    role: Role = Role.PLAIN
    extra: str = ""
    is_advice: bool = False  # It is still run at a weight of 0.
    further_draws: Sequence[Callable[[Dice], Script]] = ()  # Each makes one more seeded case.

    @property
    def precise(self) -> bool:
        """Returns whether the check allows nothing for cancellation."""
        return self.extra == "precision"


class Case(NamedTuple):
    """A case is one script of a check."""

    check: str
    name: str
    script: Script
    seeded: bool = False
    is_basic: bool = False  # To fail it is as bad as to fail the simplest case of its query.
