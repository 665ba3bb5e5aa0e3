"""Carries out `softgrade check --watch`, which checks again each time a file is saved."""

import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import watchfiles
from rich.text import Text

from softgrade.base.errors import GraderError
from softgrade.base.result import Outcome, Result
from softgrade.cli.main import PASSED
from softgrade.grading.config import FILE_NAME
from softgrade.reports.formats import FORMATS
from softgrade.reports.terminal import console
from softgrade.submission.files import is_debris

_QUIET_MILLISECONDS = 100
# Writes this close together are one save. A slower editor's later write starts another check.
_SAVE_MILLISECONDS = 15
# What a run, a redirection or an editor writes beside the program must not set off another run.
_NOT_SOURCE = (".log", ".txt", ".out", ".tmp", "~")


def watch(options: Namespace, check: Callable[[Namespace], Result]) -> int:
    """Calls `check` now and after each save, until it is interrupted."""
    if not options.path.exists():
        raise GraderError(f"{options.path}: no such file or folder")
    reports = [vars(options)[format] for format in FORMATS]
    out = console(sys.stderr if "-" in reports else sys.stdout)
    last_verdict: Result | None = None
    with suppress(KeyboardInterrupt):
        for _ in _saves(options, {Path(report).resolve() for report in reports if report}):
            out.clear()
            result = check(options)
            if last_verdict is not None and not result.error:
                out.print(Text("\n").join(_changes(last_verdict, result)), soft_wrap=False)
            last_verdict = last_verdict if result.error else result
            out.print("Watching for changes. Press Ctrl-C to stop.", style="dim")
    return PASSED


def _saves(options: Namespace, ignored: set[Path]) -> Iterator[None]:
    """Yields once the watcher is listening, so that no save is missed, and then on each one."""
    path, config = options.path.resolve(), (options.config or Path(FILE_NAME)).resolve()
    folder = path if path.is_dir() else path.parent  # Editors replace a file when they save it.

    def matters(change: watchfiles.Change, name: str) -> bool:
        changed = Path(name)
        if not changed.is_relative_to(folder) or changed == config:
            return changed == config
        hidden = any(map(is_debris, changed.relative_to(folder).parts))
        is_output = changed in ignored or name.endswith(_NOT_SOURCE)
        return not (hidden or is_output or changed.is_dir())

    events = watchfiles.watch(
        *{folder, *([config] if config.exists() else [])},
        watch_filter=matters,
        step=_SAVE_MILLISECONDS,
        rust_timeout=_QUIET_MILLISECONDS,
        yield_on_timeout=True,
        ignore_permission_denied=True,
    )
    for number, changes in enumerate(events):
        if changes or not number:
            yield


def _changes(before: Result, after: Result) -> Iterator[Text]:
    was, now = (
        {check.id: check.outcome is Outcome.PASSED for check in result.checks}
        for result in (before, after)
    )
    fixed = [id for id, passes in now.items() if passes and was.get(id) is False]
    broke = [id for id, passes in now.items() if not passes and was.get(id)]
    for label, style, ids in (("Fixed: ", "bold green", fixed), ("Broke: ", "bold red", broke)):
        if ids:
            yield Text.assemble((label, style), ", ".join(ids))
    if not fixed and not broke:
        yield Text("No check changed.", "dim")
