"""Reads the text in any file as a curious student would, whatever its name says."""

import html
import io
import json
import logging
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from softgrade.base import installation
from softgrade.base.errors import SubmissionError
from softgrade.base.limits import MEGABYTE
from softgrade.submission.archives import list_archive, reading

_MOST_NESTED = 3
_LARGEST_MEMBER = 256 * MEGABYTE
_SEALED = (b"Rar!", b"7z\xbc\xaf")
_PACKED = (b"\x1f\x8b", b"BZh", b"\xfd7zXZ")


def members_of(name: str, content: bytes, depth: int = 0) -> Iterator[tuple[str, bytes]]:
    """Yields the file, or each file in it if it is an archive. softgrade's own code is left out.

    Raises a `SubmissionError` for an archive that cannot be looked into.
    """
    is_zip = content.startswith(b"PK\x03\x04")
    if content.startswith(_SEALED) or (is_zip and depth == _MOST_NESTED):
        raise SubmissionError("it is an archive that softgrade cannot look into")
    if not (is_zip or content.startswith(_PACKED) or content[257:262] == b"ustar"):
        yield name, content
        return
    try:
        with reading():
            members = list(list_archive("a.zip" if is_zip else "a.tar", io.BytesIO(content)))
    except SubmissionError:
        if is_zip:
            raise
        with suppress(zlib.error):  # It is one file that is compressed, and no tar.
            content = zlib.decompressobj(wbits=31).decompress(content, _LARGEST_MEMBER)
        yield name, content
        return
    ours = installation.files()
    for member in members:
        path = str(member.path)
        if member.open and member.size <= _LARGEST_MEMBER and path.removeprefix("lib/") not in ours:
            yield from members_of(f"{name}/{path}", member.read(), depth + 1)


def texts_in(content: bytes) -> Iterator[str]:
    """Yields the content as text, and what it says if it is JSON, a page of markup or a PDF."""
    if content.startswith(b"%PDF"):
        yield _pdf_text(content)
        return
    text = content.replace(b"\0", b"").decode(errors="replace")  # UTF-16 is read too.
    text = text.replace("\r\n", "\n").lstrip("\ufeff\ufffd")
    if text.lstrip()[:1] in ("{", "["):
        with suppress(ValueError, RecursionError):
            text = "\n".join(_strings_in(json.loads(text, strict=False)))
    yield text
    if "</" in text:
        yield html.unescape(re.sub(r"</?[a-zA-Z][^<>]{0,500}>", "", text))


def _strings_in(data: Any) -> Iterator[str]:
    if isinstance(data, str):
        yield data
    elif isinstance(data, list) and all(isinstance(item, str) for item in data):
        yield "".join(data)  # A notebook holds a text as its lines.
    elif isinstance(data, list | dict):
        for part in data.values() if isinstance(data, dict) else data:
            yield from _strings_in(part)


def _pdf_text(content: bytes) -> str:
    from pypdf import PdfReader

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    try:
        return "\n".join(page.extract_text() for page in PdfReader(io.BytesIO(content)).pages)
    except Exception:  # pypdf has no one error for a file that it cannot read.
        return content.decode(errors="replace")
