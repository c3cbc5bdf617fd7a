import torch

from lexdiar.asr.backend import Backend
from lexdiar.asr.encoder import Encoder


def test_output_and_hidden_states_match_reference(
    checkpoint, reference_model, windows, mels, backend
):
    block_outputs = []
    block = reference_model.encoder.blocks[1]
    with block.register_forward_hook(lambda _module, _input, output: block_outputs.append(output)):
        expected = reference_model.encoder(mels[1][None])[0]
    encoder = Encoder(checkpoint, backend)
    hidden_states = encoder.compute_hidden_states(windows[1].samples, [2])
    _, encoded = encoder.encode_windows(windows[:2])
    features = encoded.audio_features.expand().float().cpu()
    min_similarity = 0.99999 if backend == Backend(torch.device("cpu")) else 0.995
    assert (
        torch.cosine_similarity(features, expected)[: encoded.frame_count].mean() > min_similarity
    )
    similarities = torch.cosine_similarity(hidden_states[2].float().cpu(), block_outputs[0][0])
    assert similarities.mean() > min_similarity
