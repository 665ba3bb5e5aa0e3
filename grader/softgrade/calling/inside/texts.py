"""Carries the text, bytes and sets of an answer, which are compared exactly."""

from __future__ import annotations

from collections.abc import Mapping, Set
from typing import Any


class Text(str):
    """A text is a part of an answer that is compared exactly.

    As a string, it is its Python literal.
    """

    content: Any  # A str, bytes, a frozenset of literals, or a list or a dict of Text.

    @classmethod
    def of(cls, content: Any) -> Text:
        """Returns the `Text` that holds `content`."""
        if isinstance(content, frozenset):
            literal = _set_literal(content)
        elif isinstance(content, dict):
            literal = f"{{{', '.join(f'{key}: {content[key]}' for key in sorted(content))}}}"
        else:
            literal = f"[{', '.join(content)}]" if isinstance(content, list) else repr(content)
        text = cls(literal)
        text.content = content
        return text

    @property
    def kind(self) -> str:
        """Says in a word or two which of these it is."""
        name = type(self.content).__name__
        return {"str": "text", "bytes": "bytes", "frozenset": "a set"}.get(name, f"a {name}")


def encode_text(value: Any) -> dict[str, Any] | None:
    """Returns text, bytes or a set as JSON, and None for anything else."""
    if isinstance(value, str):
        return {"text": str.__str__(value)}
    if isinstance(value, (bytes, bytearray)):
        return {"bytes": value.decode("latin-1")}
    return {"set": sorted(map(literal_of, value))} if isinstance(value, Set) else None


def read_text(data: Mapping[str, Any]) -> Text | None:
    """Undoes `encode_text`."""
    if "text" in data:
        return Text.of(str(data["text"]))
    if "bytes" in data:
        return Text.of(str(data["bytes"]).encode("latin-1"))
    return Text.of(frozenset(map(str, data["set"]))) if "set" in data else None


def literal_of(value: Any) -> str:
    """Writes a value as Python, in the same way whatever order or NumPy type it comes in."""
    if getattr(value, "shape", None) == ():
        value = value.item()
    if isinstance(value, Set):
        return _set_literal({*map(literal_of, value)})
    if isinstance(value, dict):
        pairs = (f"{literal_of(key)}: {literal_of(part)}" for key, part in value.items())
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, (list, tuple)):
        items = ", ".join(map(literal_of, value))
        return (
            f"[{items}]"
            if isinstance(value, list)
            else f"({items}{',' if len(value) == 1 else ''})"
        )
    return repr(value)


def _set_literal(literals: Set[str]) -> str:
    return f"{{{', '.join(sorted(literals))}}}" if literals else "set()"
