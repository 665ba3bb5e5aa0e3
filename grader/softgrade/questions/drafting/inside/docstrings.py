"""Makes up a call from what a function's docstring and annotations say of its arguments."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice, product
from typing import Any

from ...key.inside.records import Unusable
from .observed import Function, Observed, Parameter
from .seen import Seen

_SHAPE = re.compile(
    r"(?i)(?:shape|size|dimensions?)\W{0,3}(?:of |is )?[(\[]([^()\[\]]*)[)\]]"
    r"|[(\[]\s*((?:[\w.*+ ]+,\s*)+[\w.*+ ]*)[)\]]"
)
_SAME_SHAPE = re.compile(r"(?i)same (?:shape|size|dimensions?) as (?:the )?`?(\w+)")
_ANNOTATED = re.compile(r"""(\w+)\[[\w.]+, ?['"]([^'"]*)['"]\]""")  # As jaxtyping writes it.
_WHOLE = re.compile(r"(?i)\b(int(eger)?s?|int64|long\w*|indices|ids|labels?)\b")
_ARRAY = re.compile(r"(?i)array|tensor|matrix|vector|any shape")
_COUNT = re.compile(r"(?i)\b(int(eger)?|number of)\b")
_REAL = re.compile(r"(?i)\b(float|scalar|real|rate|strength|number)\b")
_MOST_GUESSES = 6


def imagined(
    function: Function, functions: Sequence[Function], library: str, dtype: str
) -> Iterator[list[Observed]]:
    """Yields lists of calls that end in one of this function, for the solution to confirm."""
    steps = [*_setup(function, functions), function]
    floats = Seen("array", dtype=dtype, library=library)
    yield from _calls(steps, functions, {}, floats)
    # A docstring may give several names to one size, as to the sides of a square matrix.
    names = [
        name
        for parameter in function.parameters
        for name in (parameter.name, *axes_in(function, parameter.name))
    ]
    if len(shared := {name for name in names if names.count(name) > 1}) > 1:
        yield from _calls(steps, functions, dict.fromkeys(shared, _size(0)), floats)


def _calls(
    steps: Sequence[Function], functions: Sequence[Function], sizes: dict[str, int], floats: Seen
) -> Iterator[list[Observed]]:
    function = steps[-1]
    ways = [
        (place, parameter.name, _guesses(step, parameter, functions, sizes, floats))
        for place, step in enumerate(steps)
        for parameter in step.parameters
    ]
    for _, name, guesses in ways:  # A whole number that is named like an axis is its size.
        guesses[:] = [Seen("setting", 0, sizes[name])] if name in sizes and guesses else guesses
    ways = [way for way in ways if way[2]]
    for values in islice(product(*(guesses for _, _, guesses in ways)), _MOST_GUESSES):
        calls = [Observed(step, {}, instance=int(step.has_instance)) for step in steps]
        for (place, name, _), value in zip(ways, values):
            calls[place].arguments[name] = value
        for call in calls:
            _give_each_row_a_label(call.arguments)
            call.class_name, call.result = function.owner, Seen("unknown")
            call.defaults = frozenset(parameter.name for parameter in call.function.parameters) - {
                *call.arguments
            }
        yield calls


def _give_each_row_a_label(arguments: dict[str, Seen]) -> None:
    """Ties labels to the rows before them, where a docstring has two names for that one size."""
    arrays = [(name, seen) for name, seen in arguments.items() if seen.shape]
    for (_, rows), (name, seen) in zip(arrays, arrays[1:]):
        is_alone = sum(seen.shape[0] in other.shape for _, other in arrays) == 1
        if is_alone and len(seen.shape) == 1 and "int" in seen.dtype:
            arguments[name] = replace(seen, shape=rows.shape[:1], axes=rows.axes[:1])


def axes_in(function: Function, name: str) -> tuple[str, ...]:
    """Returns the names of a parameter's axes, if the function's docstring or header has them."""
    annotation = next(
        (parameter.annotation for parameter in function.parameters if parameter.name == name), ""
    )
    if annotated := _ANNOTATED.search(annotation):
        return tuple(annotated[2].replace("*", "").split())
    text = _paragraph(function.docstring, name)
    if same := _SAME_SHAPE.search(text):
        return axes_in(function, same[1]) if same[1] != name else ()
    if not (shape := _SHAPE.search(text)):
        return ()
    axes = [axis.strip() for axis in (shape[1] or shape[2] or "").split(",")]
    return tuple(axis for axis in axes if axis and axis != "...")


def _setup(function: Function, functions: Sequence[Function]) -> list[Function]:
    """Returns the constructor, and the methods that store what this method reads."""
    if not function.has_instance or function.name == "__init__":
        return []
    methods = [
        sibling
        for sibling in functions
        if (sibling.file, sibling.owner) == (function.file, function.owner)
    ]
    needed = {*function.reads} - {*function.stores}
    storing = (m for m in methods if needed & {*m.stores} and m is not function)
    return sorted(
        {*storing, *(function for function in methods if function.name == "__init__")},
        key=lambda method: (method.name != "__init__", method.line),
    )


def _paragraph(docstring: str, name: str) -> str:
    """Returns what a docstring says of one parameter, in any of the usual styles."""
    start = rf"(?m)^([ \t]*)(?:[-*] |:param (?:\w+ )?)?`?(?:\w+, )*{re.escape(name)}`?(?:, \w+)*"
    found = re.search(rf"{start}\s*(?::|--|- |\()(.*(?:\n\1[ \t]+(?![-*:\s]).*)*)", docstring)
    return (
        " ".join(found[0].split()[1:] if found[0].split()[0] in "-*" else found[0].split())
        if found
        else ""
    )


def _guesses(
    function: Function,
    parameter: Parameter,
    functions: Sequence[Function],
    sizes: dict[str, int],
    floats: Seen,
) -> list[Seen]:
    """Returns values to try for a parameter, or none if it is to keep its default."""
    name = parameter.name
    # One docstring often says that its inputs are "the same as" another's.
    siblings = sorted(
        (other for other in functions if other.file == function.file),
        key=lambda f: (
            f is not function,
            f.name not in function.docstring,
            abs(f.line - function.line),
        ),
    )
    siblings.append(function._replace(docstring=function.overview))
    documented = next(
        (
            function
            for function in siblings
            if axes_in(function, name) or _paragraph(function.docstring, name)
        ),
        function,
    )
    text = _paragraph(documented.docstring, name).partition(name)[2]
    axes, annotation = axes_in(documented, name), parameter.annotation
    if annotation.partition(" ")[0] not in ("int", "float", "bool", "str", "dict"):
        is_array = axes or _ARRAY.search(f"{annotation} {text[:60]}")
        if is_array and not annotation.lower().startswith(("dict", "list", "iterable", "tuple")):
            return _arrays(axes, annotation, text, sizes, floats)
    values: list[Any] = list(parameter.literals)
    with suppress(ValueError, SyntaxError):
        values += [ast.literal_eval(parameter.default)] if parameter.default else []
    if settings := [value for value in values if type(value) in (int, float, str)]:
        first = Seen("setting", 0, settings[0], written=tuple(settings[1:]))
        return [first, *[Seen("setting", 0, 2)] * (type(first.value) is int and first.value != 2)]
    if parameter.default:
        return []
    if annotation == "int" or (annotation != "float" and _COUNT.search(text)):
        return [Seen("setting", 0, 2), Seen("setting", 0, 128)]
    if annotation == "float" or _REAL.search(text):
        return [Seen("setting", 0, 1e-5 if name.lower().startswith("eps") else 0.1)]
    raise Unusable(f"its docstring gives no shape or type for `{name}`")


def _size(number: int) -> int:
    """Returns a size that can be cut into heads or groups, and equals no setting by chance."""
    return 24 * (101 + 2 * number)


def _arrays(
    axes: tuple[str, ...], annotation: str, text: str, sizes: dict[str, int], floats: Seen
) -> list[Seen]:
    is_vector = not axes and "vector" in text.lower()
    axes = axes or (("N",) if is_vector else ("N", "D"))
    shape = tuple(
        int(axis) if axis.isdigit() else sizes.setdefault(axis, _size(len(sizes))) for axis in axes
    )
    kind = annotated[1] if (annotated := _ANNOTATED.search(annotation)) else ""
    is_labels = _WHOLE.search(text) and len(axes) == 1 and not re.search(r"(?i)\bfloat", text)
    dtype, traits, high = floats.dtype, set(), 0
    if kind == "Bool" or (not kind and re.search(r"(?i)\bbool", text)):
        dtype = "bool"
    elif re.search(r"(?i)one[- ]hot", text):
        traits = {"binary", "rows sum to 1", "fractions", "positive"}
    elif re.search(r"(?i)\b0 (or|/|and) 1\b|binary|\{0, ?1\}", text) and "between" not in text:
        traits = {"binary", "fractions", "positive"}
    elif kind.startswith(("Int", "Long")) or (not kind and is_labels):
        dtype, traits, high = "int64", {"positive"}, 2
    elif re.search(r"(?i)probabilit|between 0 and 1", text):
        traits = {"fractions", "positive"} | ({"rows sum to 1"} if len(axes) > 1 else set())
    elif re.search(r"(?i)positive|non-?negative|variance|distance", text):
        traits = {"positive"}
    facts: Any = {
        "dtype": dtype,
        "library": floats.library,
        "traits": frozenset(traits),
        "high": high,
    }
    return [Seen("array", shape=shape, axes=axes, **facts)]
