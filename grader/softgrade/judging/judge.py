"""Deciding every check with few processes.

Cases share a run, and those that it answers rightly have passed. But a crash ends a run, and a
state bug spills into later cases, so a case counts against its check only once it fails alone.
What fails only in company is charged to the state checks.
"""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import NamedTuple

from softgrade.base.limits import Limit
from softgrade.judging.trial import Examiner, Fault, Kind, Trial
from softgrade_cases.check import Case, Role
from softgrade_cases.suite import Suite
from softgrade_reference.protocol import Script, join, parts

# Once state is known to leak, company proves nothing and each case would need its own process.
# A check's first cases are its most telling, so these many stand for the rest.
_SOLO_CASES = 5
_PRINTED_WRONGLY = (Kind.WRONG_ANSWER, Kind.WRONG_COUNT)


class Evidence(NamedTuple):
    trial: Trial
    case: Case
    seeded: bool


class Verdict(NamedTuple):
    failed: dict[str, Evidence]
    skipped: set[str]
    leaks_state: bool


def judge(suite: Suite, examiner: Examiner) -> Verdict:
    return _Judge(suite, examiner).verdict()


def _joined(cases: Iterable[Case]) -> Script:
    return join(case.script for case in cases)


class _Judge:
    def __init__(self, suite: Suite, examiner: Examiner) -> None:
        self.suite, self.examiner = suite, examiner
        self.failed: dict[str, Evidence] = {}
        self.skipped: set[str] = set()
        self.cleared: set[str] = set()  # Names of the cases that passed or are no evidence.
        self.leak: Evidence | None = None

    def verdict(self) -> Verdict:
        # Each query has a lane, so each is also tried as the first that a process is asked.
        lanes: dict[str, list[Case]] = {}
        for case in self.suite.cases:
            lanes.setdefault(self.suite.checks[case.check].lane, []).append(case)
        self.examiner.prepare(map(_joined, lanes.values()))
        for lane in lanes.values():
            self._run_together(lane)
        self._try_simplest_cases()
        for lane in lanes.values():  # A state lane comes after those of the queries that it asks.
            self._settle(lane)
        self._charge_leak()
        self._judge_exit()
        return Verdict(self.failed, self.skipped, self.leak is not None)

    def _role(self, case: Case) -> Role:
        return self.suite.checks[case.check].role

    def _is_decided(self, case: Case) -> bool:
        return case.check in self.failed or case.check in self.skipped

    def _is_open(self, case: Case) -> bool:
        return not self._is_decided(case) and case.name not in self.cleared

    def _trial(self, cases: Sequence[Case]) -> Trial:
        return self.examiner.trial(_joined(cases), self.suite.rule(cases[0].check))

    def _run_together(self, cases: Sequence[Case]) -> Trial:
        trial = self._trial(cases)
        right = iter(trial.right)
        for case in cases:
            own_answers = [next(right) for _ in parts(case.script)]
            if all(own_answers):
                self.cleared.add(case.name)
        return trial

    def _try_simplest_cases(self) -> None:
        firsts = _first_of_each(c for c in self.suite.cases if self._role(c) is Role.SIMPLEST)
        # Such a case asks one thing twice. A wrong answer the second time is a matter of state.
        doubtful = {case: next(parts(case.script)) for case in firsts if self._is_open(case)}
        self.examiner.prepare(doubtful.values())
        for case, once in doubtful.items():
            trial = self.examiner.trial(once)
            trial = trial if trial.fault else self._trial([case])
            if trial.fault and (not trial.fault.answer or trial.fault.kind not in _PRINTED_WRONGLY):
                self.failed[case.check] = Evidence(trial, case, seeded=False)
                continue
            self.cleared.add(case.name)
            if trial.fault:
                self._note_leak([case])
        broken = {query for id in self.failed for query in self.suite.checks[id].needs}
        self.skipped = {
            check.id
            for check in self.suite.checks.values()
            if broken.intersection(check.needs) and check.id not in self.failed
        }

    def _settle(self, cases: Sequence[Case]) -> None:
        """Decide each of `cases`, unless its check has been decided."""
        batch = cases
        while any(map(self._is_open, batch)):
            if self.leak:
                self._settle_alone(cases)
                return
            if fault := self._run_together(batch).fault:
                self._find_culprit(batch, fault)
            batch = list(filter(self._is_open, batch))

    def _find_culprit(self, batch: Sequence[Case], fault: Fault) -> None:
        owners = [case for case in batch for _ in parts(case.script)]
        first = owners[fault.answer]
        excused = list(filter(self._is_known_to_be_excused, batch))
        self.cleared.update(case.name for case in excused)
        if first in excused or self._is_decided(first):
            return
        suspects = _first_of_each([first, *filter(self._is_open, batch)])
        self.examiner.prepare(case.script for case in suspects)
        guilty = [self._fails_alone(case) for case in suspects]
        if isinstance(fault.kind, Limit):
            # Limits are there to stop runaways. A program that is merely slow gets smaller runs.
            if not any(guilty):
                half = len(batch) // 2
                self._settle(list(filter(self._is_open, batch[:half])))
                self._settle(list(filter(self._is_open, batch[half:])))
        elif fault.kind in _PRINTED_WRONGLY:
            if not guilty[0]:
                self._note_leak(batch[: batch.index(first) + 1])
        elif not any(guilty):
            # Buffered answers die with a crash, so the run does not show where it went wrong.
            sizes = range(1, len(batch))
            last = bisect_left(sizes, True, key=lambda n: bool(self._trial(batch[:n]).fault))
            if not self._fails_alone(batch[last]):
                self._note_leak(batch[: last + 1])

    def _settle_alone(self, cases: Sequence[Case]) -> None:
        for suspect in _first_of_each(filter(self._is_open, cases)):
            own = (case for case in cases if case.check == suspect.check)
            chosen = [*islice(own, _SOLO_CASES), suspect]
            for index, case in enumerate(chosen):
                if suspect.check not in self.failed:
                    # Side by side in growing waves, since the first cases fail the most often.
                    self.examiner.prepare(each.script for each in chosen[index : 2 * index + 1])
                    self._fails_alone(case)

    def _fails_alone(self, case: Case) -> bool:
        trial = self._trial([case])
        is_about_state = self._role(case) is Role.STATE
        doubtful = (part for part, right in zip(parts(trial.script), trial.right) if not right)
        if not trial.fault or (is_about_state and self._is_excused(doubtful)):
            self.cleared.add(case.name)
        elif self._role(case) is Role.SIMPLEST and trial.fault.answer:
            self.cleared.add(case.name)  # Its second answer, which is the state checks' business.
        else:
            self.failed.setdefault(case.check, Evidence(trial, case, case.seeded))
            if is_about_state:
                self._note_leak([case])
        return trial.fault is not None

    def _is_known_to_be_excused(self, case: Case) -> bool:
        already_run = (part for part in parts(case.script) if part in self.examiner.runs)
        return self._role(case) is Role.STATE and self._is_excused(already_run)

    def _is_excused(self, queries: Iterable[Script]) -> bool:
        """Whether one of a state case's `queries` fails alone, for which another check has paid."""
        paid = {self.suite.checks[id].needs for id in self.failed}
        return any(
            (part[-1].command,) in paid and self.examiner.trial(part).fault for part in queries
        )

    def _note_leak(self, cases: Sequence[Case]) -> None:
        seeded = any(case.seeded for case in cases)
        self.leak = self.leak or Evidence(self._trial(cases), cases[-1], seeded)

    def _charge_leak(self) -> None:
        state = [check.id for check in self.suite.checks.values() if check.role is Role.STATE]
        if self.leak and self.failed.keys().isdisjoint(state):
            for id in state:
                if id not in self.skipped:
                    self.failed[id] = self.leak
                    return

    def _judge_exit(self) -> None:
        trials = self.examiner.trials.values()
        unclean = [t for t in trials if t.ends_badly and len(t.lines) == len(t.questions)]
        for case in self.suite.cases:
            if unclean and self._role(case) is Role.CLEAN_EXIT and case.check not in self.skipped:
                own = self._trial([case])
                others = (self._without_company(t) for t in unclean if not t.fault)
                witnesses = (t for t in chain([own], others) if t.ends_badly and not t.fault)
                if trial := next(witnesses, None):
                    self.failed[case.check] = Evidence(trial, case, seeded=trial is not own)

    def _without_company(self, trial: Trial) -> Trial:
        """A slow program can reach a limit just as a long script ends, which is no hang."""
        *_, last_query = parts(trial.script)
        return self.examiner.trial(last_query, trial.rule) if trial.run.limit else trial


def _first_of_each(cases: Iterable[Case]) -> list[Case]:
    firsts: dict[str, Case] = {}
    for case in cases:
        firsts.setdefault(case.check, case)
    return list(firsts.values())
