"""Rules: a question may forbid loops, a library, or one function."""

import pytest

from tests.helpers import (
    grade,
    grade_text,
    need_torch,
    softgrade,
    with_imports,
    write,
    write_notebook,
)

CONFIG = """
[questions.norms]
call = "norms(x)"
inputs = { x = "array(N, D)" }
forbid = ["loops", "statistics", "np.linalg.norm"]
"""
SOLUTION = "def norms(x): return np.sqrt((x**2).sum(1))"
BREACHES = {
    "for": "def norms(x):\n  out = []\n  for r in x: out.append((r @ r) ** .5)  # !\n  return out",
    "while": "def norms(x):\n  while True:  # !\n    return (x**2).sum(1) ** .5",
    "comprehension": "def norms(x): return [(r @ r) ** .5 for r in x]  # !",
    "in a helper": "def f(x): return [r @ r for r in x]  # !\ndef norms(x): return np.sqrt(f(x))",
    "function": "def norms(x): return np.linalg.norm(x, axis=1)  # !",
    "alias": "from numpy.linalg import norm as n\ndef norms(x): return n(x, axis=1)  # !",
    "getattr": "def norms(x): return getattr(np.linalg, 'no' + 'rm')(x, axis=1)  # !",
    "library": "import statistics as s\ndef norms(x): return s.mean([1]) * (x**2).sum(1)**.5  # !",
}


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    folder = tmp_path_factory.mktemp("forbid")
    write(folder / "softgrade.toml", f'support = ["given.py"]\n{CONFIG}')
    write(folder / "given.py", "def squares(x): return [r @ r for r in x]")
    done = softgrade("key", write(folder / "solution.py", with_imports(SOLUTION)), cwd=folder)
    assert done.returncode == 0, done.stderr
    return folder / "softgrade.toml"


@pytest.mark.parametrize("way", BREACHES)
def test_a_breach_costs_the_question_and_names_the_line(config, quick_python, way):
    result = grade_text(BREACHES[way], config=config)
    (cause,) = result.mistakes
    assert (result.score, cause.id, cause.points) == (0, "broken-rule", 10)
    assert with_imports(BREACHES[way]).splitlines()[cause.line - 1].endswith("# !")


@pytest.mark.parametrize(
    "source",
    [
        f"import statistics\ndef slow(x): return [np.linalg.norm(r) for r in x]\n{SOLUTION}",
        f"{SOLUTION}\nfor size in (1, 2): print(norms(np.ones((size, 2))))",
        "def norms(x):\n  norm = np.einsum('ij,ij->i', x, x)  # for each row\n  return norm**.5",
        "from given import squares\ndef norms(x): return np.sqrt(squares(x))",
    ],
)
def test_what_the_call_does_not_reach_or_the_course_wrote_is_free(config, quick_python, source):
    assert grade_text(source, config=config).score == 10


def test_in_a_notebook_the_cell_is_named(config, quick_python):
    result = grade(write_notebook("a.ipynb", "import numpy as np", BREACHES["for"]), config=config)
    assert (result.causes[0].failure.cell, result.causes[0].line) == (2, 3)


@pytest.mark.slow
def test_a_tensors_method_is_the_forbidden_function_too(course):
    need_torch()
    config = CONFIG.replace('"np.linalg.norm"', '"torch.norm", "torch.cdist"')
    course(f'array = "torch"\n{config}', "def norms(x): return x.square().sum(1).sqrt()")
    for body in ("x.norm(dim=1)", "torch.cdist(x, 0 * x[:1])[:, 0]"):
        assert grade_text(f"def norms(x): return {body}").causes[0].id == "broken-rule"


@pytest.mark.parametrize(
    ("rule", "solution", "words"),
    [
        (
            "loops",
            BREACHES["for"],
            "uses a loop, which this question forbids (solution.py, line 4)",
        ),
        ("loop", SOLUTION, "Did you mean loops?"),
        ("for", SOLUTION, 'a rule is "loops"'),
        ("np.linalg.nrom", SOLUTION, "has no attribute 'nrom'"),
    ],
)
def test_the_instructors_mistake_is_an_error_from_key(quick_python, rule, solution, words):
    write("softgrade.toml", CONFIG.replace("loops", rule))
    done = softgrade("key", write("solution.py", with_imports(solution)))
    assert done.returncode == 2 and words in done.stderr
