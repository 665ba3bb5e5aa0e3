"""Mistakes on the way from the logits to the probabilities."""

import math
from collections.abc import Callable, Sequence
from statistics import median, median_high, median_low

from softgrade_reference.floats import to_float32
from softgrade_reference.mistakes.recipe import (
    Arithmetic,
    Logarithm,
    Reading,
    Softmax,
    Weight,
    mean,
    shifted,
)
from softgrade_reference.mistakes.variant import EVERY_QUERY, FittedVariant, Gauge, Mistake, Variant
from softgrade_reference.protocol import BCE, LOGPROBS, LOSS, SOFTMAXES


def _unshifted_in(floats: str, reach: float) -> Variant:
    """While a wider type's exp is in range, its answers are those of a sound shift."""
    choices = Softmax(shift=lambda z: max(z) if abs(max(z)) < reach else 0.0)
    does = f"takes exp of the logits as they are, in {floats}, which reaches only e^{reach:.0f}"
    return Variant(does, choices, SOFTMAXES, is_rare=True)


def _unshifted_with(what: str, rescue: Callable[[float, int], float]) -> Variant:
    does = f"takes exp of the logits as they are, and puts {what} in place of nan"
    return Variant(does, Softmax(shift=lambda z: 0.0, rescue=rescue), SOFTMAXES, is_rare=True)


NO_SHIFT = Mistake(
    "no-shift",
    Variant("takes exp of the logits as they are", Softmax(shift=lambda z: 0.0), SOFTMAXES),
    _unshifted_in("float64", 709),
    _unshifted_in("long double", 11_356),
    _unshifted_in("Decimal", 2_302_585),
    _unshifted_with("0", lambda p, count: 0 if math.isnan(p) else p),
    _unshifted_with("equal probabilities", lambda p, count: 1 / count),
    title="exp overflows or vanishes for logits far from 0",
    why="e^x overflows float64 above 709.78 and is 0 below -745.13; inf / inf and 0 / 0 are nan",
    nudge="adding one constant to every logit leaves softmax unchanged; "
    "which constant keeps every exponent at or below zero?",
    lesson="Softmax depends only on the differences between logits: 1000 1000 has the same answer "
    "as 0 0. The formula, taken literally, goes through e^1000, which no float64 can hold. A "
    "factor common to the numerator and the denominator cancels, so you are free to pick one "
    "that keeps the exponentials in range. The loss needs the same care as the probabilities.",
)


def _shifts_by(what: str, softmax: Softmax) -> Variant:
    return Variant(f"shifts the logits by {what}", softmax, SOFTMAXES)


def _largest_size(z: Sequence[float]) -> float:
    return max(map(abs, z))


WRONG_SHIFT = Mistake(
    "wrong-shift",
    _shifts_by("the smallest one", Softmax(shift=min)),
    _shifts_by("the first one", Softmax(shift=lambda z: z[0])),
    _shifts_by("the last one", Softmax(shift=lambda z: z[-1])),
    _shifts_by("their mean", Softmax(shift=mean)),
    _shifts_by("their median", Softmax(shift=median)),
    _shifts_by("their upper median", Softmax(shift=median_high)),
    _shifts_by("their lower median", Softmax(shift=median_low)),
    _shifts_by("the middle of their range", Softmax(shift=lambda z: max(z) / 2 + min(z) / 2)),
    _shifts_by("their sum", Softmax(shift=sum)),
    _shifts_by("the largest absolute value", Softmax(shift=_largest_size)),
    _shifts_by("the absolute value of the largest one", Softmax(shift=lambda z: abs(max(z)))),
    _shifts_by("the one furthest from 0", Softmax(shift=lambda z: max(z, key=abs))),
    _shifts_by("the index of the largest one", Softmax(shift=lambda z: z.index(max(z)))),
    _shifts_by("adding the largest one", Softmax(shift=lambda z: -max(z))),
    FittedVariant(
        "shifts the logits by a constant of about {}",
        lambda constant: Softmax(shift=lambda z: constant),
        SOFTMAXES,
        Gauge.SHIFT,
        (100, 700),
    ),
    title="the shift does not keep exp in range",
    why="any shift is right on paper, but in float64 a shifted logit above 709.78 overflows, "
    "and the total vanishes if all are below -745.13",
    nudge="after the shift no exponent may be positive, and one should be exactly 0",
    lesson="Every shift cancels on paper, so a poor one passes all the small tests. Two things "
    "have to hold for every input: no exponential overflows, and at least one stays large enough "
    "to keep the total from vanishing. Try your shift on logits that are far apart, in each "
    "order, and on logits that are all very negative.",
)

MAX_INITIAL_VALUE = Mistake(
    "max-initial-value",
    Variant(
        "starts its search for the maximum at 0, or at the least positive float",
        Softmax(shift=lambda z: max(0.0, *z)),
        SOFTMAXES,
    ),
    FittedVariant(
        "starts its search for the maximum at about {}",
        lambda start: Softmax(shift=lambda z: max(start, *z)),
        SOFTMAXES,
        Gauge.START,
        (-1000, -1e9, -3.4e38),
    ),
    title="the maximum is wrong when all logits are very negative",
    why="when no logit beats the starting value, that value becomes the shift, "
    "and every exponential underflows to 0",
    nudge="which starting value is never larger than the true maximum?",
    lesson="A loop that keeps the largest value so far has to start from something. Zero, or a "
    "number that merely looks very negative, wins whenever all the logits lie below it. Beware of "
    "DBL_MIN, Double.MIN_VALUE and Number.MIN_VALUE: they are the least positive floats, not the "
    "most negative ones.",
)


def _unshifted(do: Arithmetic, logit: float, shift: float) -> float:
    return do.exp(logit)


def _shifted_late(do: Arithmetic, logit: float, shift: float) -> float:
    return do.exp(logit) - shift


def _less_exp(do: Arithmetic, logit: float, shift: float) -> float:
    return do.exp(logit) - do.exp(shift)


MISPLACED_SHIFT = Mistake(
    "misplaced-shift",
    Variant("computes exp(z) - m", Softmax(weights=(_shifted_late, _shifted_late)), SOFTMAXES),
    Variant("shifts only the numerator", Softmax(weights=(shifted, _unshifted)), SOFTMAXES),
    Variant("shifts only the denominator", Softmax(weights=(_unshifted, shifted)), SOFTMAXES),
    Variant("computes exp(z) - exp(m)", Softmax(weights=(_less_exp, _less_exp)), SOFTMAXES),
    Variant("never adds the shift back", Logarithm(shifts_restored=0), (LOSS, LOGPROBS)),
    Variant("adds the shift back twice", Logarithm(shifts_restored=2), (LOSS, LOGPROBS)),
    Variant("subtracts the shift again", Logarithm(shifts_restored=-1), (LOSS, LOGPROBS)),
    title="the shift does not cancel",
    why="a shift is harmless only if it happens inside exp, to every logit that the formula uses",
    nudge="write your formula out with e^(z - m) = e^z / e^m; does every e^m cancel?",
    lesson="Subtracting m inside exp divides that exponential by e^m. Done to the numerator and "
    "to the whole denominator, it changes nothing. Done anywhere else it changes the answer, "
    "except when m is 0, so test with a largest logit that is not 0. In the loss, a shifted sum "
    "has to meet a shifted logit, or get its m back.",
)

CLIPPED_LOGITS = Mistake(
    "clipped-logits",
    FittedVariant(
        "clips the logits to about ±{}",
        lambda bound: Reading(clip=(-bound, bound)),
        EVERY_QUERY,
        Gauge.BOUND,
        (20, 500, 30000),
    ),
    FittedVariant(
        "caps the logits at about {}",
        lambda bound: Reading(clip=(-math.inf, bound)),
        (*SOFTMAXES, BCE),
        Gauge.BOUND,
        (700,),
    ),
    FittedVariant(
        "raises the logits to at least about -{}",
        lambda bound: Reading(clip=(-bound, math.inf)),
        (*SOFTMAXES, BCE),
        Gauge.BOUND,
        (100,),
    ),
    FittedVariant(
        "clips the shifted logits at {}",
        lambda least: Softmax(least_exponent=least),
        SOFTMAXES,
        Gauge.FLOOR,
        (-100,),
    ),
    title="logits beyond a bound are all treated alike",
    why="softmax depends on the differences between logits, and clipping erases them",
    nudge="can you bring the logits into range in a way that keeps their differences?",
    lesson="Clipping stops the overflow, and the output looks like probabilities, so the damage "
    "is silent. But 1000 999 should give the same answer as 1 0, and after clipping it gives the "
    "same as 0 0. What you need is a change that softmax cannot see.",
)

DIVIDED_BY_MAX = Mistake(
    "divided-by-max",
    Variant("divides the logits by the largest one", Reading(divisor=max), SOFTMAXES),
    Variant(
        "divides the logits by the largest absolute value",
        Reading(divisor=_largest_size),
        SOFTMAXES,
    ),
    title="the maximum divides the logits, and is not subtracted",
    why="softmax depends on the differences between logits, and dividing changes those",
    nudge="which operation on the logits turns into a common factor once exp is taken?",
    lesson="Dividing by the maximum is how data is often normalised, and it does keep exp in "
    "range. But 10 0 and 1 0 then get the same probabilities, and a maximum of 0 gives nan. A "
    "factor cancels only outside exp. Inside it, the same effect takes a different operation.",
)


def _plain(do: Arithmetic, logit: float, shift: float) -> float:
    return logit


def _plain_shifted(do: Arithmetic, logit: float, shift: float) -> float:
    return logit - shift


def _without_exp(formula: str, above: Weight, below: Weight) -> Variant:
    choices = Softmax(weights=(above, below), has_no_logarithm=True)
    return Variant(f"computes {formula}", choices, SOFTMAXES)


MISSING_EXP = Mistake(
    "missing-exp",
    _without_exp("z / Σ z", _plain, _plain),
    _without_exp("(z - m) / Σ (z - m)", _plain_shifted, _plain_shifted),
    _without_exp("exp(z) / Σ z", _unshifted, _plain),
    _without_exp("exp(z - m) / Σ z", shifted, _plain),
    _without_exp("exp(z - m) / Σ (z - m)", shifted, _plain_shifted),
    _without_exp("z / Σ exp(z)", _plain, _unshifted),
    _without_exp("z / Σ exp(z - m)", _plain, shifted),
    _without_exp("(z - m) / Σ exp(z - m)", _plain_shifted, shifted),
    title="the logits are normalised without exp",
    why="a logit may be 0 or negative, so only its exponential can serve as a weight",
    nudge="compare your numerator and your denominator with the definition; is exp in both?",
    lesson="Dividing by the sum makes numbers add up to 1, but it does not make them "
    "probabilities: a negative logit stays negative, and 0 0 gives 0 / 0. Softmax first makes "
    "every weight positive, and then divides by the sum of those very weights. Check that the "
    "result of exp is what both lines use.",
)

SINGLE_PRECISION = Mistake(
    "single-precision",
    Variant("computes in float32", Reading(read=to_float32, narrow=to_float32), EVERY_QUERY),
    Variant(
        "computes m + ln Σ in float32",
        [Reading(read=to_float32, narrow=to_float32), Logarithm(lesson_form=True)],
        (LOSS, LOGPROBS),
    ),
    Variant("reads the logits as float32", Reading(read=to_float32), EVERY_QUERY),
    Variant("keeps its results in float32", Reading(narrow=to_float32), EVERY_QUERY),
    title="only about seven digits are right",
    why="float32 has 24 bits: 10000.1 becomes 10000.0996, and anything above 3.4e38 is inf",
    nudge="follow the type of every value, from parsing to printing",
    lesson="Four decimals of a loss in the thousands take eight digits, and float32 has about "
    "seven. One narrow step is enough to lose them: a float variable, stof, expf, an f32 or a "
    "float32 array. The exercise is set in float64.",
)

# Harmless beside a total of at least 1, but it changes how a missing shift looks.
PADDED_DENOMINATOR = FittedVariant(
    "adds {} to the denominator",
    lambda pad: Softmax(padding=pad),
    SOFTMAXES,
    Gauge.TINY,
    (1e-12,),
)

MISTAKES = [
    *(NO_SHIFT, WRONG_SHIFT, MAX_INITIAL_VALUE, MISPLACED_SHIFT, CLIPPED_LOGITS),
    *(DIVIDED_BY_MAX, MISSING_EXP, SINGLE_PRECISION),
]
