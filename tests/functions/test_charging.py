"""Under [points] and advice, a mistake is charged by what it is about, and has its true name."""

from itertools import combinations
from pathlib import Path

import pytest

from softgrade.grading.config_file import read_config
from softgrade.softmax_judge.assurance.simulation import judge_model
from softgrade.softmax_judge.judging.verdict import points
from softgrade_reference.mistakes.catalogue import MISTAKES
from softgrade_reference.mistakes.model import extend
from tests.functions.test_signatures import TABLES
from tests.helpers import grade, grade_text, named, write, write_notebook
from tests.programs import BATCHES, PLANTED, TABLE, pair

pytestmark = pytest.mark.usefixtures("quick_python")

POINTS = f"{TABLE}[points]\nprobs = 10\nloss = 10\ngrad = 10\n"
CONFIGS = TABLES | {
    "points": POINTS,
    "free": f'advice = ["huge", "negative", "underflow"]\n{POINTS}',
}
SOFTMAX = """def softmax(x):
    e = np.exp(x - x.max(axis=-1, keepdims=True))
    return e / e.sum(axis=-1, keepdims=True)
"""


def variant(mistake, words=""):
    return next(example for example in MISTAKES[mistake].examples if words in example.does)


NO_SHIFT, LOG = variant("no-shift"), variant("log-of-probability")
GUARDS = [variant("epsilon-guard", words) for words in ("adds 1e-12", "least 1e-07")]
GUARDS += [way.at(1e-7) for way in MISTAKES["epsilon-guard"].fitted[:1]]
HALF_SHIFTS = [
    variant(mistake) for mistake in ("global-max", "max-initial-value", "clipped-logits")
]
HALF_SHIFTS += [variant("wrong-shift", "mean")]
# Each is a set of mistakes, and one that is no worse.
REPAIRS = [((NO_SHIFT,), (milder,)) for milder in HALF_SHIFTS]
REPAIRS += [((LOG,), (milder,)) for milder in GUARDS]
REPAIRS += [((NO_SHIFT, LOG), (shift, GUARDS[-1])) for shift in HALF_SHIFTS]
_OTHERS = map(variant, ("missing-keepdims", "wrong-reduction", "wrong-penalty", "grad-sign"))
REPAIRS += [
    (both, (one,))
    for both in combinations([NO_SHIFT, HALF_SHIFTS[0], GUARDS[-1], *_OTHERS], 2)
    if {*both} != {NO_SHIFT, HALF_SHIFTS[0]} and not both[0].excludes(both[1])
    for one in both
]


def score_of(fit, config):
    score = 0
    for call_set in config.softmax.settings.call_sets:
        model = {}
        for planted in fit:
            model = extend(
                model, planted, [q for q in planted.queries if q in call_set.suite.form.names]
            )
        score += points(call_set.suite, judge_model(model, call_set).outcomes)
    return round(score, 4)


@pytest.mark.parametrize(
    "course", [pytest.param(c, marks=[pytest.mark.slow] * (c != "points")) for c in CONFIGS]
)
@pytest.mark.slow
def test_a_repair_never_lowers_a_score(course):
    config = read_config(CONFIGS[course], Path())
    scores = {fit: score_of(fit, config) for fit in {fit for both in REPAIRS for fit in both}}
    lowered = [(worse, better) for worse, better in REPAIRS if scores[better] < scores[worse]]
    assert [[[planted.does for planted in fit] for fit in both] for both in lowered] == []
    assert min(scores.values()) < config.max_score or "vector" in CONFIGS[course]


def test_a_crash_on_an_ordinary_batch_costs_the_question_only_under_points():
    crashing = SOFTMAX.replace("e.sum(axis=-1, keepdims=True)", "e.sum(axis=-1)")
    write("softgrade.toml", table := '[functions]\nprobs = "softmax(logits)"\n')
    assert grade_text(crashing).score == 31
    write("softgrade.toml", f"{table}[points]\nprobs = 10")
    result = grade_text(crashing)
    assert (result.score, named(result), result.mistakes[0].points) == (0, {"missing-keepdims"}, 10)


@pytest.mark.parametrize("free", ['advice = ["huge"]', "weights.probs-huge = 0"])
def test_what_is_free_is_still_named_and_the_total_stays(free):
    write("softgrade.toml", f'{free}\nfunctions.probs = "softmax(logits)"\npoints.probs = 10')
    result = grade_text(SOFTMAX.replace("x.max(axis=-1, keepdims=True)", "x.max()"))
    assert (result.score, [advice.id for advice in result.advice]) == (10, ["global-max"])


def test_the_table_for_dlcourse_has_a_column_of_labels():
    write("softgrade.toml", TABLES["dlcourse.ai"])
    flat = "def cross_entropy_loss(p, y): return -np.log(p[np.arange(len(p)), y]).mean()\n"
    assert "label-indexing" in named(grade_text(SOFTMAX + flat))


@pytest.mark.parametrize(
    "function",
    [
        "def softmax_cross_entropy(z, labels): return never_assigned",
        "def cross_entropy(x, w, b, y, scale): return 0.0",
    ],
)
def test_a_function_that_could_not_be_graded_is_no_pass(function):
    sound = "def nll(probs, labels): return -np.log(probs[np.arange(len(labels)), labels]).mean()\n"
    assert grade_text(SOFTMAX + sound) and not grade_text(SOFTMAX + sound + function)


def test_a_sound_draft_or_a_jacobian_beside_the_answer_is_a_pass():
    draft = "def softmax_naive(x): return np.exp(x) / np.exp(x).sum(-1, keepdims=True)\n"
    assert grade_text(f"{SOFTMAX}{draft}def softmax_prime(s): return np.diag(s) - np.outer(s, s)")


@pytest.mark.parametrize("parameters", ["X, W", "W, X, b", "a, b, c"])
def test_a_softmax_of_data_and_weights_is_graded_or_offered_a_table_that_works(parameters):
    body = "X @ W" + " + b" * ("b" in parameters) if "X" in parameters else "a * b / c"
    result = grade_text(
        f"{SOFTMAX.replace('softmax', '_s')}def softmax_of({parameters}): return _s({body})"
    )
    assert bool(result) == ("X" in parameters)
    write("softgrade.toml", result.assumed or result.error.partition("editing this:")[2])
    again = grade("work.py")
    assert "missing-function" not in named(again) and not again.error


def test_a_softmax_that_returns_no_numbers_is_told_what_it_returns():
    assert "gave a map" in grade_text("def softmax(x): return map(np.exp, x)").causes[0].title


def test_what_is_not_written_has_no_other_mistake_and_what_is_written_is_not_called_so():
    write("softgrade.toml", TABLES["Stanford CS231n: the classifier"])
    stub = "def softmax_loss_naive(W, X, y, reg): return 0.0, np.zeros_like(W)\n"
    assert named(grade_text(stub + stub.replace("naive", "vectorized"))) == {"unimplemented"}
    write("softgrade.toml", 'functions.loss = "loss(logits, labels)"')
    result = grade_text(f"{SOFTMAX}def loss(z, y): return -np.log(softmax(z).sum(axis=1)).mean()")
    assert (result.score, named(result)) == (0, set())


def test_a_rounding_tie_is_no_evidence_of_float32():
    both = pair(PLANTED["python.no-shift.padded"], PLANTED["python.divided-by-max.largest"])
    assert {"divided-by-max"} <= named(grade(both.write(Path()))) <= both.mistakes


def test_the_students_own_package_is_no_library():
    write("work/common/layers.py", BATCHES + "class Loss:\n  forward = staticmethod(loss)")
    write_notebook("work/hw.ipynb", "class Loss: pass", "from common.layers import *")
    write("softgrade.toml", 'functions.loss = "Loss().forward(logits, labels)"')
    result = grade("work/hw.ipynb")
    assert (result.status, result.doubts) == ("passed", ())
