"""Defines the frozen result of grading one submission. All its text is already safe to show."""

from dataclasses import dataclass
from enum import StrEnum

from softgrade.base import VERSION


class Status(StrEnum):
    """The status is the verdict on a whole submission. With ERROR there is none, and no score."""

    PASSED = "passed"
    FAILED = "failed"
    ERROR = "error"  # No verdict could be reached.


class Outcome(StrEnum):
    """An outcome is the verdict on one check."""

    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"  # Something that this check builds on has failed.


@dataclass(frozen=True, slots=True)
class Difference:
    """A difference is one value of a wrong answer, beside the right one."""

    place: int
    expected: str
    got: str
    wrong: bool


@dataclass(frozen=True, slots=True)
class Failure:
    """A failure is a script that fails when run alone, and how it fails."""

    kind: str
    message: str
    input: str = ""
    expected: str = ""
    got: str = ""
    stderr: str = ""
    values: tuple[Difference, ...] = ()  # Those around the first wrong one.
    file: str | None = None  # With `line`, the student's own line at which it went wrong.
    line: int | None = None
    cell: int | None = None  # In a notebook. `line` then counts from the top of the cell.


@dataclass(frozen=True, slots=True)
class CheckResult:
    """A check's result is its outcome, its points and, if it failed, the evidence."""

    id: str
    title: str
    outcome: Outcome
    score: float
    max_score: float
    failure: Failure | None = None
    waits_for: tuple[str, ...] = ()  # For a skipped check, the failed ones that it builds on.
    question: str = ""  # Where the config has questions or [points].
    measured: float | None = None  # With `goal`, where the question has a measure.
    goal: float | None = None
    note: str = ""  # For a check that waits for another question, that one of the result's notes.


@dataclass(frozen=True, slots=True)
class QuestionResult:
    """A question's result is the sum of its checks' points."""

    id: str
    score: float | None  # None where there is no verdict.
    max_score: float


@dataclass(frozen=True, slots=True)
class Slip:
    """A slip is the part of a student's line at which a small change puts their answers right."""

    kind: str
    file: str
    line: int
    cell: int | None
    code: str  # The line, without its indentation.
    start: int = 0  # With `end`, the part's columns in `code`.
    end: int = 0


@dataclass(frozen=True, slots=True)
class Fix:
    """A fix is the change that mends a slip. Only the staff see one, so no result holds it."""

    slip: Slip
    way: str  # In a few words, which are the same for everyone who made this slip.
    code: str  # The statement, after the change.


@dataclass(frozen=True, slots=True)
class Cause:
    """A cause is one reason for which checks failed.

    `id` names the mistake, or else the kind of failure.
    """

    id: str
    title: str
    input: str
    failure: Failure
    checks: tuple[str, ...]
    notes: tuple[str, ...] = ()
    help: str = ""
    constant: float | None = None
    points: float = 0.0  # What its checks are worth, with those that they keep from running.
    file: str | None = None  # As in `failure`.
    line: int | None = None
    slips: tuple[Slip, ...] = ()  # `file` and `line` are those of the first.


@dataclass(frozen=True, slots=True)
class Suggestion:
    """A suggestion is a cell of adjustments.csv that would settle an error or a doubt."""

    settles: str  # The error or the doubt, as the result has it.
    column: str
    value: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Result:
    """A result holds everything that a report may say about one submission."""

    schema: int = 1
    status: Status
    score: float | None = None
    max_score: float = 0.0
    version: str = VERSION
    suite: str = ""
    seed: int | None = 0  # None where the seeded cases are hidden.
    sandbox: str = "off"
    program: str = ""
    language: str = ""
    checks: tuple[CheckResult, ...] = ()
    mistakes: tuple[Cause, ...] = ()
    unexplained: tuple[Cause, ...] = ()
    warnings: tuple[str, ...] = ()
    error: str | None = None
    error_source: str | None = None  # "submission" or "grader"
    missing: str | None = None  # What has to be installed before there can be a verdict.
    advice: tuple[Cause, ...] = ()  # On checks that are worth nothing.
    assumed: str | None = None  # The [functions] table, if there was none and it was inferred.
    ungraded: tuple[str, ...] = ()  # The student's functions that the assumed table does not reach.
    doubts: tuple[str, ...] = ()  # Those of the warnings that merit a person's look.
    questions: tuple[QuestionResult, ...] = ()
    notes: tuple[str, ...] = ()  # On questions that wait for a function, or were tried without it.
    suggestions: tuple[Suggestion, ...] = ()

    def __bool__(self) -> bool:
        """A result is true only if it passed, so that `assert check(...)` is a test."""
        return self.status is Status.PASSED

    @property
    def causes(self) -> tuple[Cause, ...]:
        """Returns every cause of lost points, with the one that costs most first."""
        return tuple(sorted(self.mistakes + self.unexplained, key=lambda cause: -cause.points))
