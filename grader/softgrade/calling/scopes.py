"""Decides which of a hand-in's statements run before a test of its variables.

A notebook reuses its names, so a test runs where its question stands, and not at the end.
"""

import ast
import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from softgrade.calling.code import Code
from softgrade.calling.inside.loader import Scope
from softgrade.calling.notebooks import Cell, cells_of
from softgrade.calling.selection import Selection

_BEGINS_TESTS = re.compile(r"(?im)^\s*#\s*begin\s+tests\b")
_NAMES_A_QUESTION = re.compile(
    r"""(?im)^\s*#\s*begin\s+question\b(?s:.*?)^name:\s*["']?([\w.-]+)"""
)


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


def cells_that_test(question: str, cells: list[Cell]) -> Iterator[int]:
    """Yields the cell of otter's or nbgrader's tests, or the one after a call of `check`."""
    checks = re.compile(rf"""\bcheck\((only ?= ?)?["']{re.escape(question)}["']\)""")
    current = ""
    for cell in (cell for cell in cells if cell.number):
        begun = _BEGINS_TESTS.search(cell.text) and not cell.is_code
        if not cell.is_code and (named := _NAMES_A_QUESTION.search(cell.text)):
            current = question_id(named[1])
        if question_id(cell.grade_id) == question or (begun and current == question):
            yield cell.number
        elif checks.search(cell.text):
            yield cell.number + 1


def question_id(name: str) -> str:
    """Returns a course's name for a question as one that a config allows."""
    return re.sub(r"[^\w-]", "_", name, flags=re.ASCII).lstrip("-")[:60]
