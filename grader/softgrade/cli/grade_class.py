"""`softgrade class`"""

import sys
import textwrap
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from rich.progress import MofNCompleteColumn, Progress
from rich.text import Text

from softgrade.base.errors import GraderError
from softgrade.base.storage import write_atomically
from softgrade.base.text import count, printable_name
from softgrade.classes import graders
from softgrade.classes.download import read_download
from softgrade.classes.folder import GRADES, INDEX, UPLOAD, OutputFolder
from softgrade.classes.marking import Row, mark
from softgrade.classes.matching import Unmatched, fill_in
from softgrade.classes.roster import read_roster
from softgrade.classes.summary import Summary, class_page, grades_csv
from softgrade.cli.main import FAILED, PASSED
from softgrade.grading.config import FILE_NAME
from softgrade.grading.request import request_of
from softgrade.reports.terminal import console
from softgrade.running.workspace import Containment
from softgrade_cases.instructor import warnings
from softgrade_reference.verdict import Rule

_LISTED = 8


def run(options: Namespace) -> int:
    source, out = options.source, options.out
    config = request_of(options).load_config()
    roster = read_roster(options.roster, options.column) if options.roster else None
    if out.resolve().is_relative_to(source.resolve()):
        raise GraderError(f"--out must lie outside {source}, which is never modified")
    own_files = [options.config or Path(FILE_NAME), *filter(None, [options.roster])]
    submissions, ignored = read_download(source, own_files)

    with (
        graders.cluster(options.scheduler, options.sandbox, options.jobs)
        if options.scheduler
        else graders.local(options.sandbox, options.jobs)
    ) as team:
        folder = OutputFolder(out, [submission.name for submission in submissions])
        if config.seed is None:
            config = replace(config, seed=folder.secret_seed)
        private = tuple(path.resolve() for path in (source, out, *own_files))
        marking = mark(submissions, config, Containment(team.backend, private), team, folder)
        with closing(marking):
            rows = sorted(_with_progress(marking, len(submissions)), key=lambda row: row.name)

    summary, unmatched = Summary.of(rows), fill_in(roster, rows) if roster else None
    files = {
        GRADES: grades_csv(rows),
        INDEX: class_page(summary, team.backend, list(map(printable_name, ignored)), unmatched),
    } | ({UPLOAD: roster.to_bytes()} if roster else {})
    for name, content in files.items():
        write_atomically(out / name, content)

    remarks = list(warnings(config.cases, Rule(config.decimals)))
    if roster and roster.students[0].maximum is None:
        remarks.append("the roster has no Points Possible row, so the scores are not scaled")
    if not roster and (out / UPLOAD).exists():
        remarks.append(f"{UPLOAD} is from an earlier run; pass --roster to bring it up to date")
    lines = [*_closing_lines(summary, team.backend, unmatched), Text()]
    lines += (Text.assemble(("warning: ", "bold yellow"), remark) for remark in remarks)
    lines.append(Text(f"Wrote {', '.join(files)}, feedback/ and results/ in {out}"))
    console().print(Text("\n").join(lines))
    return FAILED if summary.errors or (unmatched and unmatched.submissions) else PASSED


def _with_progress(rows: Iterator[Row], total: int) -> Iterator[Row]:
    log = console(sys.stderr)
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    with Progress(*columns, console=log, transient=True, disable=not log.is_terminal) as progress:
        yield from progress.track(rows, total, description="Grading")


def _closing_lines(summary: Summary, backend: str, unmatched: Unmatched | None) -> Iterator[Text]:
    fresh = sum(row.is_fresh for row in summary.rows)
    kept = len(summary.rows) - fresh
    yield Text(
        f"Graded {count(fresh, 'submission')} (sandbox: {backend}); {kept:,} unchanged", "bold"
    )
    yield Text("; ".join(f"{name}: {figure}" for name, figure in summary.figures.items()))
    common = [f"{times:>4}  {mistake.id}: {mistake.title}" for mistake, times in summary.mistakes]
    yield from _section("Most common mistakes", common, 5)
    reasons = [f"{row.name}: {textwrap.shorten(row.note, 200)}" for row in summary.errors]
    yield from _section("No verdict, so these need a look", reasons)
    if unmatched:
        yield from _section("Submissions that match no single roster row", unmatched.submissions)
        yield from _section("In the roster, with no submission", unmatched.students)
        yield from _section("Excused, and left so", unmatched.excused)


def _section(title: str, items: Sequence[str], most: int = _LISTED) -> Iterator[Text]:
    if items:
        yield Text(f"\n{title}", "bold")
        yield from (Text(f"  {item}") for item in items[:most])
    if len(items) > most:
        yield Text(f"  and {len(items) - most:,} more, in {INDEX}", "dim")
