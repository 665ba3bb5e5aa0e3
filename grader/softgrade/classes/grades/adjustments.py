"""Reads adjustments.csv, whose decisions every run applies and none overwrites."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple

from softgrade.base.errors import GraderError
from softgrade.base.text import printable_name, unknown
from softgrade.classes.intake.people import People, Person
from softgrade.classes.intake.roster import EXCUSED
from softgrade.classes.intake.spreadsheet import (
    OPEN_QUOTE,
    BadRow,
    Sheet,
    as_text,
    cell,
    from_text,
    number_in,
    paragraphs,
    read_sheet,
    tidy,
    with_column,
)
from softgrade.grading.config import Config

_USUAL = ["student", "score", "file", "same_as", "days_late", "reason", "add", "rename", "accept"]
COLUMNS = [*_USUAL, "checks", "credit", "keep_grade", "replace_grade"]
TO_FILL_IN = "REASON"  # In a line that is offered. If it is left so, nobody reads it.
LOOKED_AT = "looked at"  # As a reason, it settles a flag and is not shown.
_MOST_DAYS = 10_000
_MOST_COMPLAINTS = 10


class Credit(NamedTuple):
    """A credit is the least that one mistake earns on a question, for everyone who has made it."""

    question: str
    points: float
    reason: str = ""


class Adjustment(NamedTuple):
    """An adjustment is what the instructor has decided about one person."""

    score: float | None = None
    is_excused: bool = False
    file: str = ""
    same_as: Person | None = None
    days_late: int | None = None
    reason: str = ""
    add: float | None = None
    rename: tuple[tuple[str, str], ...] = ()  # The student's name, and the config's.
    manual: tuple[tuple[str, float], ...] = ()
    comments: tuple[tuple[str, str], ...] = ()  # On parts of [manual].
    accept: tuple[str, ...] = ()  # The questions on which this person's version is right too.
    keep_grade: str = ""  # A grade in the gradebook that stays,
    replace_grade: str = ""  # and one that softgrade's may replace.
    checks: float | None = None  # In the place of the points that the checks gave.
    credit: tuple[Credit, ...] = ()  # For everyone with this person's mistake.

    @property
    def is_decided(self) -> bool:
        """Returns whether it sets the score, or excuses the student."""
        return self.is_excused or self.score is not None

    @property
    def shown_reason(self) -> str:
        """Returns the reason as the student sees it, without what is only for the staff."""
        return "; ".join(p for p in self.reason.split("; ") if p.lower() != LOOKED_AT)


class Adjustments(NamedTuple):
    """The adjustments are each person's decisions, with the sheet that they were read from."""

    by_person: dict[Person, Adjustment]
    sheet: Sheet

    def offer(self, person: Person, cells: dict[str, str], config: Config) -> str:
        """Returns a line that decides something about a person, or nothing if it would contradict
        a row that is there.
        """
        made = self.by_person.get(person, Adjustment())
        if "score" in cells and (config.manual or made.add) and person.submission:
            # A final score would leave no room for the marks.
            cells = {("checks" if name == "score" else name): text for name, text in cells.items()}
        taken = {name for name, value in made._asdict().items() if value not in (None, "", ())}
        taken -= {"reason", "accept", "credit"}
        if made.is_decided:
            taken |= {"score", "checks", "add"}
        if made.manual or made.add or made.checks is not None:
            taken |= {"score"}
        return "" if taken & cells.keys() else self.line(cells)

    def line(self, cells: dict[str, str]) -> str:
        """Returns a row for the end of this very file, under a new header if it lacks a column."""
        present = list(map(column_key, self.sheet.header))
        given = {column_key(name): text for name, text in cells.items()}
        header = [*present, *(name for name in given if name not in present)]
        row = [as_text(given.get(name, "")) for name in header]
        rows = [row] if header == present else [header, row]
        return Sheet(rows, delimiter=self.sheet.delimiter, newline="\n").to_bytes().decode().strip()


def comment_column(part: str) -> str:
    """Returns the title of the column for comments on a part of [manual]."""
    return f"{part}_comment"


def read_adjustments(path: Path, people: People, config: Config) -> Adjustments:
    """Reads the decisions. If there is no such file yet, it writes one with only the header."""
    parts = list(dict(config.manual))
    blank = Sheet([[*_USUAL, *parts, *map(comment_column, parts), "checks", "credit"]])
    with suppress(FileExistsError), path.open("xb") as file:
        file.write(blank.to_bytes())
    try:
        expected = f"its first row has to name the columns, as in {','.join(blank.header)}"
        is_empty = path.stat().st_size < 9 and not path.read_bytes().strip(b"\xef\xbb\xbf \r\n")
        sheet = blank if is_empty else read_sheet(path, with_column("student"), expected)
        sheet = _under_one_header(sheet)
        known = dict.fromkeys(map(column_key, [*COLUMNS, *blank.header]))
        _require_columns(list(map(column_key, sheet.header)), list(known))
    except BadRow as error:
        raise GraderError(f"{path}, {error}") from None
    except GraderError as error:
        raise GraderError(f"{path}: {error}") from None
    return adjustments_in(sheet, path, people, config)


def _under_one_header(sheet: Sheet) -> Sheet:
    """Lets a later row name the columns anew, as a pasted line may. Every row keeps its number."""
    header = list(sheet.header)
    rows, columns = [*sheet.rows[: sheet.start], header], list(range(len(header)))
    place = list(map(column_key, header)).index("student")
    known = {*COLUMNS, *map(column_key, header)}
    for row in sheet.rows[sheet.start + 1 :]:
        titles = [column_key(title.strip()) for title in row]
        if titles[place : place + 1] == ["student"] and known.intersection(titles) != {"student"}:
            header += [title for title in titles if title not in map(column_key, header)]
            columns = list(map(list(map(column_key, header)).index, titles))
            row = []
        elif columns != list(range(len(columns))):
            cells = dict(zip(columns, row))
            row = [cells.get(at, "") for at in range(len(header))] + row[len(columns) :]
        rows.append(row)
    return sheet._replace(rows=rows)


def adjustments_in(sheet: Sheet, path: Path, people: People, config: Config) -> Adjustments:
    """Returns a sheet's decisions, or raises a `GraderError` that lists its bad rows."""
    found: dict[Person, Adjustment] = {}
    complaints = []
    for number, row in enumerate(sheet.rows[sheet.start + 1 :], start=sheet.start + 2):
        try:
            if any(map(str.strip, row)):
                _add(found, _cells(sheet, row, people, config), people, config)
        except GraderError as error:
            complaints.append(f"{path}, row {number}: {error}")
    for member, decided in found.items():
        found[member] = (
            _with_the_teams(decided, found[member.team]) if member.team in found else decided
        )
    complaints += (f"{path}: {dead_end}" for dead_end in _dead_ends(found))
    if complaints:
        raise GraderError("\n".join(complaints[:_MOST_COMPLAINTS]))
    return Adjustments(found, sheet)


def column_key(title: str) -> str:
    """Returns what a column goes by, however its title is spelt."""
    return title.lower().replace(" ", "_").replace("-", "_")


def _require_columns(columns: list[str], known: list[str]) -> None:
    """Other columns are passed over, but a misspelled one would be a lost decision."""
    for name in columns:
        if name in known and columns.count(name) > 1:
            raise GraderError(f"there are two columns {name}")
        is_near = name != "name" and get_close_matches(name, known, 1, 0.75)
        if name not in known and (name in ("grade", "points", "late") or is_near):
            raise GraderError(unknown("column", name, known))


def _cells(sheet: Sheet, row: list[str], people: People, config: Config) -> dict[str, str]:
    place = list(map(column_key, sheet.header)).index("student")
    # Two quotes that are left open close each other, around the rows between them.
    for line in (line for text in row for line in text.splitlines()[1:]):
        words = line.split(sheet.delimiter)
        if words[place + 1 :] and people.knows(words[place]) and words[place] != cell(row, place):
            raise GraderError(OPEN_QUOTE)
    if any(map(str.strip, row[len(sheet.header) :])):
        raise GraderError(
            f"it has more cells than the header; put quotes around text with {sheet.delimiter!r}"
        )
    prose = {"reason", *(column_key(comment_column(part)) for part, _ in config.manual)}
    return {
        column: paragraphs(text) if column in prose else tidy(text)
        for column, text in zip(map(column_key, sheet.header), row)
        if text.strip()
    }


def _with_the_teams(member: Adjustment, team: Adjustment) -> Adjustment:
    """Returns a member's decisions, with the team's wherever the member's row says nothing."""
    given = {name: value for name, value in member._asdict().items() if value not in (None, "", ())}
    if member.is_decided:
        team = team._replace(score=None, is_excused=False, add=None, manual=())
    return team._replace(**given)._replace(
        is_excused=member.is_excused or team.is_excused,
        reason="; ".join(dict.fromkeys(filter(None, [team.reason, member.reason]))),
        manual=tuple((dict(team.manual) | dict(member.manual)).items()),
        comments=tuple((dict(team.comments) | dict(member.comments)).items()),
        accept=(),
        credit=(),
    )


def _add(
    found: dict[Person, Adjustment], cells: dict[str, str], people: People, config: Config
) -> None:
    if "student" not in cells:
        raise GraderError("it names no student")
    person, given = people.find(cells["student"], alone=True), _values(cells, people, config)
    is_submitter = person.submission and person.submission.name == person.name
    for name in given.keys() & {"file", "rename", "accept", "credit"} if not is_submitter else ():
        raise GraderError(f"{name} is for a submission, and {cells['student']!r} names none")
    old = found.get(person, Adjustment())
    reason = "" if cells.get("reason") == TO_FILL_IN else cells.get("reason", "")
    credits = [Credit(id, points, reason) for id, points in given.pop("credit", ())]
    if credits and reason and given.keys() - {"accept"}:
        raise GraderError("everyone with that mistake would read this reason; give credit a row")
    for credit in credits:
        if any(c.question == credit.question and c.points != credit.points for c in old.credit):
            raise GraderError(f"an earlier row gives another credit on {credit.question}")
    reasons = dict.fromkeys(filter(None, [old.reason, "" if credits else reason]))
    manual = {
        n: _number(cells, column_key(n), most)
        for n, most in config.manual
        if column_key(n) in cells
    }
    titles = {part: column_key(comment_column(part)) for part, _ in config.manual}
    comments = {part: from_text(cells[title]) for part, title in titles.items() if title in cells}
    accept = tuple(sorted({*old.accept, *given.pop("accept", ())}))
    before = old._asdict() | dict(old.manual)
    for name, value in (given | manual).items():
        if name != "is_excused" and before.get(name) not in (None, "", (), value):
            raise GraderError(f"an earlier row gives {cells['student']!r} another {name}")
    marks = tuple((dict(old.manual) | manual).items())
    new = old._replace(**given, reason="; ".join(reasons), manual=marks, accept=accept)
    new = new._replace(credit=tuple(dict.fromkeys([*old.credit, *credits])))
    found[person] = new._replace(comments=tuple((dict(old.comments) | comments).items()))
    if new.is_excused and new.score is not None:
        raise GraderError(f"an earlier row gives {cells['student']!r} another score")
    if new.manual and new.score is not None:
        raise GraderError(
            f"{cells['student']!r} has both a final score and points for {new.manual[0][0]}; "
            "count those into the score and clear them, or clear the score"
        )
    if new.checks is not None and new.score is not None:
        raise GraderError(f"{cells['student']!r} has both a final score and one for the checks")
    if new.add and new.score is not None:
        raise GraderError(f"{cells['student']!r} has both a final score and points to add")


def _values(cells: dict[str, str], people: People, config: Config) -> dict[str, Any]:
    texts = cells.keys() & {"file", "keep_grade", "replace_grade"}
    given: dict[str, Any] = {name: cells[name] for name in texts}
    if cells.get("score", "").upper() == EXCUSED:
        given["is_excused"] = True
    elif "score" in cells:
        given["score"] = _number(cells, "score", config.max_total, f", or {EXCUSED}")
    if "checks" in cells:
        given["checks"] = _number(cells, "checks", config.max_score)
    if "credit" in cells:
        given["credit"] = _credits(cells["credit"], config)
    if "add" in cells:
        # A spreadsheet may guard the sign with an apostrophe, or set it as a true minus.
        sign, size = re.fullmatch("'?([-+\u2212]?) ?(.*)", cells["add"]).groups()  # type: ignore[union-attr]
        points = _number({"add": size}, "add", config.max_total, ", with a - to take points off")
        given["add"] = points if sign in ("", "+") else -points
    if "days_late" in cells:
        given["days_late"] = math.ceil(_number(cells, "days_late", _MOST_DAYS))
    if "same_as" in cells:
        partner = people.find(cells["same_as"])
        given["same_as"] = partner.team or partner
    if "rename" in cells:
        given["rename"] = _renames(cells["rename"], config.students_names)
    if "accept" in cells:
        given["accept"] = [
            _acceptable(id, config) for id in re.findall(r"[^\s,;]+", cells["accept"])
        ]
    return given


def _credits(text: str, config: Config) -> list[tuple[str, float]]:
    pair = r"([^\s=,;]+) ?= ?(\d*[.,]?\d+|[A-Z]+)"
    if not re.findall(pair, text) or re.sub(pair, "", text).strip(" ,;"):
        raise GraderError(f"credit is a question and its points, as in loss=7, and not {text!r}")
    worth = defaultdict[str, float](float)
    for check in config.checks.values():
        worth[check.question] += check.max_score
    found = []
    for id, points in re.findall(pair, text):
        if id not in worth:
            raise GraderError(unknown("question for credit:", id, worth))
        found.append((id, _number({"credit": points}, "credit", round(worth[id], 6))))
    return found


def _acceptable(id: str, config: Config) -> str:
    compared = [question.id for question in config.questions if question.is_compared]
    if id in config.calls and id not in compared:
        raise GraderError(f"accept names {id}, whose right answers do not come from your solution")
    if id not in compared:
        raise GraderError(unknown("question to accept:", id, compared))
    return id


def _renames(text: str, called: list[str]) -> tuple[tuple[str, str], ...]:
    pair = r"([^\W\d]\w*) ?= ?(\w+)"
    if not (called and re.fullmatch(f"({pair}[ ,;]*)+", text[:500])):
        raise GraderError(f"rename is for functions, as in my_softmax=softmax, and not {text!r}")
    pairs = re.findall(pair, text)
    for _, name in pairs:
        if name not in called:
            raise GraderError(unknown("function to the right of =:", name, called))
    return tuple(pairs)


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
        elif found[start].manual and any(
            person in found and found[person].score is not None for person in seen
        ):
            name = printable_name(start.name)
            yield f"{name} has points that a partner's or the team's final score would drop"
        elif seen[1:] and not seen[-1].submission:
            yield (
                f"{printable_name(start.name)} is the same_as "
                f"{printable_name(seen[-1].name)}, who handed nothing in"
            )
