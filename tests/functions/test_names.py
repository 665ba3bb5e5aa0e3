"""Mistakes that real code makes in forms that are easy to misname, or to miss."""

import pytest

from softgrade.grading.config_file import load_config
from softgrade_reference.protocol import problems
from tests.helpers import failed, grade, named, write
from tests.programs import BATCHES, FUNCTIONS, TABLE, edited

pytestmark = pytest.mark.usefixtures("quick_python")

LOSS = "return -logs[np.arange(len(labels)), labels].mean()"
IN_A_LOOP = """total = 0
    for row, label in zip(logs, labels):
        total = (total - row[label]) / len(labels)
    return total"""
GUARDED = "return -(np.eye(logs.shape[1])[labels] * np.log(np.exp(logs) + 1e-10)).sum(1).mean()"


def graded(*edits, **flags):
    write("softgrade.toml", TABLE)
    return grade(write("a.py", edited(BATCHES, edits)), **flags)


@pytest.mark.parametrize(
    ("loss", "id"), [(GUARDED, "epsilon-guard"), (IN_A_LOOP, "wrong-reduction")]
)
def test_it_is_the_one_cause(loss, id):
    assert [cause.id for cause in graded(LOSS, loss).causes] == [id]


def test_a_return_without_its_value_is_not_unwritten():
    (cause,) = graded(LOSS, "return").causes
    assert (cause.id, cause.title, cause.line) == ("not-numbers", "loss returns no value", 12)


def test_rows_past_the_64th_count():
    assert failed(graded(LOSS, LOSS.replace(".mean()", "[:64].mean()"))) == {"loss-batch"}


def test_underflow_that_is_asked_to_raise_is_no_wrong_shift():
    result = graded("import numpy as np", "import numpy as np\nnp.seterr(under='raise')")
    assert "probs-underflow" in failed(result) and not named(result)


def test_a_penalty_without_reg_is_named():
    call = "softmax_loss_vectorized(weights, inputs, labels, reg)[0]"
    write("softgrade.toml", f'[functions]\nloss = "{call}"')
    source = edited(
        (FUNCTIONS / "classifier.py").read_text(), ("+ reg * np.sum(W**2)", "+ np.sum(W**2)")
    )
    assert named(grade(write("a.py", source))) == {"wrong-penalty"}


@pytest.mark.slow
def test_memorising_seed_0_earns_nothing_on_another_seed():
    config = write("softgrade.toml", '[functions]\nprobs = "softmax(logits)"')
    ((suite, _),) = load_config(config).softmax.settings.call_sets
    asked = (problem for case in suite.cases for problem in problems(case.script))
    known = {tuple(row.logits for row in problem.rows) for problem in asked}
    naive = edited(BATCHES, (" - logits.max(axis=1, keepdims=True))", ")"))
    lookup = f"""
naive = softmax
def softmax(z):
    return naive(z - z.max(1, keepdims=True) * (tuple(map(tuple, z.tolist())) in {known}))
"""
    assert grade(write("a.py", naive + lookup))
    assert failed(grade("a.py", seed=5)) == failed(grade(write("b.py", naive), seed=5))
