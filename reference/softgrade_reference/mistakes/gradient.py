"""Mistakes in the gradient."""

from collections.abc import Callable

from softgrade_reference.mistakes.loss import at_least, clipped, plus
from softgrade_reference.mistakes.prediction import Prediction
from softgrade_reference.mistakes.recipe import Answer
from softgrade_reference.mistakes.variant import FittedVariant, Gauge, Mistake, Variant
from softgrade_reference.protocol import GRAD, GRADIENTS, Command

Entry = Callable[[Prediction, float, float], float]  # Of an output and its target.


def _returns(what: str, entry: Entry, queries: tuple[Command, ...] = GRADIENTS) -> Variant:
    choices = Answer(formula=lambda do: [entry(do, p, y) for p, y in do.pairs])
    return Variant(f"returns {what}", choices, queries)


def _through_diagonal(what: str, slope: Entry) -> Variant:
    return _returns(f"{what} times p(1 - p)", lambda do, p, y: slope(do, p, y) * p * (1 - p))


def _through_jacobian(what: str, slope: Entry) -> Variant:
    def formula(do: Prediction) -> list[float]:
        slopes = [slope(do, p, y) for p, y in do.pairs]
        expected = sum(slope * p for slope, p in zip(slopes, do.probabilities))
        return [p * (slope - expected) for slope, p in zip(slopes, do.probabilities)]

    return Variant(f"returns the Jacobian times {what}", Answer(formula=formula), (GRAD,))


def _slope(do: Prediction, p: float, y: float) -> float:
    return do.divide(-y, do.guarded(p))


def _true_slope(do: Prediction, p: float, y: float) -> float:
    return _slope(do, p, y) if y else 0


def _binary_slope(do: Prediction, p: float, y: float) -> float:
    do.erratic |= 0 < do.guarded_rest(p) < 1e-9  # It is then mostly rounding error.
    return _slope(do, p, y) + do.divide(1 - y, do.guarded_rest(p))


def _fraction(do: Prediction, p: float, y: float) -> float:
    """The same slope, with one guard for its whole denominator."""
    return do.divide(p - y, do.guarded(p * (1 - p)))


def _true_p(do: Prediction) -> float:
    return do.probabilities[do.label]


GRAD_SIGN = Mistake(
    "grad-sign",
    _returns("y - p", lambda do, p, y: y - p),
    _returns("p + y", lambda do, p, y: p + y),
    _returns("1 - p at the true class", lambda do, p, y: 1 - p if y else p),
    title="the gradient has a wrong sign",
    why="raising the true class's logit lowers the loss, and raising any other raises it",
    nudge="which entries should be negative, and what should they all add up to?",
    lesson="The gradient points uphill; the minus sign of gradient descent comes later. You can "
    "check any entry yourself: add 0.001 to that logit, and see how far the loss moves.",
)

GRAD_MISSING_LABEL = Mistake(
    "grad-missing-label",
    _returns("the probabilities unchanged", lambda do, p, y: p),
    _returns("p - 1 for every class", lambda do, p, y: p - 1),
    title="the gradient ignores the label",
    why="the loss is ln Σ e^z[j] - z[c], and the probabilities are the derivative of "
    "the first term only",
    nudge="what is the derivative of the second term?",
    lesson="Shifting every logit leaves the loss unchanged, so the gradient's entries have to add "
    "up to 0. Probabilities add up to 1. If the code for the label is there, check that its "
    "comparison can be true: a label that is still a string equals no index.",
)

GRAD_JACOBIAN = Mistake(
    "grad-jacobian",
    _returns("p(1 - p)", lambda do, p, y: p * (1 - p)),
    _returns("y·(p - 1)", lambda do, p, y: y * (p - 1)),
    _returns("-y/p", _slope, (GRAD,)),
    _returns("-1/p at the true class", _true_slope, (GRAD,)),
    _returns("the binary loss's slope with respect to p", _binary_slope),
    _returns("one row of the Jacobian", lambda do, p, y: _true_p(do) * (y - p), (GRAD,)),
    _returns("minus one row of the Jacobian", lambda do, p, y: _true_p(do) * (p - y), (GRAD,)),
    _returns(
        "a row of the Jacobian divided by -p[c]",
        lambda do, p, y: do.divide((p - y) * _true_p(do), do.guarded(_true_p(do))),
        (GRAD,),
    ),
    _through_diagonal("p - y", lambda do, p, y: p - y),
    _through_diagonal("-y/p", _slope),
    _through_diagonal("the binary loss's slope", _binary_slope),
    _through_diagonal("(p - y) / p(1 - p)", _fraction),
    _through_jacobian("-1/p[c]", _true_slope),
    _through_jacobian("-y/p", _slope),
    _through_jacobian("p - y", lambda do, p, y: p - y),
    _through_jacobian("the binary loss's slope", _binary_slope),
    title="the gradient goes through the derivative of softmax",
    why="p(1 - p) is only the diagonal of softmax's Jacobian, and the full chain rule "
    "divides by a probability that can be 0",
    nudge="multiply the chain rule out on paper before you code it; nearly everything cancels",
    lesson="Every probability depends on every logit, so softmax's derivative is a matrix, not "
    "the sigmoid's p(1 - p). Multiplying that matrix by -y/p is right on paper, but in floats it "
    "computes 0 · inf once the true class underflows. The two factors cancel exactly, which is "
    "why libraries fuse softmax and the loss into one step.",
)

MISTAKES = [GRAD_SIGN, GRAD_MISSING_LABEL, GRAD_JACOBIAN]

# These hide the chain rule's nan, and leave a wrong number in its place.
GUARDED_DIVISIONS = [
    FittedVariant(f"guards its division by {how} {{}}", guard, GRADIENTS, Gauge.TINY, (1e-12,))
    for how, guard in (("adding", plus), ("a floor of", at_least), ("clipping at", clipped))
]
