"""The classifier's two optimizers, in NumPy: importing scikit-learn takes longer than training."""

from functools import cache

import numpy as np

from lexdiar.transcript import Indices, Matrix

SVM_TOLERANCE = 1e-3  # on the largest violation of optimality, as in LIBSVM
MIN_CURVATURE = 1e-12  # stands in for 0 between two identical examples
MAX_SVM_STEPS_PER_EXAMPLE = 100  # about 1 is typical
NEWTON_TOLERANCE = 1e-7  # on the largest component of a step
MAX_NEWTON_STEPS = 100


def solve_svm(kernel: Matrix, rows: Indices, signed_costs: Matrix) -> tuple[Matrix, float]:
    """Return the dual coefficient of each of `rows` of `kernel`, and the bias.

    `signed_costs` is each example's C, negated for the negative class. This is sequential minimal
    optimization with second-order pair selection (Fan, Chen and Lin, 2005).
    """
    lower, upper = signed_costs.clip(max=0), signed_costs.clip(min=0)
    coefficients, gradients = np.zeros(len(rows)), np.sign(signed_costs)
    # Added to `gradients`, these exclude the coefficients that cannot rise, or cannot fall.
    rise_masks, fall_masks = np.where(upper > 0, 0, -np.inf), np.where(lower < 0, 0, np.inf)
    diagonal = kernel[rows, rows]

    @cache
    def get_row(index: int) -> Matrix:
        return np.asarray(kernel[rows[index]].take(rows))

    @cache
    def get_curvatures(index: int) -> Matrix:
        return np.asarray(
            np.maximum(diagonal[index] + diagonal - 2 * get_row(index), MIN_CURVATURE)
        )

    for _ in range(MAX_SVM_STEPS_PER_EXAMPLE * len(rows)):
        rising = int((candidates := gradients + rise_masks).argmax())
        gaps = candidates[rising] - (gradients + fall_masks)
        if gaps[gaps.argmax()] < SVM_TOLERANCE:
            break
        curvatures = get_curvatures(rising)
        falling = int((gaps * np.abs(gaps) / curvatures).argmax())
        max_rise, max_fall = (
            upper[rising] - coefficients[rising],
            coefficients[falling] - lower[falling],
        )
        step = min(gaps[falling] / curvatures[falling], max_rise, max_fall)
        coefficients[rising] += step
        coefficients[falling] -= step
        rise_masks[rising], fall_masks[rising] = -np.inf if step == max_rise else 0, 0
        rise_masks[falling], fall_masks[falling] = 0, np.inf if step == max_fall else 0
        gradients -= step * (get_row(rising) - get_row(falling))
    if (is_free := rise_masks == fall_masks).any():
        return coefficients, float(gradients[is_free].mean())
    return coefficients, float((gradients + rise_masks).max() + (gradients + fall_masks).min()) / 2


def solve_logistic_regression(
    signed_inputs: Matrix, weights: Matrix, prior: Matrix, lower: Matrix, upper: Matrix
) -> Matrix:
    """Minimize `weights @ log(1 + exp(-signed_inputs @ x)) + |x - prior|^2`, by projected Newton.

    A row of `signed_inputs` is negated for the negative class. `lower` and `upper` bound `x`.
    """

    def compute_loss(x: Matrix) -> float:
        return float(weights @ np.logaddexp(0, -signed_inputs @ x) + ((x - prior) ** 2).sum())

    x = prior
    for _ in range(MAX_NEWTON_STEPS):
        errors = np.exp(-np.logaddexp(0, signed_inputs @ x))
        gradient = 2 * (x - prior) - (weights * errors) @ signed_inputs
        hessian = (signed_inputs.T * weights * errors * (1 - errors)) @ signed_inputs
        hessian += 2 * np.eye(len(x))
        is_free = np.where(gradient > 0, x > lower, x < upper)
        step = np.zeros(len(x))
        step[is_free] = -np.linalg.solve(hessian[np.ix_(is_free, is_free)], gradient[is_free])
        while np.abs(step).max() >= NEWTON_TOLERANCE:
            if compute_loss(candidate := (x + step).clip(lower, upper)) < compute_loss(x):
                break
            step /= 2
        else:
            break
        x = candidate
    return x
