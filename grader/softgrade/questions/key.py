"""The key: each question's cases and answers, and how near misses of the solution behave.

It is JSON, and holds no source of the solution's and none of its names.
"""

import hashlib
import json
import re
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from softgrade.base.errors import GraderError
from softgrade.base.limits import MEGABYTE
from softgrade.calling.inside.values import Value, read_value
from softgrade.questions.inside.rule import Leaf, leaves
from softgrade.questions.question import Question

VERSION = 1
MAX_BYTES = 64 * MEGABYTE


class Case:
    """One set of inputs, with the solution's answer to it."""

    def __init__(self, stored: dict[str, Any], first: dict[str, Any]) -> None:
        self.check: str = stored["check"]  # basic, shapes or extreme; empty if it earns nothing.
        self.is_seeded: bool = stored["is_seeded"]
        self.sizes: dict[str, int] = stored["sizes"]
        self.extreme: list[str] | None = stored["extreme"]  # An input or *, and what is done to it.
        self.inputs: dict[str, Any] = first["inputs"] | stored["inputs"]
        self.changed: list[str] = stored["changed"]  # The inputs that the solution changes.
        self.tolerances: list[float] = stored["tolerances"]
        self._answer = stored["answer"]

    @cached_property
    def answer(self) -> Value:
        return read_value(self._answer)

    @cached_property
    def wanted(self) -> dict[str, Leaf]:
        return leaves(self.answer)


class NearMiss(NamedTuple):
    """How the solution answers after one small edit."""

    kind: str
    about: str  # The input that the change concerns, if it is one.
    is_whole: bool  # It concerns that input itself, and not a term that has it.
    behaviour: list[tuple[int, Any]]  # By case. There is none if no case notices it.


class Entry(NamedTuple):
    """One question's part of the key."""

    fits: str  # The digest of the question that it was made for.
    cases: list[Case]
    near_misses: list[NearMiss]


class Key(NamedTuple):
    seed: int
    checksum: str
    entries: dict[str, Entry]

    def require_fit(self, questions: Sequence[Question], decimals: int) -> None:
        for question in questions:
            entry = self.entries.get(question.id)
            if not entry or entry.fits != question.digest(decimals):
                how = "was made for another form of" if entry else "does not have"
                raise GraderError(f"it {how} the question {question.id}")


def write_key(seed: int, entries: dict[str, Any]) -> bytes:
    """A case stores only the inputs in which it differs from the first."""
    lines = []
    for id, entry in entries.items():
        first, *others = entry["cases"]
        others = [
            case | {"inputs": {k: v for k, v in case["inputs"].items() if v != first["inputs"][k]}}
            for case in others
        ]
        stored = entry | {"cases": [first, *others]}
        lines.append(f"{json.dumps(id)}:{json.dumps(stored, separators=(',', ':'))}")
    body = (f'"seed": {seed}, "questions": {{\n' + ",\n".join(lines) + "\n}}\n").encode()
    if len(body) > MAX_BYTES:
        raise GraderError(f"the key would be over the limit of {MAX_BYTES // MEGABYTE} MB")
    return f'{{"version": {VERSION}, "checksum": "{_checksum(body)}",\n'.encode() + body


@lru_cache(maxsize=2)  # A class has one key.
def read_key(content: bytes) -> Key:
    """Raises a `GraderError` whose message completes a sentence about the file."""
    version = re.search(rb'"version":\s*(\d{1,9})', content[:200])
    if version and int(version[1]) > VERSION:
        raise GraderError(f"it has version {int(version[1])}, from a later softgrade than this")
    head, _, body = content.partition(b"\n")
    if not version or (checksum := _checksum(body)).encode() not in head:
        raise GraderError("it is cut short, damaged or no key at all")
    stored = json.loads(content)
    entries = {
        id: Entry(
            own["fits"],
            [Case(case, own["cases"][0]) for case in own["cases"]],
            [NearMiss(**each) for each in own["near_misses"]],
        )
        for id, own in stored["questions"].items()
    }
    return Key(stored["seed"], checksum, entries)


def _checksum(body: bytes) -> str:
    """Passes over line ends, which Git changes on Windows."""
    return hashlib.sha256(body.translate(None, b"\r\n")).hexdigest()[:32]
