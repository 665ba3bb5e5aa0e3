"""Spells the variables of a running function as its code would: `x`, `self.eps`, `config['lr']`."""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterator, Mapping
from typing import Any

_MOST_ENTRIES = 40  # Of a dict or an object, whose entries count as variables.


def spelling_of(node: Any) -> str:
    """Spells a node that is a variable. Any other node has no spelling."""
    holder = getattr(getattr(node, "value", None), "id", "")
    if isinstance(node, ast.Attribute) and holder:
        return f"{holder}.{node.attr}"
    if isinstance(node, ast.Subscript) and holder:
        key = node.slice if sys.version_info >= (3, 9) else getattr(node.slice, "value", None)
        return f"{holder}[{key.value!r}]" if isinstance(key, ast.Constant) else ""
    return node.id if isinstance(node, ast.Name) else ""


def spelled(variables: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """Yields each variable with its value, and so each entry of a dict and attribute of `self`."""
    for name, value in list(variables.items()):
        yield name, value
        is_dict = isinstance(value, dict)
        entries = value if is_dict else getattr(value, "__dict__", {}) if name == "self" else {}
        for key, entry in list(entries.items())[:_MOST_ENTRIES]:
            yield f"{name}[{key!r}]" if is_dict else f"{name}.{key}", entry
