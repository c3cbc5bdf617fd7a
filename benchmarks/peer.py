"""Run another Whisper implementation: greedy, with int8 weights and batching where supported.

Writes `<audio stem>.txt` for segment file. Imports the selected peer and nothing from lexdiar,
so that the process can be timed in isolation.
"""

import argparse
from collections.abc import Callable
from itertools import chain
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.float32]
Transcriber = Callable[[Samples], str]


def load_faster_whisper(model: str, thread_count: int, word_timestamps: bool) -> Transcriber:
    from faster_whisper import BatchedInferencePipeline, WhisperModel

    pipeline = BatchedInferencePipeline(
        WhisperModel(model, "cpu", compute_type="int8", cpu_threads=thread_count)
    )
    options = {"language": "en", "beam_size": 1, "word_timestamps": word_timestamps}
    return lambda samples: "".join(
        segment.text for segment in pipeline.transcribe(samples, **options)[0]
    )


def load_whisper_cpp(model: str, thread_count: int, word_timestamps: bool) -> Transcriber:
    from pywhispercpp.model import Model

    engine = Model(
        model, n_threads=thread_count, print_progress=False, token_timestamps=word_timestamps
    )
    return lambda samples: " ".join(
        segment.text for segment in engine.transcribe(samples, language="en")
    )


def load_openvino(model: str, thread_count: int, word_timestamps: bool) -> Transcriber:
    from openvino_genai import WhisperPipeline

    pipeline = WhisperPipeline(
        model, "CPU", INFERENCE_NUM_THREADS=thread_count, word_timestamps=word_timestamps
    )
    return lambda samples: str(pipeline.generate(samples, word_timestamps=word_timestamps))


def load_openai_whisper(model: str, thread_count: int, word_timestamps: bool) -> Transcriber:
    import torch
    import whisper

    torch.set_num_threads(thread_count)
    engine = whisper.load_model(model, "cpu")
    options = {"language": "en", "fp16": False, "word_timestamps": word_timestamps}
    return lambda samples: engine.transcribe(samples, **options)["text"]


PEER_LOADERS = {
    "faster-whisper": load_faster_whisper,
    "whisper.cpp": load_whisper_cpp,
    "openvino": load_openvino,
    "openai-whisper": load_openai_whisper,
}


def read_audio(path: Path) -> Samples:
    with av.open(str(path)) as container:
        resampler = av.AudioResampler("flt", "mono", 16_000, frame_size=160_000)
        frames = chain(container.decode(audio=0), [None])
        chunks = [chunk.to_ndarray()[0] for frame in frames for chunk in resampler.resample(frame)]
    return np.concatenate(chunks, dtype=np.float32)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=PEER_LOADERS)
    parser.add_argument("model", help="path to the weights, in the peer's format")
    parser.add_argument("output", type=Path)
    parser.add_argument("audio", type=Path, nargs="*")
    parser.add_argument("--threads", type=int, required=True)
    parser.add_argument("--word-times", action="store_true")
    options = parser.parse_args()

    transcribe = PEER_LOADERS[options.peer](options.model, options.threads, options.word_times)
    options.output.mkdir(parents=True, exist_ok=True)
    for audio in options.audio:
        text = transcribe(read_audio(audio))
        (options.output / f"{audio.stem}.txt").write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
