"""Needs only the engine: `pytest --noconftest tests/gpu` runs on a GPU image with Python 3.12."""

import os
from difflib import SequenceMatcher
from pathlib import Path

import numpy as np
import pytest
import torch

from lexdiar.asr.backend import choose_backend
from lexdiar.asr.cuda import find_cuda_devices
from lexdiar.audio.recording import Recording
from lexdiar.pipeline.engine import TranscriptionEngine
from lexdiar.pipeline.request import TranscriptionRequest
from lexdiar.progress import Progress

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA GPU")
EPISODE = Path(__file__).parents[2] / "examples/episode.mp3"


def test_cuda_is_the_default_device():
    assert find_cuda_devices().problems == ()
    assert choose_backend().device.type == "cuda"


def test_gpu_without_kernels_falls_back_to_the_cpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: ["sm_990"])
    assert choose_backend().device.type == "cpu"
    assert "has no kernels" in find_cuda_devices().problems[0]


def test_cuda_transcript_matches_the_cpu():
    request = TranscriptionRequest(os.environ.get("LEXDIAR_TEST_MODEL", "tiny.en"), ("en",))
    actual, expected = (
        TranscriptionEngine(device, Progress())
        .transcribe_recording(Recording(EPISODE), request)
        .transcript
        for device in ("cuda", "cpu")
    )
    blocks = SequenceMatcher(None, actual.texts, expected.texts, False).get_matching_blocks()
    left, right = np.array([(a + n, b + n) for a, b, size in blocks for n in range(size)]).T
    assert len(left) > 0.95 * len(expected.texts) > 100
    assert np.quantile(np.abs(actual.times[left] - expected.times[right]), 0.9) < 0.1
    embeddings = [
        torch.from_numpy(each).float()
        for each in (actual.voiceprints[left], expected.voiceprints[right])
    ]
    assert torch.cosine_similarity(*embeddings).median() > 0.95
