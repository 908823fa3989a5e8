"""The step that gives a column and a scale to each category, n-gram and LIBSVM feature."""

import warnings
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np

from rosenblatt.compiled.feature_loops import assemble
from rosenblatt.errors import InputError
from rosenblatt.features.block import Block, Entries
from rosenblatt.features.encoder import MAX_FEATURE_INDEX, Encoder
from rosenblatt.features.feature_step import Arrays, Header, saved_floats
from rosenblatt.features.statistics import Statistics
from rosenblatt.labels.spelling import meaning

if TYPE_CHECKING:
    from rosenblatt.features.onnx_graph import OnnxGraph

_MANY_SINGLES = 8
_SPARE_IDS = 4096  # For a stream to fill, but for the last, which stands for all beyond it.
_LOOKUP = np.dtype([("column", np.int32), ("scale", np.float32)])


@dataclass(frozen=True)
class Vocabulary:
    """A column for each of `ids`. Its blocks are whole rows of the matrix, numbers first."""

    kind: ClassVar[str] = "vocabulary"
    encoder: Encoder
    ids: np.ndarray
    id_scales: np.ndarray
    ngram_names: dict[int, str] = field(default_factory=dict)
    sparing: frozenset[str] = frozenset()
    """Columns of mostly distinct values, such as addresses. One that occurs once isn't kept."""
    is_scaled: bool = True
    """Otherwise, as for exact work, a text's features are plain counts."""
    category_shares: np.ndarray = field(default_factory=lambda: np.empty(0, np.float32))
    """Of the first training rows, those that held each of their categories, in column order."""

    @property
    def width(self) -> int:
        return len(self.ids)

    @classmethod
    def fit(cls, encoder: Encoder, statistics: Statistics, room: int, scaled: bool = True) -> Self:
        bare = cls(encoder, np.empty(0, np.int32), np.empty(0, np.float32), is_scaled=scaled)
        fitted = bare.extended(encoder, statistics, room)
        ids = fitted.ids[fitted.ids >= encoder.text_end] if encoder.categoricals else bare.ids
        shares = (statistics.counts[ids] / statistics.rows).astype(np.float32)
        return replace(fitted, category_shares=shares)

    def extended(self, encoder: Encoder, statistics: Statistics, room: int) -> Self:
        ids, sparing = self._new_ids(encoder, statistics.counts), self.sparing
        if encoder.categoricals and self.is_scaled:
            ids, sparing = _without_private(encoder, ids, statistics.counts, sparing)
        ids = self._fitting(ids, statistics.counts, room)
        if not encoder.libsvm:
            words = int(ids.searchsorted(encoder.text_end))
            ids[words:] = sorted(ids[words:].tolist(), key=lambda id_: _sort_key(encoder, id_))
        return replace(
            self,
            encoder=encoder,
            sparing=sparing,
            ids=np.concatenate([self.ids, ids]),
            id_scales=np.concatenate([self.id_scales, self._scales(ids, statistics)]),
        )

    def lacks(self, ids: np.ndarray) -> np.ndarray:
        """Which of these have no column."""
        return self.lookup.take(ids, mode="clip")["scale"] == 0

    def followed_by(self, ids: np.ndarray, scales: np.ndarray) -> Self:
        """With these columns added. It takes over this one's lookup, which is slow to make."""
        grown = replace(
            self, ids=np.concatenate([self.ids, ids]), id_scales=np.append(self.id_scales, scales)
        )
        lookup = vars(self).pop("lookup", None)
        if lookup is not None and ids.max() + 1 < len(lookup):
            lookup["column"][ids] = np.arange(self.width, grown.width) + len(self.encoder.numbers)
            lookup["scale"][ids] = scales
            vars(grown)["lookup"] = lookup
        return grown

    def _new_ids(self, encoder: Encoder, counts: np.ndarray) -> np.ndarray:
        is_new = counts > 0
        is_new[self.ids[self.ids < len(counts)]] = False
        ids = np.flatnonzero(is_new).astype(np.int32)
        if encoder.texts:
            # A phrase seen once is too rare to learn from, and such phrases are most n-grams.
            ids = ids[~encoder.are_phrases(ids) | (counts[ids] > 1)]
        return ids

    def _fitting(self, ids: np.ndarray, counts: np.ndarray, room: int) -> np.ndarray:
        encoder = self.encoder
        if len(ids) > room:
            most = len(encoder.numbers) + self.width + room
            warnings.warn(
                f"The model is limited to {most:,} features, so the rarest words, categories or "
                "indices are left out. --max-features sets another limit.",
                stacklevel=1,
            )
            return np.sort(ids[np.argsort(~counts[ids], kind="stable")[:room]])
        is_first = encoder.libsvm and not (self.width or encoder.numbers)
        if is_first and 1000 < ids.max(initial=0) < min(room, 2 * len(ids)):
            # A few unused columns save renumbering every row.
            return np.arange(ids[-1] + 1, dtype=np.int32)
        return ids

    def _scales(self, ids: np.ndarray, statistics: Statistics) -> np.ndarray:
        encoder, scales = self.encoder, np.ones(len(ids), np.float32)
        if encoder.libsvm:
            peaks = statistics.peaks[ids]
            # Values within ±1 were weighted by whoever wrote the file, and stay as they are.
            is_weighted = 0.01 <= statistics.peaks.max(initial=0) <= 1
            if encoder.numbers or (self.id_scales != 1).any() or not is_weighted:
                scales /= np.where(peaks > 0, np.maximum(peaks, 1e-30), 1)
        elif self.is_scaled:
            words = np.count_nonzero(ids < encoder.text_end)
            scales[:words] += np.log((1 + statistics.rows) / (1.0 + statistics.counts[ids[:words]]))
        return scales

    @property
    def text_length(self) -> float:
        """The length of each text's vector, so that the other columns don't drown it."""
        return float(np.sqrt(1 + len(self.encoder.numbers) + len(self.encoder.categoricals)))

    def transform(self, block: Block) -> Block:
        numbers, entries = block.numbers, block.entries
        if not self.width:
            return Block(numbers, Entries.none(block.rows), block.tags)
        if (most := numbers.size + len(entries.ids)) >= 2**31:
            raise InputError(f"{most:,} values are too many to hold at once; the limit is 2**31.")
        if self._ids_are_columns and entries.ids.max(initial=0) < self.width:
            return block
        if not self.is_scaled:
            entries = entries._replace(values=np.rint(np.exp(entries.values - 1)))
        out = Entries(
            np.empty(block.rows + 1, np.int64), np.empty(most, np.int32), np.empty(most, np.float32)
        )
        text = self.encoder.text_end * self.is_scaled, self.encoder.text_bits, self.text_length
        count = assemble(numbers, *entries, self.lookup, *text, *out)
        return Block(
            numbers[:, :0], Entries(out.indptr, out.ids[:count], out.values[:count]), block.tags
        )

    @cached_property
    def _ids_are_columns(self) -> bool:
        is_alone = self.encoder.libsvm and not self.encoder.numbers
        in_place = is_alone and np.array_equal(self.ids, np.arange(self.width))
        return in_place and bool((self.id_scales == 1).all())

    @cached_property
    def lookup(self) -> np.ndarray:
        lookup = np.zeros(int(self.ids.max(initial=0)) + _SPARE_IDS, _LOOKUP)
        lookup["column"][self.ids] = np.arange(self.width) + len(self.encoder.numbers)
        lookup["scale"][self.ids] = self.id_scales
        return lookup

    def __getstate__(self) -> dict[str, object]:
        """Without the lookup table, which can be half a gigabyte."""
        return {name: value for name, value in vars(self).items() if name != "lookup"}

    def name(self, column: int) -> str:
        encoder, id_ = self.encoder, int(self.ids[column])
        if encoder.libsvm:
            return f"feature {id_}"
        if id_ >= encoder.text_end:
            name, value = encoder.categories[id_ - encoder.text_end]
            return f"{name} = {value}" if value else f"{name} is empty"
        ngram = self.ngram_names.get(id_, f"n-gram #{id_}")
        return f"{encoder.texts[id_ >> encoder.text_bits]}: {ngram}"

    def to_onnx(self, graph: "OnnxGraph", weights: np.ndarray) -> list[str]:
        if self.encoder.libsvm:
            values, is_given = graph.libsvm_values(self.ids)
            return [graph.op("MatMul", values, (weights * self.id_scales[:, None])[is_given])]
        column_of, terms = {id_: at for at, id_ in enumerate(self.ids.tolist())}, []
        for name, spellings in self.encoder.spellings.items():
            known = {text: column_of[id_] for text, id_ in spellings.items() if id_ in column_of}
            if known:
                # The last row, of zeros, is for a category that training never saw.
                table = np.vstack([weights[list(known.values())], np.zeros(weights.shape[1])])
                terms.append(graph.op("Gather", table, graph.place_among(name, [*known]), axis=0))
        return terms

    def snapshot(self) -> tuple[Header, Arrays]:
        encoder = self.encoder
        # Categories are renumbered in column order, so the file doesn't show the order of arrival.
        ids, categories = self.ids.copy(), []
        if encoder.categoricals:
            is_category = ids >= encoder.text_end
            categories = [encoder.categories[at] for at in ids[is_category] - encoder.text_end]
            ids[is_category] = encoder.text_end + np.arange(len(categories))
            kept = set(self.ids[is_category].tolist())
            spelt = {(c, s) for c, by in encoder.spellings.items() for s in by if by[s] in kept}
            categories += sorted(spelt - set(categories))
        arrays = {
            # Both are mostly zeros for a wide LIBSVM file, and so take no room.
            "id_gaps": np.diff(ids, prepend=np.int32(-1)) - 1,
            "id_scales": np.where(self.id_scales == 1, 0, self.id_scales),
            "categories": np.array(categories, object).reshape(-1, 2),
            "category_shares": self.category_shares,
            "named_ids": np.fromiter(self.ngram_names, np.int32),
            "names": np.array(list(self.ngram_names.values()), object),
        }
        return {"sparing": sorted(self.sparing)}, arrays

    @classmethod
    def restore(cls, encoder: Encoder, header: Header, arrays: Arrays) -> Self:
        for column, spelling in arrays["categories"].tolist():
            encoder.category_id(column, spelling, learn=True)
        ids = np.cumsum(arrays["id_gaps"] + 1, dtype=np.int32) - 1
        scales = saved_floats(arrays, "id_scales", len(ids))
        end = (
            MAX_FEATURE_INDEX + 1 if encoder.libsvm else encoder.text_end + len(encoder.categories)
        )
        if (ids.view(np.uint32) >= end).any():
            raise ValueError("a feature's id is out of range")
        names = dict(zip(arrays["named_ids"].tolist(), arrays["names"].tolist(), strict=True))
        shares = saved_floats(arrays, "category_shares", len(arrays["category_shares"]))
        if len(shares) > np.count_nonzero(ids >= encoder.text_end):
            raise ValueError("there are more shares than categories")
        scales, sparing = np.where(scales == 0, 1, scales), frozenset(header["sparing"])
        return cls(encoder, ids, scales, names, sparing, category_shares=shares)


def _without_private(
    encoder: Encoder, ids: np.ndarray, counts: np.ndarray, sparing: frozenset[str]
) -> tuple[np.ndarray, frozenset[str]]:
    """A model file spells out its categories, and a value that one row holds may name a person."""
    is_category = ids >= encoder.text_end
    columns = [encoder.categories[at][0] for at in (ids[is_category] - encoder.text_end).tolist()]
    is_single = counts[ids[is_category]] == 1
    distinct, singles = Counter(columns), Counter(compress(columns, is_single))
    sparing |= {name for name, n in singles.items() if n >= max(_MANY_SINGLES, distinct[name] / 2)}
    is_category[is_category] = is_single & np.array([name in sparing for name in columns], bool)
    return ids[~is_category], sparing


def _sort_key(encoder: Encoder, id_: int) -> tuple[str, str]:
    column, spelling = encoder.categories[id_ - encoder.text_end]
    return column, meaning(spelling, fold_letters=False)
