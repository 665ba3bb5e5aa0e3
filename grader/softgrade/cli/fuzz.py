"""Carries out `softgrade fuzz`, which searches for an input that a hand-in gets wrong."""

import sys
import time
from argparse import Namespace
from contextlib import ExitStack
from dataclasses import replace

from rich.progress import BarColumn, Progress, TextColumn

from softgrade.base.errors import GraderError
from softgrade.base.storage import write_atomically
from softgrade.base.text import count, printable
from softgrade.cli.main import FAILED, PASSED
from softgrade.grading.config import Config, secret_seed
from softgrade.grading.inference import inferred
from softgrade.grading.opening import OpenHandIn, opened
from softgrade.grading.request import request_of
from softgrade.reports.terminal import cause_lines, console, styled
from softgrade.running.building import BuildError
from softgrade.running.process_tree import adopt_orphans
from softgrade.softmax_judge.assurance.fuzzing import fuzz
from softgrade.softmax_judge.diagnosis.causes import unexplained
from softgrade.softmax_judge.diagnosis.finding import Findings
from softgrade.softmax_judge.judging.examiner import Examiner
from softgrade.softmax_judge.judging.trial import ScriptTrial
from softgrade.softmax_judge.wording import Wording
from softgrade_reference.protocol import as_text


def run(options: Namespace) -> int:
    """Runs the search, shows what it found, and returns the exit status."""
    adopt_orphans()
    request, out = request_of(options), console()
    config = request.load_config()
    if not config.softmax:
        raise GraderError(
            "fuzz searches softmax and its relatives, and the config has only questions"
        )
    if options.seed is None:
        config = replace(config, seed=secret_seed() % 10**6)
    if options.save and options.save.exists():
        raise GraderError(f"{options.save} exists already; choose another name")
    source, must_guess = request.source_or_guess(config)
    out.print(f"Fuzzing for {options.seconds:g} s with --seed {config.seed}")
    limits = config.limits._replace(total_seconds=config.limits.total_seconds + options.seconds)
    try:
        with ExitStack() as stack:
            patient, containment = replace(config, limits=limits), request.containment()
            if must_guess:
                submission, guess = stack.enter_context(inferred(source, patient, containment))
                config = replace(config, functions=guess.table)
            else:
                submission = stack.enter_context(opened(source, patient, containment))
            found, scripts = _search(submission, config, options.seconds)
            if not found:
                out.print(f"No failure in {count(scripts, 'script')}.", style="bold green")
                return PASSED
            trial, examiner = found
            if lacking := submission.lacking(trial.transcript.complaint):
                raise lacking
            if not (submission.code or examiner.has_heard_numbers):
                submission.builder.require_working_toolchain()
            (cause,) = unexplained({"": trial}, examiner, Findings())
            cause = Wording(config.functions).cause(cause)
    except BuildError as error:
        out.print(f"The program does not compile:\n{printable(str(error))}")
        return FAILED
    out.print(styled([(), *cause_lines(cause, out.width), ()]))
    kept = "Keep it as a case with --save FILE.in."
    if any(line.batch for line in trial.script):
        kept = "It needs a batch, which a case file cannot hold."
    elif options.save:
        origin = f"# Found by softgrade fuzz --seed {config.seed}\n"
        write_atomically(options.save, (origin + as_text(trial.script)).encode())
        kept = f"Saved as {options.save}."
    out.print(f"Found and shrunk in {count(scripts, 'script')}. {kept}")
    return FAILED


def _search(
    submission: OpenHandIn, config: Config, seconds: float
) -> tuple[tuple[ScriptTrial, Examiner] | None, int]:
    part = config.softmax
    assert part
    scripts, started, log = 0, time.monotonic(), console(sys.stderr)
    columns = BarColumn(), TextColumn("{task.description}")
    with Progress(*columns, console=log, transient=True, disable=not log.is_terminal) as progress:
        task = progress.add_task("", total=seconds)

        def advance(more: int) -> None:
            nonlocal scripts
            scripts += more
            elapsed = time.monotonic() - started
            progress.update(task, completed=elapsed, description=count(scripts, "script"))

        for call_set in part.settings.call_sets:
            examiner = Examiner(part.asker(submission.subject, call_set), call_set.suite)
            if trial := fuzz(
                examiner, config.seed or 0, seconds / len(part.settings.call_sets), advance
            ):
                return (trial, examiner), scripts
    return None, scripts
