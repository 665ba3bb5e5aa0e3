"""Drafts a whole config from a solution: its table, its questions, the points and the advice."""

import posixpath
import sys
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from softgrade.authoring.course import Course
from softgrade.authoring.moving import data_files, moved
from softgrade.authoring.solution import (
    failed_checks,
    patient,
    questions_earned_by,
    studied_in,
    with_key_of,
)
from softgrade.base.errors import GraderError, SubmissionError
from softgrade.base.location import Location
from softgrade.base.result import Result, Status
from softgrade.grading.choosing import choose, choose_functions, wanted_names
from softgrade.grading.config import Config, Pairs
from softgrade.grading.environment import pinned, python_for
from softgrade.grading.inference import inferred
from softgrade.grading.opening import opened
from softgrade.grading.pipeline import grade
from softgrade.loading.code import Code, imports_in
from softgrade.loading.selection import Selection
from softgrade.questions.drafting.drafts import Draft, Say, drafts
from softgrade.questions.drafting.readiness import unproved
from softgrade.questions.drafting.survey import Survey
from softgrade.questions.key.inside.records import Flaw
from softgrade.questions.key.making import TOOL, Study
from softgrade.questions.worth import USUAL_POINTS
from softgrade.running.workspace import Containment
from softgrade.softmax_judge.guessing.settling import NothingFits
from softgrade.submission.files import HandIn
from softgrade.submission.find import Ambiguous
from softgrade.submission.source import Source

_SOFTMAX_CHECKS = ("state", "linear", "instructor", "input", "integer", "precision")


class DraftedConfig(NamedTuple):
    """This is a drafted config, with what the instructor should know of it."""

    config: Config
    drafts: list[Draft]
    before_advice: Result  # How the solution does with no check made free.
    notes: list[str]
    studies: dict[str, Study]
    training_cells: list[Location]
    losses: Sequence[str] = ()  # What could not be carried over from otter or nbgrader.


def drafted(course: Course, settings: Config, containment: Containment, say: Say) -> DraftedConfig:
    """Drafts a config from a course. The decimals and limits come from `settings`."""
    tests = course.tests
    if not tests.questions:
        found = _drafted(course, settings, containment, say)
        manual = found.config.manual or tuple(tests.manual.items())
        return found._replace(config=replace(found.config, manual=manual), losses=tests.losses)
    support = settings.support or tuple(sorted([*course.support(), *data_files(course)]))
    found = _drafted(course, replace(settings, support=support), containment, say)
    config, studies, losses = moved(course, found.config, found.drafts, found.studies, containment)
    if not config.questions:
        return found._replace(config=config, losses=losses)
    chosen = choose(HandIn(course.source.files, {}), config, course.named)
    if (result := grade(lambda: chosen, config, containment)).error:
        raise GraderError(f"{course.path}: {result.error}")
    requires = settings.requires or pinned(_libraries_used(chosen, config), containment.backend)
    config = _with_advice(chosen, replace(config, requires=requires), result, containment)
    return DraftedConfig(config, found.drafts, result, found.notes, studies, [], losses)


def _drafted(course: Course, settings: Config, containment: Containment, say: Say) -> DraftedConfig:
    """Drafts a question for each of the course's tasks that its examples call."""
    config = replace(settings, functions=None, questions=(), points=(), advice=(), weights=())
    source, named = course.examples, course.named
    survey = Survey(course.code, named, course.difference, course.needed, course.asked_for)
    config = replace(config, support=config.support or tuple(course.support()))
    hand_in = HandIn(source.files, {})
    notes: list[str] = []
    if not course.tests.questions:  # The exact judge would add points to the course's own.
        config, notes = _with_a_table(hand_in, named, survey, config, containment)
    graded = {call.subject for calls in config.calls.values() for call in calls}
    graded |= {*config.calls, *_SOFTMAX_CHECKS} if config.functions else set()
    names = {name: name for name in sorted(survey.code.scope.defined)}
    libraries = ["numpy", *{"torch"} & set(survey.code.scope.libraries.values())]
    say(f"Your solution runs on {python_for(containment.backend)}")
    with opened(source, patient(config), containment, names, TOOL, libraries) as solution:
        assert solution.subject.caller
        found = drafts(solution.subject.caller, survey, graded, say)
    studies: dict[str, Study] = {}
    while True:  # Until every draft that is left has a key on which the solution passes.
        questions = tuple(draft.question for draft in found if draft.question)
        config = replace(config, questions=questions, key=b"")
        if not config.grades_functions:
            nothing = Result(status=Status.ERROR)
            return DraftedConfig(
                replace(config, points=()), found, nothing, notes, {}, survey.training_cells
            )
        config = replace(config, points=_points(found, config))
        try:
            chosen = choose(hand_in, config, named)
        except Ambiguous as rivals:
            config = _with_a_program(config, rivals.names, survey)
            chosen = choose(hand_in, config, named)
        if not _study(found, studies, chosen, config, containment):
            continue
        config = with_key_of(config, {question.id: studies[question.id] for question in questions})
        result = grade(lambda chosen=chosen: chosen, config, containment)  # type: ignore[misc]
        failing = {check.question for check in result.checks if check.failure}
        unsteady = [draft for draft in found if draft.question and draft.question.id in failing]
        if not unsteady:
            break
        for draft in unsteady:
            draft.give_up("it gives other answers each time that its file is run")
    if result.error:
        raise GraderError(f"{course.path}: {result.error}")
    found = _proved(found, studies, survey, _earned_by_the_starter(course, config, containment))
    advised = _with_advice(chosen, config, result, containment)
    requires = config.requires or pinned(_libraries_used(chosen, config), containment.backend)
    advised = replace(advised, requires=requires)
    return DraftedConfig(advised, found, result, notes, studies, survey.training_cells)


def _with_a_program(config: Config, rivals: Sequence[str], survey: Survey) -> Config:
    """Names the file with the markers, where another one, such as a lab, has a task's namesake."""
    marked = [name for name in rivals if name in survey.marked_files]
    return replace(config, program=posixpath.basename(marked[0])) if len(marked) == 1 else config


def _points(found: list[Draft], config: Config) -> Pairs:
    """Gives each function the usual points, however many questions it takes."""
    counts = Counter(draft.function for draft in found if draft.question)
    shares = {draft.id: USUAL_POINTS / counts[draft.function] for draft in found if draft.question}
    return tuple((id, round(shares.get(id, USUAL_POINTS), 2)) for id in sorted(config.calls))


def _proved(
    found: list[Draft], studies: dict[str, Study], survey: Survey, earned: Collection[str]
) -> list[Draft]:
    """Adds what each draft has not proved to its doubts. A second form that failed is dropped."""
    asked = [draft for draft in found if draft.question]
    for draft in asked:
        siblings = [studies[other.id] for other in asked if other.function == draft.function]
        draft.doubts += unproved(draft, studies[draft.id], survey.work_of(draft.function), siblings)
        if draft.id in earned:
            draft.doubts.append("the starter earns points on it. Add a call on which it would not")
    functions = {draft.function for draft in asked}
    return [draft for draft in found if draft.question or draft.function not in functions]


def _earned_by_the_starter(course: Course, config: Config, containment: Containment) -> list[str]:
    files = course.difference.starter.files if course.difference else {}
    return questions_earned_by(files, course.named, config, containment) if files else []


def _study(
    found: list[Draft],
    studies: dict[str, Study],
    source: Source,
    config: Config,
    containment: Containment,
) -> bool:
    """Studies the questions that are new. Returns false if some have to change, or to go."""
    pending = [question for question in config.questions if question.id not in studies]
    made, refusals = studied_in(source, config, containment, pending)
    studies |= made
    for draft in found:
        if draft.question and (refusal := refusals.get(draft.question.id)):
            if refusal.flaw is Flaw.SIGN and not draft.question.up_to_sign:
                draft.question = draft.question._replace(up_to_sign=True)
            else:
                draft.give_up(refusal.message)
    return not refusals


def _libraries_used(source: Source, config: Config) -> set[str]:
    """Returns the modules from outside the solution that its graded functions need."""
    code = Code(source, [(module, name, name) for name, module in config.imports])
    selection = Selection(
        code, [*wanted_names(config).values(), *config.tested_names], config.libraries
    )
    modules = {module for statement in selection.kept for module, _, _ in imports_in(statement)}
    outside = {module.partition(".")[0] for module in modules if not code.homes.get(module)}
    return {*config.libraries, *outside} - {"", *sys.stdlib_module_names}


def _with_a_table(
    hand_in: HandIn, named: str | None, survey: Survey, config: Config, containment: Containment
) -> tuple[Config, list[str]]:
    """Gives the exact judge those tasks that are right on its ordinary cases."""
    everything = replace(config, extras=(*config.extras, "multilabel"))
    tasks = [function for function in survey.functions if function.is_task]
    if survey.with_a_todo:  # Then a softmax that has none may be only the solution's own.
        tasks = [function for function in tasks if not survey.may_be_a_helper(function)]
    titles = [function.title for function in tasks]
    with suppress(NothingFits, SubmissionError):
        source = choose_functions(hand_in, config, named)
        if not named and any(map(survey.is_pytest, survey.examples)):
            return config, []  # Its tests call the task's functions, and these may be others.
        with inferred(source, everything, containment) as (_, found):
            result = grade(lambda: source, replace(config, functions=found.table), containment)
        wrong = {id.removesuffix("-basic") for id in failed_checks(result)}
        for query, calls in found.table.by_query().items():
            wrong |= {query for call in calls if titles.count(call.subject) != 1}
        if kept := tuple(call for call in found.table.calls if call[0].lower() not in wrong):
            return replace(config, functions=found.table._replace(calls=kept)), found.notes
    return config, []


def _with_advice(
    source: Source, config: Config, result: Result, containment: Containment
) -> Config:
    """Makes free what the solution fails, until it gets full marks."""
    while new := [id for id in failed_checks(result) if id not in config.advice]:
        config = replace(config, advice=(*config.advice, *new))
        result = grade(lambda: source, config, containment)
    return config
