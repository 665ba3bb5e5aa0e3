"""Random, measured, ruled and text questions get the same grade wherever a homework is graded."""

import json
import zipfile
from pathlib import Path

import pytest

from tests import homework
from tests.helpers import check, need_sandbox, read_grades, softgrade, write_notebook
from tests.programs import edited

CONFIG = f"""{homework.config(["dropout", "classifier"])}
[questions.tanh]
call = "tanh(x)"
inputs.x = "array(N, D)"
forbid = ["np.tanh"]

[questions.words]
call = "words(text)"
inputs.text = "text(3 * N)"
"""
SOLUTION = homework.SOLUTION.partition("if __name__")[0] + "def words(text): return text.split()\n"
FAULTY = edited(
    SOLUTION,
    [
        *(">= p", "< p", "w -= 0.5", "w += 0.5", "text.split()", "text.lower().split()"),
        *("np.sign(x) * (1 - decay) / (1 + decay)", "np.tanh(x)"),
    ],
)
MISTAKES = {"wrong-chance", "missed-goal", "broken-rule"}


@pytest.fixture
def hand_ins(course):
    course(CONFIG, SOLUTION)
    write_notebook("in/sound.ipynb", edited(SOLUTION, [">= p", "< 1 - p"]))
    write_notebook("in/faulty.ipynb", FAULTY)


@pytest.mark.slow
def test_in_a_class_and_on_gradescope(hand_ins):
    need_sandbox()
    assert softgrade("class", "in", "--out", "out", "--solution", "solution.py").returncode == 0
    grades = read_grades("out")
    assert (grades["sound.ipynb"]["score"], grades["faulty.ipynb"]["score"]) == ("40", "0")
    assert {*grades["faulty.ipynb"]["mistakes"].split()} >= MISTAKES
    softgrade("export", "gradescope", "autograder.zip", "--solution", "solution.py")
    zipfile.ZipFile("autograder.zip").extractall("source")
    for name, score in (("sound", 40), ("faulty", 0)):
        flags = "--config", "source/softgrade.toml", "--gradescope", "results.json"
        check(f"in/{name}.ipynb", *flags)
        assert json.loads(Path("results.json").read_text())["score"] == score


@pytest.mark.slow
def test_in_a_running_notebook_and_by_verify(hand_ins):
    for source, score in ((SOLUTION, 40), (FAULTY, 0)):
        names = homework.names_of(f"{source}import softgrade\nresult = softgrade.check()")
        assert names["result"].score == score
    done = softgrade("verify")
    assert done.returncode == 0 and "the solution measures" in done.stdout
