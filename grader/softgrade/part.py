"""The seam between the platform, which knows no exercise, and a judge, which knows one."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from softgrade.base.result import Cause, CheckResult
from softgrade.running.program import Runner

if TYPE_CHECKING:
    from softgrade.calling.caller import Caller
    from softgrade.calling.calls import Call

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
    def calls(self) -> Mapping[str, Sequence["Call"]]:
        """By question. There are none for a program."""

    @property
    def libraries(self) -> Sequence[str]: ...

    @property
    def warnings(self) -> Sequence[str]: ...

    def judge(self, subject: Subject, hides: bool, progress: Progress | None) -> Judgement:
        """With `hides`, no evidence may depend on the seed."""
