"""Explains what a function does with several rows, given what it does with one."""

from collections.abc import Iterator, Sequence

from softgrade.base.kinds import Kind
from softgrade.softmax_judge.diagnosis.arithmetic import Explanation
from softgrade.softmax_judge.diagnosis.finding import MistakeEvidence
from softgrade.softmax_judge.diagnosis.prober import Prober
from softgrade.softmax_judge.judging.trial import ScriptTrial
from softgrade_cases import batches
from softgrade_cases.probes import mild_probes, offset_probe
from softgrade_reference.mistakes.batch import WRONG_AXIS, WRONG_PENALTY
from softgrade_reference.mistakes.catalogue import MISTAKES
from softgrade_reference.mistakes.matching import Observation, foresees
from softgrade_reference.mistakes.recipe import Batching
from softgrade_reference.mistakes.search import catalogued, compatible
from softgrade_reference.mistakes.shift import NO_SHIFT
from softgrade_reference.mistakes.variant import Fit, Variant
from softgrade_reference.protocol import Command, Problem, Script, problems

_MILD = [batches.TWO_BY_THREE, batches.SQUARE, *batches.LARGER]


def runs_down_columns(variant: Variant) -> bool:
    """Returns whether a variant works along the columns of a batch."""
    return "column" in variant.changes.get(Batching, {}).values()


def _variants(query: Command) -> list[Variant]:
    others = (mistake for mistake in MISTAKES.values() if mistake is not WRONG_PENALTY)
    variants = (variant for mistake in others for variant in mistake.variants)
    return [
        variant for variant in variants if variant.touches(Batching) and query in variant.queries
    ]


def _probes(query: Command, rows: Sequence[batches.Rows], prober: Prober) -> list[Script]:
    form = prober.examiner.suite.form
    if not (form and form.has_rows):
        return []
    scripts = (batches.asking(batches.batch_of(query, batch_rows, form)) for batch_rows in rows)
    return list(filter(form.admits, scripts))


def explain_axis(query: Command, prober: Prober) -> Explanation:
    """Looks for a softmax along the wrong axis.

    Even one row then goes wrong, so this comes before the models of a row.
    """
    seen = prober.observe(_probes(query, _MILD, prober))
    axes = [
        variant
        for variant in WRONG_AXIS.variants
        if query in variant.queries and runs_down_columns(variant)
    ]
    if not (axes and seen and all(observation.answer for observation in seen)):
        return Explanation([], [])
    mild = tuple(next(problems(probe)) for probe in mild_probes(query))
    others = [*_variants(query), *catalogued(mild, prober.rule)[0], NO_SHIFT.variants[0]]
    candidates: list[Fit] = [(axis,) for axis in axes]
    candidates += [(axis, other) for axis in axes for other in others if not other.excludes(axis)]
    # A mistake in one row can give the same answers, and is then the simpler account.
    fits = _simplest(query, [(), *((other,) for other in others), *candidates], seen, prober)
    if not fits or not all(fit in candidates for fit in fits):
        return Explanation([], [])
    far = prober.observe(prober.fair([offset_probe(query, 1000)]))
    unshifted = [(*fit, NO_SHIFT.variants[0]) for fit in fits]
    return Explanation(_simplest(query, fits + unshifted, seen + far, prober) or fits, seen + far)


def explain_batches(query: Command, row: Fit, prober: Prober) -> Explanation:
    """Adds to the mistakes of `row` what it takes to reproduce the answers to batches."""
    seen = prober.observe(_probes(query, [*_MILD, *batches.APART], prober))
    candidates = [row + fit for size in range(3) for fit in compatible(_variants(query), size)]
    mild = seen[: len(_probes(query, _MILD, prober))]
    # Once the rows are mixed up, it is past telling what extreme ones will do.
    gross = [fit for fit in _simplest(query, candidates, mild, prober) if fit != row]
    return Explanation(_simplest(query, candidates, seen, prober) or gross, seen)


def explain_penalty(query: Command, row: Fit, prober: Prober) -> Explanation:
    """Looks for a mistake in the penalty on the weights."""
    form = prober.examiner.suite.form
    if not form or query not in form.naming("reg"):
        return Explanation([], [])
    seen = prober.observe([s for s in batches.penalty_cases(query, form) if form.admits(s)])
    ways = [way for way in WRONG_PENALTY.variants if query in way.queries]
    return Explanation(_simplest(query, [row, *((*row, way) for way in ways)], seen, prober), seen)


def other_penalty(check: str, trial: ScriptTrial, prober: Prober) -> MistakeEvidence | None:
    """Looks for a penalty that is no multiple of the right one, which shows in that reg = 0 mends
    the answer.
    """
    batch = trial.failed_problem.batch
    is_wrong = trial.fault and trial.fault.kind is Kind.WRONG_ANSWER
    if not (is_wrong and batch and batch.linear and batch.linear.reg):
        return None
    without = batch._replace(linear=batch.linear._replace(reg=0.0))
    if prober.examiner.trial(batches.asking(without)).fault:
        return None
    note = "with reg = 0 the answer is right, so the fault is in the term that reg multiplies"
    return MistakeEvidence(WRONG_PENALTY.variants[0], trial, (check,), notes=(note,))


def unscaled_penalty(check: str, trial: ScriptTrial, prober: Prober) -> MistakeEvidence | None:
    """Finds a penalty that is added whatever reg is, which spoils even the simplest case."""
    form, query = prober.examiner.suite.form, trial.failed_problem.query
    if not (form and query in form.naming("reg") and query in WRONG_PENALTY.variants[3].queries):
        return None
    asked = list(filter(form.admits, batches.dense_cases(query, form)))
    seen = prober.observe(asked) if trial.fault and trial.fault.kind is Kind.WRONG_ANSWER else []
    for factor in (1, 0.5, 2) if seen and len(seen) == len(asked) else ():
        meant = [next(problems(s)) for s in batches.dense_cases(query, form, reg=factor)]
        if all(s.answer and not _is_wrong(p, s.answer, prober) for p, s in zip(meant, seen)):
            witness = prober.examiner.trial(asked[0])
            return MistakeEvidence(WRONG_PENALTY.variants[3], witness, (check,), (query,))
    return None


def _is_wrong(problem: Problem, answer: Sequence[float], prober: Prober) -> bool:
    return len(answer) != problem.width or bool(prober.rule.wrong_places(problem, answer))


def _simplest(
    query: Command, candidates: Sequence[Fit], seen: Sequence[Observation], prober: Prober
) -> list[Fit]:
    def fitting(size: int) -> Iterator[Fit]:
        fits = (fit for fit in candidates if len(fit) == size)
        fits = (
            fit
            for fit in fits
            if all(observation.fits({query: fit}, prober.rule) for observation in seen)
        )
        return (fit for fit in fits if foresees({query: fit}, seen, prober.rule))

    for size in sorted({len(candidate) for candidate in candidates}):
        if found := list(fitting(size)):
            return found
    return []
