"""Writes TOML for a person to read and edit. tomli-w would spread each list over many lines."""

import json
import re
from collections.abc import Mapping
from typing import Any

_WIDTH = 100


def toml_lines(settings: Mapping[str, Any], title: str = "") -> str:
    """Returns the settings, under `title` if there is one. A table among them stays inline."""
    lines = [f"[{title}]"] if title else []
    for key, value in settings.items():
        if not isinstance(value, dict):
            lines.append(f"{_key(key)} = {_value(value)}")
        elif pairs := [f"{_key(name)} = {_value(part)}" for name, part in value.items()]:
            inline = f"{key} = {{ {', '.join(pairs)} }}"
            is_short = len(inline) <= _WIDTH and "\n" not in inline
            lines += [inline] if is_short else [f"{key}.{pair}" for pair in pairs]
    return "".join(f"{line}\n" for line in lines)


def _key(name: str) -> str:
    return name if re.fullmatch(r"[\w-]+", name, re.ASCII) else _value(name)


def _value(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_value, value))}]"
    if isinstance(value, str) and "\n" in value and "\\" not in value and '"""' not in value:
        return f'"""\n{value}\n"""'
    if (
        isinstance(value, str)
        and "\n" in value
        and "'''" not in value
        and value.replace("\n", "").isprintable()
    ):
        return f"'''\n{value}\n'''"
    return json.dumps(value, ensure_ascii=False)
