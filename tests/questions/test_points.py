"""[points], advice and support, and the rule that the solution gets full marks."""

from pathlib import Path

import pytest

from tests import homework
from tests.helpers import check, failed, grade, softgrade, write
from tests.programs import BATCHES, TABLE, edited

pytestmark = pytest.mark.usefixtures("quick_python")

POINTS = f"{TABLE}[points]\nprobs = 20\nloss = 30\ngrad = 10\n"
UNSHIFTED = edited(BATCHES, ("logits.max(axis=1, keepdims=True))", "0)"))


def test_a_querys_checks_share_its_points_as_a_questions_do():
    write("softgrade.toml", POINTS)
    result = grade(write("a.py", BATCHES))
    points = {check.id: check.max_score for check in result.checks}
    assert [(question.id, question.score) for question in result.questions] == [
        ("probs", 20),
        ("loss", 30),
        ("grad", 10),
    ]
    shares = [points["loss-basic"], points["loss-batch"] + points["loss-many"]]
    assert shares == pytest.approx([12, 12], abs=0.011)  # One check takes what rounding leaves.


def test_advice_is_explained_and_free():
    write("softgrade.toml", f'advice = ["huge", "negative", "underflow"]\n{POINTS}')
    result = grade(write("a.py", UNSHIFTED))
    assert (result.score, result.mistakes) == (60, ())
    assert "no-shift" in [advice.id for advice in result.advice]


@pytest.mark.slow
def test_a_key_is_refused_if_the_solution_would_lose_points():
    write("softgrade.toml", config := homework.config(["tanh"], softmax=True))
    solution = homework.SOLUTION.replace("logits.max(axis=1, keepdims=True))", "logits.max())")
    done = softgrade("key", write("solution.py", solution))
    assert (done.returncode, Path("softgrade.key").exists()) == (2, False)
    write("softgrade.toml", f"{done.stderr.splitlines()[-1]}\n{config}")
    assert "full marks" in softgrade("key", "solution.py").stdout


@pytest.mark.slow
def test_init_takes_the_sigmoid_and_writes_the_advice_that_the_solution_needs():
    sigmoid = "\ndef sigmoid(x):\n    return np.exp(-np.logaddexp(0, -x))\n"
    assert (
        "no-shift" in softgrade("init", "hw", "--from", write("s.py", UNSHIFTED + sigmoid)).stdout
    )
    result = grade("s.py", config=Path("hw/softgrade.toml"))
    assert (result.score, result.max_score, result.questions[-1].id) == (40, 40, "sigmoid")


def test_the_courses_file_replaces_a_students_copy():
    write("softgrade.toml", f'support = ["given.py"]\n{TABLE}')
    write("given.py", "AXIS = 1")
    source = "from given import AXIS\n" + BATCHES.replace("axis=1", "axis=AXIS")
    write("without/a.py", source)
    write("changed/a.py", source)
    write("changed/given.py", "AXIS = 0")
    assert (grade("without").score, grade("changed").score) == (100, 100)


@pytest.mark.slow
@pytest.mark.parametrize("only", ["probs-batch", "grad-batch", "state-repeat", "loss"])
def test_an_outcome_does_not_depend_on_which_checks_are_shown(only):
    write("softgrade.toml", TABLE)
    whole, part = grade(write("a.py", UNSHIFTED)), grade("a.py", only=(only,))
    assert part.checks and set(part.checks) <= set(whole.checks)


@pytest.mark.slow
def test_a_report_is_in_the_students_words_and_claims_no_more_than_was_lost():
    write("softgrade.toml", TABLE.replace('"loss(', '"cross_entropy('))
    source = edited(UNSHIFTED, ("def loss", "def cross_entropy", ".mean()", ".mean() + 1"))
    said = softgrade("check", write("a.py", source)).stdout
    assert "cross_entropy is right on" in said and "LOSS" not in said and "PROBS" not in said
    result = check("a.py")
    claimed = sum(cause["points"] for cause in result["mistakes"] + result["unexplained"])
    assert claimed <= result["max_score"] - result["score"]


def test_one_crash_is_one_cause():
    write("softgrade.toml", TABLE)
    result = grade(write("a.py", edited(BATCHES, ("(logits):\n", "(logits):\n    typo\n"))))
    assert (failed(result), len(result.causes)) == ({"probs-basic", "grad-basic"}, 1)
