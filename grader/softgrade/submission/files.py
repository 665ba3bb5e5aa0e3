"""Reads a hand-in's files into memory, within limits. The originals are never touched."""

import io
import os
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from softgrade.base.errors import SubmissionError
from softgrade.base.languages import HEADERS, NOTEBOOK, language_of
from softgrade.base.limits import MEGABYTE

MAX_FILES = 2000
MAX_LISTED = 50_000
MAX_DEPTH = 20
MAX_SOURCE_BYTES = 1 * MEGABYTE
MAX_BYTES = 16 * MEGABYTE
MAX_CONTAINER_BYTES = 64 * MEGABYTE  # For archives and notebooks, of which little is kept.
_MAX_NAME_BYTES, _MAX_PATH_BYTES = 255, 2000

ZIPS, TARS, UNOPENED = (".zip",), (".tar", ".tar.gz", ".tgz", ".tar.xz"), (".rar", ".7z")

_DEBRIS = {"__macosx", "__pycache__", "node_modules", "site-packages", "cmakefiles", "venv"}
_DEBRIS |= {"thumbs.db", "desktop.ini", "target"}

Files = dict[str, bytes]  # By relative path, with forward slashes.


class HandIn(NamedTuple):
    """These are the files that were handed in, and why any were left out."""

    files: Files
    left_out: dict[str, str]  # Why, by path. Each reason completes a sentence about its file.


class Member(NamedTuple):
    """A member is a file in a folder or an archive. Without `open`, it is a link or a device."""

    path: PurePosixPath
    size: int = 0
    open: Callable[[], IO[bytes]] | None = None
    is_folder: bool = False
    modified: float = 0.0

    def read(self) -> bytes:
        """Reads the file, up to the size that it was listed with."""
        assert self.open
        with self.open() as stream:
            return stream.read(self.size)  # No more, whatever the archive really holds.


def is_debris(name: str) -> bool:
    """Returns whether a file or a folder is one that tools leave behind, such as .git."""
    return (name.startswith(".") and name != "..") or name.lower() in _DEBRIS


def is_archive(name: str) -> bool:
    """Returns whether a name is that of an archive, even of a kind that is not opened."""
    return name.lower().endswith(ZIPS + TARS + UNOPENED)


def is_notebook(name: str) -> bool:
    """Returns whether a name is that of a notebook."""
    return name.lower().endswith(NOTEBOOK)


def is_code(name: str) -> bool:
    """Returns whether a name is that of a source file or a header."""
    return bool(language_of(name)) or name.lower().endswith(HEADERS)


def text_of(content: bytes) -> str:
    """Decodes a file as UTF-8, with its line ends made uniform."""
    return io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", "replace").read()


def walk(path: Path, name: PurePosixPath | None = None) -> Iterator[Member]:
    """Yields the files at or under `path`, as if that were called `name`.

    Links are not followed.
    """
    pending = [(path, name or PurePosixPath())]
    for path, name in pending:  # Level by level, so that a limit cuts off the deepest.
        if path.is_symlink() or not (path.is_dir() or path.is_file()):
            yield Member(name)
        elif path.is_file():
            status = path.stat()
            yield Member(name, status.st_size, _opener(path), modified=status.st_mtime)
        elif len(name.parts) > MAX_DEPTH + 1 or not os.access(path, os.R_OK | os.X_OK):
            yield Member(name / "*")
        elif not (name.parts and (path / "pyvenv.cfg").exists()):
            children = (child for child in sorted(os.listdir(path)) if not is_debris(child))  # noqa: PTH208
            pending += ((path / child, name / child) for child in children)


def _opener(path: Path) -> Callable[[], IO[bytes]]:
    return lambda: path.open("rb")


def collect(members: Iterable[Member]) -> HandIn:
    """Reads as many of the files as fit the limits: code first, then the shallow and the small."""
    wanted = (
        member
        for member in members
        if not (member.is_folder or any(map(is_debris, member.path.parts)))
    )
    listed = {str(member.path): member for member in islice(wanted, MAX_LISTED)}
    folders = {str(parent) for member in listed.values() for parent in member.path.parents}
    left_out = {name: why for name, member in listed.items() if (why := _objection(member))}
    left_out |= dict.fromkeys(folders & listed.keys(), "is both a file and a folder")

    def rank(name: str) -> tuple[bool, bool, int, int]:
        may_hold_code = is_archive(name) or is_notebook(name)
        return not is_code(name), not may_hold_code, name.count("/"), listed[name].size

    used = dict.fromkeys([MAX_BYTES, MAX_CONTAINER_BYTES], 0)
    for place, name in enumerate(sorted((n for n in listed if n not in left_out), key=rank)):
        most = MAX_CONTAINER_BYTES if is_archive(name) or is_notebook(name) else MAX_BYTES
        if place >= MAX_FILES:
            left_out[name] = f"is past the limit of {MAX_FILES:,} files"
        elif used[most] + listed[name].size > most:
            left_out[name] = f"does not fit the limit of {most // MEGABYTE} MB"
        else:
            used[most] += listed[name].size
    files = {}
    for name, member in listed.items():  # In their own order, which a tar reads the quickest.
        try:
            if name not in left_out:
                files[name] = member.read()
        except (OSError, SubmissionError) as error:
            left_out[name] = f"cannot be read: {error}"
    return HandIn(files, left_out)


def _objection(member: Member) -> str | None:
    path = member.path
    if path.is_absolute() or ".." in path.parts or (os.name == "nt" and ":" in str(path)):
        return "leads outside the submission"
    if len(path.parents) - 1 > MAX_DEPTH:
        return f"is nested deeper than the limit of {MAX_DEPTH} folders"
    lengths = [len(part.encode(errors="replace")) for part in path.parts]
    if not lengths or max(lengths) > _MAX_NAME_BYTES or sum(lengths) > _MAX_PATH_BYTES:
        return "has a name that no file system takes"
    if not member.open:
        return "is a link, a device or unreadable, and those are not followed"
    if language_of(path.name) and member.size > MAX_SOURCE_BYTES:
        return "is over the limit of 1 MB for a source file"
    return None
