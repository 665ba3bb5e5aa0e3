"""Says on standard error which of the student's lines first makes an inf or a nan."""

from __future__ import annotations

import linecache
import os
import re
import sys
from types import FrameType
from typing import Any

_DELIBERATE = re.compile(r"\binf(inity)?\b", re.IGNORECASE)  # As the start of a maximum.


def _is_broken(value: Any, depth: int = 2) -> bool:
    if isinstance(value, float):
        return value - value != 0
    if isinstance(value, (list, tuple)):
        return depth > 0 and any(_is_broken(item, depth - 1) for item in value[:50])
    if type(value).__module__ in ("numpy", "torch") and hasattr(value, "reshape"):
        return not isinstance(value, type) and _is_broken(value.reshape(-1)[:50].tolist())
    return False


def trace(folder: str) -> None:
    """Watches the student's code under `folder` for the first line that makes an inf or a nan."""

    def on_call(frame: FrameType, event: str, argument: object) -> Any:
        file = frame.f_code.co_filename
        if os.path.isabs(file) and not file.startswith(folder):
            return None
        line = frame.f_lineno
        excused: list[object] = []

        def on_step(frame: FrameType, event: str, returned: object) -> Any:
            nonlocal line
            values = [*frame.f_locals.values(), returned]
            broken = [
                v for v in values if all(v is not known for known in excused) and _is_broken(v)
            ]
            if _DELIBERATE.search(linecache.getline(file, line)) or file.startswith("<"):
                excused.extend(broken)
            elif broken:
                os.write(2, f'First inf or nan: File "{file}", line {line}\n'.encode())
                os._exit(0)
            line = frame.f_lineno
            return on_step

        excused.extend(filter(_is_broken, frame.f_locals.values()))
        return on_step

    sys.settrace(on_call)


if __name__ == "__main__":
    trace(globals()["HAND_IN"])
