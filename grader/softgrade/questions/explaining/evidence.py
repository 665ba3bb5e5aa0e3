"""Shows a failed case as Python that can be pasted, with the right answer beside the wrong one."""

import ast
import math
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from softgrade.base.location import at
from softgrade.base.result import Failure
from softgrade.base.text import listed, printable
from softgrade.calling.caller import Caller
from softgrade.calling.inside.libraries import LIBRARIES
from softgrade.calling.inside.values import Array, is_array, unpacked
from softgrade.questions.comparing.inside.answers import Leaf
from softgrade.questions.comparing.inside.rule import errors
from softgrade.questions.explaining.differences import first_difference
from softgrade.questions.judging.trials import KeyedQuestion, Trial
from softgrade.questions.key.inside.records import Case
from softgrade.questions.question import Question

_FEW_VALUES = 12  # Beyond these, the first wrong one is pointed out.
_LONGEST_EXAMPLE = 1500  # In characters of the key.


def script(question: Question, case: Case) -> str:
    """Returns Python that makes the case's inputs, and then the call."""
    if not question.call:
        return f"{case.test}\n"
    used = {question.array, *question.names.libraries}
    lines = [library.import_line for name, library in LIBRARIES.items() if name in used]
    for name, data in case.inputs.items():
        if name in question.sent and question.measure and len(str(data)) > _LONGEST_EXAMPLE:
            shape = f", with the shape {tuple(data['shape'])}" if is_array(data) else ""
            lines.append(f"{name} = ...  # The question's data{shape}.")
        elif name in question.sent:
            lines.append(f"{name} = {_literal(data, question.array)}")
    *steps, last = ast.parse(question.call).body
    call = question.call
    if case.test and isinstance(last, ast.Expr):
        call = "\n".join([*map(ast.unparse, steps), f"result = {ast.unparse(last)}"])
    return "\n".join([*lines, call, *filter(None, [case.test]), ""])


def _literal(data: Any, library: str) -> str:
    if not isinstance(data, dict):
        return repr(data) if not isinstance(data, float) else _number(data, "float64")
    if "literal" in data:
        return str(data["literal"])
    if "parts" in data:
        parts = [_literal(part, library) for part in data["parts"]]
        if "keys" in data:
            return f"{{{', '.join(f'{k!r}: {part}' for k, part in zip(data['keys'], parts))}}}"
        is_list = data["kind"] == "list"
        return (
            f"[{', '.join(parts)}]"
            if is_list
            else f"({', '.join(parts)}{',' if len(parts) == 1 else ''})"
        )
    dtype, array = data["dtype"], Array(tuple(data["shape"]), unpacked(data["data"]))
    text = array.text(lambda value: _number(value, dtype), most=len(array.values))
    module, maker = LIBRARIES[library].alias, LIBRARIES[library].constructor
    is_usual = dtype in ("int64", "bool", LIBRARIES[library].usual_float)
    return f"{module}.{maker}({text}{'' if is_usual else f', dtype={module}.{dtype}'})"


def _number(value: float, dtype: str) -> str:
    if "float" not in dtype:
        return repr(bool(value) if dtype == "bool" else int(value))
    if not math.isfinite(value):
        return f'float("{value}")'
    return repr(float(f"{value:.7g}") if dtype == "float32" else value)


def shown(leaf: Leaf, tolerance: float) -> str:
    """Writes an answer with the digits that count, and one more."""
    if isinstance(leaf, str) or not leaf.size:
        return leaf if isinstance(leaf, str) else f"an array of the shape {leaf.shape}"
    is_whole = (leaf == leaf.round()).all()
    decimals = 0 if is_whole else max(0, math.ceil(-math.log10(tolerance)))
    array = Array(leaf.shape, leaf.ravel().tolist())
    return array.text(lambda v: f"{v:z.{decimals}f}" if abs(v) < 1e15 else f"{v:.6g}")


def worked_example(question: Question, cases: Sequence[Case]) -> str:
    """Returns a small public case as Python, with its right answers as comments."""
    if question.hidden or not question.call:
        return ""

    def size(case: Case) -> tuple[bool, int, int]:
        length = len(str(case.inputs))
        # An axis of length 1 hides what is summed or broadcast along it.
        ones = sum(size == 1 for size in case.sizes.values())
        return length > _LONGEST_EXAMPLE, ones if length <= _LONGEST_EXAMPLE else 0, length

    case = min((case for case in cases if not (case.is_seeded or case.extreme)), key=size)
    right = case.answers[0]
    answers = [
        f"# {question.label_of(path)} {'may be' if case.draws else 'is'} {shown(leaf, tolerance)}"
        for (path, leaf), (tolerance, _) in zip(right.leaves.items(), right.standards)
        if question.is_compared and question.inputs  # With no input, the answer is the whole task.
    ]
    lines = [*script(question, case).splitlines(), *answers]
    return "\n".join(
        textwrap.shorten(line, 600, placeholder=" ...") if line[600:] else line for line in lines
    )


def describe(asked: KeyedQuestion, trial: Trial, caller: Caller, traces: bool = False) -> Failure:
    """Describes a failed trial. With `traces`, a further run finds the line that makes a nan."""
    question = asked.question
    reason, paths = trial.reason(question, caller), trial.wrong[:3] or list(trial.wanted)[:3]

    def lines(leaves: dict[str, Leaf]) -> str:
        names = {p: (f"{question.label_of(p)} = " if len(trial.wanted) > 1 else "") for p in paths}
        texts = {path: shown(leaves[path], trial.standards[path].tolerance) for path in paths}
        lead = "one draw: " if question.random else ""
        return "".join(f"{lead}{names[path]}{texts[path]}\n" for path in paths)

    # Beside a measure, the solution's answer would give the withheld labels away.
    shows_answers = question.is_compared and not trial.response.breach
    got = lines(trial.got) if trial.got else trial.response.raised.partition(":")[0]

    failure = Failure(
        str(reason.kind),
        printable(reason.message, 600).replace("\n", " "),
        script(question, trial.case),
        lines(trial.wanted) if shows_answers else "",
        printable(got, 21_000) if shows_answers else "",
        printable(trial.complaint, 4000),
    )
    location = reason.location or caller.locate(trial.complaint)
    if breach := trial.response.breach:
        location = caller.locate(f'  File "{breach.file}", line {breach.line}, in breach\n')
    elif traces and not location and has_nan(trial):
        location = caller.trace([asked.request_for(trial.case)])
    return at(failure, location)


def has_nan(trial: Trial) -> bool:
    """Returns whether a wrong array has a nan or an infinity in place of a number."""
    pairs = ((trial.got[path], trial.wanted[path]) for path in trial.wrong)
    return any(
        np.isfinite(got).sum() < got.size - np.isinf(wanted).sum()
        for got, wanted in pairs
        if not (isinstance(got, str) or isinstance(wanted, str))
    )


def remarks(question: Question, trial: Trial) -> Iterator[str]:
    """Says which answers are wrong and which right, and in a long one where it first goes wrong."""
    if (breach := trial.response.breach) and breach.code:
        yield printable(f"the line is: {breach.code}", 400)
    yield from (printable(f"where {line}", 600) for line in trial.response.assertion[1:])
    if question.measure and trial.assessment.measured is not None and not breach:
        yield f"the measure is {question.measure}, and points start at {question.goal[0]:g}"
    if not trial.wrong or breach or trial.case.draws:
        return
    if len(trial.got) > 1:
        right = [path for path in trial.got if path not in trial.wrong]
        yield "; ".join(
            f"{listed([question.label_of(path) for path in paths[:8]])} "
            f"{'are' if paths[1:] else 'is'} {verdict}"
            for paths, verdict in ((trial.wrong, "wrong"), (right, "right"))
            if paths
        )
    path = trial.wrong[0]
    got: Any = trial.got[path]
    wanted: Any = trial.wanted[path]
    tolerance, comparison = trial.standards[path]
    if difference := first_difference(got, wanted):
        yield printable(f"the first difference in {question.label_of(path)}: {difference}", 400)
    elif np.shape(got) == np.shape(wanted) and np.size(wanted) > _FEW_VALUES:
        places = np.argwhere(errors(got, wanted, comparison) > tolerance)
        had, needed = (shown(array[tuple(places[0])], tolerance) for array in (got, wanted))
        yield (
            f"{len(places):,} of {wanted.size:,} values of {question.label_of(path)} "
            f"are wrong; at {places[0].tolist()} there is {had}, where {needed} is needed"
        )
