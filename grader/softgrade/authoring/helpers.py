"""Takes out of a starter the functions and modules that only the solution's marked code uses."""

import ast
import re
from collections.abc import Collection, Iterator
from copy import copy

from softgrade.authoring.pages import pieces_of, rewritten
from softgrade.base.location import Location
from softgrade.loading.code import Code, imports_in
from softgrade.loading.definitions import Definition
from softgrade.loading.difference import Difference, Role, file_of, lines_at
from softgrade.loading.notebooks import cells_of
from softgrade.loading.statements import DEFINITIONS, IMPORTS, Statement
from softgrade.submission.files import Files, is_notebook

_WORD = re.compile(r"[^\W\d]\w*")
Edits = dict[Location, str | None]  # A new text for a line, or None to delete it.


def without_helpers(difference: Difference, documents: str) -> tuple[Files, list[str]]:
    """Returns the starter's files with only what students are told of, and the modules that go.

    A helper is theirs if anything that they can read names it: code, a comment or `documents`.
    """
    starter, own = difference.starter, set[str]()
    for account in difference.accounts:
        for line in account.own_lines if account.role is not Role.TEST else ():
            own.update(_WORD.findall(lines_at(difference.solution, line)[line.line - 1]))
    tasks = [account for account in difference.accounts if account.role is Role.TASK]
    graded = {part for task in tasks for part in task.title.split(".")}
    used = difference.solution.outline.reach(own).names - graded
    helpers = [
        found
        for found in starter.definitions
        if found.name in used and not found.owner and isinstance(found.node, DEFINITIONS)
    ]
    while told := [h for h in helpers if h.name in _words_beside(starter, helpers, documents)]:
        helpers = [helper for helper in helpers if helper not in told]
    modules = _own_modules(difference, helpers, {task.file for task in tasks}, documents)
    edits: Edits = {line: None for helper in helpers for line in _span(helper)}
    for statement in starter.statements:
        edits |= _without_imports(statement, starter, {helper.name for helper in helpers}, modules)
    files = {name: _edited(name, content, edits) for name, content in starter.files.items()}
    return {name: content for name, content in files.items() if name not in modules}, modules


def _words_beside(starter: Code, helpers: Collection[Definition], documents: str) -> set[str]:
    """Returns the words that students can read, but for those in the helpers and in imports."""
    skipped = {line for helper in helpers for line in _span(helper)}
    for statement in starter.statements:
        if isinstance(statement.node, IMPORTS):
            skipped.update(_import_span(statement))
    words = set(_WORD.findall(documents))
    for name in starter.by_file:
        for cell in cells_of(name, starter.files[name]):
            for number, line in enumerate(cell.text.split("\n"), start=1):
                if Location(name, number, cell.number or None) not in skipped:
                    words.update(_WORD.findall(line))
    return words


def _own_modules(
    difference: Difference, helpers: Collection[Definition], task_files: set[str], documents: str
) -> list[str]:
    """Returns the modules of which nothing is left, or which only marked code imports."""
    starter, solution = difference.starter, difference.solution
    words = _words_beside(starter, helpers, documents)
    imported = {name for file in starter.by_file for name in starter.imported_from(file)[1:]}
    needed = {name for file in task_files for name in solution.imported_from(file)[1:]}
    modules = []
    for file in sorted(needed.intersection(starter.by_file) - task_files):
        names = {n for one in starter.by_file[file] for n in starter.effects[one].now.binds}
        left = [
            found for found in starter.definitions if file_of(found) == file and not found.owner
        ]
        is_spent = bool(left) and all(found in helpers for found in left)
        is_named = re.sub(r".*/|\.py$", "", file) in words
        has_data = len(names - starter.scope.libraries.keys()) > len(left)
        if not is_named and (file not in imported or (is_spent and not has_data)):
            modules.append(file)
    return modules


def _span(definition: Definition) -> Iterator[Location]:
    node, statement = definition.node, definition.statement
    assert statement and isinstance(node, DEFINITIONS)
    first = min(part.lineno for part in (node, *node.decorator_list))
    return map(statement.location_of, range(first, (node.end_lineno or first) + 1))


def _import_span(statement: Statement) -> list[Location]:
    at, node = statement.location, statement.node
    assert node
    length = (node.end_lineno or node.lineno) - node.lineno + 1
    return [at._replace(line=at.line + below) for below in range(length)]


def _without_imports(
    statement: Statement, starter: Code, helpers: set[str], modules: Collection[str]
) -> Edits:
    """Returns the edit that leaves an import with only those of its names that are still there."""

    def goes(one: Statement) -> bool:
        return any(
            starter.homes.get(f"{module}.{member}".strip("."), "") in modules
            or (
                (home := starter.homes.get(module.lstrip(".")))
                and (member in helpers or home in modules)
            )
            for module, member, _ in imports_in(one)
        )

    if not (isinstance(statement.node, IMPORTS) and goes(statement)):
        return {}
    # Each name of an import is a statement of its own, at one place.
    same = [one for one in starter.statements if one.location == statement.location]
    left = copy(statement.node)
    left.names = [
        n for one in same if isinstance(one.node, IMPORTS) and not goes(one) for n in one.node.names
    ]
    edits: Edits = dict.fromkeys(_import_span(statement))
    if left.names or left.col_offset:
        text = ast.unparse(left) if left.names else "pass"
        edits[statement.location] = " " * left.col_offset + text
    return edits


def _edited(name: str, content: bytes, edits: Edits) -> bytes:
    if not any(location.file == name for location in edits):
        return content
    texts = {}
    for piece in pieces_of(name, content):
        cell = piece.place + 1 if is_notebook(name) else None
        numbered = enumerate(piece.text.split("\n"), start=piece.first_line)
        lines = (edits.get(Location(name, number, cell), line) for number, line in numbered)
        texts[piece.place] = "\n".join(line for line in lines if line is not None)
    return rewritten(name, content, texts)
