"""Writes files so that an interruption leaves them whole, and reads them back."""

import json
import os
from pathlib import Path
from typing import Any


def write_atomically(path: Path, content: bytes) -> None:
    """Writes a file whole or not at all.

    A link at `path` is replaced and not followed, since a submission may have put it there.
    """
    if _is_a_stream(path):
        path.write_bytes(content)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _is_a_stream(path: Path) -> bool:
    """Returns whether a path is a stream, such as /dev/stdout or the /dev/fd/63 of a shell's
    >(...).

    /dev/shm has ordinary files.
    """
    if path.parent in (Path("/dev"), Path("/dev/fd"), Path("/proc/self/fd")):
        return True
    return not path.is_symlink() and (path.is_fifo() or path.is_char_device())


def read_json(path: Path) -> Any:
    """Returns a stored file's JSON. Raises ValueError if it is none, or has nan or an infinity."""
    return json.loads(path.read_bytes(), parse_constant=int)
