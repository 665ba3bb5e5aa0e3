"""Reads the questions, points and tests that a course has written for otter or for nbgrader."""

import ast
import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from softgrade.authoring.emptying import emptied_text, is_a_hidden_test
from softgrade.authoring.pages import Piece, pieces_of, settings_in
from softgrade.base.errors import GraderError
from softgrade.base.text import listed
from softgrade.loading.code import Code
from softgrade.loading.markers import marking_of
from softgrade.loading.notebooks import read_notebook
from softgrade.loading.statements import parsed
from softgrade.loading.tested_places import question_id
from softgrade.submission.files import is_notebook

_TEST_CONFIG = re.compile(r"(?is)\A[^\n]*BEGIN TEST CONFIG[^\n]*\n(.*?)[^\n]*END TEST CONFIG[^\n]*")
_AUTOTEST = re.compile(r"(?m)^\s*###\s*(HASHED )?AUTOTEST")
# Of otter's settings for a whole assignment, these change a grade.
_NOT_CARRIED = ("plugins", "points", "points_possible", "score_threshold")
_PARTIAL = """last_value = {}
assert type(last_value) not in (int, float), "nbgrader's partial credit is not carried over\""""
_LOOSE = (ast.Compare, ast.BoolOp, ast.UnaryOp, ast.IfExp, ast.Lambda, ast.NamedExpr)
_PRINTS = """import contextlib, io
with contextlib.redirect_stdout(io.StringIO()) as printed:
{}
assert printed.getvalue().split() == {!r}.split()"""


class Test(NamedTuple):
    """A test is one cell of the course's, as assertions."""

    code: str
    points: float | None  # None for a share of what the question's other tests leave.
    is_hidden: bool


class TestedQuestion(NamedTuple):
    """This is a question that the course grades by its tests."""

    id: str
    points: float
    tests: list[Test]
    all_or_nothing: bool
    file: str
    last_cell: int  # What it asks for is written above this cell, and below the question before.

    def code_of(self, hidden: bool) -> tuple[str, ...]:
        """Returns the public tests, or the hidden ones."""
        return tuple(test.code for test in self.tests if test.is_hidden == hidden)


class NotCarried(Exception):
    """A question cannot be graded as the course grades it. The message says why."""


class CourseTests:
    """This is all that a course's notebooks say of its grading."""

    def __init__(self, code: Code) -> None:
        self.questions: dict[str, TestedQuestion] = {}
        self.manual: dict[str, float] = {}
        self.seeding: dict[str, Any] = {}  # The settings that every question gets for it.
        self.losses: list[str] = []  # What could not be carried over.
        for name in sorted(code.by_file):
            try:
                pieces = pieces_of(name, code.files[name])
                cells = read_notebook(name, code.files[name])["cells"] if is_notebook(name) else []
                self._read_otters(name, pieces, cells)
                self._read_nbgraders(name, pieces)
            except GraderError as error:
                self.losses.append(str(error))

    def _add(self, question: TestedQuestion) -> None:
        if question.id in self.questions or not question.id:
            self.losses.append(f"{question.id} of {question.file} has no name of its own")
        else:
            self.questions[question.id] = question

    def _add_manual(self, name: str, points: float) -> None:
        id = question_id(name)
        id = id if id[:1].isalpha() else f"part-{id}"
        self.manual[id] = self.manual.get(id, 0) + points

    def _read_otters(self, file: str, pieces: Sequence[Piece], cells: Sequence[Any]) -> None:
        settings: Mapping[str, Any] = {}
        tests: list[Piece] = []
        for piece in pieces:
            if piece.edge == "ASSIGNMENT CONFIG":
                self._read_assignment(piece.settings)
            elif piece.edge == "BEGIN QUESTION":
                settings, tests = piece.settings, []
            elif piece.kind == "code" and "TESTS" in piece.blocks and piece.text.strip():
                tests.append(piece)
            elif piece.edge == "END QUESTION":
                try:
                    self._add_otters(file, piece, settings, [_otters(t, cells) for t in tests])
                except NotCarried as why:
                    self.losses.append(f"{settings.get('name')}: {why}")

    def _read_assignment(self, settings: Mapping[str, Any]) -> None:
        generate = settings.get("generate")
        generate = generate if isinstance(generate, dict) else {}
        named = settings.get("seed")
        named = named if isinstance(named, dict) else {}
        seed = named.get("autograder_value", generate.get("seed"))
        variable = named.get("variable", generate.get("seed_variable"))
        if seed is not None:
            self.seeding = {"cell_seed": seed} | ({"seed_variable": variable} if variable else {})
        if lost := [key for key in _NOT_CARRIED if generate.get(key) or settings.get(key)]:
            self.losses.append(f"otter's {listed(lost)}, in the assignment's settings")

    def _add_otters(
        self, file: str, end: Piece, settings: Mapping[str, Any], tests: list[Test]
    ) -> None:
        name, points = str(settings.get("name", "")), settings.get("points")
        if isinstance(points, dict):
            points = _points(points.get("each", 1)) * len(tests)
        elif isinstance(points, list):
            if len(points) != len(tests):
                raise NotCarried("it has another number of points than of tests")
            tests = [test._replace(points=_points(p)) for test, p in zip(tests, points)]
            points = None
        given = sum(test.points or 0 for test in tests)
        if not tests and settings.get("manual"):
            self._add_manual(name, 1 if points is None else _points(points))
        elif tests:
            is_open = any(test.points is None for test in tests)
            whole = (given or 1 if points is None else _points(points)) if is_open else given
            is_whole = bool(settings.get("all_or_nothing"))
            self._add(
                TestedQuestion(question_id(name), whole, tests, is_whole, file, end.place + 1)
            )
            if settings.get("manual"):
                self._add_manual(f"{name}-written", 0)
                self.losses.append(
                    f"{name} is marked by a person too; set those points in [manual]"
                )
        elif points:
            raise NotCarried("it has points, but no test, and is not manual")

    def _read_nbgraders(self, file: str, pieces: Sequence[Piece]) -> None:
        for piece in pieces:
            grading, name = piece.nbgrader, str(piece.nbgrader.get("grade_id", ""))
            try:
                points = _points(grading.get("points", 0))
                if grading.get("task") or (grading.get("grade") and grading.get("solution")):
                    self._add_manual(name, points)
                elif grading.get("grade"):
                    tests = list(_nbgraders(piece.text, points))
                    is_whole = len(tests) > 1
                    self._add(
                        TestedQuestion(
                            question_id(name), points, tests, is_whole, file, piece.place + 1
                        )
                    )
            except NotCarried as why:
                self.losses.append(f"{name}: {why}")


def _points(value: Any) -> float:
    if not re.fullmatch(r"\d{1,6}(\.\d*)?|\.\d+", str(value)):
        raise NotCarried(f"its points are {value!r}, which is no number")
    return float(value)


def _statements(code: str) -> list[ast.stmt]:
    """Returns a test's statements, less its docstring."""
    if parsed(code) is None:
        raise NotCarried("one of its tests is not plain Python")
    return [
        statement
        for statement in ast.parse(code).body
        if not (isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant))
    ]


def _otters(piece: Piece, cells: Sequence[Any]) -> Test:
    """Returns a test cell as assertions. otter compares what it shows with its stored output."""
    config = _TEST_CONFIG.match(piece.text)
    settings = settings_in(config[1], piece.where) if config else {}
    is_hidden, code = is_a_hidden_test(piece), piece.text[config.end() if config else 0 :]
    code = re.sub(r"\A\s*#.*", "", code) if is_hidden else code
    statements = _statements(code := re.sub(r"(?m) *# IGNORE *$", "", code).strip("\n"))
    if not statements:
        raise NotCarried(f"{piece.where} tests nothing")
    first = statements[0]
    if (
        isinstance(first, ast.FunctionDef)
        and len(statements) <= 2
        and first.name.startswith("test")
    ):
        names = ("globals()" if a.arg == "env" else a.arg for a in first.args.args)
        code = f"{ast.get_source_segment(code, first)}\n{first.name}({', '.join(names)})"
    else:
        code = _with_its_output(code, statements[-1], cells[piece.place] if cells else {})
    if message := settings.get("failure_message"):
        code = f"# {' '.join(str(message).split())}\n{code}"
    points = settings.get("points")
    return Test(code.strip(), None if points is None else _points(points), is_hidden)


def _with_its_output(code: str, last: ast.stmt, cell: Mapping[str, Any]) -> str:
    outputs = cell.get("outputs") or ()
    printed = "".join("".join(o.get("text", "")) for o in outputs if o.get("name") == "stdout")
    results = (o["data"] for o in outputs if o.get("output_type") == "execute_result")
    shown = "".join("".join(data.get("text/plain", "")) for data in results)
    if isinstance(last, ast.Expr):
        value = ast.unparse(last.value)
        if shown in ("True", "np.True_") or not (shown or isinstance(last.value, ast.Call)):
            code = _ending_in(code, last, f"assert {value}")
        elif shown and _is_a_literal(shown):
            operand = f"({value})" if isinstance(last.value, _LOOSE) else value
            code = _ending_in(code, last, f"assert {operand} == {shown}")
        elif shown:
            code = _ending_in(code, last, f"assert repr({value}).split() == {shown!r}.split()")
        elif not (printed or cell.get("execution_count")):  # Its output may have been cleared.
            code = _ending_in(code, last, f"assert (shown := {value}) is None or shown")
    return _PRINTS.format(textwrap.indent(code, "    "), printed) if printed else code


def _is_a_literal(text: str) -> bool:
    try:
        ast.literal_eval(text)
    except (SyntaxError, ValueError, TypeError):
        return False
    return "..." not in text


def _ending_in(code: str, last: ast.stmt, statement: str) -> str:
    lines = code.split("\n")
    lead = lines[last.lineno - 1].encode()[: last.col_offset].decode()
    return "\n".join([*lines[: last.lineno - 1], lead + statement])


def _nbgraders(code: str, points: float) -> Iterator[Test]:
    """Yields a cell's public part and its hidden part, which earn its points only together."""
    if _AUTOTEST.search(code):
        raise NotCarried("its tests are written by nbgrader's AUTOTEST")
    if not _statements(code):
        raise NotCarried("it tests nothing")
    public, lines = emptied_text(code).strip(), code.split("\n")
    hidden = [region for region in marking_of(code).regions if region.is_hidden]
    if _statements(public):
        yield Test(_all_or_nothing(public), 0 if hidden else points, False)
    if hidden:
        rest = "\n".join(lines[hidden[0].opener :])
        is_at_the_end = parsed(rest) is not None and not parsed(emptied_text(rest))
        yield Test(_all_or_nothing(rest if is_at_the_end else code), points, True)


def _all_or_nothing(code: str) -> str:
    """Lets a test fail, on the solution too, if it ends in a number, which nbgrader scores."""
    last = _statements(code)[-1]
    value = ast.unparse(last) if isinstance(last, ast.Expr) else ""
    if value and not re.match(r"[\w.]*(assert|print)\w*\(", value):
        code = _ending_in(code, last, _PARTIAL.format(value))
    return code.strip()
