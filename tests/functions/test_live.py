"""Checking in a notebook: what is passed is what is graded, and a blank earns nothing."""

import functools
import subprocess
import sys
from pathlib import Path

import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient

import softgrade as api
from tests import homework
from tests.helpers import softgrade, write, write_notebook
from tests.programs import BATCHES, TABLE


def sound(z):
    weights = np.exp(z - z.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


def decorated(function):
    return lambda z: function(z)


class Layer:
    def forward(self, z):
        return sound(z)


def test_a_result_is_true_only_if_it_passed():
    write("softgrade.toml", TABLE)
    assert api.grade(write("a.py", BATCHES))
    assert not api.check()
    assert not api.grade("nowhere.py")


def test_another_function_is_not_graded_in_place_of_the_one_that_is_passed():
    def softmax_v2(z):
        return 0 * z

    softmax = sound
    write("softgrade.toml", '[functions]\nprobs = "softmax(logits)"')
    assert api.check(softmax).score == 35
    assert "does not call softmax_v2" in api.check(softmax_v2).error


@pytest.mark.parametrize(
    "function",
    [
        sound,
        decorated(sound),
        functools.partial(sound),
        np.vectorize(sound, signature="(n)->(n)"),
        Layer().forward,
    ],
)
def test_any_kind_of_callable_is_graded(function):
    assert api.check(function).status == "passed"


def test_points_raises_where_there_is_no_verdict():
    write("softgrade.toml", TABLE)
    assert api.points("loss") == 0
    with pytest.raises(RuntimeError, match="Did you mean loss"):
        api.points("los")


@pytest.mark.slow
def test_a_selected_check_that_earns_nothing_fails_in_pytest():
    softgrade("init", ".", "--functions", "numpy")
    assert subprocess.run(["pytest", "-q", "-k", "huge"], capture_output=True).returncode == 1


@pytest.fixture
def handout():
    write("hw/softgrade.toml", homework.config(["tanh", "affine_backward"]))
    write("solution.py", homework.SOLUTION)
    assert softgrade("init", "hw", "--from", "solution.py").returncode == 0


@pytest.mark.slow
def test_a_students_evening_on_colab(handout):
    """With nothing but the one file, and the handout's cell."""
    loading = Path("hw/README.md").read_text().split("```python\n")[1].partition("```")[0]
    write("colab/colab.pyz", Path("hw/colab.pyz").read_bytes())
    noisy = "import numpy as np\ndef tanh(x):\n    print('NOISE'); display('NOISE')\n    return "
    cells = [
        f"{loading}print(softgrade.__file__)",
        f"{noisy}np.sinh(x) / np.cosh(x)",
        "softgrade.points('tanh')",
        f"{noisy}np.tanh(x)",
        "assert softgrade.check(only='tanh')",
        "softgrade.explain('out-of-range')",
    ]
    notebook = nbformat.read(write_notebook("a.ipynb", *cells), 4)
    NotebookClient(notebook, resources={"metadata": {"path": "colab"}}).execute()
    (home,), _, (report, points), _, (passing,), (lesson,) = (c.outputs for c in notebook.cells)
    assert "/lib/softgrade/" in home.text and points.data["text/plain"] == "8.0"
    text = report.data["text/plain"]
    assert "softgrade.explain(" in text and "softgrade check" not in text
    assert "NOISE" not in str(report) + str(passing) and "overflows" in lesson.text


@pytest.mark.slow
def test_an_otter_file_carries_its_question(handout):
    assert softgrade("export", "otter", "../tests", "--allow-public-key", cwd="hw").returncode == 0
    # As otter calls a test file: each decorated function, with the notebook's names.
    write("otter/test_files.py", "def test_case(**own):\n    return lambda f: (f, own['points'])")
    code = """import runpy, sys
names, earned = runpy.run_path(sys.argv[1]), 0
for name, case in runpy.run_path("tests/tanh.py").items():
    try:
        earned += name.startswith("test_") and name != "test_case" and (case[0](names) or case[1])
    except AssertionError as error:
        print(error)
print(earned)"""
    write("a.py", homework.planted("tanh-as-a-ratio"))
    done = subprocess.run([sys.executable, "-c", code, "a.py"], capture_output=True, text=True)
    assert "right until `x` is large" in done.stdout and done.stdout.endswith("8.0\n")
