"""Says how many points each cause has cost, question by question."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from softgrade.base.result import Result
from softgrade.reports.wording import UNWRITTEN

# One id stands for many mistakes here, which only their titles tell apart.
_NAMED_BY_TITLE = ("near-miss", "ignored-argument", "special-case")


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
    title: str  # The commonest among them.
    points: float
    submissions: list[str]  # The first has that title.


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


def topics(losses: Mapping[str, Sequence[Loss]]) -> list[SharedCause]:
    """Returns what the class got wrong, the costliest first. `losses` are by submission."""
    groups = defaultdict[tuple[str, str, str], list[tuple[str, Loss]]](list)
    for name in losses:
        for loss in (loss for loss in losses[name] if loss.cause not in UNWRITTEN):
            kind = loss.title if loss.cause in _NAMED_BY_TITLE else ""
            groups[loss.question, loss.cause, kind].append((name, loss))
    found = []
    for (question, cause, _), members in groups.items():
        title = Counter(loss.title for _, loss in members).most_common(1)[0][0]
        names = [name for name, _ in sorted(members, key=lambda pair: pair[1].title != title)]
        points = round(sum(loss.points for _, loss in members), 2)
        found.append(SharedCause(question, cause, title, points, list(dict.fromkeys(names))))
    return sorted(found, key=lambda topic: (-topic.points, topic[:3]))
