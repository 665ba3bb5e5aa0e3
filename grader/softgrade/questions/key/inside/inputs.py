"""Evaluates a question's inputs for one case.

A mistake has to cost the same on every seed. So a seed keeps the signs and the order of most cases'
values, and only moves them a little. Those of a free case it draws anew, against memorised answers.
"""

from __future__ import annotations

import ast
import json
import math
import zlib
from ast import literal_eval
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, Callable, NamedTuple

import numpy as np

from ....calling.inside.texts import literal_of
from ....calling.inside.values import MOST_SENT, decode_argument, is_array, packed
from .recorded import RecordedValues
from .records import EVERY_ARRAY, Encoded, Flaw, Unusable

# Each has a factor, an offset, and whether the offset's sign alternates from row to row.
EXTREMES = {
    "large": (1e3, 0, False),
    "small": (1e-3, 0, False),
    "tiny": (1e-6, 0, False),
    "raised": (1, 1e3, False),
    "lowered": (1, -1e3, False),
    "apart": (1, 1e3, True),
}
# These are tried only for a near miss that no other case notices.
MODERATE = {
    "tenfold": (10, 0, False),
    "tenth": (0.1, 0, False),
    "hundredfold": (100, 0, False),
    "hundredth": (0.01, 0, False),
    "above": (1, 3, False),
    "below": (1, -3, False),
}
MAGNITUDES = {**EXTREMES, **MODERATE}
_ARRAYS = ("array", "positive", "fractions", "probabilities", "labels", "one_hot", "integers")
MAKERS = (*_ARRAYS, "mask", "choice", "number", "text", "recorded")
THE_CALL = "call"  # The choice of which recorded call a case follows.
MOST_MEASURED = 2_000_000  # Values in the inputs of a question that has a measure.
# They share beginnings and endings, so that a tokenizer finds something to merge.
_WORDS = (
    "the low lower new a lowest newer of is wide widest newest net nets learn learns learned and "
    "model café deep deeper it's word words in 42 naïve train training test tested"
)
_LEAST_SIZE, _MOST_SIZE = 0.04, 2.5  # Of an ordinary value.
_ORDER, _JITTER = np.random.RandomState(), np.random.RandomState()  # Seeding beats making anew.


class Plan(NamedTuple):
    """A plan is one case, before its values are drawn."""

    check: str  # Empty for a case that only serves to explain a failure.
    sizes: Mapping[str, int]
    picks: Mapping[str, int] = {}  # For each `choice` that does not take its first value.
    extreme: tuple[str, str] | None = None  # An array, and one of MAGNITUDES.
    draw: int = 0  # Cases with the same one share the values of their like arrays.
    redrawn: str = ""  # An input that has other values.
    poked: str = ""  # An array whose first entry has another value.
    is_free: bool = False  # The seed also decides the signs, the labels and the order.


class Inputs:
    """Draws the inputs of one case.

    Has `values`, and `arrays` and `choices`, the calls that the expressions made.
    """

    def __init__(self, question: Mapping[str, Any], plan: Plan, seed: int) -> None:
        self.arrays: list[str] = []
        self.choices: dict[str, int] = {}
        self.values: dict[str, Encoded] = {}
        self._plan, self._seed = plan, seed
        self._calls: Counter[tuple[str, str]] = Counter()
        self._dtype = question["dtype"]
        self._stored = question.get("stored")  # For a measure, the others only help to make these.
        self._most = self._room = MOST_SENT if self._stored is None else MOST_MEASURED
        given = {name: getattr(self, name) for name in MAKERS}
        names: dict[str, Any] = {**given, **plan.sizes, "np": np}
        self._start_a_call(question.get("recorded") or "[]", question["inputs"])
        for self._name, written in question["inputs"]:
            text = (ways := ways_of(written))[self._call % len(ways)]
            names["rng"] = np.random.default_rng(self._key("rng", seed)) if "rng" in text else None
            np.random.seed(self._key("np", seed))
            # An input may have the name of one of these, as `labels` and `mask` often do.
            called = {name: maker for name, maker in given.items() if f"{name}(" in text}
            try:
                names[self._name] = eval(text, {**names, **called})
                if self._stored is None or self._name in self._stored:
                    self.values[self._name] = self._encoded(names[self._name])
            except Exception as error:
                said = error if isinstance(error, Unusable) else f"{type(error).__name__}: {error}"
                flaw = error.flaw if isinstance(error, Unusable) else Flaw.BAD_INPUT
                raise Unusable(f"the input {self._name} fails: {said}", flaw) from None

    def _start_a_call(self, recorded: str, inputs: Sequence[Sequence[str]]) -> None:
        """Picks the recorded call that this case follows."""
        calls, plan = _calls_in(recorded), self._plan
        if (count := max([len(calls), *(len(ways_of(text)) for _, text in inputs)])) > 1:
            self.choices[THE_CALL] = count
        self._call = plan.picks.get(THE_CALL, 0)
        order = plan.draw, plan.is_free and self._seed
        shrink = (plan.draw, self._seed) if plan.draw or self._seed else None
        self._recorded = RecordedValues(
            calls[self._call % len(calls)] if calls else {}, order, shrink
        )

    def recorded(self, *sizes: int) -> Any:
        """Returns what the example passed here, with as many rows as `sizes` say."""
        self._next("recorded")
        return self._recorded.value(self._name, self._calls[self._name, "recorded"] - 1, sizes)

    def array(self, *shape: Any) -> Any:
        """Draws an array.

        Signs alternate along each axis, so that no row happens to have little spread.
        """
        id, shape = self._next("array"), self._shape(shape)
        order = self._random(id, "signs")
        axes = np.ix_(*(order.permutation(size) for size in shape))
        signs = np.broadcast_to((-1.0) ** (order.randint(2) + sum(axes)), shape)
        return self._extreme(id, signs * self._sizes(id, signs), is_positive=False)

    def positive(self, *shape: Any) -> Any:
        """Draws an array of positive numbers."""
        id = self._next("array")
        return self._extreme(id, self._sizes(id, np.ones(self._shape(shape))), is_positive=True)

    def fractions(self, *shape: Any) -> Any:
        """Returns values between 0 and 1, which are never made extreme."""
        sizes = self._sizes(self._next("fractions"), np.ones(self._shape(shape)))
        return (sizes / (1.12 * _MOST_SIZE)).round(4 if sizes.size > 100 or self._seed else 3)

    def probabilities(self, *shape: Any) -> Any:
        """Returns positive values that sum to 1 along the last axis."""
        sizes = self._sizes(self._next("probabilities"), np.ones(self._shape(shape)))
        return sizes / sizes.sum(-1, keepdims=True)

    def one_hot(self, *shape: Any) -> Any:
        """Returns zeros, with a single 1 along the last axis."""
        *rows, classes = self._shape(shape)
        return np.eye(classes)[self.labels(tuple(rows), classes)]

    def integers(self, low: int, high: int, *shape: Any) -> Any:
        """Returns whole numbers from `low` to `high`, which may repeat."""
        order = self._random(self._next("integers"))
        return order.randint(low, high + 1, self._shape(shape)).astype("int64")

    def labels(self, n: Any, classes: int) -> Any:
        """Draws `n` labels, spread evenly over the classes."""
        order, shape = self._random(self._next("labels")), self._shape((n,))
        spread = order.permutation(math.prod(shape)) + order.randint(classes)
        return order.permutation(classes)[spread % classes].reshape(shape).astype("int64")

    def mask(self, *shape: Any) -> Any:
        """Draws an array of booleans in which every row keeps at least one entry."""
        order, shape = self._random(self._next("mask")), self._shape(shape)
        rows = order.rand(math.prod(shape[:-1]), shape[-1]) < 0.6
        kept = order.randint(shape[-1], size=len(rows))
        rows[0, kept[0] - 1] = False
        rows[np.arange(len(rows)), kept] = True
        return rows.reshape(shape)

    def choice(self, *values: Any) -> Any:
        """Picks one of the values. Each is picked in some case."""
        id = self._next("choice")
        self.choices[id] = len(values)
        return values[self._plan.picks.get(id, 0) % len(values)]

    def number(self, low: float, high: float) -> float:
        """Draws a number between `low` and `high`, with few digits."""
        id = self._next("number")
        share = self._random(id).uniform(0.1, 0.9) + self._jitter(id).uniform(-0.05, 0.05)
        return float(round(low + (high - low) * share, 2 - math.floor(math.log10(high - low or 1))))

    def text(self, words: int) -> str:
        """Returns sentences with so many words, of which some repeat."""
        order, known = self._random(self._next("text")), _WORDS.split()
        chances = order.permutation(1 / np.arange(1, len(known) + 1))
        drawn = order.choice(known, self._shape((words,)), p=chances / chances.sum())
        marks = order.choice(["", ",", "."], words, p=[0.8, 0.1, 0.1])
        sentences = " ".join(map("".join, zip(drawn, marks))).split(". ")
        return ". ".join(sentence.capitalize() for sentence in sentences)

    def _next(self, kind: str) -> str:
        self._calls[self._name, kind] += 1
        return f"{self._name} {kind} {self._calls[self._name, kind]}"

    def _key(self, *facts: object) -> int:
        stream = self._name, self._plan.draw, self._plan.redrawn == self._name
        return zlib.crc32(repr((*stream, *facts)).encode())

    def _random(self, *facts: object) -> Any:
        """NumPy promises to keep this generator's sequence."""
        _ORDER.seed(self._key(*facts, self._plan.is_free and self._seed))
        return _ORDER

    def _jitter(self, id: str) -> Any:
        _JITTER.seed(self._key(id, "jitter", self._seed))
        return _JITTER

    def _shape(self, given: tuple[Any, ...]) -> tuple[int, ...]:
        shape = tuple(given[0] if len(given) == 1 and hasattr(given[0], "__len__") else given)
        if not all(isinstance(size, (int, np.integer)) and size > 0 for size in shape):
            raise Unusable(f"{shape} is not a shape of whole numbers from 1 up")
        if math.prod(map(int, shape)) > self._most:
            message = f"the shape {shape} is over the limit of {self._most:,} values"
            raise Unusable(message, Flaw.TOO_LARGE)
        return shape

    def _sizes(self, id: str, signs: Any) -> Any:
        """Returns different short numbers, so that there is no tie.

        Those of each sign are spread evenly from near 0 up, so that a threshold has values on
        both of its sides.
        """
        order, sizes = self._random(id), np.empty(signs.shape)
        steps = 10 ** max(2, math.ceil(math.log10(signs.size)))  # In a length of 1.
        pairs = int((_MOST_SIZE - _LEAST_SIZE) * steps / 2)
        for parity, places in enumerate((signs > 0, signs < 0)):
            if count := int(places.sum()):
                edges = np.arange(count + 1, dtype="int64") * pairs // count
                ticks = edges[:-1] + (order.rand(count) * np.diff(edges)).astype("int64")
                sizes[places] = _LEAST_SIZE + (2 * order.permutation(ticks) + parity) / steps
        if self._seed:
            jitter = self._jitter(id)
            sizes = (sizes + jitter.uniform(0, 0.4, sizes.shape) / steps) * jitter.uniform(0.9, 1.1)
        return sizes.round(6)

    def _extreme(self, id: str, values: Any, is_positive: bool) -> Any:
        self.arrays.append(id)
        if self._plan.poked == id:
            values.flat[0] = values.flat[0].round() + 3.5
        which, how = self._plan.extreme or ("", "")
        if which not in (id, EVERY_ARRAY):
            return values
        factor, offset, alternates = MAGNITUDES[how]
        rows = values.reshape(-1, values.shape[-1] if values.ndim > 1 else 1)
        offsets = offset * (-1.0 if alternates else 1.0) ** np.arange(len(rows))[:, None]
        if is_positive:
            offsets = 2 * np.maximum(offsets, 0) if alternates else np.maximum(offsets, 0)
        return (rows * factor + offsets).round(12).reshape(values.shape)

    def _encoded(self, value: Any) -> Encoded:
        """Returns what `decode_argument` reads."""
        if isinstance(value, np.generic):
            return value.item()
        if value is None or isinstance(value, (bool, int, float, str)):
            self._spend(len(value) // 8 if isinstance(value, str) else 0)
            return value
        if isinstance(value, dict) and all(isinstance(key, (str, int)) for key in value):
            self._spend(len(value))
            return {"keys": list(value), "parts": list(map(self._encoded, value.values()))}
        if isinstance(value, (bytes, set, frozenset, dict)):
            return self._encoded_literal(value)
        if isinstance(value, np.ndarray) and value.dtype.kind in "US":
            value = value.tolist()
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

    def _encoded_literal(self, value: Any) -> Encoded:
        self._spend(len(literal := literal_of(value)) // 8)
        try:
            literal_eval(literal)
        except (ValueError, SyntaxError):
            message = (
                f"what this {type(value).__name__} holds cannot be stored; make it in the call"
            )
            raise Unusable(message) from None
        return {"literal": literal}

    def _spend(self, values: int) -> None:
        self._room -= values
        if self._room < 0:
            raise Unusable(f"the case is over the limit of {self._most:,} values", Flaw.TOO_LARGE)


@lru_cache(maxsize=256)
def ways_of(text: str) -> list[str]:
    """Returns an input's expression for each recorded call, if `each_call` gives several."""
    node: Any = ast.parse(text, mode="eval").body
    if getattr(getattr(node, "func", None), "id", "") != "each_call" or not node.args:
        return [text]
    return [f"({ast.get_source_segment(text, argument)})" for argument in node.args]


_calls_in = lru_cache(maxsize=4)(json.loads)


def flat_inputs(data: Encoded, name: str = "") -> dict[str, Encoded]:
    """Returns each array and each setting by its name, such as `config['momentum']`."""
    if not name:
        return {k: v for key, part in data.items() for k, v in flat_inputs(part, key).items()}
    if not (isinstance(data, dict) and "parts" in data):
        return {name: data}
    parts = zip(data.get("keys") or range(len(data["parts"])), data["parts"])
    return {k: v for key, part in parts for k, v in flat_inputs(part, f"{name}[{key!r}]").items()}


def mapped(data: Encoded, change: Callable[[str, Encoded], Encoded], name: str = "") -> Encoded:
    """Returns the inputs, with what `change` makes of each entry of `flat_inputs`."""
    if not name:
        return {key: mapped(part, change, key) for key, part in data.items()}
    if not (isinstance(data, dict) and "parts" in data):
        return change(name, data)
    parts = zip(data.get("keys") or range(len(data["parts"])), data["parts"])
    return {**data, "parts": [mapped(part, change, f"{name}[{key!r}]") for key, part in parts]}


def real_arrays(inputs: Mapping[str, Encoded]) -> dict[str, Any]:
    """Returns the inputs that are arrays of floats, decoded."""
    return {
        name: decode_argument({**data, "dtype": "float64"}, "numpy")
        for name, data in flat_inputs(inputs).items()
        if is_array(data) and "float" in data["dtype"]
    }
