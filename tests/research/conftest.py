from pathlib import Path

import numpy as np
import pytest

from examples.sound import write_audio
from lexdiar.audio import SAMPLE_RATE


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def textgrid_path():
    """The path for the TextGrid of a new corpus, whose one utterance is 1 s of noise."""
    write_audio(Path("corpus/u.wav"), [np.random.default_rng(0).normal(0, 0.1, SAMPLE_RATE)])
    return Path("corpus/u.TextGrid")
