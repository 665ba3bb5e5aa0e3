"""Lays out Java: the classes that the program uses, each in the file that javac insists on."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import PurePosixPath

from softgrade.submission.files import text_of
from softgrade.submission.imports import TESTS
from softgrade.submission.projects.layout import (
    BuildStep,
    Layout,
    Version,
    at_home,
    bare_code,
    each_once,
    helpers_of,
    needed,
    newer,
)
from softgrade.submission.source import Source

_DECLARATION = re.compile(
    r"[{}]|\b(public\s+(?:\w+\s+){0,3}?)?(?:class|interface|enum|record)\s+(\w+)"
)
_METHOD = r"symbol: +method ({})\("
_SIGNS: dict[Version, str] = {
    (14,): r"case [^:\n]*->",
    (15,): r'"""',
    (16,): r"\brecord \w+ *\(|" + _METHOD.format("toList"),
    (21,): _METHOD.format("getFirst|getLast|reversed|clamp|removeFirst|removeLast")
    + "|patterns in switch statements are a preview",
    (25,): r"symbol: +variable IO\b|import module |(unnamed|implicitly declared) classes are a"
    r"|record expected\n\s*(static )?void main\(\)|Main method (not found|is not static)",
}


def lay_out(source: Source, version: Version) -> Layout:
    """Returns the steps that build a Java hand-in."""
    files, entry = dict(source.files), source.entry

    @cache
    def code(name: str) -> str:
        return bare_code(source.files[name])

    helpers = helpers_of(entry, files, lambda name: name.endswith(".java"))
    helpers = [name for name in helpers if b"org.junit" not in files[name]]
    others = sorted((n for n in files if n.endswith(".java")), key=lambda n: bool(TESTS.search(n)))
    used = needed(
        entry,
        list(dict.fromkeys([*helpers, *others])),
        defines=lambda name: [type for type, _ in _outermost_types(code(name))],
        mentions=lambda name: re.findall(r"\w+", code(name)),
    )
    proper = {}
    for name in dict.fromkeys([*used, *helpers]):
        public = [type for type, is_public in _outermost_types(code(name)) if is_public]
        path = str(PurePosixPath(name).with_stem(public[0])) if public else name
        proper[name] = name if path in files else path  # A download may have changed the name.
        # javac reads the machine's encoding, so a Latin-1 comment is fine at a student's home.
        files[proper[name]] = text_of(files.pop(name)).encode()
    ways = ([BuildStep(proper[entry], tuple(map(proper.__getitem__, s)))] for s in (used, proper))
    return at_home(Layout(files, proper[entry], each_once(*ways)), proper[entry], "")


def _outermost_types(code: str) -> Iterator[tuple[str, bool]]:
    depth = 0
    for found in _DECLARATION.finditer(code):
        depth += {"{": 1, "}": -1}.get(found[0], 0)
        if found[2] and not depth:
            yield found[2], bool(found[1])


def lacking(layout: Layout, complaint: str, version: Version) -> str | None:
    """Names the package or the version of Java that the machine lacks."""
    declared = b"\n".join(re.findall(rb"package\s+\w+", b"\n".join(layout.files.values())))
    for package in re.findall(r"error: package ([a-z][\w.]+) does not exist\n\s*import", complaint):
        top = package.partition(".")[0]
        if top != "java" and ("." in package or top.encode() not in declared):
            return f"the package {package}"
    if "Main method" in complaint and b"static void main(S" in layout.files[layout.entry]:
        return None
    return newer("Java", _SIGNS, complaint, version)
