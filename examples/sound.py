"""Writing samples to an audio file."""

from collections.abc import Iterable
from itertools import chain
from pathlib import Path

import av
import numpy as np

from lexdiar.audio import SAMPLE_RATE, Samples


def write_audio(path: Path, blocks: Iterable[Samples], layout: str = "mono") -> None:
    """Write 16 kHz `blocks`, (time,) or (time, channels), in the format of `path`'s extension."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path.absolute()), "w") as container:
        stream = container.add_stream(container.default_audio_codec, SAMPLE_RATE, layout=layout)
        assert isinstance(stream, av.AudioStream)
        stream.cctx.bit_rate = 48_000
        for frame in chain((to_frame(block, layout) for block in blocks), [None]):
            container.mux(stream.encode(frame))


def to_frame(block: Samples, layout: str = "mono") -> av.AudioFrame:
    frame = av.AudioFrame.from_ndarray(block.astype(np.float32).reshape(1, -1), "flt", layout)
    frame.sample_rate = SAMPLE_RATE
    return frame
