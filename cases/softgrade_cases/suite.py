"""The checks and cases that one configuration and seed ask for."""

import hashlib
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count, islice

from softgrade_cases.check import Case, Check, Role
from softgrade_cases.core import CORE
from softgrade_cases.extras import EXTRA
from softgrade_cases.seeded import Dice
from softgrade_reference.protocol import Script, as_text, questions
from softgrade_reference.verdict import Rule

INSTRUCTOR = Check("instructor-cases", "The course's own cases pass", 10, (), "instructor")
CHECKS = {check.id: check for check in (*CORE, *EXTRA, INSTRUCTOR)}


@dataclass(frozen=True)
class Suite:
    checks: Mapping[str, Check]
    cases: Sequence[Case]
    decimals: int

    def rule(self, check: str) -> Rule:
        return Rule(self.decimals, self.checks[check].precise)

    @cached_property
    def digest(self) -> str:
        weights = [(check.id, float(check.weight)) for check in self.checks.values()]
        scripts = [(case.check, as_text(case.script)) for case in self.cases]
        return hashlib.sha256(repr((self.decimals, weights, scripts)).encode()).hexdigest()


def build_suite(
    seed: int,
    decimals: int,
    extras: Sequence[str] = (),
    weights: Sequence[tuple[str, float]] = (),
    own_scripts: Sequence[tuple[str, Script]] = (),
) -> Suite:
    """A check whose weight is 0 is left out."""
    wanted = [check for check in (*CORE, *EXTRA) if check.extra in ("", *extras)]
    if own_scripts:
        asked = {question.query for _, script in own_scripts for question in questions(script)}
        wanted.append(replace(INSTRUCTOR, needs=tuple(sorted(asked))))
    weighted = (
        replace(check, weight=dict(weights).get(check.id, check.weight)) for check in wanted
    )
    checks = {check.id: check for check in weighted if check.weight}
    cases = [case for check in checks.values() for case in _cases(check, seed, decimals)]
    if INSTRUCTOR.id in checks:
        cases += [Case(INSTRUCTOR.id, name, script) for name, script in own_scripts]
    return Suite(checks, cases, decimals)


def _cases(check: Check, seed: int, decimals: int) -> Iterator[Case]:
    for number, script in enumerate(check.fixed, start=1):
        if check.role is Role.SIMPLEST and number == 1:
            script *= 2  # So that a program which answers once and exits fails it.
        if _can_be_rounded(script, decimals):
            yield Case(check.id, f"{check.id}-{number:02}", script)
    if check.draw:
        dice, rule = Dice(f"{seed} {check.id}"), Rule(decimals)
        drawn = (check.draw(dice) for _ in count())
        fair = (script for script in drawn if all(map(rule.is_clear_of_ties, questions(script))))
        for number, script in enumerate(islice(fair, check.draws), start=1):
            yield Case(check.id, f"{check.id}-seeded-{number}", script, seeded=True)


def _can_be_rounded(script: Script, decimals: int) -> bool:
    """Whether rounding by way of x * 10^decimals is safe. Only beyond 8 decimals is it not."""
    spreads = (max(each.values) - min(each.values) for each in script if each.values)
    return all(math.isfinite(spread * 10.0**decimals) for spread in spreads)
