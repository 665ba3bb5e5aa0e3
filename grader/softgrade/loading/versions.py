"""Tells a function that is written from a stub, and two versions of it from each other."""

import ast
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from softgrade.loading.definitions import Definition

Steps = frozenset[str]  # A function's statements, whatever their spacing and their comments.
_NOTHING = r"None|\.\.\.|NotImplemented|0(\.0)?|\[\]|\{\}|[\w.]*(zeros|empty)(_like)?\([^()]*\)"
_PLACEHOLDER = re.compile(rf"pass|raise\b.*|(return|[\w.,() ]+ =)? ?\(?({_NOTHING}|, )*\)?")
_FRAME = re.compile(r"return \(?[\w, ]+\)?|if .*:")  # What a starter has around its blanks.


def steps_of(definitions: Iterable[Definition]) -> Steps:
    """Returns the steps of some functions, of which only the last with each title counts."""
    last = {definition.title: definition for definition in definitions}
    return frozenset(text for definition in last.values() for text in _texts(definition))


def has_work(steps: Steps) -> bool:
    """Returns whether some step is more than a placeholder."""
    return not all(_PLACEHOLDER.fullmatch(text[:200]) for text in steps)


def is_blank(definition: Definition) -> bool:
    """Returns whether the function computes nothing and calls nothing, as a starter's does."""
    nodes = (
        node
        for step in definition.steps
        if not isinstance(step, ast.Raise)
        for node in ast.walk(step)
    )
    is_work = (
        isinstance(node, ast.Call | ast.BinOp | ast.AugAssign | ast.Compare) for node in nodes
    )
    return bool(definition.node) and not any(is_work) and has_a_blank(steps_of([definition]))


def is_stub_of(steps: Steps, other: Steps) -> bool:
    """Returns whether `other` has work that these steps lack, and they have only placeholders
    instead.
    """
    if not has_work(other - steps):
        return False
    if not has_work(frozenset(text for text in steps if not _FRAME.fullmatch(text[:200]))):
        return True
    # Without a blank, these steps are an earlier attempt that lacks a line.
    return not has_work(steps - other) and (bool(steps - other) or has_a_blank(steps))


def has_a_blank(steps: Steps) -> bool:
    """Returns whether nothing is done, or a name is bound to a placeholder and to nothing else."""
    bound: dict[bool, set[str]] = {True: set(), False: set()}
    for text in steps:
        targets = " ".join(re.findall(r"(?m)^(.*?) [-+*/]?= ", text))
        bound[has_work(frozenset([text]))].update(re.findall(r"\w+", targets))
    return not has_work(steps) or bool(bound[False] - bound[True])


def _texts(definition: Definition) -> list[str]:
    with suppress(RecursionError):
        if definition.node:
            return [] if definition.is_class else list(_flattened(definition.steps))
    return [definition.statement.text if definition.statement else ""]


def _flattened(nodes: Iterable[ast.AST]) -> Iterator[str]:
    """Opens each `if` and `with`, since a starter leaves its blanks inside them too."""
    for node in nodes:
        if isinstance(node, ast.If | ast.With):
            yield ast.unparse(node).partition("\n")[0]
            yield from _flattened([*node.body, *getattr(node, "orelse", ())])
        else:
            yield ast.unparse(node)
