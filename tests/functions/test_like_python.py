"""Whatever Python or IPython runs to the end gives the same answers when it is graded."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from softgrade.calling import staging
from softgrade.grading.config import Config
from softgrade.grading.opening import opened
from softgrade.loading import effects, selection
from softgrade.loading.code import Code
from softgrade.running.workspace import Containment
from softgrade.submission.source import Source
from tests.helpers import grade, named, need_sandbox, read_grades, softgrade, write, write_notebook
from tests.programs import BATCHES, TABLE

pytestmark = pytest.mark.usefixtures("quick_python")

# Statements in their order, and last a term that shows their effect. Each $ gets its own number.
IDIOMS = [
    ("a$ = 1", "a$ += 2", "a$ *= 5", "a$"),
    ("t$ = []", "t$.append(1)", "t$.extend([2, 3])", "t$.reverse()", "t$[0]"),
    ("t$ = [1]", "u$ = t$", "u$[0] = 7", "t$[0]"),
    ("t$ = {}", "for i in range(4):\n    t$[i] = i * i", "t$[3]"),
    ("t$ = [1]", "def fill$(x):\n    x.append(4)", "fill$(t$)", "len(t$)"),
    ("t$ = [1]", "def fill$():\n    t$.append(4)", "kept$ = fill$()", "len(t$)"),
    ("g$ = 1", "def setup$():\n    global g$\n    g$ = 9", "setup$()", "g$"),
    ("def in$():\n    global g$\n    g$ = 8", "def out$():\n    in$()", "out$()", "g$"),
    ("def f$():\n    return 1", "def f$():\n    return 2", "f$()"),
    ("def f$():\n    return 1", "old$ = f$", "def f$():\n    return old$() + 5", "f$()"),
    ("d$ = 1", "def f$(x=d$):\n    return x", "d$ = 50", "f$()"),
    ("def f$():\n    return 3", "f$ = (lambda g: lambda: g() * 2)(f$)", "f$()"),
    ("def f$():\n    return f$.bias", "f$.bias = 4", "f$()"),
    (
        "r$ = {}",
        "def add$(f):\n    r$['k'] = f\n    return f",
        "@add$\ndef h$():\n    return 6",
        "r$['k']()",
    ),
    ("class C$:\n    v = 1", "C$.v = 3", "C$().v"),
    ("class C$:\n    pass", "def m$(self):\n    return 5", "setattr(C$, 'm', m$)", "C$().m()"),
    (
        "class C$:\n    n = 0\n    def up(self):\n        self.n += 2",
        "c$ = C$()",
        "c$.up()",
        "c$.n",
    ),
    (
        "class B$:\n    all = []\n    def __init_subclass__(c):\n        c.all.append(c)",
        "class D$(B$):\n    pass",
        "len(B$.all)",
    ),
    ("class C$:\n    all = []", "def fill$():\n    C$.all.append(1)", "fill$()", "len(C$.all)"),
    ("try:\n    import no_such\nexcept ImportError:\n    k$ = 2\nelse:\n    k$ = 1", "k$"),
    ("on$ = False", "if on$:\n    k$ = 1\nelse:\n    k$ = 2", "k$"),
    ("n$ = 0", "while n$ < 5:\n    n$ += 2", "n$"),
    ("p$, (q$, *s$) = 1, (2, 3, 4)", "p$, q$ = q$, p$", "p$ + len(s$)"),
    ("print(w$ := 11)", "w$"),
    ("[last$ := i for i in range(4)]", "last$"),
    ("match [1, 2]:\n    case [_, m$]:\n        pass", "m$"),
    ("import contextlib", "with contextlib.nullcontext(4) as c$:\n    pass", "c$"),
    ("from math import *", "floor(2.5)"),
    ("import math as m$", "from math import pi as pi$", "m$.ceil(pi$)"),
    ("def abs(x):\n    return 12", "abs(-1)"),
    ("z$ = 1", "del z$", "z$ = 13", "z$"),
    ("exec('e$ = 14')", "e$"),
    ("globals()['e$'] = 15", "e$"),
    ("def hid$():\n    return 16", "eval('hid$()')"),
    ("it$ = iter(range(9))", "next(it$)", "v$ = next(it$)", "v$"),
    ("import sys", "sys.setrecursionlimit(4321)", "sys.getrecursionlimit()"),
    ("import os", "os.environ['V$'] = '17'", "int(os.environ['V$'])"),
    ("import decimal", "decimal.getcontext().prec = 3", "float(decimal.Decimal(1) / 3)"),
    ("import random", "random.seed($)\nrandom.random()\nx$ = random.random()", "x$"),
    ("import helper", "helper.SCALE = 18", "helper.scaled(1)"),
    ("from helper import TABLE, note", "note($)", "sum(TABLE)"),
    ("import functools", "@functools.cache\ndef f$(x):\n    return x", "f$(19)"),
    ("import dataclasses", "@dataclasses.dataclass\nclass P$:\n    x: int = 20", "P$().x"),
    ("s$ = '''\ndef not_code():\n%magic\n'''", "len(s$)"),
    ("a$ = 1; b$ = a$ + \\\n    2", "b$"),
    ("import heapq", "h$ = [5]", "heapq.heappush(h$, 2)", "h$[0]"),
    ("t$ = [[1]]", "for row$ in t$:\n    row$[0] = 21", "t$[0][0]"),
]
IN_NOTEBOOKS = [
    ("%%time\nk$ = 22", "k$"),
    ("%%capture\ndef f$():\n    return 23", "f$()"),
    ("%time k$ = 24", "k$"),
    ("k$ = 1", "%%timeit -n1 -r1\nk$ = 99", "k$"),
    ("%env V$=25", "import os", "int(os.environ['V$'])"),
    ("%%writefile own$.py\nK = 26", "from own$ import K as k$", "k$"),
    ("%run ran.py", "RAN"),
    ("k$ = (27\n      % 5)", "k$"),
    ("  k$ = 28\n  k$ += 1", "k$"),
    (">>> k$ = 29", "k$"),
    ("if __name__ == '__main__':\n    k$ = 30", "k$"),
    ("async def f$():\n    return 31", "k$ = await f$()", "k$"),
]
NEIGHBOURS = {
    "helper.py": "SCALE, TABLE = 1, []\nTABLE.append(100)\nnote = TABLE.append\n"
    "def scaled(x):\n    return SCALE * x\nif __name__ == '__main__':\n    SCALE = 0\n",
    "ran.py": "RAN = 0\nif __name__ == '__main__':\n    RAN = 32\n",
}
BY_PYTHON = "import work; print(); print(work.answer())"
BY_IPYTHON = """import json
from IPython.core.interactiveshell import InteractiveShell
shell = InteractiveShell.instance()
for cell in json.load(open("work.ipynb"))["cells"]:
    shell.run_cell("".join(cell["source"])).raise_error()
print(); print(shell.user_ns["answer"]())
"""


@st.composite
def hand_ins(draw, idioms):
    """The statements of several idioms, shuffled, but each idiom's own in their order."""
    chosen = draw(st.lists(st.sampled_from(idioms), min_size=6, max_size=14, unique=True))
    queues = [
        [text.replace("$", str(n)) for text in statements] for n, statements in enumerate(chosen)
    ]
    terms = [statements.pop() for statements in queues]
    queues.append([f"def answer():\n    return [{', '.join(terms)}]"])
    turns = draw(st.permutations([n for n, statements in enumerate(queues) for _ in statements]))
    return [queues[n].pop(0) for n in turns]


def compare(statements, is_notebook):
    with tempfile.TemporaryDirectory() as folder:
        files = [write(Path(folder, name), text) for name, text in NEIGHBOURS.items()]
        if is_notebook:
            files.append(write_notebook(Path(folder, "work.ipynb"), *statements))
        else:
            files.append(write(Path(folder, "work.py"), "\n".join(statements)))
        source = Source({path.name: path.read_bytes() for path in files}, "python", files[-1].name)
        command = [sys.executable, "-c", BY_IPYTHON if is_notebook else BY_PYTHON]
        real = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    with opened(source, Config(), Containment(), {"answer": "answer"}) as submission:
        request = {"call": "answer()", "libraries": []}
        ((response,),) = submission.subject.caller.ask([[request]], lambda _, e: e.responses)
    assert response.traceback == ""
    assert list(response.value.values) == json.loads(real.stdout.splitlines()[-1])


@pytest.mark.slow
@settings(max_examples=50)
@given(hand_ins(IDIOMS))
def test_a_file_answers_as_it_does_in_python(statements):
    compare(statements, is_notebook=False)


@pytest.mark.slow
@settings(max_examples=12)
@given(hand_ins([*IN_NOTEBOOKS, *IDIOMS[::3]]))
def test_a_notebook_answers_as_it_does_in_ipython(cells):
    compare(cells, is_notebook=True)


@pytest.mark.parametrize("is_notebook", [False, True])
def test_every_idiom_is_tried(is_notebook):
    idioms = IDIOMS + IN_NOTEBOOKS * is_notebook
    numbered = [[text.replace("$", str(n)) for text in idiom] for n, idiom in enumerate(idioms)]
    answer = f"def answer():\n    return [{', '.join(idiom[-1] for idiom in numbered)}]"
    compare([answer, *(text for idiom in numbered for text in idiom[:-1])], is_notebook)


def test_choosing_takes_work_in_proportion_to_the_statements():
    def calls_for(lines):
        text = "T = []\n" + "T.append(1)\n" * lines + "def f():\n    return T"
        calls, watched = [], {module.__file__ for module in (effects, selection, staging)}
        sys.settrace(lambda frame, *_: trace if frame.f_code.co_filename in watched else None)

        def trace(*_):
            calls.append(1)
            return trace

        try:
            code = Code(Source({"a.py": text.encode()}, "python", "a.py"))
            staging.stage(code, selection.Selection(code, ["f"]), {"f": "f"}, [])
        finally:
            sys.settrace(None)
        return len(calls)

    assert calls_for(800) < 4.2 * calls_for(200)


class TestWhenWeCannotTell:
    @pytest.fixture(autouse=True)
    def table(self):
        write("softgrade.toml", TABLE)

    def test_a_fault_in_our_runner_gives_no_verdict(self, monkeypatch):
        def stage(*arguments, real=staging.stage):
            layout = real(*arguments)
            layout.tools["softgrade_planned.py"] += b"runner.answers.answer = lambda *_: 1 / 0\n"
            return layout

        monkeypatch.setattr(staging, "stage", stage)
        result = grade(write("a.py", BATCHES))
        assert (result.score, result.error_source) == (None, "grader")
        assert "ZeroDivisionError" in result.error

    @pytest.mark.parametrize(
        "forgery",
        [
            'for fd in range(3, 9):\n        try: os.write(fd, b\'{"fault": "ours"}\\n\')\n'
            "        except OSError: pass",
            "sys.modules['softgrade_calls.calling.inside.answers'].answer = None",
            "os._exit(0)",
        ],
    )
    def test_a_forged_fault_is_the_students_failure(self, forgery):
        source = f"import os, sys\ndef softmax(x):\n    {forgery}\nloss = grad = softmax"
        assert grade(write("a.py", source)).score == 0

    @pytest.mark.parametrize(
        ("cell", "missing"),
        [
            ("%%cython\ndef grad(x, y):\n    return x", "%%cython"),
            ("def grad(x, y):\n    print 'here'", "Python 2"),
            ("import no_such\ndef grad(x, y):\n    return no_such.grad(x, y)", "no_such"),
        ],
    )
    def test_code_that_cannot_run_here_leaves_the_rest_in_the_report(self, cell, missing):
        result = grade(write_notebook("a.ipynb", BATCHES.partition("def grad")[0], cell))
        assert (result.score, missing in result.error, "cell 2" in result.error) == (
            None,
            True,
            True,
        )
        outcomes = {check.id: check.outcome for check in result.checks}
        assert (outcomes["loss-underflow"], outcomes["grad-basic"]) == ("passed", "skipped")

    @pytest.mark.slow
    def test_doubts_put_a_student_on_the_list(self):
        need_sandbox()
        write("in/twice.py", BATCHES + "\ndef grad(x, y):\n    return x")
        write("in/replaced.py", BATCHES + "\nfrom scipy.special import softmax")
        write("in/renamed.py", BATCHES.replace("def grad", "def my_gradient"))
        write("in/plain.py", BATCHES)
        said = softgrade("class", "in", "--out", "graded").stdout
        notes = {name: row["note"] for name, row in read_grades("graded").items()}
        assert "grad" in notes["twice.py"] and "library's" in notes["replaced.py"]
        assert "but my_gradient(logits, labels)" in notes["renamed.py"] and not notes["plain.py"]
        assert all(f"{name}.py" in said for name in ("twice", "replaced", "renamed"))


class TestWithoutAConfig:
    def test_what_the_table_does_not_reach_is_shown_beside_the_score(self):
        write("a.py", BATCHES + "\ndef cost_of(a, b, c):\n    return -a")
        assert grade("a.py").ungraded == ("cost_of",)
        assert "cost_of" in softgrade("check", "a.py").stdout.partition("Score")[2]

    def test_a_function_that_always_raises_fails(self):
        source = BATCHES.partition("def loss")[0] + "def softmax_loss(W, X, y, reg):\n    typo"
        assert grade(write("a.py", source)).status == "failed"

    def test_a_guessed_convention_names_no_mistake(self):
        source = BATCHES.partition("def loss")[0] + "def loss(z, y):\n    return 0 * z[:, 0]"
        result = grade(write("a.py", source))
        assert (result.status, named(result)) == ("failed", set())

    def test_the_table_to_edit_names_a_function_of_the_file(self):
        result = grade(write("a.py", "def my_softmax_of(a, b, c, d, e):\n    return a"))
        assert 'probs = "my_softmax_of(' in result.error


@pytest.mark.parametrize("alias", ["exp = np.exp", "def own(x):\n    return x\nexp = own"])
def test_a_functions_other_name_does_not_keep_the_loop_that_calls_it(alias):
    text = f"import numpy as np\n{alias}\ndef f(x):\n    return exp(x)\nwhile True:\n    exp(f(1))"
    code = Code(Source({"a.py": text.encode()}, "python", "a.py"))
    *_, naming, function, loop = code.statements
    assert selection.Selection(code, ["f"]).kept & {naming, function, loop} == {naming, function}
