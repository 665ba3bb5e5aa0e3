"""Finds the students who give the same wrong answers, which may be the right ones after all."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from softgrade.classes.running.rows import Row

# A group is large with this many members, and this share of those who answered the question.
_LARGE, _LARGE_SHARE = 3, 0.15
_MOST_VARIANTS = 200  # With one pattern. Each student is held against so many at most.


class Group(NamedTuple):
    """A group is two or more submissions with the same wrong answers to a question."""

    question: str
    members: list[Row]
    doubts: list[str]  # The reasons for which the solution deserves a look, if it does.


def groups(rows: Sequence[Row]) -> list[Group]:
    """Returns those that cast doubt on the solution first, and then the largest."""
    questions = dict.fromkeys(question for row in rows for question in row.wrong_answers)
    found = [group for question in questions for group in _groups(question, rows)]
    return sorted(
        found, key=lambda group: (-len(group.doubts), -len(group.members), group.question)
    )


def _groups(question: str, rows: Sequence[Row]) -> Iterator[Group]:
    by_pattern = defaultdict[str, list[list[Row]]](list)
    for row in sorted(rows, key=lambda row: row.name):
        if answers := row.wrong_answers.get(question):
            variants = by_pattern[answers.pattern]
            alike = (v for v in variants if answers.is_like(v[0].wrong_answers[question]))
            if members := next(alike, None):
                members.append(row)
            elif len(variants) < _MOST_VARIANTS:
                variants.append([row])
    answered = sum(_has_answered(row, question) for row in rows)
    for members in (v for variants in by_pattern.values() for v in variants if v[1:]):
        answers, doubts = members[0].wrong_answers[question], []
        if len(members) >= max(_LARGE, _LARGE_SHARE * answered):
            doubts.append(f"they are {len(members):,} of the {answered:,} who answered it")
        if answers.has_right_basics:
            doubts.append("they agree with your solution on every ordinary case")
        yield Group(question, members, doubts if answers.is_plausible else [])


def _has_answered(row: Row, question: str) -> bool:
    return question in row.wrong_answers or bool(getattr(row.questions.get(question), "score", 0))
