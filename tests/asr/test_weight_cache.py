import os
from dataclasses import replace

import pytest
import torch
from huggingface_hub import constants

from lexdiar.asr.backend import choose_backend
from lexdiar.asr.encoder import Encoder
from tests.asr.markers import requires_int8

pytestmark = requires_int8


@pytest.fixture
def encode(checkpoint, lines, tmp_path, monkeypatch):
    """Return the first block's hidden states, and whether the checkpoint was read."""
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path / "assets"))
    (path := tmp_path / "weights").write_bytes(b"first")

    def run():
        names = []
        source = replace(
            checkpoint, path=path, read=lambda name: names.append(name) or checkpoint.read(name)
        )
        encoder = Encoder(source, choose_backend("cpu"))
        return encoder.compute_hidden_states(lines[0], [1])[1], bool(names)

    return run


def test_cached_weights_give_the_same_result_without_the_checkpoint(encode):
    (expected, was_read), (actual, is_read_again) = encode(), encode()
    assert (was_read, is_read_again) == (True, False)
    assert torch.equal(actual, expected)


def test_replaced_checkpoint_is_read_again_into_the_same_file(encode, tmp_path):
    encode()
    (tmp_path / "weights").write_bytes(b"second")
    assert [encode()[1], encode()[1]] == [True, False]
    assert len(list(tmp_path.rglob("*.pt"))) == 1


@pytest.mark.parametrize("size", [0, 10, 1_000_000])
def test_truncated_cache_is_rebuilt(encode, tmp_path, size):
    expected, _ = encode()
    os.truncate(next(tmp_path.rglob("*.pt")), size)
    assert torch.equal(encode()[0], expected)
    assert not encode()[1]


def test_cache_with_changed_bytes_is_rebuilt(encode, tmp_path):
    expected, _ = encode()
    with next(tmp_path.rglob("*.pt")).open("r+b") as file:
        file.seek(1_000_000)
        file.write(b"\x7f" * 1000)
    assert torch.equal(encode()[0], expected)


def test_unwritable_cache_only_costs_time(encode, tmp_path):
    (tmp_path / "assets").touch()
    assert [encode()[1], encode()[1]] == [True, True]
