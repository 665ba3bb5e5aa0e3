"""Puts new drafts into a config, and leaves each part that the instructor edited or deleted."""

import tomllib
from dataclasses import replace
from pathlib import Path

from softgrade.course.repository import Comments, drafted_blocks, points_table
from softgrade.grading.config import FILE_NAME, Config
from softgrade.grading.config_file import read_config
from softgrade.grading.recorded_calls import calls_file, read_calls
from softgrade.submission.files import Files


def redrafted(kept: Config, new: Config, comments: Comments, folder: Path) -> tuple[Config, Files]:
    """Returns the config with the new drafts and no key, and the two files that hold it."""
    text, old = (folder / FILE_NAME).read_text("utf-8-sig"), read_calls(folder).blocks
    defaults = {
        key: value for key, value in tomllib.loads(text).items() if key in ("array", "dtype")
    }
    blocks, questions = dict(old), {question.id: question for question in kept.questions}
    drafts = {question.id: question for question in new.questions}
    for id, block in drafted_blocks(new, comments, defaults).items():
        was_a_question = f"\n[questions.{id}]\n" in f"\n{old.get(id, '')}"
        # A setting that was added below a block makes it the instructor's.
        is_untouched = (
            id in old and f"\n{old[id]}\n" in f"\n{text}\n" and was_a_question == (id in questions)
        )
        if is_untouched and (id in drafts or not was_a_question):
            text = text.replace(old[id], block, 1)
        elif id not in old and id not in questions:
            text = _with_its_points(f"{text}\n{block}", id, new)
        else:
            continue
        blocks[id] = block
        questions |= {id: drafts[id]} if id in drafts else {}
    config = read_config(text, folder, may_be_empty=True)
    recorded = (q._replace(recorded=questions[q.id].recorded) for q in config.questions)
    config = replace(config, questions=tuple(recorded), seed=None)
    return config, {FILE_NAME: text.encode(), **calls_file(config, blocks)}


def _with_its_points(text: str, id: str, new: Config) -> str:
    """Enters what a new question is worth in the tables that are there."""
    tables = tomllib.loads(text)
    for title, pairs in (("points", new.points), ("weights", new.weights)):
        its = {key: n for key, n in pairs if id in (key, key.rpartition("-")[0])}
        its = {key: n for key, n in its.items() if key not in tables.get(title, {})}
        text = text.replace(f"\n[{title}]\n", f"\n{points_table(title, its)}", 1)
    return text
