"""Phoneme, word and speaker probes, on frames with a unit residualized out."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass
from functools import lru_cache, partial

import numpy as np
import pandas as pd
from sklearn.metrics import accuracy_score

from lexdiar.errors import LexdiarError
from lexdiar.research.probes import FeatureLoader, fit_probe, whiten_features
from lexdiar.research.study import Rows, Study
from lexdiar.research.words.units import CONTEXTS, RAW, FrameLabels, build_frame_labels
from lexdiar.transcript import Floats, Indices, Mask

MAX_WORD_PHONES = 7  # Longer words are reported in the same group.


@dataclass(frozen=True, slots=True)
class Condition:
    """The field names are table columns and cache keys."""

    target: str
    removed: str = RAW
    standardised: bool = True
    rule: bool = True  # The residualizer's `exclude_whole_words`.


WORD_CONDITIONS = [
    *(Condition("word", removed) for removed in (RAW, *CONTEXTS)),
    *(Condition("phoneme", removed) for removed in (RAW, "phoneme")),
]
ABLATION_CONDITIONS = [
    Condition("phoneme", "phoneme", rule=False),
    Condition("phoneme", "phoneme", standardised=False),
]
SPEAKER_CONDITIONS = [
    Condition("speaker", removed, rule=False) for removed in (RAW, "triphone", "word")
]
# Each is (target, predictor). The predictor "modal" is constant.
WORD_BASELINES = [("phoneme", "modal"), ("word", "modal"), ("word", "length"), ("word", "triphone")]
SPEAKER_BASELINES = [("speaker", "modal"), ("speaker", "word")]


def probe_words(
    study: Study,
    layers: str | Collection[int] = "all",
    folds: Sequence[str] = ("frame",),
    ablations: bool = False,
) -> pd.DataFrame:
    """Return a row for each layer, condition, fold and word length. Baselines have no layer."""
    conditions = WORD_CONDITIONS + (ABLATION_CONDITIONS if ablations else [])
    return _run_probes(study, layers, folds, conditions, WORD_BASELINES)


def probe_speakers(study: Study, layers: str | Collection[int] = "all") -> pd.DataFrame:
    """Return speaker accuracy for each layer, residual and fold. Folds are by utterance."""
    if len({utterance.speaker for utterance in study.utterances}) < 2:
        raise LexdiarError(
            "the corpus has one speaker; give each speaker a directory, or list them in text.tsv"
        )
    return _run_probes(study, layers, ["utterance"], SPEAKER_CONDITIONS, SPEAKER_BASELINES)


def _run_probes(
    study: Study,
    requested_layers: str | Collection[int],
    fold_units: Sequence[str],
    conditions: Sequence[Condition],
    baselines: Sequence[tuple[str, str]],
) -> pd.DataFrame:
    labels, layers = build_frame_labels(study), study.frames.resolve_layers(requested_layers)
    folds = {unit: study.assign_folds(unit) for unit in fold_units}
    if any(len(np.unique(assignment[labels.is_speech])) < 2 for assignment in folds.values()):
        raise LexdiarError("the corpus has too little aligned speech to split into folds")

    @lru_cache(1)
    def read_features(layer: int, standardised: bool) -> Floats:
        read_features.cache_clear()  # Two layers of a large corpus do not fit in memory.
        study.frames.populate_cache(layers)
        features = study.frames.read_layer(layer, standardised)
        return whiten_features(features) if standardised else features

    def evaluate_condition(layer: int, fold_unit: str, condition: Condition) -> Rows:
        features = read_features(layer, condition.standardised)
        return cross_validate(features, labels, folds[fold_unit], condition, study.seed)

    rows: Rows = []
    for layer in layers:
        for condition in conditions:
            for fold_unit in fold_units:
                rows += study.compute_cached(
                    partial(evaluate_condition, layer, fold_unit, condition),
                    layer=layer,
                    folds=fold_unit,
                    **asdict(condition),
                )
    for fold_unit in fold_units:
        for target, predictor in baselines:
            rows += study.compute_cached(
                partial(_evaluate_baseline, labels, folds[fold_unit], target, predictor),
                folds=fold_unit,
                target=target,
                baseline=predictor,
            )
    return pd.DataFrame(rows).astype({"layer": "Int64"})


def cross_validate(
    features: Floats, labels: FrameLabels, folds: Indices, condition: Condition, seed: int = 0
) -> Rows:
    """Score each fold, with the residualizer and the probe both fitted on the other folds."""
    rows: Rows = []
    targets = labels.codes[condition.target]
    for fold in np.unique(folds[labels.is_speech]).tolist():
        load_features, alpha = _create_feature_loader(features, labels, condition, folds != fold)
        # Background noise in a pause can identify a speaker, so that probe trains on speech only.
        train_mask = (folds != fold) & (labels.is_speech | (condition.target != "speaker"))
        probe = fit_probe(load_features, np.flatnonzero(train_mask), targets, seed)
        test_rows = np.flatnonzero((folds == fold) & labels.is_speech)
        predictions = probe.predict(load_features, test_rows)
        scores = _score_predictions(
            targets[test_rows], predictions, labels.word_lengths[test_rows], fold, condition.target
        )
        rows += [{"alpha": alpha, **row} for row in scores]
    return rows


def _create_feature_loader(
    features: Floats, labels: FrameLabels, condition: Condition, train_mask: Mask
) -> tuple[FeatureLoader, float | None]:
    """Return a loader that residualizes each batch, and the ridge alpha (None for RAW)."""
    if condition.removed == RAW:
        return features.__getitem__, None
    residualizer = labels.fit_residualizer(features, condition.removed, train_mask, condition.rule)
    codes = labels.codes[condition.removed]
    return lambda rows: residualizer.transform((features[rows], codes[rows])), residualizer.alpha_


def _evaluate_baseline(labels: FrameLabels, folds: Indices, target: str, predictor: str) -> Rows:
    """Predict the most frequent `target` among training frames with the same `predictor` value."""
    groups = {"modal": 0 * folds, "length": labels.word_lengths, **labels.codes}[predictor]
    table = pd.DataFrame({"group": groups, "label": labels.codes[target]})
    rows: Rows = []
    for fold in np.unique(folds[labels.is_speech]).tolist():
        train = table[labels.is_speech & (folds != fold)]
        test_mask = labels.is_speech & (folds == fold)
        modes = train.value_counts().reset_index().drop_duplicates("group").set_index("group")
        predictions = table.group[test_mask].map(modes.label).fillna(train.label.mode()[0])
        rows += _score_predictions(
            labels.codes[target][test_mask],
            predictions.to_numpy(np.intp),
            labels.word_lengths[test_mask],
            fold,
            target,
        )
    return rows


def _score_predictions(
    y_true: Indices, y_pred: Indices, word_lengths: Indices, fold: int, target: str
) -> Rows:
    """Return the overall accuracy and, if `target` is "word", the accuracy by word length."""
    masks = {"all": np.ones(len(y_true), bool)}
    for length in range(1, MAX_WORD_PHONES + 1) if target == "word" else ():
        name = f"{length}+" if length == MAX_WORD_PHONES else str(length)
        masks[name] = np.minimum(word_lengths, MAX_WORD_PHONES) == length
    return [
        {
            "fold": fold,
            "length": name,
            "frames": int(mask.sum()),
            "accuracy": round(float(accuracy_score(y_true[mask], y_pred[mask])), 5),
        }
        for name, mask in masks.items()
        if mask.any()
    ]
