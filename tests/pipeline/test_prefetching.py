import threading
from itertools import count, islice

import pytest

from lexdiar.pipeline.prefetching import prefetch_items


def test_items_before_an_error_are_yielded_in_order():
    def iter_items():
        yield from range(5)
        raise OSError("unreadable")

    items = prefetch_items(iter_items(), 3)
    assert list(islice(items, 5)) == [0, 1, 2, 3, 4]
    with pytest.raises(OSError, match="unreadable"):
        next(items)


def test_closing_stops_the_thread_within_the_limit():
    source, threads = count(), set(threading.enumerate())
    items = prefetch_items(source, 3)
    next(items)
    items.close()
    assert next(source) <= 4
    assert set(threading.enumerate()) <= threads
