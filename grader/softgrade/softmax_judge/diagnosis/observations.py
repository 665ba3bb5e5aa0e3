"""Describes a failure that no model explains."""

import math
from collections.abc import Iterator
from contextlib import suppress

from softgrade.base.kinds import Kind
from softgrade.base.text import listed
from softgrade.softmax_judge.diagnosis.prober import Inconclusive, Prober
from softgrade.softmax_judge.judging.examiner import Examiner
from softgrade.softmax_judge.judging.trial import ScriptTrial
from softgrade_cases.probes import law_inputs
from softgrade_cases.shrinking import pieces, without_classes
from softgrade_reference.laws import LAWS, breach_of, needed_for_laws, symptoms
from softgrade_reference.parsing import is_sendable
from softgrade_reference.protocol import LOGITS, Problem, Script, script_of, spell

_SCALES = [digit * 10.0**power for power in (*range(10), 12, 15, 20, 30, 38) for digit in (1, 2, 5)]
_MOST_LOGITS = 8  # For a search that repeats them many times.


def observations(trial: ScriptTrial, examiner: Examiner) -> Iterator[str]:
    """Yields what can be seen in a failure without knowing its cause."""
    if not trial.fault or trial.hit_a_limit:
        return
    problem = trial.failed_problem
    if values := trial.transcript.replies[trial.fault.answer].values:
        yield from symptoms(problem, values, trial.rule)
    with suppress(Inconclusive):
        yield from _onset(trial, examiner)
        is_numerical = trial.fault.kind is Kind.WRONG_ANSWER
        if is_numerical and len(trial.problems) == 1 and not problem.batch:
            yield from _laws(problem, Prober(examiner))


def _onset(trial: ScriptTrial, examiner: Examiner) -> Iterator[str]:
    """Finds the size of input from which the answers go wrong."""

    def passes(script: Script) -> bool:
        is_fair = is_sendable(script) and examiner.admits(script)
        return is_fair and not examiner.trial(script, trial.rule).fault

    problem, script = trial.failed_problem, trial.script
    size = len(problem.logits)
    if (
        problem.batch
        or len(script) > 3
        or len(trial.problems) > 1
        or script[0].command is not LOGITS
    ):
        if all(passes(piece) for its_pieces in pieces(script) for piece in its_pieces):
            alone = "each row is right" if problem.batch else "each query is right"
            yield f"{alone} when it is asked alone"
    elif size > 2 and passes(without_classes(script, range(size - 1, size))):
        yield f"it fails with {size:,} classes and passes with {size - 1:,}"
    elif size <= _MOST_LOGITS and (largest := max(map(abs, problem.logits))) > _SCALES[0]:
        scales = [scale for scale in _SCALES if scale < largest]
        logits = (tuple(z / largest * scale for z in problem.logits) for scale in scales)
        scripts = [script_of(problem._replace(logits=scaled)) for scaled in logits]
        right = 0
        for seen in Prober(examiner).together(list(filter(examiner.admits, scripts))):
            if not seen.answer or len(seen.answer) != problem.width:
                break
            if trial.rule.wrong_places(seen.problem, seen.answer):
                break
            right += 1
        if right:
            wrong = spell(float([*scales, largest][right]))
            yield (
                f"such logits pass up to a size of {spell(scales[right - 1])}, and fail at {wrong}"
            )


def _laws(failed: Problem, prober: Prober) -> Iterator[str]:
    laws = [law for law in LAWS if law.query is failed.query]
    inputs = [*law_inputs(), failed]
    probes = prober.fair(map(script_of, needed_for_laws(inputs, prober.rule))) if laws else []
    # Query by query, so that one that is not written yet does not end the others' run.
    groups = ([p for p in probes if p[-1] == last] for last in dict.fromkeys(p[-1] for p in probes))
    seen = [observation for group in groups for observation in prober.together(group)]
    answers = {s.problem: s.answer for s in seen if s.answer and len(s.answer) == s.problem.width}
    answers.setdefault(failed, [math.nan] * failed.width)
    breaches = {law.statement: breach_of(law, inputs, answers, prober.rule) for law in laws}
    yield from filter(None, breaches.values())
    if kept := [statement for statement, breach in breaches.items() if breach == ""]:
        yield f"in what was tried, {listed(kept)}"
