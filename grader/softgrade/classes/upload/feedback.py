"""Writes what a student is told, and packs it under the names that the platform expects."""

import io
import re
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from softgrade.classes.grades.deciding import Grade
from softgrade.classes.intake.canvas_names import is_name_of
from softgrade.classes.intake.download import CANVAS, MOODLE
from softgrade.classes.intake.roster import EXCUSED, Roster, Student
from softgrade.classes.intake.spreadsheet import number_in
from softgrade.classes.running.folder import OutputFolder
from softgrade.reports import html
from softgrade.reports.wording import number, points

_MARKED_AS_CODE = re.compile(r"`([^`\n]+)`")


class _Message(NamedTuple):
    """A message is the score and the remarks that one page shows."""

    score: float | None
    most: float
    remarks: list[str]
    has_result: bool


def _message(grade: Grade, student: Student | None, is_shared: bool) -> _Message:
    """Puts first the grade that counts, and then how it came about.

    What a whole team reads has no member's reason.
    """
    final = grade.finals[student] if student else grade.final
    score, most = grade.score, grade.max_score
    remarks = [remark for remark in grade.remarks if not (is_shared and remark == grade.reason)]
    if final.dispute:
        remarks.insert(0, f"The gradebook has {final.text}. Your instructor will say which counts.")
    elif final.is_entered:
        ours = (
            []
            if score is None
            else [f"Without it, you would have {number(score)} of {number(most)}."]
        )
        score, most = number_in(final.text), final.out_of
        counts = final.text + (f" of {number(most)}" if score is not None else "")
        remarks[:0] = [
            f"Your grade in the gradebook is {counts}, and that is the one that counts.",
            *ours,
        ]
    elif score is not None and final.out_of != most:
        remarks.insert(0, f"In the gradebook, that is {final.text} of {number(final.out_of)}.")
    is_moot = bool(grade.row and grade.row.error) and (
        final.text.upper() == EXCUSED or final.is_entered
    )
    return _Message(score, most, remarks, bool(grade.row) and not is_moot)


def page(
    grade: Grade, folder: OutputFolder, student: Student | None = None, is_shared: bool = False
) -> str:
    """Returns the page of feedback for a submission, or for one member of its team."""
    score, most, remarks, has_result = _message(grade, student, is_shared)
    if grade.entered and not (student or grade.final.is_entered):
        remarks.append("A grade that a person entered for a member counts in place of this one.")
    result = folder.result_of(grade.row.name) if grade.row and has_result else None
    name, so_far = grade.person.roster_name or grade.name, None if grade.entered else grade.so_far
    return html.feedback(result, name, score, most, remarks, so_far)


def text(grade: Grade, student: Student | None, is_shared: bool = False) -> str:
    """Returns the feedback as plain text, in which nothing is marked as code."""
    score, most, remarks, has_result = _message(grade, student, is_shared)
    heading = "\n".join([*([] if score is None else [f"Score {points(score, most)}"]), *remarks])
    if not (grade.row and has_result):
        return f"{heading}\n"
    return f"{heading}\n\n{_MARKED_AS_CODE.sub(lambda found: found[1], grade.row.feedback)}\n"


def fill_in(roster: Roster, grades: Sequence[Grade]) -> None:
    """Enters grades and comments in the roster, except where a person has entered a grade."""
    for grade in grades:
        for student, final in grade.finals.items():
            if not (final.is_entered or final.is_there):
                roster.set_grade(student, final.text)
            if not final.dispute:
                roster.set_comment(student, text(grade, student) if grade.text else "")


def feedback_zip(
    pages: Mapping[Grade, bytes], roster: Roster | None, folder: OutputFolder
) -> tuple[bytes, list[str]]:
    """Returns the zip of each page and its plain text, and the names of those it cannot reach."""
    content, unreached, grades = io.BytesIO(), [], list(pages)
    end = "_" if any(grade.row.submission.has_old_folder for grade in grades if grade.row) else ""
    partners = {grade.adjustment.same_as for grade in grades}
    teams = {grade.person.team for grade in grades}
    with zipfile.ZipFile(content, "w") as archive:
        for grade in (grade for grade in grades if grade.text and not grade.is_disputed):
            places = list(_places(grade, roster, folder, end))
            is_shared = _may_be_a_canvas_group(grade, grade.person in partners)
            unreached += [] if places or grade.person in teams else [grade.name]
            for name, student in places:
                is_own = (is_shared and grade.reason) or (student and len(grade.finals) > 1)
                own = page(grade, folder, student, is_shared) if is_own else pages[grade]
                archive.writestr(zipfile.ZipInfo(f"{name}.txt"), text(grade, student, is_shared))
                archive.writestr(zipfile.ZipInfo(f"{name}.html"), own, zipfile.ZIP_DEFLATED)
    return content.getvalue(), unreached


def _may_be_a_canvas_group(grade: Grade, has_partner: bool) -> bool:
    """Returns whether a submission may be a Canvas group's.

    Canvas names such a download after the group, and posts its file to every member.
    """
    submission, students = grade.person.submission, grade.person.students
    if not (submission and submission.platform == CANVAS):
        return False
    return has_partner or not any(
        is_name_of(submission.student, student.name) for student in students
    )


def _places(
    grade: Grade, roster: Roster | None, folder: OutputFolder, end: str
) -> Iterator[tuple[str, Student | None]]:
    submission = grade.person.submission
    platform = (submission and submission.platform) or (roster and roster.platform)
    if platform == MOODLE:
        # A team's folder has the group's id, which could be a student's. Only the roster tells.
        for student in grade.person.students:
            is_the_sender = (
                submission and submission.lms_id == student.id and len(grade.finals) == 1
            )
            name = submission.student if submission and is_the_sender else student.name
            name = re.sub(r"[_/\\\x00-\x1f]+|^[.~]+", " ", name).strip()[:150] or "student"
            yield f"{name}_{student.id}_assignsubmission_file{end}/feedback", student
    elif not (submission and submission.platform == CANVAS):
        yield f"{folder.stem_of(grade.person.name)}", None
    elif submission.upload:
        # Canvas takes the first two pieces that are all digits for the ids.
        name = re.sub(r"[\W_]+", "", submission.student)[:80] or "student"
        name = f"s{name}" if name.isdecimal() else name
        yield f"{name}_{submission.lms_id}_{submission.upload}_feedback", None
