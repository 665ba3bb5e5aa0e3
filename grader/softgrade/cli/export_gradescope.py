"""`softgrade export gradescope`"""

from argparse import Namespace
from dataclasses import replace

from softgrade.base.storage import write_atomically
from softgrade.course.gradescope import autograder_zip
from softgrade.grading.config import secret_seed
from softgrade.grading.request import request_of


def run(options: Namespace) -> int:
    config = request_of(options).load_config()
    config = replace(
        config,
        language=options.language or config.language or "python",
        seed=secret_seed() if config.seed is None else config.seed,
        show_seeded_cases=options.show_seeded_cases or bool(config.show_seeded_cases),
    )
    write_atomically(options.file, autograder_zip(config))
    points = sum(check.weight for check in config.checks.values())
    shown = "shown to" if config.show_seeded_cases else "hidden from"
    print(f"Wrote {options.file}, for submissions in {config.language}.")
    print(f"It holds the seed, so keep it private. Seeded cases are {shown} students.")
    print(f"On Gradescope, set the autograder's points to {points:g}.")
    return 0
