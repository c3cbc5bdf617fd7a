"""An episode's turns in columns. A turn's `Word` objects are built when it is first read."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import overload

from lexdiar.transcript import Matrix, Turn, Word


@dataclass(frozen=True, eq=False)
class TurnSequence(Sequence[Turn]):
    speakers: list[str]  # for each turn
    word_ranges: list[tuple[int, int]]  # for each turn, into the columns below
    texts: list[str]
    times: Matrix  # (word_count, 2)
    confidences: Matrix
    _turns: dict[int, Turn] = field(default_factory=dict, repr=False)

    def __len__(self) -> int:
        return len(self.speakers)

    @overload
    def __getitem__(self, index: int) -> Turn: ...

    @overload
    def __getitem__(self, index: slice) -> list[Turn]: ...

    def __getitem__(self, index: int | slice) -> Turn | list[Turn]:
        if isinstance(index, slice):
            return [self[each] for each in range(len(self))[index]]
        first, stop = self.word_ranges[index]
        if first not in self._turns:
            words = map(
                Word, self.texts[first:stop], *self.times[first:stop].T.tolist(), strict=True
            )
            confidences = tuple(self.confidences[first:stop].tolist())
            self._turns[first] = Turn(self.speakers[index], tuple(words), confidences)
        return self._turns[first]

    def compute_digests(self, salt: str, with_speakers: bool) -> list[str]:
        """Return a hash of each turn's words and times."""
        times, row_bytes = self.times.tobytes(), 2 * self.times.itemsize
        return [
            hashlib.blake2s(
                "\0".join([salt, speaker * with_speakers, *self.texts[first:stop]]).encode(
                    errors="surrogatepass"
                )
                + times[row_bytes * first : row_bytes * stop],
                digest_size=10,
            ).hexdigest()
            for speaker, (first, stop) in zip(self.speakers, self.word_ranges, strict=True)
        ]
