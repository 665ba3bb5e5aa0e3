"""Watches one file of examples, or drafts one question, beside the solution.

Observed calls go from the first job to the second as pickles, which the grader only passes on.
"""

from __future__ import annotations

import base64
import pickle
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Callable

from ....calling.inside.libraries import LIBRARIES
from ....calling.inside.loader import Loader
from ...key.inside.records import Unusable
from .answers import finish
from .bench import Bench
from .docstrings import imagined
from .examples import FILE_SECONDS, run_example
from .freeing import Freeing
from .observed import TRAINS, Function, Observed, Parameter, Vocabulary
from .seen import flat
from .sketch import Sketch, Style
from .ties import Ties
from .watching import Watcher
from .writing import Writer

_MOST_KINDS_TRIED = 12
Send = Callable[[Any], None]


def serve(loader: Loader, orders: Mapping[str, Any], requests: list[Any], send: Send) -> None:
    """Does the job that the first request names."""
    job, *logs = requests
    functions = [_function(fields) for fields in job["functions"]]
    if "example" in job:
        _watch(loader, functions, job, send)
        return
    loader.prepare(False, [], job["seconds"])
    *names, modes = job["vocabulary"]
    vocabulary = Vocabulary._make([*map(frozenset, names), modes])
    calls = [[pickle.loads(base64.b64decode(call)) for call in log] for log in logs]
    send(_Drafter(loader, functions, vocabulary).draft(functions[job["place"]], calls))


def _function(fields: Sequence[Any]) -> Function:
    values: list[Any] = [tuple(field) if isinstance(field, list) else field for field in fields]
    function = Function(*values)
    parameters = (
        Parameter._make([*parameter[:-1], tuple(parameter[-1])])
        for parameter in function.parameters
    )
    return function._replace(parameters=tuple(parameters))


def _watch(loader: Loader, functions: list[Function], job: Mapping[str, Any], send: Send) -> None:
    loader.prepare(True, [], FILE_SECONDS)
    watcher = Watcher(functions, loader.root)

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
    """Tries each kind of example of a function, until one makes a question."""

    def __init__(self, loader: Loader, functions: list[Function], vocabulary: Vocabulary) -> None:
        self._loader, self._functions, self._vocabulary = loader, functions, vocabulary
        self._reasons: list[str] = []
        self._has_run = False  # The solution has answered some sketch.

    def draft(self, function: Function, logs: Sequence[list[Observed]]) -> dict[str, Any]:
        """Returns the question with its doubts, or the reason for which there is none."""
        examples = [
            log[: place + 1]
            for log in logs
            for place, call in enumerate(log)
            if not call.error and _is_about(call, function, log[:place])
        ]
        if not (
            function.parameters
            or function.has_instance
            or any(log[-1].instance for log in examples)
        ):
            return {
                "reason": "it takes no input, so it returns a constant or a student's own choice"
            }
        for is_imagined in (False, True):
            kinds = self._kinds_imagined(function) if is_imagined else self._kinds(examples)
            for sketches in kinds[:_MOST_KINDS_TRIED]:
                try:
                    return self._question(sketches)
                except Unusable as error:
                    self._reasons.append(str(error))
            if self._has_run:
                break
        return {"reason": [*self._reasons, ""][0]}

    def _kinds_imagined(self, function: Function) -> list[list[Sketch]]:
        module = self._loader.module(function.file)
        library = (
            "torch"
            if any(value is sys.modules.get("torch", 0) for value in vars(module).values())
            else "numpy"
        )
        is_double = "float64" in self._vocabulary.words
        dtype = "float64" if is_double else LIBRARIES[library].usual_float
        try:
            logs = list(imagined(function, self._functions, library, dtype))
        except Unusable as error:
            self._reasons.append(str(error))
            return []
        return [[sketch] for log in logs for sketch in self._sketches([log], Style(()))]

    def _kinds(self, examples: Sequence[Sequence[Observed]]) -> list[list[Sketch]]:
        """Groups the examples that make the same lines, and puts the most telling first."""
        calls = [call for log in examples for call in log]
        passed = {
            (call.function.title, name)
            for call in calls
            for name, seen in call.arguments.items()
            if name not in call.defaults or type(seen.value) is float
        }
        # An example may spell out a number that is the default too.
        passed |= {
            (call.function.title, parameter.name)
            for call in calls
            for parameter in call.function.parameters
            if parameter.is_read and any(type(literal) is int for literal in parameter.literals)
        }
        kinds: dict[str, list[Sketch]] = {}
        ranks: dict[str, tuple[Any, ...]] = {}
        for turn, flags in enumerate([(True, False), (True, True), (False, False), (False, True)]):
            found: dict[str, list[Sketch]] = {}
            for sketch in self._sketches(examples, Style(passed, *flags)):
                found.setdefault(_form_of(sketch), []).append(sketch)
            for form, sketches in found.items():
                kinds.setdefault(form, sorted(sketches, key=_awkwardness))
                ranks.setdefault(
                    form, (not kinds[form][0].target.is_direct, turn, *_dullness(kinds[form][0]))
                )
        ranked = [kinds[form] for form in sorted(kinds, key=ranks.__getitem__)]
        # If a cache is ever seen made, what it holds is each student's own choice.
        return [kind for kind in ranked if not _forges_a_cache(kind[0])] or ranked

    def _sketches(self, logs: Sequence[Sequence[Observed]], style: Style) -> Iterator[Sketch]:
        for log in logs:
            try:
                sketch = Sketch(log, style, self._vocabulary)
                finish(sketch, log, self._vocabulary)
            except Unusable as error:
                self._reasons.append(str(error))
            else:
                yield sketch

    def _question(self, sketches: Sequence[Sketch]) -> dict[str, Any]:
        sketch = sketches[0]
        files = {name: file or self._home_of(name) for name, file in sketch.files.items()}
        modules = {name: vars(self._loader.module(file)) for name, file in files.items()}
        names = {name: module[name] for name, module in modules.items() if name in module}
        ties = Ties(Bench(sketches, names, self._loader))
        self._has_run = True
        if ties.bench.is_random(ties.values()):
            if sketch.target.function.trains:
                raise Unusable(TRAINS)
            if ties.bench.is_random(ties.values(), as_made=True):
                raise Unusable(
                    "it depends on weights that start at random, and have no public name"
                )
        writer = Writer(Freeing(ties, self._vocabulary))
        return {"question": writer.table(), "files": files, "doubts": list(writer.doubts())}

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


def _is_about(call: Observed, function: Function, earlier: Sequence[Observed]) -> bool:
    """A function that returns a class is tried through the methods of that class."""
    if call.function == function:
        return call.result.kind != "literal"
    classes = {call.result.identity for call in earlier if call.function == function}
    return (
        call.is_direct and call.function.name != "__init__" and call.class_identity in classes - {0}
    )


def _form_of(sketch: Sketch) -> str:
    leaves = flat(sketch.inputs).items()
    forms = [(path, seen.kind, len(seen.shape), type(seen.value) is str) for path, seen in leaves]
    return repr((sketch.lines, forms))


def _forges_a_cache(sketch: Sketch) -> bool:
    return any(name.lower().startswith("cache") for name in sketch.inputs)


def _awkwardness(sketch: Sketch) -> tuple[Any, ...]:
    """Prefers an example's own call to one inside the solution, and then a small one."""
    size = sum(max(seen.shape, default=1) for seen in flat(sketch.inputs).values())
    return not sketch.target.is_direct, size > 200


def _dullness(sketch: Sketch) -> tuple[int, ...]:
    """Prefers few calls, and then much to compare and many inputs."""
    return len(sketch.outputs), -len(sketch.answers), -len(flat(sketch.inputs))
