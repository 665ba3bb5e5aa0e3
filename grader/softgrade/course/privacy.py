"""Keeps what is private, such as grades and secret keys, from git and from the handout."""

import re
from collections.abc import Iterator
from pathlib import Path

from softgrade.base.storage import write_atomically
from softgrade.grading.config import FILE_NAME

SELF_CHECK = "test_softgrade.py"
_IGNORE = ".gitignore"


def handout_around(path: Path) -> Path | None:
    """Returns the folder that holds `path` and that `init` wrote for students, if there is one."""
    folders = path.resolve().parents
    return next(
        (f for f in folders if (f / FILE_NAME).exists() and (f / SELF_CHECK).exists()), None
    )


def seal(folder: Path) -> None:
    """Has git pass over all that is in a folder, wherever the folder is moved."""
    _add_line(folder / _IGNORE, "*")


def ignore(path: Path) -> None:
    """Has git pass over a file or a folder, if it lies in a repository or beside a config."""
    path = path.absolute()
    is_tracked = any((folder / ".git").exists() for folder in path.parents)
    if is_tracked or handout_around(path) or path.with_name(FILE_NAME).exists():
        _add_line(path.with_name(_IGNORE), "/" + re.sub(r"([][*?\\ ])", r"\\\1", path.name))


def warnings_about(*private: Path) -> Iterator[str]:
    """Yields a warning for each private path that lies in a handout."""
    for path in private:
        if handout := handout_around(path):
            yield (
                f"{path} is private, and lies in the handout {handout.name}. Git passes it over; "
                "move it before you hand that folder out in any other way"
            )


def _add_line(file: Path, text: str) -> None:
    old, line = file.read_bytes() if file.is_file() else b"", text.encode(errors="surrogateescape")
    if line not in old.splitlines():
        write_atomically(file, old + (b"\n" if old[-1:] not in b"\n" else b"") + line + b"\n")
