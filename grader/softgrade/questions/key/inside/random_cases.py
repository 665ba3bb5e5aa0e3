"""Chooses the cases of a random question, and learns the solution's distribution on each."""

from __future__ import annotations

import json
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np

from ....calling.inside.draws import SEED
from ....calling.inside.values import MOST_IN_A_REPLY
from ...comparing.inside.distribution import profile_of
from ...comparing.inside.right_answer import RightAnswer
from ...comparing.inside.rule import Standard, scale_of
from .cases import ChosenCase, on_an_ordinary_case
from .inputs import Inputs, Plan
from .plans import lopsided_plans, secret_plans, shape_plans
from .records import Case, Draws, DroppedCase, Encoded, Flaw, Unusable
from .solution import Sample, Solution
from .tracing import traced

_DRAWS = {"basic": 300, "shapes": 100}  # Of the student's, on one case.
_LEAST_DRAWS = 50  # For a large answer, since all its draws have to fit in one reply.
_SOLUTIONS_REPLIES = 4  # The solution's distribution is learnt from so many times as many.
_MOST_SHAPES, _SECRET_CASES = 24, 2
_MARGIN, _WIDEST_MARGIN = 20, 0.05  # Around an atom: in tolerances, and in standard deviations.


class RandomCases:
    """These are the cases of a random question.

    Making it raises `Unusable` if there can be none.
    """

    def __init__(self, solution: Solution) -> None:
        self._solution, self._question = solution, solution.question
        self.chosen: list[ChosenCase] = []
        self.dropped: list[DroppedCase] = []
        basics = lopsided_plans(self._question["sizes"])
        self._inputs = Inputs(self._question, basics[0], 0)
        try:
            self._add(basics[0])
        except Unusable as error:
            raise on_an_ordinary_case(basics[0], error) from None
        for plan in [basics[1], *islice(shape_plans(basics[1], self._inputs), _MOST_SHAPES)]:
            try:
                self._add(plan)
            except Unusable as error:
                self.dropped.append(DroppedCase(error.flaw, plan.check, "", str(error)))

    def secret(self, seed: int) -> Iterator[Case]:
        """Yields cases that the seed draws. There are none without one."""
        plans = secret_plans(self.chosen[0].plan, self._inputs, seed, _SECRET_CASES)
        for plan in plans if seed else ():
            with suppress(Unusable):
                yield self._case(plan, Inputs(self._question, plan, seed).values, seed)

    def _add(self, plan: Plan) -> None:
        inputs = Inputs(self._question, plan, 0).values
        if all(chosen.case.inputs != inputs for chosen in self.chosen):
            case = self._case(plan, inputs, 0)
            self.chosen.append(ChosenCase(plan, case, traced(self._solution, inputs)))

    def _case(self, plan: Plan, inputs: dict[str, Encoded], seed: int) -> Case:
        stream = 1 + zlib.crc32(json.dumps([inputs, seed]).encode())
        sample = self._solution.sample(plan.check, inputs, stream=stream)
        size = sum(getattr(leaf, "size", 0) for leaf in sample.leaves.values())
        # A tenth is spare, for text beside the arrays.
        count = min(_DRAWS[plan.check], int(0.9 * MOST_IN_A_REPLY / max(size, 1)))
        if count < _LEAST_DRAWS:
            most = int(0.9 * MOST_IN_A_REPLY / _LEAST_DRAWS)
            message = f"the answer is over the limit of {most:,} values for a random one"
            raise Unusable(message, Flaw.TOO_LARGE)
        # Where the task has no seed, one that a student fixes makes every draw the same, and wrong.
        mentions_a_seed = SEED.search(json.dumps([self._question["call"], inputs]))
        draws = Draws(stream, sample.has_seeded or bool(mentions_a_seed), count)
        answer = profiled(self._solution, sample, draws)
        facts = plan.check, bool(seed), dict(plan.sizes), None, inputs, sample.changed
        return Case(*facts, [answer], draws)


def profiled(solution: Solution, sample: Sample, draws: Draws) -> RightAnswer:
    """Returns the sample's answer with its distribution. No student draws on the same streams."""
    pilot, reference = (
        _many_draws(solution, sample, draws._replace(stream=draws.stream + offset))
        for offset in (2**33, 2**34)
    )
    unit = 0.5 * 10.0 ** -solution.question["decimals"]
    tolerances = {path: float(f"{unit * (scale_of(pilot[path]) or 1):.6g}") for path in pilot}
    profile = profile_of(pilot, reference, tolerances, min(_MARGIN * unit, _WIDEST_MARGIN))
    return RightAnswer(
        sample.encoded, [Standard(tolerances.get(p, 1)) for p in sample.leaves], profile
    )


def other_versions_answer(solution: Solution, case: Mapping[str, Any]) -> RightAnswer:
    """Returns the distribution of another sound version on a case, as the grader has sent that."""
    draws = Draws(*case["draws"])
    sample = solution.sample(case["check"], case["inputs"], stream=draws.stream)
    return profiled(solution, sample, draws)


def _many_draws(solution: Solution, sample: Sample, draws: Draws) -> Any:
    """Returns each array that is not empty, with its draws along a last axis."""
    paths = [path for path, leaf in sample.leaves.items() if getattr(leaf, "size", 0)]
    if not paths:
        raise Unusable(
            "a random answer has to hold numbers, such as ids for words", Flaw.NO_NUMBERS
        )
    replies = []
    for stream in range(draws.stream, draws.stream + _SOLUTIONS_REPLIES):
        request = draws._replace(stream=stream)._asdict()
        reply = solution.sample("", sample.inputs, most_values=MOST_IN_A_REPLY, **request)
        shapes = ((reply.leaves.get(path, ""), sample.leaves[path]) for path in paths)
        if any(np.shape(many) != (*np.shape(one), draws.draws) for many, one in shapes):
            raise Unusable("the answer's shape changes from call to call", Flaw.NO_NUMBERS)
        replies.append(reply.leaves)
    arrays = {path: np.concatenate([reply[path] for reply in replies], -1) for path in paths}
    if not all(np.isfinite(array).all() for array in arrays.values()):
        raise Unusable("the solution gives nan or inf", Flaw.NOT_FINITE)
    return arrays
