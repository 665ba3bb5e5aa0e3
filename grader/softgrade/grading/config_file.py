"""Reads and writes softgrade.toml, and refuses whatever it cannot say."""

import os
import re
import shlex
from dataclasses import fields, replace
from pathlib import Path, PurePosixPath
from typing import Any

from softgrade.base.checking import number, require_known, strings, table_of, typed
from softgrade.base.errors import GraderError
from softgrade.base.languages import LANGUAGES, PLACEHOLDER, PLACEHOLDERS, Commands, Words
from softgrade.base.limits import MAX_DECIMALS, Limits
from softgrade.base.points import SHARES, is_meant
from softgrade.base.text import unknown
from softgrade.grading.config import (
    EXCERPTS_NAME,
    FILE_NAME,
    KEY_NAME,
    MAX_SEED,
    Config,
    Late,
    known_extras,
)
from softgrade.grading.recorded_calls import calls_file, with_recorded_calls
from softgrade.softmax_judge import EXTRAS, QUERIES
from softgrade.submission.files import collect, walk

MAX_BYTES = 100_000
_CASES = "cases"
_NOT_IN_THE_FILE = ("folder", "key", "excerpts", "only", "renames", "is_inferred")
_FOR_EVERY_QUESTION = ("array", "dtype")
_KEYS = [setting.name for setting in fields(Config) if setting.name not in _NOT_IN_THE_FILE]
# A column of [manual] stands beside these in adjustments.csv and grades.csv.
_COLUMNS = (
    "student score add file rename same_as days_late reason submission max_score status mistakes "
    "language late note feedback program_score identical_to library accept keep_grade replace_grade"
)


def config_path(path: Path | None) -> Path | None:
    """Returns `path`, or else the config that the environment names, or the current folder's."""
    if not path and (named := os.environ.get("SOFTGRADE_CONFIG")):
        return Path(named)
    return path or (Path(FILE_NAME) if Path(FILE_NAME).exists() else None)


def load_config(path: Path | None, needs_key: bool = True, may_be_empty: bool = False) -> Config:
    """Reads the config, and if it has questions the key beside it."""
    if not (path := config_path(path)):
        return Config()
    try:
        if path.stat().st_size > MAX_BYTES:
            raise GraderError(f"the file is over the limit of {MAX_BYTES:,} bytes")
        config = read_config(path.read_text(encoding="utf-8-sig"), path.parent, may_be_empty)
        config = with_recorded_calls(config, path.parent)
    except UnicodeDecodeError:
        raise GraderError(f"{path}: this is not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise GraderError(f"{error.filename}: {error.strerror}") from None
    except GraderError as error:
        raise GraderError(f"{path}: {error}") from None
    flag = "" if path == Path(FILE_NAME) else f" --config {shlex.quote(str(path))}"
    renewal = f"The instructor makes a new one with: softgrade key SOLUTION{flag}"
    return with_key(config, path.with_name(KEY_NAME), renewal) if needs_key else config


def with_key(config: Config, path: Path, renewal: str) -> Config:
    """Returns the config with the key at `path`.

    One that does not fit is refused with `renewal`.
    """
    if not config.questions:
        return config
    from softgrade.questions.key import stored as key

    try:
        if not path.is_file():
            raise GraderError(
                f"it is not there, and the question {config.questions[0].id} needs it"
            )
        if path.stat().st_size > key.MAX_BYTES:
            raise GraderError(f"it is over the limit of {key.MAX_BYTES:,} bytes")
        stored = key.read_key(content := path.read_bytes())
        stored.require_fit(config.questions, config.decimals, config.support)
    except GraderError as error:
        raise GraderError(f"the key {path} cannot be used: {error}. {renewal}") from None
    return replace(config, key=content, excerpts=_excerpts(path.with_name(EXCERPTS_NAME), renewal))


def _excerpts(path: Path, renewal: str) -> bytes:
    if not path.is_file():
        return b""
    from softgrade.grading.excerpts import read_excerpts

    try:
        read_excerpts(content := path.read_bytes())
    except GraderError as error:
        raise GraderError(f"{path} cannot be used: {error}. {renewal}") from None
    return content


def read_config(text: str, folder: Path, may_be_empty: bool = False) -> Config:
    """Reads the text of softgrade.toml. Paths in it are relative to `folder`."""
    import tomllib

    try:
        table = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise GraderError(str(error)) from None
    require_known("key", table, [*_KEYS, *_FOR_EVERY_QUESTION])
    defaults = {key: table.pop(key) for key in _FOR_EVERY_QUESTION if key in table}
    if table.get("questions") == {} and not (may_be_empty or "functions" in table):
        raise GraderError("[questions] has no question yet, so there is nothing to grade")
    questions = table.pop("questions", {})
    config = Config(**{key: _setting(key, value, folder) for key, value in table.items()})
    if questions or defaults:
        from softgrade.questions.question import read_questions

        config = replace(config, questions=read_questions(questions, defaults))
    _require_consistent(config)
    return replace(config, folder=folder)


def config_files(config: Config) -> dict[str, bytes]:
    """Returns the config with its cases, support and key, as files that load to the same config."""
    import tomli_w

    table = {key: getattr(config, key) for key in _KEYS}
    table |= {key: dict(table[key]) for key in ("weights", "points", "manual")} | {
        "cases": _CASES if config.cases else None,
        "support": list(dict(config.support)),
        "limits": config.limits._asdict(),
        "languages": {name: commands._asdict() for name, commands in config.languages},
        "late": config.late._asdict(),
        "functions": config.functions and config.functions.as_table(),
        "questions": {question.id: question.as_table() for question in config.questions},
    }
    text = tomli_w.dumps({k: v for k, v in table.items() if v not in (None, (), [], {})})
    files = dict(config.support) | ({KEY_NAME: config.key} if config.key else {})
    if config.cases:
        from softgrade.softmax_judge.reading import script_files

        files |= {
            f"{_CASES}/{name}": content for name, content in script_files(config.cases).items()
        }
    return files | calls_file(config) | {FILE_NAME: text.encode()}


def official_files(config: Config) -> dict[str, bytes]:
    """Returns `config_files` with the excerpts of the solution, which no student may be given."""
    return config_files(config) | ({EXCERPTS_NAME: config.excerpts} if config.excerpts else {})


def split_command(command: str) -> Words:
    """Splits a command into words as a shell would, keeping Windows's backslashes."""
    try:
        # Backslashes separate folders on Windows.
        words = shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)
    except ValueError as error:
        raise GraderError(f"cannot read the command {command!r}: {error}") from None
    if not words:
        raise GraderError("a command cannot be empty")
    return tuple(words)


def _setting(key: str, value: Any, folder: Path) -> Any:
    match key:
        case "decimals":
            return number(key, value, 0, MAX_DECIMALS, whole=True)
        case "seed":
            return number(key, value, 0, MAX_SEED, whole=True)
        case "extras":
            return known_extras(typed(key, value, list, f"a list out of {', '.join(EXTRAS)}"))
        case "cases":
            from softgrade.softmax_judge.reading import read_scripts

            cases = folder / typed(key, value, str, "the name of a folder")
            if not cases.is_dir():
                raise GraderError(f"cases must be a folder, and {cases} is not one")
            return read_scripts(cases)
        case "show_seeded_cases":
            return typed(key, value, bool, "true or false")
        case "language":
            require_known(key, [value], LANGUAGES)
            return value
        case "markers":
            if len(pair := strings(key, value, "comments")) != 2 or not all(map(str.strip, pair)):
                raise GraderError(
                    'markers must be an opener and a closer, as in ["# <<<", "# >>>"]'
                )
            return pair
        case "program" | "starter":
            return typed(key, value, str, "the name of a file")
        case "weights" | "points" | "manual":
            given = table_of(key, value)
            ids = given if key == "manual" else sorted(given)
            return tuple((id, number(f"{key}.{id}", given[id], 0, 1e6)) for id in ids)
        case "advice":
            return strings(key, value, "check ids or words")
        case "requires":
            from softgrade.grading.environment import name_of

            return tuple(filter(name_of, strings(key, value, "libraries")))
        case "support":
            return _support(strings(key, value, "files"), folder)
        case "limits":
            limits = table_of(key, value, Limits._fields).items()
            return Limits(**{name: number(f"{key}.{name}", n, 0.1, 1e6) for name, n in limits})
        case "late":
            policy, most = table_of(key, value, Late._fields).items(), Late(100, 1e6, 100)._asdict()
            return Late(**{name: number(f"{key}.{name}", n, 0, most[name]) for name, n in policy})
        case "functions":
            from softgrade.softmax_judge.asking.table import functions_table

            return functions_table(value)
        case _:
            languages = table_of(key, value, LANGUAGES).items()
            return tuple((name, _commands(name, commands)) for name, commands in languages)


def _require_consistent(config: Config) -> None:
    if config.grades_functions and config.language not in (None, "python"):
        what = "functions" if config.functions else "questions"
        raise GraderError(f'[{what}] are written in Python, but language = "{config.language}"')
    if config.cases and not config.softmax:
        raise GraderError("cases are scripts about softmax, and there is no [functions] to ask")
    if config.support and not config.grades_functions:
        raise GraderError("support is put beside functions, and the config grades a program")
    for name in sorted(config.withheld_files.intersection(dict(config.support))):
        raise GraderError(
            f"support gives students {name}, from which a measure takes what it withholds. "
            "Take it out of support, or move the labels to a file of their own"
        )
    _require_distinct_names(config)
    _require_known_checks(config)


def _require_distinct_names(config: Config) -> None:
    """Refuses a question or a manual part whose name a check or a column already has."""
    for id in {question.id for question in config.questions if config.functions}:
        is_shared = id in ("state", "linear", "instructor", "input", "integer", "precision")
        if is_shared or (config.functions and id in config.functions.by_query()):
            raise GraderError(
                f"[functions] has checks called {id}; give questions.{id} another name"
            )
    for name in dict(config.manual):
        column = name.lower().replace(" ", "_").replace("-", "_")
        if column in (*_COLUMNS.split(), *config.calls, *QUERIES) or not name[:1].isalpha():
            raise GraderError(f"manual.{name} cannot be a column of its own; choose another name")


def _require_known_checks(config: Config) -> None:
    """Refuses a weight, advice or points for something that the config does not grade."""
    checks = {
        f"{question.id}-{kind}": question.id for question in config.questions for kind in SHARES
    }
    for question in (question for question in config.questions if not question.call):
        given = (*dict(config.weights), *config.advice)
        hidden = (id for id in given if re.fullmatch(rf"{question.id}-hidden\d+", id))
        public = (f"{question.id}-test{n}" for n in range(1, len(question.test) + 1))
        checks = {id: of for id, of in checks.items() if of != question.id}
        checks |= dict.fromkeys([*public, *hidden, f"{question.id}-hidden1"], question.id)
    if (config.weights or config.advice) and (config.functions or not config.questions):
        from softgrade.softmax_judge.reading import check_ids

        checks = dict.fromkeys(check_ids(), "") | checks
    require_known("key in [weights]:", dict(config.weights), checks)
    for word in config.advice:
        if not any(is_meant([word], *pair) for pair in checks.items()):
            raise GraderError(unknown("check in advice:", word, checks))
        topics = (id for id, question in checks.items() if question != word)
        if word in checks.values() and any(is_meant([word], id, checks[id]) for id in topics):
            raise GraderError(
                f"advice has {word!r}, which is both a question and a kind of check. "
                "Name the checks in full, or rename the question"
            )
    if config.points and not config.grades_functions:
        raise GraderError("[points] is for questions and [functions]; a program has [weights]")
    require_known("key in [points]:", dict(config.points), config.calls)


def _support(names: tuple[str, ...], folder: Path) -> tuple[tuple[str, bytes], ...]:
    for name in names:
        if Path(name).is_absolute() or ".." in Path(name).parts or not Path(name).parts:
            raise GraderError(f"support names {name!r}, which is not inside the config's folder")
        if not (folder / name).exists() or Path(name).name in (FILE_NAME, KEY_NAME, EXCERPTS_NAME):
            raise GraderError(f"support names {name!r}, which is no file of the course's there")
    walks = (
        walk((folder / name).resolve(), PurePosixPath(Path(name).as_posix())) for name in names
    )
    files, left_out = collect(member for members in walks for member in members)
    for name, why in left_out.items():
        raise GraderError(f"support names {name}, which {why}")
    return tuple(sorted(files.items()))


def _commands(language: str, value: Any) -> Commands:
    commands = {}
    for step, command in table_of(f"languages.{language}", value, Commands._fields).items():
        words = split_command(command) if isinstance(command, str) else command
        is_list = isinstance(words, list | tuple) and all(isinstance(w, str) for w in words)
        if not is_list or not (words or step == "build"):
            raise GraderError(f"languages.{language}.{step} must be a command or a list of words")
        require_known("placeholder", PLACEHOLDER.findall(" ".join(words)), PLACEHOLDERS)
        commands[step] = tuple(words)
    return LANGUAGES[language].commands._replace(**commands)
