"""Fetches what the judges teach and give out, for the packages that know no exercise."""

from dataclasses import replace
from typing import Any

from softgrade.base.kinds import KINDS, Lesson
from softgrade.base.languages import Language
from softgrade.grading.config import Config
from softgrade.softmax_judge import EXTRAS, READY_MADE, USUAL_NAMES

__all__ = [
    "READY_MADE",
    "USUAL_NAMES",
    "every_id",
    "lessons",
    "starter",
    "starter_texts",
    "task_texts",
]


def lessons(for_questions: bool = False) -> dict[str, Lesson]:
    """Returns each mistake's lesson.

    Where both judges have an id, `for_questions` says whose counts.
    """
    from softgrade.questions.explaining.lessons import MISTAKES
    from softgrade.softmax_judge.teaching import LESSONS

    of_questions = {id: Lesson(mistake.title, mistake.lesson) for id, mistake in MISTAKES.items()}
    return (
        LESSONS | of_questions
        if for_questions
        else LESSONS | {k: of_questions[k] for k in of_questions if k not in LESSONS}
    )


def task_texts(config: Config) -> dict[str, Any]:
    """Returns the task text's part about softmax, and each question's header and example."""
    from softgrade.softmax_judge import teaching

    softmax = teaching.task_text(config.softmax.settings) if config.softmax else ""
    if not config.key:
        return {"softmax": softmax, "headers": {}, "examples": {}}
    from softgrade.questions.explaining.evidence import worked_example
    from softgrade.questions.key.stored import read_key

    entries = read_key(config.key).questions
    headers = {id: entry.header for id, entry in entries.items()}
    examples = {
        question.id: worked_example(question, entries[question.id].cases)
        for question in config.questions
    }
    return {"softmax": softmax, "headers": headers, "examples": examples}


def starter(language: Language, config: Config) -> tuple[dict[str, str], Config]:
    """Returns a starter that is run as the config's hand-ins are, with a config that grades it."""
    from softgrade.softmax_judge import starters

    bare = Config(limits=config.limits, languages=config.languages)
    if not config.grades_functions:
        return dict([starters.program_starter(language, (), config.decimals)]), bare
    array = next((library for library in ("torch", "numpy") if library in config.libraries), "list")
    files = {starters.FUNCTIONS_FILE: starters.function_starter(array, ())}
    return files, replace(bare, functions=starters.starter_table(array, ()))


def starter_texts(language: Language) -> list[str]:
    """Returns all that softgrade's starters in this language could hold."""
    from softgrade.softmax_judge.starters import function_starter, program_starter

    texts = [program_starter(language, extras, 4)[1] for extras in ((), EXTRAS)]
    return texts + ([function_starter("numpy", EXTRAS)] if language.name == "python" else [])


def every_id() -> list[str]:
    """Returns every id that `softgrade explain` has a lesson for."""
    return list(lessons() | KINDS)
