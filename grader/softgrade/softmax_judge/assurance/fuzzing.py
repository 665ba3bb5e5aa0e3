"""Searches the checks, and then beyond them, for a script that a submission fails."""

import time
from collections.abc import Callable, Iterator, Sequence
from itertools import count

from softgrade.softmax_judge.assurance.generation import for_each
from softgrade.softmax_judge.judging.examiner import Examiner
from softgrade.softmax_judge.judging.judge import judge
from softgrade.softmax_judge.judging.shrink import shrink
from softgrade.softmax_judge.judging.trial import ScriptTrial
from softgrade_cases.strategies import scripts_for
from softgrade_reference.protocol import Script, join
from softgrade_reference.verdict import Rule

# Starting a process can take longer than answering a hundred scripts.
_RUNS_AT_ONCE, _SCRIPTS_IN_A_RUN = 4, 10
_RUNS_TO_SHRINK = 150

Progress = Callable[[int], None]  # Told how many more scripts were tried.


def fuzz(examiner: Examiner, seed: int, seconds: float, progress: Progress) -> ScriptTrial | None:
    """Searches for a wrong answer.

    The checks go first, so that no known mistake is left to luck or to the time allowed.
    """
    deadline, checks = time.monotonic() + seconds, examiner.suite.checks
    failed = [witness.trial for id, witness in judge(examiner).failed.items() if checks[id].weight]
    progress(len(examiner.suite.cases))
    found = failed[0] if failed else search(examiner, seed, deadline, progress)
    return found and shrink(found, examiner, _RUNS_TO_SHRINK)


def search(
    examiner: Examiner, seed: int, deadline: float, progress: Progress
) -> ScriptTrial | None:
    """Tries waves of generated scripts, until one fails or the deadline passes."""
    suite = examiner.suite
    rule = suite.rule()._replace(precise=any(check.precise for check in suite.checks.values()))
    strategy = scripts_for(suite, rule)
    for wave in count():
        if time.monotonic() > deadline:
            break
        scripts: list[Script] = []
        for_each(strategy, scripts.append, seed << 32 | wave, _RUNS_AT_ONCE * _SCRIPTS_IN_A_RUN)
        groups = list(filter(None, (scripts[i::_RUNS_AT_ONCE] for i in range(_RUNS_AT_ONCE))))
        progress(len(scripts))
        for together in _failing(list(map(join, groups)), examiner, rule):
            group = next(candidate for candidate in groups if join(candidate) == together.script)
            # A slow program can reach a limit in a shared run, which is no failure.
            shared = None if together.transcript.limit else together
            if found := next(_failing(group, examiner, rule), shared):
                return found
    return None


def _failing(scripts: Sequence[Script], examiner: Examiner, rule: Rule) -> Iterator[ScriptTrial]:
    """Runs the scripts and returns those that fail, without the examiner, which would remember them
    all.
    """
    trials = (ScriptTrial(*pair, rule) for pair in zip(scripts, examiner.asker.ask(scripts)))
    return (trial for trial in trials if trial.fault or trial.transcript.ending)
