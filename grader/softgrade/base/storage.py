"""Writing files so that an interruption leaves the old content or the new, and never a part."""

import os
from pathlib import Path


def write_atomically(path: Path, content: bytes) -> None:
    """A link at `path` is replaced and not followed, since a submission may have put it there."""
    if path.is_relative_to("/dev") or (not path.is_symlink() and path.is_fifo()):
        path.write_bytes(content)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
