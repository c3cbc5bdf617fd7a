"""Iteration that runs ahead of its consumer, in another thread."""

from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor


def prefetch_items[T](items: Iterator[T], max_pending: int) -> Generator[T, None, None]:
    """Yield `items`, none of which may be None. An exception is raised in place of its item."""
    executor = ThreadPoolExecutor(1)
    try:
        pending = deque(executor.submit(next, items, None) for _ in range(max_pending))
        while (item := pending.popleft().result()) is not None:
            pending.append(executor.submit(next, items, None))
            yield item
    finally:
        executor.shutdown(cancel_futures=True)
