"""Carries out `softgrade verify`, which shows the evidence that a config grades rightly."""

from argparse import Namespace
from collections import Counter
from pathlib import Path

from rich.console import Console
from rich.text import Text

from softgrade.authoring.solution import questions_earned_by
from softgrade.base.text import count
from softgrade.cli.key import print_proof
from softgrade.cli.main import FAILED, PASSED
from softgrade.course.handout import course_for, leak_lines, leaks_in
from softgrade.grading.config import Config
from softgrade.grading.request import request_of
from softgrade.reports.terminal import console
from softgrade.running.choice import safest
from softgrade.softmax_judge.assurance.verification import (
    MAX_SHARE_OF_ALLOWANCE,
    faulty_models,
    reference_accuracy,
    sound_methods,
)
from softgrade.softmax_judge.settings import Settings
from softgrade.submission.local import read_hand_in
from softgrade_cases.instructor import warnings
from softgrade_reference.mistakes.catalogue import MISTAKES
from softgrade_reference.verdict import Rule


def run(options: Namespace) -> int:
    """Shows the evidence, and returns an exit status that says whether all of it holds."""
    config, out = request_of(options).load_config(), console()
    problems = _verify_softmax(config.softmax.settings, out) if config.softmax else 0
    if config.questions:
        out.print("Near misses of the solution, and the cases that notice them", style="bold")
        print_proof(config, {})
    if options.solution:
        problems += _verify_handout(options.solution, config, out)
    good = ["Every sound method passes, and every mistake is caught."] if config.softmax else []
    if config.questions:
        good.append("The key fits the questions.")
    out.print(f"Found {count(problems, 'problem')}." if problems else " ".join(good), style="bold")
    return FAILED if problems else PASSED


def _verify_handout(solution: Path, config: Config, out: Console) -> int:
    """Names each file of the config's folder that gives something away, and returns how many."""
    folder, course = config.folder or Path(), course_for(solution, config)
    problems = leak_lines(leaks_in(folder, course, config, {}))
    if config.grades_functions:
        earned = questions_earned_by(read_hand_in(folder)[0].files, None, config, safest())
        problems += (f"the handout earns points on {question}" for question in earned)
    out.print("The handout", style="bold")
    for problem in problems:
        out.print(Text.assemble(("  BAD ", "bold red"), problem))
    if not problems:
        out.print(Text.assemble(("  ok  ", "green"), "no file holds any of the solution"))
    return len(problems)


def _verify_softmax(settings: Settings, out: Console) -> int:
    """Shows the evidence for the softmax checks, and returns the number of problems."""
    problems = 0

    def report(holds: bool, text: str) -> None:
        nonlocal problems
        problems += not holds
        out.print(Text.assemble(("  ok  ", "green") if holds else ("  BAD ", "bold red"), text))

    accuracy = reference_accuracy(settings)
    out.print(f"The reference against mpmath, on {accuracy.problems:,} queries", style="bold")
    report(
        accuracy.worst_share <= MAX_SHARE_OF_ALLOWANCE,
        f"worst error {accuracy.worst_error:.1e}, and at most "
        f"{accuracy.worst_share:.0%} of the allowance",
    )

    out.print("\nSound methods", style="bold")
    for name, failed in sound_methods(settings):
        report(not failed, f"{name} " + (f"fails {', '.join(failed)}" if failed else "passes"))

    out.print("\nMistakes, and the checks that catch them", style="bold")
    for mistake in MISTAKES.values():
        models = dict(faulty_models(mistake, settings))
        for does in (does for does, failed in models.items() if not failed):
            report(False, f"{mistake.id} goes free when a program {does}")
        if models and all(models.values()):
            report(True, f"{mistake.id:<22} {count(len(models), 'model'):>9}  {_catchers(models)}")

    out.print()
    for warning in warnings(settings.cases, Rule(settings.decimals)):
        out.print(Text.assemble(("warning: ", "bold yellow"), warning))
    return problems


def _catchers(models: dict[str, list[str]]) -> str:
    """Returns a few checks that between them catch every model."""
    left, chosen = list(models.values()), []
    while left:
        ((check, _),) = Counter(id for failed in left for id in failed).most_common(1)
        chosen.append(check)
        left = [failed for failed in left if check not in failed]
    return ", ".join(chosen)
