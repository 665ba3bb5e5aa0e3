"""Defines the commands of the exercise, and the scripts that are made of them."""

import math
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

DEFAULT_DECIMALS = 4
MAX_LOGITS = 1000


class Command(StrEnum):
    """Each member is a command that a script can have: a setter or a query."""

    LOGITS = "LOGITS"
    LABEL = "LABEL"
    TARGETS = "TARGETS"
    PROBS = "PROBS"
    LOSS = "LOSS"
    GRAD = "GRAD"
    LOGPROBS = "LOGPROBS"
    SIGMOID = "SIGMOID"
    BCE = "BCE"
    BCEGRAD = "BCEGRAD"


LOGITS, LABEL, TARGETS, PROBS, LOSS, GRAD, LOGPROBS, SIGMOID, BCE, BCEGRAD = Command

# Each query, with the setters that must come before it.
NEEDS: dict[Command, tuple[Command, ...]] = {
    PROBS: (LOGITS,),
    LOSS: (LOGITS, LABEL),
    GRAD: (LOGITS, LABEL),
    LOGPROBS: (LOGITS,),
    SIGMOID: (LOGITS,),
    BCE: (LOGITS, TARGETS),
    BCEGRAD: (LOGITS, TARGETS),
}
CORE_QUERIES = (PROBS, LOSS, GRAD)
LOSSES, GRADIENTS = (LOSS, BCE), (GRAD, BCEGRAD)
SOFTMAXES, MULTILABEL = (*CORE_QUERIES, LOGPROBS), (SIGMOID, BCE, BCEGRAD)
EXTRAS: dict[str, tuple[Command, ...]] = {
    "log-softmax": (LOGPROBS,),
    "multilabel": (SIGMOID, BCE, BCEGRAD),
    "precision": (),
}


def queries_with(extras: Iterable[str]) -> tuple[Command, ...]:
    """Returns the core queries, and those of the extras."""
    return CORE_QUERIES + tuple(query for extra in extras for query in EXTRAS[extra])


Matrix = tuple[tuple[float, ...], ...]


class Linear(NamedTuple):
    """This classifier has the logits `inputs @ weights`, and the penalty k·reg·Σ weights²."""

    inputs: Matrix
    weights: Matrix
    reg: float = 0.0
    k: float = 1.0


class Batch(NamedTuple):
    """Rows that a function is given at once. Programs are never asked about one."""

    rows: tuple["Problem", ...]
    reduction: str = "mean"
    linear: Linear | None = None
    is_integer: bool = False  # The logits come as integers.
    is_watched: bool = False  # The arguments must be left as they were.


class Line(NamedTuple):
    """A line is one command. `words` keeps the values' spelling, which a program has to parse."""

    command: Command
    words: str = ""
    values: tuple[float, ...] = ()
    batch: Batch | None = None  # A query with one needs no setters.

    def __str__(self) -> str:
        return f"{self.command} {self.words}".rstrip()


Script = tuple[Line, ...]


def spell(value: float) -> str:
    """Returns the shortest token that parses back to `value`."""
    return repr(value).removesuffix(".0").replace("e+", "e")


def line(command: Command, values: str | Iterable[float] = "") -> Line:
    """Makes a line of a script from a command and its values."""
    words = values if isinstance(values, str) else " ".join(map(spell, values))
    return Line(command, words, tuple(map(float, words.split())))


def script(source: str) -> Script:
    """Reads a script of ours that is written on one line, as in `LOGITS 0 1; PROBS`."""
    commands = (part.strip().partition(" ") for part in source.split(";"))
    return tuple(line(Command(name), words) for name, _, words in commands)


def ask(query: Command, logits: Line, label: int = 0) -> Script:
    """Returns the shortest script that asks `query`.

    The label's class is the one target, if needed.
    """
    one_hot = (int(index == label) for index in range(len(logits.values)))
    if LABEL in NEEDS[query]:
        return logits, line(LABEL, [label]), Line(query)
    if TARGETS in NEEDS[query]:
        return logits, line(TARGETS, one_hot), Line(query)
    return logits, Line(query)


def as_text(lines: Script) -> str:
    """Writes a script as a program is sent it."""
    return "".join(f"{line}\n" for line in lines)


class Problem(NamedTuple):
    """A problem is a query, and the state in which it is asked."""

    query: Command
    logits: tuple[float, ...]
    label: int = 0
    targets: tuple[float, ...] = ()
    batch: Batch | None = None  # Then the fields above are those of its first row.

    @property
    def rows(self) -> tuple["Problem", ...]:
        """Returns the rows of the batch, or the problem itself if it has none."""
        return self.batch.rows if self.batch else (self,)

    @property
    def shape(self) -> tuple[int, ...]:
        """Returns the shape of the answer."""
        batch, classes = self.batch, len(self.logits)
        if self.query in LOSSES:
            return (len(batch.rows),) if batch and batch.reduction == "none" else ()
        if batch and batch.linear and self.query in GRADIENTS:
            return len(batch.linear.weights), classes
        return (len(batch.rows), classes) if batch else (classes,)

    @property
    def width(self) -> int:
        """Returns how many values the answer has."""
        return math.prod(self.shape)


def script_of(problem: Problem) -> Script:
    """Returns the shortest script that asks a problem."""
    if problem.batch:
        return (Line(problem.query, batch=problem.batch),)
    given = {LOGITS: problem.logits, LABEL: (problem.label,), TARGETS: problem.targets}
    return *(line(setter, given[setter]) for setter in NEEDS[problem.query]), Line(problem.query)


def parts(lines: Iterable[Line]) -> Iterator[Script]:
    """Yields each query as a script of its own: the setters it needs, then the query."""
    latest: dict[Command, Line] = {}
    for step in lines:
        if step.batch:
            yield (step,)
        elif step.command in NEEDS:
            yield *(latest[setter] for setter in NEEDS[step.command]), step
        else:
            latest[step.command] = step


def problems(lines: Iterable[Line]) -> Iterator[Problem]:
    """Yields the problem that each query of a script poses."""
    for part in parts(lines):
        if batch := part[-1].batch:
            yield batch.rows[0]._replace(batch=batch)
            continue
        given = {line.command: line.values for line in part}
        (label,) = given.get(LABEL, (0,))
        yield Problem(part[-1].command, given[LOGITS], int(label), given.get(TARGETS, ()))


def join(scripts: Iterable[Script]) -> Script:
    """Joins valid scripts into one, with the filler that keeps it valid across the seams.

    A label has to fit the logits after every line, and targets at every query.
    """
    joined: list[Line] = []
    size = label = target_count = 0
    for step in (line for lines in scripts for line in lines):
        if step.command is LOGITS:
            size = len(step.values)
            if label >= size:
                label = 0
                joined.append(line(LABEL, [0]))
        elif step.command is LABEL:
            label = int(step.values[0])
            if 0 < size <= label:
                size = label + 1
                joined.append(line(LOGITS, [0] * size))
        elif step.command is TARGETS:
            target_count = len(step.values)
        elif target_count not in (0, size) and not step.batch:
            target_count = size
            joined.append(line(TARGETS, [0] * size))
        joined.append(step)
    return tuple(joined)


def format_answer(values: Sequence[float], decimals: int) -> str:
    """Writes an answer as a program should print it."""
    return " ".join(f"{value:z.{decimals}f}" for value in values)
