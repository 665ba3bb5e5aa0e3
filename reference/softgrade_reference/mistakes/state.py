"""Mistakes in what a program remembers between commands."""

from softgrade_reference.mistakes.recipe import Recipe
from softgrade_reference.mistakes.variant import EVERY_QUERY, SOFTMAXES, Mistake, Variant
from softgrade_reference.protocol import (
    BCE,
    BCEGRAD,
    CORE_QUERIES,
    GRAD,
    LABEL,
    LOGITS,
    LOSS,
    TARGETS,
    Command,
)

STALE_MAX = Mistake(
    "stale-max",
    Variant("keeps the first line's maximum", Recipe(recall=lambda seen: seen[0]), SOFTMAXES),
    Variant("uses the previous line's maximum", Recipe(recall=lambda s: s[-2:][0]), SOFTMAXES),
    Variant("keeps the largest logit that it has ever seen", Recipe(recall=max), SOFTMAXES),
    # Asked one thing at a time, this one looks as if it never shifted. Its own `shift` takes the
    # place of that finding.
    Variant(
        "uses the previous line's maximum, and 0 at first",
        Recipe(recall=lambda seen: [0.0, *seen][-2], shift=lambda z: max(z)),
        SOFTMAXES,
    ),
    title="the shift comes from an earlier LOGITS line",
    why="an old maximum cancels like any shift, until the new logits are far enough from it "
    "for exp to overflow or vanish",
    nudge="where is the maximum computed, and what resets it when new logits arrive?",
    lesson="Any shift gives the right answer while the exponentials stay in range, so a stale one "
    "passes every small test, and every test with a single LOGITS line. Whatever is derived from "
    "the logits has to be derived again when they change. The simplest way is not to store it.",
)


def _cached(what: str, deaf_to: set[Command], queries: tuple[Command, ...]) -> Variant:
    return Variant(f"keeps its answer across {what}", Recipe(deaf_to=frozenset(deaf_to)), queries)


STALE_RESULT = Mistake(
    "stale-result",
    _cached("a new LABEL", {LABEL}, (LOSS, GRAD)),
    _cached("new LOGITS", {LOGITS}, EVERY_QUERY),
    _cached("new TARGETS", {TARGETS}, (BCE, BCEGRAD)),
    _cached("every change", {LOGITS, LABEL, TARGETS}, EVERY_QUERY),
    Variant(
        "keeps its probabilities across new LOGITS",
        Recipe(deaf_to=frozenset({LOGITS, LABEL}), caches_label=False),
        CORE_QUERIES,
    ),
    title="an old answer is given after the input changed",
    why="each query is about the latest logits and the latest label, set in either order",
    nudge="list what each stored result depends on; does each of those setters discard it?",
    lesson="A cache is right only while everything it was computed from stays the same. The loss "
    "and the gradient depend on both the logits and the label. At this size, computing each "
    "answer afresh costs next to nothing.",
)


def _overwrites(what: str, attribute: str) -> Variant:
    recipe = Recipe(overwrites_logits_with=attribute)
    return Variant(f"overwrites the logits with {what}", recipe, EVERY_QUERY)


MUTATES_STATE = Mistake(
    "mutates-state",
    _overwrites("the probabilities", "probabilities"),
    _overwrites("their exponentials", "exponentials"),
    Variant(
        "overwrites the logits with the gradient",
        Recipe(overwrites_logits_with="unprinted"),
        (GRAD, BCEGRAD),
    ),
    Variant(
        "turns its stored probabilities into the gradient",
        Recipe(edits_last_until=frozenset({LOGITS})),
        CORE_QUERIES,
    ),
    Variant(
        "turns its stored probabilities into the gradient, until the next setter",
        Recipe(edits_last_until=frozenset({LOGITS, LABEL})),
        CORE_QUERIES,
    ),
    title="answering a query changes the next answer",
    why="a query must leave the logits, and anything stored from them, as it found them",
    nudge="look for an array that is changed in place; who else holds it?",
    lesson="Assigning a list, slice or array to a second name does not copy it. A function that "
    "works in place on its argument, or on a stored result, gives one right answer and spoils "
    "the rest. Ask the same query twice to see it.",
)

# Softmax cannot tell, so this is a mistake only where a sigmoid follows.
SHIFTS_IN_PLACE = Variant(
    "shifts the stored logits in place",
    Recipe(overwrites_logits_with="shifted_logits"),
    SOFTMAXES,
    MUTATES_STATE.id,
)
