"""Holds the lines of a drafted call, with the variables and the inputs that they use."""

from __future__ import annotations

import keyword
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from .seen import Snapshot

_RESERVED = ("np", "torch", "rng", "types", "abs", "range", "float", "int")


class Follower(NamedTuple):
    """A follower is an input whose shape is that of something in the call, such as an output or a
    weight.
    """

    line: int  # The first line that uses it.
    leader: str  # An expression.
    is_hidden: bool = False  # The leader is a call that is no part of the question.


class Listing:
    """A listing is lines of Python that are still being written, in which no name is used twice."""

    def __init__(self, taken: Iterable[str]) -> None:
        self.lines: list[str] = []
        self.inputs: dict[str, Snapshot] = {}
        self.followers: dict[str, Follower] = {}  # By the path of the leaf.
        self.settings_of_state: dict[
            str, str
        ] = {}  # By input, the line that gives it to an object.
        self.private: list[str] = []  # Names that students cannot know, and have to use.
        self.known: dict[int, str] = {}  # An expression for each value so far, by its identity.
        self._taken = {*_RESERVED, *taken}

    def name(self, wish: str) -> str:
        """Returns a variable that is not yet in use."""
        base = re.sub(r"\W+", "_", wish).strip("_") or "value"
        base = f"{base}_" if keyword.iskeyword(base) or base[0].isdigit() else base
        base = f"_{base}" if base[0].isdigit() else base
        names = [base, *(f"{base}_{number}" for number in range(2, 99))]
        self._taken.add(name := next(name for name in names if name not in self._taken))
        return name

    def is_taken(self, name: str) -> bool:
        """Returns whether the call has a variable of this name."""
        return name in self._taken

    def expression_for(self, identity: int) -> str:
        """Returns how the call spells a value that it has by now, or nothing."""
        return self.known.get(identity, "")

    def add_input(self, wish: str, seen: Snapshot) -> str:
        """Makes a value an input of the question, and returns its variable."""
        name = self.name(wish)
        self.inputs[name] = seen
        self.known.update({seen.identity: name} if seen.identity else {})
        return name


def container(kind: str, parts: dict[Any, str]) -> str:
    """Writes a dict, a list or a tuple of these expressions."""
    if kind == "dict":
        return f"{{{', '.join(f'{key!r}: {text}' for key, text in parts.items())}}}"
    items = ", ".join(parts.values())
    return f"[{items}]" if kind == "list" else f"({items}{',' if len(parts) == 1 else ''})"


def last_word(path: str) -> str:
    """Returns the last name in a path, such as the `W` of `.layers[0].W`."""
    return str(["value", *re.findall(r"[^\W\d]\w*", path)][-1])
