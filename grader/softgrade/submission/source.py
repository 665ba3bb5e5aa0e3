"""Describes what has been found to grade."""

from pathlib import Path
from typing import NamedTuple

from softgrade.base.languages import Words
from softgrade.submission.files import Files


class Source(NamedTuple):
    """A source is an entry in a known language, or else a `command` to run among the files."""

    files: Files
    language: str = ""
    entry: str = ""
    notes: Words = ()  # On what was renamed, passed over or left out.
    command: Words = ()
    folder: Path | None = None  # Where the command runs, if not in a copy of the files.
    parts: Words = ()  # Files with functions that the entry lacks.
    definers: tuple[
        tuple[str, str], ...
    ] = ()  # The file that counts, for a name that several have.
