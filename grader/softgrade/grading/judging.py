"""Has each part of a config judge a submission."""

from collections.abc import Callable, Sequence

from softgrade.base.result import CheckResult, Result, Status
from softgrade.grading.config import Config
from softgrade.grading.follow_through import Judge
from softgrade.grading.memory import RememberedJudgement
from softgrade.grading.scoring import with_checks
from softgrade.part import Judgement, Subject

# Told of the checks as they are decided, and then of the score, before the diagnosis.
Watcher = Callable[[Result], None]


def unwatched(result: Result) -> None:
    """Ignores a result in progress, for when nobody is watching."""


def judged(
    subject: Subject,
    result: Result,
    config: Config,
    watcher: Watcher = unwatched,
    remembered: RememberedJudgement | None = None,
) -> list[Judgement]:
    """Has each part judge the subject on what is not remembered, and returns the judgements."""
    judgements: list[Judgement] = [remembered] if remembered else []

    def tell(checks: Sequence[CheckResult]) -> None:
        earlier = (check for judgement in judgements for check in judgement.checks)
        watcher(with_checks(result, [*earlier, *checks], config))

    for part in config.parts_without(remembered.questions if remembered else ()):
        hides = config.show_seeded_cases is False
        judgements.append(part.judge(subject, hides, None if watcher is unwatched else tell))
    return judgements


def checks_under(subject: Subject) -> Judge:
    """Returns a function that judges the subject under a config, and seeks no causes."""

    def judge(config: Config) -> list[CheckResult]:
        judgements = judged(subject, Result(status=Status.ERROR), config)
        return [check for judgement in judgements for check in judgement.checks]

    return judge
