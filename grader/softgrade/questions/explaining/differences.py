"""Finds the first place in which a text, a set or a list of ids differs from the right one."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

from softgrade.calling.inside.texts import Text
from softgrade.questions.comparing.inside.answers import Leaf

_CONTEXT, _LONGEST_ITEM = 12, 60  # In characters.


def first_difference(got: Leaf, wanted: Leaf) -> str:
    """Words the first difference, or returns nothing if the two are not of one such kind."""
    if isinstance(got, Text) and isinstance(wanted, Text) and got.kind == wanted.kind:
        ours, theirs = got.content, wanted.content
        if isinstance(theirs, str | bytes):
            return _in_a_string(ours, theirs)
        if isinstance(theirs, list):
            return _in_a_list(ours, theirs)
        if keys := sorted(set(theirs) - set(ours)):
            return f"it lacks {_short(keys[0])}{_and_more(keys)}"
        if keys := sorted(set(ours) - set(theirs)):
            return f"it should not have {_short(keys[0])}{_and_more(keys)}"
        key = next(key for key in theirs if ours[key] != theirs[key])
        return (
            f"for {_short(key)} there is {_short(ours[key])}, where {_short(theirs[key])} is needed"
        )
    if isinstance(got, str) or isinstance(wanted, str) or not got.ndim == wanted.ndim == 1:
        return ""
    if len(got) == len(wanted) or not all(value.is_integer() for value in (*got, *wanted)):
        return ""
    return _in_a_list(*([f"{value:.0f}" for value in ids] for ids in (got, wanted)))


def _in_a_string(got: Sequence[Any], wanted: Sequence[Any]) -> str:
    place = _first_place(got, wanted)
    ours, theirs = (text[place : place + _CONTEXT] for text in (got, wanted))
    after = f"after {wanted[max(place - _CONTEXT, 0) : place]!r}" if place else "at the start"
    had, needed = (repr(rest) if rest else "nothing more" for rest in (ours, theirs))
    return f"at [{place}], {after}, there is {had}, where {needed} is needed"


def _in_a_list(got: Sequence[str], wanted: Sequence[str]) -> str:
    place = _first_place(got, wanted)
    had, needed = (
        _short(items[place]) if items[place:] else "nothing more" for items in (got, wanted)
    )
    return f"at [{place}] there is {had}, where {needed} is needed"


def _first_place(got: Sequence[Any], wanted: Sequence[Any]) -> int:
    return next(place for place, (a, b) in enumerate(zip_longest(got, wanted)) if a != b)


def _short(literal: str) -> str:
    return literal[:_LONGEST_ITEM] + ("..." if len(literal) > _LONGEST_ITEM else "")


def _and_more(keys: Sequence[str]) -> str:
    return f", and {len(keys) - 1:,} more" if keys[1:] else ""
