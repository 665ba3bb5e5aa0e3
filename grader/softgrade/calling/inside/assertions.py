"""Runs a question's test, and says which assertion fails and with what values in it.

pytest's own rewriting cannot serve, since what it writes imports pytest, which students may lack.
"""

from __future__ import annotations

import ast
import inspect
from types import FrameType, TracebackType
from typing import Any

from .authorship import CALL

_NOTE = "__softgrade_note__"
_MOST_VALUES, _LONGEST_VALUE = 8, 240
_OWN_SCOPES = (ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_WORTH_SHOWING = (ast.Call, ast.Attribute, ast.Subscript, ast.BinOp)


class Test:
    """A test is some statements, whose assertions note the value of each of their parts."""

    def __init__(self, text: str) -> None:
        self._text, self._tree = text, ast.parse(text)
        self._values: dict[str, Any] = {}
        noting = _ValueNoter(text).visit(ast.parse(text))
        self._code = compile(ast.fix_missing_locations(noting), CALL, "exec")

    def run(self, names: dict[str, Any]) -> None:
        """Runs the test with `names` as its globals. Raises whatever it does."""
        names[_NOTE] = self._note
        exec(self._code, names)

    def _note(self, text: str, value: Any) -> Any:
        self._values[text] = value
        return value

    def report(self, error: BaseException) -> list[str]:
        """Returns the statement at which the test stopped, and then each value in it."""
        frame, line = self._last_place(error.__traceback__)
        around = [
            node
            for node in ast.walk(self._tree)
            if isinstance(node, ast.stmt) and node.lineno <= line <= (node.end_lineno or 0)
        ]
        if not (frame and around):
            return []
        statement, names = around[-1], {**frame.f_globals, **frame.f_locals}
        shown = statement.test if isinstance(statement, ast.Assert) else statement
        values = {}
        for node in ast.walk(shown):
            text = _source(self._text, node)
            known = names if isinstance(node, ast.Name) else self._values
            if text in known and node is not shown and _is_data(known[text]):
                values[text] = known[text]
        lines = [f"{text} = {_shown(value)}" for text, value in values.items()]
        heading = ("assert " if shown is not statement else "") + _source(self._text, shown)
        return [heading, *lines[:_MOST_VALUES]]

    def _last_place(self, step: TracebackType | None) -> tuple[FrameType | None, int]:
        frame, line = None, 0
        while step:
            code = step.tb_frame.f_code
            if code.co_filename == CALL and _NOTE in step.tb_frame.f_globals:
                frame, line = step.tb_frame, step.tb_lineno
            step = step.tb_next
        return frame, line


class _ValueNoter(ast.NodeTransformer):
    """Wraps the parts of each assertion, so that none has to be evaluated a second time."""

    def __init__(self, text: str) -> None:
        self._text, self._is_in_an_assertion = text, False

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        self._is_in_an_assertion = True
        node.test = self.visit(node.test)
        self._is_in_an_assertion = False
        return node

    def generic_visit(self, node: ast.AST) -> ast.AST:
        if not self._is_in_an_assertion:
            return super().generic_visit(node)
        if isinstance(node, (*_OWN_SCOPES, ast.JoinedStr)):
            return node
        text, node = _source(self._text, node), super().generic_visit(node)
        if not isinstance(node, _WORTH_SHOWING):
            return node
        noted = ast.Call(ast.Name(_NOTE, ast.Load()), [ast.Constant(text), node], [])
        return ast.copy_location(noted, node)


def _source(text: str, node: ast.AST) -> str:
    return " ".join((ast.get_source_segment(text, node) or "").split())


def _is_data(value: Any) -> bool:
    return not (inspect.ismodule(value) or inspect.isroutine(value) or inspect.isclass(value))


def _shown(value: Any) -> str:
    try:
        text = "..." if value is ... else " ".join(repr(value).split())
    except Exception:
        return f"a {type(value).__name__}"
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]} ..."
