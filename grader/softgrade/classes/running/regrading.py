"""Grades every submission whose earlier result no longer holds."""

import hashlib
import threading
from collections.abc import Generator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import replace
from typing import Any, NamedTuple

from softgrade.base.digests import digest_of_data
from softgrade.base.installation import code_digest
from softgrade.classes.intake.download import Submission
from softgrade.classes.running.folder import OutputFolder, Record
from softgrade.classes.running.graders import Abandoned, Graders, Job, JobReport
from softgrade.classes.running.rows import Row
from softgrade.classes.running.work import Work
from softgrade.grading.config import Config
from softgrade.grading.environment import fingerprint
from softgrade.grading.memory import Memory
from softgrade.grading.results import blank_result, without_verdict
from softgrade.running.workspace import Containment
from softgrade.submission.files import HandIn


class Choice(NamedTuple):
    """A choice is what the instructor has said about how to grade one submission."""

    file: str = ""
    renames: tuple[tuple[str, str], ...] = ()

    @property
    def renamed(self) -> str:
        """Returns the renamed functions as adjustments.csv writes them."""
        return " ".join(map("=".join, self.renames))


class Regrader(NamedTuple):
    """Grades the submissions whose earlier result no longer holds."""

    config: Config
    containment: Containment
    graders: Graders
    folder: OutputFolder
    earlier: Mapping[str, Row]
    choices: Mapping[str, Choice]  # By the submission's name.

    def mark(self, submissions: Sequence[Submission]) -> Generator[Row, None, None]:
        """Grades the submissions, and yields each row as it is finished."""
        sources, stopping = {submission.source for submission in submissions}, threading.Event()
        backend = self.containment.backend
        setting = digest_of_data(code_digest(), backend, fingerprint(self.config.requires, backend))

        def mark_one(submission: Submission) -> Row:
            found = self._marked(submission, setting, sources)
            if isinstance(found, Row):
                return found
            record, work = found
            if not stopping.is_set():
                self.folder.store_work(submission.name, work)  # A result must not outrun it.
                self.folder.store(record)
            return Row.of(record)._replace(is_fresh=True)

        pool = ThreadPoolExecutor(self.graders.at_once)
        try:
            for finished in as_completed(
                [pool.submit(mark_one, submission) for submission in submissions]
            ):
                yield finished.result()
        finally:
            stopping.set()
            pool.shutdown(wait=False, cancel_futures=True)

    def _marked(
        self, submission: Submission, setting: str, sources: set[str]
    ) -> Row | tuple[Record, Work | None]:
        """Returns the earlier row if it still holds, and else a new record with its work."""
        earlier, choice = (
            self.earlier.get(submission.name),
            self.choices.get(submission.name, Choice()),
        )
        config = replace(self.config, renames=choice.renames) if choice.renames else self.config
        blank = blank_result(self.config, self.containment)
        record = Record(submission, blank, file=choice.file, renames=choice.renamed)
        try:
            hand_in = submission.read(choice.file or config.program or "")
            contents = digest_of_contents(hand_in)
            setting = digest_of_data(setting, contents, choice)
            parts = list(dict(config.manual))  # Their answers are found while grading.
            whole = digest_of_data(setting, self.config.digest, parts)
            record = record._replace(contents=contents, fingerprint=whole)
            if earlier and _is_later(earlier, submission, contents, sources):
                return earlier._replace(is_carried=True)
            if earlier and earlier.fingerprint == record.fingerprint and not earlier.error:
                return self._unchanged(earlier, record)
            memory = Memory(setting)
            if earlier and earlier.settled:
                memory = Memory(
                    setting, earlier.settled, self.folder.result_of(earlier.name).checks
                )
            job = Job(hand_in, choice.file, config, self.containment, memory)
            graded: JobReport = self.graders.run(job)
        except Abandoned:
            raise
        except Exception as error:
            graded = JobReport(without_verdict(error, blank))
        replaces = earlier.replaces if earlier else ()
        is_from_elsewhere = earlier and earlier.submission.source != submission.source
        if earlier and is_from_elsewhere and earlier.contents != record.contents:
            replaces += (earlier.contents,)
        # Records are for the staff, so they have the seed even where students do not see it.
        result = replace(graded.result, seed=config.seed, suite=self.config.digest)
        record = record._replace(result=result, replaces=replaces, **_for_the_staff(graded))
        return record, graded.work

    def _unchanged(self, earlier: Row, record: Record) -> Row:
        """Keeps the result, and notes if the same work has come from another download."""
        if replace(record.submission, entries={}) == earlier.submission:
            return earlier
        result = self.folder.result_of(earlier.name)
        moved = record._replace(result=result, replaces=earlier.replaces, **_for_the_staff(earlier))
        self.folder.store(moved)
        return Row.of(moved)


def digest_of_contents(hand_in: HandIn) -> str:
    """Returns a digest that changes with any file of the hand-in."""
    # A class's folder keeps these to tell one upload from another, so their form never changes.
    digests = sorted((name, hashlib.sha256(data).digest()) for name, data in hand_in.files.items())
    return hashlib.sha256(ascii((digests, sorted(hand_in.left_out))).encode()).hexdigest()


def _for_the_staff(found: JobReport | Row) -> dict[str, Any]:
    names = "traits", "secret_causes", "wrong_answers", "fixes", "settled"
    return {name: getattr(found, name) for name in names}


def _is_later(earlier: Row, submission: Submission, contents: str, sources: set[str]) -> bool:
    """Running the first download again must not undo a late batch."""
    if earlier.submission.source in sources or earlier.contents == contents:
        return False
    if submission.upload and earlier.submission.upload:
        return earlier.submission.upload > submission.upload
    return contents in earlier.replaces
