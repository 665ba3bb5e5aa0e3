"""Grades one submission of a class in a process of its own, on this machine or on a cluster's."""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any, NamedTuple, Protocol, TypeVar

from softgrade.base.errors import GraderError, SubmissionError
from softgrade.base.kinds import HIDDEN
from softgrade.base.limits import Limits
from softgrade.base.result import Cause, Fix, Result
from softgrade.classes.running.traits import Traits, traits_of
from softgrade.classes.running.work import Work, work_of
from softgrade.grading.choosing import choose
from softgrade.grading.config import Config
from softgrade.grading.environment import require_met
from softgrade.grading.memory import Memory
from softgrade.grading.pipeline import grade_for_the_staff
from softgrade.part import WrongAnswers
from softgrade.running.choice import choose_backend
from softgrade.running.machine import capacity, cores
from softgrade.running.worker import Worker
from softgrade.running.workspace import Containment
from softgrade.submission.files import HandIn
from softgrade.submission.source import Source

Product = TypeVar("Product", covariant=True)


class JobReport(NamedTuple):
    """This is what a job finds out about a submission."""

    result: Result  # As the student may see it. The rest is for the staff alone.
    traits: Traits = Traits()
    secret_causes: tuple[Cause, ...] = ()  # The failed secret cases.
    wrong_answers: Mapping[str, WrongAnswers] = {}  # By question.
    fixes: tuple[Fix, ...] = ()
    settled: Mapping[str, str] = {}
    work: Work | None = None


class Task(Protocol[Product]):
    """A task is something that runs a student's code, and can be sent to another process or
    machine.
    """

    @property
    def config(self) -> Config:
        """Returns the config that the task grades by."""

    @property
    def containment(self) -> Containment:
        """Returns the sandbox that the task asks for."""

    def run(self) -> Product:
        """Does the work, in whichever process the task was sent to."""


class Abandoned(GraderError):
    """No submission can be graded any more. That is no one submission's result."""


class Job(NamedTuple):
    """A job is one submission to grade, with all that it takes to do so on another machine."""

    hand_in: HandIn
    file: str  # The one that the instructor chose, if any.
    config: Config
    containment: Containment
    memory: Memory | None = None  # Of its last grading.

    def source(self) -> Source:
        """Returns the files that are graded."""
        require_met(self.config.requires, self.containment.backend)
        return self._chosen() if self.file else choose(self.hand_in, self.config)

    def run(self) -> JobReport:
        """Grades the submission, and prepares what the staff's pages show of it."""
        source: Source | None = None

        def find() -> Source:
            nonlocal source
            return (source := self.source())

        # A late batch has the same seed, so a secret case must not go from student to student.
        hiding = replace(self.config, show_seeded_cases=bool(self.config.show_seeded_cases))
        grading = grade_for_the_staff(find, hiding, self.containment, memory=self.memory)
        result, fixes, wrong_answers, settled = grading
        secret: tuple[Cause, ...] = ()
        if hidden := {
            id for cause in result.causes if cause.id == HIDDEN.kind for id in cause.checks
        }:
            showing = replace(self.config, show_seeded_cases=True)
            shown = grade_for_the_staff(find, showing, self.containment)
            secret = tuple(c for c in shown.result.causes if hidden.intersection(c.checks))
            fixes += tuple(fix for fix in shown.fixes if fix not in fixes)
        traits, work = Traits(), None
        with suppress(SubmissionError):  # Its code cannot be read.
            traits = traits_of(source, self.config.grades_functions) if source else traits
        with suppress(Exception):  # A page that cannot be made must not cost a student the grade.
            work = work_of(self.hand_in, source, result, self.config)
        return JobReport(result, traits, secret, wrong_answers, fixes, settled, work)

    def _chosen(self) -> Source:
        parts = PurePosixPath(self.file.replace("\\", "/")).parts
        for start in range(len(parts)):  # A path may begin with folders that are left out.
            with suppress(SubmissionError):
                source = choose(self.hand_in, replace(self.config, program="/".join(parts[start:])))
                if f"/{source.entry}".lower().endswith(
                    f"/{'/'.join(parts[start:])}".lower().removesuffix(".txt")
                ):
                    return source
        raise SubmissionError(f"adjustments.csv chooses {self.file}, which is no program here")


class Graders(NamedTuple):
    """This says where jobs are graded, and how many at a time."""

    run: Callable[[Task[Any]], Any]  # Returns what the task does.
    at_once: int
    backend: str


_workers: dict[int, Worker] = {}  # One for each thread that grades.
_busy: set[int] = set()  # The threads whose worker has a task.
_handing_out = threading.Lock()


def run_in_a_worker(task: Task[Product]) -> Product:
    """Runs the task in the process that serves this thread."""
    thread = threading.get_ident()
    try:
        with _handing_out:
            _busy.add(thread)
            if thread not in _workers or not _workers[thread].is_alive:
                _workers[thread] = Worker()
            worker = _workers[thread]
        return worker.call(task.run)
    finally:
        _busy.discard(thread)


def close_idle_workers() -> None:
    """Ends the processes that have no task. On a cluster, the others grade for someone else."""
    with _handing_out:
        idle = [_workers.pop(thread) for thread in _workers.keys() - _busy]
    for worker in idle:
        worker.close()


@contextmanager
def local(sandbox: str, jobs: int | None, limits: Limits) -> Iterator[Graders]:
    """Yields graders that are processes on this machine, and ends them afterwards."""
    try:
        yield Graders(
            run_in_a_worker, jobs or capacity().at_once(limits, cores()), choose_backend(sandbox)
        )
    finally:
        while _workers:
            _workers.popitem()[1].close()
