"""Finds where in a notebook a question's tests stand."""

import re
from collections.abc import Iterator

from softgrade.loading.notebooks import Cell

_BEGINS_TESTS = re.compile(r"(?im)^\s*#\s*begin\s+tests\b")
_NAMES_A_QUESTION = re.compile(
    r"""(?im)^\s*#\s*begin\s+question\b(?s:.*?)^name:\s*["']?([\w.-]+)"""
)


def cells_that_test(question: str, cells: list[Cell]) -> Iterator[int]:
    """Yields the cell of otter's or nbgrader's tests, or the one after a call of `check`."""
    checks = re.compile(rf"""\bcheck\((only ?= ?)?["']{re.escape(question)}["']\)""")
    current = ""
    for cell in (cell for cell in cells if cell.number):
        begun = _BEGINS_TESTS.search(cell.text) and not cell.is_code
        if not cell.is_code and (named := _NAMES_A_QUESTION.search(cell.text)):
            current = question_id(named[1])
        if question_id(cell.grade_id) == question or (begun and current == question):
            yield cell.number
        elif checks.search(cell.text):
            yield cell.number + 1


def question_id(name: str) -> str:
    """Returns a course's name for a question as one that a config allows."""
    return re.sub(r"[^\w-]", "_", name, flags=re.ASCII).lstrip("-")[:60]
