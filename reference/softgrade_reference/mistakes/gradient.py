"""Mistakes in the gradient."""

from collections.abc import Callable

from softgrade_reference.mistakes.loss import at_least, plus
from softgrade_reference.mistakes.recipe import Arithmetic, Entry, Recipe
from softgrade_reference.mistakes.variant import GRADIENTS, Fitted, Mistake, Ruler, Variant
from softgrade_reference.protocol import GRAD, Command


def _returns(
    what: str,
    gradient: Callable[[Arithmetic, Entry], float],
    queries: tuple[Command, ...] = GRADIENTS,
) -> Variant:
    return Variant(f"returns {what}", Recipe(gradient=gradient), queries)


def _chain(do: Arithmetic, at: Entry) -> float:
    return (at.p - at.y) * at.p_true * do.divide(1, at.guarded_p_true)


GRAD_SIGN = Mistake(
    "grad-sign",
    _returns("y - p", lambda do, at: at.y - at.p),
    _returns("p + y", lambda do, at: at.p + at.y),
    _returns("1 - p at the true class", lambda do, at: 1 - at.p if at.y else at.p),
    title="the gradient has a wrong sign",
    why="raising the true class's logit lowers the loss, and raising any other raises it",
    nudge="which entries should be negative, and what should they all add up to?",
    lesson="The gradient points uphill; the minus sign of gradient descent comes later. You can "
    "check any entry yourself: add 0.001 to that logit, and see how far the loss moves.",
)

GRAD_MISSING_LABEL = Mistake(
    "grad-missing-label",
    _returns("the probabilities unchanged", lambda do, at: at.p),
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
    _returns("p(1 - p)", lambda do, at: at.p * (1 - at.p)),
    _returns("(p - y)·p(1 - p)", lambda do, at: (at.p - at.y) * at.p * (1 - at.p)),
    _returns("-y/p times p(1 - p)", lambda do, at: at.y * (at.p - 1)),
    _returns(
        "-y/p times p(1 - p), dividing first",
        lambda do, at: do.divide(-at.y, at.p) * at.p * (1 - at.p),
    ),
    _returns("-y/p", lambda do, at: do.divide(-1, at.p) if at.y else 0, (GRAD,)),
    _returns("one row of the Jacobian", lambda do, at: at.p_true * (at.y - at.p), (GRAD,)),
    _returns("minus one row of the Jacobian", lambda do, at: at.p_true * (at.p - at.y), (GRAD,)),
    _returns("the Jacobian times -1/p[c]", _chain, (GRAD,)),
    _returns(
        "a row of the Jacobian divided by -p[c]",
        lambda do, at: do.divide((at.p - at.y) * at.p_true, at.p_true),
        (GRAD,),
    ),
    _returns(
        "the Jacobian times -y/p",
        lambda do, at: _chain(do, at) + do.divide(0, at.least_p),
        (GRAD,),
    ),
    Fitted(
        "returns the Jacobian times -y/(p + {})",
        lambda epsilon: Recipe(gradient=_chain, log_of=plus(epsilon)),
        (GRAD,),
        Ruler.TINY,
        (1e-12,),
    ),
    Fitted(
        "returns the Jacobian times -y/max(p, {})",
        lambda epsilon: Recipe(gradient=_chain, log_of=at_least(epsilon)),
        (GRAD,),
        Ruler.TINY,
        (1e-12,),
    ),
    title="the gradient goes through the derivative of softmax",
    why="p(1 - p) is only the diagonal of softmax's Jacobian, and the full chain rule "
    "divides by a probability that can be 0",
    nudge="multiply the chain rule out on paper before you code it; nearly everything cancels",
    lesson="Every probability depends on every logit, so softmax's derivative is a matrix, not "
    "the sigmoid's p(1 - p). Multiplying that matrix by -y/p is right on paper, but in floats it "
    "computes 0 · inf once the true class underflows. The two factors cancel exactly, which is "
    "why libraries fuse softmax and the loss into one step.",
)
