"""Removal of the part of the features that a code, such as word identity, predicts linearly."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse
from sklearn.base import BaseEstimator, TransformerMixin

# (rows, width) features, with a class index for each row or a sparse (rows, codes) design matrix
FeaturesAndCodes = tuple[NDArray[Any], Any]


class Residualizer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Ridge regression from the codes to the features. `transform` returns the residuals.

    With class indices, `alpha` can be a sequence; `fit` selects the value with the lowest
    leave-one-out error. There is no intercept, so the features should be centred.
    """

    def __init__(self, alpha: float | Sequence[float] = 1.0) -> None:
        self.alpha = alpha

    def fit(
        self, coded: FeaturesAndCodes, y: object = None, where: NDArray[np.bool_] | None = None
    ) -> Self:
        """`where` is a mask that selects the training rows without copying them."""
        features, codes = coded
        alphas: list[float] = np.atleast_1d(self.alpha).tolist()
        row_weights = (
            np.ones(len(features), features.dtype)
            if where is None
            else where.astype(features.dtype)
        )
        if codes.ndim == 2:
            [self.alpha_] = alphas
            masked = sparse.csr_array(codes.T * 1.0).multiply(row_weights)
            gram = sparse.csr_array(masked @ codes).toarray() + self.alpha_ * np.eye(codes.shape[1])
            self.effects_ = linalg.solve(gram, masked @ features, assume_a="pos")
            return self
        # With one-hot codes, ridge gives shrunken class means. The last row is for unseen classes.
        membership = sparse.csr_array(
            (row_weights, (codes, np.arange(len(codes)))), (codes.max() + 2, len(codes))
        )
        membership.eliminate_zeros()
        sums, counts = membership @ features, membership.sum(1)
        squared_sums = np.einsum("ij,ij->i", sums, sums)
        sums_of_squares = membership @ np.einsum("ij,ij->i", features, features)
        self.alpha_ = min(
            alphas,
            key=lambda alpha: _compute_leave_one_out_error(
                counts, squared_sums, sums_of_squares, alpha
            ),
        )
        self.effects_ = sums / (counts + self.alpha_)[:, None]
        return self

    def transform(self, coded: FeaturesAndCodes) -> NDArray[Any]:
        features, codes = coded
        if codes.ndim == 2:
            return np.asarray(features - codes @ self.effects_)
        return np.asarray(features - self.effects_.take(codes, 0, mode="clip"))


def _compute_leave_one_out_error(
    counts: Any, squared_sums: Any, sums_of_squares: Any, alpha: float
) -> float:
    """Each array has one value per class. Classes with fewer than two rows are excluded."""
    included, denominators = counts > 1, counts.astype(float) + alpha
    errors = denominators**2 * sums_of_squares + (counts - 2 * denominators) * squared_sums
    return float((errors[included] / (denominators[included] - 1) ** 2).sum())
