"""Baseline classifiers for comparison. Each classifies an example without its context."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from lexdiar.identification.examples import Examples
from lexdiar.transcript import Indices, Vectors
from lexdiar.voice.residualizer import Residualizer

PAPER_SVM_C = 0.7

FeatureExtractor = Callable[[Indices], NDArray[Any]]  # maps example rows to a feature matrix


def fit_standardizer(features: Vectors, train_rows: Indices) -> FeatureExtractor:
    scaler = StandardScaler().fit(features[train_rows].astype(np.float32))
    return lambda rows: scaler.transform(features[rows].astype(np.float32))


def fit_text_features(texts: Sequence[str], train_rows: Indices) -> FeatureExtractor:
    vectorizer = TfidfVectorizer(token_pattern=r"\w+|[?!]")
    vectorizer.fit([*(texts[row] for row in train_rows), "?"])  # "?" avoids an empty vocabulary
    return lambda rows: vectorizer.transform([texts[row] for row in rows])


def fit_residual_features(
    features: Vectors, texts: Sequence[str], train_rows: Indices
) -> FeatureExtractor:
    extract_audio = fit_standardizer(features, train_rows)
    extract_text = fit_text_features(texts, train_rows)
    residualizer = Residualizer().fit((extract_audio(train_rows), extract_text(train_rows)))
    return lambda rows: residualizer.transform((extract_audio(rows), extract_text(rows)))


def fit_svms(
    examples: Examples,
    extract_features: FeatureExtractor,
    train_rows: Indices,
    host: str,
    c: float = PAPER_SVM_C,
) -> Callable[[Indices], list[str]]:
    """Fit the paper's host-vs-rest SVM, then a multiclass SVM over the other speakers."""
    is_positive, names_host = ~examples.negative_labels, examples.speakers == host
    host_rows = train_rows[(is_positive | names_host)[train_rows]]
    predict_host = _fit_svm(extract_features, host_rows, (is_positive & names_host)[host_rows], c)
    guest_rows = train_rows[(is_positive & ~names_host)[train_rows]]
    predict_guest = _fit_svm(extract_features, guest_rows, examples.speakers[guest_rows], c)
    return lambda rows: [
        host if is_host else guest
        for is_host, guest in zip(predict_host(rows), predict_guest(rows), strict=True)
    ]


def _fit_svm(
    extract_features: FeatureExtractor, train_rows: Indices, targets: NDArray[Any], c: float
) -> Callable[[Indices], list[Any]]:
    if len(classes := np.unique(targets).tolist()) < 2:
        return lambda rows: (classes or [""]) * len(rows)
    svm = SVC(C=c, kernel="rbf").fit(extract_features(train_rows), targets)
    return lambda rows: svm.predict(extract_features(rows)).tolist()
