"""Hypothesis strategies for logits and for whole command sequences."""

from collections.abc import Sequence

from hypothesis import strategies as st

from softgrade_cases.batches import asking, batch_of
from softgrade_cases.form import Form
from softgrade_cases.suite import Suite
from softgrade_reference.parsing import MAX_SPREAD, is_sendable
from softgrade_reference.protocol import (
    CORE_QUERIES,
    LABEL,
    LOGITS,
    MAX_LOGITS,
    NEEDS,
    TARGETS,
    Command,
    Line,
    Problem,
    Script,
    join,
    line,
    problems,
)
from softgrade_reference.verdict import Rule


def _floats(bound: float) -> st.SearchStrategy[float]:
    return st.floats(-bound, bound, allow_subnormal=False)


# Simplest first, which is where shrinking heads.
_CLOSE = st.integers(-5, 5).map(float) | st.integers(-4000, 4000).map(lambda n: n / 100)
_EDGES = st.sampled_from([88.8, -104.0, 709.78, 710.0, -708.0, -740.0, -746.0, 2.0**31, 2.0**53])
_POWERS = st.builds(lambda m, e: float(f"{m}e{e}"), st.integers(-4, 4), st.integers(-20, 299))


@st.composite
def logit_lists(draw: st.DrawFn, bound: float = MAX_SPREAD / 2) -> list[float]:
    """Generates a few scattered logits, a cluster around one offset, or a long repeated pattern."""
    anywhere = _CLOSE | st.integers(-2000, 2000).map(float) | _EDGES | _POWERS | _floats(bound)
    shape = draw(st.integers(0, 3))
    if shape == 0:
        return draw(st.lists(anywhere, min_size=1, max_size=8))
    offset = draw(st.just(0.0) | anywhere)
    cluster = [offset + x for x in draw(st.lists(_CLOSE | _floats(3), min_size=1, max_size=12))]
    if shape < 3:
        return cluster
    length = draw(st.integers(1, 70) | st.integers(1, MAX_LOGITS))
    return (cluster * length)[:length]


@st.composite
def any_problems(
    draw: st.DrawFn, queries: Sequence[Command], bound: float = MAX_SPREAD / 2
) -> Problem:
    """Generates a problem for one of the queries, fair or not."""
    logits = draw(logit_lists(bound))
    label = draw(st.integers(0, len(logits) - 1))
    pattern = draw(st.lists(st.sampled_from([0.0, 1.0]), min_size=1, max_size=5))
    targets = (pattern * len(logits))[: len(logits)]
    return Problem(draw(st.sampled_from(queries)), tuple(logits), label, tuple(targets))


@st.composite
def _steps(draw: st.DrawFn, queries: Sequence[Command], rule: Rule) -> Script:
    """New logits, then queries and the setters that they need. Unfair queries are left out."""
    logits = line(LOGITS, draw(logit_lists()))
    size = len(logits.values)
    setters = {
        LABEL: st.integers(0, size - 1).map(lambda label: [label]),
        TARGETS: st.lists(st.integers(0, 1), min_size=1, max_size=5).map(
            lambda y: (y * size)[:size]
        ),
    }
    lines = [logits]
    for query in draw(st.lists(st.sampled_from(queries), min_size=1, max_size=6)):
        for setter in NEEDS[query][1:]:
            if all(line.command is not setter for line in lines) or draw(st.booleans()):
                lines.append(line(setter, draw(setters[setter])))
        *_, problem = problems([*lines, Line(query)])
        if rule.is_well_conditioned(problem) and rule.is_clear_of_ties(problem):
            lines.append(Line(query))
    if len(lines) > 1 and lines[1].command is LABEL and draw(st.booleans()):
        lines[:2] = lines[1], lines[0]
    return tuple(lines)


def fair_scripts(queries: Sequence[Command], rule: Rule) -> st.SearchStrategy[Script]:
    """Generates valid scripts on which every sound method prints the same."""
    return st.lists(_steps(queries, rule), min_size=1, max_size=12).map(join).filter(is_sendable)


@st.composite
def _batches(draw: st.DrawFn, queries: Sequence[Command], form: Form) -> Script:
    """Generates rows that lie far above and below one another.

    Each value is exact in float32 too.
    """
    classes, rows = draw(st.integers(2, 6)), []
    eighths = st.lists(st.integers(-40, 40), min_size=classes, max_size=classes)
    for _ in range(draw(st.integers(1, 7))):
        offset = draw(st.just(0) | st.integers(-3000, 3000))
        rows.append(([offset + n / 8 for n in draw(eighths)], draw(st.integers(0, classes - 1))))
    return asking(batch_of(draw(st.sampled_from(queries)), rows, form))


def scripts_for(suite: Suite, rule: Rule) -> st.SearchStrategy[Script]:
    """Generates fair scripts, in the form and with the queries that `suite` has."""
    queries = [
        query for query in NEEDS if any(query in check.needs for check in suite.checks.values())
    ]
    scripts = fair_scripts(queries or CORE_QUERIES, rule)
    if not (form := suite.form):
        return scripts
    scripts |= _batches(list(form.names), form) if form.has_rows else st.nothing()
    return scripts.map(form.adapted).filter(
        lambda script: script and all(map(rule.is_well_conditioned, problems(script)))
    )
