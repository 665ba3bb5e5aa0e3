"""The example homework, as the tests and the benchmarks use it."""

import re
import tomllib
from pathlib import Path

import tomli_w

from tests.programs import CORPUS, edited

EXAMPLE = Path(__file__).parent.parent / "reference/examples/homework"
WITH_TORCH = (EXAMPLE / "solution.py").read_text()
SOLUTION = re.sub(
    r"(?m)^import torch\n|^def attention(.+\n)+|^    q, k, v = (.+\n)+", "", WITH_TORCH
)
STYLES = [(CORPUS / "homework" / name).read_text() for name in ("loops.py", "library.py")]
MISTAKES = tomllib.loads((CORPUS / "homework/faulty.toml").read_text())
_TABLES = tomllib.loads((EXAMPLE / "softgrade.toml").read_text())
NUMPY_QUESTIONS = [id for id in _TABLES["questions"] if id != "attention"]


def config(questions=NUMPY_QUESTIONS, softmax=False, **settings):
    """The text of the example's config, with only some of its parts."""
    graded = {*questions, *(_TABLES["functions"] if softmax else ())}
    tables = {
        "functions": _TABLES["functions"] if softmax else {},
        "points": {id: each for id, each in _TABLES["points"].items() if id in graded},
        "questions": {id: _TABLES["questions"][id] for id in questions},
    }
    return tomli_w.dumps({key: own for key, own in tables.items() if own} | settings)


def planted(*names):
    source = edited(SOLUTION, [text for name in names for text in MISTAKES[name]["edits"]])
    assert source, f"{names} no longer apply"
    return source


def waves():
    """Every mistake once, in groups that have at most one for each question."""
    found = []
    for name, own in MISTAKES.items():
        free = (w for w in found if all(MISTAKES[n]["question"] != own["question"] for n in w))
        if (wave := next(free, None)) is None:
            found.append(wave := [])
        wave.append(name)
    return found
