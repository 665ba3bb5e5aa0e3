"""Runs the solution on a question's cases, keeps those that are fair, and tries near misses."""

from __future__ import annotations

import json
import random
import statistics
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, Callable

from ...calling.inside.answers import answer
from ...calling.inside.loader import Loader, time_limit
from ...calling.inside.values import MOST_SENT, Array, packed, read_value, unpacked
from . import rule
from .inputs import Inputs, Plan, Unusable, np
from .near_misses import near_misses
from .plans import basic_plans, further_plans

# How far inputs are nudged, and how much of the tolerance the answer may then move. float32's
# own rounding is about 1% of the tolerance, so it needs more room.
_NUDGES = {"float64": (2.0**-51, 0.01), "float32": (2.0**-23, 0.1)}
_MOST_NEAR_MISSES = 150
Case = Any  # As it is stored in the key.


def serve(
    loader: Loader, orders: Mapping[str, Any], questions: list[Any], send: Callable[[Any], None]
) -> None:
    """Sends a question's cases, and then each near miss, since one of those may end the run."""
    everything, skipped, _ = orders["loading"]  # Its statements get no more time than a student's.
    students = loader.load(everything, skipped, questions[0]["seconds"] / 2)
    for question in questions:
        solution = Solution(question, students, loader)
        try:
            cases = solution.cases(0)
            seeded = solution.cases(question["seed"]) if question["seed"] else []
        except Unusable as error:
            send({"error": str(error)})
            continue
        send({"cases": cases + seeded})
        for each in solution.near_misses(cases):
            send(each)


class Solution:
    """The instructor's solution, loaded so that it can be called and changed."""

    def __init__(self, question: Any, students: Mapping[str, Any], loader: Loader) -> None:
        self._question, self._students, self._loader = question, students, loader
        self._slowest = 0.0

    def call(self, inputs: Mapping[str, Any], seconds: float = 0, watch: bool = False) -> Any:
        request = {**self._question["request"], "inputs": inputs, "watched": [*inputs] * watch}
        with time_limit(seconds or self._question["seconds"]):
            return answer(request, self._students, self._loader.cause_of)

    def cases(self, seed: int) -> list[Case]:
        plans = basic_plans(self._question["sizes"])
        first = Inputs(self._question, plans[0], seed)
        # Whole numbers, as argmax gives, would stay the same under a seed's small changes.
        if all(v == round(v) for v in _values(self._ordinary(plans[0], seed))):
            plans[1:] = [each._replace(is_free=True) for each in plans[1:]]
        cases = [self._ordinary(plan, seed) for plan in plans]
        usual = _usual_scales(cases, self._question["dtype"])
        self._require_the_same_again(cases[0], usual)
        seen = {json.dumps(each["inputs"]) for each in cases}
        for plan in further_plans(plans[0], first):
            with suppress(Unusable):
                inputs = Inputs(self._question, plan, seed).values
                if (text := json.dumps(inputs)) not in seen and (plan.check or not seed):
                    seen.add(text)
                    cases.append(self._case(plan, seed, inputs))
        fair = [case for case in cases if self._is_fair(case, usual)]
        if not any(case["check"] == "basic" for case in fair):
            raise Unusable(
                "the solution's answers change with the last digit of its ordinary inputs, as at "
                "a tie or a kink, so no case would be fair"
            )
        return fair

    def _ordinary(self, plan: Plan, seed: int) -> Case:
        inputs = Inputs(self._question, plan, seed).values
        try:
            return self._case(plan, seed, inputs)
        except Unusable as error:
            sizes = ", ".join(f"{letter} = {size}" for letter, size in plan.sizes.items())
            raise Unusable(f"on an ordinary case{f' ({sizes})' * bool(sizes)}, {error}") from None

    def _case(self, plan: Plan, seed: int, inputs: Mapping[str, Any]) -> Case:
        started, reply = time.process_time(), self.call(inputs, watch=True)
        if reply.get("missing"):
            raise Unusable(f"the solution has no {reply['missing']}, and no input has that name")
        if reply.get("raised", "").startswith("Stopped"):
            raise Unusable(f"the solution takes over {self._question['seconds']:g} s")
        if "raised" in reply:
            raise Unusable(f"the solution raises:\n{reply['traceback']}")
        self._slowest = max(self._slowest, time.process_time() - started)
        own = rule.leaves(read_value(reply["value"])).values()
        arrays = [leaf for leaf in own if isinstance(leaf, Array)]
        others = [leaf for leaf in own if isinstance(leaf, str)]
        if not arrays or any(each.startswith("a ") for each in others):
            instead = max(others, key=lambda each: each.startswith("a "), default="nothing")
            raise Unusable(f"the answer holds {instead}; say in `answers` what to compare")
        if not all(each.is_whole for each in arrays):
            raise Unusable(f"the answer is over the limit of {MOST_SENT:,} values")
        if not any(each.values for each in arrays):
            raise Unusable("the answer is empty")
        if not all(rule.is_finite(each.values) for each in arrays):
            raise Unusable("the solution gives nan or inf")
        return {
            "check": plan.check,
            "is_seeded": bool(seed),
            "sizes": plan.sizes,
            "extreme": plan.extreme and [plan.extreme[0].partition(" ")[0], plan.extreme[1]],
            "inputs": inputs,
            "answer": reply["value"],
            "changed": reply["changed"],
        }

    def _require_the_same_again(self, case: Case, usual: Mapping[str, float]) -> None:
        self._set_tolerances(case, usual)
        for seed in range(3):
            for generator in (random, np.random):
                generator.seed(seed)
            if "torch" in sys.modules:
                sys.modules["torch"].manual_seed(seed)
            if self._behaviour(case, self.call(case["inputs"]), share=0.1) != 0:
                raise Unusable(
                    "the solution is random, or remembers earlier calls: the same inputs gave "
                    "another answer. Make what is random an input, or seed it in the call"
                )

    def _set_tolerances(self, case: Case, usual: Mapping[str, float]) -> None:
        unit = 0.5 * 10.0 ** -self._question["decimals"]
        case["tolerances"] = [
            float(f"{unit * (max(_scale(leaf), usual.get(path, 0)) or 1):.6g}")
            for path, leaf in rule.leaves(read_value(case["answer"])).items()
        ]

    def _is_fair(self, case: Case, usual: Mapping[str, float]) -> bool:
        """Whether the answer stays put under a few roundoffs, as at no tie, kink or pole."""
        self._set_tolerances(case, usual)
        size, share = _NUDGES[self._question["dtype"]]
        nudged = (_nudged(case["inputs"], way * size) for way in (1, -1))
        return all(self._behaviour(case, self.call(each), share) == 0 for each in nudged)

    def _behaviour(self, case: Case, reply: Any, share: float = 1) -> Any:
        """Gives 0 for a right answer, 1 for an exception, and else the wrong parts' signatures."""
        if "raised" in reply:
            return 1
        wanted = read_value(case["answer"])
        got = rule.aligned(read_value(reply["value"]), wanted)
        parts = zip(got, rule.leaves(wanted).values(), case["tolerances"])
        found = [
            0 if rule.is_right(a, b, share * most) else rule.signature(a) for a, b, most in parts
        ]
        return found if any(found) else 0

    def near_misses(self, cases: list[Case]) -> Iterator[Any]:
        """Gives each small change of the solution, with how it behaves on the cases."""
        scored = [(place, case) for place, case in enumerate(cases) if case["check"]]
        samples = [case["inputs"] for _, case in scored if case["check"] != "extreme"]
        changes = near_misses(self._question["request"], samples, self._students, self._loader)
        seconds = max(0.25, 20 * self._slowest)
        for _, change in zip(range(_MOST_NEAR_MISSES), changes):
            found: dict[int, Any] = {}
            for place, case in scored:
                # Once ordinary cases show it, the costly ones have little to add.
                is_costly = case["check"] == "extreme" or max([0, *case["sizes"].values()]) > 64
                if not (found.get(0) and is_costly):
                    reply = self.call(case["inputs"], seconds)
                    found[place] = self._behaviour(case, reply)
                    if found[0] == 1 or reply.get("raised", "").startswith("Stopped"):
                        break
            yield {**change, "behaviour": list(found.items())}
        changes.close()


def _values(case: Case) -> list[float]:
    own = rule.leaves(read_value(case["answer"])).values()
    return [value for leaf in own if isinstance(leaf, Array) for value in leaf.values]


def _scale(leaf: rule.Leaf) -> float:
    return rule.largest(leaf.values) if isinstance(leaf, Array) else 0


def _usual_scales(cases: list[Case], dtype: str) -> dict[str, float]:
    """Gives each answer's. One that is only rounding error, and 0 on paper, takes the largest."""
    seen: dict[str, list[float]] = {}
    for case in cases:
        for path, leaf in rule.leaves(read_value(case["answer"])).items():
            seen.setdefault(path, []).append(_scale(leaf))
    noise = 100 * _NUDGES[dtype][0]
    usual = {p: statistics.median([s for s in own if s > noise] or [0]) for p, own in seen.items()}
    return {path: scale or max(usual.values()) or 1 for path, scale in usual.items()}


def _nudged(data: Any, size: float) -> Any:
    """Moves each value of each real array by another amount. One-hot rows are left alone."""
    if not isinstance(data, dict):
        return data
    if isinstance(data.get("data"), str) and "shape" in data:
        values = np.array(unpacked(data["data"]))
        if "float" not in data["dtype"] or np.isin(values, (-1, 0, 1)).all():
            return data
        steps = np.random.RandomState(len(values)).permutation(len(values)) % 5 - 2.0
        steps[steps == 0] = 3
        return {**data, "data": packed((values * (1 + size * steps)).tolist())}
    if isinstance(data.get("parts"), list):
        return {**data, "parts": [_nudged(each, size) for each in data["parts"]]}
    return {name: _nudged(each, size) for name, each in data.items()}
