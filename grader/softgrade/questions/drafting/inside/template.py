"""Writes the inputs of one recorded call as expressions, with those sizes and settings left open
that have been found to be free.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any

import numpy as np

from ....calling.inside.values import packed
from ...key.inside.recorded import chosen_rows, is_whole, labels_in, taken
from ...key.inside.records import Unusable
from .listing import container
from .seen import CONTAINERS, Snapshot, flat

LARGE = 24  # A longer axis is shrunk if it can be. So many rows of it are stored.
_LETTERS = "NDMKCHWTFE"
_LONGEST_SPELLED = 40


@dataclass(eq=False)
class Size:
    """A size is the axes, and the whole numbers, that were equal in every example."""

    real: int
    axes: list[tuple[str, int]] = field(default_factory=list)
    numbers: list[str] = field(default_factory=list)
    formula: tuple[str, Sequence[Size]] | None = None  # How it followed from others in all of them.


@dataclass(frozen=True)
class Template:
    """A template is one recorded call, and all that varies in it."""

    inputs: Mapping[str, Snapshot]
    sizes: Sequence[Size]
    letters: Sequence[str]  # Those that no variable of the call has taken.
    makers: Mapping[str, str]  # By path, `array` or `positive`. Any other array is recorded.
    choices: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)
    ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    free: tuple[Size, ...] = ()
    untied: tuple[Size, ...] = ()  # Their whole numbers were equal to their axes by chance.
    counts: tuple[str, ...] = ()  # The settings that sizes have to exceed, or be multiples of.
    is_split: bool = False  # An axis may be cut into equal parts.
    is_ordered: bool = False  # The largest size has to stay so, as for solving a system.
    of_constructors: frozenset[str] = frozenset()
    exact: frozenset[str] = frozenset()  # Settings that follow from each other, so none may vary.

    @property
    def leaves(self) -> dict[str, Snapshot]:
        """Returns each array and each setting by its path."""
        found = flat(dict(self.inputs))
        return {path: leaf for path, leaf in found.items() if not path.endswith(".grad")}

    def size_of(self, path: str) -> Size | None:
        """Returns the size that a whole number stands for, if it stands for one."""
        return next((s for s in self.sizes if path in s.numbers and s not in self.untied), None)

    def values_of(self, path: str) -> tuple[Any, ...]:
        """Returns the values that a setting takes."""
        return self.choices.get(path) or (self.leaves[path].value,)

    def with_choice(self, path: str, *values: Any) -> Template:
        """Returns the template with these values for one setting."""
        return replace(self, choices={**self.choices, path: values})

    def written(self) -> tuple[dict[str, str], dict[str, list[Any]]]:
        """Returns each input's expression, and the recorded values that those ask for."""
        writer = _Writer(self)
        return {
            name: writer.expression(name, seen) for name, seen in self.inputs.items()
        }, writer.stored


def spare_letters(is_taken: Any) -> list[str]:
    """Returns the letters that can stand for sizes in a call."""
    return [letter for letter in _LETTERS if not is_taken(letter)]


def largest_label(seen: Snapshot) -> int:
    """Returns the largest entry of an array that could hold indices, and otherwise 0."""
    values = seen.value
    if seen.kind != "array" or values is None or not is_whole(values) or not values.min() >= 0:
        return 0
    is_a_column = values.size == max(values.shape, default=1)
    holds_ids = seen.dtype.startswith("int")  # An unsigned table holds an image's pixels.
    return int(values.max()) if np.isfinite(values).all() and (is_a_column or holds_ids) else 0


class _Writer:
    """Writes one template."""

    def __init__(self, template: Template) -> None:
        self._template, self._leaves = template, template.leaves
        self._recorded = {
            path: leaf
            for path, leaf in self._leaves.items()
            if leaf.kind in ("array", "data") and path not in template.makers
        }
        self._letters = dict(
            zip((s for s in template.sizes if s in template.free), template.letters)
        )
        self._rows: dict[Size, Any] = {}
        self.stored: dict[str, list[Any]] = {}

    def expression(self, path: str, seen: Snapshot) -> str:
        if seen.kind in CONTAINERS:
            parts = {k: self.expression(f"{path}[{k!r}]", part) for k, part in seen.parts.items()}
            return container(seen.kind, parts)
        if seen.kind == "setting":
            return self._setting(path, seen)
        sizes = [self._size_at(path, axis) for axis in range(len(seen.shape))]
        end = ".tolist()" if seen.library == "list" else ""
        if maker := self._template.makers.get(path):
            lengths = (self._length(size) if size else "1" for size in sizes)
            return f"{maker}({', '.join(lengths)}){end}"
        varying = [size if size and not self._length(size).isdigit() else None for size in sizes]
        self._store(path, seen, varying)
        return (
            f"recorded({', '.join(map(self._length, dict.fromkeys(filter(None, varying))))}){end}"
        )

    def _setting(self, path: str, seen: Snapshot) -> str:
        if size := self._template.size_of(path):
            return self._length(size)
        if path in self._template.exact:
            return _spelled(seen.value)
        if ends := self._template.ranges.get(path):
            return f"number({ends[0]!r}, {ends[1]!r})"
        if len(values := self._template.values_of(path)) > 1:
            return f"choice({', '.join(map(_spelled, values))})"
        is_alone = not any(leaf.kind == "array" for leaf in self._leaves.values())
        is_a_measurement = is_alone and type(values[0]) is float and values[0] % 1 > 0
        if len(_spelled(values[0])) > _LONGEST_SPELLED or is_a_measurement:
            self._keep(path, values[0], [])
            return "recorded()"
        return _spelled(values[0])

    def _size_at(self, path: str, axis: int) -> Size | None:
        return next((size for size in self._template.sizes if (path, axis) in size.axes), None)

    def _length(self, size: Size) -> str:
        """Returns an expression that keeps each relation in which the real length stood."""
        if size not in self._letters:
            if not size.formula:
                return str(size.real)
            pattern, others = size.formula
            lengths = [self._length(other) for other in others]
            if all(map(str.isdigit, lengths)):
                return str(size.real)
            return pattern.format(*(text if text.isalnum() else f"({text})" for text in lengths))
        letter, step, least = self._letters[size], 1, max([1, *self._floors(size)])
        for path in self._template.counts:
            real, values = self._leaves[path].value, [*map(int, self._template.values_of(path))]
            if self._template.size_of(path) or real > size.real:
                continue
            least = max(least, max(values) + (real < size.real and max(values) > 1))
            if self._template.is_split and real > 1 and size.real % real == 0:
                step = reduce(lambda one, other: one * other // math.gcd(one, other), values, step)
        terms = [letter if step == 1 else f"{step} * {letter}", *self._smaller(size)]
        if least > step:
            terms.append(str(math.ceil((least - step) / step) * step))
        return " + ".join(terms)

    def _floors(self, size: Size) -> Iterator[int]:
        """Yields the least lengths with which every label is still in range, and still there."""
        for path, leaf in self._recorded.items():
            if any(path == holder for holder, _ in size.axes):
                if leaf.value is not None and len(labels := labels_in(leaf.value)) >= min(
                    size.real, 2
                ):
                    yield len(set(labels))
            elif 0 < (label := largest_label(leaf)) < min(size.real, LARGE):
                yield label + 1

    def _smaller(self, size: Size) -> Iterator[str]:
        """Yields the other lengths that this one has to exceed."""
        template = self._template
        for other in (other for other in self._letters if other.real < size.real):
            is_asked_for = other not in template.untied and not template.of_constructors.issuperset(
                other.numbers
            )
            is_largest = size.real == max(one.real for one in self._letters)
            if is_asked_for or (template.is_ordered and is_largest):
                yield self._length(other)
        if template.is_ordered and size.real == max(one.real for one in template.sizes):
            fixed = [
                one.real for one in template.sizes if one not in self._letters and not one.formula
            ]
            yield from [str(max(fixed))] if fixed else ()

    def _store(self, path: str, seen: Snapshot, sizes: Sequence[Size | None]) -> None:
        value = seen.value
        if value is None or any(
            not size and n != real for size, n, real in zip(sizes, _shape(value), seen.shape)
        ):
            raise Unusable("its example is too large, and could not be made smaller")
        for axis, size in enumerate(sizes):
            value = taken(value, self._rows_of(size), axis) if size else value
        if seen.kind == "array":
            data = packed(value.astype(float).ravel().tolist())
            dtype = "float64" if "float" in seen.dtype else seen.dtype
            value = {"shape": list(value.shape), "dtype": dtype, "data": data}
        else:
            value = {"literal": repr(value)}
        self._keep(path, value, [str(self._template.sizes.index(s)) if s else "" for s in sizes])

    def _keep(self, path: str, value: Any, rows: list[str]) -> None:
        self.stored.setdefault(path.partition("[")[0], []).append({"value": value, "rows": rows})

    def _rows_of(self, size: Size) -> Any:
        """Returns the rows of a size that are stored."""
        if size not in self._rows:
            held = [
                (leaf.value, axes)
                for path, leaf in self._recorded.items()
                if leaf.value is not None and (axes := [a for p, a in size.axes if p == path])
            ]
            length = min(_shape(value)[axes[0]] for value, axes in held)
            chance = np.random.RandomState(0)
            self._rows[size] = (
                np.arange(length) if length <= LARGE else chosen_rows(held, LARGE, chance)
            )
        return self._rows[size]


def _shape(value: Any) -> tuple[int, ...]:
    return (len(value),) if isinstance(value, list) else tuple(getattr(value, "shape", ()))


def _spelled(value: Any) -> str:
    is_spellable = not isinstance(value, float) or math.isfinite(value)
    return repr(value) if is_spellable else f"float('{value}')"
