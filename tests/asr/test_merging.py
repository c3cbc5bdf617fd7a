from dataclasses import replace

import numpy as np
import pytest
import torch

from benchmarks.metrics import count_word_errors
from lexdiar.asr.backend import choose_backend
from lexdiar.asr.encoder import Encoder
from lexdiar.asr.merging import Frames, merge_padding, merge_similar
from lexdiar.asr.recognition import Recognizer
from lexdiar.transcript import join_words
from tests.asr.markers import requires_int8
from tests.asr.test_recognition import patch_search


@pytest.fixture(scope="module")
def encoder(checkpoint):
    model = replace(checkpoint.model, merge_schedule=((1, 0.66), (3, 0.5)))
    return Encoder(replace(checkpoint, model=model), choose_backend("cpu"))


@pytest.fixture(scope="module")
def recognizer(checkpoint):
    return Recognizer(checkpoint, choose_backend("cpu"))


@pytest.mark.parametrize("seed", range(5))
def test_repeated_frames_merge_back_in_two_stages(seed):
    torch.manual_seed(seed)
    original = Frames(torch.randn(40, 128), torch.randint(1, 6, (40,)))
    rows = original.expand()
    frames = Frames(rows + 0.01 * torch.randn_like(rows), torch.ones(len(rows), dtype=int))
    merged = merge_similar(merge_similar(frames, 60), 40)
    assert merged.sizes.tolist() == original.sizes.tolist()
    assert torch.allclose(merged.rows, original.rows, atol=0.05)
    assert torch.allclose(merged.expand().mean(0), frames.rows.mean(0), atol=1e-5)


@pytest.mark.parametrize("audio_frame_count", [0, 1, 700, 1484, 1499, 1500])
def test_padding_merges_and_audio_does_not(audio_frame_count):
    frames = Frames(torch.randn(1500, 64), torch.ones(1500, dtype=int))
    merged = merge_padding(frames, audio_frame_count)
    assert merged.sizes.sum() == 1500
    assert torch.equal(merged.rows[:audio_frame_count], frames.rows[:audio_frame_count])
    assert len(merged.rows) <= audio_frame_count + 17 + (1500 - audio_frame_count) / 16


@requires_int8
def test_merging_keeps_words_and_times(encoder, recognizer, windows):
    unmerged, merged = encoder.encode_windows(windows), encoder.encode_windows(windows, merges=True)
    assert len(merged[1].audio_features.rows) < 0.55 * len(unmerged[1].audio_features.rows)
    assert torch.equal(encoder.compute_voice_frames(windows[1]), merged[1].voice_frames.expand())
    expected, actual = (
        [word for words in recognizer.recognize(batch) for word in words]
        for batch in (unmerged, merged)
    )
    assert count_word_errors(join_words(expected), join_words(actual)).wrong <= 2
    ends = np.array([word.end for word in expected])
    assert np.quantile([np.abs(ends - word.end).min() for word in actual], 0.9) < 0.05


@requires_int8
def test_only_the_unsure_window_is_encoded_again(encoder, recognizer, windows):
    batch, encoded_again = encoder.encode_windows(windows[:2], merges=True), []
    expected = recognizer.recognize([*encoder.encode_windows(windows[:1]), batch[1]])
    batch[0] = replace(batch[0], audio_features=merge_similar(batch[0].audio_features, 25))

    def encode_unmerged(unsure):
        encoded_again.extend(window.name for window in unsure)
        return encoder.encode_windows(unsure)

    assert recognizer.recognize(batch, encode_unmerged=encode_unmerged) == expected
    assert encoded_again == [windows[0].name]


@requires_int8
@pytest.mark.parametrize(("unsure_count", "expected_count"), [(1, 0), (4, 1)])
def test_short_unsure_span_is_encoded_again(
    encoder, recognizer, windows, monkeypatch, unsure_count, expected_count
):
    def lower_logprobs(hypothesis, _):
        hypothesis.logprobs[:] = [-0.01] * len(hypothesis.logprobs)
        hypothesis.logprobs[20 : 20 + unsure_count] = [-2.0] * unsure_count

    def encode_unmerged(unsure):
        encoded_again.extend(unsure)
        return encoder.encode_windows(unsure)

    encoded_again = []
    patch_search(monkeypatch, lower_logprobs)
    recognizer.recognize(
        encoder.encode_windows(windows[1:2], True), encode_unmerged=encode_unmerged
    )
    assert len(encoded_again) == expected_count
