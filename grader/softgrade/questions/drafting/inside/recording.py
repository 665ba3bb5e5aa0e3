"""Takes the record of a live value."""

from __future__ import annotations

import ast
import dis
import inspect
import linecache
import math
import re
import sys
import textwrap
import zlib
from collections.abc import Iterator
from itertools import islice
from types import CodeType, ModuleType
from typing import Any, Protocol

import numpy as np

from ....calling.inside.libraries import LIBRARIES, library_of
from ....calling.inside.value_types import Construction, type_of
from ...key.inside.recorded import is_whole, traits_of
from .seen import Snapshot, data_of

_MOST_PARTS, _MOST_DEPTH, _MOST_NODES = 64, 6, 500
_SHORT_LIST = 4  # A list of up to this many whole numbers is settings, and no array.
_MOST_SETTINGS, _MOST_ITEMS, _LONGEST_TEXT = 12, 200, 40_000
_MOST_VALUES, _FEW_VALUES, _FEWEST_ROWS = 20_000, 1000, 16  # Of one array.
_ROOM = 1_500_000  # Values of one file's examples. After that, only few are kept of each array.
_SCALARS = (bool, int, float, str, type(None))


class Course(Protocol):
    """This is what a recorder has to know of the course's code."""

    def name_of(self, value: Any) -> str:
        """Returns the name of a function or a class that students have, or else nothing."""

    def may_be_shown(self, code: CodeType) -> bool:
        """Returns whether some code is an example's, and no part of the solution."""

    def statement_of(self, value: Any) -> Construction | None:
        """Returns how an example's own statement made a library's object, if it did."""


class Recorder:
    """Records values, each within a bound on its size."""

    def __init__(self, course: Course) -> None:
        self._course, self._room = course, _ROOM
        self._nodes, self._keeps_values = 0, True
        self._alive: list[Any] = []

    def record(self, values: dict[str, Any], keeps_values: bool = True) -> dict[str, Snapshot]:
        """Records some named values. Without `keeps_values`, an array has only its digest."""
        self._nodes, self._keeps_values = 0, keeps_values
        return {name: self._seen(value, 0) for name, value in values.items()}

    def state_of(self, instance: Any, keeps_values: bool = True) -> dict[str, Snapshot]:
        """Records an object's attributes by their paths."""
        return self.record(_attributes(instance), keeps_values)

    def _seen(self, value: Any, depth: int) -> Snapshot:
        try:
            return self._by_its_kind(value, depth)
        except Exception:  # To look at a value runs its code, and must not break the example.
            return Snapshot("opaque", id(value), type(value).__name__)

    def _by_its_kind(self, value: Any, depth: int) -> Snapshot:
        self._nodes += 1
        value = value.item() if isinstance(value, np.generic) else value
        if isinstance(value, _SCALARS):
            return Snapshot(
                "setting", 0, value[:_LONGEST_TEXT] if isinstance(value, str) else value
            )
        opaque = Snapshot("opaque", id(value), type(value).__name__)
        if depth > _MOST_DEPTH or self._nodes > _MOST_NODES:
            return opaque
        if kind := type_of(value):
            return self._made(value, kind.making(value), depth)
        if library := library_of(value):
            return self._array(value, library)
        if text := self._course.name_of(value) or _literal(value):
            return Snapshot("literal", id(value), text)
        if isinstance(value, (dict, list, tuple, set, frozenset, bytes, range)):
            return self._container(value, depth) or opaque
        if making := _inlined(value, self._course) or self._course.statement_of(value):
            return self._made(value, making, depth)
        name = self._course.name_of(type(value))
        if name or (hasattr(value, "__dict__") and not callable(value) and _is_a_bag(value)):
            parts = {path: self._seen(part, depth + 1) for path, part in _attributes(value).items()}
            return Snapshot("object", id(value), name, parts)
        return opaque

    def _made(self, value: Any, making: Construction, depth: int) -> Snapshot:
        parts = {name: self._seen(part, depth + 1) for name, part in making.parts.items()}
        self._alive.append(making.parts)  # Or another value could take the identity of a part.
        expression = making.expression
        if making.maker:
            parts["maker"] = Snapshot("literal", 0, making.maker.__name__)
            if "." in making.maker.__module__ and not self._course.name_of(making.maker):
                expression = f"({expression.partition('(')[2][:-1]},)"  # It is a library's.
                del parts["maker"]
        setup = tuple(filter(None, making.setup))
        return Snapshot("made", id(value), expression, parts, setup=setup)

    def _container(self, value: Any, depth: int) -> Snapshot | None:
        if _is_numbers(value):
            seen = self._array(np.array(value), "numpy")
            seen.identity, seen.library = id(value), "list"
            return seen
        is_small = isinstance(value, (dict, list, tuple)) and len(value) <= _MOST_PARTS
        items = (
            list(value.items() if isinstance(value, dict) else enumerate(value)) if is_small else []
        )
        has_keys = is_small and all(type(key) in (str, int) for key, _ in items)
        are_settings = len(items) <= _MOST_SETTINGS and all(
            isinstance(part, _SCALARS) and (isinstance(key, str) or not isinstance(part, str))
            for key, part in items
        )
        if not (has_keys and are_settings) or _is_a_lookup(value):
            plain = _as_builtins(value[:_MOST_ITEMS] if isinstance(value, list) else value, [5000])
            if len(repr(plain)) <= _LONGEST_TEXT and (data := data_of(plain)):
                data.identity = id(value)
                return data
        if not has_keys:
            return None
        kind = next(kind.__name__ for kind in (dict, list, tuple) if isinstance(value, kind))
        return Snapshot(kind, id(value), None, {key: self._seen(p, depth + 1) for key, p in items})

    def _array(self, value: Any, library: str) -> Snapshot:
        dtype, shape = str(value.dtype).rpartition(".")[2], tuple(value.shape)
        if not (dtype.startswith(("float", "int", "uint", "bool")) and all(shape)):
            return Snapshot("opaque", id(value), f"array of {dtype} and the shape {shape}")
        most = _MOST_VALUES if self._room > 0 else _FEW_VALUES
        corner = np.array(LIBRARIES[library].to_numpy(value[_corner(shape, most)]))
        seen = Snapshot("array", id(value), shape=shape, dtype=dtype, library=library)
        seen.digest = zlib.crc32(corner.tobytes()) + 1
        seen.is_parameter = type(value).__name__ == "Parameter"
        seen.requires_grad = bool(getattr(value, "requires_grad", False))
        if getattr(value, "is_leaf", False) and value.grad is not None:
            seen.grad = self._array(value.grad, library)
        if self._keeps_values:
            seen.is_free = looks_free(corner)
            if not (seen.is_free and corner.size > _FEW_VALUES):
                seen.value, self._room = corner, self._room - corner.size
        return seen


def looks_free(array: Any) -> bool:
    """Returns whether an array could be free draws: real, of both signs, and with no pattern."""
    if array.dtype.kind != "f" or not np.isfinite(array).all() or not array.min() < 0 < array.max():
        return False
    distinct, zeros = len(np.unique(array)), int((array == 0).sum())
    if is_whole(array) and (abs(array).max() == 1 or 2 * distinct <= array.size):
        return False
    if zeros > max(1, array.size // 10) or 10 * distinct < min(array.size, 200):
        return False
    steps = np.diff(array.ravel())
    if np.allclose(steps, steps[0], rtol=1e-3):  # Examples make such arrays with linspace.
        return True
    patterns = ["symmetric", "triangular", "has the length 1"]
    patterns += ["is sorted"] if array.size > 5 else []
    return not any(trait.startswith(tuple(patterns)) for trait in traits_of(array))


def _corner(shape: tuple[int, ...], most: int) -> Any:
    """Returns the slices of the first rows, and if those are too large, of their first entries."""
    lengths = list(shape)
    for axis in sorted(range(len(shape)), key=lambda axis: (axis > 0, -shape[axis])):
        others = math.prod(lengths) // lengths[axis]
        lengths[axis] = min(lengths[axis], max(most // others, _FEWEST_ROWS))
    return tuple(slice(length) for length in lengths) or ...


def _is_a_lookup(value: Any) -> bool:
    """Returns whether a dict numbers its keys, as a vocabulary does. Such ids must not vary."""
    if not (isinstance(value, dict) and value and all(type(id) is int for id in value.values())):
        return False
    ids = list(value.values())
    # Two settings in any order, such as a stride of 1 and a pad of 0, would look like that.
    return (sorted(ids) if len(ids) > 2 else ids) == list(range(len(ids)))


def _attributes(instance: Any) -> dict[str, Any]:
    """Returns an object's attributes by their paths. A torch module's weights are among them."""
    attributes = list(getattr(instance, "__dict__", {}).items())[:_MOST_PARTS]
    if not hasattr(type(instance), "state_dict") or not hasattr(type(instance), "named_parameters"):
        return {f".{name}": value for name, value in attributes}
    plain = {f".{name}": value for name, value in attributes if name[0] != "_"}
    weights = instance.state_dict(keep_vars=True) if "_modules" in vars(instance) else {}
    return {**plain, **{f".state_dict()[{name!r}]": weight for name, weight in weights.items()}}


def _is_a_bag(value: Any) -> bool:
    """Returns whether an object only holds attributes, so that a namespace can stand for it."""
    members = (member for base in type(value).__mro__[:-1] for member in vars(base).items())
    is_namespace = type(value).__name__ in ("SimpleNamespace", "Namespace")
    return is_namespace or not any(callable(m) and name != "__init__" for name, m in members)


def _is_numbers(value: Any) -> bool:
    """Returns whether it is a list of numbers, or a rectangular list of such lists."""
    if not (isinstance(value, list) and value):
        return False
    if all(isinstance(row, list) for row in value):
        flat = [item for row in value for item in row]
        return len(set(map(len, value))) == 1 and _is_numbers(flat * (_SHORT_LIST + 1))
    types = set(map(type, value))
    return types <= {int, float, np.float64, np.int64} and (
        types != {int} or len(value) > _SHORT_LIST
    )


def _as_builtins(value: Any, room: list[int]) -> Any:
    """Returns the value with Python's own numbers. What is no plain data becomes an object."""
    room[0] -= 1
    value = value.item() if isinstance(value, np.generic) else value
    if room[0] < 0 or type_of(value):
        return object()
    if isinstance(value, dict):
        pairs = islice(value.items(), room[0] + 1)
        return {_as_builtins(key, room): _as_builtins(part, room) for key, part in pairs}
    if isinstance(value, (list, tuple, set, range)):
        kind = next((kind for kind in (tuple, set) if isinstance(value, kind)), list)
        return kind(_as_builtins(part, room) for part in islice(value, room[0] + 1))
    return value if isinstance(value, (*_SCALARS, bytes)) else object()


def _literal(value: Any) -> str:
    """Returns the text of a dtype, a device or a library's function, which a call can spell out."""
    if isinstance(value, np.dtype) or (isinstance(value, type) and issubclass(value, np.generic)):
        return f"np.{np.dtype(value).name}"
    if type(value).__module__ == "torch" and type(value).__name__ in ("dtype", "device"):
        return "'cpu'" if type(value).__name__ == "device" else str(value)
    name = getattr(value, "__name__", "") if callable(value) else ""
    homes = {"np": "numpy", "torch": "torch", "torch.nn": "torch.nn", "": "builtins"}
    homes.update({module: module for module in ("torch.nn.functional", "torch.optim")})
    for spelled, module in homes.items() if isinstance(name, str) and name else ():
        if getattr(sys.modules.get(module), name, None) is value:
            return f"({name})" if not spelled else f"{spelled}.{name}"
    return ""


def _inlined(function: Any, course: Course) -> Construction | None:
    """Returns an example's own function as its source, with what it reads as the parts."""
    if not (inspect.isfunction(function) and course.may_be_shown(code := function.__code__)):
        return None
    if not (source := _source_of(code)):
        return None
    cells = zip(code.co_freevars, function.__closure__ or ())
    read = {
        name: function.__globals__[name] for name in _names_in(code) if name in function.__globals__
    }
    read.update({name: cell.cell_contents for name, cell in cells})
    modules = {name: value for name, value in read.items() if isinstance(value, ModuleType)}
    imports = [import_line(name, module) for name, module in modules.items()]
    parts = {
        name: value for name, value in read.items() if name not in modules and value is not function
    }
    source = source.replace("{", "{{").replace("}", "}}")
    for name in parts:
        source = re.sub(rf"(?<![\w.'\"]){name}\b(?!=[^=])", f"{{{name}}}", source)
    if code.co_name == "<lambda>":
        return Construction(source, parts, tuple(imports))
    return Construction(code.co_name, parts, (*imports, source))


def import_line(name: str, module: ModuleType) -> str:
    """Returns the line that binds a module to this name, unless every call has it already."""
    if (name, module.__name__) in (("np", "numpy"), ("torch", "torch")):
        return ""
    return f"import {name}" if name == module.__name__ else f"import {module.__name__} as {name}"


def _names_in(code: CodeType) -> Iterator[str]:
    steps = dis.get_instructions(code)
    yield from (step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"))
    for inner in (constant for constant in code.co_consts if isinstance(constant, CodeType)):
        yield from _names_in(inner)


def _source_of(code: CodeType) -> str:
    lines = linecache.getlines(code.co_filename)
    text = "".join("\n" if line.lstrip()[:1] in ("%", "!") else line for line in lines)
    try:
        nodes = list(ast.walk(ast.parse(text)))
    except (SyntaxError, ValueError):
        return ""
    found = [
        node
        for node in nodes
        if isinstance(node, (ast.Lambda, ast.FunctionDef))
        and (getattr(node, "name", "<lambda>"), node.lineno) == (code.co_name, code.co_firstlineno)
    ]
    if len(found) != 1:  # Two on one line cannot be told apart.
        return ""
    source = ast.get_source_segment(text, found[0], padded=code.co_name != "<lambda>") or ""
    return " ".join(source.split()) if code.co_name == "<lambda>" else textwrap.dedent(source)
