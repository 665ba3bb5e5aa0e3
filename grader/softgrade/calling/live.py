"""Calls functions that live in this process, as in a notebook. Nothing contains or limits them."""

import inspect
import io
import json
import sys
import textwrap
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, redirect_stderr, redirect_stdout, suppress
from typing import Any, TypeVar

from softgrade.base.limits import Limits, Run
from softgrade.calling.definitions import Definition, Outline, Reach
from softgrade.calling.inside.answers import answer
from softgrade.calling.statements import parsed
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
            answers = [answer(each, self._names, lambda error, _: error) for each in requests]
        replies: list[Any] = [{}, {"events": []}, *answers]
        return Run("".join(f"{orders['token']}{json.dumps(each)}\n" for each in replies))


def _definitions(name: str, value: Any) -> Iterator[Definition]:
    """Describes a function or a class. It may have no source, so its signature is asked."""
    if not inspect.isclass(value):
        yield from _function(name, value)
        return
    yield Definition(name, is_class=True)
    for method, own in vars(value).items():
        if inspect.isroutine(own):
            yield from _function(method, getattr(value, method), name, inspect.isfunction(own))


def _function(
    name: str, value: Any, owner: str = "", has_instance: bool = False
) -> Iterator[Definition]:
    with suppress(TypeError, ValueError):  # It is no function, or has no signature.
        parameters = inspect.signature(getattr(value, "pyfunc", value)).parameters.values()
        plain = [each for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD]
        required = tuple(each.name for each in plain if each.default is each.empty)[has_instance:]
        optional = tuple(each.name for each in plain if each.default is not each.empty)
        is_opaque = not plain and any(each.kind is each.VAR_POSITIONAL for each in parameters)
        inner = [each for each in _closed_over(value) if inspect.isfunction(each)]
        if is_opaque and inner:  # A decorator's wrapper, which takes *args.
            yield from _function(name, inner[0], owner, has_instance)
        else:
            nodes = parsed(_source(value)) if owner else None
            yield Definition(name, required, optional, owner, node=nodes[0] if nodes else None)


def _closed_over(value: Any) -> list[Any]:
    return (
        list(inspect.getclosurevars(value).nonlocals.values()) if inspect.isfunction(value) else []
    )


def live_outline(names: Mapping[str, Any], chosen: Iterable[str]) -> Outline:
    definitions = [each for name in chosen for each in _definitions(name, names[name])]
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
