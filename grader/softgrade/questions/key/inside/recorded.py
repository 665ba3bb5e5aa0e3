"""Makes an input from a value that one of the course's own examples passed.

No value is invented. Rows are reused in another order and number, and real numbers shrink a little,
in ways that keep what was true of the example: its zeros, signs, labels, sums and order.
"""

from __future__ import annotations

import zlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ....calling.inside.values import decode_argument
from .records import Unusable

MOST_LABELS = 12  # More different values than this are ids or counts.
_TRIES = 40
_LEAST_FACTOR = 0.7
Stored = Mapping[str, Any]  # A "value", and in "rows" a name for each axis that may be redrawn.


def is_whole(array: Any) -> bool:
    """Returns whether an array has only whole numbers, infinities and nan."""
    return array.dtype.kind != "f" or bool(((array == array.round()) | np.isnan(array)).all())


def labels_in(value: Any) -> list[Any]:
    """Returns the label of each row, or nothing if the value is not a column of labels."""
    if isinstance(value, list):
        labels = list(map(repr, value))
    elif value.size == max(value.shape, default=0) and is_whole(value):
        labels = value.ravel().tolist()
    elif value.ndim == 2 and is_whole(value) and "sums to 1 along 1" in traits_of(value):
        labels = value.argmax(axis=1).tolist()
    else:
        return []
    return labels if len(set(labels)) <= min(MOST_LABELS, len(labels) - 1) else []


def traits_of(value: Any) -> set[str]:
    """Returns what is true of a value, and so may be what the task promises."""
    if isinstance(value, list):
        return {"distinct"} if len(set(map(repr, value))) == len(value) else set()
    with np.errstate(all="ignore"):
        return set(_traits(value.astype(float)))


def _traits(array: Any) -> Iterator[str]:
    for trait, holds in (("not all 0", array.any()), ("has a nan", np.isnan(array).any())):
        if holds:
            yield trait
    if not array.all():
        yield "has a 0"
    if array.ndim == 1 and is_whole(array) and len(np.unique(array)) == len(array):
        yield "distinct"
    if array.size > 1 and _is_one(array.sum()) and (array >= 0).all():
        yield "sums to 1"
    for axis in (axis for axis, length in enumerate(array.shape) if length > 1):
        steps = np.diff(array, axis=axis)
        tests = {
            "sums to 1": (array >= 0).all() and _is_one(array.sum(axis)),
            "has the length 1": _is_one((array**2).sum(axis)) or _is_one(np.exp(array).sum(axis)),
            "is never all 0": array.ndim == 2 and np.nan_to_num(array).any(axis).all(),
            "is sorted": len(steps) > 2
            and steps.any()
            and ((steps >= 0).all() or (steps <= 0).all()),
        }
        yield from (f"{trait} along {axis}" for trait, holds in tests.items() if holds)
    if array.ndim > 1 and array.shape[-1] == array.shape[-2] > 1:
        if np.allclose(array, array.swapaxes(-1, -2)):
            yield "symmetric"
        elif not (np.triu(array, 1).any() and np.tril(array, -1).any()):
            yield "triangular"


def _is_one(values: Any) -> bool:
    return bool(np.allclose(values, 1, atol=1e-4))


class RecordedValues:
    """Draws the recorded values of one call. Axes of one name get the same rows in each."""

    def __init__(
        self, stored: Mapping[str, Sequence[Stored]], order: object, shrink: object
    ) -> None:
        """`order` seeds the choice of rows, and `shrink` the factors, which are 1 without it."""
        self._stored, self._order, self._shrink = stored, order, shrink
        self._rows: dict[str, Any] = {}

    def value(self, name: str, place: int, sizes: Sequence[int]) -> Any:
        """Returns an input's recorded value at `place`, with these lengths for its named axes."""
        try:
            stored = self._stored[name][place]
        except LookupError:
            raise Unusable("no call was recorded for it; run softgrade init --from again") from None
        value, names = decode_argument(stored["value"], "numpy"), stored["rows"]
        lengths = dict(zip(dict.fromkeys(filter(None, names)), sizes))
        drawn = value
        for axis, rows in enumerate(names):
            if rows in lengths:
                drawn = taken(drawn, self.rows(rows, lengths[rows]), axis)
        if isinstance(value, float):
            return float(self._varied(np.array(value), np.array(value), []))
        if isinstance(value, np.ndarray) and not is_whole(value):
            return self._varied(drawn, value, [rows if rows in lengths else "" for rows in names])
        return drawn

    def rows(self, name: str, count: int) -> Any:
        """Chooses the rows of the axes with this name, so that every value keeps its traits."""
        if name not in self._rows:
            held = [
                (
                    decode_argument(stored["value"], "numpy"),
                    [a for a, n in enumerate(stored["rows"]) if n == name],
                )
                for values in self._stored.values()
                for stored in values
                if name in stored["rows"]
            ]
            self._rows[name] = chosen_rows(held, count, _random(self._order, name))
        return self._rows[name]

    def _varied(self, drawn: Any, real: Any, names: Sequence[str]) -> Any:
        traits = " ".join(traits_of(real))
        axis = next((axis for axis, name in enumerate(names) if name), None)
        is_repeated = axis is not None and drawn.shape[axis] > real.shape[axis]
        if not (self._shrink or is_repeated) or "length 1" in traits:
            return drawn
        factor = _random(self._shrink).uniform(_LEAST_FACTOR, 1)
        if axis is not None and not any(word in traits for word in ("sorted", "symmetric", "tri")):
            factors = _random(self._shrink, names[axis]).uniform(
                _LEAST_FACTOR, 1, drawn.shape[axis]
            )
            factor = factors.reshape([-1 if a == axis else 1 for a in range(drawn.ndim)])
        for along in (*range(drawn.ndim - 1, -1, -1), None):
            if ("sums to 1" if along is None else f"sums to 1 along {along}") in traits_of(real):
                return drawn**factor / (drawn**factor).sum(along, keepdims=True)
        shrunk = np.where(abs(drawn) == 1, drawn, drawn * factor)  # A 1 may be a bound.
        return np.reshape([float(f"{value:.5g}") for value in shrunk.ravel()], shrunk.shape)


def taken(value: Any, rows: Any, axis: int) -> Any:
    """Returns these rows of an array or a list."""
    return [value[row] for row in rows] if isinstance(value, list) else value.take(rows, axis)


def chosen_rows(held: Sequence[tuple[Any, Sequence[int]]], count: int, chance: Any) -> Any:
    """Returns `count` rows for some values. Each value comes with the axes that hold its rows."""
    length = min(len(v) if isinstance(v, list) else v.shape[axes[0]] for v, axes in held)
    held = [(_on(value, np.arange(length), axes), axes) for value, axes in held]
    labels = [found for value, _ in held if len(found := labels_in(value)) == length]
    wanted = [traits_of(value) for value, _ in held]
    is_ordered = any(
        f"is sorted along {axes[0]}" in traits or "triangular" in traits
        for (_, axes), traits in zip(held, wanted)
    )
    for attempt in range(2 * _TRIES):
        order = chance.permutation(length).tolist()
        if attempt >= _TRIES:  # Then chance has missed something rare.
            order = [*_with_a_gap(held, order), *order]
        # One row of each label comes first, so that no class goes missing.
        firsts = [row for its in labels for row in {its[row]: row for row in order}.values()]
        order = list(dict.fromkeys([*firsts, *order]))
        rows = chance.permutation(np.resize(order, count))
        rows = np.sort(rows) if is_ordered else rows
        if count >= len(set(firsts)) and all(
            _unless_too_short(traits, axes, count) <= traits_of(_on(value, rows, axes))
            for (value, axes), traits in zip(held, wanted)
        ):
            return rows
    raise Unusable(f"no {count} rows of the example keep what is true of it")


def _with_a_gap(held: Sequence[tuple[Any, Sequence[int]]], order: Sequence[int]) -> Iterator[int]:
    """Yields for each array its first row with a 0, and its first with a nan."""
    for value, axes in held:
        if not isinstance(value, list):
            rows = np.moveaxis(value.astype(float), axes[0], 0).reshape(len(order), -1)
            for gaps in (rows == 0, np.isnan(rows)):
                yield from [row for row in order if gaps[row].any()][:1]


def _unless_too_short(traits: set[str], axes: Sequence[int], count: int) -> set[str]:
    """Leaves out the traits that any sorted rows have, or that one row cannot show."""
    kept = {trait for trait in traits if not trait.startswith(("is sorted", "triangular"))}
    if count > 1:
        return kept
    return kept - {"symmetric", *(f"is never all 0 along {axis}" for axis in axes)}


def _on(value: Any, rows: Any, axes: Sequence[int]) -> Any:
    for axis in axes:
        value = taken(value, rows, axis)
    return value


def _random(*facts: object) -> Any:
    """NumPy promises to keep this generator's sequence."""
    return np.random.RandomState(zlib.crc32(repr(facts).encode()))
