"""Finds how a call's settings stood to each other in every example, which no case may undo."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import permutations
from typing import NamedTuple

from .sizes import Leaves
from .template import Template

_FEWEST_PAIRS = 3  # With fewer, that one count never exceeds another may be chance.
_MOST_SETTINGS = 16  # Every three of them are compared.


class Relations(NamedTuple):
    """A sound program may rely on `k <= n`, or work a given share out from its counts."""

    bounds: list[tuple[str, str]]  # The first count never exceeds the second.
    ratios: frozenset[str]  # Shares, and the counts that each is the ratio of.

    def allow(self, template: Template) -> bool:
        """Returns whether every choice of settings keeps the bounds."""
        values = template.values_of
        return all(max(values(part)) <= min(values(whole)) for part, whole in self.bounds)


def relations_in(leaves: Leaves, examples: Sequence[Leaves]) -> Relations:
    """Returns the relations of one call's numbers. `examples` are all the calls like it."""
    paths = _numbers_in(leaves)[:_MOST_SETTINGS]
    alike = [one for one in (leaves, *examples) if {*paths} <= {*_numbers_in(one)}]
    rows = [{path: one[path].value for path in paths} for one in alike]
    counts = [path for path in paths if type(leaves[path].value) is int]
    bounds, ratios = [], set()
    for part, whole in permutations(counts, 2):
        pairs = {(row[part], row[whole]) for row in rows}
        if len(pairs) >= _FEWEST_PAIRS and all(low <= high for low, high in pairs):
            bounds.append((part, whole))
        for share in paths:
            # A half is too common to be taken for the ratio of a 1 and a 2.
            is_telling = any(row[share] % 1 and row[whole] > 2 for row in rows)
            if is_telling and all(math.isclose(r[share] * r[whole], r[part]) for r in rows):
                ratios |= {share, part, whole}
    return Relations(bounds, frozenset(ratios))


def _numbers_in(leaves: Leaves) -> list[str]:
    return [path for path, leaf in leaves.items() if type(leaf.value) in (int, float)]
