"""Finds the failed questions that call a function which has failed a question of its own."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from softgrade.calling.caller import Caller, Request
    from softgrade.calling.calls import Call
    from softgrade.loading.definitions import Outline

Calls = Mapping[str, Sequence["Call"]]


class Ownership:
    """Knows which question grades which function."""

    def __init__(self, calls: Calls) -> None:
        self.named = {
            id: {t for call in its_calls for _, t in call.callees}
            for id, its_calls in calls.items()
        }
        subjects = {id: {call.subject for call in its_calls} for id, its_calls in calls.items()}
        taken = set().union(*subjects.values())
        # A function that is no question's subject, such as a constructor, belongs to each that
        # names it.
        self.graded = {id: subjects[id] | (self.named[id] - taken) for id in calls}
        self.subjects = subjects

    def others(self, question: str) -> list[str]:
        """Returns the functions that other questions are about."""
        return sorted(set().union(*self.subjects.values()) - self.graded[question] - {""})

    def questions_about(self, titles: Iterable[str]) -> list[str]:
        """Returns the questions whose subject is one of these functions."""
        wanted = set(titles)
        return [id for id, subjects in self.subjects.items() if subjects & wanted]

    def partners(self, titles: Iterable[str]) -> set[str]:
        """Returns the functions that share a call with these, as two passes of a layer do."""
        wanted = set(titles)
        return set().union(*(named for named in self.named.values() if named & wanted))


def functions_called(
    failing: Mapping[str, Sequence["Request"]],
    ownership: Ownership,
    caller: "Caller",
    mentioned: Mapping[str, set[str]],
) -> dict[str, set[str]]:
    """Runs each question's failed cases again, to see which of the others' functions they call.

    A run that hangs or dies cannot tell, so there every function that is `mentioned` counts.
    """
    batches = [
        [request | {"spied": ownership.others(id)} for request in requests]
        for id, requests in failing.items()
    ]
    called = {}
    for id, exchange in zip(failing, caller.ask(batches, lambda _, exchange: exchange)):
        seen = {title for response in exchange.responses for title in response.called}
        called[id] = seen.intersection(ownership.others(id))
        if exchange.ending:
            called[id] |= mentioned[id]
    return called


def functions_mentioned(question: str, ownership: Ownership, outline: "Outline") -> set[str]:
    """Returns the others' functions that the question's code may call, going by its text."""
    words = {word for title in ownership.named[question] for word in title.split(".")}
    reached = outline.reach(words).names
    return {title for title in ownership.others(question) if reached >= {*title.split(".")}}


def without_circles(helpers: Mapping[str, set[str]], ownership: Ownership) -> dict[str, set[str]]:
    """Drops the helpers that lead back to their question, so that two blank functions which call
    each other do not each excuse the other.
    """

    def leads_back(title: str, question: str) -> bool:
        reached = ownership.questions_about([title])
        for id in reached:
            reached += set(ownership.questions_about(helpers.get(id, ()))).difference(reached)
        return question in reached

    return {id: {t for t in titles if not leads_back(t, id)} for id, titles in helpers.items()}
