"""Small synthetic corpora for the research notebooks and commands."""

import random
from pathlib import Path

import numpy as np
from scipy.signal import lfilter

from examples.sound import write_audio
from examples.synthesise import SCRIPT, VOICE_MODELS, synthesize_line
from lexdiar.audio import SAMPLE_RATE, Samples

FORMANTS_HZ = {"a": (800, 1250), "i": (300, 2300), "u": (330, 800)}
# The start and end pitch of each tone, relative to the speaker's base pitch.
TONE_CONTOURS = {"1": (1.4, 1.4), "2": (0.9, 1.4), "4": (1.5, 0.8)}
BASE_PITCHES_HZ = {"low": 110, "high": 200}
SYLLABLE_SECONDS, GAP_SECONDS = 0.24, 0.06


def write_scripted_episodes(output_directory: Path) -> Path:
    """Write `SCRIPT` as two episodes, each with a `.tsv` file of speakers and text."""
    for name, lines in (("first", SCRIPT[:5]), ("second", SCRIPT[5:])):
        write_audio(output_directory / f"{name}.mp3", [synthesize_line(*line) for line in lines])
        rows = ["speaker\ttext", *map("\t".join, lines)]
        (output_directory / f"{name}.tsv").write_text("\n".join(rows), encoding="utf-8")
    return output_directory


def write_english_corpus(output_directory: Path) -> Path:
    """Write the first four lines of `SCRIPT` in every voice, with transcripts but no alignments."""
    for speaker in VOICE_MODELS:
        for index, (_, text) in enumerate(SCRIPT[:4]):
            path = output_directory / speaker / f"{speaker}-{index}.wav"
            write_audio(path, [synthesize_line(speaker, text)])
            path.with_suffix(".txt").write_text(text, encoding="utf-8")
    return output_directory


def write_tone_corpus(output_directory: Path) -> Path:
    """Write two speakers' vowels in level, rising and falling tones, aligned in `phones.tsv`."""
    rng, rows = random.Random(0), ["utterance\tstart\tend\tphone\ttone"]
    for speaker, pitch_hz in BASE_PITCHES_HZ.items():
        for name in (f"{speaker}-{index}" for index in range(5)):
            syllables = [
                (rng.choice(list(FORMANTS_HZ)), rng.choice(list(TONE_CONTOURS))) for _ in range(30)
            ]
            blocks = [
                _synthesize_vowel(vowel, tone, pitch_hz * rng.uniform(0.95, 1.05))
                for vowel, tone in syllables
            ]
            write_audio(output_directory / speaker / f"{name}.wav", blocks)
            for index, (vowel, tone) in enumerate(syllables):
                start = index * (SYLLABLE_SECONDS + GAP_SECONDS)
                rows.append(f"{name}\t{start:.2f}\t{start + SYLLABLE_SECONDS:.2f}\t{vowel}\t{tone}")
    (output_directory / "phones.tsv").write_text("\n".join(rows), encoding="utf-8")
    return output_directory


def _synthesize_vowel(vowel: str, tone: str, pitch_hz: float) -> Samples:
    """Source-filter synthesis: a sawtooth wave through two formant resonators."""
    sample_count = round(SYLLABLE_SECONDS * SAMPLE_RATE)
    frequencies = pitch_hz * np.linspace(*TONE_CONTOURS[tone], sample_count)
    samples = np.cumsum(frequencies) / SAMPLE_RATE % 1 - 0.5
    for formant_hz in FORMANTS_HZ[vowel]:
        denominator = [1, -1.96 * np.cos(2 * np.pi * formant_hz / SAMPLE_RATE), 0.96]
        samples = lfilter([1], denominator, samples)
    samples *= 0.3 * np.hanning(sample_count) ** 0.3 / np.abs(samples).max()
    return np.pad(samples, (0, round(GAP_SECONDS * SAMPLE_RATE))).astype(np.float32)
