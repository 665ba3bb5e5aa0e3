"""Says what a draft has not proved. Students can read a doubt, so none quotes the solution."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from softgrade.base.text import listed
from softgrade.questions.drafting.drafts import Draft
from softgrade.questions.drafting.survey import Work
from softgrade.questions.key.inside.inputs import real_arrays
from softgrade.questions.key.inside.records import Case, Flaw
from softgrade.questions.key.making import Study
from softgrade.questions.key.proof import doubts

_MOST_LINES = 5


def unproved(
    draft: Draft, study: Study, work: Sequence[Work], siblings: Sequence[Study]
) -> Iterator[str]:
    """Yields each doubt about a question. `siblings` are the studies of all its function's."""
    assert draft.question
    # A size that the examples never show may be one that the task rules out, and a seed that the
    # course's own code sets is the same for every student.
    dropped = [one for one in study.remarks.dropped if one.flaw is not Flaw.RAISES]
    is_pinned = study.remarks.is_pinned_by_a_seed and draft.function.draws
    remarks = study.remarks._replace(dropped=dropped, is_pinned_by_a_seed=is_pinned)
    yield from doubts(draft.question, replace(study, remarks=remarks))
    run = {tuple(line) for sibling in siblings for line in sibling.remarks.lines}
    if missed := [one for one in work if run.isdisjoint((one.source, n) for n in one.lines)]:
        yield f"no example runs {_lines(missed)}. Add a call that does"
    # What is stored and never read cannot matter to any answer.
    slips = (miss for one in siblings for miss in one.passing if miss.near_miss.kind != "store")
    passing = {(miss.file, miss.line) for miss in slips}
    lax = [one for one in work if not passing.isdisjoint((one.source, n) for n in one.lines)]
    if lax := [one for one in lax if one not in missed]:
        yield (
            f"a slip in {_lines(lax)} would pass, as `softgrade key` shows. "
            "Add a call in which it matters"
        )
    if draft.question.hidden:
        yield (
            "it takes no input, so students must return just what the solution does. If the value "
            "is their own choice, write a `test` for it"
        )
    if chosen := [one for one in work if not one.has_stated_constants]:
        yield f"it demands a number in {_lines(chosen)} that the starter never states"
    cases = [case for case in study.entry.cases if case.check]
    if not draft.question.random and all(map(_is_trivial, cases)):
        yield "zeros, or an argument returned as it is, would pass. Add a call where they would not"
    if draft.question.random and draft.function.picks:
        yield (
            "it demands your way of drawing, with replacement or without. If the task leaves that "
            "open, give the other way to `key` with --also, or write a `test`"
        )


def _is_trivial(case: Case) -> bool:
    arguments = real_arrays(case.inputs).values()
    return all(
        not isinstance(leaf, str)
        and (not leaf.any() or any(np.array_equal(leaf, given) for given in arguments))
        for leaf in case.answers[0].leaves.values()
    )


def _lines(work: Sequence[Work]) -> str:
    numbers = list(dict.fromkeys(str(one.lines[0]) for one in work))
    shown = listed([*numbers[:_MOST_LINES], *(["more"] if numbers[_MOST_LINES:] else [])])
    return f"line{'s' if numbers[1:] else ''} {shown} of {work[0].source}"
