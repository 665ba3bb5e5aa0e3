"""Puts the marks that were typed on a marking page into adjustments.csv."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from softgrade.base.errors import GraderError
from softgrade.base.storage import write_atomically
from softgrade.classes.adjustments import (
    COLUMNS,
    Adjustments,
    adjustments_in,
    column_key,
    comment_column,
)
from softgrade.classes.people import People, Person
from softgrade.classes.spreadsheet import (
    Sheet,
    as_text,
    cell,
    from_text,
    read_sheet,
    with_column,
)
from softgrade.grading.config import Config


def with_marks(
    adjustments: Adjustments, target: Path, files: Sequence[Path], people: People, config: Config
) -> Adjustments:
    """Rewrites the marks and comments that `files` have. All else in the file stays as it is."""
    sheet = adjustments.sheet._replace(rows=[list(row) for row in adjustments.sheet.rows])
    student = _place_of("student", sheet)
    rows_of: dict[Person, list[list[str]]] = {}
    for row in (row for row in sheet.rows[sheet.start + 1 :] if cell(row, student)):
        rows_of.setdefault(people.find(cell(row, student), alone=True), []).append(row)
    for name, title, text in (mark for file in files for mark in _marks_in(file, people, config)):
        rows, place = rows_of.setdefault(people.find(name, alone=True), []), _place_of(title, sheet)
        if not rows:
            rows.append([""] * student + [name])
            sheet.rows.append(rows[0])
        filled = [row for row in rows if cell(row, place)]
        for row in filled or rows[:1]:
            row += [""] * (len(sheet.header) - len(row))
            row[place] = as_text(from_text(text))
    merged = adjustments_in(sheet, target, people, config)
    write_atomically(target, sheet.to_bytes())
    return merged


def _marks_in(file: Path, people: People, config: Config) -> Iterator[tuple[str, str, str]]:
    """Yields a student, a column's title and its text, for each cell."""
    parts = list(dict(config.manual))
    known = {column_key(title): title for title in (*parts, *map(comment_column, parts))}
    try:
        sheet = read_sheet(file, with_column("student"), "its first row has no column student")
    except (GraderError, OSError) as error:
        raise GraderError(f"{file}: {getattr(error, 'strerror', error)}") from None
    columns = list(map(column_key, sheet.header))
    if known.keys().isdisjoint(columns) or {*columns} & {*COLUMNS} != {"student"}:
        raise GraderError(f"{file} may decide only {', '.join(known.values()) or '[manual] parts'}")
    adjustments_in(sheet, file, people, config)  # A bad row is named as one of this file.
    for row in sheet.rows[sheet.start + 1 :]:
        if name := cell(row, columns.index("student")):
            for place, column in enumerate(columns):
                if column in known:
                    yield name, known[column], cell(row, place)


def _place_of(title: str, sheet: Sheet) -> int:
    """Returns the number of a column, after adding it if the sheet lacks it."""
    with suppress(ValueError):
        return list(map(column_key, sheet.header)).index(column_key(title))
    sheet.rows[sheet.start].append(title)
    return len(sheet.header) - 1
