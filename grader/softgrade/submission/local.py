"""Reads the hand-in at a path on this machine."""

import os
import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path, PurePosixPath

from softgrade.base.errors import GraderError
from softgrade.base.languages import Language, Words, language_of
from softgrade.base.limits import MEGABYTE
from softgrade.submission.files import (
    HandIn,
    collect,
    is_archive,
    is_code,
    is_debris,
    is_notebook,
    text_of,
    walk,
)
from softgrade.submission.imports import stem
from softgrade.submission.source import Source

# A folder with more than this is crowded, and only what the named file refers to is taken.
_FEW_FILES, _FEW_BYTES = 200, 4 * MEGABYTE
_MOST_LOOKED_AT = 3000  # Beyond the file's own folder.
_MOST_LEVELS_UP = 8
_INNER_FOLDERS = {"src", "source", "sources", "main", "java", "app", "bin", "cmd", "lib"}
_WORD = re.compile(r"[\w-]+")


def read_hand_in(path: Path) -> tuple[HandIn, str | None]:
    """Returns the files, and the name among them of the file that `path` names, if it names one."""
    real = _real(path)
    if real.is_dir():
        return collect(walk(real)), None
    if is_archive(real.name):
        return collect(walk(real, PurePosixPath(real.name))), None
    root = _top_of_project(real)
    entry = real.relative_to(root).as_posix()
    return _neighbourhood(root, entry), entry


def command_source(path: Path, command: Words, contained: bool) -> Source:
    """Returns the source for `--cmd`: a command, with the folder that it runs in."""
    folder = real if (real := _real(path)).is_dir() else real.parent
    if contained:
        return Source(collect(walk(folder)).files, command=command)
    return Source({}, command=command, folder=folder)


def _real(path: Path) -> Path:
    if not path.exists():
        raise GraderError(f"{path}: no such file or folder")
    return path.resolve()  # The user named it, so this one link is followed.


def _top_of_project(file: Path) -> Path:
    """Returns the folder that a file's author would hand in."""
    language = language_of(file.name)
    manifests = language.manifests if language else ()
    with file.open("rb") as stream:
        text = text_of(stream.read(MEGABYTE))
    clauses = re.findall(r"(?m)^(?:package|from|import) +([\w.]+)", text)
    packages = {part for clause in clauses for part in clause.split(".")} - {file.stem}
    climbs = max(map(len, re.findall(r"(?:\.\./)+", text)), default=0) // 3
    climbs = max([climbs, *(len(c) - len(c.lstrip(".")) - 1 for c in clauses)])
    folder = file.parent
    for level in range(_MOST_LEVELS_UP):
        is_inner = (
            level < climbs
            or folder.name in _INNER_FOLDERS | packages
            or folder.parent.name == "cmd"
            or (folder / "__init__.py").exists()
        )
        if not is_inner or any((folder / name).exists() for name in manifests):
            break
        folder = folder.parent
    return folder


def _neighbourhood(root: Path, entry: str) -> HandIn:
    entry_folder = str(PurePosixPath(entry).parent)
    names = [*_names_in(root, entry_folder, False), *islice(_names_in(root), _MOST_LOOKED_AT)]
    names = list(dict.fromkeys([entry, *names]))

    def read(chosen: list[str]) -> HandIn:
        return collect(chain.from_iterable(walk(root / n, PurePosixPath(n)) for n in chosen))

    if len(names) <= _FEW_FILES and sum((root / n).lstat().st_size for n in names) <= _FEW_BYTES:
        return read(names)
    language = language_of(entry)
    chosen = [entry, *islice((n for n in names if _may_belong(n, language)), _FEW_FILES)]
    while True:
        hand_in = read(chosen)
        texts = (text_of(c) for n, c in hand_in.files.items() if is_code(n) or n == entry)
        words = set(_WORD.findall(" ".join(texts).lower()))
        if not (
            more := [n for n in names if _is_mentioned(n, words, language) and n not in chosen]
        ):
            return hand_in
        chosen += more


def _may_belong(name: str, language: Language | None) -> bool:
    """A compiler needs files that the entry does not name."""
    base = name.rpartition("/")[2]
    if base == "__init__.py" or (language and base in language.manifests):
        return True
    return bool(language and language.commands.build and language_of(name) is language)


def _is_mentioned(name: str, words: set[str], language: Language | None) -> bool:
    written_in = language_of(name)
    if written_in and language and written_in is not language:
        return False
    said = stem(name) if written_in or is_notebook(name) else name.rpartition("/")[2]
    return words.issuperset(_WORD.findall(said.lower()))


def _names_in(root: Path, folder: str = ".", deep: bool = True) -> Iterator[str]:
    """Files only, level by level, and without the cost of looking at each."""
    pending = [folder]
    for folder in islice(pending, _MOST_LOOKED_AT):
        if os.access(root / folder, os.R_OK) and not (root / folder / "pyvenv.cfg").exists():
            for entry in sorted(os.scandir(root / folder), key=lambda found: found.name):
                name = f"{folder}/{entry.name}".removeprefix("./")
                if is_debris(entry.name):
                    continue
                if not entry.is_dir(follow_symlinks=False):
                    yield name
                elif deep:
                    pending.append(name)
