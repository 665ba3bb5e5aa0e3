"""Holds an answer against the solution's, part by part."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache
from operator import mul, sub
from typing import Any, Union

from ...calling.inside.values import Array, Value

Leaf = Union[Array, str]
_WEIGHTS_IN_A_PERIOD = 997


def leaves(value: Value, path: str = "") -> dict[str, Leaf]:
    """Gives the arrays in `value` by their paths, such as `[0]['W']`."""
    if isinstance(value, (Array, str)):
        return {path: value}
    parts = value.items() if isinstance(value, dict) else enumerate(value)
    return {p: leaf for key, part in parts for p, leaf in leaves(part, f"{path}[{key}]").items()}


def aligned(got: Value, wanted: Value) -> list[Leaf]:
    """Gives what `got` has in the place of each of `wanted`'s leaves, or a description of it."""
    if isinstance(wanted, (Array, str)):
        return [_stacked(got)]
    pairs = None
    if isinstance(wanted, dict) and isinstance(got, dict):
        pairs = [(got.get(key, "nothing"), part) for key, part in wanted.items()]
    elif isinstance(wanted, list) and not isinstance(got, (dict, str)):
        is_split = isinstance(got, Array) and got.shape and got.values and got.is_whole
        parts = got if isinstance(got, list) else got.rows() if is_split else []
        pairs = list(zip(parts, wanted)) if len(parts) == len(wanted) else None
    if pairs is None:
        instead = got.kind if isinstance(got, Array) else _described(got)
        return [instead if got == "None" else f"{instead}, for {_described(wanted)}"] * len(
            leaves(wanted)
        )
    return [leaf for pair in pairs for leaf in aligned(*pair)]


def _described(value: list[Value] | dict[str, Value] | str) -> str:
    if isinstance(value, str):
        return value
    return "a dict" if isinstance(value, dict) else f"{len(value)} results"


def _stacked(value: Value) -> Leaf:
    """Makes one array of a list of like ones."""
    if isinstance(value, (Array, str)):
        return value
    rows = [row for row in map(_stacked, value) if isinstance(row, Array)]
    if isinstance(value, dict) or len(rows) < len(value) or len({r.shape for r in rows}) != 1:
        return _described(value)
    return Array((len(rows), *rows[0].shape), [each for row in rows for each in row.values])


def is_shaped_alike(got: Array, wanted: Array) -> bool:
    """There is no broadcasting, but a single number may come in any wrapping."""
    return got.is_whole and (
        got.shape == wanted.shape or len(got.values) == len(wanted.values) == 1
    )


def is_finite(values: Sequence[float]) -> bool:
    return math.isfinite(sum(values)) or all(map(math.isfinite, values))


def largest(values: Sequence[float]) -> float:
    return max(map(abs, values), default=0.0)


def is_near(got: Sequence[float], wanted: Sequence[float], tolerance: float) -> bool:
    # max would pass over a nan, so those are looked for first.
    is_comparable = len(got) == len(wanted) and is_finite(got)
    return is_comparable and max(map(abs, map(sub, got, wanted)), default=0.0) <= tolerance


def is_right(got: Leaf, wanted: Leaf, tolerance: float) -> bool:
    if isinstance(got, str) or isinstance(wanted, str):
        return got == wanted
    return is_shaped_alike(got, wanted) and is_near(got.values, wanted.values, tolerance)


def signature(leaf: Leaf) -> list[Any]:
    """Sums a wrong answer up in little room: its shape, and one weighted sum if it is finite."""
    if isinstance(leaf, str):
        return [None, None]
    weights = _weights() * (1 + len(leaf.values) // _WEIGHTS_IN_A_PERIOD)
    total = sum(map(mul, leaf.values, weights))
    return [list(leaf.shape), float(f"{total:.9g}") if math.isfinite(total) else None]


@lru_cache(maxsize=None)
def _weights() -> tuple[float, ...]:
    """From 1 to 2, and without a pattern that an array's own could line up with."""
    return tuple(1 + math.sqrt(2 + place) * 1000 % 1 for place in range(_WEIGHTS_IN_A_PERIOD))
