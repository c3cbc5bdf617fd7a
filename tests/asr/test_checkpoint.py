from dataclasses import asdict, replace

import torch

from lexdiar.asr.hub import download_model


def test_local_weights_give_identical_captions(
    checkpoint, reference_model, lexdiar, clip, tmp_path
):
    weights = reference_model.state_dict()
    torch.save({"dims": asdict(checkpoint.dimensions), "model_state_dict": weights}, "tiny.pt")
    sources = ["tiny.en", "tiny.pt", download_model("openai/whisper-tiny.en", print)]
    for index, source in enumerate(sources):
        assert "Running" in lexdiar("caption", clip, "--model", source, "-o", f"{index}.vtt").stderr
    assert len({(tmp_path / f"{index}.vtt").read_text() for index in range(3)}) == 1


def test_model_without_embedding_head_is_rejected(checkpoint, lexdiar, clip):
    dimensions = replace(checkpoint.dimensions, n_audio_state=512, n_audio_layer=6)
    torch.save({"dims": asdict(dimensions), "model_state_dict": {}}, "base.pt")
    assert "no voice head" in lexdiar("caption", clip, "--model", "base.pt").stderr
