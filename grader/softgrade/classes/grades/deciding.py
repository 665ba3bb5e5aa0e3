"""Decides each student's one final grade. Every file and page only renders that."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from typing import NamedTuple

from softgrade.base.points import total
from softgrade.base.text import listed, printable, printable_name
from softgrade.classes.grades.adjustments import Adjustment
from softgrade.classes.grades.credits import Allowance
from softgrade.classes.intake.people import Person
from softgrade.classes.intake.roster import EXCUSED, Student
from softgrade.classes.intake.statuses import delay_in, is_draft
from softgrade.classes.running.regrading import Choice
from softgrade.classes.running.rows import Row
from softgrade.grading.config import Config, Late
from softgrade.grading.lateness import days_late, penalised
from softgrade.reports.wording import number


class Final(NamedTuple):
    """This is what counts for one student, on the scale that is uploaded."""

    text: str  # A number, EX, a grade as a person entered it, or nothing.
    out_of: float
    is_entered: bool = False  # By a person, in the gradebook.
    is_there: bool = False  # The gradebook has it already, so it need not be uploaded.
    dispute: str = ""  # Why that entry may not be a person's. Until it is settled, nothing is sent.


@dataclass(eq=False)
class Grade:
    """A grade is one person's score after every adjustment, and what counts for each of their
    students.
    """

    person: Person
    adjustment: Adjustment
    row: Row | None  # The result that counts, which may be a partner's.
    score: float | None  # In the config's points.
    max_score: float
    days_late: int | None = 0  # None: late, but the platform does not say by how much.
    remarks: list[str] = field(default_factory=list)  # For the student.
    late_penalty: str = ""  # That one of the remarks, if points were taken off.
    is_stale: bool = False  # The result was made under other settings, and so gives no score.
    manual: dict[str, float | None] = field(default_factory=dict)  # None: not graded yet.
    comments: dict[str, str] = field(default_factory=dict)  # On those parts.
    so_far: float | None = None  # The score, with 0 for each part that is not graded yet.
    finals: dict[Student, Final] = field(default_factory=dict)  # For each who is in the roster.
    withdrawn: list[str] = field(default_factory=list)  # Ours in the roster, which no longer stand.
    override: float | None = None  # With `added`, as decided for this person or for a partner.
    added: float | None = None
    checked: float | None = None  # The checks' points, after a person's word and any credit.
    credited: dict[str, float] = field(default_factory=dict)  # What credit adds, by question.
    given_for_checks: float | None = None  # By the instructor, for this person or for a partner.
    penalty: float = 0  # The points that lateness has cost.
    identical_to: list[str] = field(default_factory=list)
    same_program: list[str] = field(default_factory=list)  # Those that differ only in names.

    @property
    def name(self) -> str:
        """Returns the person's name, safe to show."""
        return printable_name(self.person.name)

    @property
    def handle(self) -> str:
        """Returns the text that names this person in adjustments.csv."""
        person = self.person
        return self.name if person.submission else printable_name(person.students[0].id)

    @property
    def label(self) -> str:
        """Returns the person's name on the roster, with that of the submission."""
        known, has_work = self.person.roster_name, self.person.submission
        return f"{known} ({self.name})" if known and has_work else known or self.name

    @property
    def text(self) -> str:
        """Returns the grade as a cell of a sheet has it, which is empty where there is none."""
        if self.adjustment.is_excused:
            return EXCUSED
        return "" if self.score is None else number(self.score)

    @property
    def reason(self) -> str:
        """Returns the remark that gives the instructor's reason, if there is one."""
        shown = self.adjustment.shown_reason
        return f"Reason: {printable(shown, len(shown))}" if shown else ""

    @property
    def share(self) -> float | None:
        """Returns the score as a share of the maximum."""
        return None if self.score is None else self.score / self.max_score

    @property
    def final(self) -> Final:
        """Returns the grade that the pages show.

        In a team, that is one which softgrade gave, if any member has one, rather than one that a
        person entered.
        """
        finals = sorted(self.finals.values(), key=lambda final: final.is_entered)
        return finals[0] if finals else Final(self.text, self.max_score)

    @property
    def entered(self) -> list[str]:
        """Returns the grades that a person has already entered in the gradebook for the members."""
        return [final.text for final in self.finals.values() if final.is_entered]

    @property
    def is_disputed(self) -> bool:
        """Returns whether a person has to say if the gradebook's grade stays."""
        return any(final.dispute for final in self.finals.values())

    @property
    def is_late(self) -> bool:
        """Returns whether the work came late, even if it is not known by how much."""
        return bool(
            self.days_late or (self.days_late is None and self.row and self.row.submission.late)
        )

    @property
    def is_draft(self) -> bool:
        """Returns whether the platform holds the work as a draft that was never submitted."""
        return bool(self.row) and any(is_draft(student.status) for student in self.person.students)

    @property
    def is_decided(self) -> bool:
        """Returns whether the instructor has set the score or excused the student."""
        return self.adjustment.is_excused or self.override is not None

    @property
    def is_listed(self) -> bool:
        """Returns whether grades.csv has a row for this person.

        Someone with neither a submission nor a decision has none.
        """
        has_points = self.adjustment.manual or self.given_for_checks is not None
        return bool(self.row or has_points) or self.is_decided

    def points_on(self, question: str) -> float | None:
        """Returns the points on one question, with any credit."""
        if not (self.row and question in self.row.earned):
            return None
        return total([self.row.earned[question][0], self.credited.get(question, 0)])

    @property
    def unmarked(self) -> list[str]:
        """Returns the parts of [manual] that have to be marked before there is a score."""
        is_waiting = self.score is None and self.is_listed and not self.is_decided
        return [name for name, points in self.manual.items() if points is None and is_waiting]


def decide(
    person: Person,
    rows: Mapping[str, Row],
    adjustments: Mapping[Person, Adjustment],
    config: Config,
    allowances: Sequence[Allowance] = (),
) -> Grade:
    """Returns the score in the config's points: partners, lateness and the instructor's word."""
    adjustment = adjustments.get(person, Adjustment())
    row = rows[person.submission.name] if person.submission else None
    grade = Grade(person, adjustment, row, None, config.max_total)
    delay = _delay(person)
    grade.days_late = None if delay is None else days_late(delay, config.late)
    grade.manual = {name: None for name, _ in config.manual}
    if row and row.is_carried:
        chosen = adjustment.file, Choice(adjustment.file, adjustment.rename).renamed
        grade.is_stale = row.suite != config.digest or (row.file, row.renames) != chosen
    grade.override, grade.added = adjustment.score, adjustment.add
    grade.given_for_checks = adjustment.checks
    _take_partners_marks(grade, adjustments)
    if adjustment.same_as:
        partner = decide(adjustment.same_as, rows, adjustments, config)
        grade.row, grade.days_late, grade.manual = partner.row, partner.days_late, partner.manual
        grade.is_stale, grade.comments = partner.is_stale, partner.comments
        delay = _delay(adjustment.same_as)
        if adjustment.checks is None:
            grade.given_for_checks = partner.given_for_checks
        if grade.override is None:
            grade.override = partner.override
            grade.added = partner.added if grade.added is None else grade.added
        grade.remarks.append(f"This is the result of your partner's submission, {partner.name}.")
    grade.days_late = grade.days_late if adjustment.days_late is None else adjustment.days_late
    grade.manual = grade.manual | dict(adjustment.manual)
    grade.comments = grade.comments | dict(adjustment.comments)
    checked = grade.row.score if grade.row else None
    if adjustment.is_excused:
        grade.remarks.append("You are excused from this assignment.")
    elif (override := grade.override) is not None:
        checks_gave = "" if checked is None else f" The checks gave {number(checked)}."
        grade.remarks.append(f"Your instructor set the score to {number(override)}.{checks_gave}")
        grade.score = override
        _add_points(grade, grade.added)
        grade.so_far = grade.score
    else:
        _settle_the_checks(grade, allowances)
        _add_up(grade, config)
        _take_off_for_lateness(grade, config.late, None if adjustment.days_late else delay)
        _add_points(grade, grade.added)
        grade.so_far = grade.score
        if grade.score is not None and None in grade.manual.values():
            grade.score, grade.late_penalty = None, ""
    grade.remarks += _remarks_on_decisions(grade)
    return grade


def _take_partners_marks(grade: Grade, adjustments: Mapping[Person, Adjustment]) -> None:
    """A mark for shared work counts on whichever partner's row it stands, unless two differ."""
    partners = [other for other in adjustments.values() if other.same_as is grade.person]
    for part in grade.manual:
        marks = {points for other in partners for name, points in other.manual if name == part}
        if len(marks) == 1:
            grade.manual[part] = marks.pop()
    grade.comments = {part: text for other in partners for part, text in other.comments}


def _settle_the_checks(grade: Grade, allowances: Sequence[Allowance]) -> None:
    """Takes the instructor's points for the checks, or else theirs with any credit."""
    row = grade.row
    if grade.given_for_checks is not None:
        grade.checked = grade.given_for_checks
    elif not row:
        # Someone who handed in no code has a score only if a person has marked something else.
        grade.checked = 0.0 if grade.adjustment.manual else None
    elif row.score is not None and not grade.is_stale:
        credits = (allowance.credit for allowance in allowances if allowance.covers(row))
        best = {credit.question: credit for credit in sorted(credits, key=lambda c: c.points)}
        for question, points, reason in best.values():
            earned, most = row.earned[question]
            if points > earned:
                grade.credited[question] = total([points, -earned])
                grade.remarks.append(
                    f"On {question}, your instructor gives {number(points)} of {number(most)} for "
                    f"your mistake, in the place of {number(earned)}."
                    + (f" Reason: {printable(reason, len(reason))}" if reason else "")
                )
        grade.checked = total([row.score, *grade.credited.values()])


def _add_points(grade: Grade, added: float | None) -> None:
    """Applies the column `add`, without going below 0 or above the maximum."""
    if added and grade.score is not None:
        before, after = grade.score, min(max(total([grade.score, added]), 0), grade.max_score)
        grade.score, verb = after, "added" if added > 0 else "took off"
        moved = f"from {number(before)} to {number(after)}"
        grade.remarks.append(f"Your instructor {verb} {number(abs(added))}, {moved}.")


def _remarks_on_decisions(grade: Grade) -> Iterator[str]:
    """Yields what the student is told of the instructor's comments, choices and reason."""
    adjustment = grade.adjustment
    yield from (f"On {part}: {printable(text, len(text))}" for part, text in grade.comments.items())
    if adjustment.file:
        yield f"Your instructor chose the file {printable_name(adjustment.file)}."
    for written, asked in adjustment.rename:
        yield f"Your {printable_name(written)} was graded as {asked}."
    if grade.reason:
        yield grade.reason


def _add_up(grade: Grade, config: Config) -> None:
    """Adds a person's points to those of the checks. One that is not there yet counts as 0."""
    row, checked, is_given = grade.row, grade.checked, grade.given_for_checks is not None
    if checked is None:
        return
    most = row.max_score if row and not is_given else config.max_score
    grade.max_score = total([most, *dict(config.manual).values()])
    given = {name: points for name, points in grade.manual.items() if points is not None}
    share = f"{number(checked)} of {number(most)}"
    if is_given:
        grade.remarks.append(f"Your instructor gave {share} in the place of the checks.")
    elif config.manual:
        grade.remarks.append(f"The checks gave {share}{', with that' if grade.credited else ''}.")
    grade.remarks += (
        f"{n}: {number(given[n])} of {number(m)}." for n, m in config.manual if n in given
    )
    if waiting := [name for name in grade.manual if name not in given]:
        grade.remarks.append(
            f"Your grade is incomplete: a person has yet to grade {listed(waiting)}."
        )
    grade.score = total([checked, *given.values()])


def _take_off_for_lateness(grade: Grade, policy: Late, delay: timedelta | None) -> None:
    if grade.days_late is None and grade.is_late:
        grade.remarks.append("Handed in late.")
    elif grade.days_late and grade.score is not None:
        left, remark = penalised(grade.score, grade.max_score, grade.days_late, policy, delay)
        grade.score, grade.penalty, grade.late_penalty = left, total([grade.score, -left]), remark
        grade.remarks.append(remark)


def _delay(person: Person) -> timedelta | None:
    """Returns how late the platform says that the work came, or None if it does not say."""
    if not person.submission:
        return timedelta()
    delays = [delay_in(student.status) for student in person.students]
    if person.submission.late or None in delays:
        return None
    return min((delay or timedelta() for delay in delays), default=timedelta())
