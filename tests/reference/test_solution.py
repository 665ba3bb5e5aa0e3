import math
import sys

import numpy as np
import pytest
from hypothesis import example, given
from scipy import special

import softgrade
from softgrade.softmax_judge.assurance.verification import MAX_SHARE_OF_ALLOWANCE
from softgrade_cases.strategies import any_problems
from softgrade_reference.allowance import allowance
from softgrade_reference.exact import errors, exact
from softgrade_reference.methods import METHODS, PRECISE_METHODS
from softgrade_reference.protocol import (
    BCE,
    GRAD,
    LOGPROBS,
    LOSS,
    NEEDS,
    PROBS,
    SIGMOID,
    Problem,
    format_answer,
)
from softgrade_reference.solution import solve

PROBLEMS = any_problems(list(NEEDS))
LARGEST = sys.float_info.max


def within(problem, values, share, precise=False):
    bounds = allowance(problem, precise=precise)
    return all(error <= share * bound for error, bound in zip(errors(problem, values), bounds))


@pytest.mark.parametrize(
    ("problem", "answer"),
    [
        (Problem(PROBS, (0.5, 1.5, 3.0)), "0.0629 0.1710 0.7662"),
        (Problem(LOSS, (0.5, 1.5, 3.0), 1), "1.7664"),
        (Problem(GRAD, (0.5, 1.5, 3.0), 1), "0.0629 -0.8290 0.7662"),
        (Problem(PROBS, (1000, 1000)), "0.5000 0.5000"),
        (Problem(LOSS, (0, -1000), 1), "1000.0000"),
        (Problem(LOSS, (1e16, 1e16)), "0.6931"),
        (Problem(GRAD, (-431, 279, 427)), "-1.0000 0.0000 1.0000"),
        (Problem(BCE, (1000, -1000), 0, (0, 1)), "2000.0000"),
    ],
)
def test_known_answers(problem, answer):
    assert format_answer(solve(problem), 4) == answer
    assert format_answer([float(value) for value in exact(problem)], 4) == answer


@given(any_problems(list(NEEDS), bound=LARGEST))
@example(Problem(PROBS, (LARGEST, -LARGEST, 5e-324)))
@example(Problem(LOSS, (LARGEST, -LARGEST), 1))
@example(Problem(BCE, (LARGEST, LARGEST), 0, (0, 0)))
@example(Problem(LOSS, (0, -740), 1))
def test_the_solution_agrees_with_mpmath_over_all_of_float64(problem):
    values, bounds = solve(problem), allowance(problem, precise=True)
    for value, truth, error, bound in zip(values, exact(problem), errors(problem, values), bounds):
        if math.isfinite(value):
            assert error <= MAX_SHARE_OF_ALLOWANCE * bound
        else:
            assert value == float(truth)  # No float is large enough.


@pytest.mark.slow
@pytest.mark.parametrize("method", METHODS, ids=lambda method: method.name)
@given(PROBLEMS)
@example(Problem(LOSS, (1e13, 1e13)))
@example(Problem(PROBS, (1e16,) * 1000))
@example(Problem(SIGMOID, (32.019999999999996,), 0, (0,)))
def test_sound_methods_stay_inside_the_allowance(method, problem):
    assert within(problem, method.solve(problem), 1, precise=method in PRECISE_METHODS)


@given(PROBLEMS)
def test_scipy_stays_inside_the_allowance(problem):
    query, z, label, y = problem.query, np.array(problem.logits), *problem[2:4]
    answers = {
        PROBS: special.softmax(z),
        LOSS: [special.logsumexp(z) - z[label]],
        GRAD: special.softmax(z) - (np.arange(len(z)) == label),
        LOGPROBS: special.log_softmax(z),
        SIGMOID: special.expit(z),
        BCE: [-special.log_expit(np.where(y, z, -z)).sum()],
    }
    assert within(problem, list(map(float, answers.get(query, special.expit(z) - y))), 1)


@pytest.mark.parametrize("label", [-1, 2])
def test_a_label_out_of_range_is_refused(label):
    with pytest.raises(ValueError, match="out of range"):
        softgrade.loss([0, 1], label)
