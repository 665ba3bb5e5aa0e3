"""Remembers the grades of earlier runs, to list changes and to tell our grades from a person's."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from softgrade.base.errors import GraderError
from softgrade.base.storage import require_type, write_atomically
from softgrade.base.text import printable_name
from softgrade.classes.deciding import Grade
from softgrade.classes.folder import ADJUSTMENTS, HISTORY
from softgrade.classes.roster import EXCUSED
from softgrade.classes.spreadsheet import as_text, number_in
from softgrade.reports.wording import number

# What a grade rests on, each as the words for its having changed. They are keys in history.json.
_NEW_UPLOAD, _CONFIG, _LATENESS = "a new upload", "the config changed", "lateness, or its policy"
_ACCEPTED = "which students' versions are accepted"
_GONE = "it has neither a result nor an adjustment any more"


class Entry(NamedTuple):
    """One student's last grade."""

    score: str = ""
    shares: list[float] = []  # noqa: RUF012 - of the points: every one that was ever given.
    grounds: dict[str, str] = {}  # noqa: RUF012
    max_score: float | None = None
    entered: str = ""  # A person's grade, if it counted.
    override: str = ""  # The adjustment's score and reason,
    override_of: float | None = None  # and the total when they were first seen.
    was_excused: bool = False  # At any time.

    @property
    def accepted(self) -> str:
        """The students' versions that counted as right, in words."""
        return self.grounds.get(_ACCEPTED, "")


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
    """Returns each student's last grade. There are none before the first run."""
    history: History = {}
    path = folder / HISTORY
    try:
        if path.exists():
            history = {name: Entry(**own) for name, own in json.loads(path.read_bytes()).items()}
            require_type(history, History)
    except (ValueError, TypeError, AttributeError, KeyError, RecursionError):
        raise GraderError(f"{path} is damaged; restore it, or delete it") from None
    return history


def write_history(folder: Path, history: History) -> None:
    stored = {name: entry._asdict() for name, entry in history.items()}
    write_atomically(folder / HISTORY, json.dumps(stored).encode())


def entry_of(grade: Grade, before: Entry, accepted: str) -> Entry:
    """Returns what is remembered of a grade. `accepted` lists the class's accepted versions."""
    row, own = grade.row, grade.adjustment
    override = "" if own.score is None else f"{own.score} {own.reason}"
    total_then = before.override_of if override == before.override else None
    return Entry(
        grade.text,
        sorted({*before.shares, *([] if grade.share is None else [grade.share])}),
        {
            ADJUSTMENTS: _decisions(grade),
            _NEW_UPLOAD: row.contents if row else "",
            _CONFIG: row.suite if row else "",
            _LATENESS: grade.late_penalty,
            _ACCEPTED: accepted,
        },
        max_score=grade.max_score,
        entered=grade.final.text if grade.final.is_entered else "",
        was_excused=before.was_excused or grade.text == EXCUSED,
        override=override,
        override_of=(total_then or grade.max_score) if override else None,
    )


def _decisions(grade: Grade) -> str:
    """Returns a text that changes whenever an adjustment that moves the score does."""
    made = grade.adjustment
    partner = made.same_as and made.same_as.name
    usual = f"{made.score} {made.is_excused} {made.file!r} {made.days_late} {partner!r}"
    return usual + "".join(f" {each}" for each in (made.add, made.rename, made.manual) if each)


def changes(grades: Sequence[Grade], before: History, after: History) -> Iterator[Change]:
    """Gives each student whose final grade has moved, on the scale that is uploaded."""
    for grade in grades:
        old, new = before.get(key_of(grade)), after[key_of(grade)]
        was, now = (_counted(each, grade) for each in (old or Entry(), new))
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
        is_decision = any(own._replace(accept=(), comments=())) or grade.is_decided
        return (
            ADJUSTMENTS + reason if is_decision else "graded again" if old else "a new submission"
        )
    moved = [name for name, now in new.grounds.items() if old.grounds.get(name, now) != now]
    if old.accepted != new.accepted and _CONFIG in moved:
        now = f"accepts {new.accepted}" if new.accepted else f"no longer accepts {old.accepted}"
        moved = [name for name in moved if name not in (_CONFIG, _ACCEPTED)]
        return "; ".join([f"{ADJUSTMENTS} {now}", *moved])
    if ADJUSTMENTS in moved:
        is_alone = own.same_as or _NEW_UPLOAD not in moved
        return "; ".join([ADJUSTMENTS] if is_alone else moved) + reason
    if moved or old.max_score != new.max_score:
        return "; ".join(moved) or _CONFIG
    if old.entered:
        return "a person's grade is gone from the gradebook"
    return "the partner's grade changed" if own.same_as else "graded again"
