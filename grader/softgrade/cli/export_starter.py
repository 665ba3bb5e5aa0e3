"""Carries out `softgrade export starter`, which writes the students' copy of the solution."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from softgrade.authoring.bare_starter import bare_starter
from softgrade.authoring.course import Course
from softgrade.authoring.course_files import require_outside
from softgrade.authoring.emptying import BOTH_FLAGS
from softgrade.authoring.solution import solution_at
from softgrade.base.errors import GraderError
from softgrade.base.storage import write_atomically
from softgrade.base.text import listed
from softgrade.course.handout import course_for, left_out_lines, require_no_leak, require_no_points
from softgrade.course.repository import README, has_a_task, with_the_courses_text
from softgrade.grading.config import FILE_NAME, Config
from softgrade.grading.config_file import config_path, load_config
from softgrade.loading.code import Code
from softgrade.loading.difference import Role
from softgrade.submission.files import Files


def run(options: Namespace) -> int:
    """Writes the starter files, and returns the exit status."""
    folder, solution = options.folder, options.solution
    for given in filter(None, [solution, options.starter]):
        require_outside(folder, given)
    beside = folder / FILE_NAME
    path = options.config or (beside if beside.exists() else config_path(None))
    config = load_config(path, may_be_empty=True)
    config = replace(config, markers=tuple(options.markers or config.markers))
    course = course_for(solution, config, options.starter)
    starter = _starter_of(course, config)
    earned = require_no_points(starter, course.named, config) if config.grades_functions else []
    require_no_leak(folder, course, config, starter)
    for name, content in starter.items():
        print(_written(folder / name, content, is_copy=content == course.source.files.get(name)))
    print(*(f"{line}\n" for line in left_out_lines(course)), sep="", end="")
    if helpers := [account.title for account in course.accounts if account.role is Role.HELPER]:
        print(f"left out {', '.join(helpers)}, which only your solution names")
    if earned:
        print(f"Look at this: the starter passes a test of {listed(earned)}, and earns its points.")
    elif config.grades_functions:
        print("The starter earns no points.")
    print(f"No file in {folder} holds the solution, a hidden test or withheld labels.")
    return 0


def _starter_of(course: Course, config: Config) -> Files:
    if course.difference:
        for message in course.loose_todos:
            raise GraderError(f"{message}, so that code would go out as it is. {BOTH_FLAGS}")
        return course.handout(config)
    if not config.grades_functions:
        raise GraderError(
            f"{course.path} has no markers, and no question says what is graded. {BOTH_FLAGS}"
        )
    starter = bare_starter(Code(solution_at(course.path, config)), config)
    for name in sorted(course.source.files.keys() - starter.keys()) if not course.named else ():
        course.left_out[name] = "without markers nothing says that students may have it"
    return starter


def _written(path: Path, content: bytes, is_copy: bool) -> str:
    if path.name == README and path.is_file() and has_a_task(path.read_bytes()):
        content, is_copy = with_the_courses_text(path.read_bytes(), content), False
    elif path.exists() and path.read_bytes() != content:
        return f"kept   {path} (it exists already; delete it to have it written anew)"
    write_atomically(path, content)
    return f"{'copied' if is_copy else 'wrote '} {path}"
