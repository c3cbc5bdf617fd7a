"""Phone and tone probes, on continuous features and on each quantizer's output."""

from collections.abc import Sequence
from functools import cache, lru_cache, partial

import numpy as np
import pandas as pd
from sklearn.metrics import confusion_matrix

from lexdiar.errors import LexdiarError
from lexdiar.research import CODEBOOK_SIZES, FOLD_COUNT, PAPER_LAYER
from lexdiar.research.study import Rows, Study
from lexdiar.research.tone import BASELINE_METHOD
from lexdiar.research.tone.classifiers import fit_predict_logistic, fit_predict_lstm
from lexdiar.research.tone.quantizers import CONTINUOUS_METHODS, DISCRETE_METHODS, Quantizer
from lexdiar.research.tone.scores import bootstrap_f1, compute_balanced_weights
from lexdiar.research.tone.speech import build_speech_index
from lexdiar.transcript import Floats, Indices, Mask

MIN_CODEBOOK_SIZE = 8  # Two codes for each of four codebooks.


def probe_tone(
    study: Study,
    layer: int = PAPER_LAYER,
    sizes: Sequence[int] = CODEBOOK_SIZES,
    folds: Sequence[str] = ("utterance",),
    runs: int = FOLD_COUNT,
    methods: Sequence[str] = (),
) -> pd.DataFrame:
    """Return a row for each method, size, target and fold. The first `runs` folds are scored."""
    study.frames.resolve_layers([layer])
    if unknown := [method for method in methods if method not in DISCRETE_METHODS]:
        raise LexdiarError(f"unknown method {unknown[0]!r}: use {', '.join(DISCRETE_METHODS)}")
    if min(sizes) < MIN_CODEBOOK_SIZE:
        raise LexdiarError(f"size must be at least {MIN_CODEBOOK_SIZE}, not {min(sizes)}")
    speech = build_speech_index(study)
    phone_names, phones = np.unique(speech.phones, return_inverse=True)
    targets = np.array([phones, np.unique(speech.tones, return_inverse=True)[1]])
    utterance_indices = study.frames.utterance_indices[speech.rows[speech.vowel_offsets]]
    frame_folds = {unit: study.assign_folds(unit)[speech.rows] for unit in folds}

    @cache
    def read_features() -> Floats:
        return study.frames.read_layer(layer)[speech.rows]

    @lru_cache(1)
    def get_quantizer(fold_unit: str, fold: int) -> Quantizer:
        return Quantizer(read_features(), speech, frame_folds[fold_unit] != fold, study.seed)

    def evaluate_method(fold_unit: str, fold: int, method: str, size: int) -> Rows:
        train_mask, bits_per_second = frame_folds[fold_unit][speech.vowel_offsets] != fold, None
        if method == BASELINE_METHOD:
            predictions = _predict_majority_tones(targets, train_mask)
        else:
            quantize = (CONTINUOUS_METHODS | DISCRETE_METHODS)[method]
            output = quantize(get_quantizer(fold_unit, fold), size)
            bits_per_second, lengths = (
                output.bits_per_second,
                speech.count_frames()[speech.is_vowel],
            )
            predictions = (
                fit_predict_logistic(output.vectors, targets, train_mask)
                if output.pooled
                else fit_predict_lstm(output.vectors, lengths, targets, train_mask, study.seed)
            )
        test_targets, test_utterances = targets[:, ~train_mask], utterance_indices[~train_mask]
        scores = _score_predictions(
            test_targets, predictions, phone_names.tolist(), test_utterances, study.seed
        )
        return [{"bits_per_second": bits_per_second, **row} for row in scores]

    configurations = [(method, 0) for method in (BASELINE_METHOD, *CONTINUOUS_METHODS)]
    configurations += [(method, size) for size in sizes for method in methods or DISCRETE_METHODS]
    rows: Rows = []
    for fold_unit, assignment in frame_folds.items():
        if len(nonempty_folds := np.unique(assignment[speech.vowel_offsets]).tolist()) < 2:
            raise LexdiarError(f"the corpus has too few vowels for folds by {fold_unit}")
        for fold in nonempty_folds[:runs]:
            for method, size in configurations:
                rows += study.compute_cached(
                    partial(evaluate_method, fold_unit, fold, method, size),
                    layer=layer,
                    folds=fold_unit,
                    fold=fold,
                    method=method,
                    size=size,
                )
    return pd.DataFrame(rows)


def _predict_majority_tones(targets: Indices, train_mask: Mask) -> Indices:
    """Return each test vowel's true phone, and that phone's most frequent tone in training."""
    phones, tones = targets
    # Unlike `contingency_matrix`, this keeps a row for a phone that is absent from training.
    counts = confusion_matrix(
        phones[train_mask], tones[train_mask], labels=np.arange(targets.max() + 1)
    )
    return np.array([phones, counts.argmax(1)[phones]])[:, ~train_mask]


def _score_predictions(
    targets: Indices,
    predictions: Indices,
    phone_names: list[str],
    utterance_indices: Indices,
    seed: int,
) -> Rows:
    """`targets` and `predictions` have shape (2, vowel_count): phones, then tones."""
    (phones, tones), uniform = targets, np.ones(targets.shape[1])
    subsets = [
        ("phone", "all", 0, uniform),
        ("tone", "all", 1, uniform),
        ("tone", "balanced", 1, compute_balanced_weights(phones, tones)),
        *(
            ("tone", phone_names[phone], 1, uniform * (phones == phone))
            for phone in np.unique(phones)
        ),
    ]
    return [
        {"target": target, "within": within}
        | bootstrap_f1(
            targets[row, mask], predictions[row, mask], weights[mask], utterance_indices[mask], seed
        )
        for target, within, row, weights in subsets
        if (mask := weights > 0).any()
    ]
