import json
from pathlib import Path

from huggingface_hub import hf_hub_download

from lexdiar.asr.models import MODELS


def test_alignment_heads_match_generation_config():
    model = MODELS["tiny.en"]
    path = Path(hf_hub_download(model.repository, "generation_config.json"))
    expected = json.loads(path.read_bytes())["alignment_heads"]
    assert [list(pair) for pair in model.alignment_heads] == expected
