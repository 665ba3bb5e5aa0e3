"""Turns a student's Markdown into HTML that runs and fetches nothing, and leaves nothing out."""

import re
from collections.abc import Mapping
from html import escape
from unicodedata import normalize
from urllib.parse import quote, unquote

import nh3
from markdown_it import MarkdownIt

from softgrade.reports.formulas import formula

IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp", "image/svg+xml")
# Longer texts are shown plain, since a parser can be made to take very long over them.
LONGEST_PARSED, _LONGEST_TEXT = 60_000, 1_000_000
_TAGS = nh3.ALLOWED_TAGS - {"a", "area", "map", "nav", "header", "footer", "details", "summary"}
_ATTRIBUTES = {"img": {"src", "alt"}, "td": {"colspan", "rowspan"}, "th": {"colspan", "rowspan"}}
# A link stays as it was typed, so that its address can be read and not followed.
_MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"]).disable("link")
_PASTED = re.compile(r"data:image/[\w+]+;base64,[\w+/=]+")
_VALUE = r"""(?:"[^"<>]*"|'[^'<>]*'|[^\s"'<>]+)"""
_ONE_PARAGRAPH = r"(?:(?!\n\s*\n)(?:\\.|[^\\$]))"
# What Markdown may read, and what it would spoil: formulas, a product's stars, and a bare `<`.
_PIECES = re.compile(
    rf"""(?sx)
    (?P<markdown> ```.*?``` | `[^`\n]*` | \\[$<*] | <!--.*?--> | \]\(<[^<>\n]*>\)
        | </?(?i:{"|".join([*_TAGS, "font"])})(?:\s+[\w-]+\s*=\s*{_VALUE})*\s*/?> )
    | \$\$(?P<block>.{{1,4000}}?)\$\$
    | \\\\?\[(?P<bracketed>.{{1,4000}}?)\\\\?\]
    | (?P<environment>\\begin\{{(?P<name>\w+\*?)\}}.{{1,4000}}?\\end\{{(?P=name)\}})
    | \\\\?\((?P<parenthesised>.{{1,1000}}?)\\\\?\)
    | \$(?P<inline>{_ONE_PARAGRAPH}{{1,1000}})\$(?!\d)
    | (?P<text> < | (?<=[\w)\]])\*+(?=[\w(\[]) | [\ue000\ue001] )
    """
)
_HELD = re.compile("\ue000(\\d+)\ue001")  # In the place of a piece that Markdown must not see.
_TAG = re.compile(r'(<(?:[^">]|"[^"]*")*>)')
_NO_PICTURE = '<span class="error">[A picture is here, which is not in the hand-in.]</span>'


def prose(text: str, images: Mapping[str, str] = {}) -> str:
    """Returns Markdown as HTML. `images` has a data URL for each address that may be shown."""
    pictures = {_address(name): url for name, url in images.items()}

    def lifted(found: re.Match[str]) -> str:
        pictures[name := f"attachment:pasted-{len(pictures)}"] = found[0]
        return name

    text = _PASTED.sub(lifted, text)
    if len(text) > LONGEST_PARSED:
        return plain(text, _LONGEST_TEXT)
    for name in (name for name in images if " " in name):  # Jupyter writes these unquoted.
        text = text.replace(f"]({name})", f"]({quote(name, ':/')})")
    held: list[str] = []

    def hold(found: re.Match[str]) -> str:
        if found["markdown"]:
            return found[0]
        block = found["block"] or found["bracketed"] or found["environment"]
        tex = block or found["parenthesised"] or found["inline"]
        held.append(formula(tex, bool(block)) if tex else escape(found[0]))
        return f"\ue000{len(held) - 1}\ue001"

    def restore(found: re.Match[str]) -> str:
        return held[int(found[1])] if int(found[1]) < len(held) else ""

    html = cleaned(_MARKDOWN.render(_PIECES.sub(hold, text)), pictures)
    texts_and_tags = enumerate(_TAG.split(html))
    body = "".join(_HELD.sub("" if n % 2 else restore, part) for n, part in texts_and_tags)
    return f'<div class="prose">{body.strip()}</div>'


def plain(text: str, longest: int) -> str:
    """Returns text as it stands, and says how much is left out if it is too long."""
    more = f"\n[{len(text) - longest:,} more characters]" if len(text) > longest else ""
    text = re.sub(r"\x1b\[[\d;]*m", "", text[:longest]) + more
    return f'<pre class="output">{escape(text.rstrip())}</pre>' if text.strip() else ""


def cleaned(html: str, pictures: Mapping[str, str]) -> str:
    """Returns HTML without all that could run or fetch anything."""

    def allowed(_: str, attribute: str, value: str) -> str | None:
        if attribute != "src":
            return value
        url = pictures.get(_address(value), value)
        return url if url.startswith(tuple(f"data:{kind}" for kind in IMAGE_TYPES)) else None

    safe = nh3.clean(html, _TAGS, None, _ATTRIBUTES, allowed, url_schemes={"data", "attachment"})

    def noted(tag: re.Match[str]) -> str:
        return _NO_PICTURE if tag[0].startswith("<img") and ' src="' not in tag[0] else tag[0]

    return _TAG.sub(noted, safe)


def _address(name: str) -> str:
    """Returns one form for all the ways in which editors write a picture's name."""
    return normalize("NFC", unquote(unquote(name))).removeprefix("./")
