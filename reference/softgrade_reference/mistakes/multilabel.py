"""Mistakes in the extra `multilabel`."""

from collections.abc import Callable

from softgrade_reference.mistakes.loss import as_it_is
from softgrade_reference.mistakes.prediction import Prediction
from softgrade_reference.mistakes.recipe import (
    Answer,
    Failing,
    Logarithm,
    Softmax,
)
from softgrade_reference.mistakes.variant import Mistake, Variant
from softgrade_reference.protocol import BCE, MULTILABEL


def _summed(term: Callable[[Prediction, float, float], float]) -> Answer:
    """Returns the answer that sums `term` over each logit and its target."""
    return Answer(lambda do: [sum(term(do, *pair) for pair in zip(do.logits, do.problem.targets))])


NAIVE_SIGMOID = Mistake(
    "naive-sigmoid",
    # Where exp returns inf instead of raising, this form is sound.
    Variant(
        "computes 1 / (1 + e^-z) for every z",
        [Softmax(sigmoid=lambda do, x: do.divide(1, 1 + do.exp(-x))), Failing(raises=True)],
        MULTILABEL,
    ),
    Variant(
        "computes e^z / (1 + e^z) for every z",
        Softmax(sigmoid=lambda do, x: do.divide(do.exp(x), 1 + do.exp(x))),
        MULTILABEL,
    ),
    Variant("computes a sigmoid, then its log", Logarithm(guard=as_it_is), (BCE,)),
    Variant(
        "takes both ln s and ln(1 - s) of a sigmoid",
        [Logarithm(guard=as_it_is), Answer(logs_every_class=True)],
        (BCE,),
    ),
    Variant(
        "computes ln(1 + e^z) - y·z for every z",
        _summed(lambda do, x, y: do.log(1 + do.exp(x)) - y * x),
        (BCE,),
    ),
    Variant(
        "computes ln(1 + e^-z) + (1 - y)·z for every z",
        _summed(lambda do, x, y: do.log(1 + do.exp(-x)) + (1 - y) * x),
        (BCE,),
    ),
    Variant(
        "computes ln(1 + e^±z) for every z",
        _summed(lambda do, x, y: do.log(1 + do.exp(-x if y else x))),
        (BCE,),
    ),
    title="the sigmoid or its log breaks for a large logit",
    why="e^x overflows above 709.78, and above 37 a sigmoid is exactly 1, so ln(1 - s) is -inf",
    nudge="a sigmoid is a softmax of the two logits z and 0; what kept softmax and its loss safe?",
    lesson="The sigmoid has two equal forms, one with e^z and one with e^-z, and each is safe for "
    "one sign of z. BCE has the same trouble as the softmax loss, much sooner: 1 - s loses all "
    "its digits long before anything overflows. Its terms can be had from z without forming s.",
)

SOFTMAX_FOR_MULTILABEL = Mistake(
    "softmax-for-multilabel",
    Variant("uses softmax in place of the sigmoids", Softmax(sigmoid=None), MULTILABEL),
    title="the labels compete, though they are independent",
    why="several labels can be true at once, so the outputs need not add up to 1",
    nudge="should changing one logit change the other outputs?",
    lesson="Softmax answers the question: which one? A multilabel problem asks a separate yes-or-"
    "no question for each label, so each output depends on its own logit alone.",
)

MISTAKES = [NAIVE_SIGMOID, SOFTMAX_FOR_MULTILABEL]
