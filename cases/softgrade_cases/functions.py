"""Lists the checks for functions: those that they share with programs, and some more."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from softgrade_cases import batches
from softgrade_cases.batches import asking, batch_of
from softgrade_cases.check import Check, Role
from softgrade_cases.core import CORE
from softgrade_cases.extras import EXTRA
from softgrade_cases.form import Form
from softgrade_cases.seeded import Dice
from softgrade_reference.protocol import CORE_QUERIES, GRADIENTS, LOSSES, NEEDS, Command, Script

_ONLY_FOR_PROGRAMS = ("state-logits", "state-label", "clean-exit")


def checks_for(form: Form, extras: Sequence[str]) -> list[Check]:
    """Returns the checks for functions of a form.

    A call for a query brings in its checks, so only `precision` has to be asked for.
    """
    shared = [
        check for check in (*CORE, *EXTRA) if check.extra != "precision" or check.extra in extras
    ]
    sequences = [s for check in CORE if check.id in _ONLY_FOR_PROGRAMS[:2] for s in check.fixed]
    checks: list[Check] = []
    for check in shared:
        needed = [query for query in check.needs if not (check.extra and query in CORE_QUERIES)]
        if check.id == "state-repeat":
            title = "An answer does not depend on earlier calls"
            check = replace(check, title=title, fixed=[*check.fixed, *sequences])
        if check.id not in _ONLY_FOR_PROGRAMS and form.names.keys() & (needed or check.needs):
            checks.append(
                replace(check, needs=tuple(query for query in check.needs if query in form.names))
            )
    for query in form.names if form.has_rows else ():
        last = max(
            i
            for i, c in enumerate(checks)
            if c.needs == (query,) and c.role is not Role.STATE and not c.precise
        )
        checks.insert(last + 1, _batch(query, form))
    return [*checks, *_linear(form), *_advice(form)]


def _batch(query: Command, form: Form) -> Check:
    def draw(dice: Dice) -> Script:
        return asking(batch_of(query, batches.drawn_rows(dice), form))

    return Check(
        f"{query.lower()}-batch",
        f"{query} treats each row of a batch by itself",
        4 if query in CORE_QUERIES else 1,
        (query,),
        "batch",
        [asking(batch_of(query, rows, form)) for rows in (*batches.CASES, batches.TALL)],
        draw,
        2,
        Role.BATCH,
        further_draws=[lambda dice: asking(batch_of(query, batches.drawn_apart(dice), form))],
    )


def _linear(form: Form) -> Iterator[Check]:
    def check(id: str, title: str, queries: tuple[Command, ...], cases: list[Script]) -> Check:
        firsts = {case[0].command: case for case in reversed(cases)}.values()
        draws = [partial(batches.drawn_like, case, form) for case in firsts]
        return Check(id, title, 4, queries, "batch", cases, role=Role.BATCH, further_draws=draws)

    queries = form.naming("weights")
    dense = [case for query in queries for case in batches.dense_cases(query, form)]
    yield check("linear-basic", "The classifier is right on dense weights", queries, dense)
    queries = tuple(query for query in form.naming("reg") if query in queries)
    queries = tuple(
        query for query in queries if query in LOSSES + GRADIENTS and form.reduction != "none"
    )
    cases = [case for query in queries for case in batches.penalty_cases(query, form)]
    yield check("linear-penalty", "The penalty is in the loss and the gradient", queries, cases)


def _advice(form: Form) -> Iterator[Check]:
    for id, title, queries, is_integer in (
        ("input-unchanged", "The arguments are left as they were", tuple(form.names), False),
        ("integer-input", "Integer logits give the same answers", form.naming("logits"), True),
    ):
        plain = (batch_of(query, batches.ONE_ROW, form) for query in queries)
        cases = [
            asking(batch._replace(is_integer=is_integer, is_watched=not is_integer))
            for batch in plain
        ]
        yield Check(id, title, 0, queries, "batch", cases, role=Role.BATCH, is_advice=True)


def only_for_functions() -> list[Check]:
    """Returns the checks that a program never has."""
    everything = Form(dict.fromkeys(NEEDS, frozenset({"logits", "weights", "reg"})))
    return [check for check in checks_for(everything, ()) if check.role is Role.BATCH]
