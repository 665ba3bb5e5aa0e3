"""Lets each size and each setting vary as far as the solution allows. Sizes follow settings."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, islice, product
from typing import Any

from ...key.inside.plans import basic_plans
from .bench import BOUND, VALUE, Attempt, Slot
from .observed import Vocabulary
from .settings import other_values, tidy
from .ties import Size, Ties

LETTER = "{}L"  # The variable of a size that is free, made from its symbol.
_MOST_LETTERS = 7
_MOST_VALUES = 9000  # In a case's inputs. A student's seven nested loops have to get through.
_SHORT = 2
_PROBED = 5  # Sizes in a row, on which a window shows.
Changes = Mapping[str, Any]


class Freeing:
    """Decides each size's formula and each setting's values."""

    def __init__(self, ties: Ties, vocabulary: Vocabulary) -> None:
        self.ties, self._bench = ties, ties.bench
        ties.usual.update({symbol: tidy(value) for symbol, value in ties.usual.items()})
        self.formulas: dict[str, str] = {}  # Of the free sizes, in letters and other symbols.
        self.choices: dict[str, list[Any]] = {}  # The other values of settings and of kernels.
        has_arrays = any(leaf.is_array for leaf in self._bench.leaves.values())
        function = self._bench.sketch.target.function
        for symbol, (path, _) in ties.settings.items():
            leaf, usual = self._bench.leaves[path], ties.usual[symbol]
            self.choices[symbol] = other_values(leaf, usual, function, vocabulary, has_arrays)
        self._tracked = dict(self._tracking())
        self._divisors = dict(self._multiples())
        self._longest = list(self._at_their_longest())
        self._shorten()
        self._add_zeros()
        self.windowed: list[Size] = []
        self.kernels: list[Size] = []
        self._find_windows()
        sizes = [size for size in ties.sizes if not size.formula and size not in self.kernels]
        # One size may have to exceed another, which has to be free first.
        for size in 2 * sorted(sizes, key=lambda size: size not in self.windowed):
            if size.symbol not in self.formulas and len(self.formulas) < _MOST_LETTERS:
                self._free(size)
        self.is_random = self._is_usually_random = self._is_random_with({})
        for symbol, values in self.choices.items():
            self.choices[symbol] = [value for value in values if self._is_allowed(symbol, value)]

    def samples(self) -> Iterator[tuple[dict[str, Any], Attempt]]:
        """Yields the symbols' values on many cases, each with what the solution makes of it."""
        others = self._variations(list(self.choices))
        letters = list(map(LETTER.format, self.formulas))
        longer = [{letter: 7} for letter in letters]
        for changed, plan in product([{}, *others, *longer], self._plans(self.formulas)):
            known = {**plan, **changed}
            if not (outcome := self._run(self.formulas, known)).error:
                values = self.ties.values(known, self.formulas)
                sizes = {size.symbol: values[size.slots[0]] for size in self.ties.sizes}
                yield {**self.ties.usual, **sizes, **known}, outcome

    def is_idle(self, symbol: str) -> bool:
        """Returns whether a real number's other values change no answer, whatever the other
        settings.
        """
        if type(self.ties.usual[symbol]) is not float or not self.choices[symbol]:
            return False
        plan, others = self._plans(self.formulas)[0], [s for s in self.choices if s != symbol]
        return not any(
            self._run(self.formulas, {**plan, **changed, symbol: value}).differs_from(
                self._run(self.formulas, {**plan, **changed})
            )
            for changed in [{}, *self._variations(others)]
            for value in self.choices[symbol]
        )

    def _variations(self, symbols: Sequence[str]) -> list[Changes]:
        """Returns each other value of these symbols alone, and two at once for a window's."""
        singles = [{symbol: value} for symbol in symbols for value in self.choices[symbol]]
        whole = {*self.ties.whole_settings, *(kernel.symbol for kernel in self.kernels)}
        firsts = [(s, self.choices[s][0]) for s in symbols if s in whole and self.choices[s]]
        return [*singles, *map(dict, combinations(firsts if self.windowed else (), 2))]

    def _plans(self, formulas: Mapping[str, str]) -> list[Mapping[str, int]]:
        plans = basic_plans(list(map(LETTER.format, formulas)))
        return [plan.sizes for plan in plans[: 3 if formulas else 1]]

    def _run(self, formulas: Mapping[str, str], changed: Changes) -> Attempt:
        return self._bench.run(self.ties.values(changed, formulas))

    def _tracking(self) -> Iterator[tuple[str, list[tuple[str, int]]]]:
        """Yields each whole setting with the axes of the answer that are as long as it is."""
        usual = self._run({}, {})
        for symbol in self.ties.whole_settings:
            value = self.ties.usual[symbol]
            other = self._run({}, {symbol: (near := value - 1 if value > 1 else value + 1)})
            yield (
                symbol,
                [
                    (path, axis)
                    for path, array in usual.answers.items()
                    for axis, length in enumerate(array.shape)
                    if length == value
                    and getattr(other.answers.get(path), "shape", ())[axis : axis + 1] == (near,)
                ],
            )

    def _at_their_longest(self) -> Iterator[Slot]:
        """Yields each tied axis that could be shorter, but no longer.

        The solution merely puts up with a shorter one, as a loop over an upstream gradient does.
        """
        values = self.ties.values()
        for slot in (s for size in self.ties.sizes if size.slots[1:] for s in size.slots):
            if slot[1] >= 0 and self._runs_with(values, slot, -1):
                yield from [] if self._runs_with(values, slot, 1) else [slot]

    def _runs_with(self, values: Mapping[Slot, Any], slot: Slot, more: int) -> bool:
        return not self._bench.run({**values, slot: values[slot] + more}).error

    def _shorten(self) -> None:
        """Shortens the sizes that only repeat the work, since hundreds of trials follow."""
        for size in self.ties.sizes:
            if size.value > _SHORT and not size.formula and size not in self._divisors:
                lengths = (_SHORT, _SHORT + 1, size.value + 1)
                outcomes = [self._run({}, {size.symbol: length}) for length in lengths]
                if not any(outcome.error or outcome.is_partly_empty for outcome in outcomes):
                    size.value = _SHORT

    def _add_zeros(self) -> None:
        """Tries 0 for a setting that only adds to the answer's size, as padding does."""
        usual = self._run({}, {})
        for symbol in self.ties.whole_settings:
            value = self.ties.usual[symbol]
            larger = self._run({}, {symbol: value + self.ties.stride})
            if (
                value
                and not (larger.error or self._tracked[symbol])
                and larger.shapes > usual.shapes
            ):
                self.choices[symbol] += [0] * (0 not in self.choices[symbol])

    def _find_windows(self) -> None:
        """Finds the sizes that a window slides along, and those that are a window's."""
        alternatives = [{}, *({s: v} for s in self.ties.whole_settings for v in self.choices[s])]
        sizes = [size for size in self.ties.sizes if not size.formula]
        for size in (size for size in sizes if any(axis >= 0 for _, axis in size.slots)):
            for changed in alternatives:
                lengths = range(size.value + 3, size.value + 3 + _PROBED)
                outcomes = [self._run({}, {**changed, size.symbol: n}) for n in lengths]
                shapes = [outcome.shapes for outcome in outcomes if not outcome.error]
                if 1 < len(set(shapes)) < len(shapes) == _PROBED and shapes[0] < shapes[-1]:
                    self.windowed.append(size)
                    break
        roomy = {size.symbol: size.value + 4 * self.ties.stride for size in self.windowed}
        for size in (size for size in sizes if size not in self.windowed):
            longer = size.value + self.ties.stride
            before, after = (self._run({}, {**roomy, size.symbol: n}) for n in (size.value, longer))
            if roomy and not (before.error or after.error) and after.shapes < before.shapes:
                self.kernels.append(size)
                size.value = min(size.value, 3)
                self.choices[size.symbol] = [n for n in (2, 3, 1) if n != size.value]

    def _multiples(self) -> Iterator[tuple[Size, str]]:
        """Yields the sizes that a whole number may cut into groups, each with that number.

        If the solution only needs their product to be a multiple, any could be the one meant.
        """
        numbers = {symbol: self.ties.usual[symbol] for symbol in self.ties.whole_settings}
        sizes = [size for size in self.ties.sizes if not size.formula]
        numbers.update(
            {size.symbol: size.value for size in sizes if VALUE in dict(size.slots).values()}
        )
        for symbol, number in numbers.items():
            multiples = [
                size for size in sizes if size.symbol != symbol and size.value % max(number, 1) == 0
            ]
            uneven = {size.symbol: size.value + 1 for size in multiples}
            if not self.ties.runs(uneven) and all(
                self.ties.runs(dict([u])) for u in uneven.items()
            ):
                yield from ((size, symbol) for size in multiples)

    def _forms(self, size: Size) -> Iterator[str]:
        """Yields the formulas that are worth a try for a size, the freest first."""
        letter, whole = LETTER.format(size.symbol), self.ties.whole_settings
        if size in self.windowed:
            widths = [*(kernel.symbol for kernel in self.kernels), *whole]
            for pad, width, step in product(["", *whole], ["1", *widths], whole):
                if len({pad, width, step}) == 3:
                    # With this remainder, the windows fit the padded size exactly.
                    yield f"{width} + {step} * {letter}" + f" + -2 * {pad} % {step}" * bool(pad)
            yield from (f"{step} * {letter}" for step in (*whole, "2", "4"))
            return
        if size in self._divisors:
            yield f"{self._divisors[size]} * {letter}"
        leaves = self._bench.leaves
        # One class leaves nothing to classify, and sound code differs there.
        is_classes = any(axis in (BOUND, leaves[path].class_axis) for path, axis in size.slots)
        yield from [f"{letter} + 1"] if is_classes else [letter]
        for setting in whole:
            yield from (
                f"{setting} * {letter}",
                f"{setting} + {letter}",
                f"2 * {setting} * {letter}",
            )
        yield from (f"2 * {letter}", f"2 * {letter} + 1", f"{letter} + 2", f"4 * {letter}")
        yield from (f"{other} {sign} {letter}" for sign in "+*" for other in self.formulas)

    def _free(self, size: Size) -> None:
        """Gives the size the formula that allows the most other values of the settings."""
        symbols = [*self.ties.whole_settings, *(kernel.symbol for kernel in self.kernels)]
        others = self._variations(symbols)
        best, fewest = "", len(others) + 1
        for form in self._forms(size):
            formulas = {**self.formulas, size.symbol: form}
            if fewest and self._works(formulas, {}):
                misses = (changed for changed in others if not self._works(formulas, changed))
                if len(missed := list(islice(misses, fewest))) < fewest:
                    best, fewest = form, len(missed)
                # What one form misses, the next is likely to miss too.
                others.sort(key=lambda changed: changed not in missed)
        self.formulas.update({size.symbol: best} if best else {})

    def _works(self, formulas: Mapping[str, str], changed: Changes) -> bool:
        """Returns whether the solution answers ordinary cases, and windows leave no rest."""
        plans = self._plans(formulas)
        if any(size.symbol in formulas for size in self.windowed):  # One may fit them by chance.
            plans.append({letter: size + 1 for letter, size in plans[0].items()})
        for plan in plans:
            values = self.ties.values(known := {**plan, **changed}, formulas)
            outcome = self._bench.run(values)
            is_slip = outcome.is_partly_empty and 0 not in changed.values()  # `key` reports that.
            if outcome.error or is_slip or outcome.size > _MOST_VALUES:
                return False
            if not self.windowed and any(self._runs_with(values, s, 1) for s in self._longest):
                return False
            for symbol, axes in self._tracked.items():
                length = known.get(symbol, self.ties.usual[symbol])
                if any(outcome.answers[path].shape[axis] != length for path, axis in axes):
                    return False
            for size in (size for size in self.windowed if size.symbol in formulas):
                shorter = self._bench.run({**values, **{s: values[s] - 1 for s in size.slots}})
                if not shorter.error and shorter.shapes == outcome.shapes:
                    return False
        return True

    def _is_random_with(self, changed: Changes, as_made: bool = False) -> bool:
        values = self.ties.values({**self._plans(self.formulas)[0], **changed}, self.formulas)
        return self._bench.is_random(values, as_made)

    def _is_allowed(self, symbol: str, value: Any) -> bool:
        """Returns whether a setting may take a value.

        A mode may make the answer random, but a number, such as a net's rate of dropout, may not.
        """
        if not self._works(self.formulas, {symbol: value}):
            return False
        if not self._is_random_with({symbol: value}):
            return True
        is_meant = self._is_usually_random or type(value) in (str, bool)
        is_fair = is_meant and not self._bench.sketch.target.function.trains
        is_fair = is_fair and not self._is_random_with({symbol: value}, as_made=True)
        self.is_random |= is_fair
        return is_fair


def fitted(lengths: Sequence[int], samples: Sequence[Mapping[str, Any]]) -> str:
    """Returns a formula in the samples' symbols that gives each of these lengths, or nothing."""
    if len(set(lengths)) == 1:
        return str(lengths[0])
    symbols = [s for s in samples[0] if len({repr(sample[s]) for sample in samples}) > 1]
    symbols = [s for s in symbols if all(type(sample[s]) is int for sample in samples)]
    terms = [*symbols, *(f"{a} {sign} {b}" for sign in "*+-" for a, b in product(symbols, symbols))]
    terms += (f"{a} - {b} + 2 * {c}" for a, b, c in product(symbols, repeat=3))
    terms += (f"{a} + 2 * {b}" for a, b in product(symbols, repeat=2))
    terms += (f"{a} * {b} * {c}" for a, b, c in product(symbols, repeat=3) if a < b < c)
    terms += (f"({a} + 2 * {b} - {c}) // {d}" for a, b, c, d in product(symbols[:12], repeat=4))
    for term in terms:
        code = compile(term, "<formula>", "eval")
        for factor in (1, 2, 3, 4) if term in symbols else (1,):
            offsets = set()
            for length, sample in zip(lengths, samples):
                try:
                    offsets.add(length - factor * eval(code, {}, sample))
                except ZeroDivisionError:
                    offsets |= {0, 1}
                if len(offsets) > 1:
                    break
            else:
                offset = offsets.pop()
                text = term if factor == 1 else f"{factor} * {term}"
                return f"{text} {'-' if offset < 0 else '+'} {abs(offset)}" if offset else text
    return ""
