"""The cue layout of each turn, cached so that a change lays out only the turns that it alters."""

from lexdiar.formats.cues import Cue, CueDraft, draft_cues, time_cues
from lexdiar.formats.layout import Layout
from lexdiar.store.derived.cache import CacheKind, DerivedCache, make_key
from lexdiar.store.derived.turns import TurnSequence

MAX_UNCACHED_FRACTION = 0.02  # of the turns; laying these out is quicker than storing all


def build_cached_cues(
    cache: DerivedCache, subject: str, turns: TurnSequence, layout: Layout, speaker_prefix: bool
) -> list[Cue]:
    """Return the result of `build_cues`. `subject` is that of the episode's transcript."""
    subject = f"{subject}/{layout.line_length}/{layout.cue_length}/{layout.clean}/{speaker_prefix}"
    # The salt changes with the algorithm, so a value of any age holds only valid drafts.
    digests = turns.compute_digests(make_key(CacheKind.CUE_DRAFTS, subject).inputs, speaker_prefix)
    key = make_key(CacheKind.CUE_DRAFTS, subject, "".join(digests))
    cached: dict[str, list[CueDraft]] = cache.get_latest(key) or {}
    drafts = {
        digest: cached.get(digest) or draft_cues(turns[index], layout, speaker_prefix)
        for index, digest in enumerate(digests)
    }
    if len(drafts.keys() - cached.keys()) > MAX_UNCACHED_FRACTION * len(drafts):
        cache.get_or_compute(key, lambda: drafts)
    return time_cues(turns.speakers, [drafts[digest] for digest in digests], layout)
