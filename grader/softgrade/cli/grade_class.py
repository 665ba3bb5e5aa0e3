"""Carries out `softgrade class`, which grades a download, and says what was written."""

import stat
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from datetime import date
from pathlib import Path

from rich.text import Text

from softgrade.authoring.solution import official
from softgrade.base.errors import GraderError
from softgrade.base.progress import progress
from softgrade.base.storage import write_atomically
from softgrade.base.text import count, digest_of, listed
from softgrade.classes.intake.download import read_downloads
from softgrade.classes.intake.roster import Roster, read_roster
from softgrade.classes.pages.in_force import for_the_class
from softgrade.classes.run import ClassRun, RunReport
from softgrade.classes.running.folder import (
    ADJUSTMENTS,
    CHANGES,
    INDEX,
    KEPT_COLUMN,
    KEPT_CONFIG,
    KEPT_KEY,
    KEPT_ROSTER,
    KEPT_VERSIONS,
    UPLOAD,
    locked,
    written_in,
)
from softgrade.classes.running.graders import Graders, local
from softgrade.classes.running.rows import Row
from softgrade.cli.main import FAILED, PASSED
from softgrade.cli.overwriting import require_inputs_kept
from softgrade.course.privacy import handout_around, ignore, warnings_about
from softgrade.grading.config import FILE_NAME, KEY_NAME, Config
from softgrade.grading.config_file import config_path, official_files, with_key
from softgrade.grading.environment import require_met
from softgrade.grading.request import request_of
from softgrade.grading.secrecy import is_public_key, other_answers, require_secret_key
from softgrade.reports.terminal import console
from softgrade.running.choice import safest
from softgrade.running.probing import exposed
from softgrade.running.workspace import Containment

_LISTED = 8


def run(options: Namespace) -> int:
    """Grades the class, and returns the exit status."""
    sources, out = options.sources, options.out
    for source in sources:
        if out.resolve().is_relative_to(source.resolve()):
            raise GraderError(f"--out must lie outside {source}, which is never modified")
    config_file = config_path(options.config) or _kept(out / KEPT_CONFIG, "config")
    settings = request_of(options)._replace(config=config_file).load_config(needs_key=False)
    require_inputs_kept(options, written_in(out))
    roster = _roster(options)
    is_roster_new = _is_exported_since(options.roster, out / KEPT_ROSTER)
    is_roster_stale = _is_of_an_earlier_day(options.roster, out / KEPT_ROSTER)
    given = options.config or Path(FILE_NAME)
    students_key = given.with_name(KEY_NAME)
    staff_files = [given, students_key, *filter(None, [options.roster, options.solution])]
    staff_files += [*options.also, *options.marks]
    names = {student.id: student.name for student in roster.students} if roster else {}
    download = read_downloads(sources, staff_files, names)
    private = tuple(path.resolve() for path in (*sources, out, *staff_files))
    with _graders(options, settings) as graders, locked(out) as folder:
        notes = [*warnings_about(out), *_keep_from_git(options)]
        if not options.scheduler:  # There, each job sees to it.
            require_met(settings.requires, graders.backend)
        if graders.backend != "off" and not options.scheduler:
            notes += _require_hidden(Containment(graders.backend, private), out)
        seed = folder.secret_seed if settings.seed is None else settings.seed
        config = _with_its_key(replace(settings, seed=seed), options, config_file)
        notes += require_secret_key(config, options.allow_public_key)
        if options.solution and config.key and (other := other_answers(config, students_key)):
            notes.append(f"the students' key {other}; make it again with: softgrade key SOLUTION")
        if config.excerpts and not Containment(graders.backend).is_offline:
            notes.append(
                "no follow-through marks were given, since they need bubblewrap or landlock"
            )
        kept = official_files(replace(settings, key=config.key, excerpts=config.excerpts))
        if roster and options.roster and not is_roster_stale:
            kept[KEPT_COLUMN.name] = roster.sheet.header[roster.column].encode()
            kept[KEPT_ROSTER.name] = options.roster.read_bytes()
        run = ClassRun(
            download, config, roster, folder, private, is_roster_stale, is_roster_new, options.marks
        )
        finished = run.carry_out(graders, _progress, kept)
    finished.warnings.extend(notes)
    console().print(Text("\n").join(_closing_lines(finished, graders.backend, out)))
    return FAILED if any(look.is_blocking for look in finished.publication.looks) else PASSED


def _with_its_key(config: Config, options: Namespace, config_file: Path | None) -> Config:
    """Makes a key from the solution, or takes the last run's secret one, or the config's."""
    beside = (config_file or Path(FILE_NAME)).with_name(KEY_NAME)
    if options.solution:
        return _with_a_new_key(config, options, beside)
    if not config.questions:
        return config
    renewal, kept = "Run again with --solution FILE", options.out / KEPT_KEY
    if kept.exists() and not is_public_key(kept):
        config = with_key(config, kept, renewal)
        if other := other_answers(config, beside):
            raise GraderError(f"the solution has changed, for {other} than {kept}. {renewal}")
        return config.adjusted()
    return with_key(config, beside, renewal).adjusted()


def _with_a_new_key(config: Config, options: Namespace, students_key: Path) -> Config:
    """Makes the secret key, with the versions from this run's `--also` and from earlier runs'."""
    home = options.out / KEPT_VERSIONS
    copies = {home / digest_of(str(path.resolve()), 8) / path.name: path for path in options.also}
    earlier = sorted({*home.glob("*/*")} - copies.keys())
    for path in earlier:
        print(f"Using the --also of an earlier run, {path}; delete that to drop it", flush=True)
    # A folder with no copies may have a key that was made with versions which are not kept.
    keys = [students_key] if home.exists() else [students_key, options.out / KEPT_KEY]
    config = official(options.solution, config, safest(), [*earlier, *options.also], *keys)
    for copy, path in copies.items():
        write_atomically(copy, path.read_bytes())
    return config


def _keep_from_git(options: Namespace) -> Iterator[str]:
    """Protects the hand-ins and the roster, where they lie in the handout."""
    for path in filter(None, [*options.sources, options.roster]):
        is_in_a_source = any(
            source.resolve() in path.resolve().parents for source in options.sources
        )
        if handout_around(path) and not is_in_a_source:
            ignore(path)
            yield from warnings_about(path)


def _require_hidden(containment: Containment, out: Path) -> Iterator[str]:
    """Refuses if a submission could read what is private. It yields a note if it closes `out`."""
    if containment.backend == "user" and out.stat().st_mode & stat.S_IRWXO:
        out.chmod(0o700)
        yield f"{out} is set to mode 700, since nothing else keeps the sandbox user out of it"
    if paths := exposed(containment):
        raise GraderError(
            f"under the sandbox {containment.backend}, a submission could read "
            f"{listed(list(map(str, paths)))}. Use chmod o-rx on each, or on a folder above them"
        )


def _kept(path: Path, what: str) -> Path | None:
    if not path.exists():
        return None
    print(f"Using the {what} of the last run, {path}", flush=True)
    return path


def _roster(options: Namespace) -> Roster | None:
    if options.roster:
        return read_roster(options.roster, options.column)
    if not (kept := _kept(options.out / KEPT_ROSTER, "roster")):
        return None
    column = options.column or (options.out / KEPT_COLUMN).read_text("utf-8", "replace")
    return read_roster(kept, column)


def _is_exported_since(given: Path | None, kept: Path) -> bool:
    """Returns whether the roster is another export than the one that the last run kept."""
    if not (given and kept.exists()):
        return bool(given)
    return (
        given.stat().st_mtime_ns > kept.stat().st_mtime_ns
        or given.read_bytes() != kept.read_bytes()
    )


def _is_of_an_earlier_day(given: Path | None, kept: Path) -> bool:
    """Returns whether a run took this roster before today, with no export since."""
    if not kept.exists() or (given and given.read_bytes() != kept.read_bytes()):
        return False
    return (
        date.fromtimestamp(max(path.stat().st_mtime for path in (kept, given or kept)))
        < date.today()
    )


def _graders(options: Namespace, config: Config) -> AbstractContextManager[Graders]:
    if not options.scheduler:
        return local(options.sandbox, options.jobs, config.limits)
    from softgrade.classes.running.cluster import cluster

    return cluster(options.scheduler, options.sandbox, options.jobs, options.patience)


def _progress(rows: Iterator[Row], total: int) -> Iterator[Row]:
    with progress("Grading", total) as advance:
        for row in rows:
            advance()
            yield row


def _closing_lines(finished: RunReport, backend: str, out: Path) -> Iterator[Text]:
    published, files, warnings = finished
    summary, looks = published.summary, published.looks
    roster, changes = published.roster, published.changes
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
        f"Check your solution; {INDEX} shows these students' version": [
            f"{group.question}: {len(group.members)} students give the same other answers"
            for group in summary.groups
            if group.doubts
        ],
        "Decided for everyone": list(for_the_class(summary)),
        "What to reteach": [
            (f"{topic.question}: " if topic.question else "")
            + f"{topic.cause}: {topic.title} "
            + f"({count(len(topic.submissions), 'student')}, {topic.points:g} points)"
            for topic in summary.topics[:5]
        ],
        "To mark": [
            f"{part}: {count(waiting, 'answer')}, in {summary.folder.marking_page_of(part)}"
            for part, waiting in summary.unmarked.items()
        ],
        "Missing here; install a library, or list a file of yours under `support`": [
            f"{what}: {count(n, 'student')} waiting" for what, n in summary.missing
        ],
        f"These need a look; {INDEX} has the line of {ADJUSTMENTS} for each": [
            f"{e.grade.label}: {e.reason}" for e in looks if not e.awaits_marks
        ],
        "Excused in the roster, and left so": [
            grade.label for grade in summary.grades if "EX" in map(str.upper, grade.entered)
        ],
    }
    for title, items in sections.items():
        yield from [Text(f"\n{title}", "bold"), *_items(items, INDEX)] if items else ()
    yield Text()
    yield from (Text.assemble(("warning: ", "bold yellow"), warning) for warning in warnings)
    yield Text(f"Wrote {', '.join(files)}, feedback/, staff/ and results/ in {out}")
    if roster and roster.order and UPLOAD in files:
        yield Text(roster.order, "bold")


def _items(items: Sequence[str], file: str) -> Iterator[Text]:
    yield from (
        Text(f"  {item[:200]}{' ...' if len(item) > 200 else ''}") for item in items[:_LISTED]
    )
    if len(items) > _LISTED:
        yield Text(f"  and {len(items) - _LISTED:,} more, in {file}", "dim")
