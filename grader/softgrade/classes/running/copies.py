"""Finds submissions that are the same, and too long and too unusual to be so by chance."""

from collections import Counter
from collections.abc import Sequence
from functools import cache

from softgrade.base.languages import LANGUAGES
from softgrade.classes.running.rows import Row
from softgrade.classes.running.traits import statements_in
from softgrade.grading.teaching import starter_texts

# The three functions, written as the lesson has them, come to about 100 tokens.
LEAST_WRITTEN_TOKENS = 140
# What this share of the different submissions has is the course's starter, or the obvious way.
_COMMON_SHARE, _LEAST_SHARING = 0.25, 4


def identical(rows: Sequence[Row]) -> dict[str, list[str]]:
    """Returns the submissions that are like each one.

    Two that pass other checks are not alike, however they look.
    """
    groups: dict[tuple[tuple[int, int], ...], list[Row]] = {}
    for row in rows:
        if row.traits.statements and (row.score or "unimplemented" not in row.mistakes):
            starter = _starter(row.language)
            written = tuple(
                sorted((s, size) for s, size in row.traits.statements if s not in starter)
            )
            groups.setdefault(written, []).append(row)
    sharing = Counter(statement for statements in groups for statement in set(statements))
    common = max(_LEAST_SHARING, _COMMON_SHARE * len(groups))
    alike: dict[object, list[str]] = {}
    for written, members in groups.items():
        if (
            members[1:]
            and sum(statement[1] for statement in written if sharing[statement] < common)
            >= LEAST_WRITTEN_TOKENS
        ):
            for row in members:
                alike.setdefault((written, tuple(row.passed.items()), row.mistakes), []).append(
                    row.name
                )
    return {n: [o for o in names if o != n] for names in alike.values() if names[1:] for n in names}


@cache
def _starter(language: str) -> set[int]:
    texts = starter_texts(LANGUAGES[language])
    return {checksum for text in texts for checksum, _ in statements_in(text, language)}
