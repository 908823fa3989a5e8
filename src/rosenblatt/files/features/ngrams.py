"""Free text as counts of hashed n-grams, and the way back from a bucket to its words."""

from collections import Counter, defaultdict

import numpy as np
import polars as pl

from rosenblatt.compiled.tokens import CHARACTER_CLASSES, count_ngrams, split_tokens
from rosenblatt.files.features.rows import Entries

_SAMPLE_BYTES = 8 << 20
_VOTES = 7
_NO_PAIRS = np.empty((0, 2), np.uint32)


class _Tokens:
    def __init__(self, texts: pl.Series, *, keep_spans: bool = False) -> None:
        texts = texts.fill_null("")
        self.text = _as_bytes(texts)
        if not self.text.isascii():  # The kernel lowers ASCII letters itself.
            texts = texts.str.normalize("NFKC").str.to_lowercase()
            self.text = _as_bytes(texts)
        text_ends = np.cumsum(texts.str.len_bytes().to_numpy(), dtype=np.int64)
        most = len(self.text) + 1
        hashes = np.empty(most, np.uint64)
        self.ends = np.empty(len(texts), np.int64)
        self.spans = np.empty((most, 2), np.uint32) if keep_spans else _NO_PAIRS
        content = np.frombuffer(self.text, np.uint8)
        count = split_tokens(content, text_ends, CHARACTER_CLASSES, hashes, self.ends, self.spans)
        self.hashes = hashes[:count]

    def count(self, order: int, bits: int, first_id: int) -> tuple[Entries, np.ndarray]:
        most = len(self.hashes) * (order + 1)
        indptr = np.empty(len(self.ends) + 1, np.int64)
        ids, values = np.empty(most, np.int32), np.empty(most, np.float32)
        sources = np.empty((most, 2), np.uint32) if len(self.spans) else _NO_PAIRS
        count = count_ngrams(
            self.hashes, self.ends, order, bits, first_id, indptr, ids, values, sources
        )
        return Entries(indptr, ids[:count], values[:count]), sources[:count]


def _as_bytes(texts: pl.Series) -> bytes:
    return texts.str.join("").cast(pl.Binary).item()


def ngram_entries(texts: pl.Series, order: int, bits: int, first_id: int) -> Entries:
    """Each text's n-grams, as ids from `first_id` to `first_id + 2**bits`."""
    return _Tokens(texts).count(order, bits, first_id)[0]


def spell_ngrams(
    texts: pl.Series, order: int, bits: int, first_id: int, wanted: np.ndarray
) -> dict[int, str]:
    """The commonest n-gram of `texts` in each of the `wanted` ids that they reach."""
    tokens = _Tokens(texts, keep_spans=True)
    entries, sources = tokens.count(order, bits, first_id)
    found = np.flatnonzero(np.isin(entries.ids, wanted, kind="table"))
    voters = pl.DataFrame({"id": entries.ids[found], "entry": found}).group_by("id").head(_VOTES)
    first, last = sources[voters["entry"].to_numpy()].T
    spans = zip(tokens.spans[first, 0].tolist(), tokens.spans[last, 1].tolist(), strict=True)
    votes: dict[int, Counter[bytes]] = defaultdict(Counter)
    for id_, (start, end) in zip(voters["id"], spans, strict=True):
        votes[id_][tokens.text[start:end].lower()] += 1
    return {
        id_: " ".join(max(counts, key=counts.__getitem__).decode().split())[:80]
        for id_, counts in votes.items()
    }


class TextSample:
    """A few megabytes of a column's texts, spread over all its rows, to name n-grams from."""

    def __init__(self) -> None:
        self.texts = pl.Series(dtype=pl.String)
        self._step = 1
        self._seen = 0

    def add(self, texts: pl.Series) -> None:
        chosen = texts.gather_every(self._step, -self._seen % self._step)
        self._seen += len(texts)
        # Through Python, because a slice would keep its whole batch in memory.
        copied = pl.Series(chosen.drop_nulls().to_list(), dtype=pl.String)
        self.texts = pl.concat([self.texts, copied])
        while len(self.texts) > 1 and self.texts.str.len_bytes().sum() > _SAMPLE_BYTES:
            self.texts = pl.Series(self.texts.gather_every(2).to_list(), dtype=pl.String)
            self._step *= 2
