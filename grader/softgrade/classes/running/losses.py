"""Says how many points each cause has cost, question by question."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from softgrade.base.kinds import KINDS, SLIP
from softgrade.base.points import total
from softgrade.base.result import CheckResult, Fix, Result
from softgrade.reports.wording import UNWRITTEN

# Their titles quote an error or a size, which differs even where the mistake is the same.
_NAMED_BY_ID = ("crash", "build-error", "no-answer", "stray-text", "wrong-count", "missed-goal")


class Loss(NamedTuple):
    """A loss is what one cause has cost one student on one question.

    A program's has no question.
    """

    question: str
    cause: str
    title: str
    points: float


class SharedCause(NamedTuple):
    """This is a cause that some students share on one question."""

    question: str
    cause: str
    title: str  # It is true of them all.
    points: float
    submissions: list[str]


def losses_in(result: Result) -> Iterator[Loss]:
    """Yields the losses. A cause that spans questions is shared out by its checks' worth."""
    for cause in result.causes:
        worth = defaultdict[str, float](float)
        for check in (check for check in result.checks if check.id in cause.checks):
            worth[check.question] += check.max_score
        title = cause.title.removeprefix(f"{next(iter(worth), '')}: ")
        for question, points in worth.items():
            share = points / sum(worth.values()) if points else 0  # A test may be worth nothing.
            yield Loss(question, cause.id, title, cause.points * share)


def question_of(check: CheckResult) -> str:
    """Returns a check's question. A result with no questions leaves it in the check's id."""
    return check.question or check.id.partition("-")[0]


def earned_in(result: Result) -> dict[str, tuple[float, float]]:
    """Returns each question's points with its maximum, or nothing where there is no verdict."""
    by_question = defaultdict[str, list[CheckResult]](list)
    for check in result.checks if result.score is not None else ():
        by_question[question_of(check)].append(check)
    return {
        id: (total(check.score for check in checks), total(check.max_score for check in checks))
        for id, checks in by_question.items()
    }


def named_mistakes_in(result: Result) -> dict[str, tuple[str, ...]]:
    """Returns the mistakes on each question whose every cause is a named mistake."""
    ids = defaultdict[str, set[str]](set)
    for cause in result.causes:
        for check in result.checks:
            if cause.checks and not {check.id, *check.waits_for}.isdisjoint(cause.checks):
                ids[question_of(check)].add(cause.id)
    named = {cause.id for cause in result.mistakes} - {SLIP, *UNWRITTEN}
    return {question: tuple(sorted(its)) for question, its in ids.items() if its <= named}


def slips_in(result: Result, fixes: Sequence[Fix]) -> Iterator[Loss]:
    """Yields a loss for each cause that has a fix, with the way of that as its title."""
    for cause in result.causes:
        ways = sorted({fix.way for fix in fixes if fix.slip in cause.slips})
        for check in result.checks if ways else ():
            if check.id == cause.checks[0]:
                yield Loss(check.question, SLIP, "; ".join(ways), cause.points)


def topics(losses: Mapping[str, Sequence[Loss]]) -> list[SharedCause]:
    """Returns what the class got wrong, the costliest first. `losses` are by submission."""
    groups = defaultdict[tuple[str, str, str], list[tuple[str, Loss]]](list)
    for name in losses:
        for loss in (loss for loss in losses[name] if loss.cause not in UNWRITTEN):
            kind = "" if loss.cause in _NAMED_BY_ID else loss.title
            groups[loss.question, loss.cause, kind].append((name, loss))
    found = []
    for (question, cause, _), members in groups.items():
        title, *others = {loss.title for _, loss in members}
        title, names = KINDS[cause].title if others else title, [name for name, _ in members]
        points = round(sum(loss.points for _, loss in members), 2)
        found.append(SharedCause(question, cause, title, points, list(dict.fromkeys(names))))
    return sorted(found, key=lambda topic: (-topic.points, topic[:3]))
