"""The task is graded, and not the accidents of the solution."""

import tomllib
from pathlib import Path

import pytest
import tomli_w

from tests.helpers import (
    grade_text,
    need_sandbox,
    need_torch,
    read_grades,
    softgrade,
    with_imports,
    write,
    write_notebook,
)
from tests.programs import CORPUS

ACCIDENTS = tomllib.loads((CORPUS / "homework/accidents.toml").read_text())


def config(call="f(x)", **inputs):
    return tomli_w.dumps({"questions": {"f": {"call": call, "inputs": inputs}}})


@pytest.mark.slow
@pytest.mark.parametrize("name", ACCIDENTS)
def test_sound_versions_pass_and_faulty_ones_fail(name, course):
    entry = ACCIDENTS[name]
    if "torch" in entry["solution"]:
        need_torch()
    table = tomli_w.dumps({"questions": {"f": entry["question"] | {"inputs": entry["inputs"]}}})
    assert entry.get("says", "") in course(table, entry["solution"], "--seed", 77)
    expected = [(source, 10) for source in entry["sound"]] + list(map(tuple, entry["faulty"]))
    assert [(source, grade_text(source).score) for source, _ in expected] == expected


def test_signs_that_spoil_every_case_ask_for_up_to_sign(quick_python):
    write("softgrade.toml", config(x="array(N + 2, 2)"))
    solution = with_imports("def f(x): return np.linalg.qr(x)[0]")
    done = softgrade("key", write("solution.py", solution))
    assert (done.returncode, "up_to_sign = true" in done.stderr) == (2, True)


def test_inputs_that_always_tie_keep_the_solutions_way(course):
    said = course(config(x="np.repeat(labels(N, 99), 2)"), "def f(x): return x.argmax()")
    assert "every case has a tie" in said
    assert grade_text("def f(x): return x.argmax() + 1").score == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("body", "is_reported"),
    [("(x == 0.123456).mean()", True), ("np.zeros_like(x) + len(x)", False), ("x.sum()", False)],
)
def test_a_constant_answer_is_reported_unless_only_shapes_are_read(body, is_reported, course):
    said = course(config(x="array(N)"), f"def f(x): return {body}")
    assert ("the same whatever the arrays hold" in said) == is_reported


def test_only_a_change_that_could_matter_is_listed_and_each_once(course):
    questions = {id: {"call": f"{id}(x)", "inputs": {"x": "positive(N)"}} for id in "fg"}
    solution = """def helper(x):
    return np.abs(np.asarray(x).T.copy()) / (x.sum(axis=0) + 1e-9)
def f(x): return helper(x)
def g(x): return helper(x) ** 2
"""
    said = course(tomli_w.dumps({"questions": questions}), solution)
    (line,) = (line for line in said.splitlines() if "passes: " in line)
    assert "a function were not applied" in line and "line 3" in line


VARIANCE = "def f(x): return x.var(ddof={})\ndef g(x): return f(x) + 1"
BOTH = config(x="array(N)") + '[questions.g]\ncall = "g(x)"\ninputs = { x = "array(N)" }'


@pytest.mark.slow
def test_another_version_counts_if_it_is_followed_throughout(course):
    write_notebook("other.ipynb", "def f(x): return x.var(ddof=1)")
    assert "also right: other.ipynb" in course(BOTH, VARIANCE.format(0), "--also", "other.ipynb")
    scores = [grade_text(VARIANCE.format(ddof)).score for ddof in (0, 1, "len(x) % 2", -1)]
    assert scores == [20, 20, 0, 0]


@pytest.mark.slow
def test_an_official_run_does_not_forget_another_version(course):
    need_sandbox()
    course(BOTH, VARIANCE.format(0), "--also", write("other.py", VARIANCE.format(1)))
    write("in/a.py", VARIANCE.format(1))
    for command in (["class", "in", "--out", "graded"], ["export", "gradescope", "a.zip"]):
        done = softgrade(*command, "--solution", "solution.py")
        assert (done.returncode, "Pass --also FILE" in done.stderr) == (2, True)
        assert (
            softgrade(*command, "--solution", "solution.py", "--also", "other.py").returncode == 0
        )
    assert read_grades("graded")["a.py"]["score"] == "20"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("source", "said"),
    [("def h(x): return x", "defines no function"), ("def f(x): return x.typo", "AttributeError")],
)
def test_a_version_that_cannot_be_used_is_refused(source, said, course):
    course(BOTH, VARIANCE.format(0))
    before = Path("softgrade.key").read_bytes()
    done = softgrade("key", "solution.py", "--also", write("other.py", source))
    assert (done.returncode, said in done.stderr, "other.py" in done.stderr) == (2, True, True)
    assert Path("softgrade.key").read_bytes() == before


@pytest.mark.slow
def test_the_largest_question_is_graded_on_a_secret_seed(course):
    need_sandbox()
    course(
        config("f(x, y)", x="array(100, 100)", y="array(100, 100)"), "def f(x, y): return x, x * y"
    )
    write("in/a.py", "def f(x, y): return x + 0, y * x")
    write("in/b.py", "def f(x, y): return x + 0, y @ x")
    assert softgrade("class", "in", "--out", "graded", "--solution", "solution.py").returncode == 0
    assert [row["score"] for row in read_grades("graded").values()] == ["10", "0"]


def test_every_question_that_the_solution_fails_is_named_with_how(quick_python):
    questions = {id: {"call": f"{id}(x)", "inputs": {"x": "array(N)"}} for id in "fgh"}
    write("softgrade.toml", tomli_w.dumps({"questions": questions}))
    solution = "import os\ndef f(x): os.abort()\ndef g(x): return x\ndef h(x): return x[99]"
    said = softgrade("key", write("solution.py", solution)).stderr
    assert "questions.f: the solution was killed by SIGABRT" in said
    assert "questions.h" in said and "IndexError" in said and "questions.g" not in said


@pytest.mark.slow
def test_one_value_as_a_number_gives_no_verdict_but_a_longer_array_is_a_crash(course):
    course(config("f(x, b)", x="array(N)", b="array(1)"), "def f(x, b): return x.sum() + b[0]")
    assert grade_text("def f(x, b): return x.sum() + float(b)").score in (10, None)
    assert grade_text("def f(x, b): return float(x) + b[0]").score == 0


def test_a_constant_earns_nothing_where_the_first_choice_gives_it(course):
    course(config(x="choice(0, 1, 2)"), "def f(x): return 0.3 * x")
    assert grade_text("def f(x): return 0.0").score == 0
