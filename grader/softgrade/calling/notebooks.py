"""The text of a notebook's cells. Outputs are ignored, and the schema is not enforced.

nbformat would take longer to import than grading takes, so the tests only hold this against it.
"""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from softgrade.base.errors import SubmissionError
from softgrade.submission.files import MAX_SOURCE_BYTES

MAX_JSON_VALUES = 5_000_000  # Each costs some 60 bytes once it is parsed.

_CELL_MAGIC = re.compile(r"(?:[ \t]*(?:#.*)?\n)*+[ \t]*%%(\w+)(.*)\n?")
_RUN_THEIR_BODY = ("time", "timeit", "capture", "prun")


class Cell(NamedTuple):
    number: int  # From 1, in page order, counting cells of every kind.
    text: str


class Notebook(NamedTuple):
    code: list[Cell]
    prose: list[Cell]
    written: dict[str, str]  # What %%writefile would leave beside it, by path.


@lru_cache(maxsize=2)
def read_notebook(name: str, content: bytes) -> Notebook:
    if sum(map(content.count, b"[{,")) > MAX_JSON_VALUES:
        raise SubmissionError(
            f"{name} is over the limit of {MAX_JSON_VALUES:,} JSON values; clear its outputs"
        )
    try:
        cells = list(_cells(json.loads(content, strict=False)))
    except (ValueError, RecursionError) as error:
        raise SubmissionError(
            f"{name} is not a notebook: it is not JSON, or is cut short ({error}). "
            "Save or download it again as .ipynb"
        ) from None
    except (AttributeError, KeyError, TypeError):
        raise SubmissionError(f"{name} is JSON, but has no cells that can be read") from None
    notebook = Notebook([], [], {})
    for number, (is_code, text) in enumerate(cells, start=1):
        magic = _CELL_MAGIC.match(text) if is_code else None
        if not magic:
            (notebook.code if is_code else notebook.prose).append(Cell(number, text))
        elif magic[1] in _RUN_THEIR_BODY:
            notebook.code.append(Cell(number, "\n" * magic[0].count("\n") + text[magic.end() :]))
        elif magic[1] in ("writefile", "file") and (words := magic[2].split()):
            path, appends = words[-1].strip("'\""), {"-a", "--append"} & {*words}
            before = notebook.written.get(path, "") + "\n" if appends else ""
            notebook.written[path] = before + text[magic.end() :]
    code = [*(cell.text for cell in notebook.code), *notebook.written.values()]
    if sum(map(len, code)) > MAX_SOURCE_BYTES:
        raise SubmissionError(f"the code in {name} is over the limit of 1 MB")
    return notebook


def _cells(notebook: Any) -> Iterator[tuple[bool, str]]:
    """Version 3 has worksheets, and calls the source of code its input."""
    for sheet in [notebook] if "cells" in notebook else notebook["worksheets"]:
        for cell in sheet["cells"]:
            text = "".join(cell.get("source") or cell.get("input") or "")
            yield cell.get("cell_type", "code") == "code", text.replace("\r\n", "\n")
