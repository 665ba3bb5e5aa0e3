"""Gives each reason for a failed check once, in words for the student."""

import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from softgrade.base.kinds import SLIP, Kind, cause_of
from softgrade.base.location import at
from softgrade.base.points import total
from softgrade.base.result import Cause, Failure
from softgrade.base.text import listed
from softgrade.softmax_judge.diagnosis.blockers import Blocker, blockers
from softgrade.softmax_judge.diagnosis.clues import from_clues, is_answered
from softgrade.softmax_judge.diagnosis.diagnose import diagnose
from softgrade.softmax_judge.diagnosis.finding import Findings, MistakeEvidence
from softgrade.softmax_judge.diagnosis.hints import cause_without_name
from softgrade.softmax_judge.diagnosis.observations import observations
from softgrade.softmax_judge.diagnosis.prober import Inconclusive
from softgrade.softmax_judge.judging.examiner import Examiner
from softgrade.softmax_judge.judging.failure import describe
from softgrade.softmax_judge.judging.judge import judge
from softgrade.softmax_judge.judging.shrink import shrink
from softgrade.softmax_judge.judging.trial import ScriptTrial
from softgrade.softmax_judge.judging.verdict import SuiteVerdict, cost, points
from softgrade_reference.mistakes.calling import INTEGER_INPUT, MUTATES_INPUT
from softgrade_reference.mistakes.catalogue import MISTAKES
from softgrade_reference.protocol import PROBS, Command

_MOST_SHRUNK = 4  # Beyond these, the cases are shown as they are.
_ADVISED = (MUTATES_INPUT.id, INTEGER_INPUT.id)

Causes = tuple[list[Cause], list[Cause]]  # The named, and the unexplained.


def causes_of(verdict: SuiteVerdict, examiner: Examiner, mended: Sequence[str] = ()) -> Causes:
    """Explains a verdict, as the named mistakes and the failures that are left unexplained."""
    failures = {id: witness.trial for id, witness in verdict.failed.items()}
    with suppress(Inconclusive):
        for blocker in blockers(failures, examiner):
            if blocker.mistake.id not in mended and (
                found := _behind(blocker, verdict, examiner, mended)
            ):
                return found
    findings = diagnose(verdict, examiner)
    mistakes = each_once(_named(finding, examiner) for finding in findings.named)
    explained = {id for mistake in mistakes for id in mistake.checks}
    others = unexplained(
        {k: v for k, v in failures.items() if k not in explained}, examiner, findings
    )

    def priced(causes: list[Cause]) -> list[Cause]:
        return [
            replace(cause, points=cost(examiner.suite, verdict, cause.checks)) for cause in causes
        ]

    return priced(mistakes), priced(others)


def advice(failures: Mapping[str, ScriptTrial], examiner: Examiner) -> list[Cause]:
    """Explains the failed checks that are worth nothing.

    What else goes wrong in them is said elsewhere.
    """
    failing: dict[str, ScriptTrial] = {}
    for id in failures:
        cases = (case for case in examiner.suite.cases if case.check == id)
        trials = (
            examiner.trial(case.script)
            for case in cases
            if is_answered(case.script[0].command, examiner)
        )
        if failed := next((trial for trial in trials if trial.fault), None):
            failing[id] = failed
    found = (
        finding for finding in from_clues(failing, examiner) if finding.variant.mistake in _ADVISED
    )
    return [_named(finding, examiner) for finding in found]


def each_once(mistakes: Iterable[Cause]) -> list[Cause]:
    """Merges the causes that have one id. The catalogue's mistakes come first, in its order."""
    merged: dict[object, Cause] = {}
    for cause in mistakes:
        key = cause.slips if cause.id == SLIP else cause.id
        first = merged.setdefault(key, replace(cause, points=0.0))
        checks = tuple(dict.fromkeys(first.checks + cause.checks))
        merged[key] = replace(first, checks=checks, points=total([first.points, cause.points]))
    return [merged[key] for key in dict.fromkeys([*MISTAKES, *merged]) if key in merged]


def _behind(
    blocker: Blocker, verdict: SuiteVerdict, examiner: Examiner, mended: Sequence[str]
) -> Causes | None:
    suite, inner = examiner.suite, Examiner(blocker.asker, examiner.suite)
    without = judge(inner)
    mistakes, others = causes_of(without, inner, (*mended, blocker.mistake.id))
    score, most = (
        points(suite, without.outcomes),
        total(check.weight for check in suite.checks.values()),
    )
    gain = total([score, -points(suite, verdict.outcomes)])
    # Text is only extra if answers come with it: right ones, or ones that a model explains.
    if gain <= 0 and not any(cause.id != "unimplemented" and cause.points for cause in mistakes):
        return None
    spoiled = (id for id, w in verdict.failed.items() if id not in without.failed or w.trial.fault)
    note = f"without this, the score would be {score:g} of {most:g}"
    finding = MistakeEvidence(
        blocker.mistake.variants[0], blocker.witness, tuple(spoiled), notes=(note,)
    )
    blocking = replace(_named(finding, examiner), points=max(gain, 0.0))

    def visible(causes: list[Cause]) -> list[Cause]:
        return [
            replace(cause, checks=tuple(id for id in cause.checks if id in verdict.failed))
            for cause in causes
        ]

    return each_once([blocking, *visible(mistakes)]), visible(others)


def _named(finding: MistakeEvidence, examiner: Examiner) -> Cause:
    variant, witness, checks, queries, notes, rival = finding
    mistake, failure = MISTAKES[variant.mistake], _located(witness, examiner)
    if queries:
        subject = f"in {listed(queries)}, {examiner.asker.subject}"
        is_one_function = examiner.suite.form and not queries[1:]
        notes = (
            f"{queries[0] if is_one_function else subject} behaves as if it {variant.does}",
            *notes,
        )
    title = mistake.title
    if rival:
        title += f", or {MISTAKES[rival.mistake].title} ({rival.mistake})"
        notes = (*notes, f"no input tells that from one that {rival.does}")
    cause = cause_of(failure, checks, mistake.id, title)
    return replace(
        cause, notes=(*notes, mistake.why), help=mistake.nudge, constant=variant.constant
    )


def _located(trial: ScriptTrial, examiner: Examiner) -> Failure:
    failure = describe(trial, examiner.asker)
    values = (value for reply in trial.transcript.replies for value in reply.values or ())
    if failure.line is None and not all(map(math.isfinite, values)):
        return at(failure, examiner.asker.trace(trial.script))
    return failure


def unexplained(
    failures: Mapping[str, ScriptTrial], examiner: Examiner, findings: Findings
) -> list[Cause]:
    """Says what can be observed about failures that no model explains. Like ones are shown once."""
    groups: dict[object, list[str]] = {}
    for id, trial in failures.items():
        groups.setdefault(_likeness(trial, findings.faithful), []).append(id)
    causes: list[Cause] = []
    for checks in groups.values():
        trial = min((failures[id] for id in checks), key=lambda t: _rank(t, findings.faithful))
        if len(causes) < _MOST_SHRUNK:
            trial = shrink(trial, examiner, runs=30 if examiner.has_heard_numbers else 4)
        cause = cause_without_name(_located(trial, examiner), checks)
        query, notes = trial.failed_problem.query, list(observations(trial, examiner))
        if query is PROBS and findings.faithful:
            right = "is right" if len(findings.faithful) == 1 else "are right"
            notes.append(f"{listed(findings.faithful)} {right}, given these probabilities")
        if rivals := findings.undecided.get(query):
            ways = (f"as if it {variant.does} ({variant.mistake})" for variant in rivals[:3])
            notes.insert(
                0,
                "it is one or the other, and no input tells which: it behaves "
                f"{listed(ways, 'or')}",
            )
            cause = replace(cause, help=MISTAKES[rivals[0].mistake].nudge)
        causes.append(replace(cause, notes=tuple(notes)))
    return causes


def _likeness(trial: ScriptTrial, faithful: Sequence[Command]) -> object:
    if not trial.fault:
        return None
    if trial.fault.kind is Kind.WRONG_ANSWER:
        query = trial.failed_problem.query
        return PROBS if query in faithful else query, len(trial.problems) > 1
    last_words = trial.transcript.complaint.strip().rpartition("\n")[2]
    return trial.fault.kind, last_words if trial.fault.kind is Kind.CRASH else ""


def _rank(trial: ScriptTrial, faithful: Sequence[Command]) -> tuple[bool, int]:
    return trial.failed_problem.query in faithful, sum(
        1 + len(line.values) for line in trial.script
    )
