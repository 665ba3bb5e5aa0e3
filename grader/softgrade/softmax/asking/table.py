"""The [functions] table: the calls, and the form of their arguments."""

import ast
import builtins
import json
from collections.abc import Iterator
from difflib import get_close_matches
from functools import cache
from typing import NamedTuple

from softgrade.base.errors import GraderError
from softgrade.base.text import listed
from softgrade_cases.form import Form
from softgrade_reference.floats import FLOAT_TYPES
from softgrade_reference.protocol import GRADIENTS, LABEL, LOSSES, NEEDS, TARGETS, Command

SUPPLIED = ("weights", "inputs", "logits", "probs", "labels", "onehot", "targets", "reg")
CHOICES = {
    "layout": ("rows", "vector"),
    "reduction": ("mean", "sum", "none"),
    "array": ("numpy", "list", "torch"),
    "dtype": tuple(FLOAT_TYPES),
}
_LIBRARIES = {"np": "numpy", "torch": "torch"}


class Table(NamedTuple):
    calls: tuple[tuple[Command, tuple[str, ...]], ...] = ()
    layout: str = "rows"
    reduction: str = "mean"
    array: str = "numpy"
    dtype: str = "float64"
    penalty: float = 1

    def call_sets(self) -> list["Table"]:
        """With one call to a query. Calls of one function stay together, as they fail together."""
        groups: list[dict[Command, str]] = [{} for _ in range(max(len(c) for _, c in self.calls))]
        for query, call in ((query, call) for query, own in self.calls for call in own):
            free = [group for group in groups if query not in group]
            called = names_in(call).students
            kin = (g for g in free if any(names_in(c).students == called for c in g.values()))
            next(kin, free[0])[query] = call
        return [self._replace(calls=tuple((q, (c,)) for q, c in g.items())) for g in groups]

    def call(self, query: Command) -> str:
        return dict(self.calls)[query][0]

    @property
    def form(self) -> Form:
        names = {query: frozenset(names_in(own[0]).supplied) for query, own in self.calls}
        has_rows = self.layout == "rows"
        reduction = self.reduction if has_rows else "mean"
        return Form(names, has_rows, reduction, FLOAT_TYPES[self.dtype], self.penalty)

    @property
    def students_names(self) -> list[str]:
        return sorted({name for each in self._names() for name in each.students})

    @property
    def libraries(self) -> list[str]:
        named = {library for each in self._names() for library in each.libraries}
        return sorted((named | {self.array}) - {"list"})

    def _names(self) -> Iterator["Names"]:
        return (names_in(call) for _, own in self.calls for call in own)

    def as_toml(self) -> str:
        def quoted(call: str) -> str:
            is_plain = "\n" in call and "\\" not in call and '"""' not in call
            return f'"""\n{call}\n"""' if is_plain else json.dumps(call, ensure_ascii=False)

        lines = ["[functions]"]
        for query, own in self.calls:
            value = ", ".join(map(quoted, own))
            lines.append(f"{query.lower()} = {f'[{value}]' if own[1:] else value}")
        changed = (
            key for key, usual in self._field_defaults.items() if getattr(self, key) != usual
        )
        lines += (f"{key} = {json.dumps(getattr(self, key))}" for key in changed if key != "calls")
        return "\n".join(lines) + "\n"


class Names(NamedTuple):
    supplied: tuple[str, ...]
    libraries: tuple[str, ...]
    students: tuple[str, ...]


@cache
def names_in(call: str) -> Names:
    """A name that is called is the student's, even if it is `probs`."""
    nodes = list(ast.walk(ast.parse(call)))
    called = {node.func for node in nodes if isinstance(node, ast.Call)}
    read = [node for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)]
    supplied = {node.id for node in read if node not in called}.intersection(SUPPLIED)
    local = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    local |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    local |= {n.asname or n.name.partition(".")[0] for n in nodes if isinstance(n, ast.alias)}
    names = {node.id for node in read}
    return Names(
        tuple(name for name in SUPPLIED if name in supplied),
        tuple(library for name, library in _LIBRARIES.items() if name in names),
        tuple(sorted(names - supplied - local - _LIBRARIES.keys() - vars(builtins).keys())),
    )


def require_usable(query: Command, call: str) -> None:
    """A call that cannot work must not become every student's zero."""
    key = f"functions.{query.lower()}"
    try:
        compile(call, key, "exec")
    except (SyntaxError, ValueError) as error:
        raise GraderError(f"{key} is not Python: {error}") from None
    if not isinstance([None, *ast.parse(call).body][-1], ast.Expr):
        raise GraderError(f"the last line of {key} must be an expression, which is the answer")
    supplied, _, students = names_in(call)
    called = {ast.unparse(n.func) for n in ast.walk(ast.parse(call)) if isinstance(n, ast.Call)}
    for name in set(students) - called:
        if meant := get_close_matches(name, SUPPLIED, 1, 0.85):
            raise GraderError(f"{key} names {name}, which softgrade does not supply; {meant[0]} is")
    values = ["logits", "weights", *(["probs"] if query in LOSSES + GRADIENTS else [])]
    truths = ["labels"] * (LABEL in NEEDS[query]) + ["onehot", "targets"]
    needed = [values, *([truths] if {LABEL, TARGETS} & {*NEEDS[query]} else [])]
    needed += [["weights"], ["inputs"]] if {"weights", "inputs", "reg"} & {*supplied} else []
    for choices in needed:
        if set(supplied).isdisjoint(choices):
            raise GraderError(
                f"{key} has to name {listed(choices, 'or')}, which softgrade supplies"
            )
    if not students:
        raise GraderError(f"{key} calls nothing of the student's")
