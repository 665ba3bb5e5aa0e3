"""Submissions that are the same, and too long and too unusual to be so by chance."""

from collections import Counter
from collections.abc import Sequence
from functools import cache

from softgrade.base.languages import LANGUAGES
from softgrade.classes.marking import Row
from softgrade.classes.traits import statements_in
from softgrade.softmax.starters import function_starter, program_starter
from softgrade_reference.protocol import EXTRAS

# The three functions, written as the lesson has them, come to about 100 tokens.
LEAST_OWN_TOKENS = 140
# What this share of the different submissions has is the course's starter, or the obvious way.
_COMMON_SHARE, _LEAST_SHARING = 0.25, 4


def identical(rows: Sequence[Row]) -> dict[str, list[str]]:
    groups: dict[tuple[tuple[int, int], ...], list[str]] = {}
    for row in rows:
        if row.traits.statements and (row.score or "unimplemented" not in row.mistakes):
            starter = _starter(row.language)
            own = tuple(sorted((s, size) for s, size in row.traits.statements if s not in starter))
            groups.setdefault(own, []).append(row.name)
    sharing = Counter(statement for own in groups for statement in set(own))
    common = max(_LEAST_SHARING, _COMMON_SHARE * len(groups))
    return {
        name: [other for other in names if other != name]
        for own, names in groups.items()
        if names[1:] and sum(each[1] for each in own if sharing[each] < common) >= LEAST_OWN_TOKENS
        for name in names
    }


@cache
def _starter(language: str) -> set[int]:
    texts = [program_starter(LANGUAGES[language], extras, 4)[1] for extras in ((), tuple(EXTRAS))]
    texts += [function_starter("numpy", tuple(EXTRAS))] if language == "python" else []
    return {checksum for text in texts for checksum, _ in statements_in(text, language)}
