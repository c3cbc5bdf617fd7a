"""Accuracy of `research align`: English against published word times, Yorùbá against pitch."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import click
import numpy as np
import parselmouth

from benchmarks.corpora import read_table
from lexdiar.audio import SAMPLE_RATE
from lexdiar.research.corpus import Utterance, attach_alignments, read_corpus
from lexdiar.research.tiers import SILENCE

SHIFTS_SECONDS = (-0.3, -0.1, -0.05, 0, 0.05, 0.1, 0.3)  # A correct alignment scores best at 0.


def compute_boundary_errors(utterances: list[Utterance], table: Path) -> Iterator[float]:
    """Yield each word boundary's absolute error in seconds, against the times in `table`."""
    reference = defaultdict(list)
    for row in read_table(table):
        reference[row["utterance"]].append((float(row["start"]), float(row["end"])))
    for utterance in utterances:
        words = utterance.tiers["words"]
        predicted = [(word.start, word.end) for word in words if word.label != SILENCE]
        if len(predicted) == len(reference[utterance.name]):
            yield from np.abs(np.subtract(predicted, reference[utterance.name])).ravel()


def compute_pitch_agreements(utterance: Utterance) -> Iterator[tuple[float, bool]]:
    """Yield (shift, whether pitch moves in the tone's direction) for each shift and tone change."""
    track = parselmouth.Sound(utterance.read_samples(), SAMPLE_RATE).to_pitch()
    times, frequencies = track.xs(), track.selected_array["frequency"]
    vowels = [phone for phone in utterance.tiers["phones"] if phone.tone]
    for shift in SHIFTS_SECONDS:
        vowel_pitches = [
            frequencies[
                (frequencies > 0) & (times >= vowel.start + shift) & (times < vowel.end + shift)
            ]
            for vowel in vowels
        ]
        for (first, before), (second, after) in pairwise(zip(vowels, vowel_pitches, strict=True)):
            if first.tone != second.tone and len(before) and len(after):
                yield shift, (np.median(after) > np.median(before)) == (second.tone > first.tone)


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.argument("english", type=click.Path(exists=True, path_type=Path))
@click.argument("yoruba", type=click.Path(exists=True, path_type=Path))
def main(data: Path, english: Path, yoruba: Path) -> None:
    directory = data / "librispeech" / "dev-clean"
    utterances = attach_alignments(read_corpus(directory, 60), directory, english)
    errors = np.array(list(compute_boundary_errors(utterances, directory.with_name("words.tsv"))))
    within = ", ".join(
        f"{(errors < tolerance_ms / 1000 + 1e-6).mean():.0%} within {tolerance_ms} ms"
        for tolerance_ms in (20, 50)
    )
    click.echo(f"English: of {len(errors):,} word boundaries, {within}")
    directory = data / "tone" / "yoruba"
    results = [
        agreement
        for utterance in attach_alignments(read_corpus(directory), directory, yoruba)
        for agreement in compute_pitch_agreements(utterance)
    ]
    for shift in SHIFTS_SECONDS:
        agreements = [agrees for result_shift, agrees in results if result_shift == shift]
        click.echo(
            f"Yorùbá, shifted {shift:+.2f} s: pitch follows {np.mean(agreements):.0%} of"
            f" {len(agreements):,} changes of tone"
        )


if __name__ == "__main__":
    main()
