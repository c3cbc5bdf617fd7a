"""Taking back an exported file that was edited: changed words and speakers, and nothing else."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress, groupby

import numpy as np
from rapidfuzz.distance import OSA

from lexdiar.errors import LexdiarError
from lexdiar.formats.cues import DEFAULT_LINE_COLUMNS
from lexdiar.formats.document import Passage
from lexdiar.formats.exports import read_export, require_separate_turns
from lexdiar.formats.layout import Variant
from lexdiar.labels.clean_edits import CleanedWords
from lexdiar.labels.episodes import Episode, normalize_text
from lexdiar.labels.merging import choose_base_versions, merge_word
from lexdiar.labels.records import Correction, Label
from lexdiar.labels.revisions import ExportedWords, Revision, compare_words, tokenize_passages
from lexdiar.labels.rows import read_name
from lexdiar.pipeline.export_matching import (
    MIN_MATCHING_STARTS,
    find_changed_times,
    has_exported_paragraphs,
    is_reworded,
)
from lexdiar.pipeline.exported_names import NameDetector
from lexdiar.publish.captions import make_version, render_captions
from lexdiar.store.derived.attribution import SpeakerIdentifier
from lexdiar.store.exports import ExportedVersion, ExportHistory, Turns
from lexdiar.store.journal import Action, Journal
from lexdiar.store.keys import compute_digest
from lexdiar.store.outputs import OutputRecord, OutputRegistry
from lexdiar.text.people import fold_name, is_unnamed
from lexdiar.text.sentences import collapse_spaces
from lexdiar.transcript import Indices, Mask, find_runs

MIN_EQUAL_TOKENS = 0.5  # of a file's words, for it to be our export
UNEXPECTED_CLEANING_CHANGES = 5  # by which a file must be closer to a form that no record gives
MAX_DELETED_FRACTION, MAX_DELETED_WORDS = 0.25, 50  # with more of both, the file was cut short
MAX_LINE_EXCESS = 1.25  # of the line length, after an edit
IMPORT_DESCRIPTION = "import labels from"
MAX_QUOTED_CHARACTERS = 60


@dataclass(slots=True)
class TranscriptEdits:
    labels: list[Label] = field(default_factory=list)
    corrections: list[Correction] = field(default_factory=list)
    descriptions: list[tuple[float, str]] = field(default_factory=list)  # each with its time
    omissions: list[str] = field(default_factory=list)  # what the file has, and the show will not


class EpisodeRevisions:
    """Compares files with the exported versions of one episode."""

    def __init__(self, identifier: SpeakerIdentifier, episode: Episode) -> None:
        self._snapshot, self._episode = identifier.snapshot, episode
        self._attributed = identifier.attribute(episode)
        self._current = make_version(self._attributed, Variant())
        self._people = identifier.trainer.manifest.people
        self._merged_texts = list(self._current.words.texts)  # with the files read so far

    def read_edits(
        self, text: str, source: object, record: OutputRecord | None, is_current: bool
    ) -> TranscriptEdits | None:
        """Return None if `text` is no export of this episode.

        `record` is of the file that lexdiar wrote at `source`. `is_current` says that `text`
        was made from the current version.
        """
        variants = ExportHistory(self._snapshot.directory).list_variants(self._episode.hash)
        variants = (set() if is_current else variants) | ({record.variant} if record else set())
        if not (
            passages := read_export(text, source, self._names.is_name, Variant.combine(variants))
        ):
            return None
        passages = list(map(self._names.unwrap_names, passages))
        form = self._detect_form(passages, variants, record)
        if form.untimed and form not in {each._replace(clean=False) for each in variants}:
            return None
        is_subtitles = re.search(r"\d --> \d", text)
        if not record and is_subtitles and self._has_foreign_lines(passages, form):
            return None
        first_named = next((each for each in passages if each.speaker), None)
        if form.nameless:
            passages = [replace(each, speaker=None, shown_speaker=None) for each in passages]
        is_unrecorded = bool(record and not record.content_key)
        if record and is_unrecorded and self._is_current_output(record):
            is_current, is_unrecorded = True, False
        candidates = self._list_candidates(record, is_current)
        expected_cleanings = {record.variant.clean} if record else {v.clean for v in variants}
        version, revision = _find_base(candidates, passages, expected_cleanings)
        # The file may come from any of these.
        bases = [version, *(v for v in candidates if v.words.has_same_times(version.words))]
        needs_resemblance = form.untimed and not (record and record.variant.untimed)
        if needs_resemblance and not self._resembles_export(source, passages, bases, revision):
            return None
        # A paragraph that has no time and no exported word is a note.
        is_kept = [bool(each.span) or n in revision.matched for n, each in enumerate(passages)]
        notes = [each for each, kept in zip(passages, is_kept, strict=True) if not kept]
        if notes:
            version, revision = _find_base([version], passages := [*compress(passages, is_kept)])
        token_count = sum(len(each.text.split()) for each in passages)
        mismatches = find_changed_times(passages, bases, self._attributed.stored.cues)
        timed_count = sum(bool(each.span) for each in passages)
        if not is_current and (
            revision.equal_count < MIN_EQUAL_TOKENS * min(token_count, len(version.words.tokens))
            or len(mismatches) > (1 - MIN_MATCHING_STARTS) * timed_count
        ):
            return None
        word_count = len(version.words.tokens)
        if revision.deleted_count > max(MAX_DELETED_FRACTION * word_count, MAX_DELETED_WORDS):
            raise LexdiarError(
                f"{source} lacks {revision.deleted_count:,} of the {word_count:,} words that were"
                " exported, which would be deleted; import the whole file, or delete less at once"
            )
        names = {name for each in bases for _, name in each.turns}
        require_separate_turns(passages, self._names.exported_text, form, names)
        cleaned = self._get_cleaned_words(version)
        edits = self._merge_text_edits(version, cleaned, passages, revision)
        if form.nameless and first_named:
            edits.omissions.append(
                f"{first_named.location}: the file was exported without names, so"
                f" {first_named.speaker!r} and any later names were left out"
            )
        if self._has_lost_labels(version):
            version = replace(version, turns=self._current.turns, cue_turns=self._current.cue_turns)
            bases = [version]
        passages = _apply_shown_names(bases, passages, revision)
        is_edited, is_outdated = self._classify_speakers(bases, passages, revision)
        if len(candidates) > 1:
            self._report_version(source, version, expected_cleanings, bool(is_outdated.any()))
        turns = list(_iter_changed_turns(version, passages, revision, is_edited))
        if is_unrecorded and turns:
            edits.omissions.append(
                f"{source} was written by an earlier lexdiar or another copy of the show, so its"
                " speakers cannot be told from old guesses; only its words were taken"
            )
        for first, stop, old_name, passage in () if is_unrecorded else turns:
            name = _read_new_name(passage)
            indices = cleaned.extend_range(first, stop) if cleaned else (first, stop)
            edits.labels.append(Label(*version.words.get_span(*indices), name))
            quote = _quote_words(
                revision.texts.get(n, version.words.texts[n]) for n in range(first, stop)
            )
            edits.descriptions.append((edits.labels[-1].start, f"{old_name} → {name}: {quote}"))
        edits.omissions += [
            f"{each.location}: {_quote_words([each.text])} is in place of no recognised word,"
            " so it was left out"
            for each in [*notes, *(passages[index] for index in dict.fromkeys(revision.unplaced))]
            if each.text.strip()
        ]
        edits.omissions += [
            f"{each.location}: changed times are not taken" for each in mismatches[:1]
        ]
        return edits

    def take_wording(self, passages: Sequence[Passage]) -> TranscriptEdits:
        """Correct the words by someone else's transcript, where it covers them."""
        words = self._current.words
        texts = compare_words(words, passages, tokenize_passages(passages), True).texts
        return _make_corrections(words, texts, texts)

    def _merge_text_edits(
        self,
        version: ExportedVersion,
        cleaned: CleanedWords | None,
        passages: Sequence[Passage],
        revision: Revision,
    ) -> TranscriptEdits:
        """Return the corrections that add the file's changes to the current words."""
        reinserted = {
            index: text
            for index, text in revision.texts.items()
            if cleaned and cleaned.is_reinsertion(index, text)
        }
        edited = {index: text for index, text in revision.texts.items() if index not in reinserted}
        corrected = cleaned.convert_edits(edited) if cleaned else edited
        base, texts = version.verbatim or version.words, self._merged_texts
        if base.has_same_times(self._current.words):
            merged = {
                index: merge_word(base.texts[index], text, texts[index])
                for index, text in corrected.items()
            }
            corrected = {n: text for n, text in merged.items() if text != texts[n]}
            edited = {n: text for n, text in edited.items() if n in corrected or n not in merged}
            self._merged_texts = [corrected.get(n, text) for n, text in enumerate(texts)]
        edits = _make_corrections(version.words, edited, corrected)
        edits.omissions += [
            f"{passages[revision.passage_indices[index]].location}: the words of"
            f" {_quote_words([text])} are stored already, and only --clean drops them"
            for index, text in reinserted.items()
        ]
        return edits

    def _classify_speakers(
        self, bases: Sequence[ExportedVersion], passages: Sequence[Passage], revision: Revision
    ) -> tuple[Mask, Mask]:
        """Return the words to label, and those whose speaker has changed since one of `bases`."""
        is_edited = _find_changed_speakers(bases, passages, revision)
        if not bases[0].words.has_same_times(self._current.words):
            return is_edited, ~is_edited
        differs = _find_changed_speakers([self._current], passages, revision)
        # An edit that agrees with the current guess confirms it, unless a label already has.
        is_confirmed = _find_changed_speakers(bases[:1], passages, revision) & ~differs
        is_confirmed &= ~self._attributed.word_labels.verified
        return (is_edited & differs) | is_confirmed, differs & ~is_edited

    def _detect_form(
        self,
        passages: Sequence[Passage],
        variants: Collection[Variant],
        record: OutputRecord | None,
    ) -> Variant:
        """A file that was exported without names is nameless even if some were added."""
        turn_count = sum(bool(name) for name, _ in groupby(each.speaker for each in passages))
        is_nameless = (record and record.variant.nameless) or (
            any(each.nameless for each in variants)
            and (not passages[0].speaker or 2 * turn_count <= len(self._current.turns))
        )
        return Variant(nameless=bool(is_nameless), untimed=not any(each.span for each in passages))

    def _list_candidates(
        self, record: OutputRecord | None, is_current: bool
    ) -> list[ExportedVersion]:
        """Return the versions that the file may come from, the most likely first."""
        if is_current:
            return [self._current_clean if record and record.variant.clean else self._current]
        key = record.content_key if record and not record.is_refreshed else None
        if recorded := [each for each in self._versions if key and each.content_key == key]:
            return recorded
        if record and record.content_key and not any(each.verbatim for each in self._versions):
            return [self._current_clean] if record.variant.clean else self._versions
        # Another copy of the show may have cleaned the file, which must not delete the fillers.
        return [self._current, self._current_clean, *self._versions[1:]]

    def _resembles_export(
        self,
        source: object,
        passages: Sequence[Passage],
        bases: Sequence[ExportedVersion],
        revision: Revision,
    ) -> bool:
        """Without times, only the paragraphs and the wording tell an export from a script."""
        if not any(has_exported_paragraphs(passages, each) for each in bases):
            return False
        if is_reworded(revision):
            self._snapshot.directory.progress.warn(
                f"{source} has no times and differs much from what was exported, so it is read as"
                " someone else's transcript; if it is an edited export, give it its original path"
            )
        return not is_reworded(revision)

    def _report_version(
        self,
        source: object,
        version: ExportedVersion,
        expected_cleanings: Collection[bool],
        has_outdated_speakers: bool,
    ) -> None:
        say = self._snapshot.directory.progress.say
        current = self._current_clean if version.verbatim else self._current
        if version.verbatim and set(expected_cleanings) != {True}:
            say(f"{source} matches a cleaned export, so the fillers that it lacks stay stored.")
        has_outdated_words = list(version.words.texts) != list(current.words.texts)
        if has_outdated_words or has_outdated_speakers or version.turns != current.turns:
            say(
                f"{source} matches an earlier export, so the changes since then are kept."
                " To take one of those back, use `lexdiar edit`, or edit a new export in place."
            )

    def _get_cleaned_words(self, version: ExportedVersion) -> CleanedWords | None:
        if not version.verbatim:
            return None
        languages = self._attributed.stored.provenance.languages
        return CleanedWords(
            version.verbatim.texts, version.words.texts, version.list_speakers(), languages
        )

    @cached_property
    def _current_clean(self) -> ExportedVersion:
        return make_version(self._attributed, Variant(clean=True))

    @cached_property
    def _versions(self) -> list[ExportedVersion]:
        history = ExportHistory(self._snapshot.directory)
        undone = _list_undone_imports(Journal(self._snapshot.directory))
        versions = history.iter_versions(self._episode.hash)
        return [
            self._current,
            *(v for v in versions if not any(v.sequence in each for each in undone)),
        ]

    def _has_lost_labels(self, version: ExportedVersion) -> bool:
        """Whether people have left the show since `version` by no recorded change.

        The label files were then deleted, and the export is what is left of them.
        """
        names = {name for _, name in version.turns if not is_unnamed(name)}
        return (
            bool(names - set(self._people))
            and not self._snapshot.labels.get_digest(self._episode)
            and version.sequence == Journal(self._snapshot.directory).last_sequence
            and len(version.words.texts) == len(self._current.words.texts)
        )

    def _has_foreign_lines(self, cues: Sequence[Passage], form: Variant) -> bool:
        """Another tool's captions may have our times, but not our line breaks and bare names."""
        records = OutputRegistry(self._snapshot.directory).iter_files(only_captions=True)
        widths = [DEFAULT_LINE_COLUMNS, *(each.layout.line_length or 0 for _, each in records)]
        limit = MAX_LINE_EXCESS * max(widths)
        long_count = sum(max(map(len, cue.text.split("\n"))) > limit for cue in cues)
        is_decorated = not form.nameless and all((cue.speaker or "[")[0] in "[(>-" for cue in cues)
        return is_decorated or (not self._attributed.stored.cues and 2 * long_count > len(cues))

    def _is_current_output(self, record: OutputRecord) -> bool:
        content = render_captions(self._snapshot, self._attributed, record.extension, record.layout)
        return compute_digest(content) == record.digest

    @cached_property
    def _names(self) -> NameDetector:
        return NameDetector(self._versions, [*self._people, *self._snapshot.settings.people])


def _make_corrections(
    words: ExportedWords, edited: Mapping[int, str], corrected: Mapping[int, str]
) -> TranscriptEdits:
    """`edited` has the file's changed texts by word index, and `corrected` those to store."""
    edits = TranscriptEdits()
    edits.corrections = [
        Correction(*words.get_span(index, index + 1), collapse_spaces(text))
        for index, text in corrected.items()
    ]
    is_changed = np.isin(range(len(words.texts)), list(edited))
    for first, stop in (each for each in find_runs(is_changed) if is_changed[each[0]]):
        old, new = words.texts[first:stop], [edited[index] for index in range(first, stop)]
        description = f"{_quote_words(old)} → {_quote_words(new)}"
        edits.descriptions.append((float(words.times[first, 0]), description))
    return edits


def _find_base(
    versions: Sequence[ExportedVersion],
    passages: Sequence[Passage],
    expected_cleanings: Collection[bool] = (),
) -> tuple[ExportedVersion, Revision]:
    """Return the version to compare `passages` with, and that comparison.

    It is the first of the nearest `versions`, with another's text wherever the file has that.
    Only the words decide between clean and verbatim, since each may have other speakers on record.
    `expected_cleanings` has the values of `Variant.clean` that are on record, if any is.
    """
    tokens, revisions = tokenize_passages(passages), dict[int, Revision]()

    def count_changes(version: ExportedVersion) -> int:
        if (key := id(version.words)) not in revisions:
            revisions[key] = compare_words(version.words, passages, tokens, is_partial=False)
        is_changed = _find_changed_speakers([version], passages, revisions[key])
        return len(revisions[key].texts) + int(is_changed.sum())

    def combine_versions(is_clean: bool) -> tuple[ExportedVersion, Revision]:
        group = [each for each in versions if each.variant.clean == is_clean]
        nearest = min(group, key=count_changes)
        group = [nearest, *(each for each in group if each.words.has_same_times(nearest.words))]
        revision = revisions[id(nearest.words)]
        choices = choose_base_versions([each.words.texts for each in group], revision.texts)
        if not choices:
            return nearest, revision
        words = _combine_words([each.words for each in group], choices)
        verbatim = nearest.verbatim and _combine_words(
            [each.verbatim or each.words for each in group], choices
        )
        revision = compare_words(words, passages, tokens, is_partial=False)
        return replace(nearest, words=words, verbatim=verbatim), revision

    def compute_cost(pair: tuple[ExportedVersion, Revision]) -> int:
        is_unexpected = bool(expected_cleanings) and pair[0].variant.clean not in expected_cleanings
        return len(pair[1].texts) + UNEXPECTED_CLEANING_CHANGES * is_unexpected

    cleanings = dict.fromkeys(each.variant.clean for each in versions)
    return min(map(combine_versions, cleanings), key=compute_cost)


def _combine_words(versions: Sequence[ExportedWords], choices: Mapping[int, int]) -> ExportedWords:
    indices = range(len(versions[0].texts))
    return replace(versions[0], texts=[versions[choices.get(n, 0)].texts[n] for n in indices])


def _read_new_name(passage: Passage) -> str:
    name = read_name(passage.speaker or "", passage.location, is_stored=False)
    word, _, number = normalize_text(name).rpartition(" ")
    is_misspelled = number.isdecimal() and OSA.distance(word, "speaker") <= 2
    if name.endswith("?") or (is_misspelled and not is_unnamed(name)):
        raise LexdiarError(f"{passage.location}: {name!r} is neither a name nor a voice's number")
    return name


def _list_undone_imports(journal: Journal) -> list[range]:
    """Return the journal's sequence numbers from each import to its undo.

    Against a version from that time, the file would seem unedited if it is imported again.
    """
    starts: dict[str, int] = {}
    ranges = []
    for entry in journal.entries:
        if entry.action is Action.UNDO and entry.id in starts:
            ranges.append(range(starts.pop(entry.id), entry.sequence))
        elif entry.description.startswith(IMPORT_DESCRIPTION):
            starts[entry.id] = entry.sequence
    return ranges


def _find_changed_speakers(
    versions: Sequence[ExportedVersion], passages: Sequence[Passage], revision: Revision
) -> Mask:
    """Return the words whose speaker in `passages` is theirs in none of `versions`."""
    ids: dict[str, int] = {"": -1}

    def get_ids(names: Iterable[str | None]) -> Indices:
        return np.array(
            [ids.setdefault(fold_name(each or ""), len(ids)) for each in names], np.intp
        )

    passage_indices = np.array(revision.passage_indices, np.intp)
    new_ids = get_ids([*(each.speaker for each in passages), None])[passage_indices]
    is_changed: Mask = new_ids != -1
    for turns in (each for version in versions for each in (version.turns, version.cue_turns)):
        old_ids = get_ids(name for _, name in turns)
        is_changed &= new_ids != old_ids[_find_turn_indices(turns, len(new_ids))]
    return is_changed


def _find_turn_indices(turns: Turns, word_count: int) -> Indices:
    return np.searchsorted([first for first, _ in turns], np.arange(word_count), "right") - 1


def _apply_shown_names(
    bases: Sequence[ExportedVersion], passages: list[Passage], revision: Revision
) -> list[Passage]:
    """Where a cue has a name in its voice tag and in its text, the one that was edited counts."""
    shown, result = [replace(each, speaker=each.shown_speaker) for each in passages], passages[:]
    changed_tags, changed_texts = (
        set(compress(revision.passage_indices, _find_changed_speakers(bases, each, revision)))
        for each in (passages, shown)
    )
    for index in sorted(changed_texts):
        tag, name = passages[index].speaker or "", shown[index].speaker or ""
        if index in changed_tags and fold_name(tag) != fold_name(name):
            raise LexdiarError(
                f"{passages[index].location}: the voice tag has {tag!r}, and the text has {name!r}"
            )
        result[index] = shown[index]
    return result


def _iter_changed_turns(
    version: ExportedVersion, passages: Sequence[Passage], revision: Revision, is_edited: Mask
) -> Iterator[tuple[int, int, str, Passage]]:
    """Yield the word range, the old name and the first passage of each change of speaker."""
    turn_indices = _find_turn_indices(version.turns, len(is_edited))
    passage_indices = np.where(is_edited, revision.passage_indices, -1)
    kept = np.flatnonzero(np.array(revision.passage_indices) >= 0)
    names = np.array([*(each.speaker or "" for each in passages), ""])[passage_indices[kept]]
    for start, stop in find_runs(turn_indices[kept], names):
        if names[start]:
            first, last = int(kept[start]), int(kept[stop - 1])
            yield (
                first,
                last + 1,
                version.turns[turn_indices[first]][1],
                passages[passage_indices[first]],
            )


def _quote_words(texts: Iterable[str]) -> str:
    text = " ".join("".join(texts).split())
    return f'"{text[:MAX_QUOTED_CHARACTERS]}{"…" * (len(text) > MAX_QUOTED_CHARACTERS)}"'
