"""Explaining what a program carries over from one command to the next."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from _softgrade.cases.probes import order_probes, state_probes
from _softgrade.grader.diagnosis.lab import Lab, Observation
from _softgrade.reference.mistakes.catalogue import MISTAKES
from _softgrade.reference.mistakes.model import Model, extend, simulate
from _softgrade.reference.mistakes.state import SHIFTS_IN_PLACE
from _softgrade.reference.mistakes.variant import MULTILABEL, SOFTMAXES, Stage, Variant
from _softgrade.reference.protocol import CORE_QUERIES, Command, Script

_VARIANTS = [
    *(v for mistake in MISTAKES.values() for v in mistake.variants if v.stage is Stage.STATE),
    SHIFTS_IN_PLACE,
]
_MOST_AT_ONCE = 4


def depends_on_company(queries: Sequence[Command], lab: Lab) -> bool:
    """Whether the same probes get other answers in another order."""
    if not queries:
        return False
    pairs = [order_probes(query) for query in queries]
    forward = lab.together([probe for pair in pairs for probe in pair])
    backward = lab.together([probe for pair in pairs for probe in reversed(pair)])
    answers = {seen.script: seen.answer for seen in forward}
    return any(answers.get(seen.script, seen.answer) != seen.answer for seen in backward)


def explain_memory(model: Model, lab: Lab) -> tuple[Model, list[Observation]]:
    """`model`, which covers the queries that are understood, with the memory that fits."""
    probes = state_probes(list(model))
    safe = [probe for probe in probes if not _breaks(model, probe, lab.decimals)]
    if not safe or (lab.can_share_runs and not _misses(model, lab.together(safe), lab.decimals)):
        return model, []
    observations = lab.alone(probes)

    # Add whichever variant explains the most of what is left, for as long as one helps.
    fitted, missed = model, _misses(model, observations, lab.decimals)
    for _ in range(_MOST_AT_ONCE):
        best, fewest = fitted, missed
        for candidate in _extensions(fitted):
            if any(seen.fits(candidate, lab.decimals) for seen in missed[:1] + missed[-1:]):
                left = _misses(candidate, observations, lab.decimals)
                if len(left) < len(fewest):
                    best, fewest = candidate, left
        if best is fitted or not fewest:
            return (model, []) if fewest else (best, observations)
        fitted, missed = best, fewest
    return model, []


def _breaks(model: Model, probe: Script, decimals: int) -> bool:
    return any(prediction.breaks_down for prediction in simulate(model, probe, decimals))


def _misses(model: Model, observations: Sequence[Observation], decimals: int) -> list[Observation]:
    return [seen for seen in observations if not seen.fits(model, decimals)]


def _extensions(model: Model) -> Iterator[Model]:
    for variant in _VARIANTS:
        for scope in _scopes(variant, model):
            yield extend(model, variant, scope)


def _scopes(variant: Variant, model: Model) -> list[tuple[Command, ...]]:
    """The groups of queries that might share the code with the mistake, largest first."""
    core = (group for size in (3, 2, 1) for group in combinations(CORE_QUERIES, size))
    groups = [variant.queries, SOFTMAXES, MULTILABEL, *core, *((query,) for query in model)]
    scopes = (tuple(q for q in group if q in model and q in variant.queries) for group in groups)
    return list(dict.fromkeys(filter(None, scopes)))
