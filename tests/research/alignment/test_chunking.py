from pathlib import Path

import numpy as np

from examples.sound import write_audio
from examples.synthesise import SCRIPT
from lexdiar.audio import SAMPLE_RATE
from lexdiar.research.tiers import read_textgrid
from tests.research.alignments import drop_silence


def test_long_episode_is_aligned_to_its_script(lexdiar, lines):
    order = [*range(10), 3, 1, 4, 9, 2, 6]
    write_audio(Path("c/show.mp3"), [lines[index] for index in order])
    script = [f"{SCRIPT[index][0]}: {SCRIPT[index][1]}" for index in order]
    Path("c/show.txt").write_text("\n".join(script).replace("honey", "hunnee"))
    assert "Wrote 1 TextGrid" in lexdiar("research", "align", "c").stderr
    tiers = drop_silence(read_textgrid(Path("c/show.TextGrid")))
    starts = np.cumsum([0, *(len(lines[index]) for index in order)]) / SAMPLE_RATE
    assert starts[-1] > 60
    word_offsets = np.cumsum([0, *(len(SCRIPT[index][1].split()) for index in order)])
    assert len(tiers["words"]) == word_offsets[-1]
    assert (
        np.abs([tiers["words"][offset].start for offset in word_offsets[:-1]] - starts[:-1]).max()
        < 0.25
    )
    assert [phone.label for phone in tiers["phones"][:3]] == ["W", "EH", "L"]
    oov_word = next(word for word in tiers["words"] if word.label == "hunnee")
    assert oov_word._replace(label="SPN") in tiers["phones"]
    assert "Wrote 0 TextGrids" in lexdiar("research", "align", "c").stderr
