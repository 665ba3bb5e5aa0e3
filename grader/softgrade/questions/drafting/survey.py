"""Reads the solution's folder without running it: its functions, its examples and its names."""

import ast
import math
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import Any, NamedTuple

from softgrade.base.location import Location
from softgrade.loading.code import Code, imports_in
from softgrade.loading.definitions import Definition
from softgrade.loading.difference import Difference, Role, file_of, is_marked, unsure_accounts
from softgrade.loading.statements import DEFINITIONS, FUNCTIONS, IMPORTS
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
_HALVES = re.compile(r"(// 2|>> 1|- 1(\.0)?\) / 2|(int|floor|ceil)\(.*/ 2)\b")
_DIVISORS = re.compile(r"// (\d+)\b(?!\.)")
_DRAWS = re.compile(r"(randn?|normal|uniform)_?\(")
_RANDOM = re.compile(
    r"(?i)rand(?!om_state|om\.seed)|shuffle|permutation|\.(choices?|sample|normal|uniform|integers)_?\("
    r"|binomial|multinomial|bernoulli|dropout\w*\(|init\.\w+\("
)
_SHOWS = re.compile(r"print|plt|log(ger|ging)?|warn(ings)?|tqdm|fig|ax")
_TRAINING = re.compile(r"\b(fit|train\w*)\([^)]|\bfor \w*epoch|optimizer\.step\(")
_WORD = re.compile(r"[^\W\d]\w*")


class Work(NamedTuple):
    """This is one statement that students write."""

    source: str
    lines: list[int]
    has_stated_constants: bool  # The starter has each number in it that is a choice.


class Survey:
    """A survey is what can be known of a solution from its text."""

    def __init__(
        self,
        code: Code,
        named: str | None,
        difference: Difference | None,
        needed: Collection[str],
        asked: Collection[str],
    ) -> None:
        """`named` is the file that was given in place of a folder, `needed` are the starter's
        files that every student has, and `asked` are the names that the course's text sets.
        """
        self._asked = asked
        self.code, self._named, self._difference, self._needed = code, named, difference, needed
        self._accounts = difference.accounts if difference else unsure_accounts(code)
        self._roles = {(a.file, a.title): a.role for a in self._accounts}
        self._tasks = {place for place, role in self._roles.items() if role is Role.TASK}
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
        """Returns whether pytest would find tests in the file, as it does those of unittest."""
        content = self.code.files[file]
        has_tests = _PYTEST.search(file) and re.search(rb"def test", content)
        has_cases = file.endswith(".py") and re.search(rb"(?m)^class .*TestCase\)", content)
        is_a_task = file in self.marked_files
        return bool((has_tests or has_cases or _ONLY_TESTS.search(file)) and not is_a_task)

    @cached_property
    def with_a_todo(self) -> set[Function]:
        """Returns the functions in which a comment asks for work, though no marker closes it."""
        pairs = zip(self.functions, self.definitions)
        return {function for function, definition in pairs if is_marked(self.code, definition)}

    def may_be_a_helper(self, function: Function) -> bool:
        """Returns whether nothing in the course says that students write a function."""
        return not (
            self.marked_files or function in self.with_a_todo or function.name in self._asked
        )

    @cached_property
    def secret_lines(self) -> list[tuple[str, int]]:
        """Returns the solution's own lines, each with its file or cell."""
        hidden = (a for a in self._accounts if a.role not in (Role.TEST, Role.PROVIDED))
        tasks = {(f.file, f.title) for f in self.functions if f.is_task}
        hidden = (a for a in hidden if self._difference or (a.file, a.title) in tasks)
        return sorted({(at.source, at.line) for account in hidden for at in account.own_lines})

    def work_of(self, function: Function) -> list[Work]:
        """Returns the statements that students write in a function, and that a case has to run."""
        place = function.file, function.title
        (account,) = (a for a in self._accounts if (a.file, a.title) == place)
        assert account.definition and account.definition.statement and account.definition.node
        statement, own = account.definition.statement, {at.line for at in account.own_lines}
        found = []
        for node in _working_statements(account.definition.node):
            last = node.body[0].lineno - 1 if hasattr(node, "body") else node.end_lineno
            span = range(node.lineno, max(last or 0, node.lineno) + 1)
            lines = [statement.location_of(line).line for line in span]
            if lines[0] in own:
                stated = all(map(self._is_stated, _constants_in(node)))
                found.append(Work(statement.location.source, lines, stated))
        return found

    def _is_stated(self, constant: float) -> bool:
        return not self._difference or constant in self._starters_numbers

    @cached_property
    def _starters_numbers(self) -> set[float]:
        assert self._difference
        text = self._difference.starters_text
        return set(map(float, re.findall(r"(?:\d+\.?\d*|\.\d+)(?:[eE]-?\d{1,3})?", text)))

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
            # No line names their methods, since unittest finds them.
            work += [s for s in statements if re.match(r"class .*TestCase\)", s.text)]
            text = " ".join(
                statement.text for statement in (statements if self.is_pytest(file) else work)
            )
            is_run = "(" in text and not _ONLY_TESTS.search(file)
            has_doctests = any(">>> " in f.docstring and f.file == file for f in self.functions)
            if has_doctests or (
                is_run and not tasks.isdisjoint(self.code.outline.reach(_WORD.findall(text)).names)
            ):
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
            "" if self._difference else docstrings,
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
        given = self._difference.starters_text if self._difference else docstrings
        attributes = frozenset(re.findall(r"\bself\.\w+", given))
        updated = frozenset(
            n for function in self.functions if function.name != "__init__" for n in function.stores
        )
        words = frozenset(_WORD.findall(" ".join(texts)))
        return Vocabulary(words, attributes, updated)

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
        has_a_docstring = given and isinstance(given.node, FUNCTIONS)
        reach = self.code.outline.reach([definition.name])
        text = "\n".join(map(ast.unparse, definition.steps))
        loops = (ast.For, ast.While, ast.comprehension)
        return Function(
            definition.title,
            statement.location.file,
            statement.location.source,
            statement.location_of(first).line,
            tuple(self._parameters(definition, node, given or definition, text)),
            is_bound,
            (has_a_docstring and ast.get_docstring(given.node)) or "",  # type: ignore[union-attr, arg-type]
            self._result_names(definition),
            tuple(sorted(reach.names)),
            tuple(
                sorted({e.attr for e in of_self if isinstance(e.ctx, ast.Store) or e in indexed})
            ),
            self._is_task(definition, node),
            self._is_shipped(definition, node),
            bool(_RANDOM.search(text)),
            bool(re.search(r"\.(choices?|sample|randint|integers)\(|perm\w+\(.*\)\[:", text)),
            any(isinstance(part, loops) for part in ast.walk(node)),
            bool(_HALVES.search(text)),
            math.lcm(*map(int, _DIVISORS.findall(text))),
        )

    def _is_shipped(self, definition: Definition, node: Any) -> bool:
        file = file_of(definition)
        if self._is_task(definition, node):
            return True
        if not self._difference:
            return bool(definition.owner) and not self._is_example_script(file)
        given = self._difference.counterpart_of(definition)
        return bool(
            given
            and file_of(given) in self._needed
            and self._roles[file, definition.title] is not Role.TEST
        )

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

    def _parameters(
        self, definition: Definition, node: Any, given: Definition, text: str
    ) -> Iterator[Parameter]:
        """Yields the parameters, but for one with a default that the starter's version lacks."""
        arguments = node.args
        positional = [*arguments.posonlyargs, *arguments.args]
        defaults = [*[None] * (len(positional) - len(arguments.defaults)), *arguments.defaults]
        pairs = list(zip(positional, defaults))
        pairs = pairs[len(pairs) - len(definition.parameters + definition.optional) :]
        pairs = pairs[: max(len(definition.parameters), len(given.parameters + given.optional))]
        uses = Counter(part.id for part in ast.walk(node) if isinstance(part, ast.Name))
        loops = (part for part in ast.walk(node) if isinstance(part, ast.For | ast.While))
        tests = (part for loop in loops for part in ast.walk(loop) if isinstance(part, ast.Compare))
        compared = {word for test in tests for word in _WORD.findall(ast.unparse(test))}
        for argument, default in [*pairs, *zip(arguments.kwonlyargs, arguments.kw_defaults)]:
            name = argument.arg
            yield Parameter(
                name,
                ast.unparse(default) if default else "",
                argument in arguments.kwonlyargs,
                name in uses,
                0
                < len(re.findall(rf"range\((?:[01], )?{name}(?: \+ 1)?\)", text))
                >= uses[name] - text.count("print("),
                name in compared,
                tuple(dict(self._entries_of(name, node)).items()),
            )
        for stars, argument, empty in (
            ("*", arguments.vararg, "()"),
            ("**", arguments.kwarg, "{}"),
        ):
            if argument:
                yield Parameter(argument.arg, empty, stars=stars)

    def _entries_of(self, name: str, function: ast.AST) -> Iterator[tuple[str, Any]]:
        """Yields each key that a dict may lack, with its default if that is a number."""
        for node in ast.walk(function):
            match node:
                case ast.Call(
                    ast.Attribute(ast.Name(id), "get" | "setdefault"),
                    [ast.Constant(str(key)), default],
                ) if id == name and (not self._difference or key in self._difference.starters_text):
                    value = getattr(default, "value", None)
                    yield key, value if type(value) in (int, float) else None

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
                    if holder not in self.code.scope.libraries:
                        calls[_callee(node)] += [node]
        return calls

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


def _working_statements(node: ast.AST) -> Iterator[ast.stmt]:
    """Yields a function's statements, less those that only refuse bad input or show something."""
    for part in ast.iter_child_nodes(node):
        if isinstance(part, ast.stmt) and not _is_idle(part):
            yield part
            yield from _working_statements(part)


def _is_idle(node: ast.stmt) -> bool:
    if isinstance(node, ast.If | ast.For | ast.With):
        return all(map(_is_idle, [*node.body, *getattr(node, "orelse", ())]))
    if isinstance(node, ast.Expr):
        first = _WORD.search(ast.unparse(node))
        return not isinstance(node.value, ast.Call) or bool(first and _SHOWS.fullmatch(first[0]))
    return isinstance(node, ast.Raise | ast.Assert | ast.Pass | ast.Global | ast.Nonlocal)


def _constants_in(node: ast.stmt) -> Iterator[float]:
    """Yields the numbers that are neither small whole ones, a half, a guard nor a mask."""
    parts = [] if hasattr(node, "body") else ast.walk(node)
    for value in (part.value for part in parts if isinstance(part, ast.Constant)):
        if isinstance(value, int | float) and 1e-4 < value < 1e5 and value not in (0.5, *range(5)):
            yield value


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
