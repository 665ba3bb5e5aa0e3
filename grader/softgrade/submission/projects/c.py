"""Lays out C and C++: points each #include at its file, and links the sources that are called."""

import posixpath
import re
from functools import cache

from softgrade.base.languages import CPP, C, language_of
from softgrade.submission.files import Files, is_code
from softgrade.submission.projects.layout import (
    BuildStep,
    Layout,
    Version,
    at_home,
    bare_code,
    each_once,
    helpers_of,
    needed,
)
from softgrade.submission.source import Source

_INCLUDE = re.compile(rb'(#[ \t]*include[ \t]*)(["<])([^">\n]{1,200})[">]')
_STANDARD = re.compile(r"(assert|ctype|errno|float|limits|math|std\w+|string|time)\.h")
_FUNCTION = re.compile(r"\b(\w+)\s*\([^;{}()]{0,400}\)[\w\s]{0,40}(?:\{|:[^:])")
_KEYWORDS = {"if", "for", "while", "switch", "catch", "main"}
_LATER_STANDARD = re.compile(r"std::(ranges::(to|fold_left)|views::(zip|enumerate)|expected)\b")


def lay_out(source: Source, version: Version) -> Layout:
    """Returns the ways to compile a C or C++ hand-in, the likeliest first."""
    entry, included = source.entry, dict[str, set[str]]()
    files = {
        name: _with_includes_resolved(name, source.files, included.setdefault(name, set()))
        if is_code(name) and language_of(name) in (None, C, CPP)
        else content
        for name, content in source.files.items()
    }
    linkable = (C, CPP) if source.language == CPP.name else (C,)

    @cache
    def code(name: str) -> str:
        """With all that it includes."""
        parts = [name]
        for part in parts:
            parts += sorted(included.get(part, set()) - set(parts))
        return "\n".join(bare_code(files[part]) for part in parts)

    pasted = set().union(*included.values())
    helpers = helpers_of(entry, files, lambda n: language_of(n) in linkable and n not in pasted)
    called = needed(
        entry,
        helpers,
        defines=lambda name: set(_FUNCTION.findall(code(name))) - _KEYWORDS,
        mentions=lambda name: re.findall(r"\w+", code(name)),
    )
    is_later = any(_LATER_STANDARD.search(code(name)) for name in called)
    options = ("-std=gnu++2b",) if is_later else ()
    builds = each_once(*([BuildStep(entry, (*s,), options)] for s in (called, [entry, *helpers])))
    return at_home(Layout(files, entry, builds), entry, "")


def _with_includes_resolved(name: str, files: Files, included: set[str]) -> bytes:
    """As a Makefile's -I would find them, and a file system that ignores letter case."""
    folder = posixpath.dirname(name)

    def resolved(clause: re.Match[bytes]) -> bytes:
        wanted = clause[3].decode(errors="replace").replace("\\", "/")
        beside = posixpath.normpath(posixpath.join(folder, wanted))
        tail = "/" + wanted.lower().lstrip("./")
        matches = [
            n for n in files if n.lower() == beside.lower() or f"/{n.lower()}".endswith(tail)
        ]
        is_standard = _STANDARD.fullmatch(wanted.lower())
        if not matches or (is_standard and (clause[2] == b"<" or beside not in files)):
            return clause[1] + b"<%s>" % clause[3].lower() if is_standard else clause[0]
        real = min(matches, key=lambda n: (n != beside, n.lower() != beside.lower(), len(n)))
        included.add(real)
        path = posixpath.relpath(real, folder or ".").encode(errors="replace")
        return clause[1] + b'"%s"' % path

    return _INCLUDE.sub(resolved, files[name])


def lacking(layout: Layout, complaint: str, version: Version) -> str | None:
    """Names the library or the compiler that the machine lacks.

    A plain name in quotes is the author's header, which they did not hand in.
    """
    for header in re.findall(
        r"fatal error: '?([\w./+-]+)'?(?:: No such| file not found)", complaint
    ):
        in_brackets = any(f"<{header}>".encode() in content for content in layout.files.values())
        if in_brackets or re.match(r"\w+/", header):
            return f"the header <{header}>"
    return None
