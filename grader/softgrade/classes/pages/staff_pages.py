"""Prepares what only the staff see of students' work: each one's page, and each group's example."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from softgrade.base.digests import digest_of_data
from softgrade.base.installation import code_digest
from softgrade.base.kinds import HIDDEN
from softgrade.base.location import Location
from softgrade.base.result import Cause, Fix, Result
from softgrade.base.storage import write_atomically
from softgrade.classes.grades.adjustments import TO_FILL_IN, Adjustments
from softgrade.classes.grades.credits import softmax_mistakes
from softgrade.classes.grades.deciding import Grade
from softgrade.classes.pages.groups import Group
from softgrade.classes.pages.in_force import for_one
from softgrade.classes.pages.summary import Summary
from softgrade.classes.running.losses import SharedCause, question_of
from softgrade.classes.running.rows import Row
from softgrade.classes.running.work import Listing, Passages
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
    credit: str  # Likewise, to give part of the points for it.


class ShownSlip(NamedTuple):
    """This is a slip that several students have made, as the first of them has it."""

    slip: SharedCause
    member: Grade
    fault: ShownCause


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
            credit = _credit_line(member, [group.question], summary, adjustments)
            shown.append(ShownGroup(group, member, faults, line, credit))
    return shown


def shown_slips(summary: Summary) -> Iterator[ShownSlip]:
    """Yields each shared slip with one student's line and its fix."""
    for slip in summary.slips:
        member = summary.grade_of(name := slip.submissions[0])
        assert member.row
        faults = _faults(member.row, summary.folder.result_of(name), Passages())
        mended = (fault for fault in faults if fault.fixes and fault.fixes[0].way in slip.title)
        if own := [fault for fault in mended if slip.question in ("", fault.question)]:
            yield ShownSlip(slip, member, own[0])


def credit_for(topic: SharedCause, summary: Summary, adjustments: Adjustments) -> str:
    """Returns the line that gives credit for a mistake of softmax, if someone has only that."""
    for member in map(summary.grade_of, topic.submissions[:20]):
        named = softmax_mistakes(member.row, summary.config) if member.row else {}
        questions = [
            id for id in named if named[id] == (topic.cause,) and topic.question in ("", id)
        ]
        if questions:
            return _credit_line(member, questions, summary, adjustments)
    return ""


def _credit_line(
    member: Grade, questions: Sequence[str], summary: Summary, adjustments: Adjustments
) -> str:
    """Returns nothing where the mistake has its credit already."""
    row = member.row
    given = {one.credit.question for one in summary.allowances if row and one.covers(row)}
    credit = " ".join(f"{id}=POINTS" for id in questions if id not in given)
    cells = {"student": member.handle, "credit": credit, "reason": TO_FILL_IN}
    return adjustments.line(cells) if credit else ""


def write_staff_pages(summary: Summary, adjustments: Adjustments) -> list[str]:
    """Writes them, and returns their paths in the folder."""
    return [_write_students_page(grade, summary, adjustments) for grade in summary.grades]


def _write_students_page(grade: Grade, summary: Summary, adjustments: Adjustments) -> str:
    folder, row, note = summary.folder, grade.row, summary.note(grade)
    path = folder.path / (name := folder.staff_page_of(grade.person.name))
    cells = {"student": grade.handle, "add": "POINTS", "reason": TO_FILL_IN}
    line = adjustments.offer(grade.person, cells, summary.config)
    # With its plots the page is large, so it is made again only if what it shows has changed.
    facts = grade.label, grade.so_far, grade.text, grade.max_score, note, line, code_digest()
    stamp = f"<!-- {digest_of_data(facts, row and row.fingerprint, grade.remarks)} -->\n".encode()
    if path.is_file() and not (row and row.is_fresh):
        with path.open("rb") as file:
            if file.readline() == stamp:
                return name
    result = row and folder.result_of(row.name)
    page = html.page(
        "staff",
        grade=grade,
        decided=for_one(grade),
        parts=summary.config.manual,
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
    questions = {check.id: question_of(check) for check in result.checks}
    public = [
        cause
        for cause in result.causes
        if cause.id != HIDDEN.kind and cause not in unwritten(result)
    ]
    for cause in sorted([*public, *row.secret_causes], key=lambda cause: -cause.points):
        check = cause.checks[0] if cause.checks else ""
        question = questions.get(check) or check.partition("-")[0]
        listings = [_marked(listing, cause) for listing in passages.functions.get(question, ())]
        fixes = {(fix.slip.line, fix.code): fix for fix in row.fixes if fix.slip in cause.slips}
        yield ShownCause(cause, question, cause in row.secret_causes, listings, [*fixes.values()])


def _marked(listing: Listing, cause: Cause) -> Listing:
    """Returns a listing in which the lines that a cause names stand out."""
    marked = listing.html
    for place in cause.slips or [cause.failure]:
        if Location(place.file or "", 0, place.cell).source == listing.source:
            start = f'<span data-line="{place.line}"'
            marked = marked.replace(start, f'{start} class="at"')
    return listing._replace(html=marked)
