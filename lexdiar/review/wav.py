"""An episode as a WAV file that is never stored.

Every browser plays it and seeks it exactly, and any range of its bytes is decoded on demand.
"""

import struct
from collections.abc import Iterator

from lexdiar.audio import SAMPLE_RATE, to_pcm
from lexdiar.audio.recording import Recording

HEADER_BYTES = 44
SAMPLE_BYTES = 2


class WavStream:
    """A seekable iterator of chunks, from which Flask's conditional responses serve ranges."""

    def __init__(self, recording: Recording, start: float, seconds: float) -> None:
        self.size = HEADER_BYTES + SAMPLE_BYTES * round(seconds * SAMPLE_RATE)
        self._recording, self._start = recording, start
        self.seek(0)

    def __iter__(self) -> Iterator[bytes]:
        return self

    def __next__(self) -> bytes:
        if self._offset >= self.size:
            raise StopIteration
        chunk = next(self._chunks)[: self.size - self._offset]
        self._offset += len(chunk)
        return chunk

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int) -> None:
        self._offset, self._chunks = offset, self._iter_chunks(offset)

    def tell(self) -> int:
        return self._offset

    def _iter_chunks(self, offset: int) -> Iterator[bytes]:
        """Yield no empty chunk. Silence follows the end of the recording."""
        if offset < HEADER_BYTES:
            byte_rate = SAMPLE_BYTES * SAMPLE_RATE
            riff = struct.pack("<4sI4s", b"RIFF", self.size - 8, b"WAVE")
            pcm = struct.pack("<4sIHHIIHH", b"fmt ", 16, 1, 1, SAMPLE_RATE, byte_rate, 2, 16)
            yield (riff + pcm + struct.pack("<4sI", b"data", self.size - HEADER_BYTES))[offset:]
        sample, skipped_bytes = divmod(max(offset - HEADER_BYTES, 0), SAMPLE_BYTES)
        for block in self._recording.iter_blocks_from(self._start + sample / SAMPLE_RATE):
            if len(block):
                yield to_pcm(block)[skipped_bytes:]
                skipped_bytes = 0
        while True:
            yield bytes(SAMPLE_BYTES * SAMPLE_RATE)
