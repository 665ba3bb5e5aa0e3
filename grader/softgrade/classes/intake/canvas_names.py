"""Reads the names in a Canvas download, such as `student_LATE_1001_7001_main.py`.

A group's name may end in a number, and a file's name may start with one. So
`team_101_1001_7001_main.py` has two readings, and the roster or the other names decide.
"""

import re
import unicodedata
from collections.abc import Collection, Mapping
from statistics import median
from typing import NamedTuple

_FILE = r"_(?:(?P<upload>\d+)_(?P<file>.+)|(?:text|link)\.html)"
_ANONYMOUS = re.compile(r"(?P<late>LATE_)?anon_(?P<id>[A-Za-z0-9]{5})" + _FILE)
_AFTER_THE_NAME = re.compile(r"_(?P<id>\d+)" + _FILE)
# Canvas writes names in lower case and without hyphens, so neither mark can be a part of one.
_LATE = re.compile(r"(_LATE|-late)$")


class Reading(NamedTuple):
    """A reading is one way to take a name apart."""

    student: str
    id: str
    is_late: bool
    upload: int  # It is 0 for an entry of text, or a link.
    file: str


def readings_of(name: str) -> list[Reading]:
    """Returns every way to read a name, the one with the shortest student's name first."""
    if found := _ANONYMOUS.fullmatch(name):
        return [_reading("anon", bool(found["late"]), found)]
    readings = []
    for underscore in re.finditer("_", name):
        if found := _AFTER_THE_NAME.fullmatch(name, underscore.start()):
            student, is_late = _LATE.subn("", name[: underscore.start()])
            readings.append(_reading(student, bool(is_late), found))
            if is_late:  # The ids come right after that mark.
                return readings[-1:]
    return readings


def _reading(student: str, is_late: bool, found: re.Match[str]) -> Reading:
    return Reading(student, found["id"], is_late, int(found["upload"] or 0), found["file"] or "")


def likeliest(
    readings: list[Reading], roster: Mapping[str, str], plain: Collection[Reading]
) -> list[Reading]:
    """Returns the readings that the facts leave open, the likeliest first.

    `roster` has each student's name by their id, and `plain` the names that have one reading.
    """
    enrolled = [reading for reading in readings if reading.id in roster]
    named = [reading for reading in enrolled if is_name_of(reading.student, roster[reading.id])]
    if named or enrolled:
        # A group may be named after a member's id, but an upload's id is nobody's but by chance.
        return named[:1] or enrolled[::-1]
    if uploads := [reading for reading in plain if reading.upload]:
        usual = [median(column) for column in zip(*map(_digits, uploads))]
        oddness = {r: sum(abs(a - b) for a, b in zip(_digits(r), usual)) for r in readings}
        return [reading for reading in readings if oddness[reading] == min(oddness.values())]
    return [reading for reading in readings if len(reading.id) > 2] or readings[-1:]


def _digits(reading: Reading) -> tuple[int, int]:
    return len(reading.id), len(str(reading.upload))


def is_name_of(written: str, name: str) -> bool:
    """Returns whether a download bears this name. An older Canvas drops what is not ASCII."""
    spellings = (name, unicodedata.normalize("NFD", name))
    in_ascii = (spelling.encode("ascii", "ignore").decode() for spelling in spellings)
    return comparable(written) in set(map(comparable, (name, *in_ascii))) - {""}


def comparable(name: str) -> str:
    """Returns a name's letters and digits, whatever their case and however accents are stored."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFC", name).casefold())
