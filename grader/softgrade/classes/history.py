"""What earlier runs gave each student, so that a change is seen and our own grade is known."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from softgrade.base.errors import GraderError
from softgrade.base.text import printable_name
from softgrade.classes.deciding import Grade
from softgrade.classes.folder import ADJUSTMENTS, GRADES, HISTORY
from softgrade.classes.spreadsheet import as_text, number_in, read_sheet, with_column

_NEW_UPLOAD = "a new upload"  # Also a key in history.json.


class Entry(NamedTuple):
    score: str = ""
    shares: list[float] = []  # noqa: RUF012 - of the points: every one that was ever given.
    grounds: dict[str, str] = {}  # noqa: RUF012 - by what it would mean if they changed.
    page: str = ""  # Changes when the page has to.
    is_late: bool = False


History = dict[str, Entry]  # By the name that grades.csv has.


class Change(NamedTuple):
    who: str
    before: str
    after: str
    why: str


def key_of(grade: Grade) -> str:
    return as_text(grade.name)


def read_history(folder: Path) -> History:
    """The first release kept none, but its grades.csv has the scores."""
    path = folder / (HISTORY if (folder / HISTORY).exists() else GRADES)
    try:
        if path.name == HISTORY:
            return {name: Entry(**own) for name, own in json.loads(path.read_bytes()).items()}
        return dict(_from_grades(path)) if path.exists() else {}
    except (GraderError, ValueError, TypeError, AttributeError, KeyError):
        raise GraderError(f"{path} is damaged; restore it, or delete it") from None


def _from_grades(path: Path) -> Iterator[tuple[str, Entry]]:
    sheet = read_sheet(path, with_column("submission"), "")
    for row in (
        dict(zip(sheet.header, each)) for each in sheet.rows[sheet.start + 1 :] if any(each)
    ):
        score, most = number_in(row["score"]), number_in(row["max_score"])
        shares = [score / most] if score is not None and most else []
        yield row["submission"], Entry(row["score"], shares, is_late=bool(row["late"]))


def entry_of(grade: Grade, before: Entry) -> Entry:
    row, own = grade.row, grade.adjustment
    decisions = own._replace(same_as=None, reason=""), own.same_as and own.same_as.name
    grounds = {
        ADJUSTMENTS: repr(decisions),
        _NEW_UPLOAD: row.contents if row else "",
        "the config changed": row.suite if row else "",
        "lateness, or its policy": repr([each for each in grade.remarks if "taken off" in each]),
    }
    shares = {*before.shares, *([] if grade.score is None else [grade.score / grade.max_score])}
    page = repr((row and (row.fingerprint, row.error, row.score), grade.text, grade.remarks))
    return Entry(grade.text, sorted(shares), grounds, page)


def changes(grades: Sequence[Grade], before: History, after: History) -> Iterator[Change]:
    for grade in grades:
        old, new = before.get(key_of(grade)), after[key_of(grade)]
        if (old.score if old else "") == new.score:
            continue
        why = [
            name for name, now in new.grounds.items() if old and old.grounds.get(name, now) != now
        ]
        if not old or not (old.grounds or why):
            why = (
                [ADJUSTMENTS]
                if any(grade.adjustment) or grade.is_decided
                else []
                if old
                else ["a new submission"]
            )
        if ADJUSTMENTS in why and (grade.adjustment.same_as or _NEW_UPLOAD not in why):
            why = [ADJUSTMENTS]
        reason = (
            f": {printable_name(grade.adjustment.reason)}"
            if ADJUSTMENTS in why and grade.adjustment.reason
            else ""
        )
        otherwise = "the partner's grade changed" if grade.adjustment.same_as else "graded again"
        yield Change(
            grade.name, old.score if old else "", new.score, ("; ".join(why) or otherwise) + reason
        )
    listed = set(map(key_of, grades))
    for name, old in before.items():
        if name not in listed and old.score:
            yield Change(name, old.score, "", "it has neither a result nor an adjustment any more")
