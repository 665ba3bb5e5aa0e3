import pytest
from hypothesis import given

from softgrade.softmax_judge.asking.table import functions_table
from softgrade.softmax_judge.assurance import simulation
from softgrade.softmax_judge.settings import CallSet
from softgrade_cases.probes import probes, state_probes
from softgrade_cases.strategies import fair_scripts
from softgrade_cases.suite import build_suite
from softgrade_reference.methods import METHODS
from softgrade_reference.mistakes.catalogue import MISTAKES
from softgrade_reference.mistakes.model import extend
from softgrade_reference.parsing import is_sendable
from softgrade_reference.protocol import CORE_QUERIES, EXTRAS, NEEDS, join, problems
from softgrade_reference.solution import solve
from softgrade_reference.verdict import Rule
from tests.programs import OF_FUNCTIONS

CORE = build_suite(0, 4)
EVERYTHING = build_suite(0, 4, list(EXTRAS))
SEEDED = [build_suite(seed, 4, list(EXTRAS)) for seed in range(1, 21)]


def judge_model(model, suite):
    return simulation.judge_model(model, CallSet(suite))


def with_cases(suite, cases):
    return type(suite)(suite.checks, cases, suite.decimals)


def test_the_core_is_worth_100_points():
    assert sum(check.weight for check in CORE.checks.values()) == 100
    assert 12 <= len(CORE.checks) <= 20
    assert sum(not case.seeded for case in CORE.cases) >= 150


def test_a_seed_gives_the_same_cases_everywhere():
    assert CORE.digest[:16] == "196a630eb9577107"
    assert len({suite.digest for suite in SEEDED}) == len(SEEDED)


def test_the_digest_changes_with_a_batch():
    form = functions_table({"probs": "softmax(logits)"}).form
    suite = build_suite(0, 4, form=form)
    case = next(case for case in suite.cases if case.script[0].batch)
    first, *rest = case.script
    batch = first.batch._replace(is_integer=not first.batch.is_integer)
    changed = case._replace(script=(first._replace(batch=batch), *rest))
    assert with_cases(suite, [case]).digest != with_cases(suite, [changed]).digest


def test_submissions_only_receive_valid_scripts():
    scripts = [case.script for case in EVERYTHING.cases]
    scripts += [case.script for suite in SEEDED for case in suite.cases if case.seeded]
    scripts += [probe for query in NEEDS for probe in probes(query)] + state_probes(list(NEEDS))
    assert all(map(is_sendable, scripts))
    assert is_sendable(join(scripts))


def test_every_case_rejects_an_answer_that_is_slightly_off():
    for case in EVERYTHING.cases:
        rule = EVERYTHING.rule(case.check)
        for problem in problems(case.script):
            assert rule.is_well_conditioned(problem), case.name
            off = [value + max(2e-4, 1e-12 * abs(value)) for value in solve(problem)]
            assert len(rule.wrong_places(problem, off)) == problem.width, case.name


@pytest.mark.slow
@given(fair_scripts(list(NEEDS), Rule()))
def test_generated_scripts_are_fair_to_every_sound_method(script):
    for problem in problems(script):
        printed = {tuple(round(v, 4) for v in method.solve(problem)) for method in METHODS}
        assert not any(Rule().wrong_places(problem, answer) for answer in printed)


@pytest.mark.parametrize("decimals", [0, 2, 8, 10])
def test_sound_methods_pass_at_other_decimals(decimals):
    suite = build_suite(3, decimals, ["log-softmax", "multilabel"])
    assert not [
        method.name for method in METHODS if simulation.judge_method(method, CallSet(suite)).failed
    ]


@pytest.mark.slow
@pytest.mark.parametrize("id", [id for id in MISTAKES if id not in OF_FUNCTIONS])
def test_the_fixed_cases_alone_decide_what_a_mistake_costs(id):
    fixed = [case for case in EVERYTHING.cases if not case.seeded]
    seeded = [
        case._replace(name=f"{n} {case.name}")
        for n, s in enumerate(SEEDED)
        for case in s.cases
        if case.seeded
    ]
    for variant in MISTAKES[id].examples:
        model = extend({}, variant)
        verdict = judge_model(model, with_cases(EVERYTHING, fixed))
        assert verdict.failed, variant.does
        if not verdict.leaks_state:  # Then every case would be run alone, which takes long.
            left = [c for c in seeded if c.check not in {*verdict.failed, *verdict.skipped}]
            later = judge_model(model, with_cases(EVERYTHING, fixed + left))
            assert later.failed.keys() == verdict.failed.keys(), variant.does


@pytest.mark.slow
@pytest.mark.parametrize("id", ["stale-max", "stale-result", "mutates-state"])
def test_a_state_bug_costs_the_same_state_points_on_every_seed(id):
    variant = MISTAKES[id].examples[0]
    model = extend({}, variant, set(variant.queries) & set(CORE_QUERIES))
    (lost,) = {frozenset(judge_model(model, build_suite(n, 4)).failed) for n in range(20)}
    assert lost and all(check.startswith("state-") for check in lost)


@pytest.mark.parametrize("other", ["epsilon-guard", "clipped-logits", "single-precision"])
def test_a_state_bug_does_not_hide_what_another_mistake_costs(other):
    alone = extend({}, MISTAKES[other].examples[-1])
    both = extend(alone, MISTAKES["stale-max"].examples[0])
    assert judge_model(alone, CORE).failed.keys() <= judge_model(both, CORE).failed.keys()
