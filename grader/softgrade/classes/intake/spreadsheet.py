"""Reads CSV files as spreadsheets save them, and writes ones that are safe to open."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from softgrade.base.errors import GraderError

MAX_BYTES = 20_000_000
_HEADER_WITHIN = 20  # Rows. A spreadsheet may put a title or blank rows above it.
_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")  # With their full-width forms.
_NOT_UTF8 = 'this is not UTF-8 text; save it as "CSV UTF-8"'

OPEN_QUOTE = "a quote is opened and not closed, so the rows below it would be lost"
Rows = list[list[str]]


class BadRow(GraderError):
    """One row of a file cannot be read. The message starts with its number."""


class Sheet(NamedTuple):
    """A sheet is a CSV file's rows, and how it was saved, so that it is written back alike."""

    rows: Rows
    start: int = 0  # The header's row.
    delimiter: str = ","
    newline: str = "\r\n"
    encoding: str = "utf-8"

    @property
    def header(self) -> list[str]:
        """Returns the names of the columns."""
        return list(map(tidy, self.rows[self.start]))

    def to_bytes(self) -> bytes:
        """Encodes the sheet with the delimiter, line ends and encoding that it came with."""
        text = io.StringIO()
        csv.writer(text, delimiter=self.delimiter, lineterminator=self.newline).writerows(self.rows)
        return text.getvalue().encode(self.encoding)


def read_sheet(path: Path, find_header: Callable[[Rows], int | None], expected: str) -> Sheet:
    """Reads it. The delimiter is the one with which `find_header` finds something."""
    if path.stat().st_size > MAX_BYTES:
        raise GraderError(f"the file is over the limit of {MAX_BYTES:,} bytes")
    content = path.read_bytes()
    try:
        text = content.decode("utf-8-sig")
        if "\0" in text:
            raise GraderError(_NOT_UTF8)
        for delimiter in ",;\t":
            rows = list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))
            if (start := find_header(rows[:_HEADER_WITHIN])) is not None:
                _require_closed_quotes(text, delimiter, rows)
                encoding = "utf-8-sig" if content.startswith(b"\xef\xbb\xbf") else "utf-8"
                return Sheet(rows, start, delimiter, "\r\n" if "\r\n" in text else "\n", encoding)
    except UnicodeDecodeError:
        raise GraderError(_NOT_UTF8) from None
    except csv.Error as error:
        raise GraderError(str(error)) from None
    raise GraderError(expected)


def _require_closed_quotes(text: str, delimiter: str, rows: Rows) -> None:
    """Refuses a quote that is left open, which would swallow the rows below it."""
    read = 0
    try:
        for _ in csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True):
            read += 1
    except csv.Error:
        spans = (
            n for n, row in enumerate(rows, 1) if n > read and re.search("[\r\n]", "".join(row))
        )
        for number in spans:
            raise BadRow(f"row {number}: {OPEN_QUOTE}") from None


def with_column(name: str) -> Callable[[Rows], int | None]:
    """Returns a function that finds the first row with a column of this name."""

    def find(rows: Rows) -> int | None:
        return next(
            (i for i, row in enumerate(rows) if name in map(str.lower, map(tidy, row))), None
        )

    return find


def tidy(text: str) -> str:
    """Trims a cell's text, and makes each run of white space one space."""
    return " ".join(text.split())


def paragraphs(text: str) -> str:
    """Tidies each line of a cell that holds prose, and keeps the line breaks."""
    return "\n".join(map(tidy, text.strip().splitlines()))


def cell(row: Sequence[str], index: int | None) -> str:
    """Returns a cell's text, which is empty if the row has no such column."""
    return tidy(row[index]) if index is not None and index < len(row) else ""


def whole(id: str) -> str:
    """Returns an id without decimals, since a spreadsheet may have turned 1001 into 1001.0."""
    return re.sub(r"^(\d+)[.,]0+$", r"\1", id)


def number_in(text: str) -> float | None:
    """Reads a cell as a number, with a decimal point or comma, or returns None."""
    return (
        float(text.replace(",", ".")) if re.fullmatch(r"\d*[.,]?\d+([Ee]\+?\d\d?)?", text) else None
    )


def as_text(text: str) -> str:
    """Escapes a cell so that it is never a formula, even to a spreadsheet that splits it at
    semicolons.
    """
    parts = text.split(";")
    return ";".join(f"'{p}" if p.lstrip(' "').startswith(_FORMULA_STARTS) else p for p in parts)


def from_text(text: str) -> str:
    """Undoes `as_text`."""
    parts = text.split(";")
    return ";".join(
        part[1:] if part[:1] == "'" and as_text(part[1:]) == part else part for part in parts
    )


def table(columns: Iterable[str], rows: Iterable[Iterable[str]]) -> bytes:
    """Returns a CSV file in which every cell is safe to open in a spreadsheet."""
    return Sheet([[*map(as_text, row)] for row in (columns, *rows)]).to_bytes()
