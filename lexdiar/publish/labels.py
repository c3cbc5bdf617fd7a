"""All of a show's labels as one table, or as clips of audio."""

import io
import re
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path

from lexdiar.audio import SAMPLE_RATE, Samples, to_pcm
from lexdiar.labels import rows
from lexdiar.labels.episodes import Episode
from lexdiar.labels.records import Kind, LabelSource
from lexdiar.publish.targets import require_directory_path
from lexdiar.publish.transaction import OutputTransaction, run_transaction
from lexdiar.store.identities import open_episode_audio
from lexdiar.store.keys import compute_cache_key
from lexdiar.store.outputs import OutputKind, OutputRecord
from lexdiar.store.snapshot import ShowSnapshot
from lexdiar.text.people import fold_name
from lexdiar.text.unicode import make_self_contained

FADE_MILLISECONDS = 10  # so that a cut makes no click


def format_label_table(snapshot: ShowSnapshot) -> str:
    table_rows = []
    for episode in snapshot.catalog.episodes:
        labels = snapshot.labels.get_labels(episode)
        stored = (
            snapshot.transcripts.load_optional(episode, with_embeddings=False) if labels else None
        )
        for label in labels:
            transcript = stored.transcript if stored else None
            words = (
                transcript.texts[transcript.find_words(label.start, label.end)]
                if transcript
                else []
            )
            cells = {
                "episode": make_self_contained(episode.title),
                "hash": episode.hash,
                "text": make_self_contained("".join(words).strip()),
            }
            table_rows.append(rows.format_label(label) | cells)
    return rows.format_table(("episode", "hash", *rows.LABEL_COLUMNS, "text"), table_rows)


def export_label_table(snapshot: ShowSnapshot, path: Path, force: bool) -> str:
    def build(transaction: OutputTransaction) -> str:
        text = format_label_table(transaction.snapshot)
        record = OutputRecord(kind=OutputKind.LABELS)
        transaction.write_output(path, text.encode(errors="replace"), force, record)
        return text

    return run_transaction(snapshot, build, prepare=False)


def export_clips(snapshot: ShowSnapshot, output_directory: Path, force: bool) -> list[Path]:
    """Write a WAV file for each label that no rule guessed, with a directory for each person.

    Each episode is one transaction, so that memory does not grow with the show.
    """
    require_directory_path(output_directory, "the clips")
    paths: list[Path] = []
    for episode in snapshot.catalog.episodes:
        if clips := dict(_cut_clips(snapshot, episode, output_directory)):
            _write_files(snapshot, clips, force)
            paths += clips
    return paths


def make_clip_directory_name(name: str) -> str:
    """A name that a file system would alter gets a hash, so that two people never share one."""
    from lexdiar.sources.files import make_file_stem

    stem = make_file_stem("", folded_name := fold_name(name))
    return stem if stem == folded_name else f"{stem}-{compute_cache_key(folded_name)[:6]}"


def is_clip(path: Path) -> bool:
    """Whether `export_clips` named this file. It may have been moved or copied since."""
    return bool(re.search(r"-[0-9a-f]{6}-\d{5,}\.\d\d-\d{5,}\.\d\d\.wav$", path.name))


def _cut_clips(
    snapshot: ShowSnapshot, episode: Episode, output_directory: Path
) -> Iterator[tuple[Path, bytes]]:
    labels = snapshot.labels.get_labels(episode)
    labels = [
        each for each in labels if each.kind is Kind.IS and each.origin > LabelSource.HEURISTIC
    ]
    if not labels:
        return
    recording = open_episode_audio(snapshot.directory, snapshot.cache, episode)
    clips = recording.iter_clips([(label.start, label.end) for label in labels])
    for label, samples in zip(labels, clips, strict=True):
        if len(samples) > 2 * FADE_MILLISECONDS * SAMPLE_RATE // 1000:
            name = (
                f"{episode.stem[:50]}-{episode.hash[:6]}-{label.start:08.2f}-{label.end:08.2f}.wav"
            )
            yield (
                output_directory / make_clip_directory_name(label.speaker) / name,
                _encode_wav(samples),
            )


def _write_files(snapshot: ShowSnapshot, contents: Mapping[Path, bytes], force: bool) -> None:
    def build(transaction: OutputTransaction) -> None:
        for path, content in contents.items():
            transaction.write_output(path, content, force, OutputRecord(kind=OutputKind.CLIP))

    run_transaction(snapshot, build, prepare=False)


def _encode_wav(samples: Samples) -> bytes:
    with warnings.catch_warnings(action="ignore"):  # pydub finds no ffmpeg, which WAV does not need
        from pydub import AudioSegment

    clip = AudioSegment(to_pcm(samples), sample_width=2, frame_rate=SAMPLE_RATE, channels=1)
    buffer = io.BytesIO()
    clip.fade_in(FADE_MILLISECONDS).fade_out(FADE_MILLISECONDS).export(buffer, "wav")
    return buffer.getvalue()
