"""Lists who needs a person's look, why, and the adjustment that would settle it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from softgrade.base.text import listed, printable_name
from softgrade.classes.grades.adjustments import LOOKED_AT, Adjustments
from softgrade.classes.grades.deciding import Grade
from softgrade.classes.grades.history import History, key_of
from softgrade.classes.intake.download import CANVAS, MOODLE
from softgrade.classes.intake.people import Person
from softgrade.classes.intake.roster import EXCUSED
from softgrade.classes.intake.spreadsheet import tidy
from softgrade.classes.running.rows import Row
from softgrade.grading.config import Config
from softgrade.reports.wording import number

_SCORE = {"score": "SCORE"}


class Look(NamedTuple):
    """This is something about a grade that a person should look at, with a line that would settle
    it.
    """

    grade: Grade
    reason: str
    line: str  # There is none where a row that is there has to be changed.
    is_blocking: bool  # Until it is settled, some work has no grade in the gradebook.
    awaits_marks: bool = False  # It is only that a part of [manual] is not marked yet.


class _Matter(NamedTuple):
    """A matter is a reason for a look, and the cells of the adjustment that would settle it."""

    reason: str
    cells: dict[str, str]  # What is in capitals is for the instructor to fill in.
    is_blocking: bool = False
    awaits_marks: bool = False


_WITHOUT_WORK = {
    MOODLE: _Matter(
        "in the roster, with no submission", {"score": "0", "reason": "nothing was handed in"}
    ),
    # The export does not say who is in a group, so a 0 is never suggested.
    CANVAS: _Matter(
        "in the roster, with no submission. Canvas gives a member's grade to the whole group, so "
        "give a score of 0 only to someone who has no teammate",
        {"same_as": "TEAMMATE"},
    ),
}


def looks(
    grades: Sequence[Grade],
    adjustments: Adjustments,
    config: Config,
    history: History,
    has_roster: bool,
) -> list[Look]:
    """Returns those that hold a grade back first. `history` has this run's entries."""
    partners = {adjustment.same_as for adjustment in adjustments.by_person.values()}
    partners |= {grade.person.team for grade in grades}
    by_person: dict[Person | None, Grade] = {grade.person: grade for grade in grades}
    found = []
    for grade in grades:
        person, adjustment = grade.person, grade.adjustment
        matters = [] if grade.is_decided else list(_matters(grade, config))
        matters += _in_the_gradebook(grade, by_person.get(adjustment.same_as))
        if has_roster and not (person.students or person in partners or adjustment.is_excused):
            cells = {"student": "ROSTER_ID", "same_as": grade.name}
            matters.append(_Matter("it matches no single row of the roster", cells, True))
        if (then := history[key_of(grade)].override_of) and then != grade.max_score:
            scaled = number(round((adjustment.score or 0) / then * grade.max_score, 2))
            reason = (
                f"the score of {grade.text} was set when the total was {number(then)}, and it is "
                f"{number(grade.max_score)} now; change that row's score, or its reason to keep it"
            )
            matters.append(_Matter(f"{reason}. In proportion, it would be {scaled}", _SCORE))
        for reason, cells, *flags in matters:
            line = adjustments.offer(person, {"student": grade.handle} | cells, config)
            found.append(Look(grade, reason, line, *flags))
    return sorted(found, key=_urgency)


def _urgency(look: Look) -> tuple[bool, bool, bool]:
    has_answers = bool(look.grade.row and not look.grade.row.is_unstarted)
    return look.awaits_marks, not look.is_blocking, has_answers


def _in_the_gradebook(grade: Grade, partner: Grade | None) -> Iterator[_Matter]:
    """Yields what an upload cannot do as it was decided."""
    for stale in grade.withdrawn[:1]:
        yield _Matter(
            f"the gradebook has {printable_name(stale)} from an earlier run, which no longer "
            "stands; an upload cannot take it away, so clear it there or give a score",
            _SCORE,
            is_blocking=grade.adjustment.is_excused,
        )
    for student, final in grade.finals.items():
        if final.dispute:
            reason = (
                f"nothing is uploaded, since the roster has {final.text}: {final.dispute}. "
                "This line replaces it; under keep_grade, it stays"
            )
            yield _Matter(reason, {"replace_grade": final.text}, is_blocking=True)
        elif final.is_entered and grade.text and final.text.upper() != EXCUSED:
            reason = f"the roster has {final.text}, entered by a person, which stays"
            if not student.has(grade.adjustment.keep_grade):
                yield _Matter(reason, {"replace_grade": final.text})
    is_canvas = any(student.platform == CANVAS for student in grade.finals)
    if is_canvas and partner and partner.finals and partner.final.text != grade.final.text:
        yield _Matter(
            f"the grade is not that of the partner {partner.name}. If they are a Canvas group, "
            "have it graded individually first, or one row will be given to both",
            _SCORE,
        )


def _matters(grade: Grade, config: Config) -> Iterator[_Matter]:
    row, adjustment = grade.row, grade.adjustment
    is_settled = grade.given_for_checks is not None
    if not (row or adjustment.manual or is_settled):
        if not (student := grade.person.students[0]).grade:
            yield _WITHOUT_WORK[student.platform]
        return
    if row and row.error and not is_settled:
        cells = row.cells_that_settle(row.error) or _SCORE
        reason = f"no verdict: {tidy(row.error)}"
        if marks := [name for name, points in grade.manual.items() if points is not None]:
            reason += f". Its points for {listed(marks)} wait for one, or for yours"
        yield _Matter(reason, cells, True)
    elif grade.unmarked and not grade.final.is_entered:
        reason = f"incomplete: a person has yet to grade {listed(grade.unmarked)}"
        yield _Matter(reason, dict.fromkeys(grade.unmarked, "POINTS"), True, awaits_marks=True)
    if grade.is_stale and not (adjustment.same_as or is_settled):
        reason = "it was graded under other settings; give its SOURCE again to regrade it"
        yield _Matter(reason, _SCORE, True)
    if grade.days_late is None and config.late.percent_per_day:
        reason = "it may be late, but by how much is not known, so nothing is taken off"
        yield _Matter(reason, {"days_late": "DAYS"})
    if row and not (adjustment.reason or is_settled):  # Or someone has looked.
        yield from _flags(grade, row)


def _flags(grade: Grade, row: Row) -> Iterator[_Matter]:
    seen = {"reason": LOOKED_AT}
    for doubt in row.doubts:
        yield _Matter(doubt, row.cells_that_settle(doubt) or seen)
    if row.is_unstarted and not row.doubts:
        yield _Matter(
            f"nothing was answered: {row.note or ', '.join(dict.fromkeys(row.mistakes))}", _SCORE
        )
    if grade.is_draft:
        yield _Matter("it is a draft, which was never submitted", seen)
    if grade.same_program:
        others = listed(grade.same_program[:5])
        yield _Matter(f"the same as {others}, but for comments, spacing and names", seen)
    if alike := [name for name in grade.identical_to if name not in grade.same_program]:
        reason = f"its statements are much like those of {listed(alike[:5])}; compare them yourself"
        yield _Matter(reason, seen)
    if row.traits.library:
        yield _Matter(f"it calls a library's {printable_name(row.traits.library)}", _SCORE)
