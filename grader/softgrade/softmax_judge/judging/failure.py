"""Puts a failed trial into words that are safe to show."""

from softgrade.base.kinds import Kind
from softgrade.base.location import at
from softgrade.base.result import Difference, Failure
from softgrade.base.text import printable
from softgrade.softmax_judge.asking.asker import Asker
from softgrade.softmax_judge.judging.trial import Fault, ScriptTrial
from softgrade_reference.protocol import format_answer
from softgrade_reference.solution import solve

_MAX_OUTPUT_SHOWN = 21_000
_VALUES_SHOWN = 5


def describe(trial: ScriptTrial, asker: Asker) -> Failure:
    """Puts a failed trial into words, with its input and both answers."""
    fault, transcript = trial.fault, trial.transcript
    answers = (asker.show_answer(problem, solve(problem)) for problem in trial.problems)
    failure = Failure(
        kind=str(fault.kind) if fault else "unclean-exit",
        message=printable(_message(trial, asker), 600).replace("\n", " "),
        input=asker.show(trial.script),
        expected="".join(f"{answer}\n" for answer in answers),
        got=printable(transcript.printed, _MAX_OUTPUT_SHOWN),
        stderr=printable(transcript.complaint, 4000),
        values=_differences(trial, fault) if fault and fault.places else (),
    )
    reason = transcript.replies[fault.answer].reason if fault else None
    return at(failure, (reason and reason.location) or asker.locate(transcript.complaint))


def _message(trial: ScriptTrial, asker: Asker) -> str:
    if not (fault := trial.fault):
        return f"after its last answer, {asker.subject} {trial.transcript.ending}"
    problem = trial.failed_problem
    query = f"{problem.query}" + (f" (query {fault.answer + 1})" if fault.answer else "")
    if fault.kind is not Kind.WRONG_ANSWER:
        return fault.message.replace("{query}", query, 1)
    if problem.width > _VALUES_SHOWN and not problem.batch:
        wrong = f"{len(fault.places):,} of {problem.width:,} values"
        return f"{query} is wrong in {wrong}, first at index {fault.places[0]}"
    message = f"{query} is wrong" + (" on a batch" if len(problem.rows) > 1 else "")
    values, wanted = trial.transcript.replies[fault.answer].values or (), solve(problem)
    misses = [abs(values[place] - wanted[place]) for place in fault.places]
    if misses and not asker.answers_are_rounded and all(m < trial.rule.unit for m in misses):
        return f"{message}, by {max(misses):.1e}"  # Rounded for the report, they may look right.
    return message


def _differences(trial: ScriptTrial, fault: Fault) -> tuple[Difference, ...]:
    problem, got = trial.failed_problem, trial.transcript.replies[fault.answer].words
    if len(problem.shape) > 1 and problem.shape[0] > 1:  # A matrix is clearer as it is.
        return ()
    wanted = format_answer(solve(problem), trial.rule.decimals).split()
    start = max(0, min(fault.places[0] - 2, len(wanted) - _VALUES_SHOWN))
    shown = range(len(wanted))[start : start + _VALUES_SHOWN]
    return tuple(Difference(i, wanted[i], got[i][:400], i in fault.places) for i in shown)
