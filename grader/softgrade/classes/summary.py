"""The class at a glance: grades.csv, and the page that says what to reteach."""

import csv
import io
from collections import Counter
from collections.abc import Sequence
from statistics import fmean, median
from typing import NamedTuple, Self

from softgrade.base.result import Status
from softgrade.classes.marking import Row
from softgrade.classes.matching import Unmatched
from softgrade.reports.html import page
from softgrade.reports.wording import number
from softgrade_reference.mistakes.catalogue import MISTAKES
from softgrade_reference.mistakes.variant import Mistake

_COLUMNS = "submission score max_score status mistakes language late note feedback"
_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")  # With their full-width forms.


class Summary(NamedTuple):
    rows: Sequence[Row]
    scores: list[float]
    mistakes: list[tuple[Mistake, int]]  # The most common first.
    errors: list[Row]

    @classmethod
    def of(cls, rows: Sequence[Row]) -> Self:
        counts = Counter(id for row in rows for id in row.mistakes)
        return cls(
            rows,
            [row.score for row in rows if row.score is not None],
            [(MISTAKES[id], times) for id, times in counts.most_common()],
            [row for row in rows if row.status is Status.ERROR],
        )

    @property
    def max_score(self) -> float:
        return max(row.max_score for row in self.rows)

    @property
    def figures(self) -> dict[str, str]:
        figures = {"submissions": f"{len(self.rows):,}"}
        if self.scores:
            figures["with full marks"] = f"{self.scores.count(self.max_score):,}"
            figures["median"] = number(round(median(self.scores), 1))
            figures["mean"] = number(round(fmean(self.scores), 1))
        return figures | {"without a verdict": f"{len(self.errors):,}"}

    @property
    def histogram(self) -> list[int]:
        """How many scores fall in each tenth, and last how many are perfect."""
        tenths = Counter(int(10 * score / self.max_score + 1e-9) for score in self.scores)
        return [tenths[tenth] for tenth in range(11)]


def grades_csv(rows: Sequence[Row]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(_COLUMNS.split())
    for row in rows:
        score = "" if row.score is None else number(row.score)
        late = "late" if row.submission.late else ""
        cells = [
            _as_text(row.name),
            score,
            number(row.max_score),
            row.status,
            " ".join(row.mistakes),
        ]
        cells += [row.language, late, _as_text(row.note), row.page]
        writer.writerow(cells)
    return text.getvalue().encode()


def _as_text(cell: str) -> str:
    """Never a formula, even to a spreadsheet that starts a new cell at each semicolon."""
    pieces = (
        f"'{part}" if part.lstrip(' "').startswith(_FORMULA_STARTS) else part
        for part in cell.split(";")
    )
    return ";".join(pieces)


def class_page(
    summary: Summary, backend: str, ignored: Sequence[str], unmatched: Unmatched | None
) -> bytes:
    return page(
        "class", summary=summary, backend=backend, ignored=ignored, unmatched=unmatched
    ).encode()
