"""Mistakes in what a program remembers between commands."""

from softgrade_reference.mistakes.recipe import (
    Formula,
    Memory,
    Softmax,
)
from softgrade_reference.mistakes.variant import EVERY_QUERY, Mistake, Variant
from softgrade_reference.protocol import (
    BCE,
    BCEGRAD,
    CORE_QUERIES,
    GRAD,
    LABEL,
    LOGITS,
    LOSS,
    SOFTMAXES,
    TARGETS,
    Command,
)

STALE_MAX = Mistake(
    "stale-max",
    Variant("keeps the first line's maximum", Memory(recall=lambda seen: seen[0]), SOFTMAXES),
    Variant("uses the previous line's maximum", Memory(recall=lambda s: s[-2:][0]), SOFTMAXES),
    Variant("keeps the largest logit that it has ever seen", Memory(recall=max), SOFTMAXES),
    # Asked one thing at a time, this one looks as if it never shifted. Its own `shift` takes the
    # place of that finding.
    Variant(
        "uses the previous line's maximum, and 0 at first",
        [Memory(recall=lambda seen: [0.0, *seen][-2]), Softmax(shift=lambda z: max(z))],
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
    return Variant(f"keeps its answer across {what}", Memory(deaf_to=frozenset(deaf_to)), queries)


STALE_RESULT = Mistake(
    "stale-result",
    _cached("a new LABEL", {LABEL}, (LOSS, GRAD)),
    _cached("new LOGITS", {LOGITS}, EVERY_QUERY),
    _cached("new TARGETS", {TARGETS}, (BCE, BCEGRAD)),
    _cached("every change", {LOGITS, LABEL, TARGETS}, EVERY_QUERY),
    Variant(
        "keeps its probabilities across new LOGITS",
        Memory(deaf_to=frozenset({LOGITS, LABEL}), caches_label=False),
        CORE_QUERIES,
    ),
    title="an old answer is given after the input changed",
    why="each query is about the latest logits and the latest label, set in either order",
    nudge="list what each stored result depends on; does each of those setters discard it?",
    lesson="A cache is right only while everything it was computed from stays the same. The loss "
    "and the gradient depend on both the logits and the label. At this size, computing each "
    "answer afresh costs next to nothing.",
)

LATE_LABEL = Mistake(
    "late-label",
    Variant("uses a label only once new logits follow it", Memory(label_lags=True), (LOSS, GRAD)),
    title="a label takes effect only at the next LOGITS line",
    why="each query is about the latest logits and the latest label, set in either order",
    nudge="what is computed when LOGITS arrives, and does any of it depend on the label?",
    lesson="Working everything out as soon as the logits arrive is fine for the probabilities. "
    "But the loss and the gradient, and a one-hot vector too, also depend on the label, which "
    "may come later. Compute them when they are asked for.",
)


def _overwrites(what: str, values: Formula) -> Variant:
    choices = Memory(overwrites_logits_with=values)
    return Variant(f"overwrites the logits with {what}", choices, EVERY_QUERY)


MUTATES_STATE = Mistake(
    "mutates-state",
    _overwrites("the probabilities", lambda do: do.probabilities),
    _overwrites("their exponentials", lambda do: do.exponentials),
    Variant(
        "overwrites the logits with the gradient",
        Memory(overwrites_logits_with=lambda do: do.unprinted),
        (GRAD, BCEGRAD),
    ),
    Variant(
        "turns its stored probabilities into the gradient",
        Memory(edits_last_until=frozenset({LOGITS})),
        CORE_QUERIES,
    ),
    Variant(
        "turns its stored probabilities into the gradient, until the next setter",
        Memory(edits_last_until=frozenset({LOGITS, LABEL})),
        CORE_QUERIES,
    ),
    title="answering a query changes the next answer",
    why="a query must leave the logits, and anything stored from them, as it found them",
    nudge="look for an array that is changed in place; who else holds it?",
    lesson="Assigning a list, slice or array to a second name does not copy it. A function that "
    "works in place on its argument, or on a stored result, gives one right answer and spoils "
    "the rest. Ask the same query twice to see it.",
)

MISTAKES = [STALE_MAX, STALE_RESULT, LATE_LABEL, MUTATES_STATE]

# Softmax cannot tell, so this is a mistake only where a sigmoid follows.
SHIFTS_IN_PLACE = Variant(
    "shifts the stored logits in place",
    Memory(overwrites_logits_with=lambda do: [z - do.shift for z in do.logits]),
    SOFTMAXES,
    MUTATES_STATE.id,
)
