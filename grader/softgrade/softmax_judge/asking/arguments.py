"""Turns a problem into a call's arguments, which are sent as data and shown as Python."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from softgrade.calling.inside.values import as_array, packed
from softgrade.softmax_judge.asking.table import Table, names_in
from softgrade_reference.protocol import GRADIENTS, MULTILABEL, Problem
from softgrade_reference.solution import sigmoid, softmax

# With more classes, an identity of weights would make a sound loop over them take seconds.
_MOST_EMBEDDED = 40
_SAFE_WEIGHT = 1e15  # Its square is finite in float32 too.
_PER_ROW = ("inputs", "logits", "probs", "labels", "onehot", "targets")


class Arguments(NamedTuple):
    """The arguments are a call's inputs, each as nested lists or as one number."""

    values: dict[str, Any]
    whole: set[str]  # Those that hold integers.
    table: Table
    skipped_rows: int = 0  # Of the weights' gradient, above the logits' own.

    @property
    def lines(self) -> list[str]:
        """Returns the Python that makes them."""
        return list(map(self._line, self.values))

    @property
    def request(self) -> dict[str, Any]:
        """Returns the same as a request has them. Arrays go as bytes, which need no compiling."""
        is_typed = self.table.array != "list"
        arrays = [n for n, value in self.values.items() if is_typed and isinstance(value, Sequence)]
        return {
            "setup": "\n".join(self._line(name) for name in self.values if name not in arrays),
            "inputs": {name: self._encoded(name) for name in arrays},
            "array": self.table.array,
        }

    def _line(self, name: str) -> str:
        value = self.values[name]
        text = repr(value) if name == "reg" else _array(value, self.table, name in self.whole)
        return f"{name} = {text}"

    def _encoded(self, name: str) -> dict[str, Any]:
        shape, values = as_array(self.values[name])
        dtype = "int64" if name in self.whole else self.table.dtype
        return {"shape": shape, "data": packed(values), "dtype": dtype}


def arguments(problem: Problem, table: Table) -> Arguments:
    """Returns a problem's inputs in the form that the table asks for."""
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
    whole = {"labels", "logits"} if batch and batch.is_integer else {"labels"}
    is_one_row = table.layout == "vector"
    given = {n: values[n][0] if is_one_row and n in _PER_ROW else values[n] for n in names}
    return Arguments(given, whole, table, skipped if problem.query in GRADIENTS else 0)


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
