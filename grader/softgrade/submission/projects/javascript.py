"""Lays out JavaScript for Node, which needs no build."""

import posixpath
import re

from softgrade.submission.projects.layout import Layout, Version, at_home, newer
from softgrade.submission.source import Source

_METHOD = r"\.({}) is not a function"
_SIGNS: dict[Version, str] = {
    (14,): r"(\?\?|\?\.).*\n.*\n\n?SyntaxError: Unexpected token",
    (16,): _METHOD.format("at|replaceAll") + "|Cannot find module 'node:",
    (18,): _METHOD.format("findLast|findLastIndex") + "|structuredClone is not defined",
    (20,): _METHOD.format("toSorted|toReversed|toSpliced|with"),
    (22,): _METHOD.format("groupBy|fromAsync") + "|Cannot use import statement outside a module",
    (26,): _METHOD.format("sumPrecise"),
}


def lay_out(source: Source, version: Version) -> Layout:
    """Returns a JavaScript hand-in, ready for Node."""
    files, entry = source.files, source.entry
    has_manifest = any(posixpath.basename(name) == "package.json" for name in files)
    # From version 22 on, Node tells a module by its syntax.
    if not has_manifest and re.search(rb"(?m)^import[ \t]+[\w{*]", files[entry]):
        files = files | {"package.json": b'{"type": "module"}'}
    return at_home(Layout(files, entry), entry, "" if has_manifest else posixpath.dirname(entry))


def lacking(layout: Layout, complaint: str, version: Version) -> str | None:
    """Names the package that the machine lacks."""
    local_names = {posixpath.splitext(part)[0] for name in layout.files for part in name.split("/")}
    for package in re.findall(r"Cannot find (?:module|package) '(@?\w[\w./-]*)'", complaint):
        is_file = (
            package.endswith((".js", ".mjs", ".cjs")) or package.partition("/")[0] in local_names
        )
        if not is_file:
            return f"the package {package}"
    return newer("Node", _SIGNS, "\n".join(line[:300] for line in complaint.split("\n")), version)
