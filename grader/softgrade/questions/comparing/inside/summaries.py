"""Sums up each draw of a random answer in some numbers, whose distributions can be compared.

The draws of an array lie along its last axis. All the numbers are free of units.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import combinations_with_replacement
from typing import Any, NamedTuple

import numpy as np

_WATCHED_ENTRIES = 32  # Of a whole answer. The others count in its sums alone.
_MOST_LINKS, _MOST_PAIRS = 24, 24
_LEAST_CORRELATION = 5  # In standard errors.


class Statistic(NamedTuple):
    """Names a number that is computed from one draw."""

    kind: str
    path: str  # Of the array that it is about.
    place: int = 0  # An entry, or an axis.
    partner: str = ""  # The path of a second array.


class Moments(NamedTuple):
    """The moments are the mean and the standard deviation of each entry of an array.

    A fixed entry's is 0.
    """

    means: list[float]
    deviations: list[float]
    tolerance: float


class Link(NamedTuple):
    """Pairs of entries that move together, such as a row and its label."""

    path: str
    partner: str
    pairs: list[tuple[int, int, float]]  # An entry of each array, and their correlation.


class Baseline(NamedTuple):
    """A baseline is what the statistics are measured from.

    It is learnt from draws that serve nothing else.
    """

    moments: dict[str, Moments]
    links: list[Link]


def baseline_of(arrays: Mapping[str, Any], tolerances: Mapping[str, float]) -> Baseline:
    """Learns a baseline from the solution's draws."""
    moments = {}
    for path, array in arrays.items():
        entries, tolerance = _entries(array), tolerances[path]
        deviations = np.where(np.ptp(entries, axis=1) > tolerance, entries.std(axis=1), 0)
        moments[path] = Moments(rounded(entries.mean(axis=1), 12), rounded(deviations), tolerance)
    scores = {path: _scores(arrays[path], moments[path]) for path in arrays}
    links = [_link(*paths, scores) for paths in combinations_with_replacement(arrays, 2)]
    links.sort(key=lambda link: -sum(abs(correlation) for _, _, correlation in link.pairs))
    return Baseline(moments, [link for link in links[:_MOST_LINKS] if link.pairs])


def summaries(arrays: Mapping[str, Any], baseline: Baseline) -> dict[Statistic, Any]:
    """Returns the value of each statistic on each draw."""
    moments = baseline.moments
    scores = {path: _scores(arrays[path], moments[path]) for path in moments}
    stride = 1 + sum(map(len, scores.values())) // _WATCHED_ENTRIES
    found: dict[Statistic, Any] = {}
    for path in moments:
        found.update(_of_one_array(path, arrays[path], scores[path], moments[path]))
        for place in np.flatnonzero(moments[path].deviations)[::stride]:
            found[Statistic("entry", path, int(place))] = scores[path][place]
    for path, partner, pairs in baseline.links:
        ours, theirs, correlations = map(np.array, zip(*pairs))
        products = scores[partner][theirs] * scores[path][ours]
        found[Statistic("link", path, 0, partner)] = correlations @ products / len(pairs)
    if random := [path for path in moments if any(moments[path].deviations)][1:]:
        entries = np.concatenate([_entries(array) for array in arrays.values()])
        tolerance = max(moment.tolerance for moment in moments.values())
        found[Statistic("distinct-overall", random[0])] = _distinct_share(entries, tolerance)
    return found


def rounded(values: Any, digits: int = 7) -> list[float]:
    """Returns the values with so many significant digits, which keeps the key small."""
    return [float(f"{value:.{digits}g}") for value in values]


def _of_one_array(
    path: str, array: Any, scores: Any, moments: Moments
) -> Iterator[tuple[Statistic, Any]]:
    entries, means, deviations = _entries(array), *map(np.array, moments[:2])
    if (is_fixed := deviations == 0).any():
        gaps = abs(entries - means[:, None])[is_fixed].max(axis=0)
        yield Statistic("fixed", path), (gaps > moments.tolerance) * 1.0
    if is_fixed.all():
        return
    varying = scores[~is_fixed]
    yield Statistic("zeros", path), (abs(entries) <= moments.tolerance).mean(axis=0)
    yield Statistic("square", path), (entries**2).mean(axis=0) / (means**2 + deviations**2).mean()
    yield Statistic("distinct", path), _distinct_share(entries, moments.tolerance)
    if 1 < len(array) < len(entries):  # There are several rows, each of several entries.
        yield Statistic("distinct-rows", path), _distinct_share(_hashed(array), moments.tolerance)
    yield Statistic("mean", path), varying.mean(axis=0)
    yield Statistic("variance", path), (varying**2).mean(axis=0)
    yield Statistic("farthest", path), abs(varying).max(axis=0)
    yield Statistic("least", path), varying.min(axis=0)
    yield Statistic("greatest", path), varying.max(axis=0)
    # A mask that two entries share moves them apart, if they have opposite signs.
    for kind, signs in (("neighbours", 1), ("neighbours-by-size", np.sign(means)[:, None])):
        grid = (scores * signs).reshape(array.shape)
        for axis in (axis for axis, length in enumerate(array.shape[:-1]) if length > 1):
            rows = np.moveaxis(grid, axis, 0)
            yield Statistic(kind, path, axis), _entries(rows[1:] * rows[:-1]).mean(axis=0)


def _entries(array: Any) -> Any:
    """Returns a row for each entry, with a column for each draw."""
    return array.reshape(-1, array.shape[-1])


def _scores(array: Any, moments: Moments) -> Any:
    """Returns the standard score of each entry on each draw, and 0 for a fixed entry."""
    means, deviations = (np.array(values)[:, None] for values in moments[:2])
    return (_entries(array) - means) / np.where(deviations, deviations, np.inf)


def _distinct_share(entries: Any, tolerance: float) -> Any:
    gaps = np.diff(np.sort(entries, axis=0), axis=0)
    return (1 + (gaps > tolerance).sum(axis=0)) / len(entries)


def _hashed(array: Any) -> Any:
    """Returns one number for each row of each draw. Rows within a tolerance stay within it."""
    rows = array.reshape(len(array), -1, array.shape[-1])
    weights = 2 + np.cos(np.arange(rows.shape[1]))  # No two are alike, so the order counts.
    return weights / weights.sum() @ rows


def _link(path: str, partner: str, scores: Mapping[str, Any]) -> Link:
    draws = scores[path].shape[1]
    correlations = scores[path] @ scores[partner].T / draws
    if path == partner:
        correlations = np.triu(correlations, 1)
    strongest = np.argsort(-abs(correlations), axis=None, kind="stable")[:_MOST_PAIRS]
    pairs = [
        (int(ours), int(theirs), round(float(correlations[ours, theirs]), 3))
        for ours, theirs in zip(*np.unravel_index(strongest, correlations.shape))
        if abs(correlations[ours, theirs]) * draws**0.5 > _LEAST_CORRELATION
    ]
    return Link(path, partner, pairs)
