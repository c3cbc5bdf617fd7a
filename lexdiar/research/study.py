"""One corpus and one model, with their cached frames and results."""

import hashlib
import os
from collections.abc import Callable, Collection
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from lexdiar.errors import LexdiarError
from lexdiar.progress import Progress
from lexdiar.research import DEFAULT_CACHE_DIRECTORY, FOLD_COUNT, RESULTS_VERSION
from lexdiar.research.corpus import attach_alignments, read_corpus
from lexdiar.research.encoders import create_extractor
from lexdiar.research.frames import FrameStore
from lexdiar.store.atomic import exclude_from_git
from lexdiar.store.keys import compute_cache_key
from lexdiar.store.records import RecordDirectory
from lexdiar.transcript import Indices

Rows = list[dict[str, Any]]
StrPath = str | os.PathLike[str]


class Study:
    """`minutes` samples the corpus. `cache` stores frames and results, so that a run can resume."""

    def __init__(
        self,
        corpus: StrPath,
        model: str,
        alignments: StrPath | None = None,
        minutes: float | None = None,
        seed: int = 0,
        cache: StrPath = DEFAULT_CACHE_DIRECTORY,
        device: str | None = None,
        progress: Progress | None = None,
    ) -> None:
        self.seed, self.progress = seed, progress or Progress()
        corpus, cache = Path(corpus), Path(cache)
        self.utterances = attach_alignments(
            read_corpus(corpus, minutes, seed), corpus, Path(alignments) if alignments else None
        )
        self.frames = FrameStore(
            self.utterances, create_extractor(model, device), cache / "frames", self.progress
        )
        self._results = RecordDirectory(cache / "results")
        exclude_from_git(cache)  # Frames can identify speakers.

    def require_tiers(self, tiers: Collection[str]) -> None:
        for utterance in self.utterances:
            if missing := [tier for tier in tiers if tier not in utterance.tiers]:
                raise LexdiarError(
                    f"the alignments of {utterance.audio_path} have no tier named {missing[0]}"
                )

    def compute_cached(self, compute_rows: Callable[[], Rows], **settings: object) -> Rows:
        """Return `compute_rows()`, cached by `settings`, with those as the leading columns."""
        key = compute_cache_key(RESULTS_VERSION, self._input_digest, settings)
        if (rows := self._results.read_record(key)) is None:
            self.progress.say(", ".join(f"{name} {value}" for name, value in settings.items()))
            self._results.write_record(key, rows := compute_rows())
        return [{"model": self.frames.model.name, **settings, **row} for row in rows]

    def assign_folds(self, unit: str) -> Indices:
        """Return each frame's fold. No `unit` (frame, utterance or speaker) is in two folds."""
        speakers = [utterance.speaker for utterance in self.utterances]
        utterance_indices = self.frames.utterance_indices
        groups = {
            "frame": np.arange(len(utterance_indices)),
            "utterance": utterance_indices,
            "speaker": np.unique(speakers, return_inverse=True)[1][utterance_indices],
        }[unit]
        if not groups.max():
            raise LexdiarError(f"folds by {unit} need two {unit}s or more, and the corpus has one")
        permutation = np.random.default_rng(self.seed).permutation(groups.max() + 1)
        return np.asarray(permutation[groups] % FOLD_COUNT)

    @cached_property
    def _input_digest(self) -> str:
        digest = hashlib.sha256(ascii((self.frames.model_key, self.seed)).encode())
        for utterance in self.utterances:
            digest.update(ascii((utterance.hash, utterance.speaker, utterance.tiers)).encode())
        return digest.hexdigest()
