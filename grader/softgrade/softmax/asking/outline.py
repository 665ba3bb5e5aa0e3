"""What the runner can tell of a hand-in's definitions without running them."""

import json
import re
from contextlib import suppress
from difflib import get_close_matches
from typing import NamedTuple

from softgrade.base.text import printable_name
from softgrade.calling.notebooks import Notebook
from softgrade.running.program import Runner
from softgrade.softmax.asking.functions import as_input


class Definition(NamedTuple):
    name: str
    parameters: list[str]  # Those that have no default.
    optional: list[str] = []  # noqa: RUF012
    owner: str = ""  # A method's class.
    libraries: list[str] = []  # noqa: RUF012
    expects_batches: bool = False
    keeps: list[str] = []  # noqa: RUF012 - the attributes that it sets, if it returns nothing.


class Outline(NamedTuple):
    definitions: list[Definition]
    names: list[str]
    notes: list[str]


def outline(runner: Runner) -> Outline:
    (text,) = runner.run_all([as_input([{}])], lambda _, run: run.stdout)
    with suppress(ValueError):  # Then no call will be answered either, and that says why.
        found = json.loads(text)
        notes = [
            f"the name {name} is used again for something else in {file}, line {line}; the "
            "function was graded, but after that line it can no longer be called"
            for name, file, line in found["reused"]
        ]
        definitions = [Definition(**each) for each in found["definitions"]]
        return Outline(definitions, found["names"], list(map(printable_name, notes)))
    return Outline([], [], [])


def hint(name: str, defined: list[str], notebook: Notebook) -> str:
    """Completes "there is no `name`"."""
    definition = re.compile(rf"\b(def|class)\s+{re.escape(name)}\b")
    for cell in notebook.prose:
        if definition.search(cell.text):
            return f" in any code cell; it is in cell {cell.number}, which is Markdown or raw"
    if any(definition.search(cell.text) for cell in notebook.code):
        return " at the top level; it is indented, in a string or commented out"
    lowered = {each.lower(): each for each in defined}
    nearest = get_close_matches(name.lower(), lowered, 1, 0.5)
    return f"; the nearest name is {lowered[nearest[0]]}" if nearest else ""
