"""Judging a model in place of a process, by the very rules that judge a student."""

from collections.abc import Callable

from softgrade.base.limits import Run
from softgrade.judging.judge import Verdict, judge
from softgrade.judging.trial import Examiner, Trial
from softgrade_cases.probes import probes, state_probes
from softgrade_cases.suite import Suite
from softgrade_reference.methods import Method
from softgrade_reference.mistakes.model import Model, perform
from softgrade_reference.protocol import DEFAULT_DECIMALS, Script, format_answer, questions


def plainest_failure(model: Model) -> Trial | None:
    """The first probe that `model` fails. If there is none, it is as good as sound."""
    scripts = [probe for query in model for probe in probes(query)] + state_probes(list(model))
    trials = map(_examine_model(model, DEFAULT_DECIMALS).trial, scripts)
    return next((trial for trial in trials if trial.fault or trial.ends_badly), None)


def judge_model(model: Model, suite: Suite) -> Verdict:
    return judge(suite, _examine_model(model, suite.decimals))


def judge_method(method: Method, suite: Suite) -> Verdict:
    def run(script: Script) -> Run:
        answers = map(method.solve, questions(script))
        return Run("".join(f"{format_answer(answer, suite.decimals)}\n" for answer in answers))

    return judge(suite, _examiner(run, suite.decimals))


def _examine_model(model: Model, decimals: int) -> Examiner:
    return _examiner(lambda script: Run(*perform(model, script, decimals)), decimals)


def _examiner(run: Callable[[Script], Run], decimals: int) -> Examiner:
    return Examiner(lambda scripts: list(map(run, scripts)), decimals)
