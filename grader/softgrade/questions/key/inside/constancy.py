"""Finds a question whose answer is the same whatever its arrays hold."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import numpy as np

from ....calling.inside.answers import evaluate, library_defaults, namespace
from ....calling.inside.timing import Stopped, time_limit
from .cases import Cases
from .records import Unusable
from .solution import Solution

_OF_SHAPES = ("shape", "ndim", "size", "dim", "numel", "dtype", "device", "new_zeros", "new_ones")
_REDRAWS = 12  # A Boolean answer is the same this often by chance once in 4,000 questions.


def is_constant(solution: Solution, cases: Cases) -> bool:
    """Returns whether the solution reads the arrays, yet their values change nothing."""
    if solution.question.get("recorded"):  # Rows in another order may well give the same.
        return False
    first = cases.chosen[0].case
    has_changed = False
    for draw in range(100, 100 + _REDRAWS):
        with suppress(Unusable):
            sample = cases.sample(cases.first._replace(draw=draw))
            has_changed |= sample.inputs != first.inputs
            if not cases.fairness.agrees(solution.value(sample.inputs), first.answers[0], 1):
                return False
    request = solution.question["request"]
    names = namespace({**request, "inputs": first.inputs}, solution.names)
    names.update({name: _hollowed(names[name]) for name in first.inputs})
    with suppress(Exception, Stopped), time_limit(solution.question["seconds"]):
        with library_defaults(request):
            evaluate(request["call"], names)
        return False
    return has_changed


def _hollowed(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _hollowed(part) for key, part in value.items()}
    if isinstance(value, (list, tuple)):
        return type(value)(map(_hollowed, value))
    return _Hollow(value) if hasattr(value, "shape") else value


class _Hollow:
    """Stands in for an array, and raises if anything but its shape or its dtype is asked for."""

    __array_ufunc__ = None

    def __init__(self, array: Any) -> None:
        self._array = array

    def __len__(self) -> int:
        return len(self._array)

    def __getattr__(self, name: str) -> Any:
        if name not in _OF_SHAPES:
            raise LookupError(name)  # NumPy would take an AttributeError for a plain object.
        return getattr(self._array, name)

    def __eq__(self, other: object) -> bool:
        raise LookupError("==")

    @classmethod
    def __torch_function__(cls, function: Any, _: object, args: Any, kwargs: Any = None) -> Any:
        if not function.__name__.endswith("_like") and function not in (np.shape, np.ndim, np.size):
            raise LookupError(function.__name__)
        return function(args[0]._array, *args[1:], **(kwargs or {}))

    def __array_function__(self, *call: Any) -> Any:
        return self.__torch_function__(*call)
