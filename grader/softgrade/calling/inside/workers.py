"""Keeps code that asks for worker processes from failing where a sandbox has no shared memory."""

from __future__ import annotations

import re
from importlib import import_module
from typing import Any

REMARK = "The sandbox gives worker processes no way to talk to each other."
_PLUMBING = re.compile(r"multiprocessing/(synchronize|connection|heap|managers|shared_memory)\.py$")


def load_data_in_this_process() -> None:
    """Has every `DataLoader` do without workers. It yields the same batches."""
    loader = import_module("torch.utils.data").DataLoader
    iterate = loader.__iter__

    def iterate_here(self: Any) -> Any:
        vars(self).update(num_workers=0, persistent_workers=False, timeout=0)
        return iterate(self)

    loader.__iter__ = iterate_here


def is_refused_by_the_sandbox(error: BaseException, file: str) -> bool:
    """Returns whether an error, raised in `file`, is that of a lock or a socket for workers."""
    return isinstance(error, (OSError, EOFError)) and bool(_PLUMBING.search(file))
