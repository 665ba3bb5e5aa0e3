"""Holds each grade against the gradebook's, which may be ours, a person's or a policy's.

Where that cannot be told, nothing is uploaded for the student until an adjustment settles it.
"""

from softgrade.base.text import printable_name
from softgrade.classes.grades.deciding import Final, Grade
from softgrade.classes.grades.history import LastGrade, decision_of
from softgrade.classes.intake.download import CANVAS
from softgrade.classes.intake.roster import EXCUSED, Student
from softgrade.classes.intake.spreadsheet import number_in
from softgrade.reports.wording import number


def put_on_the_rosters_scale(grade: Grade, before: LastGrade) -> None:
    """Gives each student a `Final`."""
    for student in grade.person.students:
        final = grade.finals[student] = _Entry(student, grade, before).final()
        has_no_cell = not final.text or (final.text == EXCUSED and student.platform != CANVAS)
        if student.has_grade and has_no_cell and not final.is_entered:
            grade.withdrawn.append(student.grade)


class _Entry:
    """An entry is one student's cell in the gradebook, beside the grades that we have given."""

    def __init__(self, student: Student, grade: Grade, before: LastGrade) -> None:
        self._student, self._grade, self._before = student, grade, before
        self._ours, self._at_export = map(self._scaled, (grade.share, before.at_export))
        self._given = {student.scaled(share, grade.max_score) for share in before.shares}
        out_of = grade.max_score if student.maximum is None else student.maximum
        self._upload = Final(grade.text if self._ours is None else number(self._ours), out_of)
        self._theirs = Final(printable_name(student.grade), out_of, is_entered=True)

    def final(self) -> Final:
        """Returns what counts for the student."""
        student, adjustment = self._student, self._grade.adjustment
        if not student.has_grade:
            return self._upload
        if student.has(self._upload.text) or self._shows(self._ours):
            # If we ever gave another grade, the gradebook may have that by now.
            is_there = student.platform == CANVAS and self._given <= {self._ours}
            return self._upload._replace(is_there=is_there and self._ours is not None)
        if student.has(adjustment.keep_grade):
            return self._theirs
        if student.has(adjustment.replace_grade) or self._is_our_last() or self._is_overruled():
            return self._upload
        if self._may_be_a_late_penalty() and self._at_export == self._ours:
            # A penalty on the grade that still stands is Canvas's own affair.
            self._grade.remarks.append(f"Canvas shows {student.grade}, since the work was late.")
            return self._upload._replace(is_there=True)
        return self._theirs._replace(dispute=self._dispute() if self._upload.text else "")

    def _dispute(self) -> str:
        """Says why the entry need not be a person's last word, or nothing if it plainly is."""
        if any(map(self._shows, self._given)):
            return "softgrade gave that earlier, and a person may have restored it"
        if self._may_be_a_late_penalty() or (self._is_late() and self._shows(0)):
            return "a person may have given that, or Canvas's policy on missing or late work"
        if self._grade.is_decided:
            return "a person entered that, perhaps after the adjustment was made"
        return ""

    def _is_our_last(self) -> bool:
        """Returns whether the entry is the grade that we had last given when it was exported."""
        if self._student.grade.upper() == EXCUSED:
            return self._before.was_excused
        if not self._upload.text:  # Then nothing replaces it, and it is listed to be cleared.
            return any(map(self._shows, self._given))
        return self._shows(self._at_export)

    def _is_overruled(self) -> bool:
        """Returns whether the instructor set the score while the gradebook had this very entry."""
        is_new = decision_of(self._grade) != self._before.decision
        return self._grade.is_decided and (is_new or self._student.grade in self._before.overruled)

    def _may_be_a_late_penalty(self) -> bool:
        value = number_in(self._student.grade)
        return self._is_late() and any(value and value < score for score in self._given)

    def _is_late(self) -> bool:
        row = self._grade.row
        return self._student.platform == CANVAS and bool(row and row.submission.late)

    def _shows(self, score: float | None) -> bool:
        return score is not None and self._student.shows(score)

    def _scaled(self, share: float | None) -> float | None:
        return None if share is None else self._student.scaled(share, self._grade.max_score)
