"""Explaining one query's answers: probe, fit, and probe again where the fits differ."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from softgrade.diagnosis.lab import Lab, Observation
from softgrade.diagnosis.search import FITTED, Fit, Search
from softgrade_cases.probes import cautious_probes, guard_probe, mild_probes, offset_probe, probes
from softgrade_reference.mistakes.matching import roughly_matches
from softgrade_reference.mistakes.prediction import Prediction
from softgrade_reference.mistakes.rulers import from_edge
from softgrade_reference.mistakes.variant import SOFTMAXES, Variant, combine
from softgrade_reference.protocol import Command, Script, questions

# Each crash costs a process. So a fit is held to every answer that it predicts, but only to
# these many of its breakdowns, and to those on which a rival disagrees.
_BREAKDOWNS_CONFIRMED = 2
_LADDER = [2.0**power for power in range(12)] + [10.0**power for power in (*range(4, 41), 100, 300)]


class Explanation(NamedTuple):
    fits: Sequence[Fit]  # Equally simple, and no probe tells them apart.
    observations: Sequence[Observation]


def explain(query: Command, known: Collection[Variant], lab: Lab) -> Explanation:
    return _Inquiry(query, known, lab).conclude()


class _Inquiry:
    def __init__(self, query: Command, known: Collection[Variant], lab: Lab) -> None:
        self.query, self.lab = query, lab
        self.search = Search(query, known, lab.decimals)
        self.search.observations += lab.already_seen(probes(query))
        self.guess = tuple(variant for variant in known if query in variant.queries)

    def conclude(self) -> Explanation:
        if self._never_answers():
            return Explanation([], [])
        wanted = self._unseen(cautious_probes(self.query))
        wanted.sort(key=lambda probe: self._breaks(self.guess, probe))
        fits: list[Fit] = []
        while wanted:
            self.search.observations += self.lab.observe(wanted)
            fits = self.search.fits() or self._fits_after_measuring()
            wanted = self._unseen(self._tests_of(fits)) if fits else []
        return Explanation(fits, self.search.observations)

    def _never_answers(self) -> bool:
        """As with a syntax error. Further probes would only show the same."""
        mild, seen = mild_probes(self.query), self.search.observations
        lesson = next(questions(mild[1]))
        if any(each.answer for each in seen) or all(each.question != lesson for each in seen):
            return False
        last_chances = self.lab.alone([mild[0], offset_probe(self.query, 1000)])
        return not any(each.answer for each in last_chances)

    def _unseen(self, scripts: Sequence[Script]) -> list[Script]:
        seen = {each.question for each in self.search.observations}
        fair = self.lab.examiner.rule.is_well_conditioned
        asked = {script: next(questions(script)) for script in scripts}
        return [script for script, q in asked.items() if q not in seen and fair(q)]

    def _breaks(self, fit: Fit, probe: Script) -> bool:
        return Prediction(combine(fit), next(questions(probe)), self.lab.decimals).breaks_down

    def _tests_of(self, fits: list[Fit]) -> list[Script]:
        best, *rivals = fits
        guards = (each.constant for each in best if each.constant and "log_of" in each.changes)
        scripts = probes(self.query) + [guard_probe(self.query, epsilon) for epsilon in guards]
        breaking = [probe for probe in scripts if self._breaks(best, probe)]
        disputed = [
            p for p in self._unseen(breaking) if not all(self._breaks(r, p) for r in rivals)
        ]
        safe = [probe for probe in scripts if probe not in breaking]
        return safe + breaking[:_BREAKDOWNS_CONFIRMED] + disputed

    def _fits_after_measuring(self) -> list[Fit]:
        """With bounds, starting values and constant shifts, whose sizes take runs to find."""
        formulas = self.search.formulas()
        if self.search.measured or not formulas or self.query not in SOFTMAXES:
            return []
        edges = [edge for sign in (1, -1) if (edge := self._edge(formulas[0], sign))]
        self.search.measured = [v for way in FITTED for edge in edges for v in from_edge(way, edge)]
        return self.search.fits() if self.search.measured else []

    def _edge(self, formula: Fit, sign: int) -> float | None:
        """The offset at which the answers part from `formula`'s."""

        def first_miss(sizes: Sequence[float]) -> int:
            for index, seen in enumerate(self._each(sizes, sign)):
                if not roughly_matches(self.search.predict(combine(formula), seen), seen.answer):
                    return index
            return len(sizes)

        # With a large constant shift, the small logits are the ones that fail.
        for ladder in (_LADDER, _LADDER[10:]):
            if index := first_miss(ladder):
                break
        if index in (0, len(ladder)):
            return None
        low, high = ladder[index - 1], ladder[index]
        steps = 64 if self.lab.can_share_runs else 2
        while high - low > max(0.1, 1e-5 * low):
            sizes = [low * (high / low) ** (step / steps) for step in range(steps + 1)]
            index = 1 + first_miss(sizes[1:-1])
            low, high = sizes[index - 1], sizes[index]
        return sign * high

    def _each(self, sizes: Sequence[float], sign: int) -> Iterator[Observation]:
        scripts = [offset_probe(self.query, sign * size) for size in sizes]
        batch = len(scripts) if self.lab.can_share_runs else 4
        for start in range(0, len(scripts), batch):
            yield from self.lab.observe(scripts[start : start + batch])
