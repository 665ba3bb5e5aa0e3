"""Makes a failing script smaller while it fails in the same way."""

from softgrade.softmax_judge.judging.examiner import Examiner
from softgrade.softmax_judge.judging.trial import ScriptTrial
from softgrade_cases.shrinking import MOVES
from softgrade_reference.parsing import is_sendable


def shrink(trial: ScriptTrial, examiner: Examiner, runs: int = 60) -> ScriptTrial:
    """Returns the smallest like failure that `runs` further runs can find."""
    if not trial.fault or trial.hit_a_limit or trial.transcript.is_flood:  # Each try would be long.
        return trial
    kind, budget = trial.fault.kind, len(examiner.heard) + runs
    for simplify in MOVES:
        candidates = simplify(trial.script)
        while len(examiner.heard) < budget and (script := next(candidates, None)) is not None:
            if script != trial.script and is_sendable(script) and examiner.admits(script):
                smaller = examiner.trial(script, trial.rule)
                if smaller.hit_a_limit:
                    return trial
                if smaller.fault and smaller.fault.kind == kind:
                    trial, candidates = smaller, simplify(script)
    return trial
