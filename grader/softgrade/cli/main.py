"""Parses the arguments, runs one command, and turns errors into exit status 2."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from softgrade.cli.arguments import build_parser

PASSED, FAILED, NO_VERDICT, INTERRUPTED = 0, 1, 2, 130


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs the command that the arguments name, and returns its exit status."""
    gc.set_threshold(100_000)  # Importing makes many objects and no garbage.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its threads only slow NumPy's import.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    options = (parser := build_parser()).parse_args(arguments)
    if vars(options).get("also") and not options.solution:
        parser.error("--also goes with --solution")

    from softgrade.base.errors import GraderError
    from softgrade.base.text import printable
    from softgrade.running.system import interrupt_on_termination

    interrupt_on_termination()
    atexit.register(gc.freeze)  # Or Python would search them all for garbage as it ends.
    try:
        if options.module == "check":
            if not options.watch:
                gc.disable()  # It ends before any garbage could matter.
            import_module(f"{__package__}.head_start").head_start(options)
        command = import_module(f"{__package__}.{options.module}")
        if "sandbox" in options:
            _say_if_unconfined(options.sandbox)
        status: int = command.run(options)
        sys.stdout.flush()
    except KeyboardInterrupt:
        print("softgrade: interrupted", file=sys.stderr)
        return INTERRUPTED
    except BrokenPipeError:  # As under `| head`.
        sys.stdout = None
        return NO_VERDICT
    except (GraderError, OSError) as error:
        print(f"error: {printable(str(error), 4000)}", file=sys.stderr)
        return NO_VERDICT
    except Exception:  # Python would exit 1, which says that the submission failed.
        sys.excepthook(*sys.exc_info())
        return NO_VERDICT
    return status


def _say_if_unconfined(sandbox: str) -> None:
    from softgrade.running.choice import WHERE_POSSIBLE, choose_backend

    if sandbox == WHERE_POSSIBLE and choose_backend(sandbox) == "off":
        print("note: no sandbox works here, so the code runs with your rights", file=sys.stderr)
