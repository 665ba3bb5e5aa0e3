"""Grades on a Dask cluster, and gives up on one that is gone."""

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
from softgrade.base.limits import BUILD_LIMITS
from softgrade.classes.running.graders import (
    Abandoned,
    Graders,
    Task,
    close_idle_workers,
    run_in_a_worker,
)
from softgrade.running.choice import choose_backend

_CONNECT_SECONDS = 15
_LOOK_SECONDS = 2


@contextmanager
def cluster(address: str, sandbox: str, jobs: int | None, patience: float) -> Iterator[Graders]:
    """Connects to a Dask scheduler, and yields its workers as graders."""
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
        remote = _Remote(client, address, patience)
        while not remote.is_whole():  # Or the next line would wait for a frozen worker for ever.
            time.sleep(_LOOK_SECONDS / 4)
        try:
            backends = client.run(_backend_of_worker, sandbox, code_digest()).values()
        except ImportError:
            raise GraderError("softgrade is not installed on every Dask worker") from None
        if len(set(backends)) > 1:
            raise GraderError(f"the workers' sandboxes differ; choose one of {set(backends)}")
        # Twice the threads, so that a worker never waits for its next job.
        at_once = jobs or 2 * sum(client.nthreads().values())
        yield Graders(remote.run, at_once, *set(backends))
        remote.tidy()
    finally:
        with suppress(Exception):
            client.close(timeout=_LOOK_SECONDS)


class _Remote:
    """Sends jobs to the cluster, and gives up when that is gone, frozen or gets nothing done."""

    def __init__(self, client: Any, address: str, patience: float) -> None:
        self._client, self._address, self._patience = client, address, patience
        self._looking = threading.Lock()
        self._gone_since: float | None = None
        self._trouble = ""
        self._last_look = self._last_result = time.monotonic()

    def run(self, job: Task[Any]) -> Any:
        digest, task = code_digest(), None
        # Judging and diagnosis each have `total_seconds`, and a build may be tried three ways.
        longest = 2 * job.config.limits.total_seconds + 3 * BUILD_LIMITS.wall_seconds
        while True:
            try:
                if self._client.status != "running":
                    raise CancelledError
                # In a lambda, Dask does not look inside the job for keys of its own.
                task = task or self._client.submit(lambda: _run(job, digest), pure=False)
                product = task.result(_LOOK_SECONDS)
                self._last_result = time.monotonic()
                return product
            except (CancelledError, OSError) as error:  # TimeoutError is one of the second.
                if task and task.status == "error":  # Then it was the task that raised it.
                    raise GraderError(
                        f"grading failed on a Dask worker: {task.exception()!r}"
                    ) from None
                if not isinstance(error, TimeoutError):  # The task went with the connection.
                    task = None
                    time.sleep(_LOOK_SECONDS / 4)
            if time.monotonic() > self._last_look + _LOOK_SECONDS / 2 or self._gone_since:
                self.is_whole()
            if time.monotonic() > self._last_result + longest + self._patience:
                raise self._abandoned(f"has finished nothing for {longest + self._patience:g} s")

    def is_whole(self) -> bool:
        """Returns whether the scheduler and every worker answer.

        Raises once patience is at an end.
        """
        with self._looking:
            if self._gone_since and time.monotonic() > self._gone_since + self._patience:
                raise self._abandoned(f"has been gone for {self._patience:g} s: {self._trouble}")
            self._trouble, self._last_look = self._lacking(), time.monotonic()
            if not self._trouble:
                self._gone_since = None
            elif not self._gone_since:
                self._gone_since = time.monotonic()
                waiting = f"Waiting up to {self._patience:g} s for the cluster at {self._address}"
                print(f"{waiting}: {self._trouble}", file=sys.stderr, flush=True)
            return not self._trouble

    def tidy(self) -> None:
        """Frees the memory that the graders hold. A frozen worker would never answer the call."""
        if not self._lacking():
            with suppress(Exception):  # The grades are in by now.
                self._client.run(close_idle_workers)

    def _abandoned(self, why: str) -> Abandoned:
        return Abandoned(
            f"the Dask cluster at {self._address} {why}. "
            "The finished results are kept, and the same command resumes"
        )

    def _lacking(self) -> str:
        client, trouble = self._client, "the Dask scheduler does not answer"
        with suppress(Exception):
            if client.status == "running":
                if not client.sync(client.scheduler.ncores, callback_timeout=_LOOK_SECONDS):
                    return "it has no Dask worker"
                trouble = "a Dask worker is frozen, and does not answer"
                ping = {"op": "ping"}
                client.sync(client.scheduler.broadcast, msg=ping, callback_timeout=_LOOK_SECONDS)
                return ""
        return trouble


def _backend_of_worker(sandbox: str, digest: str) -> str:
    if digest != code_digest():
        raise GraderError("a Dask worker has another version of softgrade")
    return choose_backend(sandbox)


def _run(job: Task[Any], digest: str) -> Any:
    _backend_of_worker(job.containment.backend, digest)  # It may have joined since the start.
    return run_in_a_worker(job)
