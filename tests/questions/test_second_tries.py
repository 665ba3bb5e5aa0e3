"""Follow-through holds whatever shape the course has, and the staff hear when it does not."""

import json
from pathlib import Path

import pytest

from tests.helpers import need_sandbox, read_grades, softgrade, write
from tests.programs import edited

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quick_python")]

SOLUTION = """import numpy as np
def spread(x):
    return x.var()
def standardise(x):
    return (x - x.mean()) / np.sqrt(spread(x) + 1)
"""
CONFIG = """[limits]
cpu_seconds = 1
[questions.spread]
call = "spread(x)"
inputs.x = "array(N + 1)"
[questions.standardise]
call = "standardise(x)"
inputs.x = "array(N + 1)"
"""
SELF_TEST = """import io, sys
def quietly(check):
    before, sys.stdout = sys.stdout, io.StringIO()
    check()
    sys.stdout = before
quietly(lambda: standardise(np.arange(3.0)))
"""
PACKAGE = {
    "nets/__init__.py": "from .wide import Wide\nfrom .deep import Deep\n",
    "nets/_base.py": "class Base:\n    def squash(self, x):\n        return x / (1 + abs(x))\n",
    "nets/wide.py": "from ._base import Base\nclass Wide(Base):\n    pass\n",
    "nets/deep.py": (
        "from ._base import Base\nclass Deep(Base):\n"
        "    def forward(self, x):\n        return self.squash(2 * x) + 1\n"
    ),
}


def graded(config, *flags, solution="solution.py"):
    need_sandbox("bubblewrap")
    write("softgrade.toml", config)
    done = softgrade("class", "in", "--out", "out", "--solution", solution, *flags)
    assert done.returncode == 0, done.stdout + done.stderr
    return {name: float(row["score"]) for name, row in read_grades("out").items()}


@pytest.mark.parametrize("helper", ["return 2 * x.var()", "while True: pass"])
def test_a_self_test_or_a_hang_does_not_cost_the_caller(helper):
    write("solution.py", SOLUTION + SELF_TEST)
    write("in/a.py", edited(SOLUTION, ["return x.var()", helper]))
    assert graded(CONFIG) == {"a.py": 10}


def test_an_inherited_helper_is_lent_to_every_subclass():
    for name, text in PACKAGE.items():
        write(f"solution/{name}", text)
        write(f"in/a/{name}", text.replace("(1 + ", "(2 + "))
    calls = {"squash": "Wide().squash(x)", "forward": "Deep().forward(x)"}
    tables = (f'[questions.{id}]\ncall = "{c}"\ninputs.x = "array(N)"\n' for id, c in calls.items())
    assert graded("".join(tables), solution="solution") == {"a": 10}


def test_a_second_try_that_fails_is_reported_to_the_staff():
    write("solution.py", SOLUTION)
    write("in/a.py", edited(SOLUTION, ["x.var()", "2 * x.var()"]).replace("x - x.mean()", "x"))
    assert graded(CONFIG) == {"a.py": 0}
    (result,) = Path("out/results").iterdir()
    assert json.loads(result.read_text())["doubts"] == [
        "the second try of standardise, with the solution's spread, failed too"
    ]


def test_accept_equals_also_and_also_is_remembered():
    other = edited(SOLUTION, ["x.var()", "x.var(ddof=1)"])
    write("solution.py", SOLUTION)
    write("in/a.py", other)
    assert graded(CONFIG) == {"a.py": 10}
    write("out/adjustments.csv", "student,accept\na.py,spread\n")
    assert graded(CONFIG) == {"a.py": 20}
    write("out/adjustments.csv", "student\n")
    assert graded(CONFIG, "--also", write("also.py", other)) == graded(CONFIG) == {"a.py": 20}
