"""Compares random answers, so that any way of drawing the right distribution passes.

For each statistic and each of some cuts, the share of draws below the cut is held against the
solution's share. If both have the same distribution, then by Chernoff's bound for each of the two,
the log-likelihood ratio exceeds t with a chance of at most 4 (1 + t) exp(-t).
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ....calling.inside.values import Array, Value
from .right_answer import Assessment, Deviation, Profile, RightAnswer, Tally
from .rule import has_right_values, is_shaped_alike
from .summaries import baseline_of, rounded, summaries

FALSE_FAILS = 1e-8  # The chance for one case. A question has fewer than 100.
_OCTILES = np.arange(9) / 8
_LEAST_SHIFT = 5  # In standard errors. It decides only how a deviation is worded.


def profile_of(
    pilot: Mapping[str, Any],
    reference: Mapping[str, Any],
    tolerances: Mapping[str, float],
    margin: float,
) -> Profile:
    """Describes the solution's distribution, from two independent sets of its draws.

    The bound needs cuts that do not depend on what is counted, so `pilot` alone chooses them. They
    keep `margin` away from a value that occurs often, so that rounding cannot move it across.
    """
    baseline = baseline_of(pilot, tolerances)
    counted, tallies = summaries(reference, baseline), []
    for statistic, values in summaries(pilot, baseline).items():
        octiles = np.sort(values)[(_OCTILES * (len(values) - 1)).astype(int)]
        room = margin * np.maximum(abs(octiles), 1)
        is_atom = (abs(values - octiles[:, None]) < room[:, None]).mean(axis=1) > 0.02
        cuts = sorted({*rounded(octiles + room, 5), *rounded((octiles - room)[is_atom], 5)})
        (mean,) = rounded([counted[statistic].mean()], 4)
        tallies.append(Tally(statistic, mean, cuts, _below(counted[statistic], cuts).tolist()))
    return Profile(baseline, next(iter(reference.values())).shape[-1], tallies)


def assess(got: Value, right: RightAnswer, inputs: object) -> Assessment:
    """Compares many draws, which lie along the last axis of each array of `got`."""
    assert right.profile
    moments = right.profile.baseline.moments
    first_draw, arrays, miscalculated, misshapen = {}, {}, set(), set()
    for path, (draws, wanted, standard) in zip(right.leaves, right.beside(_shaped_as_drawn(got))):
        is_array = not isinstance(draws, str) and draws.ndim and draws.shape[-1]
        first = first_draw[path] = np.asarray(draws)[..., 0] if is_array else draws
        if not is_shaped_alike(first, wanted):
            misshapen.add(path)
        if path not in moments:
            miscalculated |= set() if has_right_values(first, wanted, standard) else {path}
        elif is_array and _is_usable(draws, wanted):
            arrays[path] = np.reshape(draws, (*np.shape(wanted), -1))
        else:
            miscalculated.add(path)
    if len(arrays) < len(moments) or len({array.shape[-1] for array in arrays.values()}) > 1:
        return Assessment(first_draw, miscalculated or set(moments), misshapen)
    with np.errstate(all="ignore"):
        deviations = list(_deviations(summaries(arrays, right.profile.baseline), right.profile))
    miscalculated.update(
        deviation.statistic.partner or deviation.statistic.path for deviation in deviations
    )
    is_random = any(any(moment.deviations) for moment in moments.values())
    is_constant = is_random and all((array == array[..., :1]).all() for array in arrays.values())
    return Assessment(first_draw, miscalculated, misshapen, deviations, is_constant)


def _shaped_as_drawn(value: Value) -> Value:
    """Drops the axis of the draws from each array that was too large to send, for its message."""
    if isinstance(value, Array):
        return value if value.is_whole else Array(value.shape[:-1], ())
    if isinstance(value, dict):
        return type(value)({key: _shaped_as_drawn(part) for key, part in value.items()})
    return list(map(_shaped_as_drawn, value)) if isinstance(value, list) else value


def _is_usable(draws: Any, wanted: Any) -> bool:
    has_its_shape = draws[..., 0].squeeze().shape == wanted.squeeze().shape
    return has_its_shape and bool(np.isfinite(draws).all())


def _deviations(found: Mapping[Any, Any], profile: Profile) -> Iterator[Deviation]:
    tallies, draws = profile.tallies, len(next(iter(found.values())))
    ours = np.concatenate([_below(found[tally.statistic], tally.cuts) for tally in tallies])
    theirs = np.concatenate([tally.counts for tally in tallies])
    pooled = (ours + theirs) / (draws + profile.draws)
    ratios = _log_ratio(ours, draws, pooled) + _log_ratio(theirs, profile.draws, pooled)
    owners = np.repeat(np.arange(len(tallies)), [len(tally.cuts) for tally in tallies])
    for place in sorted(set(owners[ratios > _threshold(len(ratios))])):
        statistic, right_mean, _, _ = tallies[place]
        mean, error = float(found[statistic].mean()), found[statistic].std() / math.sqrt(draws)
        is_shifted = bool(abs(mean - right_mean) > max(_LEAST_SHIFT * error, 0.01))
        yield Deviation(statistic, mean, right_mean, is_shifted)


def _below(values: Any, cuts: list[float]) -> Any:
    return np.sort(values).searchsorted(cuts, side="right")


def _log_ratio(counts: Any, draws: int, chance: Any) -> Any:
    """Returns how much likelier each count is under its observed share than under `chance`."""
    return sum(
        np.where(seen > 0, seen * np.log(seen / (draws * expected)), 0)
        for seen, expected in ((counts, chance), (draws - counts, 1 - chance))
    )


def _threshold(tests: int) -> float:
    """Returns a t for which `tests` times the bound is below FALSE_FAILS. It is always under 49."""
    return math.log(tests * 4 * 50 / FALSE_FAILS)
