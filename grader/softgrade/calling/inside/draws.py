"""Repeats a random call, and stacks its answers along a new last axis."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Any, Callable

from .libraries import LIBRARIES, library_of
from .streams import Stream
from .values import MOST_IN_A_REPLY, NotNumbers, as_array, encode, has_parts

SEED = re.compile(r"(?i)seed|random_state")  # In the name of an input.
_UNEVEN = {"other": "results whose shape or text changes from call to call", "is_object": True}


class _Uneven(Exception):
    """The answers differ in their structure, so they cannot be stacked."""


def draw(
    call: Callable[[dict[str, Any]], Any], inputs: Mapping[str, Any], count: int, stream: Stream
) -> dict[str, Any]:
    """Returns the encoded answers of `count` calls, each on a fresh copy of the inputs."""
    np, answers = import_module("numpy"), []
    for _ in range(count):
        stream.renew_salt()
        copies = {name: _copied(name, value, stream) for name, value in inputs.items()}
        answers.append(_snapshot(call(copies), np))
    try:
        return encode(_stacked(answers, np), MOST_IN_A_REPLY)
    except _Uneven:
        return _UNEVEN


def _copied(name: object, value: Any, stream: Stream) -> Any:
    """A seed is replaced too, since it may go to a generator that the stream cannot reach."""
    if isinstance(value, dict):
        return {key: _copied(key, part, stream) for key, part in value.items()}
    if isinstance(value, (list, tuple)):
        return type(value)(_copied("", part, stream) for part in value)
    if type(value) is int:
        return stream.seed_for(value) if SEED.search(str(name)) else value
    copy = getattr(value, "copy", None) or getattr(value, "clone", None)
    return copy() if copy else value


def _snapshot(value: Any, np: Any) -> Any:
    """Copies an answer's arrays, since the next call may write into the same ones."""
    if type(value) is np.ndarray and value.dtype.kind in "fiub":  # The usual case, done quickly.
        return value.astype(float)
    if has_parts(value):
        if isinstance(value, dict):
            return {key: _snapshot(part, np) for key, part in value.items()}
        return tuple(_snapshot(part, np) for part in value)
    library = library_of(value)
    if library and (array := LIBRARIES[library].to_numpy(value)).dtype.kind in "fiub":
        return array.astype(float)
    try:
        shape, values = as_array(value)
        return np.array(values, float).reshape(shape)
    except (NotNumbers, ValueError):
        return value


def _stacked(answers: Sequence[Any], np: Any) -> Any:
    first = answers[0]
    if any(type(answer) is not type(first) for answer in answers):
        raise _Uneven
    if isinstance(first, (dict, tuple)):
        keys = list(first) if isinstance(first, dict) else range(len(first))
        try:
            parts = {key: _stacked([answer[key] for answer in answers], np) for key in keys}
        except LookupError:
            raise _Uneven from None
        if any(len(answer) != len(first) for answer in answers):
            raise _Uneven
        return parts if isinstance(first, dict) else tuple(parts.values())
    if isinstance(first, (str, bytes, set)) and any(answer != first for answer in answers):
        raise _Uneven
    if not isinstance(first, np.ndarray) or first.dtype != float:
        return first
    if any(answer.shape != first.shape for answer in answers):
        raise _Uneven
    return np.moveaxis(np.array(answers), 0, -1)
