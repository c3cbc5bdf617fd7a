from lexdiar.text.sentences import split_segments
from tests.formats.words import make_words


def test_titles_and_abbreviations_do_not_end_segment():
    words = make_words("Ms. Weaver is in D.C. today. Is she? Yes") + make_words("she is.", start=4)
    assert [segment.text for segment in split_segments(words)] == [
        "Ms. Weaver is in D.C. today.",
        "Is she?",
        "Yes",
        "she is.",
    ]
