"""Runs the chosen statements of each file, in page order, through Python's own import system."""

from __future__ import annotations
import __future__

import ast
import builtins
import linecache
import math
import os
import posixpath
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from itertools import takewhile
from types import CodeType, ModuleType
from typing import Any, Callable, NamedTuple

from .cuda import use_the_cpu
from .lending import Loan
from .shell import ZMQInteractiveShell, cannot_run, display
from .timing import Stopped, Stopwatch, time_limit
from .workers import load_data_in_this_process

# Annotations are left unevaluated, so that a library which only they name need not be there.
FLAGS = __future__.annotations.compiler_flag | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
_PACKAGE = "hand_in.hand_in.hand_in"  # Above a file with relative imports, however far they climb.
_MISSED = re.compile(r"(?:name|attribute) '(\w+)'")
_RELATIVE_IMPORT = re.compile(r"(?m)^\s*from \.")
_CALLS_A_GRADER = re.compile(r"import (softgrade|otter)\b|(softgrade|grader)\.\w+\(")
_LAST_SECONDS = 0.1  # For each statement, once the time for all of them is used up.


class Step(NamedTuple):
    """A step is one top-level statement of the plan, and whether it is to be run."""

    source: str
    line: int
    text: str
    binds: list[str]
    is_kept: bool
    is_definition: bool  # Or an import. Nothing else can be stopped for taking long.
    is_by_the_student: (
        bool  # It defines something, or names something that the student has defined.
    )
    magic: str
    is_guarded: bool  # It stands under `if __name__ == "__main__"`.

    @property
    def location(self) -> str:
        """Returns the statement's file and line, as a message shows them."""
        return f"{self.source}, line {self.line}"


class Scope(NamedTuple):
    """A scope is the statements that run before one question's tests."""

    kept: dict[str, list[int]]  # By file, the places of those that the tests need.
    file: str  # In whose variables the tests run.
    end: int  # The place in that file at which they do.
    cell_seed: int | None
    seed_variable: str  # It is given the seed, in the place of the generators.


def parse(step: Step) -> ast.Module:
    """Parses a statement so that its lines are numbered as in the student's file."""
    try:
        return ast.increment_lineno(ast.parse(step.text, "<statement>"), step.line - 1)
    except SyntaxError as error:
        error.filename, error.lineno = step.source, step.line - 1 + (error.lineno or 1)
        raise error.with_traceback(None) from None


class Loader:
    """Finds and loads the student's modules. Making one runs none of their code."""

    def __init__(self, plan: dict[str, Any]) -> None:
        self.files = {name: [Step(*s) for s in steps] for name, steps in plan["files"].items()}
        self.plan, self._functions = plan, set(plan["functions"])
        self.events: list[list[str]] = []  # What the grader may want to warn of.
        self._failures: dict[str, BaseException] = {}  # By the name that each would have bound.
        self._compiled: dict[int, CodeType] = {}
        self._is_timing = False
        self.before_each: Callable[[], None] = lambda: None
        self.main_file: str | None = None  # If it is set, only this file runs as the main one.
        self.most_seconds = math.inf  # For one statement.
        self.errors: list[tuple[BaseException, Step]] = []
        self._loan: Loan | None = None
        self._scope: Scope | None = None
        self._last_preloaded = next(reversed(sys.modules))
        for source, text in plan["sources"].items():
            linecache.cache[source] = (len(text), None, text.splitlines(True), source)
        for step in (step for steps in self.files.values() for step in steps if step.is_kept):
            try:
                self._compile(step)
            except Exception:
                continue  # It fails again when its turn comes.

    def borrow(self, excerpts: dict[str, str]) -> None:
        """Has the solution's version of some functions stand in for the student's, once loaded."""
        self._loan = Loan(excerpts, self.plan["names"], FLAGS) if excerpts else None

    def replace(self, statements: Sequence[Sequence[Any]]) -> None:
        """Gives some statements another text. Each comes as its file or cell, its line and that."""
        texts = {(source, line): text for source, line, text in statements}
        for steps in self.files.values():
            for place, step in enumerate(steps):
                if (step.source, step.line) in texts:
                    self._compiled.pop(id(step), None)
                    steps[place] = step._replace(text=texts[step.source, step.line])

    def prepare(self, everything: bool, skipped: Sequence[str], seconds: float) -> None:
        """Makes the files importable. Their top-level statements get `seconds` between them."""
        self._everything, self._skipped, self._seconds = everything, skipped, seconds
        entries = self.plan["entries"]
        self.root = os.path.abspath(os.path.join(os.getcwd(), *[".."] * entries[0].count("/")))
        folders = [e.rsplit("/", up)[0] for e in entries for up in range(1, e.count("/") + 1)]
        sys.path[:1] = [*(os.path.join(self.root, folder) for folder in folders), self.root]
        for name, file in self.plan["homes"].items():  # Theirs goes before a library of its name.
            if posixpath.join(posixpath.dirname(entries[0]), f"{name}.py") == file:
                sys.modules.pop(name, None)
        sys.meta_path.insert(sys.meta_path.index(PathFinder), self)
        sys.argv[:] = [entries[0]]
        if self.plan["has_shell"]:
            shell = ZMQInteractiveShell(self._run_file)
            vars(builtins).update(get_ipython=lambda: shell, display=display, _="")
        if self.plan["mentions_cuda"] and "torch" in sys.modules:
            use_the_cpu(sys.modules["torch"])
        if self.plan["mentions_a_data_loader"] and "torch" in sys.modules:
            load_data_in_this_process()

    def load(
        self, everything: bool, skipped: Sequence[str], seconds: float, scope: str = ""
    ) -> dict[str, Any]:
        """Runs the entries, and gives what the calls' names then hold.

        For the `scope` of a question's tests, it gives the hand-in's own variables.
        """
        self.prepare(everything, skipped, seconds)
        if scope:
            return self._variables(Scope(*self.plan["scopes"][scope]))
        entries = self.plan["entries"]
        found: dict[str, Any] = {}
        for entry in entries:
            if entry == entries[0] or not found.keys() >= {*self.plan["names"]}:
                names = vars(self.module(entry))
                for name, theirs in self.plan["names"].items():
                    if theirs in names and self.plan["definers"].get(theirs, entry) == entry:
                        found.setdefault(name, names[theirs])
        return found

    def _variables(self, scope: Scope) -> dict[str, Any]:
        self._scope = scope
        names = vars(self.module(scope.file))
        for entry in self.plan["entries"]:
            if entry != scope.file and scope.kept.get(entry):
                for name, value in vars(self.module(entry)).items():
                    names.setdefault(name, value)
        self._start_a_cell(names)
        return names

    def _steps_to_run(self, file: str, names: dict[str, Any]) -> Iterator[Step]:
        scope, cell = self._scope, ""
        steps = self.files[file][: scope.end if scope and scope.file == file else None]
        for place, step in enumerate(steps):
            is_kept = place in scope.kept.get(file, ()) if scope else step.is_kept
            is_imported = step.is_guarded and self.main_file not in (None, file)
            is_idle = is_imported or (scope and _CALLS_A_GRADER.match(step.text))
            if is_kept or (self._everything and not is_idle):
                if scope and scope.file == file and step.source != cell:
                    cell = step.source
                    self._start_a_cell(names)
                yield step

    def _start_a_cell(self, names: dict[str, Any]) -> None:
        if self._scope and self._scope.seed_variable:
            names[self._scope.seed_variable] = self._scope.cell_seed
        elif self._scope and self._scope.cell_seed is not None:
            for generators in ("random", "numpy.random"):
                import_module(generators).seed(self._scope.cell_seed)

    def cause_of(self, error: BaseException, is_in_call: bool = False) -> BaseException:
        """Returns the earlier error that left a name unbound, if that is what `error` is about."""
        is_about_a_name = type(error) in (NameError, ImportError) or (
            type(error) is AttributeError and str(error).startswith("module")
        )
        if not (is_about_a_name and (missed := _MISSED.search(str(error)))):
            return error
        starred = error if is_in_call else self._failures.get("*", error)
        return self._failures.get(missed[1], starred)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        """Claims the import of a student's module, and leaves every other to Python."""
        spec = PathFinder.find_spec(name, path)
        if spec and spec.origin:
            if not spec.origin.startswith(self.root):
                return spec
            file = os.path.relpath(spec.origin, self.root).replace(os.sep, "/")
            if file in self.files:
                spec.loader, spec.loader_state = self, file  # type: ignore[assignment]
            return spec
        homes, is_relative = self.plan["homes"], name.startswith("hand_in")
        home = homes.get(name.rpartition(".")[2] if is_relative else name)
        if spec or (home is None and not f"{_PACKAGE}.".startswith(f"{name}.")):
            return spec
        # It was handed in without its folders, or is a notebook.
        spec = ModuleSpec(name, self if home else None, loader_state=home)  # type: ignore[arg-type]
        if not home or home.endswith("__init__.py"):
            folder = posixpath.dirname(home or "")
            spec.submodule_search_locations = [os.path.join(self.root, folder)]
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        """Leaves it to Python to make the empty module."""
        return

    def exec_module(self, module: ModuleType) -> None:
        """Runs the statements that were selected from the module's file."""
        assert module.__spec__
        self._run(module.__spec__.loader_state, vars(module))

    def module(self, file: str) -> ModuleType:
        """Returns one of the files as a module, after running it if that has not been done."""
        path, is_notebook = os.path.join(self.root, file), not file.endswith(".py")
        # To look at each of torch's modules would have a fork copy much of its memory.
        newer = [*takewhile(self._last_preloaded.__ne__, reversed(sys.modules)), "__main__"]
        for module in map(sys.modules.get, reversed(newer)):
            if isinstance(module, ModuleType) and vars(module).get("__file__") == path:
                return module
        *folders, name = posixpath.splitext(file)[0].split("/")
        package = ""
        if any(_RELATIVE_IMPORT.search(step.text) for step in self.files[file]):
            package = ".".join([_PACKAGE, *folders]) if "." not in "".join(folders) else _PACKAGE
            import_module(package)
        name = "__main__" if is_notebook else f"{package}.{name}".lstrip(".")
        if name in sys.modules and not is_notebook:
            name += "_"
        module = sys.modules[name] = ModuleType(name)
        module.__package__ = package
        self._run(file, vars(module))
        return module

    def _run_file(self, given: str, names: dict[str, Any], is_shared: bool) -> None:
        """Does what `%run` does."""
        tails = tuple(f"/{posixpath.basename(given)}{end}" for end in ("", ".py", ".ipynb"))
        file = next((file for file in self.files if f"/{file}".endswith(tails)), None)
        if not file:
            raise FileNotFoundError(f"%run needs {given}, which was not handed in")
        namespace = names if is_shared or not file.endswith(".py") else {"__name__": "__main__"}
        self._run(file, namespace)
        names.update(
            {name: value for name, value in namespace.items() if not name.startswith("__")}
        )

    def _run(self, file: str, names: dict[str, Any]) -> None:
        names.setdefault("__file__", os.path.join(self.root, file))
        last: dict[str, tuple[Any, Step]] = {}  # What each function's name last held, and whence.
        spoiled: dict[str, Step] = {}
        for step in self._steps_to_run(file, names):
            self.before_each()
            self._try(step, names)
            if self._loan:
                self._loan.settle(step.binds, names)
            for name in self._functions if "*" in step.binds else self._functions & {*step.binds}:
                value = names.get(name)
                if name in last and not callable(value):
                    spoiled.setdefault(name, step)
                elif callable(value) and (name not in last or value is not last[name][0]):
                    if (
                        name in last
                        and last[name][1].is_by_the_student
                        and self._is_foreign(value, step)
                    ):
                        self.events.append(["replaced", name, step.location])
                    last[name] = value, step
                    spoiled.pop(name, None)
        for name, step in spoiled.items():
            if not step.is_definition:
                names[name] = last[name][0]
                self.events.append(["reused", name, step.location])

    def _is_foreign(self, function: Any, step: Step) -> bool:
        """Returns whether a function or a class comes from a library, not from the hand-in."""
        module = sys.modules.get(getattr(function, "__module__", ""))
        file = getattr(getattr(function, "__code__", None), "co_filename", None)
        file = file or getattr(module, "__file__", None) or "<built-in>"
        is_handed_in = file in self.plan["sources"] or file.startswith(self.root + os.sep)
        return not (step.is_by_the_student or is_handed_in)

    def _try(self, step: Step, names: dict[str, Any]) -> None:
        """Runs a statement. One that raises is passed over, as a student goes to the next cell."""
        try:
            if step.magic:
                raise cannot_run(step.magic)
            with self._timed(step):
                if (waiting := eval(self._compile(step), names)) is not None:
                    import_module("asyncio").run(waiting)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            cause = self.cause_of(error)
            self.errors.append((cause, step))
            vars(cause).setdefault("softgrade_at", (step.source, step.line))
            self._failures.update(dict.fromkeys(step.binds, cause))
            if isinstance(error, Stopped):
                self.events.append(["stopped", "", step.location])
            elif not step.is_definition and "*" not in step.binds:
                self.events.append(["raised", type(cause).__name__, step.location])
            elif step.is_definition and not re.match("import |from ", step.text):
                for name in step.binds:  # An earlier draft must not be graded in its place.
                    names.pop(name, None)

    def _compile(self, step: Step) -> CodeType:
        if id(step) not in self._compiled:
            self._compiled[id(step)] = compile(parse(step), step.source, "exec", FLAGS, True)
        return self._compiled[id(step)]

    @contextmanager
    def _timed(self, step: Step) -> Iterator[None]:
        if step.is_definition or self._is_timing:
            yield
            return
        if step.location in self._skipped:
            raise Stopped("this statement takes too long to run")
        watch, self._is_timing = Stopwatch(), True
        try:
            with time_limit(max(min(self._seconds, self.most_seconds), _LAST_SECONDS), watch):
                yield
        finally:
            self._seconds -= watch.computed + watch.asleep
            self._is_timing = False
