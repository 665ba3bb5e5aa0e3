"""Sets out softmax's public cases for the search for a slip, and judges what that finds."""

from collections.abc import Iterable
from dataclasses import replace

from softgrade.base.result import Cause, Outcome
from softgrade.calling.caller import Caller
from softgrade.calling.inside.values import packed
from softgrade.calling.slips.inside.goals import Goal
from softgrade.calling.slips.search import Inquiry, Proof
from softgrade.softmax_judge.asking.functions import FunctionAsker, request
from softgrade.softmax_judge.asking.table import names_in
from softgrade.softmax_judge.judging.examiner import Examiner
from softgrade.softmax_judge.judging.judge import judge
from softgrade.softmax_judge.judging.trial import ScriptTrial
from softgrade.softmax_judge.judging.verdict import SuiteVerdict
from softgrade_reference.protocol import Problem, problems
from softgrade_reference.solution import solve

_MOST_VALUES = 200  # In the logits of a goal. The judge still tries the larger cases.
_MOST_GOALS = 12  # That fail, and as many that pass.


def inquiry(cause: Cause, verdict: SuiteVerdict, examiner: Examiner, hides: bool) -> Inquiry | None:
    """Returns what finds the line of a cause. `verdict` and `examiner` have only what is shown."""
    asker, suite = examiner.asker, examiner.suite
    checks = [id for id in cause.checks if id in verdict.failed]
    witnesses = [verdict.failed[id].trial for id in checks]
    if not (isinstance(asker, FunctionAsker) and witnesses):
        return None
    if any(trial.transcript.ending for trial in witnesses):
        return None
    queries = {trial.failed_problem.query for trial in witnesses}
    # A function that fails its simplest case was asked little else.
    own_checks = {id for id, check in suite.checks.items() if queries.intersection(check.needs)}
    cases = [case for case in suite.cases if case.check in checks][:_MOST_GOALS]
    others = (case for case in suite.cases if case.check in own_checks)
    cases += [case for case in others if any(p.rows[1:] for p in problems(case.script))][:1]
    examiner.prepare(case.script for case in cases)
    own = [examiner.trial(case.script, suite.rule(case.check)) for case in cases]
    failing, passing = _problems(witnesses + own, False), _problems(examiner.trials.values(), True)
    spread = passing[:: max(len(passing) // _MOST_GOALS, 1)]
    # On one row, many an edit passes for a mend. So each number of rows has its goal.
    by_rows = {len(problem.rows): (problem, trial) for problem, trial in reversed(failing)}
    varied = dict([*by_rows.values(), *failing])
    goals = [_goal(*pair, asker, True) for pair in list(varied.items())[:_MOST_GOALS]]
    goals += [_goal(*pair, asker, False) for pair in spread]

    needed = {id for id, outcome in verdict.outcomes.items() if outcome is Outcome.PASSED}
    # What else fails is slow to judge, and is no news.
    kept = {id: suite.checks[id] for id in suite.checks if id in {*own_checks, *needed, *checks}}
    narrowed = replace(suite, checks=kept, cases=[c for c in suite.cases if c.check in kept])

    def confirm(edited: Caller) -> Proof | None:
        after = judge(Examiner(FunctionAsker(edited, asker.table, asker.decimals), narrowed))
        passed = {id for id, outcome in after.outcomes.items() if outcome is Outcome.PASSED}
        if not passed >= {*needed, *checks}:
            return None
        if all(id in passed for id in own_checks if kept[id].weight):
            return Proof((len(passed),), f"every {'public case' if hides else 'case'} of it passes")
        return Proof((len(passed),), f"the check {checks[0]} passes")

    calls = [names_in(asker.table.call(query)) for query in sorted(queries)]
    return Inquiry(cause, goals, confirm, calls[0].subject.rpartition(".")[2], ())


def _problems(trials: Iterable[ScriptTrial], are_right: bool) -> list[tuple[Problem, ScriptTrial]]:
    """Returns the small problems that were answered rightly, or those that were not."""
    found = {
        problem: trial
        for trial in trials
        for problem, is_right in zip(trial.problems, trial.right)
        if is_right == are_right and len(problem.logits) * len(problem.rows) <= _MOST_VALUES
    }
    return list(found.items())


def _goal(problem: Problem, trial: ScriptTrial, asker: FunctionAsker, fails: bool) -> Goal:
    values = solve(problem)
    wanted = {"shape": [len(values)], "data": packed(values)}
    tolerance = trial.rule.unit / 2 + max(trial.rule.allowance(problem))
    return Goal(request(problem, asker.table), wanted, {"": tolerance}, fails, is_flat=True)
