"""Reads the Python files that a hand-in's entry reaches, as statements in the order run."""

import ast
import posixpath
import re
import shlex
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import chain

from softgrade.base.errors import SubmissionError
from softgrade.base.limits import MEGABYTE
from softgrade.loading import magics
from softgrade.loading.definitions import Definition, Outline, Reach, definitions_in
from softgrade.loading.effects import STAR, Effects, Scope, effects_of
from softgrade.loading.statements import Statement, statements_of
from softgrade.submission.files import Files, is_notebook
from softgrade.submission.imports import Imports, stem
from softgrade.submission.source import Source

_MOST_PARSED = 4 * MEGABYTE  # Of neighbouring files. Python imports the others whole.


def is_python(name: str) -> bool:
    """Returns whether a file's name is that of a Python script or a notebook."""
    return name.lower().endswith(".py") or is_notebook(name)


def written_by(name: str, files: Files) -> Files:
    """Returns the files that the `%%writefile` cells of a notebook leave beside it."""
    written: Files = {}
    for magic in (statement.magic for statement in statements_of(name, files[name])):
        if magic and magic.name in magics.WRITES_ITS_BODY:
            with suppress(ValueError, IndexError):  # IPython refuses such a line too.
                *options, given = shlex.split(magic.line)
                inside = posixpath.normpath(f"/{given}").strip("/")
                path = posixpath.join(posixpath.dirname(name), inside)
                before = written.get(path, files.get(path, b""))
                appends = bool({"-a", "--append"} & {*options})
                if path != name and re.fullmatch(r"(\w[\w -]{0,99}/){0,9}[\w-]{1,99}\.\w+", inside):
                    written[path] = before * appends + magic.body.encode(errors="replace")
    return written


class Code:
    """This is a hand-in's Python, parsed and not run."""

    def __init__(self, source: Source, imports: Iterable[tuple[str, str, str]] = ()) -> None:
        """`imports` are those that the config's calls make, as `imports_in` gives them."""
        self._calls_imports = list(imports)
        written = written_by(source.entry, source.files)
        self.files = source.files | written
        self.entries = [*dict.fromkeys([source.entry, *source.parts, *filter(is_python, written)])]
        self.definers = dict(source.definers)
        self.by_file: dict[str, list[Statement]] = {}
        self._room = _MOST_PARSED
        graph = Imports({n: c for n, c in self.files.items() if is_python(n)}, self._imported_by)
        self.imported_from = graph.reached_from  # Gives a file, and those that it may import.
        reached = [name for entry in self.entries for name in graph.reached_from(entry)]
        self.by_file = {n: self.by_file[n] for n in reversed(reached) if n in self.by_file}
        scripts = {
            word
            for statements in self.by_file.values()
            for statement in statements
            for word in _run_files(statement)
        }
        for name in self.by_file:  # Under %run, a file is the main one.
            if not scripts.isdisjoint((stem(name), posixpath.basename(name))):
                self.by_file[name] = [
                    replace(statement, is_guarded=False) for statement in self.by_file[name]
                ]
        self.by_file = {name: self.by_file[name] for name in self._in_the_order_run()}
        self.statements = list(chain(*self.by_file.values()))

    def _in_the_order_run(self) -> list[str]:
        """Returns the files, each after those that it imports."""
        started, ordered = set[str](), list[str]()

        def visit(file: str) -> None:
            if file in self.by_file and file not in started:
                started.add(file)
                for imported in self.imports_of(file):
                    visit(imported)
                ordered.append(file)

        for file in self.by_file:
            visit(file)
        return ordered

    def imports_of(self, file: str) -> list[str]:
        """Returns the files that one file's own import statements name."""
        names = (
            dotted.strip(".")
            for module, member, _ in chain(*map(imports_in, self.by_file.get(file, ())))
            for dotted in (module, f"{module}.{member}")
        )
        return list(dict.fromkeys(filter(None, map(self.homes.get, names))))

    def _imported_by(self, name: str) -> set[str]:
        """Reads a file, and gives the words by which it may name others."""
        if name not in self.by_file:
            if name not in self.entries and self._room < 0:
                return set()
            try:
                statements = statements_of(name, self.files[name])
            except SubmissionError:
                if name in self.entries:
                    raise
                return set()
            self._room -= sum(len(statement.text) for statement in statements)
            is_code = (
                not (statement.magic and statement.magic.name in magics.WRITES_ITS_BODY)
                for statement in statements
            )
            self.by_file[name] = [statement for statement, keep in zip(statements, is_code) if keep]
        words = {word for statement in self.by_file[name] for word in _named_files(statement)}
        return words | {*name.split("/")[:-1]}

    @cached_property
    def definitions(self) -> list[Definition]:
        """Returns every function, class and method that the files define."""
        return list(definitions_in(self.statements))

    @cached_property
    def graded_definitions(self) -> list[Definition]:
        """Returns the definitions in the files that are graded, with only the last of each name."""
        last = {
            definition.title: definition
            for definition in self.definitions
            if self.is_graded(definition)
        }
        return list(last.values())

    def files_defining(self, names: Iterable[str]) -> list[str]:
        """Returns the graded files in which these functions and classes are written."""
        wanted = set(names)
        statements = (found.statement for found in self.graded_definitions if found.title in wanted)
        return sorted({statement.location.file for statement in statements if statement})

    def is_graded(self, definition: Definition) -> bool:
        """Returns whether it stands in an entry, and is no stub beside another entry's written
        version.
        """
        file = definition.statement.location.file if definition.statement else ""
        definer = self.definers.get(definition.owner or definition.name, file)
        return file in self.entries and file == definer

    @property
    def outline(self) -> Outline:
        """Returns the graded definitions, with a way to tell which of them reach which."""
        return Outline(self.graded_definitions, self._reach)

    def _reach(self, names: Iterable[str]) -> Reach:
        reached, sources = set(names), []
        pending = list(reached)
        for name in pending:
            for words, text in self._mentions.get(name, ()):
                pending += words - reached
                reached |= words
                sources.append(text)
        libraries = {self.scope.libraries.get(name, "") for name in (*reached, STAR)}
        return Reach(reached, "\n".join(sources), libraries - {""})

    @cached_property
    def _mentions(self) -> dict[str, list[tuple[set[str], str]]]:
        """Returns the words and the text of whatever binds each name.

        A class leads to what runs it.
        """
        found: dict[str, list[tuple[set[str], str]]] = {}
        for definition in self.definitions:
            is_implied = definition.owner and (
                definition.name[:2] == "__" or definition.name == "forward"
            )
            nodes = (
                getattr(definition.node, "bases", [])
                if definition.is_class
                else filter(None, [definition.node])
            )
            read = self.effects[definition.statement].later.reads if definition.statement else set()
            words = {definition.name}.union(
                *(_words(node, read, definition.is_class) for node in nodes)
            )
            text = (
                definition.statement.text
                if definition.statement and not definition.is_class
                else ""
            )
            for name in (definition.name, *([definition.owner] if is_implied else [])):
                found.setdefault(name, []).append((words, text))
        for statement, (now, later) in self.effects.items():
            # A function's name leads on only where it is bound to another function, or a wrapper.
            stores_a_result = now.values.isdisjoint(self.scope.defined)
            names = now.binds.difference(self.scope.defined if stores_a_result else ())
            for name in () if isinstance(statement.node, ast.ClassDef) else names:
                found.setdefault(name, []).append((now.reads | later.reads, statement.text))
        return found

    @cached_property
    def effects(self) -> dict[Statement, Effects]:
        """Returns what each statement reads, binds and changes."""
        return {statement: effects_of(statement, self.scope) for statement in self.statements}

    @cached_property
    def scope(self) -> Scope:
        """Tells the imported libraries from the student's modules."""
        libraries, modules = {}, {*self.homes} | {p for n in self.homes for p in n.split(".")}
        for module, member, name in (
            one for statement in self.statements for one in imports_in(statement)
        ):
            if f"{module}.{member}".strip(".") in self.homes:
                modules.add(name)
            elif not (module.startswith(".") or module in self.homes):
                libraries[name] = module.partition(".")[0]
        defined = {definition.name for definition in self.definitions if not definition.owner}
        return Scope(libraries, modules - libraries.keys() - defined, defined)

    @cached_property
    def homes(self) -> dict[str, str]:
        """Returns the student's file that each imported module may be, wherever that file was put.

        A package that leads to one, and has no file of its own, has an empty name.
        """
        files = {}
        for name in sorted(self.by_file, key=lambda name: (is_notebook(name), len(name)))[::-1]:
            files[stem(posixpath.dirname(name)) if stem(name) == "__init__" else stem(name)] = name
        homes: dict[str, str] = {}
        imports = chain(*map(imports_in, chain(*self.by_file.values())))
        for module, member, _ in (*imports, *self._calls_imports):
            dotted = module.lstrip(".")
            file = files.get(dotted.rpartition(".")[2])
            # `from keras.layers import Dense` does not mean the student's layers.py.
            if not (file and (member in ("", "*") or member.encode() in self.files[file])):
                dotted, file = f"{dotted}.{member}".lstrip("."), files.get(member)
                file = file if module.startswith(".") or member not in self._defined_words else None
            if file:
                parts = dotted.split(".")
                packages = (".".join(parts[:end]) for end in range(1, len(parts)))
                homes = dict.fromkeys(packages, "") | homes | {dotted: file}
        return homes

    @cached_property
    def _defined_words(self) -> set[str]:
        return {definition.name for definition in definitions_in(chain(*self.by_file.values()))}


def imports_in(statement: Statement) -> Iterator[tuple[str, str, str]]:
    """Yields the module, the member if there is one, and the name that each import binds."""
    for node in ast.walk(statement.node) if statement.node and "import" in statement.text else ():
        if isinstance(node, ast.Import):
            yield from ((a.name, "", a.asname or a.name.partition(".")[0]) for a in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = "." * node.level + (node.module or "")
            yield from ((module, a.name, a.asname or a.name) for a in node.names)


def _named_files(statement: Statement) -> Iterator[str]:
    for module, member, _ in imports_in(statement):
        yield from (module, member)
    yield from _run_files(statement)
    for call in re.findall(r"(?:import_module\(|__import__\()(.*)", statement.text):
        yield from re.findall(r"[\w.+-]+", call)


def _run_files(statement: Statement) -> Iterator[str]:
    for line in re.findall(r"_magic\('run', (.*)", statement.text):
        yield from re.findall(r"[\w.+-]+", line)


def _words(tree: ast.AST, are_global: set[str], all_are: bool) -> set[str]:
    """Returns the attributes and the global names in `tree`."""
    nodes = list(ast.walk(tree))
    names = {node.id for node in nodes if isinstance(node, ast.Name)}
    attributes = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    return attributes | (names if all_are else names & are_global)
