"""Sends requests to the runner, and brings back a response to each, or the reason for none."""

import json
import os
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from softgrade.base.errors import GraderError
from softgrade.base.kinds import Kind, Reason
from softgrade.base.limits import Limit, Run, ending_of
from softgrade.base.location import Location
from softgrade.calling.calls import Call
from softgrade.calling.locations import first_nan_in, location_in
from softgrade.calling.remarks import forgets_to_return, name_reused, whereabouts
from softgrade.calling.responses import Response, read_response, why_raised
from softgrade.loading.code import Code
from softgrade.loading.definitions import Definition
from softgrade.running.program import Input, Runner

T = TypeVar("T")
Request = dict[str, Any]  # As `inside/answers.py` reads it.
_MOST_CHARACTERS = 1_500_000  # Of one reply.
MALFORMED = (ValueError, TypeError, AttributeError, LookupError, OverflowError, RecursionError)
_EVENTS = {
    "replaced": "{0} is replaced by a library's in {1}, so it is the library's that was graded",
    "stopped": "the statement in {1} takes too long, and the functions were graded without it",
}


class ReusedRequest(dict[str, Any]):
    """This is a request that a whole class is sent, and so is encoded only once."""

    @cached_property
    def line(self) -> str:
        """Returns the request as the runner reads it."""
        return f"{json.dumps(self)}\n"


class Exchange(NamedTuple):
    """An exchange is what came of some requests in one process.

    If responses are lacking, `ending` says why.
    """

    responses: list[Response]
    ending: str = ""
    limit: Limit | None = None
    complaint: str = ""

    def why_ended(self, name: str) -> Reason:
        """Returns the reason why the function `name` gave no answer before its process ended."""
        return Reason(self.limit or Kind.CRASH, f"{name} {self.ending}")


class Caller:
    """Calls the functions of one hand-in. Without `code`, they live in this process."""

    def __init__(self, runner: Runner, code: Code | None = None, everything: bool = False) -> None:
        self.runner, self._code = runner, code
        self.runs_everything = everything  # And not only the statements that were chosen.
        self.graded: Collection[str] = ()  # The names that the config's calls use.
        self.definitions: Sequence[Definition] = code.graded_definitions if code else ()
        self.missing: set[str] = set()
        self.lent: Mapping[str, str] = {}  # Excerpts of the solution, to stand in for functions.
        self._statements: Sequence[Sequence[Any]] = ()  # Those that replace the hand-in's.
        self._events: dict[tuple[str, ...], None] = {}
        self._token = os.urandom(8).hex()

    def ask(
        self, batches: Sequence[Sequence[Request]], read: Callable[[int, Exchange], T]
    ) -> list[T]:
        """Runs each batch in a fresh process. Only what `read` makes of each is kept."""
        return self.runner.run_all(
            list(map(self._input, batches)),
            lambda index, run: read(index, self._exchange(batches[index], run)),
        )

    def with_everything(self) -> "Caller":
        """Returns a caller that runs all of the hand-in's statements, and not only those that are
        needed.
        """
        other = Caller(self.runner, self._code, everything=True)
        other.graded = self.graded
        return other

    @property
    def can_edit(self) -> bool:
        """Returns whether edited code can be run, which is not so for functions in this process."""
        return self._code is not None

    def with_statements(self, statements: Sequence[Sequence[Any]]) -> "Caller":
        """Returns a caller of the hand-in with other texts for some of its top-level statements."""
        other = Caller(self.runner, self._code, self.runs_everything)
        other._statements, other._events = statements, dict(self._events)
        return other

    def use_tool(
        self,
        tool: str,
        batches: Sequence[Sequence[Any]],
        note: Callable[[int, list[Any], str], None] | None = None,
        forgives: bool = False,
        more_seconds: float = 0,
    ) -> list[tuple[list[Any], str]]:
        """Has a module of ours serve each batch. Returns its replies, and how it ended if badly.

        `note` is told of each as it ends. With `forgives`, a fault of the tool's is a reply too.
        """

        def read(index: int, run: Run) -> tuple[list[Any], str]:
            outcome = list(self._replies(run, None, forgives)), ending_of(run, self.runner.limits)
            if note:
                note(index, *outcome)
            return outcome

        inputs = [self._input(batch, tool=tool) for batch in batches]
        return self.runner.run_all(
            [one._replace(more_seconds=more_seconds) for one in inputs], read
        )

    def _input(self, requests: Sequence[Any], **orders: object) -> Input:
        more_seconds = 0 if "tool" in orders else _more_seconds(requests)
        limits = self.runner.limits.with_more_time(more_seconds)
        # With more time, a statement that was too slow for the other questions gets its chance.
        events = list(self._events) if more_seconds <= 0 else []
        skipped = [where for kind, _, where in events if kind == "stopped"]
        seconds = min(limits.cpu_seconds / 2, limits.wall_seconds / 3)
        orders |= {"token": self._token, "loading": [self.runs_everything, skipped, seconds]}
        orders |= {"lent": self.lent, "statements": self._statements}
        if requests and "tool" not in orders:
            orders["scope"] = requests[0].get("scope", "")
        lines = (
            one.line if isinstance(one, ReusedRequest) else f"{json.dumps(one)}\n"
            for one in (orders, *requests)
        )
        return Input("".join(lines), more_seconds=more_seconds)

    def _replies(self, run: Run, longest: int | None, forgives: bool = False) -> Iterator[Any]:
        """Yields each reply, and then None if one is forged, malformed or over `longest`."""
        lines = (found[1] for found in re.finditer(r"(.*)\n|.+", run.stdout))
        if next(lines, "") != f"{self._token}{{}}":
            ending = ending_of(run, self.runner.limits) or "ended"
            raise GraderError(f"softgrade's runner {ending} before the hand-in ran: {run.stderr}")
        for line in lines:
            if line is None and run.limit:  # It was cut off.
                return
            try:
                token, text = line[: len(self._token)], line[len(self._token) : longest]
                reply = json.loads(text) if token == self._token else None
            except MALFORMED:
                reply = None
            if isinstance(reply, dict) and "fault" in reply and not forgives:
                raise GraderError(f"softgrade's runner failed:\n{reply['fault']}")
            yield reply
            if reply is None:
                return

    def _exchange(self, requests: Sequence[Request], run: Run) -> Exchange:
        replies, responses, asked = (
            self._replies(run, _MOST_CHARACTERS),
            list[Response](),
            len(requests),
        )
        limits = self.runner.limits.with_more_time(_more_seconds(requests))
        ending = ending_of(run, limits) or "ended Python"
        try:
            for kind, name, where in next(replies, {"events": []})["events"][:50]:
                self._events[str(kind), str(name)[:200], str(where)[:300]] = None
            for _, reply in zip(range(asked), replies):
                responses.append(read_response(reply))
        except (*MALFORMED, StopIteration):
            ending = ending if run.limit else "wrote into the grader's replies, or changed its code"
        self.missing.update(response.missing for response in responses if response.missing)
        if len(responses) == asked:
            return Exchange(responses)
        complaint = re.sub(
            r'(?m)^  File "(/|<|\w:).*\n|^Extension modules.*|^Fatal.*\n+', "", run.stderr
        )
        return Exchange(responses, ending, run.limit, complaint)

    def why_no_numbers(self, name: str, call: Call, response: Response) -> Reason:
        """Puts into words that a call raised, or gave something else. `name` is its subject."""
        code = self._code
        if response.raised:
            elsewhere = (
                whereabouts(code, response.missing, self.graded)
                if code and response.missing
                else ""
            )
            reason = why_raised(name, response, elsewhere)
        else:
            clue = "unimplemented" if response.value == "None" else ""
            reason = Reason(Kind.NOT_NUMBERS, f"{name} gave {response.value}", clue)
        gave_none = response.value == "None" or (response.is_in_call and reason.clue)
        if gave_none and reason.clue == "unimplemented":
            return self._no_return(call.callee_at(response.call_line or len(call.text))) or reason
        return reason

    def _no_return(self, title: str) -> Reason | None:
        """Says that a function gives None, if it is written and so has only lost its result."""
        definition = {one.title: one for one in self.definitions}.get(title)
        if not (definition and forgets_to_return(definition)):
            return None
        statement, last = definition.statement, getattr(definition.steps[-1], "lineno", 0)
        at = statement.location_of(last) if statement else None
        return Reason(Kind.NOT_NUMBERS, f"{title} returns no value", location=at)

    def lacks(self, name: str) -> bool:
        """Returns whether the hand-in has no such name, once it is loaded."""
        (responses,) = self.ask([[{"call": name, "libraries": []}]], lambda _, e: e.responses)
        return any(response.missing == name for response in responses)

    def locate(self, complaint: str) -> Location | None:
        """Returns the student's line that an error message points at."""
        return location_in(complaint, self._code.files if self._code else ())

    def trace(self, requests: Sequence[Request]) -> Location | None:
        """Finds the student's line that makes the first inf or nan."""
        if not self._code:
            return None
        traced = self._input(requests)._replace(traced=True)
        (stderr,) = self.runner.run_all([traced], lambda _, run: run.stderr)
        return first_nan_in(stderr, self._code.files)

    @property
    def doubts(self) -> list[str]:
        """Returns what the runs showed that merits a person's look."""
        events = sorted(self._events)
        return [
            _EVENTS[kind].format(name, where) for kind, name, where in events if kind in _EVENTS
        ]

    @property
    def notes(self) -> list[str]:
        """Returns what the runs showed that is worth telling the student, and needs no person's
        look.
        """
        notes = [name_reused(name, where) for kind, name, where in self._events if kind == "reused"]
        raised = [event for event in self._events if event[0] == "raised"]
        return notes + [
            f"the statement in {where} raised {error}, and was passed over"
            for _, error, where in raised[: not self.runs_everything]
        ]


def _more_seconds(requests: Sequence[Request]) -> float:
    """Returns the CPU time that a run of these requests gets beyond the usual limit."""
    return float(max((request.get("more_seconds", 0) for request in requests), default=0))
