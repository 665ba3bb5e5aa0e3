"""Puts cases to a hand-in, and holds each response against the key."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

from softgrade.base.kinds import Kind, Reason
from softgrade.base.limits import MEGABYTE, MOST_TIMES_THE_LIMIT, Limit
from softgrade.base.text import against_the_goal
from softgrade.calling.caller import Caller, Exchange, Request, ReusedRequest
from softgrade.calling.inside.texts import Text
from softgrade.calling.inside.values import MOST_SENT, is_array
from softgrade.calling.responses import Response
from softgrade.questions.comparing.inside.answers import Leaf, has_nan, is_none
from softgrade.questions.comparing.inside.comparisons import assess
from softgrade.questions.comparing.inside.right_answer import Assessment
from softgrade.questions.key.inside.inputs import flat_inputs
from softgrade.questions.key.inside.records import Case, Encoded
from softgrade.questions.key.stored import Entry
from softgrade.questions.question import Question

_BYTES_OF_A_VALUE = 11  # In a reply.
# A case is of one key, and so of one form of its question.
_requests: WeakKeyDictionary[Case, dict[object, ReusedRequest]] = WeakKeyDictionary()


class KeyedQuestion(NamedTuple):
    """This is a question, with its part of the key."""

    question: Question
    entry: Entry
    usual_seconds: float  # The CPU time of a run, unless the question sets another.
    support: Sequence[str]  # The course's files, which no rule is about.

    def request(self, inputs: Mapping[str, Encoded]) -> Request:
        """Returns the request for a call on these inputs."""
        question = self.question
        sent = {name: inputs[name] for name in question.sent}
        request = question.request | {"inputs": sent}
        if question.call:
            request["dtype"] = self.entry.default_dtype
        if question.cpu_seconds:
            request["more_seconds"] = question.cpu_seconds - self.usual_seconds
        if question.forbid:
            request |= {"forbid": question.forbid, "support": self.support}
            request["graded"] = question.names.students
        return request

    def request_for(self, case: Case) -> Request:
        """Returns the request for a case. On ordinary ones, the arguments are watched."""
        known, settings = _requests.setdefault(case, {}), (self.usual_seconds, *self.support)
        if settings not in known:
            is_watched = case.check == "basic" and not (case.is_seeded or case.draws)
            watched = [n for n in self.question.sent if is_watched and n not in case.changed]
            known[settings] = ReusedRequest(
                self.request(case.inputs), **case.request, watched=watched
            )
        return known[settings]


class Trial:
    """A trial is one case, and what came of it.

    With `ended`, the process did not live to respond.
    """

    def __init__(
        self, case: Case, response: Response, ended: Exchange | None = None, version: int = 0
    ) -> None:
        self.case, self.response, self.ended, self.version = case, response, ended, version
        answer = case.answers[version]
        self.wanted, self.standards = answer.leaves, dict(zip(answer.leaves, answer.standards))
        self.assessment = Assessment({})
        if response.value is not None:
            self.assessment = assess(response.value, answer, case.inputs)
        self.got, self.wrong = self.assessment.got, self.assessment.wrong
        is_allowed = bool(self.got) and not response.breach
        self.has_right_values = is_allowed and not self.assessment.miscalculated
        self.fails = bool(self.wrong) or not is_allowed

    @property
    def share_earned(self) -> float:
        """Returns the share of its check's points that the trial allows.

        Only a measure gives a part.
        """
        measure, value = self.case.answers[0].measure, self.assessment.measured
        if measure and value is not None and not self.response.breach:
            return measure.share_earned(value)
        return float(not self.fails)

    def against(self, version: int) -> "Trial":
        """Returns the same response, held against another sound version's answer."""
        if version == self.version:
            return self
        return Trial(self.case, self.response, self.ended, version)

    @property
    def complaint(self) -> str:
        """Returns the error text that the case caused."""
        if self.response.assertion and self.response.raised.startswith("AssertionError"):
            return ""
        return self.ended.complaint if self.ended else self.response.traceback

    @cached_property
    def kind(self) -> Kind | Limit:
        """Returns the kind of failure, for a trial that fails."""
        if self.response.breach:
            return Kind.BROKEN_RULE
        if self.response.assertion:
            return Kind.FAILED_TEST
        if not self.got:
            return (self.ended and self.ended.limit) or Kind.CRASH
        if self.assessment.measured is not None:
            return Kind.MISSED_GOAL
        path = self.wrong[0]
        got, wanted = self.got[path], self.wanted[path]
        if isinstance(wanted, Text):
            is_alike = isinstance(got, Text) and got.kind == wanted.kind
            return Kind.WRONG_ANSWER if is_alike else Kind.WRONG_SHAPE
        if isinstance(got, str) or isinstance(wanted, str):
            return Kind.NOT_NUMBERS
        return Kind.WRONG_SHAPE if path in self.assessment.misshapen else Kind.WRONG_ANSWER

    def culprit(self, question: Question) -> str:
        """Returns the function that raised, or else the one that gave the answer."""
        line = self.response.call_line or len(question.call)
        return self.response.function or question.names.callee_at(line) or question.id

    def reason(self, question: Question, caller: Caller) -> Reason:
        """Puts the failure into words."""
        if breach := self.response.breach:
            what = "a loop" if breach.rule == "loops" else breach.rule
            return Reason(self.kind, f"the code uses {what}, which this question forbids")
        if self.response.assertion:
            said = self.response.raised.strip().partition("\n")[0].removeprefix("AssertionError")
            why = f": {said.lstrip(': ')}" if said else ""
            return Reason(self.kind, f"`{self.response.assertion[0]}` fails{why}")
        if self.ended:
            titles = {title for _, title in question.names.callees}
            return self.ended.why_ended(titles.pop() if len(titles) == 1 else question.id)
        if not self.got or all(map(is_none, self.got.values())):
            nothing = self.response._replace(value="None") if self.got else self.response
            is_named = question.call or self.response.function
            culprit = self.culprit(question) if is_named else "a statement that the test needs"
            return caller.why_no_numbers(culprit, question.names, nothing)
        path = self.wrong[0]
        label, got, wanted = question.label_of(path), self.got[path], self.wanted[path]
        if (value := self.assessment.measured) is not None:
            return Reason(self.kind, f"it {against_the_goal(value, question.goal[1])}")
        if self.kind is Kind.WRONG_ANSWER and question.measure:
            flaw = "nan" if has_nan(got) else _kind_of(got)
            return Reason(self.kind, f"the measure cannot be taken of {label}, with {flaw}")
        if self.kind is Kind.WRONG_ANSWER:
            return Reason(self.kind, f"{label} is wrong")
        if not (isinstance(got, str) or isinstance(wanted, str)):
            return Reason(self.kind, f"{label} has the shape {got.shape}, not {wanted.shape}")
        return Reason(
            self.kind, f"for {label} there is {_kind_of(got)}, where {_kind_of(wanted)} is needed"
        )


def _kind_of(leaf: Leaf) -> str:
    if isinstance(leaf, str):
        return leaf.kind if isinstance(leaf, Text) else leaf
    return f"the shape {leaf.shape}" if leaf.shape else "one number"


def try_all(
    caller: Caller, work: Iterable[tuple[KeyedQuestion, Sequence[Case]]]
) -> dict[str, list[Trial]]:
    """Returns each question's trials. Its cases share a process, and questions run side by side.

    A case that ends the process is tried again as the first of a new one, so that slow code is not
    failed for the cases before it. If it ends that too, the rest of its check is given up.
    """
    pending = [(asked, list(cases)) for asked, cases in work]
    trials: dict[str, list[Trial]] = {asked.question.id: [] for asked, _ in pending}
    room = caller.runner.limits.output_mb * MEGABYTE / _BYTES_OF_A_VALUE - MOST_SENT
    while pending := [(asked, cases) for asked, cases in pending if cases]:
        batches = [list(map(asked.request_for, _fitting(cases, room))) for asked, cases in pending]
        exchanges = caller.ask(batches, lambda _, exchange: exchange)
        for (asked, cases), exchange in zip(pending, exchanges):
            tried = trials[asked.question.id]
            if exchange.limit is Limit.CPU and not exchange.responses:
                exchange = _with_time_for_its_size(caller, asked, cases[0], tried) or exchange
            tried += map(Trial, cases, exchange.responses)
            left = cases[len(exchange.responses) :]
            if not exchange.responses:
                tried.append(Trial(left[0], Response(), exchange))
                left = [case for case in left if case.check not in (left[0].check, "")]
            is_lost = exchange.ending and all(
                any(
                    trial.case.check == "basic" and not trial.against(v).has_right_values
                    for trial in tried
                )
                for v in range(asked.entry.versions)
            )
            cases[:] = [] if is_lost else left
    return trials


def _with_time_for_its_size(
    caller: Caller, asked: KeyedQuestion, case: Case, earlier: Sequence[Trial]
) -> Exchange | None:
    """Tries a case again with as much more time as it is larger than the first.

    Its size is our choice, and sound code with deep loops must not pay for that.
    """
    if asked.question.cpu_seconds or not earlier or not earlier[0].got:
        return None
    times = min(size_of(case) / size_of(earlier[0].case), MOST_TIMES_THE_LIMIT)
    if times <= 1:
        return None
    request = asked.request_for(case) | {"more_seconds": (times - 1) * asked.usual_seconds}
    return caller.ask([[request]], lambda _, exchange: exchange)[0]


def size_of(case: Case) -> int:
    """Returns how many values a case's arrays have, and at least 1."""
    arrays = filter(is_array, flat_inputs(case.inputs).values())
    return max(sum(math.prod(array["shape"]) for array in arrays), 1)


def _fitting(cases: Sequence[Case], room: float) -> Sequence[Case]:
    """Returns the first cases, as many as have answers of `room` values between them."""
    if cases[0].answers[0].measure:  # Each has the question's time to itself.
        return cases[:1]
    for place, case in enumerate(cases):
        sizes = (getattr(leaf, "size", 0) for leaf in case.answers[0].leaves.values())
        room -= sum(sizes) * case.request.get("draws", 1)
        if room < 0:
            return cases[: max(place, 1)]
    return cases
