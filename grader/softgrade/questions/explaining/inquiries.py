"""Sets out a question's public cases for the search for a slip, and judges what that finds."""

import math
from collections.abc import Mapping, Sequence

from softgrade.base.result import Cause
from softgrade.base.text import listed
from softgrade.calling.caller import Caller
from softgrade.calling.slips.inside.goals import Goal
from softgrade.calling.slips.search import Inquiry, Proof
from softgrade.questions.judging.trials import Trial, size_of, try_all
from softgrade.questions.judging.verdict import Verdict

# The judge still tries the cases that are no goals, as too many or with too many values.
_MOST_GOALS, _MOST_VALUES = 16, 1500
_CLAIMS = {
    "basic": "it is right on ordinary inputs",
    "shapes": "it is right for every shape and setting",
    "extreme": "it is right on very large and very small values",
}


def inquiry(
    cause: Cause,
    verdict: Verdict,
    verdicts: Mapping[str, Verdict],
    graded: Sequence[str],
    hides: bool,
) -> Inquiry | None:
    """Returns what finds the line of a cause, unless edits can show nothing about it.

    A test or a measure can be met by chance, and a random answer takes too long to judge.
    """
    question = verdict.asked.question
    trials = _shown(verdict, hides)
    if not question.is_compared or question.random or not trials:
        return None
    if any(trial.ended or trial.response.breach or trial.response.missing for trial in trials):
        return None
    checks = [check.rpartition("-")[2] for check in cause.checks]
    checks = verdict.failed if not {*checks} <= {*verdict.failed} else checks
    # An edit of the forward pass may mend the backward one, if the forward's own question holds.
    titles = {title for _, title in question.names.callees}
    partners = [
        other
        for other in verdicts.values()
        if other is not verdict and other.asked.question.is_compared
        if other.asked.question.names.subject in titles and not other.asked.question.random
    ]
    small = [trial for trial in trials if size_of(trial.case) <= _MOST_VALUES]
    failing = [t for t in small if t.fails and {"basic", verdict.check_failed_by(t)} & {*checks}]
    failing.sort(key=lambda trial: size_of(trial.case))
    passing = [trial for trial in small if not trial.fails]  # The usual case comes first.
    goals = [_goal(verdict, trial) for trial in failing[:_MOST_GOALS] + passing[:_MOST_GOALS]]
    for partner in partners:
        goals += [_goal(partner, trial) for trial in _shown(partner, hides)[:2] if not trial.fails]

    def judge(edited: Caller) -> Proof | None:
        before = {other: _shown(other, hides) for other in [verdict, *partners]}
        work = [(other.asked, [trial.case for trial in its]) for other, its in before.items()]
        found = try_all(edited, work)
        after = {
            other: [trial.against(other.version) for trial in found[other.asked.question.id]]
            for other in before
        }
        if not all(_keeps_what_was_right(before[other], after[other]) for other in before):
            return None
        return _proof(verdict, checks, trials, after[verdict], hides)

    spared = [*verdict.asked.support, *({*graded} - {*question.names.students})]
    # A partner that fails has its own search, and its own report.
    spared += [other.asked.question.names.subject for other in partners if other.failed]
    subject = question.names.subject.rpartition(".")[2]
    return Inquiry(cause, goals, judge, subject, sorted(spared))


def _shown(verdict: Verdict, hides: bool) -> list[Trial]:
    if hides and verdict.asked.question.hidden:
        return []
    return [trial for trial in verdict.trials if not (hides and trial.case.is_seeded)]


def _goal(verdict: Verdict, trial: Trial) -> Goal:
    request = verdict.asked.request(trial.case.inputs) | trial.case.request
    tolerances = {path: standard.tolerance for path, standard in trial.standards.items()}
    return Goal(request, trial.case.answers[verdict.version].encoded, tolerances, trial.fails)


def _keeps_what_was_right(before: Sequence[Trial], after: Sequence[Trial]) -> bool:
    passing = {trial.case for trial in after if not trial.fails}
    return all(trial.case in passing for trial in before if not trial.fails)


def _proof(
    verdict: Verdict, checks: Sequence[str], before: list[Trial], after: list[Trial], hides: bool
) -> Proof | None:
    """Says the most that is so: every case passes, or some checks do, or some arrays are right."""
    passing = {trial.case for trial in after if not trial.fails}
    failed = {trial.case.check for trial in before if trial.case not in passing}
    if not failed:
        return Proof((math.inf,), f"every {'public case' if hides else 'case'} passes")
    costly = {*map(verdict.check_failed_by, after)}
    if len(after) == len(before) and costly.isdisjoint([*checks, "basic"]):
        return Proof((len(_CLAIMS) - len(failed), 0), _CLAIMS[checks[0]])
    if len(after) < len(before) or not all(trial.got for trial in before + after):
        return None
    still_wrong = {path for trial in after for path in trial.wrong}
    paths = {path: None for trial in before for path in trial.wrong if path not in still_wrong}
    labels = [verdict.asked.question.label_of(path) for path in paths]
    if not labels:
        return None
    return Proof((-1, len(labels)), f"{listed(labels)} {'are' if labels[1:] else 'is'} right")
