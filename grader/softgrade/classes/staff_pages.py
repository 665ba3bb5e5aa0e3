"""Writes the pages that only the staff see: each student's work, and each part to be marked."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from softgrade.base.installation import code_digest
from softgrade.base.kinds import HIDDEN
from softgrade.base.result import Cause, Fix, Result
from softgrade.base.storage import write_atomically
from softgrade.base.text import digest_of
from softgrade.classes.adjustments import Adjustments, comment_column
from softgrade.classes.deciding import Grade
from softgrade.classes.marking import Row
from softgrade.classes.marks import edit_columns, entered_edits
from softgrade.classes.second_opinion import Group
from softgrade.classes.spreadsheet import as_text
from softgrade.classes.summary import Summary
from softgrade.classes.work import Listing, Passages
from softgrade.reports import html
from softgrade.reports.wording import unwritten

_MOST_GROUPS = 5  # Of one question.


class ShownCause(NamedTuple):
    """This is a cause, beside the student's functions that its question calls."""

    cause: Cause
    question: str
    is_secret: bool  # The student is not shown its case.
    listings: Sequence[Listing]
    fixes: Sequence[Fix]


class ShownGroup(NamedTuple):
    """This is a group with the same wrong answers, and the member whose work stands for it."""

    group: Group
    member: Grade
    faults: list[ShownCause]
    line: str  # Of adjustments.csv, to accept that member's version.


def shown_groups(summary: Summary, adjustments: Adjustments) -> list[ShownGroup]:
    """Returns the largest groups of each question."""
    shown, counts = [], Counter[str]()
    for group in summary.groups:
        counts[group.question] += 1
        if counts[group.question] <= _MOST_GROUPS:
            # The best student is the least likely to have further mistakes that would be accepted.
            row = max(group.members, key=lambda row: row.score or 0)
            result, passages = (
                summary.folder.result_of(row.name),
                summary.folder.passages_of(row.name),
            )
            faults = [
                fault
                for fault in _faults(row, result, passages)
                if fault.question == group.question
            ]
            member = summary.grade_of(row.name)
            line = adjustments.line({"student": member.handle, "accept": group.question})
            shown.append(ShownGroup(group, member, faults, line))
    return shown


def write_staff_pages(summary: Summary, adjustments: Adjustments) -> list[str]:
    """Writes them, and returns their paths in the folder."""
    written = [_write_students_page(grade, summary, adjustments) for grade in summary.grades]
    return written + [_write_marking_page(*part, summary) for part in summary.config.manual]


def _write_students_page(grade: Grade, summary: Summary, adjustments: Adjustments) -> str:
    folder, row, note = summary.folder, grade.row, summary.note(grade)
    path = folder.path / (name := folder.staff_page_of(grade.person.name))
    line = adjustments.line({"student": grade.handle, "add": "POINTS", "reason": "REASON"})
    # With its plots the page is large, so it is made again only if what it shows has changed.
    facts = grade.label, grade.so_far, grade.text, grade.max_score, note, line, code_digest()
    stamp = f"<!-- {digest_of(ascii((facts, row and row.fingerprint)), 32)} -->\n".encode()
    if path.is_file() and not (row and row.is_fresh):
        with path.open("rb") as file:
            if file.readline() == stamp:
                return name
    result = row and folder.result_of(row.name)
    page = html.page(
        "staff",
        grade=grade,
        result=result,
        faults=list(_faults(row, result, folder.passages_of(row.name)))
        if row and result is not None
        else [],
        work=folder.whole_work_of(row.name) if row else "",
        feedback=folder.page_of(grade.person.name),
        line=line,
    )
    write_atomically(path, stamp + page.encode(errors="replace"))
    return name


def _faults(row: Row, result: Result, passages: Passages) -> Iterator[ShownCause]:
    """Yields each cause, with the failed secret cases in the place of the note that hides them."""
    questions = {check.id: check.question for check in result.checks}
    public = [
        cause
        for cause in result.causes
        if cause.id != HIDDEN.kind and cause not in unwritten(result)
    ]
    for cause in sorted([*public, *row.secret_causes], key=lambda cause: -cause.points):
        check = cause.checks[0] if cause.checks else ""
        question = questions.get(check) or check.partition("-")[0]
        listings = passages.functions.get(question, ())
        fixes = {(fix.slip.line, fix.code): fix for fix in row.fixes if fix.slip in cause.slips}
        yield ShownCause(cause, question, cause in row.secret_causes, listings, [*fixes.values()])


def _write_marking_page(part: str, most: float, summary: Summary) -> str:
    folder = summary.folder
    # A final score leaves no room for a mark, and a partner takes the other's.
    grades = [
        grade for grade in summary.grades if not (grade.is_decided or grade.adjustment.same_as)
    ]
    answers = {
        grade: folder.passages_of(grade.row.name).answers.get(part, "")
        for grade in grades
        if grade.row
    }
    page = html.page(
        "marking",
        part=part,
        most=most,
        columns=["student", *edit_columns(part), *edit_columns(comment_column(part))],
        entered=entered_edits(folder.path),
        grades=grades,
        answers=answers,
        folder=folder,
        as_text=as_text,
        # Browsers keep one store for all local files, so each class and part needs a name in it.
        store=f"softgrade {digest_of(str(folder.secret_seed), 6)} {part}",
    )
    write_atomically(
        folder.path / (name := folder.marking_page_of(part)), page.encode(errors="replace")
    )
    return name
