"""Carries out `softgrade key`, which runs the solution, and writes the key beside the config."""

from argparse import Namespace
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from softgrade.authoring.solution import keyed, with_fewer_versions, with_the_starters_headers
from softgrade.base.errors import GraderError
from softgrade.base.storage import write_atomically
from softgrade.base.text import count, listed
from softgrade.cli.overwriting import require_inputs_kept
from softgrade.course.handout import course_for, require_no_leak
from softgrade.course.privacy import handout_around, ignore, seal
from softgrade.course.repository import refresh
from softgrade.grading.config import FILE_NAME, KEY_NAME, Config
from softgrade.grading.config_file import config_files
from softgrade.grading.environment import mismatch
from softgrade.grading.request import request_of
from softgrade.running.process_tree import adopt_orphans

if TYPE_CHECKING:
    from softgrade.questions.key.making import Study

_COPY_MARK = "softgrade.txt"


def run(options: Namespace) -> int:
    """Makes the key, and returns the exit status."""
    adopt_orphans()
    request, path = request_of(options), options.config or Path(FILE_NAME)
    config = request.load_config(needs_key=False)
    if not config.grades_functions:
        raise GraderError(
            f"{path} has no questions; softgrade init DIR --from SOLUTION drafts them"
        )
    key = options.out / KEY_NAME if options.out else path.with_name(KEY_NAME)
    if config.seed and config.questions and handout_around(key):
        raise GraderError(
            f"a key with a seed is secret, and {key} would be handed out. "
            "Pass --out DIR, with a folder outside the handout"
        )
    if options.out:
        require_inputs_kept(options, [options.out / name for name in config_files(config)], config)
    if reason := mismatch(config.requires, request.containment().backend):
        print(f"warning: {reason}")
    config, studies = keyed(options.solution, config, request.containment(), options.also)
    if handout := handout_around(key):
        course = course_for(options.solution, config)
        config = with_the_starters_headers(config, course)
        if not config.seed:
            require_no_leak(handout, course, config, config_files(config))
    if config.questions:
        forgotten = with_fewer_versions(config, path.with_name(KEY_NAME))
        _write(config, key, is_alone=not options.out)
        for name in sorted(config.withheld_files):
            if (labels := path.parent / name).is_file():
                ignore(labels)
        size = f"{count(len(config.questions), 'question')}, {len(config.key) / 1000:,.0f} kB"
        print(f"Wrote {key}: {size}.")
        print_proof(config, studies)
        for file in map(str, options.also):
            if not any(file in study.versions for study in studies.values()):
                print(f"note: {file} answers every question as the solution does.")
        if forgotten:
            print(f"note: the last key took another version of {listed(forgotten)}, by --also.")
    points = config.max_score + sum(config.graded_later.values())
    print(f"The solution gets full marks, {points:g} points.")
    if config.seed:
        print("This key has a seed of its own, so keep it from the students.")
    elif not options.out:
        print(*(f"{line}\n" for line in refresh(path.parent, config)), sep="", end="")
    return 0


def _write(config: Config, key: Path, is_alone: bool) -> None:
    """Writes the key, and unless it is to be alone, a config that shows no secret case."""
    if is_alone:
        files = {KEY_NAME: config.key}
    elif key.with_name(FILE_NAME).exists() and not key.with_name(_COPY_MARK).exists():
        raise GraderError(f"{key.with_name(FILE_NAME)} would be replaced; choose another --out")
    else:
        hiding = replace(config, show_seeded_cases=bool(config.show_seeded_cases))
        files = {_COPY_MARK: b"`softgrade key --out` writes this folder.\n"} | config_files(hiding)
    if config.seed and is_alone:
        ignore(key)
    elif config.seed:
        seal(key.parent)
    for name, content in files.items():
        write_atomically(key.parent / name, content)


def print_proof(config: Config, studies: "Mapping[str, Study]") -> None:
    """Prints how strict the key's cases are."""
    from softgrade.questions.explaining.lessons import for_the_staff
    from softgrade.questions.key.proof import proof_lines
    from softgrade.questions.key.stored import read_key

    print(
        *proof_lines(read_key(config.key), config.questions, studies, for_the_staff), "", sep="\n"
    )
