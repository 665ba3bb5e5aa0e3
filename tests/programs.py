"""The corpus of real programs, as the tests and the benchmarks use it."""

import tomllib
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from softgrade_reference.mistakes import batch, calling

CORPUS = Path(__file__).parent / "corpus"
SOUND = sorted((CORPUS / "sound").iterdir())
PLAIN = CORPUS / "sound" / "plain.py"
OF_FUNCTIONS = {mistake.id for mistake in (*batch.MISTAKES, *calling.MISTAKES)}
HOMEWORK = sorted((CORPUS / "faulty").glob("*/*"))


class Planted(NamedTuple):
    """A sound program with mistakes planted in it."""

    name: str
    file: str
    source: str
    mistakes: frozenset
    extras: tuple
    edits: tuple

    def write(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / self.file).write_text(self.source, encoding="utf-8")
        return folder / self.file


def edited(source, edits):
    """`source` after the replacements, or None if one of them has nothing to replace."""
    for old, new in zip(edits[::2], edits[1::2]):
        if old not in source:
            return None
        source = source.replace(old, new, 1)
    return source


def _singles():
    for path in sorted((CORPUS / "faulty").glob("*.toml")):
        tables = tomllib.loads(path.read_text(encoding="utf-8"))
        file, extras = tables.pop("program"), tuple(tables.pop("extras", ()))
        sound = (CORPUS / "sound" / file).read_text(encoding="utf-8")
        for mistake, entries in tables.items():
            for name, edits in entries.items():
                source = edited(sound, edits)
                assert source, f"{path.name}: {mistake}.{name} no longer applies"
                ids = frozenset({mistake} - {"outside"})
                yield Planted(f"{path.stem}.{mistake}.{name}", file, source, ids, extras, (*edits,))


PLANTED = {planted.name: planted for planted in _singles()}
SINGLES = [planted for planted in PLANTED.values() if planted.mistakes]
OUTSIDE = [planted for planted in PLANTED.values() if not planted.mistakes]


def pair(a, b):
    """Both mistakes in one program, or None if the order of planting them would matter."""
    source = edited(a.source, b.edits)
    if not source or source != edited(b.source, a.edits):
        return None
    name = f"{a.name}+{b.name.partition('.')[2]}"
    return a._replace(name=name, source=source, mistakes=a.mistakes | b.mistakes)


def pairs():
    """Every two different mistakes in the core queries, each pair with its two halves."""
    for a, b in combinations(SINGLES, 2):
        if a.file == b.file and a.mistakes != b.mistakes and not a.extras and (both := pair(a, b)):
            yield both, a, b


FUNCTIONS = CORPUS / "functions"
BATCHES = (FUNCTIONS / "batches.py").read_text()
TABLE = """[functions]
probs = "softmax(logits)"
loss = "loss(logits, labels)"
grad = "grad(logits, labels)"
"""
