"""Finds the answers among prompts and debugging text, to see how the program would do without."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from softgrade.base.limits import Limits, Run
from softgrade.softmax_judge.asking.asker import Asker, Reply, Transcript
from softgrade.softmax_judge.asking.layout import answer_lines, numbers, words
from softgrade.softmax_judge.asking.lines import LineAsker, missing_answer, transcript_of
from softgrade_reference.protocol import NEEDS, Command, Problem, Script, parts, problems
from softgrade_reference.protocol import script as our_script
from softgrade_reference.verdict import Rule

_WORD = re.compile(r"[A-Za-z]{2,}")
_PUNCTUATION = str.maketrans(":=>?$#", " " * 6)
_MOST_NOISE = 3000  # Characters, in the quietest run. More is a flood, and no debugging print.
_MOST_TRIED = 20
_MOST_LINES = 20_000
_MOST_CHARACTERS = 40_000  # Of a line, counted from its end.
_MOST_NUMBERS_IN_A_CAPTION = 10


class _Line(NamedTuple):
    caption: frozenset[str]  # The words before its last numbers.
    has_brackets: bool
    tokens: list[str]  # Those numbers.

    def reply(self, problem: Problem) -> Reply | None:
        spare = len(self.tokens) - problem.width
        if not 0 <= spare <= _MOST_NUMBERS_IN_A_CAPTION:
            return None
        return Reply(numbers(self.tokens[spare:]), words=[t[:400] for t in self.tokens[spare:]])


class _Look(NamedTuple):
    """This says how the answers look, as against the rest."""

    captions: frozenset[str]
    brackets: frozenset[bool]
    decimals: int | None  # If every value has the same number of them.

    def fits(self, line: _Line) -> bool:
        spelled = _decimals(line.tokens[-1])
        return (
            line.caption <= self.captions
            and line.has_brackets in self.brackets
            and (self.decimals is None or spelled in (self.decimals, None))
        )


def forgiving(plain: Asker, noisy: Sequence[tuple[Script, Transcript]]) -> Asker | None:
    """Returns an asker that looks past the text around a program's answers, if they are in it."""
    if not isinstance(plain, LineAsker) or isinstance(plain, _ForgivingAsker):
        return None
    if min(len(transcript.printed) for _, transcript in noisy) > _MOST_NOISE:
        return None
    rule, answers = Rule(plain.decimals), []
    for script, transcript in noisy:
        problem = next(problems(script))
        if best := _best(problem, list(_numeric_lines(transcript.printed)), rule):
            answers.append(best._replace(tokens=best.tokens[-problem.width :]))
    if not answers or (len(noisy) > 1 == len({transcript.printed for _, transcript in noisy})):
        return None
    spellings = {_decimals(token) for line in answers for token in line.tokens} - {None}
    look = _Look(
        frozenset[str](NEEDS).union(*(line.caption for line in answers)),
        frozenset(line.has_brackets for line in answers),
        spellings.pop() if len(spellings) == 1 and _has_trailing_zeros(plain) else None,
    )
    return _ForgivingAsker(plain, look)


def _has_trailing_zeros(plain: LineAsker) -> bool:
    """`round` gives four decimals too, until a value such as 0.5 comes."""
    (transcript,) = plain.ask([our_script("LOGITS 0 0; PROBS")])
    return bool(re.search(r"0\.50+\b", transcript.printed))


class _ForgivingAsker(LineAsker):
    """Asks a program, and passes over whatever it prints that is no answer."""

    def __init__(self, plain: LineAsker, look: _Look) -> None:
        super().__init__(plain.program, plain.decimals, plain.files)
        self._look, self._rule = look, Rule(plain.decimals)

    def ask(self, scripts: Sequence[Script]) -> list[Transcript]:
        transcripts = self.read_each(scripts, self._read)
        return [
            self._completed(script, transcript) for script, transcript in zip(scripts, transcripts)
        ]

    def _completed(self, script: Script, transcript: Transcript) -> Transcript:
        """What could not be told from the noise is asked again, alone."""
        unclear = [
            part for part, reply in zip(parts(script), transcript.replies) if reply == Reply()
        ]
        alone = iter(self.read_each(unclear, self._read))
        replies = [
            next(alone).replies[0] if reply == Reply() else reply for reply in transcript.replies
        ]
        return transcript._replace(replies=replies)

    def _read(self, script: Script, run: Run, limits: Limits) -> Transcript:
        asked, missing = list(problems(script)), Reply(reason=missing_answer(run, limits))
        lines = list(filter(self._look.fits, _numeric_lines(run.stdout)))
        in_order = [line.reply(problem) for line, problem in zip(lines, asked)]
        is_cut_short = bool(run.exit_status or run.limit) and len(lines) < len(asked)
        replies: list[Reply]
        if len(asked) == 1:
            best = _best(asked[0], lines, self._rule)
            replies = [(best and best.reply(asked[0])) or missing]
        elif (len(lines) == len(asked) or is_cut_short) and all(in_order):
            replies = [*filter(None, in_order), *([missing] if is_cut_short else [])]
        else:
            replies = list(self._right_ones(asked, deque(lines)))
        return transcript_of(run, limits, replies, missing not in replies)

    def _right_ones(self, asked: Sequence[Problem], lines: deque[_Line]) -> Iterator[Reply]:
        for problem in asked:
            ahead = enumerate(islice(lines, 20 + 3 * len(problem.logits)), start=1)
            used = next((n for n, line in ahead if _is_right(problem, line, self._rule)), 0)
            passed = [lines.popleft() for _ in range(used)]
            yield (passed and passed[-1].reply(problem)) or Reply()


def _best(problem: Problem, lines: Sequence[_Line], rule: Rule) -> _Line | None:
    """Returns the last right line, or else the last that could be an answer."""
    possible = [line for line in reversed(lines) if len(line.tokens) >= problem.width]
    right = (line for line in possible[:_MOST_TRIED] if _is_right(problem, line, rule))
    return next(right, None) or next((line for line in possible if line.reply(problem)), None)


def _is_right(problem: Problem, line: _Line, rule: Rule) -> bool:
    reply = line.reply(problem)
    return bool(reply and reply.values and not rule.wrong_places(problem, reply.values))


def _numeric_lines(stdout: str) -> Iterator[_Line]:
    room = 20 * _MOST_LINES  # In numbers, so that a flood of them cannot fill the memory.
    for text in islice(answer_lines(stdout), _MOST_LINES):
        text = text[-_MOST_CHARACTERS:]
        tokens = words(Command.LOGITS, text.translate(_PUNCTUATION))
        start = 0 if numbers(tokens) else len(tokens)
        while start and numbers(tokens[start - 1 : start]):
            start -= 1
        if (room := room - len(tokens)) < 0:
            return
        if start < len(tokens):
            caption = frozenset(_WORD.findall(" ".join(tokens[:start]).upper()))
            yield _Line(caption, text.endswith(("]", ")")), tokens[start:])


def _decimals(token: str) -> int | None:
    """Counts a number's decimals. Returns None for nan, inf and what has an exponent."""
    return len(token.partition(".")[2]) if re.fullmatch(r"[-+]?[\d.]+", token) else None
