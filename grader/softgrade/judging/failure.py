"""A failed trial, put into words and made safe to show."""

import signal

from softgrade.base.limits import Limit, Limits
from softgrade.base.result import Difference, Failure
from softgrade.base.text import count, printable
from softgrade.judging.answers import words
from softgrade.judging.trial import Fault, Kind, Trial
from softgrade_reference.protocol import as_text, format_answer
from softgrade_reference.solution import solve

_MAX_OUTPUT_SHOWN = 20_000
_VALUES_SHOWN = 5


def describe(trial: Trial, limits: Limits) -> Failure:
    expected = [format_answer(solve(question), trial.rule.decimals) for question in trial.questions]
    fault = trial.fault
    return Failure(
        kind=str(fault.kind) if fault else "unclean-exit",
        message=_message(trial, fault, limits),
        input=as_text(trial.script),
        expected="".join(f"{answer}\n" for answer in expected),
        got=printable(trial.run.stdout, _MAX_OUTPUT_SHOWN),
        stderr=printable(trial.run.stderr, 4000),
        values=_differences(trial, fault, expected) if fault and fault.places else (),
    )


def _message(trial: Trial, fault: Fault | None, limits: Limits) -> str:
    if not fault:
        return f"after its last answer, the program {_ending(trial, limits)}"
    question = trial.questions[fault.answer]
    query = f"{question.query}" + (f" (query {fault.answer + 1})" if fault.answer else "")
    match fault.kind:
        case Kind.WRONG_ANSWER if question.width > _VALUES_SHOWN:
            wrong = f"{len(fault.places):,} of {question.width:,} values"
            return f"{query} is wrong in {wrong}, first at index {fault.places[0]}"
        case Kind.WRONG_ANSWER:
            return f"{query} is wrong"
        case Kind.WRONG_COUNT:
            printed = len(trial.answers[fault.answer] or ())
            return f"{query} printed {count(printed, 'value')} on its line, not {question.width:,}"
        case Kind.DECIMAL_COMMA:
            return f"{query} printed a decimal comma, where a point is needed"
        case Kind.STRAY_TEXT:
            return f"there is text where the answer to {query} should be"
        case Kind.SURPLUS_LINES:
            asked = len(trial.questions)
            return f"the program printed {count(len(trial.lines), 'line')}, not {asked:,}"
        case Kind.NO_ANSWER:
            return f"the program ended without answering {query}"
        case Kind.CRASH:
            return f"the program {_ending(trial, limits)} before answering {query}"
        case Limit():
            return f"the program {_ending(trial, limits)}"


def _ending(trial: Trial, limits: Limits) -> str:
    status, limit = trial.run.exit_status, trial.run.limit
    if limit:
        return f"was stopped at {limit.describe(limits)}"
    number = -status if status < 0 else status - 128  # As shells and bubblewrap report a signal.
    if number in list(signal.Signals):
        return f"was killed by {signal.Signals(number).name}"
    return f"exited with status {status}"


def _differences(trial: Trial, fault: Fault, expected: list[str]) -> tuple[Difference, ...]:
    wanted = expected[fault.answer].split()
    got = words(trial.questions[fault.answer].query, trial.lines[fault.answer])
    start = max(0, min(fault.places[0] - 2, len(wanted) - _VALUES_SHOWN))
    shown = range(len(wanted))[start : start + _VALUES_SHOWN]
    return tuple(Difference(i, wanted[i], got[i][:400], i in fault.places) for i in shown)
