"""Computes exact values, straight from the definitions.

mpmath's exponents are unbounded, so e^1e300 is an ordinary number and nothing needs a shift.
No arithmetic is shared with the float64 solution, which these values are there to check.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import mpmath

from softgrade_reference.batches import combined
from softgrade_reference.protocol import Command, Problem

_mp = mpmath.MPContext()
_mp.prec = 160  # Errors stay some 2^100 times below the least allowance.


@lru_cache(maxsize=64)
def exact(problem: Problem) -> list[Any]:
    """Returns the answer to a problem in mpmath's numbers."""
    query, logits, label, targets, batch = problem
    if batch:
        return combined(query, batch, [exact(row) for row in batch.rows])
    if query in (Command.SIGMOID, Command.BCE, Command.BCEGRAD):
        return _multilabel(query, logits, targets)
    powers = [_mp.exp(logit) for logit in logits]
    total = _mp.fsum(powers)
    probabilities = [power / total for power in powers]
    match query:
        case Command.PROBS:
            return probabilities
        case Command.LOSS:
            return [-_mp.ln(probabilities[label])]
        case Command.GRAD:
            return [p - (1 if index == label else 0) for index, p in enumerate(probabilities)]
        case _:
            return [_mp.ln(p) for p in probabilities]


def _multilabel(query: Command, logits: Sequence[float], targets: Sequence[float]) -> list[Any]:
    sigmoids = [1 / (1 + _mp.exp(-logit)) for logit in logits]
    if query is Command.SIGMOID:
        return sigmoids
    if query is Command.BCEGRAD:
        return [s - target for s, target in zip(sigmoids, targets)]
    # 1 - s(z) is s(-z). No working precision would survive the subtraction at z = 1e300.
    complements = [1 / (1 + _mp.exp(logit)) for logit in logits]
    terms = zip(targets, sigmoids, complements)
    return [-_mp.fsum(y * _mp.ln(s) + (1 - y) * _mp.ln(rest) for y, s, rest in terms)]


def errors(problem: Problem, values: Sequence[float]) -> list[float]:
    """Returns how far each of `values` lies from the exact answer."""
    return [float(abs(truth - value)) for truth, value in zip(exact(problem), values)]
