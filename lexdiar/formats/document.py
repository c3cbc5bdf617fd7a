"""The input of the writers and the output of the readers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from lexdiar.formats.cues import Cue, build_cues
from lexdiar.formats.layout import Layout
from lexdiar.text.paragraphs import split_paragraphs
from lexdiar.text.sentences import collapse_spaces
from lexdiar.text.times import format_time
from lexdiar.transcript import Turn, join_words


class Paragraph(NamedTuple):
    speaker: str  # empty if the layout has no names
    time: str  # empty if the layout has no times
    text: str


@dataclass(frozen=True, slots=True)
class Document:
    title: str
    turns: Sequence[Turn]
    layout: Layout = field(default_factory=Layout)
    user_cues: Sequence[Cue] = ()  # written unchanged, instead of cues built from `turns`
    language: str = ""  # a BCP 47 tag; empty if there are several
    # Returns what `build_cues` would for `turns`, a layout and `speaker_prefix`.
    cue_builder: Callable[[Layout, bool], Sequence[Cue]] | None = None

    @property
    def display_title(self) -> str:
        return self.layout.title or self.title

    def list_paragraphs(self) -> list[Paragraph]:
        """Each paragraph of a long turn repeats the name, so that it can be parsed on its own."""
        return [
            Paragraph(
                turn.speaker if self.layout.names else "",
                format_time(words[0].start) if self.layout.times else "",
                collapse_spaces(join_words(words)),
            )
            for turn in self.turns
            for words in split_paragraphs(turn.words)
        ]

    def get_cues(self, layout: Layout | None = None, speaker_prefix: bool = False) -> Sequence[Cue]:
        build = self.cue_builder or partial(build_cues, self.turns)
        return self.user_cues or build(layout or self.layout, speaker_prefix)


@dataclass(frozen=True, slots=True)
class Passage:
    """A cue, a table row or a script line. Lines in `text` are separated by line feeds."""

    location: str  # file and line number, for error messages
    speaker: str | None
    text: str = ""
    span: tuple[float, float] | None = None
    shown_speaker: str | None = None  # from the text of a cue that also has a voice tag


class Fragment(NamedTuple):
    text: str
    is_optional: bool = False  # it may be a name or a stage direction, and not speech


# Returns, for each consecutive fragment, the fraction of its words that the audio has there.
type SpeechMatcher = Callable[[Sequence[Fragment]], Sequence[float]]
