"""Holds what the softmax judge teaches: each mistake's lesson, and its part of the task text."""

from typing import Any

from softgrade.base.kinds import Lesson
from softgrade.softmax_judge.settings import Settings
from softgrade_cases.batches import TWO_BY_THREE, asking, batch_of
from softgrade_reference.mistakes.catalogue import MISTAKES
from softgrade_reference.protocol import SOFTMAXES, Script, problems, script
from softgrade_reference.solution import solve

LESSONS = {id: Lesson(mistake.title, mistake.lesson) for id, mistake in MISTAKES.items()}
_WORKED_EXAMPLE = script("LOGITS 0.5 1.5 3.0; LABEL 1; PROBS; LOSS; GRAD")


def task_text(settings: Settings) -> str:
    """Writes the task for students, with a worked example."""
    from softgrade.base.templates import render
    from softgrade.softmax_judge.assurance.simulation import examine_model

    asker, example = examine_model({}, settings.call_sets[0]).asker, _example(settings)
    answers = "\n".join(asker.show_answer(problem, solve(problem)) for problem in problems(example))
    facts: dict[str, Any] = {
        "table": settings.table,
        "extras": settings.extras,
        "decimals": settings.decimals,
    }
    queries = facts["queries"] = {*dict(settings.table.calls)} if settings.table else {*SOFTMAXES}
    if queries.isdisjoint(SOFTMAXES):
        shown = asker.show(example)
        return render(__package__, "sigmoid.md", example=shown, answers=answers, queries=queries)
    return render(__package__, "task.md", example=asker.show(example), answers=answers, **facts)


def _example(settings: Settings) -> Script:
    if not (form := settings.call_sets[0].suite.form):
        return _WORKED_EXAMPLE
    if not form.has_rows:
        return form.adapted(_WORKED_EXAMPLE)
    return tuple(
        line for query in form.names for line in asking(batch_of(query, TWO_BY_THREE, form))
    )
