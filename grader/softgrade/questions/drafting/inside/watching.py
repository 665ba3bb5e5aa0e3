"""Watches how the solution's own examples call its functions."""

from __future__ import annotations

import re
import sys
from collections import Counter
from collections.abc import Iterator
from copy import copy
from types import FrameType
from typing import Any, Dict, Tuple

import numpy as np

from ....calling.inside.loader import Loader

CACHE = re.compile(r"(?i)cache|memo|saved|ctx")
UPSTREAM = re.compile(r"(?i)d_?(out\w*|[ayz])|\w*grad\w*")
_MOST_CALLS = 60  # Of one function.
_MOST_FROM_ONE_LINE = 3  # Or a loop would use them up before the call whose cache is used.
_MOST_PARTS = 16


class Argument:
    """What a value was like when it was passed. `kind` says which other fields it has."""

    def __init__(self, value: Any, depth: int = 0) -> None:
        self.value, self.kind, self.is_torch = value, "opaque", hasattr(value, "detach")
        self.parts: dict[Any, Argument] = {}
        self.shape: tuple[int, ...] = ()
        self.made_by: tuple[Example, int | None] | None = None  # With the place in its result.
        value = value.detach().cpu().numpy() if self.is_torch else value
        if isinstance(value, np.generic):
            self.value = value = value.item()
        if value is None or isinstance(value, (bool, int, float, str)):
            self.kind = "setting"
        elif isinstance(value, np.ndarray) and value.dtype.kind in "fiub" and value.size:
            self.shape, self.dtype = value.shape, str(value.dtype)
            self.kind, self.largest = _kind_of(value[:500] if value.ndim else value)
        elif isinstance(value, list) and value and all(type(v) in (int, float) for v in value[:50]):
            vars(self).update(vars(Argument(np.array(value))), value=value, is_list=True)
        elif isinstance(value, (dict, list, tuple)) and len(value) <= _MOST_PARTS and depth < 4:
            self.kind = next(t.__name__ for t in (dict, list, tuple) if isinstance(value, t))
            items = value.items() if isinstance(value, dict) else enumerate(value)
            self.parts = {key: Argument(part, depth + 1) for key, part in items}

    def leaves(self) -> Iterator[Argument]:
        if self.kind not in ("dict", "list", "tuple"):
            yield self
        for part in self.parts.values():
            yield from part.leaves()


def _kind_of(array: Any) -> tuple[str, float]:
    low, high = float(array.min()), float(array.max())
    if array.dtype.kind == "b":
        return "mask", 1
    if np.isin(array, (0, 1)).all() and low < high:
        for axis, kind in ((-1, "one-hot"), (0, "one-hot columns")):
            if array.ndim == 2 and min(array.shape) > 1 and (array.sum(axis) == 1).all():
                return kind, 1
        return "labels" if array.dtype.kind != "f" and array.ndim == 1 else "binary", 1
    if array.dtype.kind != "f" and low >= 0 and high < 50_000 and array.ndim <= 2:
        return "labels", high
    if low == high or low < 0:
        return "constant" if low == high else "real", high
    for axis, kind in ((-1, "probabilities"), (0, "probability columns")):
        if array.ndim == 2 and np.allclose(array.sum(axis), 1, atol=1e-3):
            return kind, high
    return "unit" if high <= 1 else "positive", high


def state_of(holder: Any, path: str = "", depth: int = 0) -> Iterator[tuple[str, Any]]:
    """Gives the real arrays that an object keeps, by paths such as `.params['W']`."""
    if hasattr(holder, "named_parameters"):
        for name, value in holder.named_parameters():
            yield re.sub(r"\.(\d+)", r"[\1]", f"{path}.{name}.data"), value
    elif getattr(holder, "ndim", 0) and "float" in str(getattr(holder, "dtype", "")):
        yield path, holder
    elif (depth < 3 and not callable(holder)) or not depth:
        own = holder if isinstance(holder, dict) else getattr(holder, "__dict__", {})
        for key, value in list(own.items())[:_MOST_PARTS]:
            step = f"[{key!r}]" if own is holder else f".{key}"
            yield from state_of(value, path + step, depth + 1)


class Example:
    """One call that was seen."""

    def __init__(self, frame: FrameType, title: str, depth: int) -> None:
        code = frame.f_code
        names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        self.title, self.code, self.depth, self.result = title, code, depth, Argument(None)
        is_method = "." in title and bool(names) and hasattr(frame.f_locals[names[0]], code.co_name)
        self.instance = frame.f_locals[names[0]] if is_method else None
        self.arguments = {name: Argument(frame.f_locals[name]) for name in names[is_method:]}
        self.before: list[Example] = []  # The calls on the same instance, from its making on.
        self.state: dict[str, Argument] = {}  # Of the instance, afterwards.
        self.caches: set[int | None] = set()  # The places in its result that go on to another.
        self.forward: Example | None = None  # If it is a backward pass that takes no cache.
        self.has_returned = False


# Which call gave a value, and in which place; by the value's id and the call's depth.
Results = Dict[Tuple[int, int], Tuple[Example, int]]


def watch(loader: Loader, titles: dict[str, str], seconds: float) -> list[Example]:
    """Runs every statement, and gives the calls. `titles` has the functions by source and name."""
    examples: list[Example] = []
    counts: Counter[object] = Counter()
    open_calls: dict[int, Example] = {}
    results: Results = {}

    def on_event(frame: FrameType, event: str, returned: Any) -> None:
        code = frame.f_code
        if event == "call" and counts[code] < _MOST_CALLS and frame.f_back:
            title = titles.get(f"{code.co_filename} {code.co_firstlineno}")
            site = code, frame.f_back.f_code, frame.f_back.f_lineno
            counts[site] += 1
            if counts[site] > _MOST_FROM_ONE_LINE:
                return
            counts[code] += 1 if title else _MOST_CALLS
            if title and title.endswith(code.co_name):
                examples.append(example := Example(frame, title, len(open_calls)))
                open_calls[id(frame)] = example
                _link(example, examples, results)
        elif event == "return" and id(frame) in open_calls:
            example = open_calls.pop(id(frame))
            example.result, example.has_returned = Argument(returned), True
            if example.instance is not None:
                example.state = {path: Argument(v) for path, v in state_of(example.instance)}
            own = [leaf for each in example.arguments.values() for leaf in each.leaves()]
            if isinstance(returned, tuple) and any(leaf.shape for leaf in own):
                depth = example.depth
                results.update({(id(v), depth): (example, at) for at, v in enumerate(returned)})

    # An exception in the watcher, as when time is up, switches it off.
    loader.before_each = lambda: (open_calls.clear(), sys.setprofile(on_event))[0]  # type: ignore[func-returns-value]
    loader.load(True, [], seconds)
    sys.setprofile(None)
    return [each for each in examples if each.has_returned]


def _link(example: Example, earlier: list[Example], results: Results) -> None:
    """Notes a cache that comes from another call, and whatever else that same call made."""
    if example.instance is not None:
        example.before = [e for e in earlier if e.instance is example.instance and e.has_returned]
    elif any(type(each.value) is int for each in example.arguments.values()):
        example.forward = _forward_of(example, earlier)  # Only that knows what a window leaves.
    given = (
        (n, a, results.get((id(a.value), example.depth))) for n, a in example.arguments.items()
    )
    own = [(name, argument, source) for name, argument, source in given if source]
    for name, argument, (maker, place) in own:
        if place and (CACHE.search(name) or argument.kind in ("tuple", "opaque")):
            maker.caches.add(place)
            for _, other, source in own:
                if source[0] is maker and other.kind != "setting":
                    other.made_by = source


def _forward_of(example: Example, earlier: list[Example]) -> Example | None:
    """Finds a call with this one's own arguments, whose result is shaped like its gradient."""
    given = example.arguments
    shapes = {given[name].shape for name in given if UPSTREAM.fullmatch(name)} - {()}
    for other in reversed(earlier):
        if (
            other.result.shape in shapes
            and other.instance is None
            and {*other.arguments} < {*given}
        ):
            pairs = ((each, given[name]) for name, each in other.arguments.items())
            if all(a.value is b.value or (a.kind == b.kind == "setting") for a, b in pairs):
                forward = copy(other)
                forward.arguments = {name: given[name] for name in other.arguments}
                return forward
    return None
