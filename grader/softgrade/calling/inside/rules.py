"""Watches a call for what its question forbids: loops, a library, or one function of a library.

Only lines of the student's that run are looked at, and names are followed to what they hold. So an
alias makes no difference, and nor does a loop in code that the call never reaches.
"""

from __future__ import annotations

import builtins
import dis
import inspect
import linecache
import re
import sys
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from importlib import import_module
from types import CodeType, FrameType, ModuleType
from typing import Any, NamedTuple

from .authorship import is_students
from .libraries import LIBRARIES

LOOPS = "loops"
_MOST_STEPS = 3000  # Lines of one function that are watched, so that training keeps its speed.
_LOADS_A_NAME = re.compile(r"LOAD_(GLOBAL|NAME|FAST|DEREF)|STORE_FAST_LOAD")
_MISSING = object()


class Breach(NamedTuple):
    """A breach is a rule that the student's code has broken.

    Where no line does so, the file is empty.
    """

    rule: str
    file: str = ""
    line: int = 0
    code: str = ""


def resolve(rule: str) -> Any:
    """Returns the module, class or function that a rule names, and imports it if need be.

    Raises ImportError if its library is not installed, and AttributeError if that lacks it.
    """
    first, *rest = _full_name(rule).split(".")
    found = getattr(builtins, first, None) or import_module(first)
    for name in rest:
        with suppress(ImportError, AttributeError):
            import_module(f"{found.__name__}.{name}")
        found = getattr(found, name)
    return found


def _full_name(rule: str) -> str:
    first, dot, rest = rule.partition(".")
    return next((n for n, lib in LIBRARIES.items() if lib.alias == first), first) + dot + rest


class _Ban:
    """A ban is one rule about a library.

    It imports nothing, since what is not imported is not used.
    """

    def __init__(self, rule: str) -> None:
        self.rule, self._name = rule, _full_name(rule)
        self._package, _, member = self._name.partition(".")
        module, library = sys.modules.get(self._package), LIBRARIES.get(self._package)
        # An array's method is another way to call the library's function of that name.
        has_method = library and hasattr(getattr(module, library.array_type, None), member)
        self.method = member if member and has_method else ""

    def covers(self, value: Any) -> bool:
        """Returns whether the value is the forbidden thing, or belongs to it."""
        if isinstance(value, ModuleType):
            return self._is_inside(value.__name__)
        if not callable(value):
            return False
        if value is self._target() or self._is_inside(home := _home_of(value)):
            return True
        # Compiled functions name another module than the one that offers them, or none.
        is_compiled = not (inspect.isfunction(value) or inspect.isclass(value))
        is_anothers = home.partition(".")[0] not in ("", self._package)
        return is_compiled and not is_anothers and self._offers(value)

    def covers_frame(self, frame: FrameType) -> bool:
        """Returns whether the frame runs the forbidden function or library."""
        code = getattr(inspect.unwrap(self._target()), "__code__", None)
        return frame.f_code is code or self._is_inside(str(frame.f_globals.get("__name__")))

    def _is_inside(self, module: str) -> bool:
        return f"{module}.".startswith(f"{self._name}.")

    def _target(self) -> Any:
        module, _, name = self._name.rpartition(".")
        return getattr(sys.modules.get(module or "builtins"), "__dict__", {}).get(name, _MISSING)

    def _offers(self, function: Any) -> bool:
        name = str(getattr(function, "__name__", ""))
        if self._name != "numpy" and vars(sys.modules["numpy"]).get(name) is function:
            return False  # Other libraries import NumPy's functions, and do not offer them.
        modules = [vars(m) for n, m in list(sys.modules.items()) if m and self._is_inside(n)]
        return any(
            names.get(name) is function and name in names.get("__all__", names) for names in modules
        )


def _home_of(function: Any) -> str:
    return str(getattr(function, "__module__", "") or "")


class _Line(NamedTuple):
    """This is what the bytecode of one line does."""

    has_loop: bool
    chains: list[list[str]]  # Each is a variable with its attributes. "" stands for any result.


@lru_cache(maxsize=None)
def _lines_of(code: CodeType, file: str) -> dict[int, _Line]:
    """Reads the bytecode, since a notebook's cell need not be valid Python as a whole."""
    lines: dict[int, _Line] = {}
    starts, number, chain = dict(dis.findlinestarts(code)), code.co_firstlineno, [""]
    for step in dis.get_instructions(code):
        number = starts.get(step.offset) or number
        is_while = re.match(r"\s*while\b", linecache.getline(file, number))
        line = lines.setdefault(number, _Line(bool(is_while), []))
        if step.opname == "FOR_ITER":
            lines[number] = line._replace(has_loop=True)
        if step.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            line.chains.append(chain := [*chain, step.argval])
        elif _LOADS_A_NAME.match(step.opname):
            for name in step.argval if isinstance(step.argval, tuple) else [step.argval]:
                line.chains.append(chain := [name])
        elif step.opname != "EXTENDED_ARG":
            chain = [""]
    return lines


class _Watcher:
    """A watcher is a trace function that keeps the first breach."""

    def __init__(self, rules: Sequence[str], support: Collection[str]) -> None:
        self.breaches: list[Breach] = []
        self._bans = [_Ban(rule) for rule in rules if rule != LOOPS]
        self._bans_loops, self._support = LOOPS in rules, tuple(f"/{name}" for name in support)
        self._steps: Counter[CodeType] = Counter()
        self._seen: set[tuple[CodeType, int]] = set()

    def look_at_names(self, values: Sequence[Any]) -> None:
        """Notes a graded name that simply holds a forbidden function."""
        self.breaches += (
            Breach(ban.rule) for ban in self._bans for v in values if ban.covers(_bare(v))
        )

    def __call__(self, frame: FrameType, event: str, _: object) -> Any:
        code = frame.f_code
        if self.breaches or self._steps[code] > _MOST_STEPS:
            return None
        if event == "call" and not self._is_students(frame):
            if frame.f_back and self._is_students(frame.f_back):
                self._steps[code] = _MOST_STEPS + 1  # One look at a library's function is enough.
                self._note(
                    [ban.rule for ban in self._bans if ban.covers_frame(frame)], frame.f_back
                )
            return None
        self._steps[code] += 1
        if event == "line" and (code, frame.f_lineno) not in self._seen:
            self._seen.add((code, frame.f_lineno))
            self._note(list(self._broken_on_its_line(frame)), frame)
        return self

    def _is_students(self, frame: FrameType) -> bool:
        file = frame.f_code.co_filename
        if file == "<string>":  # As `exec` and `eval` compile it.
            return frame.f_back is not None and self._is_students(frame.f_back)
        return is_students(file) and not f"/{file}".replace("\\", "/").endswith(self._support)

    def _note(self, rules: Sequence[str], frame: Any) -> None:
        while frame.f_code.co_filename == "<string>":
            frame = frame.f_back
        file, number = frame.f_code.co_filename, frame.f_lineno
        code = linecache.getline(file, number).strip()[:300]
        self.breaches += (Breach(rule, file, number, code) for rule in rules)

    def _broken_on_its_line(self, frame: FrameType) -> Iterator[str]:
        line = _lines_of(frame.f_code, frame.f_code.co_filename).get(frame.f_lineno)
        if line and line.has_loop and self._bans_loops:
            yield LOOPS
        names = {**frame.f_builtins, **frame.f_globals, **frame.f_locals} if self._bans else {}
        for *path, last in line.chains if line and self._bans else ():
            holder = _look_up(path, names)
            value = _bare(_look_up([*path, last], names))
            is_of_an_array = path and (holder is _MISSING or hasattr(type(holder), "shape"))
            for ban in self._bans:
                if ban.covers(value) or (is_of_an_array and last == ban.method):
                    yield ban.rule


def _look_up(path: Sequence[str], names: Mapping[str, Any]) -> Any:
    """Follows a dotted name without running any property of the student's."""
    value = names.get(path[0], _MISSING) if path else _MISSING
    for name in path[1:]:
        value = inspect.getattr_static(value, name, _MISSING)
    return value


def _bare(function: Any) -> Any:
    """Returns the function that a `partial` or an `np.vectorize` wraps."""
    if isinstance(function, partial):
        return _bare(function.func)
    return inspect.getattr_static(function, "pyfunc", function)


@contextmanager
def watching(
    rules: Sequence[str], support: Collection[str], graded: Sequence[Any]
) -> Iterator[list[Breach]]:
    """Yields a list that, after the block, has the first breach of `rules` if there was any.

    The files in `support` are the course's, and may do as they like. `graded` is what is called.
    """
    watcher, tracer = _Watcher(rules, support), sys.gettrace()
    watcher.look_at_names(graded)
    sys.settrace(watcher)
    try:
        yield watcher.breaches
    finally:
        sys.settrace(tracer)
