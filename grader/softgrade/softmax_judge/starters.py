"""Writes the code that students start from, and the table that calls it."""

from collections.abc import Sequence

from softgrade.base.languages import Language, language_of
from softgrade.base.templates import render, templates
from softgrade.softmax_judge.asking.table import Table, functions_table
from softgrade_reference.protocol import queries_with

FUNCTIONS_FILE = "softmax.py"

_PACKAGE, _FOLDER = "softgrade_reference", "starters"
_CALLS = {
    "probs": "softmax(logits)",
    "loss": "loss(logits, labels)",
    "grad": "grad(logits, labels)",
    "logprobs": "log_softmax(logits)",
    "sigmoid": "sigmoid(logits)",
    "bce": "bce(logits, targets)",
    "bcegrad": "bce_grad(logits, targets)",
}


def program_starter(language: Language, extras: Sequence[str], decimals: int) -> tuple[str, str]:
    """Returns the name and the text of the starter program in a language."""
    names = (name.removesuffix(".jinja") for name in templates(_PACKAGE, _FOLDER).list_templates())
    name = next(n for n in names if n.lower().startswith("main.") and language_of(n) is language)
    return name, render(_PACKAGE, name, _FOLDER, extras=extras, decimals=decimals)


def function_starter(array: str, extras: Sequence[str]) -> str:
    """Returns the text of the starter file of functions."""
    return render(_PACKAGE, FUNCTIONS_FILE, _FOLDER, array=array, extras=extras)


def starter_table(array: str, extras: Sequence[str]) -> Table:
    """Returns the [functions] table that calls the starter's functions."""
    calls = {query.lower(): _CALLS[query.lower()] for query in queries_with(extras)}
    form = {"list": {"layout": "vector"}, "torch": {"dtype": "float32"}}.get(array, {})
    return functions_table(calls | {"array": array} | form)
