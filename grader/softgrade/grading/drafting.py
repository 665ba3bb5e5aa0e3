"""Drafts a whole config from a solution: its table, its questions, the points and the advice."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from softgrade.base.errors import GraderError
from softgrade.base.result import Result
from softgrade.base.text import listed
from softgrade.grading.choosing import choose_functions
from softgrade.grading.config import Config
from softgrade.grading.inference import inferred
from softgrade.grading.opening import opened
from softgrade.grading.pipeline import grade
from softgrade.grading.solution import failed_checks, patient, with_new_key
from softgrade.questions.drafting.drafts import Undrafted, draft, reason_in
from softgrade.questions.key.making import TOOL, Study, Unanswered
from softgrade.questions.part import USUAL_POINTS
from softgrade.running.workspace import Containment
from softgrade.softmax_judge.guessing.settling import NothingFits
from softgrade.submission.local import read_hand_in
from softgrade.submission.source import Source


class Drafted(NamedTuple):
    """A drafted config, and what the instructor should know of it."""

    config: Config
    undrafted: list[Undrafted]
    before_advice: Result  # How the solution does with no check made free.
    notes: list[str]
    studies: dict[str, Study]


def drafted(path: Path, settings: Config, containment: Containment) -> Drafted:
    """`settings` has the rest, such as the decimals and the limits."""
    config = replace(settings, functions=None, questions=(), points=(), advice=(), weights=())
    hand_in, entry = read_hand_in(path)
    source = choose_functions(hand_in, config, entry, r"\w+")
    config, notes = _with_a_table(source, config, containment)
    graded = {call.subject for own in config.calls.values() for call in own}
    with opened(source, patient(config), containment, {}, TOOL) as solution:
        assert solution.subject.caller and solution.code
        questions, undrafted = draft(solution.subject.caller, solution.code, graded)
    taken = {*config.calls, *(("state", "linear", "input", "integer") if config.functions else ())}
    questions = {q._replace(id=q.id + "_2" * (q.id in taken)): d for q, d in questions.items()}
    while True:
        config = replace(config, questions=tuple(questions))
        if not config.grades_functions:
            reasons = "".join(f"\n  {d.signature}: {why}" for d, why in undrafted[:20])
            raise GraderError(f"{path}: no function could be made a question{reasons}")
        config = replace(config, points=tuple((id, USUAL_POINTS) for id in sorted(config.calls)))
        try:
            config, studies = with_new_key(source, config, containment)
            result = grade(lambda: source, config, containment)
            failing = {c.question for c in result.checks if c.failure}
            failing &= {each.id for each in questions}
            if not failing:
                break
            why = dict.fromkeys(failing, "it gives other answers each time that the file is run")
        except Unanswered as error:
            why = error.reasons
        undrafted += (
            Undrafted(d, reason_in(why[q.id])) for q, d in questions.items() if q.id in why
        )
        questions = {q: d for q, d in questions.items() if q.id not in why}
        config = replace(config, key=b"")
    if result.error:
        raise GraderError(f"{path}: {result.error}")
    if fixed := [each.id for each in questions if not each.sizes]:
        notes.append(
            f"no size varies in {listed(fixed)}, so a mistake that the example hides goes free. "
            "Write how the sizes follow from one another, as in array(k + stride * H)"
        )
    entries = solution.code.entries
    homes = {q.id: d.statement.location.file for q, d in questions.items() if d.statement}
    for file in sorted({*homes.values()} - {*entries}):
        ids = listed([id for id in homes if homes[id] == file])
        notes.append(
            f"{file} has {ids}. If the course provides that file, delete those questions, and "
            "list it under `support`"
        )
    advised = _with_advice(source, config, result, containment)
    return Drafted(advised, undrafted, result, notes, studies)


def _with_a_table(
    source: Source, config: Config, containment: Containment
) -> tuple[Config, list[str]]:
    """Gives the exact judge those functions that are right on its ordinary cases."""
    everything = replace(config, extras=(*config.extras, "multilabel"))
    with suppress(NothingFits), inferred(source, everything, containment) as (_, found):
        result = grade(lambda: source, replace(config, functions=found.table), containment)
        wrong = {id.removesuffix("-basic") for id in failed_checks(result)}
        if calls := tuple(own for own in found.table.calls if own[0].lower() not in wrong):
            return replace(config, functions=found.table._replace(calls=calls)), found.notes
    return config, []


def _with_advice(
    source: Source, config: Config, result: Result, containment: Containment
) -> Config:
    """Makes free what the solution fails, until it gets full marks."""
    while new := [id for id in failed_checks(result) if id not in config.advice]:
        config = replace(config, advice=(*config.advice, *new))
        result = grade(lambda: source, config, containment)
    return config
