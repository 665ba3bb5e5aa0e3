"""Where a class's submissions are graded: on this machine's cores, or on a Dask cluster.

Both call `grade_job`, and a job carries all that it needs.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from softgrade.base.errors import GraderError
from softgrade.base.installation import code_digest
from softgrade.base.result import Result
from softgrade.grading.choosing import choose
from softgrade.grading.config import Config
from softgrade.grading.pipeline import grade
from softgrade.running.choice import choose_backend
from softgrade.running.machine import cores
from softgrade.running.worker import Worker
from softgrade.running.workspace import Containment
from softgrade.submission.files import HandIn

_CONNECT_SECONDS = 15


class Job(NamedTuple):
    hand_in: HandIn
    entry: str | None  # The file that the instructor chose.
    config: Config
    containment: Containment

    def grade(self) -> Result:
        hand_in, entry, config, containment = self
        return grade(lambda: choose(hand_in, config, entry), config, containment)


class Graders(NamedTuple):
    grade: Callable[[Job], Result]
    at_once: int
    backend: str


_workers: dict[int, Worker] = {}  # One for each thread that grades.


def grade_job(job: Job) -> Result:
    thread = threading.get_ident()
    if thread not in _workers or not _workers[thread].is_alive:
        _workers[thread] = Worker()
    return _workers[thread].call(job.grade)


@contextmanager
def local(sandbox: str, jobs: int | None) -> Iterator[Graders]:
    try:
        yield Graders(grade_job, jobs or cores(), choose_backend(sandbox))
    finally:
        while _workers:
            _workers.popitem()[1].close()


@contextmanager
def cluster(address: str, sandbox: str, jobs: int | None) -> Iterator[Graders]:
    try:
        from distributed import Client
    except ImportError:
        raise GraderError(
            "--scheduler needs Dask: install softgrade with its extra [dask]"
        ) from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise GraderError(f"no Dask cluster with workers answers at {address}: {error}") from None
    with client:
        try:
            backends = client.run(_backend_of_worker, sandbox, code_digest()).values()
        except ImportError:
            raise GraderError("softgrade is not installed on every Dask worker") from None
        if len(set(backends)) > 1:
            raise GraderError(f"the workers' sandboxes differ; choose one of {set(backends)}")

        def grade_remotely(job: Job) -> Result:
            # In a lambda, Dask does not look inside the job for keys of its own.
            task = client.submit(lambda: _grade_on_worker(job, digest), pure=False)
            result: Result = task.result()
            return result

        digest = code_digest()
        # Twice the threads, so that a worker never waits for its next job.
        yield Graders(grade_remotely, jobs or 2 * sum(client.nthreads().values()), *set(backends))


def _backend_of_worker(sandbox: str, digest: str) -> str:
    if digest != code_digest():
        raise GraderError("a Dask worker has another version of softgrade")
    return choose_backend(sandbox)


def _grade_on_worker(job: Job, digest: str) -> Result:
    _backend_of_worker(job.containment.backend, digest)  # It may have joined since the start.
    return grade_job(job)
