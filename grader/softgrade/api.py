"""The functions of the public API that grade."""

import os
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path

from softgrade.base.errors import GraderError
from softgrade.base.result import Outcome, Result
from softgrade.grading.config import FILE_NAME
from softgrade.grading.config_file import functions_table
from softgrade.grading.pipeline import without_verdict
from softgrade.grading.request import Request
from softgrade.reports.wording import explanation
from softgrade.running.worker import Worker

AnyPath = str | os.PathLike[str]


def grade(
    path: AnyPath = ".",
    *,
    config: AnyPath | None = None,
    seed: int | None = None,
    extras: Iterable[str] = (),
    cmd: str | None = None,
    sandbox: str = "off",
) -> Result:
    """Grade one file or folder, as `softgrade check` does with the flags of the same names.

    Nothing is raised: where there is no verdict, the result's status is `error`.
    """
    file = None if config is None else Path(config)
    request = Request(Path(path), cmd, file, seed, tuple(extras), sandbox=sandbox)
    try:
        with Worker() as worker:
            return worker.call(request.grade)
    except (GraderError, OSError) as error:
        return without_verdict(error)


def check(
    *functions: Callable[..., object], config: AnyPath | None = None, **table: object
) -> Result:
    """Grade live functions, as in a notebook, and show the report. There is no sandbox.

    With no `functions`, the caller's own are looked through. The keywords are those of
    [functions]; with none, and none in the config, the table is inferred.
    """
    from softgrade.grading.live import grade_live
    from softgrade.reports.cell import show_in_cell

    caller = sys._getframe(1)
    names = {**caller.f_globals, **caller.f_locals}
    own = [n for n, v in names.items() if getattr(v, "__module__", "") == names.get("__name__")]
    try:
        given = {_name_of(each, names): each for each in functions}
        settings = Request(config=None if config is None else Path(config)).load_config()
        if table:
            settings = replace(settings, functions=functions_table(table))
        result = grade_live(names | given, list(given) or own, settings)
    except (GraderError, OSError) as error:
        result = without_verdict(error)
    return show_in_cell(result)


def _name_of(function: object, names: Mapping[str, object]) -> str:
    if not callable(function):
        raise GraderError(f"check takes functions and classes, not a {type(function).__name__}")
    bound = (name for name, value in names.items() if value is function and name[0] != "_")
    own = getattr(function, "__name__", "")
    return own if own.isidentifier() else next(bound, "softmax")


def pytest_checks(folder: AnyPath) -> Callable[[str], None]:
    """A pytest test with one case for each check, which grades `folder` once.

    Give it a name that pytest collects: `test_check = pytest_checks(Path(__file__).parent)`.
    """
    import pytest

    config = Path(folder, FILE_NAME) if Path(folder, FILE_NAME).exists() else None
    try:
        ids = list(Request(config=config).load_config().checks)
    except GraderError:
        ids = ["config"]  # One test, to carry the message.

    @cache
    def graded() -> Result:
        return grade(folder, config=config)

    def test_check(check: str) -> None:
        result = graded()
        if result.error:
            pytest.fail(f"no verdict: {result.error}", pytrace=False)
        (own,) = (each for each in result.checks if each.id == check)
        if own.outcome is Outcome.SKIPPED:
            pytest.skip(explanation(own, result))
        if own.outcome is Outcome.FAILED:
            pytest.fail(explanation(own, result), pytrace=False)

    return pytest.mark.parametrize("check", ids)(test_check)
