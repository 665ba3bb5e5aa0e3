"""A program as a set of choices, stage by stage. The defaults make a sound one."""

import math
import struct
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Literal, NamedTuple

from softgrade_reference.protocol import Command


def to_float32(value: float) -> float:
    try:
        return float(struct.unpack("f", struct.pack("f", value))[0])
    except OverflowError:
        return math.copysign(math.inf, value)


def mean(values: Sequence[float]) -> float:
    return fmean(values) if all(map(math.isfinite, values)) else math.nan


class Arithmetic:
    """IEEE arithmetic that also notes where Python's `math` would have raised."""

    def __init__(self, narrow: Callable[[float], float], decimals: int) -> None:
        self.narrow = narrow
        self.decimals = decimals
        self.may_raise = False

    def exp(self, x: float) -> float:
        try:
            return self.narrow(math.exp(x))
        except OverflowError:
            self.may_raise = True
            return math.inf

    def log(self, x: float) -> float:
        if x > 0:
            return self.narrow(math.log(x))
        self.may_raise = True
        return -math.inf if x == 0 else math.nan

    def divide(self, a: float, b: float) -> float:
        if b:
            return self.narrow(a / b)
        self.may_raise = True
        return a * math.inf


Weight = Callable[[Arithmetic, float, float], float]  # Of a logit and the shift.


def shifted(do: Arithmetic, logit: float, shift: float) -> float:
    return do.exp(logit - shift)


def stable_sigmoid(do: Arithmetic, x: float) -> float:
    return do.divide(1 if x >= 0 else do.exp(x), 1 + do.exp(-abs(x)))


class Entry(NamedTuple):
    """What one entry of a gradient may be made from."""

    p: float
    y: float
    p_true: float
    guarded_p_true: float
    least_p: float


class Recipe(NamedTuple):
    # Reading
    read: Callable[[float], float] = float
    narrow: Callable[[float], float] = float  # Applied to each intermediate result.
    clip: tuple[float, float] | None = None
    label_step: int = 0

    # Shift and probabilities
    shift: Callable[[Sequence[float]], float] = max
    least_exponent: float | None = None
    weights: tuple[Weight, Weight] = (shifted, shifted)  # In the numerator and the denominator.
    padding: float = 0.0  # Added to the denominator.
    sigmoid: Callable[[Arithmetic, float], float] | None = stable_sigmoid  # None: softmax.

    # Loss
    log_of: Callable[[Arithmetic, float], float] | None = None  # None: works from the logits.
    guards_once: bool = False  # Takes 1 - p from the guarded p, and does not guard that again.
    logs_every_class: bool = False
    lesson_form: bool = False  # Holds m + L in one float.
    shifts_restored: int = 1
    softplus: Callable[[Arithmetic, float, float], float] | None = None  # Of a logit and target.
    softmax_twice: bool = False
    reuses_shift: bool = False  # In the second softmax, as a stored maximum would be.
    complement: Literal["", "guarded", "plain"] = ""  # Charges -ln(1 - p) for the other classes.
    sign: int = 1
    log_base: float = math.e
    averaged: bool = False
    takes_loss_too: bool = False  # While answering another query.

    # Gradient
    gradient: Callable[[Arithmetic, Entry], float] | None = None

    # Printing
    show: Callable[[float, int], float] | None = None  # Of a value and the required decimals.
    stub: bool = False

    # State
    recall: Callable[[Sequence[float]], float] | None = None  # Of every shift so far.
    deaf_to: frozenset[Command] = frozenset()  # Setters that leave a cached answer in place.
    caches_label: bool = True
    overwrites_logits_with: str = ""  # An attribute of the prediction.
    edits_last_until: frozenset[Command] = frozenset()  # GRAD's, to the probabilities.

    # In units of the last decimal: how far a constant read off one answer may miss another.
    leeway: float = 0.0

    # Process
    raises: bool = False  # Where IEEE arithmetic would carry on.
    placeholder: bool = False
    prompt: str = ""
    exit_status: int = 0

    def as_read(self, logits: Sequence[float]) -> list[float]:
        low, high = self.clip or (-math.inf, math.inf)
        return [low if x < low else high if x > high else x for x in map(self.read, logits)]


STATE_FIELDS = {"recall", "deaf_to", "overwrites_logits_with", "edits_last_until"}
PROCESS_FIELDS = {"placeholder", "prompt", "exit_status"}
