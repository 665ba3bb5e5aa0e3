"""`softgrade class`: grades a download, and says what was written."""

import stat
import sys
import time
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path

from rich.progress import MofNCompleteColumn, Progress
from rich.text import Text

from softgrade.base.errors import GraderError
from softgrade.base.text import count
from softgrade.classes.download import MOODLE, read_downloads
from softgrade.classes.folder import (
    ADJUSTMENTS,
    CHANGES,
    INDEX,
    KEPT_COLUMN,
    KEPT_CONFIG,
    KEPT_KEY,
    KEPT_ROSTER,
    locked,
)
from softgrade.classes.graders import Graders, local
from softgrade.classes.marking import Row
from softgrade.classes.roster import Roster, read_roster
from softgrade.classes.run import ClassRun, Finished
from softgrade.cli.key import safest
from softgrade.cli.main import FAILED, PASSED
from softgrade.grading.config import FILE_NAME, KEY_NAME, Config
from softgrade.grading.config_file import config_path, official_files, with_key
from softgrade.grading.request import PUBLIC_KEY, has_public_key, request_of
from softgrade.grading.solution import official
from softgrade.reports.terminal import console
from softgrade.running.access import is_public
from softgrade.running.workspace import Containment

_LISTED = 8
_PROGRESS_SECONDS = 5


def run(options: Namespace) -> int:
    sources, out = options.sources, options.out
    for source in sources:
        if out.resolve().is_relative_to(source.resolve()):
            raise GraderError(f"--out must lie outside {source}, which is never modified")
    config_file = config_path(options.config) or _kept(out / KEPT_CONFIG, "config")
    settings = request_of(options)._replace(config=config_file).load_config(needs_key=False)
    roster, notes = _roster(options)
    own = options.config or Path(FILE_NAME)
    own_files = [own, own.with_name(KEY_NAME), *filter(None, [options.roster, options.solution])]
    own_files += options.also
    download = read_downloads(sources, own_files)
    private = tuple(path.resolve() for path in (*sources, out, *own_files))
    with _graders(options, settings) as graders, locked(out) as folder:
        seed = folder.secret_seed if settings.seed is None else settings.seed
        config = _with_its_key(replace(settings, seed=seed), options, config_file, graders.backend)
        notes += [f"{PUBLIC_KEY}; pass --solution FILE for a secret one"] * has_public_key(config)
        if config.excerpts and not Containment(graders.backend).is_offline:
            notes.append(
                "no follow-through marks were given, since they need a sandbox without a network"
            )
        kept = official_files(replace(settings, key=config.key, excerpts=config.excerpts))
        if roster and options.roster:
            kept[KEPT_COLUMN.name] = roster.sheet.header[roster.column].encode()
            kept[KEPT_ROSTER.name] = options.roster.read_bytes()
        finished = ClassRun(download, config, roster, folder, private).carry_out(
            graders, _progress, kept
        )
    finished.warnings.extend(notes)
    console().print(Text("\n").join(_closing_lines(finished, graders.backend, out)))
    return FAILED if any(look.is_blocking for look in finished.publication.looks) else PASSED


def _with_its_key(
    config: Config, options: Namespace, config_file: Path | None, backend: str
) -> Config:
    """Makes a key from the solution, or takes the last run's secret one, or the config's."""
    if options.solution:
        for path in (options.solution, *options.also):
            _require_unreadable(path, backend)
        key = (config_file or Path(FILE_NAME)).with_name(KEY_NAME)
        return official(options.solution, config, safest(), options.also, key)
    if not (config.questions and config_file):
        return config
    renewal, kept = "Run again with --solution FILE", options.out / KEPT_KEY
    beside = config_file.with_name(KEY_NAME)
    was_public = kept.is_file() and b'"seed": 0,' in kept.read_bytes()[:200]
    path = kept if kept.exists() and not was_public else beside
    config = with_key(config, path, f"{renewal}, or make one with: softgrade key SOLUTION")
    if path != kept and not has_public_key(config):
        _require_unreadable(path, backend)
    return config.adjusted()


def _require_unreadable(path: Path, backend: str) -> None:
    if backend == "user" and is_public(path) and path.stat().st_mode & stat.S_IROTH:
        raise GraderError(
            f"under the sandbox user, only its mode keeps {path} from the submissions; chmod o-r it"
        )


def _kept(path: Path, what: str) -> Path | None:
    if not path.exists():
        return None
    print(f"Using the {what} of the last run, {path}", flush=True)
    return path


def _roster(options: Namespace) -> tuple[Roster | None, list[str]]:
    """Gives it with a warning if it is the last run's."""
    if options.roster:
        return read_roster(options.roster, options.column), []
    if not (kept := _kept(options.out / KEPT_ROSTER, "roster")):
        return None, []
    column = options.column or (options.out / KEPT_COLUMN).read_text("utf-8", "replace")
    roster = read_roster(kept, column)
    risk = "this one does not have the grades that were entered since"
    if roster.platform == MOODLE:
        risk += (
            ", and Moodle imports a changed grade only from a fresh worksheet, or with the "
            "override for records that were modified more recently"
        )
    return roster, [f"the roster is the last run's; a fresh export is safer, as {risk}"]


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
    (summary, looks, *_, changes), files, warnings = finished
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
        yield from _items([summary.describe(change) for change in changes], CHANGES)
    sections = {
        "Questions to reteach": [
            f"{q.id}: a mean of {q.mean:g} of {q.max_score:g}; {q.commonest}"
            for q in summary.questions[:3]
            if q.full_marks < q.students
        ],
        "Most common mistakes": [f"{e.times:>4}  {e.id}: {e.title}" for e in summary.lessons[:5]],
        "To install, and then run again": [
            f"{what}: {count(n, 'student')} waiting" for what, n in summary.to_install
        ],
        f"These need a look; {INDEX} has the line of {ADJUSTMENTS} for each": [
            f"{e.grade.label}: {e.reason}" for e in looks
        ],
        "Excused in the roster, and left so": [
            each.label for each in summary.grades if "EX" in map(str.upper, each.entered)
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
