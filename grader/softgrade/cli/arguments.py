"""Declares every command and flag. This is all that `--help` imports."""

import math
from argparse import ArgumentParser, ArgumentTypeError, RawDescriptionHelpFormatter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from softgrade.base import VERSION
from softgrade.base.languages import LANGUAGES
from softgrade.reports.formats import FORMATS
from softgrade.softmax_judge import EXTRAS

_SANDBOXES = ("auto", "bubblewrap", "landlock", "user", "off")
_EXIT_STATUSES = "exit status: 0 passed, 1 the submission failed, 2 no verdict could be reached"


def build_parser() -> ArgumentParser:
    """Returns the parser for the whole command line."""
    parser = ArgumentParser(
        prog="softgrade",
        description=(
            "Grade a homework of array functions from the instructor's solution, and softmax, "
            "its loss and its gradient against exact values."
        ),
        epilog=_examples("check main.py", "explain no-shift", "class submissions.zip --out graded")
        + f"\n\n{_EXIT_STATUSES}",
        formatter_class=RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"softgrade {VERSION}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for add in (_check, _class, _fuzz, _explain, _solve, _verify, _init, _key, _export):
        add(commands)
    return parser


def _check(commands: Any) -> None:
    parser = _command(
        commands,
        "check",
        "grade one file, notebook, folder or archive",
        "check hw1.ipynb",
        "check main.py --watch",
        "check src --with log-softmax --json result.json",
        'check --cmd "ruby main.rb"',
    )
    _add_program(parser)
    parser.add_argument("--watch", action="store_true", help="grade again on every save")
    parser.add_argument(
        "--only",
        action="append",
        default=[],
        metavar="CHECK",
        help="show only this question or check, or all with this word in their id; repeatable",
    )
    parser.add_argument(
        "--fail-under",
        type=_score,
        metavar="SCORE",
        help="exit 0 at or above this score, and 1 below it",
    )
    parser.add_argument(
        "--metadata",
        type=Path,
        metavar="FILE",
        help="Gradescope's submission_metadata.json, for [late]",
    )
    _add_public_key(parser)
    reports = parser.add_argument_group("reports, each to a file or to - for standard output")
    for format, description in FORMATS.items():
        reports.add_argument(f"--{format}", metavar="FILE", help=description)


def _class(commands: Any) -> None:
    parser = _command(
        commands,
        "class",
        "grade a folder or zip of submissions",
        "class submissions.zip --out graded --roster gradebook.csv",
        "class submissions.zip late.zip --out graded",
        "class repositories --out graded --scheduler tcp://127.0.0.1:8786",
        module="grade_class",
    )
    parser.add_argument("sources", nargs="+", type=Path, metavar="SOURCE", help="the oldest first")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="where results go")
    parser.add_argument(
        "--jobs", type=_positive(int), metavar="N", help="submissions at once (default: all cores)"
    )
    parser.add_argument(
        "--roster",
        type=Path,
        metavar="CSV",
        help="a Canvas gradebook or Moodle worksheet to fill in",
    )
    help = "a file from a marking page, to put into adjustments.csv; repeatable"
    parser.add_argument("--marks", type=Path, action="append", default=[], metavar="CSV", help=help)
    parser.add_argument("--column", metavar="NAME", help="the roster's column for this assignment")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="grade on this Dask cluster")
    parser.add_argument(
        "--patience",
        type=_positive(float),
        default=30,
        metavar="SECONDS",
        help="to wait for a cluster that is gone (default: 30)",
    )
    _add_solution(parser)
    _add_settings(parser, seed="a secret one, kept in DIR")
    _add_sandbox(parser, "auto")


def _fuzz(commands: Any) -> None:
    parser = _command(
        commands,
        "fuzz",
        "search beyond the checks, and shrink what fails",
        "fuzz main.py --seconds 60",
        "fuzz main.py --save cases/found.in",
    )
    _add_program(parser, seed="a new one each time")
    parser.add_argument(
        "--seconds", type=_positive(float), default=10, metavar="N", help="to search (default: 10)"
    )
    parser.add_argument("--save", type=Path, metavar="FILE", help="keep the script as a case")


def _explain(commands: Any) -> None:
    summary = "list or explain mistakes and checks"
    parser = _command(commands, "explain", summary, "explain", "explain epsilon-guard")
    parser.add_argument("id", nargs="?", metavar="ID")
    _add_config(parser)


def _solve(commands: Any) -> None:
    summary = "answer the commands on standard input, as the reference does"
    _add_config(_command(commands, "solve", summary, "solve < cases/mine.in"))


def _verify(commands: Any) -> None:
    summary = "test the reference against mpmath, and the checks against every model"
    examples = "verify --config softgrade.toml", "verify --solution ../solution"
    parser = _command(commands, "verify", summary, *examples)
    help = "check too that no file in the config's folder gives this solution away"
    parser.add_argument("--solution", type=Path, help=help)
    _add_settings(parser)


def _init(commands: Any) -> None:
    summary = "write a course repository, or bring its task text up to date"
    examples = "--from solution --starter starter", "--functions numpy", "--language c"
    parser = _command(commands, "init", summary, *(f"init lab3 {example}" for example in examples))
    parser.add_argument("folder", type=Path, metavar="DIR")
    parser.add_argument(
        "--language", choices=LANGUAGES, help="a starter for a program in this language"
    )
    parser.add_argument(
        "--functions", choices=("numpy", "torch", "list"), help="a starter for functions on these"
    )
    parser.add_argument(
        "--from",
        dest="solution",
        type=Path,
        metavar="SOLUTION",
        help="draft the config and the key from your solution: a file, a notebook or a folder",
    )
    _add_tasks(parser)
    parser.add_argument(
        "--source",
        metavar="URL",
        help="where pip gets softgrade (default: where this copy came from, at its commit)",
    )
    _add_extras(parser)


def _key(commands: Any) -> None:
    summary = "run your solution, and write the key that the questions are graded by"
    parser = _command(commands, "key", summary, "key ../solution.ipynb")
    parser.add_argument("solution", type=Path, metavar="SOLUTION")
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="write the key there, with a copy of the config"
    )
    _add_also(parser)
    _add_settings(parser)
    _add_sandbox(parser, "possible")


def _add_solution(parser: ArgumentParser) -> None:
    help = "your solution, from which a key is made with the secret seed"
    parser.add_argument("--solution", type=Path, metavar="FILE", help=help)
    _add_also(parser)
    _add_public_key(parser)


def _add_tasks(parser: ArgumentParser) -> None:
    help = "the students' copy; what it lacks of the solution is the tasks"
    parser.add_argument("--starter", type=Path, help=help)
    help = "the comments that open and close the students' work, if they are not recognised"
    parser.add_argument("--markers", nargs=2, metavar=("OPEN", "CLOSE"), help=help)


def _add_public_key(parser: ArgumentParser) -> None:
    help = "give grades by the students' key, whose answers are public; for practice runs"
    parser.add_argument("--allow-public-key", action="store_true", help=help)


def _add_also(parser: ArgumentParser) -> None:
    help = "other sound versions of some of the solution's functions; repeatable"
    parser.add_argument("--also", type=Path, action="append", default=[], metavar="FILE", help=help)


def _export(commands: Any) -> None:
    examples = "export cases cases-out", "export gradescope autograder.zip --language c"
    parser = _command(
        commands,
        "export",
        "write a starter, a Gradescope autograder, otter's tests or the cases",
        *examples,
    )
    kinds = parser.add_subparsers(metavar="KIND", required=True)

    summary = "the cases as NAME.in and NAME.out pairs"
    cases = _command(kinds, "cases", summary, examples[0], module="export_cases")
    cases.add_argument("folder", type=Path, metavar="DIR")
    _add_settings(cases)

    autograder = _command(
        kinds, "gradescope", "an autograder zip", examples[1], module="export_gradescope"
    )
    autograder.add_argument("file", type=Path, metavar="FILE")
    autograder.add_argument(
        "--language", choices=LANGUAGES, help="the one to accept (default: the config's, or python)"
    )
    autograder.add_argument(
        "--show-seeded-cases", action="store_true", help="let students see those that they fail"
    )
    _add_solution(autograder)
    _add_settings(autograder, seed="a secret one, kept in the zip")
    summary = "the students' copy of your solution's files, with their work taken out"
    example = "export starter hw1 --solution solution"
    starter = _command(kinds, "starter", summary, example, module="export_starter")
    starter.add_argument("folder", type=Path, metavar="DIR")
    starter.add_argument("--solution", type=Path, required=True, help="a file or a folder")
    _add_tasks(starter)
    _add_config(starter)
    summary = "a test file for otter-grader for each question"
    otter = _command(kinds, "otter", summary, "export otter tests", module="export_otter")
    otter.add_argument("folder", type=Path, metavar="DIR")
    _add_solution(otter)
    _add_settings(otter, seed="0; with --solution a secret one")


def _command(
    commands: Any, name: str, summary: str, *examples: str, module: str = ""
) -> ArgumentParser:
    parser: ArgumentParser = commands.add_parser(
        name,
        help=summary,
        description=f"{summary[0].upper()}{summary[1:]}.",
        epilog=_examples(*examples),
        formatter_class=RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.set_defaults(module=module or name)
    return parser


def _examples(*examples: str) -> str:
    return "examples:" + "".join(f"\n  softgrade {example}" for example in examples)


def _add_program(parser: ArgumentParser, seed: str = "0") -> None:
    parser.add_argument(
        "path",
        nargs="?",
        type=Path,
        default=Path(),
        metavar="PATH",
        help="file or folder (default: .)",
    )
    parser.add_argument("--cmd", metavar="COMMAND", help="run this instead, in PATH's folder")
    _add_settings(parser, seed)
    _add_sandbox(parser, "possible")


def _add_settings(parser: ArgumentParser, seed: str = "0") -> None:
    _add_config(parser)
    _add_extras(parser)
    parser.add_argument(
        "--seed",
        type=_seed,
        metavar="N",
        help=f"a number, or 'secret' for a new one (default: the config's, or {seed})",
    )


def _add_config(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--config", type=Path, metavar="FILE", help="(default: softgrade.toml in this folder)"
    )


def _add_extras(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--with",
        dest="extras",
        action="append",
        default=[],
        choices=EXTRAS,
        metavar="EXTRA",
        help=f"also ask for {', '.join(EXTRAS)}; repeatable",
    )


def _add_sandbox(parser: ArgumentParser, default: str) -> None:
    usual = default if default in _SANDBOXES else "auto where a sandbox works, and else off"
    help = f"how to contain the code: {', '.join(_SANDBOXES)} (default: {usual})"
    parser.add_argument("--sandbox", choices=_SANDBOXES, default=default, metavar="NAME", help=help)


def _seed(text: str) -> int:
    from softgrade.grading.config import secret_seed

    if text != "secret" and not text.isdecimal():
        raise ArgumentTypeError(f"{text!r} is neither a whole number from 0 up nor 'secret'")
    return secret_seed() if text == "secret" else int(text)


def _score(text: str) -> float:
    if not 0 <= (value := float(text)) < math.inf:
        raise ArgumentTypeError(f"{text} is not a number from 0 up")
    return value


def _positive(kind: Callable[[str], float]) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not 0 < (value := kind(text)) < math.inf:
            raise ArgumentTypeError(f"{text} is not a number above 0")
        return value

    return number
