"""Holds a student's answer against a right one, in the way that its question asks for.

A comparison is a module with an `assess` function, which takes what this one takes.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ....calling.inside.values import Value
from . import distribution, entrywise, measure
from .right_answer import Assessment, RightAnswer


def assess(got: Value, right: RightAnswer, inputs: Mapping[str, Any]) -> Assessment:
    """Compares `got`, which is the answer to the encoded `inputs`."""
    comparison = distribution if right.profile else measure if right.measure else entrywise
    assessment: Assessment = comparison.assess(got, right, inputs)
    return assessment
