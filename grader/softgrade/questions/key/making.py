"""Makes the key, by having the solution answer each question in a process of its own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import msgspec

from softgrade.base.errors import GraderError
from softgrade.base.progress import progress
from softgrade.calling.caller import Caller
from softgrade.calling.inside.values import Value
from softgrade.questions.comparing.inside.comparisons import assess
from softgrade.questions.comparing.inside.right_answer import RightAnswer
from softgrade.questions.key.inside.records import Case, Flaw, PlacedNearMiss, Remarks
from softgrade.questions.key.stored import Entry
from softgrade.questions.question import Question

TOOL = "questions"  # The package whose `inside` folders have to be beside the solution.
_MODULE = "questions.key.inside.tool"


class Unanswered(GraderError):
    """The solution cannot answer some questions."""

    def __init__(self, reasons: Mapping[str, str]) -> None:
        super().__init__("\n".join(f"questions.{id}: {why}" for id, why in reasons.items()))


class Refusal(NamedTuple):
    """A refusal says why a question cannot be asked."""

    message: str
    flaw: Flaw | None = None


class KeySettings(NamedTuple):
    """This is what the key depends on, besides the questions and the solution."""

    decimals: int
    seed: int
    seconds: float  # For one call of the solution.

    def orders_for(self, question: Question) -> dict[str, Any]:
        """Returns what `inside/tool.py` needs to know of a question."""
        return question._asdict() | {
            "seed": self.seed,
            "decimals": question.decimals_or(self.decimals),
            "seconds": question.cpu_seconds or self.seconds,
            "request": question.request,
            "sizes": question.sizes,
            "subject": question.names.subject,
            "sent": question.sent,
            "stored": [*question.sent, *question.measured_names] if question.measure else None,
        }


@dataclass
class Study:
    """A study is what came of one question: its part of the key, and what only the instructor is
    told.
    """

    entry: Entry
    remarks: Remarks
    passing: list[PlacedNearMiss]  # The near misses that no case notices.
    versions: list[str] = field(default_factory=list)  # The other files whose answers count.


@dataclass
class _Message:
    """A message is one line from `inside/tool.py`, which has one of these fields."""

    case: Case | None = None
    withdrawn: int | None = None  # The place of a case among the seeded ones.
    remarks: Remarks | None = None
    tried: PlacedNearMiss | None = None
    answer: RightAnswer | None = None
    flaw: Flaw | None = None  # For want of an answer.
    error: Refusal | None = None


def studied(
    caller: Caller, questions: Sequence[Question], settings: KeySettings
) -> tuple[dict[str, Study], dict[str, Refusal]]:
    """Returns a study of each question that the solution can answer, and why it cannot others."""
    # Those with many inputs take longest, and must not be left to run alone at the end.
    ordered = sorted(questions, key=lambda question: -len(str(question.inputs)))
    with progress("Making the key", len(ordered)) as advance:
        batches = [[settings.orders_for(question)] for question in ordered]
        outcomes = caller.use_tool(_MODULE, batches, lambda *_: advance())
    return _studies_of(
        {question: outcomes[ordered.index(question)] for question in questions}, settings.decimals
    )


def _studies_of(
    outcomes: Mapping[Question, tuple[list[Any], str]], decimals: int
) -> tuple[dict[str, Study], dict[str, Refusal]]:
    """Reads, for each question, what the tool sent and how it ended."""
    studies, errors = dict[str, Study](), dict[str, Refusal]()
    for question, (replies, ending) in outcomes.items():
        messages = _read(replies)
        remarks = next((message.remarks for message in messages if message.remarks), None)
        if not remarks:  # They follow the last of the usual cases.
            errors[question.id] = _error(messages, ending)
            continue
        sent = [message.case for message in messages if message.case]
        withdrawn = {message.withdrawn for message in messages}
        seeded = enumerate(case for case in sent if case.is_seeded)
        cases = [case for case in sent if not case.is_seeded]
        cases += [case for place, case in seeded if place not in withdrawn]
        tried = [message.tried for message in messages if message.tried]
        entry = Entry(question.digest(decimals), question.dtype, cases, [], call=question.call)
        entry.hidden_tests = len(question.hidden_tests)
        studies[question.id] = Study(entry, remarks, tried)
    # What one question cannot see may be another's business, as a forward pass's output is.
    settled = {t.id for study in studies.values() for t in study.passing if t.near_miss.behaviours}
    for study in studies.values():
        tried = [t for t in study.passing if t.near_miss.behaviours or t.id not in settled]
        settled |= {attempt.id for attempt in tried}
        study.entry.near_misses = [attempt.near_miss for attempt in tried]
        study.passing = [attempt for attempt in tried if not attempt.near_miss.behaviours]
    return studies, errors


def add_version(
    caller: Caller,
    name: str,
    studies: Mapping[Question, Study],
    settings: KeySettings,
    is_vetted: bool = True,
) -> None:
    """Adds the answers of another sound version, called `name`, where they differ.

    A case that it cannot answer is dropped. But unless it `is_vetted`, as the instructor's code is,
    the solution's answer stands where it crashes or overflows.
    """
    studies = {q: study for q, study in studies.items() if q.is_compared and study.entry.cases}
    batches = [
        [
            settings.orders_for(question)
            | {"strict": [Flaw.TIE] if study.remarks.has_strict_ties else []},
            *({**vars(case), "answers": []} for case in study.entry.cases),
        ]
        for question, study in studies.items()
    ]
    errors = {}
    outcomes = caller.use_tool(_MODULE, batches)
    for (question, study), (replies, ending) in zip(studies.items(), outcomes):
        messages, cases = _read(replies), study.entry.cases
        answers = {case: message.answer for case, message in zip(cases, messages) if message.answer}
        if len(messages) < len(cases) or any(message.error for message in messages):
            errors[question.id] = f"with {name}, {_error(messages, ending).message}"
        elif not any(case.check == "basic" and not case.is_seeded for case in answers):
            errors[question.id] = f"{name} has no fair answer to any ordinary case"
        elif not _are_known(caller, question, answers, checks_secret_cases=not is_vetted):
            for case, message in zip(cases, messages):
                if message.flaw and not (is_vetted or message.flaw.is_an_accident):
                    answers[case] = case.answers[0]
            _keep_only(study.entry, [case for case in cases if case in answers])
            study.versions.append(name)
            for case, answer in answers.items():
                case.answers.append(answer)
    if errors:
        raise Unanswered(errors)


def _are_known(
    caller: Caller,
    question: Question,
    answers: Mapping[Case, RightAnswer],
    checks_secret_cases: bool,
) -> bool:
    """Returns whether the version that `caller` calls gives the solution's answers."""
    values: dict[Case, Value | None] = {
        case: answer.value
        for case, answer in answers.items()
        if checks_secret_cases or not case.is_seeded
    }
    if question.random:  # Its answer is one draw, and it takes many to tell.
        batches = [[question.request | case.request | {"inputs": case.inputs}] for case in values]
        replies = caller.ask(batches, lambda _, exchange: exchange.responses)
        values = {case: reply[0].value if reply else None for case, reply in zip(values, replies)}
    return all(
        value is not None and not assess(value, case.answers[0], case.inputs).wrong
        for case, value in values.items()
    )


def _keep_only(entry: Entry, cases: list[Case]) -> None:
    """Drops the cases that one of the sound versions cannot answer."""
    places = {entry.cases.index(case): place for place, case in enumerate(cases)}
    entry.cases = cases
    for index, near_miss in enumerate(entry.near_misses):
        kept = [
            behaviour._replace(case=places[behaviour.case])
            for behaviour in near_miss.behaviours
            if behaviour.case in places
        ]
        entry.near_misses[index] = replace(near_miss, behaviours=kept)


def _read(replies: Sequence[Any]) -> list[_Message]:
    return [msgspec.convert(reply, _Message) for reply in replies if reply]


def _error(messages: Sequence[_Message], ending: str) -> Refusal:
    said = (message.error for message in messages if message.error)
    return next(said, Refusal(f"the solution {ending or 'ended Python'}"))
