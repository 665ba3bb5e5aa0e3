"""Shows the checks as they are decided, and the score, while someone at a terminal waits."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.live import Live

from softgrade.base.result import Result
from softgrade.reports.terminal import score_line, styled, table_lines


@contextmanager
def watching(out: Console) -> Iterator[Callable[[Result], None]]:
    """Yields a function that shows a result in progress.

    That is wiped at the end, to make way for the report.
    """
    redirects = {"redirect_stdout": False, "redirect_stderr": False}
    with Live(console=out, transient=True, auto_refresh=False, **redirects) as live:  # type: ignore[arg-type]

        def show(result: Result) -> None:
            lines = list(table_lines(result))
            if result.score is not None:
                lines += [(), score_line(result), [("Looking for the causes...", "dim")]]
            text = styled(lines[2 - out.height :])
            text.no_wrap = True
            live.update(text, refresh=True)

        yield show
