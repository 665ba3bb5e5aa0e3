"""Holds one script's replies against the verdict rule."""

from collections.abc import Sequence
from typing import NamedTuple

from softgrade.base.kinds import Kind
from softgrade.base.limits import Limit
from softgrade.softmax_judge.asking.asker import Reply, Transcript
from softgrade_reference.protocol import Problem, Script, problems
from softgrade_reference.verdict import Rule


class Fault(NamedTuple):
    """A fault is the first thing that is wrong with a script's replies."""

    kind: Kind | Limit
    answer: int = 0  # Which of the script's queries.
    places: Sequence[int] = ()  # Which of that answer's values.
    message: str = ""
    clue: str = ""


class ScriptTrial:
    """A trial is a script, and what came of it.

    `fault` is the first thing wrong, if any. How the process then ends is judged apart.
    """

    def __init__(self, script: Script, transcript: Transcript, rule: Rule) -> None:
        self.script, self.transcript, self.rule = script, transcript, rule
        self.problems = list(problems(script))
        pairs = enumerate(zip(self.problems, transcript.replies))
        faults = [_fault(index, problem, reply, rule) for index, (problem, reply) in pairs]
        self.fault = next(filter(None, faults), None)
        self.right = [fault is None for fault in faults]
        if self.fault and (not transcript.is_whole or self.hit_a_limit):
            # Past a missing or surplus answer, no one can say which query an answer belongs to.
            self.right = [index < self.fault.answer for index in range(len(self.problems))]

    @property
    def hit_a_limit(self) -> bool:
        """Returns whether a limit ended the run."""
        return self.fault is not None and isinstance(self.fault.kind, Limit)

    @property
    def failed_problem(self) -> Problem:
        """Returns the problem that was answered wrongly, or else the last."""
        return self.problems[self.fault.answer if self.fault else -1]


def _fault(index: int, problem: Problem, reply: Reply, rule: Rule) -> Fault | None:
    places = [] if reply.values is None else rule.wrong_places(problem, reply.values)
    if reply.values is not None and not places:
        return None
    if reason := reply.reason:
        return Fault(reason.kind, index, (), reason.message, reason.clue)
    return Fault(Kind.WRONG_ANSWER, index, places)
