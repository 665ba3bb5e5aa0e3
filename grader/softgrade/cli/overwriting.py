"""Sees to it that no command writes over one of its inputs."""

from argparse import Namespace
from collections.abc import Iterable, Iterator
from pathlib import Path

from softgrade.base.errors import GraderError
from softgrade.grading.config import CALLS_NAME, EXCERPTS_NAME, FILE_NAME, KEY_NAME, Config
from softgrade.grading.config_file import config_path
from softgrade.submission.files import is_code, is_notebook

_WORK_FLAGS = ("path", "solution", "starter")  # The code around what these name is read too.
_INPUT_FLAGS = (*_WORK_FLAGS, "also", "sources", "roster", "marks", "metadata")


def require_inputs_kept(
    options: Namespace, outputs: Iterable[Path], config: Config | None = None
) -> None:
    """Refuses if one of `outputs` is a file that the command reads, or a folder that holds one."""
    inputs = [path.resolve() for path in _inputs(options, config) if path.exists()]
    work = [path.resolve() for path in _named(options, _WORK_FLAGS)]
    for output in filter(Path.exists, outputs):
        real = output.resolve()
        lost = [path for path in inputs if path.samefile(real) or real in path.parents]
        is_among_the_work = any(real.parent == path.parent or path in real.parents for path in work)
        if lost or (is_among_the_work and (is_code(real.name) or is_notebook(real.name))):
            what = f"holds {lost[0].name}, " if lost and real in lost[0].parents else "is "
            raise GraderError(
                f"{output} {what}one of this command's inputs, and would be overwritten. "
                "Nothing was written; choose another name, or move that file"
            )


def _inputs(options: Namespace, config: Config | None) -> Iterator[Path]:
    yield from _named(options, _INPUT_FLAGS)
    settings = config_path(options.config) or Path(FILE_NAME)
    yield from (settings, settings.with_name(CALLS_NAME))
    if options.module != "key":
        yield from map(settings.with_name, (KEY_NAME, EXCERPTS_NAME))
    if config:
        yield from (settings.parent / name for name in (*dict(config.support), *config.data_files))


def _named(options: Namespace, flags: Iterable[str]) -> Iterator[Path]:
    for flag in flags:
        given = vars(options).get(flag) or []
        yield from given if isinstance(given, list) else [given]
