"""Each reason for a failed check, once, in words for the student."""

from collections.abc import Iterator, Mapping, Sequence

from softgrade.base.limits import Limits
from softgrade.base.result import Cause
from softgrade.diagnosis.diagnose import Finding
from softgrade.judging.failure import describe
from softgrade.judging.shrink import shrink, without_classes
from softgrade.judging.trial import Examiner, Kind, Trial
from softgrade_reference.mistakes.catalogue import MISTAKES
from softgrade_reference.parsing import is_sendable
from softgrade_reference.protocol import LOGITS, Command, Script, line, parts
from softgrade_reference.symptoms import recentred, symptoms

_MOST_SHRUNK = 4  # Beyond these, the cases are shown as they are.


def named(finding: Finding, limits: Limits) -> Cause:
    variant, witness, checks, queries = finding
    mistake, failure = MISTAKES[variant.mistake], describe(witness, limits)
    where = f"in {_listed(queries)}, " if queries else ""
    notes = (f"{where}the program behaves as if it {variant.does}",) if queries else ()
    return Cause(
        id=mistake.id,
        title=mistake.title,
        input=failure.input,
        failure=failure,
        checks=checks,
        notes=(*notes, mistake.why),
        help=mistake.nudge,
        constant=variant.constant,
    )


def unexplained(failures: Mapping[str, Trial], examiner: Examiner, limits: Limits) -> list[Cause]:
    """What can be observed about failures that no model explains. Like ones are shown once."""
    groups: dict[object, list[str]] = {}
    for id, trial in failures.items():
        groups.setdefault(_likeness(trial), []).append(id)
    causes: list[Cause] = []
    for checks in groups.values():
        trial = min((failures[id] for id in checks), key=_size)
        if len(causes) < _MOST_SHRUNK:
            trial = shrink(trial, examiner, runs=30)
        failure = describe(trial, limits)
        notes = tuple(_observations(trial, examiner))
        causes.append(
            Cause(failure.kind, failure.message, failure.input, failure, (*checks,), notes)
        )
    return causes


def _likeness(trial: Trial) -> object:
    if not trial.fault:
        return None
    if trial.fault.kind is Kind.WRONG_ANSWER:
        return trial.questions[trial.fault.answer].query, len(trial.questions) > 1
    last_words = trial.run.stderr.strip().rpartition("\n")[2]
    return trial.fault.kind, last_words if trial.fault.kind is Kind.CRASH else ""


def _size(trial: Trial) -> int:
    return sum(1 + len(each.values) for each in trial.script)


def _observations(trial: Trial, examiner: Examiner) -> Iterator[str]:
    if not trial.fault or trial.hit_a_limit:
        return

    def passes(script: Script) -> bool:
        return is_sendable(script) and not examiner.trial(script, trial.rule).fault

    question = trial.questions[trial.fault.answer]
    size = len(question.logits)
    if trial.fault.kind is Kind.WRONG_ANSWER:
        yield from symptoms(question, trial.answers[trial.fault.answer] or (), trial.rule)
    if len(trial.questions) > 1 or len(trial.script) > 3 or trial.script[0].command is not LOGITS:
        if all(map(passes, parts(trial.script))):
            yield "each query is right when it is asked alone, just after its setters"
    elif size > 3 and passes(without_classes(trial.script, range(size - 1, size))):
        yield f"it fails with {size:,} classes and passes with {size - 1:,}"
    elif (logits := recentred(question)) and passes((line(LOGITS, logits), *trial.script[1:])):
        yield "shifting all the logits by one amount changes the answer, which it must not"


def _listed(queries: Sequence[Command]) -> str:
    return " and ".join(filter(None, [", ".join(queries[:-1]), queries[-1]]))
