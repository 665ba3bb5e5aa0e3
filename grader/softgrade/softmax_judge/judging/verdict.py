"""Turns evidence into a verdict on each check, and that into points. Nothing here runs anything."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from softgrade.base.points import total
from softgrade.base.result import Outcome
from softgrade.softmax_judge.judging.trial import ScriptTrial
from softgrade_cases.check import Case, Role
from softgrade_cases.suite import Suite
from softgrade_reference.protocol import Command


class Witness(NamedTuple):
    """A witness is a case, with the trial in which it failed."""

    trial: ScriptTrial
    case: Case


@dataclass
class Evidence:
    """This is what the runs so far have shown about each case."""

    right: set[str] = field(default_factory=set)  # The cases that were answered rightly, by name.
    wrong: dict[str, ScriptTrial] = field(default_factory=dict)  # Those that fail alone.
    broken: set[Command] = field(default_factory=set)  # The queries that fail their simplest case.
    leak: Witness | None = None  # A case that is right alone, and wrong after others.


class SuiteVerdict(NamedTuple):
    """A verdict is each check's outcome, and a witness for each that failed."""

    outcomes: dict[str, Outcome]  # A check that the evidence leaves open is absent.
    failed: dict[str, Witness]
    leaks_state: bool = False

    @property
    def skipped(self) -> set[str]:
        """Returns the ids of the checks that were skipped."""
        return {id for id, outcome in self.outcomes.items() if outcome is Outcome.SKIPPED}


def attribute(suite: Suite, evidence: Evidence) -> SuiteVerdict:
    """Decides each check's outcome.

    It passes only if every one of its cases was answered rightly.
    """
    failed: dict[str, Witness] = {}
    unproven = set()
    for case in suite.cases:
        if trial := evidence.wrong.get(case.name):
            failed.setdefault(case.check, Witness(trial, case))
        elif case.name not in evidence.right:
            unproven.add(case.check)
    broken = set(evidence.broken)
    for witness in [witness for witness in failed.values() if witness.case.is_basic]:
        if (query := witness.trial.failed_problem.query) not in broken:
            failed[f"{query.lower()}-basic"] = witness
            broken.add(query)
    waiting = {
        id
        for id, check in suite.checks.items()
        # Advice was found on single rows, and holds whatever a batch does.
        if (broken if check.weight else evidence.broken).intersection(check.needs)
        and check.role is not Role.SIMPLEST
    }
    state = [id for id, check in suite.checks.items() if check.role is Role.STATE]
    if evidence.leak and state:
        failed.setdefault(state[0], evidence.leak)
    failed = {id: failed[id] for id in suite.checks if id in failed and id not in waiting}
    outcomes = {
        id: Outcome.SKIPPED if id in waiting else Outcome.FAILED if id in failed else Outcome.PASSED
        for id in suite.checks
        if id in waiting or id in failed or id not in unproven
    }
    return SuiteVerdict(outcomes, failed, bool(evidence.leak or failed.keys() & state))


def points(suite: Suite, outcomes: Mapping[str, Outcome]) -> float:
    """Adds up the weights of the checks that passed."""
    passed = (id for id, outcome in outcomes.items() if outcome is Outcome.PASSED)
    return total(suite.checks[id].weight for id in passed)


def waiting_for(suite: Suite, verdict: SuiteVerdict, skipped: str) -> list[str]:
    """Returns the failed checks that a skipped one builds on."""
    needs = set(suite.checks[skipped].needs)
    return [
        id
        for id, witness in verdict.failed.items()
        if suite.checks[id].role is Role.SIMPLEST
        and needs.intersection(suite.checks[id].needs)
        and (
            witness.case.is_basic
            or witness.case == next(case for case in suite.cases if case.check == id)
        )
    ]


def cost(suite: Suite, verdict: SuiteVerdict, failed: Collection[str]) -> float:
    """Returns what the `failed` checks are worth, with those that they keep from running."""
    waiting = (id for id in verdict.skipped if {*waiting_for(suite, verdict, id)} & {*failed})
    return total(suite.checks[id].weight for id in {*failed, *waiting})
