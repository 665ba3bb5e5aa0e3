"""Records a value that an example passes or gets back, as it is at that moment."""

from __future__ import annotations

import zlib
from ast import literal_eval
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

CONTAINERS = ("dict", "list", "tuple")


@dataclass(eq=False)
class Snapshot:
    """This is a value at one moment. `kind` says which other fields it has.

    An "array" or some "data" is one input. A "setting" is a number, a text or None. A "literal" is
    spelled out in the call, and what is "made" is put together there from its parts. An "object" is
    of a class of the course's, and an "opaque" value cannot be passed.
    """

    kind: str
    identity: int = 0
    value: Any = None  # The values, a literal's text, an expression, or the name of a class.
    parts: dict[Any, Snapshot] = field(default_factory=dict)  # For an object, its state by path.
    shape: tuple[int, ...] = ()  # The real one. Of a large array, `value` has only a corner.
    dtype: str = ""
    library: str = ""  # It is "list" for nested lists of numbers.
    is_free: bool = False  # The array looks like free draws, of both signs.
    digest: int = 0  # Of the values, to tell whether they have changed.
    is_parameter: bool = False
    requires_grad: bool = False
    grad: Snapshot | None = None
    setup: tuple[str, ...] = ()  # The lines that have to precede what is made.

    def leaves(self, path: str = "") -> Iterator[tuple[str, Snapshot]]:
        """Yields what it holds that is no container, each by its path, such as `['W']`."""
        if self.kind not in (*CONTAINERS, "object", "made"):
            yield path, self
        for key, part in self.parts.items():
            yield from part.leaves(path + self._step(key))
        if self.grad:
            yield f"{path}.grad", self.grad

    def attributes(self, is_exact: bool, path: str = "") -> Iterator[tuple[str, list[str]]]:
        """Yields each leaf's path, with the attributes on the way to it as `Class.name`.

        With `is_exact`, an object's identity stands for its class, if it has one.
        """
        owner = (is_exact and self.identity) or self.value
        yield path, []
        for key, part in self.parts.items():
            step = [f"{owner}{key}"] if self.kind == "object" and self.value else []
            inner = part.attributes(is_exact, path + self._step(key))
            yield from ((whole, step + rest) for whole, rest in inner)

    def _step(self, key: Any) -> str:
        return {"object": str(key), "made": f".{key}"}.get(self.kind, f"[{key!r}]")

    @property
    def content(self) -> tuple[Any, ...]:
        """Returns what is equal for two leaves just when their values are."""
        return self.kind, self.shape, self.digest or repr(self.value)


def data_of(value: Any) -> Snapshot | None:
    """Returns the record of a value that Python can spell, or None if it cannot."""
    try:
        literal_eval(text := repr(value))
    except (ValueError, SyntaxError, RecursionError, MemoryError):
        return None
    shape = (len(value),) if isinstance(value, list) else ()
    return Snapshot(
        "data", 0, literal_eval(text), shape=shape, digest=zlib.crc32(ascii(text).encode())
    )


def flat(state: dict[str, Snapshot]) -> dict[str, Snapshot]:
    """Returns the leaves of some named values, by their paths."""
    return {path: leaf for start, seen in state.items() for path, leaf in seen.leaves(start)}


def changes(
    before: dict[str, Snapshot], after: dict[str, Snapshot]
) -> Iterator[tuple[str, Snapshot]]:
    """Yields the leaves that are new or have other values, by their paths."""
    old = flat(before)
    for path, leaf in flat(after).items():
        if path not in old or old[path].content != leaf.content:
            yield path, leaf


def is_plain(seen: Snapshot) -> bool:
    """Returns whether a question's input can hold this value as it is."""
    is_bare = seen.kind in ("setting", "data") or (seen.kind == "array" and not seen.is_parameter)
    return is_bare or (seen.kind in CONTAINERS and all(map(is_plain, seen.parts.values())))
