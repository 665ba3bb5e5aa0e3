"""Evaluates a question's inputs for one case.

A mistake has to cost the same on every seed. So the sizes, the signs and the order of an array's
values are fixed, and a seed only moves the values a little, which defeats a memorised answer.
"""

from __future__ import annotations

import math
import zlib
from collections import Counter
from collections.abc import Mapping
from importlib import import_module
from typing import Any, NamedTuple

from ...calling.inside.values import MOST_SENT, packed

np: Any = import_module("numpy")
# Each has a factor, an offset, and whether the offset's sign alternates from row to row.
EXTREMES = {
    "large": (1e3, 0, False),
    "small": (1e-3, 0, False),
    "tiny": (1e-6, 0, False),
    "raised": (1, 1e3, False),
    "lowered": (1, -1e3, False),
    "apart": (1, 1e3, True),
}
EVERY_ARRAY = "*"


class Unusable(Exception):
    """The question cannot be asked as it is written. The message says why."""


class Plan(NamedTuple):
    """One case, before its values are drawn."""

    check: str  # Empty for a case that only serves to explain a failure.
    sizes: Mapping[str, int]
    picks: Mapping[str, int] = {}  # For each `choice` that does not take its first value.
    extreme: tuple[str, str] | None = None  # An array, and one of EXTREMES.
    draw: int = 0  # Cases with the same one share the values of their like arrays.
    redrawn: str = ""  # An input that has other values.
    is_free: bool = False  # The seed also decides the order of the values.


class Inputs:
    """Draws the inputs of one case.

    Has `values`, and `arrays` and `choices`, the calls that the expressions made.
    """

    def __init__(self, question: Mapping[str, Any], plan: Plan, seed: int) -> None:
        self.arrays: list[str] = []
        self.choices: dict[str, int] = {}
        self.values: dict[str, Any] = {}
        self._plan, self._seed, self._calls = plan, seed, Counter()  # type: ignore[var-annotated]
        self._dtype, self._room = question["dtype"], MOST_SENT
        makers = (self.array, self.positive, self.labels, self.mask, self.choice, self.number)
        given = {each.__name__: each for each in makers}
        names: dict[str, Any] = {**given, **plan.sizes, "np": np}
        for self._name, text in question["inputs"]:
            names["rng"] = np.random.default_rng(self._key("rng", seed))
            np.random.seed(self._key("np", seed))
            # An input may have the name of one of these, as `labels` and `mask` often do.
            called = {name: maker for name, maker in given.items() if f"{name}(" in text}
            try:
                names[self._name] = eval(text, {**names, **called})
                self.values[self._name] = self._encoded(names[self._name])
            except Exception as error:
                said = error if isinstance(error, Unusable) else f"{type(error).__name__}: {error}"
                raise Unusable(f"the input {self._name} fails: {said}") from None

    def array(self, *shape: Any) -> Any:
        """Signs alternate along each axis, so that no row happens to have little spread."""
        id, shape = self._next("array"), self._shape(shape)
        order = self._random(id, "signs")
        axes = np.ix_(*(order.permutation(size) for size in shape))
        signs = np.broadcast_to((-1.0) ** (order.randint(2) + sum(axes)), shape)
        return self._extreme(id, signs * self._sizes(id, shape), is_positive=False)

    def positive(self, *shape: Any) -> Any:
        id = self._next("array")
        return self._extreme(id, self._sizes(id, self._shape(shape)), is_positive=True)

    def labels(self, n: Any, classes: int) -> Any:
        order, shape = self._random(self._next("labels")), self._shape((n,))
        spread = order.permutation(math.prod(shape)) + order.randint(classes)
        return order.permutation(classes)[spread % classes].reshape(shape).astype("int64")

    def mask(self, *shape: Any) -> Any:
        order, shape = self._random(self._next("mask")), self._shape(shape)
        rows = order.rand(math.prod(shape[:-1]), shape[-1]) < 0.6
        kept = order.randint(shape[-1], size=len(rows))
        rows[0, kept[0] - 1] = False
        rows[np.arange(len(rows)), kept] = True
        return rows.reshape(shape)

    def choice(self, *values: Any) -> Any:
        id = self._next("choice")
        self.choices[id] = len(values)
        return values[self._plan.picks.get(id, 0) % len(values)]

    def number(self, low: float, high: float) -> float:
        id = self._next("number")
        share = self._random(id).uniform(0.1, 0.9) + self._jitter(id).uniform(-0.05, 0.05)
        return float(round(low + (high - low) * share, 2 - math.floor(math.log10(high - low or 1))))

    def _next(self, kind: str) -> str:
        self._calls[self._name, kind] += 1
        return f"{self._name} {kind} {self._calls[self._name, kind]}"

    def _key(self, *facts: object) -> int:
        own = self._name, self._plan.draw, self._plan.redrawn == self._name
        return zlib.crc32(repr((*own, *facts)).encode())

    def _random(self, *facts: object) -> Any:
        """NumPy promises to keep this generator's sequence."""
        return np.random.RandomState(self._key(*facts, self._plan.is_free and self._seed))

    def _jitter(self, id: str) -> Any:
        return np.random.RandomState(self._key(id, "jitter", self._seed))

    def _shape(self, given: tuple[Any, ...]) -> tuple[int, ...]:
        shape = tuple(given[0] if len(given) == 1 and hasattr(given[0], "__len__") else given)
        if not all(isinstance(size, (int, np.integer)) and size > 0 for size in shape):
            raise Unusable(f"{shape} is not a shape of whole numbers from 1 up")
        if math.prod(map(int, shape)) > MOST_SENT:
            raise Unusable(f"the shape {shape} is over the limit of {MOST_SENT:,} values")
        return shape

    def _sizes(self, id: str, shape: tuple[int, ...]) -> Any:
        """Gives different short numbers from 0.5 to 2.5, so that there is no tie and no kink."""
        count = math.prod(shape)
        steps = 100 if count <= 100 else 1000 if count <= 1000 else 10_000
        sizes = 0.5 + self._random(id).permutation(2 * steps)[:count] / steps
        if self._seed:
            jitter = self._jitter(id)
            sizes = (sizes + jitter.uniform(0, 0.4, count) / steps) * jitter.uniform(0.9, 1.1)
        return sizes.round(6).reshape(shape)

    def _extreme(self, id: str, values: Any, is_positive: bool) -> Any:
        self.arrays.append(id)
        which, how = self._plan.extreme or ("", "")
        if which not in (id, EVERY_ARRAY):
            return values
        factor, offset, alternates = EXTREMES[how]
        rows = values.reshape(-1, values.shape[-1] if values.ndim > 1 else 1)
        offsets = offset * (-1.0 if alternates else 1.0) ** np.arange(len(rows))[:, None]
        if is_positive:
            offsets = 2 * np.maximum(offsets, 0) if alternates else np.maximum(offsets, 0)
        return (rows * factor + offsets).round(12).reshape(values.shape)

    def _encoded(self, value: Any) -> Any:
        """Gives what `decode_argument` reads."""
        if isinstance(value, np.generic):
            return value.item()
        if value is None or isinstance(value, (bool, int, float, str)):
            return value
        if isinstance(value, dict) and all(isinstance(key, (str, int)) for key in value):
            return {"keys": list(value), "parts": list(map(self._encoded, value.values()))}
        if isinstance(value, (tuple, list)):
            self._spend(len(value))
            kind = "tuple" if isinstance(value, tuple) else "list"
            return {"kind": kind, "parts": list(map(self._encoded, value))}
        if not (isinstance(value, np.ndarray) and value.dtype.kind in "fiub"):
            raise Unusable(f"a {type(value).__name__} cannot be stored; make it in the call")
        self._spend(value.size)
        value = value.astype(self._dtype) if value.dtype.kind == "f" else value
        data = packed(value.astype(float).reshape(-1).tolist())
        return {"shape": list(value.shape), "dtype": str(value.dtype), "data": data}

    def _spend(self, values: int) -> None:
        self._room -= values
        if self._room < 0:
            raise Unusable(f"the case is over the limit of {MOST_SENT:,} values")
