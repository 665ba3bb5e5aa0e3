"""Takes apart a short list whose numbers are different things, such as a total and a rate.

As one array, it would give the small number the tolerance of the large one.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from ....calling.inside.values import is_array, packed, unpacked
from ...comparing.inside.answers import Leaf
from .records import Encoded

_LONGEST = 20
_FAR_SMALLER = 30
_ROUNDING = 1e-9  # An entry that is always below this share of the largest is 0 on paper.


def of_mixed_scales(answers: Sequence[Mapping[str, Leaf]]) -> set[str]:
    """Returns the paths of the lists that have one length throughout, and an entry that is always
    far smaller than another.
    """
    found = set()
    for path in answers[0]:
        lists = [answer.get(path, "") for answer in answers]
        shapes = {np.shape(values) for values in lists}
        if len(shapes) == 1 and len(shape := shapes.pop()) == 1 and 1 < shape[0] <= _LONGEST:
            sizes = abs(np.array(lists)).max(axis=0)
            is_small = (sizes > _ROUNDING * sizes.max()) & (sizes < sizes.max() / _FAR_SMALLER)
            if is_small.any():
                found.add(path)
    return found


def taken_apart(encoded: Encoded, paths: Collection[str], path: str = "") -> Encoded:
    """Returns the answer with the list at each of `paths` as a tuple of single numbers."""
    if "parts" in encoded:
        keys = encoded.get("keys") or range(len(encoded["parts"]))
        parts = zip(keys, encoded["parts"])
        return {**encoded, "parts": [taken_apart(p, paths, f"{path}[{key}]") for key, p in parts]}
    if path in paths and is_array(encoded) and len(encoded["shape"]) == 1:
        return {"parts": [{"shape": [], "data": packed([v])} for v in unpacked(encoded["data"])]}
    return encoded
