"""A regrade asks only what may have changed, and gives what a whole grading would."""

from pathlib import Path

import pytest

from softgrade.grading.memory import Memory
from softgrade.grading.pipeline import grade_for_the_staff
from softgrade.grading.request import Request
from softgrade.questions import part
from tests import homework
from tests.helpers import softgrade, write


@pytest.fixture
def asked(monkeypatch):
    """The questions that have been put to the hand-in."""
    ids, real = [], part.try_all

    def try_all(caller, work):
        ids.extend(asked.question.id for asked, _ in work)
        return real(caller, work)

    monkeypatch.setattr(part, "try_all", try_all)
    return ids


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "again"),
    [
        ("np.abs(x))\n    return np.sign", "np.abs(x)) * 2\n    return np.sign", {"tanh"}),
        ("x @ w + b", "x @ w - b", {"affine_forward", "affine_backward", "two_layer_net"}),
        ("def tanh", "\n\ndef unused(): pass\ndef tanh", set()),
        ("def tanh", "np.exp = np.sin\ndef tanh", set(homework.NUMPY_QUESTIONS)),
    ],
)
def test_after_a_save_only_what_reaches_the_edit_is_asked(old, new, again, whole, asked):
    request, memories = Request(write("hw.py", homework.SOLUTION)), [Memory()]
    assert request.grade(memories=memories)
    write("hw.py", homework.SOLUTION.replace(old, new, 1))
    asked.clear()
    result = request.grade(memories=memories)
    assert set(asked) == again and result == request.grade()


@pytest.mark.slow
def test_after_an_edit_of_one_question_that_one_is_asked_and_those_that_fail(small, asked):
    write("hw.py", homework.planted("mean-for-sum"))
    three = homework.config(["tanh", "log_sigmoid", "affine_backward"])

    def graded(config, memory):
        write("softgrade.toml", config)
        softgrade("key", "solution.py")
        config, request = Request().load_config(), Request(Path("hw.py"))
        asked.clear()
        source = request.source(config)
        return grade_for_the_staff(lambda: source, config, request.containment(), memory=memory)

    first = graded(three, Memory("same"))
    edited = three.replace('"tanh(x)"', '"tanh(2 * x)"')
    second = graded(edited, Memory("same", first.settled, first.result.checks))
    assert set(asked) == {"tanh", "affine_backward"}
    assert second.result == graded(edited, None).result
    graded(edited, Memory("another upload", second.settled, second.result.checks))
    assert "log_sigmoid" in asked
