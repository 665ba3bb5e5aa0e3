"""Finds the rows that a measure is taken on, and keeps half of them out of the students' key."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ....calling.inside.values import is_array, packed, unpacked
from .records import Encoded

_FEWEST_ROWS = 4


def shares_rows(
    secret: Mapping[str, Encoded], public: Mapping[str, Encoded], withheld: Sequence[str]
) -> bool:
    """Returns whether a table of the public inputs would tell what a secret case withholds."""
    if all(secret[name] == public[name] for name in withheld):
        return True
    known = {json.dumps(row) for data in public.values() for row in _rows(data)}
    for name in _measured(secret, withheld).difference(withheld):
        rows = {json.dumps(row) for row in _rows(secret[name])}
        # An array with few different rows, such as one of labels, shares them with any other.
        if 2 * len(rows) > len(_rows(secret[name])) and rows & known:
            return True
    return False


def halves(
    inputs: Mapping[str, Encoded], withheld: Sequence[str]
) -> Iterator[tuple[dict[str, Encoded], dict[str, Encoded]]]:
    """Yields ways to divide the measured rows in two: at random, and in order for a time series."""
    names = _measured(inputs, withheld)
    if names.issubset(withheld):
        return

    def half(which: int, is_shuffled: bool) -> dict[str, Encoded]:
        divided = dict(inputs)
        for name in names:
            count = len(_rows(inputs[name]))
            order = np.random.RandomState(0).permutation(count) if is_shuffled else np.arange(count)
            divided[name] = _with_rows(inputs[name], np.array_split(order, 2)[which].tolist())
        return divided

    yield from ((half(0, is_shuffled), half(1, is_shuffled)) for is_shuffled in (True, False))


def _measured(inputs: Mapping[str, Encoded], withheld: Sequence[str]) -> set[str]:
    """Returns the inputs that have as many rows as a withheld one."""
    counts = {name: len(_rows(data)) for name, data in inputs.items()}
    lengths = {counts[name] for name in withheld if counts[name] >= _FEWEST_ROWS}
    return {name for name, count in counts.items() if count in lengths}


def _rows(data: Encoded) -> list[Any]:
    if is_array(data) and data["shape"] and all(data["shape"]):
        return list(np.reshape(unpacked(data["data"]), (data["shape"][0], -1)).tolist())
    return list(data.get("parts", ())) if isinstance(data, dict) and "keys" not in data else []


def _with_rows(data: Encoded, places: Sequence[int]) -> Encoded:
    rows = _rows(data)
    if not is_array(data):
        return {**data, "parts": [rows[place] for place in places]}
    values = [value for place in places for value in rows[place]]
    return {**data, "shape": [len(places), *data["shape"][1:]], "data": packed(values)}
