"""Describes a place in the student's code, and makes corrections for it."""

from __future__ import annotations

import ast
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from ...inside.edits import Edit, Site, callee_of, operand_of
from ...inside.variables import spelling_of
from .watching import Scope

_TAKE_SIZES = {"range", "arange", "zeros", "ones", "empty", "reshape", "view", "pad", "eye", "int"}


class Correction(NamedTuple):
    """A correction is one small change of one place in the code."""

    kind: str  # A key of the grader's SLIPS, which has the words for it.
    way: str  # The change, as the staff read it. The same change elsewhere has the same way.
    edits: list[Edit]  # The first is at the place that the student is shown.
    between: tuple[Any, Any] | None = None  # An operator is shown as what lies between two nodes.
    part: Any = None  # The node to show, if that is less than all of the one that is replaced.


class Place:
    """A place is a site in the student's code, with what is known of its surroundings.

    `scope` is from a case that fails, and `usual` from one that passes, if there is any.
    """

    def __init__(self, site: Site, scope: Scope, usual: Scope, sites: Mapping[ast.AST, Site]):
        self.site, self.node, self.scope, self.usual = site, site.node, scope, usual
        self._sites = sites

    def having(self, kind: type, names: Sequence[str]) -> list[str]:
        """Returns those of some variables that hold an int, a float, or an array by its shape."""
        return [name for name in names if type(self.scope[name]) is kind]

    @property
    def unused(self) -> list[str]:
        """Returns the variables that the function has, and never computes with."""
        used = _names_used_in(self.site.function)
        return [name for name in self.scope if name.isidentifier() and name not in used]

    @property
    def lookalikes(self) -> list[str]:
        """Returns the numbers that equal this one where the code passes, and not where it fails."""
        name, value = spelling_of(self.node), getattr(self.node, "value", None)
        usual, here = self.usual.get(name, value), self.scope.get(name, value)
        if type(usual) not in (int, float) or not usual:  # Every loop starts at 0.
            return []
        return [n for n, v in self.scope.items() if self.usual.get(n) == usual and v != here]

    def put(self, kind: str, way: str, new: Any, between: Any = None) -> Correction:
        """Returns the correction that puts `new` here."""
        return Correction(kind, way, [Edit(self.site, new)], between)

    def fill(self, kind: str, template: str) -> Correction:
        """Returns the correction that puts a template here."""
        if "np." in template:
            modules = {getattr(v, "__name__", ""): n for n, v in self.site.namespace.items()}
            template = template.replace("np", modules.get("torch") or modules.get("numpy", "np"), 1)
        way = re.sub(r"\b_\b", "\u2026", template)
        return self.put(kind, way, _filled(parsed(template), self.node))

    def site_of(self, node: ast.AST) -> Site | None:
        """Returns the site of another node, if that has run."""
        return self._sites.get(node)

    @property
    def is_read(self) -> bool:
        """Returns whether this is an expression whose value is used, and not called."""
        parent = self.site.parent
        is_loaded = isinstance(getattr(self.node, "ctx", ast.Load()), ast.Load)
        is_used = self.node is not getattr(parent, "func", None) and type(parent) is not ast.Expr
        return isinstance(self.node, ast.expr) and is_loaded and is_used

    @property
    def is_a_count(self) -> bool:
        """Returns whether this lies in an index or a size, or is made of whole numbers alone."""
        site: Site | None = self.site
        while site and isinstance(site.node, ast.expr):
            if site.node is getattr(site.parent, "slice", None):
                return True
            if callee_of(site.parent) in _TAKE_SIZES and site.node is not site.parent.func:
                outer = self.site_of(site.parent)
                if outer and (site.node is not operand_of(outer) or not self._has_an_array(site)):
                    return True
            site = self.site_of(site.parent)
        names = [spelling_of(node) for node in ast.walk(self.node)]
        held = [self.scope[name] for name in names if name in self.scope]
        return bool(held) and all(isinstance(value, int) for value in held)

    def _has_an_array(self, site: Site) -> bool:
        return isinstance(self.scope.get(spelling_of(site.node)), tuple)

    @property
    def is_a_result(self) -> bool:
        """Returns whether this is the whole of what a statement assigns, or one that it returns."""
        value = getattr(self.site.statement, "value", getattr(self.site.statement, "body", None))
        is_one = any(self.node is one for one in getattr(value, "elts", [value]))
        return is_one and self.is_read and not isinstance(self.node, ast.Tuple)


@lru_cache(maxsize=None)
def parsed(template: str) -> ast.expr:
    """Parses an expression. Each is parsed once, so its tree must not be changed."""
    return ast.parse(template, mode="eval").body


def _filled(template: Any, node: ast.AST) -> Any:
    if isinstance(template, list):
        return [_filled(item, node) for item in template]
    if not isinstance(template, ast.AST):
        return template
    if getattr(template, "id", "") == "_":
        return node
    return type(template)(**{name: _filled(part, node) for name, part in ast.iter_fields(template)})


@lru_cache(maxsize=None)
def _names_used_in(function: ast.AST) -> set[str]:
    """Returns those that it computes with, as opposed to those that it only puts in a cache."""
    holders = (node for node in ast.walk(function) if not isinstance(node, (ast.Tuple, ast.Dict)))
    nodes = (node for holder in holders for node in ast.iter_child_nodes(holder))
    return {spelling_of(node) for node in nodes if isinstance(getattr(node, "ctx", 0), ast.Load)}
