"""Puts into words each decision of adjustments.csv that a run has applied."""

from collections.abc import Iterator

from softgrade.base.text import count, listed, printable_name
from softgrade.classes.grades.deciding import Grade
from softgrade.classes.pages.summary import Summary
from softgrade.reports.wording import number


def for_the_class(summary: Summary) -> Iterator[str]:
    """Yields the decisions that count for everyone."""
    for grade in summary.grades:
        for question in grade.adjustment.accept:
            yield f"{question}: the version of {grade.label} is right too"
    for allowance in summary.allowances:
        question, points, _ = allowance.credit
        covered = count(sum(map(allowance.covers, summary.rows)), "submission")
        mistake = f"the mistake of {allowance.owner}"
        yield f"{question}: at least {number(points)} for {mistake}, which {covered} made"


def for_one(grade: Grade) -> str:
    """Returns what is decided for one student alone, apart from the marks."""
    made = grade.adjustment
    decisions = {
        "excused": made.is_excused,
        f"the score is {number(made.score or 0)}": made.score is not None,
        f"{number(made.checks or 0)} in the place of the checks": made.checks is not None,
        f"{made.add or 0:+g} points": made.add,
        f"{count(made.days_late or 0, 'day')} late": made.days_late is not None,
        f"the same as {made.same_as and printable_name(made.same_as.name)}": made.same_as,
        f"{printable_name(made.file)} is graded": made.file,
        "; ".join(f"{written} is graded as {asked}" for written, asked in made.rename): made.rename,
        f"the gradebook's {printable_name(made.keep_grade)} stays": made.keep_grade,
        f"the gradebook's {printable_name(made.replace_grade)} is replaced": made.replace_grade,
    }
    words = [text for text, is_made in decisions.items() if is_made]
    return listed(words) if words else ""
