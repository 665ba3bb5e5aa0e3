"""Shows how far a long piece of work has come: as a bar in a terminal, and as lines in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_SECONDS_BETWEEN_LINES = 5
Advance = Callable[[], None]


@contextmanager
def progress(title: str, total: int) -> Iterator[Advance]:
    """Yields a function to call as each of `total` steps ends."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    log = Console(file=sys.stderr, markup=False, highlight=False, soft_wrap=True)
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    with Progress(*columns, console=log, transient=True, disable=not log.is_terminal) as bar:
        task, last_said = bar.add_task(title, total=total), time.monotonic()

        def advance() -> None:
            nonlocal last_said
            bar.advance(task)
            if not log.is_terminal and time.monotonic() > last_said + _SECONDS_BETWEEN_LINES:
                last_said = time.monotonic()
                log.print(f"{title}: {bar.tasks[0].completed:,.0f} of {total:,} done")

        yield advance
