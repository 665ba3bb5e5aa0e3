"""Grades every submission that needs it, and keeps a row for each."""

import hashlib
import threading
from collections.abc import Generator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import replace
from typing import NamedTuple, Self

from softgrade.base.installation import code_digest
from softgrade.base.result import Cause, Outcome, QuestionResult, Status
from softgrade.base.text import printable_name
from softgrade.classes.download import Submission
from softgrade.classes.folder import OutputFolder, Record
from softgrade.classes.graders import Abandoned, Graders, Job
from softgrade.classes.spreadsheet import tidy
from softgrade.classes.traits import Traits
from softgrade.grading.config import Config
from softgrade.grading.environment import fingerprint
from softgrade.grading.pipeline import blank_result, without_verdict
from softgrade.reports.wording import feedback_text
from softgrade.running.workspace import Containment

_UNSTARTED = {"build-error", "crash", "no-answer", "missing-function"}


class Row(NamedTuple):
    """As much of a record as the class's reports need. The rest stays on disk."""

    submission: Submission
    status: Status
    score: float | None
    max_score: float
    language: str = ""
    mistakes: tuple[str, ...] = ()
    unexplained: tuple[str, ...] = ()
    passed: Mapping[str, bool] = {}
    error: str = ""
    missing: str = ""
    note: str = ""
    feedback: str = ""
    is_unstarted: bool = False  # Nothing at all was answered, for want of a build or a start.
    suite: str = ""
    fingerprint: str = ""
    contents: str = ""
    file: str = ""
    traits: Traits = Traits()
    replaces: tuple[str, ...] = ()
    renames: str = ""
    secret_causes: tuple[Cause, ...] = ()
    questions: Mapping[str, QuestionResult] = {}
    titles: Mapping[str, str] = {}  # Of each question's costliest cause.
    doubts: tuple[str, ...] = ()
    is_fresh: bool = False  # It was graded in this run.
    is_carried: bool = False  # Its files are not among this run's.

    @property
    def name(self) -> str:
        return self.submission.name

    @classmethod
    def of(cls, record: Record) -> Self:
        submission, result = record.submission, record.result
        kinds = {check.failure.kind for check in result.checks if check.failure}
        notes = [result.error or "", *(cause.title for cause in result.unexplained[:1])]
        notes += (each for each in result.warnings if "ill-conditioned" not in each)
        return cls(
            submission,
            result.status,
            result.score,
            result.max_score,
            result.language,
            tuple(cause.id for cause in result.mistakes),
            tuple(dict.fromkeys(cause.id for cause in result.unexplained)),
            {
                check.id: check.outcome is Outcome.PASSED
                for check in result.checks
                if not result.error
            },
            result.error or "",
            result.missing or "",
            "; ".join(map(tidy, filter(None, [*notes, *map(printable_name, submission.notes)]))),
            feedback_text(result),
            result.score == 0 and kinds <= _UNSTARTED,
            result.suite,
            *record[2:],
            {each.id: each for each in result.questions if result.score is not None},
            {
                c.question: cause.title
                for cause in result.causes[::-1]
                for c in result.checks
                if c.id in cause.checks
            },
            result.doubts,
        )


class Choice(NamedTuple):
    """What the instructor has said about how to grade one submission."""

    file: str = ""
    renames: tuple[tuple[str, str], ...] = ()

    @property
    def renamed(self) -> str:
        return " ".join(map("=".join, self.renames))


class Marker(NamedTuple):
    """Grades the submissions whose earlier result no longer holds."""

    config: Config
    containment: Containment
    graders: Graders
    folder: OutputFolder
    earlier: Mapping[str, Row]
    choices: Mapping[str, Choice]  # By the submission's name.

    def mark(self, submissions: Sequence[Submission]) -> Generator[Row, None, None]:
        """The rows, as they are finished."""
        sources, stopping = {each.source for each in submissions}, threading.Event()
        backend = self.containment.backend
        libraries = fingerprint(self.config.requires, backend)
        setting = f"{code_digest()} {self.config.digest} {backend} {libraries}"

        def mark_one(submission: Submission) -> Row:
            found = self._marked(submission, setting, sources)
            if isinstance(found, Row):
                return found
            if not stopping.is_set():
                self.folder.store(found)
            return Row.of(found)._replace(is_fresh=True)

        pool = ThreadPoolExecutor(self.graders.at_once)
        try:
            for finished in as_completed([pool.submit(mark_one, each) for each in submissions]):
                yield finished.result()
        finally:
            stopping.set()
            pool.shutdown(wait=False, cancel_futures=True)

    def _marked(self, submission: Submission, setting: str, sources: set[str]) -> Row | Record:
        """Gives the earlier row if it still holds, and else a new record."""
        earlier, choice = (
            self.earlier.get(submission.name),
            self.choices.get(submission.name, Choice()),
        )
        config = replace(self.config, renames=choice.renames) if choice.renames else self.config
        blank = blank_result(self.config, self.containment)
        record = Record(submission, blank, file=choice.file, renames=choice.renamed)
        try:
            hand_in = submission.read(choice.file or config.program or "")
            digests = sorted(
                (n, hashlib.sha256(data).digest()) for n, data in hand_in.files.items()
            )
            contents = _digest((digests, sorted(hand_in.left_out)))
            record = record._replace(
                contents=contents, fingerprint=_digest((setting, contents, choice))
            )
            if earlier and _is_later(earlier, submission, contents, sources):
                return earlier._replace(is_carried=True)
            if earlier and earlier.fingerprint == record.fingerprint and not earlier.error:
                return self._unchanged(earlier, record)
            job = Job(hand_in, choice.file, config, self.containment)
            result, traits, secret = self.graders.grade(job)
        except Abandoned:
            raise
        except Exception as error:
            result, traits, secret = without_verdict(error, blank), Traits(), ()
        replaces = earlier.replaces if earlier else ()
        if earlier and earlier.submission.source != submission.source:
            replaces += (earlier.contents,) * (earlier.contents != record.contents)
        # Records are for the staff, so they have the seed even where students do not see it.
        result = replace(result, seed=config.seed, suite=self.config.digest)
        return record._replace(
            result=result, traits=traits, replaces=replaces, secret_causes=secret
        )

    def _unchanged(self, earlier: Row, record: Record) -> Row:
        """Keeps the result, and notes if the same work has come from another download."""
        if replace(record.submission, entries={}) == earlier.submission:
            return earlier
        result = self.folder.result_of(earlier.name)
        moved = record._replace(
            result=result,
            traits=earlier.traits,
            replaces=earlier.replaces,
            secret_causes=earlier.secret_causes,
        )
        self.folder.store(moved)
        return Row.of(moved)


def _is_later(earlier: Row, submission: Submission, contents: str, sources: set[str]) -> bool:
    """Running the first download again must not undo a late batch."""
    if earlier.submission.source in sources or earlier.contents == contents:
        return False
    if submission.upload and earlier.submission.upload:
        return earlier.submission.upload > submission.upload
    return contents in earlier.replaces


def _digest(facts: object) -> str:
    return hashlib.sha256(ascii(facts).encode()).hexdigest()
