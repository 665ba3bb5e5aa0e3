"""Holds what a config asks of the softmax judge, and the suites that follow from that."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from softgrade.base.points import allotted, is_meant, shared_out, total
from softgrade_cases.check import Check
from softgrade_cases.suite import Suite, build_suite
from softgrade_reference.protocol import DEFAULT_DECIMALS, Script

if TYPE_CHECKING:
    from softgrade.softmax_judge.asking.table import Table

_SHARE_OF_TOPIC = {"basic": "basic", "batch": "shapes", "many": "shapes", "repeat": "shapes"}


class CallSet(NamedTuple):
    """This is one pass over a submission: a suite, and one call for each query, or none for a
    program.
    """

    suite: Suite
    table: "Table | None" = None


class Settings(NamedTuple):
    """The settings are all that the softmax judge takes from a config."""

    decimals: int = DEFAULT_DECIMALS
    extras: tuple[str, ...] = ()
    seed: int = 0
    cases: tuple[tuple[str, Script], ...] = ()
    table: "Table | None" = None
    weights: tuple[tuple[str, float], ...] = ()
    points: tuple[tuple[str, float], ...] = ()
    advice: tuple[str, ...] = ()
    is_inferred: bool = False  # Nobody has set the weights, so a wrong ordinary batch costs all.

    @property
    def call_sets(self) -> list[CallSet]:
        """Returns each set of calls with its suite.

        There is one, unless a query has a list of calls.
        """
        return _call_sets(self)

    @property
    def checks(self) -> dict[str, Check]:
        """Returns each check with all of its points, which may be none."""
        shares: dict[str, list[Check]] = {}
        for check in (check for suite, _ in self.call_sets for check in suite.checks.values()):
            shares.setdefault(check.id, []).append(check)
        whole = (
            replace(its_shares[0], weight=total(check.weight for check in its_shares))
            for its_shares in shares.values()
        )
        return {check.id: check for check in whole}

    @property
    def advised(self) -> dict[str, str]:
        """Returns the question of each check that is explained but free."""
        return {id: question_of(id) for id, check in self.checks.items() if not check.weight}


def question_of(check: str) -> str:
    """Returns the query that a check is about. One that is about several goes by its first word."""
    first, _, second = check.partition("-")
    return second if first == "precision" else first


@lru_cache(maxsize=4)  # A class shares one suite.
def _call_sets(settings: Settings) -> list[CallSet]:
    decimals, extras, seed, cases, table, weights, points, advice, is_inferred = settings
    tables = table.call_sets() if table else [None]
    given = () if points or advice else weights
    suites = [build_suite(seed, decimals, extras, given, cases, t and t.form) for t in tables]
    if points or advice:
        from softgrade_cases.regrouping import regrouped

        zeroed = {id for id, weight in weights if not weight and question_of(id) in dict(points)}

        def free_in(suites: Sequence[Suite]) -> set[str]:
            ids = (id for suite in suites for id in suite.checks)
            return {id for id in ids if id in zeroed or is_meant(advice, id, question_of(id))}

        suites = [
            regrouped(suite, dict(points), free_in(suites), dict(weights)) for suite in suites
        ]
        usual = {id: check.weight for suite in suites for id, check in suite.checks.items()}
        free = free_in(suites)
        free |= {id for id in usual if not usual[id]}
        final = _weights(usual, dict(points), free) | dict(weights)
        suites = [suite.weighted(final, free) for suite in suites]
    elif is_inferred:
        from softgrade_cases.regrouping import with_basic_batches

        for query in dict(table.calls) if table else ():
            suites = [with_basic_batches(suite, f"{query.lower()}-batch") for suite in suites]
    ways = Counter(id for suite in suites for id in suite.checks)
    return [CallSet(suite.shared(ways), its_table) for suite, its_table in zip(suites, tables)]


def _weights(
    usual: Mapping[str, float], points: Mapping[str, float], free: set[str]
) -> dict[str, float]:
    """Gives each check its share of its question's points. A free check's go to the others."""
    weights: dict[str, float] = {}
    for question in dict.fromkeys(map(question_of, usual)):
        checks = {id: weight for id, weight in usual.items() if question_of(id) == question}
        if question in points:
            kinds = {id: _SHARE_OF_TOPIC.get(id.partition("-")[2], "extreme") for id in checks}
            weights |= allotted(
                points[question], {id: (kinds[id], checks[id]) for id in checks}, free
            )
        else:
            paid = {id: 0 if id in free else weight for id, weight in checks.items()}
            weights |= shared_out(total(checks.values()), paid)
    return weights
