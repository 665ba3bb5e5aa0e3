"""A fault in the config, the solution or the key is named, and is never a student's zero."""

import os
from pathlib import Path

import pytest

from tests.helpers import grade, softgrade, write

pytestmark = pytest.mark.usefixtures("quick_python")

QUESTION = (
    '[limits]\ncpu_seconds = 1\n[questions.double]\ncall = "f(x)"\ninputs = { x = "array(N)" }\n'
)
DOUBLE = "import numpy as np\ndef f(x):\n    return 2 * x"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("config", "solution", "said"),
    [
        (QUESTION.replace("array(N)", "arry(N)"), DOUBLE, "the input x fails: NameError"),
        (QUESTION.replace("array(N)", "array("), DOUBLE, "not a Python expression"),
        (QUESTION.replace("(N)", "(10**6, 10**6)"), DOUBLE, "over the limit of 20,000"),
        (QUESTION + 'answers = ["y"]', DOUBLE, "which the call does not bind"),
        (QUESTION, DOUBLE.replace("return", "while x.size: pass #"), "takes over 1 s"),
        (QUESTION, f"{DOUBLE} + np.random.rand()", "is random"),
        (QUESTION, f"{DOUBLE} + np.nan", "nan or inf"),
        (QUESTION, f"{DOUBLE} + typo", "NameError"),
        (QUESTION, DOUBLE.replace("def f", "def g"), "has no f"),
    ],
    ids=range(9),
)
def test_no_key_is_made_of_a_faulty_question(config, solution, said):
    write("softgrade.toml", config)
    done = softgrade("key", write("solution.py", solution))
    assert (done.returncode, said in done.stderr, "double" in done.stderr) == (2, True, True)
    assert not Path("softgrade.key").exists()


def test_too_many_questions_are_refused():
    tables = (f'[questions.q{n}]\ncall = "f(x)"\ninputs = {{ x = "1" }}\n' for n in range(61))
    write("softgrade.toml", "".join(tables))
    assert "over the limit of 60" in grade(write("a.py", DOUBLE)).error


def test_a_key_that_cannot_be_used_gives_no_verdict(small):
    key, config = Path("softgrade.key").read_bytes(), Path("softgrade.toml").read_text()
    for content, text, said in [
        (key[:-500], config, "cut short"),
        (b"", config, "cut short"),
        (key.replace(b'"N":2', b'"N":3', 1), config, "damaged"),
        (key.replace(b'"version": 2', b'"version": 3'), config, "from a later softgrade"),
        (key, config.replace("tanh(x)", "tanh(2 * x)"), "another form of the question tanh"),
        (key, f"decimals = 5\n{config}", "another form"),
    ]:
        write("softgrade.key", content)
        write("softgrade.toml", text)
        result = grade("solution.py")
        assert (result.score, result.error_source) == (None, "grader")
        assert said in result.error and "softgrade key SOLUTION" in result.error
    os.truncate("softgrade.key", 10**9)
    assert "over the limit" in grade("solution.py").error


def test_a_key_survives_git_on_windows_and_an_editor(small):
    key = Path("softgrade.key").read_bytes()
    write("softgrade.key", b"\xef\xbb\xbf" + key.replace(b"\n", b"\r\n"))
    assert grade("solution.py").score == 20


def test_a_check_without_a_fair_case_gives_its_points_to_the_others():
    write("softgrade.toml", QUESTION.replace("array(N)", "labels(N, 3)"))
    assert softgrade("key", write("solution.py", DOUBLE)).returncode == 0
    points = {check.id: check.max_score for check in grade("solution.py").checks}
    assert points == {"double-basic": 5, "double-shapes": 5}
