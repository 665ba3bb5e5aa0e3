"""Reads a Canvas gradebook or a Moodle worksheet, and makes the upload from it."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise, takewhile
from pathlib import Path

from softgrade.base.errors import GraderError
from softgrade.base.text import digest_of, printable_name, unknown
from softgrade.classes.intake.download import CANVAS, MOODLE
from softgrade.classes.intake.spreadsheet import Rows, Sheet, cell, number_in, read_sheet, whole

EXCUSED = "EX"

_CANVAS_ASSIGNMENT = re.compile(r".*\(\d+\)")
_MOODLE_IDENTIFIER = re.compile(r"\D+(\d+)")
_ALIASES = ("id", "sis user id", "sis login id", "email address", "username", "id number")
_IDENTIFYING = {
    "student",
    "lastname",
    "firstname",
    "integration id",
    "root account",
    "section",
    *_ALIASES,
}
_COMMENTS = re.compile(r"feedback|.*(comment|kommentar)")
# The digest shows whether a person has written into it.
_OUR_COMMENT = re.compile(r"(?s)<p>Checked by softgrade(?: \((\w+)\))?</p>\s*<pre>(.*?)</pre>")
_MARK_LENGTH = 6
_MOODLE_ORDER = (
    "In Moodle, import upload.csv first and feedback.zip after it. "
    "In the other order, Moodle skips the grades."
)
_NEITHER = (
    "this is neither a Canvas gradebook (with the columns Student and ID) "
    "nor a Moodle grading worksheet (with Identifier and Grade)"
)


@dataclass(eq=False)
class Student:
    """A student is one row of the roster."""

    cells: list[str]
    id: str
    name: str  # Empty under blind marking.
    aliases: list[str]  # Whatever else a plain folder's entry might be named after.
    maximum: float | None
    grade: str  # As it was downloaded.
    groups: tuple[str, ...] = ()  # Where the headers are translated, any cell may be the group.
    status: str = ""
    platform: str = CANVAS
    decimals: int = 2  # To which the platform rounds a grade.

    def shows(self, grade: float) -> bool:
        """Returns whether the roster has this grade, as the platform would round it."""
        value = number_in(self.grade)
        return value is not None and abs(grade - value) <= 0.5 * 10**-self.decimals + 0.001

    def has(self, text: str) -> bool:
        """Returns whether the roster's grade is the one that a person has written as `text`."""
        value = number_in(text)
        return text.upper() == self.grade.upper() if value is None else self.shows(value)

    @property
    def label(self) -> str:
        """Returns the student's name and id, safe to show."""
        return printable_name(f"{self.name} ({self.id})" if self.name else self.id)

    @property
    def handles(self) -> list[str]:
        """Returns whatever picks this student out: an id, a login, or the full name either way
        round.
        """
        last, _, first = self.name.partition(", ")
        names = [self.name, f"{first} {last}".strip(), f"{last} {first}".strip()]
        return [*dict.fromkeys(filter(None, [self.id, self.cells[0], *self.aliases, *names]))]

    @property
    def has_grade(self) -> bool:
        """Returns whether the roster holds a grade.

        Canvas writes N/A for a student who is not assigned the work, and Moodle a dash.
        """
        return self.grade.upper() not in ("", "-", "N/A")

    def scaled(self, share: float, max_score: float) -> float:
        """Turns a share of the marks into points, out of the roster's maximum if it has one."""
        return round(share * (max_score if self.maximum is None else self.maximum), 2)


@dataclass
class Roster:
    """A roster is a platform's sheet of students, and the column that takes the grades."""

    platform: str
    sheet: Sheet
    students: list[Student]
    column: int
    decimal_mark: str
    _graded: set[Student] = field(default_factory=set)

    @property
    def order(self) -> str:
        """Returns advice on the order in which to upload, where that matters."""
        return _MOODLE_ORDER if self.platform == MOODLE else ""

    def set_grade(self, student: Student, grade: str) -> None:
        """Enters a student's grade.

        Moodle has no grade for the excused, so there it stays empty.
        """
        self._graded |= {student} if grade else set()
        is_unknown = grade == EXCUSED and self.platform != CANVAS
        self._set(student, self.column, "" if is_unknown else grade.replace(".", self.decimal_mark))

    def set_comment(self, student: Student, feedback: str) -> None:
        """Puts ours in, or with no `feedback` takes it out. All that a person wrote stays."""
        titles = enumerate(self.sheet.header if self.platform == MOODLE else ())
        for index in [
            i for i, title in titles if i > self.column and _COMMENTS.match(title.lower())
        ][-1:]:
            old = "".join(student.cells[index : index + 1])
            if not old.strip() or _OUR_COMMENT.search(old):
                heading = f"<p>Checked by softgrade ({digest_of(feedback, _MARK_LENGTH)})</p>"
                ours = f"{heading}<pre>{html.escape(feedback)}</pre>" if feedback else ""
                self._set(student, index, ours + _OUR_COMMENT.sub(_if_edited, old.strip()))

    def _set(self, student: Student, column: int, text: str) -> None:
        student.cells.extend([""] * (len(self.sheet.header) - len(student.cells)))
        student.cells[column] = text

    def upload(self) -> bytes:
        """Returns the file to import.

        Canvas takes every cell that differs for a change, and gives it to the student's whole
        group. So other assignments are left out, and so is each row that was given no new grade.
        """
        sheet = self.sheet
        if self.platform == MOODLE:
            return sheet.to_bytes()
        titles = enumerate(map(str.lower, sheet.header))
        kept = [i for i, title in titles if i == self.column or title in _IDENTIFYING]
        left_out = {id(student.cells) for student in self.students if student not in self._graded}
        rows = (row for row in sheet.rows if id(row) not in left_out)
        return sheet._replace(rows=[[row[i] for i in kept if row[i:]] for row in rows]).to_bytes()


def _if_edited(comment: re.Match[str]) -> str:
    unedited = digest_of(html.unescape(comment[2]), _MARK_LENGTH)
    return "" if comment[1] in (None, unedited) else comment[0]


def read_roster(path: Path, wanted: str | None) -> Roster:
    """Reads a Canvas gradebook or a Moodle worksheet."""
    try:
        return _roster(read_sheet(path, _find_header, _NEITHER), wanted)
    except GraderError as error:
        raise GraderError(f"{path}: {error}") from None


def _roster(sheet: Sheet, wanted: str | None) -> Roster:
    platform = CANVAS if _is_canvas(sheet.header) else MOODLE
    body = [row for row in sheet.rows[sheet.start + 1 :] if any(map(str.strip, row))]
    column = _grade_column(sheet.header, platform, wanted)
    read_students = _canvas_students if platform == CANVAS else _moodle_students
    students = list(read_students([name.lower() for name in sheet.header], body, column))
    if not students:
        raise GraderError("there are no students below the header")
    figures = (text.strip() for row in body for text in row[column : column + 2])
    decimals = r"\d+,\d{1,2}" if platform == CANVAS else r"\d+,\d+"
    commas = any(re.fullmatch(decimals, figure) for figure in figures)
    return Roster(platform, sheet, students, column, "," if commas else ".")


def _is_canvas(row: list[str]) -> bool:
    names = {text.strip().lower() for text in row}
    return names >= {"student", "id"} or names >= {"lastname", "firstname", "id"}


def _find_header(rows: Rows) -> int | None:
    filled = [(index, row) for index, row in enumerate(rows) if any(row)]
    for index, row in filled:
        if _is_canvas(row) or {text.strip().lower() for text in row} >= {"identifier", "grade"}:
            return index
    # Moodle translates its headers, but every row still starts like "Participant 42".
    for (index, row), (_, below) in pairwise(filled):
        if sum(map(bool, row)) > 4 and _MOODLE_IDENTIFIER.fullmatch(below[0].strip()):
            return index
    return None


def _grade_column(header: list[str], platform: str, wanted: str | None) -> int:
    if wanted is not None:
        titles = [{name, re.sub(r"\s*\(\d+\)$", "", name)} for name in header]
        chosen = [
            i for i, spellings in enumerate(titles) if wanted.lower() in map(str.lower, spellings)
        ]
        if not chosen:
            raise GraderError(unknown("column", wanted, header))
    elif platform == CANVAS:
        chosen = [i for i, name in enumerate(header) if _CANVAS_ASSIGNMENT.fullmatch(name)]
    else:
        chosen = [i for i, name in enumerate(header) if name.lower() == "grade"]
    if len(chosen) != 1:
        names = "; ".join([header[index] for index in chosen] or header)
        raise GraderError(f"say with --column which of these takes the grade: {names}")
    return chosen[0]


def _canvas_students(header: list[str], body: Rows, column: int) -> Iterator[Student]:
    names = [
        header.index(title) for title in ("student", "lastname", "firstname") if title in header
    ]
    # Above the students come rows without ids. One of them, perhaps translated, has the points.
    preamble = takewhile(lambda row: not _aliases(header, row), body)
    totals = [row for row in preamble if cell(row, names[0]) or re.search(r"\d", cell(row, column))]
    maximum = _points(cell(totals[-1], column), "Points Possible") if totals else None
    for row in body:
        if keys := _aliases(header, row):
            id, name = whole(cell(row, header.index("id"))), ", ".join(cell(row, i) for i in names)
            yield Student(row, id, name, keys, maximum, cell(row, column))


def _moodle_students(header: list[str], body: Rows, column: int) -> Iterator[Student]:
    is_translated = "identifier" not in header

    def under(row: list[str], title: str, usual: slice) -> list[str]:
        found = [header.index(title)] if title in header else []
        return [cell(row, i) for i in found or (range(len(header))[usual] if is_translated else ())]

    if not (is_translated or "maximum grade" in header):
        raise GraderError("there is no column Maximum Grade to scale the scores to")
    # Moodle exports at the item's own number of decimals.
    fractions = (re.search(r"[.,](\d+)$", cell(row, column)) for row in body)
    decimals = min(2, max((len(found[1]) for found in fractions if found), default=0))
    for row in body:
        if identifier := _MOODLE_IDENTIFIER.fullmatch("".join(under(row, "identifier", slice(1)))):
            most = "".join(under(row, "maximum grade", slice(column + 1, column + 2)))
            yield Student(
                row,
                identifier[1],
                "".join(under(row, "full name", slice(1, 2))),
                _aliases(header, row),
                # Moodle never groups thousands, so its 100.000 is 100.
                number_in(most) or _points(most, f"the maximum grade of {identifier[0]}"),
                cell(row, column),
                tuple(under(row, "group", slice(2, column))),
                " ".join(under(row, "status", slice(2, column))),
                MOODLE,
                decimals,
            )


def _aliases(header: list[str], row: list[str]) -> list[str]:
    texts = (whole(cell(row, header.index(title))) for title in _ALIASES if title in header)
    return [alias for text in texts if text for alias in (text, text.partition("@")[0])]


def _points(text: str, what: str) -> float:
    if re.fullmatch(r"[1-9]([.,]\d+)?E\+?0?\d", text):
        return float(text.replace(",", "."))
    # The last mark is the decimal one, as Canvas reads it. But 1,000 could mean either.
    found = re.fullmatch(r"(\d+(?:[.,]\d{3})*?)(?:[.,](\d{1,2}|\d{4,}))?", text)
    ambiguous = re.fullmatch(r"\d{1,3}[.,]\d{3}", text)
    if not found or ambiguous or not re.search("[1-9]", text):
        raise GraderError(f"{what} is {text!r}; write a number above 0, such as 10 or 7.50")
    return float(f"{re.sub('[.,]', '', found[1])}.{found[2] or 0}")
