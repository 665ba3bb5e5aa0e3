"""Calls functions that live in this process, as in a notebook. Nothing contains or limits them."""

import inspect
import io
import json
import sys
import textwrap
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import Any, TypeVar

from softgrade.base.limits import Limits, Run
from softgrade.calling.inside.answers import answer
from softgrade.calling.inside.authorship import students_namespaces
from softgrade.loading.definitions import Definition, Outline, Reach
from softgrade.loading.statements import parsed
from softgrade.running.program import Input

T = TypeVar("T")


class _Nowhere(io.StringIO):
    """Discards what is written to it."""

    def write(self, text: str) -> int:
        return len(text)


class LiveRunner:
    """Answers requests in this process. Speaks as `inside/runner.py` does, with nothing to load."""

    limits = Limits()

    def __init__(self, names: Mapping[str, Any]) -> None:
        self._names = names

    def run_all(self, inputs: Sequence[Input], read: Callable[[int, Run], T]) -> list[T]:
        """Answers each input in this very process, and returns what `read` makes of each run."""
        return [read(index, self._run(given)) for index, given in enumerate(inputs)]

    def _run(self, given: Input) -> Run:
        orders, *requests = map(json.loads, given.text.splitlines())
        with ExitStack() as quiet:
            if "IPython" in sys.modules:
                from IPython.utils.capture import capture_output

                quiet.enter_context(capture_output(stdout=False, stderr=False))
            quiet.enter_context(redirect_stdout(_Nowhere()))
            quiet.enter_context(redirect_stderr(_Nowhere()))
            quiet.enter_context(warnings.catch_warnings(action="ignore"))
            names = quiet.enter_context(self._variables()) if orders.get("scope") else self._names
            answers = [answer(request, names, lambda error, _: error) for request in requests]
        replies: list[Any] = [{}, {"events": []}, *answers]
        return Run("".join(f"{orders['token']}{json.dumps(reply)}\n" for reply in replies))

    @contextmanager
    def _variables(self) -> Iterator[dict[str, Any]]:
        """Lends tests the globals that the student's functions see, and then puts those back."""
        spaces = students_namespaces(self._names.values())
        home = self._names.get("__name__")
        names = next((space for space in spaces if space.get("__name__") == home), {})
        before = dict(names)
        names.update(self._names)
        try:
            yield names
        finally:
            names.update(before)
            for name in names.keys() - before.keys():
                del names[name]


def _definitions(name: str, value: Any) -> Iterator[Definition]:
    """Describes a function or a class. It may have no source, so its signature is asked."""
    if not inspect.isclass(value):
        yield from _function(name, value)
        return
    yield Definition(name, is_class=True)
    for method, member in vars(value).items():
        if inspect.isroutine(member):
            yield from _function(method, getattr(value, method), name, inspect.isfunction(member))


def _function(
    name: str, value: Any, owner: str = "", has_instance: bool = False
) -> Iterator[Definition]:
    with suppress(TypeError, ValueError):  # It is no function, or has no signature.
        parameters = inspect.signature(getattr(value, "pyfunc", value)).parameters.values()
        plain = [
            parameter
            for parameter in parameters
            if parameter.kind <= parameter.POSITIONAL_OR_KEYWORD
        ]
        required = tuple(
            parameter.name for parameter in plain if parameter.default is parameter.empty
        )[has_instance:]
        optional = tuple(
            parameter.name for parameter in plain if parameter.default is not parameter.empty
        )
        is_opaque = not plain and any(
            parameter.kind is parameter.VAR_POSITIONAL for parameter in parameters
        )
        inner = [
            function_type
            for function_type in _closed_over(value)
            if inspect.isfunction(function_type)
        ]
        if is_opaque and inner:  # A decorator's wrapper, which takes *args.
            yield from _function(name, inner[0], owner, has_instance)
        else:
            nodes = parsed(_source(value))
            yield Definition(name, required, optional, owner, node=nodes[0] if nodes else None)


def _closed_over(value: Any) -> list[Any]:
    return (
        list(inspect.getclosurevars(value).nonlocals.values()) if inspect.isfunction(value) else []
    )


def live_outline(names: Mapping[str, Any], chosen: Iterable[str]) -> Outline:
    """Returns the outline of a notebook's live functions, as `Code.outline` does for files."""
    definitions = [definition for name in chosen for definition in _definitions(name, names[name])]
    return Outline(definitions, lambda start: _reach(names, start))


def _reach(names: Mapping[str, Any], start: Iterable[str]) -> Reach:
    reach = Reach(set(start), "", set())
    pending, seen, sources = [names.get(name) for name in reach.names], {}, []
    for value in pending:
        if id(value) in seen:
            continue
        seen[id(value)] = value
        if inspect.ismodule(value):
            reach.libraries.add(value.__name__.partition(".")[0])
        elif inspect.isclass(value):
            pending += vars(value).values()
        elif not inspect.isfunction(value):
            pending += (inspect.getattr_static(value, part, None) for part in ("pyfunc", "func"))
            pending += [value.__func__] if inspect.ismethod(value) else []
        elif value.__globals__.get("__name__") == names.get("__name__"):
            codes = [value.__code__]
            for code in codes:
                codes += filter(inspect.iscode, code.co_consts)
                reach.names.update(code.co_names)
                pending += (value.__globals__.get(name) for name in code.co_names)
            pending += _closed_over(value)
            sources.append(_source(value))
    return reach._replace(source="\n".join(sources))


def _source(function: Any) -> str:
    with suppress(OSError, TypeError):
        return textwrap.dedent(inspect.getsource(function))
    return ""
