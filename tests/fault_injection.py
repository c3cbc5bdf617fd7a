"""Run a command many times, with a fault at another step each time.

`python -m tests.fault_injection SHOW COUNT COMMAND...` is a process of its own so that it can fork,
which is far quicker than starting Python.
"""

import os
import random
import resource
import shutil
import signal
import sys
import time
from itertools import count
from pathlib import Path

import lexdiar.identification.training  # noqa: F401 (imported once, for every fork)
from lexdiar.cli import main
from tests.show_files import read_visible_files

WRITE_EVENTS = ("os.rename", "os.remove", "os.mkdir", "os.rmdir")


def run_command(directory, arguments, fault=None, fault_step=None, timeout=0):
    """Return the exit status, the output, and the number of steps that wrote to the disk."""
    (reader, writer), steps = os.pipe(), count()

    def observe_event(event, details):
        is_write = event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)
        if event in WRITE_EVENTS or is_write:
            os.write(writer, b"\0")
            if next(steps) == fault_step:
                fault()

    if not (child := os.fork()):
        try:
            os.chdir(directory)
            os.dup2(writer, 1)
            os.dup2(writer, 2)
            signal.setitimer(signal.ITIMER_REAL, timeout)  # with no handler, it kills at once
            sys.addaudithook(observe_event)
            main(arguments)
        except SystemExit as stop:
            os._exit(stop.code)
        except BaseException as error:
            os.write(writer, repr(error).encode())
        os._exit(99)
    os.close(writer)
    with os.fdopen(reader) as pipe:
        output = pipe.read()
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    return status, output.replace("\0", ""), output.count("\0")


def kill_process():
    os.kill(os.getpid(), signal.SIGKILL)


def press_ctrl_c():
    raise KeyboardInterrupt


def fill_disk():
    resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20))


def check_atomicity(show_path, kill_count, arguments):
    """`caption` lists the episode first, and clips go by episode, so each file is checked alone."""
    if arguments[0] == "caption":
        import lexdiar.pipeline.engine  # noqa: F401
    is_one_transaction = "--clips" not in arguments and (
        arguments[0] != "caption" or "--replaces" in arguments
    )
    copy, rng = show_path.with_name(f"{show_path.name}-copy"), random.Random(0)

    def reset_copy():
        shutil.rmtree(copy, ignore_errors=True)
        return shutil.copytree(show_path, copy)

    before, start = read_visible_files(reset_copy()), time.perf_counter()
    status, output, step_count = run_command(copy, arguments)
    seconds, after = time.perf_counter() - start, read_visible_files(copy)
    assert not status and before != after, output
    faults = [fill_disk, press_ctrl_c] * (1 + kill_count // 10) + [kill_process] * (kill_count // 2)
    trials = [{"fault": fault, "fault_step": rng.randrange(step_count)} for fault in faults]
    trials += [{"timeout": rng.uniform(0, seconds)} for _ in range(kill_count // 2)]
    stopped_count = recovered_count = 0
    for trial in trials:
        status, output, _ = run_command(reset_copy(), arguments, **trial)
        stopped_count += bool(status)
        is_reported = status == 1 and ("cannot write" in output or "Aborted" in output)
        assert status <= 0 or is_reported, (trial, output)
        for path, content in (files := read_visible_files(copy)).items():
            assert content in (before.get(path), after.get(path)), (trial, path)
        if is_one_transaction and files not in (before, after):
            # Only a kill between two renames gets here, and the next command finishes them.
            assert status < 0, (trial, output)
            recovered_count += 1
        assert not run_command(copy, ["status"])[0]
        if (files := read_visible_files(copy)) != after:
            assert files == before or not is_one_transaction, trial
            status, output, _ = run_command(copy, arguments)
            assert not status and read_visible_files(copy) == after, (trial, output)
    assert stopped_count
    print(
        f"{' '.join(arguments)}: stopped in {stopped_count} of {len(trials)} runs;"
        f" the next command finished {recovered_count}"
    )


if __name__ == "__main__":
    check_atomicity(Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3:])
