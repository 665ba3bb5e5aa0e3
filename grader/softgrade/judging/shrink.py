"""Making a failing script smaller while it fails in the same way."""

from collections.abc import Iterator

from softgrade.judging.trial import Examiner, Trial
from softgrade_reference.parsing import is_sendable
from softgrade_reference.protocol import LABEL, LOGITS, TARGETS, Line, Script, line


def shrink(trial: Trial, examiner: Examiner, runs: int = 60) -> Trial:
    """The smallest like failure that `runs` further runs can find."""
    if not trial.fault or trial.hit_a_limit:  # Each try would take the whole limit.
        return trial
    kind, budget = trial.fault.kind, len(examiner.runs) + runs
    for simplify in (_fewer_lines, _fewer_classes, _rounder_numbers):
        candidates = simplify(trial.script)
        while len(examiner.runs) < budget and (script := next(candidates, None)) is not None:
            if script != trial.script and is_sendable(script):
                smaller = examiner.trial(script, trial.rule)
                if smaller.fault and smaller.fault.kind == kind:
                    trial, candidates = smaller, simplify(script)
    return trial


def _halvings(size: int) -> Iterator[int]:
    while size > 1:
        size = (size + 1) // 2
        yield size


def _fewer_lines(script: Script) -> Iterator[Script]:
    for chunk in _halvings(len(script)):
        for start in range(0, len(script), chunk):
            yield script[:start] + script[start + chunk :]


def _fewer_classes(script: Script) -> Iterator[Script]:
    size = max(len(each.values) for each in script)
    # The multiple of each power of two just below `size`: a bisection whose retries are cached.
    kept = sorted({1, 2, 3} | {(size - 1) >> bits << bits for bits in range(10)})
    for count in kept:
        if 0 < count < size:
            yield without_classes(script, range(count, size))
    for index in range(size if size <= 8 else 0):
        yield without_classes(script, range(index, index + 1))


def without_classes(script: Script, dropped: range) -> Script:
    def trim(each: Line) -> Line:
        if each.command in (LOGITS, TARGETS):
            kept = (word for index, word in enumerate(each.words.split()) if index not in dropped)
            return line(each.command, " ".join(kept))
        if each.command is LABEL and (label := int(each.values[0])) >= dropped.start:
            return line(LABEL, [max(label - len(dropped), dropped.start - 1, 0)])
        return each

    return tuple(map(trim, script))


def _rounder_numbers(script: Script) -> Iterator[Script]:
    for index, each in enumerate(script):
        if each.command is LOGITS and any(each.values):
            for digits in (0, 1, 2, 4):
                rounded = [float(f"{value:.{digits}g}") if digits else 0 for value in each.values]
                if (rounder := line(LOGITS, rounded)) == each:
                    break
                yield (*script[:index], rounder, *script[index + 1 :])
