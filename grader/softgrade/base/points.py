"""Adds up points, and shares them among the checks of a question."""

import math
from collections.abc import Collection, Iterable, Mapping

SHARES = {"basic": 0.4, "shapes": 0.4, "extreme": 0.2}


def total(points: Iterable[float]) -> float:
    """Adds up points, and rounds away the error that floats bring."""
    return round(math.fsum(points), 6)


def is_meant(words: Collection[str], check: str, question: str = "") -> bool:
    """Returns whether one of `words` is the check's id, its question, or a word of its topic."""
    topic = check.removeprefix(f"{question}-")
    return not {check, *topic.split("-"), question}.isdisjoint(filter(None, words))


def shared_out(points: float, weights: Mapping[str, float]) -> dict[str, float]:
    """Divides `points` in proportion to `weights`, in amounts short enough to read."""
    if not (whole := math.fsum(weights.values())):
        return dict.fromkeys(weights, 0.0)
    digits = 2 if points >= 1 else 6
    shares = {id: round(points * weight / whole, digits) for id, weight in weights.items()}
    largest = max(shares, key=shares.__getitem__)
    shares[largest] = total([shares[largest], points, -math.fsum(shares.values())])
    return shares


def allotted(
    points: float, checks: Mapping[str, tuple[str, float]], free: Collection[str]
) -> dict[str, float]:
    """Divides a question's points among its checks, each of which has a kind and a usual weight.

    Each kind gets its part of SHARES. The points of a `free` check go to the others.
    """
    sums = {kind: total(w for k, w in checks.values() if k == kind) for kind in SHARES}
    weights = {
        id: SHARES[kind] * weight / (sums[kind] or 1) for id, (kind, weight) in checks.items()
    }
    return shared_out(points, {id: 0 if id in free else weight for id, weight in weights.items()})
