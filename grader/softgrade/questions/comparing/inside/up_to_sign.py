"""Compares vectors that have no sign of their own, such as eigenvectors."""

from __future__ import annotations

from typing import Any

import numpy as np


def nearest(got: Any, wanted: Any) -> Any:
    """Turns the signs of whole rows, or else of whole columns. A vector turns as one."""
    turned = (
        np.where((got * wanted).sum(axis, keepdims=True) < 0, -wanted, wanted)
        for axis in ((-1, -2) if wanted.ndim > 1 else (None,))
    )
    return min(turned, key=lambda candidate: abs(candidate - got).max(initial=0))
