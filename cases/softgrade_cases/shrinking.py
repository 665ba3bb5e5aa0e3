"""The moves that make a script smaller."""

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
    """For each query, itself alone, or else each row of its batch alone."""
    return [
        [script_of(row) for row in batch.rows] if (batch := part[-1].batch) else [part]
        for part in parts(script)
    ]


def without(script: Script, wrong: Collection[Script], fatal: Collection[Script]) -> Script:
    """Less the `wrong` pieces. A `fatal` one takes its LOGITS line and all its queries along."""
    poisoned = {piece[0] for piece in fatal}
    kept: list[Line] = []
    meant: dict[Command, Line] = {}  # The setters in force in `script`,
    sent: dict[Command, Line] = {}  # and in what is kept.
    for each in script:
        if batch := each.batch:
            rows = tuple(row for row in batch.rows if script_of(row) not in (*wrong, *fatal))
            if rows == batch.rows or (rows and not batch.linear):
                kept.append(each._replace(batch=batch._replace(rows=rows)))
            continue
        meant[each.command] = each
        setters = [meant[setter] for setter in NEEDS.get(each.command, ())]
        if meant.get(LOGITS) not in poisoned and (*setters, each) not in wrong:
            lines = [*(setter for setter in setters if sent.get(setter.command) != setter), each]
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
    size = max(len(each.values) for each in script)
    # The multiple of each power of two just below `size`: a bisection whose retries are cached.
    kept = sorted({1, 2, 3} | {(size - 1) >> bits << bits for bits in range(10)})
    for count in kept:
        if 0 < count < size:
            yield without_classes(script, range(count, size))
    for index in range(size if size <= 8 else 0):
        yield without_classes(script, range(index, index + 1))


def without_classes(script: Script, dropped: range) -> Script:
    def trim(each: Line) -> Line:
        if each.command in (LOGITS, TARGETS):
            kept = (word for index, word in enumerate(each.words.split()) if index not in dropped)
            return line(each.command, " ".join(kept))
        if each.command is LABEL and (label := int(each.values[0])) >= dropped.start:
            return line(LABEL, [max(label - len(dropped), dropped.start - 1, 0)])
        return each

    return tuple(map(trim, script))


def _first_label(script: Script) -> Iterator[Script]:
    for problem in islice(problems(script), 1):
        if problem.label and not problem.batch:
            yield script_of(problem._replace(label=0))


def _rounder_numbers(script: Script) -> Iterator[Script]:
    for index, each in enumerate(script):
        if each.command is LOGITS and any(each.values):
            for digits in (0, 1, 2, 4):
                rounded = [float(f"{value:.{digits}g}") if digits else 0 for value in each.values]
                if (rounder := line(LOGITS, rounded)) == each:
                    break
                yield (*script[:index], rounder, *script[index + 1 :])


MOVES = (_fewer_lines, _fewer_rows, _fewer_classes, _rounder_numbers, _first_label)
