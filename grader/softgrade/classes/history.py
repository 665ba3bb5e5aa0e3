"""Remembers the grades of earlier runs, to list changes and to tell our grades from a person's."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from softgrade.base.errors import GraderError
from softgrade.base.storage import require_type, write_atomically
from softgrade.base.text import printable_name
from softgrade.classes.deciding import Grade
from softgrade.classes.folder import ADJUSTMENTS, GRADES, HISTORY
from softgrade.classes.roster import EXCUSED
from softgrade.classes.spreadsheet import as_text, number_in, read_sheet, with_column
from softgrade.reports.wording import number

# What a grade rests on, each as the words for its having changed. They are keys in history.json.
_NEW_UPLOAD, _CONFIG, _LATENESS = "a new upload", "the config changed", "lateness, or its policy"
_GONE = "it has neither a result nor an adjustment any more"


class Entry(NamedTuple):
    """One student's last grade."""

    score: str = ""
    shares: list[float] = []  # noqa: RUF012 - of the points: every one that was ever given.
    grounds: dict[str, str] = {}  # noqa: RUF012
    page: str = ""  # Only earlier releases read this.
    is_late: bool = False
    max_score: float | None = None
    entered: str | None = None  # A person's grade, if it counted. None: that was not recorded.
    override: str = ""  # The adjustment's score and reason,
    override_of: float | None = None  # and the total when they were first seen.
    was_excused: bool = False  # At any time.


History = dict[str, Entry]  # By the name that grades.csv has.


class Change(NamedTuple):
    """One row of changes.csv."""

    who: str
    before: str
    after: str
    why: str


def key_of(grade: Grade) -> str:
    return as_text(grade.name)


def read_history(folder: Path) -> History:
    """Reads it. What an earlier release did not keep there is taken from its grades.csv."""
    history: History = {}
    path = folder / HISTORY
    try:
        if path.exists():
            history = {name: Entry(**own) for name, own in json.loads(path.read_bytes()).items()}
            require_type(history, History)
        is_whole = path.exists() and all(e.max_score for e in history.values() if e.score)
        if not is_whole and (path := folder / GRADES).exists():
            for name, old in _from_grades(path):
                history[name] = history.get(name, old)._replace(max_score=old.max_score)
    except (GraderError, ValueError, TypeError, AttributeError, KeyError, RecursionError):
        raise GraderError(f"{path} is damaged; restore it, or delete it") from None
    return history


def write_history(folder: Path, history: History) -> None:
    stored = {name: entry._asdict() for name, entry in history.items()}
    write_atomically(folder / HISTORY, json.dumps(stored).encode())


def _from_grades(path: Path) -> Iterator[tuple[str, Entry]]:
    sheet = read_sheet(path, with_column("submission"), "")
    for cells in filter(any, sheet.rows[sheet.start + 1 :]):
        row = dict(zip(sheet.header, cells))
        score, most = number_in(row["score"]), number_in(row["max_score"])
        shares = [score / most] if score is not None and most else []
        yield (
            row["submission"],
            Entry(row["score"], shares, is_late=bool(row["late"]), max_score=most),
        )


def entry_of(grade: Grade, before: Entry) -> Entry:
    row, own = grade.row, grade.adjustment
    override = "" if own.score is None else f"{own.score} {own.reason}"
    # An earlier release recorded only that there was such a score.
    was_there = override == before.override or (
        before.entered is None and f"(score={own.score}," in before.grounds.get(ADJUSTMENTS, "")
    )
    return Entry(
        grade.text,
        sorted({*before.shares, *([] if grade.share is None else [grade.share])}),
        {
            ADJUSTMENTS: _decisions(grade),
            _NEW_UPLOAD: row.contents if row else "",
            _CONFIG: row.suite if row else "",
            _LATENESS: repr([each for each in grade.remarks if "taken off" in each]),
        },
        max_score=grade.max_score,
        entered=grade.final.text if grade.final.is_entered else "",
        was_excused=before.was_excused or EXCUSED in (before.score, grade.text),
        override=override,
        override_of=((was_there and (before.override_of or before.max_score)) or grade.max_score)
        if override
        else None,
    )


def _decisions(grade: Grade) -> str:
    """Spells them as the release 7d71a95 did, with what has been added since behind that."""
    own = grade.adjustment
    first = (
        f"(Adjustment(score={own.score}, is_excused={own.is_excused}, file={own.file!r}, "
        f"same_as=None, days_late={own.days_late}, reason=''), "
        f"{own.same_as and own.same_as.name!r})"
    )
    return first + "".join(f" {each}" for each in (own.add, own.rename, own.manual) if each)


def changes(grades: Sequence[Grade], before: History, after: History) -> Iterator[Change]:
    """Gives each student whose final grade has moved, on the scale that is uploaded."""
    for grade in grades:
        old, new = before.get(key_of(grade)), after[key_of(grade)]
        was, now = (_counted(each, grade) for each in (_as_known(old or Entry(), new), new))
        if was.worth != now.worth and (grade.is_listed or (old and old.score)):
            yield Change(grade.name, *_beside_each_other(was, now), _why(grade, old, new))
    for name in sorted(before.keys() - map(key_of, grades)):
        if score := before[name].score:
            yield Change(name, score, "", _GONE)


class _Counted(NamedTuple):
    text: str
    out_of: float | None = None

    @property
    def worth(self) -> float | str:
        value = number_in(self.text)
        return self.text if value is None else round(value / (self.out_of or 1), 9)


def _as_known(old: Entry, new: Entry) -> Entry:
    """Takes what an earlier release did not record to have stayed the same."""
    entered = new.entered if old.entered is None else old.entered
    return old._replace(entered=entered, max_score=old.max_score or new.max_score)


def _counted(entry: Entry, grade: Grade) -> _Counted:
    students, score = grade.person.students, number_in(entry.score)
    if not students or students[0].maximum is None:
        return _Counted(entry.entered or entry.score, entry.max_score)
    if entry.entered or score is None or not entry.max_score:
        return _Counted(entry.entered or entry.score)
    return _Counted(number(students[0].scaled(score / entry.max_score, entry.max_score)))


def _beside_each_other(was: _Counted, now: _Counted) -> tuple[str, str]:
    """Says what each is out of, if that is not the same."""

    def text(each: _Counted) -> str:
        is_told = was.out_of != now.out_of and each.out_of and number_in(each.text) is not None
        return f"{each.text} of {number(each.out_of or 0)}" if is_told else each.text

    return text(was), text(now)


def _why(grade: Grade, old: Entry | None, new: Entry) -> str:
    """Names the grounds that changed. A decision explains it alone, unless there is new work."""
    own = grade.adjustment
    if not grade.is_listed:
        return _GONE
    reason = f": {printable_name(own.shown_reason)}" if own.shown_reason else ""
    if new.entered:
        return "a person entered a grade in the gradebook"
    if not (old and old.grounds):
        is_decision = any(own) or grade.is_decided
        return (
            ADJUSTMENTS + reason if is_decision else "graded again" if old else "a new submission"
        )
    moved = [name for name, now in new.grounds.items() if old.grounds.get(name, now) != now]
    if ADJUSTMENTS in moved:
        is_alone = own.same_as or _NEW_UPLOAD not in moved
        return "; ".join([ADJUSTMENTS] if is_alone else moved) + reason
    if moved or old.max_score != new.max_score:
        return "; ".join(moved) or _CONFIG
    if old.entered:
        return "a person's grade is gone from the gradebook"
    return "the partner's grade changed" if own.same_as else "graded again"
