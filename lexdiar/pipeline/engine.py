"""The main job, run once for each episode: from audio to timed words and their embeddings."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from lexdiar.asr.backend import choose_backend
from lexdiar.asr.checkpoint import open_checkpoint
from lexdiar.asr.cuda import find_cuda_devices
from lexdiar.asr.language import LanguageDetector
from lexdiar.asr.models import LANGUAGE_DETECTOR, MULTILINGUAL_MODEL
from lexdiar.audio.recording import Recording
from lexdiar.audio.windows import Window, iter_speech_windows
from lexdiar.embedding import compute_head_hash
from lexdiar.errors import LexdiarError
from lexdiar.pipeline.loaded_model import LoadedModel, assign_words_to_windows
from lexdiar.pipeline.request import TranscriptionRequest
from lexdiar.pipeline.speaker_embeddings import add_speaker_embeddings
from lexdiar.progress import Progress
from lexdiar.store.keys import compute_cache_key
from lexdiar.store.transcript_file import ModelProvenance, StoredTranscript, WindowCheckpoints
from lexdiar.text.languages import ENGLISH, get_language_name, get_whisper_code
from lexdiar.text.markers import describe_markers
from lexdiar.transcript import Transcript, concatenate_transcripts

NO_CHECKPOINTS = WindowCheckpoints()


class TranscriptionEngine:
    """Transcribes on one device, in this process or on a worker. It keeps the last model loaded."""

    def __init__(self, device: str | None, progress: Progress) -> None:
        self._backend, self._progress = choose_backend(device), progress
        self._loaded: dict[tuple[str, str], LoadedModel] = {}
        self._can_detect_passages = True
        if device is None:
            for problem in find_cuda_devices().problems:
                progress.warn(problem)

    def transcribe_recording(
        self,
        recording: Recording,
        request: TranscriptionRequest,
        checkpoints: WindowCheckpoints = NO_CHECKPOINTS,
    ) -> StoredTranscript:
        languages = request.languages
        if request.words is None:
            languages = languages or self.detect_language(recording) or ENGLISH
        model = self.load_model(request)
        name = model.checkpoint.model.name
        provenance = ModelProvenance(name, compute_head_hash(name), languages)
        if request.words is None:
            _require_languages(model, languages, recording)
            parts = self._transcribe_speech(model, recording, request, provenance, checkpoints)
        else:
            parts = list(self._embed_known_words(model, recording, request))
        transcript = concatenate_transcripts(parts)
        transcript = replace(
            transcript, pans=recording.stereo_energy.compute_pan_angles(*transcript.times.T)
        )
        losses = (*recording.losses, *describe_markers(transcript.words))
        stored = StoredTranscript(
            transcript, provenance, recording.decoded_seconds, losses, request.cues
        )
        if request.speaker_model:  # with its own Progress, since the episode's is at its end
            return add_speaker_embeddings(stored, recording, request.speaker_model, Progress())
        return stored

    def detect_language(self, recording: Recording) -> tuple[str, ...]:
        """Return one language code, or none if nobody speaks."""
        try:
            detector = self._detector
        except LexdiarError as error:
            raise LexdiarError(f"{error} (it detects the language; or give --language)") from error
        if (code := detector.detect(recording)) and code != "en":
            self._progress.say(f"{recording.path} is in {get_language_name(code)}.")
        return (code,) if code else ()

    def load_model(self, request: TranscriptionRequest) -> LoadedModel:
        if (key := (request.model, request.weights_hash)) not in self._loaded:
            checkpoint = open_checkpoint(request.model, self._progress.say)
            self._progress.say(f"Running Whisper {checkpoint.model.name} on {self._backend}.")
            self._loaded.clear()
            self._loaded[key] = LoadedModel(checkpoint, self._backend)
        return self._loaded[key]

    def _transcribe_speech(
        self,
        model: LoadedModel,
        recording: Recording,
        request: TranscriptionRequest,
        provenance: ModelProvenance,
        checkpoints: WindowCheckpoints,
    ) -> list[Transcript]:
        """Return a transcript for each window. A window that has a checkpoint is not run again."""
        prompt = model.recognizer.build_prompt(request.vocabulary, request.suggestions)
        key = compute_cache_key(provenance, prompt)
        parts: dict[str, Transcript] = {}

        def iter_remaining_windows() -> Iterator[Window]:
            for window in iter_speech_windows(recording.iter_blocks()):
                if part := checkpoints.load_window(window.name, key):
                    parts[window.name] = part
                else:
                    yield window

        for window, part in model.transcribe_windows(
            iter_remaining_windows(),
            provenance.languages,
            prompt,
            self._score_languages,
            lambda window: self._progress.advance(window.end, recording.duration),
        ):
            checkpoints.save_window(window.name, key, StoredTranscript(part, provenance))
            parts[window.name] = part
        return [parts[name] for name in sorted(parts)]

    def _embed_known_words(
        self, model: LoadedModel, recording: Recording, request: TranscriptionRequest
    ) -> Iterator[Transcript]:
        for window, words in assign_words_to_windows(recording, request.words or ()):
            yield model.embed_words(window, words)
            self._progress.advance(window.end, recording.duration)

    def _score_languages(self, window: Window) -> dict[str, float] | None:
        """Return None without the detector, so that a run with `--language` needs no download."""
        if self._can_detect_passages:
            try:
                return self._detector.score_languages(window)
            except LexdiarError as error:
                self._progress.warn(f"passages in another language are not detected: {error}")
                self._can_detect_passages = False
        return None

    @cached_property
    def _detector(self) -> LanguageDetector:
        checkpoint = open_checkpoint(LANGUAGE_DETECTOR, self._progress.say)
        return LanguageDetector(checkpoint, self._backend)


def _require_languages(
    model: LoadedModel, languages: tuple[str, ...], recording: Recording
) -> None:
    """An English-only model hallucinates English for any other speech."""
    if missing := [
        code for code in languages if get_whisper_code(code) not in model.checkpoint.languages
    ]:
        raise LexdiarError(
            f"{recording.path} is in {get_language_name(missing[0])}, which"
            f' {model.checkpoint.model.name} lacks: set model = "{MULTILINGUAL_MODEL}" in'
            " show.toml, or give the right --language"
        )
