"""Rearranges a suite for a config that gives points by query, or makes checks free.

A mistake is then charged by what it is about. A fault of range fails only the checks about range,
and a function that is wrong on an ordinary batch fails its basic check.
"""

from collections.abc import Collection, Iterator
from dataclasses import replace

from softgrade_cases.check import Case, Check, Role
from softgrade_cases.form import withstands_a_guard
from softgrade_cases.suite import Suite
from softgrade_reference.protocol import LOSS, Command, problems

_ABOUT_SEVERAL = ("state-", "linear-")
_OF_OVERFLOW = ("huge", "negative", "extreme")  # The topics that code without a shift fails.
_FAR = 50  # From here on, a logit asks for stability.
MOST_ORDINARY_ROWS = 8


def regrouped(
    suite: Suite, scored: Collection[str], free: Collection[str], weighted: Collection[str]
) -> Suite:
    """Returns the suite for the `scored` queries. A check that is `weighted` or `free` is kept."""
    if not suite.form:
        return suite
    queries, suite = suite.form.names, _by_query(suite, scored, {*free, *weighted})
    for query in queries:
        name = query.lower()
        may_overflow = any(f"{name}-{topic}" in free for topic in _OF_OVERFLOW)
        if name in scored or may_overflow:
            suite = _with_far_rows_apart(suite, query, is_free=may_overflow)
        if query is LOSS and (name in scored or "loss-underflow" in free):
            cases = [case for case in suite.cases if not _tells_of_a_guard(case)]
            suite = replace(suite, cases=cases)
        if name in scored and {f"{name}-basic", f"{name}-batch"}.isdisjoint(free):
            suite = with_basic_batches(suite, f"{name}-batch")
    return suite


def _by_query(suite: Suite, scored: Collection[str], kept: Collection[str]) -> Suite:
    """Gives each scored query its part of the checks that are about several queries."""
    checks, cases = dict(suite.checks), list(suite.cases)
    for check in suite.checks.values():
        is_loose = check.id.startswith(_ABOUT_SEVERAL) and check.id not in kept
        if is_loose and all(query.lower() in scored for query in check.needs):
            del checks[check.id]
            for query in check.needs:
                home = _home(query, suite)
                if moved := list(_moved(suite, check, query, home.id)):
                    checks[home.id], cases = home, cases + moved
    return replace(suite, checks=checks, cases=[case for case in cases if case.check in checks])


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


def _with_far_rows_apart(suite: Suite, query: Command, is_free: bool) -> Suite:
    """Moves the batches that ask for stability to a check of their own, which is about range."""
    batch, apart = f"{query.lower()}-batch", f"{query.lower()}-apart"

    def is_far(case: Case) -> bool:
        return case.check == batch and _has_far_rows(case)

    if not any(map(is_far, suite.cases)):
        return suite
    title = f"{query} survives rows that lie far apart"
    weight = 0 if is_free else suite.checks[batch].weight
    check = replace(suite.checks[batch], id=apart, title=title, weight=weight)
    cases = [case._replace(check=apart) if is_far(case) else case for case in suite.cases]
    return replace(suite, checks={**suite.checks, apart: check}, cases=cases)


def _has_far_rows(case: Case) -> bool:
    rows = case.script[0].batch.rows if case.script[0].batch else ()
    return any(abs(logit) >= _FAR for row in rows for logit in row.logits)


def _tells_of_a_guard(case: Case) -> bool:
    """Returns whether a small guard would fail the case, which belongs to `loss-underflow`."""
    is_mild = case.check in ("loss-basic", "loss-many")
    return is_mild and not all(map(withstands_a_guard, problems(case.script)))


def with_basic_batches(suite: Suite, batch: str) -> Suite:
    """Marks the ordinary batches, and puts them first, so that no other failure hides theirs."""

    def is_ordinary(case: Case) -> bool:
        asked = case.script[0].batch
        if case.check != batch or case.seeded or not asked or asked.linear or _has_far_rows(case):
            return False
        rows = len(asked.rows)
        return 1 < rows <= MOST_ORDINARY_ROWS and rows != len(asked.rows[0].logits)

    start = next((n for n, case in enumerate(suite.cases) if case.check == batch), 0)
    ordinary = [case._replace(is_basic=True) for case in suite.cases if is_ordinary(case)]
    others = [case for case in suite.cases if not is_ordinary(case)]
    return replace(suite, cases=[*others[:start], *ordinary, *others[start:]])
