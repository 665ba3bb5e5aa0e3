"""Grading every submission that needs it, and keeping a row for each."""

import hashlib
import threading
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import NamedTuple

from softgrade.base.installation import code_digest
from softgrade.base.result import Result, Status
from softgrade.base.text import printable_name
from softgrade.classes.download import Submission
from softgrade.classes.folder import OutputFolder
from softgrade.classes.graders import Graders, Job
from softgrade.grading.config import Config
from softgrade.grading.pipeline import blank_result, without_verdict
from softgrade.running.workspace import Containment


class Row(NamedTuple):
    """As much of a result as the class's reports need. The rest stays on disk."""

    submission: Submission
    name: str  # Safe to show.
    page: str
    status: Status
    score: float | None
    max_score: float
    language: str
    mistakes: tuple[str, ...]
    note: str
    is_fresh: bool


def mark(
    submissions: Sequence[Submission],
    config: Config,
    containment: Containment,
    graders: Graders,
    folder: OutputFolder,
) -> Generator[Row, None, None]:
    """The rows, as they are finished."""
    blank = blank_result(config, containment)
    setting = f"{code_digest()} {blank.suite} {containment.backend}"
    stopping = threading.Event()

    def mark_one(submission: Submission) -> Row:
        fingerprint = ""
        try:
            hand_in = submission.read()
            contents = sorted(
                (name, hashlib.sha256(data).digest()) for name, data in hand_in.files.items()
            )
            fingerprint = hashlib.sha256(f"{setting} {contents!a}".encode()).hexdigest()
            if earlier := folder.earlier_result(submission.name, fingerprint):
                return _row(submission, earlier, folder, is_fresh=False)
            result = graders.grade(Job(hand_in, None, config, containment))
        except Exception as error:
            result = without_verdict(error, blank)
        if not stopping.is_set():
            folder.store(submission.name, fingerprint, result)
        return _row(submission, result, folder, is_fresh=True)

    pool = ThreadPoolExecutor(graders.at_once)
    try:
        for finished in as_completed([pool.submit(mark_one, each) for each in submissions]):
            yield finished.result()
    finally:
        stopping.set()
        pool.shutdown(wait=False, cancel_futures=True)


def _row(submission: Submission, result: Result, folder: OutputFolder, is_fresh: bool) -> Row:
    others = [cause.title for cause in result.unexplained[:1]]
    notes = [result.error or "", *others, *map(printable_name, submission.notes)]
    return Row(
        submission,
        printable_name(submission.name),
        folder.page_of(submission.name),
        result.status,
        result.score,
        result.max_score,
        result.language,
        tuple(mistake.id for mistake in result.mistakes),
        "; ".join(" ".join(note.split()) for note in notes if note),
        is_fresh,
    )
