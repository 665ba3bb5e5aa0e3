"""Keeps of each stored result what the class's grades and pages need."""

from collections.abc import Mapping
from typing import NamedTuple, Self

from softgrade.base.result import Cause, Fix, Outcome, QuestionResult, Status, Suggestion
from softgrade.base.text import printable_name
from softgrade.classes.intake.download import Submission
from softgrade.classes.intake.spreadsheet import tidy
from softgrade.classes.running.folder import Record
from softgrade.classes.running.losses import Loss, earned_in, losses_in, named_mistakes_in, slips_in
from softgrade.classes.running.traits import Traits
from softgrade.part import WrongAnswers
from softgrade.reports.wording import feedback_text, is_blank

_UNSTARTED = {"build-error", "crash", "no-answer", "missing-function"}


class Row(NamedTuple):
    """A row is as much of a record as the class's reports need. The rest stays on disk."""

    submission: Submission
    status: Status
    score: float | None
    max_score: float
    language: str = ""
    mistakes: tuple[str, ...] = ()
    unexplained: tuple[str, ...] = ()
    passed: Mapping[str, bool] = {}
    error: str = ""
    missing: str = ""
    note: str = ""
    feedback: str = ""
    is_unstarted: bool = False  # Nothing at all was answered, for want of a build or a start.
    suite: str = ""
    fingerprint: str = ""
    contents: str = ""
    file: str = ""
    traits: Traits = Traits()
    replaces: tuple[str, ...] = ()
    renames: str = ""
    secret_causes: tuple[Cause, ...] = ()
    wrong_answers: Mapping[str, WrongAnswers] = {}
    fixes: tuple[Fix, ...] = ()
    settled: Mapping[str, str] = {}
    questions: Mapping[str, QuestionResult] = {}
    losses: tuple[Loss, ...] = ()
    doubts: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    suggestions: tuple[Suggestion, ...] = ()
    earned: Mapping[str, tuple[float, float]] = {}  # By question, even softmax's, with the most.
    named_mistakes: Mapping[str, tuple[str, ...]] = {}  # By question.
    slips: tuple[Loss, ...] = ()  # Each with its fix in the place of a title.
    is_fresh: bool = False  # It was graded in this run.
    is_carried: bool = False  # Its files are not among this run's.

    @property
    def name(self) -> str:
        """Returns the submission's name."""
        return self.submission.name

    def cells_that_settle(self, message: str) -> dict[str, str]:
        """Returns the adjustment that the result suggests for its error, or for a doubt."""
        return {
            suggestion.column: suggestion.value
            for suggestion in self.suggestions
            if suggestion.settles == message
        }

    @classmethod
    def of(cls, record: Record) -> Self:
        """Keeps from a record what the class's pages need, so that the rest can be dropped."""
        submission, result = record.submission, record.result
        kinds = {check.failure.kind for check in result.checks if check.failure}
        notes = [result.error or "", *(cause.title for cause in result.unexplained[:1])]
        return cls(
            submission,
            result.status,
            result.score,
            result.max_score,
            result.language,
            tuple(cause.id for cause in result.mistakes),
            tuple(dict.fromkeys(cause.id for cause in result.unexplained)),
            {
                check.id: check.outcome is Outcome.PASSED
                for check in result.checks
                if not result.error
            },
            result.error or "",
            result.missing or "",
            "; ".join(map(tidy, filter(None, [*notes, *map(printable_name, submission.notes)]))),
            feedback_text(result),
            result.score == 0 and (kinds <= _UNSTARTED or is_blank(result)),
            result.suite,
            *record[2:],
            {question.id: question for question in result.questions if result.score is not None},
            tuple(losses_in(result)),
            result.doubts,
            result.warnings,
            result.suggestions,
            earned_in(result),
            named_mistakes_in(result),
            tuple(slips_in(result, record.fixes)),
        )
