"""The settings of a course, and the checks that they ask for."""

import hashlib
import os
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from softgrade.base.errors import GraderError
from softgrade.base.languages import Commands
from softgrade.base.limits import Limits
from softgrade.base.text import unknown
from softgrade.softmax.judging.verdict import total
from softgrade_cases.check import Check
from softgrade_cases.instructor import require_extras
from softgrade_cases.suite import Suite, build_suite
from softgrade_reference.parsing import ScriptError
from softgrade_reference.protocol import DEFAULT_DECIMALS, EXTRAS, Script

if TYPE_CHECKING:
    from softgrade.softmax.asking.table import Table

FILE_NAME = "softgrade.toml"
MAX_SEED = 2**53 - 1  # Any JSON reader keeps it exact.


class Late(NamedTuple):
    percent_per_day: float = 0
    grace_minutes: float = 0
    max_percent: float = 100


class CallSet(NamedTuple):
    """One pass over a submission. A list of calls makes several, and anything else one."""

    suite: Suite
    table: "Table | None" = None


@dataclass(frozen=True)
class Config:
    """Self-contained, so that it can be sent to a machine that has none of our files."""

    decimals: int = DEFAULT_DECIMALS
    extras: tuple[str, ...] = ()
    seed: int | None = None
    cases: tuple[tuple[str, Script], ...] = ()
    show_seeded_cases: bool | None = None  # None: shown, except on Gradescope.
    language: str | None = None
    program: str | None = None
    weights: tuple[tuple[str, float], ...] = ()
    limits: Limits = Limits()  # noqa: RUF009
    languages: tuple[tuple[str, Commands], ...] = ()
    functions: "Table | None" = None
    late: Late = field(default=Late(), repr=False, compare=False)  # No result depends on it.

    @property
    def call_sets(self) -> list[CallSet]:
        return _call_sets(self)

    @property
    def checks(self) -> dict[str, Check]:
        """Those that carry points, with all of their points."""
        shares: dict[str, list[Check]] = {}
        for check in (each for suite, _ in self.call_sets for each in suite.checks.values()):
            shares.setdefault(check.id, []).append(check)
        whole = (replace(own[0], weight=total(c.weight for c in own)) for own in shares.values())
        return {check.id: check for check in whole if check.weight}

    @property
    def digest(self) -> str:
        """Of the cases and of every setting. It is the same in every release."""
        suites = " ".join(suite.digest for suite, _ in self.call_sets)
        settings = repr(self).replace(", batch=None", "").replace(", functions=None", "")
        return hashlib.sha256(f"{suites} {settings}".encode()).hexdigest()[:16]

    def adjusted(
        self, seed: int | None = None, extras: Iterable[str] = (), only: Collection[str] = ()
    ) -> Self:
        """With the command line's choices on top, and checked as a whole."""
        config = replace(
            self,
            seed=self.seed if seed is None else number("seed", seed, 0, MAX_SEED, whole=True),
            extras=known_extras([*self.extras, *extras]),
        )
        try:
            require_extras(config.cases, EXTRAS if config.functions else config.extras)
        except ScriptError as error:
            raise GraderError(str(error)) from None
        if only:
            chosen = {id for name in only for id in _group(name, config.checks)}
            others = {id: 0.0 for id in config.checks if id not in chosen}
            config = replace(config, weights=tuple((dict(config.weights) | others).items()))
        if not config.checks:
            raise GraderError("every weight is 0, so there is nothing to grade")
        return config


@lru_cache(maxsize=4)  # A class shares one suite.
def _call_sets(config: Config) -> list[CallSet]:
    def suite(table: "Table | None") -> Suite:
        settings = config.decimals, config.extras, config.weights, config.cases
        return build_suite(config.seed or 0, *settings, table.form if table else None)

    if not config.functions:
        return [CallSet(suite(None))]
    call_sets = [CallSet(suite(table), table) for table in config.functions.call_sets()]
    shares = Counter(id for each in call_sets for id in each.suite.checks)
    return [each._replace(suite=each.suite.shared(shares)) for each in call_sets]


def _group(name: str, checks: Collection[str]) -> list[str]:
    """A check, or all those that have the word in their id: `loss`, `huge`, `state`."""
    if not (ids := [id for id in checks if name in (id, *id.split("-"))]):
        raise GraderError(unknown("check", name, checks))
    return ids


def secret_seed() -> int:
    return int.from_bytes(os.urandom(6))


def known_extras(names: list[Any]) -> tuple[str, ...]:
    require_known("extra", names, EXTRAS)
    return tuple(extra for extra in EXTRAS if extra in names)


def require_known(what: str, names: Iterable[object], allowed: Collection[str]) -> None:
    for name in names:
        if name not in list(allowed):
            raise GraderError(unknown(what, name, allowed))


def number(key: str, value: Any, low: float, high: float, whole: bool = False) -> Any:
    if type(value) not in ((int,) if whole else (int, float)) or not low <= value <= high:
        kind = "a whole number" if whole else "a number"
        raise GraderError(f"{key} must be {kind} from {low} to {high:.0f}, not {value!r}")
    return value
