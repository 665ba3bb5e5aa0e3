"""Says quickly which parts of an answer look right. Only a judge says that they are."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from ...inside.values import Array, Value


class Goal(NamedTuple):
    """A goal is a public case, with the answer that mended code would give."""

    request: dict[str, Any]
    wanted: Any  # In the JSON of `values.py`.
    tolerances: Mapping[str, float]  # By the path of each array, such as `[0]['W']`.
    fails: bool  # The code fails it as it stands. If not, it has to go on passing.
    is_flat: bool = False  # Only the values count, and not their shape.


def parts_of(goal: Goal, got: Value | None, wanted: Value, path: str = "") -> Iterator[bool]:
    """Yields whether each array or text in `wanted` is what `got` has in its place."""
    if isinstance(wanted, dict):
        for key, part in wanted.items():
            theirs = got.get(key) if isinstance(got, dict) else None
            yield from parts_of(goal, theirs, part, f"{path}[{key}]")
    elif isinstance(wanted, list):
        parts: Any = got if isinstance(got, list) and len(got) == len(wanted) else None
        for place, part in enumerate(wanted):
            yield from parts_of(goal, parts and parts[place], part, f"{path}[{place}]")
    elif isinstance(wanted, Array) and isinstance(got, Array):
        tolerance, size = goal.tolerances.get(path, 0), len(wanted.values)
        is_shaped = got.shape == wanted.shape or goal.is_flat or size == 1
        pairs = zip(got.values, wanted.values)
        is_near = (ours == right or abs(ours - right) <= tolerance for ours, right in pairs)
        yield is_shaped and len(got.values) == size and all(is_near)
    else:
        yield got == wanted
