"""Says where what is graded may not be what the student meant, so that a person can look."""

import ast
import builtins
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from difflib import get_close_matches

from softgrade.calling.calls import Call
from softgrade.loading.code import Code
from softgrade.loading.definitions import Definition
from softgrade.loading.notebooks import cells_of
from softgrade.loading.selection import Selection
from softgrade.loading.statements import DEFINITIONS, IMPORTS
from softgrade.loading.versions import has_a_blank, has_work, steps_of


def name_reused(name: str, where: object) -> str:
    """Returns the note for a function whose name is later given to something else."""
    return (
        f"the name {name} is used again for something else in {where}; the function was graded, "
        "but after that line it can no longer be called"
    )


def doubts(code: Code, selection: Selection, graded: Iterable[str]) -> Iterator[str]:
    """Yields the warnings that can be had without running anything, and that merit a look."""
    for name in graded:
        versions = [
            definition
            for definition in code.definitions
            if definition.title == name
            and definition.statement
            and definition.statement.node is definition.node
            and code.is_graded(definition)
        ]
        if versions[1:] and len(set(map(_body, versions))) > 1:
            first, last = (
                definition.statement and definition.statement.location
                for definition in (versions[0], versions[-1])
            )
            how_often = "twice" if len(versions) == 2 else f"{len(versions)} times"
            yield (
                f"{name} is defined {how_often}, with different bodies; the one in {last} was "
                f"graded, and not that in {first}"
            )
    for name in sorted(selection.called & vars(builtins).keys()):
        kept = (statement for statement in selection.binders(name) if statement in selection.kept)
        for rebinding in [
            statement for statement in kept if not isinstance(statement.node, DEFINITIONS + IMPORTS)
        ][:1]:
            yield (
                f"the built-in {name} is bound to something else in {rebinding.location}, and "
                "after that line the functions can no longer call it"
            )


def stand_ins(code: Code, name: str, calls: Sequence[Call]) -> list[Definition]:
    """Returns the functions that could stand for the missing `name`, likeliest first."""
    sizes = {size for call in calls for called, size in call.arities if called == name}
    graded = {word for call in calls for word in call.students}
    fitting = {
        definition.name: definition
        for definition in code.graded_definitions
        if not (definition.owner or definition.is_class or definition.name in graded)
        and any(
            0 <= size - len(definition.parameters) <= len(definition.optional) for size in sizes
        )
    }
    return [fitting[nearest] for nearest in get_close_matches(name, fitting, 3, 0)]


def whereabouts(code: Code, name: str, taken: Collection[str] = ()) -> str:
    """Completes "there is no `name`" with where it is instead, or the nearest name not `taken`."""
    header = re.compile(rf"\b(def|class)\s+{re.escape(name)}\b")
    entry = code.entries[0]
    for cell in sorted(cells_of(entry, code.files[entry]), key=lambda cell: cell.is_code):
        if header.search(cell.text):
            if cell.is_code:
                return " at the top level; it is indented, in a string or commented out"
            return f" in any code cell; it is in cell {cell.number}, which is Markdown or raw"
    free = (
        definition
        for definition in code.graded_definitions
        if not (definition.owner or definition.name in taken)
    )
    lowered = {definition.name.lower(): definition.name for definition in free}
    # Two layers' names share "_forward", which does not make one a misspelling of the other.
    holding = [other for other in lowered if name.lower() in other or other in name.lower()]
    nearest = get_close_matches(name.lower(), lowered, 1, 0.7)
    nearest = nearest or get_close_matches(name.lower(), holding, 1, 0.5)
    return f"; the nearest name is {lowered[nearest[0]]}" if nearest else ""


def forgets_to_return(definition: Definition) -> bool:
    """Returns whether a function that gave None is written, as opposed to left as a starter's."""
    steps = steps_of([definition])
    has_a_gap = any(isinstance(step, ast.Pass | ast.Raise) for step in definition.steps[-1:])
    return bool(definition.node) and has_work(steps) and not (has_a_gap or has_a_blank(steps))


def _body(definition: Definition) -> str:
    try:
        return "".join(map(ast.dump, definition.steps))
    except RecursionError:
        return str(id(definition))
