"""`softgrade key`: runs the solution, and writes the key beside the config."""

from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from softgrade.base.errors import GraderError
from softgrade.base.storage import write_atomically
from softgrade.base.text import count
from softgrade.course.repository import refresh
from softgrade.grading.config import FILE_NAME, KEY_NAME, Config
from softgrade.grading.request import request_of
from softgrade.grading.solution import keyed
from softgrade.running.choice import choose_backend
from softgrade.running.process_tree import adopt_orphans
from softgrade.running.workspace import Containment


def run(options: Namespace) -> int:
    adopt_orphans()
    request, path = request_of(options), options.config or Path(FILE_NAME)
    config = request.load_config(needs_key=False)
    if not config.grades_functions:
        raise GraderError(
            f"{path} has no questions; softgrade init DIR --from SOLUTION drafts them"
        )
    config, unnoticed = keyed(options.solution, config, request.containment())
    if config.questions:
        write_atomically(key := path.with_name(KEY_NAME), config.key)
        size = f"{count(len(config.questions), 'question')}, {len(config.key) / 1000:,.0f} kB"
        print(f"Wrote {key}: {size}.")
        print_proof(config, unnoticed)
    print(f"The solution gets full marks, {config.max_score:g} points.")
    if config.seed:
        print("This key has a seed of its own, so keep it from the students.")
    else:
        print(*(f"{line}\n" for line in refresh(path.parent, config)), sep="", end="")
    return 0


def print_proof(config: Config, unnoticed: dict[str, list[str]]) -> None:
    from softgrade.questions.key import read_key
    from softgrade.questions.keying import proof_lines

    lines = list(proof_lines(read_key(config.key), [q.id for q in config.questions], unnoticed))
    print(*lines, sep="\n")
    if any("passes: " in line for line in lines):
        print("A change that passes may be harmless. If it is not, give the question such a case.")
    print()


def safest() -> Containment:
    """Gives a sandbox where there is one."""
    with suppress(GraderError):
        if (backend := choose_backend("auto")) != "user":  # That one lacks a private Python.
            return Containment(backend)
    return Containment()
