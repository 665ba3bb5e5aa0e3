"""Compares in the usual way: each entry lies near the solution's, and text is exactly the same."""

from __future__ import annotations

from ....calling.inside.values import Value
from .right_answer import Assessment, RightAnswer
from .rule import has_right_values, is_shaped_alike


def assess(got: Value, right: RightAnswer, inputs: object) -> Assessment:
    """Holds each array against the solution's."""
    triples = dict(zip(right.leaves, right.beside(got)))
    return Assessment(
        {path: array for path, (array, _, _) in triples.items()},
        {path for path, triple in triples.items() if not has_right_values(*triple)},
        {path for path, triple in triples.items() if not is_shaped_alike(*triple[:2])},
    )
