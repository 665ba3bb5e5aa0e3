"""Reads a course's notebook or script as cells with roles, and writes it with other texts.

otter gives a cell its role by the blocks around it, and nbgrader by its metadata.
"""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from softgrade.base.errors import GraderError
from softgrade.loading.notebooks import cells_of, read_notebook
from softgrade.submission.files import is_notebook

_PERCENT = re.compile(r"(?m)^(# ?%%.*\n)")  # Jupytext starts each cell of a script with this.
_FENCE = re.compile(r"(?ms)^[ \t]*```otter[ \t]*\n(.*?)^[ \t]*```[ \t]*$")
_EDGE = re.compile(r"(?i)\s*#\s*(BEGIN|END)\s+(QUESTION|SOLUTION|TESTS|PROMPT)\b")
_OLD_QUESTION = re.compile(r"(?m)^```\s*\nBEGIN QUESTION\s*$")
_SETTINGS = re.compile(r"(?i)\s*#\s*assignment\s+config\b")


class Piece(NamedTuple):
    """A piece is a cell, or the part of a Markdown cell beside one of otter's fences."""

    place: int  # Of its cell, from 0.
    where: str  # As a message names it.
    first_line: int
    kind: str  # It is code, markdown or raw, or else "edge" for a cell that only instructs otter.
    text: str
    metadata: Mapping[str, Any]
    blocks: tuple[str, ...] = ()  # The otter blocks that it lies in, such as SOLUTION.

    @property
    def edge(self) -> str:
        """Returns what the piece tells otter, such as BEGIN TESTS or ASSIGNMENT CONFIG."""
        found = self.kind == "edge" and re.match(r"\s*#\s*(\w+)\s+(\w+)", self.text)
        return f"{found[1]} {found[2]}".upper() if found else ""

    @property
    def settings(self) -> Mapping[str, Any]:
        """Returns the YAML below an edge's first line."""
        return settings_in(self.text, self.where)

    @property
    def nbgrader(self) -> Mapping[str, Any]:
        """Returns what nbgrader has noted about the cell."""
        return self.metadata.get("nbgrader") or {}


def settings_in(text: str, where: str) -> Mapping[str, Any]:
    """Reads otter's settings, and raises a `GraderError` if they are no YAML table."""
    import yaml

    try:
        settings = yaml.safe_load(text) or {}
    except (yaml.YAMLError, RecursionError) as error:
        raise GraderError(f"{where} has settings that are not YAML: {error}") from None
    if not isinstance(settings, dict):
        raise GraderError(f"{where} has settings that are not lines such as `name: q1`")
    return settings


def pieces_of(name: str, content: bytes) -> list[Piece]:
    """Returns a file's pieces. Raises a `GraderError` for a block that lacks one of its edges."""
    pieces, blocks = [], dict[str, Piece]()
    for piece in (piece for cell in _cells(name, content) for piece in _split_at_fences(cell)):
        if piece.kind == "markdown" and _OLD_QUESTION.search(piece.text):
            raise GraderError(
                f"{piece.where} is in the format that otter dropped in version 5, whose tests are "
                "not read. Convert it to otter's format 1"
            )
        edge = _EDGE.match(piece.text) if piece.kind == "raw" else None
        if edge and (edge[1].upper() == "BEGIN") == (edge[2].upper() in blocks):
            raise GraderError(f"{piece.where} has {edge[0].strip()}, with no partner before it")
        if edge and edge[1].upper() == "BEGIN":
            blocks[edge[2].upper()] = piece
        elif edge:
            del blocks[edge[2].upper()]
        is_edge = edge or (piece.kind == "raw" and _SETTINGS.match(piece.text))
        pieces.append(piece._replace(kind="edge" if is_edge else piece.kind, blocks=tuple(blocks)))
    for block, piece in blocks.items():
        raise GraderError(f"{piece.where} begins a block of cells that it never ends: {block}")
    return pieces


def _cells(name: str, content: bytes) -> Iterator[Piece]:
    cells = cells_of(name, content)
    if is_notebook(name):
        for cell, stored in zip(cells, read_notebook(name, content)["cells"]):
            kind, metadata = stored.get("cell_type", "code"), stored.get("metadata") or {}
            yield Piece(
                cell.number - 1, f"{name}, cell {cell.number}", 1, kind, cell.text, metadata
            )
        return
    line = 1
    for place, (header, text) in enumerate(_percent_cells(cells[0].text)):
        kind = "markdown" if re.search(r"\[(markdown|md)\]", header) else "code"
        kind = "raw" if "[raw]" in header else kind
        line += header.count("\n")
        shown = text if kind == "code" else re.sub(r"(?m)^# ?", "", text)
        yield Piece(place, name, line, kind, shown, dict(_options_in(header)))
        line += text.count("\n")


def _percent_cells(script: str) -> list[tuple[str, str]]:
    """Returns each cell's header and text. A script whose headers say nothing is one cell."""
    parts = ["", *_PERCENT.split(script)]
    has_roles = any(re.search(r"[\[=]", header) for header in parts[::2])
    return list(zip(parts[::2], parts[1::2])) if has_roles else [("", script)]


def _options_in(header: str) -> Iterator[tuple[str, Any]]:
    for option in re.finditer(r"(\w+)=", header):
        with suppress(ValueError):
            yield option[1], json.JSONDecoder().raw_decode(header, option.end())[0]


def _split_at_fences(cell: Piece) -> Iterator[Piece]:
    parts = _FENCE.split(cell.text) if cell.kind == "markdown" else [cell.text]
    for place, text in enumerate(parts):
        if place % 2:
            yield cell._replace(kind="raw", text=text)
        elif text.strip() or len(parts) == 1:
            yield cell._replace(text=text.strip("\n") if parts[1:] else text)


def with_other_code(name: str, content: bytes, texts: Mapping[int, str]) -> bytes:
    """Returns the file with every cell, and with these texts in some of them."""
    return rewritten(name, content, {c.place: c.text for c in _cells(name, content)} | dict(texts))


def rewritten(
    name: str, content: bytes, texts: Mapping[int, str], kinds: Mapping[int, str] = {}
) -> bytes:
    """Returns the file with only the cells at these places, with these texts and no outputs.

    In a notebook, some cells may get other `kinds`.
    """
    if is_notebook(name):
        notebook = read_notebook(name, content)
        for place, kind in kinds.items():
            notebook["cells"][place] |= {"cell_type": kind, "metadata": {}}
        notebook["cells"] = [_with_text(notebook["cells"][at], text) for at, text in texts.items()]
        notebook.get("metadata", {}).pop("widgets", None)  # They hold outputs too.
        return json.dumps(notebook, indent=1, ensure_ascii=False).encode(errors="replace") + b"\n"
    cells = list(_cells(name, content))
    if texts == {cell.place: cell.text for cell in cells}:
        return content
    headers, script = [header for header, _ in _percent_cells(cells_of(name, content)[0].text)], ""
    for place, text in texts.items():
        script += "\n" if script[-1:] not in "\n" else ""
        script += headers[place]
        script += text if cells[place].kind == "code" else re.sub(r"(?m)^(?=.)", "# ", text)
    # It is written as UTF-8, whatever it was.
    return re.sub(r"\A((?:.*\n)?#.*coding[:=]\s*)[-\w.]+", r"\1utf-8", script).encode()


def _with_text(cell: dict[str, Any], text: str) -> dict[str, Any]:
    if text != "".join(cell.get("source") or ""):
        from urllib.parse import unquote

        pictures = cell.pop("attachments", None) or {}
        if kept := {n: data for n, data in pictures.items() if f"attachment:{n}" in unquote(text)}:
            cell["attachments"] = kept
        cell["source"] = text.splitlines(keepends=True)
    if cell.get("cell_type", "code") == "code":
        cell |= {"outputs": [], "execution_count": None}
    return cell
