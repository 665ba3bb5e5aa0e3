"""Finds the solution in a file by its content: its own lines, its markers, tests and labels."""

import posixpath
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from softgrade.authoring.contents import members_of, texts_in
from softgrade.base.errors import SubmissionError
from softgrade.base.limits import MEGABYTE
from softgrade.loading.code import is_python
from softgrade.loading.definitions import Definition, definitions_in
from softgrade.loading.markers import Marker, answer_mark_in, marking_of
from softgrade.loading.statements import statements_of
from softgrade.loading.versions import has_work, is_blank

_TOKEN = re.compile(r"\w+|[^\w\s#\\'\"]")
# In tokens. A shorter run may be an idiom, unless it is all of a task and stands with its name.
_HALF_A_TASK, _ONE_LINE, _MANY_LINES, _SHORTEST_LINE = 12, 24, 60, 3
_LARGEST_TEXT, _AROUND_A_NAME, _MOST_PLACES = 4 * MEGABYTE, 20_000, 100
_COMPILED = (".pyc", ".pyo")


class Secret(NamedTuple):
    """A secret is one task's own lines, or one hidden test."""

    what: str  # As in "it holds the solution of relu".
    lines: Sequence[str]
    definition: Definition | None = None


class Leaks:
    """Knows what students must not get, and says why a file cannot be handed out."""

    def __init__(
        self,
        secrets: Collection[Secret],
        known: str,
        markers: Sequence[str] = (),
        labels: Mapping[str, bytes] = {},
    ) -> None:
        """`known` is the text that students have in any case. `labels` are withheld files."""
        self._known, self._markers, self._labels = _tokens(known), markers, labels
        self._secrets = [(secret, self._runs_of(secret.lines)) for secret in secrets]

    def _runs_of(self, lines: Sequence[str]) -> list[str]:
        runs = (_tokens(re.sub(r"""\s#[^'"]*$|^\s*#.*""", "", line)) for line in lines)
        return [
            r for r in dict.fromkeys(runs) if _size(r) >= _SHORTEST_LINE and r not in self._known
        ]

    def found_in(self, name: str, content: bytes, may_define_tasks: bool = False) -> str:
        """Returns what the file gives away, to follow "it holds", or nothing."""
        try:
            for inner, data in members_of(name, content):
                if found := next(self._in_file(inner, data, may_define_tasks), ""):
                    return found if inner == name else f"{found}, in {inner}"
        except SubmissionError as error:
            return f"files that cannot be checked, since {error}"
        return ""

    def is_a_twin(self, text: str) -> bool:
        """Returns whether a text holds the solution's own lines, and not only markers."""
        return any(any(self._secrets_in(view)) for view in texts_in(text.encode()))

    def _in_file(self, name: str, content: bytes, may_define_tasks: bool) -> Iterator[str]:
        for file, labels in self._labels.items():
            if content == labels or posixpath.basename(name) == posixpath.basename(file):
                yield "the labels that a measure withholds"
        if name.endswith(_COMPILED):
            yield "compiled code, which may be the solution's"
        for text in map(self._abridged, texts_in(content)):
            yield from self._secrets_in(text)
            yield from self._marked_in(text)
        if is_python(name) and not may_define_tasks:
            yield from self._versions_in(name, content)

    def _abridged(self, text: str) -> str:
        """Returns a long text, such as a table of data, by its start and what is near a name."""
        if len(text) <= _LARGEST_TEXT:
            return text
        names = {secret.definition.name for secret, _ in self._secrets if secret.definition}
        sought = re.compile("|".join([*(name for name in names if name[3:]), "SOLUTION"]))
        places = (found.start() for _, found in zip(range(_MOST_PLACES), sought.finditer(text)))
        near = (text[max(at - _AROUND_A_NAME, 0) : at + _AROUND_A_NAME] for at in places)
        return "\n".join([text[:_AROUND_A_NAME], *near])

    def _secrets_in(self, text: str) -> Iterator[str]:
        tokens = _tokens(text)
        for secret, runs in self._secrets:
            sizes = [_size(run) for run in runs if run in tokens]
            found, whole = sum(sizes), sum(map(_size, runs))
            is_named = not secret.definition or f" def {secret.definition.name} ( " in tokens
            if sizes and (
                found >= max(whole / 2, _HALF_A_TASK)
                or max(sizes) >= _ONE_LINE
                or found >= _MANY_LINES
                or (found == whole > _SHORTEST_LINE and is_named)
            ):
                yield secret.what

    def _marked_in(self, text: str) -> Iterator[str]:
        lines = [line[:1000] for line in text.split("\n")]
        regions, unmatched = marking_of("\n".join(lines), self._markers)
        spans = [(region.start, region.end, region.is_hidden) for region in regions]
        spans += [
            (at + 1, at + 2, False) for at, kind in unmatched.items() if kind is Marker.OPENER
        ]
        spans += [(at, at + 1, False) for at, line in enumerate(lines) if answer_mark_in(line)]
        for start, end, is_hidden in spans:
            if any(is_work(line) and _tokens(line) not in self._known for line in lines[start:end]):
                yield "a hidden test or a mark scheme" if is_hidden else "a marked solution"

    def _versions_in(self, name: str, content: bytes) -> Iterator[str]:
        """Yields the tasks that a file of Python solves in another way, as last year's copy may."""
        with suppress(SubmissionError):
            written = {
                (found.title, found.parameters)
                for found in definitions_in(statements_of(name, content))
                if found.parameters and found.node and not is_blank(found)
            }
            for secret, runs in self._secrets:
                task = secret.definition
                if task and runs and (task.title, task.parameters) in written:
                    yield f"another solution of {task.title}"


def is_work(line: str) -> bool:
    """Returns whether a line has more than a comment or a placeholder."""
    code = re.sub(r"(#|//).*|YOUR ANSWER HERE", "", line).strip()
    return bool(re.search(r"\w", code)) and has_work(frozenset([code]))


def _tokens(text: str) -> str:
    """Returns the text as tokens between single spaces, without quotes and comment signs."""
    return f" {' '.join(_TOKEN.findall(text))} "


def _size(run: str) -> int:
    return len(run.split())
