"""Decides which of a question's checks have passed."""

from collections.abc import Sequence

from softgrade.base.points import SHARES
from softgrade.questions.judging.trials import KeyedQuestion, Trial
from softgrade.questions.key.inside.records import HIDDEN


class Verdict:
    """A verdict is one question's trials, held against the sound version that the hand-in follows
    best.
    """

    def __init__(self, asked: KeyedQuestion, trials: Sequence[Trial], version: int = 0) -> None:
        self.asked, self.version = asked, version
        self.trials = [trial.against(version) for trial in trials]
        self._has_shapes = any(case.check == "shapes" for case in asked.entry.cases)
        charged = set(map(self.check_failed_by, self.trials)) - {""}
        checks = dict.fromkeys([*SHARES, *(trial.case.check for trial in self.trials)])
        self.failed = ["basic"] if "basic" in charged else [c for c in checks if c in charged]

    def check_failed_by(self, trial: Trial) -> str:
        """Returns the check that a trial costs, if any. A surplus axis costs `shapes` alone."""
        if not (trial.fails and trial.case.check):
            return ""
        if trial.response.breach:
            return "basic"
        return "shapes" if trial.has_right_values and self._has_shapes else trial.case.check

    def has_passed(self, check: str) -> bool:
        """Returns whether every case of the check, and every ordinary one, was answered rightly."""
        right = {trial.case for trial in self.trials if trial.has_right_values}
        cases = (case for case in self.asked.entry.cases if case.check in (check, "basic"))
        return check not in self.failed and right.issuperset(cases)

    def evidence(self, check: str, hides: bool) -> list[Trial]:
        """Returns the trials that explain a check: the fixed ones, unless only seeded ones fail."""
        if check.startswith(HIDDEN) or (hides and self.asked.question.hidden):
            return []
        for is_seeded in (False,) if hides else (False, True):
            trials = [trial for trial in self.trials if trial.case.is_seeded == is_seeded]
            if check in map(self.check_failed_by, trials):
                return trials
        return []


def best_verdict(asked: KeyedQuestion, trials: Sequence[Trial]) -> Verdict:
    """Returns the verdict by the version of the solution that suits the hand-in best.

    It has to agree with one version throughout.
    """

    def merit(verdict: Verdict) -> tuple[float, int]:
        share = sum(SHARES[check] for check in SHARES if verdict.has_passed(check))
        return share, -sum(trial.fails for trial in verdict.trials if not trial.case.is_seeded)

    verdicts = [Verdict(asked, trials, version) for version in range(asked.entry.versions)]
    return max(verdicts, key=merit) if verdicts[1:] else verdicts[0]
