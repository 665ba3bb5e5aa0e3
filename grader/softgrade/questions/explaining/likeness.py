"""Sums up a question's wrong answers, so that students who give the same ones can be found."""

import numpy as np

from softgrade.base.digests import digest_of_data
from softgrade.part import WrongAnswers
from softgrade.questions.comparing.inside.rule import signature, unmasked
from softgrade.questions.explaining.draws import wrong_draws
from softgrade.questions.explaining.evidence import has_nan
from softgrade.questions.judging.trials import Trial
from softgrade.questions.judging.verdict import Verdict

_MOST_TOTALS = 12
_CHANCE = 0.12  # The share by which a mean over some hundred draws may differ between two.
_ROUNDING = 2e-5  # As a share of an array's absolute sum. It allows for float32.


def wrong_answers(verdict: Verdict) -> WrongAnswers | None:
    """Returns None if the question fails in some other way than by its answers, such as a crash."""
    question, cases = verdict.asked.question, verdict.asked.entry.cases
    failing = [trial for trial in verdict.trials if verdict.check_failed_by(trial)]
    # Two ways to write one mistake may overflow in different places.
    failing = [trial for trial in failing if not trial.case.extreme] or failing
    if (
        not question.is_compared
        or not failing
        or not all(trial.wrong and not trial.response.breach for trial in failing)
    ):
        return None
    has_right_basics = "basic" not in verdict.failed
    if question.random:
        return _wrong_distribution(verdict, failing[0], has_right_basics)
    wrong = [(trial, path, trial.got[path]) for trial in failing for path in trial.wrong]
    forms = [
        (cases.index(trial.case), path, got if isinstance(got, str) else got.shape)
        for trial, path, got in wrong
    ]
    arrays = [(t, path, got) for t, path, got in wrong if not isinstance(got, str)][:_MOST_TOTALS]
    totals = (signature(got).total or 0.0 for _, _, got in arrays)
    margins = (
        float(_ROUNDING * np.nansum(abs(unmasked(got))) + trial.standards[path].tolerance)
        for trial, path, got in arrays
    )
    # A str that is no `Text` stands for None, or for an object that could not be compared.
    is_answered = all(type(got) is not str for _, _, got in wrong)
    is_blank = bool(arrays) and not has_right_basics and not any(g.any() for _, _, g in arrays)
    is_plausible = is_answered and not (is_blank or any(map(has_nan, failing)))
    pattern = digest_of_data(forms)
    return WrongAnswers(pattern, tuple(totals), tuple(margins), is_plausible, has_right_basics)


def _wrong_distribution(verdict: Verdict, trial: Trial, has_right_basics: bool) -> WrongAnswers:
    """Two are alike if they have the same mistakes, with as many zeros and of the same size."""
    mistakes = [finding.id for finding in wrong_draws(verdict.asked.question, trial)]
    shifted = [
        deviation
        for deviation in trial.assessment.deviations
        if deviation.is_shifted and deviation.statistic.kind in ("zeros", "square")
    ]
    place = verdict.asked.entry.cases.index(trial.case)
    pattern = digest_of_data(mistakes, place, [deviation.statistic for deviation in shifted])
    means = tuple(deviation.mean for deviation in shifted)
    is_plausible = bool(mistakes) and not trial.assessment.is_constant
    margins = tuple(_CHANCE * max(mean, 0.5) for mean in means)
    return WrongAnswers(pattern, means, margins, is_plausible, has_right_basics)
