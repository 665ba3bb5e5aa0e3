"""Sees to it that an official grade rests on a key that is secret and up to date."""

from pathlib import Path
from typing import TYPE_CHECKING

from softgrade.base.errors import GraderError
from softgrade.base.text import listed
from softgrade.grading.config import Config

if TYPE_CHECKING:
    from softgrade.questions.key.stored import Key

PUBLIC_KEY = "the questions are graded by the students' key, whose answers are public"
WITH_SOLUTION = "Pass --solution FILE for a secret one"


def has_public_key(config: Config) -> bool:
    """Returns whether the config has questions, and the key that students get."""
    if not config.key:
        return False
    from softgrade.questions.key.stored import read_key

    return not read_key(config.key).seed


def key_at(path: Path) -> "Key | None":
    """Returns the key in a file, unless that is missing or damaged."""
    from softgrade.questions.key.stored import read_key

    try:
        return read_key(path.read_bytes())
    except (GraderError, OSError):
        return None


def is_public_key(path: Path) -> bool:
    """Returns whether the file is whole, and is the key that students get."""
    key = key_at(path)
    return key is not None and not key.seed


def require_secret_key(config: Config, is_waived: bool, remedy: str = WITH_SOLUTION) -> list[str]:
    """Refuses the students' key. If that is waived, it returns a warning instead."""
    if has_public_key(config) and not is_waived:
        raise GraderError(f"{PUBLIC_KEY}. {remedy}, or pass --allow-public-key for a practice run")
    return [PUBLIC_KEY] if has_public_key(config) else []


def other_answers(config: Config, path: Path) -> str:
    """Returns a phrase for the questions to which the key at `path` has other answers, if any."""
    from softgrade.questions.key.stored import read_key

    theirs = key_at(path)
    ids = read_key(config.key).disagreements_with(theirs) if theirs else []
    return f"{path} has other answers to {listed(ids)}" if ids else ""
