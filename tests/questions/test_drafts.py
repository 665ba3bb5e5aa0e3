"""`init --from` drafts questions that need no edit, and says which it could not draft."""

import tomllib
from pathlib import Path

import pytest

from tests.helpers import grade, need_torch, softgrade, with_imports, write, write_notebook
from tests.programs import CORPUS

DRAFTS = tomllib.loads((CORPUS / "homework/drafts.toml").read_text())
CONFIG = Path("hw/softgrade.toml")
DOUBLE = "def double(x):\n    return 2 * x\n"


def init(solution="solution"):
    done = softgrade("init", "hw", "--from", solution)
    assert done.returncode == 0, done.stderr
    return " ".join((done.stderr + done.stdout).split())


def questions():
    return tomllib.loads(CONFIG.read_text())["questions"]


def share(source):
    result = grade(write("work.py", source), config=CONFIG)
    return result.score / result.max_score


@pytest.mark.slow
@pytest.mark.parametrize("name", DRAFTS)
def test_an_unedited_draft_tells_sound_code_from_faulty(name, request):
    entry = DRAFTS[name]
    need_torch() if "torch" in entry["solution"] else request.getfixturevalue("quick_python")
    solution = with_imports(entry["solution"])
    said = init(write("solution.py", solution))
    assert "Not drafted" not in said
    for kind in ("sound", "faulty"):
        for old, new in entry[kind]:
            assert old in solution
            assert (share(solution.replace(old, new)) == 1) == (kind == "sound"), new


@pytest.mark.slow
def test_examples_come_from_pytest_tests_with_their_fixtures():
    write("solution/course/__init__.py", "")
    write("solution/course/maths.py", DOUBLE)
    fixture = "import pytest\n@pytest.fixture\ndef x():\n    return np.random.randn(2, 3)"
    write("solution/tests/conftest.py", with_imports(fixture))
    test = "from course.maths import double\ndef test_it(x):\n    assert double(x).any()\n"
    write("solution/tests/test_maths.py", test)
    assert "Ready (1): double" in init()
    assert questions()["double"]["inputs"] == {"x": "array(N, D)"}


@pytest.mark.slow
def test_a_bad_example_costs_only_itself_and_changes_no_file(quick_python):
    cells = [
        with_imports(DOUBLE + "def halve(x):\n    return x / 2\n"),
        "data = np.load('missing.npy')\nhalve(data)",
        "open('litter.txt', 'w').write('x')",
        "while True: pass",
        "double(np.random.randn(3))",
    ]
    write_notebook("solution/work.ipynb", *cells)
    said = init()
    assert list(questions()) == ["double"]
    assert "halve(x): " in said.partition("Not drafted")[2]
    assert "missing.npy" in said.partition("Not drafted")[2]
    assert [path.name for path in Path("solution").iterdir()] == ["work.ipynb"]


@pytest.mark.slow
def test_doubts_are_listed_and_stand_in_the_config(quick_python):
    source = """
def ignores(x, mask):
    return 2 * x
def idles(x, rate):
    return x + 0 * rate
def draws(x):
    kept = np.random.rand(*x.shape) < 0.5
    return x * kept, (kept,)
def draws_backward(dout, cache):
    return dout * cache[0]
x = np.random.randn(4, 5)
ignores(x, x + 1), idles(x, 0.1), draws_backward(x + 2, draws(x)[1])
"""
    ready, _, doubts = init(write("solution.py", with_imports(source))).partition("Look at this")
    assert "Ready (2): draws, draws_backward " in ready
    for words in ("never reads `mask`", "`rate` has no effect"):
        assert words in doubts
        assert words in CONFIG.read_text()
    assert questions()["draws_backward"]["answers"][1:] and questions()["draws_backward"]["random"]


@pytest.mark.slow
def test_a_name_that_two_files_define_is_imported_from_each(quick_python):
    write("solution/first.py", DOUBLE)
    write("solution/second.py", DOUBLE.replace("2", "3"))
    uses = "import first, second\nx = np.random.randn(3)\nfirst.double(x), second.double(x)"
    write("solution/demo.py", with_imports(uses))
    init()
    assert {question["call"].split()[1] for question in questions().values()} == {"first", "second"}
    write("work/first.py", DOUBLE)
    write("work/second.py", DOUBLE)
    assert grade("work", config=CONFIG).score == 10


@pytest.mark.slow
def test_the_task_text_is_about_this_homework(quick_python):
    source = '''
def sigmoid(z):
    return np.exp(-np.logaddexp(0, -z))
def double(x):
    """Returns twice as much."""
    return x + x
x = np.random.randn(2, 3)
sigmoid(x), double(x)
'''
    init(write("solution.py", with_imports(source)))
    text = Path("hw/README.md").read_text()
    assert "softmax" not in text.lower()
    assert 'def double(x):\n    """Returns twice as much."""' in text
    assert "For example:" in text
    assert "x + x" not in text
