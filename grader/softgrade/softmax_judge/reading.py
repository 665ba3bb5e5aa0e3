"""Reads and writes an instructor's own scripts, with the errors that a config gives."""

from collections.abc import Collection, Sequence
from pathlib import Path

from softgrade.base.errors import GraderError
from softgrade_cases.instructor import load_scripts, require_extras
from softgrade_cases.suite import every_check
from softgrade_reference.parsing import ScriptError
from softgrade_reference.protocol import EXTRAS, Script, as_text

Scripts = Sequence[tuple[str, Script]]


def read_scripts(folder: Path) -> Scripts:
    """Reads the instructor's case scripts, and raises GraderError for one that is not valid."""
    try:
        return load_scripts(folder)
    except ScriptError as error:
        raise GraderError(str(error)) from None


def script_files(scripts: Scripts) -> dict[str, bytes]:
    """Returns the scripts as the files that they are stored in."""
    return {name: as_text(script).encode() for name, script in scripts}


def require_askable(scripts: Scripts, extras: Collection[str] | None) -> None:
    """Refuses a script that needs another extra. With None, any may be used."""
    try:
        require_extras(scripts, EXTRAS if extras is None else extras)
    except ScriptError as error:
        raise GraderError(str(error)) from None


def check_ids() -> list[str]:
    """Returns every check that some config could have."""
    queries = [id.removesuffix("-batch") for id in every_check() if id.endswith("-batch")]
    return [
        *every_check(),
        *(f"{query}-{kind}" for query in queries for kind in ("repeat", "apart")),
    ]
