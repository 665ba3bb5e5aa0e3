"""A whole program: each query's mistakes, run over a script."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from softgrade_reference.mistakes.prediction import Prediction
from softgrade_reference.mistakes.variant import Variant, combine
from softgrade_reference.protocol import (
    GRAD,
    LOGITS,
    NEEDS,
    Command,
    Question,
    Script,
    format_answer,
    questions,
    spell,
)

Model = Mapping[Command, tuple[Variant, ...]]  # A query that is absent is answered soundly.
SOUND = combine(())


def extend(model: Model, variant: Variant, queries: Iterable[Command] | None = None) -> Model:
    """`model` with `variant` in `queries`, by default in all where it can occur."""
    changed = {
        query: (*(old for old in model.get(query, ()) if not variant.excludes(old)), variant)
        for query in (variant.queries if queries is None else queries)
    }
    return {**model, **changed}


def mend(model: Model, mistake: str) -> Model:
    return {query: tuple(v for v in own if v.mistake != mistake) for query, own in model.items()}


def simulate(model: Model, script: Script, decimals: int) -> Iterator[Prediction]:
    recipes = {query: combine(variants) for query, variants in model.items()}
    asked = questions(script)
    history: list[tuple[float, ...]] = []  # Every LOGITS line so far.
    overwritten: tuple[float, ...] = ()
    cached: dict[Command, Question] = {}
    edited: list[float] | None = None  # The stored probabilities, once GRAD has been at them.
    for command, _, values in script:
        if command is LOGITS:
            history.append(values)
            overwritten = ()
        if command not in NEEDS:
            cached = {
                query: old for query, old in cached.items() if command in recipes[query].deaf_to
            }
            if GRAD in recipes and command in recipes[GRAD].edits_last_until:
                edited = None
            continue
        question = true_question = next(asked)
        recipe = recipes.get(command, SOUND)
        if overwritten:
            question = question._replace(logits=overwritten)
        if recipe.deaf_to:
            old = cached.setdefault(command, question)
            question = old if recipe.caches_label else old._replace(label=question.label)
        shift = recipe.recall and recipe.recall([recipe.shift(recipe.as_read(z)) for z in history])
        stored = edited if recipe.edits_last_until else None
        prediction = Prediction(recipe, question, decimals, shift, stored)
        prediction.asked = true_question
        if recipe.overwrites_logits_with:
            overwritten = tuple(getattr(prediction, recipe.overwrites_logits_with))
        if recipe.edits_last_until and command is GRAD:
            edited = prediction.unprinted
        yield prediction


class Transcript(NamedTuple):
    stdout: str
    stderr: str
    exit_status: int


def perform(model: Model, script: Script, decimals: int) -> Transcript:
    """What a process that followed `model` would leave behind."""
    stdout, exit_status = "", 0
    for prediction in simulate(model, script, decimals):
        recipe = prediction.recipe
        if recipe.placeholder:
            return Transcript(stdout, "NotImplementedError\n", 1)
        if recipe.raises and prediction.may_raise:
            return Transcript(stdout, "OverflowError: math range error\n", 1)
        own_digits = recipe.show and " ".join(map(spell, prediction.values))
        stdout += f"{recipe.prompt}{own_digits or format_answer(prediction.values, decimals)}\n"
        exit_status = recipe.exit_status
    return Transcript(stdout, "", exit_status)
