"""Watches the solution answer: which lines run, and which variables hold an input or a size."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from types import CodeType, FrameType
from typing import Any, NamedTuple

from ....calling.inside.answers import evaluate, library_defaults, namespace
from ....calling.inside.timing import Stopped, time_limit
from ....calling.inside.variables import spelled
from .records import Encoded
from .solution import Solution


class Trace(NamedTuple):
    """A trace is one call of the solution, as a debugger sees it."""

    lines: set[tuple[str, int]]
    steps: int  # The lines that ran, with repeats. Unlike a time, this is the same on every run.
    variables: dict[CodeType, list[dict[str, Any]]]  # As each function first starts and returns.
    inputs: dict[str, Any]  # By their spelling, as they were before the call.


class Variable(NamedTuple):
    """This is a variable of the solution's that holds something which students know by name."""

    name: str  # An input's, or a size's letter.
    role: object  # Variables of one role could be mixed up without an error.


def traced(solution: Solution, inputs: Mapping[str, Encoded]) -> Trace:
    """Makes the call under a tracer."""
    request, sources = solution.question["request"], solution.loader.plan["sources"]
    lines: set[tuple[str, int]] = set()
    variables: dict[CodeType, list[dict[str, Any]]] = {}
    steps = 0

    def watch(frame: FrameType, event: str, _: object) -> Any:
        nonlocal steps
        code = frame.f_code
        if event == "line":
            steps += 1
            lines.add((code.co_filename, frame.f_lineno))
        elif code.co_filename not in sources:
            return None
        elif event != "exception" and len(seen := variables.setdefault(code, [])) < 2:
            seen.append(dict(spelled(frame.f_locals)))
        return watch

    names = namespace({**request, "inputs": inputs}, solution.names)
    given = dict(spelled({name: names[name] for name in inputs}))
    with suppress(Exception, Stopped), library_defaults(request):
        try:
            with time_limit(solution.question["seconds"]):
                sys.settrace(watch)
                evaluate(request["call"], names)
        finally:
            sys.settrace(None)
    return Trace(lines, steps, variables, given)


def public_variables(
    traces: Sequence[Trace], sizes: Sequence[Mapping[str, int]]
) -> dict[CodeType, dict[str, Variable]]:
    """Returns, by function and spelling, the variables that hold the same input in every trace."""
    found: dict[CodeType, dict[str, Variable]] = {}
    for code in dict.fromkeys(code for trace in traces for code in trace.variables):
        runs = [(t, letters) for t, letters in zip(traces, sizes) if code in t.variables]
        found[code] = {}
        for spelling in dict.fromkeys(
            s for t, _ in runs for seen in t.variables[code] for s in seen
        ):
            known = [_held(spelling, code, trace, letters) for trace, letters in runs]
            held = [names for names in known if names is not None]
            for name in (name for name in held[0] if all(name in names for names in held)):
                values = [names[name] for names in held]
                # A number that never varies may be equal to an input by chance.
                is_constant = type(values[0]) in (int, bool) and len(set(values)) == 1
                if not is_constant or _last_word(name) == _last_word(spelling):
                    role = tuple(getattr(values[0], "shape", ())) or type(values[0])
                    found[code].setdefault(spelling, Variable(name, role))
    return found


def _held(spelling: str, code: CodeType, trace: Trace, sizes: Mapping[str, int]) -> Any:
    """Returns the inputs and sizes that a variable holds, or None if it is unbound."""
    values = [seen[spelling] for seen in trace.variables[code] if spelling in seen]
    public = sorted(
        {**trace.inputs, **sizes}.items(),
        key=lambda item: _last_word(item[0]) != _last_word(spelling),
    )
    held = {
        name: given
        for name, given in public
        for value in values
        if not isinstance(given, (str, dict, type(None)))
        and (
            value is given
            or (type(value) is type(given) is int and value == given)
            # The solution may update a setting or a state under the task's name for it.
            or ("[" in name and _last_word(name) == _last_word(spelling))
        )
    }
    return held if values else None


def _last_word(spelling: str) -> str:
    return spelling.rstrip("']").rpartition("'")[2].rpartition(".")[2]
