"""Writes the report files.

A format is a module here with a `render` function, and an entry below.
"""

import sys
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from softgrade.base.result import Result

FORMATS = {
    "json": "the result as JSON",
    "junit": "JUnit XML, for GitLab and Jenkins",
    "html": "a feedback page",
    "gradescope": "Gradescope's results.json",
    "classroom50": "Classroom 50's result.json; then a failed submission exits 0",
}


def write_report(format: str, result: "Result", destination: str) -> None:
    """Writes one report.

    A format renders None to say that its platform must be left without one.
    """
    from softgrade.base.storage import write_atomically

    text: str | None = import_module(f"{__package__}.{format}").render(result)
    if destination == "-":
        sys.stdout.buffer.write((text or "").encode())
    elif text is None:
        Path(destination).unlink(missing_ok=True)
    else:
        write_atomically(Path(destination), text.encode())
