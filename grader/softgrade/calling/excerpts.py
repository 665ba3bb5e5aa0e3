"""Cuts one function out of the solution, with what it needs and nothing else."""

import ast
from collections.abc import Iterator
from copy import copy
from typing import NamedTuple

from softgrade.calling.code import Code, imports_in
from softgrade.calling.selection import Selection
from softgrade.calling.statements import FUNCTIONS, IMPORTS, Statement

# In an excerpt, all the solution's files share one namespace, and this stands for any of them.
_ANY_MODULE = "type('Module', (), {'__getattr__': lambda it, name: globals().get(name, it)})()"


class Excerpt(NamedTuple):
    """An excerpt is Python that defines one function, class or method, and runs by itself."""

    text: str
    defines: tuple[str, ...]  # The titles of all the functions, classes and methods in it.


def excerpt(code: Code, title: str) -> Excerpt:
    """Returns the excerpt for a title such as `relu`, `Linear` or `Linear.forward`."""
    name, _, method = title.partition(".")
    kept = Selection(code, [name]).kept
    texts, defines = [], set()
    for statement in (
        statement for statement in code.statements if statement in kept and statement.node
    ):
        titles = {
            definition.title for definition in code.definitions if definition.statement is statement
        }
        definer = code.definers.get(getattr(statement.node, "name", ""), statement.location.file)
        if definer != statement.location.file:
            continue
        if method and isinstance(node := statement.node, ast.ClassDef) and node.name == name:
            reduced = _with_only(node, method)
            titles = {f"{name}.{part.name}" for part in reduced.body if isinstance(part, FUNCTIONS)}
            texts.append(ast.unparse(reduced))
        else:
            texts += _standing_alone(statement, code)
        defines |= titles
    return Excerpt("\n".join(texts), tuple(sorted(defines)))


def _with_only(node: ast.ClassDef, method: str) -> ast.ClassDef:
    """Returns the class without the methods that this one does not reach."""
    methods = {part.name: part for part in node.body if isinstance(part, FUNCTIONS)}
    reached = [method] if method in methods else []
    for name in reached:
        used = {part.attr for part in ast.walk(methods[name]) if isinstance(part, ast.Attribute)}
        reached += sorted(used.intersection(methods).difference(reached))
    reduced = copy(node)
    reduced.body = [p for p in node.body if not isinstance(p, FUNCTIONS) or p.name in reached]
    reduced.body.append(ast.Pass())
    return reduced


def _standing_alone(statement: Statement, code: Code) -> Iterator[str]:
    """Yields the statement's text. An import from another file of the solution's becomes a name."""
    assert statement.node
    if not isinstance(statement.node, IMPORTS):
        yield ast.unparse(statement.node)
        return
    for module, member, name in imports_in(statement):
        if f"{module}.{member}".strip(".") in code.homes:
            yield f"{name} = {_ANY_MODULE}"
        elif not (module.startswith(".") or module in code.homes):
            # As in the solution, an import that fails only leaves its name unbound.
            yield f"try:\n    {ast.unparse(statement.node)}\nexcept ImportError:\n    pass"
        elif member != name:
            yield f"{name} = {member}"
