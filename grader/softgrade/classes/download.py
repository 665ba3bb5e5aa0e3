"""Sorts a folder or zip into students' submissions. Every entry is accounted for."""

import re
import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from softgrade.base.errors import GraderError
from softgrade.submission.archives import list_archive, reading
from softgrade.submission.files import MAX_LISTED, HandIn, Member, collect, is_debris, walk

MAX_ENTRIES = 20_000
CANVAS, MOODLE = "Canvas", "Moodle"

_MOODLE = re.compile(r"(?P<student>.+?)(_(?P<id>\d+))?_+assignsubmission_[a-z]+_?(?P<file>.*)")
_CANVAS_FILE = r"_((?P<upload>\d+)_(?P<file>.+)|(text|link)\.html)"
_CANVAS = [
    re.compile(r"(?P<late>LATE_)?(?P<student>anon)_(?P<id>[A-Za-z0-9]{5})" + _CANVAS_FILE),
    # A name may end in a number, as in group_1, so a long id is looked for first.
    re.compile(r"(?P<student>.+?)(?P<late>[_-](?i:late))?_(?P<id>\d{3,})" + _CANVAS_FILE),
    re.compile(r"(?P<student>.+?)(?P<late>[_-](?i:late))?_(?P<id>\d+)" + _CANVAS_FILE),
]
_CLASH_SUFFIX = re.compile(r"-(\d|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})(?=(\.\w+)+$)")

_PLATFORM_FILES = ("submission_metadata.yml", "submission_metadata.csv")
_reading = threading.Lock()  # A tar has one position for all its members.

# The members of one top-level entry, as if it had the given name.
Lister = Callable[[PurePosixPath], Iterable[Member]]


@dataclass
class Submission:
    """A submission is one entry of the download: whose it is, and how to read its files."""

    name: str
    student: str
    lms_id: str = ""
    late: bool = False
    notes: list[str] = field(default_factory=list)
    platform: str = ""
    upload: int = 0  # Canvas's id for the last file. It grows with time.
    source: str = ""
    has_old_folder: bool = False  # Moodle before 4.1 ends its name with an underscore.
    entries: dict[str, Lister] = field(default_factory=dict)  # The latest upload last.

    def read(self, wanted: str = "") -> HandIn:
        """Reads the submission's files.

        `wanted` is the name by which the instructor asks for a file.
        """
        listed = (lister(PurePosixPath(name)) for name, lister in self.entries.items())
        with _reading, reading("the submission"):
            members = list(islice(chain.from_iterable(listed), MAX_LISTED))
            if len(self.entries) == 1 and all(
                member.path.parts[1:] or member.is_folder for member in members
            ):
                members = [
                    member._replace(path=PurePosixPath(*member.path.parts[1:]))
                    for member in members
                ]
            hand_in = collect(members)
        return self._without_suffixes(hand_in, wanted) if self.platform == CANVAS else hand_in

    def _without_suffixes(self, hand_in: HandIn, wanted: str) -> HandIn:
        """Takes off the number that Canvas adds to a second upload, as in main-1.py.

        A name such as lab-3.h may be meant as it is.
        """
        code = b" ".join([wanted.encode(), *hand_in.files.values()])
        meant = {name.partition(".")[0] for name in hand_in.files if _is_named_in(name, code)}
        files = {}
        for name, content in hand_in.files.items():
            plain = name if name.partition(".")[0] in meant else _CLASH_SUFFIX.sub("", name)
            if plain in files:
                self.notes.append(
                    f"{plain} was uploaded more than once; the last, {name}, is graded"
                )
            files[plain] = content
        return hand_in._replace(files=files)


def _is_named_in(name: str, code: bytes) -> bool:
    """Returns whether the code names a file, in quotes or as its first word.

    A comment at the top of a file often names that file.
    """
    stem = re.escape(name.partition(".")[0].encode(errors="replace"))
    return bool(re.search(rb"""(^|["'</])%s[."']""" % stem, code))


class Download(NamedTuple):
    """A download is the submissions that a platform packed, and the names of what was none."""

    submissions: list[Submission]
    ignored: list[str]  # Debris, and the instructor's own files.


def read_downloads(sources: Sequence[Path], staff_files: Collection[Path] = ()) -> Download:
    """Merges several downloads.

    A student's latest upload counts: by Canvas's ids, or else by the order of `sources`.
    """
    latest: dict[str, Submission] = {}
    downloads = [read_download(source, staff_files) for source in dict.fromkeys(sources)]
    everyone = (submission for download in downloads for submission in download.submissions)
    for submission in sorted(everyone, key=lambda submission: submission.upload):
        older = latest.get(submission.name)
        if older and not older.upload == submission.upload != 0:
            names = (Path(upload.source).name for upload in (submission, older))
            submission.notes.append("the upload in {} counts, and not that in {}".format(*names))
        latest[submission.name] = submission
    return Download(
        list(latest.values()), [name for download in downloads for name in download.ignored]
    )


def read_download(source: Path, staff_files: Collection[Path] = ()) -> Download:
    """Lists the submissions in a folder or a zip file, without reading them yet."""
    if not source.exists():
        raise GraderError(f"{source}: no such folder or zip file")
    if source.is_dir():
        entries: dict[str, Lister] = {path.name: partial(walk, path) for path in source.iterdir()}
    else:
        with reading(source):
            entries = _zip_entries(list(list_archive(source.name, source.open("rb"))))
    if len(entries) > MAX_ENTRIES:
        raise GraderError(f"{source} has over the limit of {MAX_ENTRIES:,} entries")
    staff_names = {path.name for path in staff_files if path.resolve().parent == source.resolve()}
    ignored = sorted(
        name for name in entries if is_debris(name) or name in (*staff_names, *_PLATFORM_FILES)
    )
    entries = {name: entries[name] for name in sorted(entries.keys() - ignored)}
    if not entries:
        raise GraderError(f"{source} holds no submissions")
    return Download(
        [replace(submission, source=str(source.resolve())) for submission in _submissions(entries)],
        ignored,
    )


def _zip_entries(members: list[Member]) -> dict[str, Lister]:
    def by_first_name(members: Iterable[Member]) -> dict[str, list[Member]]:
        groups: dict[str, list[Member]] = {}
        for member in (member for member in members if member.path.parts):
            first, *rest = member.path.parts
            groups.setdefault(first, []).append(member._replace(path=PurePosixPath(*rest)))
        return groups

    groups = by_first_name(members)
    visible = [name for name in groups if not is_debris(name)]
    # Zipping the class's folder wraps everything in one more.
    if len(visible) == 1 and visible[0] not in ("..", "/") and not _MOODLE.match(visible[0]):
        inner = by_first_name(groups[visible[0]])
        if sum(not is_debris(name) for name in inner) > 1:
            groups = inner
    return {name: partial(_placed, group) for name, group in groups.items()}


def _placed(members: list[Member], name: PurePosixPath) -> Iterator[Member]:
    return (member._replace(path=name / member.path) for member in members)


def _submissions(entries: dict[str, Lister]) -> list[Submission]:
    canvas = {name: match for name in entries if (match := _canvas_name(name))}
    if 2 * len(canvas) < len(entries):  # A few names can look like Canvas's by chance.
        canvas = {}
    found: dict[str, Submission] = {}
    # Canvas numbers its uploads in order, and a later one replaces an earlier of the same name.
    for name in sorted(entries, key=lambda n: int(canvas[n]["upload"] or 0) if n in canvas else 0):
        if not (match := canvas.get(name) or _MOODLE.fullmatch(name)):
            found[f"/{name}"] = Submission(name, name, entries={name: entries[name]})
            continue
        student, id = match["student"], match["id"] or ""
        key = f"{student}_{id}" if id else student
        platform = CANVAS if name in canvas else MOODLE
        submission = found.setdefault(key, Submission(key, student, id, platform=platform))
        file = match["file"] or name
        submission.has_old_folder |= name.endswith("_assignsubmission_file_")
        if name in canvas:
            submission.late |= bool(match["late"])
            submission.upload = int(match["upload"] or 0)
            if submission.entries.pop(file, None):
                submission.notes.append(f"{file} was uploaded more than once; the last is graded")
        submission.entries[file if not is_debris(file) else name] = entries[name]
    return sorted(found.values(), key=lambda submission: submission.name)


def _canvas_name(name: str) -> re.Match[str] | None:
    return next(filter(None, (pattern.fullmatch(name) for pattern in _CANVAS)), None)
