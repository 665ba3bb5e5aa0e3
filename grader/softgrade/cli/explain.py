"""Carries out `softgrade explain`, which prints the lesson for a mistake or a check."""

import textwrap
from argparse import Namespace
from collections.abc import Iterable, Iterator

from rich.text import Text

from softgrade.base.errors import GraderError
from softgrade.base.kinds import KINDS
from softgrade.base.text import count, unknown
from softgrade.grading.config import Config
from softgrade.grading.config_file import load_config
from softgrade.grading.teaching import lessons
from softgrade.questions.explaining.evidence import script, shown
from softgrade.questions.explaining.lessons import MISTAKES as OF_QUESTIONS
from softgrade.questions.key.stored import read_key
from softgrade.questions.part import CLAIMS
from softgrade.questions.question import Question
from softgrade.reports.terminal import console, evidence_lines, styled
from softgrade.softmax_judge.asking.table import functions_table
from softgrade.softmax_judge.assurance.simulation import examine_model, plainest_failure
from softgrade.softmax_judge.judging.failure import describe
from softgrade.softmax_judge.judging.judge import judge
from softgrade.softmax_judge.settings import Settings
from softgrade.softmax_judge.starters import starter_table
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
    """Prints the lesson, and returns the exit status."""
    out = console()
    out.print(explanation(options.id, load_config(options.config), min(out.width, 100)))
    return 0


def explanation(id: str | None, config: Config, width: int) -> Text:
    """Returns the lesson behind an id, or with None the list of them."""
    questions = {question.id: question for question in config.questions}
    question_of = {check.id: check.question for part in config.parts for check in part.checks}
    question_of |= {
        check: question for part in config.parts for check, question in part.advised.items()
    }
    lines: Iterable[Text]
    if id is None:
        lines = _index(config)
    elif question := questions.get(question_of.get(id, id)):
        lines = _question(question, config, width)
    elif id in OF_QUESTIONS and (id not in MISTAKES or not config.softmax):
        title, help, lesson = OF_QUESTIONS[id]
        lines = [
            Text(f"{id}: {title}", "bold"),
            *(_paragraph(t, width) for t in (lesson, f"Think: {help}")),
        ]
    elif id in MISTAKES:
        lines = _lesson(MISTAKES[id], config, width)
    elif check := (config.softmax.settings.checks if config.softmax else {}).get(
        id
    ) or every_check().get(id):
        lines = _claim(check, config, width)
    elif id in KINDS:
        lines = [
            Text(f"{id}: {KINDS[id].title}", "bold"),
            _paragraph(f"Next: {KINDS[id].text}", width),
        ]
    else:
        raise GraderError(
            unknown("id", id, {**MISTAKES, **OF_QUESTIONS, **question_of, **every_check(), **KINDS})
        )
    return Text("\n").join(lines)


def _weight(check: Check, config: Config) -> float:
    if config.points or config.advice:
        return config.checks[check.id].max_score if check.id in config.checks else 0
    return dict(config.weights).get(check.id, check.weight)


def _question(question: Question, config: Config, width: int) -> Iterator[Text]:
    cases = read_key(config.key).questions[question.id].cases
    yield Text(question.title or question.id, "bold")
    for kind, claim in CLAIMS.items():
        if number := sum(case.check == kind for case in cases):
            check = config.checks.get(f"{question.id}-{kind}")
            worth = f"{check.max_score:g} points" if check else "free"
            yield Text(f"  {question.id}-{kind} ({worth}, {count(number, 'case')}): it {claim}")
    case = min((case for case in cases if not case.is_seeded), key=lambda c: len(str(c.inputs)))
    yield _paragraph("Its smallest case, and the right answer:", width)
    yield from (
        Text.assemble(("  | ", "blue"), line) for line in script(question, case).splitlines()
    )
    right = case.answers[0]
    for (path, leaf), (tolerance, _) in zip(right.leaves.items(), right.standards):
        answer = f"{question.label_of(path)}: {shown(leaf, tolerance)}"
        yield Text.assemble(("  > ", "blue"), (answer, "green"))


def _index(config: Config) -> Iterator[Text]:
    yield Text("Mistakes", "bold")
    titles = {id: lesson.title for id, lesson in lessons(not config.softmax).items()}
    shown_ids = [id for id in titles if config.softmax or id in OF_QUESTIONS]
    yield from (Text(f"  {id:<23}{titles[id]}") for id in shown_ids)
    yield Text("\nOther failures", "bold")
    yield from (
        Text(f"  {id:<23}{lesson.title}") for id, lesson in KINDS.items() if id not in MISTAKES
    )
    if question_checks := [
        check
        for check in config.checks.values()
        if check.question in dict(config.calls) and config.is_by_question
    ]:
        yield Text("\nThis course's checks, with points", "bold")
        yield from (
            Text(f"  {check.id:<28} {check.max_score:>4g} {check.title}")
            for check in question_checks
        )
    heading = None
    for check in () if config.is_by_question else every_check().values():
        lines = (
            f" under --with {check.extra}"
            if check.extra
            else (" of functions" if check.role is Role.BATCH else "")
        )
        if lines != heading:
            heading = lines
            yield Text(f"\nChecks{heading}, with points", "bold")
        yield Text(f"  {check.id:<20}{_weight(check, config):>2g} {check.title}")
    yield Text("\nFor one of them: softgrade explain ID")


def _paragraph(text: str, width: int) -> Text:
    return Text(f"\n{textwrap.fill(text, width, break_on_hyphens=False)}")


def _stages(config: Config) -> Iterator[Settings]:
    """Yields the course's own settings, and then usual ones, for what that one cannot show."""
    yield from [config.softmax.settings] if config.softmax else []
    yield from (Settings(), Settings(extras=tuple(EXTRAS)))
    yield from (Settings(table=starter_table("numpy", extras)) for extras in ((), tuple(EXTRAS)))
    yield Settings(table=functions_table(_LINEAR))


def _lesson(mistake: Mistake, config: Config, width: int) -> Iterator[Text]:
    variant = mistake.examples[0]
    model = extend({}, variant)
    for stage in _stages(config):
        examiner = examine_model(model, stage.call_sets[0])
        is_possible = stage.table or not variant.touches(Batching, Calling)
        if is_possible and (failed := judge(examiner).failed):
            break
    witness = plainest_failure(model, examiner) or next(iter(failed.values())).trial
    yield Text(f"{mistake.id}: {mistake.title}", "bold")
    yield _paragraph(mistake.lesson, width)
    yield _paragraph(f"Take {'code' if stage.table else 'a program'} that {variant.does}:", width)
    yield styled(evidence_lines(describe(witness, examiner.asker), width))
    yield _paragraph(f"Why: {mistake.why}.", width)
    yield _paragraph(f"Think: {mistake.nudge}", width)
    yield _paragraph(f"It fails {', '.join(failed)}.", width)


def _claim(check: Check, config: Config, width: int) -> Iterator[Text]:
    yield Text(f"{check.id}: {check.title}", "bold")
    basis = "here" if config.points or check.id in dict(config.weights) else "by default"
    yield Text(
        f"Worth {_weight(check, config):g} points {basis}, if every one of its cases passes."
    )
    call_sets = (stage.call_sets[0] for stage in _stages(config))
    if not (
        call_set := next(
            (call_set for call_set in call_sets if check.id in call_set.suite.checks), None
        )
    ):
        return
    cases = [case for case in call_set.suite.cases if case.check == check.id]
    fixed, asker = [case for case in cases if not case.seeded], examine_model({}, call_set).asker
    seeded = count(len(cases) - len(fixed), "seeded one")
    yield Text(f"It has {count(len(fixed), 'fixed case')} and {seeded}. The first are:")
    for case in fixed[:_CASES_SHOWN]:
        answers = (asker.show_answer(problem, solve(problem)) for problem in problems(case.script))
        yield Text()
        for gutter, lines in (("  | ", asker.show(case.script).splitlines()), ("  > ", answers)):
            for line in lines:
                short = (
                    textwrap.shorten(line, width - 7, placeholder=" ...")
                    if " " in line
                    else line[:30]
                )
                yield Text.assemble((gutter, "blue"), (short, "green" if ">" in gutter else ""))
