"""Top-level statements, out of text of which only some may be Python 3."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

_TOKEN = re.compile(
    r"""(?s)\"\"\"(?:\\.|[^\\])*?\"\"\"|\'\'\'(?:\\.|[^\\])*?\'\'\'|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"""
    r"|#[^\n]*|\\\n|[][(){}]|\n(?![\s#)\]}]|(?:else|elif|except|finally)\b|$)"
)
_ALWAYS_STARTS = re.compile(r"(def|class|import|from) ")  # Even after an unclosed bracket.
_MAGIC = re.compile(r"(?m)^([ \t]*)(?:[\w, ]+= *)?(?:!(?!=)|%(?=[%a-z])).*")
_PYLAB = re.compile(r"(?m)^%pylab\b.*")
_TOO_MUCH = (SyntaxError, ValueError, RecursionError, MemoryError)


class Broken(ast.stmt):
    """A statement that does not parse."""

    text: str
    error: Exception


def parse(text: str, file: str) -> list[ast.stmt]:
    try:
        return ast.parse(text, file).body
    except _TOO_MUCH:
        text = _PYLAB.sub("from numpy import *; import numpy as np", _dedented(text))
        return [node for line, chunk in _chunks(text) for node in _parse_chunk(chunk, line, file)]


def _dedented(text: str) -> str:
    """As IPython does for a cell that was pasted with its indentation."""
    first = re.search(r"(?m)^([ \t]*)[^\s#]", text)
    return re.sub(f"(?m)^{first[1]}", "", text) if first else text


def _chunks(text: str) -> Iterator[tuple[int, str]]:
    """Each statement, with the number of lines before it."""
    start = lines = depth = 0
    last_line = 0
    for token in _TOKEN.finditer(text):
        depth = max(depth + (token[0] in "([{") - (token[0] in ")]}"), 0)
        if token[0] == "\n" and (not depth or _ALWAYS_STARTS.match(text, token.end())):
            if not text.startswith("@", last_line):
                yield lines, text[start : token.end()]
                start, lines = token.end(), lines + text.count("\n", start, token.end())
            last_line, depth = token.end(), 0
    yield lines, text[start:]


def _parse_chunk(chunk: str, lines_before: int, file: str) -> list[ast.stmt]:
    broken = Broken(lineno=lines_before + 1, col_offset=0)
    for broken.text in (chunk, _MAGIC.sub(r"\1pass", chunk)):
        try:
            return ast.increment_lineno(ast.parse(broken.text, "<chunk>"), lines_before).body
        except _TOO_MUCH as error:
            broken.error = error.with_traceback(None)
    if isinstance(broken.error, SyntaxError):
        broken.error.filename = file
        broken.error.lineno = broken.error.end_lineno = lines_before + (broken.error.lineno or 1)
    return [broken]
