"""Why a row got its answer: what each of its features added to the score."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from rosenblatt.engine.matrices import Matrix
from rosenblatt.engine.predictors import LinearPredictor
from rosenblatt.errors import InputError
from rosenblatt.features.cells import Texts
from rosenblatt.features.chain import Features
from rosenblatt.features.ngrams import spell_in_rows
from rosenblatt.features.vocabulary import Vocabulary

if TYPE_CHECKING:
    from rosenblatt.pipeline.model import Model

BIAS = "(bias)"


class Reasons(NamedTuple):
    """Some rows' greatest contributions, row by row and then from the greatest down."""

    rows: np.ndarray
    ranks: np.ndarray
    names: np.ndarray
    amounts: np.ndarray


class Explainer:
    def __init__(self, model: "Model") -> None:
        if not isinstance(predictor := model.predictor, LinearPredictor):
            raise InputError(
                "A voted or kernel model's score is no sum of its features' contributions, so it "
                "has no explanation. The other estimators have."
            )
        self._features, self.predictor = model.features, predictor
        self._names: dict[int, str] = {}
        self._first_with_name: dict[str, int] = {}

    def reasons(
        self, X: Matrix, units: np.ndarray, texts: Sequence[Texts], most: int, first_row: int = 0
    ) -> Reasons:
        """For each row, those to the score of its one of `units`.

        `texts` has the text columns, in which X's rows start at `first_row`.
        """
        from scipy.sparse import csr_array

        values = csr_array(X) if isinstance(X, np.ndarray) else X.tocsr()
        count = values.indptr[-1]
        columns, rows = values.indices[:count], _row_of_each(values.indptr)
        amounts = values.data[:count] * self.predictor.coef[units[rows], columns].astype(np.float64)
        merged = csr_array((amounts, self._namesakes(columns), values.indptr.copy()), X.shape)
        merged.sum_duplicates()
        merged.eliminate_zeros()
        rows = _row_of_each(merged.indptr)
        sizes = np.abs(merged.data).astype(np.float32).view(np.int32)  # Ordered as the floats are.
        order = np.argsort((rows << 32) - sizes, kind="stable")
        ranks = np.arange(len(order)) - merged.indptr[rows]
        order, rows, ranks = (array[ranks < most] for array in (order, rows, ranks))
        names = self._spelt(merged.indices[order], rows + first_row, texts)
        return Reasons(rows, ranks, names, merged.data[order])

    def _namesakes(self, columns: np.ndarray) -> np.ndarray:
        """One column for all that share a name, as association units with the same rule do."""
        used = np.flatnonzero(np.bincount(columns))
        firsts = np.zeros(used.max(initial=0) + 1, columns.dtype)
        for column in used.tolist():
            if (name := self._names.get(column)) is None:
                name = self._names[column] = self._features.name(column)
            firsts[column] = self._first_with_name.setdefault(name, column)
        return firsts[columns]

    def _spelt(self, columns: np.ndarray, rows: np.ndarray, texts: Sequence[Texts]) -> np.ndarray:
        """The model knows few n-grams by name, but each row can say which one it holds."""
        names = np.array([self._names[column] for column in columns.tolist()], object)
        if not texts:
            return names
        features = self._features
        assert isinstance(features, Features)
        encoder, vocabulary = features.encoder, features.step(Vocabulary)
        places = columns - features.columns_of(vocabulary).start
        ids, bits = np.append(vocabulary.ids, -1)[np.maximum(places, -1)], encoder.text_bits
        for at, (title, own) in enumerate(zip(encoder.texts, texts, strict=True)):
            chosen = np.flatnonzero(ids >> bits == at)
            ngrams = spell_in_rows(own, encoder.ngrams, bits, at << bits, rows[chosen], ids[chosen])
            names[chosen] = [f"{title}: {ngram}" for ngram in ngrams]
        return names


def explained_units(answers: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The unit behind each answer. In a layer, that is the one with the highest score."""
    return answers if answers.ndim == 1 and scores.shape[1] > 1 else scores.argmax(axis=1)


def _row_of_each(indptr: np.ndarray) -> np.ndarray:
    return np.repeat(np.arange(len(indptr) - 1, dtype=np.int64), np.diff(indptr))
