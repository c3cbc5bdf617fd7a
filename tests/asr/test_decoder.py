import torch
from torch.fx.experimental.proxy_tensor import make_fx

from lexdiar.asr import graphs
from lexdiar.asr.backend import Backend
from lexdiar.asr.decoder import Decoder
from lexdiar.asr.kernels.causal_attention import PAGE_TOKENS
from lexdiar.asr.merging import Frames


def test_float16_token_probabilities_match_reference(checkpoint, reference_model, mels):
    """Runs the GPU code path on the CPU, for machines without a GPU."""
    decoder = Decoder(checkpoint, Backend(torch.device("cpu"), torch.float16))
    tokens = torch.tensor([[50257, 50362, 1374]])
    audio_features = reference_model.encoder(mels[0][None])
    state = decoder.start_batch([Frames(audio_features[0].half(), torch.ones(1500, dtype=int))])
    hidden_states, _ = decoder.run_step(state, tokens)
    expected = reference_model.decoder(tokens, audio_features).softmax(-1)
    assert torch.allclose(decoder.compute_logits(hidden_states).softmax(-1), expected, atol=0.02)


def test_steps_with_fixed_shapes_match_eager_steps(checkpoint, monkeypatch):
    """An FX trace stands in for a CUDA graph: it too records kernels, and reruns no Python."""

    def run_steps():
        state, outputs = decoder.start_batch(frames), []
        decoder.run_step(state, tokens[:, : PAGE_TOKENS - 3])
        for column, row_count in enumerate([3, 3, 2, 2, 1, 1], PAGE_TOKENS - 3):
            outputs += decoder.run_step(state, tokens[:row_count, column, None])
            if column == PAGE_TOKENS - 2:
                state.copy_row(2, 0)
        return outputs, list(state.captured_steps)

    torch.manual_seed(0)
    decoder = Decoder(checkpoint, Backend(torch.device("cpu")))
    frames = [Frames(rows, torch.ones(1500, dtype=int)) for rows in torch.randn(3, 1500, 384)]
    tokens = torch.randint(5000, (3, 2 * PAGE_TOKENS))
    expected, _ = run_steps()
    monkeypatch.setattr(Backend, "has_graphs", True)
    monkeypatch.setattr(graphs, "capture_graph", lambda run, _: make_fx(lambda: run())())
    actual, keys = run_steps()
    assert keys == [(3, 1), (3, 2)]
    torch.testing.assert_close(actual, expected, atol=1e-3, rtol=1e-3)
