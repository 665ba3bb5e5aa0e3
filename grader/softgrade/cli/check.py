"""Carries out `softgrade check`, which grades one hand-in, and reports."""

import os
import sys
from argparse import Namespace
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path

from softgrade.base.errors import GraderError
from softgrade.base.result import Result, Status
from softgrade.cli.main import FAILED, NO_VERDICT, PASSED
from softgrade.cli.overwriting import require_inputs_kept
from softgrade.grading.judging import Watcher, unwatched
from softgrade.grading.memory import Memory
from softgrade.grading.request import request_of
from softgrade.reports.formats import FORMATS, write_report
from softgrade.reports.wording import is_ungradable
from softgrade.running.choice import WHERE_POSSIBLE
from softgrade.running.process_tree import adopt_orphans


def run(options: Namespace) -> int:
    """Checks the hand-in, once or at each save, and returns the exit status."""
    adopt_orphans()
    if [vars(options)[format] for format in FORMATS].count("-") > 1:
        raise GraderError("only one report can go to standard output")
    files = [Path(name) for format in FORMATS if (name := vars(options)[format]) not in (None, "-")]
    require_inputs_kept(options, filter(Path.is_file, files))
    if options.watch:
        from softgrade.cli.watch import watch

        return watch(options, partial(check, memories=[Memory()]))
    result = check(options)
    if options.classroom50:  # There, any other status means that the infrastructure failed.
        return NO_VERDICT if is_ungradable(result) else PASSED
    if options.fail_under is not None and result.score is not None:
        return PASSED if result.score >= options.fail_under else FAILED
    return {Status.PASSED: PASSED, Status.FAILED: FAILED, Status.ERROR: NO_VERDICT}[result.status]


def check(options: Namespace, memories: list[Memory] | None = None) -> Result:
    """Grades once, and writes every report."""
    with _watcher(options) as watcher:
        # A grade that a platform records never rests on a guess.
        may_guess = not (options.gradescope or options.classroom50)
        refuses = bool(options.classroom50) and not options.allow_public_key
        request = request_of(options)._replace(refuses_public_key=refuses)
        result = request.grade(watcher, may_guess, memories)
    if options.metadata and not result.error:
        from softgrade.grading.lateness import late_on_gradescope

        result = late_on_gradescope(
            result, options.metadata, request_of(options).load_config().late
        )
    reports = {format: path for format in FORMATS if (path := vars(options)[format])}
    for format, destination in reports.items():
        write_report(format, result, destination)
    _show(result, options, stdout_is_taken="-" in reports.values())
    return result


def _watcher(options: Namespace) -> AbstractContextManager[Watcher]:
    if not sys.stdout.isatty() or "-" in (vars(options)[format] for format in FORMATS):
        return nullcontext(unwatched)
    from softgrade.reports import live, terminal

    return live.watching(terminal.console())


def _show(result: Result, options: Namespace, stdout_is_taken: bool) -> None:
    def print_report() -> None:
        if result.error or not stdout_is_taken:
            from softgrade.reports import terminal

            terminal.write(result, _same_command(options, result), log)

    log = sys.stderr if result.error or stdout_is_taken else sys.stdout
    if os.environ.get("GITHUB_ACTIONS") != "true":
        print_report()
        return
    from softgrade.reports import github

    with github.commands_stopped(log):
        print_report()
    github.announce(result, options.path, log)


def _same_command(options: Namespace, result: Result) -> list[str]:
    words = ["softgrade", "check", *([str(options.path)] if options.path != Path() else [])]
    flags = [
        ("--cmd", options.cmd),
        ("--config", options.config),
        ("--seed", None if result.seed is None else options.seed),
    ]
    flags += [("--with", extra) for extra in options.extras]
    flags += [("--sandbox", options.sandbox)] if options.sandbox != WHERE_POSSIBLE else []
    return words + [str(word) for flag in flags if flag[1] is not None for word in flag]
