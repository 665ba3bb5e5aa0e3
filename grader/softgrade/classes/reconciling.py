"""Holds each grade against the gradebook's, which may be ours, a person's or a policy's."""

from collections.abc import Sequence

from softgrade.base.text import printable_name
from softgrade.classes.deciding import Final, Grade
from softgrade.classes.download import CANVAS
from softgrade.classes.roster import EXCUSED, Student
from softgrade.classes.spreadsheet import number_in
from softgrade.reports.wording import number


def put_on_the_rosters_scale(
    grade: Grade, earlier: Sequence[float], was_excused: bool, last: float | None
) -> None:
    """Gives each student a `Final`. A person's grade stays, unless an adjustment gives a score.

    `earlier` are the shares of the points that we ever gave, and `last` is the latest of them.
    """
    shares = [*earlier, *([] if grade.share is None else [grade.share])]
    for student in grade.person.students:
        out_of = grade.max_score if student.maximum is None else student.maximum
        ours = None if grade.share is None else student.scaled(grade.share, grade.max_score)
        text = grade.text if ours is None else number(ours)
        given = [student.scaled(share, grade.max_score) for share in shares]
        is_excused = student.grade.upper() == EXCUSED
        is_ours = was_excused if is_excused else any(map(student.shows, given))
        is_there = text == EXCUSED if is_excused else ours is not None and student.shows(ours)
        if student.has_grade and not (is_ours or grade.is_decided):
            if ours is None or not _is_a_policys(student, grade, given[:-1]):
                grade.finals[student] = Final(printable_name(student.grade), out_of, True)
                continue
            # A deduction from the grade that still stands is Canvas's own affair.
            is_unchanged = last is not None and student.scaled(last, grade.max_score) == ours
            is_there = is_unchanged and bool(number_in(student.grade))
            grade.replaced += [] if is_there else [student.grade]
        # Moodle's sheet goes back whole, and would turn our 8.8 into the 9 that it shows.
        grade.finals[student] = Final(
            text, out_of, is_there=is_there and student.platform == CANVAS
        )
        has_no_cell = not text or (text == EXCUSED and student.platform != CANVAS)
        grade.withdrawn += [student.grade] * (student.has_grade and has_no_cell)


def _is_a_policys(student: Student, grade: Grade, given: Sequence[float]) -> bool:
    """Whether Canvas may have written it: 0 while late work was missing, or ours less a penalty."""
    value = number_in(student.grade)
    if value is None or student.platform != CANVAS or not (grade.row and grade.row.submission.late):
        return False
    return value == 0 or any(value < each for each in given)
