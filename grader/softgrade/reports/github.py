"""Writes a job summary and annotations, for when the grader finds itself in GitHub Actions."""

import glob
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO

from softgrade.base.result import Cause, Result
from softgrade.reports.wording import cause_as_text, headline, points, table_rows, ungraded

_MAX_ANNOTATIONS = 10  # For each step and severity.
_MAX_MESSAGE = 4000


@contextmanager
def commands_stopped(log: IO[str]) -> Iterator[None]:
    """Stops the runner from obeying what is printed, up to a token that no student can know."""
    token = os.urandom(16).hex()
    print(f"::stop-commands::{token}", file=log, flush=True)
    try:
        yield
    finally:
        print(f"\n::{token}::", file=log, flush=True)


def announce(result: Result, path: Path, log: IO[str]) -> None:
    """Writes the annotations and the job summary for the hand-in at `path`."""
    for cause in result.causes[:_MAX_ANNOTATIONS]:
        where = _where(cause, result, path) if result.language else {}
        print(_annotation("error", cause_as_text(cause), title=cause.id, **where), file=log)
    severity, message = ("error", result.error) if result.error else ("notice", headline(result))
    print(_annotation(severity, message, title="softgrade"), file=log)
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        with Path(summary).open("a", encoding="utf-8") as stream:
            stream.write(_summary(result))


def _where(cause: Cause, result: Result, path: Path) -> dict[str, str]:
    """The result's names are relative to the top of the program, which may lie above or below."""
    name = cause.file or result.program
    below = path.glob(f"**/{glob.escape(name)}") if path.is_dir() else ()
    near = chain([path / name], below, (folder / name for folder in path.parents))
    file = next(filter(Path.is_file, near), path)
    has_line = cause.line and not cause.failure.cell and file.name == Path(name).name
    return {"file": file.as_posix()} | ({"line": str(cause.line)} if has_line else {})


def _annotation(severity: str, message: str, **properties: str) -> str:
    def escape(text: str, special: str) -> str:
        return re.sub(f"[%\r\n{special}]", lambda found: f"%{ord(found[0]):02X}", text)

    listed = ",".join(f"{name}={escape(value, ':,')}" for name, value in properties.items())
    return f"::{severity} {listed}::{escape(message[:_MAX_MESSAGE], '')}"


def _summary(result: Result) -> str:
    blocks = [f"## softgrade\n\n**{headline(result)}**"]
    if result.checks:
        rows = (
            f"| {c.outcome} | `{c.id}` | {points(c.score, c.max_score)} | {c.title} |"
            for c in table_rows(result)
        )
        blocks.append(
            "\n".join(["| Outcome | Check | Points | Claim |", "|---|---|--:|---|", *rows])
        )
    left_out = ungraded(result) if result.ungraded else ""
    causes = map(cause_as_text, result.causes)
    for text in filter(None, [result.error, left_out, *causes, *result.notes]):
        # A fence longer than any in the text, so that the text cannot close it.
        fence = "`" * max(3, 1 + max(map(len, re.findall("`*", text))))
        blocks.append(f"{fence}text\n{text}\n{fence}")
    return "\n\n".join(blocks) + "\n"
