"""A question may be a test, of the hand-in's variables or of each case of a call."""

import json
from pathlib import Path

import pytest

import softgrade as api
from tests.helpers import grade, softgrade, write, write_notebook

pytestmark = pytest.mark.usefixtures("quick_python")

CONFIG = Path("softgrade.toml")
SPREAD = """[questions.spread]
test = 'assert 0.1 < round(spread, 3) < 0.11, "too wide"'
"""
CENTRES = """[questions.pick]
call = "centres = pick(points, k)"
inputs = { points = "array(N + 3, D)", k = "choice(3, 1)" }
test = "assert len(centres) == k and all((points == c).all(1).any() for c in centres)"
"""


def keyed(config, solution):
    write(CONFIG, config)
    return softgrade("key", write("solution.py", solution))


def graded(source):
    return grade(write("work/work.py", source), config=CONFIG)


def test_a_failure_shows_the_assertion_its_message_and_its_values():
    assert keyed(SPREAD, "spread = 0.105").returncode == 0
    assert graded("half = 0.051\nspread = 2 * half").score == 10
    (cause,) = graded("spread = 0.25").causes
    assert cause.title == "spread: `assert 0.1 < round(spread, 3) < 0.11` fails: too wide"
    assert cause.notes == ("where round(spread, 3) = 0.25", "where spread = 0.25")


def test_a_test_that_the_solution_fails_is_the_instructors_error():
    done = keyed(SPREAD, "spread = 0.5")
    assert done.returncode == 2
    assert "the solution fails test1" in done.stderr
    assert "spread = 0.5" in done.stderr


@pytest.mark.parametrize(
    ("table", "said"),
    [
        ('test = "spread < 1"', "start its claim with assert"),
        ('test = "assert spread <"', "is not Python"),
        ("test = 3", "test must be"),
        ("test = []", "has nothing in its"),
        ('test = "assert spread"\ninputs = { x = "1" }', "`inputs` would have no effect"),
        ('call = "f()"\ntest = "assert result"\nrandom = true', "`random` would have no effect"),
        ('call = "f()"\npart_of = "q9"', "q9"),
        ("hidden = true", "no hidden test of its name"),
    ],
)
def test_a_question_that_could_not_work_is_refused(table, said):
    done = keyed(f"[questions.q]\n{table}\n", "spread = 0.1\ndef f():\n    return 1")
    assert done.returncode == 2
    assert said in done.stderr


@pytest.mark.parametrize(
    ("body", "is_sound"),
    [
        ("return points[-k:]", True),
        ("return list(points[np.random.permutation(len(points))[:k]])", True),
        ("return points[:k] + 0.01", False),
        ("return points[:3]", False),
        ("points[:] = 0; return np.zeros((k, points.shape[1]))", False),
    ],
)
def test_any_answer_that_passes_a_calls_test_is_right(body, is_sound):
    source = "import numpy as np\ndef pick(points, k):\n    {}\n"
    assert keyed(CENTRES, source.format("return points[:k]")).returncode == 0
    result = graded(source.format(body))
    assert bool(result) == is_sound
    assert [cause.id for cause in result.causes] == ["failed-test"] * (not is_sound)


@pytest.mark.parametrize("slip", ["1 / 0", "sum(iter(int, 1) for _ in ())[0]", "wait()"])
def test_one_questions_crash_or_hang_costs_only_itself(slip):
    config = '[questions.a]\ntest = "assert a == 1"\n[questions.b]\ntest = "assert b == 2"\n'
    assert keyed(config + "[limits]\ncpu_seconds = 1\n", "a = 1\nb = 2").returncode == 0
    result = graded(f"def wait():\n    while True: pass\na = {slip}\nb = sum(range(10**5)) * 0 + 2")
    assert [question.score for question in result.questions] == [0, 10]
    assert result.causes[0].line in (2, 3)


def test_a_missing_data_file_is_no_zero():
    assert keyed(SPREAD, "spread = 0.105").returncode == 0
    result = graded("text = open('spread.txt').read()\nspread = float(text)")
    assert result.score is None
    assert "the file spread.txt" in result.error


def test_a_test_runs_where_its_question_stands_in_a_notebook():
    assert keyed(SPREAD, "spread = 0.105").returncode == 0
    cells = "spread = 0.102", 'softgrade.check(only="spread")', "spread = 'used again'"
    assert grade(write_notebook("work/work.ipynb", *cells), config=CONFIG).score == 10


@pytest.mark.slow
def test_a_hidden_answer_is_only_in_the_secret_key():
    config = '[questions.best]\ncall = "best"\nhidden = true\n'
    assert keyed(config + SPREAD, "best = 'eighty-six'\nspread = 0.105").returncode == 0
    assert softgrade("init", ".").returncode == 0
    assert "eighty" not in Path("softgrade.key").read_text() + Path("README.md").read_text()
    write("class/wrong.py", "best = 'seven'\nspread = 0.105")
    result = grade("class/wrong.py", config=CONFIG)
    assert (result.score, result.max_score) == (10, 10)
    assert result.notes == (
        "Hidden tests or answers of best are graded later, for 10 more points.",
    )
    write("class/right.py", "best = 'eighty-' + 'six'\nspread = 0.101")
    softgrade("class", "class", "--out", "out", "--solution", "solution.py")
    stored = {path.stem: path.read_text() for path in Path("out/results").iterdir()}
    assert {name: json.loads(text)["score"] for name, text in stored.items()} == {
        "right.py": 20,
        "wrong.py": 10,
    }
    (feedback,) = Path("out/feedback").glob("wrong*")
    assert "eighty" not in feedback.read_text()


def test_in_a_notebook_a_test_sees_the_real_variables_and_leaves_them_as_they_were():
    test = "del double\ntry:\n    four(1)\nexcept NameError:\n    pass\nelse:\n    assert False"
    source = "def double(x):\n    return 2 * x\ndef four(x):\n    return double(double(x))\n"
    assert keyed(f"[questions.uses]\ntest = {json.dumps(test)}\n", source).returncode == 0
    for text, score in ((source, 10), (source.replace("double(double(x))", "4 * x"), 0)):
        names = {"__name__": "__main__", "api": api}
        exec(compile(text, "<ipython-input-1>", "exec"), names)
        before = dict(names)
        assert eval("api.check().score", names) == score
        assert names == before
