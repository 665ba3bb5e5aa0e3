"""Takes an answer apart into its arrays, and finds their counterparts in another answer."""

from __future__ import annotations

from contextlib import suppress
from typing import Any, Union

import numpy as np

from ....calling.inside.values import Array, Value

Floats = np.ndarray
# Text describes what stands in the place of an array: "None", "a generator", "3 results".
Leaf = Union["Floats[Any, Any]", str]


def leaves(value: Value, path: str = "") -> dict[str, Leaf]:
    """Returns the arrays in `value` by their paths, such as `[0]['W']`."""
    if isinstance(value, (Array, str)):
        return {path: _stacked(value)}
    parts = value.items() if isinstance(value, dict) else enumerate(value)
    return {p: leaf for key, part in parts for p, leaf in leaves(part, f"{path}[{key}]").items()}


def aligned(got: Value, wanted: Value) -> list[Leaf]:
    """Returns what `got` has in the place of each of `wanted`'s leaves."""
    if isinstance(wanted, (Array, str)):
        return [_stacked(got)]
    pairs = None
    if isinstance(wanted, dict) and isinstance(got, dict):
        pairs = [(got.get(key, "nothing"), part) for key, part in wanted.items()]
    elif isinstance(wanted, list) and not isinstance(got, (dict, str)):
        has_rows = isinstance(got, Array) and got.shape and got.values and got.is_whole
        parts = got if isinstance(got, list) else got.rows() if has_rows else []
        pairs = list(zip(parts, wanted)) if len(parts) == len(wanted) else None
    if pairs is None:
        instead = "None" if got == "None" else f"{_described(got)}, for {_described(wanted)}"
        return [instead] * len(leaves(wanted))
    return [leaf for pair in pairs for leaf in aligned(*pair)]


def is_none(leaf: Leaf) -> bool:
    """Whether None stands in the place of an array."""
    return isinstance(leaf, str) and leaf == "None"


def _described(value: Value) -> str:
    if isinstance(value, (Array, str)):
        return value if isinstance(value, str) else value.kind
    return "a dict" if isinstance(value, dict) else f"{len(value)} results"


def _stacked(value: Value) -> Leaf:
    """Makes one array of the value, which may be a list of arrays of one shape."""
    if isinstance(value, Array):
        with suppress(ValueError):  # Its values were too many to send.
            return np.array(value.values, float).reshape(value.shape)
        return f"an array that is too large, of {value.kind}"
    if isinstance(value, list):
        rows = [row for row in map(_stacked, value) if not isinstance(row, str)]
        if len(rows) == len(value) and len({row.shape for row in rows}) == 1:
            with suppress(ValueError):  # NumPy allows only so many axes.
                return np.stack(rows)
    return _described(value)
