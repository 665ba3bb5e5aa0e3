"""Makes one call, and turns what comes of it into plain data.

Both judges send the same kind of request. It needs "call" and "libraries", and may have:

    inputs, array   arguments as data, and the library whose arrays they become
    setup           Python that makes more arguments
    dtype           the libraries' default during the call
    watched, spied  arguments whose change, and functions whose call, is reported
    forbid          rules, with the `graded` names and the `support` files that are exempt
    stream          the source of random numbers, with `mixes_seeds` and a number of `draws`
    most_values     the most that the answer may have
    flat_from       asks for the answer as one array, from this value on
    test            statements whose passing is the answer, with the inputs that are `restored`
    scope           for a test with no call, the question whose statements have been run
    otherwise       more setup for a second try, if that array has another `size`
"""

from __future__ import annotations

import ast
import linecache
import math
import re
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, nullcontext
from functools import lru_cache
from importlib import import_module
from types import CodeType
from typing import Any, Callable, ContextManager

from . import workers
from .authorship import CALL, is_handed_in
from .draws import draw
from .libraries import LIBRARIES
from .scalars import REMARK, is_one_value_as_a_number
from .spying import spying
from .streams import Stream
from .timing import Stopped
from .values import MOST_SENT, decode_argument, encode, encode_array

Explain = Callable[[BaseException, bool], BaseException]


def answer(request: dict[str, Any], students: Mapping[str, Any], explain: Explain) -> Any:
    """Makes the call. If that gives another "size" than is wanted, "otherwise" is set up too."""
    with spying(request.get("spied", ()), students) as called, _rules(request, students) as broken:
        first = _answer(request, request.get("setup", ""), students, explain)
    if called:
        first["called"] = called
    if broken:
        first["breach"] = broken[0]
    if "otherwise" in request:
        shape = first.get("value", {}).get("shape", [-1])
        if math.prod(shape) - request["flat_from"] != request["size"]:
            setup = f"{request['setup']}\n{request['otherwise']}"
            first["otherwise"] = _answer(request, setup, students, explain).get("value")
    return first


def _rules(request: Mapping[str, Any], students: Mapping[str, Any]) -> ContextManager[Any]:
    if not request.get("forbid"):
        return nullcontext()
    from .rules import watching

    graded = [students.get(name) for name in request["graded"]]
    return watching(request["forbid"], request.get("support", ()), graded)


def namespace(request: dict[str, Any], students: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the names that a call starts with: the student's, the libraries and the inputs."""
    names = dict(students)
    for library in request["libraries"]:
        names[LIBRARIES[library].alias] = import_module(library)
    for name, data in request.get("inputs", {}).items():
        names[name] = decode_argument(data, request["array"])
    return names


@contextmanager
def library_defaults(request: Mapping[str, Any]) -> Iterator[None]:
    """Sets the libraries up for the call, if the request has a "dtype"."""
    with ExitStack() as stack:
        for library in request["libraries"] if "dtype" in request else ():
            stack.enter_context(LIBRARIES[library].defaults(request["dtype"]))
        yield


def evaluate(call: str, names: dict[str, Any]) -> Any:
    """Runs a call's statements, and returns the value of its last expression."""
    steps, last = _compiled(call)
    exec(steps, names)
    return eval(last, names)


def _answer(
    request: dict[str, Any], setup: str, students: Mapping[str, Any], explain: Explain
) -> dict[str, Any]:
    if "test" in request:
        return _tested(request, students, explain)
    try:
        names = namespace(request, students)
        exec(_statements(setup), names)
        watched = [(name, names[name], encode(names[name])) for name in request.get("watched", ())]
        with library_defaults(request):
            reply = _reply(request, names, students)
        reply["changed"] = [name for name, held, before in watched if encode(held) != before]
        return reply
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        return failure(error, explain)


def _tested(request: dict[str, Any], students: Any, explain: Explain) -> dict[str, Any]:
    """Makes the call, if there is one, and then runs the test."""
    from .assertions import Test

    test, names = Test(request["test"]), students
    try:
        with library_defaults(request):
            if request["call"]:
                names = namespace(request, students)
                with Stream(request["stream"], False).in_force(students.values()):
                    names["result"] = evaluate(request["call"], names)
                for name in request["restored"]:  # Or the call could change them to suit itself.
                    names[name] = decode_argument(request["inputs"][name], request["array"])
            else:
                for library in request["libraries"]:
                    names.setdefault(LIBRARIES[library].alias, import_module(library))
            test.run(names)
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        reply = failure(error, explain)
        is_the_tests = not any(is_handed_in(file) for file, _, _ in _frames(error))
        if is_the_tests and explain(error, True) is error and not reply["missing"]:
            reply["assertion"] = test.report(error)
        return reply
    return {"value": encode(True), "changed": []}


def _reply(
    request: Mapping[str, Any], names: dict[str, Any], students: Mapping[str, Any]
) -> dict[str, Any]:
    """Makes the call, on the request's "stream" of random numbers and "draws" times if it says."""
    call, most = request["call"], request.get("most_values", MOST_SENT)
    if "flat_from" in request:
        return {"value": encode_array(evaluate(call, names), request["flat_from"])}
    if not request.get("stream"):
        return {"value": encode(evaluate(call, names), most)}
    stream = Stream(request["stream"], request.get("mixes_seeds", False))
    with stream.in_force(students.values()):
        if count := request.get("draws"):
            inputs = {name: names[name] for name in request["inputs"]}
            value = draw(lambda copies: evaluate(call, {**names, **copies}), inputs, count, stream)
        else:
            value = encode(evaluate(call, names), most)
    return {"value": value, "has_seeded": stream.has_seen_a_seed}


@lru_cache(maxsize=None)
def _compiled(call: str) -> tuple[CodeType, CodeType]:
    steps: Any = ast.parse(call)
    last = ast.Expression(steps.body.pop().value)
    return compile(steps, CALL, "exec"), compile(last, CALL, "eval")


@lru_cache(maxsize=64)
def _statements(setup: str) -> CodeType:
    return compile(setup, "<string>", "exec")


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
    is_refused = bool(frames) and workers.is_refused_by_the_sandbox(error, frames[-1][0])
    frames = [frame for frame in frames if is_handed_in(frame[0])][-6:]
    functions = [function for _, _, function in frames if not function.endswith(">")]
    if not frames and hasattr(error, "softgrade_at"):
        frames = [(error.softgrade_at[0], error.softgrade_at[1], "<module>")]
    lines = ["Traceback (most recent call last):"] if frames else []
    for file, line, function in frames:
        lines += [f'  File "{file}", line {line}, in {function}']
        lines += [f"    {linecache.getline(file, line).strip()[:300]}"]
    if is_one_value_as_a_number(error):
        lines.append(REMARK)
    if is_refused:
        lines.append(workers.REMARK)
    missing = re.match(r"NameError: name '(\w+)'", said) if is_in_call else None
    return {
        "raised": said,
        "traceback": "\n".join([*lines, said, ""]),
        "is_in_call": is_in_call,
        "missing": missing[1] if missing else "",
        "function": "".join(functions[-1:]),
        "call_line": next((line for file, line, _ in _frames(raised) if file == CALL), 0),
        "is_stopped": isinstance(error, Stopped),
    }


def _frames(error: BaseException) -> list[tuple[str, int, str]]:
    frames, step = [], error.__traceback__
    while step:
        code = step.tb_frame.f_code
        name = getattr(code, "co_qualname", code.co_name).rpartition("<locals>.")[2]
        # A loop that is interrupted as it jumps back is on no line.
        frames.append((code.co_filename, step.tb_lineno or code.co_firstlineno, name))
        step = step.tb_next
    return frames
