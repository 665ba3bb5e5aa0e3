"""Carries out `softgrade solve`, which prints the reference's answers to a script."""

import sys
from argparse import Namespace

from softgrade.base.errors import GraderError
from softgrade.grading.config_file import load_config
from softgrade_reference.parsing import ScriptError, read_lines
from softgrade_reference.protocol import format_answer, problems
from softgrade_reference.solution import solve


def run(options: Namespace) -> int:
    """Answers the script on standard input, and returns the exit status."""
    decimals = load_config(options.config, needs_key=False).decimals
    with open(sys.stdin.fileno(), encoding="utf-8-sig", errors="replace", closefd=False) as source:
        try:
            for problem in problems(read_lines(source)):
                print(format_answer(solve(problem), decimals), flush=True)
        except ScriptError as error:
            raise GraderError(str(error)) from None
    return 0
