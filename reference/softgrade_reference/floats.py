"""Describes the two kinds of float in which the exercise is set."""

import math
import struct
import sys
from collections.abc import Callable
from typing import NamedTuple


def to_float32(value: float) -> float:
    """Rounds to the nearest float32, which is infinite past its range."""
    try:
        return float(struct.unpack("f", struct.pack("f", value))[0])
    except OverflowError:
        return math.copysign(math.inf, value)


class FloatType(NamedTuple):
    """A float type has a unit roundoff, a least normal value and a way to round to it."""

    roundoff: float
    least: float  # Of the normal, positive ones.
    round: Callable[[float], float]


FLOAT64 = FloatType(2.0**-53, sys.float_info.min, float)
FLOAT32 = FloatType(2.0**-24, 2.0**-126, to_float32)
FLOAT_TYPES = {"float64": FLOAT64, "float32": FLOAT32}
