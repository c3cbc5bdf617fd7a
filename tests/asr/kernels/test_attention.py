import pytest
import torch

from lexdiar.asr import HEAD_DIM
from lexdiar.asr.kernels.attention import FloatKeyValueCache, Int8KeyValueCache
from lexdiar.asr.kernels.causal_attention import PAGE_TOKENS, FloatTokenCache, PagedTokenCache
from tests.asr.markers import requires_int8


@requires_int8
@pytest.mark.parametrize("query_scale", [0, 0.02, 0.3, 5])
@pytest.mark.parametrize("max_size", [1, 9])
@pytest.mark.parametrize(("token_count", "frame_count"), [(1, 1500), (7, 1500), (157, 150)])
def test_int8_attention_matches_float_on_repeated_frames(
    query_scale, max_size, token_count, frame_count
):
    torch.manual_seed(0)
    cache, references = Int8KeyValueCache(3, 16, frame_count), []
    for row, count in enumerate([frame_count, frame_count // 3]):
        keys_values = torch.randn(2, 16, count, HEAD_DIM) + 1
        sizes = torch.randint(1, max_size + 1, (count,))
        cache.store_row(row, keys_values, sizes)
        references.append(
            (FloatKeyValueCache(keys_values.repeat_interleave(sizes, 2)[None]), sizes)
        )
    queries = query_scale * torch.randn(2, 16, token_count, HEAD_DIM)
    output, [scores] = cache.compute_attention(queries, [1])
    for row, (reference, sizes) in enumerate(references):
        expected, [expected_scores] = reference.compute_attention(queries[row, None], [1])
        # A mean over heads, since one near tie between two sharp scores would dominate a norm.
        error_norms = (output[row] - expected[0]).view(-1, HEAD_DIM).norm(dim=1)
        assert error_norms.mean() < 0.08 * expected.reshape(-1, HEAD_DIM).norm(dim=1).mean()
        errors = scores[row, : len(sizes)].repeat_interleave(sizes) - expected_scores[0]
        assert (errors - errors.mean()).abs().max() <= query_scale + 1e-5


def test_token_caches_match_causal_attention_across_pages():
    torch.manual_seed(0)
    qkv = torch.randn(3, 3, 2, 2 * PAGE_TOKENS + 2, HEAD_DIM) / 2
    attention = torch.nn.functional.scaled_dot_product_attention(*qkv, is_causal=True, scale=1.0)
    expected = attention.transpose(1, 2).flatten(2)
    for cache in PagedTokenCache(3, 2), FloatTokenCache(torch.zeros(3, 2, 2, 448, HEAD_DIM)):
        for positions in torch.arange(qkv.shape[3]).split([PAGE_TOKENS, 1, PAGE_TOKENS - 1, 1, 1]):
            row_count = 3 if positions[0] <= PAGE_TOKENS else 2
            page_count = int(positions[-1]) // PAGE_TOKENS + 1
            output = cache.compute_attention(
                qkv[:, :row_count, :, positions], positions, page_count
            )
            assert torch.allclose(output, expected[:row_count, positions], atol=0.02)
