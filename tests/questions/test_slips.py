"""A report points at the student's line, proves that by running it, and keeps the fix to itself."""

import json
from dataclasses import asdict
from pathlib import Path

import nbformat
import pytest
import tomli_w
from nbformat import v4

from tests import homework
from tests.helpers import grade, grade_text, need_sandbox, softgrade, write

MATRICES = {"x": "array(N, D)", "w": "array(D, M)", "rate": "choice(0.5, 2.0)"}
RIGHT = """def step(x, w, rate):
    scores = x @ w
    centred = scores - scores.mean(axis=0)
    total = 0
    for row in centred:
        total += (row**2).sum()
    loss = total / len(x)
    grad = x.T @ centred + rate * w
    return loss, grad
"""


def table(call, answers, inputs):
    return tomli_w.dumps({"questions": {"q": {"call": call, "answers": answers, "inputs": inputs}}})


@pytest.fixture(scope="module")
def keyed_step(tmp_path_factory):
    folder = tmp_path_factory.mktemp("step")
    write(
        folder / "softgrade.toml",
        table("loss, grad = step(x, w, rate)", ["loss", "grad"], MATRICES),
    )
    assert not softgrade("key", write(folder / "solution.py", RIGHT), cwd=folder).returncode
    return {name: (folder / name).read_bytes() for name in ("softgrade.toml", "softgrade.key")}


@pytest.fixture
def step(keyed_step, quick_python):
    for name, content in keyed_step.items():
        Path(name).write_bytes(content)


def marked(source):
    """The cause, and each part of a line that it points at."""
    (cause,) = grade(write("hw.py", source)).causes
    return cause, [(s.line, s.code[s.start : s.end], s.kind) for s in cause.slips]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("right", "wrong", "line", "part", "kind"),
    [
        ("total +=", "total =", 6, "=", "accumulation"),
        ("scores - scores", "scores + scores", 3, "+", "operator"),
        (
            "mean(axis=0)",
            "mean(axis=1, keepdims=True)",
            3,
            "scores.mean(axis=1, keepdims=True)",
            "axis",
        ),
        ("scores.mean", "scores.sum", 3, "scores.sum", "function"),
        ("x.T @ centred", "x.T @ scores", 8, "scores", "name"),
        ("x.T @", "x @", 8, "x", "transpose"),
        ("row**2", "row**3", 6, "3", "constant"),
        ("return loss, grad", "return grad, loss", 9, "grad, loss", "order"),
        ("rate * w", "w", 8, "w", "factor"),
        (" + rate * w", "", 8, "x.T @ centred", "term"),
        ("    return loss, grad\n", "", 8, "grad = x.T @ centred + rate * w", "return"),
    ],
)
def test_a_slip_is_found_at_its_line(right, wrong, line, part, kind, step):
    cause, parts = marked(RIGHT.replace(right, wrong))
    assert parts == [(line, part, kind)]
    assert (cause.file, cause.line, cause.failure.line) == ("hw.py", line, line)
    assert cause.notes[0].endswith("every case passes")


@pytest.mark.slow
def test_two_slips_are_found_in_turn_and_the_same_on_every_run(step):
    source = RIGHT.replace("total +=", "total =").replace("+ rate", "- rate")
    assert marked(source)[1] == [(6, "=", "accumulation"), (8, "-", "operator")]
    assert marked(source) == marked(source)


def test_a_slip_that_mends_only_one_result_claims_no_more(step):
    source = RIGHT.replace("total +=", "total =").replace(
        "x.T @ centred", "np.sin(x.T @ centred**5)"
    )
    cause, parts = marked(f"import numpy as np; np\n{source}".replace("rate * w", "7"))
    assert parts == [(7, "=", "accumulation")] and cause.notes[0].endswith("loss is right")


def test_the_student_is_never_shown_the_fix(step):
    write("hw.py", RIGHT.replace("x.T @ centred", "x.T @ scores"))
    done = softgrade("check", "hw.py", "--json", "r.json", "--html", "r.html", "--junit", "r.xml")
    texts = [done.stdout, *(Path(f"r.{kind}").read_text() for kind in ("json", "html", "xml"))]
    assert all("grad = x.T @ " in text and "@ centred" not in text for text in texts)
    assert (
        "  --> hw.py, line 8\n  8 | grad = x.T @ scores + rate * w\n    |              ^^^^^^"
        in done.stdout
    )
    assert len(done.stdout.splitlines()) <= 30
    assert json.loads(texts[1])["checks"][0]["failure"]["line"] == 8


def test_a_notebooks_slip_has_its_cell_and_a_column_counts_characters(step):
    source = RIGHT.replace("total += (", "größe = 1; total = größe * (")
    cells = [v4.new_markdown_cell("# Step"), v4.new_code_cell(f"%matplotlib inline\n{source}")]
    nbformat.write(v4.new_notebook(cells=cells), "hw.ipynb")
    (slip,) = grade("hw.ipynb").causes[0].slips
    assert (slip.cell, slip.line, slip.code[slip.start - 6 : slip.end]) == (2, 7, "total =")


def test_an_edit_that_passes_only_in_the_search_is_not_claimed(step):
    searching = "'softgrade_calls.calling.slips' in sys.modules"
    source = RIGHT.replace("total +=", "total =").replace(
        "x @ w", f"x @ w if {searching} else w[0]"
    )
    cause, parts = marked(f"import sys\n{source}")
    assert cause.id == "crash" and parts == []


@pytest.mark.slow
def test_an_edit_cannot_touch_a_file_where_there_is_no_sandbox(step, tmp_path):
    kept = write(tmp_path / "kept.txt", "mine")
    body = f"    if len(x) < 0:\n        os.remove({str(kept)!r})\n    scores ="
    source = RIGHT.replace("    scores =", body).replace("row**2", "abs(row) ** 0.3 + row**7")
    done = softgrade("check", write("hw.py", f"import os\n{source}"), "--sandbox", "off")
    assert done.returncode == 1 and kept.exists()


@pytest.mark.slow
def test_an_edit_that_never_ends_costs_only_itself(course):
    right = "def f(x):\n    n = 0\n    while n < len(x):\n        n += 1\n    return n * x.sum()\n"
    course(table("out = f(x)", ["out"], {"x": "array(N)"}), right)
    assert marked(right.replace("x.sum", "x.max"))[1] == [(5, "x.max", "function")]


def test_the_same_slip_in_twin_places_is_one_mend(course):
    call, inputs = "out = f(x, p)", {"p": "choice(1, 0, 2)", "x": "array(N + 2 * p, D + 2 * p)"}
    course(
        table(call, ["out"], inputs), "def f(x, p): return x[p : len(x) - p, p : x.shape[1] - p]"
    )
    assert marked("def f(x, p): return x[p:-p, p:-p]")[1] == [(1, "-p", "slice")] * 2


def test_with_no_edit_a_line_that_only_failing_cases_run_is_named(course):
    right = "def f(x, k):\n    if k == 3:\n        x = np.sin(np.cos(x)) / 7\n    return x * k\n"
    course(table("out = f(x, k)", ["out"], {"x": "array(N)", "k": "choice(2, 3)"}), right)
    cause, parts = marked(right.replace("np.sin(np.cos(x)) / 7", "x[::-1] + 9"))
    assert parts == [(3, "", "branch")] and "the simplest cases that fail run" in cause.notes[0]


def test_a_softmax_has_its_line_too():
    write("softgrade.toml", '[functions]\nprobs = "softmax(logits)"\n')
    cause, parts = marked(
        "import numpy as np\ndef softmax(z):\n"
        "    e = np.exp(z - z.max(axis=1, keepdims=True))\n"
        "    return e / e.sum(axis=0, keepdims=True)\n"
    )
    assert (cause.id, parts[0][0], parts[0][2]) == ("wrong-axis", 4, "axis")


def test_a_function_with_no_return_is_written(step):
    result = grade(write("hw.py", "def step(x, w, rate):\n    a = (x @ w).sum() * 3\n"))
    assert result.causes[0].title == "q: step returns no value"


def test_a_result_too_many_is_not_one_that_is_lacking(step):
    result = grade(write("hw.py", "def step(x, w, rate): return 1.0, w, x"))
    assert "does not give just the 2 results" in result.causes[0].title


def test_swapped_results_are_named_even_if_one_has_another_shape(step):
    source = RIGHT.replace("return loss, grad", "return grad.ravel(), loss")
    assert marked(source)[0].id == "swapped-results"


@pytest.mark.slow
def test_a_blank_hand_in_gets_three_lines_and_calls_nothing(whole):
    write("hw.py", "import numpy as np\ndef tanh(x):\n    pass\n")
    report = softgrade("check", "hw.py").stdout.splitlines()
    assert len(report) == 4 and report[1].startswith("todo  not written yet: tanh, log_sigmoid")
    assert {cause.id for cause in grade("hw.py").causes} == {"unimplemented", "missing-function"}


@pytest.mark.slow
def test_a_backward_pass_has_its_own_slip_beside_a_forward_one(small):
    write("softgrade.toml", homework.config(["affine_forward", "affine_backward"]))
    softgrade("key", "solution.py")
    source = homework.planted("summed-over-every-axis").replace("x @ w + b", "x @ w - b")
    codes = [cause.slips[0].code for cause in grade_text(source).causes]
    assert sorted(codes) == ["db = dout.sum()", "return x @ w - b, (x, w)"]


@pytest.mark.slow
def test_no_report_has_a_letter_of_the_config_or_says_nothing(whole):
    for wave in homework.waves():
        for cause in grade_text(homework.planted(*wave)).causes:
            words = " ".join([cause.title, *cause.notes]).replace("/", " ").split()
            assert {*words}.isdisjoint("NDHWKM") and "are used" not in cause.title


def test_a_case_to_paste_is_never_cut(course):
    course(table("out = f(X)", ["out"], {"X": "array(6, 5)"}), "def f(X): return X * 2")
    done = softgrade("check", write("hw.py", "def f(X): return X[::-1] * 9 + 3"))
    lines = [line[4:] for line in done.stdout.splitlines() if line.startswith("  | X =")]
    exec("import numpy as np\n" + lines[0], names := {})
    assert names["X"].shape == (6, 5)


@pytest.mark.slow
def test_the_staff_see_the_fix_and_who_shares_it(step):
    need_sandbox()
    for name, total in {"a": "total", "b": "acc"}.items():
        write(f"in/{name}.py", RIGHT.replace("total +=", "total =").replace("total", total))
    softgrade("class", "in", "--out", "out", "--solution", write("solution.py", RIGHT))
    index, staff, own = (
        Path("out", page).read_text()
        for page in ("index.html", "staff/a.py.html", "feedback/a.py.html")
    )
    assert "2 students make the same slip, whose fix is <code>+= for =" in index
    assert "total += (row ** 2).sum()" in staff and "total +=" not in own
    assert "total +=" not in str(asdict(grade("in/a.py")))
