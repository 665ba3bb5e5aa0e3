"""The class at a glance: grades.csv, and the figures for the page that says what to reteach."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from statistics import fmean, median
from typing import NamedTuple

from softgrade.base.result import Cause
from softgrade.base.text import count
from softgrade.classes.deciding import Grade
from softgrade.classes.folder import OutputFolder
from softgrade.classes.history import Change
from softgrade.classes.spreadsheet import number_in, table
from softgrade.grading.config import Config
from softgrade.grading.teaching import every_id, title_of
from softgrade.reports.wording import number

_COLUMNS = (
    "submission score max_score status mistakes language late note feedback "
    "program_score days_late identical_to library name final final_out_of"
)


class Topic(NamedTuple):
    """A mistake that the class made, and how often."""

    id: str
    title: str
    times: int
    example: Cause


class QuestionFigures(NamedTuple):
    id: str
    mean: float
    max_score: float
    full_marks: int
    students: int
    commonest: str  # The cause that most have, with their number.


class Summary:
    """The figures of one run. A submission that stands for a roster's student counts once."""

    def __init__(self, grades: Sequence[Grade], folder: OutputFolder, config: Config) -> None:
        self.grades, self.folder, self.config = grades, folder, config
        self.max_score, self.ids = config.max_total, every_id()
        self.rows = list({each.row.name: each.row for each in grades if each.row}.values())
        stood_for = {each.adjustment.same_as for each in grades if each.person.students}
        self._counted = [g for g in grades if g.person.students or g.person not in stood_for]
        self.scores = [
            share * self.max_score for g in self._counted if (share := _share(g)) is not None
        ]
        checks = config.checks.values() if config.is_by_question else ()
        self.question_ids = list(dict.fromkeys(check.question for check in checks))

    @cached_property
    def questions(self) -> list[QuestionFigures]:
        """The one on which the class lost the largest share of the points comes first."""
        found = []
        for id in self.question_ids:
            if own := [row.questions[id] for row in self.rows if id in row.questions]:
                titles = Counter(row.titles[id] for row in self.rows if id in row.titles)
                common = "".join(
                    f"{t.removeprefix(f'{id}: ')} ({count(n, 'student')})"
                    for t, n in titles.most_common(1)
                )
                full = sum(each.score == each.max_score for each in own)
                mean = round(fmean(each.score or 0 for each in own), 1)
                found.append(QuestionFigures(id, mean, own[0].max_score, full, len(own), common))
        return sorted(found, key=lambda each: (each.mean / each.max_score, each.full_marks))

    @property
    def figures(self) -> dict[str, str]:
        figures = {"submissions": f"{len(self.rows):,}"}
        if self.scores:
            figures["with full marks"] = f"{self.histogram[-1]:,}"
            figures[f"median of {len(self.scores):,}"] = number(round(median(self.scores), 1))
            figures["mean"] = number(round(fmean(self.scores), 1))
        waiting = [each for each in self._counted if not (each.text or each.final.text)]
        incomplete = sum(
            bool(each.unmarked and each.row and not each.row.error) for each in waiting
        )
        further = {"late": sum(each.is_late for each in self._counted), "incomplete": incomplete}
        figures |= {name: f"{many:,}" for name, many in further.items() if many}
        return figures | {"without a verdict": f"{len(waiting) - incomplete:,}"}

    @property
    def histogram(self) -> list[int]:
        """How many scores fall in each tenth, and last how many are perfect."""
        tenths = Counter(int(10 * score / self.max_score + 1e-9) for score in self.scores)
        return [tenths[tenth] for tenth in range(11)]

    @cached_property
    def lessons(self) -> list[Topic]:
        """What to reteach, the most common first."""
        who: dict[str, list[str]] = {}
        for row in self.rows:
            for id in dict.fromkeys(row.mistakes + row.unexplained):
                who.setdefault(id, []).append(row.name)
        lessons = []
        for id, names in sorted(who.items(), key=lambda item: -len(item[1])):
            example = next(each for each in self.folder.result_of(names[0]).causes if each.id == id)
            title = title_of(example, self.config.is_by_question)
            lessons.append(Topic(id, title, len(names), example))
        return lessons

    @property
    def pass_rates(self) -> Iterator[tuple[str, int, int]]:
        """Each check, with how many passed it of how many."""
        tried = Counter(id for row in self.rows for id in row.passed)
        passed = Counter(id for row in self.rows for id, passes in row.passed.items() if passes)
        return ((id, passed[id], total) for id, total in tried.items())

    @property
    def to_install(self) -> list[tuple[str, int]]:
        waiting = (each.row.missing for each in self.grades if each.row and not each.text)
        return Counter(filter(None, waiting)).most_common()

    def describe(self, change: Change) -> str:
        who = self._labels.get(change.who, change.who)
        return f"{who}: {change.before or 'none'} to {change.after or 'none'} ({change.why})"

    @cached_property
    def _labels(self) -> dict[str, str]:
        return {grade.name: grade.label for grade in self.grades}

    def note(self, grade: Grade) -> str:
        row = grade.row
        notes = [row.note if row else "", "a draft, never submitted" * grade.is_draft]
        notes += ["kept from an earlier run"] if row and row.is_carried else []
        notes += [f"calls a library's {row.traits.library}"] if row and row.traits.library else []
        notes += (f"the roster's {each} stays" for each in grade.entered)
        notes += (each.removesuffix(".") for each in grade.remarks if each != "Handed in late.")
        return "; ".join(filter(None, notes))

    def grades_csv(self) -> bytes:
        own = (f"{id} (question)" if id in _COLUMNS.split() else id for id in self.question_ids)
        return table(
            [*_COLUMNS.split(), *own, *dict(self.config.manual)], map(self._cells, self.grades)
        )

    def _cells(self, grade: Grade) -> list[str]:
        row = grade.row
        scores = [
            row.questions[id].score if row and id in row.questions else None
            for id in self.question_ids
        ]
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
            *("" if each is None else number(each) for each in [*scores, *grade.manual.values()]),
        ]


def _share(grade: Grade) -> float | None:
    """Gives the share of the points that counts, which may be a person's grade."""
    if not grade.final.is_entered:
        return grade.share
    value = number_in(grade.final.text)
    return None if value is None else min(value / grade.final.out_of, 1)
