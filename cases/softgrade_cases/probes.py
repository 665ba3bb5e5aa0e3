"""Scripts that tell the mistakes apart. They never count towards a score.

Each list has its plainest scripts first, because the first that shows a mistake is the one that
the student sees.
"""

import math
from collections.abc import Iterable, Sequence

from softgrade_reference.protocol import (
    LABEL,
    LOGITS,
    NEEDS,
    TARGETS,
    Command,
    Line,
    Problem,
    Script,
    ask,
    line,
)

Input = tuple[Sequence[float], int]  # Logits and a label.

# Here only a wrong formula shows.
_MILD: list[Input] = [
    ([0, 0], 0),
    ([0.5, 1.5, 3], 1),
    ([0, 1, 2], 1),
    ([1, 0], 0),
    ([-1, -2, 0], 2),
    ([2, -1, 1], 1),
    ([3], 0),
]
_EXTREME: list[Input] = [
    ([1000, 1000], 0),
    ([0, -1000], 1),
    ([-1000, -1000], 0),
    ([1000, 999], 1),
    ([0, 1000], 0),
    ([0, 0, 1000], 0),
    ([0, 1500], 0),
    ([0, -1000], 0),
    ([-1000, 0], 1),
    ([-1000, 0, 0], 2),
    ([0, 0, -1000], 2),
    ([-1000, -1001], 1),
    ([-2e9, -2e9], 0),
    ([0, -10000.1], 1),
    ([1000, 0, 1000], 1),
    ([1500, 1499, -3000], 1),
    ([-1e30], 0),
    ([1e8 + 1, 1e8], 1),
    ([-1e8, -1e8 - 1], 1),
    ([-1500, -1500], 1),
    ([-1e300], 0),
    ([1e300], 0),
    # float32 tells each pair apart, and a clip does not.
    ([1e8 + 8, 1e8], 1),
    ([2e30, 1e30], 0),
    ([-1e30, -2e30], 0),
    ([0, -1e30], 1),
    ([-1e300, -2e299], 1),
    ([1e300, 2e299], 0),
]
# Inside the range of exp, so that they rarely end a shared run.
_WIDE: list[Input] = [
    *(([0, -gap], 1) for gap in (10, 24, 40, 56, 72, 300, 7, 13, 16, 19, 28, 33)),
    *(([-gap, 0], 1) for gap in (10, 24, 40, 300)),
    *(([-depth, -depth], 1) for depth in (12, 24, 36, 48, 150, 400, 700)),
    ([0, 0, -30], 2),
    ([0, 0, -600], 2),
    ([0, -123.4567], 1),
    ([12, 0], 0),
    *(([top - 1, top], 1) for top in (13, 61, 150, 400)),
    ([0, 150], 0),
    ([700, 699], 1),
    ([0, 700], 1),
    # Only with many classes does a shift by an index differ from none.
    *(([top - 1] * 49 + [top], 49) for top in (1, -60, -699)),
    ([0, 720], 1),
    ([0, -740], 1),
]


def _ask_each(query: Command, inputs: Iterable[Input]) -> list[Script]:
    return list(dict.fromkeys(ask(query, line(LOGITS, z), label) for z, label in inputs))


def mild_probes(query: Command, offset: float = 0) -> list[Script]:
    """Returns probes with small logits, all moved by `offset`."""
    return _ask_each(query, (([offset + logit for logit in z], label) for z, label in _MILD))


def probes(query: Command) -> list[Script]:
    """Returns the usual probes: mild, extreme and wide."""
    return _ask_each(query, _MILD + _EXTREME + _WIDE)


def cautious_probes(query: Command) -> list[Script]:
    """Returns the usual probes, with the ones that may end the run last."""
    return _ask_each(query, _MILD + _WIDE + _EXTREME)


def guard_probe(query: Command, epsilon: float) -> Script:
    """Asks about a probability near `epsilon`, where adding it and clipping to it differ."""
    return ask(query, line(LOGITS, [0, round(math.log(epsilon))]), 1)


def offset_probe(query: Command, top: float) -> Script:
    """Logits whose largest is `top`, as close as stays well conditioned."""
    return ask(query, line(LOGITS, [top - (1 if abs(top) <= 1e6 else abs(top) / 1e5), top]), 1)


def spare_probes(query: Command) -> list[Script]:
    """Returns probes that tell apart models which agree on all the others.

    Few of these are ever run.
    """
    sizes = [sign * size for size in (5, 30, 80, 120, 500, 730, 3000, 1e5, 1e7) for sign in (1, -1)]
    pairs = ([top - gap, top] for top in (0, *sizes) for gap in (2, 22, 50, 200, 730, 2000))
    # With several largest logits, a floor on an exponential is no floor on its probability.
    crowded = [([0, -1000, 0, 0], label) for label in range(3)]
    return _ask_each(query, [*crowded, *((z, label) for z in pairs for label in (0, 1))])


def vanishing_probes(query: Command) -> list[Script]:
    """Returns probes whose true class lies so far down that even a poor softmax gives it 0."""
    return _ask_each(query, [([0, -5000], 1), ([0, 0, -20000], 2), ([-9000, 1], 0)])


def spread_probes(query: Command) -> list[Script]:
    """Returns mild, positive probes, on which a poor softmax still gives probabilities."""
    return _ask_each(query, [([1, 2], 0), ([2, 1, 3], 2), ([1, 1.5, 2, 3], 1), ([3, 2], 1), *_MILD])


def label_probes(query: Command) -> list[Script]:
    """Returns probes in which label 1 comes before the logits, then also 2 after them, and last 2
    before them.
    """
    one, two, logits = line(LABEL, [1]), line(LABEL, [2]), line(LOGITS, [0.5, 1.5, 3, 1])
    return [(*setup, Line(query)) for setup in ((one, logits), (one, logits, two), (two, logits))]


def order_probes(query: Command) -> list[Script]:
    """Returns two scripts whose order changes the answers of a program that keeps state."""
    return _ask_each(query, [([600, 599], 1), ([-600, -598], 1)])


def state_probes(queries: Sequence[Command]) -> list[Script]:
    """Returns short sequences in which only memory can make a later answer wrong."""

    def sequence(query: Command, *logits: Sequence[float]) -> Script:
        first, *later = (line(LOGITS, z) for z in logits)
        return ask(query, first, 1) + tuple(line for z in later for line in (z, Line(query)))

    def relabelled(query: Command) -> Script:
        return ask(query, plain, 1) + ask(query, plain, 2)[1:]

    def followed(first: Command, second: Command) -> Script:
        setters = dict.fromkeys(ask(first, plain, 1)[:-1] + ask(second, plain, 1)[:-1])
        return *setters, Line(first), Line(second)

    plain = line(LOGITS, [0, 1, 2])
    moves = [
        ([1, 0], [0, 2]),
        ([1000, 1000], [0, 0]),
        ([0, 0], [1000, 1000]),
        ([600, 600], [-600, -600]),
        ([-600, -600], [600, 600]),
        ([-600, -600], [0, 0], [600, 600]),
        ([60, 60], [-60, -60]),  # Within the range of float32's exp.
    ]
    return [
        *(followed(query, query) for query in queries),
        *(relabelled(query) for query in queries if {LABEL, TARGETS} & {*NEEDS[query]}),
        *(sequence(query, *move) for move in moves for query in queries),
        *(followed(first, second) for first in queries for second in queries if first != second),
    ]


def law_inputs() -> list[Problem]:
    """Returns the inputs on which the laws are tested, the smallest first."""
    inputs = [((0.0, 0.0), 0), ((0.0, 1.0), 1), ((0.0, 1.0, 2.0), 1), ((2.0, -1.0, 0.5, 1.0), 3)]
    return [Problem(Command.PROBS, *arguments) for arguments in inputs]
