"""Tries the solution on a sketch, with given numbers for its sizes and settings."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Tuple

import numpy as np

from ....calling.inside.loader import Loader
from ....calling.inside.streams import Stream
from ....calling.inside.texts import Text
from ....calling.inside.values import decode_argument, packed, read_value
from ...comparing.inside.answers import leaves as arrays_in
from ...key.inside.inputs import Inputs, Plan, mapped, real_arrays
from ...key.inside.records import Unusable
from ...key.inside.solution import Solution, has_content, is_cut, objects_in
from .leaves import Leaf
from .listing import container
from .seen import Seen
from .sketch import Sketch

# An axis of an array, by the leaf's path and the axis's number; or one of the two below.
Slot = Tuple[str, int]
VALUE, BOUND = -1, -2  # A setting's value, and the number of classes that labels have.
_SECONDS, _FIRST_SECONDS = 1.0, 5.0  # For one call. The first may import a library.
_MAKES = re.compile(r"[\w, ]+ = (_?[A-Z]\w*|\w*init\w*)\(")  # An object, or weights.


class Attempt(NamedTuple):
    """An attempt is what the solution made of some inputs.

    Unless `error` is empty, the rest says nothing.
    """

    error: str
    answers: Mapping[str, Any] = {}
    followers: Mapping[str, tuple[int, ...]] = {}  # The shape that each turned out to need.
    shapes: tuple[tuple[int, ...], ...] = ()  # Of the first call's outputs.
    size: int = 0  # The number of values in the inputs.
    is_partly_empty: bool = False

    def differs_from(self, other: Attempt) -> bool:
        """Returns whether the two have other answers."""
        return self.answers.keys() != other.answers.keys() or any(
            array.shape != other.answers[path].shape
            or not np.allclose(array, other.answers[path], 1e-6, 1e-9, equal_nan=True)
            for path, array in self.answers.items()
        )


class Bench:
    """A bench is one sketch, with what all its like examples show of each input."""

    def __init__(self, sketches: Sequence[Sketch], names: Mapping[str, Any], loader: Loader):
        self.sketch = sketch = sketches[0]
        self._names, self._loader = names, loader
        found = [dict(_leaves_of(sketch.inputs)) for sketch in sketches]
        self.leaves = {
            path: Leaf(path, [leaves[path] for leaves in found], sketch.axes.get(path, ()))
            for path in found[0]
        }
        arrays = [leaf for leaf in self.leaves.values() if leaf.is_array]
        is_torch = any(leaf.first.library == "torch" for leaf in arrays)
        self.array = "torch" if is_torch or "torch." in "".join(sketch.lines) else "numpy"
        is_single = any(leaf.dtype == "float32" for leaf in arrays)
        self.dtype = "float32" if is_single and is_torch else "float64"
        self.followers = {
            path: follower
            for path, follower in sketch.followers.items()
            if self.leaves[path].is_real and all(path in sketch.followers for sketch in sketches)
        }
        self._seconds = _FIRST_SECONDS
        self._outcomes: dict[str, Attempt] = {}

    def input_texts(self, texts: Mapping[Slot, str]) -> dict[str, str]:
        """Returns each input's expression, given one for each size and setting."""

        def written(path: str, seen: Seen) -> str:
            if seen.kind == "setting":
                return texts.get((path, VALUE), repr(seen.value))
            if seen.kind == "array":
                sizes = [texts.get((path, axis), "1") for axis in range(len(seen.shape))]
                return self.leaves[path].expression(sizes, texts.get((path, BOUND), ""))
            parts = {key: written(f"{path}[{key!r}]", part) for key, part in seen.parts.items()}
            return container(seen.kind, parts)

        return {name: written(name, seen) for name, seen in self.sketch.inputs.items()}

    def run(self, values: Mapping[Slot, Any], poked: Slot | None = None) -> Attempt:
        """Makes the call. `poked` is an axis whose last place gets other values first."""
        if (key := repr((sorted(values.items()), poked))) not in self._outcomes:
            self._outcomes[key] = self._run(values, poked)
        return self._outcomes[key]

    def with_labels(self, values: Mapping[Slot, Any], path: str, label: int) -> Attempt:
        """Makes the call with one label in every place of an array."""
        return self._run(values, None, (path, label))

    def is_random(self, values: Mapping[Slot, Any], as_made: bool = False) -> bool:
        """Returns whether the answer depends on a random draw, even one that the solution seeds.

        With `as_made`, only the draws count by which its objects and its weights are made.
        """
        first, *others = (self._run(values, None, None, stream, as_made) for stream in range(2, 7))
        return any(not other.error and other.differs_from(first) for other in others)

    def _run(
        self,
        values: Mapping[Slot, Any],
        poked: Slot | None,
        filled: tuple[str, int] | None = None,
        stream_number: int = 1,
        is_pinned_once_made: bool = False,
    ) -> Attempt:
        texts = self.input_texts({slot: repr(value) for slot, value in values.items()})
        question = {"inputs": [pair for pair in texts.items() if pair[0] not in self.followers]}
        try:
            inputs = Inputs({**question, "dtype": self.dtype}, Plan("", {}), 0).values
        except Unusable as error:
            return Attempt(str(error))
        shapes: dict[str, tuple[int, ...]] = {}
        outputs: list[tuple[int, ...]] = []

        def change(path: str, data: Any) -> Any:
            if poked and path == poked[0]:
                return _with_values(data, lambda array: _poke(array, poked[1]))
            return (
                _with_values(data, lambda a: a.fill(filled[1]))
                if filled and path == filled[0]
                else data
            )

        def follow(path: str, leader: Any) -> Any:
            shapes[path] = tuple(np.shape(leader) if isinstance(leader, list) else leader.shape)
            text = self.leaves[path].expression(list(map(str, shapes[path])))
            made = Inputs({"inputs": [(path, text)], "dtype": self.dtype}, Plan("", {}), 0)
            return decode_argument(change(path, made.values[path]), self.array)

        def note(*values: Any) -> None:
            outputs.extend(tuple(getattr(value, "shape", ())) for value in values)

        stream = Stream(stream_number, mixes_seeds=True)

        def pin() -> None:
            if is_pinned_once_made:
                stream.switch_to(1)

        request = {"call": self._trial_call(), "array": self.array, "dtype": self.dtype}
        orders = {
            "request": {**request, "libraries": ["numpy", self.array]},
            "seconds": self._seconds,
        }
        names = {**self._names, "_follow": follow, "_note": note, "_pin": pin}
        inputs = mapped(inputs, change)
        with stream.in_force(self._names.values()):
            reply = Solution(orders, names, self._loader).reply(inputs)
        self._seconds = _SECONDS
        if "raised" in reply:
            return Attempt(_error_of(reply))
        size = sum(array.size for array in real_arrays(inputs).values())
        return _outcome(reply["value"], shapes, outputs, size)

    def _trial_call(self) -> str:
        sketch, lines = self.sketch, list(self.sketch.lines)
        lead_up = enumerate(lines[: sketch.target_line], 1)
        made = max((number for number, line in lead_up if _MAKES.match(line)), default=0)
        lines[made] = f"_pin()\n{lines[made]}"
        for path, follower in sorted(self.followers.items(), key=lambda item: -item[1].line):
            lines.insert(follower.line, f"{path} = _follow({path!r}, {follower.leader})")
        hidden = [follower.leader for follower in self.followers.values() if follower.is_hidden]
        outputs = ", ".join([*hidden, *(name for name, _ in sketch.outputs)])
        answers = ", ".join(f"{name!r}: {name}" for name in sketch.answers)
        return "\n".join([*lines, f"_note({outputs})", f"{{{answers}}}"])


def _leaves_of(inputs: Mapping[str, Seen]) -> Iterator[tuple[str, Seen]]:
    """Yields each array and setting. A tensor's gradient is an input of its own."""
    for name, seen in inputs.items():
        yield from ((path, leaf) for path, leaf in seen.leaves(name) if not path.endswith(".grad"))


def _outcome(
    encoded: Any,
    followers: Mapping[str, tuple[int, ...]],
    outputs: Sequence[tuple[int, ...]],
    size: int,
) -> Attempt:
    if objects := objects_in(encoded):
        return Attempt(f"its answer holds {objects[0]}")
    if is_cut(encoded):
        return Attempt("its answer is too large")
    found = arrays_in(read_value(encoded))
    arrays = {path: leaf for path, leaf in found.items() if not isinstance(leaf, str)}
    # As the codes of its characters, text can be compared as the arrays are.
    texts = {p: np.array([*map(ord, t)]) for p, t in found.items() if isinstance(t, Text)}
    if not any(map(has_content, found.values())):
        return Attempt("it gives no numbers")
    # An infinity beside finite values may be a mask.
    if any(np.isnan(a).any() or (a.size and not np.isfinite(a).any()) for a in arrays.values()):
        return Attempt("it gives nan or inf")
    shapes = tuple(outputs) or tuple(array.shape for array in arrays.values())
    size += sum(map(int, map(np.prod, followers.values())))
    return Attempt(
        "", {**arrays, **texts}, followers, shapes, size, not all(a.size for a in arrays.values())
    )


def _error_of(reply: Mapping[str, Any]) -> str:
    if reply["is_stopped"]:
        return "it takes too long"
    places = [line.strip() for line in reply["traceback"].splitlines() if line.startswith("  File")]
    where = places[-1].replace('"', "").partition(" ")[2].rpartition(",")[0] if places else ""
    return f"it raises {reply['raised'].splitlines()[0][:200]}" + f" ({where})" * bool(where)


def _with_values(data: Any, change: Any) -> Any:
    """Returns an encoded array after `change` has worked on it in place."""
    if not isinstance(data, dict) or "shape" not in data:
        return data
    array = decode_argument({**data, "dtype": "float64"}, "numpy")
    change(array)
    return {**data, "data": packed(array.ravel().tolist())}


def _poke(array: Any, axis: int) -> None:
    """Gives the last place of an axis values of the same kind, of which some are the largest."""
    last = np.moveaxis(array, axis, 0)[-1:]
    if (array == array.round()).all():
        last[...] = np.where(last == array.min(), array.max(), array.min())
    elif array.min() >= 0 and array.max() <= 1:
        last[...] = np.where(last > 0.5, 0.01, 0.99)
    else:
        last[...] = (abs(last) + 3) * np.where(last > 0, 1.5 if array.min() >= 0 else -1, 1)
        last.flat[0] = abs(last.flat[0])
