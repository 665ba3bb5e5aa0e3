"""Says where what is graded may not be what the student meant, so that a person can look."""

import ast
import builtins
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from difflib import get_close_matches

from softgrade.base.location import Location
from softgrade.calling.calls import Call
from softgrade.calling.code import Code
from softgrade.calling.definitions import Definition
from softgrade.calling.notebooks import cells_of
from softgrade.calling.selection import Selection
from softgrade.calling.statements import DEFINITIONS, IMPORTS


def name_reused(name: str, where: object) -> str:
    return (
        f"the name {name} is used again for something else in {where}; the function was graded, "
        "but after that line it can no longer be called"
    )


def doubts(code: Code, selection: Selection, graded: Iterable[str]) -> Iterator[str]:
    """Gives the warnings that can be had without running anything, and that merit a look."""
    for name in graded:
        own = [
            each
            for each in code.definitions
            if each.title == name
            and each.statement
            and each.statement.node is each.node
            and code.is_graded(each)
        ]
        if own[1:] and len(set(map(_body, own))) > 1:
            first, last = (d.statement and d.statement.location for d in (own[0], own[-1]))
            yield (
                f"{name} is defined {'twice' if len(own) == 2 else f'{len(own)} times'}, with "
                f"different bodies; the one in {last} was graded, and not that in {first}"
            )
    for name in sorted(selection.called & vars(builtins).keys()):
        kept = (each for each in selection.binders(name) if each in selection.kept)
        for each in [s for s in kept if not isinstance(s.node, DEFINITIONS + IMPORTS)][:1]:
            yield (
                f"the built-in {name} is bound to something else in {each.location}, and after "
                "that line the functions can no longer call it"
            )


def stand_ins(code: Code, name: str, calls: Sequence[Call]) -> list[Definition]:
    """Gives the other functions that could be called as the missing `name` is, likeliest first."""
    sizes = {size for call in calls for called, size in call.arities if called == name}
    graded = {word for call in calls for word in call.students}
    fitting = {
        each.name: each
        for each in code.own_definitions
        if not (each.owner or each.is_class or each.name in graded)
        and any(0 <= size - len(each.parameters) <= len(each.optional) for size in sizes)
    }
    return [fitting[each] for each in get_close_matches(name, fitting, 3, 0)]


def whereabouts(code: Code, name: str, taken: Collection[str] = ()) -> str:
    """Completes "there is no `name`" with where it is instead, or the nearest name not `taken`."""
    header = re.compile(rf"\b(def|class)\s+{re.escape(name)}\b")
    entry = code.entries[0]
    for cell in sorted(cells_of(entry, code.files[entry]), key=lambda cell: cell.is_code):
        if header.search(cell.text):
            if cell.is_code:
                return " at the top level; it is indented, in a string or commented out"
            return f" in any code cell; it is in cell {cell.number}, which is Markdown or raw"
    free = (each for each in code.own_definitions if not (each.owner or each.name in taken))
    lowered = {each.name.lower(): each.name for each in free}
    # Two layers' names share "_forward", which does not make one a misspelling of the other.
    holding = [other for other in lowered if name.lower() in other or other in name.lower()]
    nearest = get_close_matches(name.lower(), lowered, 1, 0.7)
    nearest = nearest or get_close_matches(name.lower(), holding, 1, 0.5)
    return f"; the nearest name is {lowered[nearest[0]]}" if nearest else ""


def bare_end(code: Code, call: Call) -> Location | None:
    """Finds where a function that computes something ends without giving it back."""
    for each in (each for each in code.own_definitions if each.title == call.subject):
        if not (each.node and each.steps and each.statement and each.statement.node):
            return None
        nodes, last = list(ast.walk(each.node)), each.steps[-1]
        is_bare = isinstance(last, ast.Return) and not last.value
        is_open = not any(isinstance(n, ast.Return | ast.Pass | ast.Raise) for n in nodes)
        if (is_bare or is_open) and any(isinstance(n, ast.BinOp | ast.AugAssign) for n in nodes):
            return each.statement.location_of(getattr(last, "lineno", 0))
    return None


def _body(definition: Definition) -> str:
    try:
        return "".join(map(ast.dump, definition.steps))
    except RecursionError:
        return str(id(definition))
