"""Builds the checks and cases that one configuration and seed ask for."""

import hashlib
import json
import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import count, islice
from typing import Self

from softgrade_cases.check import Case, Check, Role
from softgrade_cases.core import CORE
from softgrade_cases.extras import EXTRA
from softgrade_cases.form import Form
from softgrade_cases.seeded import Dice
from softgrade_reference.floats import FLOAT64
from softgrade_reference.protocol import Script, as_text, problems
from softgrade_reference.verdict import Rule

INSTRUCTOR = Check("instructor-cases", "The course's own cases pass", 10, (), "instructor")
_MOST_DRAWS = 1000  # For a check. A form may admit none of them.


@cache
def every_check() -> dict[str, Check]:
    """Returns every check that any config can have, by id."""
    from softgrade_cases.functions import only_for_functions

    return {check.id: check for check in (*CORE, *EXTRA, *only_for_functions(), INSTRUCTOR)}


@dataclass(frozen=True)
class Suite:
    """A suite is the checks of one config, with their cases."""

    checks: Mapping[str, Check]
    cases: Sequence[Case]
    decimals: int
    form: Form | None = None  # None: for a program.

    def rule(self, check: str = "") -> Rule:
        """Returns the verdict rule, which is stricter for a check of precision."""
        precise = check in self.checks and self.checks[check].precise
        return Rule(self.decimals, precise, self.form.floats if self.form else FLOAT64)

    def admits(self, script: Script) -> bool:
        """Returns whether a script is fair in the suite's form."""
        return not self.form or self.form.admits(script)

    def without_seeded_cases(self) -> Self:
        """Returns the suite with only the cases that are the same for every seed."""
        return replace(self, cases=[case for case in self.cases if not case.seeded])

    def shared(self, ways: Mapping[str, int]) -> Self:
        """Divides each check's points by the number of suites that have it."""
        checks = {id: replace(c, weight=c.weight / ways[id]) for id, c in self.checks.items()}
        return replace(self, checks=checks)

    def weighted(self, weights: Mapping[str, float], advised: Collection[str]) -> Self:
        """Gives a check other points. A check that has none is left out, unless it is advice."""
        checks = {
            id: replace(check, weight=weights[id])
            for id, check in self.checks.items()
            if weights[id] or check.is_advice or id in advised
        }
        return replace(
            self, checks=checks, cases=[case for case in self.cases if case.check in checks]
        )

    @cached_property
    def digest(self) -> str:
        """Returns a digest of the points, and of every case with its batches."""
        weights = [(check.id, float(check.weight)) for check in self.checks.values()]
        cases = [
            (case.check, as_text(case.script), [line.batch for line in case.script])
            for case in self.cases
        ]
        return hashlib.sha256(json.dumps([self.decimals, weights, cases]).encode()).hexdigest()


def build_suite(
    seed: int,
    decimals: int,
    extras: Sequence[str] = (),
    weights: Sequence[tuple[str, float]] = (),
    instructor_scripts: Sequence[tuple[str, Script]] = (),
    form: Form | None = None,
) -> Suite:
    """Builds the suite for a config.

    A check is left out if it has no case, or no weight and is not advice.
    """
    wanted = [check for check in (*CORE, *EXTRA) if check.extra in ("", *extras)]
    if form:
        from softgrade_cases.functions import checks_for

        wanted = checks_for(form, extras)
        instructor_scripts = [
            (name, s) for name, script in instructor_scripts if (s := form.adapted(script))
        ]
    asked = {problem.query for _, script in instructor_scripts for problem in problems(script)}
    wanted.append(replace(INSTRUCTOR, needs=tuple(sorted(asked))))
    checks, cases = {}, []
    for check in wanted:
        weight = dict(weights).get(check.id, check.weight)
        its_cases = [
            Case(check.id, *named) for named in instructor_scripts if check.id == INSTRUCTOR.id
        ]
        if (weight or check.is_advice) and (
            its_cases := its_cases or [*_cases(check, seed, decimals, form)]
        ):
            # Advice is given on whatever works, so it waits for nothing.
            checks[check.id] = replace(check, weight=weight, needs=check.needs if weight else ())
            cases += its_cases
    return Suite(checks, cases, decimals, form)


def _cases(check: Check, seed: int, decimals: int, form: Form | None) -> Iterator[Case]:
    def adapted(script: Script) -> Script:
        return form.adapted(script) if form else script

    fixed = [(n, s) for n, script in enumerate(check.fixed, start=1) if (s := adapted(script))]
    for number, script in fixed:
        if check.role is Role.SIMPLEST and number == 1:
            script *= 2  # So that a program which answers once and exits fails it.
        if _can_be_rounded(script, decimals):
            yield Case(check.id, f"{check.id}-{number:02}", script)
    dice, rule, numbers = Dice(f"{seed} {check.id}"), Rule(decimals), count(1)
    draws = [(check.draw, check.draws)] if check.draw else []
    draws += [(draw, 1) for draw in check.further_draws]
    for draw, many in draws if fixed else ():
        drawn = filter(None, (adapted(draw(dice)) for _ in range(_MOST_DRAWS)))
        fair = (script for script in drawn if all(map(rule.is_clear_of_ties, problems(script))))
        for script in islice(fair, many):
            name = f"{check.id}-seeded-{next(numbers)}"
            yield Case(check.id, name, script, seeded=True)


def _can_be_rounded(script: Script, decimals: int) -> bool:
    """Returns whether rounding by way of x * 10^decimals is safe.

    Only beyond 8 decimals is it not.
    """
    spreads = (max(line.values) - min(line.values) for line in script if line.values)
    return all(math.isfinite(spread * 10.0**decimals) for spread in spreads)
