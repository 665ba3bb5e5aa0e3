"""Finds the kind of case in which an answer goes wrong, where it is right in the others."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, permutations
from typing import Any

from softgrade.base.text import listed
from softgrade.questions.evidence import has_nan
from softgrade.questions.relations import Finding, flat_inputs
from softgrade.questions.trials import Trial

Facts = dict[str, Any]  # A case's sizes and settings, by the names that a report gives them.
Condition = tuple[str, Callable[[Facts], bool]]
# Of the cases that meet a condition, this share has to fail, or it says little. It is not all,
# since a small case may have no room for the mistake.
_LEAST_SHARE = 0.5
_SMALL = {"small", "tiny"}


def condition(trials: Sequence[Trial]) -> Finding | None:
    """Gives a condition that every failing case meets, and that few others do."""
    failing = [trial for trial in trials if trial.fails]
    if all(trial.case.extreme for trial in failing):
        return _range(failing)
    facts = [(_facts(trial), trial.fails) for trial in trials if not trial.case.extreme]
    ranked = []
    for text, holds in _conditions([own for own, _ in facts]):
        meeting = [fails for own, fails in facts if holds(own)]
        is_needed = sum(meeting) == sum(fails for _, fails in facts)
        if is_needed and len(meeting) < len(facts) and sum(meeting) >= _LEAST_SHARE * len(meeting):
            ranked.append((len(meeting), text))
    best = min(ranked, key=lambda each: each[0], default=None)
    return best and Finding("special-case", best[1])


def _range(failing: Sequence[Trial]) -> Finding:
    twists = [trial.case.extreme or [] for trial in failing]
    names = list(dict.fromkeys(f"`{name}`" for name, _ in twists if name != "*"))
    ways = {how for _, how in twists}
    size = "small" if ways <= _SMALL else "large or small" if ways & _SMALL else "large"
    who = f"{listed(names, 'or')} is" if names else "all the arrays are"
    then = ", and then nan or inf" * all(map(has_nan, failing))
    return Finding("out-of-range", f"right until {who} {size}{then}")


def _facts(trial: Trial) -> Facts:
    settings = flat_inputs(trial.case.inputs).items()
    return trial.case.sizes | {f"`{k}`": v for k, v in settings if not isinstance(v, dict)}


def _conditions(cases: Sequence[Facts]) -> Iterator[Condition]:
    """Gives the plainest first. Each is true where the answer is said to go wrong."""
    values = {name: list(dict.fromkeys(c.get(name) for c in cases)) for name in cases[0]}
    settings = [name for name in values if name[0] == "`" and values[name][1:]][:12]
    sizes = [name for name in values if name[0] != "`"]

    def test(text: str, holds: Callable[..., bool], *names: str) -> Condition:
        return text, lambda facts: all(n in facts for n in names) and holds(*map(facts.get, names))

    for name in settings:
        for value in values[name][:8]:
            yield test(f"right unless {name} is {value!r}", lambda a, v=value: a == v, name)
        for value in values[name][:8]:
            yield test(f"right only when {name} is {value!r}", lambda a, v=value: a != v, name)
    for name in sizes:
        yield test(f"right unless {name} is 1", lambda a: a == 1, name)
        yield test(f"right only when {name} is 1", lambda a: a != 1, name)
        yield test(f"right until {name} is large", lambda a: a > 64, name)
    whole = [name for name in settings if all(type(each) is int for each in values[name])]
    for group in (whole, sizes):
        for a, b in combinations(group, 2):
            yield test(f"right only when {a} equals {b}", lambda x, y: x != y, a, b)
            yield test(f"right unless {a} equals {b}", lambda x, y: x == y, a, b)
        for a, b in permutations(group, 2):
            yield test(f"right unless {a} is less than {b}", lambda x, y: x < y, a, b)
    yield "right unless a size is 1", lambda facts: 1 in map(facts.get, sizes)
