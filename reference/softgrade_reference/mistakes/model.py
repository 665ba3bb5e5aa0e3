"""Models a whole program: each query's mistakes, run over a script."""

from collections.abc import Iterable, Iterator, Mapping

from softgrade_reference.mistakes.batch_prediction import BatchPrediction
from softgrade_reference.mistakes.prediction import Outlook, Prediction
from softgrade_reference.mistakes.recipe import Recipe
from softgrade_reference.mistakes.variant import SOUND, Fit, Variant, combine
from softgrade_reference.protocol import (
    GRAD,
    LABEL,
    LOGITS,
    NEEDS,
    Command,
    Problem,
    Script,
    problems,
)
from softgrade_reference.verdict import Rule

Model = Mapping[Command, Fit]  # A query that is absent is answered soundly.


def extend(model: Model, variant: Variant, queries: Iterable[Command] | None = None) -> Model:
    """Returns `model` with `variant` in `queries`, by default in all where it can occur."""
    changed = {
        query: (*(old for old in model.get(query, ()) if not variant.excludes(old)), variant)
        for query in (variant.queries if queries is None else queries)
    }
    return {**model, **changed}


def mend(model: Model, *mistakes: str) -> Model:
    """Returns the model without some mistakes."""
    return {
        q: tuple(variant for variant in fit if variant.mistake not in mistakes)
        for q, fit in model.items()
    }


def mistakes_in(model: Model) -> set[str]:
    """Returns the mistakes that a model makes."""
    return {variant.mistake for fit in model.values() for variant in fit}


def simulate(model: Model, script: Script, rule: Rule) -> Iterator[Outlook]:
    """Yields what a model would answer to each query of a script."""
    recipes = {query: combine(variants) for query, variants in model.items()}
    state, asked = _State(recipes), problems(script)
    for command, _, values, _ in script:
        if command not in NEEDS:
            state.set(command, values)
            continue
        problem, recipe = next(asked), recipes.get(command, SOUND)
        if problem.batch or "column" in recipe.batching:
            yield BatchPrediction(recipe, problem, rule)
        else:
            yield state.answer(recipe, problem, rule)


class _State:
    """A state is all that a program might remember."""

    def __init__(self, recipes: Mapping[Command, Recipe]) -> None:
        self._recipes = recipes
        self._history: list[tuple[float, ...]] = []  # Every LOGITS line so far.
        self._label = self._label_at_logits = 0
        self._overwritten: tuple[float, ...] = ()
        self._cached: dict[Command, Problem] = {}
        self._edited: list[float] | None = None  # The probabilities, once GRAD has been at them.

    def set(self, command: Command, values: tuple[float, ...]) -> None:
        if command is LOGITS:
            self._history.append(values)
            self._overwritten, self._label_at_logits = (), self._label
        elif command is LABEL:
            self._label = int(values[0])
        recipes, cached = self._recipes, self._cached.items()
        self._cached = {q: old for q, old in cached if command in recipes[q].memory.deaf_to}
        if command in recipes.get(GRAD, SOUND).memory.edits_last_until:
            self._edited = None

    def answer(self, recipe: Recipe, asked: Problem, rule: Rule) -> Prediction:
        problem, memory = asked._replace(logits=self._overwritten or asked.logits), recipe.memory
        if memory.label_lags:
            problem = problem._replace(label=self._label_at_logits)
        if memory.deaf_to:
            old = self._cached.setdefault(asked.query, problem)
            problem = old if memory.caches_label else old._replace(label=problem.label)
        shifts = (recipe.softmax.shift(recipe.reading.of(logits)) for logits in self._history)
        shift = memory.recall(list(shifts)) if memory.recall else None
        stored = self._edited if memory.edits_last_until else None
        prediction = Prediction(recipe, problem, rule, shift, stored)
        prediction.asked = asked
        if memory.overwrites_logits_with:
            self._overwritten = tuple(memory.overwrites_logits_with(prediction))
        if memory.edits_last_until and asked.query is GRAD:
            self._edited = prediction.unprinted
        return prediction
