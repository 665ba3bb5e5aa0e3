"""The instructor's own Canvas gradebook or Moodle worksheet. Only grade cells are changed."""

import codecs
import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile
from pathlib import Path
from typing import NamedTuple

from softgrade.base.errors import GraderError
from softgrade.base.text import unknown
from softgrade.reports.wording import number

MAX_BYTES = 20_000_000
_HEADER_WITHIN = 20  # Rows. A spreadsheet may put a title or blank rows above it.

_CANVAS_ASSIGNMENT = re.compile(r".*\(\d+\)")
_MOODLE_IDENTIFIER = re.compile(r"\D+(\d+)")
_ALIASES = ("id", "sis user id", "sis login id", "email address", "username", "id number")


class Student(NamedTuple):
    cells: list[str]
    id: str
    name: str  # Empty under blind marking.
    group: str
    aliases: list[str]  # Whatever else a plain folder's entry might be named after.
    maximum: float | None


@dataclass
class Roster:
    platform: str
    rows: list[list[str]]
    students: list[Student]
    column: int
    delimiter: str
    newline: str
    encoding: str
    decimal_mark: str

    def set_grade(self, student: Student, score: float, max_score: float) -> None:
        points = score if student.maximum is None else score / max_score * student.maximum
        student.cells.extend([""] * (self.column + 1 - len(student.cells)))
        student.cells[self.column] = number(round(points, 2)).replace(".", self.decimal_mark)

    def is_excused(self, student: Student) -> bool:
        return _cell(student.cells, self.column).upper() == "EX"

    def to_bytes(self) -> bytes:
        text = io.StringIO()
        csv.writer(text, delimiter=self.delimiter, lineterminator=self.newline).writerows(self.rows)
        return text.getvalue().encode(self.encoding)


def read_roster(path: Path, column: str | None) -> Roster:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise GraderError(f"the file is over the limit of {MAX_BYTES:,} bytes")
        return _parse(path.read_bytes(), column)
    except UnicodeDecodeError:
        raise GraderError(f'{path}: this is not UTF-8 text; save it as "CSV UTF-8"') from None
    except (GraderError, csv.Error) as error:
        raise GraderError(f"{path}: {error}") from None


def _parse(content: bytes, wanted: str | None) -> Roster:
    text = content.decode("utf-8-sig")
    if "\0" in text:
        raise GraderError('this is not UTF-8 text; save it as "CSV UTF-8"')
    for delimiter in ",;\t":
        rows = list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))
        if found := _find_header(rows):
            break
    else:
        raise GraderError(
            "this is neither a Canvas gradebook (with the columns Student and ID) "
            "nor a Moodle grading worksheet (with Identifier and Grade)"
        )
    platform, start = found
    header = list(map(_tidy, rows[start]))
    body = [row for row in rows[start + 1 :] if any(cell.strip() for cell in row)]
    column = _grade_column(header, platform, wanted)
    read_students = _canvas_students if platform == "Canvas" else _moodle_students
    students = list(read_students([name.lower() for name in header], body, column))
    if not students:
        raise GraderError("there are no students below the header")
    figures = (cell.strip() for row in body for cell in row[column : column + 2])
    commas = any(re.fullmatch(r"\d+,\d{1,2}", figure) for figure in figures)
    return Roster(
        platform,
        rows,
        students,
        column,
        delimiter,
        newline="\r\n" if "\r\n" in text else "\n",
        encoding="utf-8-sig" if content.startswith(codecs.BOM_UTF8) else "utf-8",
        decimal_mark="," if commas else ".",
    )


def _find_header(rows: Sequence[list[str]]) -> tuple[str, int] | None:
    filled = [(index, row) for index, row in enumerate(rows[:_HEADER_WITHIN]) if any(row)]
    for index, row in filled:
        names = {cell.strip().lower() for cell in row}
        if names >= {"student", "id"}:
            return "Canvas", index
        if names >= {"identifier", "grade"}:
            return "Moodle", index
    # Moodle translates its headers, but every row still starts like "Participant 42".
    for (index, row), (_, below) in pairwise(filled):
        if sum(map(bool, row)) > 4 and _MOODLE_IDENTIFIER.fullmatch(below[0].strip()):
            return "Moodle", index
    return None


def _grade_column(header: list[str], platform: str, wanted: str | None) -> int:
    if wanted is not None:
        titles = [{name, re.sub(r"\s*\(\d+\)$", "", name)} for name in header]
        chosen = [i for i, own in enumerate(titles) if wanted.lower() in map(str.lower, own)]
        if not chosen:
            raise GraderError(unknown("column", wanted, header))
    elif platform == "Canvas":
        chosen = [i for i, name in enumerate(header) if _CANVAS_ASSIGNMENT.fullmatch(name)]
    else:
        chosen = [i for i, name in enumerate(header) if name.lower() == "grade"]
    if len(chosen) != 1:
        names = "; ".join([header[index] for index in chosen] or header)
        raise GraderError(f"say with --column which of these takes the grade: {names}")
    return chosen[0]


def _canvas_students(header: list[str], body: list[list[str]], column: int) -> Iterator[Student]:
    name, id = header.index("student"), header.index("id")
    # Above the students come rows without ids. One of them, perhaps translated, has the points.
    preamble = takewhile(lambda row: not _aliases(header, row), body)
    totals = [row for row in preamble if _cell(row, name) or re.search(r"\d", _cell(row, column))]
    maximum = _points(_cell(totals[-1], column), "Points Possible") if totals else None
    for row in body:
        if keys := _aliases(header, row):
            # A spreadsheet may have turned 1001 into 1001.0.
            own_id = re.sub(r"[.,]0+$", "", _cell(row, id))
            yield Student(row, own_id, _cell(row, name), "", keys, maximum)


def _moodle_students(header: list[str], body: list[list[str]], column: int) -> Iterator[Student]:
    translated = "identifier" not in header

    def place(title: str, usual: int | None = None) -> int | None:
        return header.index(title) if title in header else usual if translated else None

    most = place("maximum grade", column + 1)
    if most is None:
        raise GraderError("there is no column Maximum Grade to scale the scores to")
    for row in body:
        if identifier := _MOODLE_IDENTIFIER.fullmatch(_cell(row, place("identifier", 0))):
            name, group = _cell(row, place("full name", 1)), _cell(row, place("group"))
            maximum = _points(_cell(row, most), f"the maximum grade of {identifier[0]}")
            yield Student(row, identifier[1], name, group, _aliases(header, row), maximum)


def _aliases(header: list[str], row: list[str]) -> list[str]:
    cells = (_cell(row, header.index(title)) for title in _ALIASES if title in header)
    return [alias for cell in cells if cell for alias in (cell, cell.partition("@")[0])]


def _tidy(cell: str) -> str:
    return " ".join(cell.split())


def _cell(row: list[str], index: int | None) -> str:
    return _tidy(row[index]) if index is not None and index < len(row) else ""


def _points(text: str, what: str) -> float:
    if re.fullmatch(r"[1-9]([.,]\d+)?E\+?0?\d", text):
        return float(text.replace(",", "."))
    # The last mark is the decimal one, as Canvas reads it. But 1,000 could mean either.
    found = re.fullmatch(r"(\d+(?:[.,]\d{3})*?)(?:[.,](\d{1,2}|\d{4,}))?", text)
    ambiguous = re.fullmatch(r"\d{1,3}[.,]\d{3}", text)
    if not found or ambiguous or not re.search("[1-9]", text):
        raise GraderError(f"{what} is {text!r}; write a number above 0, such as 10 or 7.50")
    return float(f"{re.sub('[.,]', '', found[1])}.{found[2] or 0}")
