"""Lays out Go: the entry's package is built with the installed Go, whatever go.mod asks for."""

import posixpath
import re
from functools import cache
from pathlib import PurePosixPath

from softgrade.base.languages import version_of
from softgrade.submission.files import text_of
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

_ASKED = re.compile(r"(?m)^(?:// asked for )?go[ \t]+(\S+)")
_DECLARED = re.compile(r"(?m)^(?:func(?: *\([^()]*\))?|type|var|const) +(\w+)")
_PLAINLY_BROKEN = re.compile(r"syntax error|(and|but) not used|undefined: \w+$|cannot use", re.M)
_SIGNS: dict[Version, str] = {
    (1, 21): r"undefined: (min|max|clear)\b|package (slices|maps|cmp|log/slog) is not in",
    (1, 22): r"cannot range over .*\b(int|untyped int constant)\b|math/rand/v2 is not in",
    (1, 23): r"package iter is not in|undefined: slices\.(Collect|Values|Sorted)",
    (1, 24): r"undefined: strings\.(Lines|FieldsSeq|SplitSeq)",
}


def lay_out(source: Source, version: Version) -> Layout:
    """Returns the steps that build a Go hand-in."""
    files, entry = dict(source.files), source.entry
    manifests = (str(parent / "go.mod") for parent in PurePosixPath(entry).parents)
    manifest = next((name for name in manifests if name in files), "")
    if manifest and version:
        files[manifest] = _for_installed(text_of(files[manifest]), version).encode()

    @cache
    def code(name: str) -> str:
        return bare_code(files[name])

    folder = posixpath.dirname(entry)
    helpers = helpers_of(
        entry, files, lambda n: n.endswith(".go") and posixpath.dirname(n) == folder
    )
    used = needed(
        entry,
        helpers,
        defines=lambda name: _DECLARED.findall(code(name)),
        mentions=lambda name: re.findall(r"\w+", code(name)),
    )
    builds = each_once(*([BuildStep(entry, (*sources,))] for sources in ([entry, *helpers], used)))
    home = posixpath.dirname(manifest)
    return at_home(Layout(files, entry, builds, build_home=home), entry, home)


def _for_installed(manifest: str, installed: Version) -> str:
    def line(found: re.Match[str]) -> str:
        version = ".".join(map(str, min(version_of(found[1]), installed)))
        return f"// asked for go {found[1]}\ngo {version}"

    return _ASKED.sub(line, re.sub(r"(?m)^(toolchain|godebug)[ \t]+[^(\n]*$", "", manifest))


def lacking(layout: Layout, complaint: str, version: Version) -> str | None:
    """Names the module or the version of Go that the machine lacks."""
    manifest = text_of(layout.files.get(posixpath.join(layout.build_home, "go.mod"), b""))
    modules = re.findall(r"(?m)^module[ \t]+(\S+)", manifest)
    for package in re.findall(
        r"(?:provid\w+|cannot find) package \"?([\w.-]+\.\w+/[\w./-]*\w)", complaint
    ):
        if not package.startswith(tuple(modules)):
            return f"the module {package}"
    if module := re.search(
        r"([\w.-]+\.\w+/[\w./-]+)@v\S+: (missing go.sum|module lookup)", complaint
    ):
        return f"the module {module[1]}"
    asked = version_of("".join(_ASKED.findall(manifest)[:1]))
    is_doubtful = version and asked > version and not _PLAINLY_BROKEN.search(complaint)
    return newer("Go", _SIGNS | ({asked: ""} if is_doubtful else {}), complaint, version)
