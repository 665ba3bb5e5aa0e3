"""Runs Hypothesis outside a test: seeded, quiet, and leaving no files."""

import tempfile
from collections.abc import Callable
from typing import TypeVar

import hypothesis
from hypothesis.configuration import set_hypothesis_home_dir
from hypothesis.strategies import SearchStrategy

T = TypeVar("T")


def for_each(
    strategy: SearchStrategy[T], test: Callable[[T], None], seed: int, examples: int
) -> None:
    """Calls `test` on generated values. What it raises is shrunk, and then raised from here."""
    settings = hypothesis.settings(
        max_examples=examples,
        database=None,
        deadline=None,
        derandomize=False,
        phases=(hypothesis.Phase.generate, hypothesis.Phase.shrink),
        report_multiple_bugs=False,
        suppress_health_check=list(hypothesis.HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
    )

    @hypothesis.seed(seed)
    @settings
    @hypothesis.given(strategy)
    def each(value: T) -> None:
        test(value)

    with tempfile.TemporaryDirectory(prefix="softgrade-") as home:
        set_hypothesis_home_dir(home)
        each()
