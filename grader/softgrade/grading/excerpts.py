"""Stores the solution's graded functions, which an official run keeps for follow-through marks."""

import json
from dataclasses import dataclass
from functools import lru_cache

from softgrade.base.errors import GraderError
from softgrade.grading.config import Config
from softgrade.loading.code import Code
from softgrade.loading.excerpts import Excerpt, excerpt, excerpt_of_all

EVERYTHING = "*"  # The title of the excerpt that has all the graded functions.
_VERSION = 1


@dataclass
class _ExcerptsFile:
    version: int
    excerpts: dict[str, Excerpt]


def write_excerpts(solution: Code, config: Config) -> bytes:
    """Returns the file that holds an excerpt for each function that a call names, and its class."""
    calls = (call for calls in config.calls.values() for call in calls)
    titles = {part for call in calls for _, t in call.callees for part in (t, t.partition(".")[0])}
    excerpts = {title: excerpt(solution, title) for title in sorted(titles)}
    excerpts[EVERYTHING] = excerpt_of_all(solution, config.students_names)
    return json.dumps({"version": _VERSION, "excerpts": excerpts}, indent=1).encode()


@lru_cache(maxsize=2)
def read_excerpts(content: bytes) -> dict[str, Excerpt]:
    """Raises a `GraderError` whose message completes a sentence about the file."""
    import msgspec

    try:
        return msgspec.json.decode(content, type=_ExcerptsFile).excerpts
    except ValueError as error:
        raise GraderError(f"it is damaged ({error})") from None
