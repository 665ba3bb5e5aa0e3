import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from softgrade_cases.strategies import any_problems
from softgrade_reference.allowance import allowance
from softgrade_reference.exact import errors
from softgrade_reference.protocol import GRAD, LOSS, NEEDS, PROBS, Problem
from softgrade_reference.solution import solve
from softgrade_reference.verdict import Rule


@pytest.mark.parametrize(
    ("problem", "printed", "is_right"),
    [
        (Problem(PROBS, (0,) * 32), [0.0312] * 32, True),
        (Problem(PROBS, (0,) * 32), [0.0313] * 32, True),
        (Problem(GRAD, (20, 0)), [-0.0, 0.0], True),
        (Problem(LOSS, (1e16, 1e16)), [0.0], True),
        (Problem(PROBS, (0.5, 1.5, 3)), [0.0628, 0.1710, 0.7662], False),
        (Problem(LOSS, (0, -1000), 1), [1000.05], False),
        (Problem(LOSS, (1e300, 0)), [1.0], False),
        (Problem(LOSS, (0, 0)), [math.nan], False),
        (Problem(LOSS, (0, -1e300), 1), [math.inf], False),
    ],
)
def test_the_rule(problem, printed, is_right):
    assert (not Rule().wrong_places(problem, printed)) == is_right


def test_precision_allows_nothing_for_cancellation():
    assert Rule(precise=True).wrong_places(Problem(LOSS, (1e13, 1e13)), [0.6934]) == [0]


@given(any_problems(list(NEEDS)), st.floats(-3, 3), st.sampled_from([-1, 1]))
def test_the_quick_verdict_is_the_one_that_mpmath_gives(problem, allowances, side):
    bounds = allowance(problem)
    printed = [v + side * (5e-5 + allowances * bound) for v, bound in zip(solve(problem), bounds)]
    misses = errors(problem, printed)
    wrong = [place for place, bound in enumerate(bounds) if misses[place] > 5e-5 + bound]
    assert Rule().wrong_places(problem, printed) == wrong
