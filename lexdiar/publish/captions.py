"""Exporting caption files, and refreshing those that were exported before."""

import shlex
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from lexdiar.errors import LexdiarError, MissingTranscriptError, StaleSnapshotError
from lexdiar.formats import TEXT_FORMATS
from lexdiar.formats.layout import Layout, Variant
from lexdiar.labels.episodes import Episode
from lexdiar.publish.targets import ExportTarget
from lexdiar.publish.transaction import OutputTransaction, run_transaction
from lexdiar.reprs import format_record
from lexdiar.store.derived.attribution import SpeakerIdentifier
from lexdiar.store.derived.cache import CacheKey, CacheKind
from lexdiar.store.exports import ExportedVersion, ExportHistory
from lexdiar.store.keys import compute_digest
from lexdiar.store.outputs import (
    OutputKind,
    OutputRecord,
    OverwriteError,
    compute_output_digests,
    get_format,
)
from lexdiar.store.snapshot import ShowSnapshot
from lexdiar.text.people import is_unnamed
from lexdiar.transcript import Turn

if TYPE_CHECKING:
    from lexdiar.store.derived.attributed import AttributedTranscript

MIN_PROGRESS_EPISODES = 10  # Fewer are exported in a moment.

CaptionFiles = list[tuple[Path, OutputRecord]]


@dataclass(frozen=True, slots=True)
class ExportedEpisode:
    episode: Episode
    paths: tuple[Path, ...]  # one for each format
    talk: dict[str, float]  # seconds of speech for each speaker, in descending order

    def __repr__(self) -> str:
        return format_record(self, "episode", "paths", "talk")

    @property
    def path(self) -> Path:
        return self.paths[0]

    @property
    def unnamed(self) -> list[str]:
        return [name for name in self.talk if is_unnamed(name)]


@dataclass(frozen=True, slots=True)
class Captions(ExportedEpisode):
    turns: tuple[Turn, ...]

    def __repr__(self) -> str:
        return format_record(self, "episode", "paths", "talk", "turns")


@dataclass(slots=True)
class ExportResult:
    exported: list[ExportedEpisode] = field(default_factory=list)
    errors: list[LexdiarError] = field(default_factory=list)


@dataclass(slots=True)
class RefreshResult:
    paths: list[Path] = field(default_factory=list)  # of the files that changed
    current_paths: set[Path] = field(default_factory=set)  # of all that follow the labels
    warnings: list[str] = field(default_factory=list)


def render_captions(
    snapshot: ShowSnapshot, attributed: AttributedTranscript, extension: str, layout: Layout
) -> bytes:
    from lexdiar.formats.registry import encode_document
    from lexdiar.store.derived.cues import build_cached_cues

    subject = snapshot.transcripts.get_subject(attributed.episode)
    build_cues = partial(build_cached_cues, snapshot.cache, subject)
    document = attributed.make_document(layout.restrict_to(extension), build_cues)
    return encode_document(document, extension)


def make_version(attributed: AttributedTranscript, variant: Variant) -> ExportedVersion:
    from lexdiar.labels.revisions import ExportedWords

    words = ExportedWords(attributed.texts, attributed.transcript.times)
    version = ExportedVersion(words, *attributed.list_turn_offsets(), variant=variant)
    if variant.clean:
        return replace(version, words=replace(words, texts=attributed.clean_texts), verbatim=words)
    return version


def export_content(
    snapshot: ShowSnapshot, episode: Episode, extension: str, layout: Layout
) -> bytes:
    """Return captions that go to no file of ours."""

    def build(transaction: OutputTransaction) -> bytes:
        identifier, path = transaction.get_identifier(), Path(f"captions.{extension}")
        listed = transaction.snapshot.catalog.get_episode(episode.hash)
        _stage_version(transaction, identifier, listed, path, layout)
        return _get_content(transaction, identifier, listed, path, layout)

    return run_transaction(snapshot, build)


def export_text(snapshot: ShowSnapshot, episode: Episode, extension: str, layout: Layout) -> str:
    if extension not in TEXT_FORMATS:
        raise LexdiarError(f"{extension} is not a text format; export it to a file")
    return export_content(snapshot, episode, extension, layout).decode()


def export_episodes(
    snapshot: ShowSnapshot, episodes: Sequence[Episode], target: ExportTarget
) -> ExportResult:
    """Write all the files in one transaction. An episode that fails does not stop the others."""
    progress, is_long = snapshot.directory.progress, len(episodes) >= MIN_PROGRESS_EPISODES

    def build(transaction: OutputTransaction) -> ExportResult:
        result = ExportResult()
        for index, episode in enumerate(episodes):
            if is_long and transaction.is_preparation:  # the pass that renders
                progress.advance(index, len(episodes))
            try:
                result.exported.append(stage_export(transaction, episode, target))
            except StaleSnapshotError:
                raise
            except LexdiarError as error:
                result.errors.append(error)
        return result

    if is_long:
        progress.begin(f"Exporting {len(episodes):,} episodes")
    result = run_transaction(snapshot, build)
    if is_long:
        progress.advance(len(episodes), len(episodes))
        progress.say(f"Exported {len(result.exported):,} of {len(episodes):,} episodes.")
    return result


def stage_export(
    transaction: OutputTransaction, episode: Episode, target: ExportTarget
) -> ExportedEpisode:
    """The files take their names from `episode.path`, which may be a copy of the listed audio."""
    identifier = transaction.get_identifier()
    listed = transaction.snapshot.catalog.get_episode(episode.hash)
    episode = replace(listed, path=episode.path)
    content_key, talk = (summary := identifier.get_content(episode)).key, summary.talk
    model_key = identifier.snapshot.model_key
    record = OutputRecord(
        episode_hash=episode.hash,
        audio_path=episode.path,
        model_key=model_key,
        layout=target.layout,
        content_key=content_key,
        kind=OutputKind.CAPTIONS,
    )
    if target.layout.clean and not transaction.is_preparation:
        warn_of_uncleaned_languages(identifier.snapshot, episode)
    earlier_cuts = transaction.snapshot.catalog.list_earlier_cuts(episode.hash)
    paths = target.choose_paths(transaction.registry, episode, earlier_cuts)
    for path in paths:
        content = path.read_bytes() if path.is_file() else b""
        expected = get_expected_digest(transaction, identifier, episode, path, target.layout)
        if compute_digest(content) != expected:
            content = _get_content(transaction, identifier, episode, path, target.layout)
        # A file stays tied to the cut that it was first written for, so that undo restores it.
        previous = transaction.registry.get(path) or record
        is_inherited = previous.episode_hash in [each.hash for each in earlier_cuts]
        owner = previous.episode_hash if is_inherited else episode.hash
        transaction.write_output(path, content, target.force, replace(record, episode_hash=owner))
        _stage_version(transaction, identifier, episode, path, target.layout)
    return ExportedEpisode(episode, tuple(paths), talk)


def group_caption_files(transaction: OutputTransaction) -> dict[str, CaptionFiles]:
    """Return the caption files that exist, by their episode's hash."""
    files = defaultdict(list)
    for path, record in transaction.registry.iter_files(only_captions=True):
        files[transaction.snapshot.catalog.resolve_hash(record.episode_hash)].append((path, record))
    return files


def stage_refresh(
    transaction: OutputTransaction, episode: Episode, files: CaptionFiles, result: RefreshResult
) -> None:
    """Rewrite each of `files` that differs from what the snapshot gives, unless it was edited."""
    for path, record in files:
        identifier = transaction.get_identifier(record.model_key)
        try:
            expected = get_expected_digest(transaction, identifier, episode, path, record.layout)
            if expected in (digests := compute_output_digests(path)):
                if record.digest != expected:  # edited in place, into the current version
                    _stage_version(transaction, identifier, episode, path, record.layout)
                is_refreshed = record.is_refreshed or record.digest != expected
                transaction.registry.put(
                    replace(record, digest=expected, is_refreshed=is_refreshed)
                )
                result.current_paths.add(path)
            elif record.digest != expected or transaction.registry.is_unedited(record, digests):
                transaction.registry.check_writable(path, False, record)
                content = _get_content(transaction, identifier, episode, path, record.layout)
                content_key = identifier.get_content(episode).key
                refreshed = replace(record, content_key=content_key, is_refreshed=True)
                transaction.write_output(path, content, False, refreshed)
                _stage_version(transaction, identifier, episode, path, record.layout)
                result.paths.append(path)
                result.current_paths.add(path)
        except OverwriteError as error:
            advice = f"; {shlex.join(['lexdiar', 'labels', 'import', str(path)])} takes your edits"
            is_edited = not transaction.registry.is_unedited(record, digests)
            result.warnings.append(f"{error.cause}, so it keeps its old names{advice * is_edited}")
        except MissingTranscriptError as error:
            result.warnings.append(f"{path} was not refreshed: {error}")


def get_expected_digest(
    transaction: OutputTransaction,
    identifier: SpeakerIdentifier,
    episode: Episode,
    path: Path,
    layout: Layout,
) -> str:
    """Return the digest of the captions that the snapshot gives for `path`."""
    return identifier.snapshot.cache.get_or_compute(
        _make_caption_key(identifier, episode, path, layout),
        lambda: compute_digest(_get_content(transaction, identifier, episode, path, layout)),
    )


def warn_of_uncleaned_languages(snapshot: ShowSnapshot, episode: Episode) -> None:
    from lexdiar.text.disfluencies import FILLERS

    provenance = snapshot.transcripts.get_provenance(episode)
    if provenance and (codes := [code for code in provenance.languages if code not in FILLERS]):
        snapshot.directory.progress.warn(
            f"{episode.title}: --clean has no rules for the language {', '.join(codes)},"
            " so that speech stays verbatim"
        )


def _stage_version(
    transaction: OutputTransaction,
    identifier: SpeakerIdentifier,
    episode: Episode,
    path: Path,
    layout: Layout,
) -> None:
    """Record the words and the speakers that are exported, for when the file comes back edited."""
    directory, content_key = transaction.snapshot.directory, identifier.get_content(episode).key
    history = ExportHistory(directory)
    variant = Variant.from_layout(layout, get_format(path) or "vtt")
    if directory.is_writable and not history.has_version(episode.hash, content_key, variant):
        key = episode.hash, content_key, (sequence := transaction.journal_sequence), variant
        if key not in transaction.versions:
            version = make_version(identifier.attribute(episode), variant)
            transaction.versions[key] = history.encode_version(
                episode.hash, replace(version, sequence=sequence, content_key=content_key)
            )
        transaction.writes |= transaction.versions[key]


def _get_content(
    transaction: OutputTransaction,
    identifier: SpeakerIdentifier,
    episode: Episode,
    path: Path,
    layout: Layout,
) -> bytes:
    key = _make_caption_key(identifier, episode, path, layout)
    if key not in transaction.rendered:
        attributed, extension = identifier.attribute(episode), get_format(path) or "vtt"
        content = render_captions(identifier.snapshot, attributed, extension, layout)
        transaction.rendered[key] = content
        identifier.snapshot.cache.get_or_compute(key, lambda: compute_digest(content))
    return transaction.rendered[key]


def _make_caption_key(
    identifier: SpeakerIdentifier, episode: Episode, path: Path, layout: Layout
) -> CacheKey:
    key = identifier.make_caption_key(CacheKind.CAPTION_DIGEST, episode)
    return key._replace(subject=f"{key.subject}/{get_format(path)}/{layout}")
