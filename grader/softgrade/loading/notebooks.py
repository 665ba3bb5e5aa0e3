"""Reads the cells of a notebook, or of a Python file, which is one cell without a number."""

import io
import json
import tokenize
from functools import lru_cache
from typing import Any, NamedTuple

from softgrade.base.errors import SubmissionError
from softgrade.submission.files import MAX_SOURCE_BYTES, is_notebook, text_of

MAX_JSON_VALUES = 5_000_000  # Each costs some 60 bytes once it is parsed.
_NO_CELLS = "{} is JSON, but has no cells that can be read"


class Cell(NamedTuple):
    """A cell is one of a notebook's. A script is read as one cell with the number 0."""

    number: int  # From 1, in page order, counting cells of every kind.
    text: str
    is_code: bool = True
    is_solution: bool = False  # nbgrader's metadata says that students write it.
    grade_id: str = ""  # Its name there.
    is_a_test: bool = False  # nbgrader runs it to grade the cells above.


@lru_cache(maxsize=4)
def cells_of(name: str, content: bytes) -> list[Cell]:
    """Returns the cells of a notebook, or a script as a single cell."""
    if not is_notebook(name):
        return [Cell(0, _decoded(name, content))]
    notebook = read_notebook(name, content)
    try:
        cells = [_cell(*numbered) for numbered in enumerate(notebook["cells"], start=1)]
    except (AttributeError, LookupError, TypeError):
        raise SubmissionError(_NO_CELLS.format(name)) from None
    if sum(len(cell.text) for cell in cells if cell.is_code) > MAX_SOURCE_BYTES:
        raise SubmissionError(f"the code in {name} is over the limit of 1 MB")
    return cells


def read_notebook(name: str, content: bytes) -> Any:
    """Returns a notebook's JSON, in version 4 of its format."""
    if sum(map(content.count, b"[{,")) > MAX_JSON_VALUES:
        raise SubmissionError(
            f"{name} is over the limit of {MAX_JSON_VALUES:,} JSON values; clear its outputs"
        )
    try:
        notebook = json.loads(content, strict=False)
    except (ValueError, RecursionError) as error:
        raise SubmissionError(
            f"{name} is not a notebook: it is not JSON, or is cut short ({error}). "
            "Save or download it again as .ipynb"
        ) from None
    try:
        return _current(notebook)
    except Exception:  # nbformat has no one error for a notebook that it cannot read.
        raise SubmissionError(_NO_CELLS.format(name)) from None


def _decoded(name: str, content: bytes) -> str:
    """Decodes as Python does, by the coding line. A stray byte in a comment does no harm."""
    try:
        encoding, _ = tokenize.detect_encoding(io.BytesIO(text_of(content).encode()).readline)
        text = io.TextIOWrapper(io.BytesIO(content), encoding, "replace").read()
    except (SyntaxError, LookupError, UnicodeError) as error:
        raise SubmissionError(f"{name} cannot be read as Python: {error}") from None
    return text.removeprefix("\ufeff")


def _current(notebook: Any) -> Any:
    """Returns the notebook in version 4. nbformat is slow to import, so only older ones use it."""
    if "cells" in notebook:
        return notebook
    import nbformat

    return nbformat.convert(nbformat.reader.reads(json.dumps(notebook)), 4)


def _cell(number: int, cell: Any) -> Cell:
    text = io.StringIO("".join(cell.get("source") or ""), newline=None).read()
    grading = (cell.get("metadata") or {}).get("nbgrader") or {}
    is_code, name = cell.get("cell_type", "code") == "code", str(grading.get("grade_id", ""))
    is_solution = bool(grading.get("solution"))
    is_a_test = bool(grading.get("grade")) and not is_solution
    return Cell(number, text, is_code, is_solution, name, is_a_test)
