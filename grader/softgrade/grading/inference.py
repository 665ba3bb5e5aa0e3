"""Grades softmax functions for which there is no config. This is for a student's own check."""

import re
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace

from softgrade.base.errors import SubmissionError
from softgrade.base.result import Cause, Result, Status
from softgrade.base.text import listed, printable, printable_name
from softgrade.base.toml import toml_lines
from softgrade.calling.caller import Caller
from softgrade.grading.config import Config
from softgrade.grading.judging import Watcher
from softgrade.grading.opening import OpenHandIn, opened
from softgrade.grading.pipeline import graded
from softgrade.grading.results import blank_result, introduced, without_verdict
from softgrade.loading.code import Code
from softgrade.loading.definitions import Outline
from softgrade.running.workspace import Containment
from softgrade.softmax_judge import USUAL_NAMES
from softgrade.softmax_judge.guessing.settling import Guess, NothingFits, guess
from softgrade.submission.source import Source

_MOST_NAMES = 100


def grade_by_inference(
    source: Source,
    config: Config,
    only: Collection[str],
    containment: Containment,
    watcher: Watcher,
) -> Result:
    """Grades a hand-in that has no config, by the table that its functions suggest."""
    result = introduced(blank_result(config, containment), source)
    try:
        with inferred(source, config, containment) as (submission, found):
            config = replace(config, functions=found.table, is_inferred=True).adjusted(only=only)
            result = introduced(blank_result(config, containment), source)
            result = replace(result, warnings=(*result.warnings, *found.notes))
            assert submission.code
            result = graded(submission, result, config, watcher).result
            return assuming(found, submission.code.outline, result)
    except Exception as error:
        return without_verdict(error, result)


@contextmanager
def inferred(
    source: Source, config: Config, containment: Containment
) -> Iterator[tuple[OpenHandIn, Guess]]:
    """Opens the functions that have the usual names, and finds how to call them."""
    code = Code(source)
    usual = (
        definition.owner or definition.name
        for definition in code.graded_definitions
        if re.search(USUAL_NAMES, definition.title)
    )
    names = {name: name for name in sorted(set(usual))[:_MOST_NAMES]}
    imported = set(code.scope.libraries.values())
    arrays = ["list", "numpy", *({"torch"} & imported)]
    with opened(source, config, containment, names) as submission:
        assert submission.subject.caller
        try:
            found = guess(code.outline, submission.subject.caller, config.extras, arrays)
        except NothingFits as error:
            complaints = (
                complaint
                for complaint in error.complaints
                if "numpy" in imported or "'numpy'" not in complaint
            )
            for complaint in complaints:
                if lacking := submission.lacking(complaint):
                    raise lacking from None
            raise
        yield submission, found


def guess_live(outline: Outline, caller: Caller, config: Config) -> Guess:
    """Finds how to call functions that live in this process, with the libraries that it has."""
    arrays = ["list", *(library for library in ("numpy", "torch") if library in sys.modules)]
    return guess(outline, caller, config.extras, arrays)


def assuming(found: Guess, outline: Outline, result: Result) -> Result:
    """Adds the table, and what it does not reach. A doubtful one gives no mistake a name."""
    words = {
        word for calls in found.table.by_query().values() for call in calls for word in call.words
    }
    ungraded = tuple(map(printable_name, outline.unreached(words)[:_MOST_NAMES]))
    assumed = printable(toml_lines(found.table.as_table(), "functions"), 8000)
    result = replace(result, assumed=assumed, ungraded=ungraded)
    if result and (suspects := [name for name in ungraded if name in found.suspects]):
        message = (
            f"{listed(suspects)} could not be graded, and no way of calling "
            f"{'them' if suspects[1:] else 'it'} gave a right answer. The rest passes. "
            f"Mend that, or say in softgrade.toml what to grade, by editing this:"
            f"\n\n{result.assumed}"
        )
        return without_verdict(
            SubmissionError(message), replace(result, status=Status.ERROR, score=None)
        )
    if not found.is_doubtful:
        return result
    return replace(result, mistakes=(), unexplained=tuple(map(_without_name, result.causes)))


def _without_name(cause: Cause) -> Cause:
    from softgrade.base.kinds import cause_of

    note = "how to call this is a guess; if the table is not what you meant, write it yourself"
    return replace(cause_of(cause.failure, cause.checks), notes=(note,), points=cause.points)
