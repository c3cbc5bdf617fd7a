"""Transcription in local worker processes and on a Dask cluster."""

import os
import subprocess
import sys
from collections import Counter

import numpy as np
import psutil
import pytest
import torch

from lexdiar import Show
from lexdiar.transcript import normalize_rows
from tests.scripts import EPISODES
from tests.speaker_models import WIDTH, list_embedding_widths, load_stored
from tests.waiting import wait_until

MODEL_OPTIONS = ("--model", "tiny.en", "--language", "en")
pytestmark = pytest.mark.usefixtures("speaker_model")


@pytest.fixture
def start_dask(tmp_path):
    """Start Dask commands on loopback that share `scheduler.json`, and kill them at teardown."""
    processes = []

    def start_command(*arguments):
        command = [
            *(sys.executable, "-m", "dask", *arguments),
            *("--scheduler-file", tmp_path / "scheduler.json"),
            *("--host", "127.0.0.1", "--no-dashboard"),
        ]
        processes.append(subprocess.Popen(command, cwd="/", stderr=subprocess.DEVNULL))
        return processes[-1]

    yield start_command
    for dask_process in processes:
        dask_process.kill()
        dask_process.wait()


def assert_matches_single_process(show, reference_directory):
    assert list_embedding_widths() == [WIDTH] * len(EPISODES)
    reference_show = Show(reference_directory)
    for title in EPISODES:
        actual, expected = (load_stored(title, each).transcript for each in (show, reference_show))
        assert actual.texts == expected.texts
        assert np.allclose(actual.times, expected.times, atol=0.05)
        sums = (each.voiceprints.sum(0, np.float32) for each in (actual, expected))
        assert np.dot(*map(normalize_rows, sums)) > 0.99


def test_parallel_jobs_match_single_process(transcribed_show, lexdiar):
    assert lexdiar("caption", transcribed_show, *MODEL_OPTIONS, "--jobs", "2").exit_code == 0
    assert_matches_single_process(Show(), transcribed_show)


def test_cluster_run_survives_killed_worker(transcribed_show, process, start_dask, monkeypatch):
    from distributed import Client

    monkeypatch.setenv("OMP_NUM_THREADS", "1")  # as Dask's nanny does
    start_dask("scheduler", "--port", "0", "--dashboard-address", "127.0.0.1:0")
    workers = [
        start_dask("worker", "--no-nanny", "--nthreads", "1", "--name", name) for name in "12"
    ]
    with Client(scheduler_file="scheduler.json", timeout=60) as client:
        client.wait_for_workers(2, timeout=60)
        address = client.scheduler.address
        run = process("caption", transcribed_show, *MODEL_OPTIONS, "--cluster", address)
        wait_until(lambda: all(client.processing().values()) or run.poll() is not None)
        assert run.poll() is None
        workers[0].kill()
        _, stderr = run.communicate(timeout=180)
        thread_counts = client.gather([client.submit(torch.get_num_threads)])
    assert run.returncode == 0
    assert thread_counts == [os.process_cpu_count()]
    write_counts = Counter(line for line in stderr.splitlines() if line.startswith("Wrote"))
    assert write_counts == {f"Wrote {title}.vtt": 1 for title in EPISODES}
    assert_matches_single_process(Show(), transcribed_show)


def test_killed_local_worker_loses_no_episode(transcribed_show, process):
    def list_workers():
        children = psutil.Process(started.pid).children()
        return [child for child in children if "spawn_main" in " ".join(child.cmdline())]

    started = process("caption", transcribed_show, *MODEL_OPTIONS, "--jobs", "2")
    wait_until(list_workers)
    list_workers()[0].kill()
    stderr = started.communicate()[1]
    assert started.returncode == 0, stderr
    assert_matches_single_process(Show(), transcribed_show)
