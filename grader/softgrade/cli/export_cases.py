"""Carries out `softgrade export cases`, which writes the cases and their answers as files."""

import re
from argparse import Namespace
from pathlib import Path

from softgrade.base.errors import GraderError
from softgrade.base.storage import write_atomically
from softgrade.grading.config import Config
from softgrade.grading.request import request_of
from softgrade.softmax_judge.reading import read_scripts
from softgrade_cases.check import Case
from softgrade_cases.suite import INSTRUCTOR
from softgrade_reference.exact import exact
from softgrade_reference.protocol import as_text, format_answer, problems


def run(options: Namespace) -> int:
    """Writes the cases, and returns the exit status."""
    config = request_of(options).load_config()
    if config.grades_functions or not config.softmax:
        raise GraderError(
            "cases are exported as a program's input, but the config grades [functions]"
        )
    ((suite, _),) = config.softmax.settings.call_sets
    names = [_name(case) for case in suite.cases]
    if len(set(names)) < len(names):
        raise GraderError("two of the course's own scripts would get the same name; rename one")
    _require_no_script_lost(options.folder, config)
    for name, case in zip(names, suite.cases):
        answers = ([float(value) for value in exact(problem)] for problem in problems(case.script))
        expected = "".join(f"{format_answer(answer, suite.decimals)}\n" for answer in answers)
        write_atomically(options.folder / f"{name}.in", as_text(case.script).encode())
        write_atomically(options.folder / f"{name}.out", expected.encode())
    print(f"Wrote {len(suite.cases)} cases to {options.folder}")
    return 0


def _require_no_script_lost(folder: Path, config: Config) -> None:
    """Refuses the course's own folder of scripts, where an export would replace or join them."""
    for name, script in config.cases:
        if (folder / name).is_file() and dict(read_scripts(folder)).get(name) == script:
            raise GraderError(f"{folder} holds the course's own scripts; choose another folder")


def _name(case: Case) -> str:
    if case.check != INSTRUCTOR.id:
        return case.name
    return f"{case.check}-{re.sub(r'[/ ]', '-', case.name[:-3])}"
