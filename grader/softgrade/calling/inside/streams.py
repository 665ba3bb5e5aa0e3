"""Decides what the random generators draw during a call, so that a regrade gives the same."""

from __future__ import annotations

import random
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from numbers import Integral
from random import Random  # The class itself, while a stand-in has its place in the module.
from typing import Any

from .authorship import students_namespaces
from .libraries import LIBRARIES

_SEEDERS = [
    *("random.seed", "random.Random"),
    *(name for library in LIBRARIES.values() for name in library.seeders),
]
_SEED_KEYWORDS = ("seed", "a", "x")  # What those call their first parameter.


class Stream:
    """A stream is the source of every seed that is used during some calls.

    With `mixes_seeds`, a seed that the code gives is mixed with `salt`. Then one seed draws the
    same throughout a call, as a backward pass may rely on, and draws anew once the salt changes.
    """

    def __init__(self, number: int, mixes_seeds: bool) -> None:
        self.mixes_seeds = mixes_seeds
        self.has_seen_a_seed = False
        self._bits = Random(number).getrandbits
        self.salt = self._bits(32)

    def renew_salt(self) -> None:
        """Makes each seed stand for another one from here on."""
        self.salt = self._bits(32)

    def seed_for(self, given: Any) -> Any:
        """Returns the seed to use in the place of the code's own, which may be None."""
        if given is None:
            return self._bits(32)
        if hasattr(given, "state") or hasattr(given, "normal"):  # It is a generator already.
            return given
        self.has_seen_a_seed = True
        text = repr(int(given) if isinstance(given, Integral) else given)
        return zlib.crc32(text.encode(), self.salt) if self.mixes_seeds else given

    def _seed_the_global_generators(self) -> None:
        """Seeds those that functions such as `np.random.rand` draw from."""
        random.setstate(Random(self._bits(32)).getstate())
        for library in LIBRARIES.values():
            library.seed(self._bits(32))

    @contextmanager
    def in_force(self, students: Iterable[Any]) -> Iterator[None]:
        """Puts every generator on this stream, under whatever name `students` have imported it."""
        with ExitStack() as stack:
            stack.callback(random.setstate, random.getstate())
            for library in LIBRARIES.values():
                stack.enter_context(library.keeping_state())
            self._seed_the_global_generators()
            homes = (name.rpartition(".") for name in _SEEDERS)
            places = [(vars(sys.modules[m]), name) for m, _, name in homes if m in sys.modules]
            seeders = {id(names[name]): names[name] for names, name in places if name in names}
            stand_ins = {key: self._stand_in(seeder) for key, seeder in seeders.items()}
            places += ((names, name) for names in students_namespaces(students) for name in names)
            for names, name in places:
                if stand_in := stand_ins.get(id(names.get(name))):
                    stack.callback(names.__setitem__, name, names[name])
                    names[name] = stand_in
            yield

    def _stand_in(self, seeder: Any) -> Any:
        """Returns a function or a class that does the same, with its seed from this stream."""
        if not isinstance(seeder, type):
            return lambda *args, **kwargs: self._call(seeder, args, kwargs)

        def wrapped(name: str) -> Any:
            method = getattr(seeder, name)
            return lambda instance, *args, **kwargs: self._call(
                method.__get__(instance), args, kwargs
            )

        # torch's generator is made for a device, and is seeded afterwards.
        names = ["manual_seed"] if hasattr(seeder, "manual_seed") else ["__init__", "seed"]
        methods = {name: wrapped(name) for name in names if hasattr(seeder, name)}
        check = {"__instancecheck__": lambda _, instance: isinstance(instance, seeder)}
        return type("StandIn", (type(seeder),), check)(seeder.__name__, (seeder,), methods)

    def _call(self, seeder: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if kwargs.get("key") is not None:  # Philox takes this in the place of a seed.
            return seeder(*args, **{**kwargs, "key": self.seed_for(kwargs["key"])})
        given, *rest = (
            args or [kwargs.pop(key) for key in _SEED_KEYWORDS if key in kwargs] or [None]
        )
        return seeder(self.seed_for(given), *rest, **kwargs)
