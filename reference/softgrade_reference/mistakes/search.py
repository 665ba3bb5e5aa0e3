"""Finds the smallest sets of variants ("fits") that reproduce a program's answers to one query.

1. `formulas`: a wrong formula shows on mild logits, where nothing else does. So the few variants
   that change a formula are tried first, against those answers alone.
2. `_options`: each formula that survives gets a list of subtler variants to try beside it. Some
   have a constant, such as an epsilon, which is read off the answers that the formula misses.
3. `fits`: those are combined, fewest first, until a set reproduces every answer and each of its
   members is needed for that.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache
from itertools import combinations, product

from softgrade_reference.mistakes.catalogue import MISTAKES
from softgrade_reference.mistakes.constants import LOG_RANGES, from_misses
from softgrade_reference.mistakes.gradient import GRAD_JACOBIAN, GUARDED_DIVISIONS
from softgrade_reference.mistakes.loss import LOSS_ALONGSIDE
from softgrade_reference.mistakes.matching import (
    Observation,
    float32_slack,
    foresees,
    is_telling,
    matches,
    roughly_matches,
)
from softgrade_reference.mistakes.prediction import Prediction
from softgrade_reference.mistakes.recipe import Batching, Calling, Memory, Process, Recipe
from softgrade_reference.mistakes.shift import (
    MAX_INITIAL_VALUE,
    MISPLACED_SHIFT,
    NO_SHIFT,
    PADDED_DENOMINATOR,
    WRONG_SHIFT,
)
from softgrade_reference.mistakes.variant import Fit, FittedVariant, Variant, combine
from softgrade_reference.protocol import Command, Problem
from softgrade_reference.solution import solve
from softgrade_reference.verdict import Rule

FITTED = [way for mistake in MISTAKES.values() for way in mistake.fitted]

_MOST_AT_ONCE = 3  # Of formula mistakes, and again of subtle ones.
_MOST_FORMULAS = 8
_MOST_FOOTHOLDS = 4
# For one query: a few seconds. It is a count and no time, so that a report is the same anywhere.
_MOST_PREDICTIONS = 80_000


class Exhausted(Exception):
    """The search has tried as much as it may."""


class Search:
    """This is one query's search.

    Its caller adds to `observations` and `measured`, and asks again.
    """

    def __init__(self, mild: Sequence[Problem], known: Collection[Variant], rule: Rule) -> None:
        """Starts from the mild problems, and from the mistakes that other queries have made
        `known`.
        """
        self.query, self.rule = mild[0].query, rule
        self.observations: list[Observation] = []
        self.measured: list[Variant] = []  # Variants whose constants took runs of their own.
        self._known, self._known_mistakes = known, {variant.mistake for variant in known}
        self.mild, self._predictions = set(mild), 0
        self._gross, self._subtle = catalogued(tuple(mild), rule)
        self._formulas: dict[int, list[Fit]] = {}  # By the number of mild observations.

    def predict(self, recipe: Recipe, seen: Observation) -> Prediction:
        """Returns what `recipe` would have answered, at a cost to the search's budget."""
        self._predictions += 1
        if self._predictions > _MOST_PREDICTIONS:
            raise Exhausted
        return Prediction(recipe, seen.problem, self.rule)

    def formulas(self) -> list[Fit]:
        """Returns the smallest fits that come near every answer to mild logits."""
        mild = [seen for seen in self.observations if seen.problem in self.mild]
        if len(mild) not in self._formulas:
            mild.sort(key=lambda seen: -len(seen.problem.logits))  # These refute the most.
            answered = [seen for seen in mild if seen.answer is not None]
            # A crash on mild logits can come from a formula, or from a shift that is far off.
            others = self._formulas_for(answered) if len(answered) < len(mild) else []
            found = dict.fromkeys(others + self._formulas_for(mild))
            self._formulas[len(mild)] = list(found)[:_MOST_FORMULAS]
        return self._formulas[len(mild)]

    def _formulas_for(self, evidence: Sequence[Observation]) -> list[Fit]:
        def agrees(fit: Fit) -> bool:
            recipe = combine(fit)
            predictions = ((self.predict(recipe, seen), seen.answer) for seen in evidence)
            is_near = all(roughly_matches(*pair) for pair in predictions)
            return is_near and foresees({self.query: fit}, evidence, self.rule)

        # A shift that does not cancel shows which shift it is, even on mild logits.
        misplaced = [variant for variant in MISPLACED_SHIFT.variants if variant in self._gross]
        shifts = list(product(misplaced, WRONG_SHIFT.variants + MAX_INITIAL_VALUE.variants))
        for size in range(_MOST_AT_ONCE + 1):
            others = compatible(self._gross, size - 2) if size >= 2 else ()
            shifted = (pair + other for other in others for pair in shifts)
            for candidates in (compatible(self._gross, size), shifted):
                if fits := list(filter(agrees, candidates)):
                    return fits
        return []

    def fits(self, thorough: bool = False, strict: bool = False) -> list[Fit]:
        """Returns all the simplest fits.

        A `thorough` search also tries rare variants, and measures one constant beside another. A
        `strict` one leaves out the fits that blame an overflow for a finite answer.
        """
        options = {formula: self._options(formula, thorough) for formula in self.formulas()}
        for size in range(2 * _MOST_AT_ONCE + 1):
            fits = [
                formula + fit
                for formula, variants in options.items()
                if 0 <= size - len(formula) <= _MOST_AT_ONCE
                for fit in compatible(variants, size - len(formula))
                if self._reproduces_all(combine(formula + fit))
                and self._is_supported(formula + fit)
            ]
            if fits := [fit for fit in fits if not (strict and self.blames_overflow(fit))]:
                fewest = min(map(self._novelty, fits))
                return [fit for fit in fits if self._novelty(fit) == fewest]
        return []

    def blames_overflow(self, fit: Fit) -> bool:
        """Returns whether it takes some finite answer for an overflow's doing.

        A cap may explain it.
        """
        recipe = combine(fit)
        pairs = ((self.predict(recipe, seen), seen.answer) for seen in self.observations)
        return any(
            prediction.may_raise and not (prediction.undefined or is_telling(prediction, got))
            for prediction, got in pairs
        )

    def _is_supported(self, fit: Fit) -> bool:
        """Returns whether each new variant is needed for an answer that the fit really predicts.

        Where a model cannot say what happens, it is not refuted. But that is no evidence.
        """
        recipe = combine(fit)
        if recipe.softmax.twice and recipe.softmax.has_no_logarithm:
            return False  # Without exp, a second normalisation changes nothing.
        telling = [s for s in self.observations if is_telling(self.predict(recipe, s), s.answer)]

        def is_needed(variant: Variant) -> bool:
            rest = combine(other for other in fit if other is not variant)
            # That a variant brings more slack, which tips a rounding tie, is no evidence for it.
            slack = float32_slack(recipe) - float32_slack(rest)
            rest = rest._replace(leeway=rest.leeway + slack / self.rule.unit)
            return not all(matches(self.predict(rest, seen), seen.answer) for seen in telling)

        is_foreseen = foresees({self.query: fit}, self.observations, self.rule)
        new = (variant for variant in fit if variant not in self._known)
        return is_foreseen and any(seen.answer for seen in telling) and all(map(is_needed, new))

    def _novelty(self, fit: Fit) -> tuple[int, int]:
        """Counts the mistakes, and then the variants, that no other query has shown."""
        new_mistakes = {variant.mistake for variant in fit} - self._known_mistakes - {""}
        return len(new_mistakes), sum(variant not in self._known for variant in fit)

    def _reproduces_all(self, recipe: Recipe) -> bool:
        for index, seen in enumerate(self.observations):
            if not matches(self.predict(recipe, seen), seen.answer):
                self.observations.insert(0, self.observations.pop(index))  # It refutes many.
                return False
        return True

    def _misses(self, fit: Fit) -> list[tuple[Observation, Prediction]]:
        recipe = combine(fit)
        pairs = ((seen, self.predict(recipe, seen)) for seen in self.observations)
        return [
            (seen, prediction) for seen, prediction in pairs if not matches(prediction, seen.answer)
        ]

    def _options(self, formula: Fit, thorough: bool) -> list[Variant]:
        """Returns the variants that are worth a try beside `formula`."""
        inherited = [
            variant
            for variant in self._known
            if self.query in variant.queries and variant not in self._gross
        ]
        alongside = [
            variant for variant in LOSS_ALONGSIDE if variant.mistake in self._known_mistakes
        ]
        subtle = (variant for variant in self._subtle if thorough or not variant.is_rare)
        variants = [*inherited, *subtle, *alongside, *self.measured]
        if self._reproduces_all(combine((*formula, *inherited))):
            return self._usable(variants, formula)
        for given in dict.fromkeys([formula, (*formula, *inherited)]):
            variants += self._measure(given, thorough)
        for first in self._footholds(variants, formula) if thorough else ():
            variants += self._measure((*formula, first), False)
        return self._usable(variants, formula)

    def _footholds(self, variants: Sequence[Variant], formula: Fit) -> list[Variant]:
        """Returns the variants that may hide a constant, which shows only if they hold."""
        left = {
            variant: len(self._misses((*formula, variant)))
            for variant in self._usable(variants, formula)
        }
        nearest = sorted(left, key=left.__getitem__)[:_MOST_FOOTHOLDS]
        typed = [variant for variant in left if variant.constant and not variant.leeway]
        # The chain rule is right on paper, so no miss would suggest it.
        chains = [variant for variant in self._subtle if variant in GRAD_JACOBIAN.variants]
        return list(dict.fromkeys([NO_SHIFT.variants[0], *chains, *nearest, *typed[:8]]))

    def _usable(self, variants: Sequence[Variant], formula: Fit) -> list[Variant]:
        """Returns each variant once, without those of other queries and those that `formula` rules
        out.
        """
        unique = {(variant.does, variant.queries): variant for variant in reversed(variants)}
        return [
            variant
            for variant in reversed(unique.values())
            if self.query in variant.queries and not any(map(variant.excludes, formula))
        ]

    def _measure(self, given: Fit, thorough: bool) -> list[Variant]:
        misses = self._misses(given)
        return from_misses(misses, given, _small_constants(self.query), self.rule, thorough)


def _small_constants(query: Command) -> list[FittedVariant]:
    """Returns the mistakes whose constant can be read off one answer."""
    ways = (way for way in FITTED if way.measure in LOG_RANGES)
    return [way for way in (*ways, *GUARDED_DIVISIONS, PADDED_DENOMINATOR) if query in way.queries]


def compatible(variants: Iterable[Variant], size: int) -> Iterator[Fit]:
    """Yields every set of `size` variants that one program can have together."""
    for fit in combinations(variants, size):
        if not any(a.excludes(b) for a, b in combinations(fit, 2)):
            yield fit


def arithmetic_variants(query: Command) -> list[Variant]:
    """Returns the variants that one answer about one row can show."""
    variants = (variant for mistake in MISTAKES.values() for variant in mistake.variants)
    for_the_query = (variant for variant in variants if query in variant.queries)
    return [
        variant
        for variant in for_the_query
        if not variant.touches(Memory, Process, Batching, Calling)
    ]


@cache
def catalogued(mild: tuple[Problem, ...], rule: Rule) -> tuple[list[Variant], list[Variant]]:
    """Returns a query's variants in two lists: those that show on mild logits, and the others."""
    gross: list[Variant] = []
    subtle: list[Variant] = []
    telling = sorted(
        (problem for problem in mild if len(problem.logits) > 1), key=lambda q: -len(q.logits)
    )
    answers = list(map(solve, telling))
    for variant in arithmetic_variants(mild[0].query):
        recipe = combine([variant])
        predictions = (Prediction(recipe, problem, rule) for problem in telling)
        (subtle if all(map(roughly_matches, predictions, answers)) else gross).append(variant)
    return gross, subtle
