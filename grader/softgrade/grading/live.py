"""Grading functions that live in this process. Nothing contains them, and nothing limits them."""

import inspect
import json
import os
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import redirect_stderr, redirect_stdout, suppress
from dataclasses import replace
from typing import Any, TypeVar

from softgrade.base.limits import Limits, Run
from softgrade.base.result import Result
from softgrade.calling.inside.answers import answer
from softgrade.calling.inside.modules import Absent
from softgrade.calling.inside.outline import has_batches, kept_by
from softgrade.grading.config import Config
from softgrade.grading.inference import assuming
from softgrade.grading.pipeline import blank_result, examined
from softgrade.running.program import Input
from softgrade.running.workspace import Containment
from softgrade.softmax.asking.functions import FunctionAsker
from softgrade.softmax.asking.outline import Definition
from softgrade.softmax.guessing.settling import guess

T = TypeVar("T")


def grade_live(names: Mapping[str, Any], chosen: Sequence[str], config: Config) -> Result:
    """Without a table in `config`, one is inferred from those `names` that are `chosen`."""
    runner, found = _Here(names), None
    if not config.functions:
        definitions = [each for name in chosen for each in _definitions(name, names[name])]
        arrays = ["list", *(each for each in ("numpy", "torch") if each in sys.modules)]
        found = guess(definitions, runner, arrays, config.extras)
        config = replace(config, functions=found.table)
    assert config.functions
    program = ", ".join(config.functions.students_names)
    result = replace(blank_result(config, Containment("off")), program=program, language="python")
    askers = [
        FunctionAsker(runner, table, config.decimals) for _, table in config.call_sets if table
    ]
    return examined(assuming(found, result) if found else result, config, askers)


class _Here:
    limits = Limits()

    def __init__(self, names: Mapping[str, Any]) -> None:
        self._names = names

    def run_all(self, inputs: Sequence[Input], read: Callable[[int, Run], T]) -> list[T]:
        return [read(index, self._run(given)) for index, given in enumerate(inputs)]

    def _run(self, given: Input) -> Run:
        with (
            open(os.devnull, "w", encoding="utf-8") as nowhere,  # noqa: PTH123
            redirect_stdout(nowhere),
            redirect_stderr(nowhere),
            warnings.catch_warnings(action="ignore"),
        ):
            answers = [answer(json.loads(line), self._find) for line in given.text.splitlines()]
        return Run("".join(f"{json.dumps(each)}\n" for each in answers))

    def _find(self, name: str) -> Any:
        if name not in self._names:
            raise Absent(name)
        return self._names[name]


def _definitions(name: str, value: Any, owner: str = "") -> Iterator[Definition]:
    if inspect.isclass(value) and not owner:
        for method in vars(value):
            yield from _definitions(method, getattr(value, method, None), name)
        return
    with suppress(TypeError, ValueError):  # It is no function, or has no signature.
        parameters = inspect.signature(value).parameters.values()
        plain = [p for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD and p.name != "self"]
        required = [each.name for each in plain if each.default is each.empty]
        optional = [each.name for each in plain if each.default is not each.empty]
        reached = list(_reached(value, set()))
        modules = (inspect.getmodule(each) for each in reached)
        libraries = [module.__name__ for module in modules if module]
        batches = any(has_batches(_source(each)) for each in reached)
        keeps = kept_by(_source(value)) if owner else []
        yield Definition(name, required, optional, owner, libraries, batches, keeps)


def _reached(value: Any, seen: set[int]) -> Iterator[Any]:
    """It, and the globals that it and its helpers name."""
    if id(value) not in seen:
        seen.add(id(value))
        yield value
        names = value.__globals__ if inspect.isfunction(value) else {}
        for name in value.__code__.co_names if names else ():
            is_own = getattr(names.get(name), "__globals__", None) is names
            yield from _reached(names[name], seen) if is_own else [names.get(name)]


def _source(value: Any) -> str:
    with suppress(OSError):
        return inspect.getsource(value) if inspect.isfunction(value) else ""
    return ""
