"""Exports softgrade's public API. These names keep working; the modules below them may change."""

from softgrade.base import VERSION as __version__

TYPE_CHECKING = False  # As typing's, which is slow to import.
if TYPE_CHECKING:
    from softgrade.api import check, explain, grade, points, pytest_checks, require
    from softgrade.base.result import (
        Cause,
        CheckResult,
        Difference,
        Failure,
        Outcome,
        QuestionResult,
        Result,
        Status,
    )
    from softgrade_reference.solution import (
        bce,
        bce_grad,
        grad,
        log_softmax,
        loss,
        sigmoid,
        softmax,
    )

__all__ = [
    "Cause",
    "CheckResult",
    "Difference",
    "Failure",
    "Outcome",
    "QuestionResult",
    "Result",
    "Status",
    "__version__",
    "bce",
    "bce_grad",
    "check",
    "explain",
    "grad",
    "grade",
    "log_softmax",
    "loss",
    "points",
    "pytest_checks",
    "require",
    "sigmoid",
    "softmax",
]

_HOMES = ("softgrade.base.result", "softgrade.api", "softgrade_reference.solution")


def __getattr__(name: str) -> object:
    """Every command imports this package, so a name is imported only when it is used."""
    from importlib import import_module

    if name not in __all__:
        raise AttributeError(f"module 'softgrade' has no attribute {name!r}")
    return next(vars(home)[name] for home in map(import_module, _HOMES) if name in vars(home))


def __dir__() -> list[str]:
    return __all__
