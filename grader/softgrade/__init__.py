"""softgrade's public API. These names keep working; the modules below them may change."""

from softgrade.base import VERSION as __version__

TYPE_CHECKING = False  # As typing's, which is slow to import.
if TYPE_CHECKING:
    from softgrade.api import check, grade, pytest_checks
    from softgrade.base.result import (
        Cause,
        CheckResult,
        Difference,
        Failure,
        Outcome,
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
    "Result",
    "Status",
    "__version__",
    "bce",
    "bce_grad",
    "check",
    "grad",
    "grade",
    "log_softmax",
    "loss",
    "pytest_checks",
    "sigmoid",
    "softmax",
]

_HOMES = ("softgrade_reference.solution", "softgrade.base.result", "softgrade.api")


def __getattr__(name: str) -> object:
    """Every command imports this package, so a name is imported only when it is used."""
    from importlib import import_module

    if name not in __all__:
        raise AttributeError(f"module 'softgrade' has no attribute {name!r}")
    return next(vars(home)[name] for home in map(import_module, _HOMES) if name in vars(home))


def __dir__() -> list[str]:
    return __all__
