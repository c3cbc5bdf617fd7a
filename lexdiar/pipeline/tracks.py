"""Labels from one microphone track per speaker: each word goes to the loudest track."""

from collections.abc import Iterator, Mapping

import numpy as np

from lexdiar.audio import SAMPLE_RATE
from lexdiar.audio.recording import Recording
from lexdiar.errors import LexdiarError
from lexdiar.labels.records import Label, LabelSource
from lexdiar.labels.word_labels import NO_SPEAKER
from lexdiar.transcript import Matrix, Transcript, find_runs

ENVELOPE_RATE_HZ = 50
MIN_LEVEL_RATIO = 1.6  # of the loudest track to the second loudest: 4 dB
MIN_RELATIVE_LEVEL = 0.05  # relative to the track's loud speech
MIN_CORRELATION = 0.6  # between the envelope of the mix and that of the combined tracks
CORRELATION_WINDOW_FRAMES = 20 * ENVELOPE_RATE_HZ


def label_from_tracks(
    tracks: Mapping[str, Recording], mix: Recording, transcript: Transcript
) -> Iterator[Label]:
    mix_envelope = _compute_envelope(mix)
    envelopes = np.array(
        [_align_envelope(_compute_envelope(track), mix_envelope) for track in tracks.values()]
    )
    _validate_alignment(envelopes, mix_envelope, mix.path.name)
    energy = np.pad(np.cumsum(envelopes**2, 1), ((0, 0), (1, 0)))
    word_frames = np.rint(transcript.times * ENVELOPE_RATE_HZ).astype(int)
    starts = np.clip(word_frames[:, 0], 0, len(mix_envelope) - 1)
    ends = np.clip(word_frames[:, 1], starts + 1, len(mix_envelope))
    levels = np.sqrt(np.maximum(energy[:, ends] - energy[:, starts], 0) / (ends - starts))
    second_highest, highest = np.sort(levels, 0)[-2:]
    is_dominant = (highest >= MIN_LEVEL_RATIO * second_highest) & (highest >= MIN_RELATIVE_LEVEL)
    speakers, names = np.where(is_dominant, levels.argmax(0), NO_SPEAKER), list(tracks)
    for start, stop in find_runs(speakers):
        if (speaker := speakers[start]) != NO_SPEAKER:
            yield Label(
                *transcript.get_span(start, stop), names[speaker], origin=LabelSource.IMPORTED
            )


def _compute_envelope(recording: Recording) -> Matrix:
    """Return each frame's RMS level, relative to the recording's 99.5th percentile."""
    frame_size = SAMPLE_RATE // ENVELOPE_RATE_HZ
    chunks, buffer = [], np.zeros(0, np.float32)
    for block in recording.iter_blocks():
        buffer = np.concatenate([buffer, block])
        samples, buffer = np.split(buffer, [len(buffer) // frame_size * frame_size])
        chunks.append(samples.reshape(-1, frame_size).std(1))
    levels = np.concatenate([*chunks, [0.0]])
    return np.asarray(levels / (np.quantile(levels, 0.995) + 1e-9))


def _align_envelope(track: Matrix, mix: Matrix) -> Matrix:
    """Shift `track` to the peak of its cross-correlation with `mix`, which may have an intro."""
    fft_size = 1 << (len(track) + len(mix)).bit_length()
    spectra = [np.fft.rfft(np.diff(np.sqrt(envelope)), fft_size) for envelope in (mix, track)]
    lag = int(np.fft.irfft(spectra[0] * spectra[1].conj(), fft_size).argmax())
    return np.roll(np.pad(track, (0, fft_size - len(track))), lag)[: len(mix)]


def _validate_alignment(envelopes: Matrix, mix: Matrix, mix_name: str) -> None:
    combined, size = np.sqrt((envelopes**2).sum(0)), CORRELATION_WINDOW_FRAMES
    for start in range(0, max(len(mix) - size // 2, 1), size):
        window = slice(start, start + size)
        # Windows in which the tracks are mostly silent are skipped: the mix may contain music.
        is_active = np.mean(combined[window] > 0.2) > 0.3
        if not combined.any() or (
            is_active and not np.corrcoef(combined[window], mix[window])[0, 1] >= MIN_CORRELATION
        ):
            raise LexdiarError(
                f"the tracks are not aligned with {mix_name} at {start / ENVELOPE_RATE_HZ:.0f} s;"
                " pass one track per speaker, with the same edits as the mix"
            )
