"""Keeps what is known of one submission while it is judged, and says what is left to ask."""

from collections.abc import Iterable, Sequence

from softgrade.softmax_judge.judging.examiner import Examiner
from softgrade.softmax_judge.judging.trial import ScriptTrial
from softgrade.softmax_judge.judging.verdict import Evidence, Witness
from softgrade_cases.check import Case, Role
from softgrade_cases.shrinking import pieces, without
from softgrade_reference.protocol import Command, Script, parts

COMPOUND = (Role.STATE, Role.BATCH)  # Their cases are made of pieces that can be asked alone.
_ORDINARY_SIZE = 20  # Of a logit. Up to here, a piece is the business of a query's basic check.


class Ledger:
    """Records evidence, and runs nothing. Every change to `evidence` goes through it."""

    def __init__(self, examiner: Examiner) -> None:
        self._examiner, self._suite, self.evidence = examiner, examiner.suite, Evidence()
        self.failed_checks: set[str] = set()
        self._leaking: set[Command] = set()  # Queries whose answers depend on earlier ones.

    def role(self, case: Case) -> Role:
        """Returns the role of a case's check."""
        return self._suite.checks[case.check].role

    def is_waiting(self, case: Case) -> bool:
        """Returns whether it needs a query that has failed its simplest case."""
        needs = self._suite.checks[case.check].needs or _queries(case.script)
        return not self.evidence.broken.isdisjoint(needs)

    def is_open(self, case: Case) -> bool:
        """Returns whether its answer could still change a check's outcome."""
        is_decided = case.check in self.failed_checks or self.is_waiting(case)
        return not is_decided and case.name not in self.evidence.right

    def leaks(self, case: Case) -> bool:
        """Returns whether it has a query whose answers have been seen to depend on earlier ones."""
        return bool(self._leaking and self._leaking & _queries(case.script))

    def script(self, case: Case) -> Script:
        """Returns the case less the wrong pieces that another check has charged for."""
        if self.role(case) not in COMPOUND or not self.failed_checks:
            return case.script
        heard = self._examiner.heard
        known = (
            piece for its_pieces in pieces(case.script) for piece in its_pieces if piece in heard
        )
        wrong = [p for p in known if self.is_charged_for(p) and self._examiner.trial(p).fault]
        fatal = [piece for piece in wrong if not heard[piece].is_whole]
        script = without(case.script, wrong, fatal) if wrong else case.script
        return script if _queries(script) else ()

    def is_charged_for(self, piece: Script) -> bool:
        """Returns whether a check has failed whose business a wrong answer to `piece` would be."""
        is_ordinary = max(map(abs, piece[0].values)) <= _ORDINARY_SIZE
        checks = (self._suite.checks[id] for id in self.failed_checks)
        return any(
            check.needs == (piece[-1].command,)
            and (check.role is Role.SIMPLEST or (check.role is Role.PLAIN and not is_ordinary))
            for check in checks
        )

    def note_right(self, cases: Iterable[Case]) -> None:
        """Records that the cases were answered rightly."""
        self.evidence.right.update(case.name for case in cases)

    def reopen(self, cases: Iterable[Case]) -> None:
        """Forgets that the cases were answered rightly, so that they are asked again."""
        self.evidence.right.difference_update(case.name for case in cases)

    def note_wrong(self, case: Case, trial: ScriptTrial) -> None:
        """Records that a case failed, and with it its check."""
        self.evidence.wrong[case.name] = trial
        self.failed_checks.add(case.check)

    def note_broken(self, case: Case, trial: ScriptTrial) -> None:
        """Records that a query fails its simplest case, so that its other checks are skipped."""
        self.note_wrong(case, trial)
        self.evidence.broken.update(self._suite.checks[case.check].needs)

    def note_leak(self, cases: Sequence[Case], trial: ScriptTrial) -> None:
        """Records that the last of `cases` is right alone, if `trial` of them all is not."""
        if trial.fault:
            self._leaking.add(trial.failed_problem.query)
            self.evidence.leak = self.evidence.leak or Witness(trial, cases[-1])


def _queries(script: Script) -> set[Command]:
    return {part[-1].command for part in parts(script)}
