"""Asks functions: turns a problem into a call, and the response into a reply."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from softgrade.base.kinds import Kind, Reason
from softgrade.base.location import Location
from softgrade.calling.caller import Caller, Exchange, Request, ReusedRequest
from softgrade.calling.inside.libraries import LIBRARIES
from softgrade.calling.inside.values import Array, Value
from softgrade.calling.responses import Response
from softgrade.softmax_judge.asking.arguments import arguments, doubling
from softgrade.softmax_judge.asking.asker import Asker, Reply, Transcript
from softgrade.softmax_judge.asking.table import Table, names_in
from softgrade_cases.regrouping import MOST_ORDINARY_ROWS
from softgrade_reference.protocol import GRADIENTS, LOSSES, Problem, Script, problems


@lru_cache(maxsize=2048)  # A class is asked the same problems again and again.
def request(problem: Problem, table: Table) -> Request:
    """Returns the request that asks the student's function about a problem."""
    given = arguments(problem, table)
    call, batch = table.call(problem.query), problem.batch
    asked = ReusedRequest(given.request, call=call, libraries=table.libraries)
    asked["flat_from"] = given.skipped_rows * len(problem.logits)
    if batch and batch.is_watched:
        asked["watched"] = names_in(call).supplied
    if table.layout == "rows" and not _tests_the_shape(problem):
        asked |= {"size": problem.width, "otherwise": doubling(problem, table)}
    return asked


def values_of(value: Value | None) -> Sequence[float]:
    """Returns the numbers of an answer, or none if it is not an array."""
    return value.values if isinstance(value, Array) else ()


def _tests_the_shape(problem: Problem) -> bool:
    """Returns whether a lone row has to be taken as it is.

    Only the batch check charges for that.
    """
    batch = problem.batch
    is_plain = bool(batch and not (batch.linear or batch.is_integer or batch.is_watched))
    return is_plain or len(problem.rows) > 1


def _has_the_shape(value: Value | None, shape: tuple[int, ...], rows: int) -> bool:
    """Forgives a surplus axis of size 1 in an ordinary batch, as a question's `basic` check does.

    A batch of one row, or of many, charges for it.
    """
    if not isinstance(value, Array):
        return False
    if 1 < rows <= MOST_ORDINARY_ROWS and len(value.shape) > len(shape):
        return [size for size in value.shape if size != 1] == [size for size in shape if size != 1]
    return value.shape == shape


class FunctionAsker(Asker):
    """This asker puts problems to a student's functions, by the calls of a table."""

    subject, answers_are_rounded = "the function", False

    def __init__(self, caller: Caller, table: Table, decimals: int) -> None:
        self.caller, self.table, self.decimals = caller, table, decimals

    def ask(self, scripts: Sequence[Script]) -> list[Transcript]:
        """Makes each script's calls in a process of its own."""
        return self.caller.ask(
            list(map(self.requests, scripts)),
            lambda index, exchange: self.transcript(list(problems(scripts[index])), exchange),
        )

    def requests(self, script: Script) -> list[Request]:
        """Returns a request for each problem of a script."""
        return [request(problem, self.table) for problem in problems(script)]

    def transcript(self, asked: Sequence[Problem], exchange: Exchange) -> Transcript:
        """Turns what came back from one process into a transcript."""
        responses = exchange.responses
        replies = list(map(self.reply, asked, responses))
        printed = "".join(f"{self._shown(*triple)}\n" for triple in zip(asked, responses, replies))
        failures = (r.traceback for r, reply in zip(responses, replies) if not reply.values)
        complaint = "".join(list(dict.fromkeys(filter(None, failures)))[:3]) + exchange.complaint
        if is_cut_short := len(replies) < len(asked):
            replies.append(Reply(reason=exchange.why_ended(self._name(asked[len(replies)]))))
        ending, limit = exchange.ending, exchange.limit
        return Transcript(replies, not is_cut_short, ending, limit, printed, complaint)

    def reply(self, problem: Problem, response: Response) -> Reply:
        """Reads one response as the reply to a problem."""
        name, wanted, value = self._name(problem), Array(self.shape(problem), ()), response.value
        values = values_of(value)
        is_lenient = not (wanted.shape and _tests_the_shape(problem))
        is_shaped = is_lenient or _has_the_shape(value, wanted.shape, len(problem.rows))
        if len(values) != problem.width or not is_shaped:
            values = _halved(problem, values_of(response.otherwise), self.table.reduction)
        if response.changed:
            message = f"{name} changed its argument {response.changed[0]}"
            return Reply(reason=Reason(Kind.CHANGED_INPUT, message, "mutates-input"))
        if len(values) == problem.width:
            return Reply(values, words=_Words(values, self.decimals))
        if isinstance(value, Array):
            message = f"{name} gave {value.kind}, where {wanted.kind} is needed"
            return Reply(None, Reason(Kind.WRONG_SHAPE, message), value.shape, value.values)
        call = names_in(self.table.call(problem.query))
        return Reply(reason=self.caller.why_no_numbers(name, call, response))

    def _name(self, problem: Problem) -> str:
        call = self.table.call(problem.query)
        return call if "\n" not in call else f"the call for {problem.query.lower()}"

    def shape(self, problem: Problem) -> tuple[int, ...]:
        """Returns the shape of the whole answer, with the rows that are not judged."""
        shape, batch = problem.shape, problem.batch
        if problem.query in LOSSES:
            return shape if problem.width > 1 else ()
        is_embedded = problem.query in GRADIENTS and not (batch and batch.linear)
        if is_embedded and "weights" in names_in(self.table.call(problem.query)).supplied:
            return arguments(problem, self.table).skipped_rows + len(problem.rows), shape[-1]
        is_matrix = self.table.layout == "rows" or (problem.query in GRADIENTS and not is_embedded)
        return (problem.width // shape[-1], shape[-1]) if is_matrix else shape[-1:]

    def show(self, script: Script) -> str:
        """Writes a script as Python that the student can paste."""
        libraries = (LIBRARIES[library].import_line for library in self.table.libraries)
        lines = list(libraries)
        for problem in problems(script):
            given = arguments(problem, self.table)
            lines += [*given.lines, self.table.call(problem.query)]
            if given.skipped_rows:
                lines[-1] += f"  # From row {given.skipped_rows} on, this is the logits' gradient."
        return "".join(f"{line}\n" for line in lines)

    def show_answer(self, problem: Problem, values: Sequence[float]) -> str:
        """Writes an answer as an array of the right shape."""
        shape = self.shape(problem)
        shape = (len(values) // shape[-1], shape[-1]) if shape[1:] else shape
        return Array(shape, values).text(self._spelled)

    def _shown(self, problem: Problem, response: Response, reply: Reply) -> str:
        if reply.values:
            return self.show_answer(problem, reply.values)
        if isinstance(value := response.value, Array):
            return value.text(self._spelled) if value.values and value.is_whole else value.kind
        return str(value or response.raised.partition(":")[0])

    def _spelled(self, value: float) -> str:
        return f"{value:z.{self.decimals}f}"

    def locate(self, complaint: str) -> Location | None:
        """Returns the student's line that an error message points at."""
        return self.caller.locate(complaint)

    def trace(self, script: Script) -> Location | None:
        """Returns the line that makes the first inf or nan."""
        return self.caller.trace(self.requests(script))


class _Words(Sequence[str]):
    """This is an answer's values as text. Each is spelled only when it is shown, as few are."""

    def __init__(self, values: Sequence[float], decimals: int) -> None:
        self._values, self._decimals = values, decimals

    def __len__(self) -> int:
        return len(self._values)

    def __getitem__(self, index: Any) -> Any:
        return f"{self._values[index]:z.{self._decimals}f}"


def _halved(problem: Problem, doubled: Sequence[float], reduction: str) -> Sequence[float]:
    """Works out the answer for one row from the answer for two copies of it."""
    if len(doubled) == problem.width and problem.query in LOSSES + GRADIENTS:
        return [value / (1 if reduction == "mean" else 2) for value in doubled]
    if len(doubled) != 2 * problem.width:
        return ()
    factor = 2 if reduction == "mean" and problem.query in GRADIENTS else 1
    return [value * factor for value in doubled[: problem.width]]
