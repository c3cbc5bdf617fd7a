from pathlib import Path

import numpy as np

from examples.sound import write_audio
from lexdiar.research.alignment.yoruba import align_ctc
from lexdiar.research.tiers import read_textgrid
from tests.research.alignments import drop_silence


def test_ctc_aligns_letters_to_probability_peaks():
    log_probs = np.full((10, 3), -9.0)
    log_probs[[1, 2, 5, 6], [0, 0, 1, 2]] = 0
    assert align_ctc(log_probs, np.full(10, -2.0)).tolist() == [1, 5, 6]
    assert align_ctc(log_probs[:2], np.zeros(2)) is None


def test_diacritics_map_to_tones(lexdiar, lines):
    write_audio(Path("c/a.wav"), [lines[3]])
    Path("c/text.tsv").write_text("file\ttext\na.wav\tṢùgbọ́n ẹ\n", "utf-8")
    assert not lexdiar("research", "align", "c", "--language", "yoruba").exit_code
    phones = drop_silence(read_textgrid(Path("c/a.TextGrid")))["phones"]
    assert [phone.label + phone.tone for phone in phones] == ["ṣ", "u1", "gb", "ọ3", "n", "ẹ2"]
