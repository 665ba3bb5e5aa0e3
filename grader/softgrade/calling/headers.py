"""Writes the signature and the docstring of a function, which is all that students see of it."""

import ast
from copy import copy

from softgrade.calling.calls import Call
from softgrade.loading.code import Code
from softgrade.loading.definitions import Definition
from softgrade.loading.markers import marked_lines
from softgrade.loading.notebooks import cells_of
from softgrade.loading.statements import DEFINITIONS, FUNCTIONS


def headers_for(code: Code, call: Call) -> str:
    """Returns the header of what a call is about, in its class and with that's constructor."""
    name, _, method = call.subject.partition(".")
    module = dict(call.imports).get(name, "").rpartition(".")[2]
    found = [
        definition
        for definition in code.definitions
        if definition.title == name
        and definition.statement
        and isinstance(definition.node, (*DEFINITIONS, ast.Lambda))
        if (module in definition.statement.location.file if module else code.is_graded(definition))
    ]
    methods = {"__init__", *([method] if method else ["forward", "__call__"])}
    return ast.unparse(stub_of(found[-1], code, methods, "...")) if found else ""


def stub_of(definition: Definition, code: Code, methods: set[str], body: str) -> ast.AST:
    """Returns a function or a class with `body` in the place of each function's code."""
    statement = definition.statement
    assert statement
    cells = cells_of(statement.location.file, code.files[statement.location.file])
    cell = next(cell for cell in cells if cell.number == (statement.location.cell or 0))
    marked = marked_lines(cell.text)

    def stub(node: ast.AST) -> ast.AST:
        if isinstance(node, ast.Lambda):
            return ast.parse(f"def {definition.name}({ast.unparse(node.args)}): {body}")
        assert isinstance(node, DEFINITIONS)
        first = node.body[0]
        is_public = (
            ast.get_docstring(node) and statement.location_of(first.lineno).line not in marked
        )
        inner = [stub(n) for n in node.body if isinstance(n, FUNCTIONS) and n.name in methods]
        rest = inner if isinstance(node, ast.ClassDef) and inner else ast.parse(body).body
        reduced = copy(node)
        reduced.body = ([first] if is_public else []) + list(rest)  # type: ignore[arg-type]
        return reduced

    assert definition.node
    return stub(definition.node)
