"""Putting probes to a program, and reading what it did."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from softgrade.diagnosis.noise import Noise
from softgrade.judging.trial import Examiner, Trial
from softgrade_reference.mistakes.matching import Answer, matches
from softgrade_reference.mistakes.model import Model, simulate
from softgrade_reference.protocol import Question, Script, join, parts, questions


class Inconclusive(Exception):
    """A probe hit a limit. More of them would take long and prove nothing."""


class Observation(NamedTuple):
    script: Script
    question: Question  # The script's first, which for most probes is the only one.
    answers: Sequence[Answer]  # Fewer than were asked for, after a crash.

    @property
    def answer(self) -> Answer:
        return self.answers[0] if self.answers else None

    def fits(self, model: Model, decimals: int) -> bool:
        predictions = simulate(model, self.script, decimals)
        if not all(matches(next(predictions), answer) for answer in self.answers):
            return False
        # A crash takes buffered answers with it, so any later query may have caused it.
        unanswered = list(predictions)
        return not unanswered or any(prediction.breaks_down for prediction in unanswered)


class Lab:
    def __init__(self, examiner: Examiner, noise: Noise | None) -> None:
        self.examiner, self.decimals, self.noise = examiner, examiner.rule.decimals, noise
        self.can_share_runs = True

    def alone(self, probes: Sequence[Script]) -> list[Observation]:
        self.examiner.prepare(probes)
        return [self.read(self.examiner.trial(probe)) for probe in probes]

    def observe(self, probes: Sequence[Script]) -> list[Observation]:
        """The probes in order, sharing a run if they can. A crash may leave the last ones out."""
        return self.together(probes) if self.can_share_runs else self.alone(probes)

    def together(self, probes: Sequence[Script]) -> list[Observation]:
        trial = self.examiner.trial(join(probes))
        answers, asked = self.read(trial).answers, len(trial.questions)
        crashed = len(answers) < asked and trial.run.exit_status
        if len(probes) > 1 and not (len(answers) == asked or (answers and crashed)):
            # The output was lost, or cannot be matched up with the queries.
            half = len(probes) // 2
            seen = self.together(probes[:half])
            return seen + (self.together(probes[half:]) if seen[-1].answers else [])
        seen, start = [], 0
        for probe in probes:
            end = start + len(list(parts(probe)))
            seen.append(Observation(probe, next(questions(probe)), answers[start:end]))
            if end > len(answers):
                break
            start = end
        return seen

    def read(self, trial: Trial) -> Observation:
        if trial.hit_a_limit:
            raise Inconclusive
        answers = self.noise.answers(trial) if self.noise else trial.answers
        if not self.noise and len(trial.lines) > len(trial.questions):
            answers = []
        return Observation(trial.script, trial.questions[0], list(map(_finite, answers)))

    def already_seen(self, probes: Sequence[Script]) -> list[Observation]:
        """Those of `probes` that the checks have run alone, however their numbers were spelled."""
        wanted = [list(questions(probe)) for probe in probes]
        trials = (trial for trial in self.examiner.trials.values() if trial.questions in wanted)
        return [self.read(trial) for trial in trials if not trial.hit_a_limit]


def _finite(values: Answer) -> Answer:
    return values if values and all(map(math.isfinite, values)) else None
