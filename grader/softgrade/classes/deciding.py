"""From each program's score to a final one: partners, lateness, and the instructor's word."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta

from softgrade.base.text import printable, printable_name
from softgrade.classes.adjustments import Adjustment
from softgrade.classes.marking import Row
from softgrade.classes.people import Person
from softgrade.classes.roster import EXCUSED
from softgrade.classes.statuses import delay_in, is_draft
from softgrade.grading.config import Late
from softgrade.grading.lateness import days_late, penalised
from softgrade.reports.wording import number


@dataclass(eq=False)
class Grade:
    person: Person
    adjustment: Adjustment
    row: Row | None  # The result that counts, which may be a partner's.
    score: float | None
    max_score: float
    days_late: int | None = 0  # None: late, but the platform does not say by how much.
    remarks: list[str] = field(default_factory=list)  # For the student.
    identical_to: list[str] = field(default_factory=list)
    entered: list[str] = field(default_factory=list)  # Grades of a person's, in the roster.

    @property
    def name(self) -> str:
        return printable_name(self.person.name)

    @property
    def text(self) -> str:
        return (
            EXCUSED
            if self.adjustment.is_excused
            else ""
            if self.score is None
            else number(self.score)
        )

    @property
    def is_draft(self) -> bool:
        return bool(self.row) and any(is_draft(each.status) for each in self.person.students)

    @property
    def is_decided(self) -> bool:
        return self.adjustment.is_excused or self.adjustment.score is not None

    @property
    def is_listed(self) -> bool:
        """Someone with neither a submission nor a decision has no grade, and no row."""
        return bool(self.row) or self.is_decided


def decide(
    person: Person,
    rows: Mapping[str, Row],
    adjustments: Mapping[Person, Adjustment],
    policy: Late,
    max_score: float,
) -> Grade:
    own = adjustments.get(person, Adjustment())
    row = rows[person.submission.name] if person.submission else None
    days, override, remarks = _days_late(person, policy), own.score, []
    if own.same_as:
        partner = decide(own.same_as, rows, adjustments, policy, max_score)
        row, days = partner.row, partner.days_late
        override = partner.score if override is None and partner.is_decided else override
        remarks.append(f"This is the result of your partner's submission, {partner.name}.")
    days = days if own.days_late is None else own.days_late
    score, most = (row.score, row.max_score or max_score) if row else (None, max_score)
    if own.is_excused:
        score = None
        remarks.append("You are excused from this assignment.")
    elif override is not None:
        checks_gave = "" if score is None else f" The checks gave {number(score)}."
        remarks.append(f"Your instructor set the score to {number(override)}.{checks_gave}")
        score, most = override, max_score
    elif days is None:
        remarks += ["Handed in late."] if row and row.submission.late else []
    elif days and score is not None:
        score, remark = penalised(score, most, days, policy)
        remarks.append(remark)
    remarks += [f"Your instructor chose the file {printable_name(own.file)}."] if own.file else []
    remarks += [f"Reason: {printable(own.reason)}"] if own.reason else []
    return Grade(person, own, row, score, most, days, remarks)


def _days_late(person: Person, policy: Late) -> int | None:
    if not person.submission:
        return 0
    delays = [delay_in(each.status) for each in person.students]
    if person.submission.late or None in delays:
        return None
    return days_late(min((delay or timedelta() for delay in delays), default=timedelta()), policy)
