"""softgrade.toml: what it can say, and the refusal of anything else."""

import os
import shlex
import textwrap
from collections.abc import Collection, Mapping
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from softgrade.base.errors import GraderError
from softgrade.base.languages import LANGUAGES, PLACEHOLDER, PLACEHOLDERS, Commands, Words
from softgrade.base.limits import Limits
from softgrade.grading.config import (
    FILE_NAME,
    MAX_SEED,
    Config,
    Late,
    known_extras,
    number,
    require_known,
)
from softgrade_cases.instructor import load_scripts
from softgrade_cases.suite import every_check
from softgrade_reference.parsing import ScriptError
from softgrade_reference.protocol import EXTRAS, NEEDS, as_text

if TYPE_CHECKING:
    from softgrade.softmax.asking.table import Table

MAX_BYTES = 100_000
MAX_DECIMALS = 10
MAX_CALLS = 8  # For one query.
_CASES = "cases"


def config_path(path: Path | None) -> Path | None:
    """`path`, or by default the current folder's config, if it has one."""
    return path or (Path(FILE_NAME) if Path(FILE_NAME).exists() else None)


def load_config(path: Path | None) -> Config:
    if not (path := config_path(path)):
        return Config()
    import tomllib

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


def config_files(config: Config) -> dict[str, bytes]:
    """The config and its cases, as files that load to the same config."""
    import tomli_w

    table = {field.name: getattr(config, field.name) for field in fields(config)} | {
        "cases": _CASES if config.cases else None,
        "weights": dict(config.weights),
        "limits": config.limits._asdict(),
        "languages": {name: commands._asdict() for name, commands in config.languages},
        "late": config.late._asdict(),
        "functions": None,
    }
    text = tomli_w.dumps({key: value for key, value in table.items() if value is not None})
    text += f"\n{config.functions.as_toml()}" if config.functions else ""
    cases = {f"{_CASES}/{name}": as_text(script).encode() for name, script in config.cases}
    return {FILE_NAME: text.encode()} | cases


def split_command(command: str) -> Words:
    try:
        # Backslashes separate folders on Windows.
        words = shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)
    except ValueError as error:
        raise GraderError(f"cannot read the command {command!r}: {error}") from None
    if not words:
        raise GraderError("a command cannot be empty")
    return tuple(words)


def _config(table: dict[str, Any], folder: Path) -> Config:
    require_known("key", table, [field.name for field in fields(Config)])
    config = Config(**{key: _setting(key, value, folder) for key, value in table.items()})
    if config.functions and config.language not in (None, "python"):
        raise GraderError(f'[functions] are written in Python, but language = "{config.language}"')
    return config


def _setting(key: str, value: Any, folder: Path) -> Any:
    match key:
        case "decimals":
            return number(key, value, 0, MAX_DECIMALS, whole=True)
        case "seed":
            return number(key, value, 0, MAX_SEED, whole=True)
        case "extras":
            return known_extras(_typed(key, value, list, f"a list out of {', '.join(EXTRAS)}"))
        case "cases":
            cases = folder / _typed(key, value, str, "the name of a folder")
            if not cases.is_dir():
                raise GraderError(f"cases must be a folder, and {cases} is not one")
            return load_scripts(cases)
        case "show_seeded_cases":
            return _typed(key, value, bool, "true or false")
        case "language":
            require_known(key, [value], LANGUAGES)
            return value
        case "program":
            return _typed(key, value, str, "the name of a file")
        case "weights":
            weights = _table(key, value, every_check())
            return tuple((id, number(f"{key}.{id}", weights[id], 0, 1e6)) for id in sorted(weights))
        case "limits":
            limits = _table(key, value, Limits._fields).items()
            return Limits(**{name: number(f"{key}.{name}", n, 0.1, 1e6) for name, n in limits})
        case "late":
            policy, most = _table(key, value, Late._fields).items(), Late(100, 1e6, 100)._asdict()
            return Late(**{name: number(f"{key}.{name}", n, 0, most[name]) for name, n in policy})
        case "functions":
            return functions_table(value)
        case _:
            languages = _table(key, value, LANGUAGES).items()
            return tuple((name, _commands(name, commands)) for name, commands in languages)


def functions_table(value: Any) -> "Table":
    from softgrade.softmax.asking.table import CHOICES, Table, require_usable

    keys = [query.lower() for query in NEEDS]
    table = dict(_table("functions", value, [*keys, *CHOICES, "penalty"]))
    calls = []
    for query in (query for query in NEEDS if query.lower() in table):
        given = table.pop(query.lower())
        own = given if isinstance(given, list) else [given]
        if not 0 < len(own) <= MAX_CALLS or not all(isinstance(call, str) for call in own):
            raise GraderError(
                f"functions.{query.lower()} must be a call in quotes, or a list of 1 to {MAX_CALLS}"
            )
        calls.append((query, tuple(textwrap.dedent(call).strip() for call in own)))
        for call in calls[-1][1]:
            require_usable(query, call)
    if not calls:
        raise GraderError(f"[functions] needs a call for one of {', '.join(keys)}")
    for key in CHOICES.keys() & table.keys():
        require_known(f"functions.{key}", [table[key]], CHOICES[key])
    number("functions.penalty", table.get("penalty", 1), 0, 1000)
    return Table(tuple(calls), **table)


def _commands(language: str, value: Any) -> Commands:
    commands = {}
    for step, command in _table(f"languages.{language}", value, Commands._fields).items():
        words = split_command(command) if isinstance(command, str) else command
        is_list = isinstance(words, list | tuple) and all(isinstance(w, str) for w in words)
        if not is_list or not (words or step == "build"):
            raise GraderError(f"languages.{language}.{step} must be a command or a list of words")
        require_known("placeholder", PLACEHOLDER.findall(" ".join(words)), PLACEHOLDERS)
        commands[step] = tuple(words)
    return LANGUAGES[language].commands._replace(**commands)


def _typed(key: str, value: Any, kind: type, allowed: str) -> Any:
    if not isinstance(value, kind):
        raise GraderError(f"{key} must be {allowed}, not {value!r}")
    return value


def _table(key: str, value: Any, allowed: Collection[str]) -> Mapping[str, Any]:
    table: Mapping[str, Any] = _typed(key, value, dict, f"a table, written [{key}]")
    require_known(f"key in [{key}]:", table, allowed)
    return table
