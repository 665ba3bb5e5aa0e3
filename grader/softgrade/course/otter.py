"""Writes test files for otter-grader, so that a course can adopt softgrade for one question."""

import base64
import hashlib
from dataclasses import replace

from softgrade.base.templates import render
from softgrade.course.delivery import zipped
from softgrade.grading.config import Config
from softgrade.grading.config_file import config_files


def otter_files(config: Config) -> dict[str, str]:
    """Returns a test file for each question.

    otter copies only these, so each holds the config and the key.
    """
    shows = bool(config.show_seeded_cases) if config.seed else None
    carried = config_files(replace(config, show_seeded_cases=shows))
    files = base64.b64encode(zipped(carried)).decode()
    texts = {
        f"{question}.py": render(
            __package__,
            "otter.py",
            question=question,
            files=files,
            checks=[check for check in config.checks.values() if check.question == question],
            is_hidden=bool(config.seed),
        )
        for question in dict.fromkeys(check.question for check in config.checks.values())
    }
    return {name: f"{_mark(text)}\n{text}" for name, text in texts.items()}


def is_unedited(text: str) -> bool:
    """Returns whether a test file is still as `otter_files` made it."""
    mark, _, rest = text.partition("\n")
    return mark == _mark(rest)


def _mark(text: str) -> str:
    return f"# softgrade {hashlib.sha256(text.encode()).hexdigest()[:8]}"
