"""Defines the functions of the public API that grade."""

import os
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from softgrade.base.errors import GraderError
from softgrade.base.result import Outcome, Result
from softgrade.grading.config import FILE_NAME
from softgrade.grading.config_file import config_path
from softgrade.grading.request import Request
from softgrade.grading.results import without_verdict
from softgrade.running.choice import WHERE_POSSIBLE
from softgrade.running.worker import Worker

AnyPath = str | os.PathLike[str]


def grade(
    path: AnyPath = ".",
    *,
    config: AnyPath | None = None,
    seed: int | None = None,
    extras: Iterable[str] = (),
    cmd: str | None = None,
    sandbox: str | None = None,
) -> Result:
    """Grades one file or folder, as `softgrade check` does with the flags of the same names.

    The code runs in a sandbox where one works, and the result's `sandbox` says which.
    Nothing is raised: where there is no verdict, the result's status is `error`.
    """
    request = Request(
        Path(path),
        cmd,
        _request(config).config,
        seed,
        tuple(extras),
        sandbox=sandbox or WHERE_POSSIBLE,
    )
    try:
        with Worker() as worker:
            return worker.call(request.grade)
    except (GraderError, OSError) as error:
        return without_verdict(error)


def check(
    *functions: Callable[..., object],
    config: AnyPath | None = None,
    only: str | Iterable[str] = (),
    **table: object,
) -> Result:
    """Grades live functions, as in a notebook, and shows the report. There is no sandbox.

    With no `functions`, the caller's own are looked through. `only` is a question or a check. The
    other keywords are those of [functions]; with none, and no config, the table is inferred.
    """
    from softgrade.reports.cell import show_in_cell

    return show_in_cell(_graded_live(_callers_names(), functions, config, only, table))


def points(question: str, *, config: AnyPath | None = None) -> float:
    """Shows one question's report and returns its score, as an nbgrader test cell needs.

    Raises RuntimeError where there is no verdict, which must not look like a score.
    """
    from softgrade.reports.cell import show_in_cell

    result = show_in_cell(_graded_live(_callers_names(), (), config, question))
    if result.score is None:
        raise RuntimeError(f"no verdict: {result.error}")
    return float(result.score)


def require(check: str, names: Mapping[str, object], *, config: AnyPath | None = None) -> None:
    """Raises AssertionError, with the report's words, unless the functions in `names` pass."""
    from softgrade.reports.wording import explanation

    result = _graded_live(names, (), config, check)
    if result.error:
        raise RuntimeError(f"no verdict: {result.error}")
    if not result:
        raise AssertionError(
            "\n\n".join(filter(None, (explanation(check, result) for check in result.checks)))
        )


def explain(id: str | None = None, *, config: AnyPath | None = None) -> None:
    """Shows the lesson behind an id in a report, as `softgrade explain` does."""
    from softgrade.cli.explain import explanation

    try:
        print(explanation(id, _request(config).load_config(), 100).plain)
    except GraderError as error:
        raise ValueError(str(error)) from None


def _callers_names() -> dict[str, object]:
    caller = sys._getframe(2)
    return {**caller.f_globals, **caller.f_locals}


def _request(config: AnyPath | None) -> Request:
    """A notebook's config lies where its kernel started, wherever it has gone since."""
    shell = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
    if config is None and shell and not config_path(None):
        first = Path(shell.starting_dir, FILE_NAME)
        config = first if first.exists() else None
    return Request(config=None if config is None else Path(config))


def _graded_live(
    names: Mapping[str, object],
    functions: Sequence[object],
    config: AnyPath | None,
    only: str | Iterable[str],
    table: Mapping[str, object] = {},
) -> Result:
    from softgrade.grading.live import grade_live

    try:
        settings = _request(config).load_config(needs_key=not table)
        if table:
            from softgrade.softmax_judge.asking.table import functions_table

            given_table = functions_table(dict(table))
            points = tuple(pair for pair in settings.points if pair[0] in given_table.by_query())
            settings = replace(settings, functions=given_table, questions=(), points=points)
        return grade_live(names, functions, settings, [only] if isinstance(only, str) else [*only])
    except (GraderError, OSError) as error:
        return without_verdict(error)


def pytest_checks(folder: AnyPath) -> Callable[[str], None]:
    """Returns a pytest test with one case for each check, which grades `folder` once.

    Give it a name that pytest collects: `test_check = pytest_checks(Path(__file__).parent)`.
    """
    import pytest

    from softgrade.reports.wording import explanation

    config = Path(folder, FILE_NAME) if Path(folder, FILE_NAME).exists() else None
    try:
        ids = list(Request(config=config).load_config().checks)
    except GraderError:
        ids = ["config"]  # One test, to carry the message.

    @cache
    def graded() -> Result:
        return grade(folder, config=config, sandbox="off")

    def test_check(check: str) -> None:
        result = graded()
        if result.error:
            pytest.fail(f"no verdict: {result.error}", pytrace=False)
        (found,) = (outcome for outcome in result.checks if outcome.id == check)
        if found.outcome is not Outcome.PASSED:  # A skip would pass, where -k leaves its cause out.
            pytest.fail(explanation(found, result), pytrace=False)

    return pytest.mark.parametrize("check", ids)(test_check)
