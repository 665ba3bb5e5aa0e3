"""Puts problems to a submission and gives its values, whether it is a program or functions."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from softgrade.base.kinds import Reason
from softgrade.base.limits import Limit
from softgrade.base.location import Location
from softgrade_reference.protocol import Problem, Script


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
    """A transcript is what came of one script, asked of a fresh process."""

    replies: Sequence[Reply]  # One for each query if `is_whole`. If not, the last is a reason.
    is_whole: bool = True
    ending: str = ""  # How the process ended, if badly: "exited with status 3".
    limit: Limit | None = None
    printed: str = ""
    complaint: str = ""
    is_flood: bool = False  # Far more was printed than answers take, so asking again is dear.


class Asker(Protocol):
    """Puts scripts to a submission, and writes them as the student would see them."""

    subject: str  # What the student would call it: "the program".
    answers_are_rounded: bool = True

    def ask(self, scripts: Sequence[Script]) -> list[Transcript]:
        """Runs each script in a process of its own, side by side."""

    def show(self, script: Script) -> str:
        """Returns the script as the student would type it."""

    def show_answer(self, problem: Problem, values: Sequence[float]) -> str:
        """Writes an answer as the student's code would give it."""

    def locate(self, complaint: str) -> Location | None:
        """Returns the student's line that an error message points at."""
        return None

    def trace(self, script: Script) -> Location | None:
        """Returns the line that makes the first inf or nan."""
        return None
