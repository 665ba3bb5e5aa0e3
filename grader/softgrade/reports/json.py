"""Writes the result as JSON, field for field."""

import json
from dataclasses import asdict

from softgrade.base.result import Result


def render(result: Result) -> str:
    """Returns the result as JSON."""
    return json.dumps(asdict(result), indent=2, allow_nan=False) + "\n"
