"""Writes files so that an interruption leaves them whole, and checks what is read back."""

import math
import os
from dataclasses import is_dataclass
from functools import cache
from pathlib import Path
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints


def write_atomically(path: Path, content: bytes) -> None:
    """A link at `path` is replaced and not followed, since a submission may have put it there."""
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
    """As /dev/stdout is, and the /dev/fd/63 of a shell's >(...). /dev/shm has ordinary files."""
    if path.parent in (Path("/dev"), Path("/dev/fd"), Path("/proc/self/fd")):
        return True
    return not path.is_symlink() and (path.is_fifo() or path.is_char_device())


def require_type(value: Any, kind: Any) -> None:
    """Raises TypeError unless what was read from a file is what its annotation says."""
    origin, parts = get_origin(kind), get_args(kind)
    if origin is UnionType:  # Here, only ever with None.
        if value is not None:
            require_type(value, parts[0])
        return
    is_number = kind is float and isinstance(value, int | float) and math.isfinite(value)
    if not (is_number or (kind is not float and isinstance(value, origin or kind))):
        raise TypeError(f"{value!r} is not of the type {kind}")
    if origin:
        for item in value.values() if isinstance(value, dict) else value:
            require_type(item, parts[origin is dict])
    for name, own in _fields(kind).items():
        require_type(getattr(value, name), own)


@cache
def _fields(kind: Any) -> dict[str, Any]:
    return get_type_hints(kind) if is_dataclass(kind) or hasattr(kind, "_fields") else {}
