"""A lexdiar process that a test can suspend at a chosen step, and resume."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path


class SecondProcess:
    def __init__(self):
        self._process = subprocess.Popen(
            [sys.executable, "-m", "tests.second_process"],
            cwd=Path(__file__).parents[1],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.is_suspended = False

    def start(self, *arguments, event="unlocked", count=0):
        """Run a command in the current directory, until `event` has passed `count` times.

        The events are "unlocked" (a cache lookup or a lock request, with the show's lock free), the
        kind of a cache lookup, and "caption written".
        """
        return self._send([str(Path.cwd()), arguments, event, count])

    def resume(self):
        return self._send(None)

    def close(self):
        self._process.kill()
        self._process.communicate()

    def _send(self, message):
        print(json.dumps(message), file=self._process.stdin, flush=True)
        reply = json.loads(self._process.stdout.readline())
        self.is_suspended = reply == "suspended"
        assert self.is_suspended or reply["status"] in (0, 1), reply
        return reply


def serve():
    from click.testing import CliRunner

    from lexdiar.cli import main
    from lexdiar.store import transaction
    from lexdiar.store.derived.cache import DerivedCache
    from lexdiar.store.directory import ShowDirectory

    requests, replies = sys.stdin, sys.stdout
    lock, get_or_compute = ShowDirectory.lock, DerivedCache.get_or_compute
    replace_file, lock_depth, remaining = transaction.replace_file, 0, {}

    def pass_event(event):
        remaining[event] = remaining.get(event, -1) - 1
        if remaining[event] == -1:
            print('"suspended"', file=replies, flush=True)
            requests.readline()

    @contextmanager
    def observe_lock(directory):
        nonlocal lock_depth
        if not lock_depth:
            pass_event("unlocked")
        with lock(directory):
            lock_depth += 1
            try:
                yield
            finally:
                lock_depth -= 1

    def observe_lookup(cache, key, *arguments):
        if not lock_depth:
            pass_event("unlocked")
            pass_event(key.kind)
        return get_or_compute(cache, key, *arguments)

    def observe_rename(source, target):
        replace_file(source, target)
        if target.suffix == ".vtt":
            pass_event("caption written")

    ShowDirectory.lock, DerivedCache.get_or_compute = observe_lock, observe_lookup
    transaction.replace_file = observe_rename
    for line in iter(requests.readline, ""):
        directory, arguments, event, count = json.loads(line)
        os.chdir(directory)
        remaining = {event: count}
        result = CliRunner().invoke(main, arguments)
        is_crash = not isinstance(result.exception, SystemExit | None)
        reply = {"status": repr(result.exception) if is_crash else result.exit_code}
        print(json.dumps(reply | {"stderr": result.stderr}), file=replies, flush=True)


if __name__ == "__main__":
    with suppress(BrokenPipeError):
        serve()
