"""Drafts a question from each function's examples, and frees what the solution lets vary."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import combinations
from typing import Any, Callable

import numpy as np

from ....calling.inside.loader import Loader
from ....calling.inside.values import read_value
from ...comparing.inside.answers import leaves
from ...key.inside.inputs import Inputs, Plan
from ...key.inside.plans import basic_plans
from ...key.inside.records import Unusable
from ...key.inside.solution import Solution
from .sketch import CLASSES, Sketch, Slot
from .watching import UPSTREAM, Example, watch

_MOST_EXAMPLES_TRIED = 3
_MOST_TIED = 8  # Equal sizes among which the independent ones are sought.
_MOST_LETTERS = 7
_SMALL = 12  # A size up to here is tried as it is.
_LETTERS = {1: "D", 2: "ND", 3: "NTD", 4: "NCHW"}
_NEEDS_A_RANGE = re.compile(r"log|sqrt|clip|clamp|\*\* *-?0?\.5")
_WINDOW = re.compile(r"(?i)stride|pool|window|kernel")
_LABELS = re.compile(r"(?i)^[yt](_|$)|label|target|class|true|pred|ind|id")
# Sound code may read such a number off an array instead.
_COUNT = re.compile(r"(?i)^[nmdck]$|^n_|num|size|dim|len|batch|class|count")
Texts = Mapping[Slot, str]


def serve(
    loader: Loader, orders: Mapping[str, Any], requests: list[Any], send: Callable[[Any], None]
) -> None:
    """Sends, for each function that is asked for, a question or the reason for none."""
    (asked,) = requests
    examples = watch(loader, asked["titles"], asked["seconds"])
    names = {n: v for own in loader.entry_names[::-1] for n, v in own.items() if callable(v)}
    for each in examples:  # A neighbouring file's function may have been called through its module.
        names.setdefault(each.title.partition(".")[0], None)
    has_raised = any(kind in ("raised", "stopped") for kind, _, _ in loader.events)
    functions = {e.title: _function(e.title, names) for e in examples}
    for title, source in asked["wanted"].items():
        own = sorted((each for each in examples if each.title == title), key=_awkwardness)
        reasons = [] if own else ["no example calls it" + ", or gets that far" * has_raised]
        if own and names[title.partition(".")[0]] is None:
            own, reasons = [], ["it is in another file, and is not imported by its name"]
        for example in own[:_MOST_EXAMPLES_TRIED]:
            try:
                sketch = Sketch(example, functions, asked["returns"])
                question = _Draft(sketch, own, source, names, loader).question()
            except Unusable as error:
                reasons.append(str(error))
            except Exception as error:  # One odd function must not cost the others their drafts.
                reasons.append(f"its example could not be read ({error!r})")
            else:
                send({"title": title, "question": question})
                break
        else:
            send({"title": title, "reason": reasons[0]})


def _function(title: str, names: Mapping[str, Any]) -> Any:
    owner, _, method = title.partition(".")
    return getattr(names[owner], method, None) if method else names[owner]


def _awkwardness(example: Example) -> tuple[Any, ...]:
    """Prefers a cache that is seen being made, real values to constants, and small sizes."""
    leaves = [leaf for each in example.arguments.values() for leaf in each.leaves()]
    has_cache = any(each.made_by for each in example.arguments.values())
    size = sum(math.prod(leaf.shape) for leaf in leaves)
    return not has_cache, size > 2000, example.depth, -sum(len(leaf.shape) for leaf in leaves)


def _is_shared(group: list[Slot]) -> bool:
    """Whether these sizes are the examples or the channels of several arrays, and no image's."""
    return len(group) > 1 and all(axis < len(array.shape) - 2 for array, axis in group)


class _Draft:
    """Makes a question of one example, by trying on the solution what may vary."""

    def __init__(
        self, sketch: Sketch, examples: list[Example], source: str, names: Any, loader: Loader
    ) -> None:
        self._sketch, self._examples, self._source = sketch, examples, source
        self._names, self._loader = names, loader
        self._seen, self._products = sketch.slots(), sketch.products()
        self._whole = [leaf for leaf in sketch.leaves if type(leaf.value) is int]
        # With a window or a stride, the output's shape is no simple size.
        is_image = any(len(leaf.shape) > 2 for leaf in sketch.leaves)
        is_said = examples[0].forward or any(map(_WINDOW.search, sketch.inputs))
        self._has_windows = bool(self._whole and (is_image or is_said))
        # An upstream gradient's shape follows from those too, and here no forward pass gives it.
        has_gradient = any(UPSTREAM.fullmatch(name) for name in sketch.inputs)
        self._is_rigid = bool(self._whole) and has_gradient and "back" in examples[0].title.lower()
        self._is_rigid &= not sketch.upstream
        self._snug: list[Slot] = []
        self._complaint = ""

    def question(self) -> dict[str, Any]:
        sizes = self._small_sizes()
        for slot in [slot for slot in sizes if self._is_equal_by_chance(slot, sizes)]:
            del sizes[slot]
        self._widen_values(sizes)
        if self._has_windows:
            self._snug = [slot for slot in sizes if sizes[slot] > 1 and self._is_snug(slot, sizes)]
        texts = {slot: str(size) for slot, size in sizes.items()}
        for group in self._groups(sizes):
            if not self._is_rigid or _is_shared(group):
                texts = next(filter(self._works, self._freed(group, sizes, texts)), texts)
        for leaf in self._sketch.leaves:
            if self._is_rigid and leaf in self._whole:
                texts[leaf, 0] = repr(leaf.value)
            elif leaf.kind == "setting" and not re.search("[A-Z]", texts.get((leaf, 0), "")):
                others = (v for v in self._other_values(leaf) if v != leaf.value)
                fine = [v for v in others if self._works({**texts, (leaf, 0): repr(v)})]
                values = ", ".join(map(repr, [leaf.value, *fine[:3]]))
                texts[leaf, 0] = f"choice({values})" if fine else repr(leaf.value)
        question = self._written(texts)
        orders = self._orders(question)
        inputs = Inputs(orders, basic_plans(orders["sizes"])[0], 0).values
        first = Solution(orders, self._names, self._loader).sample("basic", inputs)
        answers = set(question["answers"])
        if answers and answers <= self._sketch.inputs.keys() - {*first.changed}:
            raise Unusable("it returns nothing, and changes nothing")
        return question

    def _written(self, texts: Texts, is_trial: bool = False) -> dict[str, Any]:
        sketch, texts = self._sketch, dict(texts)
        for slot, factors in self._products.items():
            own = (texts[each] for each in factors)
            texts[slot] = " * ".join(f"({text})" if " " in text else text for text in own)
        inputs = {name: sketch.expression(each, texts) for name, each in sketch.inputs.items()}
        lines, answers = list(sketch.lines), sketch.answers
        if sketch.upstream:
            gradient, output = sketch.upstream
            place = next(n for n, line in enumerate(lines) if re.match(rf"{output}\b", line)) + 1
            if self._has_windows:
                inputs[gradient] = "array(23)"
                resized = f"np.resize({gradient}, np.shape({output}))"  # It may be a list.
                resized = f"torch.tensor({resized})" if sketch.is_torch else resized
                lines.insert(place, f"{gradient} = {resized}")
            if is_trial:
                lines[place + self._has_windows :] = [
                    f"assert {gradient}.shape == {output}.shape",
                    *(lines[place + self._has_windows :] if not self._has_windows else [output]),
                ]
                answers = [] if self._has_windows else answers
        is_single = any(getattr(each, "dtype", "") == "float32" for each in sketch.leaves)
        return {
            "call": "\n".join(lines),
            "answers": answers,
            "inputs": list(inputs.items()),
            "array": "torch" if sketch.is_torch else "numpy",
            "dtype": "float32" if is_single and sketch.is_torch else "float64",
        }

    def _orders(self, question: Mapping[str, Any]) -> dict[str, Any]:
        last = ", ".join(f"{name!r}: {name}" for name in question["answers"])
        call = question["call"] + f"\n{{{last}}}" * bool(last)
        request = {
            "call": call,
            "libraries": ["numpy", question["array"]],
            "array": question["array"],
            "dtype": question["dtype"],
        }
        text = " ".join(re.sub(r"'.*?'|\.T", "", each) for _, each in question["inputs"])
        letters = list(dict.fromkeys(re.findall(r"\b[A-Z]\b", text)))
        return {**question, "request": request, "sizes": letters, "decimals": 4, "seconds": 2}

    def _shapes(self, texts: Texts, plan: Plan | None = None) -> list[Any] | None:
        """Gives the shapes of the solution's answers, or None if it has no finite answer."""
        orders = self._orders(self._written(texts, is_trial=True))
        try:
            inputs = Inputs(orders, plan or Plan("", {}), 0).values
        except Unusable as error:
            self._complaint = str(error)
            return None
        reply = Solution(orders, self._names, self._loader).reply(inputs)
        if "raised" in reply:
            self._complaint = f"it raises {reply['raised']}"
            return None
        own = [a for a in leaves(read_value(reply["value"])).values() if not isinstance(a, str)]
        self._complaint = "it gives no finite numbers"
        is_sound = own and all(each.size and np.isfinite(each).all() for each in own)
        return [each.shape for each in own] if is_sound else None

    def _runs(self, sizes: Mapping[Slot, int]) -> bool:
        return bool(self._shapes({slot: str(size) for slot, size in sizes.items()}))

    def _works(self, texts: Texts) -> bool:
        """Whether the solution answers every ordinary case, with no row left over by a window."""
        letters = self._orders(self._written(texts))["sizes"]
        for plan in basic_plans(letters)[: 3 if letters else 1]:
            if not (shapes := self._shapes(texts, plan)):
                return False
            for slot in self._snug:
                if self._shapes({**texts, slot: f"{texts[slot]} - 1"}, plan) == shapes:
                    return False
        return len(letters) <= _MOST_LETTERS

    def _is_equal_by_chance(self, slot: Slot, sizes: Mapping[Slot, int]) -> bool:
        """Whether a whole number that equals a size is a setting, such as a window or a step."""
        leaf = slot[0]
        if leaf not in self._whole or sizes[slot] != leaf.value:
            return False
        is_a_count = any(map(_COUNT.search, self._names_of(leaf))) and not self._has_windows
        return not is_a_count and self._runs({**sizes, slot: leaf.value - 1})

    def _is_snug(self, slot: Slot, sizes: Mapping[Slot, int]) -> bool:
        """Whether one less of this size, alone, gives an answer of another shape."""
        texts = {each: str(size) for each, size in sizes.items()}
        less = self._shapes({**texts, slot: str(sizes[slot] - 1)})
        return bool(slot[0].shape) and less != self._shapes(texts)

    def _small_sizes(self) -> dict[Slot, int]:
        """Gives sizes on which the solution runs: small ones for as many as it allows."""
        large = sorted({size for size in self._seen.values() if size > _SMALL})
        spare = [size for size in range(4, 4 + 3 * _SMALL, 2) if size not in self._seen.values()]
        for kept in [[], *([each] for each in large), large]:
            smaller = {big: small for big, small in zip(large, spare) if big not in kept}
            sizes = {slot: smaller.get(size, size) for slot, size in self._seen.items()}
            if self._runs(sizes):
                return sizes
        raise Unusable(f"when it is tried on other values, {self._complaint}")

    def _widen_values(self, sizes: Mapping[Slot, int]) -> None:
        """Lets an array be any real one, unless the solution seems to need the example's range."""
        loose = ["constant", *([] if _NEEDS_A_RANGE.search(self._source) else ["positive", "unit"])]
        kinds = self._sketch.kinds
        for leaf in self._sketch.leaves:
            is_named_so = any(map(_LABELS.search, self._names_of(leaf)))
            is_data = leaf.kind == "labels" and (len(leaf.shape) == 2 or not is_named_so)
            if leaf.kind in loose or (is_data and min(leaf.shape) > 1):
                kinds[leaf] = "real"
                if not self._runs(sizes):
                    del kinds[leaf]

    def _groups(self, sizes: Mapping[Slot, int]) -> Iterator[list[Slot]]:
        """Gives the sizes that have to be equal. Those of a square example need not be."""

        def is_free(part: Any) -> bool:
            return self._runs({**sizes, **{slot: 2 * sizes[slot] for slot in part}})

        upstream = self._sketch.inputs[self._sketch.upstream[0]] if self._sketch.upstream else None
        own = [
            s
            for s in sizes
            if s not in self._products and not (self._has_windows and s[0] is upstream)
        ]
        own = [s for s in own if s[1] != CLASSES or s[0] not in self._sketch.kinds]
        for size in dict.fromkeys(sizes[slot] for slot in own if sizes[slot] > 1):
            left = [slot for slot in own if sizes[slot] == size]
            while left:
                counts = range(len(left) - 1 if len(left) <= _MOST_TIED else 0)
                parts = ([left[0], *more] for n in counts for more in combinations(left[1:], n))
                # A window that is as large as its image cannot grow, but the image can.
                enough = any if self._has_windows else all
                free = (p for p in parts if enough(map(is_free, (p, {*left} - {*p}))))
                group = next(free, left)
                left = [slot for slot in left if slot not in group]
                if any(slot[0].shape for slot in group):
                    yield group

    def _freed(self, group: list[Slot], sizes: Mapping[Slot, int], texts: Texts) -> Iterator[Any]:
        """Gives ways of letting these sizes vary: freely, in whole strides, or as multiples."""
        (argument, axis), size = group[0], sizes[group[0]]
        taken = {*self._sketch.inputs, *re.findall("[A-Z]", " ".join(texts.values()))}
        usual = _LETTERS.get(len(argument.shape), "N" * 9)[axis] if argument.shape else "D"
        is_classes = any(place == CLASSES for _, place in group)
        letter = next(
            each for each in ("C" if is_classes else usual) + "DMKFPQRSUV" if each not in taken
        )
        step = math.prod({leaf.value for leaf in self._whole if 1 < leaf.value <= size} or {1})
        stride = f"{step} * {letter}" if step > 1 else letter
        forms = [
            letter,
            f"{stride} + {size - step}" if size > step else stride,
            f"{size} * {letter}",
        ]
        # One class leaves nothing to classify, and sound code differs there.
        forms = [f"{letter} + 1", *forms] if is_classes else forms
        return ({**texts, **dict.fromkeys(group, form)} for form in forms)

    def _names_of(self, leaf: Any) -> Iterator[str]:
        """Gives the input that it is, or its key in an input that is a dict."""
        for name, each in self._sketch.inputs.items():
            yield from (str(k) for k, part in [(name, each), *each.parts.items()] if part is leaf)

    def _other_values(self, leaf: Any) -> list[Any]:
        """Gives those that other examples have in its place, and for a number unusual ones."""
        value, found = leaf.value, []
        for example in self._examples:
            leaves = [each for a in example.arguments.values() for each in a.leaves()]
            if leaf in leaves:
                for other in self._examples:
                    theirs = [each for a in other.arguments.values() for each in a.leaves()]
                    found += (
                        [theirs[leaves.index(leaf)].value] if len(theirs) == len(leaves) else []
                    )
        found = [each for each in found if type(each) is type(value)]
        if type(value) is int:
            # Sound code may divide by a stride or a count, but padding can be 0.
            is_padding = any("pad" in text for text in self._names_of(leaf))
            found = [1, *[0] * is_padding, *found] if value >= 0 else []
            found = [each for each in found if each <= max(value, _SMALL)]
        elif type(value) is float:
            moderate = 0.1 if 0 < value < 0.05 else 0.25 if value == 0.5 else 0.5
            found.insert(0, 2 * value if value >= 1 else moderate)
        with suppress(TypeError):
            return list(dict.fromkeys(found))
        return []
