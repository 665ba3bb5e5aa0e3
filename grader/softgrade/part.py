"""The seam between the platform, which knows no exercise, and a judge, which knows one."""

import operator
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from softgrade.base.result import Cause, CheckResult
from softgrade.running.program import Runner

if TYPE_CHECKING:
    from softgrade.calling.caller import Caller

Progress = Callable[[Sequence[CheckResult]], None]  # Told of the checks that are decided so far.


class Subject(NamedTuple):
    """A submission that is ready to be asked. Functions have a `caller`, and a program none."""

    runner: Runner
    files: Sequence[str] = ()
    caller: "Caller | None" = None


class Causes(NamedTuple):
    """Why a part's checks failed: mistakes with a name, failures without one, and advice."""

    named: list[Cause]
    unexplained: list[Cause]
    advice: list[Cause]


class WrongAnswers(NamedTuple):
    """A summary of one hand-in's wrong answers to one question, to hold against another's."""

    pattern: str  # A digest of which cases fail, in which arrays, and with which shapes.
    totals: tuple[float, ...]  # A weighted sum of each wrong array of the first such cases,
    margins: tuple[float, ...]  # and how far rounding may move it.
    is_plausible: bool  # They are finite and not all 0, so that they might be the right ones.
    has_right_basics: bool

    def is_like(self, other: "WrongAnswers") -> bool:
        """Whether the two hand-ins give the same answers, but for rounding."""
        gaps = (abs(ours - theirs) for ours, theirs in zip(self.totals, other.totals))
        return self.pattern == other.pattern and all(map(operator.le, gaps, self.margins))


class Judgement(Protocol):
    """How a submission did on one part. The score is settled before the causes are sought."""

    @property
    def checks(self) -> Sequence[CheckResult]: ...

    @property
    def has_numbers(self) -> bool:
        """Whether any answer came at all."""

    def complaints(self) -> Iterable[str]:
        """Gives every error text that the submission caused."""

    def simplest_failures(self) -> list[dict[str, Any]]:
        """Gives the request for each function's simplest case, where that fails."""

    def failing_requests(self) -> Mapping[str, Sequence[dict[str, Any]]]:
        """Returns a request that fails for each failed check, by question, for follow-through."""

    def wrong_answers(self) -> Mapping[str, WrongAnswers]:
        """Returns them by question, where the right ones come from a solution that may be wrong."""

    def causes(self, silenced: Collection[str] = ()) -> Causes:
        """Finds why checks failed, but for those of the `silenced` questions."""


class Part(Protocol):
    """The checks that one judge has under one config."""

    @property
    def checks(self) -> Sequence[CheckResult]:
        """Those that carry points, each as if it had been skipped."""

    @property
    def advised(self) -> Mapping[str, str]:
        """The question of each check that is run and explained, but is free."""

    @property
    def digest(self) -> str: ...

    @property
    def warnings(self) -> Sequence[str]: ...

    def judge(self, subject: Subject, hides: bool, progress: Progress | None) -> Judgement:
        """With `hides`, no evidence may depend on the seed."""
