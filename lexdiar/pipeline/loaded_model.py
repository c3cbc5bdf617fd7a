"""A Whisper checkpoint and its embedding head, loaded on one device."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cached_property
from itertools import chain, islice, pairwise

import numpy as np

from lexdiar.asr.backend import Backend
from lexdiar.asr.batches import BatchTranscriber
from lexdiar.asr.checkpoint import Checkpoint
from lexdiar.asr.encoder import EncodedWindow, Encoder
from lexdiar.asr.heap import release_freed_memory
from lexdiar.asr.passages import LanguageScorer
from lexdiar.asr.recognition import Recognizer
from lexdiar.asr.timing import ScoredWord
from lexdiar.audio.recording import Recording
from lexdiar.audio.windows import Window, iter_speech_windows
from lexdiar.embedding.features import extract_embeddings
from lexdiar.embedding.head import load_head
from lexdiar.errors import LexdiarError
from lexdiar.pipeline.prefetching import prefetch_items
from lexdiar.transcript import Transcript, Word


class LoadedModel:
    def __init__(self, checkpoint: Checkpoint, backend: Backend) -> None:
        self.checkpoint, self._backend = checkpoint, backend
        self.encoder, self._head = Encoder(checkpoint, backend), load_head(checkpoint.model)
        self._head.to(backend.device)

    @cached_property
    def recognizer(self) -> Recognizer:
        return Recognizer(self.checkpoint, self._backend)

    def transcribe_windows(
        self,
        windows: Iterator[Window],
        languages: Sequence[str],
        prompt: str,
        score_languages: LanguageScorer,
        on_encoded: Callable[[Window], None],
    ) -> Iterator[tuple[Window, Transcript]]:
        """Encode each window once. The decoder reads the last block; the head, the voice block."""
        batch_size = self._backend.choose_batch_size(self.checkpoint.dimensions)
        transcriber = BatchTranscriber(
            self.encoder, self.recognizer, batch_size, prompt, score_languages
        )

        def iter_reported(source: Iterator[Window]) -> Iterator[Window]:
            for window in source:
                yield window
                on_encoded(window)

        with closing(prefetch_items(windows, batch_size)) as prefetched:
            pending = iter_reported(prefetched)
            while batch := self.encoder.encode_windows(islice(pending, batch_size), merges=True):
                recognized = transcriber.transcribe_batch(batch, languages)
                yield from map(self._embed_recognized_words, batch, recognized)
                del batch
                release_freed_memory()

    def _embed_recognized_words(
        self, encoded: EncodedWindow, words: Sequence[ScoredWord]
    ) -> tuple[Window, Transcript]:
        part = extract_embeddings(encoded.window, words, encoded.voice_frames.expand(), self._head)
        logprobs = np.array([word.logprob for word in words], np.float16)
        return encoded.window, replace(part, logprobs=logprobs)

    def embed_words(self, window: Window, words: Sequence[Word]) -> Transcript:
        """Compute embeddings for known `words`. The decoder and the later blocks do not run."""
        frames = self.encoder.compute_voice_frames(window)
        return extract_embeddings(window, words, frames, self._head)


def assign_words_to_windows(
    recording: Recording, words: Sequence[Word]
) -> Iterator[tuple[Window, list[Word]]]:
    """Yield each word once, with the window that contains it or is nearest."""
    remaining = list(reversed(words))
    for window, following in pairwise(chain(iter_speech_windows(recording.iter_blocks()), [None])):
        assert window
        boundary = (window.end + following.start) / 2 if following else float("inf")
        window_words = []
        while remaining and remaining[-1].start + remaining[-1].end < 2 * boundary:
            window_words.append(remaining.pop())
        if window_words:
            yield window, window_words
    if remaining:
        raise LexdiarError(f"{recording.path} holds no speech for the words of its captions")
