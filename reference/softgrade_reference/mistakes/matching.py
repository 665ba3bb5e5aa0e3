"""Tests whether a model reproduces what a program did."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from softgrade_reference.floats import FLOAT64, to_float32
from softgrade_reference.mistakes.model import Model, simulate
from softgrade_reference.mistakes.prediction import Outlook
from softgrade_reference.mistakes.recipe import Recipe
from softgrade_reference.protocol import Problem, Script
from softgrade_reference.verdict import Rule

# None is a breakdown. An exception, nan and inf are faces of the same one.
Values = Sequence[float] | None

# Telling formulas apart takes no more than this, and no subtler mistake moves an answer as far.
ROUGHLY = 0.03


class Observation(NamedTuple):
    """An observation is what a program answered to one problem."""

    script: Script
    problem: Problem  # The script's first, which for most probes is the only one.
    answers: Sequence[Values]  # Fewer than were asked for, after a crash.

    @property
    def answer(self) -> Values:
        """Returns the first answer, if there was one."""
        return self.answers[0] if self.answers else None

    def fits(self, model: Model, rule: Rule) -> bool:
        """Returns whether a model would have given these answers, and stopped where they stop."""
        predictions = simulate(model, self.script, rule)
        if not all(matches(next(predictions), answer) for answer in self.answers):
            return False
        # A crash takes buffered answers with it, so any later query may have caused it.
        unanswered = list(predictions)
        return not unanswered or any(prediction.breaks_down for prediction in unanswered)


def foresees(model: Model, observations: Sequence[Observation], rule: Rule) -> bool:
    """Returns whether it gives most of the answers.

    One past predicting would fit any wrong ones.
    """
    answered = [seen for seen in observations if seen.answer]
    near = (_is_near(next(simulate(model, s.script, rule)), s.answer or ()) for s in answered)
    return 2 * sum(near) >= len(answered)


def matches(prediction: Outlook, answer: Values) -> bool:
    """Returns whether an answer is the predicted one, within rounding."""
    if answer is None or prediction.undefined:
        return prediction.breaks_down
    if len(answer) != len(prediction.values):
        return False
    recipe, rule = prediction.recipe, prediction.rule
    # A model of printing has to give the very digits. Otherwise they have been rounded.
    slack = (recipe.leeway + (0 if recipe.printing.show else 0.5)) * rule.unit + 1e-11
    relative_slack = 1.2e-7 if recipe.reading.read is to_float32 else 1e-12
    slack += float32_slack(recipe)
    if rule.floats is not FLOAT64:
        slack, relative_slack = slack + 2 * max(rule.allowance(prediction.asked)), 2e-6
    for got, predicted in zip(answer, prediction.values):
        if not abs(got - predicted) <= slack + relative_slack * abs(got):
            return prediction.erratic and _is_wrong(prediction, answer)
    return True


def float32_slack(recipe: Recipe) -> float:
    """Returns the room for what is not modelled: the order and the types of float32 operations."""
    return 4e-6 if to_float32 in recipe.reading[:2] else 0


def is_telling(prediction: Outlook, answer: Values) -> bool:
    """Returns whether the model staked anything on this answer."""
    if prediction.undefined:  # But a logit that is read as inf does break down.
        return answer is None and prediction.recipe.reading.read is to_float32
    return answer is None or not prediction.erratic or _is_near(prediction, answer)


def roughly_matches(prediction: Outlook, answer: Values) -> bool:
    """Returns whether an answer is at least near the predicted one."""
    if answer is None or prediction.erratic or prediction.undefined:
        return matches(prediction, answer)
    return _is_near(prediction, answer)


def _is_near(prediction: Outlook, answer: Sequence[float]) -> bool:
    return len(answer) == len(prediction.values) and all(
        math.isclose(got, predicted, rel_tol=1e-6, abs_tol=ROUGHLY)
        for got, predicted in zip(answer, prediction.values)
    )


def differ(one: Outlook, other: Outlook) -> bool:
    """Returns whether any answer to their problem would rule out one of the two."""
    if one.breaks_down or other.breaks_down:
        return one.breaks_down != other.breaks_down
    return not matches(one, other.values)


def fails(model: Model, script: Script, rule: Rule, rounds: bool = True) -> bool:
    """Returns whether the model would fail `script`.

    A program rounds its answers, and a function not.
    """
    return any(
        outlook.breaks_down
        or (
            _is_wrong(outlook, outlook.values)
            if rounds
            else rule.wrong_places(outlook.asked, outlook.values)
        )
        for outlook in simulate(model, script, rule)
    )


def _is_wrong(prediction: Outlook, values: Sequence[float]) -> bool:
    rounded = [round(value, prediction.rule.decimals) for value in values]
    return bool(prediction.rule.wrong_places(prediction.asked, rounded))
