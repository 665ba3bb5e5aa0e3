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


PLANTED = {each.name: each for each in _singles()}
SINGLES = [each for each in PLANTED.values() if each.mistakes]
OUTSIDE = [each for each in PLANTED.values() if not each.mistakes]


def pairs():
    """Every two different mistakes that can be planted in one program, in either order."""
    for a, b in combinations(SINGLES, 2):
        if a.file == b.file and a.mistakes != b.mistakes:
            source = edited(a.source, b.edits)
            if source and source == edited(b.source, a.edits):
                name = f"{a.name}+{b.name.partition('.')[2]}"
                yield a._replace(name=name, source=source, mistakes=a.mistakes | b.mistakes), a, b


# Where the first is planted, the second cannot be seen on any input, or is no longer there.
_SHIFTS = "no-shift wrong-shift max-initial-value"
_MASKS = {
    "no-shift": "wrong-shift max-initial-value misplaced-shift stale-max",
    "no-shift.loss-only": "log-of-probability rounded-probability epsilon-guard",
    "wrong-shift": "max-initial-value stale-max",
    "wrong-shift.minimum": "log-of-probability epsilon-guard.least grad-jacobian.chain",
    "wrong-shift.large-constant": "log-of-probability grad-jacobian.chain",
    "clipped-logits.both": f"{_SHIFTS} stale-max log-of-probability epsilon-guard.least "
    "grad-jacobian.chain",
    "double-softmax": "log-of-probability epsilon-guard truncated-output.general",
    "single-precision": "max-initial-value.float-max",
    "truncated-output.general": "epsilon-guard rounded-probability",
    "grad-missing-label": "mutates-state.cached",
    "unimplemented.grad": "grad- averaged.grad",
    "unimplemented.pass": "log- rounded-probability epsilon-guard no-shift.loss-only "
    "double-softmax stale-result.label",
    "divided-by-max": "no-shift log-of-probability rounded-probability epsilon-guard",
    "unimplemented.loss": "log- rounded-probability epsilon-guard",
}


def _masks(a, b):
    first, second = (each.name.partition(".")[2] for each in (a, b))
    return any(first.startswith(k) and second.startswith((*v.split(),)) for k, v in _MASKS.items())


def unmasked_pairs():
    core = ((both, a, b) for both, a, b in pairs() if not both.extras)
    return [both for both, a, b in core if not (_masks(a, b) or _masks(b, a))]


FUNCTIONS = CORPUS / "functions"
BATCHES = (FUNCTIONS / "batches.py").read_text()
TABLE = """[functions]
probs = "softmax(logits)"
loss = "loss(logits, labels)"
grad = "grad(logits, labels)"
"""
