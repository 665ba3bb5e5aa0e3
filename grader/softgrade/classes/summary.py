"""The class at a glance: grades.csv, and the figures for the page that says what to reteach."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from statistics import fmean, median
from typing import NamedTuple

from softgrade.base.result import Cause
from softgrade.base.text import printable_name
from softgrade.classes.deciding import Grade
from softgrade.classes.folder import OutputFolder
from softgrade.classes.spreadsheet import table
from softgrade.reports.wording import number
from softgrade.softmax.diagnosis.kinds import KINDS
from softgrade_reference.mistakes.catalogue import MISTAKES

_COLUMNS = (
    "submission score max_score status mistakes language late note feedback "
    "program_score days_late identical_to library"
)


class Lesson(NamedTuple):
    id: str
    title: str
    times: int
    example: Cause


class Summary:
    ids = (*MISTAKES, *KINDS)

    def __init__(self, grades: Sequence[Grade], folder: OutputFolder, max_score: float) -> None:
        self.grades, self.folder, self.max_score = grades, folder, max_score
        self.rows = list({each.row.name: each.row for each in grades if each.row}.values())
        self.scores = [g.score / g.max_score * max_score for g in grades if g.score is not None]

    @property
    def figures(self) -> dict[str, str]:
        figures = {"submissions": f"{len(self.rows):,}"}
        if self.scores:
            figures["with full marks"] = f"{self.histogram[-1]:,}"
            figures[f"median of {len(self.scores):,}"] = number(round(median(self.scores), 1))
            figures["mean"] = number(round(fmean(self.scores), 1))
        return figures | {"without a verdict": f"{sum(not each.text for each in self.grades):,}"}

    @property
    def histogram(self) -> list[int]:
        """How many scores fall in each tenth, and last how many are perfect."""
        tenths = Counter(int(10 * score / self.max_score + 1e-9) for score in self.scores)
        return [tenths[tenth] for tenth in range(11)]

    @cached_property
    def lessons(self) -> list[Lesson]:
        """The most common first."""
        who: dict[str, list[str]] = {}
        for row in self.rows:
            for id in dict.fromkeys(row.mistakes + row.unexplained):
                who.setdefault(id, []).append(row.name)
        lessons = []
        for id, names in sorted(who.items(), key=lambda item: -len(item[1])):
            example = next(each for each in self.folder.result_of(names[0]).causes if each.id == id)
            title = (MISTAKES.get(id) or KINDS.get(id) or example).title
            lessons.append(Lesson(id, title, len(names), example))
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

    def note(self, grade: Grade) -> str:
        row = grade.row
        notes = [row.note if row else "", "a draft, never submitted" * grade.is_draft]
        notes += ["kept from an earlier run"] if row and row.is_carried else []
        notes += [f"calls a library's {row.traits.library}"] if row and row.traits.library else []
        notes += (f"the roster's {printable_name(each)} stays" for each in grade.entered)
        notes += (each.removesuffix(".") for each in grade.remarks if each != "Handed in late.")
        return "; ".join(filter(None, notes))

    def grades_csv(self) -> bytes:
        return table(_COLUMNS, map(self._cells, self.grades))

    def _cells(self, grade: Grade) -> list[str]:
        row = grade.row
        is_late = grade.days_late or (grade.days_late is None and row and row.submission.late)
        return [
            grade.name,
            grade.text,
            number(grade.max_score),
            *((row.status, " ".join(row.mistakes), row.language) if row else ("", "", "")),
            "late" if is_late else "",
            self.note(grade),
            self.folder.page_of(grade.person.name),
            number(row.score) if row and row.score is not None else "",
            str(grade.days_late or ""),
            "; ".join(grade.identical_to),
            row.traits.library if row else "",
        ]
