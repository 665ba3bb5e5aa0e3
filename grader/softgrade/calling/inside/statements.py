"""What each top-level statement binds, changes and reads."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from typing import Any

from .parsing import Broken, parse

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
DEFINITIONS = (*FUNCTIONS, ast.ClassDef)
IMPORTS = (ast.Import, ast.ImportFrom)
_SCOPES = (*DEFINITIONS, ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_MUTATORS = re.compile(r"append|extend|insert|update|add|setdefault|register|seterr|set_\w+|\w+_")
_BROKEN_DEFINITION = re.compile(r"(?m)^(?:def|class)\s+(\w+)")


class Statement:
    def __init__(self, node: ast.stmt, file: str, is_guarded: bool) -> None:
        self.node, self.file = node, file
        self.is_guarded = is_guarded  # It stands under `if __name__ == "__main__"`.
        self.defines: set[str] = set()  # As a function, a class or an import.
        self.binds: set[str] = set()  # In any way.
        self.changes: set[str] = set()
        self.calls: set[str] = set()
        self.bound: dict[str, Any] | None = None  # What it has bound, once it has started.
        self.error: BaseException | None = None
        if isinstance(node, Broken):
            self.defines.update(_BROKEN_DEFINITION.findall(node.text))
            self.binds.update(re.findall(r"^(\w+) *=", node.text))
        for each in _at_top_level(node):
            self._note(each)
        self.binds |= self.defines

    def _note(self, node: ast.AST) -> None:
        if isinstance(node, DEFINITIONS):
            self.defines.add(node.name)
            for decorator in node.decorator_list:  # As @add_to_class(Layer) and @f.register do.
                self.changes.update(map(_root, getattr(decorator, "args", ())))
        elif isinstance(node, ast.alias):
            self.defines.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.Assign) and _makes_a_function(node):
            self.defines.update(t.id for t in node.targets if isinstance(t, ast.Name))
        elif isinstance(getattr(node, "ctx", None), ast.Store):
            (self.binds if isinstance(node, ast.Name) else self.changes).add(_root(node))
        elif isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
            self.calls.add(node.func.id)
            self.changes.update(map(_root, node.args[:1] if node.func.id == "setattr" else ()))
        elif isinstance(node, ast.Call) and _MUTATORS.fullmatch(getattr(node.func, "attr", "")):
            self.changes.add(_root(node.func))

    @property
    def reads(self) -> set[str]:
        """Roughly the global names, also those that its functions read once they are called."""
        nodes = list(ast.walk(self.node))
        names = [(n.id, isinstance(n.ctx, ast.Load)) for n in nodes if isinstance(n, ast.Name)]
        local = {name for name, is_read in names if not is_read} - self.binds
        local |= {node.arg for node in nodes if isinstance(node, ast.arg)}
        return {name for name, is_read in names if is_read} - local

    @property
    def alias_of(self) -> str:
        """The other name, if this is `one = other`."""
        value = self.node.value if isinstance(self.node, ast.Assign) else None
        return _root(value) if isinstance(value, (ast.Name, ast.Attribute)) else ""


def statements_of(text: str, file: str) -> Iterator[Statement]:
    for node in parse(text, file):
        is_guard = isinstance(node, ast.If) and "'__main__'" in ast.dump(node.test)
        for inner in node.body if isinstance(node, ast.If) and is_guard else [node]:
            yield from (Statement(each, file, is_guard) for each in _one_name_each(inner))


def _one_name_each(node: ast.stmt) -> Iterator[ast.stmt]:
    """So that `import math, tqdm` does not fail for want of tqdm."""
    if not isinstance(node, IMPORTS):
        yield node
    elif getattr(node, "module", "") != "__future__":
        for alias in node.names:
            fields: Any = {**dict(ast.iter_fields(node)), "names": [alias]}
            yield ast.copy_location(type(node)(**fields), node)


def _at_top_level(node: ast.AST) -> Iterator[ast.AST]:
    pending = [node]
    for each in pending:
        yield each
        pending += () if isinstance(each, _SCOPES) else ast.iter_child_nodes(each)


def _root(node: ast.AST) -> str:
    while isinstance(node, (ast.Attribute, ast.Subscript, ast.Call)):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else ""


def _makes_a_function(node: ast.Assign) -> bool:
    """`f = lambda ...` does, and `f = wrap(f)`. `loss = loss(z, c)` does not."""
    value, own = node.value, {_root(target) for target in node.targets}
    if not isinstance(value, ast.Call):
        return isinstance(value, ast.Lambda)
    wrapped = {each.id for each in value.args[:1] if isinstance(each, ast.Name)}
    is_wrapper = re.search("jit|cache|vectorize|partial|compile|wrap", ast.dump(value.func))
    return bool(wrapped & own and is_wrapper)
