"""`softgrade verify`"""

from argparse import Namespace
from collections import Counter

from rich.text import Text

from softgrade.base.text import count
from softgrade.cli.main import FAILED, PASSED
from softgrade.grading.request import request_of
from softgrade.reports.terminal import console
from softgrade.softmax.assurance.verification import (
    MAX_SHARE_OF_ALLOWANCE,
    faulty_models,
    reference_accuracy,
    sound_methods,
)
from softgrade_cases.instructor import warnings
from softgrade_reference.mistakes.catalogue import MISTAKES
from softgrade_reference.verdict import Rule


def run(options: Namespace) -> int:
    config, out, problems = request_of(options).load_config(), console(), 0

    def report(holds: bool, text: str) -> None:
        nonlocal problems
        problems += not holds
        out.print(Text.assemble(("  ok  ", "green") if holds else ("  BAD ", "bold red"), text))

    accuracy = reference_accuracy(config)
    out.print(f"The reference against mpmath, on {accuracy.problems:,} queries", style="bold")
    report(
        accuracy.worst_share <= MAX_SHARE_OF_ALLOWANCE,
        f"worst error {accuracy.worst_error:.1e}, and at most "
        f"{accuracy.worst_share:.0%} of the allowance",
    )

    out.print("\nSound methods", style="bold")
    for name, failed in sound_methods(config):
        report(not failed, f"{name} " + (f"fails {', '.join(failed)}" if failed else "passes"))

    out.print("\nMistakes, and the checks that catch them", style="bold")
    for mistake in MISTAKES.values():
        models = dict(faulty_models(mistake, config))
        for does in (does for does, failed in models.items() if not failed):
            report(False, f"{mistake.id} goes free when a program {does}")
        if models and all(models.values()):
            report(True, f"{mistake.id:<22} {count(len(models), 'model'):>9}  {_catchers(models)}")

    out.print()
    for warning in warnings(config.cases, Rule(config.decimals)):
        out.print(Text.assemble(("warning: ", "bold yellow"), warning))
    good = "Every sound method passes, and every mistake is caught."
    out.print(f"Found {count(problems, 'problem')}." if problems else good, style="bold")
    return FAILED if problems else PASSED


def _catchers(models: dict[str, list[str]]) -> str:
    """A few checks that between them catch every model."""
    left, chosen = list(models.values()), []
    while left:
        ((check, _),) = Counter(id for failed in left for id in failed).most_common(1)
        chosen.append(check)
        left = [failed for failed in left if check not in failed]
    return ", ".join(chosen)
