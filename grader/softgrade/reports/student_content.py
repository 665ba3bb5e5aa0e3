"""Turns a student's code and notebooks into HTML that runs nothing and fetches nothing."""

import base64
import mimetypes
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from html import escape
from itertools import count
from typing import Any, NamedTuple

from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_for_filename
from pygments.lexers.python import PythonLexer

from softgrade.reports.prose import IMAGE_TYPES, LONGEST_PARSED, cleaned, plain, prose

_LONGEST_LINE, _LONGEST_OUTPUT = 5000, 10_000


class ShownCell(NamedTuple):
    """This is a notebook's cell, or a whole file, ready for a page."""

    html: str
    text: str = ""
    is_prose: bool = False
    names: tuple[str, ...] = ()  # Its id, its tags, and its name for nbgrader.
    is_solution: bool = False  # nbgrader's metadata says that students write it.
    grade_id: str = ""  # Its name for nbgrader, which only the course's own cells have.


@lru_cache(maxsize=4096)  # Most of a class's cells are the starter's.
def code(text: str, file: str = "code.py", numbers: tuple[int, ...] = ()) -> str:
    """Returns the code, highlighted for the language of its file's name, with its lines' numbers.

    Without `numbers`, those count from 1.
    """
    text = text.replace("\r\n", "\n").replace("\r", "\n").rstrip()
    lexer = _lexer_for(file.rpartition(".")[2].lower()) if _is_parsable(text) else None
    body = highlight(text, lexer, HtmlFormatter(nowrap=True)) if lexer else escape(text)
    lines = zip(numbers or count(1), body.removesuffix("\n").split("\n"))
    numbered = "".join(f'<span data-line="{number}">{line}\n</span>' for number, line in lines)
    return f'<pre class="code">{numbered}</pre>'


def notebook_cells(notebook: Any, images: Mapping[str, str]) -> Iterator[ShownCell]:
    """Yields each cell of a notebook of version 4, with its outputs."""
    for number, cell in enumerate(notebook["cells"], start=1):
        text, metadata = _joined(cell.get("source")), cell.get("metadata") or {}
        if is_prose := cell.get("cell_type", "code") != "code":
            bundles = (cell.get("attachments") or {}).items()
            attached = {f"attachment:{name}": _image_in(bundle) for name, bundle in bundles}
            html = prose(text, {**images, **attached})
        else:
            outputs = "".join(map(_output, (cell.get("outputs") or [])[:200]))
            html = f'<p class="cell">cell {number}</p>{code(text)}{outputs}'
        grading = metadata.get("nbgrader") or {}
        names = [cell.get("id"), metadata.get("name"), grading.get("grade_id")]
        names += metadata.get("tags") or ()
        named = tuple(name for name in names if isinstance(name, str))
        grade_id = str(grading.get("grade_id") or "")
        yield ShownCell(html, text, is_prose, named, bool(grading.get("solution")), grade_id)


def data_url(name: str, content: bytes) -> str:
    """Returns a file as an address that needs no request."""
    return f"data:{media_type(name)};base64,{base64.b64encode(content).decode()}"


def media_type(name: str) -> str:
    """Returns the type that a file's name stands for, or nothing."""
    return mimetypes.types_map.get(f".{name.rpartition('.')[2].lower()}", "")


def is_image(name: str) -> bool:
    """Returns whether a browser can show the file as a picture."""
    return media_type(name) in IMAGE_TYPES


def image(url: str) -> str:
    """Returns a picture. In this element, not even an SVG can run a script."""
    return f'<img src="{escape(url)}" alt="a plot">'


def style() -> str:
    """Returns the CSS for highlighted code, on a light screen and on a dark one."""
    light, dark = (
        "\n".join(HtmlFormatter(style=name).get_token_style_defs(".code"))  # type: ignore[no-untyped-call]
        for name in ("xcode", "github-dark")
    )
    return (
        f"@media (prefers-color-scheme: light), print {{ {light} }}\n"
        f"@media screen and (prefers-color-scheme: dark) {{ {dark} }}"
    )


def _output(output: Mapping[str, Any]) -> str:
    bundle = output.get("data") or {}
    if url := _image_in(bundle):
        return image(url)
    if 0 < len(html := _joined(bundle.get("text/html"))) <= LONGEST_PARSED:
        return f'<div class="prose">{cleaned(html, {})}</div>'
    if "text/markdown" in bundle:
        return prose(_joined(bundle["text/markdown"]))
    error = f"{output['ename']}: {output.get('evalue')}" if "ename" in output else ""
    return plain(error or _joined(output.get("text") or bundle.get("text/plain")), _LONGEST_OUTPUT)


def _image_in(bundle: Mapping[str, Any]) -> str:
    for kind in (kind for kind in IMAGE_TYPES if kind in bundle):
        text = _joined(bundle[kind])
        is_svg = kind.endswith("+xml")  # A notebook holds the other types in base64 already.
        return data_url("a.svg", text.encode()) if is_svg else f"data:{kind};base64,{text.strip()}"
    return ""


def _joined(text: Any) -> str:
    """A notebook holds a text as one string, or as a list of lines."""
    return "".join(text or "").encode(errors="replace").decode()


def _is_parsable(text: str) -> bool:
    return len(text) <= LONGEST_PARSED and max(map(len, text.split("\n"))) <= _LONGEST_LINE


@cache
def _lexer_for(suffix: str) -> Lexer | None:
    # The search by name takes a tenth of a second.
    found = PythonLexer if suffix == "py" else find_lexer_class_for_filename(f"code.{suffix}")
    return found(stripnl=False) if found else None
