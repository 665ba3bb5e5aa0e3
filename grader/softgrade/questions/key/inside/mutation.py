"""Tries the near misses on a question's cases, and looks for cases that notice those that pass."""

from __future__ import annotations

import linecache
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from ....calling.inside.edits import Editor, Mutant
from ....calling.inside.values import read_value
from ...comparing.inside.comparisons import assess
from ...comparing.inside.right_answer import RightAnswer
from ...comparing.inside.rule import signature
from .cases import Cases, ChosenCase
from .inputs import Plan
from .near_misses import Slip, slips
from .plans import spare_plans
from .records import Behaviour, Case, PlacedNearMiss, Unusable
from .solution import Solution
from .tracing import Trace, public_variables

_MOST_SOUGHT, _MOST_FOUND = 30, 12  # Near misses for which a case is sought, and cases added.
_MOST_SPARES = 80
_MARGIN = 3  # Tolerances by which a case that is sought has to tell, so that every seed agrees.
_COSTLY_STEPS = 5000  # A case that runs more lines is only put to what no other has noticed.
_PATIENCE = 12  # Times a student's limit, for all of a question's near misses.


class Mutation:
    """A mutation is the near misses of one question."""

    def __init__(self, solution: Solution, editor: Editor, chosen: Sequence[ChosenCase]) -> None:
        self._solution, self._chosen = solution, chosen
        self._deadline: float = time.process_time() + _PATIENCE * solution.question["seconds"]
        ordinary = [pick for pick in chosen if not pick.case.extreme]
        variables = public_variables(
            [chosen.trace for chosen in ordinary], [chosen.case.sizes for chosen in ordinary]
        )
        found = slips(editor.sites, variables)
        mutants = ((slip, editor.mutant(slip.edits)) for slip in found)
        self._mutants = [(slip, mutant) for slip, mutant in mutants if mutant]
        self._behaviours: dict[tuple[Mutant, int], Behaviour] = {}
        self._endless: set[Mutant] = set()

    def added_cases(self, cases: Cases) -> Iterator[ChosenCase]:
        """Adds fair cases that notice the near misses which pass so far, and yields each."""
        before = len(cases.chosen)
        passing = [
            (slip, mutant)
            for slip, mutant in self._mutants
            if slip.near_miss.is_counted and slip.matters and not self._is_noticed(slip, mutant)
        ][:_MOST_SOUGHT]
        for _, plan in zip(range(_MOST_SPARES), spare_plans(cases.first, cases.inputs)):
            if not passing or self._is_late() or len(cases.chosen) - before == _MOST_FOUND:
                break
            with suppress(Unusable):
                if self._tells(cases, plan, passing) and cases.add(plan):
                    yield cases.chosen[-1]
                    passing = [pair for pair in passing if not self._is_noticed(*pair)]

    def tried(self) -> Iterator[PlacedNearMiss]:
        """Yields each near miss that a case notices, or that the instructor should know of."""
        for number, (slip, mutant) in enumerate(self._mutants):
            behaviours = list(self._recorded(slip, mutant))
            if self._is_late():
                return
            is_counted = slip.near_miss.is_counted
            if (
                self._is_noticed(slip, mutant)
                if is_counted
                else any(behaviour.wrong for behaviour in behaviours)
            ):
                near_miss = replace(slip.near_miss, behaviours=behaviours)
            elif is_counted and slip.matters:
                near_miss = slip.near_miss
            else:
                continue
            site = slip.edits[0].site
            source, node = site.code.co_filename, site.node
            earlier = (other for other, _ in self._mutants[:number])
            way = sum(other.edits[0].site.node is node for other in earlier)
            id = f"{source} {node.lineno} {node.col_offset} {node.end_col_offset} {way}"
            text = linecache.getline(source, node.lineno).strip()
            yield PlacedNearMiss(near_miss, id, source, node.lineno, text)

    def is_steady(self, seeded: Case) -> bool:
        """Returns whether each near miss that passes a check's fixed cases passes this one too.

        Otherwise the seed would decide that check for a student who has made such a slip.
        """
        self._deadline = time.process_time() + self._solution.question["seconds"]
        checks, answer = ("basic", seeded.check), seeded.answers[0]
        fixed = [place for place, pick in enumerate(self._chosen) if pick.case.check in checks]
        strict = RightAnswer(answer.encoded, [one.times(1 / _MARGIN) for one in answer.standards])
        longest = max((pick.trace for pick in self._chosen), key=lambda trace: trace.steps)
        return not any(
            self._run(mutant, replace(seeded, answers=[strict]), longest).fails
            for slip, mutant in self._mutants
            if not any(self._behaviour(slip, mutant, place).fails for place in fixed)
        )

    def _is_late(self) -> bool:
        return time.process_time() > self._deadline

    def _is_noticed(self, slip: Slip, mutant: Mutant) -> bool:
        scored = (place for place, chosen in enumerate(self._chosen) if chosen.case.check)
        return any(self._behaviour(slip, mutant, place).fails for place in scored)

    def _recorded(self, slip: Slip, mutant: Mutant) -> Iterator[Behaviour]:
        """Yields the behaviour on every ordinary case, and on the others if they are needed."""
        is_noticed = False
        for place, (_, case, trace) in enumerate(self._chosen):
            is_optional = is_noticed or not slip.near_miss.is_counted
            if not (is_optional and place and (case.extreme or trace.steps > _COSTLY_STEPS)):
                yield (behaviour := self._behaviour(slip, mutant, place))
                is_noticed |= behaviour.fails and case.check in ("basic", "shapes")
                if behaviour.raises and not place:  # It explains nothing.
                    return

    def _behaviour(self, slip: Slip, mutant: Mutant, place: int) -> Behaviour:
        if (mutant, place) not in self._behaviours:
            _, case, trace = self._chosen[place]
            found = Behaviour(place)
            if _is_run(slip, trace):
                found = self._run(mutant, case, trace)._replace(case=place)
            self._behaviours[mutant, place] = found
        return self._behaviours[mutant, place]

    def _tells(self, cases: Cases, plan: Plan, passing: list[tuple[Slip, Mutant]]) -> bool:
        """Returns whether the planned case plainly notices one of these near misses."""
        sample = cases.sample(plan)
        trace, answer = cases.trace(sample), cases.fairness.unchecked_answer(sample)
        lenient = RightAnswer(
            answer.encoded, [standard.times(_MARGIN) for standard in answer.standards]
        )
        case = Case(plan.check, False, {}, None, dict(sample.inputs), [], [lenient])
        return any(
            _is_run(slip, trace) and self._run(mutant, case, trace).fails
            for slip, mutant in passing
        )

    def _run(self, mutant: Mutant, case: Case, trace: Trace) -> Behaviour:
        if mutant in self._endless or self._is_late():
            return Behaviour(0, raises=mutant in self._endless)
        # A line takes some microseconds, so only a loop that the edit made endless meets this.
        steps, answer = trace.steps * case.request.get("draws", 1), case.answers[0]
        seconds = min(self._solution.question["seconds"], 0.5 + steps * 1e-4)
        with mutant.in_force():
            reply = self._solution.reply(case.inputs, seconds, **case.request)
        if reply.get("is_stopped"):
            self._endless.add(mutant)
        if "raised" in reply:
            return Behaviour(0, raises=True)
        if reply["value"] == answer.encoded:
            return Behaviour(0)
        found = assess(read_value(reply["value"]), answer, case.inputs)
        wrong = tuple(signature(got) if p in found.wrong else None for p, got in found.got.items())
        return Behaviour(0, wrong=wrong if any(wrong) else ())


def _is_run(slip: Slip, trace: Trace) -> bool:
    return any(not edit.site.lines.isdisjoint(trace.lines) for edit in slip.edits)
