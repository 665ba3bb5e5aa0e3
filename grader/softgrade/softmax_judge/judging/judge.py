"""Decides every check, with as few processes as it can.

1. Each query's simplest case is run. If that fails, the query's other checks are skipped.
2. The cases of a group share one run. Those that it answers rightly have passed.
3. A wrong answer in a shared run may come from an earlier case, or from a crash. So a case counts
   against its check only once it fails in a run of its own.
4. A case that is right alone, and wrong after others, shows that state leaks. From then on no
   shared run is trusted for that query, and each of its cases is run alone.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from itertools import chain

from softgrade.base.kinds import Kind
from softgrade.base.limits import Limit
from softgrade.softmax_judge.judging.examiner import Examiner
from softgrade.softmax_judge.judging.ledger import COMPOUND, Ledger
from softgrade.softmax_judge.judging.trial import Fault, ScriptTrial
from softgrade.softmax_judge.judging.verdict import SuiteVerdict, attribute
from softgrade_cases.check import Case, Role
from softgrade_cases.shrinking import pieces
from softgrade_reference.protocol import Script, join, parts

_ANSWERED_WRONGLY = (Kind.WRONG_ANSWER, Kind.WRONG_COUNT, Kind.WRONG_SHAPE)
Group = Sequence[Case]


def judge(
    examiner: Examiner, on_progress: Callable[[SuiteVerdict], None] | None = None
) -> SuiteVerdict:
    """Returns the verdict. `on_progress` is told of the checks that are decided so far."""
    suite, ledger = examiner.suite, Ledger(examiner)
    runs = _Runs(examiner, ledger)
    # Each query has a group, so each is also tried as the first that a process is asked.
    groups: dict[str, list[Case]] = {}
    for case in suite.cases:
        groups.setdefault(suite.checks[case.check].group, []).append(case)
    runs.first_round(list(groups.values()))
    # A state case or a batch leans on what is known of its pieces, so those groups come later.
    in_order = sorted(groups.values(), key=lambda group: ledger.role(group[0]) in COMPOUND)
    in_order.sort(key=lambda group: not suite.checks[group[0].check].fixed)
    settled: set[str] = set()
    for group in in_order:
        runs.settle(group)
        settled |= {
            case.check for case in group if ledger.role(case) not in (Role.STATE, Role.CLEAN_EXIT)
        }
        if on_progress:
            verdict = attribute(suite, ledger.evidence)
            decided = {id: outcome for id, outcome in verdict.outcomes.items() if id in settled}
            on_progress(verdict._replace(outcomes=decided))
    runs.look_for_an_unclean_exit()
    return attribute(suite, ledger.evidence)


class _Runs:
    """Chooses what to run next, and writes what each run shows in the ledger."""

    def __init__(self, examiner: Examiner, ledger: Ledger) -> None:
        self.examiner, self.suite, self.ledger = examiner, examiner.suite, ledger

    def first_round(self, groups: Sequence[Group]) -> None:
        """Runs the simplest cases, then each group once. For sound code, that decides it all."""
        ledger = self.ledger
        firsts = _first_of_each(
            case for case in self.suite.cases if ledger.role(case) is Role.SIMPLEST
        )
        # One query each, and before the rest, so that a hang is waited for only once.
        scouts = {case: next(parts(case.script)) for case in firsts}
        self.examiner.prepare(scouts.values())
        for case, scout in scouts.items():
            if (trial := self.examiner.trial(scout)).hit_a_limit:
                ledger.note_broken(case, trial)
        wanted = list(filter(None, map(self._open, groups)))
        self.examiner.prepare(map(self._joined, wanted))
        for group in wanted:
            self._run_together(group)
        for case in filter(ledger.is_open, firsts):
            trial = self.examiner.trial(scouts[case])
            trial = trial if trial.fault else self._trial([case])
            # The case asks one thing twice. A wrong answer the second time is a matter of state.
            if trial.fault and not (trial.fault.answer and trial.fault.kind in _ANSWERED_WRONGLY):
                ledger.note_broken(case, trial)
            else:
                self._fails_alone(case)

    def settle(self, group: Group) -> None:
        """Runs a group's open cases, together while that can be trusted, and then one by one."""
        self._settle_together([case for case in group if not self.ledger.is_waiting(case)], group)
        self.ledger.reopen(filter(self.ledger.leaks, group))
        size = 1
        while unsettled := self._open(group):
            # Side by side in growing waves, since a check's first cases fail the most often.
            wave, size = _first_of_each(unsettled, size), size * 3
            self._prepare_alone(wave)
            for case in filter(self.ledger.is_open, wave):
                self._fails_alone(case)

    def look_for_an_unclean_exit(self) -> None:
        """Fails that check if any run got all its answers right, and then ended badly."""
        trials = self.examiner.trials.values()
        unclean = [
            trial for trial in trials if trial.transcript.ending and trial.transcript.is_whole
        ]
        for case in self.suite.cases if unclean else ():
            if self.ledger.role(case) is Role.CLEAN_EXIT and not self.ledger.is_waiting(case):
                others = (self._shortened(trial) for trial in unclean if not trial.fault)
                for trial in chain([self._trial([case])], others):
                    if trial.transcript.ending and not trial.fault:
                        self.ledger.note_wrong(case, trial)
                        break

    def _settle_together(self, cases: Group, group: Group) -> None:
        while self._open(cases) and not any(map(self.ledger.leaks, group)):
            if found := self._run_together(cases):
                self._find_the_culprit(cases, *found, group)
            cases = self._open(cases)

    def _run_together(self, cases: Group) -> tuple[Fault, Case] | None:
        """Notes the cases that one run answers rightly. Gives its first fault, with its case."""
        owners = [case for case in cases for _ in parts(self.ledger.script(case))]
        trial = self._trial(cases) if owners else None
        doubtful = {c.name for c, right in zip(owners, trial.right if trial else ()) if not right}
        self.ledger.note_right(case for case in cases if case.name not in doubtful)
        return (trial.fault, owners[trial.fault.answer]) if trial and trial.fault else None

    def _find_the_culprit(self, cases: Group, fault: Fault, first: Case, group: Group) -> None:
        """Finds what made a shared run fail at `first`: one case, a leak, or its mere length."""
        if first.check in self.ledger.failed_checks:
            return
        suspects = _first_of_each([first, *self._open(cases)])
        self._prepare_alone(suspects)
        guilty = [self._fails_alone(case) for case in suspects]
        if isinstance(fault.kind, Limit):
            # Limits are there to stop runaways. A program that is merely slow gets smaller runs.
            half = len(cases) // 2
            for part in () if any(guilty) else (cases[:half], cases[half:]):
                self._settle_together(self._open(part), group)
        elif fault.kind in _ANSWERED_WRONGLY:
            if not guilty[0]:
                self._note_leak(cases[: cases.index(first) + 1])
        elif not any(guilty):
            # Buffered answers die with a crash, so the run does not show where it went wrong.
            sizes = range(1, len(cases))
            last = bisect_left(sizes, True, key=lambda n: bool(self._run_together(cases[:n])))
            if not self._fails_alone(cases[last]):
                self._note_leak(cases[: last + 1])

    def _fails_alone(self, case: Case) -> bool:
        """Runs one case and notes the outcome. True also if its failure is another check's."""
        ledger, script = self.ledger, self.ledger.script(case)
        trial = self._trial([case]) if script else None
        if not (trial and trial.fault):
            ledger.note_right([case])
            return False
        if ledger.role(case) in COMPOUND:
            doubtful = (
                its_pieces for its_pieces, right in zip(pieces(script), trial.right) if not right
            )
            self.examiner.prepare(filter(ledger.is_charged_for, chain.from_iterable(doubtful)))
        if ledger.script(case) != script:  # Some piece fails by itself, and is now left out.
            self._fails_alone(case)
        elif ledger.role(case) is Role.SIMPLEST and trial.fault.answer:
            ledger.note_right([case])  # Its second answer is the state checks' business.
            self._note_leak([case])
        else:
            ledger.note_wrong(case, trial)
        return True

    def _shortened(self, trial: ScriptTrial) -> ScriptTrial:
        """Asks only the last query if the run met a limit, as a slow program's long run may."""
        *_, last_query = parts(trial.script)
        return self.examiner.trial(last_query, trial.rule) if trial.transcript.limit else trial

    def _note_leak(self, cases: Group) -> None:
        self.ledger.note_leak(cases, self._trial(cases))

    def _open(self, cases: Group) -> list[Case]:
        return list(filter(self.ledger.is_open, cases))

    def _prepare_alone(self, cases: Group) -> None:
        self.examiner.prepare(filter(None, map(self.ledger.script, cases)))

    def _joined(self, cases: Group) -> Script:
        return join(map(self.ledger.script, cases))

    def _trial(self, cases: Group) -> ScriptTrial:
        return self.examiner.trial(self._joined(cases), self.suite.rule(cases[0].check))


def _first_of_each(cases: Iterable[Case], many: int = 1) -> list[Case]:
    """Returns the first `many` cases of each check."""
    firsts: dict[str, list[Case]] = {}
    for case in cases:
        firsts.setdefault(case.check, []).append(case)
    return [case for its_cases in firsts.values() for case in its_cases[:many]]
