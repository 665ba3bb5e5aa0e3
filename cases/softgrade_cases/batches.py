"""Makes batches: the cases of the checks that only functions have, and the probes for their
mistakes.

Every number is a small multiple of 1/8, so it and its products are exact in float32 too.
"""

from collections.abc import Sequence

from softgrade_cases.form import Form
from softgrade_cases.seeded import Dice
from softgrade_reference.protocol import (
    LABEL,
    NEEDS,
    TARGETS,
    Batch,
    Command,
    Line,
    Linear,
    Matrix,
    Problem,
    Script,
    problems,
)

Rows = Sequence[tuple[Sequence[float], int]]  # Logits and a label.

# The plainest first, since the first to fail is the one that the student sees.
TWO_BY_THREE: Rows = [([0, 1, 2], 1), ([3, 0, 1], 0)]
SQUARE: Rows = [([0, 1], 1), ([3, 0], 0)]
ONE_ROW: Rows = [([0, 1, 2], 1)]
LARGER: Sequence[Rows] = [
    [([0.5, 1.5], 1), ([2, -1], 0), ([-1, 0], 0)],
    [([0.5, 1.5, 3], 1), ([1, 0, -1], 2), ([-2, 0.25, -1], 0)],
    [([2, -1, 0.5], 2), ([0, 1, 2], 2), ([1, 0, 0], 0), ([-1, -2, -3], 1), ([0, 1, 2], 2)],
    [([1, 2, 0, -1, 3], 4), ([0, 0.5, 1, 1.5, 2], 0), ([2, 2, 1, 0, 1], 2)],
    [([1, 0, 2], 0), ([0, 2, 1], 0), ([0.5, 0, 0], 0), ([3, 1, 2], 0)],
]
APART: Sequence[Rows] = [
    [([0, 1, 2], 1), ([1000, 1000, 1001], 0)],
    [([0, 1, 2], 1), ([-1000, -1000, -999], 0)],
    [([-1000, -999], 1), ([1000, 1001], 0), ([1, 0], 0)],
    [([1000, 1001, 1002], 0), ([1, 0, 2], 2), ([-1000, -999, -1000], 1)],
    [([0, 1, 2], 1), ([-200, -200, -199], 0), ([2, 0, 0], 2), ([60, 61, 60], 1)],
    [([-400, -399, -400], 0), ([400, 401, 402], 1)],  # Each is safe with no shift at all.
]
CASES = [TWO_BY_THREE, SQUARE, ONE_ROW, *LARGER, *APART]
# More rows than a chunk or a buffer of 32 or 64 holds. The last ones differ from all the others.
TALL: Rows = [*[([2, -1, 1], 0), ([-1, 2, -2], 1)] * 32, *[([1, -1, 0.5], 0)] * 6]

_DENSE = [
    (((1, -0.5),), ((0.5, -1, 0.25), (1.5, 0.5, -0.75)), 2),
    (((0.5, 2, -1),), ((1, -0.5), (0.25, 0.75), (-0.5, 0.5)), 0),
    (((-1.5, 0.25, 1),), ((0.5, 0, -1), (2, -0.25, 1), (0.75, 1, -0.5)), 1),
]


def batch_of(query: Command, rows: Rows, form: Form) -> Batch:
    """Makes a batch from rows of logits with their labels."""

    def problem(logits: Sequence[float], label: int) -> Problem:
        targets = tuple(float(index in (label, label + 2)) for index in range(len(logits)))
        return Problem(
            query,
            tuple(map(float, logits)),
            label if LABEL in NEEDS[query] else 0,
            targets if TARGETS in NEEDS[query] else (),
        )

    return Batch(tuple(problem(*row) for row in rows), form.reduction)


def asking(batch: Batch) -> Script:
    """Returns the script that asks about one batch."""
    return (Line(batch.rows[0].query, batch=batch),)


def drawn_rows(dice: Dice) -> Rows:
    """Draws ordinary rows, always more of them than there are classes."""
    classes = 2 + dice.below(3)
    return [
        ([dice.below(15) / 8 - 0.875 for _ in range(classes)], dice.below(classes))
        for _ in range(classes + 1 + dice.below(3))
    ]


def drawn_apart(dice: Dice) -> Rows:
    """Draws rows that lie so far from one another that no one shift suits them all."""
    far = 1000 + dice.below(1000)
    return dice.shuffled([([0, 1, 2], 1), ([far, far, far + 1], 0), ([-far, -far, 1 - far], 0)])


def _through(query: Command, linear: Linear, label: int, form: Form) -> Script:
    columns = list(zip(*linear.weights))
    logits = [[sum(a * b for a, b in zip(x, column)) for column in columns] for x in linear.inputs]
    return asking(batch_of(query, [(z, label) for z in logits], form)._replace(linear=linear))


def dense_cases(query: Command, form: Form, reg: float = 0.0) -> list[Script]:
    """Returns cases with one example each, so that what only a batch shows is not charged again."""
    return [_through(query, Linear(x, w, reg, form.penalty), c, form) for x, w, c in _DENSE]


def drawn_like(case: Script, form: Form, dice: Dice) -> Script:
    """Gives a linear case one more feature. Its weights are 0, so only the gradient changes."""
    problem = next(problems(case))
    assert problem.batch and problem.batch.linear
    linear = problem.batch.linear
    wider = linear._replace(
        inputs=tuple((*x, (1 + dice.below(8)) / 8) for x in linear.inputs),
        weights=(*linear.weights, (0.0,) * len(linear.weights[0])),
    )
    return _through(problem.query, wider, problem.rows[0].label, form)


def penalty_cases(query: Command, form: Form) -> list[Script]:
    """Returns cases in which the penalty stands alone, since every example is rightly and firmly
    classified.
    """
    weights: Matrix = ((2, -1), (0.5, 0.25), (-0.75, 1))
    sizes = (1, 2) if form.has_rows else (1,)
    return [
        _through(query, Linear(((8, 1, 0),) * rows, weights, reg, form.penalty), 0, form)
        for rows, reg in zip((1, *sizes), (0.5, 0.125, 2.0))
    ]
