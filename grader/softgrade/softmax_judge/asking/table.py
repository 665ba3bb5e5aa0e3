"""Reads the [functions] table: the calls, and the form of their arguments."""

import ast
import textwrap
from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any, NamedTuple

from softgrade.base.checking import number, require_known, table_of
from softgrade.base.errors import GraderError
from softgrade.base.text import listed
from softgrade.calling.calls import Call, read_call, require_python, students_names
from softgrade_cases.form import Form
from softgrade_reference.floats import FLOAT_TYPES
from softgrade_reference.protocol import GRADIENTS, LABEL, LOSSES, NEEDS, TARGETS, Command

SUPPLIED = ("weights", "inputs", "logits", "probs", "labels", "onehot", "targets", "reg")
MAX_CALLS = 8  # For one query.
CHOICES = {
    "layout": ("rows", "vector"),
    "reduction": ("mean", "sum", "none"),
    "array": ("numpy", "list", "torch"),
    "dtype": tuple(FLOAT_TYPES),
}


class Table(NamedTuple):
    """A table says how to call a student's softmax functions."""

    calls: tuple[tuple[Command, tuple[str, ...]], ...] = ()
    layout: str = "rows"
    reduction: str = "mean"
    array: str = "numpy"
    dtype: str = "float64"
    penalty: float = 1

    def call_sets(self) -> list["Table"]:
        """Splits it into tables with one call to a query.

        Calls of one function stay together, as they fail together."""
        groups: list[dict[Command, str]] = [{} for _ in range(max(len(c) for _, c in self.calls))]
        for query, call in ((query, call) for query, texts in self.calls for call in texts):
            free = [group for group in groups if query not in group]
            called = names_in(call).students
            kin = (g for g in free if any(names_in(c).students == called for c in g.values()))
            next(kin, free[0])[query] = call
        return [self._replace(calls=tuple((q, (c,)) for q, c in g.items())) for g in groups]

    def by_query(self) -> dict[str, list[Call]]:
        """Returns the calls of each query, read for the names that they use."""
        return {query.lower(): list(map(names_in, texts)) for query, texts in self.calls}

    def call(self, query: Command) -> str:
        """Returns the first call for a query."""
        return dict(self.calls)[query][0]

    @property
    def form(self) -> Form:
        """Returns the form of the arguments, from which the cases are chosen."""
        names = {query: frozenset(names_in(texts[0]).supplied) for query, texts in self.calls}
        has_rows = self.layout == "rows"
        reduction = self.reduction if has_rows else "mean"
        return Form(names, has_rows, reduction, FLOAT_TYPES[self.dtype], self.penalty)

    @property
    def students_names(self) -> list[str]:
        """Returns the names that the calls expect a hand-in to define."""
        return students_names(self._names())

    @property
    def libraries(self) -> list[str]:
        """Returns the array libraries that the calls need."""
        named = {library for call in self._names() for library in call.libraries}
        return sorted((named | {self.array}) - {"list"})

    def _names(self) -> Iterator[Call]:
        return (names_in(call) for _, texts in self.calls for call in texts)

    def as_table(self) -> dict[str, Any]:
        """Returns its settings, less those that have their default."""
        calls = {query.lower(): texts if texts[1:] else texts[0] for query, texts in self.calls}
        usual = self._field_defaults | {"calls": self.calls}
        return calls | {key: value for key, value in self._asdict().items() if value != usual[key]}


def names_in(call: str) -> Call:
    """Reads a call for the names that it uses."""
    return read_call(call, SUPPLIED)


def require_usable(query: Command, call: str) -> None:
    """Refuses a call that cannot work, which must not become every student's zero."""
    key = f"functions.{query.lower()}"
    require_python(key, call)
    supplied, students = names_in(call).supplied, names_in(call).students
    called = {ast.unparse(n.func) for n in ast.walk(ast.parse(call)) if isinstance(n, ast.Call)}
    for name in set(students) - called:
        if meant := get_close_matches(name, SUPPLIED, 1, 0.85):
            raise GraderError(f"{key} names {name}, which softgrade does not supply; {meant[0]} is")
    values = ["logits", "weights", *(["probs"] if query in LOSSES + GRADIENTS else [])]
    truths = (["labels"] if LABEL in NEEDS[query] else []) + ["onehot", "targets"]
    needed = [values, *([truths] if {LABEL, TARGETS} & {*NEEDS[query]} else [])]
    needed += [["weights"], ["inputs"]] if {"weights", "inputs", "reg"} & {*supplied} else []
    for choices in needed:
        if set(supplied).isdisjoint(choices):
            raise GraderError(
                f"{key} has to name {listed(choices, 'or')}, which softgrade supplies"
            )
    if not students:
        raise GraderError(f"{key} calls nothing of the student's")


def functions_table(value: Any) -> Table:
    """Reads the config's [functions], and refuses what cannot work."""
    keys = [query.lower() for query in NEEDS]
    table = dict(table_of("functions", value, [*keys, *CHOICES, "penalty"]))
    calls = []
    for query in (query for query in NEEDS if query.lower() in table):
        given = table.pop(query.lower())
        texts = given if isinstance(given, list) else [given]
        if not 0 < len(texts) <= MAX_CALLS or not all(isinstance(call, str) for call in texts):
            raise GraderError(
                f"functions.{query.lower()} must be a call in quotes, or a list of 1 to {MAX_CALLS}"
            )
        calls.append((query, tuple(textwrap.dedent(call).strip() for call in texts)))
        for call in calls[-1][1]:
            require_usable(query, call)
    if not calls:
        raise GraderError(f"[functions] needs a call for one of {', '.join(keys)}")
    for key in CHOICES.keys() & table.keys():
        require_known(f"functions.{key}", [table[key]], CHOICES[key])
    number("functions.penalty", table.get("penalty", 1), 0, 1000)
    return Table(tuple(calls), **table)
