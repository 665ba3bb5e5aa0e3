"""Evidence that a configuration grades rightly."""

from collections.abc import Iterator
from typing import NamedTuple

from softgrade.assurance.generation import for_each
from softgrade.assurance.simulation import judge_method, judge_model, plainest_failure
from softgrade.grading.config import Config
from softgrade_cases.strategies import any_questions
from softgrade_reference.allowance import allowance
from softgrade_reference.exact import errors
from softgrade_reference.methods import METHODS, PRECISE_METHODS
from softgrade_reference.mistakes.model import extend
from softgrade_reference.mistakes.variant import Mistake
from softgrade_reference.protocol import LOSS, PROBS, Question, queries_with, questions
from softgrade_reference.solution import solve

MAX_SHARE_OF_ALLOWANCE = 0.25  # What the verdict rule assumes of the float64 solution.
_GENERATED_QUESTIONS = 300


class Accuracy(NamedTuple):
    questions: int
    worst_error: float  # Relative to the value, where that is above 1.
    worst_share: float  # Of the strictest allowance.


def reference_accuracy(config: Config) -> Accuracy:
    asked: list[Question] = [q for case in config.suite.cases for q in questions(case.script)]
    generated = any_questions(queries_with(config.extras))
    for_each(generated, asked.append, config.seed or 0, _GENERATED_QUESTIONS)
    worst_error = worst_share = 0.0
    for question in asked:
        values = solve(question)
        bounds = allowance(question, precise=True)
        for value, error, bound in zip(values, errors(question, values), bounds):
            worst_error = max(worst_error, error / max(1, abs(value)))
            worst_share = max(worst_share, error / bound)
    return Accuracy(len(asked), worst_error, worst_share)


def sound_methods(config: Config) -> Iterator[tuple[str, list[str]]]:
    """Each sound method, with the checks that wrongly fail it."""
    suite = config.suite
    for method in METHODS:
        failed = judge_method(method, suite).failed
        is_precise = method in PRECISE_METHODS
        yield method.name, [id for id in failed if is_precise or not suite.checks[id].precise]


def faulty_models(mistake: Mistake, config: Config) -> Iterator[tuple[str, list[str]]]:
    """Each way to make `mistake` in the queries that are asked, with the checks that catch it."""
    asked = queries_with(config.extras)
    for variant in mistake.examples:
        everywhere = [query for query in variant.queries if query in asked]
        scopes = {variant.does: everywhere} if everywhere else {}
        # The loss often has a softmax of its own.
        if {PROBS, LOSS} <= {*everywhere} and plainest_failure(extend({}, variant, [LOSS])):
            scopes[f"{variant.does}, in LOSS only"] = [LOSS]
        for does, scope in scopes.items():
            yield does, list(judge_model(extend({}, variant, scope), config.suite).failed)
