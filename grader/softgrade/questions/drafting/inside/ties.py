"""Finds which sizes of the examples belong together, and small values on which the solution runs.

A tie between two sizes stays, unless there is evidence that the task does not need it.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, count, islice, permutations, product
from typing import Any

from ...key.inside.records import Unusable
from .bench import BOUND, VALUE, Bench, Slot

_SMALL = 8  # A size up to here is tried as it is.
_MOST_TIED = 9  # Slots among which the independent ones are sought.
_MOST_ATTEMPTS = 30


class Size:
    """A size is some axes and whole numbers that are always equal."""

    def __init__(self, symbol: str, slots: list[Slot], seen: tuple[int, ...]) -> None:
        self.symbol, self.slots = symbol, slots  # The symbol stands for it in a formula.
        self.seen = seen  # In each example.
        self.value = seen[0]
        self.formula = ""  # If it follows from other sizes and settings.


class Ties:
    """These are the sizes and the settings of a bench, each with a value on which the solution
    runs.
    """

    def __init__(self, bench: Bench) -> None:
        self.bench, self._symbols = bench, (f"_{number}_" for number in count())
        self.sizes: list[Size] = []
        self.settings: dict[str, Slot] = {}  # By symbol.
        self.usual: dict[str, Any] = {}  # Each setting's value, by symbol.
        self._group()
        self._shrink()
        self._part_settings()
        self._bound_labels()
        for size in self.sizes:  # A part that is split off is appended, and is looked at in turn.
            while not size.formula and self._split(size):
                pass
        self._relate()

    def values(self, changed: Mapping[str, Any] = {}, formulas: Mapping[str, str] = {}) -> Any:
        """Returns the number in each slot, with some symbols changed or given other formulas."""
        known = {**self.usual, **{size.symbol: size.value for size in self.sizes}, **changed}
        pending = {size.symbol: formulas.get(size.symbol, size.formula) for size in self.sizes}
        pending = {
            symbol: text for symbol, text in pending.items() if text and symbol not in changed
        }
        for _ in pending:  # A formula may use one that stands later.
            known.update({symbol: _evaluated(text, known) for symbol, text in pending.items()})
        slots = {slot: known[size.symbol] for size in self.sizes for slot in size.slots}
        return {**slots, **{slot: known[symbol] for symbol, slot in self.settings.items()}}

    def runs(self, changed: Mapping[str, Any] = {}) -> bool:
        """Returns whether the solution answers, with these symbols changed."""
        return not self.bench.run(self.values(changed)).error

    @property
    def whole_settings(self) -> list[str]:
        """Returns the symbols of the settings that are small whole numbers."""
        return [s for s, value in self.usual.items() if type(value) is int and 0 <= value <= _SMALL]

    @property
    def stride(self) -> int:
        """Returns a step by which any size can grow and still be cut up as it was."""
        step = 2
        for value in filter(None, map(self.usual.get, self.whole_settings)):
            step = step * value // math.gcd(step, value) if step * value <= 24 else step
        return step

    def add_setting(self, slot: Slot, value: Any) -> str:
        """Makes a setting of the slot, and returns its symbol."""
        symbol = next(self._symbols)
        self.settings[symbol], self.usual[symbol] = slot, value
        return symbol

    def _add_size(self, slots: list[Slot], seen: tuple[int, ...]) -> Size:
        self.sizes.append(size := Size(next(self._symbols), slots, seen))
        return size

    def _group(self) -> None:
        """Ties the axes that are equal in every example, and the whole numbers that equal them."""
        by_values: dict[tuple[int, ...], list[Slot]] = {}
        self._of_followers: set[tuple[int, ...]] = set()
        for path, leaf in self.bench.leaves.items():
            for axis in range(len(leaf.first.shape)):
                seen = tuple(example.shape[axis] for example in leaf.examples)
                if path in self.bench.followers:
                    self._of_followers.add(seen)
                elif max(seen) > 1:  # An axis of size 1 stays, since examples broadcast along it.
                    by_values.setdefault(seen, []).append((path, axis))
        for path, leaf in self.bench.leaves.items():
            seen = tuple(leaf.values[: len(leaf.examples)])
            is_size = seen in by_values or seen in self._of_followers
            if not leaf.is_array and type(seen[0]) is int and is_size and max(seen) > 1:
                by_values.setdefault(seen, []).append((path, VALUE))
            elif not leaf.is_array:
                self.add_setting((path, VALUE), seen[0])
        for seen, slots in by_values.items():
            self._add_size(slots, seen)

    def _formulas(self, size: Size) -> Iterator[str]:
        """Yields each way in which a size follows from others in every example."""
        others = [other for other in self.sizes if other is not size and not other.formula]
        seen = {other.symbol: other.seen for other in others}
        of = {slot: other.symbol for other in others for slot in other.slots}
        texts = []
        for path, leaf in self.bench.leaves.items():  # An array's rows, flattened.
            axes = [(path, axis) for axis in range(1, len(leaf.first.shape))]
            texts += [" * ".join(of[slot] for slot in axes if slot in of)] * (len(axes) > 1)
        for sign in "*+":
            texts += (f"{a} {sign} {b}" for a, b in combinations(seen, 2))
        texts += (
            " * ".join(three) for three in permutations(seen, 3) if list(three) == sorted(three)
        )
        texts += (
            form.format(a)
            for a in seen
            for form in ("{} + 1", "2 * {}", "3 * {}", "4 * {}", "{0} * {0}")
        )
        for text in filter(None, dict.fromkeys(texts)):
            examples = (dict(zip(seen, values)) for values in zip(*seen.values()))
            if tuple(eval(text, {}, example) for example in examples) == size.seen:
                yield text

    def _shrink(self) -> None:
        """Makes large sizes small, and raises an error if the solution runs on no small ones."""
        large = sorted(
            (size for size in self.sizes if size.value > _SMALL), key=lambda size: size.value
        )
        taken = {size.value for size in self.sizes}
        for size in large:
            # It stays a multiple of what it was cut into, such as heads or groups.
            parts = [
                v for v in map(self.usual.get, self.whole_settings) if v and not size.value % v
            ]
            step = max([1, *parts]) * (2 if size.value % (2 * max([1, *parts])) == 0 else 1)
            multiples = [n for n in range(step, 2 * max(step, _SMALL) + 1, step) if n > 2]
            size.value = next((n for n in multiples if n not in taken), multiples[0])
            taken.add(size.value)
        small = {size: size.value for size in large}
        ways = [["", *self._formulas(size), None] for size in large]
        attempts = sorted(islice(product(*ways), 2000), key=lambda way: sum(w != "" for w in way))
        errors = []
        for attempt in [*attempts[:_MOST_ATTEMPTS], [None] * len(large)]:
            for size, way in zip(large, attempt):
                size.formula, size.value = way or "", size.seen[0] if way is None else small[size]
            if not (error := self.bench.run(self.values()).error):
                return
            errors.append(error)
        is_seen = self.bench.sketch.target.result.kind != "unknown"
        inputs = "other values like its example's" if is_seen else "what its docstring describes"
        raise Unusable(f"on {inputs}, {errors[0]}")

    def _part_settings(self) -> None:
        """Unties a whole number that decides the answer's shape, such as a window's width."""
        shapes = self.bench.run(values := self.values()).shapes
        for size in list(self.sizes):
            for slot in [slot for slot in size.slots if slot[1] == VALUE and size.slots[1:]]:
                outcomes = (self.bench.run({**values, slot: values[slot] + by}) for by in (1, -1))
                if not self._bounds_labels(size) and any(
                    not outcome.error and outcome.shapes != shapes for outcome in outcomes
                ):
                    size.slots.remove(slot)
                    self._part(slot, size, values)

    def _part(self, slot: Slot, size: Size, values: Mapping[Slot, Any]) -> None:
        """Makes the number a size of its own if it is a weight's, and else a setting."""
        before, after = (self.bench.run(v) for v in (values, {**values, slot: values[slot] + 1}))
        weights = [p for p, follower in self.bench.followers.items() if "." in follower.leader]
        if not after.error and any(before.followers[p] != after.followers[p] for p in weights):
            self._add_size([slot], size.seen).value = size.value
        else:
            self.add_setting(slot, values[slot])

    def _bounds_labels(self, size: Size) -> bool:
        labels = (leaf for leaf in self.bench.leaves.values() if leaf.is_labels)
        return any(leaf.high + 1 == max(size.seen) for leaf in labels)

    def _bound_labels(self) -> None:
        """Ties each array of labels to the size or the whole number that bounds it."""
        for path, leaf in self.bench.leaves.items():
            if not leaf.is_labels:
                continue
            highs = [example.high for example in leaf.examples]
            for symbol, slot in list(self.settings.items()):
                seen = tuple(example.value for example in self.bench.leaves[slot[0]].examples)
                is_above = all(type(n) is int and n > high for n, high in zip(seen, highs))
                if is_above and (max(seen) == leaf.high + 1 or self._is_limit(path, slot)):
                    del self.settings[symbol], self.usual[symbol]
                    self._add_size([slot], seen).value = min(seen[0], _SMALL)
            above = [
                size for size in self.sizes if all(n > high for n, high in zip(size.seen, highs))
            ]
            above.sort(key=lambda size: (any(p == path for p, _ in size.slots), size.seen))
            limits = (size for size in above if self._is_limit(path, size.slots[0]))
            exact = (
                size
                for size in above
                if max(size.seen) == leaf.high + 1 and size.slots[0][0] != path
            )
            numbers = (size for size in exact if any(axis == VALUE for _, axis in size.slots))
            if bound := next(limits, None) or next(numbers, None):
                bound.slots.append((path, BOUND))

    def _is_limit(self, path: str, slot: Slot) -> bool:
        """Returns whether the solution takes only labels below the slot's value."""
        limit = (values := self.values())[slot]
        below, at = (self.bench.with_labels(values, path, label) for label in (limit - 1, limit))
        return not below.error and bool(at.error or at.shapes != below.shapes)

    def _split(self, size: Size) -> bool:
        """Parts a size in two, if the docstring or the solution shows that they are independent."""
        first, *others = size.slots
        counts = range(len(others)) if len(size.slots) <= _MOST_TIED else ()
        for part in ([first, *more] for n in counts for more in combinations(others, n)):
            rest = [slot for slot in size.slots if slot not in part]
            if self._are_independent(part, rest):
                size.slots = part
                self._add_size(rest, size.seen).value = size.value
                return True
        return False

    def _are_independent(self, one: Sequence[Slot], other: Sequence[Slot]) -> bool:
        sides = [[slot for slot in side if slot[1] >= 0] for side in (one, other)]
        if not all(sides):
            return False
        values, leaves = self.values(), self.bench.leaves
        names = [{leaves[p].axes[axis] for p, axis in side if leaves[p].axes} for side in sides]
        if names[0] & names[1]:
            return False
        grown = [{**values, **{s: values[s] + self.stride for s in side}} for side in (one, other)]
        if all(names):
            return any(not self.bench.run(larger).error for larger in grown)
        return all(not self.bench.run(larger).error for larger in grown) and all(
            self._reads_last(larger, slot) for larger, side in zip(grown, sides) for slot in side
        )

    def _reads_last(self, values: Mapping[Slot, Any], slot: Slot) -> bool:
        poked = self.bench.run(values, poked=slot)
        return not poked.error and poked.differs_from(self.bench.run(values))

    def _relate(self) -> None:
        """Finds a formula for each size that cannot change by itself."""
        for size in sorted(self.sizes, key=lambda size: -size.value):
            if size.formula or self.runs({size.symbol: size.value + self.stride}):
                continue
            for formula in self._formulas(size):
                size.formula = formula
                bases = [other for other in self.sizes if other.symbol in formula]
                if all(self.runs({base.symbol: base.value + self.stride}) for base in bases):
                    break
                size.formula = ""


def _evaluated(formula: str, known: Mapping[str, Any]) -> Any:
    try:
        return eval(formula, {}, known)
    except ZeroDivisionError:
        return 0  # No array has this size, so the case fails.
