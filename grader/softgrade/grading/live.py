"""Grades functions that live in this process, as in a notebook."""

import inspect
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from softgrade.base.errors import GraderError
from softgrade.base.result import Result
from softgrade.base.text import listed
from softgrade.calling.caller import Caller
from softgrade.calling.live import LiveRunner, live_outline
from softgrade.grading.config import Config
from softgrade.grading.follow_through import FollowThrough
from softgrade.grading.judging import checks_under, judged
from softgrade.grading.pipeline import diagnosed, settled
from softgrade.grading.results import blank_result
from softgrade.grading.teaching import USUAL_NAMES
from softgrade.part import Subject
from softgrade.running.workspace import Containment


def grade_live(
    names: Mapping[str, Any], functions: Sequence[Any], config: Config, only: Collection[str]
) -> Result:
    """Grades `functions`, or with none whatever the config calls among the caller's `names`."""
    given = {_name_of(function, names, config): function for function in functions}
    if len(given) < len(set(map(id, functions))):
        raise GraderError("two of these functions go by one name; check them one at a time")
    defined_here = [
        n for n, v in names.items() if callable(v) and _is_from(v, names.get("__name__"))
    ]
    names = {**names, **given}
    outline, runner, found = live_outline(names, given or defined_here), LiveRunner(names), None
    if not config.grades_functions:
        from softgrade.grading.inference import guess_live

        found = guess_live(outline, Caller(runner), config)
        config = replace(config, functions=found.table, is_inferred=True)
    elif given and not given.keys() >= {*config.students_names}:
        asked = [
            id
            for id, its_calls in config.calls.items()
            if any(given.keys() & call.students for call in its_calls)
        ]
        only = only or asked
    config = config.adjusted(only=only)
    shown = {check.question for check in config.checks.values()}
    calls = (call for id, its_calls in config.calls.items() if id in shown for call in its_calls)
    program = ", ".join(sorted({name for call in calls for name in call.students}))
    result = replace(blank_result(config, Containment("off")), program=program, language="python")
    caller = Caller(runner)
    caller.definitions = outline.definitions
    subject = Subject(runner, (), caller)
    final = FollowThrough(judged(subject, result, config), config)
    final.examine(subject, outline, checks_under(subject), retry=None)
    result = diagnosed(settled(result, final, config), final, config).result
    if not found:
        return result
    from softgrade.grading.inference import assuming

    return assuming(found, outline, replace(result, warnings=(*result.warnings, *found.notes)))


def _is_from(value: Any, module: object) -> bool:
    return getattr(getattr(value, "pyfunc", value), "__module__", "") == module


def _name_of(function: Any, names: Mapping[str, Any], config: Config) -> str:
    """Returns the name under which it is graded. Beside a config, that has to be one of its own."""
    if not callable(function):
        raise GraderError(f"check takes functions and classes, not a {type(function).__name__}")
    bound = [name for name, value in names.items() if value is function and name[0] != "_"]
    holder = type(getattr(function, "__self__", function)).__name__
    known = [n for n in (getattr(function, "__name__", ""), *bound) if n.isidentifier()]
    if config.grades_functions:
        for name in (name for name in (*bound, *known) if name in config.students_names):
            return name
        raise GraderError(
            f"the config does not call {known[0] if known else 'that function'}, but "
            f"{listed(config.students_names)}. Give yours that name, or say how to call it, as in "
            'check(probs="my_softmax(logits)")'
        )
    for name in (name for name in (*known, holder) if re.fullmatch(USUAL_NAMES, name)):
        return name
    if inspect.isclass(function):
        return known[0]
    definitions = live_outline({"": function}, [""]).definitions
    return "loss_or_grad" if definitions and definitions[0].parameters[1:] else "softmax"
