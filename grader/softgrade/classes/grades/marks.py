"""Puts the marks that were typed on a marking page into adjustments.csv.

A file holds edits, and not a whole column. Each edit is entered once, and only over the value that
its marker saw, so that no file undoes what someone else has decided since.
"""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from softgrade.base.errors import GraderError
from softgrade.base.storage import read_json, write_atomically
from softgrade.base.text import count, digest_of, printable_name
from softgrade.classes.grades.adjustments import (
    COLUMNS,
    Adjustment,
    Adjustments,
    adjustments_in,
    column_key,
    comment_column,
)
from softgrade.classes.intake.people import People, Person
from softgrade.classes.intake.spreadsheet import (
    Sheet,
    as_text,
    cell,
    from_text,
    number_in,
    paragraphs,
    read_sheet,
    with_column,
)
from softgrade.classes.running.folder import ADJUSTMENTS, ENTERED_MARKS
from softgrade.grading.config import Config
from softgrade.reports.wording import number

_MOST_CONFLICTS = 10
# The last revision of each draft that was entered, with its text.
Entered = dict[str, tuple[int, str]]


class Edit(NamedTuple):
    """An edit is one marker's change to one cell of adjustments.csv."""

    person: Person
    name: str  # The student, as the file names them.
    column: str
    text: str
    seen: str  # What the marker's page showed in that cell.
    draft: str  # The same for all that one browser types into the cell, before it is entered.
    revision: int
    place: str


class EnteredMarks(NamedTuple):
    """These are the decisions with the new marks in them, and what to tell the instructor."""

    adjustments: Adjustments
    notes: list[str]


def edit_columns(title: str) -> list[str]:
    """Returns the columns in which a marking page reports an edit of the column `title`."""
    return [title, f"{title} (was)", f"{title} (edit)"]


def enter_marks(
    adjustments: Adjustments, folder: Path, files: Sequence[Path], people: People, config: Config
) -> EnteredMarks:
    """Writes the files' edits into adjustments.csv, or nothing if two decisions conflict."""
    entered, accepted = read_entered(folder), dict[tuple[Person, str], Edit]()
    conflicts, overruled = [], []
    for edit in (edit for file in files for edit in _edits_in(file, people, config)):
        rival = accepted.get((edit.person, edit.column))
        decided = adjustments.by_person.get(edit.person, Adjustment())
        current = rival.text if rival else _cells_of(decided).get(edit.column, "")
        key = f"{edit.person.name} {edit.column} {edit.draft}"
        revision, last_text = entered.get(key, (-1, edit.seen))
        if edit.revision < revision:
            continue
        if (edit.revision, edit.text) == (revision, last_text):
            overruled += [edit] if edit.text != current else []
        elif current in (edit.text, edit.seen, last_text):
            entered[key], accepted[edit.person, edit.column] = (edit.revision, edit.text), edit
        else:
            conflicts.append(_conflict(edit, current, rival.place if rival else ADJUSTMENTS))
    if conflicts:
        raise GraderError(
            f"{count(len(conflicts), 'mark')} would undo another decision, so none was entered:\n"
            + "".join(f"  {conflict}\n" for conflict in conflicts[:_MOST_CONFLICTS])
            + "Make the two agree, or delete the row that should not count, and run again"
        )
    sheet = _edited(adjustments.sheet, list(accepted.values()), people)
    merged = adjustments_in(sheet, folder / ADJUSTMENTS, people, config)
    write_atomically(folder / ADJUSTMENTS, sheet.to_bytes())
    write_atomically(folder / ENTERED_MARKS, json.dumps(entered).encode())
    notes = [
        f"{edit.place} was entered by an earlier run, and {ADJUSTMENTS} has another {edit.column} "
        f"for {printable_name(edit.name)} now, which stays"
        for edit in overruled[:_MOST_CONFLICTS]
    ]
    return EnteredMarks(merged, notes)


def read_entered(folder: Path) -> Entered:
    """Returns the edits that earlier runs have entered."""
    path = folder / ENTERED_MARKS
    try:
        return msgspec.convert(read_json(path), Entered) if path.exists() else {}
    except (ValueError, RecursionError):
        raise GraderError(f"{path} is damaged; restore it, or delete it") from None


def entered_edits(folder: Path) -> list[str]:
    """Returns the ids that the pages gave those edits, so that a browser can forget them."""
    pairs = ((key.rpartition(" ")[2], last[0]) for key, last in read_entered(folder).items())
    return [f"{draft}-{revision}" for draft, revision in pairs if revision]


def _cells_of(adjustment: Adjustment) -> dict[str, str]:
    marks = {part: number(points) for part, points in adjustment.manual}
    return marks | {comment_column(part): text for part, text in adjustment.comments}


def _conflict(edit: Edit, current: str, rival: str) -> str:
    ours, theirs = (repr(printable_name(text)) for text in (edit.text, current))
    who = printable_name(edit.name)
    return f"{edit.column} of {who}: {ours} in {edit.place}, but {theirs} in {rival}"


def _edits_in(file: Path, people: People, config: Config) -> Iterator[Edit]:
    """Yields a file's edits. A cell that is empty is none, unless the page says it was cleared."""
    parts = list(dict(config.manual))
    titles = [*parts, *map(comment_column, parts)]
    try:
        sheet = read_sheet(file, with_column("student"), "its first row has no column student")
    except (GraderError, OSError) as error:
        raise GraderError(f"{file}: {getattr(error, 'strerror', error)}") from None
    columns = list(map(column_key, sheet.header))
    if {*columns}.isdisjoint(map(column_key, titles)) or {*columns} & {*COLUMNS} != {"student"}:
        raise GraderError(f"{file} may decide only {', '.join(titles) or '[manual] parts'}")
    adjustments_in(sheet, file, people, config)  # A bad row is named as one of this file.
    for line, row in enumerate(sheet.rows[sheet.start + 1 :], start=sheet.start + 2):
        cells, name = dict(zip(columns, row)), cell(row, columns.index("student"))
        for title in titles if name else ():
            *texts, id = (cells.get(column_key(column), "") for column in edit_columns(title))
            text, seen = (_as_compared(text, is_a_mark=title in parts) for text in texts)
            from_a_page = re.fullmatch(r"([a-z]\w*)-(\d{1,15})", id.strip())
            if from_a_page or text:
                # What was written by hand is a draft of its own, which no other text revises.
                draft, revision = from_a_page.groups() if from_a_page else (digest_of(text, 12), 0)
                person, place = people.find(name, alone=True), f"{file}, row {line}"
                yield Edit(person, name, title, text, seen, draft, int(revision), place)


def _as_compared(text: str, is_a_mark: bool) -> str:
    points = number_in(text.strip()) if is_a_mark else None
    return from_text(paragraphs(text)) if points is None else number(points)


def _edited(sheet: Sheet, edits: Sequence[Edit], people: People) -> Sheet:
    """Returns the sheet with the edits made. All else in it stays as it is."""
    sheet = sheet._replace(rows=[list(row) for row in sheet.rows])
    student = _place_of("student", sheet)
    rows_of: dict[Person, list[list[str]]] = {}
    for row in (row for row in sheet.rows[sheet.start + 1 :] if cell(row, student)):
        rows_of.setdefault(people.find(cell(row, student), alone=True), []).append(row)
    for edit in edits:
        rows, place = rows_of.setdefault(edit.person, []), _place_of(edit.column, sheet)
        if not rows:
            rows.append([""] * student + [edit.name])
            sheet.rows.append(rows[0])
        filled = [row for row in rows if cell(row, place)]
        for row in filled or rows[:1]:
            row += [""] * (len(sheet.header) - len(row))
            row[place] = as_text(edit.text)
    return sheet


def _place_of(title: str, sheet: Sheet) -> int:
    """Returns the number of a column, after adding it if the sheet lacks it."""
    with suppress(ValueError):
        return list(map(column_key, sheet.header)).index(column_key(title))
    sheet.rows[sheet.start].append(title)
    return len(sheet.header) - 1
