"""`lexdiar evaluate`: each recipe on the show's labelled lines, with the same folds."""

from collections import Counter
from collections.abc import Sequence
from functools import cache, cached_property

import numpy as np

from lexdiar.asr.models import MODELS, parse_layers
from lexdiar.errors import LexdiarError
from lexdiar.evaluation import RECIPES, recipes
from lexdiar.evaluation.cross_validation import (
    Evaluation,
    Predictor,
    Trainer,
    cross_validate,
    find_host,
    split_folds,
)
from lexdiar.identification.assignment import predict_speakers
from lexdiar.identification.sampling import draw_sample
from lexdiar.identification.training import train_classifier
from lexdiar.labels.episodes import Episode
from lexdiar.pipeline.health import ShowStatus
from lexdiar.pipeline.transcriber import Transcriber, make_model_request
from lexdiar.store.derived.attribution import SpeakerIdentifier
from lexdiar.store.derived.cache import CacheKind, make_key
from lexdiar.store.derived.voices import get_voices
from lexdiar.store.identities import open_episode_audio
from lexdiar.text.people import is_unnamed
from lexdiar.transcript import Indices, Span, Vectors

TEXT_SVM_C = 10  # at the paper's C, sparse word features give every line to the host


def evaluate_recipes(
    identifier: SpeakerIdentifier,
    transcriber: Transcriber,
    names: Sequence[str],
    layers: str | None,
) -> list[Evaluation]:
    names = [name.lower() for name in names] or ["features" if layers else "default"]
    if unknown := [name for name in names if name not in RECIPES]:
        raise LexdiarError(f"no recipe {unknown[0]!r}; the recipes are {', '.join(RECIPES)}")
    if layers and not {"baseline", "features", "residual"} & set(names):
        raise LexdiarError("--layers goes with the baseline, features or residual recipe")
    experiment = _Experiment(identifier)
    split_folds(experiment.examples)  # too few episodes are refused before any long work
    results = []
    for name in names:
        if name in ("default", "text"):
            results.append(experiment.evaluate_recipe(name))
            continue
        by_block = experiment.get_features(transcriber, name == "baseline", layers)
        for block, features in by_block.items():
            results.append(experiment.evaluate_recipe(name, features, block))
    return results


class _Experiment:
    def __init__(self, identifier: SpeakerIdentifier) -> None:
        if not (by_head := identifier.trainer.manifest.episodes_by_head):
            raise LexdiarError(
                "nobody is labelled yet; evaluating takes labels in 2 episodes or more"
            )
        self._identifier, self._snapshot = identifier, identifier.snapshot
        self.examples = identifier.trainer.get_examples(max(by_head, key=lambda h: len(by_head[h])))
        hashes = dict.fromkeys(self.examples.episodes.tolist())
        self._episodes = list(map(self._snapshot.catalog.get_episode, hashes))
        self._status = ShowStatus(self._snapshot)

    def evaluate_recipe(
        self, recipe: str, features: Vectors | None = None, block: int | None = None
    ) -> Evaluation:
        trainer, accuracy = self._make_trainer(recipe, features), self._status.accuracy
        return cross_validate(self.examples, trainer, self._host, accuracy, recipe, block)

    @cached_property
    def _host(self) -> str:
        return find_host(self.examples, self._status.talk)

    def _make_trainer(self, recipe: str, features: Vectors | None) -> Trainer:
        if recipe == "default":
            return self._train_default
        examples, texts = self.examples, [text for _, text in self._lines]
        word_counts, host = np.diff(examples.word_ranges)[:, 0].tolist(), self._host

        def train(rows: Indices) -> Predictor:
            if features is None:
                inputs = recipes.fit_text_features(texts, rows)
                predict = recipes.fit_svms(examples, inputs, rows, host, TEXT_SVM_C)
            elif recipe == "residual":
                inputs = recipes.fit_residual_features(features, texts, rows)
                predict = recipes.fit_svms(examples, inputs, rows, host)
            else:
                inputs = recipes.fit_standardizer(features, rows)
                predict = recipes.fit_svms(examples, inputs, rows, host)
            return lambda test_rows: [
                Counter({name: word_counts[row]})
                for row, name in zip(test_rows, predict(test_rows), strict=True)
            ]

        return train

    def get_features(
        self, transcriber: Transcriber, is_padded: bool, layers: str | None
    ) -> dict[int, Vectors]:
        """Return each block's features, of shape (example_count, 2 * width)."""
        model = MODELS[self._snapshot.transcripts.load(self._episodes[0]).provenance.model]
        if not is_padded and not layers:
            return {model.voice_block: self.examples.features}
        blocks = parse_layers(layers, 1, model.encoder_blocks) if layers else [model.voice_block]
        parts = [self._pool_blocks(transcriber, each, blocks, is_padded) for each in self._episodes]
        return {block: np.concatenate([part[block] for part in parts]) for block in blocks}

    def _train_default(self, rows: Indices) -> Predictor:
        """Name the cast by the labels of these rows' episodes alone."""
        examples = self.examples.take(rows)
        get_classifier = cache(lambda _: train_classifier(draw_sample(examples)))
        results = self._identifier.cast.identify_speakers(
            set(examples.episodes.tolist()), get_classifier
        )

        def predict(test_rows: Indices) -> list[Counter[str]]:
            episode = self._snapshot.catalog.get_episode(self.examples.episodes[test_rows[0]])
            voices = get_voices(self._snapshot, episode)
            assignment = predict_speakers(voices, results[episode]()[0])
            names = np.array(["" if is_unnamed(name) else name for name in assignment.names])
            word_names, ranges = names[assignment.speakers], self.examples.word_ranges[test_rows]
            return [Counter(word_names[first:stop].tolist()) for first, stop in ranges]

        return predict

    @cached_property
    def _lines(self) -> list[tuple[Span, str]]:
        """The span and the text of each example."""
        lines = []
        for episode in self._episodes:
            transcript = self._snapshot.transcripts.load(episode).transcript
            for first, stop in self.examples.word_ranges[
                self.examples.episodes == episode.hash
            ].tolist():
                lines.append(
                    (transcript.get_span(first, stop), "".join(transcript.texts[first:stop]))
                )
        return lines

    def _pool_blocks(
        self, transcriber: Transcriber, episode: Episode, blocks: list[int], is_padded: bool
    ) -> dict[int, Vectors]:
        """Each block is cached by itself. If any is missing, one encoder pass gives them all."""
        snapshot, progress = self._snapshot, self._snapshot.directory.progress
        spans = [
            self._lines[row][0] for row in np.flatnonzero(self.examples.episodes == episode.hash)
        ]
        unique_spans = sorted(set(spans))

        @cache
        def run_encoder() -> Vectors:
            from lexdiar.evaluation.block_features import pool_in_context, pool_padded

            recording = open_episode_audio(snapshot.directory, snapshot.cache, episode)
            encoder = transcriber.engine.load_model(make_model_request(snapshot)).encoder
            progress.begin(episode.title)
            pool, rows = pool_padded if is_padded else pool_in_context, {}
            for span, row in zip(
                unique_spans, pool(encoder, recording, unique_spans, blocks), strict=True
            ):
                rows[span] = row
                progress.advance(len(rows), len(unique_spans))
            return np.array([rows[span] for span in spans])

        def get_block(block: int) -> Vectors:
            subject = f"{snapshot.transcripts.get_subject(episode)}/{block}/{is_padded}"
            key = make_key(CacheKind.BLOCK_FEATURES, subject, spans)
            return snapshot.cache.get_or_compute(key, lambda: run_encoder()[:, blocks.index(block)])

        return {block: get_block(block) for block in blocks}
