"""Messages and progress bars, on stderr."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console
    from rich.progress import Progress

#: Notes on slow or automatic steps go here at INFO. The command line prints them.
log = logging.getLogger("gpa_edge")
_LOG_EVERY_S = 10.0
#: The display, while there is one. A job inside another adds its bar to it.
_bars: list["Progress"] = []


def printable(text: str) -> str:
    """`text` with control characters and undecodable bytes spelled out, so that a terminal only shows it."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


@cache
def console() -> "Console":
    from rich.console import Console

    return Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


@contextmanager
def progress(
    title: str, total: int | None, *, in_bytes: bool = False, logged: bool = False
) -> Iterator[Callable[[int], None]]:
    """Show a bar while the block runs, if stderr is a terminal. Gives the function that advances it.

    With no terminal, a `logged` job says now and then how far it is.
    """
    if not sys.stderr.isatty():
        yield _logging(title, total) if logged else lambda _: None
        return
    from rich import progress as bars

    with ExitStack() as stack:
        if not _bars:
            done = bars.DownloadColumn() if in_bytes else bars.MofNCompleteColumn()
            label = bars.TextColumn("{task.description}", markup=False)
            columns = label, bars.BarColumn(), done, bars.TimeRemainingColumn()
            # Lines printed to the same terminal must scroll above the bar; a redirected stdout is left alone.
            shown = bars.Progress(*columns, console=console(), transient=True, redirect_stdout=sys.stdout.isatty())
            _bars.append(stack.enter_context(shown))
            stack.callback(_bars.clear)
        (bar,) = _bars
        task = bar.add_task(printable(title), total=total or None)
        stack.callback(bar.remove_task, task)
        yield lambda steps: bar.advance(task, steps)


def _logging(title: str, total: int | None) -> Callable[[int], None]:
    start_s = time.monotonic()
    done, due_s = 0, start_s + _LOG_EVERY_S

    def advance(steps: int) -> None:
        nonlocal done, due_s
        done += steps
        if (now_s := time.monotonic()) >= due_s:
            due_s = now_s + _LOG_EVERY_S
            if total and done <= total:
                left = timedelta(seconds=round((now_s - start_s) * (total - done) / done))
                log.info("%s: %s of %s, %s left.", title, done, total, left)
            else:
                log.info("%s: %s so far.", title, done)

    return advance
