from pathlib import Path

import numpy as np

from lexdiar.research.study import Study
from lexdiar.research.tiers import write_textgrid
from tests.research.alignments import TIERS


def test_frames_are_cached_and_reextracted_if_corrupt(textgrid_path, monkeypatch):
    write_textgrid(textgrid_path, TIERS, 1.0)
    expected = Study("corpus", "tiny.en").frames.read_layer(2)
    [path] = Path().rglob("*.npz")
    path.write_bytes(b"")
    assert np.array_equal(Study("corpus", "tiny.en").frames.read_layer(2), expected)
    monkeypatch.setattr("lexdiar.research.frames.extract_frames", None)
    assert np.array_equal(Study("corpus", "tiny.en").frames.read_layer(2), expected)
