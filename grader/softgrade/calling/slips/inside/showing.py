"""Writes what a search has found as plain data: the places, their fixes, and the mended code."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Sequence
from typing import Any

from ...inside.edits import Editor, Site
from .places import Correction, Place
from .watching import Line

_MOST_LINES_OF_A_FIX = 12


def described(editor: Editor, tries: Sequence[Sequence[Correction]]) -> dict[str, Any]:
    """Returns each correction's place and fix, and the new text of each top-level statement."""
    corrections = [correction for twins in tries for correction in twins]
    edits = [edit for correction in corrections for edit in correction.edits]
    statements = {edit.site.tree: [edit.site.step.source, edit.site.step.line] for edit in edits}
    slips = []
    for correction in corrections:
        mended = editor.edited(correction.edits[-1].site.statement, edits)
        lines = _code(mended).splitlines()
        is_whole = correction.kind in ("indentation", "return")
        fix = "\n".join(lines[-_MOST_LINES_OF_A_FIX:] if is_whole else lines[:1])
        slips.append({"kind": correction.kind, "way": correction.way, "fix": fix})
        slips[-1].update(_place_of(correction))
    return {
        "slips": slips,
        "statements": [
            [*start, _code(editor.edited(tree, edits))] for tree, start in statements.items()
        ],
    }


def first_of(suspects: Iterable[tuple[str, Line]], places: Sequence[Place]) -> Any:
    """Returns the first suspect line that may be edited, with the reason for the suspicion."""
    for kind, (source, number) in suspects:
        for place in places:
            if (place.site.step.source, place.node.lineno) == (source, number):
                return {"kind": kind, **_line_of(place.site, number)}
    return None


def _line_of(site: Site, number: int) -> dict[str, Any]:
    text = site.step.text.split("\n")[number - site.step.line]
    return {"source": site.step.source, "line": number, "code": text}


def _place_of(correction: Correction) -> dict[str, Any]:
    site = correction.edits[0].site
    before, after = correction.between or (None, None)
    node = correction.part or site.node
    line, start, last_line, end = node.lineno, node.col_offset, node.end_lineno, node.end_col_offset
    if before:
        line, start = before.end_lineno, before.end_col_offset
    if after:
        last_line, end = after.lineno, after.col_offset
    place = _line_of(site, line)
    code = place["code"].encode()  # Python counts columns in bytes.
    part = code[start : end if line == last_line else None].decode()
    trimmed = part.strip(" ()\\") if before and after else part.lstrip(" )").rstrip(" (")
    start = len(code[:start].decode()) + part.index(trimmed)
    return {**place, "start": start, "end": start + len(trimmed)}


def _code(tree: Any) -> str:
    return ast.unparse(tree)  # type: ignore[attr-defined,no-any-return,unused-ignore]
