"""Checks a value from a config, and refuses it by its key."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from softgrade.base.errors import GraderError
from softgrade.base.text import unknown


def require_known(what: str, names: Iterable[object], allowed: Collection[str]) -> None:
    """Raises GraderError, with the nearest match, for a name that is not allowed."""
    for name in names:
        if name not in list(allowed):
            raise GraderError(unknown(what, name, allowed))


def number(key: str, value: Any, low: float, high: float, whole: bool = False) -> Any:
    """Returns the config's value for `key`, which has to be a number from `low` to `high`."""
    if type(value) not in ((int,) if whole else (int, float)) or not low <= value <= high:
        kind = "a whole number" if whole else "a number"
        raise GraderError(f"{key} must be {kind} from {low} to {high:.0f}, not {value!r}")
    return value


def typed(key: str, value: Any, kind: type, allowed: str) -> Any:
    """Returns the config's value for `key`, whose type has to be the one described."""
    if not isinstance(value, kind):
        raise GraderError(f"{key} must be {allowed}, not {value!r}")
    return value


def table_of(key: str, value: Any, allowed: Collection[str] | None = None) -> Mapping[str, Any]:
    """Returns the config's table for `key`, which may have only the keys that are allowed."""
    table: Mapping[str, Any] = typed(key, value, dict, f"a table, written [{key}]")
    require_known(f"key in [{key}]:", table, table if allowed is None else allowed)
    return table


def strings(key: str, value: Any, what: str) -> tuple[str, ...]:
    """Returns the config's value for `key`, which has to be a list of strings."""
    allowed = f"a list of {what}, each in quotes"
    return tuple(typed(key, item, str, allowed) for item in typed(key, value, list, allowed))
