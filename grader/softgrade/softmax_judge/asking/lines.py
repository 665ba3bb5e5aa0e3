"""Asks a program: commands go in as lines, and answers come back as lines."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from softgrade.base.kinds import Kind, Reason
from softgrade.base.limits import Limit, Limits, Run, ending_of
from softgrade.base.location import Location
from softgrade.base.text import count, shortened
from softgrade.calling.locations import first_nan_in, location_in
from softgrade.running.program import Input, Runner
from softgrade.softmax_judge.asking.asker import Asker, Reply, Transcript
from softgrade.softmax_judge.asking.layout import (
    MOST_WORDS,
    answer_lines,
    has_decimal_commas,
    numbers,
    words,
)
from softgrade_reference.protocol import NEEDS, Problem, Script, as_text, format_answer, problems

_MOST_KEPT = 20_000  # Characters of a run's output.
_FLOOD = 100_000
_MOST_SURPLUS = 10_000  # Lines. Counting stops here.
_MOST_SPELLED = 400  # Of one value. A loss of 1e300 has 301 digits.
_UNWRITTEN = re.compile(
    r"NotImplementedError|not (yet )?implemented|unimplemented|UnsupportedOperationException"
    r"|(^|error: |exception: |panic: )todo\b"
    # What becomes of the None of a `pass`, or the undefined of an empty function.
    r"|'NoneType' object is not (iterable|subscriptable)|NoneType\.__format__|not NoneType$"
    r"|type NoneType doesn't define|operand type.*'NoneType'|'ellipsis' object"
    r"|Cannot read properties of (undefined|null) \(reading '(map|join|toFixed)'\)"
    r"|^(\[?None,? ?\]?)+$|^undefined$",
    re.IGNORECASE | re.MULTILINE,
)

Reader = Callable[[Script, Run, Limits], Transcript]


class LineAsker(Asker):
    """This asker sends scripts to a program, and reads the lines that it prints."""

    subject = "the program"

    def __init__(self, program: Runner, decimals: int, files: Sequence[str] = ()) -> None:
        self.program, self.decimals, self.files = program, decimals, files

    def ask(self, scripts: Sequence[Script]) -> list[Transcript]:
        """Runs the program once on each script."""
        return self.read_each(scripts, read)

    def read_each(self, scripts: Sequence[Script], reader: Reader) -> list[Transcript]:
        """Runs the program once on each script, and has `reader` make the transcripts."""
        inputs = [Input(as_text(s), sum(line.command in NEEDS for line in s)) for s in scripts]
        limits = self.program.limits
        return self.program.run_all(inputs, lambda index, run: reader(scripts[index], run, limits))

    def show(self, script: Script) -> str:
        """Writes a script as the program is sent it."""
        return as_text(script)

    def show_answer(self, problem: Problem, values: Sequence[float]) -> str:
        """Writes an answer as the program should print it."""
        return format_answer(values, self.decimals)

    def locate(self, complaint: str) -> Location | None:
        """Returns the student's line that an error message points at."""
        return location_in(complaint, self.files)

    def trace(self, script: Script) -> Location | None:
        """Returns the line that makes the first inf or nan."""
        traced = Input(as_text(script), traced=True)
        (stderr,) = self.program.run_all([traced], lambda _, run: run.stderr)
        return first_nan_in(stderr, self.files)


def read(script: Script, run: Run, limits: Limits) -> Transcript:
    """Reads what a run printed as the replies to a script."""
    asked, rest = list(problems(script)), answer_lines(run.stdout)
    lines = list(islice(rest, len(asked)))
    surplus, repeats = _surplus(lines[-1:], rest)
    replies = [reply_to(problem, line) for problem, line in zip(asked, lines)]
    cut_off = missing_answer(run, limits)
    # A loop that misses the end of input may repeat its last answer for ever. That is a hang.
    only_hangs = run.limit in (Limit.CPU, Limit.WALL) or (run.limit is Limit.OUTPUT and repeats)
    if run.limit and (not only_hangs or (surplus and not repeats)):
        return transcript_of(run, limits, [Reply(reason=cut_off)], False)
    if surplus and not (run.limit and repeats):
        reason = _too_many_lines(asked, replies[0], len(lines) + surplus, run)
        return transcript_of(run, limits, [Reply(reason=reason)], False)
    if run.limit is Limit.OUTPUT:
        replies = [reply._replace(reason=cut_off) for reply in replies]
    elif replies and (run.exit_status or run.limit) and not run.stdout.endswith("\n"):
        replies[-1] = replies[-1]._replace(reason=cut_off)  # It may have died in mid-line.
    is_whole = len(replies) == len(asked)
    return transcript_of(
        run, limits, replies if is_whole else [*replies, Reply(reason=cut_off)], is_whole
    )


def transcript_of(run: Run, limits: Limits, replies: Sequence[Reply], is_whole: bool) -> Transcript:
    """Puts the replies together with how the run ended and what it printed."""
    printed = shortened(run.stdout, _MOST_KEPT)
    is_flood = len(run.stdout) > _FLOOD and not any(reply.values for reply in replies)
    return Transcript(
        replies, is_whole, ending_of(run, limits), run.limit, printed, run.stderr, is_flood
    )


def _surplus(last: list[str], rest: Iterator[str]) -> tuple[int, bool]:
    """Returns how many lines are left, and whether they repeat the last answer. One may be cut."""
    number, repeated = 0, 0
    for number, line in enumerate(islice(rest, _MOST_SURPLUS), start=1):
        repeated += repeated == number - 1 and [line] == last
    return number, number > 1 and repeated >= number - 1


def reply_to(problem: Problem, line: str) -> Reply:
    """Reads one printed line as the reply to a problem."""
    tokens, width = words(problem.query, line), problem.width
    values = numbers(tokens)
    if values is None:
        clue = "unimplemented" if _UNWRITTEN.search(line[:200]) else "extra-output"
        message = "there is text where the answer to {query} should be"
        return Reply(reason=Reason(Kind.STRAY_TEXT, message, clue))
    if len(values) == width:
        is_plain = len(line) <= _MOST_SPELLED * width
        return Reply(values, words=tokens if is_plain else [t[:_MOST_SPELLED] for t in tokens])
    if has_decimal_commas(problem.query, line, width):
        message = "{query} printed a decimal comma, where a point is needed"
        return Reply(reason=Reason(Kind.DECIMAL_COMMA, message))
    printed = ("at least " if len(values) == MOST_WORDS else "") + count(len(values), "value")
    message = f"{{query}} printed {printed} on its line, not {width:,}"
    clue = "extra-output" if len(values) > width else "" if values else "unimplemented"
    could_be_meant = len(values) <= len(problem.logits) ** 2
    misshapen = values[: width + 1] if could_be_meant else ()
    return Reply(reason=Reason(Kind.WRONG_COUNT, message, clue), misshapen=misshapen)


def missing_answer(run: Run, limits: Limits) -> Reason:
    """Returns the reason why a run printed no answer."""
    ending = ending_of(run, limits)
    if run.limit:
        return Reason(run.limit, f"the program {ending}")
    # A traceback quotes source, indented. Only what the program says is evidence.
    said = (line[:300] for line in run.stderr.splitlines() if not line.startswith("    "))
    clue = "unimplemented" if _UNWRITTEN.search("\n".join(said)) else ""
    if run.exit_status:
        return Reason(Kind.CRASH, f"the program {ending} before answering {{query}}", clue)
    return Reason(Kind.NO_ANSWER, "the program ended without answering {query}", clue)


def _too_many_lines(asked: Sequence[Problem], first: Reply, printed: int, run: Run) -> Reason:
    if first.reason and first.reason.kind is Kind.STRAY_TEXT:
        return first.reason
    width, head = asked[0].width, list(islice(answer_lines(run.stdout), 3))
    clue = "extra-output"
    if len(first.misshapen) == 1 < width == printed or len(asked[0].logits) >= 100:
        clue = ""  # One value a line, or a buffer that cut a long line in two.
    elif printed == 2 and len(set(head)) == 1:
        clue = "end-of-input"  # Perhaps, as with `while (!feof(stdin))`.
    at_least = "at least " if printed >= len(asked) + _MOST_SURPLUS else ""
    message = f"the program printed {at_least}{count(printed, 'line')}, not {len(asked):,}"
    return Reason(Kind.SURPLUS_LINES, message, clue)
