"""Finding the answers among prompts and debugging text, so that other mistakes show through."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

from softgrade.judging.answers import numbers, words
from softgrade.judging.trial import Trial
from softgrade_reference.mistakes.matching import Answer
from softgrade_reference.protocol import NEEDS, Command, Question

_WORD = re.compile(r"[A-Za-z]{2,}")
_MAX_LINES = 5000


class _Candidate(NamedTuple):
    words: frozenset[str]  # Of the text around the values.
    values: list[float]


class Noise(NamedTuple):
    """How answers look in a program that also prints other things."""

    captions: frozenset[str]  # The words that share a line with an answer.
    is_certain: bool  # Whether a right answer was found in the noise.

    @classmethod
    def among(cls, trials: Sequence[Trial]) -> Self | None:
        captions: set[str] = set()
        certain = found = False
        for trial in trials:
            question = trial.questions[0]
            if candidates := list(_candidates(question, trial.lines)):
                right = [c for c in candidates if not trial.rule.wrong_places(question, c.values)]
                captions |= (right or candidates)[-1].words
                certain, found = certain or bool(right), True
        return cls(frozenset(captions), certain) if found else None

    def answers(self, trial: Trial) -> list[Answer]:
        """The answers, or none at all if they cannot be told from the rest."""
        first, *others = trial.questions
        if not others:
            candidates = [c.values for c in _candidates(first, trial.lines) if self._allows(c)]
            right = [values for values in candidates if not trial.rule.wrong_places(first, values)]
            return list((right or candidates)[-1:])
        lines = (_split(line) for line in trial.lines[:_MAX_LINES])
        found = [each.values for each in lines if each.values and self._allows(each)]
        if len(found) > len(trial.questions):
            return []
        answers = [values[-q.width :] for q, values in zip(trial.questions, found)]
        return (
            list(answers)
            if all(len(v) == q.width for q, v in zip(trial.questions, answers))
            else []
        )

    def _allows(self, candidate: _Candidate) -> bool:
        return candidate.words <= self.captions.union(NEEDS)


def _candidates(question: Question, lines: Sequence[str]) -> Iterator[_Candidate]:
    for caption, values in map(_split, lines[:_MAX_LINES]):
        if len(values) >= question.width:
            yield _Candidate(caption, values[-question.width :])


def _split(line: str) -> _Candidate:
    """The numbers that end a line, and the words before them."""
    tokens = words(Command.PROBS, re.sub(r"[:=>?$#]", " ", line[:40_000]))
    values: list[float] = []
    while tokens and (value := numbers(tokens[-1:])):
        values.insert(0, value[0])
        tokens.pop()
    return _Candidate(frozenset(_WORD.findall(" ".join(tokens).upper())), values)
