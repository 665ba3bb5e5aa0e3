"""The report for a terminal. Everything is printed as `Text`, so nothing is read as markup."""

import sys
import textwrap
from collections.abc import Iterator, Sequence
from typing import IO

from rich.console import Console
from rich.text import Text

from softgrade.base.result import Cause, Failure, Outcome, Result, Status
from softgrade.base.text import printable_name
from softgrade.reports.wording import evidence, headline, notes, points, rerun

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
    """`command` is what would grade the submission again."""
    out.print(Text("\n").join(_lines(result, command, min(out.width, 100))))


def _lines(result: Result, command: Sequence[str], width: int) -> Iterator[Text]:
    if result.error:
        yield Text.assemble(("error: ", "bold red"), result.error)
        return
    yield Text.assemble((result.program, "bold"), (f"  (seed {result.seed})", "dim"))
    id_width = max(len(check.id) for check in result.checks)
    for check in result.checks:
        earned = points(check.score, check.max_score)
        line = f"  {check.id:<{id_width}} {earned:>5}  {check.title}"
        yield Text.assemble(_OUTCOMES[check.outcome], (line, "" if check.failure else "dim"))
    for cause in result.causes:
        yield Text()
        yield from cause_lines(cause, width)
        yield _remark("rerun", printable_name(rerun(cause, command)))
    yield Text()
    for warning in result.warnings:
        yield Text.assemble(("warning: ", "bold yellow"), warning)
    yield Text(headline(result), "bold green" if result.status is Status.PASSED else "bold red")
    if result.mistakes:
        yield Text(f"For the longer lesson: softgrade explain {result.mistakes[0].id}", "dim")


def cause_lines(cause: Cause, width: int) -> Iterator[Text]:
    label = f"error[{cause.id}]"
    first, *rest = textwrap.wrap(f"{label}: {cause.title}", width, subsequent_indent="    ")
    yield Text.assemble((label, "bold red"), ("\n".join([first[len(label) :], *rest]), "bold"))
    yield from evidence_lines(cause.failure, width)
    for kind, note in notes(cause):
        yield _remark(kind, "\n          ".join(textwrap.wrap(note, max(width - 10, 20))))


def evidence_lines(failure: Failure, width: int) -> Iterator[Text]:
    for row in evidence(failure, width - 4):
        labelled = row.role != "input" and bool(failure.input)
        prefix = f"{row.label:>8}  " if labelled else ""
        room = max(width - 4 - len(prefix), 20)
        for start in range(0, len(row.text) or 1, room):
            text = row.text[start : start + room], _ROLES.get(row.role, "")
            yield Text.assemble(("  | ", _GUTTER), " " * len(prefix) if start else prefix, text)


def _remark(kind: str, text: str) -> Text:
    return Text.assemble(("  = ", _GUTTER), (f"{kind}: ", "bold"), text)
