"""Staging every file of one site from one snapshot."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

from lexdiar.errors import MissingTranscriptError
from lexdiar.formats.layout import Layout
from lexdiar.labels.episodes import Episode
from lexdiar.publish.site import search_index, urls
from lexdiar.publish.site.files import SiteFiles
from lexdiar.publish.site.manifest import SiteOptions
from lexdiar.publish.site.pages import compute_theme_key, read_static_files, render_page
from lexdiar.publish.site.records import EpisodeEntry, PersonEntry, list_people
from lexdiar.publish.site.search_index import IndexLine
from lexdiar.publish.site.transcript import Paragraph, list_paragraphs
from lexdiar.publish.transaction import OutputTransaction
from lexdiar.store.derived.cache import CacheKind, make_key
from lexdiar.store.keys import compute_cache_key
from lexdiar.text.unicode import make_title

SITE_FORMAT = 2  # raise it when the same transcript gives other paragraphs, terms or postings


class SiteBuilder:
    """Call `add_episode` for each episode, and then `finish`."""

    def __init__(
        self, transaction: OutputTransaction, files: SiteFiles, options: SiteOptions
    ) -> None:
        self.files, self.options = files, options
        self.entries: list[EpisodeEntry] = []
        self.people: list[PersonEntry] = []
        self.confirmed_seconds = 0.0
        self.without_audio: list[Episode] = []
        self.errors: list[MissingTranscriptError] = []
        # A trial of another model does not change the site.
        model_key = replace(transaction.snapshot, model_override=None).model_key
        self._identifier = transaction.get_identifier(model_key)
        self._postings_loaders: dict[str, Callable[[], IndexLine]] = {}

    def add_episode(self, episode: Episode) -> None:
        """An episode with no transcript is left out, since its old page could have wrong names."""
        try:
            self._stage_episode(episode)
        except MissingTranscriptError as error:
            self.errors.append(error)
            self._find_audio_url(episode)  # keeps the copy

    def finish(self) -> None:
        # Newest first. Without dates, that is the last one added.
        self.entries = sorted(self.entries, key=lambda each: each.date)[::-1]
        self.people = list_people(self.entries)
        self._stage_page("index.html", urls.HOME_PAGE, episodes=self.entries, people=self.people)
        self._stage_page("people.html", "people.html", people=self.people)
        for person in self.people:
            self._stage_page("person.html", person.path, person=person)
        self._stage_search()
        for name, content in read_static_files().items():
            self.files.stage_file(name, compute_theme_key(), partial(bytes, content))
        self.files.stage_deletions()
        self.files.stage_manifest(self.options)

    def _stage_episode(self, episode: Episode) -> None:
        identifier, snapshot = self._identifier, self._identifier.snapshot
        content = identifier.get_content(episode)
        entry = EpisodeEntry(
            urls.make_episode_id(episode),
            make_title(episode.title),
            episode.date,
            urls.make_episode_path(episode),
            self._find_audio_url(episode),
            content.duration,
            content.language,
            content.talk,
            compute_cache_key(SITE_FORMAT, content.key, self.options.is_clean),
        )
        loaded: list[list[Paragraph]] = []

        def get_paragraphs() -> list[Paragraph]:
            if not loaded:
                layout = Layout(clean=self.options.is_clean)
                document = identifier.attribute(episode).make_document(layout)
                loaded.append(list_paragraphs(document.turns))
            return loaded[0]

        def get_postings() -> IndexLine:
            subject = f"{snapshot.transcripts.get_subject(episode)}/{self.options.is_clean}"
            postings = snapshot.cache.get_or_compute(
                make_key(CacheKind.SITE_POSTINGS, subject, entry.text_key),
                lambda: search_index.index_paragraphs(get_paragraphs()),
                IndexLine,
            )
            loaded.clear()  # `self` keeps this closure, and must not keep every episode's words
            return postings

        self._stage_page("episode.html", entry.path, get_paragraphs, episode=entry)
        self.files.stage_file(
            urls.make_text_path(episode),
            entry.text_key,
            lambda: search_index.encode_text(get_paragraphs()),
        )
        self._postings_loaders[entry.id] = cache(get_postings)
        if loaded:
            self._postings_loaders[entry.id]()
        self.entries.append(entry)
        self.confirmed_seconds += sum(content.confirmed_talk.values())
        if not entry.audio_url:
            self.without_audio.append(episode)

    def _find_audio_url(self, episode: Episode) -> str:
        if self.options.audio_url:
            return urls.make_audio_url(self.options.audio_url, episode)
        return next(filter(self.files.keep_file, urls.list_audio_paths(episode)), "")

    def _stage_search(self) -> None:
        index_key = compute_cache_key(
            [(each.id, each.text_key, each.language) for each in self.entries]
        )
        talk_seconds = sum(sum(each.talk.values()) for each in self.entries)
        shard_count = search_index.choose_shard_count(talk_seconds)

        @cache
        def get_lines() -> dict[str, IndexLine]:
            lines = {each.id: self._postings_loaders[each.id]() for each in self.entries}
            english = (lines[each.id] for each in self.entries if each.language in ("en", ""))
            forms = search_index.index_inflections(self._identifier.snapshot.cache, english)
            return lines | {search_index.FORMS_LINE_ID: forms}

        def encode_shard(shard_index: int) -> bytes:
            return search_index.encode_shard(get_lines(), shard_index, shard_count)

        for index in range(shard_count):
            path = search_index.make_shard_path(index)
            self.files.stage_file(path, (index_key, shard_count), partial(encode_shard, index))
        rows = [
            (each.id, each.title, each.date, each.path, each.audio_url, each.language)
            for each in self.entries
        ]
        catalog = {"version": index_key, "shardCount": shard_count, "episodes": rows}
        self._stage_page(
            "search.html",
            "search.html",
            catalog=catalog | search_index.INDEX_FORMAT,
            people=sorted((each.name, each.id) for each in self.people),
        )

    def _stage_page(
        self,
        template_name: str,
        path: str,
        get_paragraphs: Callable[[], list[Paragraph]] = list,
        **values: object,
    ) -> None:
        """`values` must change whenever the result of `get_paragraphs` does."""
        title = self.options.title
        self.files.stage_file(
            path,
            (compute_theme_key(), title, values),
            lambda: render_page(template_name, path, title, paragraphs=get_paragraphs(), **values),
        )
