"""The report for a terminal. Everything is printed as `Text`, so nothing is read as markup."""

import re
import sys
import textwrap
from collections.abc import Iterator, Sequence
from typing import IO

from rich.console import Console
from rich.text import Text

from softgrade.base.result import Cause, Failure, Outcome, Result, Status
from softgrade.base.text import printable_name
from softgrade.reports.wording import (
    evidence,
    heading,
    headline,
    notes,
    points,
    rerun,
    table_rows,
    ungraded,
)

_OUTCOMES = {
    Outcome.PASSED: ("pass", "green"),
    Outcome.FAILED: ("FAIL", "bold red"),
    Outcome.SKIPPED: ("skip", "yellow"),
}
_ROLES = {"expected": "green", "got": "red", "marks": "bold red", "stderr": "dim"}
_GUTTER = "blue"


def console(file: IO[str] | None = None) -> Console:
    return Console(
        file=file or sys.stdout, markup=False, highlight=False, emoji=False, soft_wrap=True
    )


def show(result: Result, command: Sequence[str], out: Console) -> None:
    """`command` is what would grade the submission again. There is none in a notebook's cell."""
    out.print(Text("\n").join(_lines(result, command, min(out.width, 100))))


def _lines(result: Result, command: Sequence[str], width: int) -> Iterator[Text]:
    if result.checks:
        yield from table_lines(result)
    if result.error:
        yield Text.assemble(("error: ", "bold red"), result.error)
        return
    for cause in result.causes:
        yield Text()
        yield from cause_lines(cause, width)
        if command:
            yield _remark("rerun", printable_name(rerun(cause, command)))
    for cause in result.advice:
        yield Text()
        yield from cause_lines(cause, width, "advice")
    yield Text()
    if result.assumed:
        yield Text("There is no softgrade.toml, so this was assumed:\n", "dim")
        yield Text(result.assumed)
    for warning in result.warnings:
        yield Text.assemble(("warning: ", "bold yellow"), warning)
    yield score_line(result)
    if result.ungraded:
        yield Text(ungraded(result), "yellow")
    if named := [cause.id for cause in result.causes if cause in result.mistakes]:
        lesson = f"softgrade explain {named[0]}" if command else f'softgrade.explain("{named[0]}")'
        yield Text(f"For the longer lesson: {lesson}", "dim")


def table_lines(result: Result) -> Iterator[Text]:
    seed = "" if result.seed is None else f"  (seed {result.seed})"
    yield Text.assemble((result.program, "bold"), (seed, "dim"))
    rows = list(table_rows(result))
    id_width = max((len(row.id) + 2 * row.is_inner for row in rows), default=0)
    points_width = max(5, *(len(points(row.score, row.max_score)) for row in rows), 0)
    for row in rows:
        name, earned = "  " * row.is_inner + row.id, points(row.score, row.max_score)
        line = f"  {name:<{id_width}} {earned:>{points_width}}  {row.title}".rstrip()
        yield Text.assemble(
            _OUTCOMES[row.outcome], (line, "" if row.outcome is Outcome.FAILED else "dim")
        )


def score_line(result: Result) -> Text:
    return Text(headline(result), "bold green" if result.status is Status.PASSED else "bold red")


def cause_lines(cause: Cause, width: int, severity: str = "error") -> Iterator[Text]:
    label, style = f"{severity}[{cause.id}]", "bold red" if severity == "error" else "bold yellow"
    unbroken = re.sub(r" (?=points?\)$)", "\0", f"{label}: {heading(cause)}")
    wrapped = textwrap.wrap(unbroken, width, subsequent_indent="    ")
    first, *rest = (line.replace("\0", " ") for line in wrapped)
    yield Text.assemble((label, style), ("\n".join([first[len(label) :], *rest]), "bold"))
    yield from evidence_lines(cause.failure, width)
    for kind, note in notes(cause):
        yield _remark(kind, "\n          ".join(textwrap.wrap(note, max(width - 10, 20))))


def evidence_lines(failure: Failure, width: int) -> Iterator[Text]:
    for row in evidence(failure, width - 4):
        labelled = row.role != "input" and bool(failure.input)
        prefix = f"{row.label:>8}  " if labelled else ""
        room = (
            max(width - 4 - len(prefix), 20)
            if labelled or row.role != "input"
            else len(row.text) + 1
        )
        for start in range(0, len(row.text) or 1, room):
            text = row.text[start : start + room], _ROLES.get(row.role, "")
            yield Text.assemble(("  | ", _GUTTER), " " * len(prefix) if start else prefix, text)


def _remark(kind: str, text: str) -> Text:
    return Text.assemble(("  = ", _GUTTER), (f"{kind}: ", "bold"), text)
