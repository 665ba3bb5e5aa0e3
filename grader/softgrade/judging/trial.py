"""One script, run in a fresh process and held against the verdict rule."""

from collections.abc import Callable, Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple

from softgrade.base.limits import Limit, Run
from softgrade.judging.answers import answer_lines, has_decimal_commas, numbers, words
from softgrade_reference.protocol import Script, questions
from softgrade_reference.verdict import Rule

Runner = Callable[[Sequence[Script]], list[Run]]


class Kind(StrEnum):
    WRONG_ANSWER = "wrong-answer"
    WRONG_COUNT = "wrong-count"
    DECIMAL_COMMA = "decimal-comma"
    STRAY_TEXT = "stray-text"
    SURPLUS_LINES = "surplus-lines"
    NO_ANSWER = "no-answer"
    CRASH = "crash"


class Fault(NamedTuple):
    kind: Kind | Limit
    answer: int = 0  # Which of the script's queries.
    places: Sequence[int] = ()  # Which of that answer's values.


class Trial:
    """`fault` is the first thing wrong, if any. How the program then ends is judged apart."""

    def __init__(self, script: Script, run: Run, rule: Rule) -> None:
        self.script, self.run, self.rule = script, run, rule
        self.questions = list(questions(script))
        self.lines = answer_lines(run.stdout)
        self.ends_badly = bool(run.exit_status or run.limit)
        asked = len(self.questions)
        # A loop that misses the end of input may repeat its last answer for ever. That is a hang.
        repeats = run.limit and len(set(self.lines[asked - 1 : -1])) == 1 < len(self.lines) - asked
        if repeats:
            del self.lines[asked:]
        self.answers = [
            numbers(words(q.query, text)) for q, text in zip(self.questions, self.lines)
        ]
        faults = [self._judge(index) for index in range(len(self.answers))]
        # A program that dies or is stopped in mid-line has not given that answer.
        is_cut_short = self.ends_badly and not run.stdout.endswith("\n")
        if is_cut_short and 0 < len(self.lines) <= asked and faults[-1]:
            del self.lines[-1], self.answers[-1], faults[-1]
        self.fault = self._first_fault(faults, bool(repeats))

        # Past a missing or surplus line, no one can say which query an answer belongs to.
        if len(self.lines) == asked and not (self.fault and isinstance(self.fault.kind, Limit)):
            self.right = [fault is None for fault in faults]
        else:
            self.right = [self.fault is not None and i < self.fault.answer for i in range(asked)]

    def _judge(self, index: int) -> Fault | None:
        question, values = self.questions[index], self.answers[index]
        if values is None:
            return Fault(Kind.STRAY_TEXT, index)
        if len(values) != question.width:
            commas = has_decimal_commas(question.query, self.lines[index], question.width)
            return Fault(Kind.DECIMAL_COMMA if commas else Kind.WRONG_COUNT, index)
        places = self.rule.wrong_places(question, values)
        return Fault(Kind.WRONG_ANSWER, index, places) if places else None

    def _first_fault(self, faults: list[Fault | None], repeats: bool) -> Fault | None:
        limit, printed, asked = self.run.limit, len(self.lines), len(self.questions)
        first = next(filter(None, faults), None)
        only_hangs = limit in (Limit.CPU, Limit.WALL) or (
            repeats and limit is Limit.OUTPUT and not first
        )
        if limit and not only_hangs:
            return Fault(limit)
        if printed > asked:
            stray = first and first.kind is Kind.STRAY_TEXT and not first.answer
            return Fault(limit or (Kind.STRAY_TEXT if stray else Kind.SURPLUS_LINES))
        if first or printed == asked:
            return first
        return Fault(limit or (Kind.CRASH if self.run.exit_status else Kind.NO_ANSWER), printed)

    @property
    def hit_a_limit(self) -> bool:
        return self.fault is not None and isinstance(self.fault.kind, Limit)


class Examiner:
    """Runs scripts on one program, and never the same script twice."""

    def __init__(self, runner: Runner, decimals: int) -> None:
        self._runner = runner
        self.rule = Rule(decimals)
        self.runs: dict[Script, Run] = {}
        self.trials: dict[tuple[Script, Rule], Trial] = {}

    def prepare(self, scripts: Iterable[Script]) -> None:
        """Run `scripts` side by side, ahead of the trials that will need them."""
        new = [script for script in dict.fromkeys(scripts) if script not in self.runs]
        self.runs.update(zip(new, self._runner(new)))

    def trial(self, script: Script, rule: Rule | None = None) -> Trial:
        key = script, rule or self.rule
        if key not in self.trials:
            self.prepare([script])
            self.trials[key] = Trial(script, self.runs[script], key[1])
        return self.trials[key]
