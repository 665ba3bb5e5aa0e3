"""Archives, listed in place. Nothing is extracted, so nothing can land outside its folder."""

import io
import stat
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from softgrade.base.errors import SubmissionError
from softgrade.base.limits import MEGABYTE
from softgrade.submission.files import Member, is_debris

MAX_NESTING = 3
# For all the archives of one submission, with debris such as a virtual environment.
MAX_ARCHIVE_BYTES = 64 * MEGABYTE
MAX_ARCHIVE_ENTRIES = 50_000

_ENTRY_SIGNATURE = b"PK\x01\x02"  # Counting these is far quicker than listing the entries.
_ENCRYPTED = 0x1


@contextmanager
def reading(name: object) -> Iterator[None]:
    """Turn the many ways in which a file can be unreadable into one error."""
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
        raise SubmissionError(f"{name} cannot be read: {error}") from None


def is_archive(name: str) -> bool:
    return name.lower().endswith(".zip")


def list_zip(file: Path | IO[bytes]) -> Iterator[Member]:
    archive = zipfile.ZipFile(file)
    for info in archive.infolist():
        # Some Windows tools write backslashes.
        name = info.filename.replace("\\", "/")
        path = PurePosixPath(name)
        if name.endswith("/") or stat.S_ISLNK(info.external_attr >> 16):
            yield Member(path, is_folder=name.endswith("/"))
        else:
            yield Member(path, info.file_size, partial(_open, archive, info))


def _open(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> IO[bytes]:
    # zipfile bounds what it inflates at a time for these two methods only.
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise SubmissionError(f"{info.filename} has an unusual compression; make an ordinary zip")
    if info.flag_bits & _ENCRYPTED:
        raise SubmissionError(f"{info.filename} is protected by a password")
    return archive.open(info)


def unpacked(members: Iterable[Member]) -> Iterator[Member]:
    """`members`, with each archive replaced by a folder of its contents."""
    room, entries = MAX_ARCHIVE_BYTES, MAX_ARCHIVE_ENTRIES

    def visit(members: Iterable[Member], depth: int) -> Iterator[Member]:
        nonlocal room, entries
        for member in members:
            path = member.path
            if not (member.open and is_archive(path.name)) or any(map(is_debris, path.parts)):
                yield member
                continue
            if depth == MAX_NESTING:
                raise SubmissionError(f"archives are nested deeper than the limit of {MAX_NESTING}")
            if (room := room - member.size) < 0:
                raise SubmissionError(
                    f"archives are over the limit of {MAX_ARCHIVE_BYTES >> 20} MB"
                )
            with reading(path.name):
                content = member.read()
                if (entries := entries - content.count(_ENTRY_SIGNATURE)) < 0:
                    raise SubmissionError(f"archives hold over {MAX_ARCHIVE_ENTRIES:,} entries")
                inner = list_zip(io.BytesIO(content))
                placed = (each._replace(path=path.with_suffix("") / each.path) for each in inner)
                yield from visit(placed, depth + 1)

    return visit(members, 0)
