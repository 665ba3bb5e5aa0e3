"""Makes the cases of a question that has a measure, and holds the solution to its goal."""

from __future__ import annotations

from ....calling.inside.values import MOST_IN_A_REPLY, read_value
from ...comparing.inside.measure import measured
from ...comparing.inside.right_answer import Measure, RightAnswer
from ...comparing.inside.rule import Standard, scale_of
from .held_out import halves, shares_rows
from .inputs import Inputs
from .plans import wide_plan
from .records import Case, Draws, Encoded, Remarks, Unusable
from .solution import Solution

_TRIAL_SEEDS = (1, 2)  # With the public case, the solution has to reach the goal three times.


def measured_cases(solution: Solution) -> tuple[list[Case], Remarks]:
    """Returns the public case, and the secret one if there is a seed.

    Where a seed draws no new rows, half of the measured ones are kept for the secret case.
    """
    seed, first = solution.question["seed"], _inputs(solution, 0)
    cases = [_case(solution, first, 0)]
    trials = [_case(solution, _inputs(solution, trial), trial) for trial in _TRIAL_SEEDS]
    withheld = [name for name in first if name not in solution.question["sent"]]
    is_known = bool(withheld) and shares_rows(trials[0].inputs, first, withheld)
    for public, reserved in halves(first, withheld) if is_known else ():
        try:
            cases = [_case(solution, public, 0)]
            for trial in _TRIAL_SEEDS:
                _case(solution, reserved, trial)
        except Unusable:
            cases = [_case(solution, first, 0)]
        else:
            return [*cases, _case(solution, reserved, seed)] if seed else cases, Remarks([])
    if seed:
        cases.append(_case(solution, _inputs(solution, seed), seed))
    return cases, Remarks([], can_be_memorised=is_known)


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
            f"the solution measures {value:.4g}{' under another seed' if seed else ''}, and misses "
            f"the goal of {end:g}. Choose a goal that it reaches with room to spare"
        )
    answer.measure = measure._replace(solutions_value=value)
    return Case("basic", bool(seed), {}, None, inputs, sample.changed, [answer], draws)
