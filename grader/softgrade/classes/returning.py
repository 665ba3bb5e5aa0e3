"""What goes back to the platform: grades in the roster, and feedback under its names."""

import io
import re
import zipfile
from collections.abc import Iterator, Sequence

from softgrade.classes.deciding import Grade
from softgrade.classes.download import CANVAS, MOODLE
from softgrade.classes.folder import OutputFolder
from softgrade.classes.history import Entry, History, key_of
from softgrade.classes.roster import EXCUSED, Roster, Student
from softgrade.classes.spreadsheet import number_in
from softgrade.reports.wording import points


def fill_in(roster: Roster, grades: Sequence[Grade], history: History) -> None:
    """A grade that a person entered stays, unless an adjustment gives a score."""
    for grade in grades:
        before = history.get(key_of(grade), Entry())
        for student in grade.person.students if grade.text else ():
            if not (grade.is_decided or _is_ours(student, grade, before)):
                grade.entered.append(student.grade)
                continue
            share = None if grade.score is None else grade.score / grade.max_score
            roster.set_grade(student, share and student.scaled(share, grade.max_score))
            roster.set_comment(student, feedback(grade))


def _is_ours(student: Student, grade: Grade, before: Entry) -> bool:
    if student.grade.upper() == EXCUSED:
        return before.score == EXCUSED
    if (value := number_in(student.grade)) is None:
        return student.grade in ("", "-")
    shares = [*before.shares, (grade.score or 0) / grade.max_score]
    return any(abs(student.scaled(share, grade.max_score) - value) < 0.006 for share in shares)


def feedback(grade: Grade) -> str:
    score = "No score" if grade.score is None else f"Score {points(grade.score, grade.max_score)}"
    remarks = [
        *grade.remarks,
        *["The grade in the gradebook is the one that counts."] * bool(grade.entered),
    ]
    return (
        "\n\n".join(["\n".join([score, *remarks]), *([grade.row.feedback] if grade.row else [])])
        + "\n"
    )


def feedback_zip(
    grades: Sequence[Grade], roster: Roster | None, folder: OutputFolder
) -> tuple[bytes, list[str]]:
    """With the names of those whom it cannot reach."""
    content, unreached = io.BytesIO(), []
    with zipfile.ZipFile(content, "w") as archive:
        for grade in (each for each in grades if each.text):
            names = list(_places(grade, roster, folder))
            unreached += [] if names else [grade.name]
            for name in names:
                archive.writestr(zipfile.ZipInfo(name), feedback(grade))
    return content.getvalue(), unreached


def _places(grade: Grade, roster: Roster | None, folder: OutputFolder) -> Iterator[str]:
    submission = grade.person.submission
    platform = (submission and submission.platform) or (roster and roster.platform)
    if platform == MOODLE:
        # A team's folder has the group's id, which could be a student's. Only the roster tells.
        for student in grade.person.students:
            yield f"{_plain(student.name, ' ')}_{student.id}_assignsubmission_file/feedback.txt"
    elif not (submission and submission.platform == CANVAS):
        yield f"{folder.stem_of(grade.person.name)}.txt"
    elif submission.upload:
        # Canvas takes the first two pieces that are all digits for the ids.
        name = "anon" if submission.student == "anon" else _plain(submission.student, "")
        yield f"{'s' * name.isdecimal()}{name}_{submission.lms_id}_{submission.upload}_feedback.txt"


def _plain(name: str, gap: str) -> str:
    return re.sub(r"[\W_]+", gap, name).strip()[:80] or "student"
