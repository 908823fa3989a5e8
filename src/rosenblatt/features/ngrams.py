"""Free text as counts of hashed n-grams, and the way back from a bucket to its words."""

from collections import Counter, defaultdict

import numpy as np

from rosenblatt.compiled.tokens import CHARACTER_CLASSES, count_ngrams, new_seen, split_tokens
from rosenblatt.features.block import Entries
from rosenblatt.features.cells import Texts

DEFAULT_NGRAMS, MAX_NGRAMS = 2, 5
_SAMPLE_BYTES = 8 << 20
_VOTES = 12
_NO_PAIRS = np.empty((0, 2), np.uint32)


class _Tokens:
    def __init__(self, texts: Texts, *, keep_spans: bool = False) -> None:
        most = len(texts.content) + 1
        hashes = np.empty(most, np.uint64)
        self.ends = np.empty(len(texts.ends), np.int64)
        self.spans = np.empty((most, 2), np.uint32) if keep_spans else _NO_PAIRS
        content = np.frombuffer(texts.content, np.uint8)
        count = split_tokens(content, texts.ends, CHARACTER_CLASSES, hashes, self.ends, self.spans)
        self.hashes, self._content = hashes[:count], texts.content

    def count(self, order: int, bits: int, first_id: int) -> tuple[Entries, np.ndarray]:
        most = len(self.hashes) * (order + 1)
        indptr = np.empty(len(self.ends) + 1, np.int64)
        ids, values = np.empty(most, np.int32), np.empty(most, np.float32)
        sources = np.empty((most, 2), np.uint32) if len(self.spans) else _NO_PAIRS
        seen = new_seen(most, bits)
        count = count_ngrams(
            self.hashes, self.ends, order, bits, first_id, indptr, ids, values, sources, seen
        )
        return Entries(indptr, ids[:count], values[:count]), sources[:count]

    def spell(self, sources: np.ndarray) -> list[str]:
        """The n-grams that run from each first token to each last."""
        starts, ends = self.spans[sources[:, 0], 0].tolist(), self.spans[sources[:, 1], 1].tolist()
        pieces = (self._content[start:end] for start, end in zip(starts, ends, strict=True))
        return [" ".join(piece.lower().decode().split())[:80] for piece in pieces]


def ngram_entries(texts: Texts, order: int, bits: int, first_id: int) -> Entries:
    """Each text's n-grams as ids from `first_id` to `first_id + 2**bits`, with 1 + log(count)."""
    return _Tokens(texts).count(order, bits, first_id)[0]


def spell_ngrams(
    texts: Texts, order: int, bits: int, first_id: int, wanted: np.ndarray, fewest_rows: int = 1
) -> dict[int, str]:
    """The commonest n-gram in each of the `wanted` ids, if `fewest_rows` of the texts hold it."""
    if not len(texts.ends):
        return {}
    tokens = _Tokens(texts, keep_spans=True)
    entries, sources = tokens.count(order, bits, first_id)
    found = np.flatnonzero(np.isin(entries.ids, wanted, kind="table"))
    found = found[np.argsort(entries.ids[found], kind="stable")]
    ids = entries.ids[found]
    voters = found[np.arange(len(ids)) - ids.searchsorted(ids) < _VOTES]
    votes: dict[int, Counter[str]] = defaultdict(Counter)
    for id_, ngram in zip(entries.ids[voters].tolist(), tokens.spell(sources[voters]), strict=True):
        votes[id_][ngram] += 1
    winners = {id_: counts.most_common(1)[0] for id_, counts in votes.items()}
    return {id_: ngram for id_, (ngram, rows) in winners.items() if rows >= fewest_rows}


def spell_in_rows(
    texts: Texts, order: int, bits: int, first_id: int, rows: np.ndarray, ids: np.ndarray
) -> list[str]:
    """The n-gram by which each of these texts holds the id beside it."""
    tokens = _Tokens(texts, keep_spans=True)
    entries, sources = tokens.count(order, bits, first_id)
    keys = np.repeat(np.arange(len(texts.ends)) << 32, np.diff(entries.indptr)) + entries.ids
    by_key = keys.argsort()
    return tokens.spell(sources[by_key[keys[by_key].searchsorted((rows << 32) + ids)]])


class TextSample:
    """A few megabytes of a column's texts, spread over all its rows, to name n-grams from."""

    def __init__(self) -> None:
        self._texts: list[bytes] = []
        self._step, self._seen, self._size = 1, 0, 0

    @property
    def texts(self) -> Texts:
        return Texts.of(self._texts)

    def add(self, texts: Texts) -> None:
        chosen = np.arange(-self._seen % self._step, len(texts.ends), self._step)
        starts, ends = np.append(0, texts.ends)[chosen], texts.ends[chosen]
        self._seen, self._size = self._seen + len(texts.ends), self._size + (ends - starts).sum()
        spans = zip(starts.tolist(), ends.tolist(), strict=True)
        self._texts += [texts.content[start:end] for start, end in spans if start < end]
        while len(self._texts) > 1 and self._size > _SAMPLE_BYTES:
            self._texts, self._step = self._texts[::2], 2 * self._step
            self._size = sum(map(len, self._texts))
