"""Transcription in other processes, on this machine or on a Dask cluster."""

import multiprocessing
import os
import threading
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from queue import SimpleQueue
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from lexdiar.errors import LexdiarError
from lexdiar.pipeline.request import Request, SpeakerEmbeddingRequest
from lexdiar.pipeline.speaker_embeddings import add_speaker_embeddings
from lexdiar.pipeline.transcriber import TranscriptionTask
from lexdiar.progress import Progress
from lexdiar.store.identities import open_recording
from lexdiar.store.transcript_file import StoredTranscript, WindowCheckpoints

if TYPE_CHECKING:
    from lexdiar.pipeline.engine import TranscriptionEngine

_engine_lock = threading.Lock()  # one episode uses all of a worker's cores


@dataclass(frozen=True, slots=True)
class WorkerPool:
    submit: Callable[[TranscriptionTask], Future[StoredTranscript]]
    get_size: Callable[[], int]


def create_worker_pool(
    jobs: int, cluster: str | None, device: str | None
) -> AbstractContextManager[WorkerPool | None]:
    """The context gives None if this process is to do the work."""
    if cluster:
        return _connect_cluster(cluster, device)
    return _start_local_workers(jobs, device) if jobs > 1 else nullcontext()


@contextmanager
def _start_local_workers(jobs: int, device: str | None) -> Iterator[WorkerPool]:
    """Each worker is a pool of its own, since one killed process breaks the whole of its pool."""
    context = multiprocessing.get_context("spawn")

    def start_worker(index: int) -> ProcessPoolExecutor:
        return ProcessPoolExecutor(1, context, _initialize_worker, (index, jobs))

    workers, idle_indices = list(map(start_worker, range(jobs))), SimpleQueue[int]()
    for index in range(jobs):
        idle_indices.put(index)

    def run_task(task: TranscriptionTask, retry_count: int = 1) -> StoredTranscript:
        """A task whose worker died is retried, from its checkpoints."""
        index, checkpoints = idle_indices.get(), task.store.get_checkpoints(task.episode)
        try:
            arguments = device, task.audio_path, task.request, checkpoints
            return workers[index].submit(_transcribe_file, *arguments).result()
        except BrokenProcessPool:
            workers[index] = start_worker(index)
            if not retry_count or is_closing.is_set():
                raise
        finally:
            idle_indices.put(index)
        return run_task(task, retry_count - 1)

    threads, is_closing = ThreadPoolExecutor(jobs), threading.Event()
    try:
        yield WorkerPool(lambda task: threads.submit(run_task, task), lambda: jobs)
    except BaseException:
        is_closing.set()
        threads.shutdown(wait=False, cancel_futures=True)
        for worker in workers:
            worker.kill_workers()  # their checkpoints are on disk
        raise
    finally:
        threads.shutdown()
        for worker in workers:
            worker.shutdown()


@contextmanager
def _connect_cluster(address: str, device: str | None) -> Iterator[WorkerPool]:
    """The audio is sent with the task, so no disk is shared. Dask reruns a dead worker's tasks."""
    try:
        from distributed import Client
    except ImportError as error:
        raise LexdiarError(
            "--cluster needs Dask; install lexdiar with the [cluster] extra (docs/installing.md)"
        ) from error
    try:
        client: Any = Client(address, set_as_default=False, timeout=10)
    except (OSError, ValueError) as error:
        raise LexdiarError(f"no Dask scheduler answers at {address}") from error

    def submit(task: TranscriptionTask) -> Future[StoredTranscript]:
        path = task.audio_path
        future: Future[StoredTranscript] = executor.submit(
            _transcribe_bytes, device, path.name, path.read_bytes(), task.request
        )
        return future

    with client, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        executor = client.get_executor(pure=False)
        yield WorkerPool(submit, lambda: max(1, len(client.nthreads())))


def _transcribe_bytes(
    device: str | None, name: str, content: bytes, request: Request
) -> StoredTranscript:
    _set_thread_count(1)  # Dask limits its workers to one thread
    with TemporaryDirectory() as directory:
        (path := Path(directory, name)).write_bytes(content)
        try:
            return _transcribe_file(device, path, request, WindowCheckpoints())
        except LexdiarError as error:
            raise LexdiarError(str(error).replace(str(path), name)) from None


def _transcribe_file(
    device: str | None, path: Path, request: Request, checkpoints: WindowCheckpoints
) -> StoredTranscript:
    with _engine_lock:
        recording = open_recording(path)
        if isinstance(request, SpeakerEmbeddingRequest):
            stored, file = request.stored, request.speaker_model
            return add_speaker_embeddings(stored, recording, file, Progress())
        return _get_engine(device).transcribe_recording(recording, request, checkpoints)


@cache
def _get_engine(device: str | None) -> TranscriptionEngine:
    from lexdiar.pipeline.engine import TranscriptionEngine

    return TranscriptionEngine(device, Progress())


def _set_thread_count(jobs: int) -> None:
    """Use the share of the cores that one of `jobs` processes has."""
    thread_count = max(1, (os.process_cpu_count() or 1) // jobs)
    os.environ["OMP_NUM_THREADS"] = str(thread_count)
    import torch

    torch.set_num_threads(thread_count)


def _initialize_worker(index: int, jobs: int) -> None:
    """Give this worker its share of the cores, and one of the GPUs."""
    _set_thread_count(jobs)
    import torch

    from lexdiar.asr.cuda import find_cuda_devices

    if devices := find_cuda_devices().usable:
        torch.cuda.set_device(devices[index % len(devices)])
