"""Cuts one function out of the solution, with what it needs and nothing else."""

import ast
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from softgrade.loading.code import Code, imports_in
from softgrade.loading.effects import STAR
from softgrade.loading.selection import Selection
from softgrade.loading.statements import FUNCTIONS, IMPORTS, Statement

# In an excerpt, all the solution's files share one namespace, and this stands for any of them.
_ANY_MODULE = "type('Module', (), {'__getattr__': lambda it, name: globals().get(name, it)})()"


class Excerpt(NamedTuple):
    """An excerpt is Python that defines one function, class or method, and runs by itself."""

    text: str
    defines: tuple[str, ...]  # The titles of all the functions, classes and methods in it.
    origin: str = ""  # A method's title in the class that it is written in, which may be a base.


def excerpt(code: Code, title: str) -> Excerpt:
    """Returns the excerpt for a title such as `relu`, `Linear` or `Linear.forward`."""
    name, _, method = title.partition(".")
    return _method(code, name, method) if method else excerpt_of_all(code, [name])


def excerpt_of_all(code: Code, names: Iterable[str], left_out: str = "") -> Excerpt:
    """Returns one excerpt that defines all these names, but for the class that is `left_out`."""
    needed = _needed(code, set(names), left_out)
    texts = [
        text
        for statement in code.statements
        if statement in needed
        for text in _standing_alone(statement, code)
    ]
    defines = {found.title for found in code.definitions if found.statement in needed}
    return Excerpt("\n".join(texts), tuple(sorted(defines)))


def _method(code: Code, name: str, method: str) -> Excerpt:
    """Returns a class with no base, which has only this method and the members that it reaches."""
    members: dict[str, tuple[str, list[ast.stmt]]] = {}
    for node in reversed(_lineage(code, name)):
        own: dict[str, list[ast.stmt]] = {}  # A property has two definitions.
        for part in node.body:
            for member in _names_bound_by(part):
                own.setdefault(member, []).append(part)
        members |= {member: (node.name, parts) for member, parts in own.items()}
    if method not in members:
        return Excerpt("", ())
    reached, words = [method], set[str]()
    for member in reached:
        nodes = [node for part in members[member][1] for node in ast.walk(part)]
        words |= {node.id for node in nodes if isinstance(node, ast.Name)}
        attributes = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
        reached += sorted((attributes | words).intersection(members).difference(reached))
    body = [part for member, (_, parts) in members.items() if member in reached for part in parts]
    reduced = ast.parse(f"class {name}: pass")
    vars(reduced.body[0])["body"] = body
    classes = {found.statement for found in code.definitions if found.owner and found.statement}
    read = set().union(*(names.reads for one in classes for names in code.effects[one]))
    around = excerpt_of_all(code, words & read, left_out=name)
    origins = [f"{members[member][0]}.{member}" for member in reached]
    text = f"{around.text}\n{ast.unparse(reduced)}"
    return Excerpt(text, tuple(sorted({*around.defines, *origins})), origins[0])


def _names_bound_by(part: ast.stmt) -> list[str]:
    if isinstance(part, (*FUNCTIONS, ast.ClassDef)):
        return [part.name]
    names = (node for node in ast.walk(part) if isinstance(node, ast.Name))
    return [name.id for name in names if isinstance(name.ctx, ast.Store)]


def _lineage(code: Code, name: str) -> list[ast.ClassDef]:
    """Returns a class and those of its bases that the code defines, each before its own bases."""
    classes = {
        found.name: found.node
        for found in code.definitions
        if isinstance(found.node, ast.ClassDef) and _counts(code, found.statement)
    }

    def upwards(name: str, below: tuple[str, ...]) -> Iterator[str]:
        if name in classes and name not in below:
            yield name
            for base in classes[name].bases:
                yield from upwards(ast.unparse(base).rpartition(".")[2], (*below, name))

    # A base that is shared comes at its last place, as in Python's own order.
    order = list(dict.fromkeys(reversed(list(upwards(name, ())))))
    return [classes[name] for name in reversed(order)]


def _needed(code: Code, names: set[str], left_out: str) -> set[Statement]:
    """Returns what binds these names or fills their data, and what that needs in turn.

    A hand-in is loaded with more, such as whatever sets a library's state. Here that would bring
    in the course's self-test, and with it every other function of the solution.
    """
    scope = code.scope
    selected = [one for one in Selection(code, names).kept if one.node and _counts(code, one)]
    pending, needed = [*names, STAR], set[Statement]()
    for name in (name for name in pending if name != left_out):
        is_data = not (name in scope.defined or name in scope.libraries or name in scope.modules)
        for statement in selected:
            now, later = code.effects[statement]
            may_fill = name in now.exposes and now.calls.isdisjoint(scope.defined)
            if name in now.binds or (is_data and (name in now.changes or may_fill)):
                needed.add(statement)
                pending += filter(str.isidentifier, (now.reads | later.reads).difference(pending))
    return needed


def _counts(code: Code, statement: Statement | None) -> bool:
    """Returns whether a statement is anything but a stub of what another file defines."""
    assert statement
    file = statement.location.file
    return code.definers.get(getattr(statement.node, "name", ""), file) == file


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
