"""Says `cross_entropy` in place of LOSS, where the student wrote functions and not a program."""

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from softgrade.base.result import Cause, CheckResult, Failure

if TYPE_CHECKING:
    from softgrade.softmax_judge.asking.table import Table

_PLAIN_WORDS = {
    "PROBS": "softmax",
    "LOSS": "the loss",
    "GRAD": "the gradient",
    "LOGPROBS": "log-softmax",
    "SIGMOID": "the sigmoid",
    "BCE": "the binary loss",
    "BCEGRAD": "the binary loss's gradient",
    "LABEL": "label",
}
_COMMAND = re.compile(rf"\b({'|'.join(_PLAIN_WORDS)})\b")


class Wording:
    """A wording replaces the protocol's commands in a message with the names of the student's
    functions.
    """

    def __init__(self, table: "Table | None") -> None:
        self._words = dict(_PLAIN_WORDS) if table else {}
        calls = table.by_query() if table else {}
        subjects = {
            query.upper(): {call.subject for call in its_calls}
            for query, its_calls in calls.items()
        }
        for query, (subject, *others) in subjects.items():
            if subject and not others:
                is_shared = sum(subject in its_subjects for its_subjects in subjects.values()) > 1
                self._words[query] = (
                    f"{_PLAIN_WORDS[query]} from {subject}" if is_shared else subject
                )

    def text(self, text: str) -> str:
        """Rewords some text."""
        return _COMMAND.sub(lambda found: self._words.get(found[0], found[0]), text)

    def failure(self, failure: Failure) -> Failure:
        """Rewords a failure.

        Only a wrong answer's message has a command in it; the others quote the student.
        """
        is_ours = failure.kind == "wrong-answer"
        return replace(failure, message=self.text(failure.message)) if is_ours else failure

    def check(self, check: CheckResult) -> CheckResult:
        """Rewords a check's title and its failure."""
        failure = check.failure and self.failure(check.failure)
        return replace(check, title=self.text(check.title), failure=failure)

    def cause(self, cause: Cause) -> Cause:
        """Rewords a cause's failure and its notes."""
        failure = self.failure(cause.failure)
        return replace(
            cause,
            title=failure.message if cause.title == cause.failure.message else cause.title,
            failure=failure,
            notes=tuple(map(self.text, cause.notes)),
            help=self.text(cause.help),
        )
