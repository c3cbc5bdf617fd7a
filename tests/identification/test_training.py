from dataclasses import replace

import numpy as np

from lexdiar.identification.examples import Examples
from lexdiar.identification.sampling import MAX_EXAMPLES, draw_sample
from lexdiar.identification.training import train_classifier
from lexdiar.labels.records import LabelSource
from lexdiar.transcript import normalize_rows


def make_examples(voice_indices, names, sources, noise_scales):
    rng = np.random.default_rng(0)
    embeddings = normalize_rows(
        np.eye(192)[voice_indices]
        + np.array(noise_scales)[:, None] * rng.normal(size=(len(voice_indices), 192))
    )
    example_count = len(voice_indices)
    return Examples(
        np.arange(example_count)[:, None] + [0, 1],
        np.full(example_count, 3.0),
        embeddings.astype("f4"),
        embeddings.astype("f2"),
        np.ones(example_count, bool),
        np.zeros((example_count, 0), "f2"),
        np.array(names),
        np.zeros(example_count, bool),
        np.array(sources),
        (np.arange(example_count) % 7).astype(str),
    )


def test_new_example_displaces_at_most_one_from_the_sample():
    voice_indices = np.arange(2400) % 3
    examples = make_examples(
        voice_indices, voice_indices.astype(str), [LabelSource.MANUAL] * 2400, [0.1] * 2400
    )
    before, after = (
        set(draw_sample(examples.take(np.arange(first, 2400))).examples.word_ranges[:, 0])
        for first in (1, 0)
    )
    assert len(before) == len(after) == MAX_EXAMPLES
    assert len(before - after) <= 1


def test_training_is_deterministic():
    voice_indices = np.arange(2400) % 3
    examples = make_examples(
        voice_indices, voice_indices.astype(str), [LabelSource.MANUAL] * 2400, [0.1] * 2400
    )
    first, second = (train_classifier(draw_sample(replace(examples))) for _ in range(2))
    assert np.array_equal(first.weights, second.weights)
    assert (first.predict_logits(examples).argmax(1) == voice_indices).mean() > 0.99
