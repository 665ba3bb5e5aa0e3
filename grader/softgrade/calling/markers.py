"""Finds the regions that a course marks as the students' work, and takes them out."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_OPENS = re.compile(r"BEGIN SOLUTION|START OF YOUR CODE|START CODE HERE|YOUR CODE STARTS HERE")
_CLOSES = re.compile(r"END SOLUTION|END OF YOUR CODE|END CODE HERE|YOUR CODE ENDS HERE")
_HIDDEN = re.compile(r"\b(BEGIN|END) (HIDDEN TESTS|MARK SCHEME|IGNORE)\b")
_BOX_EDGE = re.compile(r"\s*#{10,}\s*")
_ONE_LINE = re.compile(r"(\s*)([\w.,\[\]'\" ]+ =(?!=))?.*# ?SOLUTION( NO PROMPT)?\s*")
_DROPPED = re.compile(r".*# (BEGIN PROMPT|END PROMPT|SEED|IGNORE)\s*")
BLANK = "raise NotImplementedError"


class Region(NamedTuple):
    """A region is some lines of a cell or a file that students do not get. They count from 0."""

    opener: int
    start: int  # The first line that goes, after any instructions.
    end: int  # The line after the last that goes.
    is_closed: bool = True
    is_hidden: bool = False  # It is a test or a mark scheme, which goes with its markers.


def regions(text: str, is_code: bool = True) -> Iterator[Region]:
    """Yields each region. One that is never closed runs to the next, or to the end."""
    lines, opened = text.split("\n"), None
    for number, line in enumerate(lines):
        # In code, only a comment can be a marker.
        comment = line.partition("#")[2] if is_code else line
        is_box = is_code and _is_a_boxed_todo(lines, number)
        hidden = _HIDDEN.search(comment)
        if _OPENS.search(comment) or is_box or (hidden and hidden[1] == "BEGIN"):
            # A box may be followed by a marker of its own, which then says where the work starts.
            is_boxed = opened and not _OPENS.search(lines[opened.opener]) and not opened.is_hidden
            if opened and not (is_boxed and _leads_up_to(lines[opened.opener : number + 1])):
                yield opened._replace(end=number, is_closed=False)
            start = _after_instructions(lines, number) if is_box else number + 1
            opened = Region(number, start, len(lines), False, bool(hidden))
        elif opened and (hidden if opened.is_hidden else _CLOSES.search(comment)):
            end = number - bool(_BOX_EDGE.fullmatch(lines[number - 1]) and number > opened.start)
            yield opened._replace(end=end, is_closed=True)
            opened = None
    if opened:
        yield opened


def marked_lines(text: str, is_solution: bool = False) -> set[int]:
    """Returns the numbers, from 1, of the lines that are the students' work.

    With `is_solution`, the notebook calls the cell a solution. If no line is marked, all are.
    """
    lines = text.split("\n")
    found = {n + 1 for n, line in enumerate(lines) if _ONE_LINE.fullmatch(line)}
    for region in regions(text):
        # A boxed TODO that is never closed, in a text without any marker, is only a comment.
        if not region.is_hidden and (region.is_closed or _OPENS.search(lines[region.opener])):
            found.update(range(region.start + 1, max(region.end, region.start + 1) + 1))
    return found or (set(range(1, len(lines) + 1)) if is_solution else set())


def without_solutions(text: str, is_solution: bool = False, is_code: bool = True) -> str:
    """Returns the text with each region emptied. Its markers and its instructions stay."""
    lines = text.split("\n")
    kept: list[list[str]] = [[_without_answer(line) if is_code else line] for line in lines]
    found = [region for region in regions(text, is_code) if region.is_closed or has_markers(text)]
    for region in found:
        first, last = (region.opener, region.end + 1) if region.is_hidden else region[1:3]
        body = [line for line in lines[first:last] if line.strip() and line.strip()[0] != "#"]
        kept[first:last] = [[] for _ in kept[first:last]]
        if not (region.is_hidden or "NO PROMPT" in lines[region.opener]):
            indent = _indent_of([*body, lines[region.opener]][0])
            blank = (indent + (BLANK if indent else "...")) if is_code else "YOUR ANSWER HERE"
            kept[first - 1].append(blank)
    if is_solution and not (found or marked_lines(text)):
        return f"# YOUR CODE HERE\n{BLANK}" if is_code else "YOUR ANSWER HERE"
    return "\n".join(line for group in kept for line in group if not _DROPPED.fullmatch(line))


def has_markers(text: str) -> bool:
    """Returns whether the text opens or closes a region in words that mean nothing else."""
    return bool(_OPENS.search(text) or _CLOSES.search(text) or _HIDDEN.search(text))


def _without_answer(line: str) -> str:
    """Applies otter's rule for a line that ends in `# SOLUTION`."""
    if not (found := _ONE_LINE.fullmatch(line)):
        return line
    indent, target, has_no_prompt = found.groups("")
    return "# IGNORE" if has_no_prompt else indent + f"{target} ...".lstrip()


def _is_a_boxed_todo(lines: list[str], number: int) -> bool:
    is_todo = bool(re.match(r"\s*#+\s*TODO\b", lines[number]))
    return is_todo and number > 0 and bool(_BOX_EDGE.fullmatch(lines[number - 1]))


def _after_instructions(lines: list[str], number: int) -> int:
    """Returns the line after the box that the TODO stands in."""
    for end in range(number + 1, len(lines)):
        if _BOX_EDGE.fullmatch(lines[end]):
            return end + 1
        if not lines[end].lstrip().startswith("#"):
            return end
    return len(lines)


def _leads_up_to(lines: list[str]) -> bool:
    """Returns whether a box, and any code below it, belong to the last line's marker."""
    if _OPENS.search(lines[-1]):
        return not any(re.match(r"\s*(def|class) ", line) for line in lines)
    return all(not line.strip() or line.lstrip().startswith("#") for line in lines)


def _indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]
