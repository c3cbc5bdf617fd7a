"""Deterministic training of the speaker classifier."""

from itertools import product

import numpy as np
from numpy.typing import NDArray

from lexdiar.identification.classifier import (
    STD_FEATURE_WEIGHT,
    Classifier,
    compute_inputs,
)
from lexdiar.identification.examples import Examples
from lexdiar.identification.sampling import TrainingSample
from lexdiar.identification.solvers import solve_logistic_regression, solve_svm
from lexdiar.transcript import Floats, Mask, Matrix

CALIBRATION_SPEAKER_COUNT = 6
# The weights in settling.py and naming.py were tuned with these values.
SVM_C = 2.0
PRIOR_SLOPE, PRIOR_INTERCEPT = 3.0, 0.0  # of Platt scaling, from SVM margins to logits
SLOPE_BOUNDS, INTERCEPT_BOUNDS = (0.5, 10.0), (-5.0, 5.0)


def train_classifier(sample: TrainingSample) -> Classifier:
    examples, weights = sample.examples, sample.weights
    speakers = np.unique(examples.speakers[~examples.negative_labels])
    feature_mean, feature_scale = _fit_feature_scaling(examples)
    inputs = np.hstack(compute_inputs(examples, feature_mean, feature_scale))
    kernel = (inputs @ inputs.T).astype(float)
    class_masks = _make_class_masks(examples, speakers)
    dual_coefficients = np.zeros((len(inputs), len(speakers)), np.float32)
    biases = np.zeros(len(speakers))
    for index, masks in enumerate(class_masks):
        dual_coefficients[:, index], biases[index] = _fit_svm(kernel, weights, *masks)
    slope, intercept = _fit_platt_scaling(examples, kernel, weights, class_masks)
    return Classifier(
        speakers,
        feature_mean,
        feature_scale,
        weights=np.float32(slope) * (inputs.T @ dual_coefficients),
        biases=(slope * biases + intercept).astype(np.float32),
    )


def _fit_feature_scaling(examples: Examples) -> tuple[Floats, Floats]:
    """Return the `mean` and `scale` for `compute_inputs`."""
    features = examples.features.astype(np.float32)
    mean, std = features.mean(0), features.std(0)
    scale = np.repeat([1, STD_FEATURE_WEIGHT], len(mean) // 2) / (std + 0.1 * std.mean() + 1e-6)
    return mean, scale.astype(np.float32)


def _make_class_masks(examples: Examples, speakers: NDArray[np.str_]) -> list[tuple[Mask, Mask]]:
    """Return each speaker's (positive, negative) examples. For Anna, "not Tom" is in neither."""
    return [
        (is_speaker & ~examples.negative_labels, is_speaker == examples.negative_labels)
        for is_speaker in (examples.speakers == name for name in speakers)
    ]


def _fit_svm(
    kernel: Matrix, weights: Matrix, positive: Mask, negative: Mask
) -> tuple[Floats, float]:
    """Return a dual coefficient for each row of `kernel`, and the bias."""
    dual_coefficients = np.zeros(len(kernel), np.float32)
    if not positive.any() or not negative.any():
        return dual_coefficients, 0.0
    # Hard negative mining: only the negatives nearest to the positives can affect the margin.
    ranking = np.argsort(-np.where(negative, kernel[positive].mean(0), -np.inf), kind="stable")
    negative_count = min(negative.sum(), max(300, 4 * positive.sum()))
    rows = np.concatenate([np.flatnonzero(positive), ranking[:negative_count]])
    positive_weight = np.sqrt(weights[negative].sum() / weights[positive].sum())
    signed_costs = SVM_C * np.where(positive, positive_weight, -1) * weights
    dual_coefficients[rows], bias = solve_svm(kernel, rows, signed_costs[rows])
    return dual_coefficients, bias


def _fit_platt_scaling(
    examples: Examples, kernel: Matrix, weights: Matrix, class_masks: list[tuple[Mask, Mask]]
) -> tuple[float, float]:
    """Fit one (slope, intercept) for all speakers, on the margins of held-out episodes.

    An L2 penalty keeps them near the prior when there are few labels.
    """
    folds = np.unique(examples.episodes, return_inverse=True)[1] % 2
    margin_parts, target_parts, weight_parts = [np.zeros(0)], [np.zeros(0)], [np.zeros(0)]
    largest = sorted(class_masks, key=lambda masks: -masks[0].sum())[:CALIBRATION_SPEAKER_COUNT]
    for positive, negative in largest:
        for test in (folds == 0, folds == 1):
            train = ~test
            if not all((a & b).any() for a, b in product((positive, negative), (train, test))):
                continue
            dual_coefficients, bias = _fit_svm(kernel, weights, positive & train, negative & train)
            margins = kernel @ dual_coefficients + bias
            class_weight = min(weights[positive & test].sum(), weights[negative & test].sum())
            for rows, target in ((positive & test, 1), (negative & test, -1)):
                margin_parts.append(margins[rows])
                target_parts.append(np.full(rows.sum(), target))
                weight_parts.append(weights[rows] * class_weight / weights[rows].sum())
    margins, targets, loss_weights = map(np.concatenate, (margin_parts, target_parts, weight_parts))
    slope, intercept = solve_logistic_regression(
        np.column_stack([targets * margins, targets]),
        loss_weights,
        np.array([PRIOR_SLOPE, PRIOR_INTERCEPT]),
        *np.array([SLOPE_BOUNDS, INTERCEPT_BOUNDS]).T,
    )
    return float(slope), float(intercept)
