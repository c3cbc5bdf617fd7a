"""Fixtures that compare each backend with openai-whisper in float32."""

import pytest
import torch
import whisper

from lexdiar.asr.backend import Backend
from lexdiar.audio.windows import iter_speech_windows
from tests.asr.markers import requires_int8


def create_gpu_param(device, is_available):
    mark = pytest.mark.skipif(not is_available, reason=f"no {device} GPU")
    return pytest.param(Backend(torch.device(device), torch.float16), marks=mark, id=device)


@pytest.fixture(
    params=[
        pytest.param(Backend(torch.device("cpu")), id="float32"),
        pytest.param(Backend(torch.device("cpu"), int8=True), marks=requires_int8, id="int8"),
        create_gpu_param("cuda", torch.cuda.is_available()),
        create_gpu_param("mps", torch.backends.mps.is_available()),
    ]
)
def backend(request):
    return request.param


@pytest.fixture(scope="package")
def reference_model(checkpoint):
    dimensions = checkpoint.dimensions
    model = whisper.model.Whisper(dimensions).requires_grad_(False)
    model.load_state_dict({name: checkpoint.read(name) for name in checkpoint.names})
    mask = torch.zeros(dimensions.n_text_layer, dimensions.n_text_head, dtype=torch.bool)
    for block, head in checkpoint.model.alignment_heads:
        mask[block, head] = True
    model.alignment_heads = mask.to_sparse()
    return model


@pytest.fixture(scope="package")
def windows(speech, lines):
    """The first window is the shortest, so row 0 finishes first and is overwritten."""
    return [window for samples in (lines[3], speech) for window in iter_speech_windows([samples])]


@pytest.fixture(scope="package")
def mels(windows):
    return [whisper.log_mel_spectrogram(whisper.pad_or_trim(window.samples)) for window in windows]
