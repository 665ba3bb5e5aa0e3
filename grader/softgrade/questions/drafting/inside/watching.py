"""Records the calls that examples make of the homework's functions."""

from __future__ import annotations

import ast
import dis
import inspect
import os
import sys
import time
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from types import CodeType, FrameType, ModuleType
from typing import Any

from ....calling.inside.libraries import library_of
from ....calling.inside.loader import Loader
from ....calling.inside.timing import Stopped
from ....calling.inside.value_types import Construction
from .observed import Function, ObservedCall
from .recording import Recorder, import_line
from .seen import Snapshot

_MOST_CALLS = 60  # Of one function.
_MOST_FROM_ONE_LINE = 3  # Or a loop would use them up before the call whose cache is used.
_MOST_OF_SCALARS = 40  # From one line. A table of values has no other way to show its cases.
_ENOUGH = 400  # Calls in one statement that show nothing new, as in a numerical gradient.
_PATIENCE = 1.5  # Seconds without a new call, after which those end the statement.


class Enough(Stopped):
    """Ends a statement that only repeats its calls."""


class Watcher:
    """A watcher is a tracer that records calls. Start it again after each statement."""

    def __init__(
        self, functions: Sequence[Function], loader: Loader, secret: Collection[tuple[str, int]]
    ) -> None:
        """`secret` are the solution's own lines, which no question may repeat."""
        self._loader, self._secret, self._recorder = loader, secret, Recorder(self)
        self._globals: dict[str, Any] = {}  # Of the example that made the last call.
        self._unsent: list[ObservedCall] = []
        self._functions = {(function.source, function.line): function for function in functions}
        self._root = loader.root
        self._by_code: dict[CodeType, Function | None] = {}
        self._counts: Counter[object] = Counter()
        # For each object, whether a call of each of its methods was recorded.
        self._methods: dict[int, dict[str, bool]] = {}
        self._open: list[tuple[FrameType, Function, int]] = []
        self._held: dict[int, dict[str, Any]] = {}  # Each instance's constructor's arguments.
        self._alive: list[Any] = []  # Or a new object could take the identity of an old one.
        self._repeats = self._serial = 0
        self._last_news = 0.0
        self._watched_classes: set[type] = set()
        # Those that outside code reads or sets, as `Class.name` and by the instance's identity.
        self.attributes: set[str] = set()

    def start(self) -> None:
        """Starts tracing. An exception in a tracer, as when time is up, has switched it off."""
        self._open.clear()
        self._repeats, self._last_news = 0, time.process_time()
        sys.settrace(self._on_call)

    def take(self) -> list[ObservedCall]:
        """Returns the calls that are new, or of which more is known, since this was last asked."""
        calls, self._unsent = self._unsent, []
        return calls

    def _function_of(self, code: CodeType) -> Function | None:
        if code not in self._by_code:
            found = self._functions.get((self._relative(code.co_filename), code.co_firstlineno))
            is_it = found and code.co_name in (found.name, "<lambda>")
            self._by_code[code] = found if is_it else None
        return self._by_code[code]

    def _relative(self, file: str) -> str:
        is_inside = file.startswith(self._root)
        return os.path.relpath(file, self._root).replace(os.sep, "/") if is_inside else file

    def name_of(self, value: Any) -> str:
        """Returns the name of a function or a class that students have, or else nothing."""
        if isinstance(value, type):
            members = (member for base in value.__mro__[:-1] for member in vars(base).values())
            codes = (getattr(getattr(m, "__func__", m), "__code__", None) for m in members)
            found = (self._function_of(code) for code in codes if isinstance(code, CodeType))
            return value.__name__ if any(one and one.is_shipped for one in found) else ""
        function = self._function_of(value.__code__) if inspect.isfunction(value) else None
        return function.title if function and function.is_shipped else ""

    def may_be_shown(self, code: CodeType) -> bool:
        """Returns whether some code is an example's, and no part of the solution."""
        file = self._relative(code.co_filename)
        lines = {(file, line) for _, line in dis.findlinestarts(code)}
        return not os.path.isabs(file) and lines.isdisjoint(self._secret)

    def statement_of(self, value: Any) -> Construction | None:
        """Returns the example's statement that made an object from libraries and constants."""
        names = {name for name, held in self._globals.items() if held is value}
        steps = (step for steps in self._loader.files.values() for step in steps)
        for step in steps if names and not self.name_of(type(value)) else ():
            is_its = (
                step.binds[-1:]
                and step.binds[-1] in names
                and (step.source, step.line) not in self._secret
            )
            name, _, text = (part.strip() for part in step.text.partition("="))
            if is_its and name in names:
                read = {n.id for n in ast.walk(ast.parse(text)) if isinstance(n, ast.Name)}
                if all(isinstance(self._globals.get(name), ModuleType) for name in read):
                    imports = tuple(import_line(name, self._globals[name]) for name in sorted(read))
                    return Construction(text.replace("{", "{{").replace("}", "}}"), {}, imports)
        return None

    def _describe(self, values: dict[str, Any], keeps_values: bool = True) -> dict[str, Snapshot]:
        self._alive.append(values)
        self._alive += (list(v.values()) for v in values.values() if isinstance(v, dict))
        return self._recorder.record(values, keeps_values)

    def _on_call(self, frame: FrameType, event: str, _: object) -> Any:
        function = self._function_of(frame.f_code)
        if not (function and function.is_shipped and frame.f_back):
            return None
        frame.f_trace_lines = False
        self._serial += 1
        outer, variables = self._open[-1] if self._open else None, frame.f_locals
        self._open.append((frame, function, self._serial))
        arguments = {
            parameter.name: variables.get(parameter.name) for parameter in function.parameters
        }
        instance = variables.get(frame.f_code.co_varnames[0]) if function.has_instance else None
        is_inner = any(  # Such as a base class's constructor, which the outer call makes again.
            other.has_instance and inner.f_locals.get(inner.f_code.co_varnames[0]) is instance
            for inner, other, _ in self._open[:-1]
        )
        is_scalar = all(isinstance(argument, (int, float)) for argument in arguments.values())
        callers = [serial for _, other, serial in self._open[:-1] if other.is_task]
        site = frame.f_code, *self._site_of(frame)
        if function.name == "__init__":
            self._methods.pop(id(instance), None)  # An object that is gone had this identity.
        methods = self._methods.setdefault(id(instance), {}) if function.has_instance else {}
        if not all(is_kept for other, is_kept in methods.items() if other != function.title):
            return self._on_return(None, {}, None)  # What it may build on could not be replayed.
        self._counts[site] += 1
        most = _MOST_OF_SCALARS if is_scalar and not instance else _MOST_FROM_ONE_LINE
        if self._counts[site] > most or self._counts[frame.f_code] >= _MOST_CALLS:
            self._repeats += not callers
            if self._repeats > _ENOUGH and time.process_time() > self._last_news + _PATIENCE:
                raise Enough
            if function.is_task and function.stores and function.name != "__init__":
                methods.setdefault(function.title, False)
            return self._on_return(None, {}, None)
        self._counts[frame.f_code] += 1
        methods[function.title] = True
        self._last_news = time.process_time()
        self._globals = self._globals if outer else frame.f_back.f_globals
        call = ObservedCall(
            function, self._describe(arguments), _defaults(function, arguments, frame.f_globals)
        )
        call.caller = callers[-1] if callers else outer[2] if is_inner and outer else 0
        call.is_direct, call.is_inner = not (callers or is_inner), is_inner
        if instance is not None:
            self._alive.append(instance)
            self._note_attributes_of(type(instance))
            if function.name == "__init__" and not is_inner:
                self._held[id(instance)] = arguments
            call.instance, call.class_name = id(instance), type(instance).__name__
            call.class_identity = id(type(instance))
            call.is_discarded = _discards_its_result(frame.f_back)
            call.is_module = hasattr(type(instance), "named_parameters") and callable(instance)
            call.state = self._recorder.state_of(instance)
            call.held = self._describe(self._held.get(id(instance), {}))
        return self._on_return(call, arguments, instance)

    def _note_attributes_of(self, owner: Any) -> None:
        """Has the class note each attribute that the homework uses from outside its instances."""
        if owner in self._watched_classes:
            return
        self._watched_classes.add(owner)

        def noting(method: Any) -> Any:
            def access(instance: Any, name: str, *value: Any) -> Any:
                frame = sys._getframe(1)
                if not os.path.isabs(self._relative((code := frame.f_code).co_filename)):
                    is_inside = "self" in (*code.co_varnames[:1], *code.co_freevars)
                    if not (is_inside and frame.f_locals.get("self") is instance):
                        owners = type(instance).__name__, id(instance)
                        self.attributes.update(f"{owner}.{name}" for owner in owners)
                return method(instance, name, *value)

            return access

        with suppress(TypeError):  # A built-in class cannot be changed.
            owner.__getattribute__ = noting(owner.__getattribute__)
            owner.__setattr__ = noting(owner.__setattr__)

    def _site_of(self, frame: FrameType) -> tuple[CodeType, int]:
        """Returns the line that made the call, past library code such as `Module.__call__`."""
        caller = frame.f_back
        while caller and caller.f_back and os.path.isabs(self._relative(caller.f_code.co_filename)):
            caller = caller.f_back
        assert caller
        return caller.f_code, caller.f_lineno

    def _on_return(
        self, call: ObservedCall | None, arguments: dict[str, Any], instance: Any
    ) -> Any:
        error = ""

        def trace(frame: FrameType, event: str, value: Any) -> Any:
            nonlocal error
            if event == "exception":
                where = f"{self._relative(frame.f_code.co_filename)}, line {frame.f_lineno}"
                error = f"{value[0].__name__}: {value[1]}"[:300] + f" ({where})"
                frame.f_trace_lines = True  # If another line runs, the exception was caught.
            elif event == "line":
                error, frame.f_trace_lines = "", False
            else:
                self._open[-1:] = []
                if call:
                    call.error = error
                    self._finish(call, arguments, instance, value)
            return trace

        return trace

    def _finish(
        self, call: ObservedCall, arguments: dict[str, Any], instance: Any, value: Any
    ) -> None:
        call.result = self._describe({"": value}, keeps_values=False)[""]
        call.after = self._describe(arguments, keeps_values=False)
        if instance is not None:
            held = self._held.get(id(instance), {})
            for name in (n for n, value in held.items() if inspect.isgenerator(value)):
                # An optimiser has used up the generator of its parameters.
                groups = getattr(instance, "param_groups", ())
                held[name] = [
                    parameter for group in groups for parameter in group["params"]
                ] or held[name]
            call.new_state = self._recorder.state_of(instance, keeps_values=False)
            call.new_held = self._describe(held, keeps_values=False)
        for part in value if isinstance(value, tuple) else [value]:
            if library_of(part) == "torch" and part.requires_grad and part.grad_fn:
                part.register_hook(lambda _: self._differentiated(call))
        self._serial += 1
        call.serial = self._serial
        self._unsent.append(call)

    def _differentiated(self, call: ObservedCall) -> None:
        if not call.has_gradient:
            call.has_gradient = True
            self._unsent.append(call)


def _discards_its_result(caller: FrameType) -> bool:
    rest = (
        instruction
        for instruction in dis.get_instructions(caller.f_code)
        if instruction.offset > caller.f_lasti
    )
    return next(rest).opname == "POP_TOP"


def _defaults(
    function: Function, arguments: dict[str, Any], names: dict[str, Any]
) -> frozenset[str]:
    """Returns the parameters whose values are spelled as their defaults are."""

    def is_default(text: str, value: Any) -> bool:
        try:
            default = eval(text, dict(names))
        except Exception:
            return callable(value) or not hasattr(value, "shape")
        is_comparable = type(default) is type(value) and not hasattr(value, "__array__")
        return default is value or (is_comparable and repr(default) == repr(value))

    defaulted = (parameter for parameter in function.parameters if parameter.default)
    return frozenset(
        parameter.name
        for parameter in defaulted
        if is_default(parameter.default, arguments[parameter.name])
    )
