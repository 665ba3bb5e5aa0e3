"""Everyone who needs a person's look: why, and the adjustment that would settle it."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from softgrade.base.text import listed, printable_name
from softgrade.classes.adjustments import Adjustments
from softgrade.classes.deciding import Grade
from softgrade.classes.roster import EXCUSED
from softgrade.classes.spreadsheet import tidy
from softgrade.grading.config import Config


class Look(NamedTuple):
    grade: Grade
    reason: str
    line: str
    is_blocking: bool  # Until it is settled, some work has no grade in the gradebook.


class _Matter(NamedTuple):
    reason: str
    cells: dict[str, str]  # What is in capitals is for the instructor to fill in.
    is_blocking: bool = False


def looks(
    grades: Sequence[Grade], adjustments: Adjustments, config: Config, has_roster: bool
) -> list[Look]:
    partners = {each.same_as for each in adjustments.by_person.values()}
    found = []
    for grade in grades:
        matters = [] if grade.is_decided else list(_matters(grade, config))
        person = grade.person
        if has_roster and not (
            person.students or person in partners or grade.adjustment.is_excused
        ):
            cells = {"student": "ROSTER_ID", "same_as": grade.name}
            matters.append(_Matter("it matches no single row of the roster", cells, True))
        who = grade.name if person.submission else printable_name(person.students[0].id)
        for reason, cells, is_blocking in matters:
            found.append(
                Look(grade, reason, adjustments.line(**{"student": who} | cells), is_blocking)
            )
    return sorted(found, key=lambda look: not look.is_blocking)


def _matters(grade: Grade, config: Config) -> Iterator[_Matter]:
    row, own, score = grade.row, grade.adjustment, {"score": "SCORE", "reason": "WHY"}
    if not row:
        if not grade.person.students[0].grade:
            yield _Matter(
                "in the roster, with no submission",
                {"score": "0", "reason": "nothing was handed in"},
            )
        return
    if row.error:
        choices = re.findall(r"(?m)^  (.+)", row.error) if row.error.startswith("there are") else []
        yield _Matter(
            f"no verdict: {tidy(row.error)}", {"file": choices[0]} if choices else score, True
        )
    if row.is_carried and (row.suite != config.digest or row.file != own.file) and not own.same_as:
        yield _Matter(
            "it was graded under other settings; give its SOURCE again to regrade it", score, True
        )
    if entered := [each for each in grade.entered if each.upper() != EXCUSED]:
        yield _Matter(
            f"the roster has {printable_name(entered[0])}, entered by a person, which stays",
            {"score": grade.text},
        )
    if grade.days_late is None and config.late.percent_per_day:
        yield _Matter(
            "it may be late, but by how much is not known, so nothing is taken off",
            {"days_late": "DAYS"},
        )
    if own.reason:  # Someone has looked.
        return
    if row.is_unstarted:
        yield _Matter(f"nothing was answered: {row.note or ', '.join(row.mistakes)}", score)
    seen = {"reason": "looked at"}
    if grade.is_draft:
        yield _Matter("it is a draft, which was never submitted", seen)
    if grade.identical_to:
        yield _Matter(
            f"the same as {listed(grade.identical_to[:5])}, but for comments, spacing and names",
            seen,
        )
    if row.traits.library:
        yield _Matter(f"it calls a library's {printable_name(row.traits.library)}", score)
