"""Finds the student's own line in what a compiler or a runtime says."""

import re
from collections.abc import Iterable

from softgrade.base.location import Location

_MENTION = re.compile(
    r'(?m)(?:File "([^"\n]{1,300})", line |(?<![^\s("/])([^\s("/:]{1,200}):)(\d{1,7})'
)
_CELL = re.compile(r"(.*), cell (\d+)")


def location_in(complaint: str, files: Iterable[str]) -> Location | None:
    """Returns the student's line that a traceback or a compiler's message points at."""
    by_name = {name.rpartition("/")[2]: name for name in sorted(files, key=len, reverse=True)}
    found = []
    for text in complaint.splitlines():
        for mention in _MENTION.finditer(text[:1000]):
            name, cell = mention[1] or mention[2], None
            if in_cell := _CELL.fullmatch(name):
                name, cell = in_cell[1], int(in_cell[2])
            if namesakes := by_name.get(name.rpartition("/")[2]):
                is_aside = bool(re.search(r"[wW]arning:|note:|included from", text))
                found.append((is_aside, Location(namesakes, int(mention[3]), cell)))
    if "most recent call last" in complaint:
        found.reverse()
    return min(found, key=lambda pair: pair[0])[1] if found else None


def first_nan_in(stderr: str, files: Iterable[str]) -> Location | None:
    """Reads what the tracer says."""
    return location_in("".join(re.findall(r"First inf or nan: .*", stderr)), files)
