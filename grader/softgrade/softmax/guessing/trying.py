"""How well each candidate call does on simple inputs, under each convention."""

import math
import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import chain, islice, repeat
from typing import NamedTuple

from softgrade.running.program import Runner
from softgrade.softmax.asking.functions import Answer, answers_in, as_input, request
from softgrade.softmax.asking.table import Table
from softgrade.softmax.guessing.candidates import Candidate
from softgrade_cases.batches import Rows, asking, batch_of, penalty_cases
from softgrade_reference.protocol import GRAD, Problem, problems
from softgrade_reference.solution import softmax, solve

LAYOUTS = ("rows", "columns", "vector")

# Not square, and no label is an index that a part of the answer could be mistaken for twice.
_ROWS: Rows = [([0.5, 1.5, 3], 2), ([2, -1, 0.5], 0), ([0, 1, -0.5], 1), ([1, 0, 2], 0)]
_TOLERANCE = 2e-3  # Rounding and guards are for the checks to judge.
_UNDER_ANY_CONVENTION = (
    r"(Name|Syntax|Indentation|Tab|Import|ModuleNotFound|NotImplemented|UnboundLocal)Error"
)
_STOPPED = Answer(raised="it does not return")


class Match(IntEnum):
    """The values are weights: those of a table's calls are added up."""

    OTHER = -1  # It rightly computes something else.
    NONE = 0
    BROKEN = 1  # However it is called.
    SHAPED = 4
    ONE_ROW = 6
    PROPORTIONAL = 8
    RIGHT_ALONE = 12
    RIGHT = 14


class Tried(NamedTuple):
    candidate: Candidate
    layout: str
    answers: Sequence[Answer]  # To two lone rows, and unless the layout is vector, a batch.

    @property
    def call(self) -> str:
        return self.candidate.call(self.layout == "columns")

    def fit(self, reduction: str) -> Match:
        asked = _problems(self.candidate, self.layout, reduction)
        got, wanted = [each.values for each in self.answers], list(map(solve, asked))
        right = [_is_multiple([a], [b], 1.0) for a, b in zip(got, wanted)]
        if self.layout != "vector" and right[-1]:
            return Match.RIGHT
        if all(right[:2]):
            is_meant = self.layout == "vector" or self.candidate.expects_batches
            return Match.RIGHT_ALONE if is_meant else Match.ONE_ROW
        if _is_multiple(got, wanted):
            return Match.PROPORTIONAL
        may_stop_early = self.candidate.query is GRAD and self.candidate.takes_probabilities
        if may_stop_early and _is_multiple(got[:2], [*map(_slope_in_probabilities, asked[:2])]):
            return Match.OTHER
        if len(got[-1]) == len(wanted[-1]):
            return Match.SHAPED
        last = self.answers[-1]
        is_broken = (
            last is _STOPPED
            or last.returned == "None"
            or re.match(_UNDER_ANY_CONVENTION, last.raised)
        )
        return Match.BROKEN if is_broken else Match.NONE


def try_all(candidates: Sequence[Candidate], base: Table, runner: Runner) -> list[Tried]:
    """A run for each definition, so that one that hangs does not take the others along."""
    layouts = [each for each in LAYOUTS if each != "columns" or base.array != "list"]
    plans: dict[str, list[Tried]] = {}
    for candidate in candidates:
        plans.setdefault(candidate.name, []).extend(Tried(candidate, each, ()) for each in layouts)
    inputs = [
        as_input([r for each in own for r in _requests(each, base)]) for own in plans.values()
    ]
    heard = runner.run_all(inputs, lambda _, run: list(islice(answers_in(run), 3000)))
    tried = []
    for own, answers in zip(plans.values(), heard):
        rest = chain(answers, repeat(_STOPPED))
        tried += [
            t._replace(answers=[*islice(rest, 2 if t.layout == "vector" else 3)]) for t in own
        ]
    wholes = {(t.candidate.whole, t.layout): t.answers[0] for t in tried if not t.candidate.part}
    return [
        t for t in tried if not t.candidate.part or _has_parts(wholes[t.candidate.whole, t.layout])
    ]


def has_half_the_penalty(table: Table, runner: Runner) -> bool:
    """Whether the first call that names `reg` is right with a factor of one half."""
    halved = table.call_sets()[0]._replace(penalty=0.5)
    for query in halved.form.naming("reg")[:1]:
        (problem,) = problems(penalty_cases(query, halved.form)[0])
        (answers,) = runner.run_all(
            [as_input([request(problem, halved)])], lambda _, run: [*islice(answers_in(run), 1)]
        )
        return any(_is_multiple([each.values], [solve(problem)], 1.0) for each in answers)
    return False


def _has_parts(answer: Answer) -> bool:
    return bool(answer.returned) or answer.shape[:1] == (2,)


def _table(tried: Tried, base: Table) -> Table:
    layout = "vector" if tried.layout == "vector" else "rows"
    return base._replace(calls=((tried.candidate.query, (tried.call,)),), layout=layout)


def _problems(candidate: Candidate, layout: str, reduction: str) -> list[Problem]:
    batch = batch_of(candidate.query, _ROWS, Table(reduction=reduction).form)
    return [*batch.rows[:2], *(problems(asking(batch)) if layout != "vector" else ())]


def _requests(tried: Tried, base: Table) -> Iterator[dict[str, object]]:
    for problem in _problems(tried.candidate, tried.layout, "mean"):
        asked = request(problem, _table(tried, base))
        asked.pop("doubling", None)
        yield asked | {"is_trial": True}


def _slope_in_probabilities(problem: Problem) -> list[float]:
    return [-(index == problem.label) / p for index, p in enumerate(softmax(problem.logits))]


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
