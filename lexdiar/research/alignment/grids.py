"""Writing a TextGrid for each utterance of a corpus."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Protocol

from joblib import Parallel, delayed

from lexdiar.audio import Samples
from lexdiar.audio.recording import Recording
from lexdiar.progress import Progress, format_count
from lexdiar.research.alignment.chunking import MAX_UNSPLIT_SECONDS, Chunk, Chunker
from lexdiar.research.corpus import Utterance, get_relative_stem, read_corpus, read_transcript
from lexdiar.research.tiers import NOISE, Interval, Tiers, write_textgrid


class Aligner(Protocol):
    process_count: int

    def split_words(self, text: str) -> list[str]: ...

    def align(self, samples: Samples, words: Sequence[str]) -> Tiers | None: ...


def align_corpus(
    corpus_directory: Path,
    output_directory: Path,
    aligner: Aligner,
    progress: Progress,
    minutes: float | None = None,
    seed: int = 0,
) -> None:
    """Write the missing TextGrids. A chunk that fails to align is labelled NOISE."""

    def get_output_path(utterance: Utterance) -> Path:
        return output_directory / f"{get_relative_stem(utterance, corpus_directory)}.TextGrid"

    tasks = [
        (utterance, aligner.split_words(read_transcript(utterance)))
        for utterance in read_corpus(corpus_directory, minutes, seed)
        if not get_output_path(utterance).exists()
    ]
    total_seconds = sum(utterance.duration for utterance, _ in tasks)
    completed_seconds, failed_seconds = 0.0, 0.0
    progress.begin("Aligning")
    for utterance, results in _align_utterances(tasks, aligner):
        tiers: dict[str, list[Interval]] = {"words": [], "phones": []}
        for (start, end, _), chunk_tiers in results:
            if chunk_tiers is None:
                chunk_tiers = {tier: [Interval(0, end - start, NOISE)] for tier in tiers}
                failed_seconds += min(end, utterance.duration) - start
            for tier, intervals in chunk_tiers.items():
                tiers[tier] += [
                    interval._replace(start=start + interval.start, end=start + interval.end)
                    for interval in intervals
                ]
        write_textgrid(get_output_path(utterance), tiers, utterance.duration)
        completed_seconds += utterance.duration
        progress.advance(completed_seconds, total_seconds)
    progress.say(f"Wrote {format_count(len(tasks), 'TextGrid')} to {output_directory}.")
    if failed_seconds:
        progress.warn(
            f"{failed_seconds:.0f} s of {total_seconds:.0f} s could not be aligned to the"
            f" transcript, and are labelled {NOISE}"
        )


def _align_utterances(
    tasks: Sequence[tuple[Utterance, list[str]]], aligner: Aligner
) -> Iterator[tuple[Utterance, list[tuple[Chunk, Tiers | None]]]]:
    """Align all short utterances as one batch, then split and align each long one."""
    chunker = Chunker()
    short_tasks = [task for task in tasks if task[0].duration <= MAX_UNSPLIT_SECONDS]
    long_tasks = [task for task in tasks if task[0].duration > MAX_UNSPLIT_SECONDS]
    for batch in [short_tasks, *([task] for task in long_tasks)]:
        chunked = [
            (utterance, chunker.split_utterance(utterance, words)) for utterance, words in batch
        ]
        results = Parallel(aligner.process_count, return_as="generator", max_nbytes=None)(
            delayed(aligner.align)(samples, words)
            for utterance, chunks in chunked
            for (_, _, words), samples in zip(
                chunks,
                Recording(utterance.audio_path).iter_clips([chunk[:2] for chunk in chunks]),
                strict=True,
            )
        )
        for utterance, chunks in chunked:
            yield utterance, list(zip(chunks, results, strict=False))
        next(results, None)  # joblib treats a generator that is not exhausted as cancelled.
