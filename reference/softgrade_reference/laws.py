"""States what any right answers obey. Which laws wrong answers keep says where to look."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import permutations
from typing import NamedTuple

from softgrade_reference.protocol import BCE, GRAD, LOSS, PROBS, SIGMOID, Command, Problem, spell
from softgrade_reference.solution import solve
from softgrade_reference.verdict import Rule

Answers = Mapping[Problem, Sequence[float]]

_STEP = 0.0625  # For a slope. Its own error is under step² / 50.
_MOST_SLOPES = 4


class _Unknown(KeyError):
    """The answers at hand cannot say."""


class _At(NamedTuple):
    """This is one input, and what a program answered at it and nearby."""

    logits: tuple[float, ...]
    label: int
    answers: Answers
    rule: Rule

    def problem(self, query: Command, moves: Sequence[float] = ()) -> Problem:
        logits = tuple(z + move for z, move in zip(self.logits, moves)) or self.logits
        return Problem(query, logits, 0 if query is PROBS else self.label)

    def answer(self, query: Command, moves: Sequence[float] = ()) -> Sequence[float]:
        """nan would seem to keep every law, as it is never found to be off."""
        answer = self.answers[self.problem(query, moves)]
        if not all(map(math.isfinite, answer)):
            raise _Unknown
        return answer

    @property
    def shift(self) -> list[float]:
        return [-max(self.logits) or 3.0] * len(self.logits)

    def nudge(self, index: int, step: float) -> list[float]:
        return [step * (place == index) for place in range(len(self.logits))]

    def text(self, *values: float) -> str:
        return " ".join(f"{value:z.{self.rule.decimals}f}" for value in values)


def _sums_to_1(at: _At) -> str:
    total = sum(at.answer(PROBS))
    is_off = abs(total - 1) > len(at.logits) * at.rule.unit
    return f"the probabilities sum to {at.text(total)}, not 1" if is_off else ""


def _ignores_a_shift(query: Command) -> Callable[[_At], str]:
    def test(at: _At) -> str:
        pairs = zip(at.answers[at.problem(query)], at.answer(query, at.shift))
        changes = not all(abs(a - b) <= 2 * at.rule.unit + 1e-6 * abs(b) for a, b in pairs)
        breach = f"shifting all the logits by one amount changes the answer to {query}"
        return f"{breach} (try {at.shift[0]:+g})" if changes else ""

    return test


def _keeps_order(at: _At) -> str:
    pairs = permutations(list(zip(at.logits, at.answer(PROBS)))[:20], 2)
    is_mixed = any(z > other_z and p < other_p for (z, p), (other_z, other_p) in pairs)
    return "a larger logit gets a smaller probability" if is_mixed else ""


def _is_minus_log(at: _At) -> str:
    p, (loss,) = at.answer(PROBS)[at.label], at.answer(LOSS)
    if p < 100 * at.rule.unit:
        raise _Unknown
    is_off = abs(loss + math.log(p)) > at.rule.unit * (1 + 1 / p)
    claim = f"-ln of its own probability is {at.text(-math.log(p))}"
    return f"the loss is {at.text(loss)}, but {claim}" if is_off else ""


def _sums_to_0(at: _At) -> str:
    total = sum(at.answer(GRAD))
    is_off = abs(total) > len(at.logits) * at.rule.unit
    return f"the gradient sums to {at.text(total)}, not 0" if is_off else ""


def _is_the_slope(at: _At) -> str:
    if len(at.logits) > _MOST_SLOPES or max(map(abs, at.logits)) > 1e4:
        raise _Unknown
    ends = (
        [at.answer(LOSS, at.nudge(index, step))[0] for step in (_STEP, -_STEP)]
        for index in range(len(at.logits))
    )
    slopes, gradient = [(up - down) / (2 * _STEP) for up, down in ends], at.answer(GRAD)
    is_off = any(abs(a - b) > 0.005 + at.rule.unit / _STEP for a, b in zip(slopes, gradient))
    claim = f"its own loss has the slopes {' '.join(f'{slope:z.2f}' for slope in slopes)}"
    return f"the gradient is {at.text(*gradient)}, but {claim}" if is_off else ""


class Law(NamedTuple):
    """A law is a statement that right answers to a query obey, and a test for its breach."""

    query: Command
    statement: str
    breach: Callable[[_At], str]  # Empty if it holds.


LAWS = [
    Law(PROBS, "the probabilities sum to 1", _sums_to_1),
    Law(PROBS, "a shift changes no probability", _ignores_a_shift(PROBS)),
    Law(PROBS, "the order of the logits is kept", _keeps_order),
    Law(LOSS, "a shift changes no loss", _ignores_a_shift(LOSS)),
    Law(LOSS, "the loss is -ln of its own probability", _is_minus_log),
    Law(GRAD, "the gradient sums to 0", _sums_to_0),
    Law(GRAD, "the gradient is the slope of its own loss", _is_the_slope),
]


def needed_for_laws(inputs: Sequence[Problem], rule: Rule) -> Iterator[Problem]:
    """Yields the problems whose answers are needed to test the laws on `inputs`."""
    for at in (_At(problem.logits, problem.label, {}, rule) for problem in inputs):
        yield from (at.problem(query, at.shift) for query in (PROBS, LOSS))
        yield from map(at.problem, (PROBS, LOSS, GRAD))
        for index in range(len(at.logits) if len(at.logits) <= _MOST_SLOPES else 0):
            yield from (at.problem(LOSS, at.nudge(index, step)) for step in (_STEP, -_STEP))


def breach_of(law: Law, inputs: Sequence[Problem], answers: Answers, rule: Rule) -> str | None:
    """Describes a breach at the first of `inputs` that shows one.

    Returns empty text if the law holds, and None if it is untested.
    """
    outcome = None
    for problem in inputs:
        try:
            outcome = law.breach(_At(problem.logits, problem.label, answers, rule))
        except KeyError:
            continue
        if outcome:
            logits = " ".join(map(spell, problem.logits[:6])) + (
                " ..." if len(problem.logits) > 6 else ""
            )
            label = "" if law.query is PROBS else f" and label {problem.label}"
            return f"for the logits {logits}{label}, {outcome}"
    return outcome


def symptoms(problem: Problem, printed: Sequence[float], rule: Rule) -> Iterator[str]:
    """Yields what one wrong answer shows by itself."""
    query, right = problem.query, solve(problem)
    if not math.isfinite(sum(printed)):
        return
    if query in (PROBS, SIGMOID) and not all(0 <= p <= 1 for p in printed):
        yield "a probability lies outside 0 to 1"
    if query in (LOSS, BCE) and sum(printed) < 0:
        yield "a loss cannot be negative"
    pairs = list(zip(printed, right))
    is_reordered = all(abs(a - b) <= rule.unit for a, b in zip(sorted(printed), sorted(right)))
    if is_reordered and max(abs(a - b) for a, b in pairs) > rule.unit:
        yield "the values are right, but in the wrong order"
    if rule.precise and not rule._replace(precise=False).wrong_places(problem, printed):
        yield "digits are lost where a huge logit is added to a small number and taken away again"
