"""Reads and writes the file of the calls that a course's examples made, from which cases come."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from softgrade.base.errors import GraderError
from softgrade.base.limits import MEGABYTE
from softgrade.grading.config import CALLS_NAME, Config

_VERSION, _MAX_MB = 1, 64


@dataclass
class RecordedCalls:
    """This is the file's content."""

    version: int = _VERSION
    calls: dict[str, list[dict[str, list[dict[str, Any]]]]] = field(default_factory=dict)
    # Each part of the config as `init` wrote it. One that is still there has not been edited.
    blocks: dict[str, str] = field(default_factory=dict)


def read_calls(folder: Path) -> RecordedCalls:
    """Returns the file beside a config, which is empty if it is not there."""
    import msgspec

    if not (path := folder / CALLS_NAME).is_file():
        return RecordedCalls()
    if path.stat().st_size > _MAX_MB * MEGABYTE:
        raise GraderError(f"{CALLS_NAME} is over the limit of {_MAX_MB} MB")
    try:
        found = msgspec.convert(json.loads(path.read_bytes()), RecordedCalls)
    except (ValueError, RecursionError) as error:
        raise GraderError(f"{CALLS_NAME} is damaged ({error}); restore it") from None
    if found.version > _VERSION:
        raise GraderError(f"{CALLS_NAME} is from a later softgrade than this")
    return found


def with_recorded_calls(config: Config, folder: Path) -> Config:
    """Gives each question that asks for them the values that were recorded for it."""
    if not any(question.uses_recorded_values for question in config.questions):
        return config
    calls = read_calls(folder).calls
    for question in config.questions:
        if question.uses_recorded_values and question.id not in calls:
            raise GraderError(
                f"questions.{question.id} has a recorded input, but {CALLS_NAME} beside the config "
                "has none under that name. Restore that file, or the question's name"
            )
    questions = (
        question._replace(recorded=json.dumps(calls[question.id]))
        if question.id in calls
        else question
        for question in config.questions
    )
    return replace(config, questions=tuple(questions))


def calls_file(config: Config, blocks: Mapping[str, str] = {}) -> dict[str, bytes]:
    """Returns the file by its name, or nothing if it would be empty."""
    calls = {q.id: json.loads(q.recorded) for q in config.questions if q.recorded}
    content = json.dumps(vars(RecordedCalls(_VERSION, calls, dict(blocks))), indent=1)
    return {CALLS_NAME: f"{content}\n".encode()} if calls or blocks else {}
