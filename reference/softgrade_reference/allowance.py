"""Bounds the rounding error that a sound method may make. docs/protocol.md derives it."""

import math
from collections.abc import Sequence

from softgrade_reference.batches import combined, in_magnitudes, without_penalty
from softgrade_reference.floats import FLOAT64
from softgrade_reference.protocol import Batch, Command, Problem
from softgrade_reference.solution import log_total, softmax, solve

# Roundings that fall on the value itself: four to compute it, three to round and print it
# and one to read it back, doubled because a library's exp or log may be off by a whole ulp.
_LAST_STEPS = 16


def allowance(
    problem: Problem, *, precise: bool = False, u: float = FLOAT64.roundoff
) -> list[float]:
    """Returns a bound for each value of the answer. `precise` allows nothing for cancellation."""
    query, logits, _, _, batch = problem
    last = _LAST_STEPS * u
    if batch:
        return _of_batch(query, batch, precise, u)
    match query:
        case Command.PROBS | Command.GRAD:
            growth = math.expm1(_log_sum_error(logits, precise, u))
            return [p * growth + last for p in softmax(logits)]
        case Command.LOSS | Command.LOGPROBS:
            shared = _log_sum_error(logits, precise, u) + last
            return [shared + last * abs(value) for value in solve(problem)]
        case Command.BCE:
            # Each term is a two-class loss, and adding n of them rounds n times.
            terms = sum(_log_sum_error((0.0, logit), precise, u) for logit in logits)
            return [terms + (len(logits) * u + last) * solve(problem)[0] + last]
        case Command.SIGMOID | Command.BCEGRAD:  # Each is a probability of two classes.
            return [_log_sum_error((0.0, logit), precise, u) + last for logit in logits]
        case _:
            raise ValueError(f"{query} is no query")


def _of_batch(query: Command, batch: Batch, precise: bool, u: float) -> list[float]:
    """The rows' errors, carried through; and one rounding for each term that is added."""
    sizes = in_magnitudes(batch)
    rows = [allowance(row, precise=precise, u=u) for row in batch.rows]
    carried = combined(query, without_penalty(sizes), rows)
    totals = combined(query, sizes, [list(map(abs, solve(row))) for row in batch.rows])
    terms = len(rows) + sum(map(len, batch.linear.weights if batch.linear else ()))
    return [error + (terms + _LAST_STEPS) * u * total for error, total in zip(carried, totals)]


def _log_sum_error(logits: Sequence[float], precise: bool, u: float) -> float:
    """Bounds the absolute error of a sound ln Σ e^z[i]."""
    count, peak, total = len(logits), max(logits), log_total(logits)
    summation = 4 * u * count
    # Holding m + L in a float costs u·|m + L|, up to n times in a chain. But m is itself a
    # float, so rounding to nearest cannot lose more than L, however large m is.
    cancellation = min(2 * total, count * u * (abs(peak) + total))
    return summation if precise else summation + cancellation
