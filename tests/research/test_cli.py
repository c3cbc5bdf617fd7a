"""Each `lexdiar research` experiment, from audio to its table and figure."""

import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from examples.corpora import write_english_corpus, write_tone_corpus
from examples.synthesise import SCRIPT
from lexdiar.progress import Progress
from lexdiar.research.alignment.english import EnglishAligner
from lexdiar.research.alignment.grids import align_corpus
from lexdiar.research.words import discovery, probing
from tests.research.alignments import SHORT_TEXTGRID


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    directory = write_english_corpus(tmp_path_factory.mktemp("corpus"))
    align_corpus(directory, directory, EnglishAligner(), Progress())
    return directory


@pytest.fixture
def run_experiment(lexdiar):
    def run_command(name, *arguments):
        result = lexdiar("research", name, *arguments, "--model", "tiny.en")
        assert not result.exit_code, result.stderr
        assert Path(f"results/{name}.png").read_bytes().startswith(b"\x89PNG")
        return pd.read_csv(f"results/{name}.csv")

    return run_command


def test_interrupted_probe_resumes_to_same_table(run_experiment, corpus, monkeypatch):
    arguments = ("words", corpus, "--layers", "4", "--folds", "speaker", "--ablations")
    expected = run_experiment(*arguments)
    phonemes = expected[(expected.target == "phoneme") & expected.standardised & expected.rule]
    scores = phonemes.groupby("removed").accuracy.mean()
    assert scores["nothing"] > 0.5 > scores["phoneme"]
    calls, cross_validate = [], probing.cross_validate
    monkeypatch.setattr(
        probing, "cross_validate", lambda *args: calls.append(1) or cross_validate(*args)
    )
    for path in Path(".lexdiar-research/results").iterdir():
        if '"alpha": null' in path.read_text():
            path.unlink()
    assert run_experiment(*arguments).equals(expected)
    assert len(calls) == 2


def test_speaker_probe_survives_word_residualization(run_experiment, corpus):
    table = run_experiment("speakers", corpus, "--layers", "2")
    assert table[table.removed == "word"].accuracy.mean() > 0.8


def test_searched_settings_are_scored_on_held_out_utterances(run_experiment, corpus, monkeypatch):
    monkeypatch.setattr(discovery, "GRID", discovery.GRID[::25])
    table = run_experiment("discover", corpus, "--layer", "4")
    word_counts = table.groupby("setting").words.first()
    assert word_counts["grid"] + word_counts["best R"] == word_counts["published"]
    assert word_counts["published"] == 3 * sum(len(text.split()) for _, text in SCRIPT[:4])
    grid = table[table.setting == "grid"]
    assert set(table[table.setting == "best R"].prominence) == {
        grid.prominence[grid.r_value.idxmax()]
    }
    assert len(table) == len(grid) + 3 * 5


def test_tone_is_predicted_from_continuous_features(run_experiment):
    table = run_experiment(
        "tone", write_tone_corpus(Path("tones")), "--layer", "1", "--size", "8", "--runs", "1"
    )
    tones = table[(table.target == "tone") & (table.within == "all")].set_index("method")
    assert tones.f1["continuous-pooled"] > 0.9 > 0.6 > tones.f1["vowel-alone"]
    assert len(tones) == 11
    assert ((tones.low <= tones.f1) & (tones.f1 <= tones.high)).all()


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [(["words", "--layers", "9"], "from 0 to 4"), (["tone", "--layer", "2"], "have no tones")],
)
def test_invalid_request_reports_cause(lexdiar, corpus, arguments, expected_message):
    assert expected_message in lexdiar("research", *arguments, corpus, "--model", "tiny.en").stderr


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [
        (SHORT_TEXTGRID, "u.wav have no tier named words"),
        (
            SHORT_TEXTGRID.replace('\n1\n"ẹ', '\n2.5\n"ẹ'),
            "u.TextGrid: the phones run to 2.5 s, past",
        ),
        (SHORT_TEXTGRID.replace('0.5\n1\n"', '0.4\n1\n"'), "two phones overlap at 0.4 s"),
        ("not one", "u.TextGrid is not a TextGrid"),
        (None, "research align"),
    ],
)
def test_invalid_alignment_reports_cause(lexdiar, textgrid_path, content, expected_message):
    if content:
        textgrid_path.write_text(content, "utf-8")
    result = lexdiar("research", "words", "corpus", "--model", "tiny.en")
    assert result.exit_code == 1
    assert expected_message in result.stderr


def test_captioning_does_not_import_research():
    program = (
        "import sys, lexdiar, lexdiar.pipeline.engine; assert 'lexdiar.research' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
