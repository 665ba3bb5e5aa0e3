"""Writes a problem as Python. The same lines are run and shown: the evidence is what happened."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from softgrade.softmax_judge.asking.table import Table, names_in
from softgrade_reference.protocol import GRADIENTS, MULTILABEL, Problem
from softgrade_reference.solution import sigmoid, softmax

# With more classes, an identity of weights would make a sound loop over them take seconds.
_MOST_EMBEDDED = 40
_SAFE_WEIGHT = 1e15  # Its square is finite in float32 too.
_PER_ROW = ("inputs", "logits", "probs", "labels", "onehot", "targets")


class Arguments(NamedTuple):
    """The arguments are the lines of Python that set up a call's inputs."""

    lines: list[str]
    skipped_rows: int = 0  # Of the weights' gradient, above the logits' own.


def arguments(problem: Problem, table: Table) -> Arguments:
    """Writes a problem's inputs in the form that the table asks for."""
    rows, batch = problem.rows, problem.batch
    names = names_in(table.call(problem.query)).supplied
    logits: Sequence[Sequence[float]] = [row.logits for row in rows]
    classes, is_multilabel = range(len(problem.logits)), problem.query in MULTILABEL
    values: dict[str, Any] = {"logits": logits, "labels": [row.label for row in rows], "reg": 0.0}
    if "onehot" in names or "targets" in names:
        truths = [row.targets or [float(c == row.label) for c in classes] for row in rows]
        values |= {"onehot": truths, "targets": truths}
    if "probs" in names:
        values["probs"] = list(map(sigmoid if is_multilabel else softmax, logits))
    skipped = 0
    if batch and batch.linear:
        values |= batch.linear._asdict()
    elif "weights" in names:
        values["inputs"], values["weights"], skipped = _classifier(logits)
    is_integer = {"labels": True, "logits": bool(batch and batch.is_integer)}

    def literal(name: str) -> str:
        value = values[name][0] if table.layout == "vector" and name in _PER_ROW else values[name]
        return repr(value) if name == "reg" else _array(value, table, is_integer.get(name, False))

    lines = [f"{name} = {literal(name)}" for name in names]
    return Arguments(lines, skipped if problem.query in GRADIENTS else 0)


def doubling(problem: Problem, table: Table) -> str:
    """Lines that give a lone row a twin."""
    names = (name for name in names_in(table.call(problem.query)).supplied if name in _PER_ROW)
    twice = "{0} + __import__('copy').deepcopy({0})" if table.array == "list" else "{0}[[0, 0]]"
    return "\n".join(f"{name} = {twice.format(name)}" for name in names)


def _classifier(logits: Sequence[Sequence[float]]) -> tuple[Any, Any, int]:
    """Inputs and weights whose product is exactly `logits`, and where their gradient starts."""
    count, classes = len(logits), len(logits[0])
    if classes > _MOST_EMBEDDED and max(abs(z) for row in logits for z in row) < _SAFE_WEIGHT:
        return _identity(count, count), logits, 0
    # Huge logits cannot be the weights: 0 * sum(W * W) would be nan in sound code.
    inputs = [[*row, *unit_row] for row, unit_row in zip(logits, _identity(count, count))]
    return inputs, _identity(classes + count, classes), classes


def _identity(rows: int, columns: int) -> list[list[float]]:
    return [[float(row == column) for column in range(columns)] for row in range(rows)]


def _array(value: Any, table: Table, is_integer: bool) -> str:
    def text(value: Any) -> str:
        if not isinstance(value, list | tuple):
            return repr(int(value) if is_integer else float(value))
        if is_integer or isinstance(value[0], list | tuple):
            return f"[{', '.join(map(text, value))}]"
        return repr(list(map(float, value)))

    if table.array == "torch":
        is_usual = is_integer or table.dtype == "float32"
        return f"torch.tensor({text(value)}{'' if is_usual else ', dtype=torch.float64'})"
    if table.array == "list" or isinstance(value, int):
        return text(value)
    is_usual = is_integer or table.dtype == "float64"
    return f"np.array({text(value)}{'' if is_usual else ', dtype=np.float32'})"
