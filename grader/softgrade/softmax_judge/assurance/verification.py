"""Gathers evidence that a configuration grades rightly."""

from collections.abc import Iterator
from typing import NamedTuple

from softgrade.softmax_judge.assurance.generation import for_each
from softgrade.softmax_judge.assurance.simulation import (
    examine_model,
    judge_method,
    judge_model,
    plainest_failure,
)
from softgrade.softmax_judge.settings import CallSet, Settings
from softgrade_cases.strategies import any_problems
from softgrade_reference.allowance import allowance
from softgrade_reference.exact import errors
from softgrade_reference.methods import METHODS, PRECISE_METHODS
from softgrade_reference.mistakes.model import Model, extend
from softgrade_reference.mistakes.recipe import Batching, Calling
from softgrade_reference.mistakes.variant import Mistake, Variant
from softgrade_reference.protocol import LOSS, PROBS, Problem, problems, queries_with
from softgrade_reference.solution import solve

MAX_SHARE_OF_ALLOWANCE = 0.25  # What the verdict rule assumes of the float64 solution.
_GENERATED_PROBLEMS = 300


class Accuracy(NamedTuple):
    """The accuracy is how far the reference strays from mpmath's values, at worst."""

    problems: int
    worst_error: float  # Relative to the value, where that is above 1.
    worst_share: float  # Of the strictest allowance.


def reference_accuracy(settings: Settings) -> Accuracy:
    """Holds the reference against mpmath, on the config's cases and on generated ones."""
    cases = (case for suite, _ in settings.call_sets for case in suite.cases)
    asked: list[Problem] = [q for case in cases for q in problems(case.script)]
    generated = any_problems(queries_with(settings.extras))
    for_each(generated, asked.append, settings.seed, _GENERATED_PROBLEMS)
    worst_error = worst_share = 0.0
    for problem in asked:
        values = solve(problem)
        bounds = allowance(problem, precise=True)
        for value, error, bound in zip(values, errors(problem, values), bounds):
            worst_error = max(worst_error, error / max(1, abs(value)))
            worst_share = max(worst_share, error / bound)
    return Accuracy(len(asked), worst_error, worst_share)


def sound_methods(settings: Settings) -> Iterator[tuple[str, list[str]]]:
    """Yields each sound method, with the checks that wrongly fail it."""
    for method in METHODS:
        failed = {
            id for call_set in settings.call_sets for id in judge_method(method, call_set).failed
        }
        is_precise = method in PRECISE_METHODS
        yield (
            method.name,
            sorted(id for id in failed if is_precise or not id.startswith("precision-")),
        )


def faulty_models(mistake: Mistake, settings: Settings) -> Iterator[tuple[str, list[str]]]:
    """Yields each way to make `mistake` in the queries that are asked, with the checks that catch
    it.
    """
    for call_set, unweighted in zip(
        settings.call_sets, settings._replace(weights=(), points=(), advice=()).call_sets
    ):
        form = call_set.suite.form
        asked = list(form.names) if form else queries_with(settings.extras)
        for variant in (
            variant for variant in mistake.examples if form or not _needs_functions(variant)
        ):
            everywhere = [query for query in variant.queries if query in asked]
            scopes = {variant.does: everywhere} if everywhere else {}
            if {PROBS, LOSS} <= {*everywhere}:  # The loss often has a softmax of its own.
                scopes[f"{variant.does}, in LOSS only"] = [LOSS]
            for does, scope in scopes.items():
                model = extend({}, variant, scope)
                is_certain = scope is everywhere and not form
                if is_certain or _can_show(model, unweighted):
                    yield does, list(judge_model(model, call_set).failed)


def _needs_functions(variant: Variant) -> bool:
    return variant.touches(Batching, Calling)


def _can_show(model: Model, call_set: CallSet) -> bool:
    """A loss that is given probabilities cannot overflow, and a function prints no prompt."""
    return plainest_failure(model, examine_model(model, call_set)) is not None
