"""`softgrade class`"""

import sys
import time
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from rich.progress import MofNCompleteColumn, Progress
from rich.text import Text

from softgrade.base.errors import GraderError
from softgrade.base.storage import write_atomically
from softgrade.base.text import count
from softgrade.classes.download import read_downloads
from softgrade.classes.folder import (
    ADJUSTMENTS,
    CHANGES,
    INDEX,
    KEPT_COLUMN,
    KEPT_CONFIG,
    KEPT_ROSTER,
    locked,
)
from softgrade.classes.graders import Graders, local
from softgrade.classes.marking import Row
from softgrade.classes.roster import Roster, read_roster
from softgrade.classes.run import ClassRun, Finished
from softgrade.cli.main import FAILED, PASSED
from softgrade.grading.config import FILE_NAME, Config
from softgrade.grading.config_file import config_path
from softgrade.grading.request import request_of
from softgrade.reports.terminal import console

_LISTED = 8
_PROGRESS_SECONDS = 5


def run(options: Namespace) -> int:
    sources, out = options.sources, options.out
    for source in sources:
        if out.resolve().is_relative_to(source.resolve()):
            raise GraderError(f"--out must lie outside {source}, which is never modified")
    config_file = config_path(options.config) or _kept(out / KEPT_CONFIG, "config")
    config = request_of(options)._replace(config=config_file).load_config()
    roster = _roster(options)
    own_files = [options.config or Path(FILE_NAME), *filter(None, [options.roster])]
    download = read_downloads(sources, own_files)
    private = tuple(path.resolve() for path in (*sources, out, *own_files))

    with _graders(options, config) as graders, locked(out) as folder:
        if roster and options.roster:
            write_atomically(out / KEPT_COLUMN, roster.sheet.header[roster.column].encode())
            write_atomically(out / KEPT_ROSTER, options.roster.read_bytes())
        finished = ClassRun(download, config, roster, folder, private).carry_out(graders, _progress)
    console().print(Text("\n").join(_closing_lines(finished, graders.backend, out)))
    return FAILED if any(look.is_blocking for look in finished.looks) else PASSED


def _kept(path: Path, what: str) -> Path | None:
    if not path.exists():
        return None
    print(f"Using the {what} of the last run, {path}", flush=True)
    return path


def _roster(options: Namespace) -> Roster | None:
    if options.roster:
        return read_roster(options.roster, options.column)
    if kept := _kept(options.out / KEPT_ROSTER, "roster"):
        return read_roster(kept, options.column or (options.out / KEPT_COLUMN).read_text("utf-8"))
    return None


def _graders(options: Namespace, config: Config) -> AbstractContextManager[Graders]:
    if not options.scheduler:
        return local(options.sandbox, options.jobs, config.limits)
    from softgrade.classes.cluster import cluster

    return cluster(options.scheduler, options.sandbox, options.jobs, options.patience)


def _progress(rows: Iterator[Row], total: int) -> Iterator[Row]:
    log, last_said = console(sys.stderr), time.monotonic()
    if log.is_terminal:
        columns = *Progress.get_default_columns(), MofNCompleteColumn()
        with Progress(*columns, console=log, transient=True) as progress:
            yield from progress.track(rows, total, description="Grading")
    for done, row in enumerate(rows, start=1):
        if time.monotonic() > last_said + _PROGRESS_SECONDS:
            last_said = time.monotonic()
            log.print(f"Grading: {done:,} of {total:,} done")
        yield row


def _closing_lines(finished: Finished, backend: str, out: Path) -> Iterator[Text]:
    summary, looks, (files, changes, _), warnings = finished
    fresh = sum(row.is_fresh for row in summary.rows)
    carried = sum(row.is_carried for row in summary.rows)
    kept = f"; {carried:,} kept from earlier runs" if carried else ""
    unchanged = len(summary.rows) - fresh - carried
    yield Text(
        f"Graded {count(fresh, 'submission')} (sandbox: {backend}); {unchanged:,} unchanged{kept}",
        "bold",
    )
    yield Text("; ".join(f"{name}: {figure}" for name, figure in summary.figures.items()))
    if changes is not None:
        yield Text(f"\n{count(len(changes), 'grade')} changed", "bold")
        moves = [f"{c.who}: {c.before or 'none'} to {c.after or 'none'} ({c.why})" for c in changes]
        yield from _items(moves, CHANGES)
    sections = {
        "Most common mistakes": [f"{e.times:>4}  {e.id}: {e.title}" for e in summary.lessons[:5]],
        "To install, and then run again": [
            f"{what}: {count(n, 'student')} waiting" for what, n in summary.to_install
        ],
        f"These need a look; {INDEX} has the line of {ADJUSTMENTS} for each": [
            f"{e.grade.name}: {e.reason}" for e in looks
        ],
        "Excused in the roster, and left so": [
            each.name for each in summary.grades if "EX" in map(str.upper, each.entered)
        ],
    }
    for title, items in sections.items():
        yield from [Text(f"\n{title}", "bold"), *_items(items, INDEX)] if items else ()
    yield Text()
    yield from (Text.assemble(("warning: ", "bold yellow"), warning) for warning in warnings)
    yield Text(f"Wrote {', '.join(files)}, feedback/ and results/ in {out}")


def _items(items: Sequence[str], file: str) -> Iterator[Text]:
    yield from (Text(f"  {item[:200]}{' ...' * (len(item) > 200)}") for item in items[:_LISTED])
    if len(items) > _LISTED:
        yield Text(f"  and {len(items) - _LISTED:,} more, in {file}", "dim")
