"""The mistakes that show in a program's streams and exit status, and not in its numbers."""

import re
from collections.abc import Iterable

from softgrade.judging.trial import Examiner, Kind, Trial

_PLACEHOLDER = re.compile(
    r"NotImplementedError|not (yet )?implemented|unimplemented|UnsupportedOperationException"
    r"|(^|error: |exception: |panic: )todo\b",
    re.IGNORECASE | re.MULTILINE,
)


def shows_placeholder(trial: Trial) -> bool:
    if trial.hit_a_limit or not trial.fault or any(trial.answers):
        return False
    # A traceback quotes source, indented. Only what the program says is evidence.
    said = (line for line in trial.run.stderr.splitlines() if not line.startswith("    "))
    return bool(_PLACEHOLDER.search("\n".join([*said, *trial.run.stdout.splitlines()[:5]])))


def repeats_last_answer(trial: Trial, examiner: Examiner) -> bool:
    """As `while (!feof(stdin))` does: the last command runs once more, and only the last."""
    if len(trial.lines) != 2 or len(set(trial.lines)) != 1 or len(trial.questions) != 1:
        return False
    return len(examiner.trial(trial.script * 2).lines) == 3


def with_extra_text(trials: Iterable[Trial]) -> list[Trial]:
    kinds = (Kind.STRAY_TEXT, Kind.SURPLUS_LINES)
    # On a long line, surplus output more likely comes from a buffer that cut the line in two.
    short = (trial for trial in trials if len(trial.questions[0].logits) < 100)
    return [t for t in short if t.fault and t.fault.kind in kinds and not _has_one_value_a_line(t)]


def _has_one_value_a_line(trial: Trial) -> bool:
    question = trial.questions[0]
    first = trial.answers[0] or ()
    return len(first) == 1 < question.width == len(trial.lines)
