"""Shows a failed case as Python that can be pasted, with the right answer beside the wrong one."""

import math
from collections.abc import Iterator
from typing import Any

from softgrade.base.location import at
from softgrade.base.result import Failure
from softgrade.base.text import listed, printable
from softgrade.calling.caller import Caller
from softgrade.calling.calls import IMPORTS
from softgrade.calling.inside.values import Array, unpacked
from softgrade.questions.inside.rule import Leaf, is_finite, is_shaped_alike
from softgrade.questions.key import Case
from softgrade.questions.question import Question
from softgrade.questions.trials import Trial, label_of, request

_FEW_VALUES = 12  # Beyond these, the first wrong one is pointed out.


def script(question: Question, case: Case) -> str:
    used = {question.array, *question.names.libraries}
    lines = [text for library, text in IMPORTS.items() if library in used]
    for name in (
        name for name in case.inputs if name in (*question.names.supplied, *question.answers)
    ):
        lines.append(f"{name} = {_literal(case.inputs[name], question.array)}")
    return "\n".join([*lines, question.call, ""])


def _literal(data: Any, library: str) -> str:
    if not isinstance(data, dict):
        return repr(data) if not isinstance(data, float) else _number(data, "float64")
    if "parts" in data:
        parts = [_literal(each, library) for each in data["parts"]]
        if "keys" in data:
            return f"{{{', '.join(f'{k!r}: {part}' for k, part in zip(data['keys'], parts))}}}"
        is_list = data["kind"] == "list"
        return (
            f"[{', '.join(parts)}]" if is_list else f"({', '.join(parts)}{',' * (len(parts) == 1)})"
        )
    dtype, array = data["dtype"], Array(tuple(data["shape"]), unpacked(data["data"]))
    text = array.text(lambda value: _number(value, dtype), most=len(array.values))
    module, maker = ("torch", "tensor") if library == "torch" else ("np", "array")
    is_usual = dtype in ("int64", "bool", "float32" if library == "torch" else "float64")
    return f"{module}.{maker}({text}{'' if is_usual else f', dtype={module}.{dtype}'})"


def _number(value: float, dtype: str) -> str:
    if "float" not in dtype:
        return repr(bool(value) if dtype == "bool" else int(value))
    if not math.isfinite(value):
        return f'float("{value}")'
    return repr(float(f"{value:.7g}") if dtype == "float32" else value)


def shown(leaf: Leaf, tolerance: float) -> str:
    """Writes an answer with the digits that count, and one more."""
    if isinstance(leaf, str) or not (leaf.is_whole and leaf.values):
        return leaf if isinstance(leaf, str) else f"an array of {leaf.kind}"
    decimals = max(0, math.ceil(-math.log10(tolerance)))
    return leaf.text(lambda v: f"{v:z.{decimals}f}" if abs(v) < 1e15 else f"{v:.6g}")


def describe(question: Question, trial: Trial, caller: Caller, traces: bool = False) -> Failure:
    """With `traces`, a further run looks for the line that makes a nan."""
    reason, case = trial.reason(question, caller), trial.case
    paths = trial.wrong[:3] or list(case.wanted)[:3]

    def lines(leaves: dict[str, Leaf]) -> str:
        names = {p: f"{label_of(question, p)} = " * (len(case.wanted) > 1) for p in paths}
        return "".join(f"{names[p]}{shown(leaves[p], trial.tolerances[p])}\n" for p in paths)

    failure = Failure(
        str(reason.kind),
        printable(reason.message, 600).replace("\n", " "),
        script(question, case),
        lines(case.wanted),
        printable(
            lines(trial.got) if trial.got else trial.response.raised.partition(":")[0], 21_000
        ),
        printable(trial.complaint, 4000),
    )
    location = reason.location or caller.locate(trial.complaint)
    if traces and not location and has_nan(trial):
        location = caller.trace([request(question, case)])
    return at(failure, location)


def has_nan(trial: Trial) -> bool:
    return any(isinstance(got, Array) and not is_finite(got.values) for got in trial.got.values())


def remarks(question: Question, trial: Trial) -> Iterator[str]:
    """Says which answers are wrong and which right, and in a long one where it first goes wrong."""
    if not trial.wrong:
        return
    if len(trial.got) > 1:
        right = [path for path in trial.got if path not in trial.wrong]
        yield "; ".join(
            f"{listed([label_of(question, path) for path in paths[:8]])} "
            f"{'are' if paths[1:] else 'is'} {verdict}"
            for paths, verdict in ((trial.wrong, "wrong"), (right, "right"))
            if paths
        )
    path = trial.wrong[0]
    got, wanted, most = trial.got[path], trial.case.wanted[path], trial.tolerances[path]
    if isinstance(got, Array) and isinstance(wanted, Array) and is_shaped_alike(got, wanted):
        pairs = enumerate(zip(got.values, wanted.values))
        wrong = [(place, pair) for place, pair in pairs if not abs(pair[0] - pair[1]) <= most]
        if len(wanted.values) > _FEW_VALUES:
            (place, pair), shape = wrong[0], wanted.shape
            index = [
                place // math.prod(shape[axis + 1 :]) % size for axis, size in enumerate(shape)
            ]
            had, needed = (shown(Array((), [value]), most) for value in pair)
            yield (
                f"{len(wrong):,} of {len(wanted.values):,} values of {label_of(question, path)} "
                f"are wrong; at {index} there is {had}, where {needed} is needed"
            )
