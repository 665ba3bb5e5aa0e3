"""Tells `loss = loss(z, y)`, which stores a result, from `softmax = stabilised(softmax)`.

The first is not worth running for the function's sake: it may need a whole training run.
"""

import ast
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from softgrade.loading.definitions import Definition
from softgrade.loading.statements import DEFINITIONS, IMPORTS, Statement

Bindings = Mapping[str, list[ast.AST]]
_MOST_STEPS = 200  # For one statement. Past them, there is doubt.


def bindings_in(nodes: Iterable[ast.AST], deep: bool = False) -> Bindings:
    """Returns what each name is bound to. With `deep`, functions' bodies count too."""
    found: defaultdict[str, list[ast.AST]] = defaultdict(list)
    pending = list(nodes)
    for node in pending:
        match node:
            case ast.Assign(targets, value):
                _bind(found, targets, value)
            case ast.AnnAssign(ast.Name() as target, _, ast.expr() as value) | ast.NamedExpr(
                target, value
            ):
                _bind(found, [target], value)
            case ast.For(bound, value) | ast.withitem(value, ast.expr() as bound):
                _bind(found, [bound], value)
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
                found[name].append(node)
            case ast.Import(aliases) | ast.ImportFrom(_, aliases):
                for alias in aliases:
                    found[alias.asname or alias.name.partition(".")[0]].append(node)
        pending += ast.iter_child_nodes(node) if deep or not isinstance(node, DEFINITIONS) else ()
    return found


def _bind(found: Bindings, targets: Iterable[ast.expr], value: ast.expr) -> None:
    for name in (node for target in targets for node in ast.walk(target)):
        if isinstance(name, ast.Name) and isinstance(name.ctx, ast.Store):
            found[name.id].append(value)


class Results:
    """Follows a statement's value through the hand-in's names, to see if it may be a function."""

    def __init__(
        self,
        statements: Iterable[Statement],
        definitions: Iterable[Definition],
        libraries: Collection[str],
    ) -> None:
        self._globals = bindings_in(statement.node for statement in statements if statement.node)
        self._definitions = {definition.name: definition for definition in definitions}
        self._libraries, self._steps = libraries, 0

    def is_result(self, name: str, statement: Statement, deep: bool = False) -> bool:
        """Returns whether the statement plainly binds `name` to something that is no function."""
        if not statement.node:
            return False
        self._steps = 0
        values = bindings_in([statement.node], deep).get(name, ())
        return not any(self._may_be_function(node, {}, {name}) for node in values)

    def _may_be_function(self, node: ast.AST, local: Bindings, seen: set[str]) -> bool:
        self._steps += 1
        if self._steps > _MOST_STEPS or isinstance(node, (*DEFINITIONS, *IMPORTS, ast.Lambda)):
            return True
        parts: list[ast.AST] = []
        match node:
            case ast.Name(id) if id in local or id not in self._definitions:
                parts = [] if id in seen else local.get(id) or self._globals.get(id, [])
                seen = seen | {id}
            case ast.Name() | ast.Subscript(_, ast.Constant(str())):
                return True
            case ast.Attribute(value, attr):
                return attr in self._definitions or self._is_of_a_library(value)
            case ast.Subscript(value) | ast.Starred(value):
                parts = [value]
            case ast.IfExp() | ast.BoolOp() | ast.Tuple() | ast.List() | ast.Dict():
                parts = list(ast.iter_child_nodes(node))
            case ast.Call():
                return self._may_return_function(node, local)
        return any(self._may_be_function(node, local, seen) for node in parts)

    def _may_return_function(self, call: ast.Call, local: Bindings) -> bool:
        callee = getattr(call.func, "id", None) or getattr(call.func, "attr", "")
        for argument in (*call.args, *(argument.value for argument in call.keywords)):
            name = getattr(argument, "id", "")
            if isinstance(argument, ast.Lambda) or name in self._definitions.keys() - local.keys():
                return True
        if (
            (definition := self._definitions.get(callee))
            and not definition.is_class
            and definition.node
        ):
            returned = (n.value for n in ast.walk(definition.node) if isinstance(n, ast.Return))
            values = (
                definition.steps
                if isinstance(definition.node, ast.Lambda)
                else filter(None, returned)
            )
            inner = bindings_in(definition.steps)
            return any(self._may_be_function(node, inner, set()) for node in values)
        first = call.args[0] if call.args else None
        is_looked_up = any(isinstance(getattr(a, "value", 0), str) for a in call.args)
        is_class = bool(definition) or not callee or callee[0].isupper()
        return is_class or is_looked_up or (first is not None and self._is_of_a_library(first))

    def _is_of_a_library(self, node: ast.AST) -> bool:
        while isinstance(node, ast.Attribute):
            node = node.value
        return getattr(node, "id", "") in self._libraries
