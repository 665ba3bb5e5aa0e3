"""Carries out `softgrade export gradescope`, which writes the autograder's zip."""

import math
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from softgrade.authoring.solution import official
from softgrade.base.storage import write_atomically
from softgrade.cli.overwriting import require_inputs_kept
from softgrade.course.gradescope import TIMEOUT_SECONDS, autograder_zip, longest_seconds
from softgrade.course.privacy import ignore, warnings_about
from softgrade.grading.config import FILE_NAME, KEY_NAME, secret_seed
from softgrade.grading.request import request_of
from softgrade.grading.secrecy import require_secret_key
from softgrade.running.choice import safest


def run(options: Namespace) -> int:
    """Writes the zip, and returns the exit status."""
    config = request_of(options).load_config(needs_key=not options.solution)
    require_inputs_kept(options, [options.file], config)
    config = replace(
        config,
        language=options.language or config.language or "python",
        seed=secret_seed() if config.seed is None else config.seed,
        show_seeded_cases=options.show_seeded_cases or bool(config.show_seeded_cases),
    )
    if options.solution:
        key = (options.config or Path(FILE_NAME)).with_name(KEY_NAME)
        config = official(options.solution, config, safest(), options.also, key)
    warnings = [
        *require_secret_key(config, options.allow_public_key),
        *warnings_about(options.file),
    ]
    if (seconds := longest_seconds(config)) > TIMEOUT_SECONDS:
        warnings.append(
            f"within the config's limits, grading may take {math.ceil(seconds / 60)} minutes, and "
            f"Gradescope gives 0 after {TIMEOUT_SECONDS // 60}. Raise the autograder's timeout "
            "there, which goes up to 40 minutes, or lower cpu_seconds and total_seconds"
        )
    ignore(options.file)
    write_atomically(options.file, autograder_zip(config))
    points = config.max_score
    shown = "shown to" if config.show_seeded_cases else "hidden from"
    print(f"Wrote {options.file}, for submissions in {config.language}.")
    print(f"It holds the seed, so keep it private. Seeded cases are {shown} students.")
    print(f"On Gradescope, set the autograder's points to {points:g}.")
    print(*(f"warning: {warning}.\n" for warning in warnings), sep="", end="")
    return 0
