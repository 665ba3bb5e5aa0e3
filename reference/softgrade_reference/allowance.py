"""The rounding error that a sound float64 method may make. docs/protocol.md derives it."""

import math
from collections.abc import Sequence

from softgrade_reference.protocol import Command, Question
from softgrade_reference.solution import log_total, softmax, solve

U = 2.0**-53

# Roundings that fall on the value itself: four to compute it, three to round and print it
# and one to read it back, doubled because a library's exp or log may be off by a whole ulp.
_LAST_STEPS = 16 * U


def allowance(question: Question, *, precise: bool = False) -> list[float]:
    """A bound for each value of the answer. `precise` allows nothing for cancellation."""
    query, logits, _, _ = question
    match query:
        case Command.PROBS | Command.GRAD:
            growth = math.expm1(_log_sum_error(logits, precise))
            return [p * growth + _LAST_STEPS for p in softmax(logits)]
        case Command.LOSS | Command.LOGPROBS:
            shared = _log_sum_error(logits, precise) + _LAST_STEPS
            return [shared + _LAST_STEPS * abs(value) for value in solve(question)]
        case Command.BCE:
            # Each term is a two-class loss, and adding n of them rounds n times.
            terms = sum(_log_sum_error((0.0, logit), precise) for logit in logits)
            return [terms + (len(logits) * U + _LAST_STEPS) * solve(question)[0] + _LAST_STEPS]
        case _:
            return [_LAST_STEPS] * len(logits)


def _log_sum_error(logits: Sequence[float], precise: bool) -> float:
    """The absolute error of a sound ln Σ e^z[i]."""
    count, peak, total = len(logits), max(logits), log_total(logits)
    summation = 4 * U * count
    # Holding m + L in a float costs u·|m + L|, up to n times in a chain. But m is itself a
    # float, so rounding to nearest cannot lose more than L, however large m is.
    cancellation = min(2 * total, count * U * (abs(peak) + total))
    return summation if precise else summation + cancellation
