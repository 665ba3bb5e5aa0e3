"""Puts cases to a hand-in, and holds each response against the key."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from softgrade.base.kinds import Kind, Reason
from softgrade.base.limits import Limit
from softgrade.calling.caller import Caller, Exchange, Request
from softgrade.calling.inside.values import Array
from softgrade.calling.responses import Response
from softgrade.questions.inside.rule import Leaf, aligned, is_right, is_shaped_alike
from softgrade.questions.key import Case
from softgrade.questions.question import Question


def request(question: Question, case: Case) -> Request:
    watched = [name for name in case.inputs if name not in case.changed]
    is_watched = case.check == "basic" and not case.is_seeded
    return question.request | {"inputs": case.inputs, "watched": watched * is_watched}


class Trial:
    """One case, and what came of it. With `ended`, the process did not live to respond."""

    def __init__(self, case: Case, response: Response, ended: Exchange | None = None) -> None:
        self.case, self.response, self.ended = case, response, ended
        self.got: dict[str, Leaf] = {}
        if response.value is not None:
            self.got = dict(zip(case.wanted, aligned(response.value, case.answer)))
        self.tolerances = dict(zip(case.wanted, case.tolerances))
        self.wrong = [
            path
            for path, got in self.got.items()
            if not is_right(got, case.wanted[path], self.tolerances[path])
        ]
        self.fails = bool(self.wrong) or not self.got

    @property
    def complaint(self) -> str:
        return self.ended.complaint if self.ended else self.response.traceback

    @cached_property
    def kind(self) -> Kind | Limit:
        if not self.got:
            return (self.ended and self.ended.limit) or Kind.CRASH
        got, wanted = self.got[self.wrong[0]], self.case.wanted[self.wrong[0]]
        if not (isinstance(got, Array) and isinstance(wanted, Array)):
            return Kind.NOT_NUMBERS
        return Kind.WRONG_ANSWER if is_shaped_alike(got, wanted) else Kind.WRONG_SHAPE

    def reason(self, question: Question, caller: Caller) -> Reason:
        name = question.names.subject or "the call"
        if self.ended:
            return self.ended.why_ended(name)
        if not self.got or all(self.got[path] == "None" for path in self.wrong):
            nothing = self.response._replace(value="None") if self.got else self.response
            return caller.why_no_numbers(name, question.names, nothing)
        path = self.wrong[0]
        label, got, wanted = label_of(question, path), self.got[path], self.case.wanted[path]
        if self.kind is Kind.WRONG_ANSWER:
            return Reason(self.kind, f"{label} is wrong")
        if isinstance(got, Array) and isinstance(wanted, Array):
            return Reason(self.kind, f"{label} has the shape {got.shape}, not {wanted.shape}")
        had, needed = (each.kind if isinstance(each, Array) else each for each in (got, wanted))
        return Reason(self.kind, f"for {label} there is {had}, where {needed} is needed")


def label_of(question: Question, path: str) -> str:
    """Gives an answer's name, such as `grads['W']`, or `result[0]` if the question names none."""
    if not question.answers:
        return f"result{path}" if path else "the result"
    name, _, rest = path.removeprefix("['").partition("']")
    return name + rest


def try_all(
    caller: Caller, work: Iterable[tuple[Question, Sequence[Case]]]
) -> dict[str, list[Trial]]:
    """Gives each question's trials. Its cases share a process, and the questions run side by side.

    A case that ends the process is tried again as the first of a new one, so that slow code is not
    failed for the cases before it. If it ends that too, the rest of its check is given up.
    """
    pending = {question: list(cases) for question, cases in work}
    trials: dict[str, list[Trial]] = {question.id: [] for question in pending}
    while pending := {question: cases for question, cases in pending.items() if cases}:
        batches = [[request(q, case) for case in cases] for q, cases in pending.items()]
        for (question, cases), exchange in zip(
            [*pending.items()], caller.ask(batches, lambda _, e: e)
        ):
            own = trials[question.id]
            own += map(Trial, cases, exchange.responses)
            left = cases[len(exchange.responses) :]
            if left and not exchange.responses:
                own.append(Trial(left[0], Response(), exchange))
                left = [case for case in left if case.check not in (left[0].check, "")]
            is_lost = any(trial.fails and trial.case.check == "basic" for trial in own)
            pending[question] = [] if is_lost else left
    return trials
