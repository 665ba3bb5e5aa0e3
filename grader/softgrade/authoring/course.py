"""Takes the facts of a course from its files: what the tasks are, and what students may have."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from softgrade.authoring.course_files import all_of, shipped_files, whole_solution
from softgrade.authoring.course_tests import CourseTests
from softgrade.authoring.emptying import (
    BOTH_FLAGS,
    EmptiedFile,
    emptied,
    emptied_text,
    without_hidden_tests,
)
from softgrade.authoring.helpers import without_helpers
from softgrade.authoring.leaks import Leaks, Secret, is_work
from softgrade.authoring.pages import pieces_of
from softgrade.base.errors import GraderError
from softgrade.base.limits import MEGABYTE
from softgrade.grading.config import Config
from softgrade.loading.code import Code, is_python
from softgrade.loading.difference import (
    Account,
    Difference,
    Role,
    file_of,
    lines_at,
    unsure_accounts,
)
from softgrade.loading.markers import Marker, marking_of
from softgrade.loading.notebooks import cells_of
from softgrade.submission.files import Files, text_of
from softgrade.submission.source import Source

_DOCUMENTS = (".md", ".txt", ".rst", ".tex")
_LARGEST_SOURCE = MEGABYTE
_ASKS_FOR = re.compile(
    r"(?i)\b(?:implement|complete|fill in)(?: (?:the|a|this|function|method|class))* [*`]+(\w+)"
)


class Course:
    """A course is a solution, and the students' copy of it if there is one or markers give one."""

    def __init__(self, solution: Path, config: Config, starter: Path | None = None) -> None:
        """Raises a `GraderError` if there is no starter, and a marker has no partner."""
        self.path, self._markers, self._config = solution, config.markers, config
        self.source, self.named = whole_solution(solution)
        self.code = Code(self.source)
        self.left_out: dict[str, str] = {}  # Why each file is not handed out.
        self.loose_todos: list[str] = []  # Each may mark a task, in code that would go out.
        self.difference: Difference | None = None
        self._is_given, self._hidden = bool(starter), list[str]()
        self.shipped: Files = {}
        if starter:
            self._take_starter(shipped_files(starter, self.left_out), starter)
        else:
            self._follow_markers()

    def _take_starter(self, files: Files, path: Path) -> None:
        staffs = []
        for name in self.code.by_file:
            with suppress(GraderError):  # With a starter, nothing depends on the markers.
                found = emptied(name, self.code.files[name], self._markers)
                self._hidden += found.hidden
                staffs += [*found.staffs, *found.hidden]
        self.shipped = files
        self.difference = Difference(self.code, Code(all_of(files, path)), staffs)
        if not any(account.role is Role.TASK for account in self.accounts):
            raise GraderError(f"{path} lacks nothing that {self.path} has, so there is no task")

    def _follow_markers(self) -> None:
        found: dict[str, EmptiedFile] = {}
        for name in self.code.by_file:
            try:
                found[name] = emptied(name, self.code.files[name], self._markers)
            except GraderError as error:
                raise GraderError(f"{error}. {BOTH_FLAGS}") from None
        is_marked = any(one.is_marked for one in found.values())
        for marker, message in (pair for one in found.values() for pair in one.unmatched):
            if marker is Marker.TODO:
                self.loose_todos.append(message)
            elif is_marked or marker is not Marker.INVITATION:
                raise GraderError(
                    f"{message}, so it is not clear what students may see. {BOTH_FLAGS}"
                )
        self._hidden = [text for one in found.values() for text in one.hidden]
        if not is_marked:
            if self._markers:
                raise GraderError(f"{self.path} has no region that {self._markers[0]!r} opens")
            return
        files = shipped_files(self.path, self.left_out) | {n: f.content for n, f in found.items()}
        staffs = [text for one in found.values() for text in (*one.staffs, *one.hidden)]
        marked = Difference(self.code, Code(all_of(files, self.path)), staffs)
        documents = [emptied_text(text_of(files[n])) for n in files if n.endswith(_DOCUMENTS)]
        documents += [text_of(content) + name for name, content in self._config.support]
        edited, modules = without_helpers(marked, "\n".join(documents))
        self.shipped = files = {name: edited[name] for name in files if name in edited}
        self.left_out |= dict.fromkeys(modules, "only your marked code uses it")
        asked = set() if self._markers else self.asked_for
        self.difference = Difference(self.code, Code(all_of(files, self.path)), staffs, asked)
        self.loose_todos += [
            f"the course's text asks for {account.title}, which has no marker"
            for account in self.accounts
            if account.role is Role.UNSURE and asked & {account.title, account.title.split(".")[0]}
        ]

    @cached_property
    def asked_for(self) -> set[str]:
        """Returns the names that the course's text sets, as in "Implement `conv`"."""
        files = self.source.files | self.shipped
        texts = [text_of(files[name]) for name in files if name.endswith(_DOCUMENTS)]
        texts += (text_of(content) for _, content in self._config.support)
        for name in self.code.by_file:
            texts += (piece.text for piece in pieces_of(name, self.code.files[name]))
        return {name for text in texts for name in _ASKS_FOR.findall(text)}

    @cached_property
    def accounts(self) -> list[Account]:
        """Returns an account of every function, and of each cell that is a task."""
        return self.difference.accounts if self.difference else unsure_accounts(self.code)

    @cached_property
    def tests(self) -> CourseTests:
        """Returns what the course has written for otter or nbgrader."""
        return CourseTests(self.code)

    @cached_property
    def examples(self) -> Source:
        """Returns the solution without its hidden tests, whose values no public case may have."""
        files = dict(self.source.files)
        for name in self.code.by_file.keys() & files.keys():
            with suppress(GraderError):  # With a starter, nothing depends on the markers.
                files[name] = without_hidden_tests(name, files[name])
        return self.source._replace(files=files)

    @cached_property
    def _task_files(self) -> set[str]:
        """Returns the starter's files in which students write."""
        if not (difference := self.difference):
            return set()
        tasks = [account for account in self.accounts if account.role is Role.TASK]
        given = (difference.counterpart_of(task.definition) for task in tasks if task.definition)
        files = {*map(file_of, filter(None, given)), *(difference.twin_of(t.file) for t in tasks)}
        return files - {""} or set(difference.starter.by_file)

    @cached_property
    def needed(self) -> set[str]:
        """Returns the starter's files that students cannot do without."""
        if not (difference := self.difference):
            return set()
        return {name for file in self._task_files for name in _imported(difference.starter, file)}

    def support(self) -> Iterator[tuple[str, bytes]]:
        """Yields the modules that the tasks' files import, and that the starter has whole."""
        if not (difference := self.difference):
            return
        is_given = (Role.PROVIDED, Role.TEST)
        changed = {a.file for a in self.accounts if a.role not in is_given or a.own_lines}
        for name in sorted(self.code.by_file.keys() - changed):
            twin = difference.twin_of(name)
            # A package's own file says what the student's files beside it are, so theirs is kept.
            is_module = name.endswith(".py") and posixpath.basename(name) != "__init__.py"
            if is_module and twin == name and twin in self.needed - self._task_files:
                yield name, difference.starter.files[twin]

    def leaks(self, config: Config, own_copies: Mapping[str, bytes] = {}) -> Leaks:
        """Returns the check of a file's content.

        Without a starter or markers, `own_copies` of the solution's files stand for the starter.
        """
        graded = {call.subject for calls in config.calls.values() for call in calls}
        secrets = [Secret("a hidden test or answer", text.split("\n")) for text in self._hidden]
        for account in self.accounts:
            is_secret = account.role in (Role.TASK, Role.HELPER) or (
                not self.difference and account.role is Role.UNSURE
            )
            if is_secret:
                lines = [lines_at(self.code, at)[at.line - 1] for at in account.own_lines]
                is_asked = account.role is Role.TASK or account.title in graded
                definition = account.definition if is_asked or account.definition is None else None
                what = f"the solution of {account.title}" if is_asked else f"your {account.title}"
                secrets.append(Secret(what, lines, definition))
        files = {n: c for n, c in own_copies.items() if n in self.code.by_file} | dict(
            config.support
        )
        if difference := self.difference:
            starter = difference.starter
            shared = {name for name in starter.by_file if name in self.code.by_file}
            names = self.needed | (shared if self._is_given else set())
            files = {name: starter.files[name] for name in names}
        known = "\n".join(c.text for n in filter(is_python, files) for c in cells_of(n, files[n]))
        known += "".join(f"\n{t}" for q in self.tests.questions.values() for t in q.code_of(False))
        return Leaks(secrets, known, self._markers, dict(self._labels(config)))

    def _labels(self, config: Config) -> Iterator[tuple[str, bytes]]:
        folders = [self.path if self.path.is_dir() else self.path.parent, config.folder]
        for name in config.withheld_files:
            paths = (folder / name for folder in folders if folder)
            yield name, next((path.read_bytes() for path in paths if path.is_file()), b"\0no file")

    def handout(self, config: Config) -> Files:
        """Returns the starter's files that may go out. The others are noted in `left_out`."""
        leaks, files = self.leaks(config), {}
        for name, content in self.shipped.items():
            if not (self._is_given or is_python(name)):
                content = _with_empty_regions(content, self._markers, leaks)
            if found := leaks.found_in(name, content, self.defines_tasks(name)):
                self.left_out[name] = f"it holds {found}"
            else:
                files[name] = content
        for name in sorted(self.needed & self.shipped.keys() - files.keys()):
            raise GraderError(
                f"students need {name}, but {self.left_out[name]}. Nothing was written"
            )
        for name in self._solved_in_the_starter():
            raise GraderError(f"the starter's {name} has the solution between its markers")
        return files

    def defines_tasks(self, name: str) -> bool:
        """Returns whether a file of the handout is where students write, or is imported there."""
        return name in self.needed or (not self.difference and name in self.code.by_file)

    def _solved_in_the_starter(self) -> Iterator[str]:
        for account in self.accounts if self._is_given else ():
            found = account.definition
            if account.role is Role.UNSURE and found and found.node and not account.own_lines:
                assert found.statement
                first, last = (
                    found.statement.location_of(vars(found.node)[end])
                    for end in ("lineno", "end_lineno")
                )
                lines = lines_at(self.code, first)
                for region in marking_of("\n".join(lines), self._markers).regions:
                    if first.line <= region.start < last.line and any(
                        map(is_work, lines[region.start : region.end])
                    ):
                        yield account.title


def _imported(code: Code, file: str) -> list[str]:
    """Returns a file, and those that its imports lead to."""
    found = [file]
    for name in found:
        found += [other for other in code.imports_of(name) if other not in found]
    return found


def _with_empty_regions(content: bytes, markers: Sequence[str], leaks: Leaks) -> bytes:
    """Empties a task in another language. A copy of the Python is left for the check to refuse."""
    if len(content) > _LARGEST_SOURCE or b"\0" in content:
        return content
    text = content.decode(errors="surrogateescape")
    if (empty := emptied_text(text, markers)) == text or leaks.is_a_twin(text_of(content)):
        return content
    return empty.encode(errors="surrogateescape")
