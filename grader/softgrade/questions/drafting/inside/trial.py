"""Runs the solution on the cases that a template would give."""

from __future__ import annotations

import json
import time
from collections.abc import Iterator, Mapping
from itertools import islice, product
from typing import Any

import numpy as np

from ....calling.inside.loader import Loader
from ...key.inside.inputs import Inputs, Plan, ways_of
from ...key.inside.plans import basic_plans, wide_plan
from ...key.inside.records import Unusable
from ...key.inside.solution import Sample, Solution
from ...key.inside.tracing import traced
from .sketch import Sketch
from .template import Template

_SECONDS = 0.5  # For one call. A slower case would make every check slow.
_MOST_COMBINATIONS = 8


class _Divisor(int):
    """This is a whole number that notes when something is divided by it and leaves a remainder."""

    remainders: list[bool] = []  # noqa: RUF012

    def _note(self, dividend: Any) -> None:
        if isinstance(dividend, int) and self:
            self.remainders.append(bool(int(dividend) % int(self)))

    def __rfloordiv__(self, dividend: Any) -> Any:
        self._note(dividend)
        return dividend // int(self)

    def __rtruediv__(self, dividend: Any) -> Any:
        self._note(dividend)
        return dividend / int(self)


def _with_divisors(value: Any) -> Any:
    if isinstance(value, dict):
        value.update({key: _with_divisors(part) for key, part in value.items()})
    return _Divisor(value) if type(value) is int else value


class Trial:
    """A trial has the lines of one sketch, and tries templates on them."""

    def __init__(
        self, sketch: Sketch, names: Mapping[str, Any], loader: Loader, dtype: str
    ) -> None:
        self.sketch, self._dtype = sketch, dtype
        self.divides_evenly = False  # It did so in the example, and so has to in every case.
        library = sketch.style.library
        request = {"libraries": sorted({"numpy", library}), "array": library, "dtype": dtype}
        request["call"] = "\n".join([*self._checked_lines(), f"[{', '.join(sketch.answers)}, ()]"])
        question = {"request": request, "seconds": _SECONDS, "answers": ()}
        self.solution = Solution(question, {**names, "_with_divisors": _with_divisors}, loader)

    def needs(self, line: str, template: Template) -> bool:
        """Returns whether the answer is another without one of the lines."""
        lines = self.solution.question["request"]["call"].split("\n")
        call = "\n".join(other for other in lines if other != line)
        return bool(self.first_answer(template, call=call) != self.first_answer(template))

    def _checked_lines(self) -> Iterator[str]:
        """Yields the lines, with a check of each input that must have the shape of something."""
        for place, line in enumerate(self.sketch.lines):
            for name, follower in self.sketch.followers.items():
                if follower.line == place:
                    yield f"assert np.shape({name}) == tuple(({follower.leader}).shape)"
            yield line

    def question(self, template: Template) -> dict[str, Any]:
        """Returns what `Inputs` needs to draw the template's cases."""
        expressions, stored = template.written()
        texts = " ".join(text for written in expressions.values() for text in ways_of(written))
        letters = [letter for letter in template.letters[: len(template.free)] if letter in texts]
        inputs, recorded = list(expressions.items()), json.dumps([stored])
        return {"inputs": inputs, "recorded": recorded, "dtype": self._dtype, "sizes": letters}

    def samples(self, template: Template) -> Iterator[Sample]:
        """Yields the solution's answers on trial cases. Raises `Unusable` where it has none."""
        question = self.question(template)
        plans = [*basic_plans(question["sizes"]), wide_plan(question["sizes"])]
        choices = Inputs(question, plans[0], 0).choices
        picks = (dict(zip(choices, numbers)) for numbers in product(*map(range, choices.values())))
        singles = [{id: n} for id, count in choices.items() for n in range(1, count)]
        mixed = [
            *singles,
            *islice((p for p in picks if sum(map(bool, p.values())) > 1), _MOST_COMBINATIONS),
        ]
        plans += [plan._replace(picks=one) for one in mixed for plan in plans[:2]]
        _Divisor.remainders.clear()
        for plan in plans:
            yield self._sample(question, plan)
            if self.divides_evenly and any(_Divisor.remainders):
                raise Unusable("a size does not divide evenly, as it did in the example")

    def _sample(self, question: Mapping[str, Any], plan: Plan, **request: Any) -> Sample:
        inputs = Inputs(question, plan, 0).values
        setup = "\n".join(f"{name} = _with_divisors({name})" for name in inputs)
        sample = self.solution.sample("basic", inputs, **{"setup": setup, "stream": 1, **request})
        if any(
            np.isnan(leaf).any() for leaf in sample.leaves.values() if not isinstance(leaf, str)
        ):
            raise Unusable("the solution gives nan")
        return sample

    def start_from(self, template: Template) -> None:
        """Raises `Unusable` unless the template holds, and notes how its divisions come out."""
        self.divides_evenly = False
        list(self.samples(template))
        self.divides_evenly = not any(_Divisor.remainders)

    def holds(self, template: Template, deadline: float) -> bool:
        """Returns whether the solution answers every trial case."""
        try:
            return all(time.process_time() < deadline for _ in self.samples(template))
        except Unusable:
            return False

    def first_answer(self, template: Template, **request: Any) -> Any:
        """Returns the encoded answer to the first case, or None if there is none."""
        try:
            question = self.question(template)
            return self._sample(question, basic_plans(question["sizes"])[0], **request).encoded
        except Unusable:
            return None

    def coverage(self, template: Template) -> tuple[set[tuple[str, int]], set[tuple[str, int]]]:
        """Returns the lines that the trial cases run, and the starts of their functions."""
        traces = [traced(self.solution, sample.inputs) for sample in self.samples(template)]
        starts = {(c.co_filename, c.co_firstlineno) for trace in traces for c in trace.variables}
        return {line for trace in traces for line in trace.lines}, starts
