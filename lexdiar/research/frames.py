"""A corpus's hidden-state frames: extracted once, cached on disk, and read one layer at a time."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import numpy as np
import torch

from lexdiar.asr import FRAMES_PER_SECOND
from lexdiar.asr.models import parse_layers
from lexdiar.progress import Progress
from lexdiar.research.corpus import Utterance
from lexdiar.research.encoders import Extractor, extract_frames
from lexdiar.research.tiers import SILENCE, Interval
from lexdiar.store.keys import compute_cache_key
from lexdiar.store.records import RecordDirectory
from lexdiar.transcript import Floats, Indices

STD_EPSILON = 1e-6  # Added to a standard deviation, so that a constant dimension stays finite.


class FrameStore:
    def __init__(
        self, utterances: Sequence[Utterance], model: Extractor, directory: Path, progress: Progress
    ) -> None:
        self.utterances, self.model, self._progress = utterances, model, progress
        self.model_key = _compute_model_key(model.name)
        self._cache = RecordDirectory(directory / self.model_key)
        self._frame_counts = np.array(
            [max(round(utterance.duration * FRAMES_PER_SECOND), 1) for utterance in utterances]
        )
        # Each frame's utterance, and each utterance's first frame.
        self.utterance_indices: Indices = np.repeat(np.arange(len(utterances)), self._frame_counts)
        self.utterance_offsets: Indices = np.cumsum(self._frame_counts) - self._frame_counts

    def resolve_layers(self, layers: str | int | Collection[int] = "all") -> list[int]:
        """Validate `layers`, which is one index, several, or a string such as `0,4-6`."""
        text = str(layers) if isinstance(layers, str | int) else ",".join(map(str, layers))
        return parse_layers(text, 0, self.model.depth)

    def populate_cache(self, layers: Collection[int]) -> None:
        """Extract the frames that are not cached, for all `layers` in one forward pass."""
        total_frames, completed_frames = float(self._frame_counts.sum()), 0
        self._progress.begin(f"Frames of {self.model.name}")
        for key, pack in self._pack_utterances():
            completed_frames += int(self._frame_counts[pack].sum())
            if missing_layers := [
                layer for layer in layers if not (self._cache.path / f"{layer}/{key}.npz").exists()
            ]:
                self._extract_pack(key, pack, missing_layers)
                self._progress.advance(completed_frames, total_frames)

    def iterate_layer(self, layer: int) -> Iterator[Floats]:
        """Yield each utterance's (frame_count, width) frames."""
        self.populate_cache([layer])
        for key, pack in self._pack_utterances():
            if not (arrays := self._cache.read_arrays(f"{layer}/{key}", key)):
                self._extract_pack(key, pack, [layer])
                arrays = self._cache.read_arrays(f"{layer}/{key}", key)
            assert arrays
            for position, utterance_index in enumerate(pack):
                frames = torch.from_numpy(arrays[str(position)])
                # Decoded audio may be shorter than its packets declare; the last frame repeats.
                rows = torch.arange(self._frame_counts[utterance_index]).clamp(max=len(frames) - 1)
                yield frames[rows].float().numpy()

    def read_layer(self, layer: int, standardised: bool = True) -> Floats:
        """Return the frames of all utterances as one (frame_count, width) array."""
        features = np.zeros((0, 0), np.float32)
        for offset, frames in zip(self.utterance_offsets, self.iterate_layer(layer), strict=True):
            if not offset:
                features = np.empty((len(self.utterance_indices), frames.shape[1]), np.float32)
            features[offset : offset + len(frames)] = frames
        return standardise_features(features) if standardised else features

    def index_intervals(self, tier: str) -> tuple[list[Interval], Indices]:
        """Return all intervals of `tier`, and the index of the one at each frame's midpoint.

        A SILENCE interval is appended after each utterance.
        """
        all_intervals: list[Interval] = []
        indices = []
        for utterance, frame_count in zip(self.utterances, self._frame_counts, strict=True):
            intervals = utterance.tiers[tier]
            ends = [interval.end for interval in intervals]
            midpoints = (np.arange(frame_count) + 0.5) / FRAMES_PER_SECOND
            indices.append(len(all_intervals) + np.searchsorted(ends, midpoints, "right"))
            all_intervals += [*intervals, Interval(ends[-1] if ends else 0, np.inf, SILENCE)]
        return all_intervals, np.concatenate(indices)

    def _extract_pack(self, key: str, pack: list[int], layers: Collection[int]) -> None:
        clips = [self.utterances[index].read_samples() for index in pack]
        for layer, clip_frames in extract_frames(self.model, clips, layers).items():
            arrays = {str(position): frames.numpy() for position, frames in enumerate(clip_frames)}
            self._cache.write_arrays(f"{layer}/{key}", key, arrays)

    def _pack_utterances(self) -> Iterator[tuple[str, list[int]]]:
        """Yield (cache key, utterance indices) for each group that is encoded together."""
        packs: list[list[int]] = []
        remaining_seconds = 0.0
        for index, utterance in enumerate(self.utterances):
            if not packs or utterance.duration > remaining_seconds:
                packs.append([])
                remaining_seconds = self.model.max_pack_seconds
            packs[-1].append(index)
            remaining_seconds -= utterance.duration + 1 / FRAMES_PER_SECOND
        for pack in packs:
            yield compute_cache_key([self.utterances[index].hash for index in pack]), pack


def standardise_features(features: Floats) -> Floats:
    """Scale each column of `features` to zero mean and unit variance, in place."""
    rows = torch.from_numpy(features)
    rows -= rows.mean(0)
    variances = sum(batch.square().sum(0) for batch in rows.split(4096)) / len(rows)
    rows /= variances**0.5 + STD_EPSILON
    return features


def _compute_model_key(name: str) -> str:
    """Include the modification times of local weights, which may be retrained between runs."""
    path = Path(name)
    files = [path] if path.is_file() else sorted(path.glob("*"))
    key = compute_cache_key(name, *((file.name, file.stat().st_mtime_ns) for file in files))
    return f"{path.name}-{key[:6]}"
