"""The one way to change `show.toml` and `labels/`, and to bring the outputs up to date."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from lexdiar.errors import MissingTranscriptError
from lexdiar.labels.episodes import Episode
from lexdiar.pipeline.health import check_label_files
from lexdiar.pipeline.reach import Reach, measure_reach
from lexdiar.progress import format_count
from lexdiar.publish.captions import RefreshResult, group_caption_files, stage_refresh
from lexdiar.publish.site.refresh import SiteRefresh
from lexdiar.publish.transaction import OutputTransaction, run_transaction
from lexdiar.store import user_files
from lexdiar.store.derived.attribution import SpeakerIdentifier
from lexdiar.store.derived.search_index import SearchIndex, erase_episodes
from lexdiar.store.derived.search_text import get_sentences, get_tokens
from lexdiar.store.derived.summaries import get_summary
from lexdiar.store.journal import Change, Journal, JournalEntry
from lexdiar.store.snapshot import ShowSnapshot

Edit = Callable[[ShowSnapshot], Change]  # may be called twice, so it has no side effect
EpisodeCallback = Callable[[Episode], None]


@dataclass(frozen=True, slots=True)
class ChangeResult:
    snapshot: ShowSnapshot  # with the change
    entry: JournalEntry | None  # None if no file changed, or the change is not journaled
    refreshed: RefreshResult
    reach: Reach | None  # None if there is no entry, or the outputs were not refreshed
    sites: SiteRefresh | None  # None if the outputs were not refreshed

    def report_refresh(self) -> list[Path]:
        """Say how far the change reached and how many files changed. Return their paths."""
        if self.reach and (self.reach.has_changes or self.reach.word_count is not None):
            self.snapshot.directory.progress.say(self.reach.describe())
        if paths := self.refreshed.paths:
            count = format_count(len(paths), "caption file")
            self.snapshot.directory.progress.say(f"Refreshed {count}.")
        for path in self.sites.list_changed_sites() if self.sites else ():
            self.snapshot.directory.progress.say(f"Refreshed the site in {path}.")
        return paths


def apply_change(
    snapshot: ShowSnapshot,
    edit: Edit,
    refresh: bool = True,
    on_episode: EpisodeCallback = lambda _: None,
    imported_digests: Mapping[Path, str] | None = None,
    is_eager: bool = False,
) -> ChangeResult:
    """Commit the journal entry, the edited files and the refreshed outputs in one transaction.

    `edit` gets the snapshot that is current under the lock, which may be newer than `snapshot`.
    Without `refresh`, the outputs are left for `synchronize`. `on_episode` is called after each
    episode is refreshed, and may raise to cancel. `imported_digests` are of files whose edits are
    all in this change, so that a caption file among them may be overwritten again. With
    `is_eager`, the summaries and the sentences of all episodes are computed too.
    """

    def build(transaction: OutputTransaction) -> ChangeResult:
        before = transaction.get_identifier()
        entry = _stage_change(transaction, edit(transaction.snapshot))
        for path, digest in (imported_digests or {}).items():
            if record := transaction.registry.get(path):
                # The file is no longer the version of `record.content_key`.
                transaction.registry.put(replace(record, digest=digest, is_refreshed=True))
        sites = SiteRefresh(transaction) if refresh else None
        refreshed = (
            _stage_outputs(transaction, sites, on_episode, is_eager) if sites else RefreshResult()
        )
        reach = measure_reach(before, transaction.get_identifier()) if entry and refresh else None
        return ChangeResult(transaction.snapshot, entry, refreshed, reach, sites)

    result = run_transaction(snapshot, build, prepare=refresh)
    if result.entry and user_files.REMOVED in result.entry.files:
        removed, listed = result.snapshot.catalog.removed.values(), snapshot.catalog.by_hash
        erase_episodes(result.snapshot.cache, (each for each in removed if each.hash in listed))
    for warning in result.refreshed.warnings:
        snapshot.directory.progress.warn(warning)
    if result.sites:
        result.sites.add_missing_audio()
    return result


def synchronize(
    snapshot: ShowSnapshot, on_episode: EpisodeCallback = lambda _: None
) -> ChangeResult:
    """Bring the classifier and every output file up to the current labels. It is idempotent."""
    return apply_change(snapshot, lambda _: Change(), on_episode=on_episode, is_eager=True)


def find_label_warnings(identifier: SpeakerIdentifier) -> Iterator[str]:
    """Yield a line for each reason that some labels have no effect."""
    snapshot = identifier.snapshot
    for kind, name in check_label_files(snapshot):
        description, next_step = kind.value
        yield f"{name} is not used. {description}: {next_step}"
    untranscribed = [
        episode
        for episode in snapshot.catalog.episodes
        if snapshot.labels.get_digest(episode) and not snapshot.transcripts.get_version(episode)
    ]
    if untranscribed:
        count = format_count(len(untranscribed), "labelled episode")
        yield (
            f"the show's model has not transcribed {count}, such as {untranscribed[0].title};"
            " the labels count after `lexdiar caption` on the audio"
        )
    if len(identifier.trainer.manifest.episodes_by_head) > 1:
        yield (
            "some labelled episodes have embeddings from another version of lexdiar;"
            " `lexdiar caption` on their audio lets all the labels train one classifier"
        )


def _stage_change(transaction: OutputTransaction, change: Change) -> JournalEntry | None:
    """Add the writes of `change`, and advance `transaction.snapshot` to their result."""
    directory, files = transaction.snapshot.directory, transaction.snapshot.files
    edits = {name: new for name, new in change.edits.items() if files.contents.get(name) != new}
    entry = None
    if change.description and (edits or change.change_id):
        diffs = change.intended_diffs | {
            name: (files.contents.get(name), new) for name, new in edits.items()
        }
        entry, journal_writes = Journal(directory).encode_change(change, diffs)
        transaction.writes |= journal_writes
        transaction.journal_sequence = entry.sequence
    if edits and files.format_version != user_files.LABELS_FORMAT:
        edits |= user_files.encode_format_version()
    if edits or entry:
        directory.require_writable()
    transaction.writes |= {directory.path / name: new for name, new in edits.items()}
    transaction.snapshot = transaction.snapshot.with_edits(edits)
    return entry


def _stage_outputs(
    transaction: OutputTransaction, sites: SiteRefresh, on_episode: EpisodeCallback, is_eager: bool
) -> RefreshResult:
    identifier, files = transaction.get_identifier(), group_caption_files(transaction)
    result = RefreshResult(warnings=list(find_label_warnings(identifier)))
    changed_episodes = []
    for episode in transaction.snapshot.catalog.episodes:
        with suppress(MissingTranscriptError):
            if transaction.is_preparation and _fill_cache(identifier, episode, is_eager):
                changed_episodes.append(episode)
        stage_refresh(transaction, episode, files.get(episode.hash, []), result)
        sites.add_episode(episode)
        on_episode(episode)
    sites.finish()
    result.warnings += sites.warnings
    result.current_paths |= sites.list_current_paths()
    if changed_episodes:
        SearchIndex(identifier).update(changed_episodes)
    return result


def _fill_cache(identifier: SpeakerIdentifier, episode: Episode, is_eager: bool) -> bool:
    """Compute what later commands read. Return whether any of it was out of date.

    Unless `is_eager`, what a reader can compute for itself in a moment is left to it.
    """
    identifier.get_word_speakers(episode)
    get_tokens(identifier, episode)
    if is_eager or identifier.is_loaded(episode):
        identifier.get_content(episode)
    if is_eager:
        get_summary(identifier, episode)
        get_sentences(identifier, episode)
    return identifier.is_loaded(episode)
