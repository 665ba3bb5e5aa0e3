"""Finds a student's answer to a part that a person marks, by how the starter names or marks it."""

import re
from collections.abc import Iterator, Mapping, Sequence

from softgrade.calling.markers import marking_of
from softgrade.reports.student_content import ShownCell

_PROMPT = re.compile(r"(?im)your[ \\]+answer\W*(here|:)|^[#* ]+answer[:* ]*$")
_OTTER_OPENS, _OTTER_CLOSES = "<!-- BEGIN QUESTION -->", "<!-- END QUESTION -->"
_HEADING = re.compile(r"(?m)^(#{1,6}) +(.*)")
Cells = Sequence[ShownCell]


def written_answers(files: Mapping[str, Cells], parts: Sequence[str]) -> dict[str, str]:
    """Returns the HTML of each part's answer. A part whose answer is not clear is left out."""
    marked = [block for cells in files.values() for block in _marked_blocks(cells)]
    answers = {}
    for place, part in enumerate(parts):
        found = next(filter(None, _named(part, files)), ())
        if not found and len(parts) in (1, len(marked)):  # Then their order tells.
            found = marked[place] if parts[1:] else [cell for block in marked for cell in block]
        if found:
            answers[part] = "".join(cell.html for cell in found)
    return answers


def _named(part: str, files: Mapping[str, Cells]) -> Iterator[Cells]:
    """Yields the cells that bear the part's name, by the surest sign first."""
    name = _words(part)
    for cells in files.values():
        yield [cell for cell in cells if name in map(_words, cell.names)]
    for cells in files.values():
        blocks = _otter_blocks(cells)
        yield from (block for block in blocks if f" name{name}" in _words(block[0].text))
    for file, cells in files.items():
        is_a_document = len(cells) == 1 and cells[0].is_prose
        yield cells if is_a_document and name in _words(file.rpartition("/")[2]) else ()
    sections = [section for cells in files.values() for section in _sections(name, cells)]
    blocks = [block for section in sections for block in _marked_blocks(section) or [section]]
    yield [cell for block in blocks for cell in block]


def _sections(name: str, cells: Cells) -> Iterator[Cells]:
    """Yields the cells from each heading that has the name, up to the next of its rank.

    Only the lowest such headings count, since the title of the whole may have the name too.
    """
    headings = [
        (place, len(found[1]), _words(found[2]))
        for place, cell in enumerate(cells)
        for found in (_HEADING.finditer(cell.text) if cell.is_prose else ())
        if not _PROMPT.search(found[0])
    ]
    named = {place: rank for place, rank, title in headings if name in title}
    for start in (place for place, rank in named.items() if rank == max(named.values())):
        ends = (place for place, rank, _ in headings if place > start and rank <= named[start])
        yield cells[start : next(ends, len(cells))]


def _marked_blocks(cells: Cells) -> list[Cells]:
    """Returns each group of cells that is marked as a written answer."""
    if blocks := _otter_blocks(cells):
        return blocks
    blocks = []
    for place, cell in enumerate(cells):
        if cell.is_prose and (cell.is_solution or marking_of(cell.text, is_code=False).regions):
            blocks.append([cell])
        elif cell.is_prose and _PROMPT.search(cell.text):
            # A student may answer below the prompt, in cells of their own.
            ends = (n for n in range(place + 1, len(cells)) if not _continues(cells[n]))
            blocks.append(cells[place : next(ends, len(cells))])
    return blocks


def _continues(cell: ShownCell) -> bool:
    return cell.is_prose and not (_HEADING.search(cell.text) or _PROMPT.search(cell.text))


def _otter_blocks(cells: Cells) -> list[Cells]:
    """Returns the cells between each pair of otter's marks.

    One cell may close a question and open the next.
    """
    closers = [place for place, cell in enumerate(cells) if _OTTER_CLOSES in cell.text]
    return [
        cells[start : next((end for end in closers if end > start), len(cells))]
        for start, cell in enumerate(cells)
        if _OTTER_OPENS in cell.text
    ]


def _words(text: str) -> str:
    """Returns the words between spaces, so that `in` matches only whole ones."""
    return " ".join(["", *re.findall(r"[^\W_]+", text.casefold()), ""])
