"""Finds a student's answer to a part that a person marks, by how the starter names or marks it.

An answer runs up to the next question. Where that is in doubt, the marker sees more, and not less.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from softgrade.loading.markers import marking_of
from softgrade.reports.student_content import ShownCell

_PROMPT = re.compile(r"(?im)your[ \\]+answer\W*(here|:)|^[#* ]+answer[:* ]*$")
_OTTER_OPENS, _OTTER_CLOSES = "<!-- BEGIN QUESTION -->", "<!-- END QUESTION -->"
_HEADING = re.compile(r"(?m)^(#{1,6}) +(.*)")
_NUMBERED = re.compile(r"(?i)\W*(inline )?(question|problem|exercise|task|part|q) ?\d")
_DEFINED = re.compile(r"(?m)^(?:def|class) (\w+)")
Cells = Sequence[ShownCell]


class Answer(NamedTuple):
    """An answer is what a student wrote for one part, and the cell that asks for it, as HTML."""

    question: str
    html: str


class _Start(NamedTuple):
    """A start is the cell at which a part begins."""

    cells: Cells
    place: int
    is_the_question: bool  # If not, it is the answer's first cell.
    rank: int = 0  # Of its heading, if it was found by that.


def written_answers(
    files: Mapping[str, Cells], parts: Sequence[str], functions: Collection[str] = ()
) -> dict[str, Answer]:
    """Returns each part's answer, unless that is not clear. `functions` are those of the tasks."""
    marked = [start for cells in files.values() for start in _marked(cells)]
    starts = {}
    for place, part in enumerate(parts):
        found = next(filter(None, _named(part, files)), [])
        if not found and len(parts) in (1, len(marked)):  # Then their order tells.
            found = [marked[place]] if parts[1:] else marked
        if found:
            starts[part] = found
    every = [*marked, *(start for found in starts.values() for start in found)]
    return {part: _answer(found, every, functions) for part, found in starts.items()}


def _answer(
    starts: Sequence[_Start], every: Sequence[_Start], functions: Collection[str]
) -> Answer:
    cells, place, is_the_question, _ = starts[0]
    prompt = _PROMPT.search(cells[place].text)
    asks_too = bool(prompt and re.search(r"\w{3}.*\n", cells[place].text[: prompt.start()]))
    asking = place if is_the_question or asks_too else place - 1
    has_a_question = asking >= 0 and cells[asking].is_prose and not cells[asking].is_solution
    shown: dict[tuple[int, int], str] = {}
    for start in starts:
        others = [other for other in every if other.cells is start.cells and other not in starts]
        for at in range(start.place, _end(start, others, functions)):
            shown[id(start.cells), at] = start.cells[at].html
    if not has_a_question:
        return Answer("", "".join(shown.values()))
    shown.pop((id(cells), asking), None)
    return Answer(cells[asking].html, "".join(shown.values()))


def _end(start: _Start, others: Sequence[_Start], functions: Collection[str]) -> int:
    """Returns the place of the first cell that belongs to the next question."""
    cells, own = start.cells, start.cells[start.place]
    later = sorted((other for other in others if other.place > start.place), key=lambda o: o.place)
    if start.is_the_question and later and not later[0].is_the_question:
        later.pop(0)  # That is its own answer's cell.
    end = later[0].place if later else len(cells)
    for place in range(start.place + 1, end):
        cell = cells[place]
        if _OTTER_CLOSES in cell.text:
            return place
        is_of_the_course = cell.grade_id not in ("", own.grade_id) and not start.is_the_question
        is_a_task = not cell.is_prose and any(n in functions for n in _DEFINED.findall(cell.text))
        headings = _HEADING.finditer(cell.text if cell.is_prose else "")
        if is_of_the_course or is_a_task or any(_is_next(found, start) for found in headings):
            return place
    return end


def _is_next(heading: re.Match[str], start: _Start) -> bool:
    """Returns whether a heading is numbered as a question is, so that it is not the student's."""
    own = _HEADING.search(start.cells[start.place].text) if start.rank else None
    are_siblings = own and own[2][:1].isdigit() and len(heading[1]) <= start.rank
    return bool(_NUMBERED.match(heading[2]) or (are_siblings and heading[2][:1].isdigit()))


def _named(part: str, files: Mapping[str, Cells]) -> Iterator[list[_Start]]:
    """Yields the cells that bear the part's name, by the surest sign first."""
    name = _words(part)
    for cells in files.values():
        named = (place for place, cell in enumerate(cells) if name in map(_words, cell.names))
        yield [_Start(cells, place, _OTTER_OPENS in cells[place].text) for place in named]
    for cells in files.values():
        opened = (start for start in _marked(cells) if start.is_the_question)
        yield [start for start in opened if f" name{name}" in _words(cells[start.place].text)]
    for file, cells in files.items():
        if len(cells) == 1 and cells[0].is_prose and name in _words(file.rpartition("/")[2]):
            yield [_Start(cells, 0, False)]
    yield [start for cells in files.values() for start in _headed(name, cells)]


def _headed(name: str, cells: Cells) -> list[_Start]:
    """Returns the headings that have the name.

    Only the lowest count, since the title of the whole may have the name too.
    """
    starts = [
        _Start(cells, place, True, len(found[1]))
        for place, cell in enumerate(cells)
        for found in (_HEADING.finditer(cell.text) if cell.is_prose else ())
        if name in _words(found[2]) and not _PROMPT.search(found[0])
    ]
    return [start for start in starts if start.rank == max(other.rank for other in starts)]


def _marked(cells: Cells) -> list[_Start]:
    """Returns each cell that is marked as a written question, or as the answer to one."""
    if opened := [place for place, cell in enumerate(cells) if _OTTER_OPENS in cell.text]:
        return [_Start(cells, place, True) for place in opened]
    return [
        _Start(cells, place, False)
        for place, cell in enumerate(cells)
        if cell.is_prose
        if cell.is_solution or _PROMPT.search(cell.text) or marking_of(cell.text, (), False).regions
    ]


def _words(text: str) -> str:
    """Returns the words between spaces, so that `in` matches only whole ones."""
    return " ".join(["", *re.findall(r"[^\W_]+", text.casefold()), ""])
