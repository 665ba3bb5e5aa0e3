"""Mistakes in the loss."""

import math
import sys
from collections.abc import Callable
from dataclasses import replace

from softgrade_reference.mistakes.prediction import Prediction
from softgrade_reference.mistakes.recipe import (
    Answer,
    Failing,
    Logarithm,
    Reading,
    Softmax,
)
from softgrade_reference.mistakes.variant import LOGARITHMS, FittedVariant, Gauge, Mistake, Variant
from softgrade_reference.protocol import (
    BCE,
    GRAD,
    GRADIENTS,
    LOGPROBS,
    LOSS,
    PROBS,
)


def as_it_is(do: Prediction, p: float) -> float:
    """Returns a probability with no guard on it."""
    return p


def plus(epsilon: float) -> Logarithm:
    """Returns the guard that adds `epsilon` before the logarithm."""
    return Logarithm(guard=lambda do, p: p + epsilon)


def at_least(epsilon: float) -> Logarithm:
    """Returns the guard that raises a probability to at least `epsilon`."""
    return Logarithm(guard=lambda do, p: max(p, epsilon))


def clipped(epsilon: float) -> Logarithm:
    """Returns the guard that keeps a probability `epsilon` away from both 0 and 1."""
    return Logarithm(guard=lambda do, p: min(max(p, epsilon), 1 - epsilon), guards_once=True)


def _rounded(do: Prediction, p: float) -> float:
    return round(p, do.rule.decimals)


def _rounded_to(places: int) -> Variant:
    choices = Logarithm(guard=lambda do, p: round(p, places))
    return Variant(f"takes the log of a probability rounded to {places} decimals", choices, (LOSS,))


def _from_long_double(do: Prediction) -> list[float]:
    loss = -do.log_probability(do.label)
    return [loss if loss < 11_399 else math.inf]


LOG_OF_PROBABILITY = Mistake(
    "log-of-probability",
    Variant("computes a probability, then its log", Logarithm(guard=as_it_is), (LOSS, LOGPROBS)),
    Variant(
        "sums y·ln p over all the classes",
        [Logarithm(guard=as_it_is), Answer(logs_every_class=True)],
        (LOSS,),
    ),
    Variant("leaves out the log of a probability of 0", Logarithm(as_it_is, of_zero=0.0), (LOSS,)),
    Variant(
        "takes the log of a probability, and turns -inf into the least float",
        Logarithm(as_it_is, of_zero=-sys.float_info.max),
        (LOSS,),
    ),
    Variant(
        "computes a probability in long double, which ends at e^-11399, then its log",
        Answer(formula=_from_long_double),
        (LOSS,),
        is_rare=True,
    ),
    FittedVariant(
        "takes the log of a probability, and answers {} where that is 0",
        lambda loss: Logarithm(as_it_is, of_zero=-loss),
        (LOSS,),
        Gauge.HUGE,
        (1e9,),
    ),
    title="the log meets a probability that underflowed to 0",
    why="below e^-745 a float64 is 0, and ln 0 is -inf, though the true logarithm is ordinary",
    nudge="expand ln(e^a / total) on paper; do you need the probability at all?",
    lesson="With logits 0 and -1000 the second probability is e^-1000. That is too small for "
    "float64 and becomes 0, which is fine for PROBS. But its logarithm, -1000, is an easy number, "
    "and once the probability is 0 it cannot be recovered. Just above the limit, digits go "
    "missing without any error. Stay in log space: the log of a quotient is a difference, and "
    "the log of an exponential needs no computing.",
)

ROUNDED_PROBABILITY = Mistake(
    "rounded-probability",
    Variant(
        "rounds a probability, then takes its log", Logarithm(guard=_rounded), (LOSS, LOGPROBS)
    ),
    *map(_rounded_to, (2, 3, 5, 6, 7, 8, 9, 10, 12)),
    title="the log is taken of a rounded probability",
    why="an error of δ in p becomes an error of δ / p in ln p, and a small p rounds to 0",
    nudge="round once, at the moment of printing",
    lesson="Four decimals are how answers are shown, not how they are computed. If your softmax "
    "returns rounded values, everything that is built on it inherits their error, and the "
    "logarithm magnifies it most for the small probabilities, where the loss matters.",
)

EPSILON_GUARD = Mistake(
    "epsilon-guard",
    FittedVariant(
        "adds {} to the probability before the log",
        plus,
        LOGARITHMS,
        Gauge.TINY,
        (1e-4, 1e-12, 1e-100),
    ),
    FittedVariant(
        "raises the probability to at least {} before the log",
        at_least,
        LOGARITHMS,
        Gauge.TINY,
        (1e-7, 5e-324),
    ),
    FittedVariant(
        "clips the probability to {0} .. 1 - {0} before the log",
        clipped,
        LOGARITHMS,
        Gauge.TINY,
        (1e-4,),
    ),
    FittedVariant(
        "replaces a probability of exactly 0 by {} before the log",
        lambda epsilon: Logarithm(guard=lambda do, p: p or epsilon),
        LOGARITHMS,
        Gauge.TINY,
        (1e-60,),
    ),
    FittedVariant(
        "adds {} to each exponential",
        lambda epsilon: Logarithm(guard=lambda do, p: p + do.divide(epsilon, do.total)),
        (LOSS, LOGPROBS),
        Gauge.TINY,
        (1e-10,),
    ),
    title="a small constant caps the loss",
    why="with a guard ε the loss can never exceed -ln ε, however wrong the prediction is",
    nudge="the guard hides ln 0 but does not mend it; can you get ln p without ever forming p?",
    lesson="The guard turns an error message into a plausible wrong number. Every prediction "
    "worse than ε gets the same loss, so a bad model and a hopeless one look alike. No choice of "
    "ε helps, because the true loss has no upper bound. Work from the logits instead.",
)

LOG_BASE = Mistake(
    "log-base",
    Variant("uses log2", Logarithm(base=2), LOGARITHMS),
    Variant("uses log10", Logarithm(base=10), LOGARITHMS),
    title="the logarithm is not the natural one",
    why="the loss is in nats: two equal logits give ln 2 = 0.6931",
    nudge="which of your language's logarithms undoes exp?",
    lesson="Information theory often counts in bits, and a calculator's log is base 10. Here the "
    "logarithm has to undo the exponential in softmax; only then is the gradient simply p - y.",
)

LOSS_SIGN = Mistake(
    "loss-sign",
    Variant("returns +ln p", Answer(sign=-1), (LOSS, BCE)),
    title="the loss has the wrong sign",
    why="a probability is at most 1, so its log is never positive, and a loss is never negative",
    nudge="should a worse prediction give a larger loss or a smaller one?",
    lesson="ln p is the log-likelihood, which training raises. The loss is what training lowers: "
    "0 for a certain, right prediction, and growing as the true class gets less probable.",
)

AVERAGED = Mistake(
    "averaged",
    Variant("divides by the number of logits", Answer(averaged=True), (LOSS, BCE, *GRADIENTS)),
    title="the answer is divided by the number of classes",
    why="a mean belongs over the examples of a batch, and the logits here are one example",
    nudge="look for a mean, or a division by a length",
    lesson="Training code averages the loss over a batch, with one row of logits for each "
    "example. Given a single row, the same code averages over the classes instead. The answer "
    "then shrinks as classes are added, though the prediction is no better.",
)

BINARY_LOSS = Mistake(
    "binary-loss",
    Variant("adds -ln(1 - p) for each other class", Answer(complement="guarded"), (LOSS,)),
    Variant(
        "adds an unguarded -ln(1 - p) for each other class", Answer(complement="plain"), (LOSS,)
    ),
    title="the loss also charges for the other classes",
    why="the (1 - y)·ln(1 - p) terms belong to independent yes-or-no outputs, not to softmax",
    nudge="how many of the probabilities appear in the definition of LOSS?",
    lesson="Softmax's probabilities sum to 1, so raising the true class already lowers the "
    "others. Binary cross-entropy has a second term because its outputs are independent. With "
    "two classes, using it here counts the loss exactly twice.",
)

DOUBLE_SOFTMAX = Mistake(
    "double-softmax",
    Variant("takes the softmax of the probabilities", Softmax(twice=True), (LOSS, GRAD)),
    Variant(
        "takes the softmax of the probabilities, still shifted by the largest logit",
        Softmax(twice=True, reuses_shift=True),
        (LOSS, GRAD),
    ),
    title="softmax is applied twice",
    why="probabilities differ by at most 1, so a second softmax makes them nearly uniform",
    nudge="does your loss function expect logits or probabilities, and which does it get?",
    lesson="A stable loss has softmax built in: it takes logits. Hand it probabilities and it "
    "treats them as logits between 0 and 1, so the loss can neither reach 0 nor grow large.",
)

LABEL_OFF_BY_ONE = Mistake(
    "label-off-by-one",
    Variant("counts labels from 1", Reading(label_step=-1), (LOSS, GRAD)),
    Variant("adds 1 to the label", Reading(label_step=1), (LOSS, GRAD)),
    title="the answer is for a neighbouring class",
    why="labels count from 0, so LABEL 1 is the second logit",
    nudge="follow the label from where it is read to where it is used as an index",
    lesson="Textbooks number classes from 1 and the protocol numbers them from 0. The slip can "
    "hide: equal logits have the same loss for every label, and in Python index -1 is no error.",
)


def _weighted(logs: Callable[[Prediction], list[float]]) -> Answer:
    return Answer(formula=lambda do: [-do.problem.label * sum(logs(do))])


def _logs(do: Prediction) -> list[float]:
    return [do.log(do.guarded(p)) for p in do.probabilities]


def _stable_logs(do: Prediction) -> list[float]:
    return [do.log_probability(index) for index in range(len(do.logits))]


LABEL_AS_WEIGHT = Mistake(
    "label-as-weight",
    Variant("multiplies the log of each probability by the label", _weighted(_logs), (LOSS,)),
    Variant("multiplies the whole log-softmax by the label", _weighted(_stable_logs), (LOSS,)),
    Variant(
        "multiplies the log of the true class's probability by the label",
        _weighted(lambda do: [do.log(do.guarded(do.probabilities[do.label]))]),
        (LOSS,),
    ),
    Variant(
        "multiplies the loss by the label",
        _weighted(lambda do: [do.log_probability(do.label)]),
        (LOSS,),
    ),
    Variant(
        "subtracts the label from each probability",
        Answer(formula=lambda do: [p - do.problem.label for p in do.probabilities]),
        (GRAD,),
    ),
    title="the label's number stands in for its one-hot vector",
    why="in -Σ y·ln p and in p - y, y is 1 at the true class and 0 elsewhere; "
    "the label only says where that 1 is",
    nudge="should the loss for label 0 always be 0? Use the label as an index, not as a value",
    lesson="Textbooks write the label as a one-hot vector y, and data sets store it as an index. "
    "Arrays broadcast, so putting the index in y's place raises no error: it scales every class "
    "alike. Either build the one-hot vector, or pick out the one entry that it would keep.",
)

MISTAKES = [
    *(LOG_OF_PROBABILITY, ROUNDED_PROBABILITY, EPSILON_GUARD, LOG_BASE, LOSS_SIGN, AVERAGED),
    *(BINARY_LOSS, DOUBLE_SOFTMAX, LABEL_OFF_BY_ONE, LABEL_AS_WEIGHT),
]

# Where one function computes everything, a loss that raises takes the other answers with it.
LOSS_ALONGSIDE = [
    replace(way.also(Failing(takes_loss_too=True)), queries=(PROBS, GRAD))
    for way in (*LOG_OF_PROBABILITY.variants[:2], ROUNDED_PROBABILITY.variants[0])
]
