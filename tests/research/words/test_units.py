from lexdiar.research.study import Study
from lexdiar.research.tiers import write_textgrid
from lexdiar.research.words.units import build_frame_labels
from tests.research.alignments import TIERS


def test_units_that_cover_whole_word_are_flagged(textgrid_path):
    write_textgrid(textgrid_path, TIERS, 1.0)
    labels = build_frame_labels(Study("corpus", "tiny.en"))
    midpoints = [2, 10, 20, 30, 40, 48]  # The frames at SIL, AH, K, AE, T and SIL.
    assert labels.is_speech[midpoints].tolist() == [0, 1, 1, 1, 1, 0]
    assert labels.word_lengths[midpoints[1:5]].tolist() == [1, 3, 3, 3]
    assert labels.covers_word["phoneme"][midpoints].tolist() == [0, 1, 0, 0, 0, 0]
    assert labels.covers_word["left-diphone"][midpoints].tolist() == [0, 1, 0, 0, 0, 0]
    assert labels.covers_word["triphone"][midpoints].tolist() == [0, 1, 0, 1, 0, 0]
