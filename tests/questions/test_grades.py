"""The example homework: sound styles pass, and planted mistakes fail and are explained."""

import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from softgrade.authoring.solution import solution_at, with_new_key
from softgrade.grading.config_file import load_config
from softgrade.grading.live import grade_live
from softgrade.grading.pipeline import grade as grade_source
from softgrade.running.workspace import Containment
from tests import homework
from tests.helpers import check, failed, grade, need_torch, softgrade, write
from tests.homework import MISTAKES, SOLUTION, STYLES, names_of, planted, waves
from tests.programs import edited


def lost_by(names):
    return {f"{MISTAKES[n]['question']}-{kind}" for n in names for kind in MISTAKES[n]["fails"]}


def besides_the_net(result):
    """It calls the affine layer, and so shares its mistakes."""
    return {id for id in failed(result) if not id.startswith("two_layer_net")}


@pytest.mark.parametrize("name", MISTAKES)
def test_a_planted_mistake_fails_and_is_explained(name, whole):
    mistake = MISTAKES[name]
    result = grade(write("work.py", planted(name)), only=(mistake["question"],))
    (cause,) = (*result.causes, *result.advice)
    assert (failed(result), cause.id) == (lost_by([name]), mistake["named"])
    assert mistake["says"] in " ".join([cause.title, *cause.notes])
    assert cause.help and cause.points == result.max_score - result.score


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("seed", range(20))
def test_the_points_are_the_same_on_every_seed(seed):
    config = load_config(write("softgrade.toml", homework.config()), needs_key=False)
    config = homework.with_quick_key(config, seed * 7919)
    for style in STYLES:
        assert grade_live(names_of(style), (), config, ()).score == 120
    for wave in waves():
        assert besides_the_net(grade_live(names_of(planted(*wave)), (), config, ())) == lost_by(
            wave
        )


@pytest.mark.slow
def test_a_secret_key_gives_those_points_too(quick_python):
    config = load_config(write("softgrade.toml", homework.config()), needs_key=False)
    solution = solution_at(write("solution.py", SOLUTION), config)
    config = with_new_key(solution, replace(config, seed=2**40), Containment()).config

    def graded(text):
        source = solution._replace(files={solution.entry: text.encode()})
        return grade_source(lambda: source, config, Containment())

    for style in STYLES:
        assert failed(result := graded(style)) == set() and result.score == 120
    for wave in waves():
        assert besides_the_net(graded(planted(*wave))) == lost_by(wave)


@pytest.mark.parametrize("answer", ["np.zeros_like(np.asarray(right))", "first"])
def test_zeros_and_the_input_itself_earn_nothing(answer, whole):
    spoiling = f"""
def spoiled(right, first):
    if isinstance(right, dict):
        return {{key: spoiled(each, first) for key, each in right.items()}}
    if isinstance(right, tuple):
        return tuple(spoiled(each, first) for each in right)
    return {answer}
def spoiling(f):
    return lambda *given: spoiled(f(*given), next(a for a in given if hasattr(a, "shape")))
"""
    source = re.sub(r"(?m)^( *)(def (?!__|softmax))", r"\1@spoiling\n\1\2", STYLES[1])
    source = source.replace("tanh = np.tanh", f"{spoiling}\ntanh = spoiling(np.tanh)")
    result = grade(write("work.py", source))
    assert (result.score, {c.failure.kind for c in result.causes} >= {"wrong-answer"}) == (0, True)


def test_the_evidence_can_be_pasted_and_shows_the_failure(whole):
    (cause,) = grade(write("work.py", planted("mean-for-sum")), only=("affine_backward",)).causes
    mine, right = {}, {}
    for names, source in ((mine, planted("mean-for-sum")), (right, SOLUTION)):
        exec(source + cause.input, names)
    assert (mine["dw"] != right["dw"]).all() and mine["dw"].size <= 4
    assert cause.notes[-1] == "dw is wrong; dx and db are right"


def test_a_blank_question_costs_its_points_and_all_that_pass_take_one_line(whole):
    write(
        "work.py",
        SOLUTION.replace("def tanh", "def other").replace(
            "    m = beta1", "    raise NotImplementedError\n    m = beta1"
        ),
    )
    result = check("work.py")
    scores = {
        question["id"]: (question["score"], question["max_score"])
        for question in result["questions"]
    }
    assert (scores["tanh"], scores["adam_step"], scores["two_layer_net"]) == (
        (0, 10),
        (0, 10),
        (20, 20),
    )
    assert {mistake["id"] for mistake in result["mistakes"]} == {
        "missing-function",
        "unimplemented",
    }
    passed, unwritten = softgrade("check", "work.py").stdout.splitlines()[1:3]
    assert passed.endswith("and 6 more (100/100)") and unwritten.startswith("todo")


@pytest.mark.slow
def test_a_hang_or_an_exit_costs_only_its_question(small):
    config = Path("softgrade.toml").read_text() + "\n[limits]\ncpu_seconds = 1"
    write("softgrade.toml", config)
    for body, kind in (("while True: pass", "cpu-limit"), ("__import__('os')._exit(0)", "crash")):
        result = grade(write("work.py", SOLUTION.replace("(x):\n", f"(x):\n    {body}\n", 1)))
        assert (result.score, [cause.id for cause in result.causes]) == (10, [kind])


def test_the_key_has_nothing_of_the_solutions_source(whole):
    text = Path("softgrade.key").read_text()
    assert [
        name for name in ("decay", "centred", "dpadded", "upstream", "np.") if name in text
    ] == []
    assert json.loads(text)["version"] == 2


@pytest.mark.slow
def test_the_same_input_gives_the_same_key(small):
    before = Path("softgrade.key").read_bytes()
    assert re.search(r"tanh +\d+ cases notice (\d+) of \1 ", softgrade("key", "solution.py").stdout)
    assert Path("softgrade.key").read_bytes() == before


@pytest.mark.slow
def test_the_whole_example_with_softmax_and_torch():
    need_torch()
    shutil.copytree(homework.EXAMPLE, ".", dirs_exist_ok=True)
    write("softgrade.toml", homework.config(["tanh", "attention"], softmax=True))
    assert "full marks, 50 points" in softgrade("key", "solution.py").stdout
    edits = (" / q.shape[1] ** 0.5", "", "logits.max(axis=1, keepdims=True))", "logits.max())")
    result = grade(write("work.py", edited(homework.WITH_TORCH, edits)))
    assert {cause.id for cause in result.causes} == {"global-max", "slip"}
    assert result.causes[0].slips[0].code == "scores = q @ k.T"
    assert failed(result) == {"probs-apart", "grad-apart", "attention-basic"}


def test_a_result_of_another_type_is_not_called_a_missing_function(quick_python):
    write("softgrade.toml", '[questions.f]\ncall = "f(x).T"\ninputs = { x = "array(N, D)" }')
    write("solution.py", "def f(x):\n    return x * x")
    assert softgrade("key", "solution.py").returncode == 0
    (cause,) = grade(write("a.py", "def f(x):\n    return (x * x).tolist()")).causes
    assert (cause.id, "'list' object has no attribute 'T'" in cause.title) == ("crash", True)
