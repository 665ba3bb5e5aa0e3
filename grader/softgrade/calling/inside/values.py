"""Turns arguments and answers into JSON and back. The grader uses this too, without NumPy.

An array is {"shape", "data"}, with its values as little-endian float64 in base64. A tuple, a
list or a dict is {"parts"}, with "keys" for a dict. `texts.py` has text, bytes and sets, which as
an argument are {"literal"}. Anything else is {"other"}, a description.
"""

from __future__ import annotations

import math
import struct
from ast import literal_eval
from binascii import a2b_base64, b2a_base64
from collections.abc import Sequence
from functools import lru_cache
from importlib import import_module
from typing import Any, Callable, Dict, List, NamedTuple, Union

from .libraries import LIBRARIES
from .texts import encode_text, literal_of, read_text
from .value_types import type_of

MOST_VALUES = 1_100_000  # The gradient of a classifier's weights, with 1,000 classes.
MOST_SENT = 20_000  # Of one answer.
MOST_IN_A_REPLY = 120_000  # For an answer that is measured, or all the draws of a random one.
CHARACTERS_OF_A_VALUE = 8  # So much text counts as one value.
_MOST_PARTS, _MOST_DEPTH = 5000, 8
_MOST_SHOWN = 50  # Of one row.
_NO_IMAGINARY_PART = 1e-6  # As a share of the largest real one. A transform leaves about 1e-7.


class Array(NamedTuple):
    """This is an array as plain data, with its values in row order."""

    shape: tuple[int, ...]
    values: Sequence[float]  # Row after row. There are none if there were too many to send.

    @property
    def is_whole(self) -> bool:
        """Returns whether every value came back, which is not so for an array that is too large."""
        return len(self.values) == math.prod(self.shape)

    @property
    def kind(self) -> str:
        """Describes the array's shape for a message."""
        return f"the shape {self.shape}" if self.shape else "one number"

    def text(self, spell: Callable[[float], str], most: int = _MOST_SHOWN) -> str:
        """Writes it as nested lists."""
        shape, values = self
        if len(shape) < 2 or not values:
            words = ", ".join(map(spell, values[:most]))
            return f"[{words}{', ...' if len(values) > most else ''}]" if shape else words
        return f"[{', '.join(row.text(spell, most) for row in self.rows())}]"

    def rows(self) -> list[Array]:
        """Splits the array along its first axis."""
        size = len(self.values) // self.shape[0]
        starts = range(0, len(self.values), size)
        return [Array(self.shape[1:], self.values[start : start + size]) for start in starts]


class Lookup(Dict[str, Any]):
    """A lookup is a dict whose keys are data, as a vocabulary's are, so that a surplus key is a
    mistake.
    """


class LabelledTable(Dict[str, Any]):
    """This is a table by its labels, which can also stand for the bare array of its values."""

    def __init__(self, parts: Any, bare: Value) -> None:
        super().__init__(parts)
        self.bare = bare


# A str that is no `Text` describes what cannot be compared: "None", "a generator".
Value = Union[Array, List["Value"], Dict[str, "Value"], str]


class NotNumbers(Exception):
    """Says what a value is instead."""


def packed(values: Sequence[float]) -> str:
    """Encodes floats, bit for bit, as text that JSON can carry."""
    return b2a_base64(struct.pack(f"<{len(values)}d", *values), newline=False).decode()


def unpacked(data: str) -> tuple[float, ...]:
    """Decodes the floats that `packed` encoded."""
    raw = a2b_base64(data)
    return struct.unpack(f"<{len(raw) // 8}d", raw)


def as_array(value: Any, depth: int = 0) -> tuple[list[int], list[float]]:
    """Returns the shape, and the values row after row. One that is too large has only its shape."""
    if hasattr(value, "detach"):
        value = value.detach().cpu()
    elif hasattr(value, "to_numpy"):
        value = value.to_numpy()
    elif callable(getattr(value, "numpy", None)):
        value = value.numpy()
    if hasattr(value, "shape") and hasattr(value, "tolist") and not isinstance(value, type):
        shape = list(map(int, value.shape))
        if not 0 < math.prod(shape) <= MOST_VALUES:
            return shape, []
        if type(value).__name__ in ("ndarray", "Tensor"):
            if "float" in _name_of(value.dtype):
                return shape, value.reshape(-1).tolist()
            if "complex" in _name_of(value.dtype):
                return shape, _real_parts(value.reshape(-1).tolist())
        value = value.tolist()
    if isinstance(value, complex):
        return [], _real_parts([value])
    if not isinstance(value, (list, tuple)):
        if not hasattr(value, "__float__") or isinstance(value, (str, type)):
            raise NotNumbers("None" if value in (None, ...) else f"a {type(value).__name__}")
        return [], [float(value)]
    if len(value) > MOST_VALUES:
        return [len(value)], []
    if set(map(type, value)) <= {float, int, bool}:
        return [len(value)], list(map(float, value))
    shapes = set()
    values: list[float] = []
    for item in value:
        if depth > _MOST_DEPTH or len(values) > MOST_VALUES:
            raise NotNumbers(f"a {type(value).__name__} that is too large")
        shape, item_values = as_array(item, depth + 1)
        shapes.add(tuple(shape))
        values += item_values
    if len(shapes) > 1:
        raise NotNumbers(f"a {type(value).__name__} whose items differ in shape")
    return [len(value), *shapes.pop()], values


@lru_cache(maxsize=None)
def _name_of(dtype: Any) -> str:
    """NumPy takes longer to spell a dtype than to copy a small array."""
    return str(dtype)


def _real_parts(values: list[complex]) -> list[float]:
    most = _NO_IMAGINARY_PART * max(abs(value.real) for value in values)
    if any(abs(value.imag) > most for value in values):
        raise NotNumbers("a complex number")
    return [value.real for value in values]


def encode_array(value: Any, skipped: int = 0, most: int = MOST_SENT) -> dict[str, Any]:
    """Encodes it as one array, less the first `skipped` values."""
    if type(value).__name__ == "ndarray" and value.dtype.kind == "f" and 0 < value.size <= most:
        data = value.astype("<f8").tobytes()[8 * skipped :]
        return {"shape": list(value.shape), "data": b2a_base64(data, newline=False).decode()}
    try:
        shape, values = as_array(value)
    except NotNumbers as error:
        if isinstance(value, str) and not skipped:
            return {"other": repr(value)[:200]}
        return {"other": "None"} if value is None else {"other": str(error), "is_object": True}
    values = values[skipped:]
    return {"shape": shape, "data": packed(values if len(values) <= most else ())}


def encode(value: Any, most: int = MOST_SENT) -> dict[str, Any]:
    """Encodes an answer part by part, with up to `most` values."""
    return _encode(value, [most, _MOST_PARTS], 0)


def _encode(value: Any, room: list[int], depth: int) -> dict[str, Any]:
    """`room` holds how many more values, and how many more parts, may be sent."""
    too_large = {"other": f"a {type(value).__name__} that is too large", "is_object": True}
    if (kind := type_of(value)) and kind.as_answer:
        encoded = _encode(kind.as_answer(value), room, depth)
        # Where the solution gives a bare array, one with labels is as good.
        if "keys" in encoded and hasattr(value, "to_numpy") and value.size <= MOST_SENT:
            encoded["bare"] = encode_array(value)
        return encoded
    if text := encode_text(value):
        room[0] -= len(ascii(text)) // CHARACTERS_OF_A_VALUE
        return text if room[0] >= 0 else too_large
    if not has_parts(value):
        leaf = encode_array(value, most=room[0])
        room[0] -= len(leaf.get("data", "")) * 3 // 32
        return leaf
    room[1] -= len(value)
    if room[1] < 0 or depth > _MOST_DEPTH:
        return too_large
    if not isinstance(value, dict):
        return {"parts": [_encode(part, room, depth + 1) for part in value]}
    keys = [literal_of(key)[:100] for key in value]
    return {"keys": keys, "parts": [_encode(part, room, depth + 1) for part in value.values()]}


def has_parts(value: Any) -> bool:
    """Returns whether a value is compared part by part, and not as one array."""
    return isinstance(value, (tuple, dict)) or (isinstance(value, list) and not _is_numbers(value))


def _is_numbers(items: list[Any], depth: int = 0) -> bool:
    """Returns whether a list is an array of single numbers.

    One with rows of unequal lengths is not.
    """
    rows = [item for item in items[:_MOST_PARTS] if isinstance(item, list)]
    if rows:
        is_even = len(rows) == len(items[:_MOST_PARTS]) and len(set(map(len, rows))) == 1
        return is_even and depth < _MOST_DEPTH and all(_is_numbers(r, depth + 1) for r in rows)
    return all(
        (hasattr(item, "__float__") or isinstance(item, complex))
        and not isinstance(item, (str, bytes))
        and len(getattr(item, "shape", ())) == 0
        for item in items[:_MOST_PARTS]
    )


def read_value(data: Any, depth: int = 0) -> Value:
    """Undoes `encode`. Raises one of Python's usual errors if `data` is not of its making."""
    if "other" in data:
        return str(data["other"])[:200]
    if text := read_text(data):
        return text
    if "parts" in data and depth < 12:
        parts = [read_value(part, depth + 1) for part in data["parts"]]
        if "keys" not in data:
            return parts
        if "bare" in data:
            return LabelledTable(zip(map(str, data["keys"]), parts), read_value(data["bare"], 12))
        return (Lookup if data.get("is_lookup") else dict)(zip(map(str, data["keys"]), parts))
    shape = tuple(map(int, data["shape"][:32]))
    if not all(0 <= size < 2**63 for size in shape):
        raise ValueError("no array has this shape")
    return Array(shape, unpacked(data["data"]))


def decode_argument(data: Any, library: str) -> Any:
    """Makes an argument anew. An array has its "dtype", and a container its "kind"."""
    if not isinstance(data, dict):
        return data
    if "literal" in data:
        return literal_eval(data["literal"])
    if "parts" in data:
        parts = [decode_argument(part, library) for part in data["parts"]]
        if "keys" in data:
            return dict(zip(data["keys"], parts))
        return tuple(parts) if data["kind"] == "tuple" else parts
    np = import_module("numpy")
    array = np.frombuffer(a2b_base64(data["data"]), "<f8").astype(data["dtype"])
    array = array.reshape(data["shape"]).copy()
    return LIBRARIES[library].from_numpy(array)


def is_array(argument: Any) -> bool:
    """Returns whether an encoded argument is an array, as opposed to a setting or a container."""
    return isinstance(argument, dict) and "shape" in argument
