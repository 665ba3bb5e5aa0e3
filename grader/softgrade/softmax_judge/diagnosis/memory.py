"""Explains what a program carries over from one command to the next."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from softgrade.softmax_judge.diagnosis.prober import Prober
from softgrade_cases.probes import order_probes, state_probes
from softgrade_reference.mistakes.catalogue import MISTAKES
from softgrade_reference.mistakes.matching import Observation
from softgrade_reference.mistakes.model import Model, extend, simulate
from softgrade_reference.mistakes.recipe import Memory
from softgrade_reference.mistakes.state import SHIFTS_IN_PLACE
from softgrade_reference.mistakes.variant import Variant
from softgrade_reference.protocol import (
    CORE_QUERIES,
    MULTILABEL,
    SOFTMAXES,
    Command,
    Script,
    problems,
)
from softgrade_reference.verdict import Rule

_VARIANTS = [
    *(v for mistake in MISTAKES.values() for v in mistake.variants if v.touches(Memory)),
    SHIFTS_IN_PLACE,
]


def depends_on_order(queries: Sequence[Command], prober: Prober) -> bool:
    """Returns whether the same probes get other answers in another order."""
    if not queries:
        return False
    pairs = [prober.fair(order_probes(query)) for query in queries]
    forward = prober.together([probe for pair in pairs for probe in pair])
    backward = prober.together([probe for pair in pairs for probe in reversed(pair)])
    answers = {seen.script: seen.answer for seen in forward}
    return any(answers.get(seen.script, seen.answer) != seen.answer for seen in backward)


def explain_memory(model: Model, prober: Prober) -> tuple[Model, list[Observation]]:
    """Returns `model`, which covers the queries that are understood, with the memory that fits."""
    probes = prober.fair(state_probes(list(model)))
    safe = [probe for probe in probes if not _breaks(model, probe, prober.rule)]
    if not safe or (
        prober.can_share_runs and not _misses(model, prober.together(safe), prober.rule)
    ):
        return model, []
    observations = prober.alone(probes)
    if fitted := _with_memory(model, observations, prober.rule):
        return fitted, observations
    # The other mistakes may have been fitted in a form that only memory tells from the true one.
    if fitted := _with_memory(dict.fromkeys(model, ()), observations, prober.rule):
        return {query: model[query] + fitted[query] for query in model}, observations
    # Or they tangle with the memory in one query, and leave it plain in the next.
    for query, variants in model.items():
        about_it = [
            seen for seen in observations if {q.query for q in problems(seen.script)} == {query}
        ]
        fitted = _with_memory({query: variants}, about_it, prober.rule)
        if fitted and fitted[query] != variants:
            return {**model, **fitted}, about_it
    return model, []


def _with_memory(model: Model, observations: Sequence[Observation], rule: Rule) -> Model | None:
    """Adds whichever variant explains the most of what is left, until nothing is."""
    missed = _misses(model, observations, rule)
    while missed:
        helpful = (
            m for m in _extensions(model) if missed[0].fits(m, rule) or missed[-1].fits(m, rule)
        )
        outcomes = ((_misses(candidate, observations, rule), candidate) for candidate in helpful)
        left, model = min(outcomes, key=lambda outcome: len(outcome[0]), default=(missed, model))
        if len(left) >= len(missed):
            return None
        missed = left
    return model


def _breaks(model: Model, probe: Script, rule: Rule) -> bool:
    return any(prediction.breaks_down for prediction in simulate(model, probe, rule))


def _misses(model: Model, observations: Sequence[Observation], rule: Rule) -> list[Observation]:
    return [seen for seen in observations if not seen.fits(model, rule)]


def _extensions(model: Model) -> Iterator[Model]:
    for variant in _VARIANTS:
        for scope in _scopes(variant, model):
            yield extend(model, variant, scope)


def _scopes(variant: Variant, model: Model) -> list[tuple[Command, ...]]:
    """Returns the groups of queries that might share the code with the mistake, largest first."""
    core = (group for size in (3, 2, 1) for group in combinations(CORE_QUERIES, size))
    groups = [variant.queries, SOFTMAXES, MULTILABEL, *core, *((query,) for query in model)]
    scopes = (
        tuple(query for query in group if query in model and query in variant.queries)
        for group in groups
    )
    return list(dict.fromkeys(filter(None, scopes)))
