"""Puts probes to a submission, and reads what it did."""

import math
from collections.abc import Iterable, Sequence

from softgrade.softmax_judge.asking.asker import Reply
from softgrade.softmax_judge.judging.examiner import Examiner
from softgrade_reference.mistakes.matching import Observation, Values
from softgrade_reference.protocol import Script, join, parts, problems


class Inconclusive(Exception):
    """A probe met a limit or a flood. More of them would take long and prove nothing."""


class Prober:
    """A prober asks the submission further questions, in as few runs as it can."""

    def __init__(self, examiner: Examiner) -> None:
        self.examiner, self.rule = examiner, examiner.rule
        self.can_share_runs = True

    def fair(self, probes: Iterable[Script]) -> list[Script]:
        """Returns the probes in the submission's floats, and only those to which sound methods give
        one answer.
        """
        form = self.examiner.suite.form
        adapted = (form.adapted(probe) for probe in probes) if form else probes
        is_fair = self.rule.is_well_conditioned
        return [
            script
            for script in dict.fromkeys(adapted)
            if script and all(map(is_fair, problems(script)))
        ]

    def alone(self, probes: Sequence[Script]) -> list[Observation]:
        """Runs each probe in a process of its own."""
        self.examiner.prepare(probes)
        return list(map(self.read, probes))

    def observe(self, probes: Sequence[Script]) -> list[Observation]:
        """Runs the probes in order, sharing a run if they can.

        A crash may leave the last ones out.
        """
        return self.together(probes) if self.can_share_runs else self.alone(probes)

    def observe_all(self, probes: Sequence[Script], runs: int = 6) -> list[Observation]:
        """Runs the probes in order, going on after a crash for as long as `runs` last."""
        seen: list[Observation] = []
        while len(seen) < len(probes) and (runs := runs - 1) >= 0:
            seen += self.observe(probes[len(seen) :])
        return seen

    def together(self, probes: Sequence[Script]) -> list[Observation]:
        """Runs all the probes in one process."""
        if not probes:
            return []
        script = join(probes)
        answers, transcript = self.read(script).answers, self.examiner.heard[script]
        is_lost = not (transcript.is_whole or (answers and transcript.ending))
        if len(probes) > 1 and is_lost and self.examiner.has_heard_numbers:
            # The output was lost, or cannot be matched up with the queries.
            half = (
                1
                if transcript.ending and len(probes) > 8 and not self._is_buffered
                else len(probes) // 2
            )
            seen = self.together(probes[:half])
            return seen + (self.together(probes[half:]) if seen[-1].answers else [])
        seen, start = [], 0
        for probe in probes:
            end = start + len(list(parts(probe)))
            seen.append(Observation(probe, next(problems(probe)), answers[start:end]))
            if end > len(answers):
                break
            start = end
        return seen

    @property
    def _is_buffered(self) -> bool:
        """Unless some crash has been seen to leave answers behind it."""
        transcripts = self.examiner.heard.values()
        return not any(
            len(transcript.replies) > 1 and not transcript.is_whole for transcript in transcripts
        )

    def read(self, script: Script) -> Observation:
        """Returns the answers to one script, and raises Inconclusive if a limit cut them short."""
        self.examiner.prepare([script])
        transcript = self.examiner.heard[script]
        if transcript.is_flood or (transcript.limit and not transcript.is_whole):
            raise Inconclusive
        replies = transcript.replies if transcript.is_whole else transcript.replies[:-1]
        return Observation(script, next(problems(script)), list(map(_finite, replies)))

    def already_seen(self, probes: Sequence[Script]) -> list[Observation]:
        """Returns those of `probes` that the checks have run alone, however their numbers were
        spelled.
        """
        wanted = {tuple(problems(probe)) for probe in probes}
        trials = (trial for trial in self.examiner.trials.values() if len(trial.problems) == 1)
        seen = (
            trial for trial in trials if tuple(trial.problems) in wanted and not trial.hit_a_limit
        )
        return [self.read(trial.script) for trial in list(seen)]


def _finite(reply: Reply) -> Values:
    values = reply.values or reply.misshapen
    return values if values and all(map(math.isfinite, values)) else None
