"""Sums up data as a short text that changes whenever the data does."""

import hashlib
import json
from dataclasses import fields, is_dataclass
from typing import Any


def digest_of_data(*facts: object) -> str:
    """Hashes canonical JSON. A record counts by what is set, so a new field changes no digest."""
    text = json.dumps(_plain(facts), sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _plain(value: Any) -> Any:
    if isinstance(value, bytes):
        return hashlib.sha256(value).hexdigest()
    if is_dataclass(value):
        usual = {field.name: field.default for field in fields(value)}
        value = {name: held for name in usual if (held := getattr(value, name)) != usual[name]}
    elif isinstance(value, tuple) and hasattr(value, "_field_defaults"):
        usual, given = value._field_defaults, value._asdict()  # type: ignore[attr-defined]
        value = {name: held for name, held in given.items() if held != usual.get(name, ...)}
    if isinstance(value, dict):
        return {name: _plain(held) for name, held in value.items()}
    return list(map(_plain, value)) if isinstance(value, list | tuple) else value
