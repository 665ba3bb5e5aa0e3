"""Defines the seam between the platform, which knows no exercise, and a judge, which knows one."""

import operator
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from softgrade.base.kinds import SLIP
from softgrade.base.result import Cause, CheckResult, Fix
from softgrade.running.program import Runner

if TYPE_CHECKING:
    from softgrade.calling.caller import Caller
    from softgrade.calling.scopes import Needs

# A complaint that stands for one which must not be shown.
HIDDEN_LACK = "a hidden test needs what is not here"
Progress = Callable[[Sequence[CheckResult]], None]  # Told of the checks that are decided so far.


class Subject(NamedTuple):
    """A submission that is ready to be asked. Functions have a `caller`, and a program none."""

    runner: Runner
    files: Sequence[str] = ()
    caller: "Caller | None" = None
    is_contained: bool = False  # So it is safe to run all its statements.
    # Opens it again for these tests, in a sandbox from which nothing reaches this one.
    apart: "Callable[[Mapping[str, Needs]], AbstractContextManager[Subject]] | None" = None
    is_the_machines_fault: Callable[[str], object] = lambda complaint: False


class Causes(NamedTuple):
    """The causes are a part's named mistakes, its unexplained failures and its advice."""

    named: list[Cause]
    unexplained: list[Cause]
    advice: list[Cause]
    fixes: Sequence[Fix] = ()  # Of their slips.

    def only(self, is_kept: Callable[[Cause], bool]) -> "Causes":
        """Returns those of them that pass a test."""
        named, others, advice = (list(filter(is_kept, causes)) for causes in self[:3])
        return Causes(named, others, advice, self.fixes)

    def with_lines(self, located: Mapping[int, Cause], fixes: Sequence[Fix]) -> "Causes":
        """Returns them with the causes that now have a line, which come by the old ones' `id`."""
        named, others, advice = ([located.get(id(c), c) for c in causes] for causes in self[:3])
        slips = [cause for cause in others if cause.id == SLIP]
        return Causes(named + slips, [c for c in others if c.id != SLIP], advice, fixes)


class WrongAnswers(NamedTuple):
    """This sums up one hand-in's wrong answers to a question, to hold against another's."""

    pattern: str  # A digest of which cases fail, in which arrays, and with which shapes.
    totals: tuple[float, ...]  # A weighted sum of each wrong array of the first such cases,
    margins: tuple[float, ...]  # and how far rounding may move it.
    is_plausible: bool  # They are finite and not all 0, so that they might be the right ones.
    has_right_basics: bool

    def is_like(self, other: "WrongAnswers") -> bool:
        """Returns whether the two hand-ins give the same answers, but for rounding."""
        gaps = (abs(ours - theirs) for ours, theirs in zip(self.totals, other.totals))
        return self.pattern == other.pattern and all(map(operator.le, gaps, self.margins))


class Judgement(Protocol):
    """A judgement says how a submission did on one part.

    The score is settled before the causes are sought.
    """

    @property
    def checks(self) -> Sequence[CheckResult]:
        """Returns the part's checks, with their outcomes and points."""

    @property
    def has_numbers(self) -> bool:
        """Returns whether any answer came at all."""

    def complaints(self) -> Iterable[str]:
        """Returns every error text that the submission caused."""

    def simplest_failures(self) -> list[dict[str, Any]]:
        """Returns the request for each function's simplest case, where that fails."""

    def failing_requests(self) -> Mapping[str, Sequence[dict[str, Any]]]:
        """Returns a request that fails for each failed check, by question, for follow-through."""

    def wrong_answers(self) -> Mapping[str, WrongAnswers]:
        """Returns them by question, where the right ones come from a solution that may be wrong."""

    def causes(self, silenced: Collection[str] = ()) -> Causes:
        """Finds why checks failed, but for those of the `silenced` questions."""


class Part(Protocol):
    """A part is the checks that one judge has under one config."""

    @property
    def checks(self) -> Sequence[CheckResult]:
        """Returns the checks that carry points, each as if it had been skipped."""

    @property
    def advised(self) -> Mapping[str, str]:
        """Returns the question of each check that is run and explained, but is free."""

    @property
    def digest(self) -> str:
        """Returns text that changes whenever the part's cases or points do."""

    @property
    def digests(self) -> Mapping[str, str]:
        """Returns the same for each of its questions."""

    @property
    def warnings(self) -> Sequence[str]:
        """Returns what is doubtful about the part's settings."""

    def judge(self, subject: Subject, hides: bool, progress: Progress | None) -> Judgement:
        """Runs the checks on a hand-in. With `hides`, no evidence may depend on the seed."""
