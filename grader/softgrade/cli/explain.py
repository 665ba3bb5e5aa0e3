"""`softgrade explain`"""

import textwrap
from argparse import Namespace
from collections.abc import Iterator

from rich.text import Text

from softgrade.base.errors import GraderError
from softgrade.base.text import count, unknown
from softgrade.grading.config import Config
from softgrade.grading.config_file import functions_table, load_config
from softgrade.reports.terminal import console, evidence_lines
from softgrade.softmax.assurance.simulation import examine_model, plainest_failure
from softgrade.softmax.diagnosis.kinds import KINDS
from softgrade.softmax.judging.failure import describe
from softgrade.softmax.judging.judge import judge
from softgrade.softmax.starters import starter_table
from softgrade_cases.check import Check, Role
from softgrade_cases.suite import every_check
from softgrade_reference.mistakes.catalogue import MISTAKES
from softgrade_reference.mistakes.model import extend
from softgrade_reference.mistakes.recipe import Batching, Calling
from softgrade_reference.mistakes.variant import Mistake
from softgrade_reference.protocol import EXTRAS, problems
from softgrade_reference.solution import solve

_CASES_SHOWN = 3
_LINEAR = {name: f"{name}(weights, inputs, labels, reg)" for name in ("loss", "grad")}


def run(options: Namespace) -> int:
    out, config = console(), load_config(options.config)
    width = min(out.width, 100)
    if options.id is None:
        lines = _index(config)
    elif options.id in MISTAKES:
        lines = _lesson(MISTAKES[options.id], config, width)
    elif options.id in every_check():
        lines = _claim(every_check()[options.id], config, width)
    elif options.id in KINDS:
        title, help = KINDS[options.id]
        lines = iter([Text(f"{options.id}: {title}", "bold"), _paragraph(f"Next: {help}", width)])
    else:
        raise GraderError(unknown("id", options.id, {**MISTAKES, **every_check(), **KINDS}))
    out.print(Text("\n").join(lines))
    return 0


def _weight(check: Check, config: Config) -> float:
    return dict(config.weights).get(check.id, check.weight)


def _index(config: Config) -> Iterator[Text]:
    yield Text("Mistakes", "bold")
    yield from (Text(f"  {each.id:<23}{each.title}") for each in MISTAKES.values())
    yield Text("\nOther failures", "bold")
    yield from (Text(f"  {id:<23}{each.title}") for id, each in KINDS.items() if id not in MISTAKES)
    heading = None
    for check in every_check().values():
        own = (
            f" under --with {check.extra}"
            if check.extra
            else " of functions" * (check.role is Role.BATCH)
        )
        if own != heading:
            heading = own
            yield Text(f"\nChecks{heading}, with points", "bold")
        yield Text(f"  {check.id:<20}{_weight(check, config):>2g} {check.title}")
    yield Text("\nFor one of them: softgrade explain ID")


def _paragraph(text: str, width: int) -> Text:
    return Text(f"\n{textwrap.fill(text, width, break_on_hyphens=False)}")


def _stages(config: Config) -> Iterator[Config]:
    """The course's own config, and then usual ones, for what that one cannot show."""
    yield from (config, Config(), Config(extras=tuple(EXTRAS)))
    yield from (Config(functions=starter_table("numpy", extras)) for extras in ((), tuple(EXTRAS)))
    yield Config(functions=functions_table(_LINEAR))


def _lesson(mistake: Mistake, config: Config, width: int) -> Iterator[Text]:
    variant = mistake.examples[0]
    model = extend({}, variant)
    for stage in _stages(config):
        examiner = examine_model(model, stage.call_sets[0])
        is_possible = stage.functions or not variant.touches(Batching, Calling)
        if is_possible and (failed := judge(examiner).failed):
            break
    shown = plainest_failure(model, examiner) or next(iter(failed.values())).trial
    yield Text(f"{mistake.id}: {mistake.title}", "bold")
    yield _paragraph(mistake.lesson, width)
    yield _paragraph(
        f"Take {'code' if stage.functions else 'a program'} that {variant.does}:", width
    )
    yield from evidence_lines(describe(shown, examiner.asker), width)
    yield _paragraph(f"Why: {mistake.why}.", width)
    yield _paragraph(f"Think: {mistake.nudge}", width)
    yield _paragraph(f"It fails {', '.join(failed)}.", width)


def _claim(check: Check, config: Config, width: int) -> Iterator[Text]:
    yield Text(f"{check.id}: {check.title}", "bold")
    basis = "here" if check.id in dict(config.weights) else "by default"
    yield Text(
        f"Worth {_weight(check, config):g} points {basis}, if every one of its cases passes."
    )
    call_sets = (stage.call_sets[0] for stage in _stages(config))
    if not (call_set := next((each for each in call_sets if check.id in each.suite.checks), None)):
        return
    cases = [case for case in call_set.suite.cases if case.check == check.id]
    fixed, asker = [case for case in cases if not case.seeded], examine_model({}, call_set).asker
    seeded = count(len(cases) - len(fixed), "seeded one")
    yield Text(f"It has {count(len(fixed), 'fixed case')} and {seeded}. The first are:")
    for case in fixed[:_CASES_SHOWN]:
        script = case.script
        answers = (asker.show_answer(each, solve(each)) for each in problems(script))
        yield Text()
        for gutter, lines in (("  | ", asker.show(script).splitlines()), ("  > ", answers)):
            for line in lines:
                shown = (
                    textwrap.shorten(line, width - 7, placeholder=" ...")
                    if " " in line
                    else line[:30]
                )
                yield Text.assemble((gutter, "blue"), (shown, "green" if ">" in gutter else ""))
