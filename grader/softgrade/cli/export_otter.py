"""Carries out `softgrade export otter`, which writes a test file for each question."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from softgrade.authoring.solution import official
from softgrade.base.errors import GraderError
from softgrade.base.storage import write_atomically
from softgrade.cli.overwriting import require_inputs_kept
from softgrade.course.otter import is_unedited, otter_files
from softgrade.course.privacy import seal, warnings_about
from softgrade.grading.config import FILE_NAME, KEY_NAME, secret_seed
from softgrade.grading.request import request_of
from softgrade.grading.secrecy import require_secret_key
from softgrade.running.choice import safest


def run(options: Namespace) -> int:
    """Writes the test files, and returns the exit status."""
    config = request_of(options).load_config(needs_key=not options.solution)
    if not config.grades_functions:
        raise GraderError("otter grades functions, and the config has no questions or [functions]")
    if options.solution:
        config = replace(config, seed=secret_seed() if config.seed is None else config.seed)
        key = (options.config or Path(FILE_NAME)).with_name(KEY_NAME)
        config = official(options.solution, config, safest(), options.also, key)
    warnings = require_secret_key(config, options.allow_public_key)
    files = {options.folder / name: text for name, text in otter_files(config).items()}
    require_inputs_kept(options, files, config)
    for path in files:
        if path.exists() and not is_unedited(path.read_text("utf-8", "replace")):
            raise GraderError(
                f"{path} is not as softgrade wrote it, so nothing was written. "
                "Move it or delete it, or choose another folder"
            )
    if config.seed:
        seal(options.folder)
        warnings += warnings_about(options.folder)
    for path, text in files.items():
        write_atomically(path, text.encode())
        print(f"wrote  {path}")
    print(f"They are worth {config.max_score:g} points, and need softgrade where otter runs them.")
    if config.seed:
        print("They are hidden tests and hold the seed, so give them to the autograder alone.")
    print(*(f"warning: {warning}.\n" for warning in warnings), sep="", end="")
    return 0
