"""Holds one array of an answer against the solution's."""

from __future__ import annotations

import math
from functools import lru_cache
from typing import Any, Callable, NamedTuple

import numpy as np

from . import near, up_to_sign
from .answers import Leaf

# Each takes an array and the solution's, of one shape, and returns the right answer that lies
# nearest to the first.
COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "near": near.nearest,
    "up-to-sign": up_to_sign.nearest,
}


class Standard(NamedTuple):
    """A standard says how one array of an answer is compared."""

    tolerance: float
    comparison: str = "near"

    def times(self, factor: float) -> Standard:
        """Returns the same comparison, with `factor` times the tolerance."""
        return Standard(self.tolerance * factor, self.comparison)


class Signature(NamedTuple):
    """A signature is a wrong answer in little room: its shape, and a weighted sum if that is
    finite.
    """

    shape: tuple[int, ...] | None  # None if it is no array.
    total: float | None


def is_shaped_alike(got: Leaf, wanted: Leaf) -> bool:
    """Returns whether two answers have one shape.

    There is no broadcasting, but a single number may come in any wrapping.
    """
    if isinstance(got, str) or isinstance(wanted, str):
        return isinstance(got, str) and isinstance(wanted, str)
    return got.shape == wanted.shape or got.size == wanted.size == 1


def errors(got: Leaf, wanted: Leaf, comparison: str = "near") -> Any:
    """Returns how far each entry is from being right, and infinity for a nan.

    Axes of size 1 are passed over. Returns None if the two cannot be compared even so.
    """
    if isinstance(got, str) or isinstance(wanted, str):
        return None
    if got.shape != wanted.shape:
        if got.squeeze().shape != wanted.squeeze().shape:
            return None
        got = got.reshape(wanted.shape)
    with np.errstate(all="ignore"):
        right = COMPARISONS[comparison](got, wanted)
        return np.where(got == right, 0, np.fmin(abs(got - right), math.inf))


def distance(got: Leaf, wanted: Leaf, comparison: str = "near") -> float:
    """Returns the largest of the errors."""
    if isinstance(got, str) and isinstance(wanted, str) and got == wanted:
        return 0.0
    found = errors(got, wanted, comparison)
    return math.inf if found is None else float(found.max(initial=0))


def has_right_values(got: Leaf, wanted: Leaf, standard: Standard) -> bool:
    """Returns whether `got` is right, if a surplus or missing axis of size 1 is forgiven."""
    if not (isinstance(got, str) or isinstance(wanted, str)) and got.shape == wanted.shape:
        with np.errstate(all="ignore"):
            if (abs(got - wanted) <= standard.tolerance).all():  # Most answers end here.
                return True
    return distance(got, wanted, standard.comparison) <= standard.tolerance


def is_right(got: Leaf, wanted: Leaf, standard: Standard) -> bool:
    """Returns whether `got` has the right shape and the right values."""
    return is_shaped_alike(got, wanted) and has_right_values(got, wanted, standard)


def scale_of(leaf: Leaf) -> float:
    """Returns the size of the largest finite entry."""
    return 0.0 if isinstance(leaf, str) else float(abs(leaf[np.isfinite(leaf)]).max(initial=0))


def signature(leaf: Leaf) -> Signature:
    """Sums an answer up. Masks are left out, since they would drown all else."""
    if isinstance(leaf, str):
        return Signature(None, None)
    with np.errstate(all="ignore"):
        total = float(unmasked(leaf).reshape(-1) @ _weights(leaf.size))
    return Signature(leaf.shape, float(f"{total:.9g}") if math.isfinite(total) else None)


def unmasked(array: Any) -> Any:
    """Returns the array with 0 for each entry that is as large as a mask."""
    return np.where(abs(array) >= near.LEAST_MASK, 0, array)


@lru_cache(maxsize=256)
def _weights(count: int) -> Any:
    """Returns weights from 1 to 2, without a pattern that an array's own could line up with."""
    return 1 + np.sqrt(2 + np.arange(count) % 997) * 1000 % 1
