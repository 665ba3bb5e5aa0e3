"""Holds each grade against the gradebook's, which may be ours, a person's or a policy's."""

from collections.abc import Sequence

from softgrade.base.text import printable_name
from softgrade.classes.deciding import Final, Grade
from softgrade.classes.download import CANVAS
from softgrade.classes.roster import EXCUSED, Student
from softgrade.classes.spreadsheet import number_in
from softgrade.reports.wording import number


def put_on_the_rosters_scale(grade: Grade, earlier: Sequence[float], was_excused: bool) -> None:
    """Gives each student a `Final`. `earlier` are the shares of the points that we ever gave.

    A grade that a person entered stays, unless an adjustment gives a score.
    """
    for student in grade.person.students:
        out_of = grade.max_score if student.maximum is None else student.maximum
        ours = None if grade.share is None else student.scaled(grade.share, grade.max_score)
        text = grade.text if ours is None else number(ours)
        given = {student.scaled(share, grade.max_score) for share in earlier}
        is_shown = any(student.shows(score) for score in {*given, ours} if score is not None)
        is_ours = was_excused if student.grade.upper() == EXCUSED else is_shown
        # If we ever gave another grade, the gradebook may have that by now, whatever this shows.
        is_there = student.platform == CANVAS and is_shown and ours is not None and given <= {ours}
        if student.has_grade and not (is_ours or grade.is_decided):
            if ours is None or not _is_a_policys(student, grade, given):
                grade.finals[student] = Final(printable_name(student.grade), out_of, True)
                continue
            # A penalty on the grade that still stands is Canvas's own affair.
            is_there = given == {ours} and bool(number_in(student.grade))
            if is_there:
                grade.remarks.append(f"Canvas shows {student.grade}, since the work was late.")
            else:
                grade.replaced.append(student.grade)
        grade.finals[student] = Final(text, out_of, is_there=is_there)
        has_no_cell = not text or (text == EXCUSED and student.platform != CANVAS)
        grade.withdrawn += [student.grade] * (student.has_grade and has_no_cell)


def _is_a_policys(student: Student, grade: Grade, given: set[float]) -> bool:
    """Returns whether Canvas may have written it: 0 while late work was missing, or ours less a
    penalty.
    """
    value = number_in(student.grade)
    if value is None or student.platform != CANVAS or not (grade.row and grade.row.submission.late):
        return False
    return value == 0 or any(value < score for score in given)
