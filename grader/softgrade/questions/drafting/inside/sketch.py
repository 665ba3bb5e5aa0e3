"""Writes an example as a question whose sizes and settings are still open."""

from __future__ import annotations

import inspect
import math
import re
from collections.abc import Mapping
from typing import Any, Tuple

from ...key.inside.records import Unusable
from .watching import CACHE, Argument, Example

Slot = Tuple[Argument, int]  # An axis of an array; CLASSES for its labels; or an integer setting.
CLASSES = -1
_ARRAYS = {
    "real": "array({shape})",
    "positive": "positive({shape})",
    "constant": "positive({shape})",
    "unit": "rng.uniform(0.05, 0.95, ({shape},)).round(3)",
    "mask": "mask({shape})",
    "binary": "1.0 * mask({shape})",
    "labels": "labels({count}, {classes})",
    "one-hot": "np.eye({1})[labels({0}, {1})]",
    "one-hot columns": "np.eye({0})[labels({1}, {0})].T",
    "probabilities": "rng.dirichlet([5] * ({1}), {0})",
    "probability columns": "rng.dirichlet([5] * ({0}), {1}).T",
}


class Sketch:
    """A question that is being drafted. Has the call's `lines`, its `inputs`, and its `answers`."""

    def __init__(
        self, example: Example, functions: Mapping[str, Any], returns: Mapping[str, Any]
    ) -> None:
        self.inputs: dict[str, Argument] = {}
        self.lines: list[str] = []
        self.answers: list[str] = []
        self.upstream: tuple[str, str] | None = None  # A gradient that is shaped like an output.
        self.kinds: dict[Argument, str] = {}
        self._functions, self._returns, self._made = functions, returns, {}  # type: ignore[var-annotated]
        self._outputs: list[tuple[str, tuple[int, ...]]] = []
        self._taken = {name.partition(".")[0] for name in functions} | {"np", "torch", "layer"}
        if example.instance is not None:
            self._make_instance(example)
        elif example.forward:
            self.lines.append(f"{(out := self._name('out'))} = {self._call(example.forward)}")
            self._outputs.append((out, example.forward.result.shape))
        self._finish(example, self._call(example, is_last=True))
        self.leaves = [leaf for each in self.inputs.values() for leaf in each.leaves()]
        if not any(leaf.shape for leaf in self.leaves):
            raise Unusable("it takes no array")
        self.is_torch = any(leaf.is_torch for leaf in self.leaves)

    def _name(self, wish: str) -> str:
        name = next(
            n for n in (wish, *(f"{wish}{k}" for k in range(2, 99))) if n not in self._taken
        )
        self._taken.add(name)
        return name

    def _input(self, wish: str, argument: Argument) -> str:
        for name, known in self.inputs.items():
            if known is argument or (known.value is argument.value and argument.kind != "setting"):
                return name
        for leaf in argument.leaves():
            if leaf.kind == "opaque":
                raise Unusable(f"its argument {wish} holds a {type(leaf.value).__name__}")
        name = self._name(wish)
        self.inputs[name] = argument
        return name

    def _call(self, example: Example, is_last: bool = False) -> str:
        function, words = self._functions.get(example.title), {}
        for name, argument in sorted(example.arguments.items(), key=lambda a: not a[1].made_by):
            if argument.made_by:
                words[name] = self._result(*argument.made_by)
            elif example.depth and CACHE.search(name) and argument.parts:
                raise Unusable(f"no example shows which call makes its {name}")
            else:
                words[name] = self._input(name, argument)
                alike = [out for out, shape in self._outputs if shape and shape == argument.shape]
                if is_last and alike and not self.upstream and re.match("(?i)d|g|up", name):
                    self.upstream = words[name], alike[-1]
        parameters = inspect.signature(function).parameters if function else {}
        optional = {n for n, p in parameters.items() if p.default is not p.empty or p.kind > 1}
        listed = ", ".join(f"{n}=" * (n in optional) + words[n] for n in example.arguments)
        owner, _, method = example.title.rpartition(".")
        if method == "__init__":
            return f"{owner}({listed})"
        callee = example.title if example.instance is None else f"layer.{method}"
        return f"{callee.replace('.__call__', '')}({listed})"

    def _result(self, maker: Example, place: Any) -> str:
        if maker not in self._made:
            if len(self._made) > 3 or maker.instance is not None:
                raise Unusable("its cache comes from too long a chain of calls")
            self._made[maker] = []
            call, parts = self._call(maker), maker.result.parts
            wishes = ("cache" if place in maker.caches else "out" for place in parts)
            names = self._made[maker] = list(map(self._name, wishes))
            self._outputs += [(names[0], parts[0].shape)]
            self.lines.append(f"{', '.join(names)} = {call}")
        return str(self._made[maker][place])

    def _make_instance(self, example: Example) -> None:
        """Gives it its parameters as inputs, and runs the pass that this one builds on."""
        made = [each for each in example.before if each.title.endswith(".__init__")][:1]
        call = self._call(made[0]).partition("(")[2] if made else ")"
        self.lines.append(f"layer = {type(example.instance).__name__}({call}")
        for path, argument in made[0].state.items() if made else ():
            is_given = any(argument.value is each.value for each in self.inputs.values())
            if not (is_given or re.search(r"[.']d[A-Zwb]|grad", path)):
                words = [w for w in re.findall(r"[^\W\d]\w*", path) if w not in ("data", "value")]
                self.lines.append(f"layer{path} = {self._input((words or ['w'])[-1], argument)}")
        passes = [e for e in example.before if re.search(r"\.(forward|__call__)$", e.title)]
        if passes and not re.search(r"\.(forward|__call__|predict)$", example.title):
            self.lines.append(f"{(out := self._name('out'))} = {self._call(passes[-1])}")
            self._outputs.append((out, passes[-1].result.shape))

    def _finish(self, example: Example, call: str) -> None:
        result, wishes = example.result, self._returns.get(example.title, [])
        kept = [
            p for p in example.state if result.value is None or re.search(r"[.']d[A-Zwb]|grad", p)
        ]
        kept = kept if "backward" in example.title or result.value is None else []
        if result.kind == "tuple":
            wishes = wishes if len(wishes) == len(result.parts) else [""] * len(result.parts)
            names = []
            for (place, part), wish in zip(result.parts.items(), wishes):
                is_cache = place in example.caches or (place and CACHE.search(wish))
                is_private = is_cache or any(leaf.kind == "opaque" for leaf in part.leaves())
                fresh = f"new_{wish}" if wish in self._taken else wish or f"result{place + 1}"
                fresh = "out" if example.caches and not (place or wish) else fresh
                names.append("_" if is_private else self._name(fresh))
            self.answers = [name for name in names if name != "_"]
            self.lines.append(f"{', '.join(names)}{',' * (len(names) == 1)} = {call}")
        elif result.value is None or not kept:
            self.lines.append(call)
        else:
            self.answers.append(self._name("result"))
            self.lines.append(f"{self.answers[0]} = {call}")
        for path in kept:
            self.answers.append(self._name("_".join(["its", *re.findall(r"\w+", path)])))
            self.lines.append(f"{self.answers[-1]} = layer{path}")
        if result.value is None and not self.answers:  # It works in place, if it does anything.
            self.answers = [n for n, a in self.inputs.items() if any(e.shape for e in a.leaves())]

    def slots(self) -> dict[Slot, int]:
        """Gives each size as it was seen. One of 1 is taken to be meant."""
        sizes = {(a, axis): size for a in self.leaves for axis, size in enumerate(a.shape)}
        whole = {(a, 0): a.value for a in self.leaves if type(a.value) is int}
        for labels in (each for each in self.leaves if each.kind == "labels"):
            others = [n for (a, _), n in {**sizes, **whole}.items() if a is not labels]
            fitting = sorted(
                (n for n in others if n > labels.largest), key=lambda n: (n in labels.shape, n)
            )
            sizes[labels, CLASSES] = [*fitting, max(int(labels.largest) + 1, 2)][0]
        return {**sizes, **{slot: n for slot, n in whole.items() if n > 1 and n in sizes.values()}}

    def products(self) -> dict[Slot, list[Slot]]:
        """Gives the sizes that are those of another array's rows, flattened."""
        return {
            (own, axis): [(other, inner) for inner in range(1, len(other.shape))]
            for own in self.leaves
            for axis, size in enumerate(own.shape)
            for other in self.leaves
            if len(own.shape) == 2
            and len(other.shape) > 2
            and 1 < size == math.prod(other.shape[1:])
        }

    def expression(self, argument: Argument, texts: Mapping[Slot, str]) -> str:
        """Writes an input, with `texts` for its sizes and its settings."""
        if argument.kind == "setting":
            return texts.get((argument, 0), repr(argument.value))
        parts = [self.expression(each, texts) for each in argument.parts.values()]
        if argument.kind == "dict":
            return f"{{{', '.join(f'{k!r}: {v}' for k, v in zip(argument.parts, parts))}}}"
        if argument.kind in ("list", "tuple"):
            return f"[{', '.join(parts)}]" if argument.kind == "list" else f"({', '.join(parts)},)"
        sizes = [texts[argument, axis] for axis in range(len(argument.shape))]
        shape = ", ".join(sizes)
        text = _ARRAYS[self.kinds.get(argument, argument.kind)].format(
            *sizes,
            shape=shape,
            count=shape if len(sizes) == 1 else f"({shape})",
            classes=texts.get((argument, CLASSES)),
        )
        return f"({text}).tolist()" if hasattr(argument, "is_list") else text
