"""Mistakes that hide all others, each with a way of asking that looks past it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from softgrade.base.location import Location
from softgrade.softmax_judge.asking.asker import Asker, Transcript
from softgrade.softmax_judge.asking.noise import forgiving
from softgrade.softmax_judge.diagnosis.prober import Prober
from softgrade.softmax_judge.judging.examiner import Examiner
from softgrade.softmax_judge.judging.trial import ScriptTrial
from softgrade_cases.probes import label_probes
from softgrade_reference.mistakes.output import END_OF_INPUT, EXTRA_OUTPUT
from softgrade_reference.mistakes.state import LATE_LABEL
from softgrade_reference.mistakes.variant import Mistake
from softgrade_reference.protocol import GRAD, LABEL, LOGITS, LOSS, Line, Problem, Script, parts


class Blocker(NamedTuple):
    """A blocker is a mistake that hides the others, and an asker that gets past it."""

    mistake: Mistake
    witness: ScriptTrial
    asker: Asker


def blockers(failures: Mapping[str, ScriptTrial], examiner: Examiner) -> Iterator[Blocker]:
    """Finds the mistakes that may hide all others, such as a prompt.

    One is confirmed by what shows behind it.
    """
    clues = (EXTRA_OUTPUT.id, END_OF_INPUT.id)
    noisy = [trial for trial in failures.values() if trial.fault and trial.fault.clue in clues]
    if noisy and (
        asker := forgiving(examiner.asker, [(trial.script, trial.transcript) for trial in noisy])
    ):
        witness = min(
            noisy, key=lambda trial: (len(trial.problems[0].logits) > 3, len(trial.script))
        )
        yield Blocker(
            END_OF_INPUT if _repeats_last(witness, examiner) else EXTRA_OUTPUT, witness, asker
        )
    labelled = (
        trial
        for trial in failures.values()
        if trial.fault and trial.failed_problem.query in (LOSS, GRAD)
    )
    basic = next((trial for trial in labelled if trial.script[0].command is LOGITS), None)
    if basic and not (basic.hit_a_limit or examiner.suite.form) and _lags(basic, examiner):
        yield Blocker(LATE_LABEL, basic, _RepeatingLogits(examiner.asker))


def _repeats_last(trial: ScriptTrial, examiner: Examiner) -> bool:
    """Returns whether the last command runs once more, as it does under `while (!feof(stdin))`."""
    if not (trial.fault and trial.fault.clue == END_OF_INPUT.id):
        return False
    return len(examiner.trial(trial.script * 2).transcript.printed.splitlines()) == 3


def _lags(trial: ScriptTrial, examiner: Examiner) -> bool:
    problem = trial.failed_problem
    if len(list(parts(trial.script))) > 2 or max(map(abs, problem.logits)) > 20:
        return False  # A late label would have spoiled a simpler case.
    one, changed, two = (
        seen.answer for seen in Prober(examiner).alone(label_probes(problem.query))
    )
    return bool(one) and one == changed != two


class _RepeatingLogits(Asker):
    """Sends the logits again after each label."""

    def __init__(self, plain: Asker) -> None:
        self._plain, self.subject = plain, plain.subject

    def ask(self, scripts: Sequence[Script]) -> list[Transcript]:
        return self._plain.ask(list(map(_with_repeats, scripts)))

    def show(self, script: Script) -> str:
        return self._plain.show(_with_repeats(script))

    def show_answer(self, problem: Problem, values: Sequence[float]) -> str:
        return self._plain.show_answer(problem, values)

    def locate(self, complaint: str) -> Location | None:
        return self._plain.locate(complaint)


def _with_repeats(script: Script) -> Script:
    sent: list[Line] = []
    logits: list[Line] = []
    for line in script:
        logits = [line] if line.command is LOGITS else logits
        sent += [line, *logits] if line.command is LABEL else [line]
    return tuple(sent)
