"""Finds the regions that a course marks as the students' work, by the shape of their markers.

A marker is a short phrase in a comment: a word for an edge, a word for work, and small words
between them. Letter case, decoration and a slip of the finger do not matter.
"""

import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

_BEGINS = {"BEGIN", "BEGINS", "BEGINNING", "START", "STARTS"}
_ENDS = {"END", "ENDS", "STOP"}
_WORK = {"SOLUTION", "SOLUTIONS", "CODE", "ANSWER", "IMPLEMENTATION", "TODO", "STUDENT", "WORK"}
_STAFFS = {"HIDDEN", "TESTS", "TEST", "MARK", "SCHEME", "IGNORE"}
_SMALL = {"OF", "YOUR", "MY", "THE", "HERE", "BELOW", "GOES", "BLOCK", "IN", "THIS", "NO", "PROMPT"}
_SMALL |= {"PUT", "INSERT", "WRITE", "ADD", "FILL", "ENTER", "PLEASE"}
_WORDS = _BEGINS | _ENDS | _WORK | _STAFFS | _SMALL
_SIGN = re.compile(r"#|//|/\*|<!--|(?:^|\s)(?:--|%|;)\s")
_DEFINITION = re.compile(r"\s*(async def|def|class) \w")
_RULE = re.compile(r"\s*#[\s#=*-]{9,}")


class Marker(Enum):
    """A marker is what one line says about the lines around it."""

    OPENER = auto()
    CLOSER = auto()
    INVITATION = auto()  # Such as "your code here". It opens a region if a closer follows.
    TODO = auto()  # Likewise, but it may be no more than the author's note.
    HIDDEN_OPENER = auto()
    HIDDEN_CLOSER = auto()


class Region(NamedTuple):
    """A region is some lines of a cell or a file that students do not get. They count from 0."""

    opener: int
    start: int  # The first line that goes, after any instructions.
    end: int  # The line after the last that goes.
    is_hidden: bool = False  # It is a test or a mark scheme, which goes with its markers.


class Marking(NamedTuple):
    """A marking is a text's regions, and its markers that have no partner, by their lines."""

    regions: list[Region]
    unmatched: dict[int, Marker]


def marking_of(text: str, own: Sequence[str] = (), is_code: bool = True) -> Marking:
    """Pairs the markers. `own` are a course's opener and closer, if it has named them."""
    lines, found = text.split("\n"), Marking([], {})
    opened: list[tuple[int, Marker]] = []
    last_closer = -1

    def abandon(markers: list[tuple[int, Marker]]) -> None:
        found.unmatched.update(markers)
        opened[:] = [marker for marker in opened if marker not in markers]

    for number, line in enumerate(lines):
        if is_code and _DEFINITION.match(line):  # No region reaches from one function to the next.
            abandon([(at, kind) for at, kind in opened if _depth(lines[at]) > _depth(line)])
        marker = _own_marker(line, own, bool(opened)) or marker_in(line, is_code)
        if marker is Marker.HIDDEN_CLOSER:
            hidden = [pair for pair in opened if pair[1] is Marker.HIDDEN_OPENER]
            if hidden:
                found.regions.append(Region(hidden[0][0], hidden[0][0] + 1, number, is_hidden=True))
                del opened[opened.index(hidden[0]) :]
            else:
                found.unmatched[number] = marker
        elif marker is Marker.CLOSER:
            if region := _closed(lines, opened, number, found.regions):
                found.regions.append(region)
            elif not (
                opened or (last_closer >= 0 and _are_comments(lines[last_closer + 1 : number]))
            ):
                found.unmatched[number] = marker
            abandon([pair for pair in opened if pair[1] is Marker.OPENER])
            opened[:] = [pair for pair in opened if pair[1] is Marker.HIDDEN_OPENER or region]
            last_closer = number
        elif marker:
            opened.append((number, marker))
    abandon(list(opened))
    # Instructions that stand above a region are a part of its marker.
    for at, kind in list(found.unmatched.items()):
        below = (lines[at + 1 : region.opener] for region in found.regions if region.opener > at)
        is_loose = kind in (Marker.INVITATION, Marker.TODO)
        if is_loose and (own or not any(map(_DEFINITION.match, next(below, ["def f"])))):
            del found.unmatched[at]
    return found


def _closed(
    lines: Sequence[str], opened: list[tuple[int, Marker]], closer: int, earlier: Sequence[Region]
) -> Region | None:
    """Returns the region that a closer ends, and takes its markers out of `opened`."""
    openers = [at for at, kind in opened if kind is Marker.OPENER]
    loose = [
        at
        for at, kind in opened
        if kind in (Marker.INVITATION, Marker.TODO)
        # Otherwise this is the second closer of a region that has two markers at each end.
        if not (earlier and at < earlier[-1].opener)
        if not any(
            _DEFINITION.match(line) and _depth(line) < _depth(lines[closer])
            for line in lines[at:closer]
        )
    ]
    if not (openers or loose):
        return None
    opener = openers[-1] if openers else loose[0]
    start = opener + 1
    while not openers and start < closer and lines[start].lstrip().startswith("#"):
        start += 1
        if _RULE.fullmatch(lines[start - 1]):  # The box of instructions ends here.
            break
    end = closer - bool(closer > start and _RULE.fullmatch(lines[closer - 1]))
    opened[:] = [pair for pair in opened if pair[0] < opener]
    return Region(opener, start, end)


def _own_marker(line: str, own: Sequence[str], is_open: bool) -> Marker | None:
    if not own:
        return None
    opens, closes = (
        " ".join(words.lower().split()) in " ".join(line.lower().split()) for words in own
    )
    # A closer that is only a rule may also be decoration, and one word may hold the other.
    if closes and (is_open if opens or not re.search(r"\w", own[1]) else True):
        return Marker.CLOSER
    return Marker.OPENER if opens else None


def marker_in(line: str, is_code: bool = True) -> Marker | None:
    """Returns the marker that a line is, or that its comment starts with."""
    sign = _SIGN.search(line) if is_code else None
    phrase = line[sign.end() :] if sign else line
    if is_code and not sign and not re.match(r"""\s*(["'*=<]|[A-Z]+ )""", line):
        return None
    tokens = re.findall(r"[^\W\d_]+|[^\w\s-]", re.sub(r"^[\W_]+|^(<\w+>)+", "", phrase[:300]))
    words = list(_known(tokens))
    said, rest = set(words), tokens[len(words) :]
    is_set_off = not (rest and rest[0].isalpha()) or "".join(tokens[: len(words)]).isupper()
    if words[:1] == ["TODO"] and said.isdisjoint(_BEGINS | _ENDS if is_set_off else ()):
        return Marker.TODO if sign else None
    if not (is_set_off and (sign or not rest or not any(map(str.isalpha, rest)))):
        return None
    if said & {"HIDDEN", "SCHEME", "IGNORE"} and said & (_BEGINS | _ENDS):
        return Marker.HIDDEN_CLOSER if said & _ENDS else Marker.HIDDEN_OPENER
    if not said & _WORK or said & _STAFFS:
        return None
    if said & (_BEGINS | _ENDS):
        return Marker.CLOSER if said & _ENDS else Marker.OPENER
    if said & {"YOUR", "HERE", "BELOW"}:
        return Marker.INVITATION
    is_a_heading = words == ["SOLUTION"] and sign and not line[: sign.start()].strip()
    return Marker.TODO if is_a_heading else None


def _known(tokens: Sequence[str]) -> Iterator[str]:
    """Yields the markers' words that the tokens start with."""
    for token in tokens:
        if not (word := _meant_by(token.upper())):
            return
        yield word


@lru_cache(maxsize=4096)
def _meant_by(word: str) -> str:
    if word in _WORDS:
        return word
    long_words = ["BEGIN", "SOLUTION", "ANSWER", "HIDDEN", "IMPLEMENTATION"]
    alike = (known for known in long_words if abs(len(known) - len(word)) <= 1)
    return "".join(get_close_matches(word, list(alike), 1, 0.8))


def answer_mark_in(line: str) -> int:
    """Returns where a line's code ends if its comment is otter's `# SOLUTION`, and otherwise 0."""
    for found in re.finditer(r"#+ ?([A-Za-z]{7,9})\b(.*)", line):
        word, rest = found.groups()
        has_code = bool(line[: found.start()].strip()) and not line.lstrip().startswith("#")
        if (
            has_code
            and _meant_by(word.upper()) == "SOLUTION"
            and (word.isupper() or not rest.strip())
        ):
            return found.start()
    return 0


def marked_lines(text: str) -> set[int]:
    """Returns the numbers, from 1, of the lines that are marked as not for students."""
    found = {n for n, line in enumerate(text.split("\n"), start=1) if answer_mark_in(line)}
    return found.union(*(range(r.start + 1, r.end + 1) for r in marking_of(text).regions))


def _are_comments(lines: Sequence[str]) -> bool:
    return all(not line.strip() or line.lstrip().startswith("#") for line in lines)


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip())
