"""Defines the records that drafting starts from: the homework's functions, and the calls that were
seen.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .seen import Snapshot

TRAINS = "it trains a model, which has no single right answer and is graded by a measure"
ROUNDS = re.compile(r"epochs|iter(ation)?s$|(max|n|num)_iter")  # What names the length of training.


class Parameter(NamedTuple):
    """This is one parameter of a function, as its header has it."""

    name: str
    default: str = ""  # As it is written.
    is_keyword_only: bool = False
    is_read: bool = True
    is_a_loops_length: bool = False  # It is only ever given to `range`.
    ends_a_loop: bool = False  # It is compared with something in a loop, as a tolerance is.
    entries: tuple[tuple[str, Any], ...] = ()  # For a dict, the keys that have a default.
    stars: str = ""  # As in `*args` and `**options`.


class Function(NamedTuple):
    """This is a function or a method of the homework's, as the grader has read it."""

    title: str
    file: str
    source: str  # The file, with the cell if it is a notebook.
    line: int
    parameters: tuple[Parameter, ...]  # Less a method's instance.
    has_instance: bool
    docstring: str
    results: tuple[str, ...]  # A name for each part of what it returns.
    reaches: tuple[str, ...]  # The names and attributes that it, or what it calls, may use.
    stores: tuple[str, ...]  # Attributes of its instance.
    is_task: bool  # Students write it.
    is_shipped: bool  # Students have it, or write it.
    draws: bool  # Its own code draws random numbers.
    picks: bool  # It does so among some items, with replacement or without.
    has_a_loop: bool
    halves: bool  # It looks for the middle of a length, so odd and even ones may differ in kind.
    divisor: int  # The least multiple of every number that stands after a `//` in it.

    @property
    def name(self) -> str:
        """Returns the function's name without its class."""
        return self.title.rpartition(".")[2]

    @property
    def trains(self) -> bool:
        """Returns whether its name, or a parameter's, says that it runs a training loop."""
        counts = (ROUNDS.search(parameter.name) for parameter in self.parameters)
        return bool(re.search(r"(^|_)(train|fit)(_|$)", self.name)) or any(counts)

    @property
    def owner(self) -> str:
        """Returns the name of the function's class, if it has one."""
        return self.title.rpartition(".")[0]


class Vocabulary(NamedTuple):
    """A vocabulary is the names that students know, as opposed to those which only the solution
    has.
    """

    words: frozenset[str]  # Of the examples, the docstrings and the code that is handed out.
    attributes: frozenset[str]  # As `Class.name`, or as `self.name` if a docstring has it.
    updated: frozenset[str]  # Attributes that some method other than a constructor stores.


@dataclass(eq=False)
class ObservedCall:
    """This is one call that an example made."""

    function: Function
    arguments: dict[str, Snapshot]
    defaults: frozenset[str] = frozenset()  # The arguments that were left at their defaults.
    after: dict[str, Snapshot] = field(default_factory=dict)  # The arguments, afterwards.
    result: Snapshot = field(default_factory=lambda: Snapshot("setting"))
    caller: int = 0  # Calls that one call of a task makes share this. It is 0 for the examples'.
    is_direct: bool = True  # An example's own line made it.
    is_inner: bool = False  # Another method of the same object made it.
    instance: int = 0
    class_name: str = ""
    class_identity: int = 0
    is_module: bool = False
    state: dict[str, Snapshot] = field(default_factory=dict)  # The instance's, before the call.
    new_state: dict[str, Snapshot] = field(default_factory=dict)
    held: dict[str, Snapshot] = field(default_factory=dict)  # Its constructor's arguments, by now.
    new_held: dict[str, Snapshot] = field(default_factory=dict)
    has_gradient: bool = False  # The example went on to differentiate the result.
    is_discarded: bool = False  # The caller made no use of the result.
    error: str = ""
    serial: int = 0  # It counts the calls as they return.
