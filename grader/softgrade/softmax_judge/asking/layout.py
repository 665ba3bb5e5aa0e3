"""Reads a program's output. Layout is not what is taught, so much of it is forgiven.

A program may print megabytes, so everything here is linear, and little is held at a time.
"""

import re
from collections.abc import Iterator

from softgrade_reference.protocol import Command

_BRACKETED = re.compile(r"\[[^\[\]\n]*+\n[^\[\]]*+\]")  # NumPy and Node wrap a long one.
_LINE = re.compile(r"\S[^\n]*")
_WRAPPERS = re.compile(r"np\.float\d+\(|array\(")
_SEPARATORS = str.maketrans("[](){},;'\"", " " * 10)
_NUMERALS = re.compile(r"[0-9eE+\-.\s]*", re.ASCII)
_NOT_FINITE = re.compile(r"[+-]?(nan|inf|infinity)", re.IGNORECASE)
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d)")

MOST_WORDS = 10_000  # On a line. That is ten times the longest answer.


def answer_lines(stdout: str) -> Iterator[str]:
    """Yields the lines of a program's output, with an array that was wrapped joined into one."""
    unwrapped = _BRACKETED.sub(lambda found: found[0].replace("\n", " "), stdout)
    return (found[0].rstrip() for found in _LINE.finditer(unwrapped))


def words(query: Command, line: str) -> list[str]:
    """Returns what is left of `line` without the query's name, brackets and separators."""
    if line[: len(query)].upper() == query:
        line = line[len(query) :].lstrip(" \t:=")
    if "(" in line:
        line = _WRAPPERS.sub(" ", line)
    return line.translate(_SEPARATORS).split(maxsplit=MOST_WORDS)[:MOST_WORDS]


def numbers(tokens: list[str]) -> list[float] | None:
    """Returns the values, or None if anything else is among them."""
    # float() alone would also take 1_000 and digits of other scripts.
    if _NUMERALS.fullmatch(" ".join(tokens)) or all(
        _NUMERALS.fullmatch(token) or _NOT_FINITE.fullmatch(token) for token in tokens
    ):
        try:
            return list(map(float, tokens))
        except ValueError:
            pass
    return None


def has_decimal_commas(query: Command, line: str, width: int) -> bool:
    """Returns whether a line would have `width` numbers if its commas were decimal points."""
    return len(words(query, _DECIMAL_COMMA.sub(".", line[: 400 * width]))) == width
