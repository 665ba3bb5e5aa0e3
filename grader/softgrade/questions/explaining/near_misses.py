"""Finds the near misses of the solution that answer just as the student's code does."""

from collections.abc import Collection, Sequence

from softgrade.questions.comparing.inside.answers import Leaf
from softgrade.questions.comparing.inside.rule import Signature, signature, unmasked
from softgrade.questions.judging.trials import KeyedQuestion, Trial
from softgrade.questions.key.inside.records import Behaviour, NearMiss

# How far two ways of computing one wrong answer may differ, as a share of its values' sizes.
_SAME = {"float64": 1e-7, "float32": 2e-5}


class Matcher:
    """Holds a question's near misses against some trials."""

    def __init__(self, asked: KeyedQuestion, trials: Sequence[Trial]) -> None:
        self._near_misses, self._share = asked.entry.near_misses, _SAME[asked.question.dtype]
        places = {case: place for place, case in enumerate(asked.entry.cases)}
        self._trials = {places[trial.case]: trial for trial in trials}
        self._signatures = {
            (trial, path): signature(trial.got[path]) for trial in trials for path in trial.wrong
        }

    def fits(self, paths: Collection[str] | None = None) -> list[NearMiss]:
        """Returns those that agree on every trial, in these arrays or in all."""
        if any(trial.version for trial in self._trials.values()):
            return []  # They are near misses of the solution, and of no other version.
        fits = [near_miss for near_miss in self._near_misses if self._fits(near_miss, paths)]
        if all(trial.case.check == "basic" for trial in self._trials.values()):
            # Their settings never vary, so one may stand for another by chance.
            return [near_miss for near_miss in fits if near_miss.kind != "mix-up"]
        return fits

    def _fits(self, near_miss: NearMiss, paths: Collection[str] | None) -> bool:
        """Only wrong numbers are evidence, since many mistakes raise, overflow or give zeros."""
        behaviours = {behaviour.case: behaviour for behaviour in near_miss.behaviours}
        if not behaviours.keys() >= self._trials.keys():
            return False
        pairs = [(trial, behaviours[place]) for place, trial in self._trials.items()]
        return all(self._agrees(*pair, paths) for pair in pairs) and any(
            _is_evidence(trial.got[path], self._signatures[trial, path])
            for trial in self._trials.values()
            for path in trial.wrong
            if paths is None or path in paths
        )

    def _agrees(self, trial: Trial, behaviour: Behaviour, paths: Collection[str] | None) -> bool:
        if behaviour.raises or not trial.got:
            return behaviour.raises and not trial.got
        for path, theirs in zip(trial.got, behaviour.wrong or [None] * len(trial.got)):
            if paths is not None and path not in paths:
                continue
            ours, got = self._signatures.get((trial, path)), trial.got[path]
            if not (ours and theirs) or ours.total is None or theirs.total is None:
                if ours != theirs:
                    return False
                continue
            room = self._share * abs(unmasked(got)).sum() + trial.standards[path].tolerance / 100
            if ours.shape != theirs.shape or abs(ours.total - theirs.total) > room:
                return False
        return True


def _is_evidence(got: Leaf, summary: Signature) -> bool:
    return summary.total is not None and not isinstance(got, str) and bool(unmasked(got).any())
