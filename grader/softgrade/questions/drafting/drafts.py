"""Has a question drafted for each function that students write, or says why there is none."""

import builtins
import re
import textwrap
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from softgrade.base.errors import GraderError
from softgrade.base.location import Location
from softgrade.base.progress import progress
from softgrade.base.text import count, printable
from softgrade.calling.caller import Caller
from softgrade.questions.drafting.inside.examples import Error
from softgrade.questions.drafting.inside.observed import TRAINS, Function
from softgrade.questions.drafting.survey import Survey, module_of
from softgrade.questions.question import MAX_QUESTIONS, Question, read_questions
from softgrade.submission.files import is_notebook

_TOOL = "questions.drafting.inside.tool"
_AT_ONCE = 8  # Each batch holds all the recorded calls.
Say = Callable[[str], None]  # Told how the work is going.


@dataclass
class Draft:
    """A draft is what came of one function. It is ready if it has a question and no doubts."""

    function: Function
    question: Question | None = None
    doubts: list[str] = field(default_factory=list)
    reason: str = ""  # For which there is no question.

    def give_up(self, reason: str) -> None:
        """Takes the question away. A traceback is cut from the reason, since it quotes code."""
        lines = reason.strip().splitlines()
        last_frame = max(
            (n for n, line in enumerate(lines) if line.startswith("  File")), default=0
        )
        error = [line for line in lines[last_frame + 1 :] if not line.startswith(" ")][:1]
        self.question = None
        self.reason = printable(" ".join([lines[0], *error]), 600)

    @property
    def id(self) -> str:
        """Returns the name that its question has, or would have."""
        return self.question.id if self.question else _id_of(self.function)

    def as_comment(self) -> str:
        """Returns an example call to complete, for a function that has no question."""
        function = self.function
        names = [parameter.name for parameter in function.parameters if not parameter.default]
        callee = (
            f"{function.owner}(...).{function.name}" if function.has_instance else function.title
        )
        call = f"{callee.replace('(...).__init__', '')}({', '.join(names)})"
        lines = textwrap.wrap(f"{function.title} is not drafted: {self.reason}", 98)
        if function.trains and self.reason == TRAINS:
            return _measured_question([*lines, f"[questions.{self.id}]"], f"model = {call}")
        lines.append("Complete this in one of your notebooks or scripts, and run init again:")
        lines += [*(f"    {name} = ..." for name in names), f"    {call}"]
        return "".join(f"# {line}\n" for line in lines)


def training_cell_as_comment(cell: Location, number: int) -> str:
    """Returns a question to fill in, for a cell or a script in which students train a model."""
    reason = f"Not drafted: {printable(cell.source)} trains a model, which is graded by a measure"
    training = "model = ...  # What the student's training leaves, by the name that the task gives."
    return _measured_question([reason, f"[questions.training_{number}]"], training)


def _measured_question(head: Sequence[str], training: str) -> str:
    lines = [
        *head,
        f'call = """\n{training}\nguesses = model.predict(x_test)\n"""',
        'answers = ["guesses"]',
        "inputs.x_test = \"np.load('data.npz')['x_test']\"",
        "inputs.y_test = \"np.load('data.npz')['y_test']\"",
        'measure = "np.mean(guesses == y_test)"',
        "goal = [0.5, 0.9]",
        "cpu_seconds = 60",
    ]
    return "".join(f"# {line}\n" for line in "\n".join(lines).split("\n"))


class _Call(NamedTuple):
    """This is an observed call, as the grader knows it."""

    serial: int
    place: int  # Of its function, in the survey.
    is_direct: bool
    error: str
    pickled: str


class _Log(NamedTuple):
    """A log is what came of one file of examples."""

    calls: list[_Call]
    errors: list[Error]
    attributes: set[str]  # As a `Vocabulary` has them.


def drafts(caller: Caller, survey: Survey, graded: Collection[str], say: Say) -> list[Draft]:
    """Returns a draft for each task that is not `graded` already."""
    logs = _watched(caller, survey, say)
    tasks = dict(_tasks(survey, logs))
    tasks = {p: d for p, d in tasks.items() if d.function.title not in graded}
    open_tasks = [place for place, draft in tasks.items() if not draft.reason]
    words, attributes, updated = survey.vocabulary
    attributes = attributes.union(*(log.attributes for log in logs.values()))
    vocabulary = [sorted(words), sorted(attributes), sorted(updated)]
    job = {"functions": survey.functions, "vocabulary": vocabulary, "seconds": 2}

    def batch(place: int) -> list[Any]:
        lines = [(one.source, one.lines[0]) for one in survey.work_of(survey.functions[place])]
        calls = ([call.pickled for call in log.calls] for log in logs.values() if _has(log, place))
        return [job | {"place": place, "lines": lines}, *calls]

    with progress("Drafting", len(open_tasks)) as advance:
        outcomes = [
            outcome
            for start in range(0, len(open_tasks), _AT_ONCE)
            for outcome in caller.use_tool(
                _TOOL,
                list(map(batch, open_tasks[start : start + _AT_ONCE])),
                lambda *_: advance(),
                forgives=True,
            )
        ]
    found, taken = [], set(graded)
    for place, (replies, ending) in zip(open_tasks, outcomes):
        reply, function = (replies and replies[0]) or {}, survey.functions[place]
        if "questions" not in reply:
            failure = reply.get("reason") or reply.get("fault")
            found.append(tasks[place])
            found[-1].give_up(_reason(place, failure or "", ending, survey, logs))
        for drafted in reply.get("questions", ()):
            found.append(
                draft := Draft(
                    function, doubts=[*tasks[place].doubts, *map(printable, drafted["doubts"])]
                )
            )
            try:
                if sum(bool(other.question) for other in found) == MAX_QUESTIONS:
                    raise GraderError(f"there may be only {MAX_QUESTIONS} questions")
                draft.question = _question(function, drafted, survey, taken)
            except GraderError as error:
                draft.give_up(str(error))
    return found


def _watched(caller: Caller, survey: Survey, say: Say) -> dict[str, _Log]:
    files, job = survey.examples, {"functions": survey.functions, "secret": survey.secret_lines}
    batches = [[job | {"example": file, "is_pytest": survey.is_pytest(file)}] for file in files]
    logs = {}
    if files:
        say(f"Running the examples in {count(len(files), 'file')}")

    def note(index: int, replies: list[Any], ending: str) -> None:
        calls = {r["call"][0]: _Call(*r["call"]) for r in replies if r and "call" in r}
        errors = next(
            ([*map(Error._make, r["errors"])] for r in replies if r and "errors" in r), None
        )
        used = {name for reply in replies if reply for name in reply.get("attributes", ())}
        stopped = [Error(f"a run that {ending or 'ended Python'}", "")] if errors is None else []
        log = logs[files[index]] = _Log(sorted(calls.values()), errors or stopped, used)
        first = (
            f"; the first error is {printable(log.errors[0].message, 300)}" if log.errors else ""
        )
        say(f"  {files[index]}: {count(len(log.calls), 'call')} seen{first}")

    caller.use_tool(_TOOL, batches, note, forgives=True)
    return {file: logs[file] for file in files}


def _has(log: _Log, place: int) -> bool:
    return any(call.place == place for call in log.calls)


def _tasks(survey: Survey, logs: Mapping[str, _Log]) -> Iterator[tuple[int, Draft]]:
    """Yields a blank draft for each function that students write, by its place in the survey."""
    called = {call.place for log in logs.values() for call in log.calls if call.is_direct}
    for place, function in enumerate(survey.functions):
        if function.is_task:
            draft = Draft(function)
            if survey.may_be_a_helper(function) and place not in called:
                draft.doubts.append(
                    "no example calls it, so it may be a helper of yours. With --starter, or "
                    "with markers, softgrade would know"
                )
            yield place, draft


def _reason(place: int, failure: str, ending: str, survey: Survey, logs: Mapping[str, _Log]) -> str:
    """Says why a function has no question, with the first error that stood in the way."""
    calls = [call for log in logs.values() for call in log.calls if call.place == place]
    if failure or any(not call.error for call in calls):
        return failure or f"drafting it {ending or 'ended Python'}"
    if calls:
        return f"on its examples it raises {calls[0].error}"
    function = survey.functions[place]
    name = function.title.partition(".")[0]
    # What a notebook defines can be called only there.
    files = {function.file} & logs.keys() if is_notebook(function.file) else logs.keys()
    naming = [file for file in logs if file in files and name.encode() in survey.code.files[file]]
    errors = [error for file in naming for error in logs[file].errors]
    stopping = [error for error in errors if name in re.findall(r"\w+", error.code)] or errors
    if stopping:
        return f"no example calls it; one stops at {stopping[0].message}"
    return "no example calls it"


def _id_of(function: Function) -> str:
    title = re.sub(r"\.__(call|init)__$", "", function.title)
    return re.sub(r"\W", "_", title, flags=re.ASCII)[:56]


def _question(
    function: Function, reply: Mapping[str, Any], survey: Survey, taken: set[str]
) -> Question:
    """Reads a drafted table. A name is imported if several files define it, or no task's does."""
    files = {other.file for other in survey.functions if other.is_task}
    imports = []
    for name, file in reply["files"].items():
        homes = {f.file for f in survey.functions if f.title.partition(".")[0] == name}
        is_importable = not is_notebook(file) and all(
            map(str.isidentifier, module_of(file).split("."))
        )
        if is_importable and (len(homes) > 1 or file not in files or hasattr(builtins, name)):
            imports.append(f"from {module_of(file)} import {name}")
    table = reply["question"] | {"inputs": dict(reply["question"]["inputs"])}
    table["call"], recorded = "\n".join([*imports, table["call"]]), table.pop("recorded")
    table["hidden"] = not table["inputs"]  # Its one answer is the whole task.
    ids: Sequence[str] = [_id_of(function), *(f"{_id_of(function)}_{n}" for n in range(2, 99))]
    taken.add(id := next(id for id in ids if id not in taken))
    return read_questions({id: table})[0]._replace(recorded=recorded)
