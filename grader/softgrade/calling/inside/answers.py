"""Makes one call, and turns what comes of it into plain data."""

from __future__ import annotations

import ast
import linecache
import math
import os
import re
from collections.abc import Mapping
from functools import lru_cache
from importlib import import_module
from types import CodeType
from typing import Any, Callable

from .values import decode_argument, encode, encode_array

CALL = "<call>"
Explain = Callable[[BaseException, bool], BaseException]


def answer(request: dict[str, Any], students: Mapping[str, Any], explain: Explain) -> Any:
    """Makes the call. If that gives another "size" than is wanted, "otherwise" is set up too."""
    first = _answer(request, request.get("setup", ""), students, explain)
    if "otherwise" in request:
        shape = first.get("value", {}).get("shape", [-1])
        if math.prod(shape) - request.get("skipped", 0) != request["size"]:
            setup = f"{request['setup']}\n{request['otherwise']}"
            first["otherwise"] = _answer(request, setup, students, explain).get("value")
    return first


def namespace(request: dict[str, Any], students: Mapping[str, Any]) -> dict[str, Any]:
    """Gives the names that a call starts with."""
    names = dict(students)
    for library in request["libraries"]:
        names["np" if library == "numpy" else library] = import_module(library)
    for name, data in request.get("inputs", {}).items():
        names[name] = decode_argument(data, request["array"])
    return names


def evaluate(call: str, names: dict[str, Any]) -> Any:
    steps, last = _compiled(call)
    exec(steps, names)
    return eval(last, names)


def _answer(
    request: dict[str, Any], setup: str, students: Mapping[str, Any], explain: Explain
) -> dict[str, Any]:
    try:
        names = namespace(request, students)
        exec(setup, names)
        watched = [(name, names[name], encode(names[name])) for name in request.get("watched", ())]
        value = evaluate(request["call"], names)
        has_parts = "inputs" in request
        return {
            "value": encode(value) if has_parts else encode_array(value, request.get("skipped", 0)),
            "changed": [name for name, held, before in watched if encode(held) != before],
        }
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        return failure(error, explain)


@lru_cache(maxsize=None)
def _compiled(call: str) -> tuple[CodeType, CodeType]:
    steps: Any = ast.parse(call)
    last = ast.Expression(steps.body.pop().value)
    return compile(steps, CALL, "exec"), compile(last, CALL, "eval")


def failure(raised: BaseException, explain: Explain) -> dict[str, Any]:
    """Describes an exception, with a traceback of the student's own lines."""
    error = explain(raised, _frames(raised)[-1][0] == CALL)
    frames = _frames(error)
    is_in_call = bool(frames) and frames[-1][0] == CALL
    try:
        said = f"{type(error).__name__}: {error}"[:600].rstrip(": ")
    except Exception:
        said = type(error).__name__
    if isinstance(error, SyntaxError):
        frames.append((str(error.filename), error.lineno or 0, "<module>"))
        said = f"{type(error).__name__}: {error.msg}"
    frames = [frame for frame in frames if _is_theirs(frame[0])][-6:]
    if not frames and hasattr(error, "softgrade_at"):
        frames = [(error.softgrade_at[0], error.softgrade_at[1], "<module>")]
    lines = ["Traceback (most recent call last):"] if frames else []
    for file, line, function in frames:
        lines += [f'  File "{file}", line {line}, in {function}']
        lines += [f"    {linecache.getline(file, line).strip()[:300]}"]
    missing = re.match(r"NameError: name '(\w+)'", said) if is_in_call else None
    return {
        "raised": said,
        "traceback": "\n".join([*lines, said, ""]),
        "is_in_call": is_in_call,
        "missing": missing[1] if missing else "",
    }


def _frames(error: BaseException) -> list[tuple[str, int, str]]:
    frames, step = [], error.__traceback__
    while step:
        code = step.tb_frame.f_code
        frames.append((code.co_filename, step.tb_lineno, code.co_name))
        step = step.tb_next
    return frames


def _is_theirs(file: str) -> bool:
    """Handed-in files are compiled under relative names. A kernel's cells have other ones."""
    if re.search(r"ipykernel_\d+|<ipython-input", file):
        return True
    return not (os.path.isabs(file) or file.startswith("<") or file.endswith((".pyx", ".pxd")))
