"""Defines a hand-in made ready for its toolchain, and what all languages share in getting there."""

import posixpath
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from softgrade.base.languages import Words, language_of
from softgrade.submission.files import Files, is_code, text_of
from softgrade.submission.imports import TESTS, can_start

Version = tuple[int, ...]

_QUOTED_PATH = re.compile(r"""["'`]([\w./ -]{1,200})["'`]""")
_COMMENTS_AND_TEXT = re.compile(r"(?s)//[^\n]*|/\*.*?(\*/|$)|\"(\\.|[^\"\\\n])*\"?|'\\?.'")


class BuildStep(NamedTuple):
    """A build step is one run of the build command."""

    entry: str
    sources: Words = ()
    options: Words = ()
    output: str = ""  # A library's file. Without one, the step makes the program.


class Layout(NamedTuple):
    """A layout is a hand-in's files, the ways to build them, and where the program starts."""

    files: Files
    entry: str  # What is started.
    builds: Sequence[
        Sequence[BuildStep]
    ] = ()  # Ways to build it, of which the first to succeed counts.
    home: str = ""  # The folder in which a run starts.
    build_home: str = ""
    added_folder: str = ""  # Around the author's files. It is left out of what they are shown.
    preload: Words | None = None  # What a started Python may import ahead. None: it cannot fork.
    tools: Mapping[str, bytes] = {}  # Files of ours, kept apart. The entry may be one of them.


def at_home(layout: Layout, entry: str, default: str) -> Layout:
    """Starts the program where the paths that its code quotes lead to files, whatever their letter
    case.
    """
    files, language = dict(layout.files), language_of(entry)
    code = (text_of(c) for n, c in files.items() if is_code(n) and language_of(n) is language)
    quoted = {path for text in code for path in _QUOTED_PATH.findall(text)}
    known = {name.lower(): name for name in files}
    known |= {str(path).lower(): "" for name in files for path in PurePosixPath(name).parents[:-1]}

    def spelled(home: str) -> list[str]:
        paths = (posixpath.normpath(posixpath.join(home, path)) for path in quoted)
        return [p + end for p in paths for end in ("", ".js") if (p + end).lower() in known]

    parents = ("" if str(path) == "." else str(path) for path in PurePosixPath(entry).parents)
    home = max([default, *parents], key=lambda folder: len(spelled(folder)))
    for path in (*spelled(home), *spelled(posixpath.dirname(entry))):
        if real := known[path.lower()]:
            files.setdefault(path, files[real])
    return layout._replace(files=files, home=home)


def bare_code(content: bytes) -> str:
    """Returns code of C's family without its comments and quoted text."""
    return _COMMENTS_AND_TEXT.sub(" ", text_of(content))


def helpers_of(entry: str, files: Files, belongs: Callable[[str], bool]) -> list[str]:
    """Returns the sources that are neither tests nor other programs, the nearest first."""

    def distance(name: str) -> tuple[int, int, str]:
        return -len(posixpath.commonpath([entry, name])), len(name), name

    names = (name for name in files if name != entry and belongs(name))
    return sorted((n for n in names if not (can_start(n, files) or TESTS.search(n))), key=distance)


def needed(
    entry: str,
    others: Sequence[str],
    defines: Callable[[str], Iterable[str]],
    mentions: Callable[[str], Iterable[str]],
) -> list[str]:
    """Returns `entry`, and for each name that it leaves open the first of `others` to define it."""
    providers: dict[str, str] = {}
    for name in others:
        providers = dict.fromkeys(defines(name), name) | providers
    chosen, defined = [entry], set(defines(entry))
    for name in chosen:
        for word in sorted(providers.keys() & mentions(name)):
            if word not in defined:
                chosen.append(providers[word])
                defined.update(defines(providers[word]))
    return chosen


def each_once(*builds: Sequence[BuildStep]) -> list[Sequence[BuildStep]]:
    """Drops the builds that repeat an earlier one."""
    distinct: dict[object, Sequence[BuildStep]] = {}
    for steps in builds:
        distinct.setdefault(tuple((frozenset(step.sources), step.options) for step in steps), steps)
    return list(distinct.values())


def newer(title: str, signs: Mapping[Version, str], text: str, installed: Version) -> str | None:
    """Returns the latest version of which `text` shows a sign, if that is not installed."""
    shown = [
        v for v, sign in signs.items() if installed and v > installed and re.search(sign, text)
    ]
    return f"{title} {'.'.join(map(str, max(shown)))}" if shown else None
