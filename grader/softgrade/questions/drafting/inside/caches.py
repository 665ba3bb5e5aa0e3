"""Tells a cache, which only flows into another task and so is each student's own affair."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .observed import ObservedCall

_SAYS_SO = re.compile(r"(?i)cache|memo|saved|ctx")


class Caches(NamedTuple):
    """These are the results and the parameters that are caches, each with its function's title."""

    results: set[tuple[str, int]]
    parameters: set[tuple[str, str]]

    def is_result(self, call: ObservedCall, place: int) -> bool:
        """Returns whether a part of a call's result is a cache."""
        names, parts = call.function.results, call.result.parts
        is_named = len(names) == len(parts) and is_called_a_cache(names[place])
        return bool(place) and (is_named or (call.function.title, place) in self.results)

    def is_parameter(self, call: ObservedCall, name: str) -> bool:
        """Returns whether an argument of a call is a cache."""
        return is_called_a_cache(name) or (call.function.title, name) in self.parameters


def is_called_a_cache(name: str) -> bool:
    """Returns whether a name says that it holds a cache."""
    return bool(_SAYS_SO.search(name))


def caches_in(logs: Sequence[Sequence[ObservedCall]]) -> Caches:
    """Follows each later part of a task's result into the tasks that are called after it."""
    found = Caches(set(), set())
    for log in logs:
        makers: dict[int, tuple[ObservedCall, int]] = {}
        for call in (call for call in log if call.function.is_task):
            for name, (maker, place) in _flows_into(call, makers):
                found.results.add((maker.function.title, place))
                found.parameters.add((call.function.title, name))
            parts = list(call.result.parts.values()) if call.result.kind == "tuple" else []
            makers.update({p.identity: (call, n) for n, p in enumerate(parts) if n and p.identity})
    return found


def _flows_into(
    call: ObservedCall, makers: dict[int, tuple[ObservedCall, int]]
) -> Iterator[tuple[str, tuple[ObservedCall, int]]]:
    """Yields each argument that an earlier task left for this one, as for its backward pass."""
    for name, seen in call.arguments.items():
        if (
            seen.identity in makers
            and (maker := makers[seen.identity][0]).function != call.function
        ):
            first = maker.result.parts[0]
            has_its_gradient = any(
                other is not seen
                and other.shape == first.shape != ()
                and other.identity != first.identity
                for other in call.arguments.values()
            )
            is_an_input_too = any(
                seen.identity == given.identity for given in maker.arguments.values()
            )
            is_alike = (
                seen.kind == "array"
                and all(p.kind == "array" for p in maker.result.parts.values())
                and len(maker.result.parts) > 2
            )
            if is_called_a_cache(name) or (
                has_its_gradient and not is_alike and not (is_an_input_too and seen.kind == "dict")
            ):
                yield name, makers[seen.identity]
