"""Widens one recorded call into many cases, by varying all that the solution shows may vary."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from itertools import permutations
from operator import lt
from typing import Any

from ...key.inside.records import Unusable
from .observed import Parameter
from .relations import relations_in
from .seen import Snapshot, changes, flat
from .sizes import may_vary, sizes_in
from .template import LARGE, Size, Template, largest_label, spare_letters
from .trial import Trial

_MOST_LETTERS = 6
_LARGE_COUNT = 12
_ODD_WINDOWS = (3, 5, 7)
_FEWEST_FOR_A_RANGE, _USUAL_SIZE = 4, 2.5
_SOLVES = re.compile(r"solve|p?inv(erse)?|lstsq|svd|eigh?|(slog)?det|cholesky|cov|qr")
_SPLITS = re.compile(r"reshape|view|\w*split|chunk|unflatten|rearrange")
_A_GRADIENT = re.compile(r"(?i)d_?(out|y|z|a|h|l)\w*|grad\w*|upstream\w*")


class Widening:
    """A widening is the search for one call's template."""

    def __init__(
        self,
        trial: Trial,
        inputs: Mapping[str, Snapshot],
        examples: Sequence[Mapping[str, Snapshot]],
        deadline: float,
    ) -> None:
        """`examples` are the inputs of every call that has the same lines."""
        self._trial, self._sketch, self._deadline = trial, trial.sketch, deadline
        self._examples = [flat(dict(example)) for example in examples]
        bare = Template(inputs, (), spare_letters(self._sketch.is_taken), {})
        function = self._sketch.target.function
        self._relations = relations_in(bare.leaves, self._examples)
        self._bare = replace(
            bare,
            exact=self._relations.ratios,
            sizes=sizes_in(bare.leaves, [Template(e, (), (), {}).leaves for e in examples]),
            is_split=any(map(_SPLITS.fullmatch, function.reaches)),
            is_ordered=any(map(_SOLVES.fullmatch, function.reaches)),
            of_constructors=frozenset(
                p for p in bare.leaves if p.partition("[")[0] in self._sketch.of_constructors
            ),
            counts=tuple(
                path for path, leaf in bare.leaves.items() if self._is_a_count(path, leaf)
            ),
        )
        # With no forward pass to hold it against, nothing shows that a gradient is misshapen.
        self._is_rigid = bool(self._bare.counts) and any(
            name not in self._sketch.followers and self._has_windows(seen)
            for name, seen in inputs.items()
            if _A_GRADIENT.fullmatch(name) and seen.kind == "array"
        )

    def _has_windows(self, gradient: Snapshot) -> bool:
        arrays = [leaf for leaf in self._sketch.inputs.values() if leaf.kind == "array"]
        return any(leaf.shape != gradient.shape for leaf in arrays)

    def template(self) -> Template:
        """Returns the widest template that holds. Raises `Unusable` if none does."""
        template = self._first_that_holds()
        for path in (path for path, leaf in template.leaves.items() if leaf.kind == "setting"):
            if not (template.size_of(path) or path in template.exact):
                template = self._with_other_values(template, path)
        for size in sorted(template.sizes, key=lambda size: bool(size.formula)):
            if size not in template.free and self._may_be_free(size, template):
                free = replace(template, free=(*template.free, size))
                ways = [
                    free,
                    *([replace(free, untied=(*free.untied, size))] if size.numbers else []),
                ]
                template = next((way for way in ways if self._holds(way)), template)
        for path in (path for size in template.untied for path in size.numbers):
            template = self._with_other_values(template, path)
        return template

    def over_the_examples_range(self, template: Template) -> Template | None:
        """Lets the numbers of a function of numbers lie anywhere among those of its examples."""
        floats = [path for path, leaf in template.leaves.items() if type(leaf.value) is float]
        floats = [path for path in floats if path not in template.exact]
        rows = [
            [example[p].value for p in floats]
            for example in self._examples
            if example.keys() >= {*floats}
        ]
        columns = list(zip(*(row for row in rows if all(type(v) in (int, float) for v in row))))
        ranges = {}
        for path, values in zip(floats, columns):
            low, high = max(min(values), -_USUAL_SIZE), min(max(values), _USUAL_SIZE)
            if len(set(values)) >= _FEWEST_FOR_A_RANGE and high - low > 0.1:
                ranges[path] = float(f"{low:.2g}"), float(f"{high:.2g}")
        are_in_order = any(all(map(lt, one, other)) for one, other in permutations(columns, 2))
        has_arrays = any(leaf.kind == "array" for leaf in template.leaves.values())
        spread = replace(template, ranges=ranges)
        return (
            spread if ranges and not (are_in_order or has_arrays) and self._holds(spread) else None
        )

    def _holds(self, template: Template) -> bool:
        return self._trial.holds(template, self._deadline)

    def _may_be_free(self, size: Size, template: Template) -> bool:
        has_room = len(template.free) < min(_MOST_LETTERS, len(template.letters))
        is_a_batch = all(
            axis == 0 and len(template.leaves[path].shape) > 2 for path, axis in size.axes
        )
        # What follows from this size changes with it.
        followers = [
            other for other in template.sizes if other.formula and size in other.formula[1]
        ]
        is_safe = all(may_vary(one, template) for one in (size, *followers))
        # Sound programs differ on where the middle of an even window is.
        is_a_window = self._sketch.target.function.halves and size.real in _ODD_WINDOWS
        return has_room and is_safe and not is_a_window and (is_a_batch or not self._is_rigid)

    def _first_that_holds(self) -> Template:
        """Starts as close to the real call as its size allows."""
        errors = []
        for makers in self._makers():
            bare = replace(self._bare, makers=makers)
            for size in (size for size in bare.sizes if size.formula and not may_vary(size, bare)):
                size.formula = None
            large = [
                s
                for s in bare.sizes
                if s.real > LARGE and not s.formula and self._may_be_free(s, bare)
            ]
            large = sorted(large, key=lambda size: -size.real)[:_MOST_LETTERS]
            subsets = [
                large,
                *([s for s in large if s is not kept] for kept in large if large[1:]),
                [],
            ]
            for free in dict.fromkeys(map(tuple, subsets)):
                for choices in [small, {}] if (small := self._small_counts(bare)) else [{}]:
                    try:
                        self._trial.start_from(
                            template := replace(bare, free=free, choices=choices)
                        )
                    except Unusable as error:
                        errors.append(error)
                    else:
                        return template
        raise errors[0]

    def _makers(self) -> Iterator[dict[str, str]]:
        """Yields which arrays to draw anew, the boldest way first."""
        arrays = {path: leaf for path, leaf in self._bare.leaves.items() if leaf.kind == "array"}
        call = self._sketch.target
        changed = {leaf.identity for _, leaf in changes(call.arguments, call.after)}
        changed |= {leaf.identity for _, leaf in changes(call.state, call.new_state)}
        free, zeros = {}, []
        for path, leaf in arrays.items():
            is_real = "float" in leaf.dtype
            namesakes = (example.get(path) for example in self._examples)
            others = [other for other in namesakes if other and other.kind == "array"]
            is_constant = (
                is_real and leaf.value is not None and leaf.value.min() == leaf.value.max()
            )
            is_a_gradient = path in self._sketch.followers and is_constant and leaf.value.any()
            if (
                leaf.is_free
                or leaf.is_parameter
                or is_a_gradient
                or (is_constant and any(o.is_free for o in others))
            ):
                free[path] = "array"
            elif (
                is_constant
                and leaf.identity not in changed
                and all(o.value is not None and not o.value.any() for o in others)
            ):
                zeros.append(path)  # A parameter that is always 0 would hide its own term.
        ways = [{**free, **dict.fromkeys(zeros, maker)} for maker in ("array", "positive") if zeros]
        needed = {path: "array" for path in free if arrays[path].value is None}
        yield from (*ways, free, *([needed] if needed != free else []))

    def _small_counts(self, template: Template) -> dict[str, tuple[Any, ...]]:
        """Returns a small value for each large count, such as that of a batch or of the epochs."""
        bound = max(map(largest_label, template.leaves.values()), default=0)
        large = [
            path
            for path, leaf in template.leaves.items()
            if type(leaf.value) is int and leaf.value > _LARGE_COUNT and not template.size_of(path)
            if not (bound and bound < leaf.value <= 2 * bound + 2) and "seed" not in path
        ]
        large = [path for path in large if path not in template.exact]
        if not any(leaf.kind == "array" for leaf in template.leaves.values()):
            large = [path for path in large if template.leaves[path].value > 100]
        values = sorted({template.leaves[path].value for path in large})
        small = {path: (3 + values.index(template.leaves[path].value),) for path in large}
        return small if self._relations.allow(replace(template, choices=small)) else {}

    def _parameter(self, path: str) -> Parameter:
        name = path.partition("[")[0]
        found = self._sketch.parameters.get(name, Parameter(name))
        has_a_default = any(path == f"{name}[{key!r}]" for key, _ in found.entries)
        return found._replace(default="an entry's") if has_a_default else found

    def _is_a_count(self, path: str, leaf: Snapshot) -> bool:
        is_idle = self._parameter(path).is_a_loops_length or "seed" in path
        return type(leaf.value) is int and leaf.value > 0 and not is_idle

    def _with_other_values(self, template: Template, path: str) -> Template:
        """Gives a setting the further values on which the solution runs, and answers otherwise."""
        first = template.values_of(path)[0]
        usual = self._trial.first_answer(template)
        for value in self._other_values(template, path, first):
            wider = template.with_choice(path, *template.values_of(path), value)
            has_an_effect = self._trial.first_answer(template.with_choice(path, value)) != usual
            if has_an_effect and self._relations.allow(wider) and self._holds(wider):
                # A weight of 0 would leave its term out of the ordinary cases.
                template = (
                    wider.with_choice(path, value, first)
                    if first == 0 and type(value) is float
                    else wider
                )
        return template

    def _other_values(self, template: Template, path: str, value: Any) -> Iterator[Any]:
        """Yields none for what may be a label, since a label is never invented."""
        has_a_default = bool(self._parameter(path).default)
        seen = {
            example[path].value
            for example in self._examples
            if path in example and example[path].kind == "setting"
        }
        is_a_label = not has_a_default and seen <= {-1, 0, 1} and seen != {0.0}
        is_alone = not any(leaf.kind == "array" for leaf in template.leaves.values())
        if type(value) is float and value % 1 and is_alone:
            return  # It is the data, and the seed varies it.
        if type(value) is bool:
            yield from [not value] if has_a_default or "[" in path else ()
        elif type(value) is float and 0 < value < 0.05 and self._parameter(path).ends_a_loop:
            return  # With a coarse tolerance, the answer would show just when a loop stops.
        elif type(value) is float and abs(value) < 1e9 and not is_a_label and len(seen) < 4:
            yield 0.3 if not value else 0.1 if 0 < value < 0.05 else float(f"{value / 2:.3g}")
        elif type(value) is int and value >= 0 and not self._is_rigid and "seed" not in path:
            is_an_index = self._trial.first_answer(template.with_choice(path, float(value))) is None
            if is_an_index or has_a_default or value > 1:
                yield from self._other_counts(template, path, value)

    def _step_of(self, path: str) -> int:
        """Returns by how much a count may change, if it is to divide as in every example.

        `h * w // 4` and `(h // 2) * (w // 2)` are both sound where the examples' counts are even.
        """
        function = self._sketch.target.function
        seen = (example[path].value for example in self._examples if path in example)
        values = [value for value in seen if type(value) is int]
        step = reduce(math.gcd, values, function.divisor or 1)
        keeps_its_parity = function.halves and len({value % 2 for value in values}) == 1
        return 2 * step if keeps_its_parity and step % 2 else step

    def _other_counts(self, template: Template, path: str, value: int) -> Iterator[int]:
        real = template.leaves[path].value
        labels = [label for leaf in template.leaves.values() if (label := largest_label(leaf))]
        fixed = [size.real for size in template.sizes if size not in template.free]
        step = self._step_of(path) if real > 1 else 1
        for other in (value + step, value - step):
            keeps_labels = all(
                label + 1 != real and (label < other or label >= real) for label in labels
            )
            keeps_sizes = path not in template.counts or all(
                (other <= length or real > length)
                and (real < 2 or length % real or not length % max(other, 1))
                for length in fixed
            )
            if other > 0 and keeps_labels and keeps_sizes:
                yield other
