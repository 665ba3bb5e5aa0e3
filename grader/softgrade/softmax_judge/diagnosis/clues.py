"""Finds the mistakes that show in how an answer comes or fails to come, and not in its numbers."""

from collections.abc import Iterator, Mapping
from math import isclose

from softgrade.base.kinds import Kind
from softgrade.softmax_judge.diagnosis.finding import MistakeEvidence
from softgrade.softmax_judge.judging.examiner import Examiner
from softgrade.softmax_judge.judging.trial import ScriptTrial
from softgrade_reference.mistakes.batch import WRONG_REDUCTION
from softgrade_reference.mistakes.calling import (
    INTEGER_INPUT,
    MISSING_FUNCTION,
    MUTATES_INPUT,
    WRONG_SHAPE,
)
from softgrade_reference.mistakes.catalogue import MISTAKES
from softgrade_reference.mistakes.output import END_OF_INPUT, UNIMPLEMENTED
from softgrade_reference.protocol import GRAD, LOSS, LOSSES, Command, Problem, script_of
from softgrade_reference.solution import solve

_MAX_LOGITS_SHOWN = 3
_CERTAIN = (UNIMPLEMENTED.id, MISSING_FUNCTION.id, MUTATES_INPUT.id, WRONG_SHAPE.id)


def from_clues(
    failures: Mapping[str, ScriptTrial], examiner: Examiner
) -> Iterator[MistakeEvidence]:
    """Yields the mistakes that the failures show by themselves, with no further runs."""
    groups: dict[str, dict[str, ScriptTrial]] = {}
    for id, trial in failures.items():
        if mistake := _shown_by(trial, examiner):
            groups.setdefault(mistake, {})[id] = trial
    for mistake, trials in groups.items():
        witness = min(trials.values(), key=lambda t: len(t.problems[0].logits) > _MAX_LOGITS_SHOWN)
        queries = dict.fromkeys(trial.failed_problem.query for trial in trials.values())
        named = tuple(queries) if mistake == UNIMPLEMENTED.id else ()
        yield MistakeEvidence(MISTAKES[mistake].variants[0], witness, tuple(trials), named)


def _shown_by(trial: ScriptTrial, examiner: Examiner) -> str:
    if not (fault := trial.fault):
        return END_OF_INPUT.id
    problem = trial.failed_problem
    if fault.clue in _CERTAIN:
        # None for some inputs only is a missing branch, and no placeholder.
        is_ever_answered = fault.clue == UNIMPLEMENTED.id and is_answered(problem.query, examiner)
        return "" if is_ever_answered else fault.clue
    if problem.batch and problem.batch.is_integer and not trial.hit_a_limit:
        return "" if examiner.trial(script_of(problem.rows[0])).fault else INTEGER_INPUT.id
    if fault.kind is Kind.WRONG_SHAPE:
        got = sorted(trial.transcript.replies[fault.answer].misshapen)
        for mistake, other in _relatives(problem):
            right = sorted(solve(other))
            pairs = zip(got, right)
            if len(got) == len(right) and all(
                isclose(*two, abs_tol=trial.rule.unit) for two in pairs
            ):
                return mistake
    return ""


def is_answered(query: Command, examiner: Examiner) -> bool:
    """Returns whether the submission has answered a query rightly even once."""
    trials = examiner.trials.values()
    return any(
        q.query is query and r for trial in trials for q, r in zip(trial.problems, trial.right)
    )


def _relatives(problem: Problem) -> Iterator[tuple[str, Problem]]:
    """Questions whose answer may have been given instead, each with the name for that."""
    yield WRONG_SHAPE.id, problem
    batch = problem.batch
    for reduction in ("mean", "sum", "none") if batch and problem.query in LOSSES else ():
        yield (
            WRONG_REDUCTION.id,
            problem._replace(batch=batch and batch._replace(reduction=reduction)),
        )
    if not batch and problem.query in (LOSS, GRAD):
        yield WRONG_SHAPE.id, problem._replace(query=GRAD if problem.query is LOSS else LOSS)
