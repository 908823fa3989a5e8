"""Why a row got its answer: what each of its features added to the score.

A contribution is the weight times the value. Numbers are centred already, and a category's weight
is measured from its column's mean, so both say how the row differs from an average one. What they
leave goes to the bias. An association unit's weight is shared among the columns that it tests.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array

from rosenblatt.engine.matrices import Matrix
from rosenblatt.engine.predictors import LinearPredictor
from rosenblatt.errors import InputError
from rosenblatt.features.cells import Texts
from rosenblatt.features.chain import Features
from rosenblatt.features.ngrams import spell_in_rows
from rosenblatt.features.vocabulary import Vocabulary
from rosenblatt.pipeline.matrix_model import MatrixModel
from rosenblatt.pipeline.unit_credits import UnitCredits

_BIAS = "(bias)"
_CELLS = 1_000_000


class Reasons(NamedTuple):
    """Some rows' greatest contributions, row by row and then from the greatest down."""

    rows: np.ndarray
    ranks: np.ndarray
    names: np.ndarray
    amounts: np.ndarray


class Explainer:
    """It counts columns among the linear ones, which follow any association units'."""

    def __init__(self, model: MatrixModel) -> None:
        if not isinstance(predictor := model.predictor, LinearPredictor):
            raise InputError(
                "A voted or kernel model's score is no sum of its features' contributions, so it "
                "has no explanation. The other estimators have."
            )
        features, self._predictor = model.features, predictor
        self._table = features if isinstance(features, Features) else None
        first = self._table.unit_count if self._table else 0
        self._weights = predictor.coef[:, first:]
        self._name = cache(lambda column: features.name(first + column))
        self._sources, self._means = _categories(self._table, self._weights)
        self._units = None
        if self._table and first:
            self._units = UnitCredits(self._table, predictor.coef[:, :first], self._sources)

    def reasons(
        self, X: Matrix, units: np.ndarray, texts: Sequence[Texts], most: int, first_row: int = 0
    ) -> Reasons:
        """For each row, those to the score of its one of `units`.

        `texts` has the text columns, in which X's rows start at `first_row`.
        """
        count, parts = len(units), []
        step = max(1, _CELLS * count // max(1, X.size * (8 if self._units else 1)))
        for start in range(0, count, step):
            some = X if count <= step else X[start : start + step]
            rows, *others = self._greatest(some, units[start : start + step], most)
            parts.append((rows + start, *others))
        rows, ranks, columns, names, amounts = map(np.concatenate, zip(*parts, strict=True))
        if texts:
            self._spell(names, columns, rows + first_row, texts)
        return Reasons(rows, ranks, names, amounts)

    def all_reasons(self, X: Matrix, texts: Sequence[Texts]) -> dict[str, float]:
        """Those of one row's highest score, and then the bias that makes them add up to it."""
        scores = self._predictor.scores(X)[0]
        found = self.reasons(X, scores.argmax(keepdims=True), texts, X.shape[1])
        reasons: dict[str, float] = defaultdict(float)
        for name, amount in zip(found.names.tolist(), found.amounts.tolist(), strict=True):
            reasons[name] += amount
        reasons[_BIAS] += float(scores.max()) - float(found.amounts.sum())
        return dict(reasons)

    def _greatest(self, X: Matrix, units: np.ndarray, most: int) -> tuple[np.ndarray, ...]:
        parts = coo_array(X.linear if self._units else X, dtype=np.float64)
        own, columns = units[parts.row], parts.col
        parts.data = (
            parts.data * self._weights[own, columns] - self._means[own, self._sources[columns]]
        )
        if self._units:
            parts = self._units.added(parts, credits := self._units.of(X, units))
        sizes = np.abs(parts.data).astype(np.float32).view(np.int32)  # Ordered as the floats are.
        order = np.argsort((parts.row.astype(np.int64) << 32) - sizes, kind="stable")
        order = order[parts.data[order] != 0]
        ranks = np.arange(len(order)) - parts.row[order].searchsorted(parts.row[order])
        order, ranks = order[ranks < most], ranks[ranks < most]
        chosen = coo_array((parts.data[order], (parts.row[order], parts.col[order])), parts.shape)
        names = np.array([*map(self._name, chosen.col.tolist())], object)
        if self._units:
            self._units.rename(names, chosen, credits, X)
        return chosen.row.astype(np.int64), ranks, chosen.col, names, chosen.data

    def _spell(
        self, names: np.ndarray, columns: np.ndarray, rows: np.ndarray, texts: Sequence[Texts]
    ) -> None:
        """The model knows few n-grams by name, but each row can say which one it holds."""
        assert self._table
        encoder, places = self._table.encoder, columns - len(self._table.encoder.numbers)
        ids = np.append(self._table.step(Vocabulary).ids, -1)[np.maximum(places, -1)]
        bits = encoder.text_bits
        for at, (title, own) in enumerate(zip(encoder.texts, texts, strict=True)):
            chosen = np.flatnonzero(ids >> bits == at)
            ngrams = spell_in_rows(own, encoder.ngrams, bits, at << bits, rows[chosen], ids[chosen])
            names[chosen] = [f"{title}: {ngram}" for ngram in ngrams]


def _categories(features: Features | None, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each feature's column of categories, from 1 or else 0, and each unit's mean in those."""
    names = features.encoder.categoricals if features else []
    sources, means = np.zeros(weights.shape[1], np.intp), np.zeros((len(weights), len(names) + 1))
    if features and names:
        encoder, vocabulary = features.encoder, features.step(Vocabulary)
        places = np.flatnonzero(vocabulary.ids >= encoder.text_end)
        numbers = {name: at for at, name in enumerate(names, 1)}
        categories = (vocabulary.ids[places] - encoder.text_end).tolist()
        columns = places + len(encoder.numbers)
        sources[columns] = [numbers[encoder.categories[at][0]] for at in categories]
        first = columns[: len(vocabulary.category_shares)]
        np.add.at(means.T, sources[first], (weights[:, first] * vocabulary.category_shares).T)
    return sources, means
