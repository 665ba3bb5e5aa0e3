"""Writes what students get, once a last check of all its content has found none of the solution."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from softgrade.authoring.course import Course
from softgrade.authoring.course_files import files_under
from softgrade.authoring.solution import questions_earned_by
from softgrade.base.errors import GraderError, SubmissionError
from softgrade.base.text import listed, printable_name
from softgrade.grading.config import Config
from softgrade.loading.code import is_python
from softgrade.loading.definitions import definitions_in
from softgrade.loading.difference import functions_in
from softgrade.loading.statements import statements_of
from softgrade.loading.versions import steps_of
from softgrade.running.choice import safest
from softgrade.submission.files import Files


def course_for(solution: Path, config: Config, starter: Path | None = None) -> Course:
    """Reads the course with the starter that is given, or else the one that the config names."""
    if not starter and config.starter and config.folder:
        starter = config.folder / config.starter
        if not starter.exists():
            raise GraderError(f"the config's starter is not at {starter}; correct that line")
    return Course(solution, config, starter)


def leaks_in(folder: Path, course: Course, config: Config, new: Files) -> dict[str, str]:
    """Returns what each file gives away, among those in the folder and the `new` ones."""
    there = files_under(folder, {}, with_hidden=True)
    found, leaks = {}, course.leaks(config, new | there)
    for name, content in [
        *there.items(),
        *(pair for pair in new.items() if pair not in there.items()),
    ]:
        what = leaks.found_in(name, content, course.defines_tasks(name))
        if what := what or next(_graded_as_solved(name, content, course, config), ""):
            found[name] = what
    return found


def _graded_as_solved(name: str, content: bytes, course: Course, config: Config) -> Iterator[str]:
    """Yields each graded function that a file has just as the solution does."""
    graded = {call.subject for calls in config.calls.values() for call in calls}
    solved = {(f.title, steps_of([f])) for f in functions_in(course.code) if f.title in graded}
    with suppress(SubmissionError):
        for found in definitions_in(statements_of(name, content)) if is_python(name) else ():
            if found.title in graded and (found.title, steps_of([found])) in solved:
                yield f"the solution of {found.title}"


def require_no_leak(folder: Path, course: Course, config: Config, new: Files) -> None:
    """Raises a `GraderError` if the folder would give anything away once `new` is written."""
    if found := leaks_in(folder, course, config, new):
        raise GraderError(
            f"{folder} is for students, so nothing was written:\n"
            + "".join(f"  {line}\n" for line in leak_lines(found))
            + "Move each such file out of it. A question's data may lie beside your solution"
        )


def leak_lines(found: dict[str, str]) -> list[str]:
    """Returns a line for each file that gives something away."""
    return [printable_name(f"{name} holds {what}") for name, what in found.items()]


def require_no_points(starter: Files, named: str | None, config: Config) -> list[str]:
    """Raises a `GraderError` if the starter earns points, but for those of tests, which it returns.

    A course's test may well be about what the starter provides, such as a name.
    """
    earned = questions_earned_by(starter, named, config, safest())
    if earning := [id for id in earned if id not in config.needs]:
        raise GraderError(
            f"the starter would earn points on {listed(earning)}, so nothing was written. "
            "Mark the students' part of each, or delete its question"
        )
    return earned


def left_out_lines(course: Course) -> Iterator[str]:
    """Yields a line for each file of the course that students do not get."""
    for name, why in sorted(course.left_out.items()):
        yield printable_name(f"left out {name}, since {why}")
