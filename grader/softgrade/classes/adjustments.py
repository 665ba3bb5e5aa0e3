"""adjustments.csv: the instructor's decisions, which every run applies and none overwrites."""

import math
from collections.abc import Iterator
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple

from softgrade.base.errors import GraderError
from softgrade.base.text import printable_name, unknown
from softgrade.classes.people import People, Person
from softgrade.classes.roster import EXCUSED
from softgrade.classes.spreadsheet import Sheet, as_text, cell, number_in, read_sheet, with_column

COLUMNS = ["student", "score", "file", "same_as", "days_late", "reason"]
_MOST_DAYS = 10_000
_MOST_COMPLAINTS = 10


class Adjustment(NamedTuple):
    score: float | None = None
    is_excused: bool = False
    file: str = ""
    same_as: Person | None = None
    days_late: int | None = None
    reason: str = ""


class Adjustments(NamedTuple):
    by_person: dict[Person, Adjustment]
    sheet: Sheet

    def line(self, **cells: str) -> str:
        """For this very file. If it lacks a column, the header that it would need comes first."""
        own = _columns(self.sheet)
        header = [*own, *(name for name in cells if name not in own)]
        rows = [header] * (header != own) + [[as_text(cells.get(name, "")) for name in header]]
        return Sheet(rows, delimiter=self.sheet.delimiter, newline="\n").to_bytes().decode().strip()


def read_adjustments(path: Path, people: People, max_score: float) -> Adjustments:
    blank = Sheet([COLUMNS])
    with suppress(FileExistsError), path.open("xb") as file:
        file.write(blank.to_bytes())
    try:
        expected = f"its first row has to name the columns, as in {','.join(COLUMNS)}"
        is_empty = path.stat().st_size < 9 and not path.read_bytes().strip(b"\xef\xbb\xbf \r\n")
        sheet = blank if is_empty else read_sheet(path, with_column("student"), expected)
        _require_columns(_columns(sheet))
    except GraderError as error:
        raise GraderError(f"{path}: {error}") from None
    found: dict[Person, Adjustment] = {}
    complaints = []
    for number, row in enumerate(sheet.rows[sheet.start + 1 :], start=sheet.start + 2):
        try:
            if any(map(str.strip, row)):
                _add(found, _cells(sheet, row), people, max_score)
        except GraderError as error:
            complaints.append(f"{path}, row {number}: {error}")
    complaints += (f"{path}: {each}" for each in _dead_ends(found))
    if complaints:
        raise GraderError("\n".join(complaints[:_MOST_COMPLAINTS]))
    return Adjustments(found, sheet)


def _columns(sheet: Sheet) -> list[str]:
    return [title.lower().replace(" ", "_").replace("-", "_") for title in sheet.header]


def _require_columns(columns: list[str]) -> None:
    """Other columns are passed over, but a misspelled one would be a lost decision."""
    for name in columns:
        if name in COLUMNS and columns.count(name) > 1:
            raise GraderError(f"there are two columns {name}")
        if name not in COLUMNS and (
            name in ("grade", "points", "late") or get_close_matches(name, COLUMNS, 1, 0.75)
        ):
            raise GraderError(unknown("column", name, COLUMNS))


def _cells(sheet: Sheet, row: list[str]) -> dict[str, str]:
    if any(map(str.strip, row[len(sheet.header) :])):
        raise GraderError(
            f"it has more cells than the header; put quotes around text with {sheet.delimiter!r}"
        )
    return {name: text for i, name in enumerate(_columns(sheet)) if (text := cell(row, i))}


def _add(
    found: dict[Person, Adjustment], cells: dict[str, str], people: People, most: float
) -> None:
    if "student" not in cells:
        raise GraderError("it names no student")
    person = people.find(cells["student"], alone=True)
    given: dict[str, Any] = {name: cells[name] for name in ("file", "reason") if name in cells}
    if cells.get("score", "").upper() == EXCUSED:
        given["is_excused"] = True
    elif "score" in cells:
        given["score"] = _number(cells, "score", most, f", or {EXCUSED}")
    if "days_late" in cells:
        given["days_late"] = math.ceil(_number(cells, "days_late", _MOST_DAYS))
    if "same_as" in cells:
        given["same_as"] = people.find(cells["same_as"])
    if "file" in given and not (person.submission and person.submission.name == person.name):
        raise GraderError(f"a file is chosen for a submission, and {cells['student']!r} names none")
    old = found.get(person, Adjustment())
    if "reason" in given:
        given["reason"] = "; ".join(dict.fromkeys(filter(None, [old.reason, given["reason"]])))
    new = found[person] = old._replace(**given)
    clashes = [
        k
        for k, v in given.items()
        if k != "reason" and getattr(old, k) not in (None, "", v) and k != "is_excused"
    ]
    if clashes or (new.is_excused and new.score is not None):
        raise GraderError(
            f"an earlier row gives {cells['student']!r} another {(clashes or ['score'])[0]}"
        )


def _number(cells: dict[str, str], name: str, most: float, otherwise: str = "") -> float:
    if (value := number_in(cells[name])) is None or value > most:
        raise GraderError(
            f"{name} must be a number from 0 to {most:g}{otherwise}, not {cells[name]!r}"
        )
    return value


def _dead_ends(found: dict[Person, Adjustment]) -> Iterator[str]:
    for start in found:
        seen = [start]
        while (partner := found.get(seen[-1], Adjustment()).same_as) and partner not in seen:
            seen.append(partner)
        if partner:
            yield f"same_as leads from {printable_name(start.name)} in a circle"
        elif seen[1:] and not seen[-1].submission:
            yield (
                f"{printable_name(start.name)} is the same_as "
                f"{printable_name(seen[-1].name)}, who handed nothing in"
            )
