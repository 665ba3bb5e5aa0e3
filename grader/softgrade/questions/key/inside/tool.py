"""Makes one question's part of the key, beside the solution, and sends it a record at a time.

Each message has one field, whose name says what kind of record it holds.
"""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from typing import Any, Callable

from ....calling.inside.loader import Loader
from ....calling.inside.rules import resolve
from .cases import Cases, editor_for, lines_run_by
from .constancy import is_constant
from .fairness import Fairness
from .lists import of_mixed_scales
from .measured_cases import measured_cases
from .memorising import can_be_memorised
from .mutation import Mutation
from .random_cases import RandomCases, other_versions_answer
from .records import Flaw, Remarks, Unusable
from .solution import Sample, Solution
from .tested_cases import cases_of_a_call, cases_of_variables
from .tracing import traced


def serve(
    loader: Loader, orders: Mapping[str, Any], requests: list[Any], send: Callable[[Any], None]
) -> None:
    """Makes the cases, or if some are given, answers those."""
    question, *given = requests
    everything, skipped, _ = orders["loading"]  # Its statements get no more time than a student's.
    scope = question["request"].get("scope", "")
    started = time.process_time()
    names = loader.load(everything, skipped, question["seconds"] / 2, scope)
    solution = Solution(question, names, loader)
    try:
        for message in _answers(solution, given) if given else messages(solution, started):
            send(message)
    except Unusable as error:
        send({"error": [str(error), error.flaw]})


def messages(solution: Solution, started: float) -> Iterator[dict[str, Any]]:
    """Yields the cases before the near misses, since one of those may end the process."""
    question = solution.question
    _require_known_rules(question["forbid"])
    if not question["call"]:
        cases, remarks = cases_of_variables(solution, started)
    elif question["test"]:
        cases, remarks = cases_of_a_call(solution)
    elif question["measure"]:
        cases, remarks = measured_cases(solution)
    else:
        yield from (_random_cases if question["random"] else _usual_cases)(solution)
        return
    yield from ({"case": asdict(case)} for case in cases)
    yield {"remarks": remarks}


def _usual_cases(solution: Solution) -> Iterator[dict[str, Any]]:
    cases, seed = Cases(solution), solution.question["seed"]
    yield from ({"case": asdict(chosen.case)} for chosen in cases.chosen)
    secret = list(cases.secret(seed))
    seeded = [*cases.seeded(cases.chosen, seed), *secret]
    yield from ({"case": asdict(case)} for case in seeded)
    weaknesses = cases.has_strict_ties, is_constant(solution, cases), can_be_memorised(cases)
    is_pinned, lines = cases.is_pinned_by_a_seed(), lines_run_by(cases.chosen)
    yield {"remarks": Remarks(cases.dropped, *weaknesses, is_pinned, lines)}
    mutation = Mutation(solution, cases.editor, cases.chosen)
    for chosen in mutation.added_cases(cases):
        twins = list(cases.seeded([chosen], seed))
        seeded += twins
        yield from ({"case": asdict(case)} for case in (chosen.case, *twins))
    yield from _near_misses(mutation)
    substitutes = {check: cases.substitutes(check, seed) for check in ("basic", "shapes")}
    for place, case in enumerate(seeded):
        if mutation.is_steady(case):
            continue
        if case in secret:  # These keep their number, since they defeat memorised answers.
            if not (substitute := next(filter(mutation.is_steady, substitutes[case.check]), None)):
                continue
            yield {"case": asdict(substitute)}
        yield {"withdrawn": place}


def _random_cases(solution: Solution) -> Iterator[dict[str, Any]]:
    cases = RandomCases(solution)
    yield from ({"case": asdict(chosen.case)} for chosen in cases.chosen)
    yield from ({"case": asdict(case)} for case in cases.secret(solution.question["seed"]))
    yield {"remarks": Remarks(cases.dropped, lines=lines_run_by(cases.chosen))}
    editor = editor_for(solution, (chosen.trace for chosen in cases.chosen))
    yield from _near_misses(Mutation(solution, editor, cases.chosen))


def _near_misses(mutation: Mutation) -> Iterator[dict[str, Any]]:
    return ({"tried": [vars(tried.near_miss), *tried[1:]]} for tried in mutation.tried())


def _require_known_rules(rules: Sequence[str]) -> None:
    """Refuses a misspelt rule, which would forbid nothing.

    One about a library that is not here cannot be told.
    """
    for rule in (rule for rule in rules if "." in rule):
        try:
            with suppress(ImportError):
                resolve(rule)
        except AttributeError as error:
            raise Unusable(f"forbid names {rule}, but {error}") from None


def _answers(solution: Solution, cases: Sequence[Any]) -> Iterator[dict[str, Any]]:
    """Yields another sound version's answer to each case, or why it has no fair one."""
    if solution.question["random"]:
        yield from ({"answer": asdict(other_versions_answer(solution, case))} for case in cases)
        return
    samples, ordinary = _samples(solution, cases)
    if mixed := of_mixed_scales([sample.leaves for sample in ordinary]):
        solution.taken_apart = mixed
        samples, ordinary = _samples(solution, cases)
    editor = editor_for(solution, (traced(solution, sample.inputs) for sample in ordinary))
    fairness = Fairness(solution, editor, ordinary)
    for flaw in map(Flaw, solution.question["strict"]):
        fairness.take_as_the_tasks(flaw)
    for place in range(len(cases)):
        try:
            yield {"answer": asdict(fairness.answer(samples[place], cases[place]["is_seeded"]))}
        except Unusable as error:
            yield {"flaw": error.flaw}
        except KeyError:
            yield {"flaw": Flaw.RAISES}


def _samples(solution: Solution, cases: Sequence[Any]) -> tuple[dict[int, Sample], list[Sample]]:
    """Returns a sample for the place of each case that is answered, and the ordinary ones."""
    samples = {0: solution.sample("basic", cases[0]["inputs"])}
    for place, case in enumerate(cases):
        with suppress(Unusable):
            samples[place] = solution.sample(case["check"], case["inputs"])
    ordinary = [
        sample
        for place, sample in samples.items()
        if sample.check in ("basic", "shapes") and not cases[place]["is_seeded"]
    ]
    return samples, ordinary
