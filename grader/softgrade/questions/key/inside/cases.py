"""Chooses a question's cases: draws those that are planned, and keeps the fair ones."""

from __future__ import annotations

import json
import random
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from ....calling.inside.edits import Editor
from ....calling.inside.libraries import LIBRARIES
from ....calling.inside.values import read_value
from .fairness import Fairness
from .inputs import Inputs, Plan, flat_inputs
from .lists import of_mixed_scales
from .plans import (
    basic_plans,
    explaining_plans,
    extreme_plans,
    secret_plans,
    shape_plans,
    wide_plan,
)
from .records import Case, DroppedCase, Extreme, Flaw, Unusable
from .solution import Sample, Solution
from .tracing import Trace, traced

_DRAWS = {"basic": 40, "shapes": 6}  # How often a case is drawn before it is given up.
_FEW_VALUES = 5
_SPARE_SEEDS = 5
_CHANCE_FLAWS = (
    Flaw.UNSTABLE,
    Flaw.GUARD,
    Flaw.STOP,
    Flaw.TIE,
    Flaw.NOT_FINITE,
)  # Another draw may do.


class ChosenCase(NamedTuple):
    """This is a fair case, with how it was drawn and what the solution did on it."""

    plan: Plan
    case: Case
    trace: Trace


def editor_for(solution: Solution, traces: Iterable[Trace]) -> Editor:
    """Returns an editor of the functions that ran. The one that is asked about comes first."""
    codes = list(dict.fromkeys(code for trace in traces for code in trace.variables))
    subject = solution.question["subject"].rpartition(".")[2]
    return Editor(solution.loader, sorted(codes, key=lambda code: code.co_name != subject))


def lines_run_by(chosen: Iterable[ChosenCase]) -> list[tuple[str, int]]:
    """Returns the lines of the solution that the scored cases run."""
    return sorted({line for pick in chosen if pick.case.check for line in pick.trace.lines})


def on_an_ordinary_case(plan: Plan, error: Unusable) -> Unusable:
    """Returns the refusal of a whole question, for what went wrong on one of its first cases."""
    sizes = ", ".join(f"{letter} = {size}" for letter, size in plan.sizes.items())
    return Unusable(f"on an ordinary case{f' ({sizes})' if sizes else ''}, {error}")


class Cases:
    """These are the fixed cases of one question.

    Making it raises `Unusable` if there can be none.
    """

    def __init__(self, solution: Solution) -> None:
        self._solution, self._question = solution, solution.question
        self._samples: dict[str, Sample] = {}
        self._traces: dict[int, Trace] = {}
        self._seen: set[str] = set()
        self.chosen: list[ChosenCase] = []
        self.dropped: list[DroppedCase] = []
        self.has_strict_ties = False
        basics = basic_plans(self._question["sizes"])
        self.inputs = Inputs(self._question, basics[0], 0)
        samples = self._ordinary_samples(basics)
        if mixed := of_mixed_scales([sample.leaves for sample in samples]):
            solution.taken_apart, self._samples = mixed, {}
            samples = self._ordinary_samples(basics)
        self.editor = editor_for(solution, map(self.trace, samples))
        self.fairness = Fairness(solution, self.editor, samples)
        self._require_the_same_again(samples[0])
        self._add_basics([*basics, wide_plan(self._question["sizes"])])
        self.first = self.chosen[0].plan
        for plans in (shape_plans, extreme_plans, explaining_plans):
            for plan in plans(self.first, self.inputs):
                self._add_or_drop(plan)
        self._let_basics_differ()
        if not any(chosen.case.check == "shapes" for chosen in self.chosen):
            # The check is there even where nothing varies, since a surplus axis costs it alone.
            self._seen.clear()
            self._add_or_drop(self.first._replace(check="shapes", draw=self.first.draw + 5))

    def _ordinary_samples(self, basics: Sequence[Plan]) -> list[Sample]:
        samples = list(map(self._required_sample, basics))
        for plan in shape_plans(basics[0], self.inputs):
            with suppress(Unusable):
                samples.append(self.sample(plan))
        return samples

    def sample(self, plan: Plan, seed: int = 0) -> Sample:
        """Returns what the solution makes of the planned case."""
        if (text := repr((plan, seed))) not in self._samples:
            inputs = Inputs(self._question, plan, seed).values
            self._samples[text] = self._solution.sample(plan.check, inputs)
        return self._samples[text]

    def trace(self, sample: Sample) -> Trace:
        """Returns what a debugger sees of a sample's call."""
        if id(sample) not in self._traces:
            self._traces[id(sample)] = traced(self._solution, sample.inputs)
        return self._traces[id(sample)]

    def add(self, plan: Plan) -> bool:
        """Adds the case unless it is there already. Raises `Unusable` if it is unfair."""
        if json.dumps(self.sample(plan).inputs) in self._seen:
            return False
        plan, sample, case = self._fair_draw(plan, 0)
        self._seen.add(json.dumps(sample.inputs))
        self.chosen.append(ChosenCase(plan, case, self.trace(sample)))
        return True

    def seeded(self, chosen: Iterable[ChosenCase], seed: int) -> Iterator[Case]:
        """Yields a twin of each case that earns points, unless the seed makes it unfair."""
        for plan, case, _ in chosen if seed else ():
            with suppress(Unusable):
                if plan.check and (twin := self._fair_draw(plan, seed)[2]).inputs != case.inputs:
                    yield twin

    def secret_plans(self, seed: int) -> Iterator[Plan]:
        """Yields the cases that have nothing in common with a public one."""
        arrays = self.sample(self.first).leaves.values()
        # An answer of a few values, such as a count, is guessed more often.
        is_small = sum(getattr(array, "size", 1) for array in arrays) <= _FEW_VALUES
        return secret_plans(self.first, self.inputs, seed, 12 if is_small else 4)

    def secret(self, seed: int) -> Iterator[Case]:
        """Yields those of the secret cases that are fair. There are none without a seed."""
        for plan in self.secret_plans(seed) if seed else ():
            with suppress(Unusable):
                yield self._fair_draw(plan, seed)[2]

    def substitutes(self, check: str, seed: int) -> Iterator[Case]:
        """Yields more secret cases for a check, with other sizes and values."""
        for other in range(seed + 1, seed + 1 + _SPARE_SEEDS):
            for plan in (plan for plan in self.secret_plans(other) if plan.check == check):
                with suppress(Unusable):
                    yield self._fair_draw(plan, other)[2]

    def is_pinned_by_a_seed(self) -> bool:
        """Returns whether the solution draws random numbers, which students may draw in another
        order.
        """
        case = self.chosen[0].case
        reply = self._solution.reply(case.inputs, stream=1, mixes_seeds=True)
        if not reply.get("has_seeded"):
            return False
        return not self.fairness.agrees(read_value(reply["value"]), case.answers[0], 1)

    def _fair_draw(self, plan: Plan, seed: int) -> tuple[Plan, Sample, Case]:
        """Draws the case until it is fair, and raises what was wrong with the first draw."""
        errors: list[Unusable] = []
        for attempt in range(_DRAWS.get(plan.check, 1)):
            drawn = plan._replace(draw=plan.draw + 10 * attempt)
            try:
                sample = self.sample(drawn, seed)
                answers = [self.fairness.answer(sample, is_seeded=bool(seed))]
            except Unusable as error:
                errors.append(error)
                if error.flaw not in _CHANCE_FLAWS:
                    break
            else:
                extreme = plan.extreme and Extreme(plan.extreme[0].split()[0], plan.extreme[1])
                facts = plan.check, bool(seed), dict(plan.sizes), extreme, dict(sample.inputs)
                return drawn, sample, Case(*facts, sample.changed, answers)
        raise errors[0]

    def _add_or_drop(self, plan: Plan) -> Unusable | None:
        try:
            self.add(plan)
        except Unusable as error:
            if plan.check:
                self.dropped.append(
                    DroppedCase(error.flaw, plan.check, self._when(plan), str(error))
                )
            return error
        return None

    def _add_basics(self, plans: Sequence[Plan]) -> None:
        errors = list(filter(None, map(self._add_or_drop, plans)))
        if self.chosen:
            return
        if errors[0].flaw is Flaw.TIE:  # Inputs that always tie are meant to.
            self.fairness.take_as_the_tasks(Flaw.TIE)
            self.has_strict_ties, self.dropped = True, []
            self._add_basics(plans)
            return
        advice = ""
        if errors[0].flaw is Flaw.SIGN and not self._question["up_to_sign"]:
            advice = ". Give the question up_to_sign = true, so that either sign is right"
        raise Unusable(f"no ordinary case is fair: {errors[0]}{advice}", errors[0].flaw)

    def _let_basics_differ(self) -> None:
        """Makes one more case a basic one, if a constant would be right on all that there are."""
        usual = self.chosen[0].case.answers[0].encoded
        for place, (plan, case, trace) in enumerate(self.chosen):
            if plan.check in ("basic", "shapes") and case.answers[0].encoded != usual:
                case.check = "basic"
                self.chosen[place] = ChosenCase(plan._replace(check="basic"), case, trace)
                return

    def _required_sample(self, plan: Plan) -> Sample:
        Inputs(self._question, plan, 0)  # An input that fails is no fault of the solution's.
        try:
            return self.sample(plan)
        except Unusable as error:
            raise on_an_ordinary_case(plan, error) from None

    def _require_the_same_again(self, sample: Sample) -> None:
        try:
            answer = self.fairness.unchecked_answer(sample)
        except Unusable:
            return  # Drawing the case again decides whether the question can be asked.
        for seed in range(3):
            random.seed(seed)
            for library in LIBRARIES.values():
                library.seed(seed)
            if not self.fairness.agrees(self._solution.value(sample.inputs), answer, 0.1):
                raise Unusable(
                    "the solution is random, or remembers earlier calls: the same inputs gave "
                    "another answer. If it is meant to be random, give the question random = true"
                )

    def _when(self, plan: Plan) -> str:
        usual: dict[str, Any] = {**basic_plans(list(plan.sizes))[0].sizes}
        usual.update(flat_inputs(self.inputs.values))
        facts: dict[str, Any] = dict(plan.sizes)
        with suppress(Unusable):
            facts.update(flat_inputs(Inputs(self._question, plan, 0).values))
        return " and ".join(
            f"{name} is {value!r}"
            for name, value in facts.items()
            if not isinstance(value, (dict, np.ndarray)) and value != usual.get(name)
        )
