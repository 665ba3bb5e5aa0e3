"""Finds the one thing to grade in a hand-in, whatever lies beside it."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple, Protocol

from softgrade.base.errors import SubmissionError
from softgrade.base.languages import PYTHON, language_of
from softgrade.base.text import count, listed
from softgrade.submission.files import Files, HandIn, is_archive, is_code, is_notebook, text_of
from softgrade.submission.imports import Imports, imports, stem
from softgrade.submission.source import Source

MAX_NESTING = 3
MAX_ARCHIVES = 8

_CPP_ONLY = re.compile(rb"std::|using\s+namespace|#\s*include\s*<\w+>")


class Candidates(NamedTuple):
    """These are the files that a seeker would grade."""

    entries: Sequence[str]
    is_convincing: bool  # They are plainly answers to this exercise, and not just all there is.
    parts: Sequence[str] = ()  # Files with functions that the entry lacks.
    notes: Sequence[str] = ()
    definers: tuple[tuple[str, str], ...] = ()  # As a `Source` has them.


class Seeker(Protocol):
    """A seeker is what is looked for. As text, the kinds of file."""

    def accepts(self, name: str) -> bool:
        """Returns whether a file could be what is sought."""

    def among(self, files: Files, chosen: str = "") -> Candidates:
        """Returns what to grade. `chosen` is a file that has to be the entry."""


class _Container(NamedTuple):
    """A container is the loose files, or those of one archive."""

    archive: str
    hand_in: HandIn
    renamed: dict[str, str]  # The new names, by the old.
    candidates: Candidates


def find(hand_in: HandIn, seeker: Seeker, preferred: str | None = None) -> Source:
    """Finds what to grade.

    Loose files come before archives, and `preferred` is taken if a file of that name is there.
    """
    searched = _containers("", hand_in, seeker, preferred, 0)
    containers = list(islice(searched, 1 + MAX_ARCHIVES))
    best = [container for container in containers if container.candidates.is_convincing]
    left_out = {
        p.archive + name: why for p in containers for name, why in p.hand_in.left_out.items()
    }
    if not best:  # The program may be what was left out.
        _refuse({n: why for n, why in left_out.items() if seeker.accepts(n) or is_archive(n)})
    choices = [
        (container, entry)
        for container in best or containers
        for entry in container.candidates.entries
    ]
    if not choices:
        _refuse(left_out if not any(container.hand_in.files for container in containers) else {})
        seen = sorted(
            container.archive + name for container in containers for name in container.hand_in.files
        )
        found = f"only {', '.join(seen[:5])}" if seen else "no files"
        raise SubmissionError(f"no program was found: looked for {seeker}, and saw {found}")
    distinct = _without_copies(choices)
    if len(distinct) > 1:
        names = [container.archive + entry for container, entry in distinct]
        raise Ambiguous(names)
    ((container, entry),) = distinct
    rivals = seeker.among(container.hand_in.files).entries if preferred else []
    return _source(container, entry, [rival for rival in rivals if rival != entry])


def named(hand_in: HandIn, entry: str) -> Source:
    """Returns the source whose entry is the file that the user chose."""
    _refuse({entry: hand_in.left_out[entry]} if entry in hand_in.left_out else {})
    tidy, renamed = _tidied(hand_in)
    if not (language_of(renamed[entry]) or is_notebook(renamed[entry])):
        raise SubmissionError(f"{entry} is in no language that softgrade knows; run it with --cmd")
    container = _Container("", tidy, renamed, Candidates([], False))
    source = _source(container, renamed[entry], [])
    return source._replace(notes=tuple(_renamings(container, source.entry)))


class Ambiguous(SubmissionError):
    """More than one file could be the one to grade."""

    def __init__(self, names: Sequence[str]) -> None:
        lines = "".join(f"\n  {name}" for name in names[:10])
        super().__init__(
            f"there are {len(names)} programs; name one file, or remove the others:{lines}"
        )
        self.names = names


def _containers(
    archive: str, hand_in: HandIn, seeker: Seeker, preferred: str | None, depth: int
) -> Iterator[_Container]:
    hand_in, renamed = _tidied(hand_in)
    files = hand_in.files
    chosen = [name for name in files if preferred and _is_called(name, preferred, renamed)]
    chosen = [name for name in ([preferred] if preferred in files else chosen) if name]
    chosen = list(filter(seeker.accepts, chosen))
    candidates = Candidates(chosen, True) if chosen[1:] else seeker.among(files, "".join(chosen))
    yield _Container(archive, hand_in, renamed, candidates)
    for name in [] if candidates.is_convincing else sorted(filter(is_archive, files)):
        from softgrade.submission.archives import unpack

        try:
            if depth == MAX_NESTING:
                raise SubmissionError(f"archives are nested deeper than the limit of {MAX_NESTING}")
            inner = unpack(name, files[name])
        except SubmissionError as error:
            hand_in.left_out[name] = f"cannot be read: {error}"
        else:
            yield from _containers(f"{archive}{name}/", inner, seeker, preferred, depth + 1)


def _is_called(name: str, wanted: str, renamed: dict[str, str]) -> bool:
    return f"/{name}".endswith(f"/{wanted}") or renamed.get(wanted) == name


def _tidied(hand_in: HandIn) -> tuple[HandIn, dict[str, str]]:
    """Returns the files without the folders that hold everything, and with the suffixes that tools
    go by.
    """
    files, left_out = hand_in
    common = posixpath.commonpath(list(map(posixpath.dirname, files))) + "/" if files else ""
    while f"{common}__init__.py" in files and common.strip("/"):  # A package needs its name.
        common = posixpath.dirname(common.rstrip("/")) + "/"
    renamed = {}
    for name, content in files.items():
        proper = _proper_name(name, content)
        renamed[name] = (name if proper in files else proper).removeprefix(common)
    tidy = {renamed[name]: content for name, content in files.items()}
    return HandIn(tidy, {n.removeprefix(common): why for n, why in left_out.items()}), renamed


def _proper_name(name: str, content: bytes) -> str:
    base, suffix = posixpath.splitext(name)
    if suffix.lower() in (".txt", ".json") and (is_code(base) or is_notebook(base)):
        return _proper_name(base, content) if suffix != ".json" or is_notebook(base) else name
    if suffix == ".C" and _CPP_ONLY.search(content):
        return f"{base}.cpp"
    return base + suffix.lower() if language_of(name) or is_notebook(name) else name


def _without_copies(choices: list[tuple[_Container, str]]) -> list[tuple[_Container, str]]:
    """Keeps, of programs whose code is the same, the one with the shortest name."""
    if len(choices) == 1:
        return choices
    distinct: dict[frozenset[bytes], tuple[_Container, str]] = {}
    for container, entry in sorted(choices, key=lambda choice: len(choice[0].archive + choice[1])):
        files, folder = container.hand_in.files, posixpath.dirname(entry)
        inside = (n for n in files if posixpath.dirname(n) == folder and is_code(n))
        code = frozenset(files[name].replace(b"\r", b"") for name in (entry, *inside))
        distinct.setdefault(
            code | {b"entry " + files[entry].replace(b"\r", b"")}, (container, entry)
        )
    return sorted(distinct.values(), key=lambda choice: choice[0].archive + choice[1])


def _source(container: _Container, entry: str, rivals: Sequence[str]) -> Source:
    files, left_out = container.hand_in
    if left_out:
        used = [name for name in Imports(files).reached_from(entry) if is_code(name)]
        words = {part for n in used for word in imports(n, files) for part in word.split(".")}
        text = "\n".join(text_of(files[name]) for name in used)
        quoted = set(re.findall(r"""([^"'/\\\n]+)["']""", text[:2_000_000]))
        _refuse(
            {
                container.archive + name: why
                for name, why in left_out.items()
                if (language_of(name) is language_of(entry) and stem(name) in words)
                or (posixpath.basename(name) in quoted and "link" not in why)
            }
        )
    notes = [*_renamings(container, entry), *container.candidates.notes]
    if rivals := [rival for rival in rivals if files[rival] != files[entry]]:
        notes.append(f"{entry} was graded, and not {listed(rivals[:5])}")
    if unopened := sorted(name for name in files if is_archive(name)):
        notes.append(f"left out, since the program lies beside it: {listed(unopened[:5])}")
    if left_out:
        name, why = min(left_out.items())
        others = f" (and {count(len(left_out) - 1, 'other file')})" if len(left_out) > 1 else ""
        notes.append(f"left out: {name}, which {why}{others}")
    language = language_of(entry) or PYTHON
    parts, definers = tuple(container.candidates.parts), container.candidates.definers
    return Source(files, language.name, entry, tuple(notes), parts=parts, definers=definers)


def _renamings(container: _Container, entry: str) -> Iterator[str]:
    for old, new in container.renamed.items():
        if new == entry and stem(old) != stem(new):
            yield f"{posixpath.basename(old)} was graded as {posixpath.basename(new)}"


def _refuse(needed: dict[str, str]) -> None:
    if needed:
        raise SubmissionError("; ".join(f"{name} {why}" for name, why in [*needed.items()][:3]))
