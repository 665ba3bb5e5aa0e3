"""Lists the checks of the extras. Their points come on top of the core's."""

from softgrade_cases import seeded
from softgrade_cases.check import Check, Role
from softgrade_cases.topics import BASIC, HUGE, NEGATIVE, UNDERFLOW, Topic, about
from softgrade_reference.protocol import (
    BCE,
    BCEGRAD,
    CORE_QUERIES,
    GRAD,
    LOGITS,
    LOGPROBS,
    LOSS,
    PROBS,
    SIGMOID,
    TARGETS,
    Command,
    Line,
    Script,
    ask,
    line,
    script,
)

_OFFSETS = Topic(
    [pair for pairs in zip(HUGE.inputs, NEGATIVE.inputs) for pair in pairs],
    seeded.huge,
    further_draws=(seeded.negative,),
)
_LOG_SOFTMAX = [
    about(LOGPROBS, topic, id, weight, title, "log-softmax")
    for topic, id, weight, title in [
        (BASIC, "logprobs-basic", 4, "LOGPROBS is right on ordinary logits"),
        (_OFFSETS, "logprobs-huge", 2, "LOGPROBS survives logits far from 0"),
        (UNDERFLOW, "logprobs-underflow", 4, "LOGPROBS is exact when a probability underflows"),
    ]
]

# As `logits; targets`.
_MODERATE = [
    "0.5 1.5 3.0; 1 0 1",
    "0 0 0; 0 1 0",
    "2; 1",
    "-1 -2 4.5; 0 0 0",
    "-4.5 1 2 0.25; 1 1 1 1",
    " ".join(str(index % 7 - 3) for index in range(1000)) + ";" + " 1 0" * 500,
]
_SATURATED = [
    "1000 -1000; 0 1",
    "1000 -1000; 1 0",
    "-123456.7891 1; 1 0",
    "5e299 -5e299; 0 0",
    "40 -40; 0 1",
    "89 -201.7; 0 1",
    "709.78 710 -746; 0 1 1",
    "30 20 -20; 0 0 1",
]


def _multilabel(query: Command, rows: list[str], weight: float, claim: str) -> Check:
    def case(logits: Line, targets: Line) -> Script:
        return (logits, Line(query)) if query is SIGMOID else (logits, targets, Line(query))

    def draw(dice: seeded.Dice) -> Script:
        logits = dice.numbers(3, -0.9, 0.9) + ([] if basic else dice.numbers(1, 800, 990))
        return case(line(LOGITS, logits), line(TARGETS, [dice.below(2) for _ in logits]))

    def draw_both_ends(dice: seeded.Dice) -> Script:
        far = 1000 + dice.below(1000)
        return case(line(LOGITS, [far, -far]), line(TARGETS, [0, 1]))

    basic = rows is _MODERATE
    pairs = (row.split(";") for row in rows)
    return Check(
        f"{query.lower()}-{'basic' if basic else 'huge'}",
        f"{query} {claim}",
        weight,
        (query,),
        query,
        [case(line(LOGITS, logits), line(TARGETS, targets.strip())) for logits, targets in pairs],
        draw,
        role=Role.SIMPLEST if basic else Role.PLAIN,
        extra="multilabel",
        further_draws=() if basic else (draw_both_ends,),
    )


def _state(id: str, title: str, needs: tuple[Command, ...], extra: str, *sources: str) -> Check:
    def draw(dice: seeded.Dice) -> Script:
        """The first case again, with other logits."""
        return tuple(
            line(LOGITS, dice.numbers(len(step.values), -0.9, 0.9))
            if step.command is LOGITS
            else step
            for step in fixed[0]
        )

    fixed, needs = [script(source) for source in sources], (*CORE_QUERIES, *needs)
    return Check(id, title, 2, needs, id, fixed, role=Role.STATE, extra=extra, further_draws=[draw])


def _precision(query: Command, weight: float) -> Check:
    def draw(dice: seeded.Dice) -> Script:
        offset = 1e15 - dice.below(10**14)  # Floats are 1/8 apart there.
        return ask(query, line(LOGITS, [offset, offset + 1.25]))

    rows = [
        "1e16 1e16",
        "-1e300 -1e300",
        "1e300 1e300 1e300",
        "1e13 1e13",
        "1e15 1000000000000001.25",
        "1000000000000001 1e15",
        "-1e14 -100000000000002 -1e14",
    ]
    fixed = [ask(query, line(LOGITS, row)) for row in rows]
    id, title = f"precision-{query.lower()}", f"{query} is exact at offsets of 1e13 and more"
    return Check(id, title, weight, (query,), "precision", fixed, draw, extra="precision")


EXTRA = [
    *_LOG_SOFTMAX,
    _state(
        "state-logprobs",
        "LOGPROBS follows the logits and leaves them alone",
        (LOGPROBS,),
        "log-softmax",
        "LOGITS 0.5 1.5 3.0; LOGPROBS; LOGPROBS; LOGITS 1 0 -1; LOGPROBS; LOGITS 1 0; LOGPROBS",
        "LOGITS 600 599; LOGPROBS; LOGITS -600 -599; LOGPROBS; LOGITS 600 599; LOGPROBS",
        "LOGITS 0 1 2; LABEL 1; LOGPROBS; PROBS; LOSS; GRAD; LOGPROBS",
    ),
    _multilabel(SIGMOID, _MODERATE, 2, "is right on ordinary logits"),
    _multilabel(SIGMOID, _SATURATED, 2, "survives huge logits"),
    _multilabel(BCE, _MODERATE, 2, "is right on ordinary logits"),
    _multilabel(BCE, _SATURATED, 4, "is exact when a sigmoid saturates"),
    _multilabel(BCEGRAD, _MODERATE, 2, "is right on ordinary logits"),
    _multilabel(BCEGRAD, _SATURATED, 1, "survives huge logits"),
    _state(
        "state-targets",
        "Multilabel answers follow the logits and targets",
        (SIGMOID, BCE, BCEGRAD),
        "multilabel",
        "TARGETS 1 0; LOGITS 1 2; BCE; BCEGRAD; SIGMOID; TARGETS 0 1; BCE; BCEGRAD; SIGMOID",
        "LOGITS 1 2; TARGETS 1 0; SIGMOID; BCE; BCEGRAD; LOGITS -1 3; SIGMOID; BCE; BCEGRAD",
        "LOGITS 1 2; TARGETS 1 0; BCEGRAD; BCEGRAD; BCE; BCE; SIGMOID; SIGMOID; PROBS",
        "LOGITS 1 2; LABEL 0; TARGETS 0 1; PROBS; SIGMOID; LOSS; BCE; GRAD; BCEGRAD",
        "LOGITS 1 2; TARGETS 1 0; BCE; LOGITS 0 1 2; TARGETS 0 1 1; BCE; BCEGRAD",
    ),
    _precision(PROBS, 2),
    _precision(LOSS, 4),
    _precision(GRAD, 2),
]
