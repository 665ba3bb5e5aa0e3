"""Describes a program as a set of choices, stage by stage. The defaults make a sound one."""

import math
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Any, Literal, NamedTuple

from softgrade_reference.protocol import Command, Linear


def mean(values: Sequence[float]) -> float:
    """Returns the mean, or nan if any value is not finite."""
    return fmean(values) if all(map(math.isfinite, values)) else math.nan


class Arithmetic:
    """This is IEEE arithmetic that also notes where Python's `math` would have raised."""

    def __init__(self, narrow: Callable[[float], float]) -> None:
        self.narrow = narrow
        self.may_raise = False

    def exp(self, x: float) -> float:
        """Returns e^x, and notes an overflow on which a program may raise."""
        try:
            return self.narrow(math.exp(x))
        except OverflowError:
            self.may_raise = True
            return math.inf

    def log(self, x: float) -> float:
        """Returns ln x, and notes an argument on which a program may raise."""
        if x > 0:
            return self.narrow(math.log(x))
        self.may_raise = True
        return -math.inf if x == 0 else math.nan

    def divide(self, a: float, b: float) -> float:
        """Returns a / b, and notes a division by zero on which a program may raise."""
        if b:
            return self.narrow(a / b)
        self.may_raise = True
        return a * math.inf


Weight = Callable[[Arithmetic, float, float], float]  # Of a logit and the shift.
# These two are given the `Prediction` that follows the recipe, whose module imports this one.
Guard = Callable[[Any, float], float]  # Of a probability.
Formula = Callable[[Any], list[float]]
# Over what a maximum or a sum is taken. "unkept" is each row's, broadcast along the classes.
Axis = Literal["row", "batch", "column", "unkept"]


def shifted(do: Arithmetic, logit: float, shift: float) -> float:
    """Returns e^(logit - shift), as a sound program does."""
    return do.exp(logit - shift)


def stable_sigmoid(do: Arithmetic, x: float) -> float:
    """Returns the sigmoid in a form that cannot overflow."""
    return do.divide(1 if x >= 0 else do.exp(x), 1 + do.exp(-abs(x)))


class Reading(NamedTuple):
    """This says how the numbers and the label are taken in."""

    read: Callable[[float], float] = float
    narrow: Callable[[float], float] = float  # Applied to each intermediate result.
    clip: tuple[float, float] | None = None
    divisor: Callable[[Sequence[float]], float] | None = None
    label_step: int = 0

    def of(self, logits: Sequence[float]) -> list[float]:
        """Returns the logits as the modelled program reads them."""
        low, high = self.clip or (-math.inf, math.inf)
        return [low if x < low else high if x > high else x for x in map(self.read, logits)]


class Softmax(NamedTuple):
    """This says how logits become probabilities."""

    shift: Callable[[Sequence[float]], float] = max
    least_exponent: float | None = None
    weights: tuple[Weight, Weight] = (shifted, shifted)  # In the numerator and the denominator.
    has_no_logarithm: bool = False  # The weights are no exponentials, so a loss has to use p.
    padding: float = 0.0  # Added to the denominator.
    # Of each quotient and their number, where the total is 0 or inf.
    rescue: Callable[[float, int], float] | None = None
    twice: bool = False
    reuses_shift: bool = False  # In the second softmax, as a stored maximum would be.
    sigmoid: Callable[[Arithmetic, float], float] | None = stable_sigmoid  # None: softmax.


class Logarithm(NamedTuple):
    """This says how a probability's logarithm is taken."""

    guard: Guard | None = None  # What it is taken of. None: it works from the logits.
    guards_once: bool = False  # Takes 1 - p from the guarded p, and does not guard that again.
    of_zero: float | None = None
    lesson_form: bool = False  # Holds m + L in one float.
    shifts_restored: int = 1
    base: float = math.e


class Answer(NamedTuple):
    """An answer says how the loss or the gradient is put together."""

    formula: Formula | None = None  # For the loss or the gradient.
    logs_every_class: bool = False
    complement: Literal["", "guarded", "plain"] = ""  # Charges -ln(1 - p) for the other classes.
    sign: int = 1
    averaged: bool = False


class Batching(NamedTuple):
    """This says how the rows of a batch are combined."""

    shift_over: Axis = "row"
    sum_over: Axis = "row"
    takes_every_label: bool = False  # Each row meets the labels of all the rows.
    weight: Callable[[int, int], float] | None = None  # Of a row, by its index and their number.
    penalty: Callable[[Linear], float] | None = None  # A factor.


class Printing(NamedTuple):
    """This stage is how a program prints its numbers."""

    show: Callable[[float, int], float] | None = None  # Of a value and the required decimals.
    stub: bool = False


class Memory(NamedTuple):
    """This is what is carried over from one command to the next."""

    recall: Callable[[Sequence[float]], float] | None = None  # Of every shift so far.
    deaf_to: frozenset[Command] = frozenset()  # Setters that leave a cached answer in place.
    caches_label: bool = True
    label_lags: bool = False
    overwrites_logits_with: Formula | None = None
    edits_last_until: frozenset[Command] = frozenset()  # GRAD's, to the probabilities.


class Failing(NamedTuple):
    """This says when a program raises, where a sound one answers."""

    raises: bool = False  # Where IEEE arithmetic would carry on.
    takes_loss_too: bool = False  # While answering another query.


class Process(NamedTuple):
    """This stage is what a program does besides answering, such as prompting."""

    placeholder: bool = False
    prompt: str = ""
    exit_status: int = 0


class Calling(NamedTuple):
    """This stage is how a function treats its arguments."""

    is_missing: bool = False
    transposes: bool = False
    changes_input: bool = False
    keeps_integers: bool = False


Stage = (
    Reading | Softmax | Logarithm | Answer | Batching | Printing | Memory | Failing | Process
) | Calling


class Recipe(NamedTuple):
    """A recipe is the choices of every stage."""

    reading: Reading = Reading()
    softmax: Softmax = Softmax()
    logarithm: Logarithm = Logarithm()
    answer: Answer = Answer()
    batching: Batching = Batching()
    printing: Printing = Printing()
    memory: Memory = Memory()
    failing: Failing = Failing()
    process: Process = Process()
    calling: Calling = Calling()
    # In units of the last decimal: how far a constant read off one answer may miss another.
    leeway: float = 0.0
