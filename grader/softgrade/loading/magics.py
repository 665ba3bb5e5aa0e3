"""Turns IPython's syntax into Python, and recognises the magics in what results."""

import ast
import re
from contextlib import suppress
from typing import NamedTuple

RUNS_ITS_BODY = ("time", "capture", "prun")
WRITES_ITS_BODY = ("writefile", "file")
# The body of these is another language, or runs in a namespace of its own.
BINDS_NOTHING = re.compile(
    r"timeit|script|(ba)?sh|cmd|sx|system|!|html|HTML|js|javascript|latex|markdown|svg|SVG"
    r"|perl|ruby|pypy|python\d?|shell|sql|R"
)
_HEADING = re.compile(r"(?:[ \t]*\n|[ \t]*#.*\n(?=(?:[ \t]*(?:#.*)?\n){0,20}+[ \t]*%%))*+")
_TIMED = re.compile(r"""get_ipython\(\)\.run_line_magic\('(?:time|prun)', ('.*'|".*")\)""")
_PYLAB = re.compile(r"get_ipython\(\)\.run_line_magic\('pylab', .*")
# IPython reads a cell again for each magic in it. This many characters take it about a second.
_MOST_WORK = 2_000_000


class Magic(NamedTuple):
    """A magic is an IPython command, such as `%run`, with the rest of its line and cell."""

    name: str
    line: str
    body: str = ""


def transformed(text: str) -> str:
    """Returns the Python that IPython would run for a cell, on the same line numbers."""
    if len(text) * (1 + len(re.findall(r"(?m)(^|=)[ \t]*[%!?,;/]|\?$", text))) > _MOST_WORK:
        return text
    from IPython.core.inputtransformer2 import TransformerManager

    start = len(_HEADING.findall(text)[0])
    with suppress(Exception):  # Then the cell is reported by Python's own syntax error.
        return "\n" * text.count("\n", 0, start) + str(
            TransformerManager().transform_cell(text[start:])
        )
    return text


def inlined(text: str) -> str:
    """Puts in place of `%time` and `%pylab` the statements that they stand for."""

    def statement(found: re.Match[str]) -> str:
        with suppress(SyntaxError, ValueError):
            return str(ast.literal_eval(found[1])).strip() or "pass"
        return found[0]

    if "get_ipython" not in text:
        return text
    return _PYLAB.sub("from numpy import *; import numpy as np, numpy", _TIMED.sub(statement, text))


def magic_in(node: ast.AST | None, kind: str) -> Magic | None:
    """Returns the magic that a statement or a call is, if it is one of this kind: line or cell."""
    match node.value if isinstance(node, ast.Expr) else node:
        case ast.Call(ast.Attribute(attr=method), words) if method == f"run_{kind}_magic":
            texts = [
                str(constant.value) for constant in words if isinstance(constant, ast.Constant)
            ]
            return Magic(*texts) if len(texts) in (2, 3) else None
    return None
