"""Tells an array of one value that is used as a number, which NumPy allowed until 2.4."""

from __future__ import annotations

import ast
import linecache
from contextlib import suppress
from types import TracebackType

REMARK = "An array of one value is used as a number."
_REFUSAL = "only 0-dimensional arrays can be converted"


def is_one_value_as_a_number(error: BaseException) -> bool:
    """Returns whether NumPy refused to take an array of one value as a number.

    It refuses a longer array in the same words, so the failed line is looked at again.
    """
    step: TracebackType | None = error.__traceback__
    if not (
        step and any(_REFUSAL in str(base_exception) for base_exception in (error, error.__cause__))
    ):
        return False
    while step.tb_next:
        step = step.tb_next
    frame, line = step.tb_frame, step.tb_lineno
    sizes = []
    for operand in _operands("".join(linecache.getlines(frame.f_code.co_filename)), line):
        with suppress(Exception):
            code = compile(ast.Expression(operand), "<operand>", "eval")
            value = eval(code, {**frame.f_globals, **frame.f_locals})
            sizes += [value.size] if value.ndim else []
    return set(sizes) == {1}


def _operands(source: str, line: int) -> list[ast.expr]:
    """Returns what that line converts to a number, or stores in an element."""
    lines = source.splitlines()  # A notebook's cell may have magics, which do not parse.
    plain = ("" if text.lstrip().startswith(("%", "!")) else text for text in lines)
    try:
        nodes = list(ast.walk(ast.parse("\n".join(plain))))
    except (SyntaxError, ValueError):
        return []
    operands = []
    for node in nodes:
        if isinstance(node, ast.Call) and node.lineno <= line <= (node.end_lineno or 0):
            owner = getattr(node.func, "value", node.func)
            if getattr(owner, "id", "") in ("float", "int", "math"):
                operands += node.args
        elif isinstance(node, (ast.Assign, ast.AugAssign)) and node.lineno == line:
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            operands += [node.value] if isinstance(target, ast.Subscript) else []
    return operands
