import math
import sys

import numpy as np
import pytest
from hypothesis import example, given
from scipy import special

import softgrade
from softgrade.assurance.verification import MAX_SHARE_OF_ALLOWANCE
from softgrade_cases.strategies import any_questions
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
    Question,
    format_answer,
)
from softgrade_reference.solution import solve

QUESTIONS = any_questions(list(NEEDS))
LARGEST = sys.float_info.max


def within(question, values, share, precise=False):
    bounds = allowance(question, precise=precise)
    return all(error <= share * bound for error, bound in zip(errors(question, values), bounds))


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        (Question(PROBS, (0.5, 1.5, 3.0)), "0.0629 0.1710 0.7662"),
        (Question(LOSS, (0.5, 1.5, 3.0), 1), "1.7664"),
        (Question(GRAD, (0.5, 1.5, 3.0), 1), "0.0629 -0.8290 0.7662"),
        (Question(PROBS, (1000, 1000)), "0.5000 0.5000"),
        (Question(LOSS, (0, -1000), 1), "1000.0000"),
        (Question(LOSS, (1e16, 1e16)), "0.6931"),
        (Question(GRAD, (-431, 279, 427)), "-1.0000 0.0000 1.0000"),
        (Question(BCE, (1000, -1000), 0, (0, 1)), "2000.0000"),
    ],
)
def test_known_answers(question, answer):
    assert format_answer(solve(question), 4) == answer
    assert format_answer([float(value) for value in exact(question)], 4) == answer


@given(any_questions(list(NEEDS), bound=LARGEST))
@example(Question(PROBS, (LARGEST, -LARGEST, 5e-324)))
@example(Question(LOSS, (LARGEST, -LARGEST), 1))
@example(Question(BCE, (LARGEST, LARGEST), 0, (0, 0)))
@example(Question(LOSS, (0, -740), 1))
def test_the_solution_agrees_with_mpmath_over_all_of_float64(question):
    values, bounds = solve(question), allowance(question, precise=True)
    for value, truth, error, bound in zip(
        values, exact(question), errors(question, values), bounds
    ):
        if math.isfinite(value):
            assert error <= MAX_SHARE_OF_ALLOWANCE * bound
        else:
            assert value == float(truth)  # No float is large enough.


@pytest.mark.parametrize("method", METHODS, ids=lambda method: method.name)
@given(QUESTIONS)
@example(Question(LOSS, (1e13, 1e13)))
@example(Question(PROBS, (1e16,) * 1000))
def test_sound_methods_stay_inside_the_allowance(method, question):
    assert within(question, method.solve(question), 1, precise=method in PRECISE_METHODS)


@given(QUESTIONS)
def test_scipy_stays_inside_the_allowance(question):
    query, z, label, y = question.query, np.array(question.logits), *question[2:4]
    answers = {
        PROBS: special.softmax(z),
        LOSS: [special.logsumexp(z) - z[label]],
        GRAD: special.softmax(z) - (np.arange(len(z)) == label),
        LOGPROBS: special.log_softmax(z),
        SIGMOID: special.expit(z),
        BCE: [-special.log_expit(np.where(y, z, -z)).sum()],
    }
    assert within(question, list(map(float, answers.get(query, special.expit(z) - y))), 1)


@pytest.mark.parametrize("label", [-1, 2])
def test_a_label_out_of_range_is_refused(label):
    with pytest.raises(ValueError, match="out of range"):
        softgrade.loss([0, 1], label)
