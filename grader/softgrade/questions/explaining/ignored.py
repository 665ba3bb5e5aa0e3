"""Finds an input that the student's code is blind to, and makes sure by trying."""

from collections.abc import Iterable, Sequence
from itertools import combinations

import numpy as np

from softgrade.base.text import listed
from softgrade.calling.caller import Caller
from softgrade.calling.inside.values import is_array, packed, unpacked
from softgrade.questions.comparing.inside.rule import is_right
from softgrade.questions.explaining.lessons import Finding
from softgrade.questions.judging.trials import KeyedQuestion, Trial
from softgrade.questions.key.inside.inputs import flat_inputs, mapped
from softgrade.questions.key.inside.records import Encoded

_MOST_SUSPECTS = 4


def ignored_inputs(asked: KeyedQuestion, trials: Sequence[Trial], caller: Caller) -> list[str]:
    """Returns the inputs that matter to the wrong arrays, and never change the student's."""
    paths = {path for trial in trials for path in trial.wrong}
    if not (paths and all(trial.got.keys() >= paths for trial in trials)):
        return []
    inputs = {trial: flat_inputs(trial.case.inputs) for trial in trials}
    matters, moves = set(), set()
    for one, other in combinations(trials, 2):
        if one.case.sizes == other.case.sizes:
            differing = [n for n, data in inputs[one].items() if data != inputs[other].get(n)]
            if len(differing) == 1 and not _is_the_same(one, other, paths):
                moves.add(differing[0])
            elif len(differing) == 1 and not all(
                is_right(one.wanted[path], other.wanted[path], one.standards[path])
                for path in paths
            ):
                matters.add(differing[0])
    suspects = [name for name in inputs[trials[0]] if name in matters - moves]
    if not moves or len(suspects) > _MOST_SUSPECTS:  # Then the answer is as good as constant.
        return []
    # A few pairs can agree by chance, where the answer is a label. So every case gets a twin.
    seen = {name: [values.get(name) for values in inputs.values()] for name in suspects}
    batches = [
        [asked.request(_with_other(trial, n, seen[n])) for trial in trials] for n in suspects
    ]
    exchanges = caller.ask(batches, lambda _, exchange: exchange.responses)
    return [
        name
        for name, responses in zip(suspects, exchanges)
        if len(responses) == len(trials)
        and all(
            _is_the_same(trial, Trial(trial.case, response, None, trial.version), paths)
            for trial, response in zip(trials, responses)
        )
    ]


def as_finding(asked: KeyedQuestion, names: Sequence[str], trials: Sequence[Trial]) -> Finding:
    """Puts what `ignored_inputs` has found into words."""
    wrong = list({path: None for trial in trials for path in trial.wrong})
    labels = listed(map(asked.question.label_of, wrong), "or")
    on = "" if len(wrong) == len(trials[0].wanted) else f" on {labels}"
    verb = "have" if names[1:] else "has"
    return Finding("ignored-argument", f"{listed(f'`{n}`' for n in names)} {verb} no effect{on}")


def _is_the_same(one: Trial, other: Trial, paths: Iterable[str]) -> bool:
    pairs = ((one.got[path], other.got.get(path, "nothing")) for path in paths)
    return all(
        np.array_equal(a, b, equal_nan=not (isinstance(a, str) or isinstance(b, str)))
        for a, b in pairs
    )


def _with_other(trial: Trial, changed: str, seen: Sequence[Encoded]) -> Encoded:
    """Returns the trial's inputs, with another value for one of them."""

    def change(name: str, data: Encoded) -> Encoded:
        if name != changed:
            return data
        if not is_array(data):
            return next(value for value in seen if value != data)
        values = np.roll(unpacked(data["data"]), 1) * (0.75 if "float" in data["dtype"] else 1)
        return data | {"data": packed(values.tolist())}

    return mapped(trial.case.inputs, change)
