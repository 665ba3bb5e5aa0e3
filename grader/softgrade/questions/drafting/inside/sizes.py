"""Finds which sizes of a call belonged together in every example, and which of them may vary."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

from ...key.inside.recorded import labels_in
from .seen import Snapshot
from .template import LARGE, Size, Template, largest_label

Leaves = Mapping[str, Snapshot]
_FEWEST_ITEMS = 4  # A shorter list of texts is more likely a record than a sample.


def sizes_in(leaves: Leaves, examples: Sequence[Leaves]) -> list[Size]:
    """Returns the sizes of one call. `examples` are all the calls of its function."""
    alike = [leaves, *(other for other in examples if _form(other) == _form(leaves))]
    found: dict[tuple[int, ...], Size] = {}
    for path, leaf in leaves.items():
        for axis, length in enumerate(leaf.shape):
            if length > 1:
                lengths = tuple(example[path].shape[axis] for example in alike)
                found.setdefault(lengths, Size(length)).axes.append((path, axis))
    for path in (path for path, leaf in leaves.items() if type(leaf.value) is int):
        if size := found.get(tuple(example[path].value for example in alike)):
            size.numbers.append(path)
    lengths_of = {size: lengths for lengths, size in found.items()}
    for size, lengths in lengths_of.items():
        for pattern, others in _formulas(size, list(lengths_of), leaves):
            columns = zip(*(lengths_of[other] for other in others))
            if tuple(eval(pattern.format(*column)) for column in columns) == lengths:
                size.formula = pattern, others
                break
    return list(lengths_of)


def _form(leaves: Leaves) -> list[tuple[str, int, bool]]:
    return [(path, len(leaf.shape), type(leaf.value) is int) for path, leaf in leaves.items()]


def _formulas(
    size: Size, sizes: Sequence[Size], leaves: Leaves
) -> Iterator[tuple[str, list[Size]]]:
    """Yields the ways in which a length often follows from smaller ones."""
    smaller = [other for other in sizes if other.real < size.real]
    at = {place: other for other in smaller for place in other.axes}
    for path, leaf in leaves.items():
        for start in (0, 1):
            factors = [
                at[path, axis] for axis in range(start, len(leaf.shape)) if (path, axis) in at
            ]
            if factors[1:] and math.prod(other.real for other in factors) == size.real:
                yield " * ".join(["{}"] * len(factors)), factors
    for pattern in ("{} + 1", "4 * {}", "3 * {}", "2 * {}"):
        yield from ((pattern, [other]) for other in smaller)
    yield from (("{} + {}", list(pair)) for pair in combinations(smaller, 2))


def may_vary(size: Size, template: Template) -> bool:
    """Returns whether another length would leave every recorded value with its meaning."""
    for path, leaf in template.leaves.items():
        if leaf.kind not in ("array", "data") or path in template.makers or leaf.value is None:
            continue
        axes, label = [axis for holder, axis in size.axes if holder == path], largest_label(leaf)
        if not axes:  # It may be the number of classes, or of the words that the values are ids of.
            if label + 1 == size.real or LARGE <= label < size.real:
                return False
        elif leaf.kind == "data":
            if len(leaf.value) < _FEWEST_ITEMS or len(set(map(type, leaf.value))) > 1:
                return False
        elif (
            size.real / 2 <= label < size.real and "int" in leaf.dtype and not labels_in(leaf.value)
        ):
            return False  # The values are places along this very axis.
        elif not (0 in axes or size.real > LARGE or size.real == max(leaf.shape)):
            return False  # Each column of a table may have a meaning of its own.
    return True
