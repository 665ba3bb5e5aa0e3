"""Finds out which of the student's functions a call runs."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from types import CodeType, FrameType
from typing import Any

from .authorship import CALL, is_handed_in

_WRAPPED = ("__wrapped__", "__func__", "pyfunc", "func")
_MOST_WRAPPERS = 8


@contextmanager
def spying(titles: Sequence[str], students: Mapping[str, Any]) -> Iterator[list[str]]:
    """Yields a list that, after the block, has those of `titles` which were called in it.

    A function that is missing counts as called if code that ran has its name.
    """
    called: list[str] = []
    if not titles:
        yield called
        return
    ran: set[CodeType] = set()

    def note(frame: FrameType, event: str, _: object) -> None:
        if event == "call":
            ran.add(frame.f_code)

    profiler = sys.getprofile()
    sys.setprofile(note)
    try:
        yield called
    finally:
        sys.setprofile(profiler)
        theirs = (
            code for code in ran if code.co_filename == CALL or is_handed_in(code.co_filename)
        )
        named = {name for code in theirs for name in code.co_names}
        for title in titles:
            name, _, method = title.partition(".")
            function = students.get(name)
            function = getattr(function, method, None) if method else function
            if isinstance(function, type):  # An object that is called runs one of these.
                function = getattr(function, "forward", None) or function.__call__
            code = code_of(function)
            if code in ran if code else {name, method or name} <= named:
                called.append(title)


def code_of(function: Any) -> CodeType | None:
    """Returns the code behind any decorators. A library's own function has none."""
    for _ in range(_MOST_WRAPPERS):
        inner = [getattr(function, name) for name in _WRAPPED if hasattr(function, name)]
        if not inner:
            break
        function = inner[0]
    return getattr(function, "__code__", None)
