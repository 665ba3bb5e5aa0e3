"""Grading on a Dask cluster, and giving up on one that is gone."""

import logging
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from typing import Any

from softgrade.base.errors import GraderError
from softgrade.base.installation import code_digest
from softgrade.classes.graders import Abandoned, Graded, Graders, Job, grade_job
from softgrade.running.choice import choose_backend

_CONNECT_SECONDS = 15
_LOOK_SECONDS = 2


@contextmanager
def cluster(address: str, sandbox: str, jobs: int | None, patience: float) -> Iterator[Graders]:
    try:
        from distributed import Client
    except ImportError:
        raise GraderError(
            "--scheduler needs Dask: install softgrade with its extra [dask]"
        ) from None
    logging.disable(logging.ERROR)  # Dask logs a traceback for each try. What matters is said here.
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise GraderError(f"no Dask cluster with workers answers at {address}: {error}") from None
    try:
        try:
            backends = client.run(_backend_of_worker, sandbox, code_digest()).values()
        except ImportError:
            raise GraderError("softgrade is not installed on every Dask worker") from None
        if len(set(backends)) > 1:
            raise GraderError(f"the workers' sandboxes differ; choose one of {set(backends)}")
        # Twice the threads, so that a worker never waits for its next job.
        at_once = jobs or 2 * sum(client.nthreads().values())
        yield Graders(_Remote(client, address, patience).grade, at_once, *set(backends))
    finally:
        with suppress(Exception):
            client.close(timeout=_LOOK_SECONDS)


class _Remote:
    def __init__(self, client: Any, address: str, patience: float) -> None:
        self._client, self._address, self._patience = client, address, patience
        self._looking = threading.Lock()
        self._gone_since: float | None = None

    def grade(self, job: Job) -> Graded:
        digest, task = code_digest(), None
        while True:
            try:
                if self._client.status != "running":
                    raise CancelledError
                # In a lambda, Dask does not look inside the job for keys of its own.
                task = task or self._client.submit(lambda: _grade(job, digest), pure=False)
                graded: Graded = task.result(_LOOK_SECONDS)
                return graded
            except TimeoutError:
                pass
            except (CancelledError, OSError):  # The connection was lost, and the task with it.
                task = None
                time.sleep(_LOOK_SECONDS / 4)
            self._require_a_cluster()

    def _require_a_cluster(self) -> None:
        with self._looking:
            if self._gone_since and time.monotonic() > self._gone_since + self._patience:
                raise Abandoned(
                    f"the Dask cluster at {self._address} has been gone for {self._patience:g} s. "
                    "The finished results are kept, and the same command resumes"
                )
            if not (lacking := self._lacking()):
                self._gone_since = None
            elif not self._gone_since:
                self._gone_since = time.monotonic()
                print(
                    f"Waiting up to {self._patience:g} s for {lacking} at {self._address}",
                    file=sys.stderr,
                    flush=True,
                )

    def _lacking(self) -> str:
        with suppress(Exception):
            if self._client.status == "running":
                threads = self._client.sync(
                    self._client.scheduler.ncores, callback_timeout=_LOOK_SECONDS
                )
                return "" if threads else "a Dask worker"
        return "the Dask scheduler"


def _backend_of_worker(sandbox: str, digest: str) -> str:
    if digest != code_digest():
        raise GraderError("a Dask worker has another version of softgrade")
    return choose_backend(sandbox)


def _grade(job: Job, digest: str) -> Graded:
    _backend_of_worker(job.containment.backend, digest)  # It may have joined since the start.
    return grade_job(job)
