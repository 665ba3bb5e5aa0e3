"""Judges a hand-in again where its failure may not be its own: with all statements or with help."""

from collections.abc import Mapping

from softgrade.base.result import CheckResult, Result, Status
from softgrade.grading.config import Config
from softgrade.grading.follow_through import Retry
from softgrade.grading.judging import checks_under, judged
from softgrade.grading.opening import OpenHandIn, opened
from softgrade.part import Judgement


def with_a_second_chance(
    submission: OpenHandIn, judgements: list[Judgement], config: Config
) -> tuple[OpenHandIn, list[Judgement]]:
    """Doubts our choice of statements before the student: tries once with all of them.

    Only a sandbox makes that safe, since they may train a model or overwrite one.
    """
    caller, selection = submission.subject.caller, submission.selection
    if not (submission.subject.is_contained and caller and selection and selection.leaves_work_out):
        return submission, judgements
    requests = [request for judgement in judgements for request in judgement.simplest_failures()]
    if not requests:
        return submission, judgements
    other = caller.with_everything()
    before, after = (
        asker.ask([requests], lambda _, e: e.responses)[0] for asker in (caller, other)
    )
    if len(after) == len(requests) and repr(after) != repr(before):  # A nan equals no nan.
        subject = submission.subject._replace(caller=other)
        again = judged(subject, Result(status=Status.ERROR), config)
        if _score(again) > _score(judgements):
            return submission._replace(subject=subject), again
    return submission, judgements


def _score(judgements: list[Judgement]) -> float:
    return sum(check.score for judgement in judgements for check in judgement.checks)


def retry_with_excerpts(submission: OpenHandIn, config: Config) -> Retry | None:
    """Returns a way to judge with parts of the solution, if they are here and cannot leak."""
    if not (config.excerpts and submission.containment.is_offline):
        return None

    def retry(narrowed: Config, excerpts: Mapping[str, str]) -> list[CheckResult]:
        # A sandbox of its own leaves no way to pass the excerpts on to a later run.
        with opened(submission.source, config, submission.containment) as other:
            assert other.subject.caller and submission.subject.caller
            other.subject.caller.lent = excerpts
            other.subject.caller.runs_everything = submission.subject.caller.runs_everything
            return checks_under(other.subject)(narrowed)

    return retry
