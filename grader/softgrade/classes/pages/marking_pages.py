"""Writes the page on which a person marks one written part for the whole class."""

from collections import Counter
from collections.abc import Mapping, Sequence

from softgrade.base.storage import write_atomically
from softgrade.base.text import digest_of
from softgrade.classes.grades.adjustments import comment_column
from softgrade.classes.grades.marks import edit_columns, entered_edits
from softgrade.classes.intake.spreadsheet import as_text
from softgrade.classes.pages.summary import Summary
from softgrade.classes.running.work import Passages
from softgrade.reports import html


def write_marking_pages(summary: Summary) -> list[str]:
    """Writes one for each part of [manual], and returns their paths in the folder."""
    folder, parts = summary.folder, dict(summary.config.manual)
    # A final score leaves no room for a mark, and a partner takes the other's.
    grades = [g for g in summary.grades if not (g.is_decided or g.adjustment.same_as)]
    passages = {g: folder.passages_of(g.row.name) for g in grades if g.row and parts}
    asked = {part: _usual_question(part, list(passages.values())) for part in parts}
    for part, most in parts.items():
        answers = {}
        for grade, found in passages.items():
            own = found.questions.get(part, "")
            # A student may have typed into the question's own cell.
            answers[grade] = ("" if own == asked[part] else own) + found.answers.get(part, "")
            if part not in found.answers and grade.row:
                answers[grade] = _after(folder.whole_work_of(grade.row.name), part, asked)
        page = html.page(
            "marking",
            part=part,
            most=most,
            columns=["student", *edit_columns(part), *edit_columns(comment_column(part))],
            entered=entered_edits(folder.path),
            grades=grades,
            question=asked[part],
            answers=answers,
            found={grade for grade in passages if part in passages[grade].answers},
            folder=folder,
            as_text=as_text,
            # Browsers keep one store for all local files, so each class and part needs its name.
            store=f"softgrade {digest_of(str(folder.secret_seed), 6)} {part}",
        )
        write_atomically(folder.path / folder.marking_page_of(part), page.encode(errors="replace"))
    return list(map(folder.marking_page_of, parts))


def _usual_question(part: str, everyones: Sequence[Passages]) -> str:
    """Returns the cell that asks for a part, unless every student has another."""
    counts = Counter(filter(None, (passages.questions.get(part) for passages in everyones)))
    usual, many = counts.most_common(1)[0] if counts else ("", 0)
    return usual if many > 1 or len(counts) == 1 else ""


def _after(work: str, part: str, asked: Mapping[str, str]) -> str:
    """Returns what follows the class's question in a hand-in whose cells have lost their marks."""
    answer = work.partition(asked[part])[2] if asked[part] else ""
    for end in filter(None, ["</section>", *asked.values()]):
        answer = answer.partition(end)[0]
    return answer
