"""Lists the inputs that each softmax query is asked about, as `logits; label`.

A sentinel's loss lies under 1% of a unit above a rounding boundary. It catches the least error
that could tip one of the topic's seeded cases, so that no score depends on the seed.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from softgrade_cases import seeded
from softgrade_cases.check import Check, Role
from softgrade_reference.protocol import LOGITS, Command, Line, Script, ask, line


class Topic(NamedTuple):
    """A topic is one kind of input, such as huge logits: fixed examples, and how to draw more."""

    inputs: list[tuple[Line, int]]
    draw: Callable[[seeded.Dice], seeded.Draw]
    draws: int = 3
    further_draws: tuple[Callable[[seeded.Dice], seeded.Draw], ...] = ()


def _inputs(*rows: str) -> list[tuple[Line, int]]:
    pairs = (row.split(";") for row in rows)
    return [(line(LOGITS, logits), int(label)) for logits, label in pairs]


BASIC = Topic(
    _inputs(
        "0.5 1.5 3.0; 1",  # The lesson's.
        "0 3.10636; 0",  # The sentinel.
        "5; 0",
        "2 -1 0.5 1; 3",
        "1e0 -2.5E-1 3e-2 1.5e+0; 2",
        "0 0; 0",
        "1 0; 0",
        "0 1 2; 2",
        "-1 -2 -3; 1",
        "2 2 1; 1",
        "0.1 0.2 0.3 0.4 0.5 0.6 0.7 0.8 0.9 1.0 1.1 1.2; 11",
        "0.3333333333333333 -0.6666666666666666 1.4142135623730951; 0",
        "1e-300 -1e-300 -0.0; 2",
        "12 0; 0",  # A gradient that prints as -0.0000.
        "-2.5; 0",
        " ".join(["1"] * 32) + "; 31",  # 0.03125 is a tie, which languages round differently.
    ),
    seeded.ordinary,
    draws=5,
)

MANY = Topic(
    [
        (line(LOGITS, [0] * 1000), 999),
        (line(LOGITS, [(index - 500) * 3 / 100 for index in range(1000)]), 998),
        # A line of 19,000 characters, which is more than the usual fixed buffers hold.
        (line(LOGITS, [math.sqrt(index * 7919 % 1009) / 3 - 6 for index in range(1000)]), 500),
    ],
    seeded.many,
    draws=1,
    further_draws=(seeded.thousand,),
)

HUGE = Topic(
    _inputs(
        "1000 1000; 0",  # The lesson's.
        "1000 999; 1",
        "1e300; 0",
        "1000 1001.3532; 0",  # The sentinel.
        "100000001 100000000; 1",
        "709.78 709.78; 0",  # Each exponential fits, and their sum does not.
        "709.79 709; 1",
        "710 0; 0",
        "1000.5 1001.5 1003; 1",
        "1e8 1e8 1e8; 2",
        "1000002 999999; 0",
        "88 89 90; 2",
        "600 599; 0",
    ),
    seeded.huge,
)

NEGATIVE = Topic(
    _inputs(
        "-1000 -1000; 0",
        "-1000 -1001; 1",
        "-1e300; 0",
        "-1001.3532 -1000; 0",  # The sentinel.
        "-100000001 -100000000; 0",
        "-50 -51; 1",
        "-600 -599; 0",
        "-708 -709; 0",
        "-740 -741 -742; 1",
        "-745 -744; 1",
        "-746 -746; 1",
        "-999.5 -998.5 -997; 1",
        "-10000 -10000; 1",
        "-2e9 -2e9; 0",
    ),
    seeded.negative,
)

UNDERFLOW = Topic(
    _inputs(
        "0 -1000; 1",  # The lesson's.
        "0 0 1500; 0",
        "0 -123456.7891; 1",
        "0 -1e300; 1",
        "1500 1499 -3000; 0",
        "0 -1000; 0",
        "0 710; 0",
        "0 -708; 1",
        "0 -740; 1",  # A subnormal probability, with two digits left.
        "0 -746; 1",
        "0 -10000.1; 1",
        "-431 279 427; 0",
        "-5.204 7.8325; 0",
        "0 -40 1; 1",
        "-1000 2000 0 -3000; 3",
        "5e299 -5e299 0; 2",
        "1 -1e15 2; 0",
        "1e300 5e299; 0",
        "-1e300 -5e299; 1",
    ),
    seeded.far_apart,
    further_draws=(seeded.far_apart_and_huge,),
)


def about(
    query: Command, topic: Topic, id: str, weight: float, title: str, extra: str = ""
) -> Check:
    """Returns the check that asks `query` about each input of `topic`."""

    def asked(draw: Callable[[seeded.Dice], seeded.Draw], dice: seeded.Dice) -> Script:
        logits, label = draw(dice)
        return ask(query, line(LOGITS, logits), label)

    fixed = [ask(query, logits, label) for logits, label in topic.inputs]
    role = Role.SIMPLEST if topic is BASIC else Role.PLAIN
    draw, *further = (partial(asked, drawer) for drawer in (topic.draw, *topic.further_draws))
    fields = (query,), query, fixed, draw, topic.draws, role, extra
    return Check(id, title, weight, *fields, further_draws=further)
