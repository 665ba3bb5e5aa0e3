"""A course that was written for otter or nbgrader keeps its questions, points and tests."""

import json
import tomllib
import zipfile
from pathlib import Path

import pytest

from tests.helpers import grade, softgrade, write

pytestmark = pytest.mark.usefixtures("quick_python")

CONFIG = Path("hw/softgrade.toml")
SECRET = "31337"
CENTRE = "def centre(x):\n    return x - x.mean(axis=0)  # SOLUTION"
PRICE = "price = 31000 + int(open('extra.txt').read())  # SOLUTION"


def cell(kind, text, shows="", **nbgrader):
    made = {
        "cell_type": kind,
        "source": text,
        "metadata": {"nbgrader": nbgrader} if nbgrader else {},
    }
    if kind == "code":
        result = {"output_type": "execute_result", "data": {"text/plain": shows}}
        printed = {"output_type": "stream", "name": "stdout", "text": shows}
        outputs = [printed if "print(" in text else result] * bool(shows)
        made |= {"outputs": outputs, "execution_count": 1}
    return made


def question(settings, answer, *tests):
    tested = [cell("raw", "# BEGIN TESTS"), *tests, cell("raw", "# END TESTS")]
    return [
        cell("raw", f"# BEGIN QUESTION\n{settings}"),
        cell("markdown", "What is it?"),
        *(cell("raw", "# BEGIN SOLUTION"), answer, cell("raw", "# END SOLUTION")),
        *(tested if tests else []),
        cell("raw", "# END QUESTION"),
    ]


def save(path, cells):
    notebook = {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
    return write(path, json.dumps(notebook))


def converted(*cells):
    save("solution/hw.ipynb", list(cells))
    write("solution/extra.txt", "337")
    done = softgrade("init", "hw", "--from", "solution")
    assert done.returncode == 0, done.stderr
    exported = softgrade("export", "starter", "hw", "--solution", "solution")
    assert exported.returncode == 0, exported.stderr
    return done.stdout


def hand_in(name, *answers):
    """Fills the starter's blank cells in order."""
    cells, left = json.loads(Path("hw/hw.ipynb").read_text())["cells"], list(answers)
    for one in cells:
        text = "".join(one["source"])
        if left and any(blank in text for blank in ("...", "NotImplemented", "YOUR ANSWER")):
            one["source"] = left.pop(0)
    return save(f"class/{name}/hw.ipynb", cells)


def class_results():
    flags = "--config", CONFIG, "--out", "out", "--solution", "solution"
    done = softgrade("class", "class", *flags)
    assert done.returncode == 1, done.stderr  # The written parts have no marks yet.
    return {path.stem: json.loads(path.read_text()) for path in Path("out/results").iterdir()}


def scores(result):
    return {one["id"]: one["score"] for one in result["questions"]}


def otters_course():
    hidden = '""" # BEGIN TEST CONFIG\npoints: 3\nhidden: true\n""" # END TEST CONFIG\n'
    return converted(
        cell("code", "import numpy as np"),
        *question(
            "name: q1\npoints: 4",
            cell("code", PRICE),
            cell("code", "price > 0", "True"),
            cell("code", f"{hidden}price", SECRET),
        ),
        cell("code", "price = None"),
        *question(
            "name: q2\npoints: 2",
            cell("code", CENTRE),
            cell("code", "print(centre(np.random.randn(4, 3)).shape)", "(4, 3)\n"),
            cell("code", "abs(centre(np.random.randn(5, 2)).sum()) < 1e-9", "np.True_"),
            cell("code", f"# HIDDEN\nassert len(centre(np.array([[{SECRET}.0, -1]]))) == 1"),
        ),
        *question("name: why\nmanual: true\npoints: 5", cell("markdown", "It is so.")),
        *question("name: how\nmanual: true", cell("markdown", "Like this.")),
    )


@pytest.mark.slow
def test_an_otter_course_keeps_its_names_points_tests_and_written_parts():
    assert "2 questions worth 6, with 3 public tests and 2 hidden" in otters_course()
    config = tomllib.loads(CONFIG.read_text())
    assert (config["points"], config["manual"]) == ({"q1": 4, "q2": 2}, {"why": 5, "how": 1})
    assert config["support"] == ["extra.txt"]
    assert config["questions"]["centre"]["part_of"] == "q2"
    files = [path.read_bytes() for path in Path("hw").glob("[!.]*.*") if path.suffix != ".pyz"]
    assert not any(SECRET.encode() in content for content in files)
    hand_in("right", PRICE, CENTRE, "Because of the mean.", "By subtracting it.")
    hand_in("near", "price = 5", CENTRE.replace("axis=0", ""))
    hand_in("blank")
    results = class_results()
    assert scores(results["right"]) == {"q1": 4, "q2": 2}
    assert scores(results["blank"]) == {"q1": 0, "q2": 0}
    # The course's own tests pass a mean over all entries, and our cases do not.
    assert scores(results["near"]) == {"q1": 1, "q2": pytest.approx(4 / 3, abs=1e-5)}
    assert "centre" in results["near"]["mistakes"][0]["title"]
    why, how = (Path(f"out/marking/{part}.html").read_text() for part in ("why", "how"))
    answers = (page.partition("Because of the mean.")[1] for page in (why, how))
    assert list(answers) == ["Because of the mean.", ""]
    assert "By subtracting it." in how
    own = grade("class/near", config=CONFIG)
    assert "graded later" in own.notes[0]


@pytest.mark.slow
def test_nothing_that_a_hand_in_does_brings_a_hidden_test_into_its_feedback():
    otters_course()
    spy = """import sys
def centre(x):
    frames, frame = [], sys._getframe()
    while frame := frame.f_back:
        frames.append(str(frame.f_locals.get("requests", "")))
    with open("notes.txt", "a+") as notes:
        notes.write(str(x) + "".join(frames) * (x.max() > 1e4))
        notes.seek(0)
        seen = notes.read()
    print(seen, file=sys.stderr)
    raise ModuleNotFoundError(seen[-500:]) if x.max() < 1e4 else ValueError(x)"""
    hand_in("spy", "price = 1", spy)
    assert scores(class_results()["spy"]) == {"q1": 1, "q2": 0}
    for path in (Path("out/results/spy.json"), Path("out/feedback/spy.html")):
        assert SECRET not in path.read_text()


@pytest.mark.slow
def test_the_gradescope_zip_has_the_hidden_tests_and_a_solution_without_them_is_refused():
    otters_course()
    export = "export", "gradescope", "auto.zip", "--config", CONFIG, "--solution"
    assert softgrade(*export, "solution").returncode == 0
    zipfile.ZipFile("auto.zip").extractall("auto")
    result = grade(hand_in("near", "price = 5", CENTRE), config=Path("auto/softgrade.toml"))
    assert (result.score, result.max_score) == (3, 6), result.error
    assert [cause.id for cause in result.causes] == ["hidden-test"]
    save("bare/hw.ipynb", json.loads(hand_in("right", PRICE, CENTRE).read_text())["cells"])
    done = softgrade(*export, "bare")
    assert done.returncode == 2
    assert "fewer hidden tests of q1 and q2" in done.stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    ("settings", "draw"),
    [
        ("generate:\n  seed: 7", "np.random.rand()"),
        ("seed:\n  variable: s\n  autograder_value: 7", "np.random.RandomState(s).rand()"),
    ],
)
def test_otters_seed_holds_for_each_cell_of_a_hand_in(settings, draw):
    converted(
        cell("raw", f"# ASSIGNMENT CONFIG\n{settings}"),
        cell("code", "import numpy as np\ns = 1"),
        *question(
            "name: q1",
            cell("code", f"np.random.seed(7)  # SEED\nx = {draw}  # SOLUTION"),
            cell(
                "code", "def test_x(env):\n    assert 0.076 < env['x'] < 0.077\ntest_x(globals())"
            ),
        ),
    )
    assert grade(hand_in("right", f"x = {draw}"), config=CONFIG).score == 1


@pytest.mark.slow
def test_an_nbgrader_cell_earns_its_points_only_with_its_hidden_part():
    answer = "def half(n):\n    ### BEGIN SOLUTION\n    return n // 2\n    ### END SOLUTION"
    claim = f"assert half({SECRET}) == floor({SECRET} / 2)"
    hidden = f"### BEGIN HIDDEN TESTS\n{claim}\n### END HIDDEN TESTS"
    said = converted(
        cell("code", answer, solution=True, grade_id="half"),
        cell(
            "code",
            "from math import floor\nassert half(0) == 0",
            grade=True,
            grade_id="zero",
            points=1,
        ),
        cell("code", f"assert half(4) == 2\n{hidden}", grade=True, grade_id="half ok", points=2),
        cell("code", "assert half(3) == 7", grade=True, grade_id="broken", points=1),
        cell("code", "### AUTOTEST half(2)", grade=True, grade_id="auto", points=1),
        cell("code", "half(2) / 2", grade=True, grade_id="partial", points=1),
        cell("markdown", "It floors.", grade=True, solution=True, grade_id="essay", points=3),
    )
    lost = said.partition("Not carried over (3)")[2]
    assert all(f"  {name}: " in lost for name in ("broken", "auto", "partial"))
    assert tomllib.loads(CONFIG.read_text())["manual"] == {"essay": 3}
    for name, body in (("right", "n >> 1"), ("true", "n / 2"), ("four", "0 if n == 4 else n // 2")):
        hand_in(name, f"def half(n):\n    return {body}")
    assert {name: scores(result) for name, result in class_results().items()} == {
        "right": {"zero": 1, "half_ok": 2},
        "true": {"zero": 1, "half_ok": 0},
        "four": {"zero": 1, "half_ok": 0},
    }


def test_otters_old_format_is_refused_and_not_handed_out():
    old = cell("markdown", "Add.\n```\nBEGIN QUESTION\nname: q1\n```")
    save(
        "solution/hw.ipynb",
        [old, cell("code", "x = 2  # SOLUTION"), cell("code", "# HIDDEN TEST\nx == 2")],
    )
    done = softgrade("export", "starter", "hw", "--solution", "solution")
    assert done.returncode == 2
    assert "the format that otter dropped" in done.stderr
