"""Files and notebooks as students leave them."""

import json
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

import softgrade as api
from tests.helpers import (
    failed,
    grade,
    named,
    need_sandbox,
    read_grades,
    softgrade,
    write,
    write_notebook,
)
from tests.programs import BATCHES, TABLE, edited

pytestmark = pytest.mark.usefixtures("quick_python")

IMPORT, SOFTMAX, LOSS, GRAD = BATCHES.split("\n\n\n")
OPTIONAL_JIT = "try:\n    from no_such import jit\nexcept ImportError:\n    jit = lambda f: f\n"
NAIVE = "def softmax(x):\n    return np.exp(x) / np.exp(x).sum(axis=1, keepdims=True)"


@pytest.fixture
def table():
    write("softgrade.toml", TABLE)


@pytest.mark.slow
@pytest.mark.parametrize(
    "files",
    [
        {"a.py": f"import no_such, os\nfrom public_tests import *\n{BATCHES}"},
        {"a.py": f"{BATCHES}\nx = input()\nraise SystemExit\nwhile True:\n    x = loss(x, 1)"},
        {"a.py": f"{BATCHES}\nprint 'done'\nif __name__ == '__main__':\n    loss = grad = 0"},
        {"a.py": "\ufeff" + BATCHES.replace("\n", "\r\n").replace("    ", "\t")},
        {"a.py": "A = {}\nA['x'] = 1\nclass K:\n    X = A['x']\n" + BATCHES.replace("=1", "=K.X")},
        {
            "pkg/a.py": f"{IMPORT}\nfrom .b import softmax\n{LOSS}\n{GRAD}",
            "pkg/b.py": f"{IMPORT}\n{SOFTMAX}\ninput()",
        },
        {"a.py": OPTIONAL_JIT + BATCHES.replace("def softmax", "@jit\ndef softmax")},
    ],
    ids=range(7),
)
def test_only_what_the_calls_need_is_run(files, table):
    for name, text in files.items():
        write(f"work/{name}", text)
    result = grade("work")
    assert (result.score, result.error) == (100, None)


def test_a_needed_library_that_is_missing_gives_no_verdict(table):
    result = grade(write("a.py", BATCHES.replace("import numpy", "import no_such")))
    assert (result.score, result.missing) == (None, "no_such")


def test_functions_are_recognised_whatever_ends_their_lines():
    assert grade(write("a.py", BATCHES.replace("\n", "\r"))).score == 100


def test_a_forgotten_import_is_the_students(table):
    result = grade(write("a.py", BATCHES.replace(IMPORT, "")))
    assert (result.score, "NameError" in result.causes[0].title) == (0, True)


def messy_notebook(path):
    return write_notebook(
        path,
        f"%matplotlib inline\n!pip install x\n{IMPORT}\nimport no_such as plt",
        NAIVE,
        "pip install x",
        f"%%time\n{SOFTMAX}",
        f"%%writefile helper.py\n{IMPORT}\n{LOSS}",
        "from helper import loss",
        ("markdown", "def grad(): pass"),
        f"{GRAD}\ngrad?",
        "grad = grad(np.load('data'), await x)\nplt.show()",
    )


def test_a_messy_notebook_is_graded_with_and_without_a_table():
    path = messy_notebook("hw.ipynb")
    assert grade(path).score == 100
    write("softgrade.toml", TABLE)
    result = grade(path)
    assert (result.score, "the name grad is used again" in str(result.warnings)) == (100, True)


@pytest.mark.slow
def test_old_large_and_irregular_notebooks_open(table):
    notebook = json.loads(write_notebook("a.ipynb", BATCHES).read_text())
    old = nbformat.writes(nbformat.read("a.ipynb", 4), version=3)
    del notebook["metadata"], notebook["cells"][0]["execution_count"]
    notebook["cells"][0]["outputs"] = [{"data": {"image/png": "A" * 50_000_000}}]
    for text in (old, "\ufeff" + json.dumps(notebook)):
        assert grade(write("a.ipynb", text)).score == 100


@pytest.mark.parametrize("cut", [0, 200])
def test_a_notebook_that_is_not_json_gives_no_verdict(cut, table):
    result = grade(write("a.ipynb", write_notebook("a.ipynb", BATCHES).read_text()[:cut]))
    assert (result.score, result.error_source, "a.ipynb" in result.error) == (
        None,
        "submission",
        True,
    )


def test_errors_give_the_cell_and_a_definition_in_markdown_is_pointed_out(table):
    broken = GRAD.replace("-= 1", "-= one")
    result = grade(write_notebook("a.ipynb", IMPORT, SOFTMAX, ("markdown", LOSS), broken))
    assert failed(result) == {"loss-basic", "grad-basic"}
    assert "cell 3, which is Markdown" in result.mistakes[0].failure.message
    failure = result.unexplained[0].failure
    assert (failure.file, failure.cell, failure.line) == ("a.ipynb", 4, 3)


def test_of_several_notebooks_the_one_with_the_functions_is_taken(table):
    write_notebook("work/notes.ipynb", "x = 1")
    write_notebook("work/hw.ipynb", BATCHES)
    assert grade("work").program == "hw.ipynb"
    write_notebook("work/hw2.ipynb", BATCHES, NAIVE)
    assert "hw.ipynb\n  hw2.ipynb" in grade("work").error


@pytest.mark.slow
@pytest.mark.parametrize(
    ("edits", "said"),
    [
        ({".mean()": ".sum()", " / len(labels)": ""}, 'reduction = "sum"'),
        (
            {
                "axis=1": "axis=0",
                "np.arange(len(labels)), labels": "labels, np.arange(len(labels))",
            },
            "softmax(logits.T).T",
        ),
        (
            {"axis=1, keepdims=True": "", "np.arange(len(labels)), ": "", " / len(labels)": ""},
            'layout = "vector"',
        ),
    ],
)
def test_a_consistent_convention_is_accepted_with_a_note(edits, said):
    source = BATCHES
    for old, new in edits.items():
        source = source.replace(old, new)
    result = grade(write("a.py", source))
    assert (result.status, said in result.assumed) == ("passed", True)
    assert "most courses want" in result.warnings[0]
    write("softgrade.toml", result.assumed)
    assert grade("a.py").checks == result.checks


def test_a_mean_loss_with_a_summed_gradient_is_no_convention():
    assert named(grade(write("a.py", BATCHES.replace(" / len(labels)", "")))) == {"wrong-reduction"}


@pytest.mark.slow
@pytest.mark.parametrize(
    "slopes",
    ["x - hot", "hot * (softmax(x) - 1)", "-hot / softmax(x)", "(softmax(x) - hot).T", "None"],
)
def test_a_wrong_gradient_beside_a_right_loss_is_not_guessed_away(slopes):
    both = f"""def softmax_loss(x, y):
    hot = np.eye(x.shape[1])[y]
    slopes = {slopes}
    return _helper(x, y), slopes if slopes is None else slopes / len(x)
"""
    source = BATCHES.partition("def grad")[0].replace("def loss", "def _helper") + both
    result = grade(write("a.py", source))
    assert {id.partition("-")[0] for id in failed(result)} == {"grad"}, result.assumed


@pytest.mark.slow
@pytest.mark.parametrize(
    ("backward", "lost"),
    [
        ("(self): pass", {"grad-basic"}),
        ("(self): return self.typo", {"grad-basic"}),
        ("(self): return -1 / softmax(self.x)", {"grad-basic"}),
        ("(self, t): return _second(self.x, t)", set()),
        ("(self, p, t): self.slopes = (p - np.eye(p.shape[1])[t]) / len(p)", set()),
    ],
)
def test_a_layers_backward_is_graded_however_it_is_called(backward, lost):
    layer = f"""class SoftmaxWithLoss:
    def forward(self, x, t):
        self.x = x
        return _first(x, t)
    def backward{backward}
"""
    source = edited(BATCHES, ("def loss", "def _first", "def grad", "def _second")) + layer
    result = grade(write("a.py", source))
    assert (failed(result), "backward" in result.assumed) == (lost, True)


def test_arguments_are_given_in_the_order_that_their_names_say():
    source = edited(BATCHES, ("-logs[np.arange(len(labels)), labels].mean()", "-logs"))
    assert 'loss = "loss(logits, labels)"' in grade(write("a.py", source)).assumed


def test_a_method_may_call_its_instance_anything():
    methods = """class Net:
    def softmax(me, z): return _first(z)
    @staticmethod
    def loss(z, y): return _second(z, y)
"""
    source = BATCHES.replace("softmax(", "_first(").replace("def loss", "def _second")
    result = grade(write("a.py", source.partition("def grad")[0] + methods))
    assert (result.status, result.assumed.count("Net().")) == ("passed", 2)


def test_where_nothing_fits_there_is_a_table_to_edit():
    result = grade(write("a.py", "def softmax_of(a, b, c, d, e):\n    return a"))
    assert result.score is None
    assert "softmax_of(a, b, c, d, e)" in result.error and "[functions]" in result.error


@pytest.mark.slow
def test_a_grade_never_rests_on_a_guess():
    need_sandbox()
    messy_notebook("class/hw.ipynb")
    softgrade("class", "class", "--out", "graded")
    row = read_grades("graded")["hw.ipynb"]
    assert (row["score"], "[functions]" in row["note"]) == ("", True)
    assert softgrade("check", "class", "--gradescope", "r.json").returncode == 2
    assert json.loads(Path("r.json").read_text())["tests"] == []
    write("softgrade.toml", TABLE)
    assert softgrade("class", "class", "--out", "graded").returncode == 0
    assert read_grades("graded")["hw.ipynb"]["score"] == "100"


@pytest.mark.slow
def test_init_takes_the_table_from_a_solution_and_nothing_else():
    write("solution.py", BATCHES.replace("logits.max(axis=1, keepdims=True))", "logits.max())"))
    done = softgrade("init", "lab", "--from", "solution.py")
    assert "fails probs-apart, grad-apart" in done.stdout
    assert TABLE in Path("lab/softgrade.toml").read_text()
    texts = [path.read_bytes() for path in Path("lab").rglob("*") if path.is_file()]
    assert texts and not any(b"slopes[" in text for text in texts)


@pytest.mark.slow
@pytest.mark.parametrize("array", ["numpy", "list"])
def test_a_function_starter_is_unimplemented(array):
    assert softgrade("init", ".", "--functions", array, "--with", "multilabel").returncode == 0
    result = grade(".")
    assert (result.score, named(result), result.unexplained) == (0, {"unimplemented"}, ())
    assert "| `loss-underflow` | 12 |" in Path("README.md").read_text(encoding="utf-8")


@pytest.mark.slow
def test_live_functions_are_checked_in_a_real_kernel():
    hostile = "def softmax(x):\n    raise ValueError('<script>x</script>')"
    cells = [BATCHES, "import softgrade\nsoftgrade.check(softmax, loss, grad)", NAIVE]
    cells += ["softgrade.check(softmax).score", hostile, "softgrade.check(probs='softmax(logits)')"]
    notebook = nbformat.read(write_notebook("a.ipynb", *cells), 4)
    NotebookClient(notebook, kernel_name="python3").execute()
    (sound,), (naive, score), (raising,) = (cell.outputs for cell in notebook.cells[1::2])
    assert "Score 100/100" in sound.data["text/html"]
    assert "no-shift" in naive.data["text/html"] and score.data["text/plain"] == "19.0"
    assert "&lt;script&gt;" in raising.data["text/html"]


def test_elsewhere_the_report_is_text(capsys):
    assert api.check(api.softmax, api.loss, api.grad).status == "passed"
    assert "Score 88/88" in capsys.readouterr().out


@pytest.mark.slow
@pytest.mark.parametrize(
    ("extra", "call"),
    [
        ("def loss_and_error(h, y):\n    return loss(h, y), 0", '"loss(logits, labels)"'),
        ("def linear_softmax(X, W, y):\n    return loss(X @ W, y), 0", '"loss(logits, labels)"'),
        (f"stable_softmax = lambda x, f=softmax: f(x)\n{NAIVE}", "stable_softmax(logits)"),
        (
            "def softmax_grad(dout, y):\n    return 0\ndef gradient_descent(X, y):\n    while "
            "1: pass",
            '"grad(',
        ),
    ],
)
def test_the_answer_is_told_from_drafts_and_wrappers(extra, call):
    assert call in grade(write("a.py", f"{BATCHES}\n{extra}")).assumed


def test_a_layer_may_keep_its_answer():
    layer = (
        f"{IMPORT}\nclass Softmax:\n  def forward(self, x):\n    e = np.exp(x - x.max(1)[:, None])"
    )
    assert (
        grade(write("a.py", f"{layer}\n    self.output = e / e.sum(1)[:, None]")).status == "passed"
    )
