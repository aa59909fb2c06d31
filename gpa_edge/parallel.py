"""Run a job on each item, side by side, and give the results in order."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Done = TypeVar("Done")


def in_order(
    job: Callable[[Item], Done], items: Iterable[Item], workers: int, ahead: int | None = None
) -> Generator[Done, None, None]:
    """Lazily: at most `ahead` items are under way, by default one more than there are workers."""
    pool = ThreadPoolExecutor(workers, "gpa-lane")
    running: deque[Future[Done]] = deque()
    try:
        for item in items:
            running.append(pool.submit(job, item))
            while running and (running[0].done() or len(running) >= (ahead or workers + 1)):
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
