"""Predicts what a recipe answers to a batch: a few choices around what it does with each row."""

import math
from collections.abc import Callable, Sequence

from softgrade_reference.batches import combined
from softgrade_reference.mistakes.prediction import Outlook, Prediction
from softgrade_reference.mistakes.recipe import Axis, Recipe
from softgrade_reference.protocol import GRAD, LOSS, Batch, Problem
from softgrade_reference.verdict import Rule

Rows = Sequence[Sequence[float]]


class BatchPrediction(Outlook):
    """This prediction is what a program with some mistakes would answer for a whole batch."""

    def __init__(self, recipe: Recipe, problem: Problem, rule: Rule) -> None:
        super().__init__(recipe, problem, rule)
        batch, batching = problem.batch or Batch((problem,)), recipe.batching
        rows, count = batch.rows, len(batch.rows)
        is_unkept = "unkept" in (batching.shift_over, batching.sum_over)
        if is_unkept and count not in (1, len(problem.logits)):
            self.values, self.may_raise = [math.nan] * problem.width, True
            return
        answers = [self._answer(*row, rows) for row in self._inputs(rows)]
        if weight := batching.weight:
            answers = [
                [weight(i, count) * v for v in row_answer] for i, row_answer in enumerate(answers)
            ]
        if batch.linear and batching.penalty:
            k = batch.linear.k * batching.penalty(batch.linear)
            batch = batch._replace(linear=batch.linear._replace(k=k))
        self.values = self.shown(combined(problem.query, batch, answers))

    def _inputs(
        self, rows: Sequence[Problem]
    ) -> Sequence[tuple[Problem, float | None, Sequence[float] | None]]:
        """Each row, with the shift and the probabilities that the other rows force on it."""
        shift_over, sum_over = self.recipe.batching[:2]
        if sum_over == "row" and shift_over in ("row", "batch"):
            shift = max(max(row.logits) for row in rows) if shift_over == "batch" else None
            return [(row, shift, None) for row in rows]
        logits = [row.logits for row in rows]
        shifts = _spread(self.recipe.softmax.shift, logits, shift_over)
        moved = [tuple(z - m for z, m in zip(*pair)) for pair in zip(logits, shifts)]
        if sum_over == "row":
            return [
                (row._replace(logits=row_logits), None, None)
                for row, row_logits in zip(rows, moved)
            ]
        weights = [list(map(self.exp, row_logits)) for row_logits in moved]
        pairs = zip(rows, weights, _spread(sum, weights, sum_over))
        return [
            (row, None, list(map(self.divide, row_weights, totals)))
            for row, row_weights, totals in pairs
        ]

    def _answer(
        self,
        row: Problem,
        shift: float | None,
        stored: Sequence[float] | None,
        rows: Sequence[Problem],
    ) -> list[float]:
        def answer(label: int) -> list[float]:
            prediction = Prediction(
                self.recipe, row._replace(label=label), self.rule, shift, stored
            )
            self.may_raise |= prediction.may_raise
            self.erratic |= prediction.erratic
            self.undefined |= prediction.undefined
            return prediction.unprinted

        labels = [problem.label for problem in rows]
        if not self.recipe.batching.takes_every_label or row.query not in (LOSS, GRAD):
            return answer(row.label)
        if row.query is LOSS:
            return [sum(answer(label)[0] for label in labels)]
        return [answer(i if i in labels else row.label)[i] for i in range(len(row.logits))]


def _spread(reduce: Callable[[Sequence[float]], float], rows: Rows, over: Axis) -> Rows:
    """What each entry meets, once `reduce` has been broadcast."""
    classes = len(rows[0])
    if over == "row" or (over == "unkept" and len(rows) == 1):
        return [[reduce(row)] * classes for row in rows]
    if over == "batch":
        return [[reduce([value for row in rows for value in row])] * classes] * len(rows)
    return [list(map(reduce, rows if over == "unkept" else zip(*rows)))] * len(rows)
