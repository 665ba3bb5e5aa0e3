"""Solves the exercise in float64.

Every value is within a quarter of the allowance of the exact one. The verdict rule leans on that.
"""

import math
from collections.abc import Sequence

from softgrade_reference.batches import combined
from softgrade_reference.protocol import Command, Problem


def softmax(logits: Sequence[float]) -> list[float]:
    """Returns the probabilities e^z[i] / Σ e^z[j]."""
    # After the shift no exponent is positive, so exp cannot overflow, and one
    # weight is exactly 1, so the total cannot vanish.
    peak = max(logits)
    weights = [math.exp(logit - peak) for logit in logits]
    total = math.fsum(weights)
    return [weight / total for weight in weights]


def log_total(logits: Sequence[float]) -> float:
    """Returns L = ln Σ e^(z[i] - max z), which lies between 0 and ln n."""
    *others, peak = sorted(logits)
    # The peak's weight is the 1 in log1p, so a tiny L keeps all its digits.
    return math.log1p(math.fsum([math.exp(logit - peak) for logit in others]))


def log_softmax(logits: Sequence[float]) -> list[float]:
    """Returns the logarithms of the probabilities, finite even where those underflow."""
    # Neither term is positive, so nothing cancels. Adding the peak back first would.
    peak, total = max(logits), log_total(logits)
    return [(logit - peak) - total for logit in logits]


def loss(logits: Sequence[float], label: int) -> float:
    """Returns the cross-entropy -ln p[label], in nats."""
    _require_class(logits, label)
    return log_total(logits) - (logits[label] - max(logits))


def grad(logits: Sequence[float], label: int) -> list[float]:
    """Returns the gradient of `loss` with respect to the logits."""
    _require_class(logits, label)
    return [p - (index == label) for index, p in enumerate(softmax(logits))]


def sigmoid(logits: Sequence[float]) -> list[float]:
    """Returns 1 / (1 + e^-z) for each logit."""
    return [softmax((logit, 0.0))[0] for logit in logits]


def bce(logits: Sequence[float], targets: Sequence[float]) -> float:
    """Returns the binary cross-entropy of independent sigmoids, summed. Each target is 0 or 1."""
    pairs = zip(logits, targets, strict=True)
    try:
        return math.fsum(loss((0.0, logit), int(target)) for logit, target in pairs)
    except OverflowError:
        return math.inf


def bce_grad(logits: Sequence[float], targets: Sequence[float]) -> list[float]:
    """Returns the gradient of `bce` with respect to the logits."""
    return [s - target for s, target in zip(sigmoid(logits), targets, strict=True)]


def solve(problem: Problem) -> list[float]:
    """Returns the answer to any problem, as a flat list."""
    query, logits, label, targets, batch = problem
    if batch:
        return combined(query, batch, [solve(row) for row in batch.rows])
    match query:
        case Command.PROBS:
            return softmax(logits)
        case Command.LOSS:
            return [loss(logits, label)]
        case Command.GRAD:
            return grad(logits, label)
        case Command.LOGPROBS:
            return log_softmax(logits)
        case Command.SIGMOID:
            return sigmoid(logits)
        case Command.BCE:
            return [bce(logits, targets)]
        case _:
            return bce_grad(logits, targets)


def _require_class(logits: Sequence[float], label: int) -> None:
    if not 0 <= label < len(logits):
        raise ValueError(f"label {label} is out of range for {len(logits)} logits")
