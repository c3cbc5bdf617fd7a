import time

POLL_SECONDS = 0.01


def wait_until(condition, timeout=120):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline, f"{condition} was still false after {timeout} s"
        time.sleep(POLL_SECONDS)
