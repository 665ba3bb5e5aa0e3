"""Finds the right answer nearest to a student's, in which only a mask may differ."""

from __future__ import annotations

from typing import Any

import numpy as np

# A mask is 1e9 or more in size. One that is added to a score falls a little short of that.
LEAST_MASK = 0.99e9


def nearest(got: Any, wanted: Any) -> Any:
    """Returns the right answer with the student's masks in it.

    The key holds a mask as an infinity, which any huge value of that sign matches.
    """
    if not (masks := np.isinf(wanted)).any():
        return wanted
    return np.where(masks & (np.sign(wanted) * got >= LEAST_MASK), got, wanted)
