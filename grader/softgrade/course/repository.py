"""Writes the files of a course repository, and keeps those that follow the config up to date."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from softgrade.base import installation
from softgrade.base.errors import GraderError
from softgrade.base.languages import Language
from softgrade.base.storage import write_atomically
from softgrade.base.templates import render
from softgrade.base.text import digest_of
from softgrade.base.toml import toml_lines
from softgrade.course.delivery import zipped
from softgrade.course.privacy import SELF_CHECK
from softgrade.grading.config import BUNDLE_NAME, FILE_NAME, KEY_NAME, Config
from softgrade.grading.config_file import config_files
from softgrade.grading.environment import name_of, to_install
from softgrade.grading.recorded_calls import calls_file
from softgrade.grading.secrecy import has_public_key
from softgrade.grading.teaching import task_texts

README = "README.md"
_TEMPLATES = {
    README: README,
    FILE_NAME: FILE_NAME,
    SELF_CHECK: SELF_CHECK,
    ".gitignore": "gitignore",
    ".github/workflows/softgrade.yml": "github.yml",
    ".gitlab-ci.yml": "gitlab.yml",
}
# The mark holds a digest of the text, which shows whether a person has changed it since.
_START = (
    "<!-- softgrade {}: from here on, `softgrade init .` writes this again from the config -->\n"
)
_MARK_LENGTH = 8
_END = "<!-- softgrade: end -->\n"
_TASK = re.compile(rf"(?s)<!-- softgrade (\w+): [^\n]*\n(.*?){_END}")


class Comments(NamedTuple):
    """This is what a drafted config says besides its questions."""

    doubts: Mapping[str, Sequence[str]] = {}  # By question.
    undrafted: Mapping[str, str] = {}  # What to complete, as comments, by the question to be.
    account: str = ""  # What each function of the course is.


def repository_files(
    language: Language, config: Config, starter: str, source: str, comments: Comments
) -> dict[str, bytes]:
    """Returns each file of the repository but the starter. `comments` go into the config."""
    libraries = to_install(config.requires, [*language.libraries, *config.libraries])
    values = {
        "language": language,
        "config": config,
        "extras": config.extras,
        "decimals": config.decimals,
        "starter": starter,
        "packages": [source, *(library for library in libraries if name_of(library) != "torch")],
        "torch": [library for library in libraries if name_of(library) == "torch"],
        "graded": graded_toml(config, comments),
        "weights": points_table("weights", dict(config.weights)),
        "task": _task(config),
        "bundle": BUNDLE_NAME,
    }
    files = {
        path: render(__package__, template, "templates", **values).encode()
        for path, template in _TEMPLATES.items()
    }
    files |= dict(config.support) | ({KEY_NAME: config.key} if config.key else {})
    files |= calls_file(config, drafted_blocks(config, comments) if comments.account else {})
    return files | ({BUNDLE_NAME: _bundle(config)} if config.grades_functions else {})


def graded_toml(config: Config, comments: Comments) -> str:
    """Writes what is graded and what that is worth, as it stands in the config."""
    defaults = _commonest_settings(config)
    lists: dict[str, tuple[str, Sequence[str]]] = {
        "requires": ("The libraries that the course grades with.", config.requires),
        "support": ("The course's own files, put beside each hand-in.", list(dict(config.support))),
        "advice": ("These are run and explained, but are free.", config.advice),
    }
    lists["markers"] = "The comments that open and close the students' work.", config.markers
    if config.starter:
        lists["starter"] = "The students' copy, which says what the tasks are.", config.starter
    top = toml_lines(defaults) + "".join(
        f"# {comment}\n{toml_lines({key: items})}"
        for key, (comment, items) in lists.items()
        if items
    )
    blocks = [top] if top else []
    blocks += [toml_lines(config.functions.as_table(), "functions")] if config.functions else []
    if not config.grades_functions and comments.account:
        blocks.append("[questions]\n")
    blocks += drafted_blocks(config, comments._replace(account="")).values()
    if (points := dict(config.points)) or comments.account:
        blocks.append(
            points_table("points", {id: points[id] for id in config.calls if id in points})
        )
        example = "" if config.manual else "# essay = 30  # Graded by a person.\n"
        blocks.append(points_table("manual", dict(config.manual)) + example)
    blocks += filter(None, [comments.account])
    return "".join(f"{block}\n" for block in blocks)


def points_table(title: str, points: Mapping[str, float]) -> str:
    """Writes a table of points, with no needless zeros."""
    return toml_lines({id: n if n % 1 else int(n) for id, n in points.items()}, title)


def _commonest_settings(config: Config) -> dict[str, str]:
    """Returns the `array` and the `dtype` that stand once, at the top of the config."""
    values = {
        key: Counter(getattr(question, key) for question in config.questions)
        for key in ("array", "dtype")
    }
    return {key: counts.most_common(1)[0][0] for key, counts in values.items() if counts}


def drafted_blocks(
    config: Config, comments: Comments, defaults: Mapping[str, str] | None = None
) -> dict[str, str]:
    """Returns each question's text below its doubts, and each comment, by an id of its own."""
    blocks = {}
    defaults = _commonest_settings(config) if defaults is None else defaults
    for question in config.questions:
        doubts = (f"Look at this: {doubt}." for doubt in comments.doubts.get(question.id, ()))
        wrapped = (line for doubt in doubts for line in textwrap.wrap(doubt, 98))
        table = toml_lines(question.as_table(defaults), f"questions.{question.id}")
        blocks[question.id] = "".join(f"# {line}\n" for line in wrapped) + table
    blocks |= {id: text for id, text in comments.undrafted.items() if id not in blocks}
    return blocks | ({"": comments.account} if comments.account else {})


def has_a_task(readme: bytes) -> bool:
    """Returns whether a README holds a task text that softgrade wrote."""
    return _END.encode() in readme.replace(b"\r", b"")


def with_the_courses_text(readme: bytes, courses: bytes) -> bytes:
    """Returns our README below the course's own, since both have one name."""
    return readme if courses.strip() in readme else courses.rstrip() + b"\n\n" + readme


def refresh(folder: Path, config: Config) -> Iterator[str]:
    """Writes the task text and Colab's file again where they are there, and says what it did."""
    readme, bundle = folder / README, folder / BUNDLE_NAME
    text = readme.read_text("utf-8", "surrogateescape") if readme.is_file() else ""
    if (old := _TASK.search(text)) and old[0] != (task := _task(config)):
        if old[1] != digest_of(old[2], _MARK_LENGTH):
            yield f"kept   {readme} (its task was edited; delete the file to have it written anew)"
        else:
            write_atomically(readme, text.replace(old[0], task).encode(errors="surrogateescape"))
            yield f"wrote  {readme} (the task, from the config)"
    if bundle.is_file() and bundle.read_bytes() != (content := _bundle(config)):
        write_atomically(bundle, content)
        yield f"wrote  {bundle}"


def _task(config: Config) -> str:
    text = "\n" + render(__package__, "task.md", config=config, **task_texts(config)) + "\n"
    return _START.format(digest_of(text, _MARK_LENGTH)) + text + _END


def _bundle(config: Config) -> bytes:
    """Returns one file with softgrade, the config, the key and the course's own files."""
    if config.key and not has_public_key(config):
        raise GraderError(
            f"{KEY_NAME} has a secret seed, and must not be handed out. "
            "Make the students' key with: softgrade key SOLUTION --seed 0"
        )
    files = {f"lib/{name}": path.read_bytes() for name, path in installation.files().items()}
    course = config_files(replace(config, seed=None, show_seeded_cases=None))
    files |= {f"course/{name}": content for name, content in course.items()}
    return zipped(files | {"__main__.py": render(__package__, "colab.py").encode()})
