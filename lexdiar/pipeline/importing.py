"""Labels from files, from another cut of an episode, and from microphone tracks."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from lexdiar.errors import LexdiarError
from lexdiar.formats import FORMATS
from lexdiar.formats.document import Passage
from lexdiar.formats.exports import read_export
from lexdiar.formats.files import count_comments, read_transcript_text
from lexdiar.formats.layout import Variant
from lexdiar.formats.registry import read_passages, read_speech
from lexdiar.labels import importers
from lexdiar.labels.alignment import align_words, match_fragments
from lexdiar.labels.episodes import Episode
from lexdiar.labels.records import Correction, Label, LabelSource, WaitingLabel, overlay_labels
from lexdiar.labels.rows import read_label
from lexdiar.labels.speaker_ids import map_speaker_ids
from lexdiar.labels.word_labels import label_words
from lexdiar.pipeline.editing import add_corrections, add_labels
from lexdiar.pipeline.episodes import (
    EpisodeQuery,
    apply_if_needed,
    encode_waiting_labels,
    resolve_episode,
)
from lexdiar.pipeline.people import list_people
from lexdiar.pipeline.round_trip import IMPORT_DESCRIPTION, EpisodeRevisions, TranscriptEdits
from lexdiar.pipeline.tracks import label_from_tracks
from lexdiar.progress import format_count
from lexdiar.reprs import format_record
from lexdiar.sources.files import MEDIA_EXTENSIONS
from lexdiar.sources.items import Item
from lexdiar.store.derived.attribution import SpeakerIdentifier
from lexdiar.store.directory import StrPath
from lexdiar.store.exports import ExportHistory
from lexdiar.store.identities import open_episode_audio, open_recording
from lexdiar.store.journal import Change
from lexdiar.store.keys import compute_digest
from lexdiar.store.outputs import OutputRegistry
from lexdiar.store.snapshot import ShowSnapshot
from lexdiar.store.transcript_file import StoredTranscript
from lexdiar.store.user_files import FileEdits
from lexdiar.text.people import fold_name, is_speaker_id, validate_name
from lexdiar.text.tables import Row, decode_text, parse_table

if TYPE_CHECKING:
    from lexdiar.sources.web import WebClient

END_TOLERANCE_SECONDS = 2.0  # by which a label may start after the audio ends


@dataclass(frozen=True, slots=True)
class Imported:
    labels: int
    shares: dict[Episode, float]  # of each episode's words that the new labels cover
    waiting: int  # labels held for episodes whose audio has not arrived
    speakers: dict[Episode, list[str]]  # whom the labels of `shares` name
    corrections: int  # words
    changes: list[tuple[Episode, float, str]]  # of an edited file: each one's time and description
    omissions: list[str]  # what an edited file has that was not imported

    def __repr__(self) -> str:
        return format_record(
            self, "labels", "corrections", "waiting", "shares", "changes", "omissions"
        )


@dataclass
class LabelImport:
    """Reads and checks every source. `make_change` then gives one change for all of them."""

    snapshot: ShowSnapshot
    episode: Episode | None
    takes_text: bool = False  # of someone else's transcript
    edits: list[tuple[Episode, TranscriptEdits]] = field(default_factory=list)
    digests: dict[Path, str] = field(default_factory=dict)  # of the exports with no omission
    labels: dict[Episode, list[Label]] = field(default_factory=lambda: defaultdict(list))
    corrections: list[Correction] = field(default_factory=list)
    waiting: set[WaitingLabel] = field(default_factory=set)
    source_names: list[str] = field(default_factory=list)
    _revisions: dict[str, EpisodeRevisions] = field(default_factory=dict, init=False)

    def add_sources(self, sources: Sequence[EpisodeQuery], host: str | None) -> None:
        paths = [source for source in sources if not isinstance(source, Episode)]
        tracks = [_parse_track(path) for path in paths if _get_extension(path) in MEDIA_EXTENSIONS]
        if len(tracks) == len(sources) > 1:
            self.add_tracks(tracks)
            return
        for source in sources:
            if isinstance(source, Episode) or not _is_label_file(source):
                self.add_earlier_cut(resolve_episode(self.snapshot, source))
            else:
                text = read_transcript_text(path := Path(source))
                if not self.add_export(text, path):
                    self.add_text(text, path, host)

    def add_export(self, text: str, path: Path, is_current: bool = False) -> bool:
        """Return False if `text` is not one of this show's exports, edited or not."""
        try:
            record = OutputRegistry(self.snapshot.directory).get(path)
            variants = ExportHistory(self.snapshot.directory).list_variants()
            allowed = Variant.combine([*variants, record.variant if record else Variant()])
            if not is_current and not read_export(text, path, lambda *_: False, allowed):
                return False
            episode = (
                self.episode
                or (record and self.snapshot.catalog.by_hash.get(record.episode_hash))
                or self._infer_episode(path, text)
            )
            record = record if record and record.episode_hash == episode.hash else None
            revisions = self._get_revisions(episode)
        except LexdiarError:  # the other readers may do better, or else report it
            return False
        if not (edits := revisions.read_edits(text, path, record, is_current)):
            return False
        if comment_count := count_comments(path):
            comments = format_count(comment_count, "comment")
            edits.omissions.append(f"{path} has {comments}; comments are not imported")
        self.source_names.append(path.name)
        self.edits.append((episode, edits))
        if not edits.omissions:
            self.digests[path] = compute_digest(path.read_bytes())
        return True

    def add_text(self, text: str, source: Path | str, host: str | None = None) -> None:
        self.source_names.append(source.name if isinstance(source, Path) else source)
        if (rows := parse_table(text, source, importers.PAPER_COLUMNS)) is not None:
            host = validate_name(host or importers.PAPER_HOST)
            self.waiting.update(importers.read_paper_labels(rows, host))
        elif rows := parse_table(text, source, ("start", "end", "speaker")):
            self._add_rows(rows, source)
        else:
            self._add_transcript(text, source)

    def add_earlier_cut(self, old: Episode) -> None:
        if not self.episode or old.hash == self.episode.hash:
            raise LexdiarError(
                f"say which re-edited episode gets the labels of {old.title}, with --episode"
            )
        store, load = self.snapshot.labels, self.snapshot.transcripts.load
        transcripts = load(old).transcript, load(self.episode).transcript
        moved = importers.transfer_labels(
            store.get_labels(old), store.get_corrections(old), *transcripts
        )
        if not moved:
            raise LexdiarError(
                f"{self.episode.stem} is not a version of {old.title}: they share few words"
            )
        self.source_names.append(old.title)
        self.labels[self.episode] += moved[0]
        self.corrections += moved[1]

    def add_tracks(self, tracks: Sequence[tuple[str, Path]]) -> None:
        snapshot, episode = self.snapshot, self.episode or self._infer_episode("the tracks")
        recordings = {validate_name(name): open_recording(path) for name, path in tracks}
        if len(recordings) < len(tracks):
            raise LexdiarError("two tracks have one name; give each as NAME=FILE")
        mix = open_episode_audio(snapshot.directory, snapshot.cache, episode)
        transcript = snapshot.transcripts.load(episode, with_embeddings=False).transcript
        self.source_names.append(format_count(len(tracks), "microphone track"))
        self.labels[episode] += label_from_tracks(recordings, mix, transcript)

    def make_change(self, current: ShowSnapshot) -> Change:
        store, edits = current.labels, FileEdits()
        if self.episode:
            edits |= add_corrections(current, self.episode, self.corrections).edits
        for episode, labels in self.labels.items():
            renamed = list(map(self._apply_renames, labels))
            edits |= store.encode_labels(
                episode, overlay_labels(store.get_labels(episode), renamed)
            )
        for episode, each in self.edits:
            labels = list(map(self._apply_renames, each.labels))
            edits |= add_labels(current.with_edits(edits), episode, labels).edits
            edits |= add_corrections(current.with_edits(edits), episode, each.corrections).edits
        if self.waiting:
            edits |= store.encode_waiting([*store.waiting, *self._list_renamed_waiting()])
            edits |= encode_waiting_labels(current.with_edits(edits), current.catalog.episodes)
        return Change(edits, f"{IMPORT_DESCRIPTION} {', '.join(self.source_names)}")

    def summarize(self, after: ShowSnapshot) -> Imported:
        shares = {}
        for episode, labels in self.labels.items():
            stored = self.snapshot.transcripts.load_optional(episode, with_embeddings=False)
            if stored and stored.transcript.texts:
                shares[episode] = float((label_words(stored.transcript, labels).origins > 0).mean())
        still_waiting = len(set(self._list_renamed_waiting()).intersection(after.labels.waiting))
        label_count = sum(map(len, self.labels.values())) + len(self.waiting) - still_waiting
        return Imported(
            label_count + sum(len(each.labels) for _, each in self.edits),
            shares,
            still_waiting,
            {episode: self._list_speakers(episode) for episode in shares},
            sum(len(each.corrections) for _, each in self.edits),
            [
                (episode, *pair)
                for episode, each in self.edits
                for pair in sorted(each.descriptions)
            ],
            [omission for _, each in self.edits for omission in each.omissions],
        )

    def _get_revisions(self, episode: Episode) -> EpisodeRevisions:
        """The files of one episode share an instance, which merges their edits."""
        if episode.hash not in self._revisions:
            self._revisions[episode.hash] = EpisodeRevisions(self._identifier, episode)
        return self._revisions[episode.hash]

    def _list_speakers(self, episode: Episode) -> list[str]:
        names = (self._apply_renames(label).speaker for label in self.labels[episode])
        return list(dict.fromkeys(filter(None, names)))

    @cached_property
    def _identifier(self) -> SpeakerIdentifier:
        return SpeakerIdentifier(self.snapshot)

    @cached_property
    def _renames(self) -> dict[str, str]:
        """Maps former names, folded, to current ones. A name that someone has taken is left out."""
        renames = {fold_name(old): new for old, new in self.snapshot.labels.renames.items()}
        people = list_people(self.snapshot) if renames else {}
        return {old: new for old, new in renames.items() if old not in people}

    def _apply_renames(self, label: Label) -> Label:
        new_name = self._renames.get(fold_name(label.speaker))
        return replace(label, speaker=new_name) if new_name else label

    def _list_renamed_waiting(self) -> list[WaitingLabel]:
        return [each._replace(label=self._apply_renames(each.label)) for each in self.waiting]

    def _add_rows(self, rows: Sequence[Row], source: Path | str) -> None:
        """A table from `labels export` gives each row's episode."""
        needs_default = not all(row["hash"] for row in rows)
        default = (self.episode or self._infer_episode(source)) if needs_default else None
        starts, labels = defaultdict(list), defaultdict(list)
        for row in rows:
            episode = (
                self.snapshot.catalog.by_hash.get(row["hash"].lower()) if row["hash"] else default
            )
            if not episode:
                raise row.make_error(f"the show has no episode with the hash {row['hash']}")
            if not self.episode or self.episode.hash == episode.hash:
                label = replace(read_label(row, LabelSource.IMPORTED, is_stored=False), notes=())
                labels[self.episode or episode].append(label)
                starts[episode].append((row.location, label.start))
        for episode, episode_starts in starts.items():
            self._check_times(episode, episode_starts)
        if self.takes_text and default:
            self._add_wording(
                default, [Passage(row.location, None, row["text"]) for row in rows], source
            )
        is_foreign = _has_foreign_ids(rows)
        for episode, each in labels.items():
            self.labels[episode] += self._map_speaker_ids(episode, each) if is_foreign else each

    def _add_transcript(self, text: str, source: Path | str) -> None:
        """Find the episode, and read `text` with the help of its words."""
        episode = self.episode or self._infer_episode(source, text)
        stored = self.snapshot.transcripts.load(episode, with_embeddings=False)
        # Checked before the reader drops the lines that are not spoken, which raises the coverage.
        if len(texts := read_speech(text, source)) > 1:
            importers.align_to_episode(texts, source, stored.transcript, episode.title)
        match_speech = partial(match_fragments, hypothesis=stored.transcript.texts)
        self._add_passages(episode, stored, read_passages(text, source, match_speech), source)

    def _add_passages(
        self,
        episode: Episode,
        stored: StoredTranscript,
        passages: Sequence[Passage],
        source: Path | str,
    ) -> None:
        if self.takes_text:
            self._add_wording(episode, passages, source)
        if not any(passage.speaker for passage in passages):
            if self.takes_text:
                return
            raise LexdiarError(
                f"{source} names no speaker; give captions with names, RTTM, Audacity labels, a"
                " table with start, end and speaker columns, or a script of `Name: text` lines"
            )
        if not any(passage.text for passage in passages):
            starts = [(each.location, each.span[0]) for each in passages if each.span]
            self._check_times(episode, starts)
        labels = importers.label_from_passages(passages, stored.transcript, episode.title)
        self.labels[episode] += [
            replace(label, end=min(label.end, max(stored.duration, label.start)))
            for label in self._map_speaker_ids(episode, labels)
        ]

    def _add_wording(
        self, episode: Episode, passages: Sequence[Passage], source: Path | str
    ) -> None:
        if not any(passage.text for passage in passages):
            raise LexdiarError(f"{source} has no text for --text to take")
        self.edits.append((episode, self._get_revisions(episode).take_wording(passages)))

    def _map_speaker_ids(self, episode: Episode, labels: list[Label]) -> list[Label]:
        if not any(is_speaker_id(label.speaker) for label in labels):
            return labels
        attributed = self._identifier.attribute(episode)
        voices, names = attributed.voices.numbers, attributed.speakers.numbered_names
        return map_speaker_ids(labels, attributed.transcript, voices, names)

    def _infer_episode(self, source: Path | str, text: str = "") -> Episode:
        """Go by the file's name, then by there being only one episode, then by the words."""
        snapshot = self.snapshot
        snapshot.directory.require_show()
        episodes, stem = snapshot.catalog.episodes, Path(source).stem
        namesakes = [each for each in episodes if each.matches_name(stem) or each.hash in stem]
        if len(candidates := namesakes or episodes) == 1:
            return candidates[0]
        if texts := read_speech(text, source):
            candidates = [
                episode
                for episode in snapshot.transcribed_episodes
                if (stored := snapshot.transcripts.load_optional(episode, with_embeddings=False))
                and importers.is_same_episode(align_words(texts, stored.transcript.texts))
            ]
            if len(candidates) == 1:
                return candidates[0]
            if not candidates:
                raise LexdiarError(f"no episode of the show has the words of {source}")
        raise LexdiarError(f"say which episode goes with {source}, with --episode")

    def _check_times(self, episode: Episode, starts: Sequence[tuple[str, float]]) -> None:
        stored = self.snapshot.transcripts.load_optional(episode, with_embeddings=False)
        for location, start in starts:
            if stored and start > stored.duration + END_TOLERANCE_SECONDS:
                raise LexdiarError(
                    f"{location}: {start:g} s is past the end of {episode.title}, at"
                    f" {stored.duration:.0f} s"
                )


def import_published_transcript(
    snapshot: ShowSnapshot, episode: Episode, item: Item, web: WebClient
) -> ShowSnapshot:
    """Take labels from the transcript that a feed links to, once. A failure is only a warning."""
    if episode.hash in snapshot.labels.imported_hashes:
        return snapshot
    name, progress, content = f"the transcript of {item.title}", snapshot.directory.progress, None
    try:
        content = web.fetch_bytes(item.transcripts[0])
        label_import = LabelImport(snapshot, episode)
        label_import.add_text(decode_text(content, name), name)
        snapshot = apply_if_needed(snapshot, label_import.make_change)
        share = label_import.summarize(snapshot).shares.get(episode, 0)
        progress.say(f"The published transcript labels {share:.0%} of the words.")
    except LexdiarError as error:
        progress.warn(f"no labels from {name}: {error}")
    if content is None:
        return snapshot
    # Not journaled: after an undo of the import, the next run must not repeat it.
    return apply_if_needed(
        snapshot, lambda current: Change(current.labels.encode_imported(episode))
    )


def _has_foreign_ids(rows: Sequence[Row]) -> bool:
    """In a table from `labels export`, or as its only ID, `Speaker 2` is this show's voice 2."""
    ids = {row["speaker"] for row in rows if is_speaker_id(row["speaker"])}
    is_own_spelling = len(ids) == 1 and re.fullmatch(r"Speaker [1-9]\d*", min(ids))
    return not is_own_spelling and not any(row["hash"] or row["origin"] for row in rows)


def _is_label_file(source: StrPath) -> bool:
    """Otherwise `source` is an episode's audio or title."""
    extension = _get_extension(source)
    is_file_name = Path(source).exists() or extension in (*FORMATS, "tsv")
    return is_file_name and extension not in MEDIA_EXTENSIONS


def _parse_track(source: StrPath) -> tuple[str, Path]:
    """Read `NAME=FILE`, or a file that is named after its person."""
    name, _, path = str(source).partition("=")
    if path and not Path(source).exists():
        return name, Path(path)
    return Path(source).stem, Path(source)


def _get_extension(source: StrPath) -> str:
    return Path(source).suffix[1:].lower()
