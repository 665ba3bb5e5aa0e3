"""What has to stay true of every grade, over models of programs and of functions."""

import re

from hypothesis import assume, given, settings
from hypothesis import strategies as st

from softgrade.grading.config import Config
from softgrade.softmax_judge.asking.table import functions_table
from softgrade.softmax_judge.assurance.fuzzing import fuzz
from softgrade.softmax_judge.assurance.simulation import examine_model, judge_method, judge_model
from softgrade.softmax_judge.judging.judge import judge
from softgrade.softmax_judge.judging.verdict import Evidence, attribute, points
from softgrade.softmax_judge.marks import Marked
from softgrade.softmax_judge.wording import Wording
from softgrade_reference.methods import METHODS
from softgrade_reference.mistakes.catalogue import MISTAKES
from softgrade_reference.mistakes.model import extend
from softgrade_reference.mistakes.recipe import Memory, Process
from softgrade_reference.protocol import CORE_QUERIES
from tests.programs import OF_FUNCTIONS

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
    each
    for each in VARIANTS
    if not (each.touches(Memory, Process) or re.search(SEEN_BETTER_IN_PROGRAMS, each.does))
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
def test_every_case_of_a_passed_topic_was_answered_rightly(first, second):
    examiner = examine_model(extend(extend({}, first), second), PROGRAM)
    verdict = judge(examiner)
    assert verdict.outcomes.keys() == PROGRAM.suite.checks.keys()
    right = {q for t in examiner.trials.values() for q, ok in zip(t.problems, t.right) if ok}
    for case in PROGRAM.suite.cases:
        if case.check in passed(verdict) and not case.check.startswith("state-"):
            assert examiner.trial(case.script).problems[0] in right, case.name


@few
@given(variants, seeds)
def test_a_mistake_costs_the_same_on_every_seed(variant, seed):
    model, (other,) = extend({}, variant), call_sets(seed=seed)
    assert judge_model(model, PROGRAM).outcomes == judge_model(model, other).outcomes


@few
@given(st.sampled_from(STATELESS), seeds)
def test_a_mistake_fails_the_same_checks_through_either_interface(variant, seed):
    model, (functions,) = extend({}, variant), call_sets(seed=seed, functions=TABLE)
    assert judge_model(model, functions).failed.keys() == judge_model(model, PROGRAM).failed.keys()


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
        marked = Marked(examiner, judge(examiner), hides=True, wording=Wording(None))
        return marked.checks(), marked.causes()

    assert result(seed) == result(seed + 1)


@settings(max_examples=15)
@given(variants, seeds)
def test_fuzz_finds_a_known_mistake_on_any_seed_however_little_time_it_has(variant, seed):
    examiner = examine_model(extend({}, variant), call_sets(seed=seed)[0])
    assert fuzz(examiner, seed, 0, lambda _: None)
