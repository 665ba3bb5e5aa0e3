"""Holds the moves that make a script smaller."""

from collections.abc import Collection, Iterator
from itertools import islice

from softgrade_reference.protocol import (
    LABEL,
    LOGITS,
    NEEDS,
    TARGETS,
    Command,
    Line,
    Script,
    join,
    line,
    parts,
    problems,
    script_of,
)


def pieces(script: Script) -> list[list[Script]]:
    """Returns for each query a script that asks it alone, or else one for each row of its batch."""
    return [
        [script_of(row) for row in batch.rows] if (batch := part[-1].batch) else [part]
        for part in parts(script)
    ]


def without(script: Script, wrong: Collection[Script], fatal: Collection[Script]) -> Script:
    """Returns the script less the `wrong` pieces.

    A `fatal` one takes its LOGITS line and all its queries along.
    """
    poisoned = {piece[0] for piece in fatal}
    kept: list[Line] = []
    meant: dict[Command, Line] = {}  # The setters in force in `script`,
    sent: dict[Command, Line] = {}  # and in what is kept.
    for step in script:
        if batch := step.batch:
            rows = tuple(row for row in batch.rows if script_of(row) not in (*wrong, *fatal))
            if rows == batch.rows or (rows and not batch.linear):
                kept.append(step._replace(batch=batch._replace(rows=rows)))
            continue
        meant[step.command] = step
        setters = [meant[setter] for setter in NEEDS.get(step.command, ())]
        if meant.get(LOGITS) not in poisoned and (*setters, step) not in wrong:
            lines = [*(setter for setter in setters if sent.get(setter.command) != setter), step]
            sent.update((one.command, one) for one in lines)
            kept += lines
    return join([tuple(kept)])


def _halvings(size: int) -> Iterator[int]:
    while size > 1:
        size = (size + 1) // 2
        yield size


def _fewer_lines(script: Script) -> Iterator[Script]:
    for chunk in _halvings(len(script)):
        for start in range(0, len(script), chunk):
            yield script[:start] + script[start + chunk :]


def _fewer_rows(script: Script) -> Iterator[Script]:
    for problem in problems(script):
        if problem.batch and len(problem.rows) > 1:
            yield from (without(script, [script_of(row)], ()) for row in reversed(problem.rows))


def _fewer_classes(script: Script) -> Iterator[Script]:
    size = max(len(line.values) for line in script)
    # The multiple of each power of two just below `size`: a bisection whose retries are cached.
    kept = sorted({1, 2, 3} | {(size - 1) >> bits << bits for bits in range(10)})
    for count in kept:
        if 0 < count < size:
            yield without_classes(script, range(count, size))
    for index in range(size if size <= 8 else 0):
        yield without_classes(script, range(index, index + 1))


def without_classes(script: Script, dropped: range) -> Script:
    """Returns the script with some classes taken out."""

    def trim(step: Line) -> Line:
        if step.command in (LOGITS, TARGETS):
            kept = (word for index, word in enumerate(step.words.split()) if index not in dropped)
            return line(step.command, " ".join(kept))
        if step.command is LABEL and (label := int(step.values[0])) >= dropped.start:
            return line(LABEL, [max(label - len(dropped), dropped.start - 1, 0)])
        return step

    return tuple(map(trim, script))


def _first_label(script: Script) -> Iterator[Script]:
    for problem in islice(problems(script), 1):
        if problem.label and not problem.batch:
            yield script_of(problem._replace(label=0))


def _rounder_numbers(script: Script) -> Iterator[Script]:
    for index, step in enumerate(script):
        if step.command is LOGITS and any(step.values):
            for digits in (0, 1, 2, 4):
                rounded = [float(f"{value:.{digits}g}") if digits else 0 for value in step.values]
                if (rounder := line(LOGITS, rounded)) == step:
                    break
                yield (*script[:index], rounder, *script[index + 1 :])


MOVES = (_fewer_lines, _fewer_rows, _fewer_classes, _rounder_numbers, _first_label)
