"""Tries each candidate call on simple inputs, under each convention."""

import math
import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import chain, islice, repeat
from operator import mul
from typing import NamedTuple

from softgrade.calling.caller import Caller, Request
from softgrade.calling.inside.values import Array
from softgrade.calling.responses import Response
from softgrade.softmax_judge.asking.functions import request, values_of
from softgrade.softmax_judge.asking.table import Table
from softgrade.softmax_judge.guessing.candidates import Candidate
from softgrade_cases.batches import Rows, asking, batch_of, penalty_cases
from softgrade_reference.protocol import GRAD, Problem, problems
from softgrade_reference.solution import softmax, solve

LAYOUTS = ("rows", "columns", "vector")
# Not square, and no label is an index that a part of the answer could be mistaken for twice.
_ROWS: Rows = [([0.5, 1.5, 3], 2), ([2, -1, 0.5], 0), ([0, 1, -0.5], 1), ([1, 0, 2], 0)]
_TOLERANCE = 2e-3  # Rounding and guards are for the checks to judge.
# These say nothing of the arguments, so no other way of calling would mend them.
_UNDER_ANY_CONVENTION = re.compile(
    r"(Name|Syntax|Indentation|Tab|Import|ModuleNotFound|NotImplemented|UnboundLocal)Error"
    r"|Exception|AttributeError: module|RuntimeError: softgrade"
)
_STOPPED = Response(raised="it does not return")


class Match(IntEnum):
    """A match says how well a call does.

    The values are weights: those of a table's calls are added up.
    """

    OTHER = -1  # It rightly computes something else.
    NONE = 0
    BROKEN = 1  # However it is called.
    SHAPED = 4
    ONE_ROW = 6
    PROPORTIONAL = 8
    RIGHT_ALONE = 12
    RIGHT = 14


class Attempt(NamedTuple):
    """This is a candidate, and its responses under one layout."""

    candidate: Candidate
    layout: str
    expects_batches: bool
    responses: Sequence[Response] = ()  # To two lone rows, and unless it is a vector, a batch.

    @property
    def call(self) -> str:
        """Writes the call as it was tried."""
        return self.candidate.call(self.layout == "columns")

    @property
    def always_raises(self) -> bool:
        """Returns whether every try raised an error that no other form of the arguments would
        avoid.
        """
        return all(_UNDER_ANY_CONVENTION.match(response.raised) for response in self.responses)

    def match(self, reduction: str) -> Match:
        """Returns how closely the answers match the right ones, under one reduction."""
        asked, last = _problems(self.candidate, self.layout, reduction), self.responses[-1]
        got, wanted = (
            [values_of(response.value) for response in self.responses],
            list(map(solve, asked)),
        )
        right = [_is_multiple([a], [b], 1.0) for a, b in zip(got, wanted)]
        if self.layout != "vector" and right[-1]:
            return Match.RIGHT
        if all(right[:2]):
            # Code for one vector takes a batch for a long vector, and does not raise.
            is_meant = self.layout == "vector" or self.expects_batches or last.raised
            return Match.RIGHT_ALONE if is_meant else Match.ONE_ROW
        if _is_multiple(got, wanted):
            return Match.PROPORTIONAL
        may_stop_early = self.candidate.query is GRAD and self.candidate.takes_probabilities
        if may_stop_early and _is_multiple(got[:2], [*map(_slope_in_probabilities, asked[:2])]):
            return Match.OTHER
        may_take_logs = self.candidate.may_take_logs and not self.candidate.takes_probabilities
        if may_take_logs and _is_multiple(got[:2], [*map(_of_log_probabilities, asked[:2])], 1.0):
            return Match.OTHER
        if len(got[-1]) == len(wanted[-1]):
            return Match.SHAPED
        is_broken = last is _STOPPED or isinstance(last.value, str) or self.always_raises
        return Match.BROKEN if is_broken else Match.NONE


def try_all(
    candidates: Sequence[Candidate], for_batches: set[str], base: Table, caller: Caller
) -> list[Attempt]:
    """Gives each definition a run, so that one that hangs does not take the others along."""
    plans: dict[str, list[Attempt]] = {}
    for candidate in candidates:
        layouts = (layout for layout in LAYOUTS if layout != "columns" or base.array != "list")
        plan = plans.setdefault(candidate.name, [])
        plan += (Attempt(candidate, layout, candidate.name in for_batches) for layout in layouts)
    batches = [
        [request for attempt in plan for request in _requests(attempt, base)]
        for plan in plans.values()
    ]
    tried = []
    for plan, responses in zip(plans.values(), caller.ask(batches, lambda _, e: e.responses)):
        rest = chain(responses, repeat(_STOPPED))
        tried += [t._replace(responses=[*islice(rest, 3 - (t.layout == "vector"))]) for t in plan]
    wholes = {(t.candidate.whole, t.layout): t.responses[0] for t in tried if not t.candidate.part}
    return [
        t for t in tried if not t.candidate.part or _has_parts(wholes[t.candidate.whole, t.layout])
    ]


def has_half_the_penalty(table: Table, caller: Caller) -> bool:
    """Returns whether the first call that names `reg` is right with a factor of one half."""
    halved = table.call_sets()[0]._replace(penalty=0.5)
    for query in halved.form.naming("reg")[:1]:
        (problem,) = problems(penalty_cases(query, halved.form)[0])
        (responses,) = caller.ask([[request(problem, halved)]], lambda _, e: e.responses)
        return any(
            _is_multiple([values_of(response.value)], [solve(problem)], 1.0)
            for response in responses
        )
    return False


def _has_parts(response: Response) -> bool:
    value = response.value
    return value.shape[:1] == (2,) if isinstance(value, Array) else bool(value)


def _problems(candidate: Candidate, layout: str, reduction: str) -> list[Problem]:
    batch = batch_of(candidate.query, _ROWS, Table(reduction=reduction).form)
    return [*batch.rows[:2], *(problems(asking(batch)) if layout != "vector" else ())]


def _requests(tried: Attempt, base: Table) -> Iterator[Request]:
    layout = "vector" if tried.layout == "vector" else "rows"
    table = base._replace(calls=((tried.candidate.query, (tried.call,)),), layout=layout)
    for problem in _problems(tried.candidate, tried.layout, "mean"):
        yield {key: value for key, value in request(problem, table).items() if key != "otherwise"}


def _slope_in_probabilities(problem: Problem) -> list[float]:
    return [-(index == problem.label) / p for index, p in enumerate(softmax(problem.logits))]


def _of_log_probabilities(problem: Problem) -> list[float]:
    """Returns the loss, or its gradient, if the logits are taken for log-probabilities."""
    chosen = [-float(index == problem.label) for index in range(len(problem.logits))]
    return chosen if problem.query is GRAD else [sum(map(mul, chosen, problem.logits))]


def _is_multiple(
    got: Sequence[Sequence[float]], wanted: Sequence[Sequence[float]], factor: float | None = None
) -> bool:
    if list(map(len, got)) != list(map(len, wanted)):
        return False
    pairs = list(zip(chain(*got), chain(*wanted)))
    if factor is None:
        largest, of = max(pairs, key=lambda pair: abs(pair[1]))
        factor = largest / of
    near = _TOLERANCE * abs(factor)
    return 0 < abs(factor) < math.inf and all(abs(a - factor * b) <= near for a, b in pairs)
