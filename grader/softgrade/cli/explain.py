"""`softgrade explain`"""

import textwrap
from argparse import Namespace
from collections.abc import Iterator

from rich.text import Text

from softgrade.assurance.simulation import judge_model, plainest_failure
from softgrade.base.errors import GraderError
from softgrade.base.text import count, unknown
from softgrade.grading.config import Config
from softgrade.judging.failure import describe
from softgrade.reports.terminal import console, evidence_lines
from softgrade_cases.check import Check
from softgrade_cases.suite import CHECKS
from softgrade_reference.mistakes.catalogue import MISTAKES
from softgrade_reference.mistakes.model import extend
from softgrade_reference.mistakes.variant import Mistake
from softgrade_reference.protocol import CORE_QUERIES, EXTRAS, format_answer, questions
from softgrade_reference.solution import solve

_CASES_SHOWN = 3


def run(options: Namespace) -> int:
    out = console()
    width = min(out.width, 100)
    if options.id is None:
        lines = _index()
    elif options.id in MISTAKES:
        lines = _lesson(MISTAKES[options.id], width)
    elif options.id in CHECKS:
        lines = _claim(CHECKS[options.id], width)
    else:
        raise GraderError(unknown("id", options.id, [*MISTAKES, *CHECKS]))
    out.print(Text("\n").join(lines))
    return 0


def _index() -> Iterator[Text]:
    yield Text("Mistakes", "bold")
    yield from (Text(f"  {each.id:<23}{each.title}") for each in MISTAKES.values())
    extra = None
    for check in CHECKS.values():
        if check.extra != extra:
            extra = check.extra
            yield Text(f"\nChecks{f' under --with {extra}' if extra else ''}, with points", "bold")
        yield Text(f"  {check.id:<20}{check.weight:>2} {check.title}")
    yield Text("\nFor one of them: softgrade explain ID")


def _lesson(mistake: Mistake, width: int) -> Iterator[Text]:
    variant = mistake.examples[0]
    in_core = not set(variant.queries).isdisjoint(CORE_QUERIES)
    config = Config(extras=() if in_core else tuple(EXTRAS))
    model = extend({}, variant)
    shown = plainest_failure(model)
    assert shown
    failure = describe(shown, config.limits)

    def paragraph(text: str) -> Text:
        return Text(f"\n{textwrap.fill(text, width, break_on_hyphens=False)}")

    yield Text(f"{mistake.id}: {mistake.title}", "bold")
    yield paragraph(mistake.lesson)
    yield paragraph(f"Take a program that {variant.does}:")
    yield from evidence_lines(failure, width)
    yield paragraph(f"Why: {mistake.why}.")
    yield paragraph(f"Think: {mistake.nudge}")
    yield paragraph(f"It fails {', '.join(judge_model(model, config.suite).failed)}.")


def _claim(check: Check, width: int) -> Iterator[Text]:
    yield Text(f"{check.id}: {check.title}", "bold")
    seeded = count(check.draws if check.draw else 0, "seeded one")
    yield Text(f"Worth {check.weight:g} points by default, if every one of its cases passes.")
    if check.fixed:
        yield Text(f"It has {count(len(check.fixed), 'fixed case')} and {seeded}. The first are:")
    for script in check.fixed[:_CASES_SHOWN]:
        answers = (format_answer(solve(each), Config.decimals) for each in questions(script))
        yield Text()
        for line, style in [
            *((str(each), "") for each in script),
            *((a, "green") for a in answers),
        ]:
            shown = (
                textwrap.shorten(line, width - 7, placeholder=" ...") if " " in line else line[:30]
            )
            yield Text.assemble(("  > " if style else "  | ", "blue"), (shown, style))
