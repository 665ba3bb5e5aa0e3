"""Reads scripts as people write them, and holds them to the protocol's promises."""

import math
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from softgrade_reference.protocol import (
    BCE,
    LABEL,
    LOGITS,
    MAX_LOGITS,
    NEEDS,
    TARGETS,
    Command,
    Line,
    Script,
    line,
    spell,
)

MAX_LINE_LENGTH = 32_000
MAX_SPREAD = 1e300  # So that rounding an answer by way of x * 1e4 cannot overflow.

_NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?", re.ASCII | re.IGNORECASE)
_PORTABLE_NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?", re.IGNORECASE)

State = dict[Command, tuple[float, ...]]


class ScriptError(ValueError):
    """A script breaks the protocol."""


def read_lines(source: Iterable[str]) -> Iterator[Line]:
    """Returns the commands of `source`, each as soon as it is read. Every query has an answer."""
    return (line for _, line, _ in _numbered(source))


def read_script(source: Iterable[str]) -> Script:
    """Returns the clean form of `source`, which is fit to send to a submission."""
    lines = []
    for number, parsed, state in _numbered(source):
        with _at_line(number):
            _require_sendable(parsed, state)
        lines.append(parsed)
    return tuple(lines)


def is_sendable(lines: Script) -> bool:
    """Returns whether a script is valid and asks something."""
    try:
        read_script(str(line) for line in lines if not line.batch)
    except ScriptError:
        return False
    return any(line.command in NEEDS for line in lines)


@contextmanager
def _at_line(number: int) -> Iterator[None]:
    try:
        yield
    except ScriptError as error:
        raise ScriptError(f"line {number}: {error}") from None


def _numbered(source: Iterable[str]) -> Iterator[tuple[int, Line, State]]:
    state: State = {}
    for number, text in enumerate(source, start=1):
        if words := text.partition("#")[0].split():
            with _at_line(number):
                parsed = _parse(words[0], words[1:])
                state[parsed.command] = parsed.values
                _require_answerable(parsed.command, state)
            yield number, parsed, state


def _parse(name: str, words: list[str]) -> Line:
    if "\0" in name:
        raise ScriptError("this looks like UTF-16; save the file as UTF-8")
    if name.upper() not in Command.__members__:
        raise ScriptError(f"{name[:40]!r} is not a command; the commands are {', '.join(Command)}")
    command = Command(name.upper())
    if command in NEEDS:
        if words:
            raise ScriptError(f"{command} takes no values")
        return Line(command)
    if not 1 <= len(words) <= MAX_LOGITS:
        raise ScriptError(f"{command} has {len(words):,} values; the range is 1 to {MAX_LOGITS:,}")
    values = [_number(word) for word in words]
    if command is LOGITS:
        portable = (w if _PORTABLE_NUMBER.fullmatch(w) else spell(v) for w, v in zip(words, values))
        return line(command, " ".join(portable))
    if command is LABEL and (len(values) > 1 or values[0] not in range(MAX_LOGITS)):
        raise ScriptError(f"LABEL takes one whole number, in the range 0 to {MAX_LOGITS - 1}")
    if command is TARGETS and not set(values) <= {0, 1}:
        raise ScriptError("each target must be 0 or 1")
    return line(command, map(int, values))


def _number(word: str) -> float:
    shown = repr(word[:40])
    if "," in word:
        raise ScriptError(f"{shown} has a comma; use a decimal point, and spaces between values")
    if not _NUMBER.fullmatch(word) or not math.isfinite(value := float(word)):
        raise ScriptError(f"{shown} is not a finite number, such as -1.5 or 2e10")
    return value


def _require_answerable(command: Command, state: State) -> None:
    needs = NEEDS.get(command, ())
    for setter in needs:
        if setter not in state:
            raise ScriptError(f"{command} comes before any {setter} line")
    if LABEL in needs or command is LABEL:
        _require_label_fits(state)
    if TARGETS in needs:
        _require_targets_fit(state)


def _require_label_fits(state: State, advice: str = "labels count from 0") -> None:
    if LOGITS in state and LABEL in state and state[LABEL][0] >= len(state[LOGITS]):
        raise ScriptError(
            f"label {state[LABEL][0]:g} is out of range for {len(state[LOGITS])} logits; {advice}"
        )


def _require_targets_fit(state: State) -> None:
    if TARGETS in state and len(state[TARGETS]) != len(state[LOGITS]):
        raise ScriptError(
            f"there are {len(state[TARGETS])} targets for {len(state[LOGITS])} logits"
        )


def _require_sendable(line: Line, state: State) -> None:
    if line.command in NEEDS:
        _require_targets_fit(state)
    if line.command is BCE and sum(map(abs, state[LOGITS])) > 2 * MAX_SPREAD:
        raise ScriptError(f"BCE needs logits whose sizes add up to at most {spell(2 * MAX_SPREAD)}")
    if line.command is not LOGITS:
        return
    _require_label_fits(state, "put LABEL 0 before this line")
    if len(str(line)) > MAX_LINE_LENGTH:
        raise ScriptError(f"the line is longer than {MAX_LINE_LENGTH:,} characters")
    if max(line.values) - min(line.values) > MAX_SPREAD:
        raise ScriptError(f"the logits are more than {spell(MAX_SPREAD)} apart")
    for word, value in zip(line.words.split(), line.values):
        if abs(value) < sys.float_info.min and re.match(r"[-0.]*[1-9]", word):
            raise ScriptError(f"{word[:40]} is subnormal, which C++'s stod refuses; write 0")
