"""What has to stay true of every grade, under the softmax judge and under the questions' judge."""

import re
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from softgrade.grading.config import Config
from softgrade.grading.config_file import read_config
from softgrade.grading.live import grade_live
from softgrade.questions.key.stored import read_key
from softgrade.softmax_judge.asking.table import functions_table
from softgrade.softmax_judge.assurance.fuzzing import fuzz
from softgrade.softmax_judge.assurance.simulation import examine_model, judge_method, judge_model
from softgrade.softmax_judge.judging.judge import judge
from softgrade.softmax_judge.judging.verdict import Evidence, attribute, points
from softgrade.softmax_judge.marks import Marksheet
from softgrade.softmax_judge.wording import Wording
from softgrade_reference.methods import METHODS
from softgrade_reference.mistakes.catalogue import MISTAKES
from softgrade_reference.mistakes.model import extend
from softgrade_reference.mistakes.recipe import Memory, Process
from softgrade_reference.protocol import CORE_QUERIES
from tests import homework
from tests.programs import OF_FUNCTIONS, edited

CALLS = {"probs": "softmax(logits)", "loss": "loss(logits, labels)", "grad": "grad(logits, labels)"}
TABLE = functions_table(CALLS)


def call_sets(**settings):
    return Config(**settings).softmax.settings.call_sets


(PROGRAM,) = call_sets()
VARIANTS = [
    variant
    for id, mistake in MISTAKES.items()
    for variant in mistake.examples
    if id not in OF_FUNCTIONS and set(variant.queries) & set(CORE_QUERIES)
]
# Only a program rounds a second time as it prints, or is asked about a lone class at -1e300.
SEEN_BETTER_IN_PROGRAMS = r"rounded to [5-9] decimals|1 - 0.0001|(slope|\(1 - p\)) times p"
STATELESS = [
    variant
    for variant in VARIANTS
    if not (variant.touches(Memory, Process) or re.search(SEEN_BETTER_IN_PROGRAMS, variant.does))
]

seeds = st.integers(0, 2**40)
variants = st.sampled_from(VARIANTS)
few = settings(max_examples=25)


def passed(verdict):
    return {id for id, outcome in verdict.outcomes.items() if outcome == "passed"}


@few
@given(
    st.sampled_from(METHODS), seeds, st.sampled_from([None, TABLE, TABLE._replace(reduction="sum")])
)
def test_a_sound_method_gets_full_marks(method, seed, table):
    (call_set,) = call_sets(seed=seed, functions=table)
    assert passed(judge_method(method, call_set)) == call_set.suite.checks.keys()


@given(st.sets(st.sampled_from([case.name for case in PROGRAM.suite.cases]), min_size=1))
def test_a_case_that_was_not_run_has_not_passed(unrun):
    cases = PROGRAM.suite.cases
    verdict = attribute(PROGRAM.suite, Evidence(right={case.name for case in cases} - unrun))
    assert passed(verdict) == PROGRAM.suite.checks.keys() - {
        c.check for c in cases if c.name in unrun
    }


@few
@given(variants, variants)
@pytest.mark.slow
def test_every_case_of_a_passed_topic_was_answered_rightly(first, second):
    examiner = examine_model(extend(extend({}, first), second), PROGRAM)
    verdict = judge(examiner)
    assert verdict.outcomes.keys() == PROGRAM.suite.checks.keys()
    right = {q for t in examiner.trials.values() for q, ok in zip(t.problems, t.right) if ok}
    for case in PROGRAM.suite.cases:
        if case.check in passed(verdict) and not case.check.startswith("state-"):
            assert examiner.trial(case.script).problems[0] in right, case.name


@pytest.mark.slow
@few
@given(variants, seeds)
def test_a_mistake_costs_the_same_on_every_seed(variant, seed):
    model, (other,) = extend({}, variant), call_sets(seed=seed)
    assert judge_model(model, PROGRAM).outcomes == judge_model(model, other).outcomes


@pytest.mark.slow
@few
@given(st.sampled_from(STATELESS), seeds)
def test_a_mistake_fails_the_same_checks_through_either_interface(variant, seed):
    model, (functions,) = extend({}, variant), call_sets(seed=seed, functions=TABLE)
    assert judge_model(model, functions).failed.keys() == judge_model(model, PROGRAM).failed.keys()


@pytest.mark.slow
@settings(max_examples=50)
@given(variants, variants)
def test_a_further_mistake_never_makes_a_failed_check_pass(first, second):
    assume(not first.excludes(second))
    # The known exception: a first line's harmless shift is kept, and so cures the later lines.
    assume((first.mistake, second.mistake) != ("wrong-shift", "stale-max"))
    alone = judge_model(extend({}, first), PROGRAM)
    examiner = examine_model(extend(extend({}, first), second), PROGRAM)
    for id in passed(judge(examiner)) & alone.failed.keys():
        # Two mistakes can cancel, and then the answer really is right.
        trial = examiner.trial(alone.failed[id].trial.script)
        assert not (trial.fault or trial.transcript.ending), id


@given(st.sets(st.sampled_from(list(PROGRAM.suite.checks))))
def test_the_score_is_the_weight_of_what_passed(ids):
    verdict = attribute(
        PROGRAM.suite, Evidence({c.name for c in PROGRAM.suite.cases if c.check in ids})
    )
    assert points(PROGRAM.suite, verdict.outcomes) == sum(
        PROGRAM.suite.checks[id].weight for id in ids
    )


@settings(max_examples=8)
@given(variants, seeds)
def test_what_is_hidden_leaves_in_no_field(variant, seed):
    def result(seed):
        (call_set,) = call_sets(seed=seed)
        examiner = examine_model(extend({}, variant), call_set)
        marked = Marksheet(examiner, judge(examiner), hides=True, wording=Wording(None))
        return marked.checks(), marked.causes()

    assert result(seed) == result(seed + 1)


@settings(max_examples=15)
@given(variants, seeds)
def test_fuzz_finds_a_known_mistake_on_any_seed_however_little_time_it_has(variant, seed):
    examiner = examine_model(extend({}, variant), call_sets(seed=seed)[0])
    assert fuzz(examiner, seed, 0, lambda _: None)


# The questions' judge, on the example homework.

SLIPS = [name for name, slip in homework.MISTAKES.items() if slip["fails"]]
slips = st.sampled_from(SLIPS)
few_keys = st.sampled_from([0, 5, 2**40 + 3])
quiet = pytest.mark.filterwarnings("ignore::RuntimeWarning")


@cache
def keyed(seed):
    return homework.with_quick_key(read_config(homework.config(), Path()), seed)


def graded(source, seed, only=(), **changes):
    return grade_live(homework.names_of(source), (), replace(keyed(seed), **changes), only)


def earned(result):
    return {check.id for check in result.checks if check.outcome == "passed"}


@pytest.mark.slow
@quiet
@given(st.sampled_from([homework.SOLUTION, *homework.STYLES]), few_keys)
def test_a_sound_answer_gets_full_marks(source, seed):
    assert graded(source, seed).score == 120


@settings(max_examples=10)
@given(st.data())
def test_a_question_is_passed_only_if_every_case_is_answered(data):
    cases = [case for case in read_key(keyed(5).key).questions["tanh"].cases if case.check]
    case = data.draw(st.sampled_from(cases))
    source = f"""import base64, numpy as np
def tanh(x):
    return np.tanh(x) + (base64.b64encode(x.tobytes()).decode() == {case.inputs["x"]["data"]!r})
"""
    assert f"tanh-{case.check}" not in earned(graded(source, 5, ["tanh"]))


@pytest.mark.slow
@quiet
@few
@given(slips, few_keys)
def test_a_slip_costs_the_same_on_every_seed(slip, seed):
    source = homework.planted(slip)
    assert earned(graded(source, seed)) == earned(graded(source, 0))


@pytest.mark.slow
@quiet
@few
@given(slips)
def test_a_slip_is_charged_to_one_question(slip):
    result = graded(homework.planted(slip), 0)
    charged = {check.question for check in result.checks if check.outcome == "failed"}
    assert charged == {homework.MISTAKES[slip]["question"]}
    assert {id.rpartition("-")[0] for cause in result.causes for id in cause.checks} == charged


@pytest.mark.slow
@quiet
@settings(max_examples=40)
@given(slips, slips)
def test_a_further_slip_never_makes_a_failed_check_pass(first, second):
    both = edited(homework.planted(first), homework.MISTAKES[second]["edits"])
    assume(both and first != second)
    assert earned(graded(both, 0)) <= earned(graded(homework.planted(first), 0))


@pytest.mark.slow
@quiet
@settings(max_examples=10)
@given(slips)
def test_a_hidden_case_of_a_question_leaves_in_no_field(slip):
    one, other = (
        graded(homework.planted(slip), s, show_seeded_cases=False) for s in (5, 2**40 + 3)
    )
    assert one == other
