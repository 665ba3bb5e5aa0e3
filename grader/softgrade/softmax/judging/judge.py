"""Gathering the evidence for every check, with few processes.

Cases share a run, and those that it answers rightly have passed. But a crash ends a run, and a
state bug spills into later cases, so a case counts against its check only once it fails alone.
What fails only in company is a leak of state, and from then on company proves nothing.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from itertools import chain

from softgrade.base.limits import Limit
from softgrade.softmax.asking.asker import Kind
from softgrade.softmax.judging.examiner import Examiner
from softgrade.softmax.judging.trial import Fault, Trial
from softgrade.softmax.judging.verdict import Evidence, Verdict, Witness, attribute
from softgrade_cases.check import Case, Role
from softgrade_cases.shrinking import pieces, without
from softgrade_reference.protocol import Command, Script, join, parts

_ANSWERED_WRONGLY = (Kind.WRONG_ANSWER, Kind.WRONG_COUNT, Kind.WRONG_SHAPE)
_COMPOUND = (Role.STATE, Role.BATCH)
_ORDINARY_SIZE = 20  # Of a logit. Up to here, a piece is the business of a query's basic check.


def judge(examiner: Examiner, on_progress: Callable[[Verdict], None] | None = None) -> Verdict:
    """`on_progress` is told of the checks that are decided so far."""
    inquiry, suite = _Inquiry(examiner), examiner.suite
    # Each query has a group, so each is also tried as the first that a process is asked.
    groups: dict[str, list[Case]] = {}
    for case in suite.cases:
        groups.setdefault(suite.checks[case.check].group, []).append(case)
    inquiry.open(list(groups.values()))
    # A state case or a batch leans on what is known of its pieces, so those groups come later.
    in_order = sorted(groups.values(), key=lambda group: inquiry.role(group[0]) in _COMPOUND)
    in_order.sort(key=lambda group: not suite.checks[group[0].check].fixed)
    settled: set[str] = set()
    for group in in_order:
        inquiry.settle(group)
        settled |= {c.check for c in group if inquiry.role(c) not in (Role.STATE, Role.CLEAN_EXIT)}
        if on_progress:
            verdict = attribute(suite, inquiry.evidence)
            decided = {id: outcome for id, outcome in verdict.outcomes.items() if id in settled}
            on_progress(verdict._replace(outcomes=decided))
    inquiry.examine_exit()
    return attribute(suite, inquiry.evidence)


class _Inquiry:
    """Adds to `evidence` until it decides every check."""

    def __init__(self, examiner: Examiner) -> None:
        self.examiner, self.suite, self.evidence = examiner, examiner.suite, Evidence()
        self._failed: set[str] = set()
        self._leaking: set[Command] = set()

    def role(self, case: Case) -> Role:
        return self.suite.checks[case.check].role

    def open(self, groups: Sequence[Sequence[Case]]) -> None:
        """The simplest problems go first, so that a hang is waited for only once."""
        firsts = _first_of_each(c for c in self.suite.cases if self.role(c) is Role.SIMPLEST)
        scouts = {case: next(parts(case.script)) for case in firsts}
        self.examiner.prepare(scouts.values())
        for case, scout in scouts.items():
            if (trial := self.examiner.trial(scout)).hit_a_limit:
                self._note_broken(case, trial)
        wanted = [each for group in groups if (each := list(filter(self._is_open, group)))]
        self.examiner.prepare(map(self._joined, wanted))
        for group in wanted:
            self._run_together(group)
        for case in filter(self._is_open, firsts):
            trial = self.examiner.trial(scouts[case])
            trial = trial if trial.fault else self._trial([case])
            # The case asks one thing twice. A wrong answer the second time is a matter of state.
            if trial.fault and not (trial.fault.answer and trial.fault.kind in _ANSWERED_WRONGLY):
                self._note_broken(case, trial)
            else:
                self._try_alone(case)

    def settle(self, group: Sequence[Case]) -> None:
        self._settle_together([case for case in group if not self._is_waiting(case)], group)
        if doubted := [case for case in group if self._leaking & _queries(case.script)]:
            self.evidence.right -= {case.name for case in doubted}
        size = 1
        while unsettled := list(filter(self._is_open, group)):
            # Side by side in growing waves, since a check's first cases fail the most often.
            wave, size = _first_of_each(unsettled, size), size * 3
            self.examiner.prepare(filter(None, map(self._script, wave)))
            for case in filter(self._is_open, wave):
                self._try_alone(case)

    def examine_exit(self) -> None:
        """Every run that got all its answers right is evidence."""
        trials = self.examiner.trials.values()
        unclean = [
            trial for trial in trials if trial.transcript.ending and trial.transcript.is_whole
        ]
        for case in self.suite.cases:
            if unclean and self.role(case) is Role.CLEAN_EXIT and not self._is_waiting(case):
                others = (self._without_company(trial) for trial in unclean if not trial.fault)
                witnesses = chain([self._trial([case])], others)
                if trial := next(
                    (t for t in witnesses if t.transcript.ending and not t.fault), None
                ):
                    self._note_wrong(case, trial)

    def _is_waiting(self, case: Case) -> bool:
        needs = self.suite.checks[case.check].needs or _queries(case.script)
        return not self.evidence.broken.isdisjoint(needs)

    def _is_open(self, case: Case) -> bool:
        is_decided = case.check in self._failed or self._is_waiting(case)
        return not is_decided and case.name not in self.evidence.right

    def _script(self, case: Case) -> Script:
        """Less the pieces that are known to fail alone, where another check has paid for that."""
        if self.role(case) not in _COMPOUND or not self._failed:
            return case.script
        heard = (
            piece for own in pieces(case.script) for piece in own if piece in self.examiner.heard
        )
        faults = {piece: self.examiner.trial(piece).fault for piece in filter(self._is_paid, heard)}
        wrong = [piece for piece, fault in faults.items() if fault]
        fatal = [piece for piece in wrong if not self.examiner.heard[piece].is_whole]
        script = without(case.script, wrong, fatal) if wrong else case.script
        return script if _queries(script) else ()

    def _is_paid(self, piece: Script) -> bool:
        is_ordinary = max(map(abs, piece[0].values)) <= _ORDINARY_SIZE
        checks = (self.suite.checks[id] for id in self._failed)
        return any(
            check.needs == (piece[-1].command,)
            and (check.role is Role.SIMPLEST or (check.role is Role.PLAIN and not is_ordinary))
            for check in checks
        )

    def _joined(self, cases: Iterable[Case]) -> Script:
        return join(map(self._script, cases))

    def _trial(self, cases: Sequence[Case]) -> Trial:
        return self.examiner.trial(self._joined(cases), self.suite.rule(cases[0].check))

    def _run_together(self, cases: Sequence[Case]) -> tuple[Fault, Case] | None:
        """The first fault, with the case in which it lies."""
        owners = [case for case in cases for _ in parts(self._script(case))]
        trial = self._trial(cases) if owners else None
        doubtful = {
            case.name for case, right in zip(owners, trial.right if trial else ()) if not right
        }
        self.evidence.right |= {case.name for case in cases} - doubtful
        return (trial.fault, owners[trial.fault.answer]) if trial and trial.fault else None

    def _settle_together(self, batch: Sequence[Case], group: Sequence[Case]) -> None:
        while any(map(self._is_open, batch)):
            if any(self._leaking & _queries(case.script) for case in group):
                return
            if found := self._run_together(batch):
                self._find_culprit(batch, *found, group)
            batch = list(filter(self._is_open, batch))

    def _find_culprit(
        self, batch: Sequence[Case], fault: Fault, first: Case, group: Sequence[Case]
    ) -> None:
        if first.check in self._failed:
            return
        suspects = _first_of_each([first, *filter(self._is_open, batch)])
        self.examiner.prepare(filter(None, map(self._script, suspects)))
        guilty = [self._try_alone(case) for case in suspects]
        if isinstance(fault.kind, Limit):
            # Limits are there to stop runaways. A program that is merely slow gets smaller runs.
            half = len(batch) // 2
            for part in () if any(guilty) else (batch[:half], batch[half:]):
                self._settle_together(list(filter(self._is_open, part)), group)
        elif fault.kind in _ANSWERED_WRONGLY:
            if not guilty[0]:
                self._note_leak(batch[: batch.index(first) + 1])
        elif not any(guilty):
            # Buffered answers die with a crash, so the run does not show where it went wrong.
            sizes = range(1, len(batch))
            last = bisect_left(sizes, True, key=lambda n: bool(self._run_together(batch[:n])))
            if not self._try_alone(batch[last]):
                self._note_leak(batch[: last + 1])

    def _try_alone(self, case: Case) -> bool:
        """Whether anything in it failed, excused or not."""
        script = self._script(case)
        trial = self._trial([case]) if script else None
        if not (trial and trial.fault):
            self.evidence.right.add(case.name)
            return False
        if self.role(case) in _COMPOUND:
            doubtful = (own for own, right in zip(pieces(script), trial.right) if not right)
            self.examiner.prepare(filter(self._is_paid, chain.from_iterable(doubtful)))
        if self._script(case) != script:
            self._try_alone(case)
        elif self.role(case) is Role.SIMPLEST and trial.fault.answer:
            self.evidence.right.add(case.name)  # Its second answer is the state checks' business.
            self._note_leak([case])
        else:
            self._note_wrong(case, trial)
        return True

    def _note_wrong(self, case: Case, trial: Trial) -> None:
        self.evidence.wrong[case.name] = trial
        self._failed.add(case.check)

    def _note_broken(self, case: Case, trial: Trial) -> None:
        self._note_wrong(case, trial)
        self.evidence.broken.update(self.suite.checks[case.check].needs)

    def _note_leak(self, cases: Sequence[Case]) -> None:
        trial = self._trial(cases)
        if trial.fault:
            self._leaking.add(trial.failed_problem.query)
            self.evidence.leak = self.evidence.leak or Witness(trial, cases[-1])

    def _without_company(self, trial: Trial) -> Trial:
        """A slow program can reach a limit just as a long script ends, which is no hang."""
        *_, last_query = parts(trial.script)
        return self.examiner.trial(last_query, trial.rule) if trial.transcript.limit else trial


def _queries(script: Script) -> set[Command]:
    return {part[-1].command for part in parts(script)}


def _first_of_each(cases: Iterable[Case], many: int = 1) -> list[Case]:
    firsts: dict[str, list[Case]] = {}
    for case in cases:
        firsts.setdefault(case.check, []).append(case)
    return [case for own in firsts.values() for case in own[:many]]
