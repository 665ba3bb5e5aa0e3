"""Explains one query's answers: probe, fit, and probe again where the fits differ."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from softgrade.softmax_judge.diagnosis.prober import Prober
from softgrade_cases.probes import (
    cautious_probes,
    guard_probe,
    mild_probes,
    offset_probe,
    spare_probes,
    spread_probes,
)
from softgrade_reference.mistakes.constants import from_edge
from softgrade_reference.mistakes.matching import Observation, differ, roughly_matches
from softgrade_reference.mistakes.prediction import Prediction
from softgrade_reference.mistakes.search import FITTED, Exhausted, Search
from softgrade_reference.mistakes.variant import Fit, Variant, combine
from softgrade_reference.protocol import SOFTMAXES, Command, Problem, Script, problems

# Each crash costs a process. So a fit is held to every answer that it predicts, but only to
# these many of its breakdowns, and to those on which a rival disagrees.
_BREAKDOWNS_CONFIRMED = 2
_MOST_RIVALS = 12
_LEAST_MILD_ANSWERS = 8
_FAR = 1000  # The large constant that learners shift by.
_LADDER = [2.0**power for power in range(12)] + [10.0**power for power in (*range(4, 41), 100, 299)]


class Explanation(NamedTuple):
    """An explanation is the models that reproduce a query's answers, and the answers that they were
    held against.
    """

    fits: Sequence[Fit]  # Equally simple, and no probe tells them apart.
    observations: Sequence[Observation]


def explain(query: Command, known: Collection[Variant], prober: Prober) -> Explanation:
    """Finds the mistakes that reproduce the answers to one query."""
    try:
        return _QueryFit(query, known, prober).conclude()
    except Exhausted:
        return Explanation([], [])


def explain_roughly(query: Command, known: Collection[Variant], prober: Prober) -> Explanation:
    """Finds the mistakes that mild logits show, even if no model covers what happens on extreme
    ones.
    """
    search = _new_search(query, known, prober)
    evidence = prober.observe_all(prober.fair(spread_probes(query)))
    # A lone class has a probability of 1, which is as extreme as one of 0.
    search.observations += (s for s in evidence if s.answer and len(s.problem.logits) > 1)
    with suppress(Exhausted):
        if len(search.observations) >= _LEAST_MILD_ANSWERS:
            return Explanation(list(filter(None, search.fits())), search.observations)
    return Explanation([], [])


def _new_search(query: Command, known: Collection[Variant], prober: Prober) -> Search:
    mild = prober.fair(mild_probes(query))
    return Search([next(problems(probe)) for probe in mild], known, prober.rule)


class _QueryFit:
    def __init__(self, query: Command, known: Collection[Variant], prober: Prober) -> None:
        self.query, self.prober = query, prober
        self.probes = self._asking(cautious_probes(query))
        self.search = _new_search(query, known, prober)
        self.search.observations += prober.already_seen(list(self.probes))
        self.guess = tuple(variant for variant in known if query in variant.queries)
        self.has_measured = False

    def conclude(self) -> Explanation:
        if not self._answers_near(0):
            if not self._answers_near(_FAR):  # As with a syntax error. More would show the same.
                return Explanation([], [])
            # After a shift by a large constant, it is large logits that show the formula.
            lifted = self._asking(mild_probes(self.query, _FAR))
            self.probes = lifted | self.probes
            self.search.mild |= set(lifted.values())
        breaking = self._breaking(self.guess)
        wanted = sorted(self._unseen(self.probes), key=breaking.__contains__)
        fits: list[Fit] = []
        while wanted:
            if not self.prober.can_share_runs:  # Each is then a process, and a few often settle it.
                wanted = wanted[:24]
            self.search.observations += self.prober.observe(wanted)
            fits = self.search.fits() or self._fits_after_measuring()
            if fits and self.search.blames_overflow(fits[0]):
                fits = self._fits_after_measuring(strict=True) or fits
            wanted = self._tests_of(fits) if fits else []
        return Explanation(fits, self.search.observations)

    def _asking(self, probes: Sequence[Script]) -> dict[Script, Problem]:
        return {probe: next(problems(probe)) for probe in self.prober.fair(probes)}

    def _answers_near(self, offset: float) -> bool:
        answered = (seen.problem for seen in self.search.observations if seen.answer)
        if any(abs(max(problem.logits) - offset) < _FAR / 2 for problem in answered):
            return True
        plainest = self.prober.fair(mild_probes(self.query, offset)[:2])
        return any(self.prober.read(probe).answer for probe in plainest)

    def _unseen(self, probes: dict[Script, Problem]) -> list[Script]:
        seen = {observation.problem for observation in self.search.observations}
        return [script for script, problem in probes.items() if problem not in seen]

    def _predictions(self, fit: Fit, probes: dict[Script, Problem]) -> Iterator[Prediction]:
        recipe = combine(fit)
        return (Prediction(recipe, problem, self.prober.rule) for problem in probes.values())

    def _breaking(self, fit: Fit) -> list[Script]:
        predictions = zip(self.probes, self._predictions(fit, self.probes))
        return [probe for probe, prediction in predictions if prediction.breaks_down]

    def _tests_of(self, fits: list[Fit]) -> list[Script]:
        best, *rivals = fits
        variants = (variant for fit in fits[:_MOST_RIVALS] for variant in fit)
        guards = (
            variant.constant
            for variant in variants
            if variant.constant and "guard" in variant.fields
        )
        self.probes |= self._asking([guard_probe(self.query, epsilon) for epsilon in guards])
        unseen, breaking = self._unseen(self.probes), self._breaking(best)
        tests = [probe for probe in unseen if probe not in breaking]
        tests += [probe for probe in breaking[:_BREAKDOWNS_CONFIRMED] if probe in unseen]
        for rival in rivals[:_MOST_RIVALS]:
            tests += self._telling(best, rival, self.probes)
        for rival in [] if tests else rivals[:_MOST_RIVALS]:
            if {variant.mistake for variant in rival} != {variant.mistake for variant in best}:
                tests += self._telling(best, rival, self._asking(spare_probes(self.query)))
        return list(dict.fromkeys(tests))

    def _telling(self, one: Fit, other: Fit, probes: dict[Script, Problem]) -> list[Script]:
        """Returns a probe not yet run on which the two disagree, if there is one."""
        unseen = {probe: probes[probe] for probe in self._unseen(probes)}
        verdicts = map(differ, self._predictions(one, unseen), self._predictions(other, unseen))
        return next(([probe] for probe, differs in zip(unseen, verdicts) if differs), [])

    def _fits_after_measuring(self, strict: bool = False) -> list[Fit]:
        """Fits again with bounds, starting values and constant shifts, whose sizes take runs to
        find.
        """
        if not (formulas := self.search.formulas()):
            return []
        if not self.has_measured and self.query in SOFTMAXES:
            self.has_measured = True
            edges = [edge for sign in (1, -1) if (edge := self._edge(formulas[0], sign))]
            self.search.measured = [
                variant for way in FITTED for e in edges for variant in from_edge(way, e)
            ]
        return self.search.fits(thorough=True, strict=strict)

    def _edge(self, formula: Fit, sign: int) -> float | None:
        """Finds the offset at which the answers part from `formula`'s."""
        recipe = combine(formula)

        def first_miss(sizes: Sequence[float]) -> int:
            for index, seen in self._each(sizes, sign):
                if not roughly_matches(self.search.predict(recipe, seen), seen.answer):
                    return index
            return len(sizes)

        # With a large constant shift, the small logits are the ones that fail.
        for ladder in (_LADDER, _LADDER[10:]):
            if index := first_miss(ladder):
                break
        if index in (0, len(ladder)):
            return None
        low, high = ladder[index - 1], ladder[index]
        steps = 32 if self.prober.can_share_runs else 2
        while high - low > max(0.1, 1e-5 * low):
            sizes = [low * (high / low) ** (step / steps) for step in range(steps + 1)]
            index = 1 + first_miss(sizes[1:-1])
            low, high = sizes[index - 1], sizes[index]
        return sign * high

    def _each(self, sizes: Sequence[float], sign: int) -> Iterator[tuple[int, Observation]]:
        fair = (self.prober.fair([offset_probe(self.query, sign * size)]) for size in sizes)
        numbered = [(index, probes[0]) for index, probes in enumerate(fair) if probes]
        step = len(sizes) if self.prober.can_share_runs else 4
        for start in range(0, len(numbered), step):
            indices, scripts = zip(*numbered[start : start + step])
            yield from zip(indices, self.prober.observe(scripts))
