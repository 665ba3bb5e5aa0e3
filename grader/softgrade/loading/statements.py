"""Splits a file or a notebook into top-level statements, even if only some of them parse.

Whatever asks what a hand-in defines, binds or imports starts from these.
"""

import ast
import re
import warnings
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import lru_cache

from softgrade.base.location import Location
from softgrade.loading import magics
from softgrade.loading.notebooks import cells_of
from softgrade.submission.files import is_notebook

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
DEFINITIONS = (*FUNCTIONS, ast.ClassDef)
IMPORTS = (ast.Import, ast.ImportFrom)
_UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)
_TOKEN = re.compile(
    r'''(?s)"""(?:\\.|[^\\])*?"""|"(?:\\.|[^"\\\n])*"'''
    r"""|'''(?:\\.|[^\\])*?'''|'(?:\\.|[^'\\\n])*'"""
    r"|#[^\n]*|\\\n|[][(){}]|\n(?![\s#)\]}]|(?:else|elif|except|finally)\b|$)"
)
_ALWAYS_STARTS = re.compile(r"(def|class|import|from) ")  # Even after an unclosed bracket.
_MOST_NESTED_MAGICS = 5


@dataclass(frozen=True, eq=False)
class Statement:
    """This is one top-level statement, with where the student wrote it."""

    location: Location
    text: str  # It compiles by itself, if it parses at all.
    node: ast.stmt | None = None  # None if it does not parse.
    is_guarded: bool = False  # It stands under `if __name__ == "__main__"`, or in a test cell.
    magic: magics.Magic | None = None  # A cell magic that is not understood, or that writes a file.

    def location_of(self, lineno: int) -> Location:
        """Returns the place of a line that `node` has, which counts from where it was parsed."""
        below = ((self.node and self.node.end_lineno) or 0) - lineno
        return self.location._replace(line=self.location.line + self.text.count("\n") - below)


@lru_cache(maxsize=64)
def statements_of(name: str, content: bytes) -> list[Statement]:
    """Splits a script or a notebook into its top-level statements, even where some do not parse."""
    found: list[Statement] = []
    with warnings.catch_warnings(action="ignore"):  # Such as for an escape that is unknown.
        for cell in cells_of(name, content):
            if cell.is_code:
                for statement in _split(cell.text, Location(name, 1, cell.number or None)):
                    tests = cell.is_a_test and not isinstance(statement.node, DEFINITIONS + IMPORTS)
                    found.append(replace(statement, is_guarded=True) if tests else statement)
    return found


def parsed(text: str) -> list[ast.stmt] | None:
    """Returns the statements in `text`, or None if it does not parse."""
    try:
        return ast.parse(text).body
    except _UNPARSABLE:
        return None


def _split(text: str, start: Location, depth: int = 0) -> Iterator[Statement]:
    text = magics.inlined(text)
    if (nodes := parsed(text)) is None:
        text = magics.inlined(magics.transformed(text))
        nodes = parsed(text)
    for skipped, part in [(0, text)] if nodes is not None else _chunks(text):
        at = start._replace(line=start.line + skipped)
        if (chunk_nodes := nodes if nodes is not None else parsed(part)) is None:
            yield Statement(at, part)
        else:
            yield from _flattened(
                chunk_nodes, part.encode(errors="replace").split(b"\n"), at, depth
            )


def _chunks(text: str) -> Iterator[tuple[int, str]]:
    """Cuts text that does not parse at each unindented line. Gives the lines skipped too."""
    start = lines = depth = last_line = 0
    for token in _TOKEN.finditer(text):
        depth = max(depth + (token[0] in "([{") - (token[0] in ")]}"), 0)
        if token[0] == "\n" and (not depth or _ALWAYS_STARTS.match(text, token.end())):
            if not text.startswith("@", last_line):
                yield lines, text[start : token.end()]
                start, lines = token.end(), lines + text.count("\n", start, token.end())
            last_line, depth = token.end(), 0
    yield lines, text[start:]


def _flattened(
    nodes: Sequence[ast.stmt], lines: list[bytes], start: Location, depth: int
) -> Iterator[Statement]:
    """Opens what only wraps statements, so that each can be kept or left out by itself."""
    for node in nodes:
        first, text = _source(node, lines)
        at = start._replace(line=start.line + first - 1)
        magic = magics.magic_in(node, "cell")
        if magic and magic.name in magics.RUNS_ITS_BODY and depth < _MOST_NESTED_MAGICS:
            yield from _split(magic.body, at._replace(line=at.line + bool(at.cell)), depth + 1)
        elif magic:
            if not magics.BINDS_NOTHING.fullmatch(magic.name):
                yield Statement(at, f"{magic.line}\n{magic.body}", magic=magic)
        elif isinstance(node, IMPORTS):  # So that `import math, tqdm` does not need tqdm.
            for alias in node.names if getattr(node, "module", "") != "__future__" else ():
                one = copy(node)
                one.names = [alias]
                yield Statement(at, ast.unparse(one), one)
        elif isinstance(node, ast.If) and _is_main_guard(node.test):
            is_file = not is_notebook(start.file)
            inside = _flattened(node.body, lines, start, depth)
            yield from (replace(statement, is_guarded=is_file) for statement in inside)
            yield from _flattened(node.orelse if is_file else (), lines, start, depth)
        elif isinstance(node, ast.FunctionDef) and re.match(r"@app\.cell\b", text):  # marimo's.
            body = [step for step in node.body if not isinstance(step, ast.Return)]
            yield from _flattened(body, lines, start, depth)
        else:
            yield Statement(at, text, node)


def _is_main_guard(test: ast.expr) -> bool:
    match test:
        case ast.Compare(left, [ast.Eq()], [right]):
            words = {getattr(node, "id", 0) or getattr(node, "value", 0) for node in (left, right)}
            return words == {"__name__", "__main__"}
    return False


def _source(node: ast.stmt, lines: list[bytes]) -> tuple[int, str]:
    """Returns a statement's first line and its text. An indented block gets an `if` above it."""
    first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
    its_lines = lines[first - 1 : node.end_lineno]
    its_lines[-1] = its_lines[-1][: node.end_col_offset]
    if node.col_offset and (hasattr(node, "body") or isinstance(node, ast.Match)):
        return first - 1, b"\n".join([b"if True:", *its_lines]).decode(errors="replace")
    its_lines[0] = its_lines[0][node.col_offset :]
    return first, b"\n".join(its_lines).decode(errors="replace")
