"""Reads the solution's folder without running it: its functions, its examples and its names."""

import ast
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

from softgrade.base.location import Location
from softgrade.calling.code import Code, imports_in
from softgrade.calling.definitions import Definition
from softgrade.calling.difference import Difference, Role, file_of
from softgrade.calling.statements import DEFINITIONS, FUNCTIONS, IMPORTS
from softgrade.questions.drafting.inside.observed import Function, Parameter, Vocabulary
from softgrade.submission.files import is_notebook

_PYTEST = re.compile(r"(^|/)(test_[^/]*|[^/]*_test)\.py$")
_ONLY_TESTS = re.compile(r"(^|/)(conftest|setup)\.py$")
_EXAMPLE_SCRIPT = re.compile(r"(?i)(test|grader|grading|check|demo)[^/]*\.py$")
# Without markers, these serve the examples and are nobody's task.
_NO_TASK = re.compile(
    r"(?i)(^|\.)(_(?!_call__)[^.]*$|test|check|plot|show|visuali|print|main$|load|hello|rel_err)"
    r"|_tests?(_case\w*)?$"
)
_DRAWS = re.compile(r"(randn?|normal|uniform)_?\(")
_TRAINING = re.compile(r"\b(fit|train\w*)\([^)]|\bfor \w*epoch|optimizer\.step\(")
_WORD = re.compile(r"[^\W\d]\w*")


class Survey:
    """A survey is what can be known of a solution from its text."""

    def __init__(self, code: Code, named: str | None, difference: Difference | None) -> None:
        """`named` is the file that was given in place of a folder."""
        self.code, self._named, self._difference = code, named, difference
        accounts = difference.accounts if difference else []
        self._tasks = {(a.file, a.title) for a in accounts if a.role is Role.TASK}
        self.marked_files = {file for file, _ in self._tasks}
        last = {
            (definition.statement.location.file, definition.title): definition
            for definition in code.definitions
            if definition.statement and isinstance(definition.node, (*FUNCTIONS, ast.Lambda))
        }
        self.definitions = [
            definition for (file, _), definition in last.items() if not self.is_pytest(file)
        ]
        self.functions = list(map(self._function, self.definitions))

    def is_pytest(self, file: str) -> bool:
        """Returns whether pytest would find tests in the file."""
        has_tests = _PYTEST.search(file) and re.search(rb"def test", self.code.files[file])
        return bool(has_tests or _ONLY_TESTS.search(file))

    @cached_property
    def examples(self) -> list[str]:
        """Returns the notebooks, scripts and files of tests that may call a task."""
        tasks = {
            part
            for function in self.functions
            if function.is_task
            for part in function.title.split(".")
        }
        found = []
        for file, statements in self.code.by_file.items():
            if self._named not in (None, file):
                continue
            work = [
                statement
                for statement in statements
                if statement.node and not isinstance(statement.node, DEFINITIONS + IMPORTS)
            ]
            work = [statement for statement in work if not _is_text(statement.node)]
            text = " ".join(
                statement.text for statement in (statements if self.is_pytest(file) else work)
            )
            is_run = "(" in text and not _ONLY_TESTS.search(file)
            if is_run and not tasks.isdisjoint(self.code.outline.reach(_WORD.findall(text)).names):
                found.append(file)
        return sorted(found)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """Returns the names that a call may use, since students know them."""
        docstrings = " ".join(
            ast.get_docstring(definition.node) or ""
            for definition in self.code.definitions
            if isinstance(definition.node, DEFINITIONS)
        )
        texts = [
            docstrings,
            *(parameter.name for function in self.functions for parameter in function.parameters),
        ]
        if self._difference:
            texts.append(self._difference.starters_text)
        else:
            outside = (
                statement
                for statement in self.code.statements
                if not isinstance(statement.node, DEFINITIONS)
            )
            tests = (
                statement
                for statement in self.code.statements
                if self.is_pytest(statement.location.file)
            )
            texts += (statement.text for statement in (*outside, *tests))
        attributes = frozenset(re.findall(r"\bself\.\w+", docstrings))
        updated = frozenset(
            n for function in self.functions if function.name != "__init__" for n in function.stores
        )
        words = frozenset(_WORD.findall(" ".join(texts)))
        return Vocabulary(words, attributes, updated, tuple(self._modes()))

    @cached_property
    def training_cells(self) -> list[Location]:
        """Returns the cells, or the scripts, whose top-level statements train a model that students
        make.
        """
        cells: dict[str, Location] = {}
        for statement in self.code.statements:
            location = statement.location
            if statement.node and not isinstance(statement.node, DEFINITIONS):
                is_theirs = (location.file, location.source) in self._tasks or not (
                    self.marked_files or self._is_example_script(location.file)
                )
                is_test = self.is_pytest(location.file)
                if is_theirs and not is_test and _TRAINING.search(statement.text):
                    cells.setdefault(location.source, location)
        return list(cells.values())

    def is_used_by_tasks(self, function: Function, files: set[str]) -> bool:
        """Returns whether some function in those files may call this one."""
        names = {
            part
            for function in self.functions
            if function.file in files
            for part in function.title.split(".")
        }
        return self.code.outline.reach(names).names >= set(function.title.split("."))

    @cached_property
    def tested_files(self) -> set[str]:
        """Returns the files that pytest tests import by name. Their functions are the task's."""
        tests = (
            statement
            for statement in self.code.statements
            if self.is_pytest(statement.location.file)
        )
        imports = {
            (m.lstrip("."), member) for statement in tests for m, member, _ in imports_in(statement)
        }
        homes = (
            self.code.homes.get(f"{m}.{name}".strip(".")) or self.code.homes.get(m)
            for m, name in imports
        )
        files = {file for file in homes if file and not self.is_pytest(file)}
        # A package's own file only passes on what its modules define.
        packages = (file for file in files if file.endswith("__init__.py"))
        return files.union(*map(self.code.imported_from, packages))

    @cached_property
    def _nodes(self) -> list[ast.AST]:
        return [
            node
            for statement in self.code.statements
            if statement.node
            for node in ast.walk(statement.node)
        ]

    def _modes(self) -> Iterator[tuple[str, ...]]:
        compared = defaultdict[str, list[str]](list)
        for node in self._nodes:
            match node:
                case ast.Compare(left, [ast.Eq()], [ast.Constant(str(text))]):
                    compared[ast.unparse(left)].append(text)
        return (tuple(dict.fromkeys(texts)) for texts in compared.values())

    def _function(self, definition: Definition) -> Function:
        statement, node = definition.statement, definition.node
        assert statement and isinstance(node, (*FUNCTIONS, ast.Lambda))
        decorators = getattr(node, "decorator_list", [])
        first = min(part.lineno for part in (node, *decorators))
        is_bound = bool(definition.owner) and not any(
            getattr(decorator, "id", "") in ("staticmethod", "classmethod")
            for decorator in decorators
        )
        attributes = [n for n in ast.walk(node) if isinstance(n, ast.Attribute)]
        of_self = [node for node in attributes if getattr(node.value, "id", "") == "self"]
        indexed = {
            n.value
            for n in ast.walk(node)
            if isinstance(n, ast.Subscript) and isinstance(n.ctx, ast.Store)
        }
        given = self._difference.counterpart_of(definition) if self._difference else definition
        docstring = (
            ast.get_docstring(given.node) if given and isinstance(given.node, FUNCTIONS) else ""
        )
        return Function(
            definition.title,
            statement.location.file,
            statement.location.source,
            statement.location_of(first).line,
            tuple(self._parameters(definition, node)),
            is_bound,
            docstring or "",
            self._overview(definition),
            self._result_names(definition),
            tuple(sorted({node.attr for node in of_self if isinstance(node.ctx, ast.Load)})),
            tuple(
                sorted({e.attr for e in of_self if isinstance(e.ctx, ast.Store) or e in indexed})
            ),
            tuple(re.findall(r"""(?<=['"])\w+(?=\\?['"])""", statement.text)),
            self._is_task(definition, node),
        )

    def _overview(self, definition: Definition) -> str:
        assert definition.statement
        nodes = [
            statement.node for statement in self.code.by_file[definition.statement.location.file]
        ]
        texts = [node.value.value for node in nodes if _is_text(node)]  # type: ignore[union-attr]
        owners = (n for n in nodes if isinstance(n, ast.ClassDef) and n.name == definition.owner)
        return "\n".join([*(ast.get_docstring(owner) or "" for owner in owners), *texts])

    def _is_example_script(self, file: str) -> bool:
        """Returns whether the file is named like a script that only tries the other files."""
        return bool(_EXAMPLE_SCRIPT.search(file)) and len(self.code.by_file) > 1

    def _is_task(self, definition: Definition, node: Any) -> bool:
        if not self.marked_files:
            assert definition.statement
            file = definition.statement.location.file
            is_private = self.tested_files and file not in self.tested_files
            # Other constructors show in the questions about their methods.
            draws = definition.name == "__init__" and _DRAWS.search(ast.unparse(node))
            title = definition.owner if draws else definition.title
            return not (_NO_TASK.search(title) or self._is_example_script(file) or is_private)
        return (file_of(definition), definition.title) in self._tasks

    def _parameters(self, definition: Definition, node: Any) -> Iterator[Parameter]:
        arguments = node.args
        positional = [*arguments.posonlyargs, *arguments.args]
        defaults = [*[None] * (len(positional) - len(arguments.defaults)), *arguments.defaults]
        pairs = list(zip(positional, defaults))
        pairs = pairs[len(pairs) - len(definition.parameters + definition.optional) :]
        read = {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}
        for place, (argument, default) in enumerate(
            [*pairs, *zip(arguments.kwonlyargs, arguments.kw_defaults)]
        ):
            yield Parameter(
                argument.arg,
                ast.unparse(default) if default else "",
                ast.unparse(argument.annotation) if argument.annotation else "",
                argument in arguments.kwonlyargs,
                argument.arg in read,
                tuple(dict.fromkeys(self._literals(definition, place, argument.arg))),
            )

    @cached_property
    def _calls(self) -> dict[str, list[ast.Call]]:
        """Returns the calls that the examples write, by the last name of what they call."""
        calls = defaultdict[str, list[ast.Call]](list)
        for statement in self.code.statements:
            is_example = self.is_pytest(statement.location.file) or not isinstance(
                statement.node, DEFINITIONS
            )
            for node in ast.walk(statement.node) if statement.node and is_example else ():
                if isinstance(node, ast.Call):
                    holder = getattr(getattr(node.func, "value", None), "id", "")
                    calls[_callee(node)] += [node] * (holder not in self.code.scope.libraries)
        return calls

    @cached_property
    def _constants(self) -> dict[str, Any]:
        """Returns what a name is first bound to, or what a fixture of that name returns, if a
        literal.
        """
        constants: dict[str, Any] = {}
        ordered = sorted(self.code.statements, key=lambda s: not self.is_pytest(s.location.file))
        for node in (statement.node for statement in ordered):
            match node:
                case ast.Assign([ast.Name(name)], value) | ast.FunctionDef(
                    name, _, [ast.Return(ast.expr() as value)]
                ):
                    with suppress(ValueError, TypeError):
                        constants.setdefault(name, ast.literal_eval(value))
        return constants

    def _literals(self, definition: Definition, place: int, name: str) -> Iterator[Any]:
        callee = definition.owner if definition.name == "__init__" else definition.name
        for call in self._calls.get(callee, ()):
            named = [keyword.value for keyword in call.keywords if keyword.arg == name]
            for node in named or call.args[place : place + 1]:
                value = self._constants.get(node.id) if isinstance(node, ast.Name) else None
                with suppress(ValueError, TypeError):
                    value = ast.literal_eval(node)
                if type(value) in (int, float, str):
                    yield value

    def _result_names(self, definition: Definition) -> tuple[str, ...]:
        """Returns a name for each result: the one in its `return`, or else an example's."""
        assert definition.node
        inner = [n for n in ast.walk(definition.node) if isinstance(n, FUNCTIONS)][1:]
        nested = {node for function in inner for node in ast.walk(function)}
        returns = [
            n for n in ast.walk(definition.node) if isinstance(n, ast.Return) and n not in nested
        ]
        value = max(returns, key=lambda node: node.lineno).value if returns else None
        ways = [_names_of(value if isinstance(value, ast.Tuple) or not returns[1:] else None)]
        for node in self._nodes:
            if isinstance(node, ast.Assign) and node.value in self._calls.get(definition.name, ()):
                ways.append(_names_of(node.targets[0]))
        ways = [way for way in ways if len(way) == len(ways[0]) or len(ways[0]) == 1]
        ways = [way for way in ways if len(way) == max(map(len, ways))]
        if definition.owner and len(ways[0]) == 1:  # Another class's method has the same name.
            ways = ways[:1]
        plain = ["out"] if len(ways[0]) == 1 else [f"out_{n + 1}" for n in range(len(ways[0]))]
        return tuple(next(filter(None, names)) for names in zip(*ways, plain))


def module_of(file: str) -> str:
    """Returns the dotted name by which a call imports one of the homework's files."""
    path = posixpath.splitext(file)[0] if file.endswith(".py") or is_notebook(file) else file
    return path.removesuffix("/__init__").replace("/", ".")


def _is_text(node: ast.AST | None) -> bool:
    return isinstance(node, ast.Expr) and isinstance(getattr(node.value, "value", None), str)


def _callee(call: ast.Call) -> str:
    return str(getattr(call.func, "attr", getattr(call.func, "id", "")))


def _names_of(node: ast.AST | None) -> list[str]:
    parts = node.elts if isinstance(node, ast.Tuple) else [node]
    names = (getattr(part, "id", getattr(part, "attr", "")) for part in parts)
    return [name.strip("_") if name != "T" else "" for name in names]
