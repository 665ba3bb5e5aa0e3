"""Explains a loss or a gradient behind a softmax that no model fits."""

from collections.abc import Iterator, Sequence

from softgrade.softmax_judge.diagnosis.prober import Prober
from softgrade.softmax_judge.judging.trial import ScriptTrial
from softgrade_cases.probes import spread_probes, vanishing_probes
from softgrade_reference.mistakes.given_probabilities import Pair, formulas_given, guard_given
from softgrade_reference.mistakes.variant import Variant
from softgrade_reference.protocol import LOSS, PROBS, Command, Script, ask, script_of


def explain_dependent(query: Command, prober: Prober) -> list[tuple[Variant, ScriptTrial]] | None:
    """Explains a loss or a gradient by the student's probabilities, with a witness for each further
    mistake.

    Returns None if it does not follow from them.
    """
    mild = list(_pairs(spread_probes(query), prober))
    if not (fits := formulas_given(mild, prober.rule)):
        return None
    certain = set.intersection(*({variant.mistake for variant in fit} for fit in fits))
    if len(certain) < len(fits[0]):
        return None
    found = [(variant, mild) for variant in fits[0]]
    far = list(_pairs(vanishing_probes(query), prober)) if query is LOSS else []
    if guard := guard_given(fits[0], mild, far, prober.rule):
        found.append((guard, far))
    witnesses = (
        (v, (prober.examiner.trial(script_of(pair.problem)) for pair in pairs))
        for v, pairs in found
    )
    return [
        (v, t)
        for v, trials in witnesses
        if (t := next((trial for trial in trials if trial.fault), None))
    ]


def _pairs(probes: Sequence[Script], prober: Prober) -> Iterator[Pair]:
    probes = prober.fair(probes)
    softmaxes = prober.observe_all([ask(PROBS, probe[0]) for probe in probes])
    for softmax, seen in zip(softmaxes, prober.observe_all(probes)):
        if softmax.answer and len(softmax.answer) == len(seen.problem.logits):
            yield Pair(seen.problem, softmax.answer, seen.answer)
