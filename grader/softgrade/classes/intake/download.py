"""Sorts a folder or zip into students' submissions. Every entry is accounted for."""

import re
import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from softgrade.base.errors import GraderError
from softgrade.classes.intake.canvas_names import Reading, likeliest, readings_of
from softgrade.submission.archives import list_archive, reading
from softgrade.submission.files import MAX_LISTED, HandIn, Member, collect, is_debris, walk

MAX_ENTRIES = 20_000
CANVAS, MOODLE = "Canvas", "Moodle"

_MOODLE = re.compile(r"(?P<student>.+?)(_(?P<id>\d+))?_+assignsubmission_[a-z]+_?(?P<file>.*)")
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
    misreadings: frozenset[str] = frozenset()  # Other names that the same entries could have.


def read_downloads(
    sources: Sequence[Path], staff_files: Collection[Path] = (), roster: Mapping[str, str] = {}
) -> Download:
    """Merges several downloads. `roster` has each student's name by their id.

    A student's latest upload counts: by Canvas's ids, or else by the order of `sources`.
    """
    latest: dict[str, Submission] = {}
    downloads = [read_download(source, staff_files, roster) for source in dict.fromkeys(sources)]
    everyone = (submission for download in downloads for submission in download.submissions)
    for submission in sorted(everyone, key=lambda submission: submission.upload):
        older = latest.get(submission.name)
        if older and not older.upload == submission.upload != 0:
            names = (Path(upload.source).name for upload in (submission, older))
            submission.notes.append("the upload in {} counts, and not that in {}".format(*names))
        latest[submission.name] = submission
    return Download(
        list(latest.values()),
        [name for download in downloads for name in download.ignored],
        frozenset(name for download in downloads for name in download.misreadings),
    )


def read_download(
    source: Path, staff_files: Collection[Path] = (), roster: Mapping[str, str] = {}
) -> Download:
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
    readings = {name: found for name in entries if (found := readings_of(name))}
    if 2 * len(readings) < len(entries):  # A few names can look like Canvas's by chance.
        readings = {}
    plain = [found[0] for found in readings.values() if not found[1:]]
    canvas = {
        name: likeliest(found, roster, plain) if found[1:] else found
        for name, found in readings.items()
    }
    others = (other for name in canvas for other in readings[name] if other != canvas[name][0])
    submissions = _submissions(entries, canvas)
    return Download(
        [replace(submission, source=str(source.resolve())) for submission in submissions],
        ignored,
        frozenset(f"{other.student}_{other.id}" for other in others),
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


def _submissions(entries: dict[str, Lister], canvas: dict[str, list[Reading]]) -> list[Submission]:
    found: dict[str, Submission] = {}

    def submission_of(student: str, id: str, platform: str) -> Submission:
        key = f"{student}_{id}" if id else student
        return found.setdefault(key, Submission(key, student, id, platform=platform))

    # Canvas numbers its uploads in order, and a later one replaces an earlier of the same name.
    for name in sorted(entries, key=lambda name: canvas[name][0].upload if name in canvas else 0):
        if name in canvas:
            reading, *rivals = canvas[name]
            submission, file = submission_of(reading.student, reading.id, CANVAS), reading.file
            submission.late |= reading.is_late
            submission.upload = reading.upload
            submission.notes += (
                f"{name} is taken for the work of user {reading.id}, and not {rival.id}"
                for rival in rivals
            )
            if submission.entries.pop(file or name, None):
                submission.notes.append(f"{file} was uploaded more than once; the last is graded")
        elif match := _MOODLE.fullmatch(name):
            submission, file = (
                submission_of(match["student"], match["id"] or "", MOODLE),
                match["file"],
            )
            submission.has_old_folder |= name.endswith("_assignsubmission_file_")
        else:
            submission, file = found.setdefault(f"/{name}", Submission(name, name)), name
        submission.entries[file if file and not is_debris(file) else name] = entries[name]
    return sorted(found.values(), key=lambda submission: submission.name)
