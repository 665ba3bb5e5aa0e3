"""What softgrade knows of each array library. Nothing else branches on a library's name."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from importlib import import_module
from typing import Any, Callable, ContextManager, NamedTuple


class Library(NamedTuple):
    """An array library. Making the record imports nothing."""

    alias: str  # Its name in a call.
    import_line: str
    constructor: str  # The function that makes an array of nested lists.
    usual_float: str  # The dtype that the constructor gives to floats.
    from_numpy: Callable[[Any], Any]
    seed: Callable[[int], None]
    defaults: Callable[[str], ContextManager[Any]]  # Sets up a call whose floats have this dtype.


def _seed_numpy(seed: int) -> None:
    import_module("numpy").random.seed(seed)


def _seed_torch(seed: int) -> None:
    if "torch" in sys.modules:
        sys.modules["torch"].manual_seed(seed)


@contextmanager
def _torch_defaults(dtype: str) -> Iterator[None]:
    """Sets the default dtype and turns autograd on, whatever the hand-in's top level has set."""
    torch = import_module("torch")
    before = torch.get_default_dtype()
    torch.set_default_dtype(getattr(torch, dtype))
    try:
        with torch.inference_mode(False), torch.enable_grad():
            yield
    finally:
        torch.set_default_dtype(before)


LIBRARIES = {
    "numpy": Library(
        alias="np",
        import_line="import numpy as np",
        constructor="array",
        usual_float="float64",
        from_numpy=lambda array: array,
        seed=_seed_numpy,
        defaults=nullcontext,
    ),
    "torch": Library(
        alias="torch",
        import_line="import torch",
        constructor="tensor",
        usual_float="float32",
        from_numpy=lambda array: import_module("torch").from_numpy(array).clone(),
        seed=_seed_torch,
        defaults=_torch_defaults,
    ),
}
