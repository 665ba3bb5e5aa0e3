"""Makes a key from the instructor's solution, and sees that the solution gets full marks."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from softgrade.base.errors import GraderError
from softgrade.base.result import Outcome, Result
from softgrade.base.text import listed, toml_string
from softgrade.grading.choosing import choose
from softgrade.grading.config import Config
from softgrade.grading.opening import opened
from softgrade.grading.pipeline import grade
from softgrade.running.workspace import Containment
from softgrade.submission.local import read_hand_in
from softgrade.submission.source import Source

_SLOWER = 30  # Making a key takes this many times the limits that a submission's run has.


class Keyed(NamedTuple):
    """A config with its new key, and the near misses that its cases did not catch."""

    config: Config
    unnoticed: dict[str, list[str]]  # The near misses that pass, by question.


def solution_at(path: Path, config: Config) -> Source:
    try:
        hand_in, entry = read_hand_in(path)
        return choose(hand_in, config, entry)
    except GraderError as error:
        raise GraderError(f"the solution {path} cannot be used: {error}") from None


def with_new_key(source: Source, config: Config, containment: Containment) -> Keyed:
    """Gives the config with a key for its seed."""
    if not config.questions:
        return Keyed(config, {})
    from softgrade.questions.keying import TOOL, make_key

    with opened(source, patient(config), containment, tools=TOOL) as solution:
        assert solution.subject.caller
        own = config.questions, config.decimals, config.seed or 0, config.limits.cpu_seconds
        made = make_key(solution.subject.caller, *own)
    return Keyed(replace(config, key=made.content), made.unnoticed)


def patient(config: Config) -> Config:
    """Gives the config with limits under which a solution can be studied, and not just called."""
    limits = config.limits
    more = {
        key: _SLOWER * getattr(limits, key) for key in ("cpu_seconds", "wall_seconds", "output_mb")
    }
    return replace(config, limits=limits._replace(total_seconds=10 * limits.total_seconds, **more))


def keyed(path: Path, config: Config, containment: Containment) -> Keyed:
    """Gives the config with a new key, unless the solution would not get full marks under it."""
    source = solution_at(path, config)
    found = with_new_key(source, replace(config, only=()), containment)
    whole = replace(found.config, show_seeded_cases=None).adjusted()
    result = grade(lambda: source, whole, containment)
    if not result:
        raise GraderError(f"{path} would not get full marks: {shortfall(result)}")
    return found._replace(config=replace(found.config, only=config.only))


def failed_checks(result: Result) -> list[str]:
    return [check.id for check in result.checks if check.outcome is Outcome.FAILED]


def shortfall(result: Result) -> str:
    if result.error:
        return result.error
    failed = failed_checks(result)
    causes = "".join(f"\n  {cause.id}: {cause.title}" for cause in result.causes)
    return (
        f"it fails {listed(failed)}.{causes}\nMend it, or make those checks free, with this at the "
        f"top of the config:\n  advice = [{', '.join(map(toml_string, failed))}]"
    )
