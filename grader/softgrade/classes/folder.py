"""A class's output folder: its seed, its config and roster, and a record of each submission."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock, Timeout

from softgrade.base.errors import GraderError
from softgrade.base.result import Result, load_result
from softgrade.base.storage import write_atomically
from softgrade.classes.download import Submission
from softgrade.classes.traits import Traits
from softgrade.grading.config import FILE_NAME, secret_seed

FORMAT = 1
GRADES, INDEX, UPLOAD, FEEDBACK = "grades.csv", "index.html", "upload.csv", "feedback.zip"
ADJUSTMENTS, CHANGES, HISTORY = "adjustments.csv", "changes.csv", "history.json"
KEPT_CONFIG, KEPT_ROSTER, KEPT_COLUMN = (
    Path("kept", n) for n in (FILE_NAME, "roster.csv", "column")
)
_MANIFEST = "class.json"


class Record(NamedTuple):
    submission: Submission  # Without its entries.
    result: Result
    fingerprint: str = ""  # Of everything that the result depends on.
    contents: str = ""  # Of the files alone.
    file: str = ""  # The one that the instructor chose.
    traits: Traits = Traits()
    replaces: tuple[str, ...] = ()  # The contents of earlier uploads, from other downloads.


def require_ours(path: Path) -> None:
    taken = [
        name
        for name in (GRADES, INDEX, UPLOAD, FEEDBACK, CHANGES, "kept")
        if (path / name).exists()
    ]
    if taken and not (path / _MANIFEST).exists():
        raise GraderError(f"{path / taken[0]} is not softgrade's; choose another --out")


@contextmanager
def locked(path: Path) -> Iterator["OutputFolder"]:
    """The system ends the lock with its process, however that ends."""
    require_ours(path)
    path.mkdir(parents=True, exist_ok=True)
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
    def __init__(self, path: Path) -> None:
        self.path, manifest = path, path / _MANIFEST
        if not manifest.exists():
            fresh = {"format": FORMAT, "secret_seed": secret_seed()}
            write_atomically(manifest, json.dumps(fresh, indent=2).encode())
        try:
            stored = json.loads(manifest.read_bytes())
            format, self.secret_seed = stored["format"], int(stored["secret_seed"])
        except (ValueError, KeyError, TypeError):
            raise GraderError(
                f"{manifest} is damaged; restore it, or choose another --out"
            ) from None
        if format != FORMAT:
            raise GraderError(f"{path} was written by a newer softgrade")
        self._stems: dict[str, str] = {}

    def records(self) -> Iterator[Record]:
        """Those that are whole. One that is not will be made again."""
        for file in sorted(
            self.path.glob("results/*.json"), key=lambda each: each.stat().st_mtime_ns
        ):
            with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
                record = _record(json.loads(file.read_bytes()))
                self._stems[record.submission.name] = file.stem
                yield record

    def admit(self, names: Iterable[str]) -> None:
        """Give each new name a harmless file name, distinct even where case is ignored."""
        new = (name for name in names if name not in self._stems)
        plain = {name: re.sub(r"[^\w.-]|^[.-]", "_", name, flags=re.ASCII)[:80] for name in new}
        uses = Counter(stem.lower() for stem in (*plain.values(), *self._stems.values()))
        for name, stem in plain.items():
            digest = hashlib.sha256(name.encode(errors="surrogateescape")).hexdigest()[:8]
            is_distinct = stem == name and uses[stem.lower()] == 1
            self._stems[name] = stem if is_distinct else f"{stem}-{digest}"

    def stem_of(self, name: str) -> str:
        return self._stems[name]

    def page_of(self, name: str) -> str:
        return f"feedback/{self._stems[name]}.html"

    def result_of(self, name: str) -> Result:
        return _record(json.loads(self._record_file(name).read_bytes())).result

    def store(self, record: Record) -> None:
        origin = {k: v for k, v in vars(record.submission).items() if k != "entries"}
        about = {"submission": record.submission.name, "result": None, "origin": origin}
        stored = asdict(record.result) | record._asdict() | about
        del stored["result"]
        write_atomically(self._record_file(record.submission.name), json.dumps(stored).encode())

    def keep(self, files: Mapping[str, bytes]) -> None:
        """The config and its cases, in place of those of the last run."""
        home = self.path / KEPT_CONFIG.parent
        for name, content in sorted(files.items(), key=lambda item: item[0] == FILE_NAME):
            write_atomically(home / name, content)
        for file in home.glob("cases/**/*"):
            if file.is_file() and file.relative_to(home).as_posix() not in files:
                file.unlink()

    def _record_file(self, name: str) -> Path:
        return self.path / "results" / f"{self._stems[name]}.json"


def _record(stored: dict[str, Any]) -> Record:
    result = load_result({f.name: stored[f.name] for f in fields(Result) if f.name in stored})
    name = stored["submission"]
    # The first release kept only the name, which ends in the platform's id if there was one.
    student, id = found.groups() if (found := re.fullmatch(r"(.+)_(\d\d+)", name)) else (name, "")
    submission = Submission(
        **stored.get("origin", {"name": name, "student": student, "lms_id": id})
    )
    own = {key: stored[key] for key in ("fingerprint", "contents", "file") if key in stored}
    traits, replaces = Traits(*stored.get("traits", ())), tuple(stored.get("replaces", ()))
    return Record(submission, result, **own, traits=traits, replaces=replaces)
