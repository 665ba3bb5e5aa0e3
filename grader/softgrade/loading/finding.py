"""Finds which of a hand-in's Python files and notebooks defines the functions."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from softgrade.base.errors import SubmissionError
from softgrade.base.text import listed
from softgrade.loading.code import is_python, written_by
from softgrade.loading.definitions import definitions_in
from softgrade.loading.notebooks import cells_of
from softgrade.loading.results import bindings_in
from softgrade.loading.statements import IMPORTS, Statement, statements_of
from softgrade.loading.tested_places import cells_that_test
from softgrade.loading.versions import Steps, has_work, is_stub_of, steps_of
from softgrade.submission.files import Files, is_notebook, text_of
from softgrade.submission.find import Candidates
from softgrade.submission.imports import TESTS, Imports

Versions = dict[str, Steps]  # Of one function, by file.


class Functions(NamedTuple):
    """Seeks the files in which the wanted functions are written."""

    wanted: str  # A pattern for their names.
    courses: tuple[str, ...] = ()  # The course's own files, which are never the answer.
    is_exact: bool = False  # Every name that fits is graded, and is not just a likely one.
    imports: tuple[tuple[str, str], ...] = ()  # Names that calls import, each with its module.
    usual_paths: tuple[str, ...] = ()  # The solution's. A file there goes before a stray copy.
    tested: tuple[str, ...] = ()  # The questions that are tests of variables.

    def accepts(self, name: str) -> bool:
        """Returns whether a file could hold the functions."""
        return is_python(name)

    def __str__(self) -> str:
        return ".py and .ipynb"

    def among(self, files: Files, chosen: str = "") -> Candidates:
        """Returns the files that define the wanted functions, from which one is to be graded."""
        code = self._code_in(files)
        versions = self._versions(code)
        # A notebook says which questions it answers, and several may share their variables' names.
        if placed := self._notebooks_with_questions(code, files, chosen):
            beside = {
                file for by_file in versions.values() if len(by_file) == 1 for file in by_file
            }
            return Candidates(placed[:1], True, sorted({*placed, *beside} - {placed[0]}))
        if not versions:
            plain = [name for name in code if not TESTS.search(name)] or list(code)
            return Candidates([chosen] if chosen else plain, is_convincing=bool(chosen))
        homes = {name: _homes(by_file, files, chosen) for name, by_file in versions.items()}
        strays = {file for found in homes.values() for file in self._strays(found)}
        homes = {
            name: [f for f in found if f not in self._strays(found)]
            for name, found in homes.items()
        }
        imported = {pair: _file_of(pair[1], versions.get(pair[0], {})) for pair in self.imports}
        homes |= {name: [file] for (name, _), file in imported.items() if file}

        def merit(file: str) -> tuple[int, int]:
            held = [versions[name] for name in homes if file in homes[name]]
            # Beating a stub shows that a version is written, even where both look like work.
            return sum(has_work(by_file[file]) * len(by_file) for by_file in held), len(held)

        entry = chosen or max(code, key=merit)
        for candidates in homes.values():
            rivals = [file for file in candidates if self.is_exact or merit(file) == merit(entry)]
            if rivals[1:] and (self.is_exact or entry in rivals):
                return Candidates([chosen] if chosen and not self.is_exact else rivals, True)
        definers = {n: entry if entry in found else found[0] for n, found in homes.items()}
        parts = sorted({*definers.values(), *imported.values()} - {entry, ""})
        contested = tuple(
            (name, file) for name, file in definers.items() if len(versions[name]) > 1
        )
        notes = _notes(versions, definers)
        if strays:
            notes.append(
                f"passed over, for the file at the usual path: {listed(sorted(strays)[:5])}"
            )
        return Candidates([entry], True, parts, notes, contested)

    def _notebooks_with_questions(
        self, code: Iterable[str], files: Files, chosen: str
    ) -> list[str]:
        """Returns the notebooks in which tested questions stand, unless two have the same one."""
        places: dict[str, list[str]] = {}
        for name in filter(is_notebook, code) if self.tested else ():
            with suppress(SubmissionError):
                cells = cells_of(name, files[name])
                for question in (id for id in self.tested if any(cells_that_test(id, cells))):
                    places.setdefault(question, []).append(name)
        homes = [[chosen] if chosen in found else found for found in places.values()]
        homes = [[f for f in found if f not in self._strays(found)] for found in homes]
        return [] if any(found[1:] for found in homes) else sorted({found[0] for found in homes})

    def _strays(self, rivals: Sequence[str]) -> list[str]:
        """Returns the rivals of the one file that lies at the solution's path, if there is one."""
        exact = [file for file in rivals if file in self.usual_paths]
        tails = tuple(f"/{path}" for path in self.usual_paths)
        usual = exact or [file for file in rivals if file.endswith(tails)]
        return [file for file in rivals if file not in usual] if len(usual) == 1 else []

    def _code_in(self, files: Files) -> dict[str, list[Statement]]:
        given = tuple(f"/{name}".lower() for name in self.courses)
        names = [n for n in sorted(files) if is_python(n) and not f"/{n}".lower().endswith(given)]
        overwritten = {
            path for name in filter(is_notebook, names) for path in _written(name, files)
        }
        return {name: self._statements(name, files) for name in names if name not in overwritten}

    def _versions(self, code: dict[str, list[Statement]]) -> dict[str, Versions]:
        """Returns the versions of each wanted name. Tests count only if nothing else has any."""
        versions: dict[str, Versions] = {}
        for file, statements in code.items():
            definitions = list(definitions_in(statements))
            for definition in definitions:
                name = definition.owner or definition.name
                if self._is_wanted(name if self.is_exact else definition.name):
                    parts = (
                        definition
                        for definition in definitions
                        if (definition.owner or definition.name) == name
                    )
                    if file not in versions.setdefault(name, {}):
                        versions[name][file] = steps_of(parts)
        versions = versions or self._variables(code)
        outside = {
            name: {file: steps for file, steps in by_file.items() if not TESTS.search(file)}
            for name, by_file in versions.items()
        }
        if self.is_exact:
            return {name: outside[name] or by_file for name, by_file in versions.items()}
        return {name: by_file for name, by_file in outside.items() if by_file} or versions

    def _variables(self, code: dict[str, list[Statement]]) -> dict[str, Versions]:
        """Returns each wanted name that is only bound. A whole file stands for its version."""
        versions: dict[str, Versions] = {}
        for file, statements in code.items():
            bound = bindings_in(statement.node for statement in statements if statement.node)
            for name in filter(self._is_wanted, bound):
                if not all(isinstance(node, IMPORTS) for node in bound[name]) or not self.tested:
                    steps = frozenset(statement.text for statement in statements)
                    versions.setdefault(name, {})[file] = steps
        return versions

    def defined_in(self, name: str, files: Files) -> set[str]:
        """Returns the wanted names that one file defines."""
        names = (definition.name for definition in definitions_in(self._statements(name, files)))
        return set(filter(self._is_wanted, names))

    def _is_wanted(self, name: str) -> bool:
        return bool(re.fullmatch(self.wanted, name))

    def _statements(self, name: str, files: Files) -> list[Statement]:
        """Returns a file's statements, or none if it cannot be read.

        It is refused later if it is chosen.
        """
        if is_notebook(name) or any(map(self._is_wanted, {*_words(files[name])})):
            with suppress(SubmissionError):
                with_written = {name: files[name]} | _written(name, files)
                return [
                    statement
                    for n in filter(is_python, with_written)
                    for statement in statements_of(n, with_written[n])
                ]
        return []


def _words(content: bytes) -> list[str]:
    return re.findall(r"\w+", text_of(content))


def _written(name: str, files: Files) -> Files:
    with suppress(SubmissionError):
        return written_by(name, files)
    return {}


def _homes(versions: Versions, files: Files, chosen: str) -> list[str]:
    """Returns the files whose version of one function may count. Several are rivals."""
    if chosen in versions:
        return [chosen]
    written = [
        f
        for f, steps in versions.items()
        if not any(is_stub_of(steps, other) for other in versions.values())
    ]
    # A notebook and its export are one answer, and so are two stubs.
    distinct = {has_work(versions[file]) and versions[file]: file for file in reversed(written)}
    found = sorted(distinct.values())
    if found[1:]:  # As in Python, a file's own definition replaces one that it imports.
        imported = {file: Imports(files).reached_from(file)[1:] for file in found}
        found = [
            f for f in found if not any(f in imported[o] and o not in imported[f] for o in found)
        ]
    return _nearest(found, chosen) if chosen else found


def _file_of(module: str, versions: Versions) -> str:
    """Returns the file that an import means, wherever the student has put it, or nothing."""
    parts = module.split(".")
    for tail in ("/".join(parts[start:]) for start in range(len(parts))):
        fitting = [f for f in versions if f"/{posixpath.splitext(f)[0]}".endswith(f"/{tail}")]
        fitting = [f for f in fitting if posixpath.splitext(f)[0] == tail] or fitting
        if len(fitting) == 1:
            return fitting[0]
    return ""


def _nearest(files: Sequence[str], chosen: str) -> list[str]:
    """Returns those of the files that share the most folders with the chosen one."""
    shared = {file: len(posixpath.commonpath([file, chosen])) for file in files}
    return [file for file in files if shared[file] == max(shared.values())]


def _notes(versions: dict[str, Versions], definers: dict[str, str]) -> list[str]:
    stubs: dict[str, list[str]] = {}
    for name, by_file in versions.items():
        for file, steps in by_file.items():
            if is_stub_of(steps, by_file[definers[name]]):
                stubs.setdefault(file, []).append(name)
    notes = []
    for file, names in stubs.items():
        which = f" for {listed(names[:5])}" if file in definers.values() else ""
        notes.append(f"{file} was passed over{which}, as a starter that is not filled in")
    return notes
