"""Charges a mistake once, however many questions call the function that has it.

A question that calls a failed function is tried again with the solution's version of that, as a
teacher would follow a wrong step through by hand. Without the solution, the question waits.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from softgrade.base.errors import GraderError
from softgrade.base.kinds import cause_of
from softgrade.base.points import total
from softgrade.base.result import Cause, CheckResult, Failure, Outcome
from softgrade.base.text import listed
from softgrade.grading.config import Config
from softgrade.grading.helpers import (
    Ownership,
    functions_called,
    functions_mentioned,
    without_circles,
)
from softgrade.part import Causes, Judgement, Subject, WrongAnswers

if TYPE_CHECKING:
    from softgrade.loading.definitions import Outline

# Judges a config's questions with these excerpts of the solution, in a sandbox of their own.
Retry = Callable[[Config, Mapping[str, str]], list[CheckResult]]
Judge = Callable[[Config], list[CheckResult]]
_FAILED_HELPER, _FAILED_TOO = "failed-helper", "failed too"


class Excuse(NamedTuple):
    """An excuse is what stands in the place of a question's own verdict and diagnosis."""

    checks: list[CheckResult]
    note: str = ""
    causes: Sequence[Cause] = ()
    may_have_a_slip: bool = False  # Of its own. If one is found, that takes the causes' place.


class FollowThrough:
    """These are the checks and the causes of one hand-in, with each mistake charged once."""

    def __init__(self, judgements: Sequence[Judgement], config: Config) -> None:
        self._judgements, self._config = judgements, config
        self._checks = [check for judgement in judgements for check in judgement.checks]
        self._excuses: dict[str, Excuse] = {}
        self.doubts: list[str] = []  # On each second try that did not clear its question.

    def set_aside(self, checks: Iterable[CheckResult]) -> None:
        """Skips checks that this machine cannot run, and seeks no cause in their questions."""
        for check in checks:
            skipped = replace(check, outcome=Outcome.SKIPPED, failure=None)
            self._excuses.setdefault(check.question, Excuse([])).checks.append(skipped)

    def examine(
        self, subject: Subject, outline: "Outline", judge: Judge, retry: Retry | None
    ) -> None:
        """Finds the questions that are excused. `judge` is for those that `only` has left out."""
        ownership = Ownership(self._config.calls)
        failed = {check.question for check in self._checks if check.outcome is Outcome.FAILED}
        unasked = self._config.calls.keys() - {check.question for check in self._checks}
        failing = {
            id: requests
            for judgement in self._judgements
            for id, requests in judgement.failing_requests().items()
            if id in failed and (failed | unasked) - {id}
        }
        if not (failing and subject.caller):
            return
        from softgrade.loading.versions import is_blank

        mentioned = {id: functions_mentioned(id, ownership, outline) for id in failing}
        called = functions_called(failing, ownership, subject.caller, mentioned)
        reached = {id: called[id] | mentioned[id] for id in failing}
        checks = self._checks
        if more := unasked.intersection(ownership.questions_about(set().union(*reached.values()))):
            checks = checks + judge(replace(self._config, only=tuple(more)))
        wrong = [check for check in checks if check.outcome is Outcome.FAILED]
        at_fault = {
            title for check in wrong for title in ownership.subjects.get(check.question, ())
        }
        needed = without_circles({id: reached[id] & at_fault for id in failing}, ownership)
        blank = {definition.title for definition in outline.definitions if is_blank(definition)}
        defined = {definition.name for definition in outline.definitions}
        for id in (id for id in failing if needed[id] & called[id]):
            helpers = sorted(needed[id] & called[id])
            theirs = [
                check for check in wrong if check.question in ownership.questions_about(helpers)
            ]
            names = sorted({title.partition(".")[0] for title in ownership.subjects[id]})
            if unwritten := ownership.subjects[id] & blank:
                title = f"{listed(sorted(unwritten))} is not written yet"
                self._excuses[id] = self._unwritten(id, "unimplemented", title)
            elif absent := [n for n in names if n not in defined and subject.caller.lacks(n)]:
                title = f"there is no {listed(absent, 'or')}"
                self._excuses[id] = self._unwritten(id, "missing-function", title)
            elif not retry:
                # An edit could make up for a helper's wrong result, but hardly for a partner's.
                is_partnered = ownership.named[id].issuperset(helpers)
                waiting = self._waiting(id, helpers, theirs)
                self._excuses[id] = waiting._replace(may_have_a_slip=is_partnered)
                if self._config.excerpts:
                    self._doubt(id, helpers, "needs a sandbox that has no network")
            else:
                loans = self._loans(id, needed[id], ownership)
                checks, trouble = self._retried(id, loans, retry)
                if trouble:
                    self._doubt(id, helpers, trouble)
                # A helper that is right on ordinary inputs hardly hides another mistake.
                if checks != self._of(id) or any(check.id.endswith("-basic") for check in theirs):
                    self._excuses[id] = self._followed(id, helpers, checks, trouble == _FAILED_TOO)

    @property
    def checks(self) -> list[CheckResult]:
        """Returns every check, as it finally stands."""
        final = {check.id: check for excuse in self._excuses.values() for check in excuse.checks}
        return [final.get(check.id, check) for check in self._checks]

    @property
    def excused(self) -> list[str]:
        """Returns the questions whose checks rest on more than their own cases."""
        return list(self._excuses)

    @property
    def notes(self) -> list[str]:
        """Returns what the report says of each question that is excused."""
        return [excuse.note for excuse in self._excuses.values() if excuse.note]

    def causes(self) -> list[Causes]:
        """Returns the causes, less those that only repeat a helper's mistake."""
        open_ones = {id for id, excuse in self._excuses.items() if excuse.may_have_a_slip}
        silenced = self._excuses.keys() - open_ones
        questions = {check.id: check.question for check in self._checks}

        def is_excused(cause: Cause) -> bool:
            return any(questions.get(check) in open_ones for check in cause.checks)

        found = [judgement.causes(silenced) for judgement in self._judgements]
        every = [cause for causes in found for cause in causes.named + causes.unexplained]
        charged = {slip for cause in every if not is_excused(cause) for slip in cause.slips}

        def is_news(cause: Cause) -> bool:
            is_mended = any(slip.end and slip not in charged for slip in cause.slips)
            return is_mended or not is_excused(cause)

        found = [causes.only(is_news) for causes in found]
        explained = {questions.get(id) for cause in filter(is_news, every) for id in cause.checks}
        left = [c for id, e in self._excuses.items() if id not in explained for c in e.causes]
        named = [cause for cause in left if cause.id != _FAILED_HELPER]
        return [*found, Causes(named, [cause for cause in left if cause not in named], [])]

    def wrong_answers(self) -> dict[str, WrongAnswers]:
        """Returns them by question, less those that only pass on a helper's mistake."""
        found = (
            pair for judgement in self._judgements for pair in judgement.wrong_answers().items()
        )
        return {question: answers for question, answers in found if question not in self._excuses}

    def _of(self, question: str) -> list[CheckResult]:
        return [check for check in self._checks if check.question == question]

    def _doubt(self, id: str, helpers: Sequence[str], trouble: str) -> None:
        self.doubts.append(
            f"the second try of {id}, with the solution's {listed(helpers)}, {trouble}"
        )

    def _waiting(self, id: str, helpers: list[str], theirs: Sequence[CheckResult]) -> Excuse:
        waits_for = tuple(check.id for check in theirs)
        note = f"{id} waits for {listed(helpers)}, which it calls. Mend that first."
        if not self._config.excerpts:
            note += f" The course's run may give {id} its points even before you do."
        checks = [
            replace(check, outcome=Outcome.SKIPPED, failure=None, waits_for=waits_for, note=note)
            for check in self._of(id)
            if check.outcome is not Outcome.PASSED
        ]
        return Excuse(checks, note)

    def _unwritten(self, id: str, cause: str, title: str) -> Excuse:
        """A function that is not there has not called its helper, whatever the call stopped at."""
        failure = Failure("missing-function" if cause == "missing-function" else "crash", title)
        checks = [replace(check, failure=check.failure and failure) for check in self._of(id)]
        return Excuse(checks, "", _cause(checks, cause, title))

    def _loans(self, id: str, helpers: set[str], ownership: Ownership) -> list[dict[str, str]]:
        """Returns the excerpts to try with: the helpers', and then also their partners'.

        The solution's backward pass cannot read the cache of the student's forward pass.
        """
        from softgrade.grading.excerpts import read_excerpts

        excerpts = read_excerpts(self._config.excerpts)
        origins = {title: excerpt.origin or title for title, excerpt in excerpts.items()}
        graded = {*ownership.graded[id], *(origins[title] for title in ownership.graded[id])}
        classes = {title.partition(".")[0] for title in graded}
        # A twin would answer the question by itself.
        twins = {title for twin in self._config.twins_of(id) for title in ownership.subjects[twin]}
        barred = graded | twins | {origins.get(title, title) for title in twins}

        def unit_of(title: str) -> str:
            """A class is lent whole, unless that would miss its base or replace what is graded."""
            owner = title.partition(".")[0]
            is_whole = owner not in classes and origins[title] == title
            return owner if is_whole and barred.isdisjoint(excerpts[owner].defines) else title

        def loan(titles: Iterable[str]) -> dict[str, str]:
            return {
                unit: excerpts[unit].text
                for unit in sorted(set(map(unit_of, titles)))
                if excerpts[unit].text and barred.isdisjoint({unit, *excerpts[unit].defines})
            }

        alone, with_partners = loan(helpers), loan(ownership.partners(helpers))
        if not alone:
            return []
        return [alone] if with_partners == alone else [alone, with_partners]

    def _retried(
        self, id: str, loans: Sequence[Mapping[str, str]], retry: Retry
    ) -> tuple[list[CheckResult], str]:
        """Returns the question's checks from its best run, and why none passed if that is so."""
        best, trouble = self._of(id), "cannot be made without giving its own answer away"
        for loan in loans:
            try:
                again = {
                    check.id: check for check in retry(replace(self._config, only=(id,)), loan)
                }
            except GraderError:  # Its message may quote what the student's code made of the loan.
                trouble = "could not be run"
                continue
            if _score(checks := [again[check.id] for check in best]) > _score(best):
                # Nothing leaves that run but which checks passed.
                failure = Failure("wrong-answer", f"{id} fails with the solution's helpers too")
                best = [replace(check, failure=check.failure and failure) for check in checks]
            if all(check.outcome is Outcome.PASSED for check in best):
                return best, ""
            trouble = _FAILED_TOO
        return best, trouble

    def _followed(
        self, id: str, helpers: Sequence[str], checks: list[CheckResult], fails_alone: bool
    ) -> Excuse:
        names, verb = listed(helpers), "fail" if helpers[1:] else "fails"
        title = f"{id} fails, and calls {names}, which {verb} too"
        help = f"mend {names} first, and then see what is left of this"
        if fails_alone:
            title = f"{id} fails even with the solution's {names} in the place of yours"
            help = f"look for a mistake in {id} itself, besides that in {names}"
        causes = [replace(cause, help=help) for cause in _cause(checks, _FAILED_HELPER, title)]
        gained = total([_score(checks), -_score(self._of(id))])
        note = (
            f"{id} gets {gained:g} points for follow-through. It earns them with the solution's "
            f"{names} in the place of yours, so that mistake is charged only once."
        )
        return Excuse(checks, note if gained else "", causes, fails_alone and not gained)


def _score(checks: Iterable[CheckResult]) -> float:
    return total(check.score for check in checks)


def _cause(checks: Sequence[CheckResult], id: str, title: str) -> list[Cause]:
    """Returns one cause for all that a question's checks have lost, unless that is nothing."""
    failures = {check.id: check.failure for check in checks if check.failure}
    points = total(check.max_score - check.score for check in checks)
    causes = (cause_of(failure, failures, id, title) for failure in list(failures.values())[:1])
    return [replace(cause, help="", points=points) for cause in causes]
