"""Finds how a wrong array is related to the right one, in the same way on every case."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np

from softgrade.base.text import listed
from softgrade.questions.comparing.inside.answers import is_none
from softgrade.questions.comparing.inside.rule import Standard, errors, is_right, scale_of
from softgrade.questions.explaining.lessons import Finding
from softgrade.questions.explaining.sizes import Sizes
from softgrade.questions.judging.trials import Trial
from softgrade.questions.key.inside.inputs import flat_inputs, real_arrays
from softgrade.questions.key.inside.records import Case
from softgrade.questions.question import Question

_SLIGHT = 0.01  # As a share of the answer's scale.
# With fewer values in a wrong array, or fewer cases that show it, a pattern may be chance.
_LEAST_VALUES, _LEAST_CASES = 6, 2


class _Pair(NamedTuple):
    """A pair is an array of the student's, beside the right one."""

    got: Any
    wanted: Any
    standard: Standard
    case: Case

    def is_as(self, array: Any) -> bool:
        """Returns whether the student's array is this one."""
        return is_right(self.got, array, self.standard)

    @property
    def wrong_places(self) -> Any:
        """Returns a Boolean array that is true at each wrong entry."""
        return errors(self.got, self.wanted, self.standard.comparison) > self.standard.tolerance


def relation(question: Question, path: str, trials: Sequence[Trial]) -> Finding | None:
    """Returns a relation that says exactly what one array is instead."""
    with np.errstate(all="ignore"):
        return next(_relations(question, path, trials), None)


def pattern(question: Question, path: str, trials: Sequence[Trial]) -> Finding | None:
    """Returns a pattern in the errors of one array, which says where to look."""
    pairs = _pairs(trials, path, path)
    if not pairs or any(pair.got.shape != pair.wanted.shape for pair in pairs):
        return None
    if not any(pair.got.size >= _LEAST_VALUES and pair.wrong_places.any() for pair in pairs):
        return None
    with np.errstate(all="ignore"):
        return next(_patterns(question.label_of(path), pairs), None)


def _pairs(trials: Sequence[Trial], got: str, wanted: str) -> list[_Pair]:
    """Returns none unless every case that has these answers has arrays for both."""
    pairs = [
        _Pair(trial.got[got], trial.wanted[wanted], trial.standards[wanted], trial.case)
        for trial in trials
        if got in trial.got and wanted in trial.got
    ]
    return [] if any(isinstance(array, str) for pair in pairs for array in pair[:2]) else pairs


def _stands_for(trials: Sequence[Trial], got: str, wanted: str) -> bool:
    """Returns whether one result has the values that another should have, in whatever shape."""
    pairs = _pairs(trials, got, wanted)
    return any(pair.wanted.any() for pair in pairs) and all(
        is_right(pair.got.ravel(), pair.wanted.ravel(), pair.standard) for pair in pairs
    )


def _relations(question: Question, path: str, trials: Sequence[Trial]) -> Iterator[Finding]:
    label, wrong = question.label_of(path), {p: None for trial in trials for p in trial.wrong}
    for other in wrong:
        if other != path and _stands_for(trials, path, other):
            names = [question.label_of(swapped) for swapped in wrong if swapped in (path, other)]
            if _stands_for(trials, other, path):
                yield Finding("swapped-results", f"{listed(names)} are swapped")
            yield Finding(
                "swapped-results", f"{label} is what {question.label_of(other)} should be"
            )
    if all(is_none(trial.got.get(path, "None")) for trial in trials):
        yield Finding("unimplemented", f"{label} is None")
    if not (pairs := _pairs(trials, path, path)):
        return
    if all(is_right(pair.got.ravel(), pair.wanted.ravel(), pair.standard) for pair in pairs):
        yield Finding("wrong-shape", f"{label} has the right values, in another shape")
    if all(pair.wanted.ndim > 1 and pair.is_as(pair.wanted.swapaxes(-1, -2)) for pair in pairs):
        yield Finding("transposed", f"{label} is transposed")
    if not any(pair.got.any() for pair in pairs):
        yield Finding("unimplemented", f"{label} is always 0")
    inputs = [real_arrays(pair.case.inputs) for pair in pairs]
    shared = [name for name in inputs[0] if all(name in arrays for arrays in inputs)]
    for name in shared:
        if all(pair.is_as(arrays[name]) for pair, arrays in zip(pairs, inputs)):
            yield Finding("not-updated", f"{label} is just `{name}`, as it was given")
    for name, factor in _factors(pairs):
        if all(_is_multiple(pair, factor(pair.case)) for pair in pairs):
            values = {factor(pair.case) for pair in pairs}
            constant = values.pop() if len(values) == 1 else None
            if constant == -1:
                yield Finding("wrong-sign", f"{label} has the wrong sign")
            yield Finding("wrong-factor", f"{label} is {name} times what it should be", constant)


def _patterns(label: str, pairs: Sequence[_Pair]) -> Iterator[Finding]:
    if all(
        is_right(np.sort(pair.got, None), np.sort(pair.wanted, None), pair.standard)
        for pair in pairs
    ):
        yield Finding("wrong-order", f"{label} has the right values, in the wrong places")
    axes = range(pairs[0].got.ndim) if len({pair.got.ndim for pair in pairs}) == 1 else ()
    for axis in axes:
        lines = [np.moveaxis(pair.wrong_places, axis, 0) for pair in pairs]
        if sum(len(line) > 2 and line.any() for line in lines) < _LEAST_CASES:
            continue
        for name, end in (("last", -1), ("first", 0)):
            place, rests = f"the {name} place of axis {axis}", [np.delete(a, end, 0) for a in lines]
            if not any(rest.any() for rest in rests):
                yield Finding("partly-wrong", f"{label} is wrong only in {place}")
            is_mostly_wrong = all(rest.mean() > 0.5 for rest in rests if rest.any())
            if is_mostly_wrong and not any(line[end].any() for line in lines):
                yield Finding("partly-wrong", f"{label} is right in {place}, and little else")
    if all((pair.got[pair.wrong_places] == 0).all() for pair in pairs):
        yield Finding("partly-wrong", f"{label} is right, but for entries that are left at 0")
    for axis in (axis for axis in axes if any(pair.got.shape[axis] > 2 for pair in pairs)):
        spreads = (
            np.ptp(pair.got - pair.wanted, axis=axis) <= 2 * pair.standard.tolerance
            for pair in pairs
        )
        if all(spread.all() for spread in spreads):
            yield Finding(
                "wrong-offset", f"{label} is off by the same amount all along axis {axis}"
            )
    if all(
        (abs(pair.got - pair.wanted) <= _SLIGHT * scale_of(pair.wanted)).all() for pair in pairs
    ):
        yield Finding("slightly-off", f"{label} is off by under {_SLIGHT:.0%} of its largest entry")


def _is_multiple(pair: _Pair, times: float) -> bool:
    return bool(times) and is_right(pair.got, times * pair.wanted, pair.standard.times(abs(times)))


def _factors(pairs: Sequence[_Pair]) -> Iterator[tuple[str, Callable[[Case], float]]]:
    """Yields the factors that are worth a try, with their names: a number, sizes, and settings."""
    first = pairs[0]
    if first.got.size == first.wanted.size and scale_of(first.wanted):
        place = np.nan_to_num(abs(first.wanted), posinf=0).argmax()
        measured = float(f"{first.got.flat[place] / first.wanted.flat[place]:.6g}")
        if math.isfinite(measured) and abs(measured - 1) > _SLIGHT:
            yield "1/2" if measured == 0.5 else f"{measured:g}", lambda _: measured
    sizes = Sizes([pair.case for pair in pairs])
    numbers = {pair.case: sizes.of(pair.case) | _settings(pair.case) for pair in pairs}
    groups = [*([name] for name in numbers[first.case]), *combinations(sizes.names, 2)]
    for group, sign, power in product(groups, (1, -1), (1, -1)):

        def factor(case: Case, form: Any = (group, sign, power)) -> float:
            whole = math.prod(numbers[case].get(name, 0) for name in form[0])
            return float(form[1] * whole ** form[2]) if whole else 0.0

        name = "·".join(group)
        name = name if power == 1 else f"1/({name})" if group[1:] else f"1/{name}"
        if len({factor(pair.case) for pair in pairs}) > 1:
            yield ("-" if sign < 0 else "") + name, factor


def _settings(case: Case) -> dict[str, float]:
    settings = flat_inputs(case.inputs).items()
    return {f"`{name}`": v for name, v in settings if type(v) in (int, float)}
