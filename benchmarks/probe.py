"""Word probe accuracy and time: against scikit-learn's LogisticRegression, and on dev-clean."""

import resource
import sys
import time
from pathlib import Path

import click
import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score

from lexdiar.research import DEFAULT_CACHE_DIRECTORY, PAPER_LAYER
from lexdiar.research.probes import EPOCHS, fit_probe, whiten_features
from lexdiar.research.study import Study
from lexdiar.research.words.units import build_frame_labels


def benchmark_probe(study: Study, include_sklearn: bool) -> None:
    """Fit and score one of five folds by frame."""
    frame_labels, features = build_frame_labels(study), study.frames.read_layer(PAPER_LAYER)
    labels, test_mask = frame_labels.codes["word"], study.assign_folds("frame") == 0
    train_rows = np.flatnonzero(~test_mask)
    test_rows = np.flatnonzero(test_mask & frame_labels.is_speech)
    click.echo(f"{len(labels):,} frames of {len(np.unique(labels)):,} words")
    if include_sklearn:
        start = time.perf_counter()
        accuracy = (
            LogisticRegression()
            .fit(features[train_rows], labels[train_rows])
            .score(features[test_rows], labels[test_rows])
        )
        click.echo(f"  scikit-learn: {accuracy:.1%} in {time.perf_counter() - start:.1f} s")
    start, load_features = time.perf_counter(), whiten_features(features).__getitem__
    whitening_seconds = time.perf_counter() - start
    for epochs in (EPOCHS, 4 * EPOCHS) if include_sklearn else (EPOCHS,):
        start = time.perf_counter()
        probe = fit_probe(load_features, train_rows, labels, epochs=epochs)
        accuracy = accuracy_score(labels[test_rows], probe.predict(load_features, test_rows))
        seconds = whitening_seconds + time.perf_counter() - start
        click.echo(f"  lexdiar, {epochs} epochs: {accuracy:.1%} in {seconds:.1f} s")
    max_rss = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    gigabytes = max_rss / (1e9 if sys.platform == "darwin" else 1e9 / 1024)
    click.echo(f"  Peak RSS: {gigabytes:.1f} GB")


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.argument("alignments", type=click.Path(exists=True, path_type=Path))
@click.option("--cache", default=DEFAULT_CACHE_DIRECTORY, show_default=True)
def main(data: Path, alignments: Path, cache: str) -> None:
    corpus = data / "librispeech" / "dev-clean"
    benchmark_probe(
        Study(corpus, "facebook/wav2vec2-base-960h", alignments, 10, cache=cache),
        include_sklearn=True,
    )
    benchmark_probe(Study(corpus, "small.en", alignments, cache=cache), include_sklearn=False)


if __name__ == "__main__":
    main()
