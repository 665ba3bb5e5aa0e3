"""Settles on the one convention that the functions keep best, and writes it as a table."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from softgrade.base.errors import SubmissionError
from softgrade.base.toml import toml_lines
from softgrade.calling.caller import Caller
from softgrade.loading.definitions import Outline
from softgrade.softmax_judge import USUAL_NAMES
from softgrade.softmax_judge.asking.table import CHOICES, Table
from softgrade.softmax_judge.guessing.candidates import (
    Candidate,
    candidates,
    first_try,
    looks_like_ours,
)
from softgrade.softmax_judge.guessing.trying import (
    LAYOUTS,
    Attempt,
    Match,
    has_half_the_penalty,
    try_all,
)
from softgrade_reference.protocol import GRADIENTS, LOSS, LOSSES, MULTILABEL, NEEDS, Command

_MOST_DEFINITIONS = 24
_BATCHES = re.compile(r"(axis|dim) *= *-?1\b|\.(max|sum)\(-?1\b|\bndim\b|\[:, *\w+\]|arange\(")
_PREFERRED = r"(?i)(?<!un)(?<!non_)(stable|safe)"
_PLAIN = r"(?i)(log_?)?(softmax|sigmoid|loss|grad|cross_?entropy(_loss)?)"
_ONE_OF_A_PAIR = r"(?i)_(naive|vectori[sz]ed|loops?)$"
_CONVENTIONS = {
    "columns": "the functions take an example in each column; most courses want one in each row",
    "vector": "the functions were graded on one vector at a time; most courses want a batch, "
    "with an example in each row",
    "sum": "the loss is a sum over the examples; most courses want their mean",
    "none": "the loss is given for each example; most courses want their mean",
}
ChosenCase = dict[Command, list[tuple[Match, Attempt]]]


class Guess(NamedTuple):
    """A guess is an assumed table, and what the student is told about it."""

    table: Table
    notes: list[str]
    is_doubtful: bool  # The convention is unusual, and no right answer bears it out.
    suspects: Collection[str] = ()  # They look like ours, and are right under no convention.


class NothingFits(SubmissionError):
    """No function of the hand-in answers as any of ours does."""

    def __init__(self, outline: Outline, complaints: Collection[str]) -> None:
        functions = [
            definition
            for definition in outline.definitions
            if not definition.is_class and definition.name[:2] != "__"
        ]
        functions.sort(key=lambda d: (not re.search(USUAL_NAMES, d.title), len(d.title)))
        tries = (first_try(definition, outline.definitions) for definition in functions[:1])
        table = toml_lines({query.lower(): call for query, call in tries}, "functions")
        super().__init__(
            "no function could be called as a softmax, a loss or a gradient. "
            f"Found: {', '.join(function.signature for function in functions[:12]) or 'none'}.\n"
            + "".join(
                f"A try ended in {complaint.splitlines()[-1]}\n" for complaint in [*complaints][:1]
            )
            + (
                f"Say how to call yours in softgrade.toml, by editing this:\n\n{table}"
                if functions
                else ""
            )
        )
        self.complaints = complaints


class _Choice(NamedTuple):
    base: Table
    layout: str
    chosen: ChosenCase

    @property
    def matches(self) -> list[Match]:
        return [max(match for match, _ in calls) for calls in self.chosen.values()]


def guess(
    outline: Outline, caller: Caller, extras: Collection[str], arrays: Sequence[str]
) -> Guess:
    """Returns the table. `arrays` are the kinds of argument that the machine has to offer."""
    choices: list[_Choice] = []
    complaints: dict[str, None] = {}
    everything: list[Attempt] = []
    wanted = _wanted(list(candidates(outline.definitions, True)), extras)
    reaches = {
        name: outline.reach(name.split(".")) for name in {candidate.name for candidate in wanted}
    }
    for_batches = {name for name, reach in reaches.items() if _BATCHES.search(reach.source)}
    used = {library for reach in reaches.values() for library in reach.libraries}
    first = "torch" if "torch" in used else "numpy" if used & {"numpy", "scipy"} else "list"
    for base in _bases([first, *arrays]):
        suitable = _wanted(list(candidates(outline.definitions, base.array != "list")), extras)
        tried = try_all(suitable, for_batches, base, caller)
        # What one of our own calls raises says nothing of the student's code.
        firsts = (attempt.responses[0] for attempt in tried if not attempt.responses[0].is_in_call)
        complaints |= {first.traceback: None for first in firsts if first.traceback}
        everything += tried
        choices += (_choice(tried, base, layout) for layout in LAYOUTS)
        best = max(choices, key=lambda choice: sum(choice.matches))
        if min(best.matches, default=Match.NONE) >= Match.RIGHT_ALONE:
            break
    if not any(best.matches):
        raise NothingFits(outline, complaints)
    table = _table(best)
    if has_half_the_penalty(table, caller):
        table = table._replace(penalty=0.5)
    unusual = [
        convention for convention in (best.layout, table.reduction) if convention in _CONVENTIONS
    ]
    notes = [_CONVENTIONS[convention] for convention in unusual]
    is_doubtful = any(_is_unproven(best, convention) for convention in unusual)
    return Guess(table, notes, is_doubtful, _suspects(outline, everything))


def _suspects(outline: Outline, tried: Sequence[Attempt]) -> set[str]:
    titles = {definition.title for definition in outline.definitions if looks_like_ours(definition)}
    titles |= {
        attempt.candidate.name
        for attempt in tried
        if attempt.candidate.is_named and attempt.always_raises
    }
    for attempt in (attempt for attempt in tried if attempt.candidate.name in titles):
        matches = set(map(attempt.match, CHOICES["reduction"]))
        if Match.OTHER in matches or max(matches) >= Match.ONE_ROW:
            titles.discard(attempt.candidate.name)
    return titles


def _is_unproven(best: _Choice, convention: str) -> bool:
    """Returns whether no answer bears out a layout, or no loss (else no gradient) a reduction."""
    return (max(best.matches) if convention in LAYOUTS else _merit(best)) < Match.PROPORTIONAL


def _merit(choice: _Choice) -> int:
    matches = dict(zip(choice.chosen, choice.matches))
    return sum(
        matches.get(query, 0) for query in (LOSSES if matches.keys() & LOSSES else GRADIENTS)
    )


def _table(best: _Choice) -> Table:
    """A loss for each example may go with the gradient of their mean."""
    slopes = [tried for query in GRADIENTS for _, tried in best.chosen.get(query, ())]
    is_mean = best.base.reduction == "none" and any(t.match("mean") is Match.RIGHT for t in slopes)
    end = ".mean()" if is_mean and best.base.array != "list" else ""
    return best.base._replace(
        calls=tuple(
            (query, tuple(tried.call + (end if query in LOSSES else "") for _, tried in calls))
            for query, calls in best.chosen.items()
        ),
        layout="vector" if best.layout == "vector" else "rows",
        reduction="mean" if end else best.base.reduction,
    )


def _bases(arrays: Sequence[str]) -> Iterator[Table]:
    for array in dict.fromkeys(arrays):
        dtypes = ["float32", "float64"] if array == "torch" else ["float64"]
        yield from (Table(array=array, dtype=dtype) for dtype in dtypes)


def _wanted(found: list[Candidate], extras: Collection[str]) -> list[Candidate]:
    """Leaves out a sigmoid beside a softmax, which is usually a hidden layer's."""
    if "multilabel" not in extras:
        found = [candidate for candidate in found if candidate.query not in MULTILABEL] or found
    names = list(
        dict.fromkeys(candidate.name for candidate in sorted(found, key=lambda c: not c.is_named))
    )
    return [candidate for candidate in found if candidate.name in names[:_MOST_DEFINITIONS]]


def _choice(tried: Sequence[Attempt], base: Table, layout: str) -> _Choice:
    """Lets the loss settle the reduction. A gradient that keeps another one is a mistake."""

    def under(reduction: str) -> _Choice:
        chosen: ChosenCase = {}
        for query in NEEDS:
            attempts = [t for t in tried if t.candidate.query is query]
            for _, loss in chosen.get(LOSS, ()):
                attempts = list(_beside(loss.candidate, attempts))
            chosen |= {query: best} if (best := _best(attempts, layout, reduction)) else {}
        return _Choice(base._replace(reduction=reduction), layout, chosen)

    usual, *others = map(under, CHOICES["reduction"][: 1 if layout == "vector" else None])
    return max([usual, *filter(_is_borne_out, others)], key=_merit)


def _is_borne_out(choice: _Choice) -> bool:
    """Returns whether the chosen calls do better under their reduction than under the mean."""
    under_the_mean = {
        query: [(tried.match("mean"), tried) for _, tried in calls]
        for query, calls in choice.chosen.items()
    }
    return _merit(choice) > _merit(choice._replace(chosen=under_the_mean))


def _beside(loss: Candidate, tried: Sequence[Attempt]) -> Iterator[Attempt]:
    """Has the loss's own function take what the loss takes, and its `backward` be the gradient."""
    for attempt in tried:
        candidate = attempt.candidate
        if candidate.name != loss.name:
            yield attempt
        elif candidate.takes_probabilities == loss.takes_probabilities:
            is_named = candidate.is_named or candidate.is_only_a_gradient
            yield attempt._replace(candidate=candidate._replace(is_named=is_named))


def _best(tried: Sequence[Attempt], layout: str, reduction: str) -> list[tuple[Match, Attempt]]:
    """Returns one query's best call of the likeliest definition, and of its twin if it has one."""
    matches = [(attempt.match(reduction), attempt) for attempt in tried]
    best: dict[str, tuple[Match, Attempt]] = {}
    for name in dict.fromkeys(attempt.candidate.name for attempt in tried):
        anywhere = [pair for pair in matches if pair[1].candidate.name == name]
        here = [pair for pair in anywhere if pair[1].layout == layout]
        worst, at_best = (pick(match for match, _ in anywhere) for pick in (min, max))
        if here and (at_best >= Match.RIGHT_ALONE or worst is not Match.OTHER):
            match, attempt = max(here, key=lambda pair: (pair[0], pair[1].candidate.is_as_usual))
            candidate = attempt.candidate
            is_ours = candidate.is_named or (attempt.always_raises and candidate.is_a_loss)
            if match >= Match.ONE_ROW or (is_ours and candidate.is_as_usual):
                best[name] = match, attempt
    if not best:
        return []
    first = max(best, key=lambda name: _rank(*best[name]))
    stem = re.sub(_ONE_OF_A_PAIR, "", first)
    twins = [
        pair for name, pair in best.items() if name != stem == re.sub(_ONE_OF_A_PAIR, "", name)
    ]
    return twins if len(twins) > 1 and first != stem else [best[first]]


def _rank(match: Match, tried: Attempt) -> tuple[int, ...]:
    """Puts the answer before its drafts, helpers and wrappers. The others are `ungraded`."""
    candidate = tried.candidate
    is_preferred = bool(re.search(_PREFERRED, candidate.name))
    is_plain = bool(re.fullmatch(_PLAIN, candidate.name))
    says_so = (2 if is_preferred else 0) + (1 if is_plain else 0)
    works = match >= Match.SHAPED or bool(says_so)
    return (
        works,
        not candidate.takes_probabilities,
        candidate.is_named,
        says_so,
        "weights" not in candidate.whole,
        match,
    )
