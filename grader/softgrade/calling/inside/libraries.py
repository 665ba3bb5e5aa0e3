"""Holds what softgrade knows of each array library. Nothing else branches on a library's name."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from importlib import import_module
from typing import Any, Callable, ContextManager, NamedTuple


class Library(NamedTuple):
    """This record describes an array library. Making the record imports nothing."""

    alias: str  # Its name in a call.
    import_line: str
    constructor: str  # The function that makes an array of nested lists.
    usual_float: str  # The dtype that the constructor gives to floats.
    array_type: str
    from_numpy: Callable[[Any], Any]
    to_numpy: Callable[[Any], Any]
    seed: Callable[[int], None]
    keeping_state: Callable[[], ContextManager[Any]]  # Restores its global generator afterwards.
    seeders: tuple[str, ...]  # The functions and the classes that take a seed.
    defaults: Callable[[str], ContextManager[Any]]  # Sets up a call whose floats have this dtype.


def _seed_numpy(seed: int) -> None:
    import_module("numpy").random.seed(seed)


def _seed_torch(seed: int) -> None:
    if "torch" in sys.modules:
        sys.modules["torch"].default_generator.manual_seed(seed)


@contextmanager
def _keeping_numpys_state() -> Iterator[None]:
    random = import_module("numpy.random")
    state = random.get_state()
    try:
        yield
    finally:
        random.set_state(state)


def _keeping_torchs_state() -> ContextManager[Any]:
    torch = sys.modules.get("torch")
    return torch.random.fork_rng(devices=[]) if torch else nullcontext()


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
        array_type="ndarray",
        from_numpy=lambda array: array,
        to_numpy=lambda array: import_module("numpy").asarray(array),
        seed=_seed_numpy,
        keeping_state=_keeping_numpys_state,
        seeders=tuple(
            f"numpy.random.{name}"
            for names in ("seed default_rng RandomState", "PCG64 PCG64DXSM MT19937 Philox SFC64")
            for name in names.split()
        ),
        defaults=nullcontext,
    ),
    "torch": Library(
        alias="torch",
        import_line="import torch",
        constructor="tensor",
        usual_float="float32",
        array_type="Tensor",
        from_numpy=lambda array: import_module("torch").from_numpy(array).clone(),
        to_numpy=lambda tensor: tensor.detach().cpu().numpy(),
        seed=_seed_torch,
        keeping_state=_keeping_torchs_state,
        seeders=("torch.manual_seed", "torch.random.manual_seed", "torch.Generator"),
        defaults=_torch_defaults,
    ),
}


def library_of(value: Any) -> str:
    """Returns the library whose array the value is, or nothing."""
    for name, library in LIBRARIES.items():
        if isinstance(value, getattr(sys.modules.get(name), library.array_type, ())):
            return name
    return ""
