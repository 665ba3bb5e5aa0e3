"""Gives part of a question's points to everyone who made one student's mistake."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import msgspec

from softgrade.base.errors import GraderError
from softgrade.base.storage import read_json, write_atomically
from softgrade.base.text import printable_name
from softgrade.classes.grades.adjustments import Adjustments, Credit
from softgrade.classes.running.folder import ADJUSTMENTS, CREDITED
from softgrade.classes.running.rows import Row
from softgrade.grading.config import Config
from softgrade.part import WrongAnswers


class Mistake(NamedTuple):
    """This is what one hand-in got wrong on a question, when credit was given for it."""

    contents: str  # A digest of that hand-in,
    suite: str  # and one of the cases that it was graded on.
    answers: WrongAnswers | None
    names: tuple[str, ...]  # For softmax, whose mistakes have those.

    def is_made_in(self, row: Row, question: str) -> bool:
        """Returns whether a hand-in has this mistake on the question, and no other."""
        if row.contents == self.contents:
            return True
        if self.answers:
            theirs = row.wrong_answers.get(question)
            return bool(theirs and row.suite == self.suite and self.answers.is_like(theirs))
        return bool(self.names) and row.named_mistakes.get(question) == self.names


class Allowance(NamedTuple):
    """An allowance is a credit, with the mistake that it is for."""

    owner: str  # The student whose row has it.
    credit: Credit
    mistake: Mistake

    def covers(self, row: Row) -> bool:
        """Returns whether a hand-in has a verdict on the question, and the mistake."""
        question = self.credit.question
        return question in row.earned and self.mistake.is_made_in(row, question)


def allowances(
    adjustments: Adjustments, rows: Mapping[str, Row], folder: Path, config: Config
) -> list[Allowance]:
    """Returns those in force. Each mistake is kept, so that a later upload does not change it."""
    kept, found = _read(folder / CREDITED), {}
    for person, adjustment in adjustments.by_person.items():
        for credit in adjustment.credit:
            row, key = rows[person.name], f"{person.name} {credit.question}"
            mistake = kept.get(key)
            if not mistake or mistake.contents == row.contents:
                answers = row.wrong_answers.get(credit.question)
                names = softmax_mistakes(row, config).get(credit.question, ())
                mistake = Mistake(row.contents, row.suite, answers, names)
            found[key] = Allowance(printable_name(person.name), credit, mistake)
    if found or kept:
        mistakes = {key: allowance.mistake for key, allowance in found.items()}
        write_atomically(folder / CREDITED, json.dumps(mistakes).encode())
    return list(found.values())


def softmax_mistakes(row: Row, config: Config) -> dict[str, tuple[str, ...]]:
    """Returns them by question. Elsewhere, one name stands for many different mistakes."""
    others = {question.id for question in config.questions}
    return {id: names for id, names in row.named_mistakes.items() if id not in others}


def doubts_about(found: list[Allowance], suite: str) -> Iterator[str]:
    """Yields a warning for each credit that cannot reach a group."""
    for owner, credit, mistake in found:
        start = f"the credit on {credit.question} in {ADJUSTMENTS}"
        if not (mistake.answers or mistake.names):
            yield f"{start} reaches only {owner}, who has no wrong answers that others could share"
        elif mistake.answers and mistake.suite != suite:
            yield (
                f"{start} reaches nobody, since the cases and the upload of {owner} have both "
                "changed; name another student who has that mistake"
            )


def _read(path: Path) -> dict[str, Mistake]:
    try:
        return msgspec.convert(read_json(path), dict[str, Mistake]) if path.exists() else {}
    except (ValueError, RecursionError):
        raise GraderError(f"{path} is damaged; restore it, or delete it") from None
