"""The frozen result of grading one submission. All its text is already safe to show."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Self

from _softgrade.grader import VERSION


class Status(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    ERROR = "error"  # No verdict could be reached.


class Outcome(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"  # Something that this check builds on has failed.


@dataclass(frozen=True, slots=True)
class Difference:
    """One value of a wrong answer, beside the right one."""

    place: int
    expected: str
    got: str
    wrong: bool


@dataclass(frozen=True, slots=True)
class Failure:
    """A script that fails when run alone, and how it fails."""

    kind: str
    message: str
    input: str = ""
    expected: str = ""
    got: str = ""
    stderr: str = ""
    values: tuple[Difference, ...] = ()  # Those around the first wrong one.

    @classmethod
    def _load(cls, data: dict[str, Any]) -> Self:
        return cls(**data | {"values": tuple(Difference(**each) for each in data["values"])})


@dataclass(frozen=True, slots=True)
class CheckResult:
    id: str
    title: str
    outcome: Outcome
    score: float
    max_score: float
    failure: Failure | None = None

    @classmethod
    def _load(cls, data: dict[str, Any]) -> Self:
        failure = data["failure"] and Failure._load(data["failure"])
        return cls(**data | {"outcome": Outcome(data["outcome"]), "failure": failure})


@dataclass(frozen=True, slots=True)
class Cause:
    """One reason for which checks failed. `id` names the mistake, or else the kind of failure."""

    id: str
    title: str
    input: str
    failure: Failure
    checks: tuple[str, ...]
    notes: tuple[str, ...] = ()
    help: str = ""
    constant: float | None = None

    @classmethod
    def _load(cls, data: dict[str, Any]) -> Self:
        lists = {key: tuple(data[key]) for key in ("checks", "notes")}
        return cls(**data | lists | {"failure": Failure._load(data["failure"])})


@dataclass(frozen=True, slots=True, kw_only=True)
class Result:
    schema: int = 1
    status: Status
    score: float | None = None
    max_score: float = 0.0
    version: str = VERSION
    suite: str = ""
    seed: int = 0
    sandbox: str = "off"
    program: str = ""
    language: str = ""
    checks: tuple[CheckResult, ...] = ()
    mistakes: tuple[Cause, ...] = ()
    unexplained: tuple[Cause, ...] = ()
    warnings: tuple[str, ...] = ()
    error: str | None = None
    error_source: str | None = None  # "submission" or "grader"

    @property
    def causes(self) -> tuple[Cause, ...]:
        return self.mistakes + self.unexplained

    @classmethod
    def _load(cls, data: dict[str, Any]) -> Self:
        typed = {
            "status": Status(data["status"]),
            "checks": tuple(map(CheckResult._load, data["checks"])),
            "mistakes": tuple(map(Cause._load, data["mistakes"])),
            "unexplained": tuple(map(Cause._load, data["unexplained"])),
            "warnings": tuple(data["warnings"]),
        }
        return cls(**data | typed)
