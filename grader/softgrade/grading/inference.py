"""Grading functions for which there is no config. This is for a student's own check."""

from collections.abc import Collection
from dataclasses import replace

from softgrade.base.result import Result
from softgrade.base.text import printable
from softgrade.calling.finding import code_of
from softgrade.grading.config import Config
from softgrade.grading.opening import Opened, opened
from softgrade.grading.pipeline import Watcher, blank_result, graded, introduced, without_verdict
from softgrade.running.workspace import Containment
from softgrade.softmax.asking.asker import Transcript
from softgrade.softmax.guessing.settling import Guess, NothingFits, guess
from softgrade.submission.source import Source


def grade_by_inference(
    source: Source,
    config: Config,
    only: Collection[str],
    containment: Containment,
    watcher: Watcher,
) -> Result:
    result = introduced(blank_result(config, containment), source)
    try:
        with opened(source, config, containment, guessing=True) as submission:
            found = inferred(submission, config)
            config = replace(config, functions=found.table).adjusted(only=only)
            result = assuming(found, introduced(blank_result(config, containment), source))
            return graded(submission, result, config, watcher)
    except Exception as error:
        return without_verdict(error, result)


def inferred(submission: Opened, config: Config) -> Guess:
    source = submission.source
    code = code_of(source.entry, source.files)
    arrays = ["list", *(each for each in ("numpy", "torch") if each in code or each == "numpy")]
    try:
        return guess(submission.outline.definitions, submission.program, arrays, config.extras)
    except NothingFits as error:
        own = (each for each in error.complaints if "numpy" in code or "'numpy'" not in each)
        submission.require_fair_machine([Transcript([], complaint=each) for each in own])
        raise


def assuming(found: Guess, result: Result) -> Result:
    table = printable(found.table.as_toml(), 8000)
    return replace(result, assumed=table, warnings=(*result.warnings, *found.notes))
