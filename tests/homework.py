"""The example homework, as the tests and the benchmarks use it."""

import re
import tomllib
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import tomli_w

from softgrade.calling.inside.loader import Step
from softgrade.questions.key.inside.cases import Cases
from softgrade.questions.key.inside.solution import Solution
from softgrade.questions.key.making import KeySettings
from softgrade.questions.key.stored import Entry, write_key
from tests.programs import CORPUS, edited

EXAMPLE = Path(__file__).parent.parent / "reference/examples/homework"
WITH_TORCH = (EXAMPLE / "solution.py").read_text()
SOLUTION = re.sub(
    r"(?m)^import torch\n|^def attention(.+\n)+|^    q, k, v = (.+\n)+", "", WITH_TORCH
)
STYLES = [(CORPUS / "homework" / name).read_text() for name in ("loops.py", "library.py")]
MISTAKES = tomllib.loads((CORPUS / "homework/faulty.toml").read_text())
_TABLES = tomllib.loads((EXAMPLE / "softgrade.toml").read_text())
# Those that have one right answer, and need no torch.
NUMPY_QUESTIONS = [
    id for id in _TABLES["questions"] if id not in ("attention", "dropout", "classifier")
]


def config(questions=NUMPY_QUESTIONS, softmax=False, **settings):
    """The text of the example's config, with only some of its parts."""
    graded = {*questions, *(_TABLES["functions"] if softmax else ())}
    tables = {
        "functions": _TABLES["functions"] if softmax else {},
        "points": {id: points for id, points in _TABLES["points"].items() if id in graded},
        "questions": {id: _TABLES["questions"][id] for id in questions},
    }
    return tomli_w.dumps({key: table for key, table in tables.items() if table} | settings)


def names_of(source):
    exec(compile(source, "work.py", "exec"), names := {"__name__": "work"})
    return names


def with_quick_key(settings, seed=0, source=SOLUTION):
    """Makes the key in this process and with no near misses, which is ten times as quick."""
    loader = SimpleNamespace(
        plan={"sources": {"work.py": source}},
        files={"work.py": [Step("work.py", 1, source, [], True, True, True, "", False)]},
        cause_of=lambda error, _: error,
    )
    names, entries = names_of(source), {}
    for question in settings.questions:
        orders = KeySettings(settings.decimals, seed, 60).orders_for(question)
        made = Cases(Solution(orders, names, loader))
        cases = [*(chosen.case for chosen in made.chosen), *made.seeded(made.chosen, seed)]
        cases += made.secret(seed)
        entries[question.id] = Entry(question.digest(settings.decimals), question.dtype, cases, [])
    return replace(settings, key=write_key(seed, settings.support, entries))


def planted(*names):
    source = edited(SOLUTION, [text for name in names for text in MISTAKES[name]["edits"]])
    assert source, f"{names} no longer apply"
    return source


def waves():
    """Every mistake once, in groups that have at most one for each question."""
    found = []
    for name, mistake in MISTAKES.items():
        free = (w for w in found if all(MISTAKES[n]["question"] != mistake["question"] for n in w))
        if (wave := next(free, None)) is None:
            found.append(wave := [])
        wave.append(name)
    return found
