"""Holds sound ways to solve the exercise, built differently.

The allowance has to admit them all.
"""

import math
from collections.abc import Callable, Sequence
from functools import reduce
from typing import NamedTuple

from softgrade_reference.batches import combined
from softgrade_reference.protocol import Command, Problem

Logits = Sequence[float]
# The probabilities and their logarithms.
Distribution = tuple[list[float], list[float]]


def _shifted(z: Logits) -> Distribution:
    peak = max(z)
    weights = [math.exp(x - peak) for x in z]
    total = sum(weights)
    return [w / total for w in weights], [(x - peak) - math.log(total) for x in z]


def _from_log_sum(z: Logits, log_sum: float) -> Distribution:
    return [math.exp(x - log_sum) for x in z], [x - log_sum for x in z]


def _log_sum_exp(z: Logits) -> Distribution:
    peak = max(z)
    return _from_log_sum(z, peak + math.log(sum(math.exp(x - peak) for x in z)))


def _lesson(z: Logits) -> Distribution:
    return _shifted(z)[0], _log_sum_exp(z)[1]


def _one_pass(z: Logits) -> Distribution:
    peak, total = z[0], 0.0
    for x in z:
        new_peak = max(peak, x)
        total = total * math.exp(peak - new_peak) + math.exp(x - new_peak)
        peak = new_peak
    scale = 1 / total
    return [math.exp(x - peak) * scale for x in z], [x - (peak + math.log(total)) for x in z]


def _log_add_exp(a: float, b: float) -> float:
    return max(a, b) + math.log1p(math.exp(-abs(a - b)))


def _chain(z: Logits) -> Distribution:
    return _from_log_sum(z, reduce(_log_add_exp, z))


def _base_two(z: Logits) -> Distribution:
    peak = max(z)
    powers = [(x - peak) / math.log(2) for x in z]
    total = sum(sorted(map(math.exp2, powers)))
    logs = [(power - math.log2(total)) * math.log(2) for power in powers]
    return [math.exp2(power) / total for power in powers], logs


class Method(NamedTuple):
    """A method is one sound way to get the probabilities and their logarithms."""

    name: str
    distribution: Callable[[Logits], Distribution]

    def solve(self, problem: Problem) -> list[float]:
        """Answers a problem by this method."""
        query, z, label, targets, batch = problem
        if batch:
            return combined(query, batch, [self.solve(row) for row in batch.rows])
        if query in (Command.SIGMOID, Command.BCE, Command.BCEGRAD):
            pairs = [self.distribution((0.0, x)) for x in z]
            if query is Command.BCE:
                return [-sum(logs[int(y)] for (_, logs), y in zip(pairs, targets))]
            sigmoids = [p[1] for p, _ in pairs]
            return (
                sigmoids if query is Command.SIGMOID else [s - y for s, y in zip(sigmoids, targets)]
            )
        probabilities, logs = self.distribution(z)
        if query is Command.GRAD:
            return [p - (index == label) for index, p in enumerate(probabilities)]
        if query is Command.LOSS:
            return [-logs[label]]
        return logs if query is Command.LOGPROBS else probabilities


# These never hold m + L in one float, so they also meet the extra `precision`.
PRECISE_METHODS = (Method("shifted form", _shifted), Method("base 2, sorted sum", _base_two))
METHODS = (
    Method("the lesson's formulas", _lesson),
    Method("exp(z - logsumexp(z))", _log_sum_exp),
    Method("one pass", _one_pass),
    Method("logaddexp chain", _chain),
    *PRECISE_METHODS,
)
