"""The functions of the public API that grade."""

import os
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path

from softgrade.base.errors import GraderError
from softgrade.base.result import Outcome, Result
from softgrade.grading.config import FILE_NAME
from softgrade.grading.pipeline import without_verdict
from softgrade.grading.request import Request
from softgrade.reports.wording import SKIPPED, explanation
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


def pytest_checks(folder: AnyPath) -> Callable[[str], None]:
    """A pytest test with one case for each check, which grades `folder` once.

    Give it a name that pytest collects: `test_check = pytest_checks(Path(__file__).parent)`.
    """
    import pytest

    config = Path(folder, FILE_NAME) if Path(folder, FILE_NAME).exists() else None
    try:
        ids = list(Request(config=config).load_config().suite.checks)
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
            pytest.skip(SKIPPED)
        if own.outcome is Outcome.FAILED:
            pytest.fail(explanation(own, result), pytrace=False)

    return pytest.mark.parametrize("check", ids)(test_check)
