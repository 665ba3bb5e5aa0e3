"""Prints the report for a terminal. Nothing in it is read as markup."""

import os
import re
import shutil
import sys
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, TYPE_CHECKING

from softgrade.base.result import Cause, Failure, Outcome, Result, Status
from softgrade.base.text import printable_name
from softgrade.reports.wording import (
    TableRow,
    evidence,
    heading,
    headline,
    notes,
    points,
    rerun,
    slip_text,
    table_rows,
    ungraded,
    unwritten,
)

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text

Line = Sequence[tuple[str, str]]  # Pieces of text, each with its style.

_OUTCOMES = {
    Outcome.PASSED: ("pass", "green"),
    Outcome.FAILED: ("FAIL", "bold red"),
    Outcome.SKIPPED: ("skip", "yellow"),
}
_ROLES = {"expected": "green", "got": "red", "marks": "bold red", "stderr": "dim"}
_GUTTER = "blue"
_WIDEST = 100


def console(file: IO[str] | None = None) -> "Console":
    """Returns a Rich console that reads nothing as markup."""
    from rich.console import Console

    return Console(
        file=file or sys.stdout, markup=False, highlight=False, emoji=False, soft_wrap=True
    )


def styled(lines: Iterable[Line]) -> "Text":
    """Joins lines of styled pieces into one Rich text."""
    from rich.text import Text

    return Text("\n").join(Text.assemble(*line) for line in lines)


def show(result: Result, command: Sequence[str], out: "Console") -> None:
    """Prints the report.

    `command` is what would grade the submission again, and a notebook's cell has none.
    """
    out.print(styled(_lines(result, command, min(out.width, _WIDEST))))


def write(result: Result, command: Sequence[str], file: IO[str]) -> None:
    """Shows it. A log has no colours, and so is spared Rich's import: a sixth of a check."""
    if file.isatty() or "FORCE_COLOR" in os.environ:
        show(result, command, console(file))
        return
    for line in _lines(result, command, min(shutil.get_terminal_size().columns, _WIDEST)):
        file.write("".join(text for text, _ in line) + "\n")


def _lines(result: Result, command: Sequence[str], width: int) -> Iterator[Line]:
    if result.checks:
        yield from table_lines(result, width)
    stubs = unwritten(result)
    # Where one function is all that is wrong, its call shows what is expected of it.
    causes = [cause for cause in result.causes if cause not in stubs or len(result.causes) == 1]
    for cause in causes:
        yield ()
        yield from cause_lines(cause, width)
        if command:
            yield _remark("rerun", printable_name(rerun(cause, command)))
    for cause in result.advice:
        yield ()
        yield from cause_lines(cause, width, "advice")
    if result.causes or result.advice or not result.error:
        yield ()
    if result.error:
        yield (("error: ", "bold red"), (result.error, ""))
        return
    if result.assumed:
        yield [("There is no softgrade.toml, so this was assumed:\n", "dim")]
        yield [(result.assumed, "")]
    for note in result.notes:
        yield (("note: ", "bold"), ("\n      ".join(textwrap.wrap(note, width - 6)), ""))
    for warning in result.warnings:
        yield (("warning: ", "bold yellow"), (warning, ""))
    yield score_line(result)
    if result.ungraded:
        yield [(ungraded(result), "yellow")]
    if named := [cause.id for cause in causes if cause in result.mistakes]:
        lesson = f"softgrade explain {named[0]}" if command else f'softgrade.explain("{named[0]}")'
        yield [(f"For the longer lesson: {lesson}", "dim")]


def table_lines(result: Result, width: int = _WIDEST) -> Iterator[Line]:
    """Yields the report's heading, and a line for each failure. All the rest share three lines."""
    seed = "" if result.seed is None else f"  (seed {result.seed})"
    yield ((result.program, "bold"), (seed, "dim"))
    stubs = {check for cause in unwritten(result) for check in cause.checks}
    todo = {check.question for check in result.checks if check.id in stubs}
    groups: dict[str, list[TableRow]] = {"pass": [], "todo": [], "skip": []}
    rows, is_shown = [], False
    for row in table_rows(result):
        if row.is_inner:
            rows += [row] if is_shown and row.outcome is Outcome.FAILED else []
            continue
        is_measured = bool(result.questions and row.title)
        is_shown = is_measured or (row.outcome is Outcome.FAILED and row.id not in todo)
        group = "todo" if row.id in todo else _OUTCOMES[row.outcome][0]
        (rows if is_shown else groups[group]).append(row)
    yield from _group_lines("pass", "green", groups["pass"], width)
    id_width = max((len(row.id) + 2 * row.is_inner for row in rows), default=0)
    points_width = max((len(points(row.score, row.max_score)) for row in rows), default=0)
    for row in rows:
        name, earned = ("  " if row.is_inner else "") + row.id, points(row.score, row.max_score)
        line = f"  {name:<{id_width}} {earned:>{points_width}}  {row.title}".rstrip()
        yield (_OUTCOMES[row.outcome], (line, "" if row.outcome is Outcome.FAILED else "dim"))
    yield from _group_lines("skip", "yellow", groups["skip"], width)
    yield from _group_lines("todo", "yellow", groups["todo"], width, "not written yet: ")


def _group_lines(
    word: str, style: str, rows: Sequence[TableRow], width: int, lead: str = ""
) -> Iterator[Line]:
    """Yields one line with as many of the rows' ids as fit, unless there are no rows."""
    if not rows:
        return
    earned = points(sum(row.score or 0 for row in rows), sum(row.max_score for row in rows))
    for shown in range(len(rows), 0, -1):
        more = f" and {len(rows) - shown} more" if rows[shown:] else ""
        text = f"  {lead}{', '.join(row.id for row in rows[:shown])}{more} ({earned})"
        if len(word + text) <= width:
            break
    yield ((word, style), (text, "dim"))


def score_line(result: Result) -> Line:
    """Returns the line with the score, in the verdict's colour."""
    return [(headline(result), "bold green" if result.status is Status.PASSED else "bold red")]


def cause_lines(cause: Cause, width: int, severity: str = "error") -> Iterator[Line]:
    """Yields the lines that show one mistake: its title, its evidence and the advice."""
    label, style = f"{severity}[{cause.id}]", "bold red" if severity == "error" else "bold yellow"
    unbroken = re.sub(r" (?=points?\)$)", "\0", f"{label}: {heading(cause)}")
    wrapped = textwrap.wrap(unbroken, width, subsequent_indent="    ")
    first, *rest = (line.replace("\0", " ") for line in wrapped)
    yield ((label, style), ("\n".join([first[len(label) :], *rest]), "bold"))
    for gutter, row in slip_text(cause):
        yield ((gutter, _GUTTER), (row.text, _ROLES.get(row.role, "")))
    yield from evidence_lines(cause.failure, width)
    for kind, note in notes(cause):
        yield _remark(kind, "\n          ".join(textwrap.wrap(note, max(width - 10, 20))))


def evidence_lines(failure: Failure, width: int) -> Iterator[Line]:
    """Yields the lines that show a failure's input, and the expected and given answers."""
    for row in evidence(failure, width - 4):
        labelled = row.role != "input" and bool(failure.input)
        prefix = f"{row.label:>8}  " if labelled else ""
        room = (
            max(width - 4 - len(prefix), 20)
            if labelled or row.role != "input"
            else len(row.text) + 1
        )
        # Lines break between numbers, and keep their spaces, which may be the student's mistake.
        lines = textwrap.wrap(
            row.text,
            room,
            expand_tabs=False,
            replace_whitespace=False,
            drop_whitespace=False,
            break_on_hyphens=False,
        )
        for index, line in enumerate(lines or [""]):
            text = line, _ROLES.get(row.role, "")
            yield (("  | ", _GUTTER), (" " * len(prefix) if index else prefix, ""), text)


def _remark(kind: str, text: str) -> Line:
    return (("  = ", _GUTTER), (f"{kind}: ", "bold"), (text, ""))
