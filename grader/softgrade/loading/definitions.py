"""Lists the functions, classes and methods that statements define, without running them."""

import ast
import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from softgrade.loading.statements import DEFINITIONS, FUNCTIONS, Statement, parsed

_HEADER = re.compile(r"(?m)^([ \t]*)(?:c?p?def|(class))\b[^(:\n]*?(\w+)[ \t]*(?:\(([^()]*)\)|[(:])")


class Definition(NamedTuple):
    """A definition is a function, class or method, as its header describes it."""

    name: str
    parameters: tuple[str, ...] = ()  # Those without a default, less a method's instance.
    optional: tuple[str, ...] = ()
    owner: str = ""  # A method's class.
    is_class: bool = False
    node: ast.AST | None = None
    statement: Statement | None = None

    @property
    def title(self) -> str:
        """Returns the name with its class, as in `Linear.forward`."""
        return f"{self.owner}.{self.name}".lstrip(".")

    @property
    def signature(self) -> str:
        """Returns the title with the parameters, as in `softmax(z, axis)`."""
        return f"{self.title}({', '.join(self.parameters)})"

    @property
    def steps(self) -> list[ast.AST]:
        """Returns the statements of its body, less the docstring."""
        body = getattr(self.node, "body", [])
        statements: list[ast.AST] = body if isinstance(body, list) else [body]
        return [
            s
            for s in statements
            if not isinstance(getattr(getattr(s, "value", 0), "value", 0), str)
        ]


def definitions_in(statements: Iterable[Statement]) -> Iterator[Definition]:
    """Yields the definitions in page order, so the last of a name is the one that counts."""
    for statement in statements:
        found = _in_node(statement.node) if statement.node else _in_text(statement.text)
        yield from (definition._replace(statement=statement) for definition in found)


def _in_node(top: ast.AST, owner: str = "") -> Iterator[Definition]:
    pending = [top]
    for node in pending:
        match node:
            case ast.ClassDef() if not owner:
                yield Definition(node.name, is_class=True, node=node)
                yield from (
                    definition for part in node.body for definition in _in_node(part, node.name)
                )
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                yield _function(node.name, node, owner)
            case ast.Assign([ast.Name(name)], ast.Lambda() as function):
                yield _function(name, function, owner)
            case _ if not isinstance(node, (*DEFINITIONS, ast.expr)):
                pending += ast.iter_child_nodes(node)


def _function(
    name: str, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda, owner: str
) -> Definition:
    decorators = node.decorator_list if isinstance(node, FUNCTIONS) else ()
    has_instance = bool(owner) and all(getattr(d, "id", "") != "staticmethod" for d in decorators)
    names = tuple(argument.arg for argument in (*node.args.posonlyargs, *node.args.args))[
        has_instance:
    ]
    required = len(names) - len(node.args.defaults)
    return Definition(name, names[:required], names[required:], owner, node=node)


def _in_text(text: str) -> Iterator[Definition]:
    """Reads the headers of a statement whose body does not parse."""
    owner = ""
    for indent, is_class, name, listed in _HEADER.findall(text):
        if not indent:
            owner = name if is_class else ""
        header = parsed(f"def {name}({listed}): pass")
        if is_class or not header:
            yield Definition(name, is_class=bool(is_class))
        else:
            yield from (definition._replace(node=None) for definition in _in_node(header[0], owner))


class Reach(NamedTuple):
    """A reach is what some names lead to, through the student's own code."""

    names: set[str]  # With those of attributes.
    source: str
    libraries: set[str]


class Outline(NamedTuple):
    """An outline is what a hand-in defines, whether it is files or lives in this process."""

    definitions: list[Definition]
    reach: Callable[[Iterable[str]], Reach]

    def unreached(self, names: Iterable[str]) -> list[str]:
        """Returns the titles of the functions that no call of `names` can reach."""
        reached = self.reach(names).names | {""}
        functions = (
            definition
            for definition in self.definitions
            if not (definition.is_class or definition.name[:2] == "__")
        )
        return [
            definition.title
            for definition in functions
            if not reached >= {definition.name, definition.owner}
        ]
