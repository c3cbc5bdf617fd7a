import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexdiar.labels.introductions import find_introductions, label_introductions, suggest_names
from lexdiar.labels.records import LabelSource
from lexdiar.text.sentences import interpolate_words, split_segments
from lexdiar.transcript import Transcript


def make_transcript(text):
    words, empty = interpolate_words(text, 0, len(text) / 10), np.zeros((0, 0), np.float16)
    return Transcript.from_segments(split_segments(words), empty, empty)


def list_labels(text, people):
    """Return each label's (speaker, text)."""
    transcript = make_transcript(text)
    labels = label_introductions(transcript, {name: name for name in people})
    assert all(label.origin == LabelSource.HEURISTIC for label in labels)
    slices = [transcript.find_words(label.start, label.end) for label in labels]
    texts = ["".join(transcript.texts[words]).strip() for words in slices]
    return [(label.speaker, text) for label, text in zip(labels, texts, strict=True)]


def split_pairs(text):
    return [pair.strip().split("/") for pair in text.split(",")]


@pytest.mark.parametrize(
    ("listed", "spoken"),
    split_pairs(
        """Genie/Jeannie, Anna/Ana, Jon/John, Kathryn/Catherine, Neal/Neil, Phin/Finn, Sara/Sarah,
        Geoff/Jeff, Kris/Chris, Stephen/Steven, Sean/Shawn, Caty/Katie, Ann/Anne, Alan/Allen,
        Marc/Mark, José/Jose, Anna Matteo/Ana, Anna Matteo/Ana Mateo, Lex Fridman/Lex Friedman,
        Rosa DeLuca/Rosa de Luca, Tom Mac Donald/Tom McDonald, Maryann/Mary Ann, Dr. Jill Lee/Jill,
        Jill Lee/Dr. Lee, Jill/Doctor Jill, Ms. Weaver/Miss Weaver, John Kay/John Kaye,
        J. K. Lee/J.K. Lee, bell hooks/bell hooks, The Captain/the Captain, DJ KAT/DJ KAT,
        Анна/Анна, 李明/李明, अनिल/अनिल, محمد/محمد"""
    ),
)
def test_name_matches_spelling_that_sounds_alike(listed, spoken):
    assert list_labels(f"Hello. I'm {spoken}. Welcome.", [listed]) == [(listed, f"I'm {spoken}.")]


@pytest.mark.parametrize(
    ("listed", "spoken"),
    split_pairs(
        """Anna/Hannah, Dan/Dana, Julian/Julia, Mark/Mike, Tom/Tim, Eric/Erica, Anna/Anne, Jan/Jane,
        Daniel/Danielle, Jenny/Jeannie, Jenny/Genie, John/Joan, Gary/Jerry, Ben/Bean, Neil/Nell,
        Dunn/done, Don/Done, Il/ill, Finn/fine, Finn/Fine, Jermen/German, Sori/Sorry, Frank/frank,
        Christian Lee/Christian, Anna/Anna Smith, Anna Lee/Anna Smith, Anna/Anna van Dijk,
        Anna/Anna-Maria, Tom Lee/Mrs. Lee, Mr. Lee/Ms. Lee, Tom Lee/Lee, अनिल/अनल, 李明/李明华"""
    ),
)
def test_other_name_or_common_word_does_not_match(listed, spoken):
    assert not list_labels(f"I'm {spoken}.", [listed])


@pytest.mark.parametrize(
    ("before", "introduction", "after"),
    [
        ("", "I am Anna", " and this is the news."),
        ("Hello and welcome, ", "I’m Anna.", " Are you ready?"),
        ("She said no. ", "My name is Anna,", " how are you?"),
        ("Hi, ", "my name's Anna", " from Leeds."),
        ("", "I'm your host, Anna Lee.", ""),
        ("Welcome to Garden Hour ", "with me, Anna.", ""),
        ("", "This is Anna Lee", " reporting for The News."),
        ("Hi there ", "I'm Anna.", ""),
        ("Hello, ", "this is Anna.", ""),
    ],
)
def test_only_the_introduction_is_labelled(before, introduction, after):
    expected = [("Anna Lee", introduction)]
    assert list_labels(before + introduction + after, ["Anna Lee"]) == expected


@pytest.mark.parametrize(
    "text",
    [
        "I'm Anna's boss.",
        "I'm Anna Lee’s boss.",
        "I'm Anna and Tom's boss.",
        "I'm not Anna.",
        "I'm Anna?",
        "So I'm Anna from Leeds?",
        "She said, I'm Anna.",
        "She said, hi! I'm Anna.",
        'The note read: "Good day. I\'m Anna."',
        "I'm Anna, she said.",
        "He thinks I'm Anna.",
        "Let's pretend that I'm Anna.",
        "If I'm Anna, I leave.",
        "Yes, I am, Anna.",
        "This is Anna.",
        "Tom, this is Anna Lee.",
        "This is Anna speaking at the conference.",
        "Come with me, Anna.",
        "Welcome to Garden Hour, and with me, Anna Lee.",
        "Between you and me, Anna, it is late.",
    ],
)
def test_mention_of_someone_else_is_not_labelled(text):
    assert not list_labels(text, ["Anna Lee"])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I'm Neil, and I'm Catherine.", ["I'm Neil,", "I'm Catherine."]),
        (
            "This is Radio One with me, Neil. And me, Kathryn.",
            ["with me, Neil.", "And me, Kathryn."],
        ),
    ],
)
def test_two_presenters_get_separate_labels(text, expected):
    people = ["Neal", "Kathryn"]
    assert list_labels(text, people) == list(zip(people, expected, strict=True))


@pytest.mark.parametrize("people", [["Jon", "John"], ["John Lee", "Jon Kay"], ["John", "John Kay"]])
def test_name_that_fits_two_people_is_not_labelled(people):
    assert not list_labels("I'm John.", people)


def test_former_name_labels_the_current_person():
    people = {"Nora": "Nora Finch", "Nora Finch": "Nora Finch"}
    [label] = label_introductions(make_transcript("I'm Nora."), people)
    assert label.speaker == "Nora Finch"


def suggest_for_turns(turns, feed_people=()):
    """`turns` is "1 text | 2 text", where each number is a voice."""
    parts = [turn.split(maxsplit=1) for turn in turns.split("|")]
    voices = np.array([int(voice) for voice, text in parts for _ in text.split()])
    transcript = make_transcript(" ".join(text for _, text in parts))
    return suggest_names(
        transcript, find_introductions(transcript, feed_people), voices, feed_people
    )


@pytest.mark.parametrize(
    ("turns", "expected"),
    [
        ("1 I'm Ana. I am Anna Mateo. | 2 My name is Will.", {1: ["Anna Mateo"], 2: ["Will"]}),
        ("1 I'm Al. I'm Bo. I'm Bo. I'm Cy. I'm Di.", {1: ["Bo", "Al", "Cy"]}),
        ("1 Joining me today is Dr. Jo Park, a vet. | 2 Hi.", {2: ["Jo Park"]}),
        ("2 Hi. | 1 My guest today is the author Jo Park. | 2 Good. | 3 Hi.", {3: ["Jo Park"]}),
        ("2 Hi. | 1 Welcome to the show, Jo. | 2 Thanks.", {2: ["Jo"]}),
        ("1 Today we welcome Jo Park to the studio. | 2 Hi.", {2: ["Jo Park"]}),
        ("1 I'm here with Jo. | 2 Hi.", {2: ["Jo"]}),
        ("1 Lisa, thanks for joining us on Garden Hour. | 2 Hi.", {2: ["Lisa"]}),
        ("1 Joining me is Jo Park.", {}),
        ("1 I'm Sorry. I'm American. I'm Going. I'm OK. I'm Puerto Rican. I'm Running.", {}),
        ("1 I'm Calm. Stay calm. I'm Jo's boss. I'm 40. I'm Dr. | 2 Hi.", {}),
        ("1 Well, thanks for joining us. I'm here with NASA. Welcome, Everyone. | 2 Hi.", {}),
        ("1 We welcome questions. I'm here with Leeds University. | 2 Hi.", {}),
    ],
)
def test_introductions_suggest_names(turns, expected):
    assert suggest_for_turns(turns) == expected


def test_feed_gives_spellings_and_last_suggestions_for_main_voices():
    turns = "1 I'm Jeannie, and joining me is John. | 2 It is good to be here with you. | 3 Hi."
    assert suggest_for_turns(turns, ["Jon Kay", "Tom Lee", "Genie Park"]) == {
        1: ["Genie Park", "Tom Lee"],
        2: ["Jon Kay", "Tom Lee"],
    }


PHRASES = ["I'm", "my name is", "with me,", "here with", "Dr.", "Ana", "Tom.", "Lee,", "not", '"']


@given(
    st.lists(st.sampled_from(PHRASES) | st.text(max_size=3), max_size=30),
    st.lists(st.sampled_from(["Anna", "Tom Lee", "Dr."]) | st.text(max_size=4), max_size=3),
)
def test_any_text_gives_valid_labels_and_suggestions(phrases, people):
    transcript = make_transcript(" ".join(phrases))
    for speaker, text in list_labels(" ".join(phrases), people):
        assert speaker in people
        assert text.startswith(("I'm ", "my name is ", "with me, "))
    voices = np.arange(len(transcript.texts)) // 4 % 3
    introductions = find_introductions(transcript, people)
    for voice, names in suggest_names(transcript, introductions, voices, people).items():
        assert voice in voices
        assert 1 <= len(set(names)) == len(names) <= 3
