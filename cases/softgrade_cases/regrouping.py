"""Rearranges a suite's cases for a config that gives points by query, or makes checks advice."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from softgrade_cases.check import Case, Check, Role
from softgrade_cases.suite import Suite
from softgrade_reference.protocol import Command, problems

_ABOUT_SEVERAL = ("state-", "linear-")
_FAR = 50  # From here on, a logit asks for stability.


def regrouped(
    suite: Suite, scored: Collection[str], free: Collection[str], weighted: Collection[str]
) -> Suite:
    """Gives each `scored` query its part of the checks that are about several queries.

    The queries' points are then the whole total. A check that is `weighted` or `free` stays as it
    is. And where stability is free, a batch does not ask for it by the way.
    """
    if not suite.form:
        return suite
    checks, cases = dict(suite.checks), list(suite.cases)
    for check in suite.checks.values():
        is_loose = check.id.startswith(_ABOUT_SEVERAL) and check.id not in (*free, *weighted)
        if is_loose and all(query.lower() in scored for query in check.needs):
            del checks[check.id]
            for query in check.needs:
                home = _home(query, suite)
                if moved := list(_moved(suite, check, query, home.id)):
                    checks[home.id], cases = home, cases + moved
    lenient = {id.partition("-")[0] for id in free if id.endswith(("-huge", "-negative"))}

    def is_asked(case: Case) -> bool:
        query, _, topic = case.check.partition("-")
        if topic == "batch" and query in lenient and case.script[0].batch:
            return all(abs(z) < _FAR for row in case.script[0].batch.rows for z in row.logits)
        return case.check in checks

    return replace(suite, checks=checks, cases=list(filter(is_asked, cases)))


def _home(query: Command, suite: Suite) -> Check:
    if batch := suite.checks.get(f"{query.lower()}-batch"):
        return replace(batch, title=f"{query} is right on batches, whatever was asked before")
    title = f"{query} is right whatever was asked before"
    return Check(f"{query.lower()}-repeat", title, 3, (query,), "batch", role=Role.BATCH)


def _moved(suite: Suite, check: Check, query: Command, home: str) -> Iterator[Case]:
    assert suite.form
    alone = suite.form._replace(names={query: suite.form.names[query]})
    for case in (case for case in suite.cases if case.check == check.id):
        if any(problems(script := alone.adapted(case.script))):
            yield case._replace(check=home, name=f"{home}-{case.name}", script=script)
