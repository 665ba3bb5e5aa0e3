"""Holds a solution against the students' copy, and says what each function is to them."""

import ast
import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from softgrade.base.location import Location
from softgrade.loading.code import Code
from softgrade.loading.definitions import Definition
from softgrade.loading.markers import marker_in
from softgrade.loading.notebooks import cells_of
from softgrade.loading.statements import DEFINITIONS, IMPORTS, Statement
from softgrade.loading.versions import has_work

_TEST_FILE = re.compile(r"(?i)(^|/)(tests?/.*|(unit)?test[^/]*|[^/]*_tests?|conftest)\.py$")
_TEST_NAME = re.compile(r"(?i)(^|\.)_?(test|sanity)|_tests?(_case\w*)?$")
_WORD = re.compile(r"[^\W\d]\w*")


class Role(StrEnum):
    """A role says what a function is to the students."""

    TASK = "task"
    PROVIDED = "provided"
    TEST = "test"
    HELPER = "helper"  # The solution's own, of which students know nothing.
    UNSURE = "unsure"


class Account(NamedTuple):
    """An account gives one function or cell of the solution its role."""

    title: str  # For a cell, its place.
    file: str
    role: Role
    own_lines: tuple[Location, ...] = ()  # Those that the starter lacks.
    why: str = ""  # For which it is unsure.
    definition: Definition | None = None


def functions_in(code: Code) -> list[Definition]:
    """Returns each file's functions and methods, with only the last of each title."""
    found = {
        (definition.statement.location.file, definition.title): definition
        for definition in code.definitions
        if definition.statement and not definition.is_class
    }
    return list(found.values())


def is_a_test(definition: Definition) -> bool:
    """Returns whether a function is named as a test is, or stands in a file of tests."""
    return bool(_TEST_FILE.search(file_of(definition)) or _TEST_NAME.search(definition.title))


def file_of(definition: Definition) -> str:
    """Returns the file that a definition stands in."""
    assert definition.statement
    return definition.statement.location.file


class Difference:
    """A difference is what a solution has that its starter lacks."""

    def __init__(
        self, solution: Code, starter: Code, staffs: Collection[str], asked: Collection[str] = ()
    ) -> None:
        """`staffs` are the texts of the solution's tests, which are in no starter and no task.

        `asked` are the functions and classes that the course's text sets.
        """
        self._asked = asked
        self.solution, self.starter, self._staffs = solution, starter, "\n".join(staffs)
        self._given = functions_in(starter)

    @cached_property
    def accounts(self) -> list[Account]:
        """Returns an account of every function, and of each cell that is a task."""
        return [*map(self._account_of, functions_in(self.solution)), *self._cells()]

    @cached_property
    def starters_text(self) -> str:
        """Returns all that students can read in the starter's scripts and notebooks."""
        files = self.starter.files
        return "\n".join(c.text for n in self.starter.by_file for c in cells_of(n, files[n]))

    @cached_property
    def _known_words(self) -> set[str]:
        return set(_WORD.findall(self.starters_text))

    def counterpart_of(self, definition: Definition) -> Definition | None:
        """Returns the starter's version of a function, wherever the starter has put it."""
        namesakes = [given for given in self._given if given.title == definition.title]
        if twin := self.twin_of(file_of(definition)):
            namesakes = [given for given in namesakes if file_of(given) == twin]
        parameters = definition.parameters
        return max(namesakes, key=lambda given: given.parameters == parameters, default=None)

    def twin_of(self, file: str) -> str:
        """Returns the starter's file of that name, in the most similar folder, or nothing."""
        name = posixpath.basename(file)
        twins = [other for other in self.starter.by_file if posixpath.basename(other) == name]

        def likeness(other: str) -> tuple[int, int]:
            return len(posixpath.commonprefix([other[::-1], file[::-1]])), -len(other)

        return max(twins, key=likeness, default="")

    def _account_of(self, definition: Definition) -> Account:
        given, statement = self.counterpart_of(definition), definition.statement
        assert statement
        ours, theirs = _steps(definition), _steps(given) if given else []
        own = tuple(_lines_of(statement, _lacking(ours, theirs)))
        why = ""
        if not given:
            is_known = {definition.name, definition.owner or definition.name} <= self._known_words
            is_staffs = statement.text in self._staffs or is_a_test(definition)
            role = Role.TEST if is_staffs else Role.TASK if is_known else Role.HELPER
        elif [text for text, _ in ours] == [text for text, _ in theirs]:
            role = Role.TEST if is_a_test(definition) else Role.PROVIDED
            if is_marked(self.starter, given):
                role, why = Role.UNSURE, "it has a marker or a TODO, but the starter has it whole"
            elif role is Role.PROVIDED and self._is_asked_for(definition):
                role, why = Role.UNSURE, "the course's text asks for it, but it has no marker"
        else:
            replaced = [text for text, _ in _lacking(theirs, ours)]
            has_a_blank = not replaced or not all(has_work(frozenset([text])) for text in replaced)
            if is_marked(self.starter, given) or (has_a_blank and not is_a_test(definition)):
                role = Role.TASK
            elif is_a_test(definition):
                role = Role.TEST
            else:
                role, why = Role.UNSURE, "it differs, but the starter's version looks complete"
        return Account(definition.title, file_of(definition), role, own, why, definition)

    def _is_asked_for(self, definition: Definition) -> bool:
        """A class that is asked for may have provided methods, but not only such."""
        if definition.owner not in self._asked:
            return definition.title in self._asked
        methods = (one for one in self._given if one.owner == definition.owner)
        return not any(is_marked(self.starter, method) for method in methods)

    def _cells(self) -> Iterator[Account]:
        """Yields each cell or script in which students write statements of their own."""
        given = [step for one in self.starter.statements for step in _top_level_steps(one)]
        known = {text for text, _ in given}
        cells: dict[tuple[str, str], list[Location]] = {}
        for statement in self.solution.statements:
            at = statement.location
            is_handed_out = self.twin_of(at.file) or at.file in self._files_with_counterparts
            if is_handed_out and statement.text not in self._staffs:
                own = [step for step in _top_level_steps(statement) if step[0] not in known]
                cells.setdefault((at.source, at.file), []).extend(_lines_of(statement, own))
        for (source, file), lines in cells.items():
            if lines:
                yield Account(source, file, Role.TASK, tuple(lines))

    @cached_property
    def _files_with_counterparts(self) -> set[str]:
        found = {file_of(f) for f in functions_in(self.solution) if self.counterpart_of(f)}
        return found | (self.solution.by_file.keys() if len(self.solution.by_file) == 1 else set())


def lines_at(code: Code, location: Location) -> list[str]:
    """Returns the lines of the cell or the script that a location is in."""
    cells = cells_of(location.file, code.files[location.file])
    return cells[(location.cell or 1) - 1].text.split("\n")


Step = tuple[str, range]  # A statement, or the head of a block, as plain text, and its lines.


def _steps(definition: Definition) -> list[Step]:
    assert definition.statement
    if not definition.node:
        return [(definition.statement.text, range(0))]
    return list(_steps_in(definition.steps))


def _top_level_steps(statement: Statement) -> Iterator[Step]:
    if statement.node and not isinstance(statement.node, DEFINITIONS + IMPORTS):
        yield from _steps_in([statement.node])


def _steps_in(nodes: Iterable[ast.AST]) -> Iterator[Step]:
    for node in nodes:
        if isinstance(node, ast.Expr) and isinstance(getattr(node.value, "value", None), str):
            continue
        blocks = [part for part in ast.iter_child_nodes(node) if isinstance(part, ast.stmt)]
        blocks += [line for handler in getattr(node, "handlers", ()) for line in handler.body]
        first, last = vars(node)["lineno"], vars(node)["end_lineno"]
        text = ast.unparse(node)
        if blocks:
            text, last = text.partition("\n")[0], max(blocks[0].lineno - 1, first)
        yield text, range(first, last + 1)
        yield from _steps_in(blocks)


def _lacking(steps: Iterable[Step], others: Iterable[Step]) -> Iterator[Step]:
    """Yields the steps that the others do not have, or have less often."""
    left = Counter(text for text, _ in others)
    for step in steps:
        left[step[0]] -= 1
        if left[step[0]] < 0:
            yield step


def _lines_of(statement: Statement, steps: Iterable[Step]) -> Iterator[Location]:
    return (statement.location_of(line) for _, lines in steps for line in lines)


def unsure_accounts(code: Code) -> list[Account]:
    """Returns the account of a solution of which nothing says what students are given."""
    return [
        Account(
            definition.title,
            file_of(definition),
            Role.TEST if is_a_test(definition) else Role.UNSURE,
            tuple(_lines_of(definition.statement, _steps(definition))),
            "nothing says whether students write it",
            definition,
        )
        for definition in functions_in(code)
        if definition.statement
    ]


def is_marked(code: Code, function: Definition) -> bool:
    """Returns whether a marker or a TODO stands in a function, or right below it."""
    assert function.statement
    if not function.node:
        return True  # It does not parse, as with `x = # Your code`.
    node = vars(function.node)
    first = function.statement.location_of(node["lineno"])
    lines = lines_at(code, first)[first.line - 1 :]
    length = node["end_lineno"] - node["lineno"] + 1
    while length < len(lines) and not lines[length][: node["col_offset"] + 1].strip():
        length += 1
    return any(marker_in(line) or re.match(r"\s*TODO\b", line) for line in lines[:length])
