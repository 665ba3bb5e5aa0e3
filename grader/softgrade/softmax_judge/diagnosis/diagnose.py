"""Finds the mistakes behind a verdict. A wrong name is worse than none."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from softgrade.base.kinds import Kind
from softgrade.softmax_judge.diagnosis.arithmetic import Explanation, explain, explain_roughly
from softgrade.softmax_judge.diagnosis.batches import (
    explain_axis,
    explain_batches,
    explain_penalty,
    other_penalty,
    runs_down_columns,
    unscaled_penalty,
)
from softgrade.softmax_judge.diagnosis.clues import from_clues
from softgrade.softmax_judge.diagnosis.dependents import explain_dependent
from softgrade.softmax_judge.diagnosis.finding import Findings, MistakeEvidence
from softgrade.softmax_judge.diagnosis.hints import RAISES_ON_UNDERFLOW
from softgrade.softmax_judge.diagnosis.memory import depends_on_order, explain_memory
from softgrade.softmax_judge.diagnosis.prober import Inconclusive, Prober
from softgrade.softmax_judge.judging.examiner import Examiner
from softgrade.softmax_judge.judging.trial import ScriptTrial
from softgrade.softmax_judge.judging.verdict import SuiteVerdict
from softgrade_cases.check import Role
from softgrade_cases.probes import probes, state_probes
from softgrade_reference.mistakes.batch import WRONG_PENALTY
from softgrade_reference.mistakes.matching import Observation, fails, foresees
from softgrade_reference.mistakes.model import Model, mend, mistakes_in
from softgrade_reference.mistakes.output import END_OF_INPUT, UNIMPLEMENTED
from softgrade_reference.mistakes.shift import NO_SHIFT
from softgrade_reference.mistakes.variant import Variant
from softgrade_reference.protocol import GRAD, LOSS, NEEDS, PROBS, SOFTMAXES, Command

_MAX_LOGITS_SHOWN = 3
_MAY_BE_NUMERICAL = {*Kind} - {Kind.NO_ANSWER, Kind.DECIMAL_COMMA}


def diagnose(verdict: SuiteVerdict, examiner: Examiner) -> Findings:
    """Finds the mistakes behind a verdict, by probing the submission."""
    failures = {id: witness.trial for id, witness in verdict.failed.items()}
    plain = list(from_clues(failures, examiner))
    with suppress(Inconclusive):
        simplest = (id for id in failures if examiner.suite.checks[id].role is Role.SIMPLEST)
        prober = Prober(examiner)
        plain += filter(None, (unscaled_penalty(id, failures[id], prober) for id in simplest))
    settled = {id for finding in plain for id in finding.checks}
    fitting = _ModelFitter({id: t for id, t in failures.items() if id not in settled}, examiner)
    is_broken = (id for id in settled if examiner.suite.checks[id].role is Role.SIMPLEST)
    with suppress(Inconclusive):
        fitting.fit(verdict, {failures[id].failed_problem.query for id in is_broken})
    fitting.findings.named += [*fitting.named(), *plain, *fitting.unclean_ending()]
    return fitting.findings


def _is_stub(variant: Variant) -> bool:
    return variant.mistake == UNIMPLEMENTED.id


class _ModelFitter:
    """Builds one model of the whole submission, query by query."""

    def __init__(self, failures: Mapping[str, ScriptTrial], examiner: Examiner) -> None:
        self.failures, self.examiner, self.prober = failures, examiner, Prober(examiner)
        self.findings = Findings()
        self.model: Model = {}  # Of the queries that are understood.
        self.certain: set[str] = set()
        self.observations: list[Observation] = []
        self.rivals: dict[str, Variant] = {}  # By the mistake that no input tells each from.

    def fit(self, verdict: SuiteVerdict, unwritten: set[Command]) -> None:
        checks = self.examiner.suite.checks
        asked = {query for check in checks.values() for query in check.needs} - unwritten
        wrong, hopeless = self._failing(Role.SIMPLEST, Role.PLAIN), self._hopeless()
        self.model = {query: () for query in NEEDS if query in asked - wrong}
        # The loss goes first: where it is computed with everything else, it can crash the rest.
        suspects = [
            query for query in dict.fromkeys([LOSS, *NEEDS]) if query in (asked & wrong) - hopeless
        ]
        is_state_untested = any(checks[id].role is Role.STATE for id in verdict.skipped)
        untested = [query for query in suspects if query in SOFTMAXES and is_state_untested]
        leaks = verdict.leaks_state or depends_on_order(untested, self.prober)
        self.prober.can_share_runs = not leaks
        self._fit_rows(suspects)
        if leaks or is_state_untested:
            self._fit_memory()
        skipped = {query for id in verdict.skipped for query in checks[id].needs}
        batched = self._failing(Role.BATCH) | skipped if self.examiner.suite.form else set()
        for query in [query for query in self.model if query in batched]:
            # What is not written has no other mistake.
            fit = self.model[query]
            if not (any(map(runs_down_columns, fit)) or any(map(_is_stub, fit))):
                self._extend(query, explain_batches(query, self.model[query], self.prober))
                self._extend(query, explain_penalty(query, self.model[query], self.prober))
        # Last, since what such a fit leaves open would be taken for memory or for a batch's doing.
        for query in suspects:
            if query in self._failing(Role.SIMPLEST) - self.model.keys():
                self._adopt(query, explain_roughly(query, self._known(), self.prober))
        if WRONG_PENALTY.id not in self.certain:
            found = (other_penalty(*failure, self.prober) for failure in self.failures.items())
            self.findings.named += filter(None, found)

    def _extend(self, query: Command, explanation: Explanation) -> None:
        """Every fit has what was known of one row, but that makes it no more certain."""
        if fits := explanation.fits:
            added = (
                {variant.mistake for variant in fit if variant not in self.model[query]}
                for fit in fits
            )
            self.certain |= set.intersection(*added)
            self.model = {**self.model, query: fits[0]}
            self.observations += explanation.observations

    def _failing(self, *roles: Role) -> set[Command]:
        checks, failures = self.examiner.suite.checks, self.failures.items()
        return {trial.failed_problem.query for id, trial in failures if checks[id].role in roles}

    def _hopeless(self) -> set[Command]:
        """Returns the queries that fail in a way that no model of the arithmetic covers."""
        return {
            trial.failed_problem.query
            for trial in self.failures.values()
            if trial.fault
            and (
                trial.fault.kind not in _MAY_BE_NUMERICAL
                or RAISES_ON_UNDERFLOW in trial.transcript.complaint
            )
        }

    def _fit_rows(self, suspects: list[Command]) -> None:
        for query in suspects:
            if query in self._failing(Role.SIMPLEST):
                self._adopt(query, explain_axis(query, self.prober))
            if query not in self.model:
                self._adopt(query, explain(query, self._known(), self.prober))
        # What the later queries have shown may be what an earlier one lacked.
        known = self._known()
        for query in suspects[:1] if len(suspects) > 1 and known else ():
            if query not in self.model or query in self.findings.undecided:
                self._adopt(query, explain(query, known, self.prober))
        if PROBS in self._failing(Role.SIMPLEST):
            for query in (
                query for query in (LOSS, GRAD) if query in suspects and query not in self.model
            ):
                self._fit_dependent(query)

    def _known(self) -> list[Variant]:
        variants = (variant for fit in self.model.values() for variant in fit)
        return list(
            dict.fromkeys(variant for variant in variants if variant.mistake in self.certain)
        )

    def _adopt(self, query: Command, explanation: Explanation) -> None:
        # A stub gives exactly 0. What is only near that has been computed.
        is_computed = any(any(seen.answer or ()) for seen in explanation.observations)
        fits = [fit for fit in explanation.fits if not (is_computed and any(map(_is_stub, fit)))]
        if not fits:
            return
        names = [{variant.mistake for variant in fit} for fit in fits]
        certain = set.intersection(*names)
        doubtful = {
            variant.mistake: variant
            for fit in fits[::-1]
            for variant in fit
            if variant.mistake not in certain
        }
        doubtful.pop("", None)
        # No shift at all is simpler than one that never has an effect.
        if NO_SHIFT.id in doubtful and all(
            "shift" in variant.fields for variant in doubtful.values()
        ):
            fits = [fit for fit, mistakes in zip(fits, names) if NO_SHIFT.id in mistakes]
            del doubtful[NO_SHIFT.id]
            self.rivals[NO_SHIFT.id] = doubtful.popitem()[1]
            certain, doubtful = certain | {NO_SHIFT.id}, {}
        self.model = {**self.model, query: fits[0]}
        self.certain |= certain
        self.findings.undecided[query] = list(doubtful.values())[::-1]
        if len(doubtful) < 2:
            del self.findings.undecided[query]
        self.observations += explanation.observations

    def _fit_dependent(self, query: Command) -> None:
        if (found := explain_dependent(query, self.prober)) is None:
            return
        checks = tuple(id for id, t in self.failures.items() if t.failed_problem.query is query)
        note = f"that is so even if the probabilities that it gives for {PROBS} are taken as right"
        self.findings.named += [MistakeEvidence(*pair, checks, (query,), (note,)) for pair in found]
        if all("guard" in variant.fields for variant, _ in found):
            self.findings.faithful.append(query)

    def _fit_memory(self) -> None:
        before = mistakes_in(self.model)
        self.model, observations = explain_memory(self.model, self.prober)
        self.observations += observations
        self.certain |= mistakes_in(self.model) - before

    def named(self) -> Iterator[MistakeEvidence]:
        for mistake in sorted(self.certain & mistakes_in(self.model) - {""}):
            variants = {
                query: variant
                for query in NEEDS
                for variant in self.model.get(query, ())
                if variant.mistake == mistake
            }
            if witness := self._witness(mistake):
                variant = variants.get(witness.problems[-1].query) or next(iter(variants.values()))
                checks = tuple(id for id, t in self.failures.items() if self._causes(mistake, t))
                yield MistakeEvidence(
                    variant, witness, checks, tuple(variants), rival=self.rivals.get(mistake)
                )

    def unclean_ending(self) -> Iterator[MistakeEvidence]:
        """Wrong answers keep the check for a clean exit from ever seeing the end."""
        for trial in self.failures.values():
            transcript, problem = trial.transcript, trial.failed_problem
            is_written = UNIMPLEMENTED.id not in mistakes_in(self.model)
            if is_written and transcript.is_whole and transcript.ending and not transcript.limit:
                seen = self.prober.read(trial.script)
                if (
                    problem.query in self.model
                    and seen.answer
                    and seen.fits(self.model, trial.rule)
                ):
                    yield MistakeEvidence(END_OF_INPUT.variants[0], trial, ())

    def _witness(self, mistake: str) -> ScriptTrial | None:
        """Returns the plainest probe that needs `mistake`; at best, one that only it fails."""
        mended, rule = mend(self.model, mistake), self.prober.rule
        queries = [query for query in NEEDS if query in self.model]
        plainest = [probe for query in queries for probe in probes(query)] + state_probes(queries)
        rank = {probe: index for index, probe in reversed(list(enumerate(plainest)))}

        def awkwardness(seen: Observation) -> tuple[bool, bool, int]:
            by_the_way = any(
                "takes_loss_too" in variant.fields for variant in self.model[seen.problem.query]
            )
            return (
                by_the_way,
                len(seen.problem.logits) > _MAX_LOGITS_SHOWN,
                rank.get(seen.script, len(rank)),
            )

        second_best = []
        for seen in sorted(self.observations, key=awkwardness):
            is_explained = seen.fits(mended, rule) and foresees(mended, [seen], rule)
            if not is_explained and not seen.fits({}, rule):
                if fails(mended, seen.script, rule):
                    second_best.append(seen.script)
                elif (trial := self.examiner.trial(seen.script)).fault:
                    return trial
        return next(
            (trial for trial in map(self.examiner.trial, second_best[:3]) if trial.fault), None
        )

    def _causes(self, mistake: str, trial: ScriptTrial) -> bool:
        """Returns whether `mistake` would fail the script, alone or with the others."""
        if not trial.fault or trial.hit_a_limit:
            return False

        def fails_with(model: Model) -> bool:
            return fails(model, trial.script, self.prober.rule, not self.examiner.suite.form)

        if fails_with(mend(self.model, *mistakes_in(self.model) - {mistake, ""})):
            return True
        return fails_with(self.model) and not fails_with(mend(self.model, mistake))
