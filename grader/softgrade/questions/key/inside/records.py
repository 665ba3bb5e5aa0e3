"""Defines the records that a key is made of. They travel to the grader as they are stored."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, NamedTuple

from ....calling.inside.values import MOST_IN_A_REPLY
from ...comparing.inside.right_answer import RightAnswer
from ...comparing.inside.rule import Signature

Encoded = Any  # An argument or an answer, in the JSON of `calling/inside/values.py`.
EVERY_ARRAY = "*"
PUBLIC, HIDDEN = "test", "hidden"  # With a number, these name the checks of a question of tests.


class Extreme(NamedTuple):
    """An extreme is what is done to the values of a case that is not ordinary."""

    array: str  # An input's name, or EVERY_ARRAY.
    how: str  # One of MAGNITUDES.


class Draws(NamedTuple):
    """This says how the calls of a case get their random numbers.

    These are fields of a request too.
    """

    stream: int
    mixes_seeds: bool  # A seed that the code sets stands for another one on each draw.
    draws: int = 0  # How often the call is repeated, for a random question.


@dataclass(eq=False)
class Case:
    """A case is one set of inputs, with its right answers."""

    # It is basic, shapes or extreme, or for a test of variables such as test1 or hidden2.
    check: str  # It is empty if the case only explains a failure.
    is_seeded: bool
    sizes: dict[str, int]
    extreme: Extreme | None
    inputs: dict[str, Encoded]
    changed: list[str]  # The inputs that the solution changes.
    answers: list[RightAnswer]  # The solution's, and then that of each other sound version.
    draws: Draws | None = None
    test: str = ""  # With one, the right answer is that it passes.

    @property
    def is_a_hidden_test(self) -> bool:
        """Returns whether nothing may be shown of the case, whatever the config says."""
        return self.check.startswith(HIDDEN)

    @property
    def request(self) -> dict[str, Any]:
        """Returns what the request for a random, measured or tested case has besides the inputs."""
        request = {**self.draws._asdict(), "most_values": MOST_IN_A_REPLY} if self.draws else {}
        restored = [name for name in self.inputs if name not in self.changed]
        return {**request, "test": self.test, "restored": restored} if self.test else request


class Behaviour(NamedTuple):
    """A behaviour is what a near miss does on one case."""

    case: int  # Its place among the question's cases.
    raises: bool = False
    wrong: tuple[Signature | None, ...] = ()  # By array, unless all are right.

    @property
    def fails(self) -> bool:
        """Returns whether the near miss raises or answers wrongly on the case."""
        return self.raises or bool(self.wrong)


@dataclass(eq=False)
class NearMiss:
    """A near miss is the solution after a small change, such as a learner's slip would be."""

    kind: str
    about: list[str] = field(default_factory=list)  # The inputs and sizes that it concerns.
    is_whole: bool = False  # It concerns those themselves, and not a term that has them.
    is_counted: bool = True  # The cases ought to notice it. The others only explain failures.
    behaviours: list[Behaviour] = field(default_factory=list)  # Empty if no case notices it.


class Flaw(str, Enum):
    """A flaw says why a case is left out of the key."""

    RAISES = "raises"
    SLOW = "slow"
    NOT_FINITE = "not-finite"
    EMPTY = "empty"
    TOO_LARGE = "too-large"
    NO_NUMBERS = "no-numbers"
    BAD_INPUT = "bad-input"
    UNSTABLE = "unstable"
    GUARD = "guard"
    STOP = "stop"
    TIE = "tie"
    SIGN = "sign"

    @property
    def is_an_accident(self) -> bool:
        """Returns whether the code does answer the case, but sound code like it could answer
        otherwise.
        """
        return self in (Flaw.UNSTABLE, Flaw.GUARD, Flaw.STOP, Flaw.TIE, Flaw.SIGN)


class DroppedCase(NamedTuple):
    """A case that is left out."""

    flaw: Flaw
    check: str
    when: str  # How it differs from the first case.
    detail: str  # For an empty answer, the path of that array.


class Remarks(NamedTuple):
    """This is what the instructor should know of a question's cases. The key does not hold it."""

    dropped: list[DroppedCase]
    has_strict_ties: bool = False  # Every case has a tie, so the solution's way with it counts.
    is_constant: bool = False  # The answer is the same whatever the arrays hold.
    can_be_memorised: bool = False  # Repeating what the public key holds passes secret cases too.
    is_pinned_by_a_seed: bool = False  # Only a seed makes the solution's answer the same again.
    lines: Sequence[tuple[str, int]] = ()  # Those of the solution that the scored cases run.
    seconds: float = 0  # Of CPU time, for tests of variables and the statements that they need.


class PlacedNearMiss(NamedTuple):
    """This is a near miss, with where it is made, which only the instructor is shown."""

    near_miss: NearMiss
    id: str  # The same in every question that runs this code.
    file: str
    line: int
    source: str


class Unusable(Exception):
    """A case cannot be asked. The message says why."""

    def __init__(self, message: str, flaw: Flaw = Flaw.BAD_INPUT) -> None:
        super().__init__(message)
        self.flaw = flaw
