"""Finds the kind of case in which an answer goes wrong, where it is right in the others."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, permutations
from typing import Any, NamedTuple

from softgrade.base.text import listed
from softgrade.calling.inside.values import is_array
from softgrade.questions.explaining.evidence import has_nan
from softgrade.questions.explaining.lessons import Finding
from softgrade.questions.explaining.sizes import Sizes
from softgrade.questions.judging.trials import Trial
from softgrade.questions.key.inside.inputs import MAGNITUDES, flat_inputs
from softgrade.questions.key.inside.records import EVERY_ARRAY

# A case's sizes, settings and shapes, by the names that a report gives them.
Facts = dict[str, Any]
# Of the cases that meet a condition, this share has to fail, or it says little. It is not all,
# since a small case may have no room for the mistake.
_LEAST_SHARE = 0.5
_MANY = 64


class _Condition(NamedTuple):
    """A condition is something that is true of some cases, and may be what they fail for."""

    text: str
    holds: Callable[..., bool]
    names: tuple[str, ...]  # The facts that `holds` takes.
    is_the_cure: bool = False  # It is where it does not hold that the answer goes wrong.
    must_be_exact: bool = False

    def is_suspect(self, facts: Facts) -> bool:
        """Returns whether the answer is said to go wrong on a case with these facts."""
        is_known = all(name in facts for name in self.names)
        return (is_known and self.holds(*map(facts.get, self.names))) != self.is_the_cure

    def claim(self, is_exact: bool) -> str:
        """Says no more than is so: unless it is exact, some suspect cases have passed."""
        if self.is_the_cure:
            return f"right only when {self.text}" if is_exact else f"right whenever {self.text}"
        return f"right unless {self.text}" if is_exact else f"wrong only when {self.text}"


def condition(trials: Sequence[Trial], allows_cures: bool = True) -> Finding | None:
    """Returns a condition that every failing case meets, and that few others do."""
    failing = [trial for trial in trials if trial.fails]
    if all(trial.case.extreme for trial in failing):
        return _range(failing)
    sizes = Sizes([trial.case for trial in trials])
    cases = [(sizes.of(trial.case) | _inputs(trial), trial.fails) for trial in trials]
    ranked = []
    plain = _conditions([facts for facts, _ in cases], sizes.names)
    for candidate in (*plain, *_usual_settings(cases, sizes.names)):
        suspects = [fails for facts, fails in cases if candidate.is_suspect(facts)]
        is_exact, is_needed = all(suspects), sum(suspects) == len(failing)
        is_telling = len(suspects) < len(cases) and len(failing) >= _LEAST_SHARE * len(suspects)
        is_allowed = (is_exact or not candidate.must_be_exact) and (
            allows_cures or not candidate.is_the_cure
        )
        if is_needed and is_telling and is_allowed:
            ranked.append((len(suspects), candidate.claim(is_exact)))
    best = min(ranked, key=lambda pair: pair[0], default=None)
    return best and Finding("special-case", best[1])


def _range(failing: Sequence[Trial]) -> Finding:
    extremes = [trial.case.extreme for trial in failing if trial.case.extreme]
    names = list(dict.fromkeys(f"`{name}`" for name, _ in extremes if name != EVERY_ARRAY))
    sizes = sorted({"small" if MAGNITUDES[how][0] < 1 else "large" for _, how in extremes})
    who = f"{listed(names, 'or')} is" if names else "all the arrays are"
    then = ", and then nan or inf" if all(map(has_nan, failing)) else ""
    return Finding("out-of-range", f"right until {who} {' or '.join(sizes)}{then}")


def _inputs(trial: Trial) -> Facts:
    return {f"`{name}`": _fact(data) for name, data in flat_inputs(trial.case.inputs).items()}


def _fact(data: Any) -> Any:
    """Returns an array's shape, or a setting's value."""
    if is_array(data):
        return tuple(data["shape"])
    return _Literal(data["literal"]) if isinstance(data, dict) else data


class _Literal(str):
    """A literal is bytes, a set or a dict, as it is written in Python."""

    __repr__ = str.__str__


def _usual_settings(cases: Sequence[tuple[Facts, bool]], sizes: list[str]) -> Iterator[_Condition]:
    """Yields that all those settings are as usual, of which a change alone makes a case fail."""
    (usual, fails), *others = cases
    names: dict[str, None] = {}
    for facts in (facts for facts, fails in others if fails):
        changed = [n for n, v in facts.items() if v != usual.get(n) and not isinstance(v, tuple)]
        settings = [name for name in changed if name not in sizes]
        if (
            len(settings) == 1
        ):  # A size may follow from a setting, as an image's does from a stride.
            names[settings[0]] = None
    if len(names) > 1 and not fails:
        values = tuple(map(usual.get, names))
        text = listed(f"{name} is {value!r}" for name, value in zip(names, values))
        yield _Condition(text, lambda *given: given == values, tuple(names), True)


def _conditions(cases: Sequence[Facts], sizes: list[str]) -> Iterator[_Condition]:
    """Yields the plainest first."""
    values = {name: list(dict.fromkeys(facts.get(name) for facts in cases)) for name in cases[0]}
    arrays = [name for name in values if isinstance(values[name][0], tuple)]
    settings = [name for name in values if name not in sizes + arrays and values[name][1:]][:12]
    for name in settings:
        for is_the_cure in (False, True):
            for place, value in enumerate(values[name][:8]):
                # That some unusual value always works is chance, unless all others always fail.
                facts = (name,), is_the_cure, is_the_cure and place > 0
                yield _Condition(f"{name} is {value!r}", lambda a, v=value: a == v, *facts)
    for name in sizes:
        yield _Condition(f"{name} is 1", lambda a: a == 1, (name,))
        yield _Condition(f"{name} is 1", lambda a: a == 1, (name,), True, True)
        yield _Condition(f"{name} is large", lambda a: a > _MANY, (name,))
    for a, b in combinations(sizes, 2):
        yield _Condition(f"{a} and {b} are 1", lambda x, y: x == y == 1, (a, b), True, True)
    whole = [name for name in settings if all(type(value) is int for value in values[name])]
    for group in (whole, sizes):
        for a, b in combinations(group, 2):
            for is_the_cure in (True, False):
                yield _Condition(f"{a} equals {b}", lambda x, y: x == y, (a, b), is_the_cure)
        for a, b in permutations(group, 2):
            yield _Condition(f"{a} is less than {b}", lambda x, y: x < y, (a, b))
    for a in whole:
        for b, c in combinations([name for name in whole if name != a], 2):
            text = f"{a} is less than {b} or {c}"
            yield _Condition(text, lambda x, y, z: x < max(y, z), (a, b, c))
    for name in arrays:
        if all(isinstance(shape, tuple) and len(shape) > 1 for shape in values[name]):
            text = f"the last two axes of {name} are of one size"
            yield _Condition(text, lambda shape: shape[-2] == shape[-1], (name,), True)
    yield _Condition("a size is 1", lambda *given: 1 in given, tuple(sizes))
