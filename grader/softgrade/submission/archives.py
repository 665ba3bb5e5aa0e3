"""Lists archives in place. Nothing is extracted, so nothing can land outside its folder."""

import io
import lzma
import stat
import tarfile
import time
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import PurePosixPath
from typing import IO, Any, Self

from softgrade.base.errors import SubmissionError
from softgrade.base.limits import MEGABYTE
from softgrade.submission.files import MAX_LISTED, TARS, UNOPENED, HandIn, Member, collect

MAX_TAR_BYTES = 512 * MEGABYTE  # Unpacked. Listing a tar means inflating all of it.
_MAX_TAR_HEADER_BYTES = 8192

_ENTRY_SIGNATURE = b"PK\x01\x02"  # Counting these is far quicker than listing the entries.
_ENCRYPTED = 0x1
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError)
_TOO_MANY = f"it holds over the limit of {MAX_LISTED:,} entries"


@contextmanager
def reading(name: object = "") -> Iterator[None]:
    """Turns the many ways in which a file can be unreadable into one error."""
    try:
        yield
    except (*_DAMAGE, OSError, RuntimeError, ValueError, SubmissionError) as error:
        reason = str(error).partition("\n")[0].rstrip(":")
        raise SubmissionError(f"{name} cannot be read: {reason}" if name else reason) from None


def unpack(name: str, content: bytes) -> HandIn:
    """Reads the files of an archive, within the limits."""
    with reading():
        if content.count(_ENTRY_SIGNATURE) > MAX_LISTED:
            raise SubmissionError(_TOO_MANY)
        return collect(list(list_archive(name, io.BytesIO(content))))


def list_archive(name: str, file: IO[bytes]) -> Iterator[Member]:
    """Lists the members of a zip or a tar, and refuses any other kind of archive."""
    if name.lower().endswith(UNOPENED):
        raise SubmissionError("that kind of archive is not opened; hand in a zip")
    return _list_tar(file) if name.lower().endswith(TARS) else _list_zip(file)


def _list_zip(file: IO[bytes]) -> Iterator[Member]:
    archive = zipfile.ZipFile(file)
    for info in archive.infolist():
        name = info.filename.replace("\\", "/")  # Some Windows tools write backslashes.
        path = PurePosixPath(name)
        if name.endswith("/") or stat.S_ISLNK(info.external_attr >> 16):
            yield Member(path, is_folder=name.endswith("/"))
        else:
            modified = time.mktime((*info.date_time, 0, 0, -1))
            yield Member(path, info.file_size, partial(_inflate, archive, info), modified=modified)


def _inflate(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> IO[bytes]:
    # zipfile bounds what it inflates at a time for these two methods only.
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise SubmissionError("it has an unusual compression; make an ordinary zip")
    if info.flag_bits & _ENCRYPTED:
        raise SubmissionError("it is protected by a password")
    with reading(), archive.open(info) as stream:
        return io.BytesIO(stream.read(info.file_size))


class _BoundedHeader(tarfile.TarInfo):
    """tarfile reads an extended header whole, however large it claims to be."""

    def _proc_member(self, archive: tarfile.TarFile) -> Self:
        is_header = self.type in b"xgXLK" and self.type != tarfile.AREGTYPE
        if is_header and self.size > _MAX_TAR_HEADER_BYTES:
            raise SubmissionError("it has a header of an unusual size")
        parent: Any = super()
        member: Self = parent._proc_member(archive)
        return member


def _list_tar(file: IO[bytes]) -> Iterator[Member]:
    archive = tarfile.open(fileobj=file, tarinfo=_BoundedHeader)  # noqa: SIM115 - read later.
    for number, info in enumerate(archive, start=1):
        if number > MAX_LISTED:
            raise SubmissionError(_TOO_MANY)
        if info.offset_data + info.size > MAX_TAR_BYTES:
            raise SubmissionError(f"it unpacks to over the limit of {MAX_TAR_BYTES >> 20} MB")
        opener = partial(_extract, archive, info) if info.isfile() else None
        yield Member(PurePosixPath(info.name), info.size, opener, info.isdir(), info.mtime)


def _extract(archive: tarfile.TarFile, info: tarfile.TarInfo) -> IO[bytes]:
    stream = archive.extractfile(info)
    assert stream
    return stream
