"""Measures the constants that learners choose."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from softgrade_reference.mistakes.matching import Observation, matches
from softgrade_reference.mistakes.prediction import Prediction
from softgrade_reference.mistakes.variant import FittedVariant, Gauge, Variant, combine
from softgrade_reference.protocol import Problem
from softgrade_reference.verdict import Rule

# The logarithms of the constants that are worth a try. A guard goes from the least float up to
# where it would no longer be taken for small.
LOG_RANGES = {
    Gauge.TINY: (-744.4, -4.0),
    Gauge.HUGE: (6.7, 700.0),
    Gauge.FLOOR: (-744.4, -4.0),
    Gauge.BOUND: (1.5, 40.0),
}

# Where exp overflows, and where its subnormal results get too coarse; in float64 and float32.
_OVERFLOWS_AT = (709.6, 88.6)
_VANISHES_AT = (-742.5, -102.0)


def from_misses(
    misses: Sequence[tuple[Observation, Prediction]],
    given: Sequence[Variant],
    ways: Sequence[FittedVariant],
    rule: Rule,
    thorough: bool,
) -> list[Variant]:
    """Returns each of `ways` at the constants that explain the answers that `given` misses most."""
    missed = []
    for seen, prediction in misses:
        if seen.answer and len(seen.answer) == seen.problem.width:
            miss = max(abs(a - b) for a, b in zip(seen.answer, prediction.values))
            # Saturated answers, all 0 or 1, only bound a constant. The others pin it down.
            is_vague = all(value in (-1, 0, 1) for value in seen.answer)
            missed.append((is_vague, -miss if miss < 100 else -100, seen.problem, seen.answer))
    missed.sort()
    # The least misses show one constant where a second has not set in yet.
    clear = [miss for miss in missed if miss[1] < -20 * rule.unit and not miss[0]]
    variants: list[Variant] = []
    for way in ways:
        found: list[Variant] = []
        for _, _, problem, answer in missed[:3] + (clear[-3:] if thorough else []):
            recipes = (combine((*given, variant)) for variant in found)
            if not any(matches(Prediction(recipe, problem, rule), answer) for recipe in recipes):
                found += filter(None, [from_answer(way, given, problem, answer, rule)])
        variants += found
    return variants


def from_answer(
    way: FittedVariant,
    given: Sequence[Variant],
    problem: Problem,
    answer: Sequence[float],
    rule: Rule,
) -> Variant | None:
    """Returns `way` at the roundest constant with which it, and `given`, reproduce `answer`."""

    def constant(logarithm: float) -> float:
        return logarithm if way.measure is Gauge.FLOOR else math.exp(logarithm)

    recipe = combine(given)

    def predict(value: float) -> Prediction:
        return Prediction(combine([way.at(value)], recipe), problem, rule)

    low, high = LOG_RANGES[way.measure]
    at_low, at_high = predict(constant(low)).values, predict(constant(high)).values
    place = max(range(len(answer)), key=lambda index: abs(at_low[index] - at_high[index]))
    if at_low[place] == at_high[place]:  # This answer says nothing of it.
        return None
    rises = at_high[place] > answer[place]
    if (at_low[place] > answer[place]) != rises:
        while high - low > 1e-7:
            middle = (low + high) / 2
            overshoots = predict(constant(middle)).values[place] > answer[place]
            low, high = (low, middle) if overshoots == rises else (middle, high)
    for digits, value in enumerate(_roundings(constant(low)), start=1):
        if value and not (guess := predict(value)).erratic and matches(guess, answer):
            # Two digits were typed. More are an estimate.
            return replace(way.at(value), leeway=digits > 2)
    return None


def from_edge(way: FittedVariant, edge: float) -> Iterator[Variant]:
    """Yields `way` at each constant that turns answers wrong as the logits pass `edge`."""
    estimates: list[tuple[float, float]] = []  # Each with its uncertainty.
    if way.measure is Gauge.BOUND:
        # Going down, the lower logit meets the bound first. It shows a little beyond it.
        estimates = [((edge if edge > 0 else 1 - edge) - 0.17, 0.3)]
    elif way.measure is Gauge.SHIFT and edge > 0:
        estimates = [(edge - limit, 1.0) for limit in _OVERFLOWS_AT]
    elif way.measure in (Gauge.SHIFT, Gauge.START) and edge < 0:
        estimates = [(edge - limit, 4.0) for limit in _VANISHES_AT]
        # No one starts the search for a maximum above 0.
        estimates = [
            estimate for estimate in estimates if way.measure is Gauge.SHIFT or estimate[0] < 0
        ]
    for estimate, uncertainty in estimates:
        uncertainty = max(uncertainty, 3e-5 * abs(estimate))
        if abs(estimate) > uncertainty:  # At 0 it is another, simpler variant.
            yield way.at(next(v for v in _roundings(estimate) if abs(v - estimate) <= uncertainty))


def _roundings(value: float) -> Iterator[float]:
    return (float(f"{value:.{digits}g}") for digits in range(1, 8))
