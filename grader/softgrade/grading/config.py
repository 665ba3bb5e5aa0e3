"""softgrade.toml: what it can say, and the refusal of anything else."""

import hashlib
import os
import shlex
import tomllib
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, fields, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

from softgrade.base.errors import GraderError
from softgrade.base.languages import (
    LANGUAGES,
    PLACEHOLDER,
    PLACEHOLDERS,
    Commands,
    Words,
)
from softgrade.base.limits import Limits
from softgrade.base.text import unknown
from softgrade_cases.instructor import load_scripts, require_extras
from softgrade_cases.suite import CHECKS, Suite, build_suite
from softgrade_reference.parsing import ScriptError
from softgrade_reference.protocol import DEFAULT_DECIMALS, EXTRAS, Script

FILE_NAME = "softgrade.toml"
MAX_BYTES = 100_000
MAX_DECIMALS = 10
MAX_SEED = 2**53 - 1  # Any JSON reader keeps it exact.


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

    @property
    def suite(self) -> Suite:
        return _suite(self)

    @property
    def digest(self) -> str:
        """Of the cases and of every setting."""
        return hashlib.sha256(f"{self.suite.digest} {self!r}".encode()).hexdigest()[:16]

    def adjusted(
        self, seed: int | None = None, extras: Iterable[str] = (), only: Collection[str] = ()
    ) -> Self:
        """With the command line's choices on top, and checked as a whole."""
        config = replace(
            self,
            seed=self.seed if seed is None else _number("seed", seed, 0, MAX_SEED, whole=True),
            extras=_extras([*self.extras, *extras]),
        )
        try:
            require_extras(config.cases, config.extras)
        except ScriptError as error:
            raise GraderError(str(error)) from None
        if only:
            _require_known("check", only, config.suite.checks)
            others = {id: 0.0 for id in CHECKS if id not in only}
            config = replace(config, weights=tuple((dict(config.weights) | others).items()))
        if not config.suite.checks:
            raise GraderError("every weight is 0, so there is nothing to grade")
        return config


@lru_cache(maxsize=2)  # A class shares one suite.
def _suite(config: Config) -> Suite:
    seed = config.seed or 0
    return build_suite(seed, config.decimals, config.extras, config.weights, config.cases)


def secret_seed() -> int:
    return int.from_bytes(os.urandom(6))


def split_command(command: str) -> Words:
    try:
        # Backslashes separate folders on Windows.
        words = shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)
    except ValueError as error:
        raise GraderError(f"cannot read the command {command!r}: {error}") from None
    if not words:
        raise GraderError("a command cannot be empty")
    return tuple(words)


def load_config(path: Path | None) -> Config:
    """The config in `path`, or by default the current folder's, if it has one."""
    if path is None and not Path(FILE_NAME).exists():
        return Config()
    path = path or Path(FILE_NAME)
    try:
        if path.stat().st_size > MAX_BYTES:
            raise GraderError(f"the file is over the limit of {MAX_BYTES:,} bytes")
        return _config(tomllib.loads(path.read_text(encoding="utf-8-sig")), path.parent)
    except UnicodeDecodeError:
        raise GraderError(f"{path}: this is not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise GraderError(f"{error.filename}: {error.strerror}") from None
    except ScriptError as error:
        raise GraderError(str(error)) from None
    except (GraderError, tomllib.TOMLDecodeError) as error:
        raise GraderError(f"{path}: {error}") from None


def _config(table: dict[str, Any], folder: Path) -> Config:
    _require_known("key", table, [field.name for field in fields(Config)])
    return Config(**{key: _setting(key, value, folder) for key, value in table.items()})


def _setting(key: str, value: Any, folder: Path) -> Any:
    match key:
        case "decimals":
            return _number(key, value, 0, MAX_DECIMALS, whole=True)
        case "seed":
            return _number(key, value, 0, MAX_SEED, whole=True)
        case "extras":
            return _extras(_typed(key, value, list, f"a list out of {', '.join(EXTRAS)}"))
        case "cases":
            cases = folder / _typed(key, value, str, "the name of a folder")
            if not cases.is_dir():
                raise GraderError(f"cases must be a folder, and {cases} is not one")
            return load_scripts(cases)
        case "show_seeded_cases":
            return _typed(key, value, bool, "true or false")
        case "language":
            _require_known(key, [value], LANGUAGES)
            return value
        case "program":
            return _typed(key, value, str, "the name of a file")
        case "weights":
            weights = _table(key, value, CHECKS)
            return tuple(
                (id, _number(f"{key}.{id}", weights[id], 0, 1e6)) for id in sorted(weights)
            )
        case "limits":
            limits = _table(key, value, Limits._fields).items()
            return Limits(**{name: _number(f"{key}.{name}", n, 0.1, 1e6) for name, n in limits})
        case _:
            languages = _table(key, value, LANGUAGES).items()
            return tuple((name, _commands(name, commands)) for name, commands in languages)


def _commands(language: str, value: Any) -> Commands:
    commands = {}
    for step, command in _table(f"languages.{language}", value, Commands._fields).items():
        words = split_command(command) if isinstance(command, str) else command
        is_list = isinstance(words, list | tuple) and all(isinstance(w, str) for w in words)
        if not is_list or not (words or step == "build"):
            raise GraderError(f"languages.{language}.{step} must be a command or a list of words")
        _require_known("placeholder", PLACEHOLDER.findall(" ".join(words)), PLACEHOLDERS)
        commands[step] = tuple(words)
    return LANGUAGES[language].commands._replace(**commands)


def _extras(names: list[Any]) -> tuple[str, ...]:
    _require_known("extra", names, EXTRAS)
    return tuple(extra for extra in EXTRAS if extra in names)


def _require_known(what: str, names: Iterable[object], allowed: Collection[str]) -> None:
    for name in names:
        if name not in list(allowed):
            raise GraderError(unknown(what, name, allowed))


def _typed(key: str, value: Any, kind: type, allowed: str) -> Any:
    if not isinstance(value, kind):
        raise GraderError(f"{key} must be {allowed}, not {value!r}")
    return value


def _table(key: str, value: Any, allowed: Collection[str]) -> Mapping[str, Any]:
    table: Mapping[str, Any] = _typed(key, value, dict, f"a table, written [{key}]")
    _require_known(f"key in [{key}]:", table, allowed)
    return table


def _number(key: str, value: Any, low: float, high: float, whole: bool = False) -> Any:
    if type(value) not in ((int,) if whole else (int, float)) or not low <= value <= high:
        kind = "a whole number" if whole else "a number"
        raise GraderError(f"{key} must be {kind} from {low} to {high:.0f}, not {value!r}")
    return value
