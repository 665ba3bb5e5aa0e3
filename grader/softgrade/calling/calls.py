"""Reads a call from the config: which of its names are the student's, and how it uses them."""

import ast
import builtins
import re
import sys
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from typing import NamedTuple

from softgrade.base.errors import GraderError
from softgrade.calling.inside.libraries import LIBRARIES
from softgrade.submission.projects.python import PRELOADABLE

_BY_ALIAS = {library.alias: name for name, library in LIBRARIES.items()}


class Call(NamedTuple):
    """This is a call as the config writes it, with its names sorted by who provides them."""

    text: str
    supplied: tuple[str, ...]  # The arguments that it names.
    libraries: tuple[str, ...]
    students: tuple[str, ...]
    arities: tuple[tuple[str, int], ...]  # Each name that is called, with how many arguments.
    callees: tuple[tuple[int, str], ...]  # The student's functions and methods, each by its line.
    imports: tuple[tuple[str, str], ...] = ()  # Each name that comes from a file of the hand-in's.

    @property
    def subject(self) -> str:
        """Returns the name of what gives the answer: the last function or method that is called."""
        return self.callees[-1][1] if self.callees else ""

    def callee_at(self, line: int) -> str:
        """Returns the last function that has been called once that line has run."""
        return [self.subject, *(title for at, title in self.callees if at <= line)][-1]

    @property
    def words(self) -> set[str]:
        """Returns the student's names that the call uses, and the attributes."""
        return {*self.students, *re.findall(r"\.([^\W\d]\w*)", self.text)}


@cache
def read_call(text: str, arguments: tuple[str, ...]) -> Call:
    """Sorts its names. One that is called is the student's, even if it is among `arguments`."""
    tree = ast.parse(text)
    nodes = list(ast.walk(tree))
    calls = [node for node in nodes if isinstance(node, ast.Call)]
    read = [node for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)]
    called = {call.func for call in calls}
    supplied = {node.id for node in read if node not in called}.intersection(arguments)
    local = {
        node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
    }
    local |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    local |= {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    local |= {n.asname or n.name.partition(".")[0] for n in nodes if isinstance(n, ast.alias)}
    imports = {
        alias.name: node.module or ""
        for node in nodes
        if isinstance(node, ast.ImportFrom) and is_of_the_hand_in(node)
        for alias in node.names
    }
    local -= imports.keys()
    names = {node.id for node in read}
    students = names - supplied - local - _BY_ALIAS.keys() - vars(builtins).keys()
    students |= imports.keys() & names  # It may be called as a built-in function is.
    calls.sort(key=lambda call: (call.end_lineno, call.end_col_offset))
    return Call(
        text,
        tuple(name for name in arguments if name in supplied),
        tuple(library for name, library in _BY_ALIAS.items() if name in names),
        tuple(sorted(students)),
        tuple(
            (call.func.id, len(call.args + call.keywords))
            for call in calls
            if isinstance(call.func, ast.Name)
        ),
        tuple(_callees(tree, calls, students)),
        tuple(imports.items()),
    )


def is_of_the_hand_in(node: ast.ImportFrom) -> bool:
    """Returns whether a call's import is from the student's files, as opposed to a library."""
    package = (node.module or "").partition(".")[0]
    is_plain = not node.level and not any(alias.asname for alias in node.names)
    return is_plain and package not in sys.stdlib_module_names | PRELOADABLE


def with_optional_imports(text: str) -> str:
    """Lets a call go on if the hand-in has a name in another file than the one that it imports.

    Each line keeps its number.
    """
    lines = text.split("\n")
    for node in ast.parse(text).body:
        is_one_line = node.lineno == node.end_lineno and not node.col_offset
        if isinstance(node, ast.ImportFrom) and is_of_the_hand_in(node) and is_one_line:
            attempt = f"try:\n    {lines[node.lineno - 1]}\nexcept ImportError:\n    pass"
            lines[node.lineno - 1] = f"exec({attempt!r})"
    return "\n".join(lines)


def _callees(
    tree: ast.Module, calls: list[ast.Call], students: Collection[str]
) -> Iterator[tuple[int, str]]:
    classes = {name: name for name in students}  # By what holds an instance.
    for node in ast.walk(tree):
        match node:
            case ast.Assign([ast.Name(id)], ast.Call(ast.Name(name))) if name.lstrip("_")[
                :1
            ].isupper():
                classes[id] = name
    for call in calls:
        match call.func:
            case ast.Name(id) if id in classes:
                yield call.lineno, classes[id]
            case ast.Attribute(ast.Name(id) | ast.Call(ast.Name(id)), method) if id in classes:
                if id not in students or not id.islower() or id[0] == "_":
                    yield call.lineno, f"{classes[id]}.{method}"


def students_names(calls: Iterable[Call]) -> list[str]:
    """Returns the names that the calls expect a hand-in to define."""
    return sorted({name for call in calls for name in call.students})


def require_python(key: str, text: str, ends_in_an_answer: bool = True) -> None:
    """Refuses a call that cannot work, which must not become every student's zero."""
    try:
        compile(text, key, "exec")
    except (SyntaxError, ValueError) as error:
        raise GraderError(f"{key} is not Python: {error}") from None
    if ends_in_an_answer and not isinstance([None, *ast.parse(text).body][-1], ast.Expr):
        raise GraderError(f"the last line of {key} must be an expression, which is the answer")
