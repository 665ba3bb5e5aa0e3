"""`softgrade fuzz`"""

import sys
import time
from argparse import Namespace
from dataclasses import replace

from rich.progress import BarColumn, Progress, TextColumn
from rich.text import Text

from softgrade.assurance.fuzzing import fuzz
from softgrade.base.errors import GraderError
from softgrade.base.storage import write_atomically
from softgrade.base.text import count, printable
from softgrade.cli.main import FAILED, PASSED
from softgrade.diagnosis.causes import unexplained
from softgrade.grading.config import Config, secret_seed
from softgrade.grading.request import request_of
from softgrade.judging.trial import Examiner, Trial
from softgrade.reports.terminal import cause_lines, console
from softgrade.running.family import adopt_orphans
from softgrade.running.program import BuildError, Program, built, require_libraries


def run(options: Namespace) -> int:
    adopt_orphans()
    request, out = request_of(options), console()
    config = request.load_config()
    if options.seed is None:
        config = replace(config, seed=secret_seed() % 10**6)
    if options.save and options.save.exists():
        raise GraderError(f"{options.save} exists already; choose another name")
    source = request.source(config)
    out.print(f"Fuzzing for {options.seconds:g} s with --seed {config.seed}")
    try:
        with built(source, config, request.containment()) as program:
            trial, scripts = _search(program, config, options.seconds)
            if not trial:
                out.print(f"No failure in {count(scripts, 'script')}.", style="bold green")
                return PASSED
            require_libraries(source, [trial.run])
            examiner = Examiner(program.run_all, config.decimals)
            (cause,) = unexplained({"": trial}, examiner, config.limits)
    except BuildError as error:
        out.print(f"The program does not compile:\n{printable(str(error))}")
        return FAILED
    out.print(Text("\n").join([Text(), *cause_lines(cause, out.width), Text()]))
    if options.save:
        origin = f"# Found by softgrade fuzz --seed {config.seed}\n"
        write_atomically(options.save, (origin + cause.input).encode())
    kept = f"Saved as {options.save}." if options.save else "Keep it as a case with --save FILE.in."
    out.print(f"Found and shrunk in {count(scripts, 'script')}. {kept}")
    return FAILED


def _search(program: Program, config: Config, seconds: float) -> tuple[Trial | None, int]:
    scripts, started, log = 0, time.monotonic(), console(sys.stderr)
    columns = BarColumn(), TextColumn("{task.description}")
    with Progress(*columns, console=log, transient=True, disable=not log.is_terminal) as progress:
        task = progress.add_task("", total=seconds)

        def advance() -> None:
            nonlocal scripts
            scripts += 1
            elapsed = time.monotonic() - started
            progress.update(task, completed=elapsed, description=count(scripts, "script"))

        return fuzz(program, config, seconds, advance), scripts
