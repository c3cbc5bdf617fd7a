"""The cast that one snapshot gives, and from it each episode's speakers.

An episode's captions are keyed by its own result, so a label leaves most episodes' cached values
valid. The modules that compute are imported on first use, which a cached result does not need.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING

from lexdiar.identification.speakers import EpisodeResult, EpisodeSpeakers, SettledLine, VoiceEntry
from lexdiar.labels.episodes import Episode
from lexdiar.store.derived.cache import CacheKind, make_key
from lexdiar.store.derived.training import ClassifierGetter, ClassifierTrainer
from lexdiar.store.keys import compute_cache_key
from lexdiar.store.snapshot import ShowSnapshot

if TYPE_CHECKING:
    from lexdiar.identification.cast import Cast
    from lexdiar.identification.linking import Links

NO_SPEAKERS = EpisodeSpeakers((), (), (), ())


@dataclass(frozen=True, slots=True)
class _EncodedResult:
    speakers: str  # JSON, like `entries`, which most commands need not parse
    entries: str
    speakers_key: str
    names_key: str


_NO_RESULT = _EncodedResult("", "{}", "", "")


class CastResolver:
    def __init__(self, snapshot: ShowSnapshot) -> None:
        self.snapshot, self.trainer = snapshot, ClassifierTrainer(snapshot)

    def resolve(self) -> None:
        """Do now what the first use would otherwise do."""
        _ = self._results

    def covers(self, snapshot: ShowSnapshot) -> bool:
        """Whether `snapshot` has the same voices as this one's, and differs at most in labels."""
        return snapshot is self.snapshot or _list_voice_inputs(snapshot) == self._voice_inputs

    def get_speakers_key(self, episode: Episode) -> str:
        """Return a value that changes with `get_speakers`, and is far quicker."""
        return self._get_result(episode).speakers_key

    def get_names_key(self, episode: Episode) -> str:
        """Like `get_speakers_key`, but it ignores confidences and suggestions."""
        return self._get_result(episode).names_key

    def get_speakers(self, episode: Episode) -> EpisodeSpeakers:
        if not (encoded := self._get_result(episode).speakers):
            return NO_SPEAKERS
        names, numbered_names, confidences, lines = map(tuple, json.loads(encoded))
        settled = tuple(SettledLine(*line) for line in lines)
        return EpisodeSpeakers(names, numbered_names, confidences, settled)

    def get_entries(self, episode: Episode) -> dict[str, VoiceEntry]:
        """Map what the captions call each of the episode's voices to its entry."""
        entries = json.loads(self._get_result(episode).entries)
        return {name: VoiceEntry(*fields) for name, fields in entries.items()}

    def identify_speakers(
        self, labelled_hashes: Collection[str] | None, get_classifier: ClassifierGetter
    ) -> dict[Episode, Callable[[], EpisodeResult]]:
        """Use the labels of `labelled_hashes` alone, or of all episodes if that is None."""
        results: dict[Episode, Callable[[], EpisodeResult]] = {}
        for head, (episodes, cast) in self._casts.items():
            hashes = set(self.trainer.manifest.episodes_by_head.get(head, ()))
            evidence = [
                (index, self.trainer.get_evidence(episode))
                for index, episode in enumerate(episodes)
                if episode.hash in hashes
                and (labelled_hashes is None or episode.hash in labelled_hashes)
            ]
            identify = cast.name_voices(self.links[head], evidence, partial(get_classifier, head))
            results |= {each: partial(identify, index) for index, each in enumerate(episodes)}
        return results

    @cached_property
    def links(self) -> dict[str, Links]:
        """By the hash of the head."""
        from lexdiar.identification.linking import Links

        links, snapshot = {}, self.snapshot
        for head, (_, cast) in self._casts.items():
            key = make_key(CacheKind.LINKS, f"{snapshot.model_key}/{head}", self._voices_key)
            links[head] = snapshot.cache.get_or_compute(key, cast.link_voices, Links)
        return links

    def _get_result(self, episode: Episode) -> _EncodedResult:
        return self._results.get(episode.hash, _NO_RESULT)

    @cached_property
    def _results(self) -> dict[str, _EncodedResult]:
        """By episode hash."""

        def compute() -> dict[str, _EncodedResult]:
            results = self.identify_speakers(None, self.trainer.get_classifier)
            return {each.hash: _encode_result(*identify()) for each, identify in results.items()}

        inputs = self._voices_key, self.trainer.manifest.identity
        key = make_key(CacheKind.CAST, self.snapshot.model_key, *inputs)
        return self.snapshot.cache.get_or_compute(key, compute, _EncodedResult)

    @cached_property
    def _casts(self) -> dict[str, tuple[list[Episode], Cast]]:
        """The embeddings of two heads are not comparable, so each head has its own cast."""
        from lexdiar.embedding import load_cohort
        from lexdiar.identification.cast import Cast, CastEpisode
        from lexdiar.store.derived.voices import get_doubtful_lines, get_profile

        snapshot, by_head = self.snapshot, defaultdict(list)
        for episode in sorted(snapshot.transcribed_episodes, key=lambda each: each.hash):
            if profiled := get_profile(snapshot, episode):
                provenance, get_lines = (
                    profiled.provenance,
                    partial(get_doubtful_lines, snapshot, episode),
                )
                cast_episode = CastEpisode(
                    profiled.profile, provenance.speaker_model, episode.speakers, get_lines
                )
                by_head[provenance.head].append((episode, cast_episode))
        return {
            head: (
                [episode for episode, _ in pairs],
                Cast([each for _, each in pairs], load_cohort(), head),
            )
            for head, pairs in by_head.items()
        }

    @cached_property
    def _voice_inputs(self) -> list[object]:
        return _list_voice_inputs(self.snapshot)

    @cached_property
    def _voices_key(self) -> str:
        return compute_cache_key(self._voice_inputs)


def _encode_result(speakers: EpisodeSpeakers, entries: dict[str, VoiceEntry]) -> _EncodedResult:
    encoded = json.dumps(list(vars(speakers).values()))
    line_names = [(line.first, line.stop, line.name) for line in speakers.lines]
    names_key = compute_cache_key(speakers.names, speakers.numbered_names, line_names)
    return _EncodedResult(encoded, json.dumps(entries), compute_cache_key(encoded), names_key)


def _list_voice_inputs(snapshot: ShowSnapshot) -> list[object]:
    episodes = sorted(snapshot.transcribed_episodes, key=lambda each: each.hash)
    return [(snapshot.transcripts.get_version(each), each.speakers) for each in episodes]
