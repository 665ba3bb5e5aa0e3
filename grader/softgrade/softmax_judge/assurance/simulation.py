"""Judges a model in place of a process, by the very rules that judge a student."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from softgrade.base.limits import Limits, Run
from softgrade.calling.caller import Caller, Exchange
from softgrade.calling.inside.values import Array
from softgrade.calling.live import LiveRunner
from softgrade.calling.responses import Response
from softgrade.softmax_judge.asking.asker import Transcript
from softgrade.softmax_judge.asking.functions import FunctionAsker
from softgrade.softmax_judge.asking.lines import LineAsker, read
from softgrade.softmax_judge.asking.table import Table
from softgrade.softmax_judge.judging.examiner import Examiner
from softgrade.softmax_judge.judging.judge import judge
from softgrade.softmax_judge.judging.trial import ScriptTrial
from softgrade.softmax_judge.judging.verdict import SuiteVerdict
from softgrade.softmax_judge.settings import CallSet
from softgrade_cases.probes import probes, state_probes
from softgrade_reference.methods import Method
from softgrade_reference.mistakes.model import Model, simulate
from softgrade_reference.mistakes.recipe import Recipe
from softgrade_reference.mistakes.variant import SOUND
from softgrade_reference.protocol import Problem, Script, format_answer, problems


class _Act(NamedTuple):
    """An act is what is done about one problem."""

    values: Sequence[float]
    recipe: Recipe = SOUND
    raises: str = ""


Actor = Callable[[Script], Iterable[_Act]]


def judge_model(model: Model, call_set: CallSet) -> SuiteVerdict:
    """Returns the verdict on a program that makes the model's mistakes."""
    return judge(examine_model(model, call_set))


def judge_method(method: Method, call_set: CallSet) -> SuiteVerdict:
    """Returns the verdict on a program that uses a sound method."""
    return judge(_examiner(lambda s: map(_Act, map(method.solve, problems(s))), call_set))


def plainest_failure(model: Model, examiner: Examiner) -> ScriptTrial | None:
    """Returns the first probe or case that `model` fails.

    If there is none, it is as good as sound.
    """
    scripts = [probe for query in model for probe in probes(query)] + state_probes(list(model))
    scripts += (case.script for case in examiner.suite.cases if case.script[0].batch)
    form = examiner.suite.form
    trials = map(examiner.trial, filter(None, map(form.adapted, scripts)) if form else scripts)
    return next((trial for trial in trials if trial.fault or trial.transcript.ending), None)


def examine_model(model: Model, call_set: CallSet) -> Examiner:
    """Returns an examiner whose submission is a model of some mistakes."""

    def act(script: Script) -> Iterator[_Act]:
        for outlook in simulate(model, script, call_set.suite.rule()):
            recipe = outlook.recipe
            error = "ArithmeticError" if recipe.failing.raises and outlook.may_raise else ""
            yield _Act(
                outlook.values,
                recipe,
                "NotImplementedError" if recipe.process.placeholder else error,
            )

    return _examiner(act, call_set)


def _examiner(act: Actor, call_set: CallSet) -> Examiner:
    suite, table = call_set
    asker = _Functions(act, table, suite.decimals) if table else _Program(act, suite.decimals)
    return Examiner(asker, suite)


class _Program(LineAsker):
    """Stands in for a program that makes a model's mistakes."""

    def __init__(self, act: Actor, decimals: int) -> None:
        self._act, self.decimals, self.files = act, decimals, ()

    def ask(self, scripts: Sequence[Script]) -> list[Transcript]:
        return [read(script, self._run(script), Limits()) for script in scripts]

    def trace(self, script: Script) -> None:
        """Finds nothing, since a model has no lines."""

    def _run(self, script: Script) -> Run:
        printed, status = "", 0
        for values, recipe, raises in self._act(script):
            if raises:
                return Run(printed, raises, 1)
            unrounded = recipe.printing.show and " ".join(map(repr, values))
            printed += (
                f"{recipe.process.prompt}{unrounded or format_answer(values, self.decimals)}\n"
            )
            status = status or recipe.process.exit_status
        return Run(printed, "", status)


class _Functions(FunctionAsker):
    """Stands in for functions that make a model's mistakes."""

    def __init__(self, act: Actor, table: Table, decimals: int) -> None:
        super().__init__(Caller(LiveRunner({})), table, decimals)
        self._act = act

    def ask(self, scripts: Sequence[Script]) -> list[Transcript]:
        asked = (list(problems(script)) for script in scripts)
        return [
            self.transcript(
                its_problems, Exchange(list(map(self._response, its_problems, self._act(script))))
            )
            for script, its_problems in zip(scripts, asked)
        ]

    def _response(self, problem: Problem, act: _Act) -> Response:
        values, calling, shape = act.values, act.recipe.calling, self.shape(problem)
        if calling.is_missing:
            return Response(raised="NameError", missing=self.table.students_names[0])
        if act.raises:
            return Response(raised=act.raises)
        batch = problem.batch
        if calling.keeps_integers and batch and batch.is_integer:
            values = [float(int(value)) for value in values]
        if calling.transposes and len(shape) == 2:
            shape, values = shape[::-1], [v for c in range(shape[1]) for v in values[c :: shape[1]]]
        is_changed = calling.changes_input and batch and batch.is_watched
        return Response(Array(shape, values), changed=["logits"] if is_changed else [])
