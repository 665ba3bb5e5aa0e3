"""Finds an axis along which entries affect each other, though they should not, or the reverse."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from softgrade.base.text import listed
from softgrade.questions.explaining.lessons import Finding
from softgrade.questions.judging.trials import Trial
from softgrade.questions.key.inside.inputs import real_arrays
from softgrade.questions.question import Question

_NO_CHANGE = 1e-3  # As a share of the tolerance. Between this and the tolerance, nothing is said.


def wrong_axes(question: Question, trials: Sequence[Trial]) -> Iterator[Finding]:
    """Compares the first case with each that differs from it in one entry of one array."""
    first = trials[0]
    before = real_arrays(first.case.inputs)
    for trial in (trial for trial in trials if trial.got and not trial.case.check):
        after = real_arrays(trial.case.inputs)
        changes = {
            n: (a != after[n]).sum()
            for n, a in before.items()
            if n in after and a.shape == after[n].shape
        }
        if trial.case.sizes != first.case.sizes or sum(changes.values()) != 1:
            continue
        name = max(changes, key=changes.__getitem__)
        for path in (path for path in first.wrong if path in trial.got):
            arrays: list[Any] = [t.got[path] for t in (first, trial)] + [
                t.wanted[path] for t in (first, trial)
            ]
            if len({np.shape(a) for a in arrays}) > 1 or not np.ndim(arrays[0]):
                continue
            with np.errstate(all="ignore"):
                got, wanted = abs(arrays[1] - arrays[0]), abs(arrays[3] - arrays[2])
            tolerance, label = first.standards[path].tolerance, question.label_of(path)
            start = f"a change in one entry of `{name}`"
            if surplus := _axes(got > tolerance) - _axes(~(wanted < _NO_CHANGE * tolerance)):
                text = f"{start} spreads along {_named(surplus)} of {label}, and should not"
                yield Finding("wrong-axis", text)
            lacking = _axes(wanted > tolerance) - _axes(~(got < _NO_CHANGE * tolerance))
            if lacking and (got > tolerance).any():
                text = f"{start} should spread along {_named(lacking)} of {label}, and does not"
                yield Finding("wrong-axis", text)


def _axes(changed: Any) -> set[int]:
    """Returns the axes along which the true entries stand in more than one place."""
    return {axis for axis, places in enumerate(np.nonzero(changed)) if len(set(places)) > 1}


def _named(axes: set[int]) -> str:
    return f"{'axes' if len(axes) > 1 else 'axis'} {listed(map(str, sorted(axes)))}"
