"""A student's file as a module whose statements run only when a name of theirs is looked up.

So an unused import, a test or a training loop never runs, and neither does what only a branch
that is not taken would need.
"""

from __future__ import annotations
import __future__

import ast
import builtins
import linecache
import re
import sys
from contextlib import suppress
from types import ModuleType
from typing import Any, Callable

from .parsing import Broken
from .statements import DEFINITIONS, Statement, statements_of

# These change how arithmetic is done, though no function names what they change.
_SETTINGS = {"getcontext", "decimal", "mp", "mpmath"}


class Absent(KeyError):
    """No statement binds the name."""


class Lookup(dict):  # type: ignore[type-arg]
    """Python asks this for whatever it does not find in the globals."""

    def __init__(self, find: Callable[[str], Any], **known: Any) -> None:
        super().__init__(known)
        self._find = find

    def __missing__(self, name: str) -> Any:
        return self._find(name)


class Module:
    def __init__(self, path: str, cells: list[list[Any]], importer: Callable[..., Any]) -> None:
        self.path = path
        self.statements: list[Statement] = []
        for number, text in cells:
            file = f"{path}, cell {number}" if number else path
            linecache.cache[file] = (len(text), None, text.splitlines(True), file)
            self.statements += statements_of(text, file)
        self._note_globals()
        home = ModuleType("handed_in_" + re.sub(r"\W", "_", path))
        sys.modules[home.__name__] = home  # dataclasses and pickle look there.
        self._globals = vars(home)
        self._fallback = Lookup(
            self._global, __import__=importer, __build_class__=builtins.__build_class__
        )
        self._globals.update(__file__=path.rpartition("/")[2], __builtins__=self._fallback)
        self._is_set_up = False

    def _note_globals(self) -> None:
        """Calling a function that declares a name global may bind that name."""
        declared = {
            each.node.name: {
                n for g in each.node.body if isinstance(g, ast.Global) for n in g.names
            }
            for each in self.statements
            if isinstance(each.node, ast.FunctionDef)
        }
        for each in self.statements:
            each.changes.update(name for call in each.calls for name in declared.get(call, ()))

    def binders(self, name: str, before: Statement | None = None) -> list[Statement]:
        """The statements that may have given `name` its meaning, the last first."""
        own = [each for each in self._before(before) if name in each.binds]
        own = [each for each in own if not each.is_guarded] or own
        meant = [each for each in own if name in each.defines or self._is_defined(each.alias_of)]
        is_function = any(isinstance(each.node, (*DEFINITIONS, Broken)) for each in meant)
        is_final = before is None and any(name in each.defines for each in own)
        return (meant if is_function or is_final else own)[::-1]

    def _is_defined(self, name: str) -> bool:
        return bool(name) and any(name in each.defines for each in self.statements)

    def _before(self, statement: Statement | None) -> list[Statement]:
        return self.statements[: self.statements.index(statement) if statement else None]

    def value(self, name: str, before: Statement | None = None) -> Any:
        """What `name` holds at the end of the file, or just before a statement."""
        if not self._is_set_up:
            self._is_set_up = True
            for each in self.statements:
                if each.changes & _SETTINGS and isinstance(each.node, ast.Assign):
                    self._run(each)
        for binder in self.binders(name, before):
            bound = self._run(binder)
            if name in bound:
                self._change(name, binder, before)
                return self._globals.get(name, bound[name]) if before is None else bound[name]
            if binder.error:
                raise binder.error
        self._change(name, None, before)
        return self._globals[name] if name in self._globals else self._from_stars(name)

    def _change(self, name: str, binder: Statement | None, before: Statement | None) -> None:
        for each in self._before(before)[len(self._before(binder)) if binder else 0 :]:
            if name in each.changes and each.is_guarded <= bool(binder and binder.is_guarded):
                self._run(each)

    def _from_stars(self, name: str) -> Any:
        failure = None
        for star in self.binders("*"):
            node: Any = star.node
            try:
                module = self._fallback["__import__"](node.module or "", {}, {}, ["*"], node.level)
                if name in getattr(module, "__all__", [name]) and hasattr(module, name):
                    return getattr(module, name)
            except ImportError as error:
                failure = error
        raise Absent(name) from failure

    def _global(self, name: str, before: Statement | None = None) -> Any:
        try:
            value = self.value(name, before)
        except Absent as absent:
            if not hasattr(builtins, name):
                raise absent.__cause__ or absent from None
            value = getattr(builtins, name)
        if before is None and not any(each.bound == {} for each in self.binders(name)):
            self._fallback[name] = value
        return value

    def _run(self, statement: Statement) -> dict[str, Any]:
        """Once. What it reads, it finds as it was at that point of the file."""
        if statement.bound is not None:
            return statement.bound
        statement.bound = Lookup(lambda name: self._global(name, statement))
        node = statement.node
        if isinstance(node, Broken):
            statement.error = node.error
            return statement.bound
        try:
            # A compiler such as numba's reads the globals themselves, and asks for nothing.
            for name in statement.reads if getattr(node, "decorator_list", ()) else ():
                if self._is_defined(name) and name not in statement.binds:
                    with suppress(Exception):
                        self._globals[name] = self.value(name)
            flags = __future__.annotations.compiler_flag  # Annotations need no imports.
            code = compile(ast.Module([node], []), statement.file, "exec", flags, True)
            exec(code, self._globals, statement.bound)
        except KeyError as error:  # Raised from a lookup, it would be taken for a missing name.
            statement.error = LookupError(error).with_traceback(error.__traceback__)
        except (Exception, SystemExit) as error:
            statement.error = error
        return statement.bound
