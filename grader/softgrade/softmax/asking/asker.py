"""The seam. Above it there are only problems and values, whichever way they travel."""

import signal
from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple, Protocol

from softgrade.base.limits import Limit, Limits, Run
from softgrade_reference.protocol import Problem, Script


class Kind(StrEnum):
    WRONG_ANSWER = "wrong-answer"
    WRONG_COUNT = "wrong-count"
    DECIMAL_COMMA = "decimal-comma"
    STRAY_TEXT = "stray-text"
    SURPLUS_LINES = "surplus-lines"
    NO_ANSWER = "no-answer"
    CRASH = "crash"
    NOT_NUMBERS = "not-numbers"
    WRONG_SHAPE = "wrong-shape"
    CHANGED_INPUT = "changed-input"
    MISSING_FUNCTION = "missing-function"


class Reason(NamedTuple):
    kind: Kind | Limit
    message: str  # In it, {query} stands for the query.
    clue: str = ""  # The id of a mistake that shows in this and not in any number.


class Reply(NamedTuple):
    """Numbers that can be judged, or the reason that there are none.

    With both, the reason is what is really at fault should the numbers be wrong.
    """

    values: Sequence[float] | None = None
    reason: Reason | None = None
    shape: tuple[int, ...] = ()
    misshapen: Sequence[float] = ()  # Numbers that came in another shape than was asked for.
    words: Sequence[str] = ()  # The values as they were spelled.


class Transcript(NamedTuple):
    """What came of one script, asked of a fresh process."""

    replies: Sequence[Reply]  # One for each query if `is_whole`. If not, the last is a reason.
    is_whole: bool = True
    ending: str = ""  # How the process ended, if badly: "exited with status 3".
    limit: Limit | None = None
    printed: str = ""
    complaint: str = ""
    is_flood: bool = False  # Far more was printed than answers take, so asking again is dear.


class Location(NamedTuple):
    file: str
    line: int
    cell: int | None = None  # In a notebook, where `line` counts from the cell's top.


class Asker(Protocol):
    subject: str  # What the student would call it: "the program".

    def ask(self, scripts: Sequence[Script]) -> list[Transcript]:
        """Each script in a process of its own, side by side."""

    def show(self, script: Script) -> str:
        """The script as the student would type it."""

    def show_answer(self, problem: Problem, values: Sequence[float]) -> str: ...

    def locate(self, complaint: str) -> Location | None:
        """The student's own line that a complaint points at."""
        return None

    def trace(self, script: Script) -> Location | None:
        """The line that makes the first inf or nan."""
        return None

    def forgiving(self, noisy: Sequence[tuple[Script, Transcript]]) -> "Asker | None":
        """One that looks past the text that surrounds the answers, if there are any in it."""
        return None


def ending_of(run: Run, limits: Limits) -> str:
    if run.limit:
        return f"was stopped at {run.limit.describe(limits)}"
    if -run.exit_status in list(signal.Signals):
        return f"was killed by {signal.Signals(-run.exit_status).name}"
    return f"exited with status {run.exit_status}" if run.exit_status else ""
