"""Carries out `softgrade export starter`, which writes the students' copy of the solution."""

from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from softgrade.authoring.course_files import require_outside, whole_solution
from softgrade.authoring.solution import solution_at
from softgrade.base.errors import GraderError, SubmissionError
from softgrade.base.storage import write_atomically
from softgrade.base.text import listed
from softgrade.calling.code import Code
from softgrade.course.starter import bare_starter, is_marked, marked_starter
from softgrade.grading.choosing import choose
from softgrade.grading.config import FILE_NAME, Config
from softgrade.grading.config_file import config_path, load_config
from softgrade.grading.pipeline import grade
from softgrade.running.choice import safest
from softgrade.submission.files import Files, HandIn


def run(options: Namespace) -> int:
    """Writes the starter files, and returns the exit status."""
    folder, solution = options.folder, options.solution
    require_outside(folder, solution)
    beside = folder / FILE_NAME
    config = load_config(options.config or (beside if beside.exists() else config_path(None)))
    source, named = whole_solution(solution)
    # A file that is named goes out with what it imports, and not with all that lies beside it.
    files = {name: source.files[name] for name in Code(source).by_file} if named else source.files
    if is_marked(files):
        starter = marked_starter(files)
    elif config.grades_functions:
        starter = bare_starter(Code(solution_at(solution, config)), config)
    else:
        raise GraderError(f"{solution} has no markers, and no {FILE_NAME} says what is graded")
    if any(solution.resolve() == (folder / name).resolve() for name in starter):
        raise GraderError(f"the starter would replace {solution}; choose another folder")
    if config.grades_functions:
        _require_no_points(starter, named, config)
    for name, content in starter.items():
        print(_written(folder / name, content, is_copy=content == files.get(name)))
    if config.grades_functions:
        print("The starter earns no points.")
    print("Read the copied files before you hand them out, since students get all that is in them.")
    return 0


def _require_no_points(starter: Files, named: str | None, config: Config) -> None:
    with suppress(SubmissionError):  # Then there is nothing that could earn any.
        source = choose(HandIn(starter, {}), config, named if named in starter else None)
        result = grade(lambda: source, config, safest())
        if earning := dict.fromkeys(
            check.question or check.id for check in result.checks if check.score
        ):
            raise GraderError(
                f"the starter would earn points on {listed(earning)}, so nothing was written. "
                "Mark the students' part of each, or delete its question"
            )


def _written(path: Path, content: bytes, is_copy: bool) -> str:
    if path.exists() and path.read_bytes() != content:
        return f"kept   {path} (it exists already; delete it to have it written anew)"
    write_atomically(path, content)
    return f"{'copied' if is_copy else 'wrote '} {path}"
