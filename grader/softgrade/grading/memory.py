"""Spares a question that has passed another grading, while nothing that it rests on has changed.

A question that fails is always graded again, since what is said of it may rest on any other.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from softgrade.base.digests import digest_of_data
from softgrade.base.result import CheckResult, Outcome, Result
from softgrade.grading.config import Config
from softgrade.grading.opening import OpenHandIn
from softgrade.part import Causes, WrongAnswers

Bases = Mapping[str, str]  # By question, a digest of all that its checks rest on.


class Memory(NamedTuple):
    """A memory is what is known from the last grading of a hand-in."""

    # A digest of the hand-in and the machine. With none, the code may have been edited since.
    setting: str = ""
    settled: Mapping[str, str] = {}  # Those that passed by themselves, with nothing to say of them.
    checks: Sequence[CheckResult] = ()


class RememberedJudgement:
    """This is the judgement of the questions that are not asked again."""

    def __init__(self, memory: Memory, bases: Bases, config: Config) -> None:
        same = {id for id, basis in memory.settled.items() if bases.get(id) == basis}
        groups = list(_judged_together(config)) if same else []
        while torn := [group for group in groups if group & same and not group <= same]:
            same = same.difference(*torn)
        self.questions = same
        kept = [id for id, check in config.checks.items() if check.question in self.questions]
        passed = {check.id: check for check in memory.checks}
        self.checks = [replace(passed[id], question=config.checks[id].question) for id in kept]
        self.has_numbers = bool(self.checks)

    def complaints(self) -> list[str]:
        """Returns none, as nothing has failed."""
        return []

    def simplest_failures(self) -> list[dict[str, Any]]:
        """Returns none."""
        return []

    def failing_requests(self) -> dict[str, list[dict[str, Any]]]:
        """Returns none."""
        return {}

    def wrong_answers(self) -> dict[str, WrongAnswers]:
        """Returns none."""
        return {}

    def causes(self, silenced: Collection[str] = ()) -> Causes:
        """Returns none."""
        return Causes([], [], [])


def _judged_together(config: Config) -> Iterator[set[str]]:
    """Yields sets of questions of which none can be asked without the others."""
    if config.softmax:
        yield {check.question for check in config.softmax.checks}
    for question in config.questions:
        yield {question.id, question.part_of or question.id}
        yield {question.id, *(q.id for q in config.questions if q.part_of == question.id)}
        # The search for a slip in a backward pass has to keep the forward pass right.
        titles = {title for _, title in question.names.callees}
        yield {question.id, *(q.id for q in config.questions if q.names.subject in titles)}


def bases_of(config: Config, submission: OpenHandIn, setting: str) -> Bases:
    """Returns what each question rests on. With `only`, a result is too partial to remember."""
    if config.only or not (setting or submission.code):
        return {}
    common = digest_of_data(setting, config.settings_but("points", "weights", "excerpts"))
    digests = {id: digest for part in config.parts for id, digest in part.digests.items()}
    code = {} if setting else _code_by_question(config, submission)
    return {id: digest_of_data(common, digest, code.get(id)) for id, digest in digests.items()}


def _code_by_question(config: Config, submission: OpenHandIn) -> dict[str, object]:
    """Returns the statements that each question needs, with all that run and define nothing."""
    from softgrade.loading.selection import Selection
    from softgrade.loading.statements import DEFINITIONS

    code, everything = submission.code, submission.selection
    assert code and everything
    data = {name: content for name, content in code.files.items() if name not in code.by_file}
    shared, found = digest_of_data(data, code.entries), dict[str, object]()
    for id, calls in config.calls.items():
        names = {name for call in calls for name in call.students}
        needed = Selection(code, names, config.libraries).kept if calls else code.statements
        found[id] = [shared] + [
            (statement.location.file, statement.text)
            for statement in code.statements
            if statement in needed
            or (statement in everything.kept and not isinstance(statement.node, DEFINITIONS))
        ]
    return found


def settled_in(result: Result, bases: Bases, config: Config, excused: Collection[str]) -> Bases:
    """Returns the bases of the questions that need not be asked again."""
    questions = {id: check.question for id, check in config.checks.items()}
    questions |= {id: question for part in config.parts for id, question in part.advised.items()}
    remarked = [check for cause in result.causes + result.advice for check in cause.checks or [""]]
    if not questions.keys() >= {*remarked}:
        return {}
    failed = (check.id for check in result.checks if check.outcome is not Outcome.PASSED)
    unsettled = {*excused, *map(questions.get, [*remarked, *failed])}
    return {id: basis for id, basis in bases.items() if id not in unsettled}
