"""Unsupervised word discovery on raw frames and on each residual."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

from lexdiar.research import PAPER_LAYER
from lexdiar.research.frames import standardise_features
from lexdiar.research.study import Rows, Study
from lexdiar.research.words.metrics import (
    MatchCounts,
    compute_ned,
    match_boundaries,
    match_tokens,
    transcribe_segments,
)
from lexdiar.research.words.segmentation import (
    PeakSegmenter,
    cluster_segments,
    compute_dissimilarity,
    reduce_dimensions,
)
from lexdiar.research.words.units import CONTEXTS, RAW, build_frame_labels
from lexdiar.transcript import Floats, Indices

PUBLISHED_SEGMENTER = PeakSegmenter(window=4, prominence=0.6)
GRID = [PeakSegmenter(window, step / 20) for window in range(3, 9) for step in range(21)]
CLUSTERS_PER_WORD = 13_967 / 8_217  # The paper's cluster count over dev-clean's vocabulary size.
SEARCH_MINUTES = 15.0


@dataclass(frozen=True, slots=True)
class _UtteranceFeatures:
    """Each list has one array per utterance."""

    dissimilarities: list[Floats]
    frames: list[Floats]  # After PCA.


def discover_words(
    study: Study, layer: int = PAPER_LAYER, clusters: int | None = None, search: bool = True
) -> pd.DataFrame:
    """Return a row for each setting and residual, and for each point of the grid search.

    The search uses the raw frames of a sample of the utterances. The settings that it selects are
    scored on the other utterances.
    """
    labels, frames = build_frame_labels(study), study.frames
    all_indices = np.arange(len(study.utterances))
    frames.resolve_layers([layer])

    @lru_cache(1)
    def load_features(removed: str) -> _UtteranceFeatures:
        load_features.cache_clear()  # Free the previous residual before reading the next.
        features = frames.read_layer(layer)
        if removed != RAW:
            residualizer = labels.fit_residualizer(features, removed, np.ones(len(features), bool))
            codes = labels.codes[removed]
            for start in range(0, len(features), 4096):
                batch = slice(start, start + 4096)
                features[batch] = residualizer.transform((features[batch], codes[batch]))
            standardise_features(features)
        splits = frames.utterance_offsets[1:]
        dissimilarities = list(map(compute_dissimilarity, np.split(features, splits)))
        return _UtteranceFeatures(dissimilarities, np.split(reduce_dimensions(features), splits))

    def choose_cluster_count(utterance_indices: Indices) -> int:
        mask = np.isin(frames.utterance_indices, utterance_indices) & labels.is_speech
        return round(CLUSTERS_PER_WORD * len(np.unique(labels.codes["word"][mask])))

    def evaluate_setting(
        setting: str,
        removed: str,
        segmenter: PeakSegmenter,
        clustered_indices: Indices,
        scored_indices: Indices,
        cluster_count: int,
    ) -> Rows:
        def compute_rows() -> Rows:
            features, scored = load_features(removed), set(scored_indices)
            return _score_discovery(
                study, features, segmenter, clustered_indices, scored, cluster_count
            )

        return study.compute_cached(
            compute_rows,
            layer=layer,
            setting=setting,
            removed=removed,
            window=segmenter.window,
            prominence=segmenter.prominence,
            clusters=cluster_count,
        )

    rows: Rows = []
    settings = {"published": (PUBLISHED_SEGMENTER, all_indices)}
    if search and len(sample := _sample_search_utterances(study)):
        cluster_count = choose_cluster_count(sample)
        for segmenter in GRID:
            rows += evaluate_setting("grid", RAW, segmenter, sample, sample, cluster_count)
        held_out = np.setdiff1d(all_indices, sample)
        best_ned = GRID[np.nan_to_num([row["ned"] for row in rows], nan=1).argmin()]
        best_r = GRID[np.argmax([row["r_value"] for row in rows])]
        settings |= {"best NED": (best_ned, held_out), "best R": (best_r, held_out)}
    cluster_count = clusters or choose_cluster_count(all_indices)
    for removed in (RAW, *CONTEXTS):
        for name, (segmenter, scored) in settings.items():
            rows += evaluate_setting(name, removed, segmenter, all_indices, scored, cluster_count)
    return pd.DataFrame(rows)


def _sample_search_utterances(study: Study) -> Indices:
    """Sample SEARCH_MINUTES of utterances, or a third of the utterances if that is less."""
    utterance_count = len(study.utterances)
    indices = np.random.default_rng(study.seed).permutation(utterance_count)[: utterance_count // 3]
    start_seconds = np.cumsum([0, *(study.utterances[index].duration for index in indices)])[:-1]
    return np.sort(indices[start_seconds < 60 * SEARCH_MINUTES])


def _score_discovery(
    study: Study,
    features: _UtteranceFeatures,
    segmenter: PeakSegmenter,
    clustered_indices: Sequence[int] | Indices,
    scored_indices: Collection[int],
    cluster_count: int,
) -> Rows:
    """Segment and cluster the utterances `clustered_indices`, and score their `scored_indices`."""
    frames = [features.frames[index] for index in clustered_indices]
    all_offsets = [
        segmenter.find_offsets(features.dissimilarities[index]) for index in clustered_indices
    ]
    all_clusters = cluster_segments(frames, all_offsets, cluster_count, study.seed)
    boundary_counts, token_counts, segments = MatchCounts(), MatchCounts(), []
    for index, offsets, clusters in zip(clustered_indices, all_offsets, all_clusters, strict=True):
        if index in scored_indices:
            boundaries = segmenter.compute_boundaries(offsets, len(features.frames[index]))
            tiers = study.utterances[index].tiers
            boundary_counts += match_boundaries(boundaries, tiers["words"])
            token_counts += match_tokens(boundaries, tiers["words"])
            transcriptions = transcribe_segments(boundaries, tiers["phones"])
            segments += list(zip(clusters.tolist(), transcriptions, strict=True))
    scores = {
        "ned": compute_ned(segments),
        "token_f1": token_counts.f1,
        "r_value": boundary_counts.r_value,
    }
    return [
        {"words": token_counts.reference, "segments": token_counts.predicted}
        | {name: round(value, 5) for name, value in scores.items()}
    ]
