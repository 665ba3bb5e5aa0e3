"""Takes an answer apart into its arrays, and finds their counterparts in another answer."""

from __future__ import annotations

from contextlib import suppress
from typing import Any, Union

import numpy as np

from ....calling.inside.texts import Text
from ....calling.inside.values import Array, LabelledTable, Lookup, Value

Floats = np.ndarray
# A str is either `Text`, or describes what stands in the place of an array: "None", "3 results".
Leaf = Union["Floats[Any, Any]", str]


def leaves(value: Value, path: str = "") -> dict[str, Leaf]:
    """Returns the arrays in `value` by their paths, such as `[0]['W']`."""
    if isinstance(value, (Array, str)):
        return {path: _stacked(value)}
    if text := _whole_text(value):
        return {path: text}
    found: dict[str, Leaf] = {f"{path}.keys()": _keys(value)} if isinstance(value, Lookup) else {}
    for key, part in value.items() if isinstance(value, dict) else enumerate(value):
        found.update(leaves(part, f"{path}[{key}]"))
    return found


def aligned(got: Value, wanted: Value) -> list[Leaf]:
    """Returns what `got` has in the place of each of `wanted`'s leaves."""
    if isinstance(got, LabelledTable) and not isinstance(wanted, dict):
        got = got.bare
    if isinstance(wanted, Text) or _whole_text(wanted):
        return [_as_text(got) or _stacked(got)]
    if isinstance(wanted, (Array, str)):
        return [_stacked(got)]
    pairs: list[tuple[Value, Value]] | None = None
    if isinstance(wanted, dict) and isinstance(got, dict):
        pairs = [(_keys(got), _keys(wanted))] if isinstance(wanted, Lookup) else []
        pairs += [(got.get(key, "nothing"), part) for key, part in wanted.items()]
    elif isinstance(wanted, list) and not isinstance(got, (dict, str)):
        has_rows = isinstance(got, Array) and got.shape and got.values and got.is_whole
        parts = got if isinstance(got, list) else got.rows() if has_rows else []
        pairs = list(zip(parts, wanted)) if len(parts) == len(wanted) else None
    if pairs is None:
        instead = "None" if got == "None" else f"{_described(got)}, for {_described(wanted)}"
        return [instead] * len(leaves(wanted))
    return [leaf for pair in pairs for leaf in aligned(*pair)]


def is_none(leaf: Leaf) -> bool:
    """Returns whether None stands in the place of an array."""
    return isinstance(leaf, str) and leaf == "None"


def has_nan(leaf: Leaf) -> bool:
    """Returns whether an array has a nan."""
    return not isinstance(leaf, str) and bool(np.isnan(leaf).any())


def _whole_text(value: Value) -> Text | None:
    """Returns a list or a vocabulary that holds nothing but text as one `Text`."""
    if not isinstance(value, (list, Lookup)):
        return None
    parts = value.values() if isinstance(value, dict) else value
    has_text = any(isinstance(part, Text) or _whole_text(part) for part in parts)
    return _as_text(value) if has_text else None


def _as_text(value: Value) -> Text | None:
    if isinstance(value, Array):
        return Text.of([]) if value.shape == (0,) else None
    if isinstance(value, str):
        return value if isinstance(value, Text) else None
    parts = [_as_text(part) for part in (value.values() if isinstance(value, dict) else value)]
    if not all(parts):
        return None
    return Text.of(dict(zip(value, parts)) if isinstance(value, dict) else parts)


def _keys(lookup: dict[str, Value]) -> Text:
    return Text.of(frozenset(lookup))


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
    if value == []:
        return np.empty(0)
    if isinstance(value, list):
        rows = [row for row in map(_stacked, value) if not isinstance(row, str)]
        if len(rows) == len(value) and len({row.shape for row in rows}) == 1:
            with suppress(ValueError):  # NumPy allows only so many axes.
                return np.stack(rows)
    return _described(value)
