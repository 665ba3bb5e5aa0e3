"""Holds a loss or a gradient against the program's own probabilities, however wrong those are."""

import math
import sys
from collections.abc import Sequence
from typing import NamedTuple

from softgrade_reference.mistakes.loss import EPSILON_GUARD, LOG_OF_PROBABILITY, ROUNDED_PROBABILITY
from softgrade_reference.mistakes.matching import Values
from softgrade_reference.mistakes.prediction import Prediction
from softgrade_reference.mistakes.search import arithmetic_variants, compatible
from softgrade_reference.mistakes.variant import Fit, Variant, combine
from softgrade_reference.protocol import LOSS, Problem
from softgrade_reference.verdict import Rule

_LEAST_EVIDENCE = 3
_AFTER_SOFTMAX = {"formula", "complement", "sign", "averaged", "base", "label_step"}
_MACHINE_EPSILONS = (sys.float_info.epsilon, 2.0**-23, sys.float_info.min)


class Pair(NamedTuple):
    """A pair is a program's probabilities, and its loss or gradient on the same input."""

    problem: Problem
    probabilities: Sequence[float]  # As the program gave them for the same logits.
    answer: Values


def formulas_given(pairs: Sequence[Pair], rule: Rule) -> list[Fit]:
    """Returns the simplest ways from those probabilities to those answers.

    `()` is the right one.
    """
    least = 200 * rule.unit  # Below this, too few of a probability's digits are known.
    usable = [pair for pair in pairs if pair.answer and min(pair.probabilities) >= least]
    if len({tuple(pair.probabilities) for pair in usable}) < _LEAST_EVIDENCE:
        return []

    def agrees(fit: Fit, pair: Pair) -> bool:
        prediction = Prediction(combine(fit), pair.problem, rule, stored=pair.probabilities)
        slack = rule.unit * (1 + 2 / min(pair.probabilities) if pair.problem.query is LOSS else 2)
        misses = (abs(a - b) for a, b in zip(prediction.values, pair.answer or ()))
        return not prediction.breaks_down and all(miss <= slack for miss in misses)

    query = pairs[0].problem.query
    variants = [
        variant for variant in arithmetic_variants(query) if variant.fields <= _AFTER_SOFTMAX
    ]
    for size in range(3):
        fits = compatible(variants, size)
        if found := [fit for fit in fits if all(agrees(fit, pair) for pair in usable)]:
            return found
    return []


def guard_given(
    formula: Fit, mild: Sequence[Pair], far: Sequence[Pair], rule: Rule
) -> Variant | None:
    """Finds what the loss does where the true class lies so far down that its probability is 0."""
    vanished = [pair for pair in far if pair.probabilities[pair.problem.label] == 0]
    if len(vanished) < 2 or any(variant.fields & {"formula", "complement"} for variant in formula):
        return None
    if not any(pair.answer for pair in vanished):
        is_rounded = _uses_printed_digits(formula, mild, rule)
        return (ROUNDED_PROBABILITY if is_rounded else LOG_OF_PROBABILITY).variants[0]
    # A softmax that clips levels off too, but hardly at a round number.
    typed = (float(f"{digit}e-{power}") for power in range(3, 324) for digit in (1, 2, 5))
    for guard in map(EPSILON_GUARD.fitted[0].at, (*_MACHINE_EPSILONS, *typed)):
        recipe = combine((*formula, guard))
        if all(
            pair.answer
            and math.isclose(
                Prediction(recipe, pair.problem, rule, stored=pair.probabilities).values[0],
                pair.answer[0],
                abs_tol=rule.unit,
            )
            for pair in vanished
        ):
            return guard
    return None


def _uses_printed_digits(formula: Fit, pairs: Sequence[Pair], rule: Rule) -> bool:
    """The log of an unrounded p agrees with that of the printed one with a chance of about p."""
    printed = set()
    for problem, probabilities, answer in pairs:
        if answer and 0 < (p := probabilities[problem.label]) < 1 and p != round(p, 2):
            prediction = Prediction(combine(formula), problem, rule, stored=probabilities)
            if not abs(prediction.values[0] - answer[0]) <= 0.51 * rule.unit:
                return False
            printed.add(p)
    return math.prod(printed) < 1e-3
