"""Watches the student's code answer: which lines run, and which variables each of them can read."""

from __future__ import annotations

import math
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from numbers import Integral, Real
from types import CodeType, FrameType
from typing import Any, Dict, Tuple

from ...inside.timing import Stopped
from ...inside.variables import spelled

Line = Tuple[str, int]  # A file or a cell, and a line's number in it.
# By spelling, what each variable holds: an array's shape, or a number.
Scope = Dict[str, Any]
_MOST_STEPS = 30_000  # Beyond these, a case is too dear to be tried again and again.


class Watch:
    """A watch is what one call of the student's code has done."""

    def __init__(self, sources: Collection[str]) -> None:
        self._sources = sources
        self.scopes: dict[Line, Scope] = {}  # For each line that ran, as it first did so.
        self.codes: dict[CodeType, None] = {}  # The functions that ran.
        self.steps = 0  # The lines that ran, with repeats. Unlike a time, this never varies.
        self.emptying: Line | None = None  # The first line that left an array empty.
        self._last: dict[FrameType, tuple[Line, Scope]] = {}

    @property
    def is_too_dear(self) -> bool:
        """Returns whether the call was stopped for its length."""
        return self.steps > _MOST_STEPS

    @contextmanager
    def in_force(self) -> Iterator[None]:
        """Watches what runs inside the block."""
        sys.settrace(self._notice)
        try:
            yield
        finally:
            sys.settrace(None)

    def _notice(self, frame: FrameType, event: str, _: object) -> Any:
        code = frame.f_code
        if code.co_filename not in self._sources:
            return None
        self.codes[code] = None
        if event == "line":
            self.steps += 1
            if self.is_too_dear:
                raise Stopped
        if frame in self._last:
            line, before = self._last.pop(frame)
            if not self.emptying and _empty_arrays(_scope_of(frame)) - _empty_arrays(before):
                self.emptying = line
        line = code.co_filename, frame.f_lineno
        if event == "line" and line not in self.scopes:
            self.scopes[line] = _scope_of(frame)
            self._last[frame] = line, self.scopes[line]
        return self._notice


def _scope_of(frame: FrameType) -> Scope:
    scope: Scope = {}
    for name, value in spelled(frame.f_locals):
        if name.startswith((".", "self._")) or isinstance(value, (bool, type)):
            continue
        shape = getattr(value, "shape", None) if hasattr(value, "dtype") else None
        if isinstance(value, Integral):
            scope[name] = int(value)
        elif isinstance(value, Real) or shape == ():
            scope[name] = float(value) if isinstance(value, Real) else math.nan
        elif shape is not None or isinstance(value, list):
            scope[name] = tuple(shape or [len(value) or 1])
    return dict(sorted(scope.items(), key=lambda item: not item[0].isidentifier()))


def _empty_arrays(scope: Scope) -> set[str]:
    return {name for name, held in scope.items() if isinstance(held, tuple) and 0 in held}
