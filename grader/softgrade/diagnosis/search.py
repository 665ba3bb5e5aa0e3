"""The smallest sets of variants that reproduce what a program answered to one query.

A wrong formula shows on mild logits, where nothing else does. So formulas are settled first, and
the many subtler variants are only tried with those that survive.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache
from itertools import combinations, product

from softgrade.diagnosis.lab import Observation
from softgrade_cases.probes import mild_probes
from softgrade_reference.mistakes.catalogue import MISTAKES
from softgrade_reference.mistakes.loss import LOSS_ALONGSIDE
from softgrade_reference.mistakes.matching import matches, roughly_matches
from softgrade_reference.mistakes.prediction import Prediction
from softgrade_reference.mistakes.recipe import Recipe
from softgrade_reference.mistakes.rulers import LOG_RANGES, from_answer
from softgrade_reference.mistakes.shift import (
    MAX_INITIAL_VALUE,
    MISPLACED_SHIFT,
    NO_SHIFT,
    PADDED_DENOMINATOR,
    WRONG_SHIFT,
)
from softgrade_reference.mistakes.variant import Fitted, Stage, Variant, combine
from softgrade_reference.protocol import Command, questions
from softgrade_reference.solution import solve

Fit = tuple[Variant, ...]

_MOST_AT_ONCE = 3  # Of formula mistakes, and again of subtle ones.
FITTED = [way for mistake in MISTAKES.values() for way in mistake.fitted]


class Search:
    def __init__(self, query: Command, known: Collection[Variant], decimals: int) -> None:
        self.query, self.decimals = query, decimals
        self.observations: list[Observation] = []
        self.measured: list[Variant] = []  # Variants whose constants took runs of their own.
        self._known = known  # What other queries have shown.
        self._known_mistakes = {variant.mistake for variant in known}
        self._mild = set(mild_probes(query))

    def predict(self, recipe: Recipe, seen: Observation) -> Prediction:
        return Prediction(recipe, seen.question, self.decimals)

    def formulas(self) -> list[Fit]:
        mild = [seen for seen in self.observations if seen.script in self._mild]
        answered = [seen for seen in mild if seen.answer is not None]
        # A crash on mild logits can come from a formula, or from a shift that is far off.
        others = self._formulas_for(answered) if len(answered) < len(mild) else []
        return list(dict.fromkeys(others + self._formulas_for(mild)))

    def _formulas_for(self, evidence: Sequence[Observation]) -> list[Fit]:
        def agrees(fit: Fit) -> bool:
            recipe = combine(fit)
            return all(roughly_matches(self.predict(recipe, s), s.answer) for s in evidence)

        gross, _ = _catalogued(self.query, self.decimals)
        for size in range(_MOST_AT_ONCE + 1):
            if fits := list(filter(agrees, _compatible(gross, size))):
                return fits
        # A shift that does not cancel shows which shift it is, even on mild logits.
        misplaced = [variant for variant in MISPLACED_SHIFT.variants if variant in gross]
        shifts = WRONG_SHIFT.variants + MAX_INITIAL_VALUE.variants
        return list(filter(agrees, product(misplaced, shifts)))

    def fits(self) -> list[Fit]:
        """All the fits with the fewest variants and, of those, the fewest new mistakes."""
        options = {formula: self._subtle_variants(formula) for formula in self.formulas()}
        for size in range(_MOST_AT_ONCE + 1):
            fits = [
                formula + fit
                for formula, variants in options.items()
                for fit in _compatible(variants, size)
                if self._reproduces_all(combine(formula + fit))
            ]
            if fits:
                fewest = min(map(self._novelty, fits))
                return [fit for fit in fits if self._novelty(fit) == fewest]
        return []

    def _novelty(self, fit: Fit) -> tuple[int, int]:
        new_mistakes = {variant.mistake for variant in fit} - self._known_mistakes
        return len(new_mistakes), sum(variant not in self._known for variant in fit)

    def _reproduces_all(self, recipe: Recipe) -> bool:
        for index, seen in enumerate(self.observations):
            if not matches(self.predict(recipe, seen), seen.answer):
                self.observations.insert(0, self.observations.pop(index))  # It refutes many.
                return False
        return True

    def _subtle_variants(self, formula: Fit) -> list[Variant]:
        gross, subtle = _catalogued(self.query, self.decimals)
        inherited = [
            each for each in self._known if self.query in each.queries and each not in gross
        ]
        alongside = [each for each in LOSS_ALONGSIDE if each.mistake in self._known_mistakes]
        small = [
            variant
            for way in FITTED
            if way.ruler in LOG_RANGES
            for given in dict.fromkeys([formula, (*formula, *inherited)])
            for variant in self._measure(way, given)
        ]
        small += self._measure(PADDED_DENOMINATOR, (*formula, *NO_SHIFT.variants))
        variants = [*inherited, *subtle, *alongside, *self.measured, *small]
        unique = {(each.does, each.queries): each for each in reversed(variants)}
        return [
            each
            for each in reversed(unique.values())
            if self.query in each.queries and not any(map(each.excludes, formula))
        ]

    def _measure(self, way: Fitted, given: Fit) -> list[Variant]:
        """`way`, with its constant read off the answers that `given` misses by the most."""
        if self.query not in way.queries:
            return []
        recipe = combine(given)
        missed = []
        for seen in self.observations:
            prediction = self.predict(recipe, seen)
            if seen.answer and len(seen.answer) == seen.question.width:
                miss = max(abs(a - b) for a, b in zip(seen.answer, prediction.values))
                # Saturated answers, all 0 or 1, only bound a constant. The others pin it down.
                vague = all(value in (-1, 0, 1) for value in seen.answer)
                if not matches(prediction, seen.answer) and not prediction.erratic:
                    missed.append((vague, -min(miss, 100), seen.question, seen.answer))
        found: list[Variant] = []
        for _, _, question, answer in sorted(missed)[:4]:
            recipes = (combine((*given, variant)) for variant in found)
            if not any(matches(Prediction(r, question, self.decimals), answer) for r in recipes):
                found += filter(None, [from_answer(way, given, question, answer, self.decimals)])
        return found


def _compatible(variants: Iterable[Variant], size: int) -> Iterator[Fit]:
    for fit in combinations(variants, size):
        if not any(a.excludes(b) for a, b in combinations(fit, 2)):
            yield fit


@cache
def _catalogued(query: Command, decimals: int) -> tuple[Sequence[Variant], Sequence[Variant]]:
    """The query's variants: those that show on mild logits, and the others."""
    mild = [question for probe in mild_probes(query) for question in questions(probe)]
    gross: list[Variant] = []
    subtle: list[Variant] = []
    for variant in (variant for mistake in MISTAKES.values() for variant in mistake.variants):
        if query in variant.queries and variant.stage is Stage.ARITHMETIC:
            hidden = all(
                roughly_matches(Prediction(variant.recipe, question, decimals), solve(question))
                for question in mild
            )
            (subtle if hidden else gross).append(variant)
    return gross, subtle
