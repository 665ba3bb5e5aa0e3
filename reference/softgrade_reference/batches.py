"""Makes a batch's answer from the answers to its rows."""

from collections.abc import Sequence
from typing import Any

from softgrade_reference.protocol import GRADIENTS, LOSSES, Batch, Command


def combined(query: Command, batch: Batch, answers: Sequence[Sequence[Any]]) -> list[Any]:
    """Returns a batch's answer, flat and row after row. The values may be floats or mpmath's."""
    divisor = len(answers) if batch.reduction == "mean" and query in LOSSES + GRADIENTS else 1
    rows = [[value / divisor for value in answer] for answer in answers]
    linear = batch.linear
    if query in LOSSES and batch.reduction != "none":
        squares = sum(w * w for row in linear.weights for w in row) if linear else 0
        return [sum(row[0] for row in rows) + (linear.k * linear.reg * squares if linear else 0)]
    if query in GRADIENTS and linear:
        rows = [
            [
                sum(x[d] * row[c] for x, row in zip(linear.inputs, rows))
                + 2 * linear.k * linear.reg * weight
                for c, weight in enumerate(weights)
            ]
            for d, weights in enumerate(linear.weights)
        ]
    return [value for row in rows for value in row]


def in_magnitudes(batch: Batch) -> Batch:
    """Returns the batch with absolute values, so that `combined` bounds the size of every partial
    sum, and so carries errors.
    """
    if not (linear := batch.linear):
        return batch
    inputs, weights = (
        tuple(tuple(map(abs, row)) for row in matrix) for matrix in (linear.inputs, linear.weights)
    )
    return batch._replace(linear=linear._replace(inputs=inputs, weights=weights))


def without_penalty(batch: Batch) -> Batch:
    """Returns the batch with no penalty on its weights."""
    return batch._replace(linear=batch.linear and batch.linear._replace(reg=0.0))
