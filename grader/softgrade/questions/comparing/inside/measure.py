"""Compares by a measure, such as a model's accuracy on labels that it was never sent."""

from __future__ import annotations

import math
import warnings
from ast import literal_eval
from collections.abc import Mapping
from typing import Any

import numpy as np

from ....calling.inside.texts import Text
from ....calling.inside.values import Array, LabelledTable, Value, decode_argument, is_array
from .answers import Leaf, has_nan
from .right_answer import Assessment, RightAnswer

RESULT = "result"  # What a measure calls the answer, if the question has no `answers`.


def assess(got: Value, right: RightAnswer, inputs: Mapping[str, Any]) -> Assessment:
    """Takes the measure. An answer that it cannot be taken of is wrong, and has no value."""
    assert right.measure
    withheld = (inputs[name] for name in right.measure.withheld)
    lengths = {data["shape"][0] for data in withheld if is_array(data) and data["shape"]}
    pairs = {path: triple[:2] for path, triple in zip(right.leaves, right.beside(got))}
    found = {path: array for path, (array, _) in pairs.items()}
    if misshapen := {path for path, pair in pairs.items() if _would_broadcast(*pair, lengths)}:
        return Assessment(found, misshapen, misshapen)
    # A nan is neither above nor below anything, so an error rate would not count it.
    if spoiled := {
        p for p, (ours, theirs) in pairs.items() if has_nan(ours) and not has_nan(theirs)
    }:
        return Assessment(found, spoiled)
    try:
        value = measured(got, right, inputs)
    except Exception:
        misshapen = {p for p, (ours, theirs) in pairs.items() if np.shape(ours) != np.shape(theirs)}
        return Assessment(found, misshapen or set(found), misshapen)
    is_reached = right.measure.share_earned(value) == 1
    return Assessment(found, () if is_reached else set(found), measured=value)


def measured(got: Value, right: RightAnswer, inputs: Mapping[str, Any]) -> float:
    """Returns the measure of an answer. Raises what the expression does, or else ValueError."""
    assert right.measure
    names = {name: decode_argument(data, "numpy") for name, data in inputs.items()}
    answer = names[RESULT] = _as_python(got, right.value)
    names.update({name: answer[name] for name in right.measure.answers})
    with np.errstate(all="ignore"), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        value = np.asarray(eval(right.measure.expression, {**names, "np": np}), float)
    if value.size != 1:
        raise ValueError(f"it has the shape {value.shape}, and is not one number")
    if not math.isfinite(value.item()):
        raise ValueError(f"it is {value.item()}")
    return float(f"{value.item():.12g}")  # So that 0.7 + 0.2 reaches a goal of 0.9.


def _would_broadcast(got: Leaf, wanted: Leaf, lengths: set[int]) -> bool:
    """Returns whether an array lacks an entry for each withheld label, which NumPy may not object
    to.

    Its other axes may have any length, as those of a history of losses or of a hidden layer do.
    """
    if isinstance(wanted, str) or lengths.isdisjoint(wanted.shape):
        return False
    if isinstance(got, str):
        return True
    ours, theirs = got.squeeze().shape, wanted.squeeze().shape
    return len(ours) != len(theirs) or any(a != b for a, b in zip(ours, theirs) if b in lengths)


def _as_python(got: Value, wanted: Value | None) -> Any:
    """Returns the answer with NumPy's arrays, which have the solution's axes of size 1."""
    if isinstance(got, LabelledTable):
        got, wanted = got.bare, getattr(wanted, "bare", wanted)
    if isinstance(got, Array):
        array = np.array(got.values, float).reshape(got.shape)
        if isinstance(wanted, Array) and array.squeeze().shape == _squeezed(wanted.shape):
            array = array.reshape(wanted.shape)
        is_whole = (abs(array) < 2**31).all() and (array == array.round()).all()
        # Labels have to serve as indices. The solution's answer tells them from whole floats.
        is_label = isinstance(wanted, Array) and all(v.is_integer() for v in wanted.values)
        return array.astype("int64") if is_whole and is_label else array
    if isinstance(got, Text):
        return literal_eval(got) if isinstance(got.content, frozenset) else got.content
    if isinstance(got, str):
        return None
    if isinstance(got, dict):
        models = wanted if isinstance(wanted, dict) else {}
        return {literal_eval(key): _as_python(part, models.get(key)) for key, part in got.items()}
    if isinstance(wanted, Array):  # It came as a list of rows.
        rows = np.array([_as_python(part, None) for part in got], float)
        return _as_python(Array(rows.shape, rows.ravel().tolist()), wanted)
    parts = wanted if isinstance(wanted, list) and len(wanted) == len(got) else [None] * len(got)
    return [_as_python(*pair) for pair in zip(got, parts)]


def _squeezed(shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(length for length in shape if length != 1)
