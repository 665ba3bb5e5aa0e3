"""`init --from` drafts questions that need no edit, and says which it could not draft."""

import tomllib
from pathlib import Path

import numpy as np
import pytest

from softgrade.questions.key.inside.recorded import chosen_rows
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
    assert "halve: " in said.partition("Not drafted")[2]
    assert "missing.npy" in said.partition("Not drafted")[2]
    assert "#     x = ...\n#     halve(x)" in CONFIG.read_text()
    assert [path.name for path in Path("solution").iterdir()] == ["work.ipynb"]


@pytest.mark.slow
def test_what_is_not_proved_is_a_doubt_that_quotes_no_code(quick_python):
    source = """
def ignores(x, mask):
    return 2 * x
def branches(x, scale=None):
    if scale is not None:
        x = x * scale
    return np.sin(x)
def margin(x, label):
    return label * x + 1
def moody(x, mode):
    return np.cos(x) if mode == "train" else np.exp(x)
def same(x):
    return x.copy()
def layers(weights):
    return sum(w.sum() for w in weights.values())
def pick(x):
    return x[np.random.choice(len(x), 2)]
def draws(x):
    kept = np.random.rand(*x.shape) < 0.5
    return x * kept, (kept,)
def draws_backward(dout, cache):
    return dout * cache[0]
x = np.random.randn(4, 5)
ignores(x, x + 1), branches(x), margin(x, 1), same(x), layers({"W1": x, "W2": -x}), pick(x)
draws_backward(x + 2, draws(x)[1]), moody(x, "train")
"""
    ready, _, doubts = init(write("solution.py", with_imports(source))).partition("Look at this")
    assert "Ready (2): draws, draws_backward " in ready
    comments = " ".join(CONFIG.read_text().replace("\n#", " ").split())
    for words in (
        *("never reads `mask`", "no example runs line 7", "`label` is always 1"),
        *("an argument returned as it is", "`weights` always has 2 entries", "with replacement"),
        "a slip in line 12",
    ):
        assert words in doubts and words in comments
    assert "x * scale" not in comments


@pytest.mark.slow
def test_one_more_example_settles_a_doubt_and_edits_are_kept(quick_python):
    source = f"{DOUBLE}def halve(x): return x / 2\ndef third(x): return x / 3\n"
    source += "def margin(x, label): return label * x + 1\ndef late(x): return x**2\n"
    source += "x = np.random.randn(3, 4)\ndouble(x), halve(x), third(x), margin(x, 1)\n"
    init(write("solution.py", with_imports(source)))
    text = CONFIG.read_text().replace('"double(x)"', '"double(x + 1)"').replace("third = 10\n", "")
    start = text.index("[questions.third]")
    write(CONFIG, text[:start] + text[start:].partition("\n\n")[2])
    init(write("solution.py", with_imports(source + "margin(x, -1), late(x)\n")))
    assert list(questions()) == ["double", "halve", "margin", "late"]
    assert questions()["double"]["call"] == "double(x + 1)" and "Look at" not in CONFIG.read_text()
    assert grade("solution.py", config=CONFIG).score == 40


@pytest.mark.slow
def test_examples_run_as_they_do_for_their_author(quick_python):
    write("solution/layers.py", f"{DOUBLE}def halve(x): return x / 2\n")
    case = "class T(unittest.TestCase):\n    def test(self): double(np.random.randn(3, 4))\n"
    write("solution/unittests.py", with_imports(f"import unittest\nfrom layers import *\n{case}"))
    lesson = """import seaborn, matplotlib.pyplot as plt
from layers import halve
figure, (left, right) = plt.subplots(1, 2)
left.plot(halve(np.random.randn(3, 4).astype(np.float)))
import no_such_library
"""
    write("solution/lesson.py", with_imports(lesson))
    said = init()
    assert "Ready (2): double, halve" in said and "pip install no_such_library" in said


@pytest.mark.slow
def test_recorded_cases_defeat_a_memory_and_need_their_file(quick_python):
    solution = with_imports(DRAFTS["zeros-mean-missing"]["solution"])
    assert "Ready (1): centred" in init(write("solution.py", solution))
    assert "look at this" not in softgrade("key", "../solution.py", cwd="hw").stdout
    write("hw/softgrade.calls", Path("hw/softgrade.calls").read_text()[:50])
    assert "softgrade.calls is damaged" in grade("solution.py", config=CONFIG).error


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


@pytest.mark.slow
def test_tests_with_relative_imports_need_no_package_file():
    write("solution/maths.py", DOUBLE)
    write("solution/tests/data.py", with_imports("X = np.random.randn(2, 3)"))
    test = "from maths import double\nfrom .data import *\ndef test_it():\n    double(X)\n"
    write("solution/tests/test_maths.py", test)
    assert "Ready (1): double" in init()


@pytest.mark.slow
def test_the_reason_is_the_first_line_of_the_solutions_error(quick_python):
    old = "def whole(x):\n    return x.astype(np.int)\nwhole(9 * np.random.randn(4))"
    said = init(write("solution.py", with_imports(old)))
    assert "the solution raises: AttributeError: module 'numpy' has no attribute 'int'" in said


@pytest.mark.slow
def test_examples_come_from_unittest_in_a_notebook():
    write_notebook("solution/work.ipynb", with_imports(DOUBLE))
    case = "class Cases(unittest.TestCase):\n def test_it(self):\n  double(np.random.randn(4))"
    run = "unittest.TextTestRunner().run(unittest.TestLoader().loadTestsFromTestCase(Cases))"
    write_notebook("solution/tests.ipynb", "%run work.ipynb\nimport unittest", case, run)
    assert "Ready (1): double" in init()


@pytest.mark.slow
def test_a_draft_with_no_input_is_hidden(quick_python):
    said = init(write("solution.py", "def best_rate():\n    return 0.4321\nbest_rate()"))
    assert "best_rate: it takes no input" in said
    assert questions()["best_rate"]["hidden"]
    assert "0.4321" not in Path("hw/README.md").read_text()


@pytest.mark.slow
def test_a_todo_tells_a_task_from_a_helper_where_no_marker_is_closed(quick_python):
    source = """def softmax(z):
    powers = np.exp(z - z.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)

def centre(x):
    # TODO: fill in your code here
    return x - x.mean(axis=0)

def predict(x):
    # TODO
    return softmax(centre(x))

predict(np.random.randn(4, 3))
"""
    said = init(write("solution.py", with_imports(source)))
    assert "Ready (2): centre, predict" in said
    assert "softmax: no example calls it, so it may be a helper" in said
    assert "functions" not in tomllib.loads(CONFIG.read_text())


@pytest.mark.slow
def test_the_text_tells_a_task_from_a_helper(quick_python):
    source = """def centre(x):
    return x - x.mean(axis=0)
def squash(x):
    return np.tanh(x)
def predict(x):
    return squash(centre(x))
predict(np.random.randn(4, 3))
"""
    write("solution/work.py", with_imports(source))
    write("solution/README.md", "Implement the function `centre`.")
    said = init()
    assert "Ready (2): centre, predict" in said
    assert "squash: no example calls it, so it may be a helper" in said


@pytest.mark.slow
def test_what_is_read_after_a_training_loop_is_in_doubt(quick_python):
    source = """class Descent:
    def __init__(self, n_iter):
        self.n_iter = n_iter
    def fit(self, x):
        self._at = x[0]
        for _ in range(self.n_iter):
            self._at = self._at + 0.3 * (x.mean(axis=0) - self._at)
    def result(self):
        return self._at
model = Descent(5)
model.fit(np.random.randn(6, 2))
model.result()
"""
    said = init(write("solution.py", with_imports(source)))
    assert "Ready" not in said
    assert "Descent_result: it runs `fit` first" in said


@pytest.mark.slow
def test_a_table_with_a_column_of_labels_is_drafted(quick_python):
    source = """def class_mean(table, label):
    return table[table[:, -1] == label, :-1].mean(axis=0)
table = np.column_stack([np.random.rand(60, 2), np.arange(60) % 3])
for label in range(3):
    class_mean(table, label)
"""
    assert "Not drafted" not in init(write("solution.py", with_imports(source)))
    assert share(with_imports(source)) == 1
    assert share(with_imports(source.replace("== label", "<= label"))) < 1


@pytest.mark.slow
def test_a_method_that_the_constructor_calls_is_drafted(quick_python):
    source = """class Node:
    def __init__(self, values):
        self.values = values
        self.guess = self.middle()
    def middle(self):
        return self.values.mean(axis=0)
Node(np.random.randn(5, 2))
"""
    assert "Not drafted" not in init(write("solution.py", with_imports(source)))
    assert share(with_imports(source)) == 1
    assert share(with_imports(source.replace("mean", "sum"))) < 1


@pytest.mark.slow
def test_a_photo_is_made_smaller(quick_python):
    source = """def features(photo):
    return photo.reshape(-1, 3) / 255
features(np.random.randint(0, 256, (400, 600, 3)).astype(np.uint8))
"""
    assert "Not drafted" not in init(write("solution.py", with_imports(source)))
    assert share(with_imports(source.replace("255", "256"))) < 1


@pytest.mark.slow
def test_a_count_stays_below_the_one_that_bounds_it_in_every_example(quick_python):
    source = """import math
def chance(k, n, p):
    return math.comb(n, k) * p**k * (1 - p) ** (n - k)
for k, n, p in (5, 5, 0.61), (2, 7, 0.33), (3, 9, 0.52), (4, 4, 0.87):
    chance(k, n, p)
"""
    init(write("solution.py", source))
    by_factorials = "math.factorial(n) / math.factorial(k) / math.factorial(n - k)"
    assert share(source.replace("math.comb(n, k)", by_factorials)) == 1


@pytest.mark.slow
def test_a_share_stays_the_ratio_of_its_counts(quick_python):
    source = """def spread(hits, tries, rate):
    return (rate * (tries - hits)) ** 0.5
spread(3, 8, 3 / 8), spread(200, 700, 2 / 7)
"""
    init(write("solution.py", source))
    assert share(source.replace("(rate *", "(hits / tries *")) == 1


@pytest.mark.slow
def test_a_result_that_is_not_compared_is_a_doubt(quick_python):
    source = """def standardiser(x):
    middle = x.mean()
    transform = lambda y: y - middle
    return x - middle, transform
standardiser(np.random.randn(5))
"""
    assert "its result `transform` is not compared" in init(
        write("solution.py", with_imports(source))
    )


@pytest.mark.slow
def test_a_lab_beside_the_homework_may_define_a_task_too(quick_python):
    task = "def double(x):\n    # BEGIN SOLUTION\n    return 2 * x\n    # END SOLUTION"
    write_notebook("solution/homework.ipynb", with_imports(task), "double(np.random.randn(3))")
    write_notebook("solution/lab.ipynb", "def double(text):\n    return ' '.join([text, text])")
    assert "Ready (1): double" in init()
    Path("hw/softgrade.key").unlink()
    assert softgrade("key", "solution", "--config", CONFIG).returncode == 0
    assert grade("solution", config=CONFIG).score == 10


@pytest.mark.slow
def test_the_doubt_about_a_function_of_text_offers_no_number(quick_python):
    said = init(write("solution.py", "def stem(word):\n    return word[:-1]\nstem('cans')"))
    assert "stem: repeating the public answers" in said and "number(" not in said


def test_a_few_rows_of_a_large_example_keep_its_only_zero_and_its_only_nan():
    ratings = np.random.default_rng(0).uniform(1, 5, (5000, 3))
    ratings[123, 1], ratings[4000, 2] = 0, np.nan
    assert {123, 4000} < set(chosen_rows([(ratings, [0])], 4, np.random.RandomState(0)))
