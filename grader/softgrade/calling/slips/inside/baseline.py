"""Runs the student's code on the goals: once as it stands, and then again for each edit."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import nullcontext, suppress
from typing import Any, FrozenSet, Tuple

from ...inside.answers import answer
from ...inside.timing import Stopped, time_limit
from ...inside.values import read_value
from .goals import Goal, parts_of
from .watching import Line, Watch

Wrong = FrozenSet[Tuple[int, int]]  # The parts of the answers that are wrong, by goal and place.

_MOST_WATCHED = 4  # Of the goals that fail, and of those that pass. To watch one is slow.
_COST_OF_A_CALL, _COST_OF_A_HANG = 80, 25_000  # In lines, beside those that it runs.
# Far more than any goal takes, so only an endless loop meets this.
_SECONDS_OF_A_CALL, _SECONDS_OF_A_LINE = 0.1, 5e-5


class Baseline:
    """The baseline is how the student's own code does on the goals. Small ones come first."""

    def __init__(
        self, goals: Sequence[Goal], students: Mapping[str, Any], sources: Collection[str]
    ) -> None:
        self._students = students
        self.goals: list[tuple[Goal, Any, int]] = []  # Each with its right answer, and its cost.
        self.failing: list[Watch] = []
        self.passing: list[Watch] = []
        wrong: set[tuple[int, int]] = set()
        calls, steps = {goal.request["call"] for goal in goals if goal.fails}, 0
        for goal in sorted(goals, key=lambda goal: not goal.fails):
            watches, watch = self.failing if goal.fails else self.passing, Watch(sources)
            is_watched = len(watches) < _MOST_WATCHED and goal.request["call"] in calls
            with watch.in_force() if is_watched else nullcontext():
                reply = answer(goal.request, students, lambda error, _: error)
            steps = watch.steps if is_watched else steps
            self.goals.append((goal, read_value(goal.wanted), _COST_OF_A_CALL + steps))
            parts = self._wrong_in(reply, len(self.goals) - 1)
            # The judge may allow more than a goal does, such as another value for a mask.
            if watch.is_too_dear or bool(parts) != goal.fails:
                self.goals.pop()
                continue
            wrong |= parts
            if is_watched:
                watches.append(watch)
        self.wrong: Wrong = frozenset(wrong)

    def tried_again(self, number: int) -> tuple[set[tuple[int, int]], int]:
        """Returns the wrong parts of the answer to one goal as the code is now, and the cost."""
        goal, _, cost = self.goals[number]
        reply: Any = {"is_stopped": True}
        with suppress(Stopped), time_limit(_SECONDS_OF_A_CALL + cost * _SECONDS_OF_A_LINE):
            reply = answer(goal.request, self._students, lambda error, _: error)
        return self._wrong_in(reply, number), _COST_OF_A_HANG if reply.get("is_stopped") else cost

    def suspects(self) -> Iterator[tuple[str, Line]]:
        """Yields the first line that empties an array, and those that only failing cases run."""
        for first in self.failing[:1] if self.passing else ():
            if first.emptying and all(watch.emptying != first.emptying for watch in self.passing):
                yield "empty", first.emptying
            for line in first.scopes:
                is_shared = any(line in watch.scopes for watch in self.passing)
                if not is_shared and all(line in watch.scopes for watch in self.failing):
                    yield "branch", line

    def _wrong_in(self, reply: Any, number: int) -> set[tuple[int, int]]:
        goal, wanted, _ = self.goals[number]
        parts = parts_of(goal, read_value(reply["value"]) if "value" in reply else None, wanted)
        return {(number, place) for place, is_right in enumerate(parts) if not is_right}
