"""Makes the cases of a question that has a measure, and holds the solution to its goal."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from ....calling.inside.values import MOST_IN_A_REPLY, decode_argument, is_array, packed, read_value
from ...comparing.inside.measure import measured
from ...comparing.inside.right_answer import Measure, RightAnswer
from ...comparing.inside.rule import Standard, scale_of
from .inputs import Inputs
from .plans import wide_plan
from .records import Case, Draws, Encoded, Remarks, Unusable
from .solution import Solution

_TRIAL_SEEDS = (1, 2)  # With the public case, the solution has to reach the goal three times.


def measured_cases(solution: Solution) -> tuple[list[Case], Remarks]:
    """Returns the public case, and the secret one if there is a seed."""
    question = solution.question
    public = _case(solution, _inputs(solution, 0), 0)
    trials = [_case(solution, _inputs(solution, seed), seed) for seed in _TRIAL_SEEDS]
    withheld = [name for name in public.inputs if name not in question["sent"]]
    are_fixed = all(trials[0].inputs[name] == public.inputs[name] for name in withheld)
    remarks = Remarks([], can_be_memorised=bool(withheld) and are_fixed)
    if not (seed := question["seed"]):
        return [public], remarks
    inputs = _inputs(solution, seed)
    if remarks.can_be_memorised:  # In another order, at least a copied list of labels is no use.
        try:
            return [public, _case(solution, _shuffled(inputs, withheld, seed), seed)], remarks
        except Unusable:
            pass  # The order of the rows matters, as in a time series.
    return [public, _case(solution, inputs, seed)], remarks


def _inputs(solution: Solution, seed: int) -> dict[str, Encoded]:
    plan = wide_plan(solution.question["sizes"])._replace(is_free=True)
    return Inputs(solution.question, plan, seed).values


def _case(solution: Solution, inputs: dict[str, Encoded], seed: int) -> Case:
    """Raises `Unusable` unless the solution reaches the goal."""
    question, draws = solution.question, Draws(seed + 1, mixes_seeds=False)
    sample = solution.sample("basic", inputs, most_values=MOST_IN_A_REPLY, **draws._asdict())
    withheld = [name for name in inputs if name not in question["sent"]]
    start, end = question["goal"]
    measure = Measure(question["measure"], (start, end), question["answers"], withheld)
    standards = [Standard(1e-4 * (scale_of(leaf) or 1)) for leaf in sample.leaves.values()]
    answer = RightAnswer(sample.encoded, standards, measure=measure)
    try:
        value = measured(read_value(sample.encoded), answer, inputs)
    except Exception as error:
        said = f"{type(error).__name__}: {error}"
        raise Unusable(f"the measure fails on the solution's answer: {said}") from None
    if measure.share_earned(value) < 1:
        raise Unusable(
            f"the solution measures {value:.4g}{' under another seed' * bool(seed)}, and misses "
            f"the goal of {end:g}. Choose a goal that it reaches with room to spare"
        )
    answer.measure = measure._replace(solutions_value=value)
    return Case("basic", bool(seed), {}, None, inputs, sample.changed, [answer], draws)


def _shuffled(inputs: Mapping[str, Encoded], withheld: list[str], seed: int) -> dict[str, Encoded]:
    """Puts the rows of all arrays that are as long as a withheld one into one new order."""
    shapes = {name: data["shape"] for name, data in inputs.items() if is_array(data)}
    lengths = {length for name in withheld for length in shapes.get(name, [])[:1]}
    shuffled = dict(inputs)
    for name in (name for name, shape in shapes.items() if lengths.intersection(shape[:1])):
        rows = decode_argument({**inputs[name], "dtype": "float64"}, "numpy")
        order = np.random.default_rng(seed).permutation(len(rows))
        shuffled[name] = {**inputs[name], "data": packed(rows[order].ravel().tolist())}
    return shuffled
