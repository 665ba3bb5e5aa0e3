"""Asking functions: calls go in, and arrays or exceptions come back as plain data."""

import json
import math
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from softgrade.base.limits import Run
from softgrade.calling.locations import location_in
from softgrade.running.program import Input, Runner
from softgrade.softmax.asking.arguments import arguments, doubling
from softgrade.softmax.asking.asker import (
    Asker,
    Kind,
    Location,
    Reason,
    Reply,
    Transcript,
    ending_of,
)
from softgrade.softmax.asking.lines import traced
from softgrade.softmax.asking.table import Table, names_in
from softgrade_reference.protocol import GRADIENTS, LOSSES, Problem, Script, problems

Data = dict[str, Any]

_IMPORTS = {"numpy": "import numpy as np", "torch": "import torch"}
_MOST_CHARACTERS = 300_000  # Of one reply. It has at most 10,000 values.
_UNWRITTEN = re.compile(r"NotImplementedError|(?i:\w+: (todo|not (yet )?implemented))")
_OTHER_PARAMETERS = re.compile(
    r"TypeError: .*(argument|not callable)|AttributeError: .* has no attr"
)
_OTHER_RESULTS = re.compile(r"subscriptable|unpack|invalid index|IndexError|KeyError")


class Answer(NamedTuple):
    """One reply of the runner's. Student's code may have forged it, so its types are checked."""

    shape: tuple[int, ...] = ()
    size: int = -1
    values: Sequence[float] = ()
    doubled: Sequence[float] = ()  # The values for two copies of a lone row that failed.
    changed: Sequence[str] = ()
    returned: str = ""  # What came in place of numbers.
    raised: str = ""
    traceback: str = ""
    is_in_call: bool = False
    missing: str = ""


def answers_in(run: Run) -> Iterator[Answer]:
    kinds: dict[str, Callable[[Any], Any]] = {
        "shape": int,
        "values": float,
        "doubled": float,
        "changed": str,
    }
    with suppress(ValueError, TypeError, AttributeError, OverflowError, RecursionError, KeyError):
        for line in re.finditer(r"(.*)\n|.+", run.stdout):
            fields = json.loads(line[1][:_MOST_CHARACTERS]).items()
            usual = Answer._field_defaults
            typed: Data = {
                k: tuple(map(kinds[k], v)) if k in kinds else type(usual[k])(v) for k, v in fields
            }
            yield Answer(**typed)


def request(problem: Problem, table: Table) -> Data:
    lines, skipped_rows = arguments(problem, table)
    call, batch = table.call(problem.query), problem.batch
    asked: Data = {"setup": "\n".join(lines), "call": call, "size": problem.width}
    if skipped_rows:
        asked["skipped"] = skipped_rows * len(problem.logits)
    if batch and batch.is_watched:
        asked["watched"] = names_in(call).supplied
    if table.layout == "rows" and not _tests_the_shape(problem):
        asked["doubling"] = doubling(problem, table)
    return asked


def _tests_the_shape(problem: Problem) -> bool:
    """That a function cannot take a lone row is charged to its batch check, and to no other."""
    batch = problem.batch
    is_plain = bool(batch and not (batch.linear or batch.is_integer or batch.is_watched))
    return is_plain or len(problem.rows) > 1


def as_input(requests: Sequence[Data]) -> Input:
    return Input("".join(f"{json.dumps(each)}\n" for each in requests))


class FunctionAsker(Asker):
    subject = "the function"

    def __init__(
        self,
        runner: Runner,
        table: Table,
        decimals: int,
        files: Sequence[str] = (),
        hint: Callable[[str], str] = lambda name: "",
    ) -> None:
        self.runner, self.table, self.decimals, self.files = runner, table, decimals, files
        self._hint = hint

    def ask(self, scripts: Sequence[Script]) -> list[Transcript]:
        def read(index: int, run: Run) -> Transcript:
            asked = list(problems(scripts[index]))
            return self.transcript(asked, [a for _, a in zip(asked, answers_in(run))], run)

        return self.runner.run_all(list(map(self._input, scripts)), read)

    def _input(self, script: Script) -> Input:
        return as_input([request(problem, self.table) for problem in problems(script)])

    def transcript(
        self, asked: Sequence[Problem], answers: Sequence[Answer], run: Run
    ) -> Transcript:
        replies = list(map(self.reply, asked, answers))
        printed = "".join(f"{self._shown(*each)}\n" for each in zip(asked, answers, replies))
        failures = (a.traceback for a, reply in zip(answers, replies) if not reply.values)
        complaint = "".join(list(dict.fromkeys(filter(None, failures)))[:3])
        if len(replies) == len(asked):
            return Transcript(replies, printed=printed, complaint=complaint)
        ending = ending_of(run, self.runner.limits) or "ended Python"
        reason = Reason(run.limit or Kind.CRASH, f"{self._name(asked[len(replies)])} {ending}")
        own = re.sub(r'(?m)^  File "(/|<|\w:).*\n|^Extension modules.*|^Fatal.*\n+', "", run.stderr)
        replies.append(Reply(reason=reason))
        return Transcript(replies, False, ending, run.limit, printed, complaint + own)

    def reply(self, problem: Problem, answer: Answer) -> Reply:
        name, wanted = self._name(problem), self.shape(problem)
        values = answer.values
        is_lenient = not (wanted and _tests_the_shape(problem))
        if len(values) != problem.width or not (is_lenient or answer.shape == wanted):
            values = _halved(problem, answer.doubled, self.table.reduction)
        if answer.changed:
            message = f"{name} changed its argument {answer.changed[0]}"
            return Reply(reason=Reason(Kind.CHANGED_INPUT, message, "mutates-input"))
        if len(values) == problem.width:
            return Reply(values, words=_Words(values, self.decimals))
        if answer.raised:
            return Reply(reason=self._reason(name, answer))
        if answer.returned:
            clue = "unimplemented" if answer.returned == "None" else ""
            return Reply(reason=Reason(Kind.NOT_NUMBERS, f"{name} gave {answer.returned}", clue))
        message = f"{name} gave {_kind_of(answer.shape)}, where {_kind_of(wanted)} is needed"
        return Reply(None, Reason(Kind.WRONG_SHAPE, message), answer.shape, answer.values)

    def _reason(self, name: str, answer: Answer) -> Reason:
        said = answer.raised.partition("\n")[0]
        if answer.missing:
            message = f"there is no {answer.missing}{self._hint(answer.missing)}"
            return Reason(Kind.MISSING_FUNCTION, message, "missing-function")
        if _UNWRITTEN.match(said) or (answer.is_in_call and "NoneType" in said):
            return Reason(Kind.CRASH, f"{name} raised {said}", "unimplemented")
        if answer.is_in_call and _OTHER_PARAMETERS.match(said):
            return Reason(Kind.MISSING_FUNCTION, f"{name} cannot be called so", "missing-function")
        if answer.is_in_call and _OTHER_RESULTS.search(said):
            return Reason(
                Kind.WRONG_SHAPE, f"{name} lacks a result that is asked for", "wrong-shape"
            )
        return Reason(Kind.CRASH, f"{name} raised {said}")

    def _name(self, problem: Problem) -> str:
        call = self.table.call(problem.query)
        return call if "\n" not in call else f"the call for {problem.query.lower()}"

    def shape(self, problem: Problem) -> tuple[int, ...]:
        """Of the whole answer, with the rows that are not judged."""
        shape, batch = problem.shape, problem.batch
        if problem.query in LOSSES:
            return shape if problem.width > 1 else ()
        is_embedded = problem.query in GRADIENTS and not (batch and batch.linear)
        if is_embedded and "weights" in names_in(self.table.call(problem.query)).supplied:
            return arguments(problem, self.table).skipped_rows + len(problem.rows), shape[-1]
        is_matrix = self.table.layout == "rows" or (problem.query in GRADIENTS and not is_embedded)
        return (problem.width // shape[-1], shape[-1]) if is_matrix else shape[-1:]

    def show(self, script: Script) -> str:
        libraries = (_IMPORTS[each] for each in self.table.libraries)
        lines = list(libraries)
        for problem in problems(script):
            own, skipped = arguments(problem, self.table)
            lines += [*own, self.table.call(problem.query)]
            lines[-1] += f"  # From row {skipped} on, this is the logits' gradient." * bool(skipped)
        return "".join(f"{line}\n" for line in lines)

    def show_answer(self, problem: Problem, values: Sequence[float]) -> str:
        shape = self.shape(problem)
        return self._nested(values, (len(values) // shape[-1], shape[-1]) if shape[1:] else shape)

    def _shown(self, problem: Problem, answer: Answer, reply: Reply) -> str:
        if reply.values:
            return self.show_answer(problem, reply.values)
        if answer.values and len(answer.values) == math.prod(answer.shape):
            return self._nested(answer.values, answer.shape)
        if answer.size < 0:
            return answer.returned or answer.raised.partition(":")[0]
        return _kind_of(answer.shape)

    def _nested(self, values: Sequence[float], shape: tuple[int, ...]) -> str:
        if len(shape) < 2:
            words = ", ".join(f"{value:z.{self.decimals}f}" for value in values[:_MOST_SHOWN])
            return f"[{words}{', ...' * (len(values) > _MOST_SHOWN)}]" if shape else words
        size = len(values) // shape[0]
        rows = (self._nested(values[i : i + size], shape[1:]) for i in range(0, len(values), size))
        return f"[{', '.join(rows)}]"

    def locate(self, complaint: str) -> Location | None:
        return location_in(complaint, self.files)

    def trace(self, script: Script) -> Location | None:
        return traced(self.runner, self._input(script).text, self.files)


_MOST_SHOWN = 50


class _Words(Sequence[str]):
    """Spelled only when they are shown, as few are."""

    def __init__(self, values: Sequence[float], decimals: int) -> None:
        self._values, self._decimals = values, decimals

    def __len__(self) -> int:
        return len(self._values)

    def __getitem__(self, index: Any) -> Any:
        return f"{self._values[index]:z.{self._decimals}f}"


def _halved(problem: Problem, doubled: Sequence[float], reduction: str) -> Sequence[float]:
    """The answer for one row, from the answer for two copies of it."""
    if len(doubled) == problem.width and problem.query in LOSSES + GRADIENTS:
        return [value / (1 if reduction == "mean" else 2) for value in doubled]
    if len(doubled) != 2 * problem.width:
        return ()
    factor = 2 if reduction == "mean" and problem.query in GRADIENTS else 1
    return [value * factor for value in doubled[: problem.width]]


def _kind_of(shape: tuple[int, ...]) -> str:
    return f"the shape {shape}" if shape else "one number"
