"""Whether a model reproduces what a program did."""

import math
from collections.abc import Sequence

from softgrade_reference.mistakes.prediction import Prediction
from softgrade_reference.mistakes.recipe import to_float32
from softgrade_reference.verdict import Rule

# None is a breakdown. An exception, nan and inf are faces of the same one.
Answer = Sequence[float] | None

# Telling formulas apart takes no more than this, and no subtler mistake moves an answer as far.
ROUGHLY = 0.03


def matches(prediction: Prediction, answer: Answer) -> bool:
    if answer is None or prediction.undefined:
        return prediction.breaks_down
    if len(answer) != len(prediction.values):
        return False
    recipe = prediction.recipe
    # A model of printing has to give the very digits. Otherwise they have been rounded.
    units = recipe.leeway + (0 if recipe.show else 0.5)
    slack = units * 10.0**-prediction.decimals + 1e-11
    # Neither the order of float32 operations is modelled, nor which of them are really float64.
    slack += 4e-6 if to_float32 in (recipe.read, recipe.narrow) else 0
    relative_slack = 1.2e-7 if recipe.read is to_float32 else 1e-12
    for got, predicted in zip(answer, prediction.values):
        if not abs(got - predicted) <= slack + relative_slack * abs(got):
            return prediction.erratic and _is_wrong(prediction, answer)
    return True


def roughly_matches(prediction: Prediction, answer: Answer) -> bool:
    if answer is None or prediction.erratic or prediction.undefined:
        return matches(prediction, answer)
    return len(answer) == len(prediction.values) and all(
        math.isclose(got, predicted, rel_tol=1e-6, abs_tol=ROUGHLY)
        for got, predicted in zip(answer, prediction.values)
    )


def predicts_failure(prediction: Prediction) -> bool:
    return prediction.breaks_down or _is_wrong(prediction, prediction.values)


def _is_wrong(prediction: Prediction, values: Sequence[float]) -> bool:
    rounded = [round(value, prediction.decimals) for value in values]
    return bool(Rule(prediction.decimals).wrong_places(prediction.asked, rounded))
