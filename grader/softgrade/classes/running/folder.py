"""Keeps a class's output folder: its seed, config and roster, and each submission's record."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

import msgspec
from filelock import FileLock, Timeout

from softgrade.base.errors import GraderError
from softgrade.base.migrations import FOLDER_FORMAT, migrate_folder
from softgrade.base.result import Cause, Fix, Result
from softgrade.base.storage import read_json, write_atomically
from softgrade.base.text import digest_of, listed
from softgrade.classes.intake.download import Submission
from softgrade.classes.intake.spreadsheet import read_sheet, with_column
from softgrade.classes.running.traits import Traits
from softgrade.classes.running.work import Passages, Work
from softgrade.course.privacy import seal
from softgrade.grading.config import FILE_NAME, KEY_NAME, Config, secret_seed
from softgrade.grading.config_file import load_config
from softgrade.part import WrongAnswers

GRADES, INDEX, UPLOAD, FEEDBACK = "grades.csv", "index.html", "upload.csv", "feedback.zip"
ADJUSTMENTS, CHANGES, HISTORY = "adjustments.csv", "changes.csv", "history.json"
KEPT_CONFIG, KEPT_KEY, KEPT_ROSTER, KEPT_COLUMN = (
    Path("kept", n) for n in (FILE_NAME, KEY_NAME, "roster.csv", "column")
)
ENTERED_MARKS, CREDITED, KEPT_VERSIONS = "marks.json", "credited.json", "also"
_MANIFEST = "class.json"
_STAFF, _MARKING, _WORK = "staff", "marking", "work"


class Record(NamedTuple):
    """A record is a stored result, with what tells whether it still holds."""

    submission: Submission  # Without its entries.
    result: Result
    fingerprint: str = ""  # Of everything that the result depends on.
    contents: str = ""  # Of the files alone.
    file: str = ""  # The one that the instructor chose.
    traits: Traits = Traits()
    replaces: tuple[str, ...] = ()  # The contents of earlier uploads, from other downloads.
    renames: str = ""  # As the instructor gave them.
    secret_causes: tuple[Cause, ...] = ()  # What the result hides from the student.
    wrong_answers: Mapping[str, WrongAnswers] = {}  # By question.
    fixes: tuple[Fix, ...] = ()  # Of the causes' slips.
    settled: Mapping[str, str] = {}  # What each question that need not be asked again rests on.


def written_in(path: Path) -> list[Path]:
    """Returns the files and folders that a run replaces or clears, but for those that it keeps."""
    files = GRADES, INDEX, UPLOAD, FEEDBACK, CHANGES, HISTORY, ENTERED_MARKS, CREDITED, _MANIFEST
    folders = "feedback", "results", "accepted", _STAFF, _MARKING, _WORK
    return [path / name for name in (*files, *folders)]


def require_ours(path: Path) -> None:
    """Refuses an output folder in which softgrade would overwrite files that it did not write."""
    taken = [
        name
        for name in (GRADES, INDEX, UPLOAD, FEEDBACK, CHANGES, "kept", _STAFF, _MARKING, _WORK)
        if (path / name).exists()
    ]
    if taken and not (path / _MANIFEST).exists():
        raise GraderError(f"{path / taken[0]} is not softgrade's; choose another --out")


@contextmanager
def locked(path: Path) -> Iterator["OutputFolder"]:
    """Holds the output folder for one run.

    The system ends the lock with its process, however that ends.
    """
    require_ours(path)
    seal(path)
    lock = FileLock(path / ".lock", timeout=0, mode=0o666)
    try:
        lock.acquire()
    except Timeout:
        raise GraderError(f"another run is grading into {path}; wait for it to end") from None
    try:
        yield OutputFolder(path)
    finally:
        lock.release()


class OutputFolder:
    """Reads and writes what a class keeps between runs."""

    def __init__(self, path: Path) -> None:
        self.path, manifest = path, path / _MANIFEST
        if not manifest.exists():
            fresh = {"format": FOLDER_FORMAT, "secret_seed": secret_seed()}
            write_atomically(manifest, json.dumps(fresh, indent=2).encode())
        try:
            stored = json.loads(manifest.read_bytes())
            self._format, self.secret_seed = stored["format"], int(stored["secret_seed"])
        except (ValueError, KeyError, TypeError, OverflowError):
            raise GraderError(
                f"{manifest} is damaged; restore it, or choose another --out"
            ) from None
        if self._format not in range(1, FOLDER_FORMAT + 1):
            raise GraderError(f"{path} was written by a newer softgrade")
        self._stems: dict[str, str] = {}
        self.damaged: list[Path] = []

    def migrate(self, config: Config) -> None:
        """Brings the folder to today's format, before anything but its seed is read."""
        if self._format != FOLDER_FORMAT:
            before = self._last_config(config)
            migrate_folder(self.path, self._format, self._grades, before.digest, before.max_score)
            manifest = {"format": FOLDER_FORMAT, "secret_seed": self.secret_seed}
            write_atomically(self.path / _MANIFEST, json.dumps(manifest).encode())
            self._format = FOLDER_FORMAT

    def _last_config(self, given: Config) -> Config:
        """Returns the config of the last run. Where none is kept, that is taken to be `given`."""
        if not (self.path / KEPT_CONFIG).exists():
            return given
        kept = load_config(self.path / KEPT_CONFIG)
        return kept.adjusted(seed=self.secret_seed if kept.seed is None else kept.seed)

    def records(self) -> Iterator[Record]:
        """Yields those that are whole. The others are left in `damaged`."""
        files = sorted(self.path.glob("results/*.json"), key=lambda path: path.lstat().st_mtime_ns)
        for file in files:
            try:
                record = _record(file)
            except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
                self.damaged.append(file)
            else:
                self._stems[record.submission.name] = file.stem
                yield record

    def require_whole(self, regraded: Iterable[str]) -> None:
        """Refuses to go on without a result that this run cannot make again."""
        again = set(map(self._record_file, regraded))
        if lost := [str(file) for file in self.damaged if file not in again]:
            raise GraderError(
                f"{listed(lost[:10])} {'are' if lost[1:] else 'is'} damaged, and no grade was "
                "changed. Give the SOURCE that has that work, to grade it again; or delete the "
                "file, to drop the grade"
            )

    def admit(self, names: Iterable[str]) -> None:
        """Gives each new submission a harmless file name, distinct even where case is ignored."""
        new = (name for name in names if name not in self._stems)
        plain = {name: re.sub(r"[^\w.-]|^[.-]", "_", name, flags=re.ASCII)[:80] for name in new}
        uses = Counter(stem.lower() for stem in (*plain.values(), *self._stems.values()))
        for name, stem in plain.items():
            digest = hashlib.sha256(name.encode(errors="surrogateescape")).hexdigest()[:8]
            is_distinct = stem == name and uses[stem.lower()] == 1
            self._stems[name] = stem if is_distinct else f"{stem}-{digest}"

    def stem_of(self, name: str) -> str:
        """Returns the file name, without a suffix, under which a submission is stored."""
        return self._stems[name]

    def page_of(self, name: str) -> str:
        """Returns the path of a submission's page of feedback."""
        return f"feedback/{self._stems[name]}.html"

    def staff_page_of(self, name: str) -> str:
        """Returns the path of the page that shows the staff this person's work."""
        return f"{_STAFF}/{self._stems[name]}.html"

    def marking_page_of(self, part: str) -> str:
        """Returns the path of the page on which a part of [manual] is marked."""
        plain = re.sub(r"\W", "_", part, flags=re.ASCII)[:60]
        return f"{_MARKING}/{plain}{f'-{digest_of(part, 6)}' if plain != part else ''}.html"

    def store_work(self, name: str, work: Work | None) -> None:
        """Keeps what the staff's pages show of a hand-in, in the place of an earlier upload's."""
        passages, whole = work or (Passages(), "")
        write_atomically(self._work_file(name, "json"), json.dumps(passages).encode())
        write_atomically(self._work_file(name, "part"), whole.encode(errors="replace"))

    def passages_of(self, name: str) -> Passages:
        """Returns what is kept of a hand-in, which is nothing if its file is missing or damaged."""
        with suppress(OSError, ValueError):
            return msgspec.convert(json.loads(self._work_file(name, "json").read_bytes()), Passages)
        return Passages()

    def whole_work_of(self, name: str) -> str:
        """Returns the hand-in as HTML, or nothing if it is not kept."""
        path = self._work_file(name, "part")
        return path.read_text("utf-8", "replace") if path.exists() else ""

    def remove_pages_but(self, pages: Collection[str], submissions: Iterable[str]) -> None:
        """Removes the pages that this run has not written, and the work of dropped results."""
        kept = {self.path / page for page in pages}
        kept |= {self._work_file(name, kind) for name in submissions for kind in ("json", "part")}
        patterns = ["feedback/*.html", f"{_STAFF}/*.html", f"{_MARKING}/*.html"]
        for pattern in [*patterns, f"{_WORK}/*.json", f"{_WORK}/*.part"]:
            for stale in {*self.path.glob(pattern)} - kept:
                stale.unlink()

    def drop(self, name: str) -> None:
        """Deletes a submission's stored result."""
        self._record_file(name).unlink(missing_ok=True)

    def result_of(self, name: str) -> Result:
        """Reads a submission's stored result."""
        return _record(self._record_file(name)).result

    def store(self, record: Record) -> None:
        """Writes a submission's record, with its result and where it came from."""
        origin = {k: v for k, v in vars(record.submission).items() if k != "entries"}
        about = {"submission": record.submission.name, "result": None, "origin": origin}
        stored = asdict(record.result) | record._asdict() | about
        stored["secret_causes"] = list(map(asdict, record.secret_causes))
        stored["fixes"] = list(map(asdict, record.fixes))
        del stored["result"]
        write_atomically(self._record_file(record.submission.name), json.dumps(stored).encode())

    def keep(self, files: Mapping[str, bytes]) -> None:
        """Stores the config and what goes with it, in place of those of the last run."""
        home = self.path / KEPT_CONFIG.parent
        for name, content in sorted(files.items(), key=lambda item: item[0] == FILE_NAME):
            write_atomically(home / name, content)
        for file in home.glob("cases/**/*"):
            if file.is_file() and file.relative_to(home).as_posix() not in files:
                file.unlink()

    def _grades(self) -> list[dict[str, str]]:
        if not (path := self.path / GRADES).exists():
            return []
        try:
            sheet = read_sheet(path, with_column("submission"), "")
        except GraderError:
            raise GraderError(f"{path} is damaged; restore it, or delete it") from None
        return [dict(zip(sheet.header, row)) for row in sheet.rows[sheet.start + 1 :] if any(row)]

    def _work_file(self, name: str, suffix: str) -> Path:
        return self.path / _WORK / f"{self._stems[name]}.{suffix}"

    def _record_file(self, name: str) -> Path:
        return self.path / "results" / f"{self._stems[name]}.json"


def _record(path: Path) -> Record:
    """Reads a result's file, in which the record's other fields stand beside the result's."""
    stored = read_json(path)
    types = {name: kind for name, kind in Record.__annotations__.items() if name in stored}
    del types["submission"]  # In the file, that is only its name.
    others = {name: msgspec.convert(stored[name], kind) for name, kind in types.items()}
    submission = msgspec.convert(stored["origin"], Submission)
    return Record(submission, msgspec.convert(stored, Result), **others)
