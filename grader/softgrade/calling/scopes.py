"""Decides which of a hand-in's statements run before a test of its variables.

A notebook reuses its names, so a test runs where its question stands, and not at the end.
"""

import ast
from collections.abc import Collection, Iterator
from typing import NamedTuple

from softgrade.calling.inside.loader import Scope
from softgrade.loading.code import Code
from softgrade.loading.notebooks import cells_of
from softgrade.loading.selection import Selection
from softgrade.loading.tested_places import cells_that_test


class Needs(NamedTuple):
    """This is what one question's tests need of a hand-in."""

    names: Collection[str]
    cell_seed: int | None = None
    seed_variable: str = ""


def names_read_by(test: str) -> set[str]:
    """Returns the names that a test may take from the hand-in, those of built-ins included."""
    found, own = set[str](), set[str]()
    for statement in ast.parse(test).body:
        found |= set(_read(statement)) - own
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            own.add(statement.name)
        elif isinstance(statement, ast.Import | ast.ImportFrom):
            own |= {alias.asname or alias.name.partition(".")[0] for alias in statement.names}
        elif isinstance(statement, ast.Assign):
            own |= _stored(statement)
    return found


def _read(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Name(id, ast.Load() | ast.Del()) | ast.AugAssign(ast.Name(id)):
            yield id
        case ast.Subscript(ast.Name("env") | ast.Call(ast.Name("globals")), ast.Constant(str(id))):
            yield id
    loops = [node] if isinstance(node, ast.For) else getattr(node, "generators", [])
    counters = {name for loop in loops for name in _stored(loop.target)}
    for part in ast.iter_child_nodes(node):
        yield from (name for name in _read(part) if name not in counters)
    for loop in loops[:1]:
        yield from _read(loop.iter)


def _stored(node: ast.AST) -> set[str]:
    names = (part for part in ast.walk(node) if isinstance(part, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Store)}


def scope_of(code: Code, question: str, needs: Needs) -> Scope:
    """Returns the statements to run. Where the question has no place, they go to the end."""
    selection = Selection(code, needs.names, ["numpy"])
    kept = {
        file: [place for place, statement in enumerate(statements) if statement in selection.kept]
        for file, statements in code.by_file.items()
    }
    for file in code.by_file:
        for number in cells_that_test(question, cells_of(file, code.files[file])):
            end = sum((s.location.cell or 0) < number for s in code.by_file[file])
            reached = {name: kept[name] for name in code.imported_from(file) if name in kept}
            return Scope(reached, file, end, needs.cell_seed, needs.seed_variable)
    entry = code.entries[0]
    return Scope(kept, entry, len(code.by_file[entry]), needs.cell_seed, needs.seed_variable)
