"""Finds how a wrong answer is related to the right one, in the same way on every case."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, product
from typing import Any, NamedTuple

from softgrade.base.text import listed
from softgrade.calling.inside.values import Array
from softgrade.questions.inside.rule import is_near, is_right, largest
from softgrade.questions.key import Case
from softgrade.questions.question import Question
from softgrade.questions.trials import Trial, label_of


class Finding(NamedTuple):
    """A mistake that explains the wrong answers, with its constant if it has one."""

    id: str
    title: str
    constant: float | None = None


class _Pair(NamedTuple):
    """A wrong answer beside the right one."""

    got: Array
    wanted: Array
    tolerance: float
    case: Case


def flat_inputs(data: Any, name: str = "") -> dict[str, Any]:
    """Gives each array and each setting by its name, such as `config['momentum']`."""
    if not name:
        return {k: v for key, each in data.items() for k, v in flat_inputs(each, key).items()}
    if not (isinstance(data, dict) and "parts" in data):
        return {name: data}
    parts = zip(data.get("keys") or range(len(data["parts"])), data["parts"])
    return {k: v for key, each in parts for k, v in flat_inputs(each, f"{name}[{key!r}]").items()}


def relations(question: Question, trials: Sequence[Trial]) -> list[Finding]:
    """Gives a relation for each answer that is wrong, or none if any has none."""
    paths = list(dict.fromkeys(path for trial in trials for path in trial.wrong))
    if not (paths and all(trial.got for trial in trials)):
        return []
    found = [next(_relations(question, path, paths, trials), None) for path in paths]
    if all(found):
        return list(dict.fromkeys(filter(None, found)))
    if ignored := [f"`{name}`" for name in _ignored(trials)]:
        verb = "have" if ignored[1:] else "has"
        return [Finding("ignored-argument", f"{listed(ignored)} {verb} no effect")]
    return []


def _pairs(trials: Sequence[Trial], got: str, wanted: str) -> list[_Pair]:
    """Gives none unless every case that has these answers has arrays for both."""
    own = [trial for trial in trials if got in trial.got and wanted in trial.got]
    pairs = [(t.got[got], t.case.wanted[wanted], t.tolerances[wanted], t.case) for t in own]
    usable = [
        _Pair(a, b, most, case)
        for a, b, most, case in pairs
        if isinstance(a, Array) and isinstance(b, Array) and a.is_whole
    ]
    return usable if len(usable) == len(pairs) else []


def _relations(
    question: Question, path: str, wrong: Sequence[str], trials: Sequence[Trial]
) -> Iterator[Finding]:
    label = label_of(question, path)
    for other in (other for other in wrong if other != path):
        crossed = _pairs(trials, path, other), _pairs(trials, other, path)
        if all(own and all(is_right(*pair[:3]) for pair in own) for own in crossed):
            names = [label_of(question, each) for each in wrong if each in (path, other)]
            yield Finding("swapped-results", f"{listed(names)} are swapped")
    if not (pairs := _pairs(trials, path, path)):
        return
    if all(is_right(p.got, _transposed(p.wanted), p.tolerance) for p in pairs):
        yield Finding("transposed", f"{label} is transposed")
    if all(is_near(p.got.values, p.wanted.values, p.tolerance) for p in pairs):
        yield Finding("wrong-shape", f"{label} has the right values, in another shape")
    if not any(value for pair in pairs for value in pair.got.values):
        if len(wrong) == len(trials[0].got):
            yield Finding("unimplemented", f"{label} is always 0")
        return
    factors = [(name, f) for name, f in _factors(pairs) if all(_is_multiple(p, f) for p in pairs)]
    for name, factor in factors[:1]:
        is_constant = len({factor(pair.case) for pair in pairs}) == 1
        constant = factor(pairs[0].case) if is_constant else None
        if constant == -1:
            yield Finding("wrong-sign", f"{label} has the wrong sign")
        yield Finding("wrong-factor", f"{label} is {name} times what it should be", constant)


def _transposed(array: Array) -> Array:
    """Swaps the last two axes."""
    if len(array.shape) < 2 or not array.values:
        return array
    *lead, rows, columns = array.shape
    places = product(range(0, len(array.values), rows * columns), range(columns), range(rows))
    values = [array.values[start + row * columns + column] for start, column, row in places]
    return Array((*lead, columns, rows), values)


def _is_multiple(pair: _Pair, factor: Callable[[Case], float]) -> bool:
    times = factor(pair.case)
    scaled = Array(pair.wanted.shape, [times * value for value in pair.wanted.values])
    return is_right(pair.got, scaled, pair.tolerance * abs(times))


def _factors(pairs: Sequence[_Pair]) -> Iterator[tuple[str, Callable[[Case], float]]]:
    """Gives the factors that are worth a try, each with its name: a number first, then sizes."""
    first = pairs[0]
    if len(first.got.values) == len(first.wanted.values) and largest(first.wanted.values):
        got, wanted = max(zip(first.got.values, first.wanted.values), key=lambda two: abs(two[1]))
        if math.isfinite(measured := float(f"{got / wanted:.6g}")) and measured:
            yield "1/2" if measured == 0.5 else f"{measured:g}", lambda _: measured
    groups = (group for count in (1, 2) for group in combinations(first.case.sizes, count))
    for group, sign, power in product(groups, (1, -1), (1, -1)):

        def factor(case: Case, own: Any = (group, sign, power)) -> float:
            return float(own[1] * math.prod(case.sizes[letter] for letter in own[0]) ** own[2])

        name = "·".join(group)
        name = name if power == 1 else f"1/({name})" if group[1:] else f"1/{name}"
        yield "-" * (sign < 0) + name, factor


def _ignored(trials: Sequence[Trial]) -> list[str]:
    """Gives the inputs whose change alone changes the right answer, and never the student's."""
    first, effects = trials[0], dict[str, list[tuple[bool, bool]]]()
    usual = flat_inputs(first.case.inputs)
    for trial in trials[1:]:
        own = flat_inputs(trial.case.inputs)
        if len(changed := [name for name in own if own[name] != usual.get(name)]) == 1:
            right = zip(
                first.case.wanted.values(), trial.case.wanted.values(), trial.case.tolerances
            )
            matters = not all(is_right(*each) for each in right)
            effects.setdefault(changed[0], []).append((matters, trial.got != first.got))
    ignored = [
        name
        for name, own in effects.items()
        if any(matters for matters, _ in own) and not any(moves for _, moves in own)
    ]
    return ignored if len(ignored) < len(effects) else []
