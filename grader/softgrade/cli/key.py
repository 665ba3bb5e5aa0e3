"""`softgrade key`: runs the solution, and writes the key beside the config."""

from argparse import Namespace
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from softgrade.base.errors import GraderError
from softgrade.base.storage import write_atomically
from softgrade.base.text import count, listed
from softgrade.course.repository import refresh
from softgrade.grading.config import FILE_NAME, KEY_NAME, Config
from softgrade.grading.request import request_of
from softgrade.grading.solution import keyed, with_fewer_versions
from softgrade.running.choice import choose_backend
from softgrade.running.process_tree import adopt_orphans
from softgrade.running.workspace import Containment

if TYPE_CHECKING:
    from softgrade.questions.key.making import Study


def run(options: Namespace) -> int:
    adopt_orphans()
    request, path = request_of(options), options.config or Path(FILE_NAME)
    config = request.load_config(needs_key=False)
    if not config.grades_functions:
        raise GraderError(
            f"{path} has no questions; softgrade init DIR --from SOLUTION drafts them"
        )
    config, studies = keyed(options.solution, config, request.containment(), options.also)
    if config.questions:
        forgotten = with_fewer_versions(config, key := path.with_name(KEY_NAME))
        write_atomically(key, config.key)
        size = f"{count(len(config.questions), 'question')}, {len(config.key) / 1000:,.0f} kB"
        print(f"Wrote {key}: {size}.")
        print_proof(config, studies)
        for file in map(str, options.also):
            if not any(file in study.versions for study in studies.values()):
                print(f"note: {file} answers every question as the solution does.")
        if forgotten:
            print(f"note: the last key took another version of {listed(forgotten)}, by --also.")
    print(f"The solution gets full marks, {config.max_score:g} points.")
    if config.seed:
        print("This key has a seed of its own, so keep it from the students.")
    else:
        print(*(f"{line}\n" for line in refresh(path.parent, config)), sep="", end="")
    return 0


def print_proof(config: Config, studies: "Mapping[str, Study]") -> None:
    """Prints how strict the key's cases are."""
    from softgrade.questions.explaining.lessons import as_if
    from softgrade.questions.key.proof import proof_lines
    from softgrade.questions.key.stored import read_key

    print(*proof_lines(read_key(config.key), config.questions, studies, as_if), "", sep="\n")


def safest() -> Containment:
    """Gives a sandbox where there is one."""
    with suppress(GraderError):
        if (backend := choose_backend("auto")) != "user":  # That one lacks a private Python.
            return Containment(backend)
    return Containment()
