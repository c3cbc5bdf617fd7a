import shutil
from pathlib import Path

from lexdiar.research.corpus import read_corpus, read_transcript


def test_librispeech_layout_provides_speaker_and_text(clip):
    Path("c/19/7").mkdir(parents=True)
    shutil.copy(clip, "c/19/7/19-7-0001.wav")
    Path("c/19/7/19-7.trans.txt").write_text("19-7-0001 GOOD DAY\n")
    [utterance] = read_corpus(Path("c"))
    assert (utterance.speaker, read_transcript(utterance)) == ("19", "GOOD DAY")
