"""The code that students start from, and the table that calls it."""

from collections.abc import Sequence

from softgrade.base.languages import Language, language_of
from softgrade.course.rendering import render, templates
from softgrade.grading.config_file import functions_table
from softgrade.softmax.asking.table import Table
from softgrade_reference.protocol import queries_with

FUNCTIONS_FILE = "softmax.py"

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
    """Its name and its text."""
    names = (name.removesuffix(".jinja") for name in templates().list_templates())
    name = next(n for n in names if n.lower().startswith("main.") and language_of(n) is language)
    return name, render(name, extras=extras, decimals=decimals)


def function_starter(array: str, extras: Sequence[str]) -> str:
    return render(FUNCTIONS_FILE, array=array, extras=extras)


def starter_table(array: str, extras: Sequence[str]) -> Table:
    calls = {query.lower(): _CALLS[query.lower()] for query in queries_with(extras)}
    form = {"list": {"layout": "vector"}, "torch": {"dtype": "float32"}}.get(array, {})
    return functions_table(calls | {"array": array} | form)
