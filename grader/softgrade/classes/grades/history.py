"""Remembers each student's last grade, to tell our grades from a person's and to list changes."""

import json
from pathlib import Path

import msgspec
from msgspec.structs import replace

from softgrade.base.errors import GraderError
from softgrade.base.storage import read_json, write_atomically
from softgrade.classes.grades.deciding import Grade
from softgrade.classes.intake.roster import EXCUSED
from softgrade.classes.intake.spreadsheet import as_text
from softgrade.classes.running.folder import HISTORY


class Grounds(msgspec.Struct, frozen=True):
    """This is what a grade rests on. Each field is a text that changes whenever that does."""

    decisions: str  # The adjustments that move the score.
    upload: str
    config: str
    lateness: str
    accepted: str = ""  # The students' versions that count as right, in words.


class LastGrade(msgspec.Struct, frozen=True):
    """This is one student's last grade."""

    score: str = ""
    shares: list[float] = []  # Every share of the points that was ever given.
    grounds: Grounds | None = None
    max_score: float | None = None
    entered: str = ""  # A person's grade, if it counted.
    override: str = ""  # The adjustment's score and reason,
    override_of: float | None = None  # and the total when they were first seen.
    was_excused: bool = False  # At any time.
    latest: float | None = None  # The share that was given last,
    at_export: float | None = None  # and that which had been when the roster was exported.
    decision: str = ""  # The final score that the instructor set,
    overruled: list[str] = []  # and the gradebook's entries in whose place that was.
    checked: float | None = None  # The checks' points, which move even while the score is open.


History = dict[str, LastGrade]  # By the name that grades.csv has.


def key_of(grade: Grade) -> str:
    """Returns the name under which the history has a grade."""
    return as_text(grade.name)


def read_history(folder: Path) -> History:
    """Returns each student's last grade. There are none before the first run."""
    path = folder / HISTORY
    try:
        return msgspec.convert(read_json(path), History) if path.exists() else {}
    except (ValueError, RecursionError):
        raise GraderError(f"{path} is damaged; restore it, or delete it") from None


def write_history(folder: Path, history: History) -> None:
    """Stores the history, in the place of the last."""
    write_atomically(folder / HISTORY, json.dumps(msgspec.to_builtins(history)).encode())


def at_a_new_export(history: History) -> History:
    """Returns the history as it is once the roster has been exported again."""
    return {name: replace(last, at_export=last.latest) for name, last in history.items()}


def decision_of(grade: Grade) -> str:
    """Returns a text that changes with the final score that the instructor has set."""
    return grade.text if grade.is_decided else ""


def entry_of(grade: Grade, before: LastGrade, accepted: str) -> LastGrade:
    """Returns what is remembered of a grade. `accepted` lists the class's accepted versions."""
    row, adjustment = grade.row, grade.adjustment
    upload, config = (row.contents, row.suite) if row else ("", "")
    shares = {*before.shares} if grade.share is None else {*before.shares, grade.share}
    override = "" if adjustment.score is None else f"{adjustment.score} {adjustment.reason}"
    total_then = before.override_of if override == before.override else None
    return LastGrade(
        score=grade.text,
        shares=sorted(shares),
        grounds=Grounds(_decisions(grade), upload, config, grade.late_penalty, accepted),
        max_score=grade.max_score,
        entered=grade.final.text if grade.final.is_entered else "",
        override=override,
        override_of=(total_then or grade.max_score) if override else None,
        was_excused=before.was_excused or grade.text == EXCUSED,
        latest=before.latest if grade.share is None else grade.share,
        at_export=before.at_export,
        decision=decision_of(grade),
        checked=grade.checked,
        overruled=[
            student.grade
            for student, final in grade.finals.items()
            if grade.is_decided and not final.is_entered
        ],
    )


def _decisions(grade: Grade) -> str:
    """Returns a text that changes whenever an adjustment that moves the score does."""
    made = grade.adjustment
    partner = made.same_as and made.same_as.name
    usual = f"{made.score} {made.is_excused} {made.file!r} {made.days_late} {partner!r}"
    checks = "" if grade.given_for_checks is None else f"checks {grade.given_for_checks}"
    rare = made.add, made.rename, made.manual, checks, grade.credited
    return usual + "".join(f" {decision}" for decision in rare if decision)
