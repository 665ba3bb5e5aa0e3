"""Turns a student's code, Markdown and plots into HTML that runs nothing and fetches nothing."""

import base64
import mimetypes
import re
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from html import escape
from typing import Any, NamedTuple

import nh3
from markdown_it import MarkdownIt
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_for_filename
from pygments.lexers.python import PythonLexer

_IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/svg+xml")
# Longer texts and lines are shown plain, since a parser can be made to take very long over them.
_LONGEST_PARSED, _LONGEST_LINE = 60_000, 5000
_LONGEST_OUTPUT, _LONGEST_TEXT = 10_000, 1_000_000
# A link keeps its text and loses its address.
_TAGS = nh3.ALLOWED_TAGS - {"a", "area", "map", "nav", "header", "footer"}
_ATTRIBUTES = {"img": {"src", "alt"}, "td": {"colspan", "rowspan"}, "th": {"colspan", "rowspan"}}
_TEX = re.compile(r"(?s)(```.*?```|`[^`\n]*`)|(\$\$.{1,2000}?\$\$|\$[^\s$][^$\n]{0,500}\$)")
_MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])


class ShownCell(NamedTuple):
    """This is a notebook's cell, or a whole file, ready for a page."""

    html: str
    text: str = ""
    is_prose: bool = False
    names: tuple[str, ...] = ()  # Its id, its tags, and its name for nbgrader.
    is_solution: bool = False  # nbgrader's metadata says that students write it.


@lru_cache(maxsize=4096)  # Most of a class's cells are the starter's.
def code(text: str, file: str = "code.py") -> str:
    """Returns the code, highlighted for the language of its file's name."""
    lexer = _lexer_for(file.rpartition(".")[2].lower()) if _is_parsable(text) else None
    body = highlight(text, lexer, HtmlFormatter(nowrap=True)) if lexer else escape(text)
    return f'<pre class="code">{body.rstrip()}</pre>'


def prose(text: str, images: Mapping[str, str] = {}) -> str:
    """Returns Markdown as HTML. `images` has a data URL for each address that may be shown."""
    if len(text) > _LONGEST_PARSED:
        return _plain(text, _LONGEST_TEXT)
    # A formula stays as it was typed, and its * and _ are not taken for emphasis.
    text = _TEX.sub(lambda found: found[1] or f"`{' '.join(found[2].split())}`", text)
    return f'<div class="prose">{_cleaned(_MARKDOWN.render(text), images)}</div>'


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
        yield ShownCell(html, text, is_prose, named, bool(grading.get("solution")))


def data_url(name: str, content: bytes) -> str:
    """Returns a file as an address that needs no request."""
    return f"data:{media_type(name)};base64,{base64.b64encode(content).decode()}"


def media_type(name: str) -> str:
    """Returns the type that a file's name stands for, or nothing."""
    return mimetypes.types_map.get(f".{name.rpartition('.')[2].lower()}", "")


def is_image(name: str) -> bool:
    """Returns whether a browser can show the file as a picture."""
    return media_type(name) in _IMAGE_TYPES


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
    if 0 < len(html := _joined(bundle.get("text/html"))) <= _LONGEST_PARSED:
        return f'<div class="prose">{_cleaned(html, {})}</div>'
    if "text/markdown" in bundle:
        return prose(_joined(bundle["text/markdown"]))
    error = f"{output['ename']}: {output.get('evalue')}" if "ename" in output else ""
    return _plain(error or _joined(output.get("text") or bundle.get("text/plain")), _LONGEST_OUTPUT)


def _image_in(bundle: Mapping[str, Any]) -> str:
    for kind in (kind for kind in _IMAGE_TYPES if kind in bundle):
        text = _joined(bundle[kind])
        is_svg = kind.endswith("+xml")  # A notebook holds the other types in base64 already.
        return data_url("a.svg", text.encode()) if is_svg else f"data:{kind};base64,{text.strip()}"
    return ""


def _plain(text: str, longest: int) -> str:
    text = re.sub(r"\x1b\[[\d;]*m", "", text[:longest]) + "\n..." * (len(text) > longest)
    return f'<pre class="output">{escape(text.rstrip())}</pre>' if text.strip() else ""


def _cleaned(html: str, images: Mapping[str, str]) -> str:
    def allowed(_: str, attribute: str, value: str) -> str | None:
        if attribute != "src":
            return value
        url = images.get(value.removeprefix("./"), value)
        return url if url.startswith(tuple(f"data:{kind}" for kind in _IMAGE_TYPES)) else None

    schemes = {"data", "attachment"}
    return nh3.clean(html, _TAGS, None, _ATTRIBUTES, allowed, url_schemes=schemes)


def _joined(text: Any) -> str:
    """A notebook holds a text as one string, or as a list of lines."""
    return "".join(text or "").encode(errors="replace").decode()


def _is_parsable(text: str) -> bool:
    return len(text) <= _LONGEST_PARSED and max(map(len, text.split("\n"))) <= _LONGEST_LINE


@cache
def _lexer_for(suffix: str) -> Lexer | None:
    # The search by name takes a tenth of a second.
    found = PythonLexer if suffix == "py" else find_lexer_class_for_filename(f"code.{suffix}")
    return found() if found else None
