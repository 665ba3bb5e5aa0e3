"""Making one call, and turning what comes of it into plain data."""

from __future__ import annotations

import ast
import builtins
import math
import os
import re
from functools import lru_cache
from importlib import import_module
from types import CodeType
from typing import Any, Callable

from .modules import Absent, Lookup

LIBRARIES = {"np": "numpy", "torch": "torch"}
CALL = "<call>"
_MOST_VALUES = 1_100_000  # The gradient of a classifier's weights, with 1,000 classes.
_MOST_SENT = 10_000
_MOST_DIMENSIONS = 6


class _NotNumbers(Exception):
    """Says what it is instead."""


def answer(request: dict[str, Any], find: Callable[[str], Any]) -> dict[str, Any]:
    first = _answer(request, request["setup"], find)
    if "doubling" in request and first.get("size") != request["size"]:
        second = _answer(request, f"{request['setup']}\n{request['doubling']}", find)
        if "values" in second:
            return {**first, "doubled": second["values"]}
    return first


def _answer(request: dict[str, Any], setup: str, find: Callable[[str], Any]) -> dict[str, Any]:
    missing = []

    def look_up(name: str) -> Any:
        if name in LIBRARIES:
            return import_module(LIBRARIES[name])
        try:
            return find(name)
        except Absent:
            missing.extend([] if hasattr(builtins, name) else [name])
            return vars(builtins)[name]

    names: dict[str, Any] = {"__builtins__": Lookup(look_up, __import__=__import__)}
    try:
        exec(setup, names)
        watched = [(name, names[name], repr(names[name])) for name in request.get("watched", ())]
        steps, last = _compiled(request["call"])
        exec(steps, names)
        shape, values = _plain(eval(last, names))
    except _NotNumbers as error:
        return {"returned": str(error)}
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        return _failure(error, missing, request.get("is_trial", False))
    kept = values[request.get("skipped", 0) :]
    return {
        "shape": shape,
        "size": len(kept),
        "values": kept if len(kept) <= _MOST_SENT else [],
        "changed": [name for name, value, before in watched if repr(value) != before],
    }


@lru_cache(maxsize=None)
def _compiled(call: str) -> tuple[CodeType, CodeType]:
    steps: Any = ast.parse(call)
    last = ast.Expression(steps.body.pop().value)
    return compile(steps, CALL, "exec"), compile(last, CALL, "eval")


def _plain(value: Any, depth: int = 0) -> tuple[list[int], list[float]]:
    """Its shape, and its values row after row."""
    if hasattr(value, "detach"):
        value = value.detach().cpu()
    elif hasattr(value, "to_numpy"):
        value = value.to_numpy()
    elif callable(getattr(value, "numpy", None)):
        value = value.numpy()
    if hasattr(value, "shape") and hasattr(value, "tolist") and not isinstance(value, type):
        if math.prod(value.shape) > _MOST_VALUES:
            return list(value.shape), []
        value = value.tolist()
    if not isinstance(value, (list, tuple)):
        if not hasattr(value, "__float__") or isinstance(value, (str, complex, type)):
            raise _NotNumbers("None" if value in (None, ...) else f"a {type(value).__name__}")
        return [], [float(value)]
    if len(value) > _MOST_VALUES:
        return [len(value)], []
    if set(map(type, value)) == {float}:
        return [len(value)], list(value)
    shapes = set()
    values: list[float] = []
    for item in value:
        if depth > _MOST_DIMENSIONS or len(values) > _MOST_VALUES:
            raise _NotNumbers(f"a {type(value).__name__} that is too large")
        shape, own = _plain(item, depth + 1)
        shapes.add(tuple(shape))
        values += own
    if len(shapes) > 1:
        raise _NotNumbers(f"a {type(value).__name__} whose items differ in shape")
    return [len(value), *(shapes.pop() if shapes else ())], values


def _failure(error: BaseException, missing: list[str], is_trial: bool) -> dict[str, Any]:
    import linecache

    frames, step = [], error.__traceback__
    while step:
        code = step.tb_frame.f_code
        frames.append((code.co_filename, step.tb_lineno, code.co_name))
        step = step.tb_next
    said = f"{type(error).__name__}: {error}"[:600].rstrip(": ")
    if isinstance(error, SyntaxError):
        frames.append((error.filename or "", error.lineno or 0, "<module>"))
        said = f"{type(error).__name__}: {error.msg}"
    lines = []
    for file, line, function in [] if is_trial else [f for f in frames if _is_theirs(f[0])][-6:]:
        lines += [f'  File "{file}", line {line}, in {function}']
        lines += [f"    {linecache.getline(file, line).strip()[:300]}"]
    heading = ["Traceback (most recent call last):"] if lines else []
    return {
        "raised": said,
        "traceback": "\n".join([*heading, *lines, said, ""]),
        "is_in_call": frames[-1][0] == CALL,
        "missing": missing[-1] if missing else "",
    }


def _is_theirs(file: str) -> bool:
    """Handed-in files are compiled under relative names. A kernel's cells have other ones."""
    if re.search(r"ipykernel_\d+|<ipython-input", file):
        return True
    return not (os.path.isabs(file) or file.startswith("<") or file.endswith((".pyx", ".pxd")))
