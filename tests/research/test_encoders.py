from pathlib import Path

import numpy as np
import pytest
import torch
import transformers

from lexdiar import LexdiarError
from lexdiar.research.encoders import create_extractor, extract_frames


@pytest.mark.parametrize("architecture", ["Hubert", "Wav2Vec2", "WavLM"])
def test_frames_match_transformers_hidden_states(architecture, lines):
    config = getattr(transformers, f"{architecture}Config")(
        hidden_size=32,
        num_hidden_layers=3,
        num_attention_heads=2,
        intermediate_size=32,
        conv_dim=[16] * 7,
    )
    model = getattr(transformers, f"{architecture}Model")(config).eval()
    model.save_pretrained("m")
    transformers.Wav2Vec2FeatureExtractor(do_normalize=False).save_pretrained("m")
    samples = lines[0][:32000]
    expected = model(torch.from_numpy(np.pad(samples, (0, 80)))[None], output_hidden_states=True)
    extractor = create_extractor("m", "cpu")
    frames = extract_frames(extractor, [samples], [0, 2])
    assert frames[0][0].shape == (100, 16)
    assert torch.allclose(frames[2][0].float(), expected.hidden_states[2][0], atol=0.01)
    assert len(extract_frames(extractor, [np.tile(samples, 20)], [3])[3][0]) == 2000


def test_load_error_names_model():
    Path("m").mkdir()
    with pytest.raises(LexdiarError, match="could not load m"):
        create_extractor("m")
