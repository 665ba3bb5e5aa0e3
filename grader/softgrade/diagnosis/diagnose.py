"""From a verdict to the mistakes behind it. A wrong name is worse than none."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from softgrade.base.limits import Limit
from softgrade.diagnosis.arithmetic import explain
from softgrade.diagnosis.lab import Inconclusive, Lab, Observation
from softgrade.diagnosis.memory import depends_on_company, explain_memory
from softgrade.diagnosis.noise import Noise
from softgrade.diagnosis.process import (
    repeats_last_answer,
    shows_placeholder,
    with_extra_text,
)
from softgrade.judging.judge import Verdict
from softgrade.judging.trial import Examiner, Kind, Trial
from softgrade_cases.check import Role
from softgrade_cases.probes import probes, state_probes
from softgrade_cases.suite import Suite
from softgrade_reference.mistakes.catalogue import MISTAKES
from softgrade_reference.mistakes.matching import predicts_failure
from softgrade_reference.mistakes.model import Model, mend, simulate
from softgrade_reference.mistakes.output import END_OF_INPUT, EXTRA_OUTPUT, UNIMPLEMENTED
from softgrade_reference.mistakes.variant import SOFTMAXES, Mistake, Variant
from softgrade_reference.protocol import LOSS, NEEDS, Command, Script

_MAX_LOGITS_SHOWN = 3
_MAY_BE_NUMERICAL = {*Kind} - {Kind.NO_ANSWER, Kind.DECIMAL_COMMA}


class Finding(NamedTuple):
    variant: Variant
    witness: Trial  # It fails alone, and would not do so in this way without the mistake.
    checks: tuple[str, ...]
    queries: tuple[Command, ...] = ()


def diagnose(suite: Suite, verdict: Verdict, examiner: Examiner) -> list[Finding]:
    return _Diagnosis(suite, verdict, examiner).findings()


class _Diagnosis:
    def __init__(self, suite: Suite, verdict: Verdict, examiner: Examiner) -> None:
        self.suite, self.verdict, self.examiner = suite, verdict, examiner
        self.failures = {id: evidence.trial for id, evidence in verdict.failed.items()}
        self.model: Model = {}  # Of the queries that are understood.
        self.certain: set[str] = set()
        self.observations: list[Observation] = []
        trials = self.failures.values()
        self.unwritten = list(filter(shows_placeholder, trials))
        self.noisy = with_extra_text(trial for trial in trials if trial not in self.unwritten)
        self.lab = Lab(examiner, Noise.among(self.noisy))

    def findings(self) -> list[Finding]:
        self._fit({trial.questions[0].query for trial in self.unwritten})
        trials, noise = self.failures.values(), self.lab.noise
        repeating = [trial for trial in trials if repeats_last_answer(trial, self.examiner)]
        # Text is only extra if answers come with it: right ones, or ones that a model explains.
        understood = any(trial.questions[0].query in self.model for trial in self.noisy)
        noisy = self.noisy if noise and (noise.is_certain or understood) else []
        unclean = [trial for trial in trials if not trial.fault] + repeating
        unclean += filter(self._answers_and_ends_badly, trials)
        found = [
            *self._numerical_findings(),
            *self._process_finding(UNIMPLEMENTED, self.unwritten),
            *self._process_finding(EXTRA_OUTPUT, [t for t in noisy if t not in repeating]),
            *self._process_finding(END_OF_INPUT, unclean),
        ]
        unique = {finding.variant.mistake: finding for finding in found}
        return [unique[id] for id in MISTAKES if id in unique]

    def _process_finding(self, mistake: Mistake, trials: Sequence[Trial]) -> Iterator[Finding]:
        if trials:
            checks = tuple(id for id, trial in self.failures.items() if trial in trials)
            queries = dict.fromkeys(trial.questions[0].query for trial in trials)
            witness = min(trials, key=lambda t: len(t.questions[0].logits) > _MAX_LOGITS_SHOWN)
            named = tuple(queries) if mistake is UNIMPLEMENTED else ()
            yield Finding(mistake.variants[0], witness, checks, named)

    def _answers_and_ends_badly(self, trial: Trial) -> bool:
        """Wrong or noisy answers keep the check for a clean exit from ever seeing the end."""
        if not trial.ends_badly or trial.hit_a_limit or len(trial.questions) > 1:
            return False
        seen = self.lab.read(trial)
        is_answer = seen.question.query in self.model and seen.fits(self.model, self.lab.decimals)
        return seen.answer is not None and is_answer

    def _fit(self, unwritten: set[Command]) -> None:
        checks = self.suite.checks
        asked = {query for check in checks.values() for query in check.needs} - unwritten
        faults = [
            (trial.questions[trial.fault.answer].query, trial.fault.kind)
            for id, trial in self.failures.items()
            if trial.fault and checks[id].role is not Role.STATE
        ]
        sound = asked - {query for query, _ in faults}
        self.model = {query: () for query in NEEDS if query in sound}
        suspects = asked & {query for query, kind in faults if kind in _MAY_BE_NUMERICAL}
        suspects -= {query for query, kind in faults if isinstance(kind, Limit)}
        # The loss goes first: where it is computed with everything else, it can crash the rest.
        ordered = [query for query in dict.fromkeys([LOSS, *NEEDS]) if query in suspects]
        state_untested = any(checks[id].role is Role.STATE for id in self.verdict.skipped)
        with suppress(Inconclusive):
            untested = [query for query in ordered if query in SOFTMAXES and state_untested]
            leaks = self.verdict.leaks_state or depends_on_company(untested, self.lab)
            self.lab.can_share_runs = not leaks
            for query in ordered:
                self._fit_query(query)
            if leaks or state_untested:
                self._fit_memory()

    def _fit_memory(self) -> None:
        before = _mistakes(self.model)
        self.model, observations = explain_memory(self.model, self.lab)
        self.observations += observations
        self.certain |= _mistakes(self.model) - before

    def _fit_query(self, query: Command) -> None:
        variants = (variant for own in self.model.values() for variant in own)
        known = dict.fromkeys(variant for variant in variants if variant.mistake in self.certain)
        fits, observations = explain(query, known, self.lab)
        if fits:
            self.model = {**self.model, query: fits[0]}
            self.certain |= set.intersection(*({v.mistake for v in fit} for fit in fits))
            self.observations += observations

    def _numerical_findings(self) -> Iterator[Finding]:
        for mistake in self.certain & _mistakes(self.model) - {""}:
            queries = tuple(
                query
                for query in NEEDS
                if any(v.mistake == mistake for v in self.model.get(query, ()))
            )
            if witness := self._witness(mistake):
                shown = witness.questions[-1].query
                owners = (self.model[query] for query in (shown, *queries))
                variant = next(v for own in owners for v in own if v.mistake == mistake)
                checks = tuple(id for id, t in self.failures.items() if self._causes(mistake, t))
                yield Finding(variant, witness, checks, queries)

    def _fails(self, model: Model, script: Script) -> bool:
        return any(map(predicts_failure, simulate(model, script, self.lab.decimals)))

    def _witness(self, mistake: str) -> Trial | None:
        """The plainest probe that needs `mistake`; at best, one that mending it would pass."""
        mended = mend(self.model, mistake)
        queries = [query for query in NEEDS if query in self.model]
        plainest = [probe for query in queries for probe in probes(query)] + state_probes(queries)
        rank = {probe: index for index, probe in reversed(list(enumerate(plainest)))}
        telling = [
            seen
            for seen in self.observations
            if len(seen.question.logits) <= _MAX_LOGITS_SHOWN
            and not seen.fits(mended, self.lab.decimals)
            and not seen.fits({}, self.lab.decimals)
        ]

        def awkwardness(seen: Observation) -> tuple[bool, bool, int]:
            by_the_way = any(v.recipe.takes_loss_too for v in self.model[seen.question.query])
            return by_the_way, self._fails(mended, seen.script), rank.get(seen.script, len(rank))

        trials = (self.examiner.trial(seen.script) for seen in sorted(telling, key=awkwardness)[:3])
        return next((trial for trial in trials if trial.fault), None)

    def _causes(self, mistake: str, trial: Trial) -> bool:
        """Whether `mistake` would fail the script: alone, or else together with the others."""
        if not trial.fault or trial.hit_a_limit:
            return False
        others = _mistakes(self.model) - {mistake}
        alone = {
            q: tuple(v for v in own if v.mistake not in others) for q, own in self.model.items()
        }
        if self._fails(alone, trial.script):
            return True
        mended = mend(self.model, mistake)
        return self._fails(self.model, trial.script) and not self._fails(mended, trial.script)


def _mistakes(model: Model) -> set[str]:
    return {variant.mistake for own in model.values() for variant in own}
