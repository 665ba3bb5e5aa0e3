"""Reads what comes back from one call, and says why it is no answer if it is none.

The student's code shares a process with the runner and may have forged any of it, so every
field's type and size is checked here.
"""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from softgrade.base.kinds import Kind, Reason
from softgrade.calling.inside.rules import Breach
from softgrade.calling.inside.values import Value, read_value

_UNWRITTEN = re.compile(r"NotImplementedError|(?i:\w+: (todo|not (yet )?implemented))")
# An attribute that a list or an array lacks is a fault of a result, and of no definition.
_OTHER_PARAMETERS = re.compile(
    r"TypeError: .*(argument|not callable)"
    r"|AttributeError: (?!'(list|tuple|dict|int|float|numpy\.\w+|Tensor)').* has no attr"
)
_OTHER_COUNT = re.compile(r"values to unpack \(expected (\d+)")
_OTHER_RESULTS = re.compile(r"subscriptable|unpack|invalid index|IndexError|KeyError")


class Response(NamedTuple):
    """A response is the runner's report of one call: a value, an exception, or a name that is
    missing.
    """

    value: Value | None = None  # None if the call raised.
    otherwise: Value | None = None  # Of the request's second try.
    changed: Sequence[str] = ()  # The arguments that the call changed.
    raised: str = ""
    traceback: str = ""
    is_in_call: bool = False  # It was raised by a line of the call, and not of the student's.
    missing: str = ""
    function: str = ""  # The student's innermost one, in which it was raised.
    call_line: int = 0  # The line of the call that was running.
    called: Sequence[str] = ()  # Those of the request's "spied" functions that ran.
    breach: Breach | None = None  # Of what the request has under "forbid".
    assertion: Sequence[str] = ()  # Where the request's "test" failed, and then its values.

    @property
    def is_unwritten(self) -> bool:
        """Returns whether a placeholder was met, such as the `...` that a starter assigns."""
        has_dots = any(re.fullmatch(r"\w+ = \.\.\.", line) for line in self.assertion[1:])
        return has_dots or bool(_UNWRITTEN.match(self.raised))


def read_response(data: Any) -> Response:
    """Raises ValueError, or another of Python's usual errors, if `data` is not a response."""
    if "raised" in data:
        texts = (str(data[key])[:8000] for key in ("raised", "traceback", "missing"))
        raised, traceback, missing = texts
        failed = Response(None, None, (), raised or "Error", traceback, bool(data["is_in_call"]))
        function, line = str(data["function"])[:200], int(data["call_line"])
        response = failed._replace(missing=missing[:200], function=function, call_line=line)
        lines = [str(line)[:600] for line in data.get("assertion", ())[:12]]
        response = response._replace(assertion=lines)
    else:
        response = Response(read_value(data["value"]), None, [str(n) for n in data["changed"]])
    if "breach" in data:
        rule, file, number, code = data["breach"]
        breach = Breach(str(rule)[:200], str(file)[:300], int(number), str(code)[:300])
        response = response._replace(breach=breach)
    otherwise = (again := data.get("otherwise")) and read_value(again)
    return response._replace(otherwise=otherwise, called=list(map(str, data.get("called", ()))))


def why_raised(name: str, response: Response, whereabouts: str) -> Reason:
    """Puts an exception into words. `name` is what the student would call the call."""
    said = response.raised.partition("\n")[0]
    if response.missing:
        message = f"there is no {response.missing}{whereabouts}"
        return Reason(Kind.MISSING_FUNCTION, message, "missing-function")
    if _UNWRITTEN.match(said) or (response.is_in_call and "NoneType" in said):
        return Reason(Kind.CRASH, f"{name} raised {said}", "unimplemented")
    if response.is_in_call and _OTHER_PARAMETERS.match(said):
        fault = "cannot be called so" if said.startswith("TypeError") else "lacks an attribute"
        return Reason(Kind.MISSING_FUNCTION, f"{name} {fault}", "missing-function")
    if response.is_in_call and (counts := _OTHER_COUNT.search(said)):
        message = f"{name} does not give just the {counts[1]} results that are asked for"
        return Reason(Kind.WRONG_SHAPE, message, "wrong-shape")
    if response.is_in_call and _OTHER_RESULTS.search(said):
        return Reason(Kind.WRONG_SHAPE, f"{name} lacks a result that is asked for", "wrong-shape")
    return Reason(Kind.CRASH, f"{name} raised {said}")
