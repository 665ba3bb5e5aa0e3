"""Describes the form in which functions are asked, and which problems are fair in it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from softgrade_reference.floats import FLOAT64, FloatType
from softgrade_reference.protocol import (
    LOGITS,
    MULTILABEL,
    NEEDS,
    TARGETS,
    Command,
    Line,
    Problem,
    Script,
    line,
    problems,
)
from softgrade_reference.solution import softmax

_NEGLIGIBLE = 40  # A lone class gets a second one this far below, so its probability stays 1.
_LEAST_TRUE_PROBABILITY = 0.01
_GUARD, _MOST_GUARD_EFFECT = 1e-7, 2.5e-5


class Form(NamedTuple):
    """A form says how a config's functions take their inputs, and so what they can be asked."""

    names: dict[Command, frozenset[str]]  # The queries that are asked, with what each call names.
    has_rows: bool = True
    reduction: str = "mean"
    floats: FloatType = FLOAT64
    penalty: float = 1.0

    def naming(self, name: str) -> tuple[Command, ...]:
        """Returns the queries whose calls use a name, such as `reg`."""
        return tuple(query for query, names in self.names.items() if name in names)

    def admits(self, script: Script) -> bool:
        """Returns whether every problem of a script is fair in this form."""
        return all(self._is_fair(row) for problem in problems(script) for row in problem.rows)

    def adapted(self, script: Script) -> Script:
        """Returns a script in the form's floats, with only the queries that are asked and fair.

        It may be empty.
        """
        rounded = tuple(map(self._rounded, script))
        fair = (all(map(self._is_fair, problem.rows)) for problem in problems(rounded))
        kept = tuple(line for line in rounded if line.command not in NEEDS or next(fair))
        return kept if any(line.command in NEEDS for line in kept) else ()

    def _rounded(self, step: Line) -> Line:
        if step.command in (LOGITS, TARGETS) and len(step.values) == 1:
            (only,) = step.values
            step = line(step.command, [only, only - _NEGLIGIBLE if step.command is LOGITS else 0])
        if step.command is not LOGITS or self.floats is FLOAT64:
            return step
        return line(LOGITS, map(self.floats.round, step.values))

    def _is_fair(self, problem: Problem) -> bool:
        query, logits = problem.query, problem.logits
        if query not in self.names or math.isinf(self.floats.round(max(logits) - min(logits))):
            return False
        # With one class, sound code can no longer tell labels from one-hot rows by their size.
        if len(logits) < 2 or not math.isfinite(self.floats.round(max(map(abs, logits)))):
            return False
        if "probs" not in self.names[query]:
            return True
        # What is given probabilities cannot be stable, and a small guard is then good practice.
        is_representable = all(min(p) >= self.floats.least for p, _ in _choices(problem))
        return is_representable and withstands_a_guard(problem)


def withstands_a_guard(problem: Problem) -> bool:
    """Returns whether a guard of up to 1e-7 in the logarithm leaves the loss right."""
    choices = _choices(problem)
    if any(p[true] < _LEAST_TRUE_PROBABILITY for p, true in choices):
        return False
    is_saturated = problem.query in MULTILABEL and any(min(p) < _GUARD * 1e3 for p, _ in choices)
    return not is_saturated and sum(_GUARD / p[true] for p, true in choices) <= _MOST_GUARD_EFFECT


def _choices(problem: Problem) -> list[tuple[Sequence[float], int]]:
    """Returns each distribution that the loss is about, with its true class."""
    if problem.query in MULTILABEL:
        return [(softmax((0.0, z)), int(y)) for z, y in zip(problem.logits, problem.targets)]
    return [(softmax(problem.logits), problem.label)]
