"""Makes the cases of a question that has tests, and holds the solution to them."""

from __future__ import annotations

import json
import time
from collections.abc import Iterator
from contextlib import suppress

from ....calling.inside.values import encode
from ...comparing.inside.right_answer import RightAnswer
from ...comparing.inside.rule import Standard
from .cases import on_an_ordinary_case
from .inputs import Inputs, Plan
from .plans import basic_plans, secret_plans, shape_plans, wide_plan
from .records import HIDDEN, PUBLIC, Case, Draws, DroppedCase, Flaw, Remarks, Unusable
from .solution import Solution

_SECRET_CASES = 6


def cases_of_variables(solution: Solution, started: float) -> tuple[list[Case], Remarks]:
    """Returns a case for each test. `started` is the CPU time before the solution was loaded."""
    question = solution.question
    cases = [
        Case(f"{kind}{number}", False, {}, None, {}, [], [_passes()], test=test)
        for kind, tests in ((PUBLIC, question["test"]), (HIDDEN, question["hidden_tests"]))
        for number, test in enumerate(tests, start=1)
    ]
    if not cases:
        raise Unusable(
            "it has no `call` and no `test`, and the solution no hidden test of its name"
        )
    for case in cases:
        _require_a_pass(solution, case)
    return cases, Remarks([], seconds=time.process_time() - started)


def cases_of_a_call(solution: Solution) -> tuple[list[Case], Remarks]:
    """Returns no extreme cases, since a test's own tolerance does not grow with the values."""
    question, dropped = solution.question, []
    first = basic_plans(question["sizes"])[0]
    inputs = Inputs(question, first, 0)
    cases: dict[str, Case] = {}
    basics = [*basic_plans(question["sizes"]), wide_plan(question["sizes"])]
    for plan in (*basics, *shape_plans(first, inputs)):
        try:
            case = _case(solution, plan, 0)
        except Unusable as error:
            if plan.check == "basic":
                raise on_an_ordinary_case(plan, error) from None
            dropped.append(DroppedCase(error.flaw, plan.check, "", str(error)))
        else:
            _require_a_pass(solution, case)
            cases.setdefault(json.dumps(case.inputs), case)
    secret = list(_secret_cases(solution, first, inputs, {case.check for case in cases.values()}))
    return [*cases.values(), *secret], Remarks(dropped)


def _secret_cases(
    solution: Solution, first: Plan, inputs: Inputs, checks: set[str]
) -> Iterator[Case]:
    seed = solution.question["seed"]
    for plan in secret_plans(first, inputs, seed, _SECRET_CASES) if seed else ():
        with suppress(Unusable):  # What passes without a seed has to pass with any.
            _require_a_pass(solution, case := _case(solution, plan, seed))
            if case.check in checks:
                yield case


def _case(solution: Solution, plan: Plan, seed: int) -> Case:
    """Raises `Unusable` if the call itself fails."""
    inputs = solution.sent(Inputs(solution.question, plan, seed).values)
    draws = Draws(seed + plan.draw + 1, mixes_seeds=False)
    reply = solution.reply(inputs, watched=list(inputs), **draws._asdict())
    if "raised" in reply:
        raise Unusable(f"the solution raises:\n{reply['traceback']}", Flaw.RAISES)
    facts = plan.check, bool(seed), dict(plan.sizes), None, inputs, reply["changed"]
    return Case(*facts, [_passes()], draws, "\n".join(solution.question["test"]))


def _passes() -> RightAnswer:
    return RightAnswer(encode(True), [Standard(0.5)])


def _require_a_pass(solution: Solution, case: Case) -> None:
    reply = solution.reply(case.inputs, **case.request)
    if "raised" not in reply:
        return
    sizes = ", ".join(f"{letter} = {size}" for letter, size in case.sizes.items())
    which = f"its test{f' ({sizes})' if sizes else ''}" if case.draws else case.check
    if reply["is_stopped"]:
        raise Unusable(f"the solution is too slow for {which}; raise cpu_seconds", Flaw.SLOW)
    lines = [*reply["assertion"], reply["raised"]] if reply.get("assertion") else []
    said = "\n".join(f"  {line}" for line in lines) or reply["traceback"]
    raise Unusable(f"the solution fails {which}:\n{said}", Flaw.RAISES)
