"""Lists the core checks, worth 100 points."""

from collections.abc import Callable

from softgrade_cases import seeded
from softgrade_cases.check import Check, Role
from softgrade_cases.topics import BASIC, HUGE, MANY, NEGATIVE, UNDERFLOW, about
from softgrade_reference.protocol import (
    CORE_QUERIES,
    GRAD,
    LABEL,
    LOGITS,
    LOSS,
    PROBS,
    Line,
    Script,
    line,
    script,
)

_QUERIES = tuple(map(Line, CORE_QUERIES))


def _draw_new_logits(dice: seeded.Dice) -> Script:
    first, second = (line(LOGITS, seeded.ordinary(dice)[0]) for _ in range(2))
    return first, line(LABEL, [0]), *_QUERIES, second, *_QUERIES


def _draw_new_label(dice: seeded.Dice) -> Script:
    logits, (first, second) = line(LOGITS, seeded.ordinary(dice)[0]), dice.shuffled([0, 1])
    return logits, line(LABEL, [first]), *_QUERIES, line(LABEL, [second]), *_QUERIES


def _draw_repeats(dice: seeded.Dice) -> Script:
    logits, label = seeded.ordinary(dice)
    return line(LOGITS, logits), line(LABEL, [label]), *dice.shuffled(_QUERIES * 2)


_NEW_LOGITS = [
    # First in its group, so a fresh process gets LABEL before LOGITS.
    "LABEL 1; LOGITS 0.5 1.5 3.0; LOSS; GRAD; PROBS; LOGITS 1 0 -1; LOSS; GRAD; PROBS",
    # Each line is safe with no shift at all, and is not with the other's maximum.
    "LOGITS 600 599; LABEL 0; PROBS; LOSS; GRAD; LOGITS -600 -599; PROBS; LOSS; GRAD",
    "LOGITS -600 -599; LABEL 0; PROBS; LOSS; GRAD; LOGITS 600 599; PROBS; LOSS; GRAD",
    "LOGITS 1 0; LABEL 1; PROBS; LOSS; GRAD; LOGITS 2 -1 0.5 1; PROBS; LOSS; GRAD",
    "LOGITS 2 -1 0.5 1; LABEL 0; PROBS; LOSS; GRAD; LOGITS 1 0; PROBS; LOSS; GRAD; LOGITS 5; PROBS",
    "LOGITS 1000 1000; LABEL 0; PROBS; LOSS; GRAD; LOGITS 0 0; PROBS; LOSS; GRAD",
    "LOGITS 0 0; LABEL 0; PROBS; LOSS; GRAD; LOGITS 1000 1000; PROBS; LOSS; GRAD",
    "LOGITS 0 1 2; LOGITS 1 0; LABEL 0; PROBS; LOSS; GRAD",
    "LOGITS 1 0; LABEL 0; LOSS; LOGITS 0 1; LOSS; LOGITS 1 0; LOSS",
    "LOGITS 1 0; LABEL 0; GRAD; LOGITS 0 1; GRAD; LOGITS 1 0; GRAD",
    "LOGITS 1 0; PROBS; LOGITS 0 1; PROBS; LOGITS 0 1; PROBS",
]
_NEW_LABEL = [
    "LOGITS 0.5 1.5 3.0; LABEL 1; LOSS; LABEL 2; LOSS; LABEL 0; LOSS; LABEL 1; LOSS",
    "LOGITS 0.5 1.5 3.0; LABEL 1; GRAD; LABEL 2; GRAD; LABEL 0; GRAD; LABEL 1; GRAD",
    "LOGITS 0 1 2; LABEL 0; LABEL 2; LOSS; GRAD",
    "LABEL 2; LOGITS 0 1 2; GRAD; LABEL 1; LOSS; PROBS",
    "LOGITS 0 1 2; PROBS; LABEL 1; PROBS; LOSS; GRAD; LABEL 0; PROBS; LOSS; GRAD",
]
_REPEATS = [
    "LOGITS 0.5 1.5 3.0; LABEL 1; PROBS; PROBS; LOSS; LOSS; GRAD; GRAD",
    "LOGITS 0.5 1.5 3.0; LABEL 1; GRAD; LOSS; PROBS; GRAD; PROBS; LOSS",
    "LOGITS 2 -1 0.5 1; LABEL 3; LOSS; GRAD; PROBS; LOSS; PROBS; GRAD",
    "LOGITS 1 0; LABEL 0; " + "; ".join(["PROBS; GRAD; LOSS"] * 12),
]


def _state(
    id: str, weight: float, title: str, sources: list[str], draw: Callable[[seeded.Dice], Script]
) -> Check:
    fixed = [script(source) for source in sources]
    return Check(id, title, weight, CORE_QUERIES, "state", fixed, draw, 2, Role.STATE)


CORE = [
    about(PROBS, BASIC, "probs-basic", 10, "PROBS is right on ordinary logits"),
    about(PROBS, MANY, "probs-many", 2, "PROBS handles 1,000 classes"),
    about(PROBS, HUGE, "probs-huge", 7, "PROBS survives huge logits"),
    about(PROBS, NEGATIVE, "probs-negative", 5, "PROBS survives very negative logits"),
    about(PROBS, UNDERFLOW, "probs-underflow", 4, "PROBS survives logits far apart"),
    about(LOSS, BASIC, "loss-basic", 10, "LOSS is right on ordinary logits"),
    about(LOSS, MANY, "loss-many", 2, "LOSS handles 1,000 classes"),
    about(LOSS, HUGE, "loss-huge", 6, "LOSS survives huge logits"),
    about(LOSS, NEGATIVE, "loss-negative", 4, "LOSS survives very negative logits"),
    about(LOSS, UNDERFLOW, "loss-underflow", 12, "LOSS is exact when a probability underflows"),
    about(GRAD, BASIC, "grad-basic", 10, "GRAD is right on ordinary logits"),
    about(GRAD, MANY, "grad-many", 2, "GRAD handles 1,000 classes"),
    about(GRAD, HUGE, "grad-huge", 4, "GRAD survives huge logits"),
    about(GRAD, NEGATIVE, "grad-negative", 3, "GRAD survives very negative logits"),
    about(GRAD, UNDERFLOW, "grad-underflow", 4, "GRAD is right when a probability underflows"),
    _state("state-logits", 6, "Answers follow each new LOGITS line", _NEW_LOGITS, _draw_new_logits),
    _state("state-label", 4, "Answers follow each new LABEL line", _NEW_LABEL, _draw_new_label),
    _state("state-repeat", 3, "Queries can repeat, in any order", _REPEATS, _draw_repeats),
    Check(
        "clean-exit",
        "The program ends cleanly with its input",
        2,
        CORE_QUERIES,
        "state",
        [script("LOGITS 0.5 1.5 3.0; PROBS")],
        role=Role.CLEAN_EXIT,
    ),
]
