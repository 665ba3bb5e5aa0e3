"""Watches one file of examples, or drafts one question, beside the solution.

Observed calls go from the first job to the second as pickles, which the grader only passes on.
"""

from __future__ import annotations

import base64
import pickle
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Callable

from ....calling.inside.loader import Loader
from ...key.inside.records import Unusable
from .answers import finish
from .caches import caches_in
from .examples import FILE_SECONDS, run_example
from .observed import Function, ObservedCall, Parameter, Vocabulary
from .question import Question, Unsteady
from .seen import flat
from .sketch import Sketch, Style
from .watching import Watcher

_MOST_FORMS_TRIED, _MOST_QUESTIONS = 8, 3  # For one function.
_SECONDS = 3  # Of CPU time for one form. After that, no further call of it is tried.
Send = Callable[[Any], None]


def serve(loader: Loader, orders: Mapping[str, Any], requests: list[Any], send: Send) -> None:
    """Does the job that the first request names."""
    job, *logs = requests
    functions = [_function(fields) for fields in job["functions"]]
    if "example" in job:
        _watch(loader, functions, job, send)
        return
    loader.prepare(False, [], job["seconds"])
    vocabulary = Vocabulary._make(map(frozenset, job["vocabulary"]))
    calls = [[pickle.loads(base64.b64decode(call)) for call in log] for log in logs]
    drafter = _Drafter(loader, functions, vocabulary, calls)
    send(drafter.draft(functions[job["place"]], set(map(tuple, job["lines"]))))


def _function(fields: Sequence[Any]) -> Function:
    function = Function._make(_as_tuples(fields))
    return function._replace(parameters=tuple(map(Parameter._make, function.parameters)))


def _as_tuples(value: Any) -> Any:
    return tuple(map(_as_tuples, value)) if isinstance(value, list) else value


def _watch(loader: Loader, functions: list[Function], job: Mapping[str, Any], send: Send) -> None:
    loader.prepare(True, [], FILE_SECONDS)
    watcher = Watcher(functions, loader, set(map(tuple, job["secret"])))

    def flush() -> None:
        """Sends what there is, since the next statement may end the process."""
        sys.settrace(None)
        if watcher.attributes:
            send({"attributes": sorted(watcher.attributes)})
            watcher.attributes.clear()
        for call in watcher.take():
            place, data = functions.index(call.function), base64.b64encode(pickle.dumps(call))
            send({"call": [call.serial, place, call.is_direct, call.error, data.decode()]})

    def between() -> None:
        flush()
        watcher.start()

    errors = list(run_example(loader, job["example"], job["is_pytest"], between))
    flush()
    send({"errors": errors[:50]})


class _Drafter:
    """Tries each form in which the examples call a function, until its lines are all run."""

    def __init__(
        self,
        loader: Loader,
        functions: list[Function],
        vocabulary: Vocabulary,
        logs: Sequence[list[ObservedCall]],
    ) -> None:
        self._loader, self._functions, self._vocabulary = loader, functions, vocabulary
        self._logs, self._caches = logs, caches_in(logs)
        self._reasons: list[str] = []

    def draft(self, function: Function, own_lines: set[Any]) -> dict[str, Any]:
        """Returns the questions with their doubts, or the reason for which there is none."""
        examples = [
            _leading_to(place, log)
            for log in self._logs
            for place, call in enumerate(log)
            if not call.error and _is_about(call, function, log[:place])
        ]
        self._loader.module(function.file)
        last = time.process_time() + 2 * _SECONDS
        found: list[dict[str, Any]] = []
        covered: set[tuple[str, int]] = set()
        for form in self._forms(examples, sets_private=False)[:_MOST_FORMS_TRIED]:
            # How the solution's own code calls a task is used only where no example does.
            is_needless = (found and not form[0].target.is_direct) or time.process_time() > last
            if is_needless or len(found) == _MOST_QUESTIONS or (found and own_lines <= covered):
                continue
            try:
                question, files = self._question(form, examples, time.process_time() + _SECONDS)
            except Unusable as error:
                self._reasons.append(str(error))
                continue
            if not found or question.lines & own_lines - covered:
                covered |= question.lines
                found.append(
                    {
                        "question": question.table(),
                        "files": files,
                        "doubts": list(question.doubts()),
                    }
                )
        return {"questions": found} if found else {"reason": [*self._reasons, ""][0]}

    def _forms(
        self, examples: Sequence[Sequence[ObservedCall]], sets_private: bool
    ) -> list[list[Sketch]]:
        """Groups the examples that make the same lines, and puts the most telling first."""
        passed = {
            (call.function.title, parameter.name)
            for log in self._logs
            for call in log
            for parameter in call.function.parameters
            if (value := call.arguments[parameter.name].value) is not None
            and call.arguments[parameter.name].kind == "setting"
            and (
                parameter.name not in call.defaults
                or (parameter.is_read and isinstance(value, (int, float)))
            )
        }
        forms: dict[str, list[Sketch]] = {}
        for sketch in self._sketches(examples, passed, sets_private):
            forms.setdefault(repr((sketch.lines, sketch.answers, [*sketch.inputs])), []).append(
                sketch
            )
        ranked = sorted(
            (sorted(sketches, key=_awkwardness) for sketches in forms.values()),
            key=lambda sketches: (not sketches[0].target.is_direct, *_dullness(sketches[0])),
        )
        # If a cache is ever seen made, what it holds is each student's own choice.
        return [form for form in ranked if not _forges_a_cache(form[0])] or ranked

    def _sketches(
        self, logs: Sequence[Sequence[ObservedCall]], passed: Any, sets_private: bool
    ) -> Iterator[Sketch]:
        for log in logs:
            values = [*log[-1].arguments.values(), *log[-1].state.values(), log[-1].result]
            libraries = {leaf.library for seen in values for _, leaf in seen.leaves()}
            style = Style(
                passed, self._caches, "torch" if "torch" in libraries else "numpy", sets_private
            )
            try:
                sketch = Sketch(log, style, self._vocabulary)
                finish(sketch, log, self._vocabulary)
            except Unusable as error:
                self._reasons.append(str(error))
            else:
                yield sketch

    def _question(
        self, form: Sequence[Sketch], examples: Sequence[Sequence[ObservedCall]], deadline: float
    ) -> tuple[Question, dict[str, str]]:
        files = {name: file or self._home_of(name) for name, file in form[0].files.items()}
        modules = {name: vars(self._loader.module(file)) for name, file in files.items()}
        names = {name: module[name] for name, module in modules.items() if name in module}
        question = Question(form, names, self._loader, deadline)
        try:
            question.settle_chance(self._functions)
        except Unsteady:
            targets = [sketch.target for sketch in form]
            others = self._forms([log for log in examples if log[-1] in targets], sets_private=True)
            if form[0].style.sets_private or not others:
                raise
            return self._question(others[0], examples, deadline + _SECONDS / 2)
        return question, files

    def _home_of(self, name: str) -> str:
        homes = (
            function.file
            for function in self._functions
            if function.title.partition(".")[0] == name
        )
        defining = (
            f
            for f, steps in self._loader.files.items()
            if any(name in step.binds and step.is_by_the_student for step in steps)
        )
        if home := next(homes, "") or next(defining, ""):
            return home
        raise Unusable(f"it needs {name}, which no file of the solution's defines at its top level")


def _leading_to(place: int, log: Sequence[ObservedCall]) -> list[ObservedCall]:
    """Returns the calls up to one. A constructor that makes it ends later, but is put before it."""
    call = log[place]
    if call.is_inner and call.function.name != "__init__":
        for later in log[place + 1 :]:
            if later.function.name == "__init__" and later.instance == call.instance:
                return [*log[:place], later, call]
    return list(log[: place + 1])


def _is_about(call: ObservedCall, function: Function, earlier: Sequence[ObservedCall]) -> bool:
    """A function that returns a class is tried through the methods of that class."""
    if call.function == function:
        return call.result.kind != "literal"
    classes = {call.result.identity for call in earlier if call.function == function}
    return (
        call.is_direct and call.function.name != "__init__" and call.class_identity in classes - {0}
    )


def _forges_a_cache(sketch: Sketch) -> bool:
    return any(sketch.style.caches.is_parameter(sketch.target, name) for name in sketch.inputs)


def _awkwardness(sketch: Sketch) -> tuple[Any, ...]:
    """Prefers an example's own call to one inside the solution, and then a small one."""
    size = sum(max(seen.shape, default=1) for seen in flat(sketch.inputs).values())
    is_flat = any(1 in seen.shape for seen in flat(sketch.inputs).values())
    return not sketch.target.is_direct, is_flat, size > 200


def _dullness(sketch: Sketch) -> tuple[int, ...]:
    """Prefers few calls, and then much to compare and many inputs."""
    return len(sketch.outputs), -len(sketch.answers), -len(flat(sketch.inputs))
