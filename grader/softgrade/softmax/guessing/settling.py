"""The one convention that the functions keep best, as a table."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from softgrade.base.errors import SubmissionError
from softgrade.base.text import listed, printable_name
from softgrade.running.program import Runner
from softgrade.softmax.asking.outline import Definition
from softgrade.softmax.asking.table import CHOICES, Table, names_in
from softgrade.softmax.guessing.candidates import Candidate, candidates
from softgrade.softmax.guessing.trying import LAYOUTS, Match, Tried, has_half_the_penalty, try_all
from softgrade_reference.protocol import (
    GRAD,
    GRADIENTS,
    LOSS,
    LOSSES,
    MULTILABEL,
    NEEDS,
    PROBS,
    Command,
)

_MOST_DEFINITIONS = 24
_PREFERRED = r"(?i)(?<!un)(?<!non_)(stable|safe)"
_PLAIN = r"(?i)(\w+\.)?(log_?)?(softmax|sigmoid|loss|grad|cross_?entropy(_loss)?)"
_ONE_OF_A_PAIR = r"(?i)_(naive|vectori[sz]ed|loops?)$"

_USUAL = Table(
    (
        (PROBS, ("softmax(logits)",)),
        (LOSS, ("loss(logits, labels)",)),
        (GRAD, ("grad(logits, labels)",)),
    )
)
_CONVENTIONS = {
    "columns": "the functions take an example in each column; most courses want one in each row",
    "vector": (
        "the functions were graded on one vector at a time; most courses want a batch, "
        "with an example in each row"
    ),
    "sum": "the loss is a sum over the examples; most courses want their mean",
    "none": "the loss is given for each example; most courses want their mean",
}


class Guess(NamedTuple):
    table: Table
    notes: list[str]


class NothingFits(SubmissionError):
    def __init__(self, definitions: Sequence[Definition], complaints: Collection[str]) -> None:
        found = [f"{d.owner}.{d.name}({', '.join(d.parameters)})".lstrip(".") for d in definitions]
        super().__init__(
            f"no function could be called as a softmax, a loss or a gradient. "
            f"Found: {', '.join(found[:12]) or 'none with a usual name'}.\n"
            + "".join(f"A try ended in {each}\n" for each in list(complaints)[:1])
            + f"Say how to call yours in softgrade.toml, by editing this:\n\n{_USUAL.as_toml()}"
        )
        self.complaints = complaints


class _Choice(NamedTuple):
    base: Table
    layout: str
    chosen: dict[Command, list[tuple[Match, Tried]]]

    @property
    def fits(self) -> list[Match]:
        return [max(fit for fit, _ in own) for own in self.chosen.values()]


def guess(
    definitions: Sequence[Definition],
    runner: Runner,
    arrays: Sequence[str],
    extras: Collection[str],
) -> Guess:
    """`arrays` are the kinds of argument that are worth a try."""
    choices: list[_Choice] = []
    complaints: dict[str, None] = {}
    for base in _bases(definitions, arrays):
        wanted = _wanted(list(candidates(definitions, base.array != "list")), extras)
        tried = try_all(wanted, base, runner)
        complaints |= {t.answers[0].raised: None for t in tried if t.answers[0].raised}
        choices += (_choice(tried, base, layout) for layout in LAYOUTS)
        best = max(choices, key=lambda choice: sum(choice.fits))
        if min(best.fits, default=Match.NONE) >= Match.RIGHT_ALONE:
            break
    if not any(best.fits):
        raise NothingFits(definitions, complaints)
    calls = tuple((query, tuple(t.call for _, t in own)) for query, own in best.chosen.items())
    table = best.base._replace(calls=calls, layout="vector" if best.layout == "vector" else "rows")
    if has_half_the_penalty(table, runner):
        table = table._replace(penalty=0.5)
    notes = [_CONVENTIONS[each] for each in (best.layout, table.reduction) if each in _CONVENTIONS]
    used = {t.candidate.name.partition(".")[0] for own in best.chosen.values() for _, t in own}
    used |= set(table.students_names)
    if others := sorted({each.name.partition(".")[0] for each in wanted} - used):
        notes.append(
            printable_name(
                f"not called by the table, so graded at most as a helper: {listed(others[:8])}"
            )
        )
    return Guess(table, notes)


def _bases(definitions: Sequence[Definition], arrays: Sequence[str]) -> Iterator[Table]:
    """The kind of array that the functions' own libraries suggest comes first."""
    telling = {each.name.partition(".")[0] for each in candidates(definitions, True)}
    own = (each for each in definitions if (each.owner or each.name) in telling)
    reached = {library.partition(".")[0] for each in own for library in each.libraries}
    first = "torch" if "torch" in reached else "numpy" if reached & {"numpy", "scipy"} else "list"
    for array in dict.fromkeys([first, *arrays]):
        dtypes = ["float32", "float64"] if array == "torch" else ["float64"]
        yield from (Table(array=array, dtype=dtype) for dtype in dtypes)


def _wanted(found: list[Candidate], extras: Collection[str]) -> list[Candidate]:
    """A sigmoid beside a softmax is usually a hidden layer's, and no part of this exercise."""
    if "multilabel" not in extras:
        found = [each for each in found if each.query not in MULTILABEL] or found
    names = list(dict.fromkeys(each.name for each in sorted(found, key=lambda c: not c.is_named)))
    return [each for each in found if each.name in names[:_MOST_DEFINITIONS]]


def _choice(tried: Sequence[Tried], base: Table, layout: str) -> _Choice:
    """The loss settles the reduction. A gradient that keeps another one is a mistake."""

    def under(reduction: str) -> _Choice:
        chosen: dict[Command, list[tuple[Match, Tried]]] = {}
        for query in NEEDS:
            own = [t for t in tried if t.candidate.query is query]
            for _, loss in chosen.get(LOSS, ()):
                own = list(_beside(loss.candidate, own))
            chosen[query] = _best(own, layout, reduction)
        return _Choice(
            base._replace(reduction=reduction), layout, {q: c for q, c in chosen.items() if c}
        )

    def merit(choice: _Choice) -> list[int]:
        fits = dict(zip(choice.chosen, choice.fits))
        return [sum(fits.get(query, 0) for query in group) for group in (LOSSES, GRADIENTS)][
            : 1 if fits.keys() & LOSSES else 2
        ]

    return max(map(under, CHOICES["reduction"][: 1 if layout == "vector" else None]), key=merit)


def _beside(loss: Candidate, tried: Sequence[Tried]) -> Iterator[Tried]:
    """The loss's own function takes what the loss takes, and its `backward` is the gradient."""
    for each in tried:
        own = each.candidate
        if own.name != loss.name:
            yield each
        elif own.takes_probabilities == loss.takes_probabilities:
            is_named = own.is_named or own.is_only_a_gradient
            yield each._replace(candidate=own._replace(is_named=is_named))


def _best(tried: Sequence[Tried], layout: str, reduction: str) -> list[tuple[Match, Tried]]:
    """For one query: the best call of the likeliest definition, and of its twin if it has one."""
    fits = [(each.fit(reduction), each) for each in tried]
    ranked = []
    for name in dict.fromkeys(each.candidate.name for each in tried):
        anywhere = [pair for pair in fits if pair[1].candidate.name == name]
        here = [pair for pair in anywhere if pair[1].layout == layout]
        at_best = max(fit for fit, _ in anywhere)
        if not here or (
            at_best < Match.RIGHT_ALONE and min(fit for fit, _ in anywhere) is Match.OTHER
        ):
            continue
        fit, best = max(here, key=lambda pair: (pair[0], _is_as_usual(pair[1].candidate)))
        if fit >= Match.ONE_ROW or (best.candidate.is_named and _is_as_usual(best.candidate)):
            is_at_home = fit >= min(at_best, Match.RIGHT_ALONE)
            rank = is_at_home, fit >= Match.SHAPED, *_likelihood(best), fit
            ranked.append((rank, name, (fit, best)))
    if not ranked:
        return []
    _, first, pair = max(ranked, key=lambda each: each[0])
    stem = re.sub(_ONE_OF_A_PAIR, "", first)
    twins = [each for _, name, each in ranked if name != stem == re.sub(_ONE_OF_A_PAIR, "", name)]
    return twins if len(twins) > 1 and first != stem else [pair]


def _likelihood(tried: Tried) -> list[bool]:
    """That this is the answer to the exercise, and no first draft, helper or wrapper."""
    name, given = tried.candidate.name, names_in(tried.call).supplied
    signs = [re.search(_PREFERRED, name), "probs" not in given, tried.candidate.is_named]
    return list(map(bool, [*signs, "weights" not in given, re.fullmatch(_PLAIN, name)]))


def _is_as_usual(candidate: Candidate) -> bool:
    """What returns a loss gives a gradient only as its second result."""
    if candidate.query in GRADIENTS and not candidate.is_only_a_gradient:
        return candidate.part == "[1]"
    return True
