"""The student's files together: imports between them, and the libraries that they reach."""

from __future__ import annotations

import ast
import builtins
import posixpath
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from types import ModuleType
from typing import Any

from .modules import Absent, Module
from .statements import IMPORTS, Statement


class HandIn:
    def __init__(self, files: dict[str, list[list[Any]]], entries: list[str]) -> None:
        self._files, self.entries = files, entries
        self._modules: dict[str, Module] = {}
        self._home = posixpath.dirname(entries[0])
        self._stems = {p[:-3] for p in files if p.endswith(".py")}
        self._stems |= {p.rsplit("/", up)[0] for p in self._stems for up in range(p.count("/") + 1)}

    def module(self, path: str) -> Module:
        if path not in self._modules:
            self._modules[path] = Module(path, self._files[path], partial(self._import, path))
        return self._modules[path]

    def value(self, name: str) -> Any:
        for path in self.entries:
            with suppress(Absent):
                return self.module(path).value(name)
        raise Absent(name)

    def _module_at(self, stem: str) -> Module | None:
        paths = (f"{stem}.py", posixpath.join(stem, "__init__.py"))
        return next((self.module(path) for path in paths if path in self._files), None)

    def _beside(self, importer: str, name: str, level: int) -> str | None:
        """Where Python itself would find it among the student's files."""
        folder, tail = posixpath.dirname(importer), name.replace(".", "/")
        folders = [posixpath.join(folder, *[".."] * (level - 1))] if level else [folder, self._home]
        stems = (posixpath.normpath(posixpath.join(each, tail)) for each in folders)
        if level and not name:
            return next(stems).lstrip(".")
        # A folder without __init__.py gives way to a library of its name.
        return next((s for s in stems if s in self._stems and (level or self._module_at(s))), None)

    def _anywhere(self, name: str) -> str | None:
        """For a package whose files were handed in without their folders, or from elsewhere."""
        parts = name.split(".")
        for tail in ("/".join(parts[start:]) for start in range(len(parts))):
            for stem in sorted(self._stems, key=len):
                if f"/{stem}".endswith(f"/{tail}"):
                    return stem
        return None

    def _import(
        self,
        importer: str,
        name: str,
        _: Any = None,
        __: Any = None,
        names: Any = (),
        level: int = 0,
    ) -> Any:
        stem = self._beside(importer, name, level)
        if stem is None:
            try:
                if level:
                    raise ModuleNotFoundError(f"the file {name.replace('.', '/')}.py is missing")
                return builtins.__import__(name, fromlist=names)
            except ModuleNotFoundError:
                if (stem := self._anywhere(name)) is None:
                    raise
        module = self._neighbour(stem)
        for part in [] if names else name.split(".")[:0:-1]:  # `import a.b` gives a.
            inner, stem = module, posixpath.dirname(stem)
            module = self._neighbour(stem)
            setattr(module, part, inner)
        return module

    def _neighbour(self, stem: str) -> ModuleType:
        def attribute(name: str) -> Any:
            own, inner = self._module_at(stem), posixpath.join(stem, name)
            if own and not name.startswith("__"):
                with suppress(Absent):
                    return own.value(name)
            if inner in self._stems:
                return self._neighbour(inner)
            raise AttributeError(f"module '{module.__name__}' has no attribute '{name}'")

        module = ModuleType(posixpath.basename(stem))
        vars(module)["__getattr__"] = attribute
        return module

    def reach(self, names: Iterable[str]) -> tuple[list[Statement], set[str]]:
        """The statements that `names` may need, and the libraries. Nothing is run."""
        pending = [(self.module(path), name) for path in self.entries for name in names]
        seen: dict[Statement, None] = {}
        libraries = set()
        for module, name in pending:
            for statement in (module.binders(name) or module.binders("*"))[:3]:
                if statement not in seen:
                    seen[statement] = None
                    pending += ((module, each) for each in statement.reads)
                    for library, level, member in _imports(statement):
                        stem = self._beside(module.path, library, level)
                        if own := self._module_at(stem) if stem is not None else None:
                            wanted = [member] if member not in ("", "*") else _defined(own)
                            pending += ((own, each) for each in wanted)
                        elif not level:
                            libraries |= {library, f"{library}.{member}".rstrip(".*")}
        return list(seen), libraries


def _defined(module: Module) -> list[str]:
    own = (each for each in module.statements if not isinstance(each.node, IMPORTS))
    return [name for each in own for name in each.defines]


def _imports(statement: Statement) -> Iterator[tuple[str, int, str]]:
    for node in ast.walk(statement.node):
        if isinstance(node, ast.Import):
            yield from ((alias.name, 0, "") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ((node.module or "", node.level, alias.name) for alias in node.names)
