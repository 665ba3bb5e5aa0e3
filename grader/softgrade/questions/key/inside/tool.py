"""Makes one question's part of the key, beside the solution, and sends it a record at a time.

Each message has one field, whose name says what kind of record it holds.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from typing import Any, Callable

from ....calling.inside.loader import Loader
from .cases import Cases, editor_for
from .constancy import is_constant
from .fairness import Fairness
from .memorising import can_be_memorised
from .mutation import Mutation
from .records import Flaw, Remarks, Unusable
from .solution import Sample, Solution
from .tracing import traced


def serve(
    loader: Loader, orders: Mapping[str, Any], requests: list[Any], send: Callable[[Any], None]
) -> None:
    """Makes the cases, or if some are given, answers those."""
    question, *given = requests
    everything, skipped, _ = orders["loading"]  # Its statements get no more time than a student's.
    solution = Solution(question, loader.load(everything, skipped, question["seconds"] / 2), loader)
    try:
        for message in _answers(solution, given) if given else messages(solution):
            send(message)
    except Unusable as error:
        send({"error": [str(error), error.flaw]})


def messages(solution: Solution) -> Iterator[dict[str, Any]]:
    """Yields the cases before the near misses, since one of those may end the process."""
    cases, seed = Cases(solution), solution.question["seed"]
    yield from ({"case": asdict(chosen.case)} for chosen in cases.chosen)
    yield from ({"case": asdict(case)} for case in cases.seeded(cases.chosen, seed))
    yield from ({"case": asdict(case)} for case in cases.secret(seed))
    weaknesses = cases.has_strict_ties, is_constant(solution, cases), can_be_memorised(cases)
    yield {"remarks": Remarks(cases.dropped, *weaknesses)}
    mutation = Mutation(solution, cases)
    for chosen in mutation.added_cases():
        yield from ({"case": asdict(case)} for case in (chosen.case, *cases.seeded([chosen], seed)))
    for tried in mutation.tried():
        yield {"tried": [vars(tried.near_miss), *tried[1:]]}


def _answers(solution: Solution, cases: Sequence[Any]) -> Iterator[dict[str, Any]]:
    """Yields another sound version's answer to each case, or none where it has no fair one."""
    samples: dict[int, Sample] = {0: solution.sample("basic", cases[0]["inputs"])}
    for place, case in enumerate(cases):
        with suppress(Unusable):
            samples[place] = solution.sample(case["check"], case["inputs"])
    ordinary = [
        sample
        for place, sample in samples.items()
        if sample.check in ("basic", "shapes") and not cases[place]["is_seeded"]
    ]
    editor = editor_for(solution, (traced(solution, sample.inputs) for sample in ordinary))
    fairness = Fairness(solution, editor, ordinary)
    for flaw in map(Flaw, solution.question["strict"]):
        fairness.take_as_the_tasks(flaw)
    for place in range(len(cases)):
        answer = None
        with suppress(Unusable, KeyError):
            answer = asdict(fairness.answer(samples[place]))
        yield {"answer": answer}
