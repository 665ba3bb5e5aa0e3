"""Changes code while it is loaded: the solution's to test the cases, a student's to find a slip.

An edit replaces one node of a syntax tree. The statement that holds it is compiled again, and
the functions that it defined run the new code for as long as the mutant is in force.
"""

from __future__ import annotations

import ast
import copy
import gc
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

from .loader import FLAGS, Loader, Step, parse

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
# Changing these would change no answer, or nothing before the function is defined again.
_NOT_WORK = (ast.Assert, ast.Raise, ast.arguments, ast.JoinedStr)


class Site(NamedTuple):
    """A site is a node in one of the loaded functions."""

    node: Any
    parent: Any
    statement: ast.stmt | ast.Lambda  # The innermost one that holds it.
    function: Any  # The outermost one that holds it.
    code: CodeType  # That function's.
    namespace: dict[str, Any]  # Its globals.
    tree: ast.Module  # The top-level statement,
    step: Step  # and its text.

    @property
    def lines(self) -> set[tuple[str, int]]:
        """Returns the lines of which one is traced if the node is evaluated."""
        is_block = isinstance(getattr(self.statement, "body", None), list)
        last = self.node.end_lineno if is_block else self.statement.end_lineno
        return {(self.code.co_filename, n) for n in range(self.statement.lineno, (last or 0) + 1)}


class Edit(NamedTuple):
    """An edit puts `new` in the place of a site's node. `new` may hold that node, or its children.

    A list of statements may stand for one statement.
    """

    site: Site
    new: Any


class Mutant:
    """A mutant is the loaded code with some edits.

    Raises ValueError or SyntaxError if it does not compile.
    """

    def __init__(self, editor: Editor, edits: Sequence[Edit]) -> None:
        self._swaps: list[tuple[FunctionType, CodeType, CodeType]] = []
        for tree, site in {edit.site.tree: edit.site for edit in edits}.items():
            new = editor.edited(tree, edits, keeps_other_methods=False)
            module = compile(new, site.code.co_filename, "exec", FLAGS, True)
            for code in _codes_in(module):
                for function in editor.functions.get(_place_of(code), ()):
                    if code.co_freevars != function.__code__.co_freevars:
                        raise ValueError("the edit changes what a function closes over")
                    self._swaps.append((function, function.__code__, code))

    @contextmanager
    def in_force(self) -> Iterator[None]:
        """Has the functions run the edited code inside the block."""
        try:
            for function, _, changed in self._swaps:
                function.__code__ = changed
            yield
        finally:
            for function, original, _ in self._swaps:
                function.__code__ = original


class Editor:
    """Lists the sites in the functions that a question runs, and makes mutants of them."""

    def __init__(self, loader: Loader, codes: Iterable[CodeType]) -> None:
        self.sites: list[Site] = []
        self.parents: dict[ast.AST, ast.AST] = {}
        self.functions: dict[tuple[str, str, int], list[FunctionType]] = {}
        by_place = {_place_of(code): code for code in codes}
        for holder in gc.get_referrers(*by_place.values()) if by_place else ():
            if isinstance(holder, FunctionType) and _place_of(holder.__code__) in by_place:
                self.functions.setdefault(_place_of(holder.__code__), []).append(holder)
        steps = [step for file in loader.files.values() for step in file]
        trees: dict[int, ast.Module] = {}
        for place in filter(self.functions.__contains__, by_place):
            source, _, line = place
            before = [step for step in steps if step.source == source and step.line <= line]
            if before:
                if id(before[-1]) not in trees:
                    trees[id(before[-1])] = parse(before[-1])
                self._add_sites(trees[id(before[-1])], before[-1], by_place[place])

    def mutant(self, edits: Sequence[Edit]) -> Mutant | None:
        """Returns the code with these edits, or None if that is not Python."""
        try:
            return Mutant(self, edits)
        except (SyntaxError, ValueError, TypeError):
            return None

    def edited(self, root: Any, edits: Sequence[Edit], keeps_other_methods: bool = True) -> Any:
        """Returns a node with the edits that lie below it. Only the nodes above those are copied.

        A class compiles much sooner without the methods that are not edited.
        """
        replacements = {edit.site.node: edit.new for edit in edits}
        above = set()
        for node in replacements:
            while node is not None:
                above.add(node)
                node = self.parents.get(node)

        def visit(node: Any, origin: Any, replaced: frozenset[Any]) -> Any:
            if isinstance(node, list):
                items = (visit(item, origin, replaced) for item in node)
                return [one for item in items for one in (item if type(item) is list else [item])]
            if not isinstance(node, ast.AST) or (node in self.parents and node not in above):
                return node
            if node in replacements and node not in replaced:
                return visit(replacements[node], node, replaced | {node})
            fields = {name: visit(value, origin, replaced) for name, value in ast.iter_fields(node)}
            if isinstance(node, ast.ClassDef) and not keeps_other_methods and node in root.body:
                fields["body"] = [part for part in fields["body"] if part not in self.parents]
            duplicate = changed(node, **fields)
            return duplicate if hasattr(node, "lineno") else ast.copy_location(duplicate, origin)

        return visit(root, root, frozenset())

    def _add_sites(self, tree: ast.Module, step: Step, code: CodeType) -> None:
        nodes = list(ast.walk(tree))
        self.parents.update({child: node for node in nodes for child in ast.iter_child_nodes(node)})
        namespace = self.functions[_place_of(code)][0].__globals__
        known = {site.node for site in self.sites}  # An inner function's are its outer one's.
        for function in (node for node in nodes if _is_compiled_to(node, code)):
            pending: list[Any] = [(function, function)]
            for parent, statement in pending:
                for node in ast.iter_child_nodes(parent):
                    is_header = node in getattr(parent, "decorator_list", ()) or (
                        node is getattr(parent, "returns", None)
                    )
                    if not (is_header or isinstance(node, _NOT_WORK) or node in known):
                        holder = node if isinstance(node, ast.stmt) else statement
                        pending.append((node, holder))
                        if isinstance(node, (ast.expr, ast.stmt)):
                            home = function, code, namespace, tree, step
                            self.sites.append(Site(node, parent, holder, *home))


def changed(node: Any, **fields: Any) -> Any:
    """Returns a copy of the node with other fields. It shares the remaining children."""
    duplicate = copy.copy(node)
    vars(duplicate).update(fields)
    return duplicate


def callee_of(node: ast.AST) -> str:
    """Returns the last name of what a call calls, or nothing if the node is no call."""
    function = getattr(node, "func", None)
    return str(getattr(function, "attr", getattr(function, "id", "")))


def operand_of(site: Site) -> ast.expr | None:
    """Returns what a call works on: the `x` of `x.sum()`, or of `np.sum(x)`."""
    call: Any = site.node
    root = owner = getattr(call.func, "value", None)
    while isinstance(root, ast.Attribute):
        root = root.value
    is_module = isinstance(site.namespace.get(getattr(root, "id", "")), ModuleType)
    if owner is not None and not is_module:
        return owner  # type: ignore[no-any-return]
    return call.args[0] if call.args and not isinstance(call.args[0], ast.Starred) else None


def _is_compiled_to(node: Any, code: CodeType) -> bool:
    if not isinstance(node, _FUNCTIONS):
        return False
    first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
    return (getattr(node, "name", "<lambda>"), first) == (code.co_name, code.co_firstlineno)


def _place_of(code: CodeType) -> tuple[str, str, int]:
    return code.co_filename, code.co_name, code.co_firstlineno


def _codes_in(module: CodeType) -> list[CodeType]:
    codes = [module]
    for code in codes:
        codes += (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return codes[1:]
