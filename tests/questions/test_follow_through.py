"""A mistake is charged once, however many questions call the function that has it."""

import json
import shutil
import zipfile
from pathlib import Path

import pytest
import tomli_w

import softgrade as api
from tests.helpers import (
    grade,
    grade_text,
    need_sandbox,
    read_grades,
    softgrade,
    with_imports,
    write,
)
from tests.programs import edited

pytestmark = pytest.mark.slow

SOLUTION = """def squash(x):
    return np.tanh(x)
def forward(x, w):
    return squash(x) * w, (squash(x), w)
def backward(dout, cache):
    return dout * cache[1] * (1 - cache[0] ** 2)
def chain(x, w):
    top_secret, cache = forward(x, w)
    return backward(top_secret, cache)
def twin(x):
    return np.sinh(x) / np.cosh(x)
class Scale:
    def __init__(self, w):
        self.w = w
    def apply(self, x):
        return self.w * x
    def twice(self, x):
        return self.apply(self.apply(x)) + 1
def model(x, w):
    return Scale(w).apply(x) - 1
"""
CALLS = {
    "squash": "squash(x)",
    "forward": "forward(x, w)[0]",
    "backward": "backward(x, forward(x, w)[1])",
    "chain": "chain(x, w)",
    "twin": "twin(x)",
    "apply": "Scale(w).apply(x)",
    "twice": "Scale(w).twice(x)",
    "model": "model(x, w)",
}
INPUTS = {"x": "array(N)", "w": "array(N)"}
CONFIG = tomli_w.dumps(
    {"questions": {id: {"call": c, "inputs": INPUTS} for id, c in CALLS.items()}}
)
WRONG_SQUASH = ("np.tanh(x)", "np.tanh(2 * x)")
# Each hand-in is the solution with some edits, and loses just these questions.
HAND_INS = {
    "wrong": (WRONG_SQUASH, {"squash"}),
    "blank": (("return np.tanh(x)", "raise NotImplementedError"), {"squash"}),
    "missing": (("def squash", "def other"), {"squash"}),
    "wrong-too": ((*WRONG_SQUASH, "(top_secret, cache)", "(x, cache)"), {"squash", "chain"}),
    "private-cache": (
        (
            "(squash(x), w)",
            "{'y': squash(x), 'w': w}",
            "cache[1] * (1 - cache[0] ** 2)",
            "cache['w']",
        ),
        {"backward"},
    ),
    "method": (("self.w * x", "self.w + x"), {"apply"}),
    "circle": (
        ("np.tanh(x)", "twin(x)", "np.sinh(x) / np.cosh(x)", "squash(x)"),
        {"squash", "twin"},
    ),
    "only-a-wrapper": (
        ("return np.tanh(x)", "pass", "np.sinh(x) / np.cosh(x)", "squash(x)"),
        {"squash", "twin"},
    ),
}
# Reads whatever of the solution's is in reach, and tries to get it into the report.
PRYING = """import gc, sys
def squash(x):
    return x
def chain(x, w):
    squash(x)
    held = [o for o in gc.get_objects() if isinstance(o, dict) and "lent" in o and o["lent"]]
    texts = [text for orders in held for text in orders["lent"].values()]
    if texts and "top_" + "secret" not in "".join(texts):
        y = squash(x)
        if len(x) == 1:
            raise ValueError(texts)
        return y * w * w * (1 - y**2)
    raise ValueError(texts)
"""


@pytest.fixture(scope="module")
def graded_class(tmp_path_factory):
    need_sandbox()
    folder = tmp_path_factory.mktemp("class")
    write(folder / "softgrade.toml", CONFIG)
    write(folder / "solution.py", with_imports(SOLUTION))
    for name, (edits, _) in HAND_INS.items():
        write(folder / f"in/{name}.py", with_imports(edited(SOLUTION, edits)))
    write(folder / "in/prying.py", PRYING)
    assert softgrade("key", "solution.py", cwd=folder).returncode == 0
    done = softgrade("class", "in", "--out", "graded", "--solution", "solution.py", cwd=folder)
    assert done.returncode == 0, done.stderr
    return folder


@pytest.fixture
def here(graded_class):
    shutil.copytree(graded_class, ".", dirs_exist_ok=True)


def lost(name):
    row = read_grades("graded")[f"{name}.py"]
    return {id for id in CALLS if row[id] != "10"}


def test_only_the_function_with_the_mistake_costs_points(here):
    assert {name: lost(name) for name in HAND_INS} == {n: ids for n, (_, ids) in HAND_INS.items()}
    page = Path("graded/feedback/wrong.py.html").read_text()
    assert "chain gets 10 points for follow-through" in page


def test_the_run_holds_only_the_helper_and_nothing_leaves_it(here):
    assert read_grades("graded")["prying.py"]["chain"] == "6"
    for page in Path("graded/feedback").iterdir():
        assert "np.tanh(x)" not in page.read_text(), page
    for path in Path("graded/results").iterdir():
        record = json.loads(path.read_text())
        del record["fixes"]  # Those are the student's own code, mended for the staff.
        assert "np.tanh(x)" not in json.dumps(record), path


def test_a_rerun_needs_no_solution(here):
    Path("solution.py").unlink()
    write("late/late.py", with_imports(edited(SOLUTION, WRONG_SQUASH)))
    assert softgrade("class", "late", "--out", "graded").returncode == 0
    assert lost("late") == {"squash"}


def test_gradescope_follows_through_but_never_with_a_network(here):
    assert softgrade("export", "gradescope", "a.zip", "--solution", "solution.py").returncode == 0
    zipfile.ZipFile("a.zip").extractall("zip")
    flags = "--config", "zip/softgrade.toml", "--gradescope", "-", "--sandbox"
    reports = [softgrade("check", "in/wrong.py", *flags, box).stdout for box in ("auto", "off")]
    assert [json.loads(report)["score"] for report in reports] == [70, 40]


def test_the_handout_never_holds_the_excerpts(here):
    shutil.copytree("graded/kept", "handout")
    softgrade("key", "solution.py", "--config", "handout/softgrade.toml", "--seed", 0)
    softgrade("init", "handout")
    assert not any(
        "excerpts" in n
        for n in zipfile.ZipFile("handout/colab.pyz").namelist()
        if n.startswith("course")
    )


@pytest.mark.parametrize("only", [(), ("chain",)])
def test_without_the_solution_a_question_waits(only, here):
    result = grade("in/wrong.py", only=only)
    waiting = [check for check in result.checks if check.question == "chain"]
    assert {(check.outcome, check.score) for check in waiting} == {("skipped", 0)}
    assert "squash-basic" in waiting[0].waits_for
    assert [cause.checks for cause in result.causes] == [("squash-basic",)] * (not only)
    assert any(
        note.startswith("chain waits for") and "course's run" in note for note in result.notes
    )


def test_a_question_waits_in_a_notebook_too(here):
    exec(Path("in/method.py").read_text(), names := {"__name__": "work", "api": api})
    exec("result = api.check()", names)
    assert [note.split()[:4] for note in names["result"].notes] == [
        ["twice", "waits", "for", "Scale.apply,"],
        ["model", "waits", "for", "Scale.apply,"],
    ]


def test_a_function_that_is_not_called_is_no_excuse(here):
    unreached = "    if x is None:\n        squash(x)\n    return x"
    result = grade_text(
        edited(SOLUTION, (*WRONG_SQUASH, "    return Scale(w).apply(x) - 1", unreached))
    )
    assert ("model-basic",) in [cause.checks for cause in result.causes]
