"""One script's replies, held against the verdict rule."""

from collections.abc import Sequence
from typing import NamedTuple

from softgrade.asking.asker import Hearing, Kind, Reply
from softgrade.base.limits import Limit
from softgrade_reference.protocol import Question, Script, questions
from softgrade_reference.verdict import Rule


class Fault(NamedTuple):
    kind: Kind | Limit
    answer: int = 0  # Which of the script's queries.
    places: Sequence[int] = ()  # Which of that answer's values.
    message: str = ""
    clue: str = ""


class Trial:
    """`fault` is the first thing wrong, if any. How the process then ends is judged apart."""

    def __init__(self, script: Script, hearing: Hearing, rule: Rule) -> None:
        self.script, self.hearing, self.rule = script, hearing, rule
        self.questions = list(questions(script))
        pairs = enumerate(zip(self.questions, hearing.replies))
        faults = [_fault(index, question, reply, rule) for index, (question, reply) in pairs]
        self.fault = next(filter(None, faults), None)
        self.right = [fault is None for fault in faults]
        if self.fault and (not hearing.is_whole or self.hit_a_limit):
            # Past a missing or surplus answer, no one can say which query an answer belongs to.
            self.right = [index < self.fault.answer for index in range(len(self.questions))]

    @property
    def hit_a_limit(self) -> bool:
        return self.fault is not None and isinstance(self.fault.kind, Limit)

    @property
    def failed_question(self) -> Question:
        return self.questions[self.fault.answer if self.fault else -1]


def _fault(index: int, question: Question, reply: Reply, rule: Rule) -> Fault | None:
    places = [] if reply.values is None else rule.wrong_places(question, reply.values)
    if reply.values is not None and not places:
        return None
    if reason := reply.reason:
        return Fault(reason.kind, index, (), reason.message, reason.clue)
    return Fault(Kind.WRONG_ANSWER, index, places)
