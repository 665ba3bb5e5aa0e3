"""Reads and writes the key: JSON with a checksum, and none of the solution's code."""

import ast
import codecs
import hashlib
import json
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

import msgspec

from softgrade.base.errors import GraderError
from softgrade.base.limits import MEGABYTE
from softgrade.base.migrations import KEY_VERSION, migrated_key
from softgrade.questions.comparing.inside.rule import has_right_values, is_right
from softgrade.questions.key.inside.inputs import flat_inputs
from softgrade.questions.key.inside.records import Case, NearMiss
from softgrade.questions.question import Question

MAX_PUBLIC_BYTES = 64 * MEGABYTE
# A seed gives each case a twin, which need not share its arrays with the first as the case does.
MAX_BYTES = 8 * MAX_PUBLIC_BYTES
Support = Sequence[tuple[str, bytes]]


@dataclass
class Entry:
    """An entry is one question's part of the key."""

    fits: str  # The digest of the question that it was made for.
    default_dtype: str  # torch's, while the answers were made.
    cases: list[Case]  # The fixed ones come first.
    near_misses: list[NearMiss]
    header: str = ""  # The signature and the docstring of what it asks for, for the task text.
    call: str = ""  # The digest passes over brackets, so the call itself is compared too.
    files: list[str] = field(default_factory=list)  # Where the solution has its functions.
    hidden_tests: int = 0  # How many there are. Only a secret key has their cases.

    def for_students(self, question: Question) -> "Entry":
        """Returns the entry without what is hidden, which may leave it no case."""
        if question.hidden:
            return replace(self, cases=[], near_misses=[])
        return replace(self, cases=[case for case in self.cases if not case.is_a_hidden_test])

    @property
    def has_one_answer(self) -> bool:
        """Returns whether its cases hold the values that every sound program gives."""
        return any(case.answers[0].is_the_only_one and not case.test for case in self.cases[:1])

    def is_for(self, question: Question, decimals: int) -> bool:
        """Returns whether the entry was made for the question as it is now."""
        then, now = (ast.dump(ast.parse(call)) for call in (self.call, question.call))
        return self.fits == question.digest(decimals) and (then == now or not self.call)

    @property
    def versions(self) -> int:
        """Returns how many sound ways to answer the question are known."""
        return len(self.cases[0].answers) if self.cases else 1


@dataclass
class Key:
    """A key is the cases of every question, with their answers."""

    checksum: str
    seed: int
    support: dict[str, str] | None  # The digest of each support file, if that is known.
    questions: dict[str, Entry]
    digests: dict[str, str] = field(default_factory=dict)  # Of each one's line in the file.

    def require_fit(self, questions: Sequence[Question], decimals: int, support: Support) -> None:
        """Raises a `GraderError` unless the key was made for these questions and support files."""
        if self.support is not None:
            for name, _ in sorted(self.support.items() ^ _digests(support).items()):
                raise GraderError(f"the support file {name} has changed since it was made")
        for question in questions:
            entry = self.questions.get(question.id)
            if not entry or not entry.is_for(question, decimals):
                how = "was made for another form of" if entry else "does not have"
                raise GraderError(f"it {how} the question {question.id}")

    def disagreements_with(self, other: "Key") -> list[str]:
        """Returns the questions that both keys have, with other answers to the same inputs."""
        both = [(id, entry, other.questions.get(id)) for id, entry in self.questions.items()]
        return [id for id, ours, theirs in both if theirs and _disagree(ours, theirs)]

    def twins_of(self, question: str) -> list[str]:
        """Returns the other questions whose first case has the same answer."""
        answers = {
            id: list(entry.cases[0].answers[0].leaves.values())
            for id, entry in self.questions.items()
            if id == question or entry.has_one_answer
        }
        standards = self.questions[question].cases[0].answers[0].standards
        return [
            id
            for id, arrays in answers.items()
            if id != question
            and len(arrays) == len(standards)
            and all(map(has_right_values, arrays, answers[question], standards))
        ]


def _disagree(ours: Entry, theirs: Entry) -> bool:
    if ours.fits != theirs.fits or ours.default_dtype != theirs.default_dtype:
        return False
    if not (ours.has_one_answer and theirs.has_one_answer):
        return False
    mine, other = (
        {_json(case.inputs): case for case in entry.cases if case.check and not case.is_seeded}
        for entry in (ours, theirs)
    )
    # A slip may have kept a setting, such as a padding of 0, out of the cases altogether.
    if _settings_in(mine.values()) != _settings_in(other.values()):
        return True
    pairs = ((mine[inputs].answers[0], other[inputs].answers[0]) for inputs in mine.keys() & other)
    return not all(is_right(*triple) for one, two in pairs for triple in one.beside(two.value))


def _settings_in(cases: Collection[Case]) -> set[tuple[str, str]]:
    """Leaves out the cases of other sizes and draws, which a search for near misses may add."""
    sizes = next(iter(cases)).sizes
    inputs = (flat_inputs(case.inputs) for case in cases if case.sizes == sizes)
    return {(name, repr(v)) for flat in inputs for name, v in flat.items() if type(v) is not dict}


def _digests(support: Support) -> dict[str, str]:
    """Passes over what an editor changes on saving: a BOM, and the ends of lines."""
    lines = {name: content.removeprefix(codecs.BOM_UTF8).splitlines() for name, content in support}
    return {
        n: _checksum(b"\0".join(filter(None, map(bytes.rstrip, ls)))) for n, ls in lines.items()
    }


def write_key(seed: int, support: Support, entries: dict[str, Entry]) -> bytes:
    """Returns the file's content, which has a line for each question."""
    lines = [b"%b:%b" % (_json(id), _json(_abridged(entry))) for id, entry in entries.items()]
    parts = seed, _json(_digests(support)), b",\n".join(lines)
    body = b'"seed": %d, "support": %b, "questions": {\n%b\n}}\n' % parts
    if len(body) > (limit := MAX_BYTES if seed else MAX_PUBLIC_BYTES):
        largest = max(zip(map(len, lines), entries))[1]
        raise GraderError(
            f"the key would be over the limit of {limit // MEGABYTE} MB; "
            f"the question {largest} takes the most, so give it smaller inputs"
        )
    return f'{{"version": {KEY_VERSION}, "checksum": "{_checksum(body)}",\n'.encode() + body


@lru_cache(maxsize=2)  # A class has one key.
def read_key(content: bytes) -> Key:
    """Raises a `GraderError` whose message completes a sentence about the file."""
    version = re.search(rb'"version":\s*(\d{1,9})', content[:200])
    if version and int(version[1]) > KEY_VERSION:
        raise GraderError(f"it has version {int(version[1])}, from a later softgrade than this")
    head, _, body = content.partition(b"\n")
    if not version or _checksum(body).encode() not in head:
        raise GraderError("it is cut short, damaged or no key at all")
    try:
        key = msgspec.convert(migrated_key(json.loads(content.translate(None, b"\r\n"))), Key)
    except (ValueError, LookupError) as error:
        raise GraderError(f"it is damaged ({error})") from None
    lines = {line.partition(b":")[0]: line.rstrip(b",") for line in body.splitlines()}
    key.digests = {id: _checksum(lines.get(_json(id), body)) for id in key.questions}
    for entry in key.questions.values():
        for case in entry.cases:
            case.inputs = entry.cases[0].inputs | case.inputs
    return key


def _abridged(entry: Entry) -> Entry:
    """Leaves in each case only the inputs in which it differs from the first."""
    if not entry.cases:
        return entry
    first, *others = entry.cases
    usual = {name: _json(data) for name, data in first.inputs.items()}
    cases = (
        replace(case, inputs={n: v for n, v in case.inputs.items() if _json(v) != usual[n]})
        for case in others
    )
    return replace(entry, cases=[first, *cases])


def _json(record: object) -> bytes:
    """Python's own JSON is used, since it keeps a setting that is infinite."""
    return json.dumps(msgspec.to_builtins(record), separators=(",", ":")).encode()


def _checksum(body: bytes) -> str:
    """Passes over line ends, which Git changes on Windows."""
    return hashlib.sha256(body.translate(None, b"\r\n")).hexdigest()[:32]
