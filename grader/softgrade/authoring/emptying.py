"""Makes the students' copy of one marked file."""

import ast
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from softgrade.authoring.pages import Piece, pieces_of, rewritten, with_other_code
from softgrade.base.errors import GraderError
from softgrade.loading.markers import Marker, answer_mark_in, marking_of
from softgrade.loading.statements import FUNCTIONS, parsed
from softgrade.loading.tested_places import question_id
from softgrade.submission.files import is_notebook

BLANK = "raise NotImplementedError"
BOTH_FLAGS = (
    "Mend the marker, name your own with --markers OPEN CLOSE, or give the students' copy that "
    "you have with --starter"
)
_WRITTEN_BLANK = "YOUR ANSWER HERE"
_DROPPED_LINE = re.compile(r".*# (BEGIN PROMPT|END PROMPT|SEED|IGNORE)\s*")
_IGNORED_CELL = re.compile(r"(?i)#+\s*ignore\s*#*\s*(\n|$)")
_WRITTEN_ANSWER = re.compile(r"(?i)\s*(<strong>|\*\*)solution:?(</strong>|\*\*)")
_TARGET = re.compile(r"""\s*(?:(?:[\w.]+(?:\[[^#]*?\])*,?\s*)+(?::[^=#]+)?=(?!=))?""")
_OURS: Mapping[str, Any] = {}  # The metadata of a cell that we put in the place of an edge.
_PROBLEMS = {
    Marker.CLOSER: "closes a region that nothing opens",
    Marker.HIDDEN_CLOSER: "closes a region that nothing opens",
    Marker.TODO: "may mark the students' work, but nothing says where that ends",
}


class UnmatchedMarker(NamedTuple):
    """This is a marker with no partner, and the message that says where it is."""

    marker: Marker
    message: str


class EmptiedFile(NamedTuple):
    """This is the students' copy of a file, with what was learnt in making it."""

    content: bytes
    is_marked: bool  # Some of it is marked as the students' work.
    unmatched: list[UnmatchedMarker]
    hidden: list[str]  # The hidden tests, mark schemes and written answers that were taken out.
    staffs: list[str]  # The code cells that were taken out, and are no task.


def emptied(name: str, content: bytes, markers: Sequence[str] = ()) -> EmptiedFile:
    """Empties each marked region of a script or a notebook, and takes out the staff's cells."""
    found, texts = EmptiedFile(b"", False, [], [], []), dict[int, list[str]]()
    pieces = pieces_of(name, content)
    pieces = list(_with_the_questions_names(pieces)) if is_notebook(name) else pieces
    for _, group in groupby(pieces, lambda piece: "SOLUTION" in piece.blocks):
        block = list(group)
        code = [piece for piece in block if piece.kind == "code"]
        # otter would hand out a solution in which nothing is marked, and with it the answer.
        is_whole = "SOLUTION" in block[0].blocks and not any(_has_work(p, markers) for p in code)
        for piece in block:
            if piece.kind == "edge":
                continue
            if "TESTS" in piece.blocks or _IGNORED_CELL.match(piece.text):
                found.staffs.append(piece.text)
                if is_a_hidden_test(piece):
                    found.hidden.append(piece.text)
                continue
            is_answer = is_whole if piece.kind == "code" else is_a_written_answer(piece)
            is_answer |= bool(piece.nbgrader.get("solution"))
            texts.setdefault(piece.place, []).append(_text_of(piece, is_answer, markers, found))
            if piece.kind == "code" and (is_answer or _has_work(piece, markers)):
                found = found._replace(is_marked=True)
    joined = {place: "\n\n".join(parts) for place, parts in texts.items()}
    kinds = {piece.place: piece.kind for piece in pieces if piece.metadata is _OURS}
    return found._replace(content=rewritten(name, content, joined, kinds))


def _with_the_questions_names(pieces: Sequence[Piece]) -> Iterator[Piece]:
    """Turns otter's edges into what shows where each question stands in a hand-in."""
    question: Mapping[str, Any] = {}
    places = Counter(piece.place for piece in pieces)
    for piece in pieces:
        question = piece.settings if piece.edge == "BEGIN QUESTION" else question
        name, kind = question_id(str(question.get("name", ""))), "markdown"
        if piece.edge == "END TESTS" and name and places[piece.place] == 1:
            kind, text = "code", f'import softgrade\nsoftgrade.check(only="{name}")'
        elif piece.edge == "END TESTS" and name:
            text = f'<!-- check("{name}") -->'
        elif piece.edge == "BEGIN QUESTION" and question.get("manual"):
            text = f"<!-- BEGIN QUESTION -->\n<!-- name: {name} -->\n\nA person marks {name}."
        elif piece.edge == "END QUESTION" and question.get("manual"):
            text = f"<!-- END QUESTION -->\n\nYour answer to {name} ends here."
        else:
            yield piece
            continue
        yield piece._replace(kind=kind, text=text, metadata=_OURS, blocks=())


def without_hidden_tests(name: str, content: bytes) -> bytes:
    """Returns the solution's file with its hidden tests' lines left empty."""
    texts = {}
    for piece in (piece for piece in pieces_of(name, content) if piece.kind == "code"):
        lines = piece.text.split("\n")
        spans = [(r.opener, r.end + 1) for r in marking_of(piece.text).regions if r.is_hidden]
        if "TESTS" in piece.blocks and is_a_hidden_test(piece):
            spans = [(0, len(lines))]
        for first, last in spans:
            indent = lines[first][: len(lines[first]) - len(lines[first].lstrip())]
            lines[first:last] = [f"{indent}pass", *[""] * (last - first - 1)]
            texts[piece.place] = "\n".join(lines)
    return with_other_code(name, content, texts) if texts else content


def emptied_text(text: str, markers: Sequence[str] = ()) -> str:
    """Empties the regions of a file in any other language, or of a document."""
    lines: list[str | None] = list(text.split("\n"))
    for region in marking_of(text, markers).regions:
        first, last = (region.opener, region.end + 1) if region.is_hidden else region[1:3]
        lines[first:last] = [None] * (last - first)
    return "\n".join(line for line in lines if line is not None)


def is_a_hidden_test(piece: Piece) -> bool:
    """Returns whether a cell among otter's tests says that it is hidden."""
    return bool(re.match(r"(?i)\s*#.*\bhidden\b", piece.text)) or bool(
        re.search(r"(?im)^hidden:\s*true", piece.text)
    )


def is_a_written_answer(piece: Piece) -> bool:
    """Returns whether otter takes a Markdown cell for the instructor's answer."""
    if "otter_include" in (piece.metadata.get("tags") or ()):
        return False
    return "SOLUTION" in piece.blocks or bool(_WRITTEN_ANSWER.match(piece.text))


def _has_work(piece: Piece, markers: Sequence[str]) -> bool:
    regions = marking_of(piece.text, markers, piece.kind == "code").regions
    lines = piece.text.split("\n") if piece.kind == "code" else []
    return any(not region.is_hidden for region in regions) or any(map(answer_mark_in, lines))


def _text_of(piece: Piece, is_answer: bool, markers: Sequence[str], found: EmptiedFile) -> str:
    """Returns what students get of a piece, and notes in `found` what they do not."""
    is_code, lines = piece.kind == "code", piece.text.split("\n")
    regions, unmatched = marking_of(piece.text, markers, is_code)
    if is_answer and not _has_work(piece, markers):
        if not is_code:
            found.hidden.append(piece.text)
        return f"# YOUR CODE HERE\n{BLANK}" if is_code else _WRITTEN_BLANK
    found.unmatched.extend(_unmatched(piece, unmatched))
    kept = [_without_its_answer(line) if is_code else [line] for line in lines]
    for region in regions:
        first, last = (region.opener, region.end + 1) if region.is_hidden else region[1:3]
        kept[first:last] = [[] for _ in kept[first:last]]
        if region.is_hidden or not is_code:
            found.hidden.append("\n".join(lines[region.start : region.end]))
        if not (region.is_hidden or "NO PROMPT" in lines[region.opener]):
            kept[first - 1].append(_blank_for(lines[first:last], lines[region.opener], is_code))
    text = "\n".join(line for group in kept for line in group if not _DROPPED_LINE.fullmatch(line))
    if is_code and parsed(piece.text) is not None and parsed(text) is None:
        return _with_blank_bodies(
            piece, {n for n, line in enumerate(lines, 1) if line not in kept[n - 1]}
        )
    return text


def _unmatched(piece: Piece, markers: dict[int, Marker]) -> Iterator[UnmatchedMarker]:
    lines = piece.text.split("\n")
    for number, marker in sorted(markers.items()):
        # In prose, and beside provided code at the top of a file, these two give nothing away.
        is_loose = marker in (Marker.TODO, Marker.INVITATION)
        if is_loose and piece.kind != "code":
            continue
        if marker is Marker.TODO and not lines[number][:1].isspace():
            continue
        problem = _PROBLEMS.get(marker, "opens a region that is never closed")
        yield UnmatchedMarker(marker, f"{piece.where}, line {piece.first_line + number}, {problem}")


def _blank_for(body: Sequence[str], opener: str, is_code: bool) -> str:
    if not is_code:
        return _WRITTEN_BLANK
    first = next((line for line in body if line.strip()[:1] not in ("", "#")), opener)
    indent = first[: len(first) - len(first.lstrip())]
    return indent + (BLANK if indent else "...")


def _without_its_answer(line: str) -> list[str]:
    """Applies otter's rule for a line that is marked with `# SOLUTION`."""
    if not (end := answer_mark_in(line)):
        return [line]
    if "NO PROMPT" in line[end:]:
        return []
    target = _TARGET.match(line)
    assert target
    return [f"{target[0]} ..." if target[0].strip() else f"{target[0]}..."]


def _with_blank_bodies(piece: Piece, marked: set[int]) -> str:
    """Empties each marked function or statement whole, where a region cuts through its code."""
    tree = ast.parse(piece.text)
    lines: list[str | None] = list(piece.text.split("\n"))
    functions = [node for node in ast.walk(tree) if isinstance(node, FUNCTIONS)]
    for node in [*functions, *tree.body]:
        span = range(node.lineno, (node.end_lineno or 0) + 1)
        if not marked.intersection(span) or (node in functions and node.lineno in marked):
            continue
        start, blank = node.lineno - 1, "..."
        if isinstance(node, FUNCTIONS):
            first = node.body[0]
            has_docstring = ast.get_docstring(node) and first.lineno not in marked
            start = (
                (first.end_lineno or 0)
                if has_docstring
                else min(first.lineno, *marked & {*span}) - 1
            )
            blank = " " * first.col_offset + BLANK
        lines[start : span[-1]] = [blank, *[None] * (span[-1] - start - 1)]
        marked -= {*span}
    text = "\n".join(
        line for n, line in enumerate(lines, 1) if line is not None and n not in marked
    )
    if parsed(text) is None:
        raise GraderError(f"{piece.where} is not Python once its regions are emptied. {BOTH_FLAGS}")
    return text
