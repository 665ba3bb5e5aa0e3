"""Words a result for every report, before any format is chosen."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from softgrade.base.result import Cause, CheckResult, Difference, Failure, Outcome, Result, Slip
from softgrade.base.text import against_the_goal, count, listed

_MAX_SCRIPT_LINES = 12
_MAX_OUTPUT_LINES = 4
_MAX_STDERR_LINES = 7
_MAX_BUILD_LINES = 20
_MAX_NAMES = 20
_MAX_VALUE_WIDTH = 22
_MAX_PYTHON_WIDTH = 2000
_COMMAND = re.compile(r"[A-Z]+( [^=(]*)?")  # Of the protocol, as opposed to Python.
_LAST_NUMBER = re.compile(r"[-+.e\d]{0,24}\d\.?$")

UNWRITTEN = ("unimplemented", "missing-function")  # The causes that are no mistake in any code.
WHAT_TO_DO = "This is not a zero. Mend that and hand in again, or ask your instructor to look."


class EvidenceLine(NamedTuple):
    """This is one line of evidence.

    `role` is input, expected, got, marks or stderr, or for a slip place or code.
    """

    role: str
    text: str
    label: str = ""


class TableRow(NamedTuple):
    """A row shows a question or a check in the table at the top of a report."""

    id: str
    title: str
    outcome: Outcome
    score: float | None
    max_score: float
    is_inner: bool = False  # It is a check, below its question.
    remark: str = ""  # Why it was skipped.

    @property
    def is_passed(self) -> bool:
        """Returns whether nothing was lost on it."""
        return self.outcome is Outcome.PASSED

    @property
    def verdict(self) -> str:
        """Returns the outcome in a word.

        A question that has earned some points has not simply failed.
        """
        return "partly" if self.score and self.outcome is not Outcome.PASSED else str(self.outcome)


def table_rows(result: Result) -> Iterator[TableRow]:
    """Yields a row for each check, or if there are questions one for each that passes."""

    def of(check: CheckResult, is_inner: bool) -> TableRow:
        remark = skipped(check) if check.outcome is Outcome.SKIPPED and not result.error else ""
        title = measurement(check) or check.title
        return TableRow(
            check.id, title, check.outcome, check.score, check.max_score, is_inner, remark
        )

    if not result.questions:
        yield from (of(check, False) for check in result.checks)
    for question in result.questions:
        its_checks = [check for check in result.checks if check.question == question.id]
        outcomes = {check.outcome for check in its_checks}
        outcome = next(
            o for o in (Outcome.FAILED, Outcome.SKIPPED, Outcome.PASSED) if o in outcomes
        )
        title = "".join(map(measurement, its_checks)) if outcome is Outcome.PASSED else ""
        yield TableRow(question.id, title, outcome, question.score, question.max_score)
        yield from (of(check, True) for check in its_checks if outcome is not Outcome.PASSED)


def unwritten(result: Result) -> list[Cause]:
    """Returns the causes that say only that a question's function is not there yet."""
    return [
        cause
        for cause in result.causes
        if cause.id in UNWRITTEN and result.questions
        # A function that is there, but takes other parameters, needs its explanation.
        if cause.id == UNWRITTEN[0] or cause.failure.got in ("", "NameError")
    ]


def is_blank(result: Result) -> bool:
    """Returns whether the hand-in has none of the homework's functions written, as the starter has
    not.
    """
    return result.score == 0 and 0 < len(unwritten(result)) == len(result.causes)


def causes_of(row: TableRow, result: Result) -> list[Cause]:
    """Returns the causes for which a question has lost points."""
    checks = {check.id for check in result.checks if check.question == row.id}
    return [cause for cause in result.causes if checks.intersection(cause.checks)]


def measurement(check: CheckResult) -> str:
    """Words the check's measured value and its goal, if it has those."""
    if check.measured is None or check.goal is None:
        return ""
    return f"{check.question} {against_the_goal(check.measured, check.goal)}"


def ungraded(result: Result) -> str:
    """Returns the sentence that lists the functions which were not graded, if there are any."""
    more = (
        f", and {len(result.ungraded) - _MAX_NAMES} more"
        if len(result.ungraded) > _MAX_NAMES
        else ""
    )
    names = ", ".join(result.ungraded[:_MAX_NAMES])
    return f"Not graded, as the table does not reach them: {names}{more}"


def points(score: float | None, most: float) -> str:
    """Writes a score with its maximum, as in "7.5/10"."""
    return f"{number(score or 0)}/{number(most)}"


def number(value: float) -> str:
    """Writes points with no needless zeros."""
    return f"{value:.6f}".rstrip("0").removesuffix(".")


def headline(result: Result) -> str:
    """Returns the line that sums up a result."""
    if result.score is None:
        return "No verdict"
    score = points(result.score, result.max_score)
    if result.questions:
        failed = {check.question for check in result.checks if check.outcome is not Outcome.PASSED}
        passed = sum(question.id not in failed for question in result.questions)
        return f"Score {score}: {passed} of {count(len(result.questions), 'question')} passed"
    passed = sum(check.outcome is Outcome.PASSED for check in result.checks)
    return f"Score {score}: {passed} of {count(len(result.checks), 'check')} passed"


def evidence(failure: Failure, width: int = 72) -> list[EvidenceLine]:
    """Returns the failure in few lines, none much wider than `width`."""
    rows = [EvidenceLine("input", line) for line in _script(failure.input, width)]
    if failure.values:
        rows += _side_by_side(failure.values, width - 10)
    elif failure.input and (failure.expected or failure.got):
        for role, text in (("expected", failure.expected), ("got", failure.got)):
            lines = _abridged(text.strip("\n").splitlines() or ["(nothing)"], _MAX_OUTPUT_LINES)
            rows += _labelled(
                role,
                [
                    _clip(line, max(width - 10, 200 if "[[" in line[:60] else 0), "")
                    for line in lines
                ],
            )
    complaint = failure.stderr.strip("\n").splitlines()
    complaint = _abridged(complaint, _MAX_STDERR_LINES) if failure.input else complaint
    return rows + _labelled(
        "stderr", [_clip(line, 300, "") for line in complaint[:_MAX_BUILD_LINES]]
    )


def notes(cause: Cause) -> Iterator[tuple[str, str]]:
    """Facts under `note`, and advice under `help`."""
    failure = cause.failure
    if not cause.slips and (place := where(failure)):
        yield "at", place
    if cause.title != failure.message and not (failure.values or failure.stderr or _repeats(cause)):
        yield "note", failure.message
    yield from (("note", note) for note in cause.notes)
    if cause.help:
        yield "help", cause.help


def _repeats(cause: Cause) -> bool:
    """Returns whether the failure's message says nothing that the title or a note does not."""
    message = cause.failure.message
    return cause.title.endswith(message) or any(note.startswith(message) for note in cause.notes)


def slip_lines(cause: Cause) -> Iterator[tuple[Slip, list[tuple[str, bool]]]]:
    """Yields each of the student's lines once, in pieces, with whether each piece is marked."""
    by_line: dict[str, list[Slip]] = {}
    for slip in cause.slips:
        by_line.setdefault(where(slip), []).append(slip)
    for slips in by_line.values():
        marked = {column for slip in slips for column in range(slip.start, slip.end)}
        letters = [(column in marked, letter) for column, letter in enumerate(slips[0].code)]
        runs = groupby(letters, itemgetter(0))
        yield slips[0], [("".join(letter for _, letter in run), is_in) for is_in, run in runs]


def slip_text(cause: Cause) -> Iterator[tuple[str, EvidenceLine]]:
    """Yields those lines for plain text: each with its gutter, under its place and over a mark."""
    for slip, pieces in slip_lines(cause):
        yield "  --> ", EvidenceLine("place", where(slip))
        yield f"  {slip.line} | ", EvidenceLine("code", slip.code)
        marks = "".join(("^" if is_marked else " ") * len(text) for text, is_marked in pieces)
        if marks.strip():
            yield f"  {' ' * len(str(slip.line))} | ", EvidenceLine("marks", marks.rstrip())


def where(failure: Failure | Slip) -> str:
    """Names the failure's file, cell and line, if they are known."""
    cell = f", cell {failure.cell}" if failure.cell else ""
    return f"{failure.file}{cell}, line {failure.line}" if failure.file else ""


def heading(cause: Cause) -> str:
    """Returns a cause's title with the points that it cost."""
    cost = f" ({number(round(cause.points, 2))} point{'s' if cause.points != 1 else ''})"
    return cause.title + (cost if cause.points else "")


def skipped(check: CheckResult) -> str:
    """Says which checks a skipped one waits for."""
    return f"Skipped until {listed(check.waits_for or ['the check that it builds on'])} passes."


def is_ungradable(result: Result) -> bool:
    """Returns whether the fault is ours or the machine's.

    A platform that must record a score is then told that the autograder failed.
    """
    return result.error_source == "grader" or bool(result.missing)


def rerun(cause: Cause, command: Sequence[str]) -> str:
    """Returns the command that runs a cause's check again."""
    words = [*command, *(["--only", cause.checks[0]] if cause.checks and cause.input else [])]
    return (
        " ".join(f'"{w}"' if " " in w else w for w in words)
        if os.name == "nt"
        else shlex.join(words)
    )


def cause_as_text(cause: Cause, severity: str = "error") -> str:
    """Writes a cause as plain text. No line starts with the student's characters."""
    rows = (
        f"  | {row.label:>8}  {row.text}" if row.role != "input" else f"  | {row.text}"
        for row in evidence(cause.failure)
    )
    remarks = (f"  = {kind}: {text}" for kind, text in notes(cause))
    slips = (gutter + row.text for gutter, row in slip_text(cause))
    return "\n".join([f"{severity}[{cause.id}]: {heading(cause)}", *slips, *rows, *remarks])


def feedback_text(result: Result) -> str:
    """Returns all that a student is told but the score, which lateness may change."""
    if result.error:
        ours = (
            "The grader could not finish. That says nothing about your work, and is ours to mend."
        )
        theirs = "\n\n".join([*map(cause_as_text, result.causes), result.error, WHAT_TO_DO])
        return theirs if result.error_source == "submission" else ours
    lost = (
        f"  {check.id}: {points(check.score, check.max_score)}"
        for check in result.checks
        if check.score < check.max_score
    )
    blocks = [
        *map(cause_as_text, result.causes),
        *(cause_as_text(a, "advice") for a in result.advice),
    ]
    closing = (
        "\n".join(["Checks that did not pass:", *lost]) if result.causes else "Every check passes."
    )
    measured = filter(None, map(measurement, result.checks))
    return "\n\n".join([*blocks, closing, *measured, *result.notes, *result.warnings])


def explanation(check: CheckResult, result: Result) -> str:
    """Says why `check` did not pass."""
    if not check.failure:
        if check.outcome is not Outcome.SKIPPED:
            return measurement(check)
        is_alone = all(other.id not in check.waits_for for other in result.checks)
        causes = [
            cause for cause in result.causes if is_alone and {*cause.checks} & {*check.waits_for}
        ]
        return "\n\n".join(filter(None, [skipped(check), check.note, *map(cause_as_text, causes)]))
    failure = check.failure
    causes = [cause for cause in result.causes if check.id in cause.checks]
    unnamed = Cause(failure.kind, failure.message, failure.input, failure, (check.id,))
    return "\n\n".join(filter(None, [measurement(check), *map(cause_as_text, causes or [unnamed])]))


def _labelled(role: str, lines: Sequence[str]) -> list[EvidenceLine]:
    return [EvidenceLine(role, line, "" if index else role) for index, line in enumerate(lines)]


def _side_by_side(values: Sequence[Difference], width: int) -> list[EvidenceLine]:
    columns = [
        (_short(difference.expected), _short(difference.got), difference) for difference in values
    ]
    while len(columns) > 1 and sum(1 + max(len(a), len(b)) for a, b, _ in columns) > width - 4:
        first_wrong = next(index for index, column in enumerate(columns) if column[2].wrong)
        columns.pop(0 if first_wrong >= len(columns) / 2 else -1)
    lead = "... " if columns[0][2].place else ""
    expected, got, marks = lead, lead, " " * len(lead)
    for wanted, printed, difference in columns:
        size = 1 + max(len(wanted), len(printed))
        expected += wanted.ljust(size)
        got += printed.ljust(size)
        marks += ("^" * len(printed) if difference.wrong else "").ljust(size)
    return [
        EvidenceLine("expected", expected.rstrip(), "expected"),
        EvidenceLine("got", got.rstrip(), "got"),
        EvidenceLine("marks", marks.rstrip()),
    ]


def _short(value: str) -> str:
    """Cuts a very long number, such as a 300-digit loss, to the digits that matter."""
    return value if len(value) <= _MAX_VALUE_WIDTH else repr(float(value))


def _script(text: str, width: int) -> list[str]:
    """Commands are cut to fit. Python is to be pasted, so a line of it is whole or left out."""
    lines = text.splitlines()
    if all(map(_COMMAND.fullmatch, lines)):
        return [_clip(line, width, "values") for line in _abridged(lines, _MAX_SCRIPT_LINES)]
    note = "= ...  # Too long for this report. The JSON and HTML ones have it."
    return [
        f"{line.partition('=')[0][:80]}{note}" if len(line) > _MAX_PYTHON_WIDTH else line
        for line in lines
    ]


def _clip(line: str, width: int, unit: str) -> str:
    if len(line) <= width:
        return line
    ending = f" ... ({len(line.split()) - 1:,} {unit})" if unit else " ..."
    kept = line[: width - len(ending)]
    # A number that is cut short would read as another one.
    return (kept.rpartition(" ")[0] if unit else _LAST_NUMBER.sub("", kept)) + ending


def _abridged(lines: list[str], most: int) -> list[str]:
    if len(lines) <= most:
        return lines
    head = most // 3
    tail = most - head - 1
    return [*lines[:head], f"... ({len(lines) - head - tail:,} more lines)", *lines[-tail:]]
