"""Mistakes that take more than one example to make."""

from softgrade_reference.mistakes.recipe import Axis, Batching
from softgrade_reference.mistakes.variant import Mistake, Variant
from softgrade_reference.protocol import GRAD, GRADIENTS, LOSS, LOSSES, SOFTMAXES


def _over(does: str, shift_over: Axis, sum_over: Axis) -> Variant:
    return Variant(does, Batching(shift_over, sum_over), SOFTMAXES)


WRONG_AXIS = Mistake(
    "wrong-axis",
    _over("normalises over the whole batch", "batch", "batch"),
    _over("normalises each column, across the examples", "column", "column"),
    _over("shifts by one maximum, and sums each column", "batch", "column"),
    _over("shifts each row, but sums each column", "row", "column"),
    _over("shifts each row, but sums the whole batch", "row", "batch"),
    _over("shifts each column by its maximum", "column", "row"),
    _over("shifts each column, and sums the whole batch", "column", "batch"),
    title="softmax runs along the wrong axis",
    why="each row is one example, so each row has to sum to 1 whatever the other rows hold",
    nudge="which axis holds the classes, and does every max and sum name that axis?",
    lesson="With no axis, max and sum reduce the whole array, and with axis 0 they reduce "
    "across the examples. Both raise no error. Test on a batch that is not square: adding an "
    "example must not change the probabilities of the others.",
)

GLOBAL_MAX = Mistake(
    "global-max",
    _over("shifts every row by the largest logit of the whole batch", "batch", "row"),
    title="one maximum serves the whole batch",
    why="a row that lies 746 below that maximum underflows entirely, and 0 / 0 is nan",
    nudge="each row needs an exponent of exactly 0; whose maximum gives it one?",
    lesson="Any shift cancels on paper, so one maximum for the batch passes every test whose "
    "rows are alike. It does prevent overflow. But the shift has a second job, to keep each "
    "row's total from vanishing, and only the row's own maximum does that.",
)

MISSING_KEEPDIMS = Mistake(
    "missing-keepdims",
    _over("broadcasts the rows' maxima and sums along the classes", "unkept", "unkept"),
    _over("broadcasts the rows' sums along the classes", "row", "unkept"),
    _over("broadcasts the rows' maxima along the classes", "unkept", "row"),
    _over("shifts by one maximum, and broadcasts the sums along the classes", "batch", "unkept"),
    title="a row's maximum or sum meets the wrong entries",
    why="reducing (N, C) along the classes gives (N,), which broadcasts as a row, not a column",
    nudge="print the shape of your max and your sum; which shape lines up with (N, C)?",
    lesson="Broadcasting aligns the last axes. So an (N,) array of row sums is matched against "
    "the C classes: an error if N and C differ, and a silent wrong answer if they are equal. A "
    "reduction can be asked to keep the axis that it removes, with length 1.",
)

LABEL_INDEXING = Mistake(
    "label-indexing",
    Variant(
        "gives each row the labels of all the rows", Batching(takes_every_label=True), (LOSS, GRAD)
    ),
    Variant(
        "averages each row over the labels of all the rows",
        Batching(takes_every_label=True, weight=lambda row, rows: 1 / rows),
        (LOSS,),
    ),
    title="each row meets every label, not only its own",
    why="p[:, labels] is an N by N table, and so is p[arange(N), labels] if labels is a column",
    nudge="print the shape of what you pick out; it should hold one value for each example",
    lesson="A slice takes all the rows for each label. To take one entry from each row, give an "
    "array of row numbers beside the array of labels, both of shape (N,). With one example, or "
    "with the same label throughout, the difference hardly shows.",
)

WRONG_REDUCTION = Mistake(
    "wrong-reduction",
    Variant(
        "does not divide by the number of examples",
        Batching(weight=lambda row, rows: rows),
        LOSSES + GRADIENTS,
    ),
    Variant(
        "divides by the number of examples once too often",
        Batching(weight=lambda row, rows: 1 / rows),
        LOSSES + GRADIENTS,
    ),
    Variant(
        "counts only the first example",
        Batching(weight=lambda row, rows: rows * (row == 0)),
        (LOSS,),
    ),
    Variant(
        "counts only the last example",
        Batching(weight=lambda row, rows: rows * (row == rows - 1)),
        (LOSS,),
    ),
    Variant(
        "keeps only the last example's loss, and divides that",
        Batching(weight=lambda row, rows: row == rows - 1),
        (LOSS,),
    ),
    Variant(
        "divides the running total inside the loop over the examples",
        Batching(weight=lambda row, rows: float(rows) ** (row + 1 - rows)),
        LOSSES + GRADIENTS,
    ),
    title="the examples are not combined as the task asks",
    why="the loss of a batch is a mean or a sum, and the gradient has to be that same loss's",
    nudge="repeat every example twice; should the loss change, and should the gradient?",
    lesson="A mean is a sum divided by N, and its gradient is divided by N too. Training still "
    "works with the factor missing, at another learning rate, so the slip survives. One example "
    "cannot show it. A numerical check of the gradient on a batch can.",
)

WRONG_PENALTY = Mistake(
    "wrong-penalty",
    Variant("leaves the penalty out", Batching(penalty=lambda linear: 0), (LOSS, GRAD)),
    Variant("has half the penalty", Batching(penalty=lambda linear: 0.5), (LOSS, GRAD)),
    Variant("has twice the penalty", Batching(penalty=lambda linear: 2), (LOSS, GRAD)),
    Variant(
        "does not multiply the penalty by reg",
        Batching(penalty=lambda linear: 1 / (linear.reg or 1)),
        (LOSS, GRAD),
    ),
    Variant(
        "divides the penalty by the number of examples",
        Batching(penalty=lambda linear: 1 / len(linear.inputs)),
        (LOSS, GRAD),
    ),
    title="the regulariser is missing, or has another form",
    why="the loss adds k·reg·Σ W² once, after the mean, so the gradient adds 2k·reg·W",
    nudge="check the task's own k, then differentiate the very term that your loss adds",
    lesson="Some courses write the penalty with a factor of one half, so that its gradient has "
    "none. Code taken from two sources easily has one convention in the loss and the other in "
    "the gradient. With reg = 0, as in most first tests, neither shows.",
)

MISTAKES = [
    WRONG_AXIS,
    GLOBAL_MAX,
    MISSING_KEEPDIMS,
    LABEL_INDEXING,
    WRONG_REDUCTION,
    WRONG_PENALTY,
]
