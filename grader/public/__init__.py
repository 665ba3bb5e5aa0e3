"""softgrade's public API. These names keep working; all that is in `_softgrade` may change."""

from _softgrade.grader import VERSION as __version__
from _softgrade.grader.api import grade, pytest_checks
from _softgrade.grader.result import (
    Cause,
    CheckResult,
    Difference,
    Failure,
    Outcome,
    Result,
    Status,
)
from _softgrade.reference.solution import bce, bce_grad, grad, log_softmax, loss, sigmoid, softmax

__all__ = [
    "Cause",
    "CheckResult",
    "Difference",
    "Failure",
    "Outcome",
    "Result",
    "Status",
    "__version__",
    "bce",
    "bce_grad",
    "grad",
    "grade",
    "log_softmax",
    "loss",
    "pytest_checks",
    "sigmoid",
    "softmax",
]
