"""Makes the key, by having the solution answer each question in a process of its own."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from softgrade.base.errors import GraderError
from softgrade.base.text import printable
from softgrade.calling.caller import Caller
from softgrade.questions.key import Key, NearMiss, write_key
from softgrade.questions.lessons import as_if
from softgrade.questions.question import Question

TOOL = "questions"  # The package whose `inside` folder has to be beside the solution.
_MOST_LISTED = 6  # For one question.


class Unanswered(GraderError):
    """The solution cannot answer some questions."""

    def __init__(self, reasons: dict[str, str]) -> None:
        super().__init__("\n".join(f"questions.{id}: {why}" for id, why in reasons.items()))
        self.reasons = reasons


class Made(NamedTuple):
    """A key's bytes, and the near misses that its cases did not catch."""

    content: bytes
    unnoticed: dict[str, list[str]]  # With the solution's lines, for the instructor alone.


def orders_for(question: Question, decimals: int, seed: int, seconds: float) -> dict[str, Any]:
    """Gives what `inside/making.py` needs to know. `seconds` are for one call of the solution."""
    own = {"request": question.request, "sizes": question.sizes, "inputs": question.inputs}
    return own | {"dtype": question.dtype, "decimals": decimals, "seed": seed, "seconds": seconds}


def make_key(
    caller: Caller, questions: Sequence[Question], decimals: int, seed: int, seconds: float
) -> Made:
    batches = [[orders_for(each, decimals, seed, seconds)] for each in questions]
    outcomes = caller.use_tool("questions.inside.making", batches)
    errors = {
        question.id: error
        for question, (replies, ending) in zip(questions, outcomes)
        if (
            error := replies[0].get("error")
            if any(replies)
            else f"the solution {ending or 'ended'}"
        )
    }
    if errors:
        raise Unanswered(errors)
    changes = [list(filter(None, replies[1:])) for replies, _ in outcomes]
    noticed = {each["id"] for own in changes for each in own if _is_noticed(each)}
    entries, unnoticed = {}, {}
    for question, (replies, _), own in zip(questions, outcomes, changes):
        # What one question cannot see may be another's business, as a forward pass's output is.
        own = [each for each in own if _is_noticed(each) or each["id"] not in noticed]
        entries[question.id] = {
            "fits": question.digest(decimals),
            "cases": replies[0]["cases"],
            "near_misses": [_stored(each)._asdict() for each in own],
        }
        unnoticed[question.id] = [
            f"{as_if([_stored(each)])}, in {each['where']}: {each['source'][:80]}"
            for each in own
            if not _is_noticed(each)
        ]
    return Made(write_key(seed, entries), unnoticed)


def _is_noticed(change: dict[str, Any]) -> bool:
    return any(behaviour for _, behaviour in change["behaviour"])


def _stored(change: dict[str, Any]) -> NearMiss:
    behaviour = change["behaviour"] if _is_noticed(change) else []
    return NearMiss(change["kind"], change["about"], change["is_whole"], behaviour)


def proof_lines(key: Key, ids: Sequence[str], unnoticed: dict[str, list[str]]) -> Iterator[str]:
    """Says how many near misses each question's cases notice, and lists those that pass."""
    width = max(map(len, ids))
    for id in ids:
        _, cases, near_misses = key.entries[id]
        passing = unnoticed.get(id) or [as_if([each]) for each in near_misses if not each.behaviour]
        scored = sum(bool(case.check) for case in cases)
        found = f"{len(near_misses) - len(passing)} of {len(near_misses)} near misses"
        yield f"  {id:<{width}}  {scored:>3} cases notice {found}"
        yield from (f"      passes: {printable(each)}" for each in passing[:_MOST_LISTED])
        if passing[_MOST_LISTED:]:
            yield f"      and {len(passing) - _MOST_LISTED} more"
