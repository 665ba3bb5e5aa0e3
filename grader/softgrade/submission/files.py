"""A submission's files, read into memory within limits. The originals are never touched."""

import os
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from softgrade.base.errors import SubmissionError
from softgrade.base.languages import language_of
from softgrade.base.limits import MEGABYTE

MAX_FILES = 2000
MAX_DEPTH = 20
MAX_SOURCE_BYTES = 1 * MEGABYTE
MAX_BYTES = 16 * MEGABYTE

_DEBRIS = {"__macosx", "__pycache__", "node_modules", "site-packages", "cmakefiles", "venv"}
_DEBRIS |= {"thumbs.db", "desktop.ini", "target"}

Files = dict[str, bytes]  # By relative path, with forward slashes.


class Member(NamedTuple):
    """A file in a folder or an archive. Without `open`, a link, a device or an empty folder."""

    path: PurePosixPath
    size: int = 0
    open: Callable[[], IO[bytes]] | None = None
    is_folder: bool = False

    def read(self) -> bytes:
        assert self.open
        with self.open() as stream:
            return stream.read(self.size)  # No more, whatever the archive really holds.


def is_debris(name: str) -> bool:
    return (name.startswith(".") and name != "..") or name.lower() in _DEBRIS


def walk(path: Path, name: PurePosixPath | None = None) -> Iterator[Member]:
    """The files at or under `path`, as if that were called `name`. Links are not followed."""
    name = name or PurePosixPath()
    if path.is_symlink() or not (path.is_dir() or path.is_file()):
        yield Member(name)
    elif path.is_file():
        yield Member(name, path.stat().st_size, lambda: path.open("rb"))
    elif len(name.parts) > MAX_DEPTH:
        yield Member(name, is_folder=True)  # For `collect` to refuse.
    elif not (name.parts and (path / "pyvenv.cfg").exists()):
        for child in sorted(path.iterdir()):
            if not is_debris(child.name):
                yield from walk(child, name / child.name)


def collect(members: Iterable[Member]) -> Files:
    """Every source, and as many of the other files as fit, smallest first."""
    wanted = (each for each in members if not any(map(is_debris, each.path.parts)))
    listed = list(islice(wanted, MAX_FILES + 1))
    if len(listed) > MAX_FILES:
        raise SubmissionError(f"there are over {MAX_FILES:,} files; name the program's own folder")
    for member in listed:
        _require_acceptable(member)
    readable = [member for member in listed if member.open]
    if not readable and (links := [each for each in listed if not each.is_folder]):
        raise SubmissionError(f"{links[0].path} is a link or a device, and those are not followed")
    files, room = {}, MAX_BYTES
    for member in sorted(readable, key=lambda each: (not language_of(each.path.name), each.size)):
        if member.size <= room:
            files[str(member.path)] = member.read()
            room -= member.size
        elif language_of(member.path.name):
            raise SubmissionError(f"the sources are over the limit of {MAX_BYTES // MEGABYTE} MB")
    return files


def _require_acceptable(member: Member) -> None:
    path = member.path
    if path.is_absolute() or ".." in path.parts or (os.name == "nt" and ":" in str(path)):
        raise SubmissionError(f"the path {path} leads outside the submission")
    if len(path.parts) > MAX_DEPTH:
        raise SubmissionError(f"folders are nested deeper than the limit of {MAX_DEPTH}")
    if language_of(path.name) and member.size > MAX_SOURCE_BYTES:
        raise SubmissionError(f"{path} is over the limit of 1 MB for a source file")
