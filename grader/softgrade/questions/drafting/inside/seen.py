"""Describes a value that an example passes or gets back, without keeping its numbers."""

from __future__ import annotations

import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from types import GeneratorType
from typing import Any, Callable

import numpy as np

from ....calling.inside.libraries import LIBRARIES, library_of

_MOST_PARTS, _MOST_DEPTH = 64, 5
_SHORT_LIST = 4  # A list of up to this many whole numbers is settings, and no array.
_SAMPLE = 20_000  # Values of a large array that are looked at.
CONTAINERS = ("dict", "list", "tuple")


@dataclass(eq=False)
class Seen:
    """This records what a value was like at one moment. `kind` says which other fields it has."""

    kind: str  # array, setting, literal, object, opaque, or one of CONTAINERS
    identity: int = 0
    value: Any = None  # A setting, a literal's text, or the name of a class.
    parts: dict[Any, Seen] = field(default_factory=dict)  # For an object, its state by path.
    shape: tuple[int, ...] = ()
    dtype: str = ""
    library: str = ""  # It is "list" for nested lists of numbers.
    traits: frozenset[str] = frozenset()  # As `traits_of` names them.
    low: float = 0
    high: float = 0
    digest: int = 0  # Of the values, to tell whether they have changed.
    is_parameter: bool = False
    requires_grad: bool = False
    grad: Seen | None = None
    axes: tuple[str, ...] = ()  # Their names, if a docstring gives them.
    written: tuple[Any, ...] = ()  # A setting's values in examples that did not get that far.

    def leaves(self, path: str = "") -> Iterator[tuple[str, Seen]]:
        """Yields what it holds that is no container, each by its path, such as `['W']`."""
        if self.kind not in (*CONTAINERS, "object"):
            yield path, self
        for key, part in self.parts.items():
            yield from part.leaves(path + (key if self.kind == "object" else f"[{key!r}]"))
        if self.grad:
            yield f"{path}.grad", self.grad

    def attributes(self, is_exact: bool, path: str = "") -> Iterator[tuple[str, list[str]]]:
        """Yields each leaf's path, with the attributes on the way to it as `Class.name`.

        With `is_exact`, an object's identity stands for its class, if it has one.
        """
        owner = (is_exact and self.identity) or self.value
        yield path, []
        for key, part in self.parts.items():
            step = [f"{owner}{key}"] if self.kind == "object" and self.value else []
            inner = part.attributes(
                is_exact, path + (key if self.kind == "object" else f"[{key!r}]")
            )
            yield from ((whole, step + rest) for whole, rest in inner)

    @property
    def content(self) -> tuple[Any, ...]:
        """Returns what is equal for two leaves just when their values are."""
        return self.kind, repr(self.value), self.shape, self.digest


def describe(value: Any, name_of: Callable[[Any], str], depth: int = 0) -> Seen:
    """Describes a value that an example passed.

    `name_of` returns the name of a function or a class of the homework's, and else nothing.
    """
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, (bool, int, float, str)):
        return Seen("setting", 0, value[:2000] if isinstance(value, str) else value)
    if library := library_of(value):
        return _array(value, library, name_of)
    if _is_numbers(value):
        seen = _array(np.array(value), "numpy", name_of)
        seen.identity, seen.library = id(value), "list"
        return seen
    if text := name_of(value) or _literal(value):
        return Seen("literal", id(value), text)
    opaque = Seen("opaque", id(value), type(value).__name__)
    if depth > _MOST_DEPTH or isinstance(value, GeneratorType):
        return opaque
    if isinstance(value, (dict, list, tuple)) and len(value) <= _MOST_PARTS:
        kind = next(
            container.__name__ for container in (dict, list, tuple) if isinstance(value, container)
        )
        items = value.items() if isinstance(value, dict) else enumerate(value)
        parts = {key: describe(part, name_of, depth + 1) for key, part in items}
        return (
            Seen(kind, id(value), None, parts)
            if all(type(k) in (str, int) for k in parts)
            else opaque
        )
    if name_of(type(value)) or (not callable(value) and type(value).__module__ in _EXAMPLES):
        state = state_of(value, name_of, depth + 1)
        return Seen("object", id(value), name_of(type(value)), state)
    return opaque


_EXAMPLES: set[str] = {"__main__", "types"}  # Modules whose classes only hold an example's data.


def add_example_module(name: str) -> None:
    """Marks a module as an example, so that objects of its classes are described by their
    attributes.
    """
    _EXAMPLES.add(name)


def state_of(instance: Any, name_of: Callable[[Any], str], depth: int = 0) -> dict[str, Seen]:
    """Returns an object's attributes by their paths. A torch module's weights are among them."""
    attributes = list(getattr(instance, "__dict__", {}).items())[:_MOST_PARTS]
    if not hasattr(instance, "named_parameters"):
        return {f".{name}": describe(value, name_of, depth) for name, value in attributes}
    plain = {f".{name}": value for name, value in attributes if name[0] != "_"}
    weights = instance.state_dict(keep_vars=True) if hasattr(instance, "_modules") else {}
    named = {**plain, **{f".state_dict()[{name!r}]": weight for name, weight in weights.items()}}
    return {path: describe(value, name_of, depth) for path, value in named.items()}


def _array(value: Any, library: str, name_of: Callable[[Any], str]) -> Seen:
    dtype = str(value.dtype).rpartition(".")[2]
    if not (dtype.startswith(("float", "int", "uint", "bool")) and 0 not in value.shape):
        return Seen("opaque", id(value), f"array of {dtype} and the shape {tuple(value.shape)}")
    rows = max(1, _SAMPLE // max(1, int(np.prod(value.shape[1:]))))
    sample = LIBRARIES[library].to_numpy(value[: max(rows, 2)] if value.ndim else value)
    is_whole = sample.shape == tuple(value.shape)
    grad = value.grad if getattr(value, "is_leaf", False) else None
    return Seen(
        "array",
        id(value),
        shape=tuple(value.shape),
        dtype=dtype,
        library=library,
        traits=frozenset(traits_of(sample, is_whole)),
        low=float(sample.min()),
        high=float(sample.max()),
        digest=zlib.crc32(sample.tobytes()),
        is_parameter=type(value).__name__ == "Parameter",
        requires_grad=bool(getattr(value, "requires_grad", False)),
        grad=None if grad is None else describe(grad, name_of),
    )


def traits_of(array: Any, is_whole: bool = True) -> Iterator[str]:
    """Yields what is true of an array's values, and so may be what the task promises."""
    low, high = array.min(), array.max()
    is_matrix = array.ndim == 2 and min(array.shape) > 1
    tests: Mapping[str, Any] = {
        "constant": low == high,
        "positive": low >= 0,
        "fractions": low >= 0 and high <= 1,
        "binary": low < high and np.isin(array, (0, 1)).all(),
        "signs": low < high and np.isin(array, (-1, 1)).all(),
        "range": array.size > 2 and np.array_equal(array.ravel(), np.arange(array.size)),
        "lower": is_matrix and np.array_equal(array, np.tri(*array.shape)),
        "upper": is_matrix and np.array_equal(array, 1 - np.tri(*array.shape)),
    }
    yield from (trait for trait, holds in tests.items() if holds)
    for axis, trait in ((-1, "rows sum to 1"), (0, "columns sum to 1")):
        has_axis = array.ndim > (axis == 0) and array.shape[axis] > 1 and (is_whole or axis)
        if has_axis and 0 <= low < high and np.allclose(array.sum(axis), 1, atol=1e-3):
            yield trait
    is_symmetric = is_matrix and array.shape[0] == array.shape[1] and np.allclose(array, array.T)
    if is_symmetric and array.dtype.kind == "f" and np.isfinite(array).all():
        yield "symmetric"
        yield from ["definite"] * bool(np.linalg.eigvalsh(array.astype(float)).min() > 0)


def _is_numbers(value: Any) -> bool:
    """Returns whether it is a list of numbers, or a rectangular list of such lists."""
    if not (isinstance(value, list) and value):
        return False
    if all(isinstance(row, list) for row in value):
        flat = [item for row in value for item in row]
        return len(set(map(len, value))) == 1 and _is_numbers(flat * _SHORT_LIST)
    types = set(map(type, value))
    return types <= {int, float, np.float64} and (types != {int} or len(value) > _SHORT_LIST)


def _literal(value: Any) -> str:
    """Returns the text of a dtype or a device, which a call can spell out."""
    if isinstance(value, np.dtype) or (isinstance(value, type) and issubclass(value, np.generic)):
        return f"np.{np.dtype(value).name}"
    if type(value).__module__ == "torch" and type(value).__name__ in ("dtype", "device"):
        return "'cpu'" if type(value).__name__ == "device" else str(value)
    return ""


def flat(state: dict[str, Seen]) -> dict[str, Seen]:
    """Returns the leaves of some named values, by their paths."""
    return {path: leaf for start, seen in state.items() for path, leaf in seen.leaves(start)}


def changes(before: dict[str, Seen], after: dict[str, Seen]) -> Iterator[tuple[str, Seen]]:
    """Yields the leaves that are new or have other values, by their paths."""
    old = flat(before)
    for path, leaf in flat(after).items():
        if path not in old or old[path].content != leaf.content:
            yield path, leaf


def is_plain(seen: Seen) -> bool:
    """Returns whether a question's input can hold this value as it is."""
    is_bare = seen.kind == "setting" or (seen.kind == "array" and not seen.is_parameter)
    return is_bare or (seen.kind in CONTAINERS and all(map(is_plain, seen.parts.values())))
