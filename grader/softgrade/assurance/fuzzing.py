"""Searching beyond the checks for a script that a program fails."""

import math
import time
from collections.abc import Callable
from contextlib import suppress

from hypothesis.errors import Flaky

from softgrade.assurance.generation import for_each
from softgrade.grading.config import Config
from softgrade.judging.trial import Trial
from softgrade.running.program import Program
from softgrade_cases.strategies import fair_scripts
from softgrade_reference.protocol import Script, as_text, queries_with
from softgrade_reference.verdict import Rule

_SHRINKING_SECONDS = 5


class _Failed(Exception):
    pass


class _TimeIsUp(BaseException):
    """Not an `Exception`, which Hypothesis would take for a failure and shrink."""


def fuzz(
    program: Program, config: Config, seconds: float, on_script: Callable[[], None]
) -> Trial | None:
    """The smallest failing trial that was found, if any."""
    rule = Rule(config.decimals, "precision" in config.extras)
    deadline = time.monotonic() + seconds
    smallest: Trial | None = None

    def test(script: Script) -> None:
        nonlocal deadline, smallest
        if time.monotonic() > deadline:
            raise _TimeIsUp
        program.renew_time()
        trial = Trial(script, program.run_all([script])[0], rule)
        on_script()
        if trial.fault or trial.ends_badly:
            if not smallest:  # Each try at shrinking a time-out would take the whole limit.
                deadline = -math.inf if trial.run.limit else time.monotonic() + _SHRINKING_SECONDS
            smallest = min(trial, smallest or trial, key=lambda each: len(as_text(each.script)))
            raise _Failed

    with suppress(_Failed, _TimeIsUp, Flaky):
        for_each(fair_scripts(queries_with(config.extras), rule), test, config.seed or 0, 10**9)
    return smallest
