"""Proposes other values for each setting of a question."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ....calling.inside.draws import SEED
from .leaves import Leaf
from .observed import Function, Vocabulary

_MOST_VALUES = 4  # Besides the usual one.
_MOST_OF_SCALARS = 8  # Where there is no array to vary instead.
_SMALL = 4
_LARGEST_SEEN = 16  # A larger whole number is not taken from another example.


def other_values(
    leaf: Leaf, usual: Any, function: Function, vocabulary: Vocabulary, has_arrays: bool
) -> list[Any]:
    """Returns those of the other examples, and for a number some that are far from the usual."""
    seen = [tidy(value) for value in leaf.values if type(value) is type(usual)]
    if SEED.search(leaf.path):  # Each draw of a random question gets another one anyway.
        return []
    if type(usual) is int:
        near = _near(usual, keeps_parity="init" in function.name and not has_arrays)
        # A large count, such as the size of a batch, never fits into the cases' small arrays.
        near += [3] * (has_arrays and usual > _LARGEST_SEEN)
        values = [*(v for v in seen if v <= _LARGEST_SEEN or not has_arrays), *near]
    elif type(usual) is float:
        values = [_far_from(usual), *seen[:3]]
    elif type(usual) is str:
        modes = (mode for modes in vocabulary.modes if usual in modes for mode in modes)
        # A mode that only a helper knows is an accident of how the solution is written.
        values = [*seen, *(m for m in modes if m in vocabulary.words and m in function.quoted)]
    elif type(usual) is bool and leaf.path in [
        parameter.name for parameter in function.parameters if parameter.is_read
    ]:
        values = [not usual]  # A constructor's flag stays, since it may decide what is stored.
    else:
        values = seen
    distinct = [value for value in dict.fromkeys(values) if value != usual]
    return _spread(distinct, _MOST_VALUES if has_arrays else _MOST_OF_SCALARS)


def tidy(value: Any) -> Any:
    """Returns a float without the digits that are only rounding error."""
    return float(f"{value:.6g}") if type(value) is float else value


def _near(value: int, keeps_parity: bool) -> list[int]:
    """Returns whole numbers close to the value.

    An initialiser runs on any sizes, even those at which its network would not, such as an odd
    width before pooling. Sound versions round differently there, so its sizes keep their parity.
    """
    if keeps_parity and value > 0:
        return [value - 2 if value > 2 else value + 2]
    return [1, 2, 3] if 0 < value <= _SMALL else [value + 1]


def _far_from(value: float) -> float:
    """Returns a value of the same kind, at which a term that is small in the example shows."""
    if value < 0 or value > 1:
        return float(tidy(2 * value))
    return 0.1 if 0 < value < 0.05 else 0.25 if 0.4 <= value <= 0.6 else 0.5


def _spread(values: Sequence[Any], most: int) -> list[Any]:
    step = max(1, len(values) / most)
    return [values[int(place * step)] for place in range(min(most, len(values)))]
