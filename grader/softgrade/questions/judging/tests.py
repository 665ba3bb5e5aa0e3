"""Runs the tests of a hand-in's variables. Of a hidden one, only whether it passes comes back."""

from collections.abc import Sequence
from contextlib import nullcontext

from softgrade.calling.responses import Response
from softgrade.part import HIDDEN_LACK, Subject
from softgrade.questions.judging.trials import KeyedQuestion, Trial, try_all
from softgrade.questions.key.inside.records import Case

Work = Sequence[tuple[KeyedQuestion, Sequence[Case]]]


def try_tests(subject: Subject, work: Work) -> dict[str, list[Trial]]:
    """Returns each question's trials."""
    public = [(asked, [c for c in cases if not c.is_a_hidden_test]) for asked, cases in work]
    trials = _with_a_second_chance(subject, public)
    if not (secret := [pair for pair in work if any(c.is_a_hidden_test for c in pair[1])]):
        return trials
    # The public tests run again first, since a hidden one may use what they define.
    needs = {a.question.id: a.question.needs([c.test for c in cases]) for a, cases in secret}
    with subject.apart(needs) if subject.apart else nullcontext(subject) as other:
        for id, tried in _with_a_second_chance(other, secret).items():
            trials[id] += (_bare(t, other) for t in tried if t.case.is_a_hidden_test)
    return trials


def _with_a_second_chance(subject: Subject, work: Work) -> dict[str, list[Trial]]:
    """Doubts our choice of statements before the student, and tries what fails with all of them."""
    assert subject.caller
    trials = try_all(subject.caller, work)
    failing = [pair for pair in work if any(map(_may_be_ours, trials[pair[0].question.id]))]
    if failing and subject.is_contained and not subject.caller.runs_everything:
        for id, again in try_all(subject.caller.with_everything(), failing).items():
            if sum(trial.fails for trial in again) < sum(trial.fails for trial in trials[id]):
                trials[id] = again
    return trials


def _may_be_ours(trial: Trial) -> bool:
    return trial.fails and not (trial.ended or trial.response.is_unwritten)


def _bare(trial: Trial, subject: Subject) -> Trial:
    """Returns the trial with nothing that the student's code has said."""
    if not trial.fails:
        return Trial(trial.case, Response(trial.case.answers[0].value))
    is_lacking = trial.complaint and subject.is_the_machines_fault(trial.complaint)
    return Trial(trial.case, Response(raised="Error", traceback=HIDDEN_LACK if is_lacking else ""))
