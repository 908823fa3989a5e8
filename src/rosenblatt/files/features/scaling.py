"""The features of a model: which ids have a column, and how every column is scaled."""

import warnings
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from rosenblatt.compiled.feature_loops import assemble, standardise
from rosenblatt.errors import InputError
from rosenblatt.files.features.encoder import Encoder
from rosenblatt.files.features.rows import Entries
from rosenblatt.files.features.statistics import Statistics, is_weighted
from rosenblatt.files.reading.limits import MAX_FEATURE_INDEX
from rosenblatt.files.roles import Column
from rosenblatt.labels.spelling import meaning

MAX_NGRAMS = 5
_LOOKUP = np.dtype([("column", np.int32), ("scale", np.float32)])


@dataclass(frozen=True)
class Features:
    """The standardised numbers come first, and then a column for each of `ids`."""

    encoder: Encoder
    means: np.ndarray
    scales: np.ndarray
    ids: np.ndarray
    id_scales: np.ndarray
    ngram_names: dict[int, str] = field(default_factory=dict)

    @classmethod
    def fit(cls, encoder: Encoder, statistics: Statistics, most: int) -> "Features":
        """Learn the features from the training rows' statistics, with at most `most` columns."""
        counts, sums, squares = statistics.moments
        means = sums / np.maximum(counts, 1)
        # Missing numbers are filled with the mean, and add nothing to the spread.
        variances = (squares - sums * means) / max(statistics.rows, 1)
        varies = variances > np.maximum(1e-13 * means**2, 1e-40)
        scales = varies / np.sqrt(np.where(varies, variances, 1))
        means, scales = means.astype(np.float32), scales.astype(np.float32)
        bare = cls(encoder, means, scales, np.empty(0, np.int32), np.empty(0, np.float32))
        return bare.extended(encoder, statistics, most)

    def extended(self, encoder: Encoder, statistics: Statistics, most: int) -> "Features":
        """These features, with a column added for each id that is new in `statistics`."""
        counts = statistics.counts
        is_new = counts > 0
        is_new[self.ids[self.ids < len(counts)]] = False
        ids = np.flatnonzero(is_new).astype(np.int32)
        if encoder.texts:
            # A phrase seen once is too rare to learn from, and such phrases are most n-grams.
            is_phrase = (ids < encoder.text_end) & (ids >> (encoder.text_bits - 1) & 1 == 1)
            ids = ids[~is_phrase | (counts[ids] > 1)]
        if len(ids) > (room := max(0, most - self.width)):
            warnings.warn(
                f"The model is limited to {most:,} features, so the rarest words, categories or "
                "indices are left out. --max-features sets another limit.",
                stacklevel=1,
            )
            ids = np.sort(ids[np.argsort(~counts[ids], kind="stable")[:room]])
        elif (
            encoder.libsvm
            and not self.width
            and 1000 < ids.max(initial=0) < min(most, 2 * len(ids))
        ):
            ids = np.arange(ids[-1] + 1)  # A few unused columns save renumbering every row.
        scales = np.ones(len(ids), np.float32)
        if encoder.libsvm:
            peaks = statistics.peaks[ids]
            was_scaled = (self.id_scales != 1).any()
            if encoder.numbers or was_scaled or not is_weighted(statistics.peaks):
                scales /= np.where(peaks > 0, np.maximum(peaks, 1e-30), 1)
        else:
            words = int(ids.searchsorted(encoder.text_end))
            scales[:words] += np.log((1 + statistics.rows) / (1.0 + counts[ids[:words]]))
            ids[words:] = sorted(ids[words:].tolist(), key=lambda id_: _sort_key(encoder, id_))
        return replace(
            self,
            encoder=encoder,
            ids=np.concatenate([self.ids, ids.astype(np.int32)]),
            id_scales=np.concatenate([self.id_scales, scales]),
        )

    @property
    def width(self) -> int:
        return len(self.means) + len(self.ids)

    @property
    def text_length(self) -> float:
        """The length of each text's vector, so that the other columns don't drown it."""
        return float(np.sqrt(1 + len(self.encoder.numbers) + len(self.encoder.categoricals)))

    def transform(self, numbers: np.ndarray, entries: Entries) -> Any:
        """The engine's float32 rows: an array if all columns are numbers, or else a CSR matrix.

        The arguments are used up: the result may overwrite them, or share their memory.
        """
        if numbers.size:
            standardise(numbers, self.means, self.scales)
        if not len(self.ids):
            return numbers
        from scipy.sparse import csr_array

        matrix = csr_array((len(numbers), self.width), dtype=np.float32)
        matrix.indptr, matrix.indices, matrix.data = self._assemble(numbers, entries)
        matrix.has_no_repeats = True
        return matrix

    def _assemble(self, numbers: np.ndarray, entries: Entries) -> tuple[np.ndarray, ...]:
        if (most := numbers.size + len(entries.ids)) >= 2**31:
            raise InputError(f"{most:,} values are too many to hold at once; the limit is 2**31.")
        if self._ids_are_columns and entries.ids.max(initial=0) < self.width:
            return entries.indptr.astype(np.int32), entries.ids, entries.values
        indptr = np.empty(len(numbers) + 1, np.int32)
        columns, values = np.empty(most, np.int32), np.empty(most, np.float32)
        text = (self.encoder.text_end, self.encoder.text_bits, self.text_length)
        count = assemble(numbers, *entries, self._lookup, *text, indptr, columns, values)
        return indptr, columns[:count], values[:count]

    @cached_property
    def _ids_are_columns(self) -> bool:
        in_place = self.encoder.libsvm and np.array_equal(self.ids, np.arange(self.width))
        return in_place and bool((self.id_scales == 1).all())

    @cached_property
    def _lookup(self) -> np.ndarray:
        lookup = np.zeros(int(self.ids.max()) + 1, _LOOKUP)
        lookup["column"][self.ids] = np.arange(len(self.means), self.width)
        lookup["scale"][self.ids] = self.id_scales
        return lookup

    def name(self, column: int) -> str:
        encoder = self.encoder
        if column < len(self.means):
            name = encoder.numbers[column].name
            return f"feature {name}" if encoder.libsvm else name
        id_ = int(self.ids[column - len(self.means)])
        if encoder.libsvm:
            return f"feature {id_}"
        if id_ >= encoder.text_end:
            name, value = encoder.categories[id_ - encoder.text_end]
            return f"{name} = {value}" if value else f"{name} is empty"
        ngram = self.ngram_names.get(id_, f"n-gram #{id_}")
        return f"{encoder.texts[id_ >> encoder.text_bits]}: {ngram}"

    def snapshot(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        encoder = self.encoder
        header = {
            "columns": [asdict(column) for column in encoder.columns],
            "libsvm": encoder.libsvm,
            "ngrams": encoder.ngrams,
            "missing": encoder.missing,
        }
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
            "means": self.means,
            "scales": self.scales,
            # Both are mostly zeros for a wide LIBSVM file, and so take no room.
            "id_gaps": np.diff(ids, prepend=np.int32(-1)) - 1,
            "id_scales": np.where(self.id_scales == 1, 0, self.id_scales),
            "categories": np.array(categories, object).reshape(-1, 2),
            "named_ids": np.fromiter(self.ngram_names, np.int32),
            "names": np.array(list(self.ngram_names.values()), object),
        }
        return header, arrays

    @classmethod
    def restore(cls, header: dict[str, Any], arrays: dict[str, np.ndarray]) -> "Features":
        """Rebuild from a snapshot. The kernels trust these arrays, so all sizes are checked."""
        columns = [Column(**column) for column in header["columns"]]
        if not all(type(column.name) is str and column.unit >= 1e-300 for column in columns):
            raise ValueError("a column is described wrongly")
        if type(header["ngrams"]) is not int or not 1 <= header["ngrams"] <= MAX_NGRAMS:
            raise ValueError("the n-gram length is out of range")
        libsvm, missing = bool(header["libsvm"]), [*map(str, header["missing"])]
        encoder = Encoder(columns, libsvm=libsvm, ngrams=header["ngrams"], missing=missing)
        for column, spelling in arrays["categories"].tolist():
            encoder.category_id(column, spelling, learn=True)
        ids, count = np.cumsum(arrays["id_gaps"] + 1, dtype=np.int32) - 1, len(encoder.numbers)
        sizes = {"means": count, "scales": count, "id_scales": len(ids)}
        for name, size in sizes.items():
            array = arrays[name]
            if array.shape != (size,) or array.dtype != np.float32 or not np.isfinite(array).all():
                raise ValueError(f"the features' {name} don't fit their columns")
        end = (
            MAX_FEATURE_INDEX + 1 if encoder.libsvm else encoder.text_end + len(encoder.categories)
        )
        if (ids.view(np.uint32) >= end).any():
            raise ValueError("a feature's id is out of range")
        if encoder.libsvm and not all(0 <= int(column.name) < end for column in columns):
            raise ValueError("a feature's index is out of range")
        names = dict(zip(arrays["named_ids"].tolist(), arrays["names"].tolist(), strict=True))
        id_scales = np.where(arrays["id_scales"] == 0, 1, arrays["id_scales"])
        return cls(encoder, arrays["means"], arrays["scales"], ids, id_scales, names)


def _sort_key(encoder: Encoder, id_: int) -> tuple[str, str]:
    column, spelling = encoder.categories[id_ - encoder.text_end]
    return column, meaning(spelling, fold_letters=False)
