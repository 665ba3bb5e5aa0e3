"""Sums up the class: grades.csv, and the figures for the page that says what to reteach."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from statistics import fmean, median
from typing import NamedTuple

from softgrade.base.result import Cause
from softgrade.base.text import listed, printable_name
from softgrade.classes.grades.changes import Change
from softgrade.classes.grades.credits import Allowance
from softgrade.classes.grades.deciding import Grade
from softgrade.classes.intake.spreadsheet import number_in, table, tidy
from softgrade.classes.pages.groups import Group, groups
from softgrade.classes.running.folder import OutputFolder
from softgrade.classes.running.losses import SharedCause, topics
from softgrade.grading.config import Config
from softgrade.grading.teaching import every_id
from softgrade.reports.wording import number

_COLUMNS = (
    "submission score max_score status mistakes language late note feedback "
    "program_score days_late identical_to library name final final_out_of"
)


class QuestionFigures(NamedTuple):
    """This says how the class did on one question. A program is one question, without an id."""

    id: str
    mean: float
    max_score: float
    full_marks: int
    students: int
    topics: list[SharedCause]  # The costliest first.

    @property
    def points_lost(self) -> float:
        """Returns the points that mistakes have cost, as opposed to functions that were not
        written.
        """
        return round(sum(topic.points for topic in self.topics), 2)


class Summary:
    """A summary is the figures of one run.

    A submission that stands for a roster's student counts once.
    """

    def __init__(
        self,
        grades: Sequence[Grade],
        folder: OutputFolder,
        config: Config,
        allowances: Sequence[Allowance] = (),
    ) -> None:
        self.grades, self.folder, self.config, self.allowances = grades, folder, config, allowances
        self.ids = every_id()
        self.rows = list({grade.row.name: grade.row for grade in grades if grade.row}.values())
        stood_for = {grade.adjustment.same_as for grade in grades if grade.person.students}
        stood_for |= {grade.person.team for grade in grades}
        self._counted = [
            grade for grade in grades if grade.person.students or grade.person not in stood_for
        ]
        self.unmarked = Counter(
            part for grade in self._counted if _awaits_marks(grade) for part in grade.unmarked
        )
        # Totals with and without a person's marks would make no one distribution.
        self.max_score = config.max_score if self.unmarked else config.max_total
        shares = map(_share_of_the_checks if self.unmarked else _share, self._counted)
        self.scores = [share * self.max_score for share in shares if share is not None]
        checks = config.checks.values() if config.is_by_question else ()
        self.question_ids = list(dict.fromkeys(check.question for check in checks))

    @cached_property
    def topics(self) -> list[SharedCause]:
        """Returns the causes on every question, the costliest first."""
        return topics({row.name: row.losses for row in self.rows})

    @cached_property
    def slips(self) -> list[SharedCause]:
        """Returns the slips that several students have made, each with its fix as its title."""
        found = topics({row.name: row.slips for row in self.rows})
        return [slip for slip in found if slip.submissions[1:]]

    @cached_property
    def groups(self) -> list[Group]:
        """Returns the groups with the same wrong answers, those that doubt the solution first."""
        return groups(self.rows)

    @cached_property
    def questions(self) -> list[QuestionFigures]:
        """Returns each question's figures, in the order of the points that mistakes cost."""
        found = []
        for id in self.question_ids or [""]:
            results = [row.questions.get(id) if id else row for row in self.rows]
            if pairs := [(r.score, r.max_score) for r in results if r and r.score is not None]:
                mean = round(fmean(score for score, _ in pairs), 1)
                full = sum(score == most for score, most in pairs)
                about_it = [topic for topic in self.topics if topic.question == id]
                found.append(QuestionFigures(id, mean, pairs[0][1], full, len(pairs), about_it))
        return sorted(found, key=lambda question: -question.points_lost)

    def example_of(self, topic: SharedCause) -> Cause:
        """Returns the cause as one of the topic's students has it, with a case of its question."""
        result = self.folder.result_of(topic.submissions[0])
        failed = {check.id: check for check in result.checks if check.question == topic.question}
        causes = [c for c in result.causes if c.id == topic.cause and failed.keys() & {*c.checks}]
        cause = max(causes, key=lambda cause: cause.title.endswith(topic.title))
        own = next(failed[id] for id in cause.checks if id in failed)
        if own.id == cause.checks[0] or not own.failure:
            return cause
        return replace(cause, failure=own.failure, input=own.failure.input)

    def grade_of(self, submission: str) -> Grade:
        """Returns the grade of whoever handed a submission in."""
        return next(
            grade
            for grade in self.grades
            if getattr(grade.person.submission, "name", "") == submission
        )

    @cached_property
    def lists_of(self) -> dict[str, list[str]]:
        """Returns for each submission its topics, slips and groups, as `t0`, `s1` and `g2`."""
        found = defaultdict[str, list[str]](list)
        for place, topic in enumerate(self.topics):
            for name in topic.submissions:
                found[name].append(f"t{place}")
        for place, slip in enumerate(self.slips):
            for name in slip.submissions:
                found[name].append(f"s{place}")
        for place, group in enumerate(self.groups):
            for row in group.members:
                found[row.name].append(f"g{place}")
        return found

    @property
    def late(self) -> list[Grade]:
        """Returns the grades of those who handed in late."""
        return [grade for grade in self._counted if grade.is_late]

    @property
    def figures(self) -> dict[str, str]:
        """Returns the numbers that head the class's page, by their captions."""
        figures = {"submissions": f"{len(self.rows):,}"}
        if self.scores:
            on_the_checks = " on the checks" if self.unmarked else ""
            figures[f"with full marks{on_the_checks}"] = f"{self.histogram[-1]:,}"
            figures[f"median of {len(self.scores):,}"] = number(round(median(self.scores), 1))
            figures[f"mean{on_the_checks}"] = number(round(fmean(self.scores), 1))
        waiting = [grade for grade in self._counted if not (grade.text or grade.final.text)]
        incomplete = sum(map(_awaits_marks, waiting))
        further = {"late": len(self.late), "incomplete": incomplete}
        figures |= {name: f"{many:,}" for name, many in further.items() if many}
        return figures | {"without a verdict": f"{len(waiting) - incomplete:,}"}

    @property
    def histogram(self) -> list[int]:
        """Counts the scores in each tenth of the maximum, and last those that are perfect."""
        tenths = Counter(int(10 * score / self.max_score + 1e-9) for score in self.scores)
        return [tenths[tenth] for tenth in range(11)]

    @property
    def pass_rates(self) -> Iterator[tuple[str, int, int]]:
        """Returns each check, with how many passed it of how many."""
        tried = Counter(id for row in self.rows for id in row.passed)
        passed = Counter(id for row in self.rows for id, passes in row.passed.items() if passes)
        return ((id, passed[id], total) for id, total in tried.items())

    @property
    def missing(self) -> list[tuple[str, int]]:
        """Returns the libraries and files that are not here, and how many students need each."""
        waiting = (grade.row.missing for grade in self.grades if grade.row and not grade.text)
        return Counter(filter(None, waiting)).most_common()

    def describe(self, change: Change) -> str:
        """Says in one line whose grade changed, how and why."""
        who = self._labels.get(change.who, change.who)
        return f"{who}: {change.before or 'none'} to {change.after or 'none'} ({change.why})"

    @cached_property
    def _labels(self) -> dict[str, str]:
        return {grade.name: grade.label for grade in self.grades}

    def note(self, grade: Grade) -> str:
        """Returns all that the staff should know of a grade, in one line."""
        remarks = (
            tidy(remark).removesuffix(".")
            for remark in grade.remarks
            if remark != "Handed in late."
        )
        return "; ".join(filter(None, [*self._facts(grade), *remarks]))

    def brief_note(self, grade: Grade) -> str:
        """Returns the same, without the remarks that only add up a score."""
        partner = grade.adjustment.same_as
        same = f"the same as {printable_name(partner.name)}" if partner else ""
        credits = f"credit on {listed(grade.credited)}" if grade.credited else ""
        notes = [*self._facts(grade), same, credits, grade.late_penalty, tidy(grade.reason)]
        return "; ".join(filter(None, notes))

    def _facts(self, grade: Grade) -> list[str]:
        row = grade.row
        notes = [row.note if row else ""]
        notes += (tidy(w) for w in (row.warnings if row else ()) if w not in self.config.warnings)
        notes.append("a draft, never submitted" if grade.is_draft else "")
        notes += ["kept from an earlier run"] if row and row.is_carried else []
        notes += [f"calls a library's {row.traits.library}"] if row and row.traits.library else []
        notes += (f"the roster's {text} stays" for text in grade.entered)
        return notes

    def grades_csv(self) -> bytes:
        """Returns the content of grades.csv."""
        question_columns = (
            f"{id} (question)" if id in _COLUMNS.split() else id for id in self.question_ids
        )
        return table(
            [*_COLUMNS.split(), *question_columns, *dict(self.config.manual), "late_penalty"],
            map(self._cells, self.grades),
        )

    def _cells(self, grade: Grade) -> list[str]:
        row = grade.row
        scores = map(grade.points_on, self.question_ids)
        return [
            grade.name,
            grade.text,
            number(grade.max_score),
            *((row.status, " ".join(row.mistakes), row.language) if row else ("", "", "")),
            "late" if grade.is_late else "",
            self.note(grade),
            self.folder.page_of(grade.person.name),
            number(row.score) if row and row.score is not None else "",
            str(grade.days_late or ""),
            "; ".join(grade.identical_to),
            row.traits.library if row else "",
            grade.person.roster_name,
            grade.final.text,
            number(grade.final.out_of),
            *(
                "" if points is None else number(points)
                for points in [*scores, *grade.manual.values(), grade.penalty or None]
            ),
        ]


def _awaits_marks(grade: Grade) -> bool:
    has_verdict = bool(grade.row and not grade.row.error) or grade.given_for_checks is not None
    return has_verdict and bool(grade.unmarked) and not grade.final.is_entered


def _share_of_the_checks(grade: Grade) -> float | None:
    row = grade.row
    points = row.score if row and grade.checked is None else grade.checked
    if not row or points is None or grade.is_stale or grade.adjustment.is_excused:
        return None
    return points / row.max_score


def _share(grade: Grade) -> float | None:
    """Returns the share of the points that counts, which may be a person's grade."""
    if not grade.final.is_entered:
        return grade.share
    value = number_in(grade.final.text)
    return None if value is None else min(value / grade.final.out_of, 1)
