"""Finds which of a hand-in's Python files and notebooks defines the functions."""

import ast
import re
from contextlib import suppress
from typing import NamedTuple

from softgrade.base.errors import SubmissionError
from softgrade.calling.code import is_python, written_by
from softgrade.calling.definitions import Definition, definitions_in
from softgrade.calling.results import bindings_in
from softgrade.calling.statements import Statement, statements_of
from softgrade.submission.files import Files, is_notebook, text_of
from softgrade.submission.find import Candidates
from softgrade.submission.imports import TESTS

_PLACEHOLDER = re.compile(r"pass|raise .*|(return|[\w, ]+ =)? ?\(?(None|\.\.\.|, )*\)?")


class Functions(NamedTuple):
    """Seeks the file that defines the most of the wanted names."""

    wanted: str  # A pattern for them.
    courses: tuple[str, ...] = ()  # The course's own files, which are never the answer.

    def accepts(self, name: str) -> bool:
        return is_python(name)

    def __str__(self) -> str:
        return ".py and .ipynb"

    def among(self, files: Files) -> Candidates:
        given = tuple(f"/{name}".lower() for name in self.courses)
        names = [n for n in sorted(files) if is_python(n) and not f"/{n}".lower().endswith(given)]
        overwritten = {
            path for name in filter(is_notebook, names) for path in _written(name, files)
        }
        code = {name: self._statements(name, files) for name in names if name not in overwritten}
        defined = {name: self.defined_in(name, files) for name in code}
        if not any(defined.values()):
            bound = {n: bindings_in(s.node for s in own if s.node) for n, own in code.items()}
            defined = {name: set(filter(self._is_wanted, own)) for name, own in bound.items()}

        def merit(name: str) -> tuple[bool, bool, int]:
            return bool(defined[name]), not TESTS.search(name), len(defined[name])

        best = max(map(merit, code), default=None)
        equals = [name for name in code if merit(name) == best]
        if not (equals and (first := defined[equals[0]])):
            return Candidates(equals, is_convincing=False)
        # A notebook and its export are one answer, and so are files that each hold a part.
        rivals = [name for name in equals if defined[name] & first]
        parts = [name for name in code if defined[name] - first and not TESTS.search(name)]
        if not rivals[1:]:
            return Candidates(rivals, True, parts)
        distinct = {_steps(code[name]): name for name in reversed(rivals)}
        starters = [n for own, n in distinct.items() if any(_is_starter(own, o) for o in distinct)]
        notes = [f"{name} was passed over, as a starter that is not filled in" for name in starters]
        return Candidates(sorted(set(distinct.values()) - {*starters}), True, parts, notes)

    def defined_in(self, name: str, files: Files) -> set[str]:
        names = (each.name for each in definitions_in(self._statements(name, files)))
        return set(filter(self._is_wanted, names))

    def _is_wanted(self, name: str) -> bool:
        return bool(re.fullmatch(self.wanted, name))

    def _statements(self, name: str, files: Files) -> list[Statement]:
        """Gives none for a file that cannot be read. It is refused if it is the one chosen."""
        if is_notebook(name) or any(map(self._is_wanted, {*_words(files[name])})):
            with suppress(SubmissionError):
                own = {name: files[name]} | _written(name, files)
                return [s for n in filter(is_python, own) for s in statements_of(n, own[n])]
        return []


def _words(content: bytes) -> list[str]:
    return re.findall(r"\w+", text_of(content))


def _written(name: str, files: Files) -> Files:
    with suppress(SubmissionError):
        return written_by(name, files)
    return {}


def _steps(statements: list[Statement]) -> frozenset[tuple[str, str]]:
    """Gives each step of each function, whatever its spacing and its comments."""

    def texts(each: Definition) -> list[str]:
        with suppress(RecursionError):
            if each.node:
                return [] if each.is_class else list(map(ast.unparse, each.steps))
        return [each.statement.text if each.statement else ""]

    last = {each.title: each for each in definitions_in(statements)}
    steps = {(title, text) for title, each in last.items() for text in texts(each)}
    return frozenset(steps or {("", each.text) for each in statements})


def _is_starter(own: frozenset[tuple[str, str]], other: frozenset[tuple[str, str]]) -> bool:
    """Whether `other` has work that `own` lacks, and `own` has only placeholders instead."""

    def has_work(steps: frozenset[tuple[str, str]]) -> bool:
        return not all(_PLACEHOLDER.fullmatch(text[:200]) for _, text in steps)

    return bool(own - other) and not has_work(own - other) and has_work(other - own)
