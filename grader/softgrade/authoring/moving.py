"""Makes a course's own tests and points the config's, and puts the drafted cases on top of them."""

import math
import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from softgrade.authoring.course import Course
from softgrade.authoring.course_tests import CourseTests, TestedQuestion
from softgrade.authoring.solution import studied_in, with_key_of
from softgrade.base.errors import GraderError
from softgrade.grading.config import Config
from softgrade.loading.code import is_python
from softgrade.loading.notebooks import cells_of
from softgrade.questions.drafting.drafts import Draft
from softgrade.questions.key.inside.records import HIDDEN, PUBLIC
from softgrade.questions.key.making import Study
from softgrade.questions.question import MAX_QUESTIONS, Question, read_questions
from softgrade.running.workspace import Containment

_TRIAL_SECONDS = 240
_SLOWEST = 10  # A student's statements may take half of this many times the solution's time.


class MovedCourse(NamedTuple):
    """This is a config that grades as the course did, with what was lost on the way."""

    config: Config
    studies: dict[str, Study]
    losses: list[str]


def data_files(course: Course) -> Iterator[tuple[str, bytes]]:
    """Yields the students' files that the solution's code names, which its variables may need."""
    code = course.code
    text = "\n".join(c.text for n in code.by_file for c in cells_of(n, code.files[n]) if c.is_code)
    for name, content in course.shipped.items():
        if not is_python(name) and re.search(
            rf"""['"/]{re.escape(posixpath.basename(name))}['"]""", text
        ):
            yield name, content


def moved(
    course: Course,
    config: Config,
    drafts: Sequence[Draft],
    studies: dict[str, Study],
    containment: Containment,
) -> MovedCourse:
    """Returns the config with the course's questions. The drafts get no points of their own."""
    tests, losses = course.tests, list(course.tests.losses)
    questions = list(_questions(tests, losses))
    trial = replace(config, questions=tuple(questions), key=b"")
    made, refusals = studied_in(course.source, trial, containment, questions)
    losses += (f"{id}: {refusal.message}" for id, refusal in refusals.items())
    questions = [_timed(q, made[q.id], config) for q in questions if q.id in made]
    asked = [tests.questions[question.id] for question in questions]
    for draft in (draft for draft in drafts if draft.question):
        assert draft.question
        study, id = studies[draft.id], draft.id
        while id in tests.questions or id.replace("-", "_") in map(_as_a_column, tests.manual):
            id += "_cases"
        owner = "" if draft.doubts else _owner_of(draft, asked)
        draft.question = draft.question._replace(id=id, part_of=owner)
        if len(questions) < MAX_QUESTIONS:
            made[id] = study
            questions.append(draft.question)
        else:
            draft.give_up(f"there may be only {MAX_QUESTIONS} questions")
    config = replace(
        config,
        questions=tuple(questions),
        points=tuple(sorted((question.id, question.points) for question in asked)),
        weights=tuple(sorted(pair for question in asked for pair in _weights(question))),
        advice=tuple(
            question.id for question in questions if question.call and not question.part_of
        ),
        manual=tuple(tests.manual.items()),
    )
    return MovedCourse(with_key_of(config, made), made, losses)


def _questions(tests: CourseTests, losses: list[str]) -> Iterator[Question]:
    for place, (id, tested) in enumerate(tests.questions.items()):
        table: dict[str, object] = {"cpu_seconds": _TRIAL_SECONDS}
        table |= {"test": list(public)} if (public := tested.code_of(False)) else {"hidden": True}
        table |= {"all_or_nothing": tested.all_or_nothing}
        table |= tests.seeding
        try:
            if place >= MAX_QUESTIONS:
                raise GraderError(f"there may be only {MAX_QUESTIONS} questions")
            yield from read_questions({id: table})
        except GraderError as error:
            losses.append(f"{id}: {error}")


def _timed(question: Question, study: Study, config: Config) -> Question:
    """Gives a question more than the usual time, if the solution's statements call for that."""
    seconds = _SLOWEST * study.remarks.seconds
    rounded = 2 ** math.ceil(math.log2(seconds)) if seconds > config.limits.cpu_seconds else None
    question = question._replace(cpu_seconds=rounded)
    study.entry.fits = question.digest(config.decimals)
    return question


def _weights(question: TestedQuestion) -> Iterator[tuple[str, float]]:
    for kind, is_hidden in ((PUBLIC, False), (HIDDEN, True)):
        tests = (test for test in question.tests if test.is_hidden == is_hidden)
        for number, test in enumerate(tests, start=1):
            if test.points is not None and question.tests[1:]:
                yield f"{question.id}-{kind}{number}", test.points


def _owner_of(draft: Draft, questions: Sequence[TestedQuestion]) -> str:
    """Returns the first question with points, below a function, whose tests name it."""
    function = draft.function
    cell = int(found[1]) if (found := re.search(r", cell (\d+)$", function.source)) else 0
    for question in questions:
        is_below = question.file != function.file or question.last_cell > cell
        words = {word for test in question.tests for word in re.findall(r"\w+", test.code)}
        if question.points and is_below and words >= {*function.title.split(".")} - {"__init__"}:
            return question.id
    return ""


def _as_a_column(name: str) -> str:
    return name.lower().replace("-", "_")
