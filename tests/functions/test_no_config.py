"""With no config, sound code is not blamed for our guess, and a crash costs more than a slip."""

import pytest

from tests.helpers import failed, grade_text, write

pytestmark = pytest.mark.usefixtures("quick_python")

STABLE = """def softmax(x{more}):
    e = np.exp(x - x.max(axis={axis}, keepdims=True))
    return e / e.sum(axis={axis}, keepdims=True)
"""
SOUND = STABLE.format(more="", axis=-1)


def test_a_loss_of_log_probabilities_does_not_change_the_reduction():
    losses = """class NLLLoss:
    def forward(self, input, target):
        return -(target * np.log(input)).sum() / len(input)
class LogNLLLoss:
    def forward(self, input, target):
        return -(target * input).sum() / len(input)
"""
    result = grade_text(SOUND + losses)
    assert result and "reduction" not in result.assumed


def test_the_axis_may_have_any_usual_name():
    assert grade_text(STABLE.format(more=", n_dim", axis="n_dim"))


def test_a_crash_on_ordinary_batches_costs_more_than_no_shift():
    crashes = grade_text(STABLE.format(more="", axis=1).replace(", keepdims=True", ""))
    plain = grade_text(SOUND.replace(" - x.max(axis=-1, keepdims=True)", ""))
    assert crashes.score < plain.score < plain.max_score


def test_a_surplus_axis_costs_only_the_check_of_shapes():
    table = '[functions]\nprobs = "[softmax(row) for row in logits]"\n[points]\nprobs = 10'
    write("softgrade.toml", table)
    assert failed(grade_text(SOUND.replace("np.exp(x ", "np.exp(x[None] "))) == {"probs-batch"}
