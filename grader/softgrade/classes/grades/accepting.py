"""Makes a student's version of a function right for everyone, as the column `accept` asks."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import msgspec

from softgrade.authoring.solution import key_with_version
from softgrade.base.errors import GraderError
from softgrade.base.storage import write_atomically
from softgrade.base.text import printable, printable_name
from softgrade.classes.grades.adjustments import Adjustment, Adjustments
from softgrade.classes.intake.people import Person
from softgrade.classes.running.folder import ADJUSTMENTS, OutputFolder
from softgrade.classes.running.graders import Graders, Job
from softgrade.classes.running.regrading import digest_of_contents
from softgrade.classes.running.rows import Row
from softgrade.grading.config import Config
from softgrade.running.workspace import Containment
from softgrade.submission.files import HandIn

_ACCEPTED = "accepted"  # The folder that keeps each hand-in as it was when it was accepted.


class _Acceptance(NamedTuple):
    """An acceptance is the task of adding one student's answers to the key.

    It runs wherever grading does.
    """

    job: Job
    name: str
    question: str

    @property
    def config(self) -> Config:
        return self.job.config

    @property
    def containment(self) -> Containment:
        return self.job.containment

    def run(self) -> bytes | str:
        """Returns the new key, or why there can be none."""
        try:
            source, name = self.job.source(), f"the code of {self.name}"
            return key_with_version(source, name, self.question, self.config, self.containment)
        except GraderError as error:
            return str(error)


class Acceptor(NamedTuple):
    """Applies the column `accept`. A later upload does not change what was accepted."""

    folder: OutputFolder
    graders: Graders
    containment: Containment
    earlier: Mapping[str, Row]

    def applied_to(self, config: Config, adjustments: Adjustments) -> Config:
        """Returns the config with a key that has each accepted version."""
        copies = {}
        for person, adjustment, question in accepted(adjustments):
            name = printable_name(person.name)
            path = self.folder.path / _ACCEPTED / f"{self.folder.stem_of(person.name)}.{question}"
            try:
                hand_in = (
                    _kept(path.read_bytes()) if path.exists() else self._seen(person, adjustment)
                )
                renamed = replace(config, renames=adjustment.rename)
                job = Job(hand_in, adjustment.file, renamed, self.containment)
                if isinstance(key := self.graders.run(_Acceptance(job, name, question)), str):
                    raise GraderError(printable(key))
            except GraderError as error:
                message = f"{ADJUSTMENTS} accepts {question} of {name}, but {error}"
                raise GraderError(message) from None
            config, copies[path] = replace(config, key=key), hand_in
        for path in {*self.folder.path.glob(f"{_ACCEPTED}/*")} - copies.keys():
            path.unlink()
        for path in (path for path in copies if not path.exists()):
            write_atomically(path, msgspec.msgpack.encode(copies[path]))
        return config

    def _seen(self, person: Person, adjustment: Adjustment) -> HandIn:
        """Returns the hand-in that the instructor has been shown."""
        assert person.submission
        if not person.submission.entries:
            raise GraderError("that work is not in this run; give its SOURCE again")
        hand_in, earlier = person.submission.read(adjustment.file), self.earlier.get(person.name)
        if earlier and earlier.contents != digest_of_contents(hand_in):
            raise GraderError("there is a new upload. Run without that line, and look at it first")
        return hand_in


def accepted(adjustments: Adjustments) -> Iterator[tuple[Person, Adjustment, str]]:
    """Yields each accepted question with whose it is, whatever the order of the file's rows."""
    for person, adjustment in sorted(adjustments.by_person.items(), key=lambda pair: pair[0].name):
        yield from ((person, adjustment, question) for question in adjustment.accept)


def _kept(content: bytes) -> HandIn:
    try:
        return msgspec.msgpack.decode(content, type=HandIn)
    except ValueError:
        raise GraderError(f"its copy in {_ACCEPTED}/ is damaged; delete that") from None
