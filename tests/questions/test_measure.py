"""Questions that are graded by a measure, such as a trained model's accuracy."""

import json
from pathlib import Path

import numpy as np
import pytest

from softgrade.calling.inside.values import decode_argument
from softgrade.questions.key.stored import read_key
from softgrade.reports import classroom50, gradescope, html, junit, wording
from tests import homework
from tests.helpers import grade, grade_text, need_torch, softgrade, with_imports, write

CONFIG = """
[questions.fit]
call = "guesses = fit(x_train, y_train, x_test)"
answers = ["guesses"]
measure = "np.mean(guesses == y_test)"
goal = [0.5, 0.9]
inputs.y = "labels(400, 2)"
inputs.x = "6 * y + rng.normal(size=400)"
inputs.x_train = "x[:200]"
inputs.y_train = "y[:200]"
inputs.x_test = "x[200:]"
inputs.y_test = "y[200:]"
"""
FROM_A_FILE = CONFIG.replace("labels(400, 2)", "np.load('labels.npy')")
SOLUTION = "def fit(x, y, test): return 1 * (test > x.mean())"


def returning(expression):
    return f"def fit(x, y, test): return {expression}"


def test_points_follow_a_line_from_the_start_to_the_goal(course):
    assert "the solution measures" in course(CONFIG, SOLUTION)
    result = grade_text(returning("np.where(np.arange(200) < 60, test < 3, test > 3)"))
    (measured,) = result.checks
    assert measured.measured == pytest.approx(0.7, abs=0.02)
    assert result.score == pytest.approx(10 * (measured.measured - 0.5) / 0.4, abs=0.01)
    assert [(c.id, c.points + result.score) for c in result.causes] == [("missed-goal", 10)]
    assert grade_text(returning("1 * (test < 3)")).score == 0


def test_a_goal_may_fall(course):
    course(CONFIG.replace("==", "!=").replace("0.5, 0.9", "0.5, 0.1"), SOLUTION)
    assert grade_text(SOLUTION).score == 10 and grade_text(returning("test < 3")).score == 0


@pytest.mark.slow
@pytest.mark.parametrize("source", [SOLUTION, returning("test > 6")])
def test_every_report_has_the_measured_value(course, source):
    course(CONFIG, SOLUTION)
    result = grade_text(source)
    words = f"measures {result.checks[0].measured:.3g}, and the goal is 0.9"
    reports = [module.render(result) for module in (gradescope, junit, classroom50)]
    reports += [wording.feedback_text(result), html.render(result)]
    softgrade("check", "work.py", env={"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": "s.md"})
    reports += [softgrade("check", "work.py").stdout, Path("s.md").read_text()]
    assert all(words in report for report in reports)
    scores = json.loads(classroom50.render(result))
    assert scores["score"] / scores["max-score"] == pytest.approx(result.score / 10)


def test_a_column_of_right_guesses_is_not_broadcast(course):
    course(CONFIG, SOLUTION)
    assert grade_text(returning("(test > 3)[:, None]")).score == 10


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(5,), (1,), (200, 2), (200, 200)])
def test_a_wrong_shape_is_the_students_failed_check(course, shape):
    course(CONFIG, SOLUTION)
    result = grade_text(returning(f"np.ones({shape})"))
    assert (result.score, result.causes[0].id) == (0, "wrong-shape")
    assert f"the shape {shape}, not (200,)" in result.causes[0].title


@pytest.mark.slow
def test_the_labels_reach_neither_the_students_code_nor_the_report(course):
    np.save("labels.npy", np.random.default_rng(0).integers(2, size=400))
    course(FROM_A_FILE, SOLUTION)
    assert "/labels.npy" in Path(".gitignore").read_text()
    write("mine/labels.npy", Path("labels.npy").read_bytes())
    write("mine/work.py", with_imports(returning("np.load('labels.npy')[200:]")))
    result = grade("mine")
    assert result.score is None and "labels.npy, which is taken out of every" in result.error
    prying = "__import__('sys')._getframe(1).f_locals['y_test']"
    write("mine/work.py", with_imports(returning(prying)))
    result = grade("mine")
    assert result.score == 0 and not result.checks[0].failure.expected


@pytest.mark.slow
def test_labels_that_are_copied_from_the_public_key_fail_a_secret_one(course):
    np.save("labels.npy", np.random.default_rng(0).integers(2, size=400))
    course(FROM_A_FILE, SOLUTION)
    (case,) = read_key(Path("softgrade.key").read_bytes()).questions["fit"].cases
    cheat = returning(decode_argument(case.inputs["y_test"], "numpy").tolist())
    assert grade_text(cheat).score == 10
    assert softgrade("key", "solution.py", "--seed", "5", "--out", "../secret").returncode == 0
    assert not Path("../secret/labels.npy").exists()
    result = grade_text(cheat, config=Path("../secret/softgrade.toml"))
    assert result.score < 4 and result.checks[0].measured < 0.66


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("0.9]", "1.5]", "misses the goal of 1.5"),
        ("== y_test", "== y_test[:7]", "the measure fails on the solution's answer: ValueError"),
        ("np.mean(guesses == y_test)", "guesses == y_test", "is not one number"),
        ("== y_test", "== y_tset", "measure reads y_tset"),
        ("guesses == y_test", "y_test", "does not read guesses"),
        ("goal = [0.5, 0.9]", "", "needs both `measure` and `goal`"),
        ("[0.5, 0.9]", "0.9", "must be two different numbers"),
        ("goal", "random = true\ngoal", "only one of"),
        ("[questions", 'support = ["labels.npy"]\n[questions', "support gives students labels.npy"),
        ("400)", "(400, 6000))[:, 0] + 0 * array(400, 6000)[:, 0]", "limit of 2,000,000 values"),
    ],
)
def test_the_instructors_mistake_is_an_error_from_key(quick_python, old, new, words):
    np.save("labels.npy", np.arange(400) % 2)
    write("softgrade.toml", FROM_A_FILE.replace(old, new))
    done = softgrade("key", write("solution.py", SOLUTION))
    assert done.returncode == 2 and words in done.stderr


@pytest.mark.slow
def test_inputs_may_have_two_million_values(course):
    config = CONFIG.replace(
        "6 * y + rng.normal(size=400)", "y[:, None] + rng.normal(size=(400, 4900))"
    )
    course(config, solution := returning("1 * (test.mean(1) > x.mean())"))
    assert grade_text(solution).score == 10


@pytest.mark.slow
def test_a_question_may_have_more_time_than_the_others(course):
    limited = f"{CONFIG}[limits]\ncpu_seconds = 1\n"
    slow = returning("test > 3").replace(":", ":\n  while time.process_time() < 2: pass\n ", 1)
    course(limited, SOLUTION)
    assert grade_text(f"import time\n{slow}").causes[0].id == "cpu-limit"
    course(limited.replace("goal", "cpu_seconds = 20\ngoal"), SOLUTION)
    assert grade_text(f"import time\n{slow}").score == 10


@pytest.mark.slow
def test_a_torch_model_is_measured(course):
    need_torch()
    solution = """def fit(x, y, test):
        model = torch.nn.Linear(1, 2)
        optimizer = torch.optim.Adam(model.parameters(), 0.1)
        for _ in range(100):
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(model(x[:, None]), y).backward()
            optimizer.step()
        return model(test[:, None]).argmax(1)"""
    course(f'array = "torch"\n{CONFIG}', solution)
    assert grade_text(solution).score == 10
    assert grade_text(solution.replace("0.1)", "0.1, maximize=True)")).score == 0


@pytest.mark.slow
def test_the_examples_classifier_has_to_be_trained(course):
    course(homework.config(["classifier", "dropout"]), homework.SOLUTION)
    result = grade_text(homework.SOLUTION.replace("w -= 0.5", "w += 0.5"))
    assert [question.score for question in result.questions] == [0, 10]


@pytest.mark.slow
def test_training_is_listed_with_a_measure_to_fill_in(quick_python):
    source = """
def double(x): return 2 * x
def train(x, epochs): return np.random.randn(3) + x.mean() * epochs
double(np.random.randn(3))
model = train(np.random.randn(4, 3), 2)
"""
    done = softgrade("init", "course", "--from", write("work/hw.py", with_imports(source)))
    assert "Training (1)" in done.stdout
    text = Path("course/softgrade.toml").read_text()
    assert text.count("# goal = ") == 2 and "# [questions.train]" in text


@pytest.mark.slow
def test_a_script_that_tests_an_optimiser_is_not_listed_as_training(quick_python):
    write("work/hw.py", "def train_step(w): return 0.9 * w")
    script = "from hw import train_step\ntrain_step(np.random.randn(3))"
    write("work/autograder.py", with_imports(script))
    done = softgrade("init", "course", "--from", "work")
    assert "Ready (1)" in done.stdout and "Training" not in done.stdout
