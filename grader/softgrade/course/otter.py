"""Test files for otter-grader, so that a course can adopt softgrade for one question."""

import base64
from dataclasses import replace

from softgrade.base.templates import render
from softgrade.course.delivery import zipped
from softgrade.grading.config import Config
from softgrade.grading.config_file import config_files


def otter_files(config: Config) -> dict[str, str]:
    """Gives one for each question. otter copies only these, so each holds config and key."""
    files = base64.b64encode(zipped(config_files(replace(config, support=())))).decode()
    return {
        f"{question}.py": render(
            __package__,
            "otter.py",
            question=question,
            files=files,
            checks=[check for check in config.checks.values() if check.question == question],
        )
        for question in dict.fromkeys(check.question for check in config.checks.values())
    }
