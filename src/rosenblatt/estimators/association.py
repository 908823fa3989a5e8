"""The AssociationPerceptron estimator."""

from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np

from rosenblatt.engine.epochs import fit_rows
from rosenblatt.engine.linear_learner import LinearLearner
from rosenblatt.engine.matrices import as_table, check_finite, column_names, is_sparse
from rosenblatt.engine.packing import THREAD_WORK
from rosenblatt.engine.parameters import Schedule, checked_count, checked_number
from rosenblatt.engine.threads import share_out
from rosenblatt.engine.unit_choice import unit_epochs, unit_groups, unit_rule
from rosenblatt.engine.unit_layer import GROUP_STEP
from rosenblatt.errors import InputError
from rosenblatt.estimators import fit_inputs
from rosenblatt.estimators.base import Classifier, outcome_attributes
from rosenblatt.estimators.online import among_all_classes
from rosenblatt.features.association_units import LabelledBlock
from rosenblatt.features.block import TAGS, Block, Entries
from rosenblatt.features.cells import Cells, Column
from rosenblatt.features.chain import ArrayFeatures, Features
from rosenblatt.features.encoder import Encoder
from rosenblatt.features.statistics import Statistics
from rosenblatt.labels.classes import Targets
from rosenblatt.pipeline.model import Model
from rosenblatt.progress import progress_bar

_SAMPLE_ROWS = 20_000, 100_000
_SAMPLE_CELLS = 1 << 24
_ENCODED_CELLS = 1 << 16
_ANSWERED_CELLS = 1 << 24
_WIDEST_SPARSE = 10_000


class AssociationPerceptron(Classifier):
    """A perceptron behind a fixed layer of association units, as in Rosenblatt's own machine.

    Each group of eight threshold tests makes 256 units, of which one fires for a row. The tests
    are chosen from a sample of the rows, and then only the weights learn: those of the units, and
    of the columns themselves. X needs no scaling, and may hold NaN.

    Parameters
    ----------
    n_groups : int or None
        A multiple of 16. By default 256, or 128 for two classes and over 30,000 rows.
    max_iter : int or None
        The epochs that `fit` runs. By default from 12 on small data to 4 on large.
    margin : float or None
        Update also on rows that are right by no more than this many mean squared row lengths.
        By default it grows with the epochs. Raise it for noisy labels.
    class_weight : dict, "balanced" or None
    random_state : int, RandomState or None
    n_jobs : int or None
        The most threads to use. The model doesn't depend on it.
    verbose : int
        Above 0, `fit` shows a progress bar.

    Attributes
    ----------
    classes_, n_features_in_, feature_names_in_, n_iter_, n_updates_, mistakes_
        As in `Perceptron`.
    feature_importances_ : array
        Each column's share in the spread of the scores.

    Examples
    --------
    >>> from rosenblatt import AssociationPerceptron
    >>> X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> AssociationPerceptron().fit(X, [0, 1, 1, 0]).predict(X)
    array([0, 1, 1, 0])
    """

    def __init__(
        self,
        *,
        n_groups: int | None = None,
        max_iter: int | None = None,
        margin: float | None = None,
        class_weight: Any = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.n_groups = n_groups
        self.max_iter = max_iter
        self.margin = margin
        self.class_weight = class_weight
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Choose the units and train afresh. If that fails, the model stays as it was."""
        seed, verbose = self._checked_seed(), checked_count("verbose", self.verbose, 0)
        table, targets, weights = _read_batch(as_table(X), y, sample_weight)
        fit_inputs.check_trainable(table.shape, targets)
        class_weights = fit_inputs.class_weight_table(self.class_weight, targets, is_complete=True)
        used = np.arange(table.shape[0]) if weights is None else np.flatnonzero(weights)
        if not len(used):
            raise InputError("Every sample weight is zero, so there is nothing to learn from.")
        schedule = Schedule(self._epochs(len(used)), None, seed=seed)
        with progress_bar("Training", schedule.max_iter, show=bool(verbose)) as report:
            model, rows = self._untrained(table, column_names(X), targets, weights, seed)
            (learner := model.growing_learner).weigh_classes(class_weights)
            shown = report if verbose else None
            outcome = fit_rows(learner, rows, targets.codes, schedule, weights, used, None, shown)
        model.answer(rows[:1])  # Weights that overflowed are refused now.
        self._adopt(model, **outcome_attributes(outcome))
        return self

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Make one pass over a batch. The first batch chooses the units, so make it a large one.

        `classes` may list classes that are yet to come; others are added as they appear.
        """
        seed, model = self._checked_seed(), self._model
        table = self._known_features(X) if model else as_table(X)
        if model and not table.shape[0]:
            return self
        table, batch, weights = _read_batch(table, y, sample_weight)
        if weights is not None and not weights.any():
            return self
        targets, old_positions = among_all_classes(batch, classes, model.classes if model else None)
        class_weights = fit_inputs.class_weight_table(self.class_weight, targets, is_complete=False)
        if model is None:
            model, rows = self._untrained(table, column_names(X), targets, weights, seed)
        else:
            rows = self._rows(model, table, column_names(X))
        model.learn(
            *(rows, targets, old_positions),
            rule=replace(model.growing_learner.rule, average="auto"),
            past_rows=model.growing_learner.rows_seen // getattr(self, "n_iter_", 1),
            class_weights=class_weights,
            row_weights=weights,
            seed=seed,
            threads=self._threads(),
            on_learned=partial(self._adopt_batch, model),
        )
        return self

    def _adopt_batch(self, model: Model, updates: int) -> None:
        self._adopt(
            model,
            n_iter_=1,
            converged_=False,
            stop_reason_="partial_fit",
            n_updates_=self.__dict__.get("n_updates_", 0) + updates,
            mistakes_=np.array([updates]),
        )

    def strongest_weights(self, count: int = 10) -> list[dict[str, Any]]:
        """For each class, the `count` rules and columns that move its score most."""
        return self.fitted_model().strongest_weights(count)

    @property
    def feature_importances_(self) -> np.ndarray:
        model = self.fitted_model()
        shares = model.column_importances()
        return np.array([shares[column.name] for column in _features_of(model).encoder.numbers])

    def _checked_seed(self) -> int:
        """Checks the other parameters too."""
        self._threads()
        if self.n_groups is not None and checked_count("n_groups", self.n_groups) % GROUP_STEP:
            raise InputError(
                f"The 'n_groups' parameter must be a multiple of {GROUP_STEP}. "
                f"Got {self.n_groups!r} instead."
            )
        if self.margin is not None:
            checked_number("margin", self.margin, 0, 1e6)
        return fit_inputs.draw_seed(self.random_state) % 2**62

    def _epochs(self, rows: int) -> int:
        return (
            unit_epochs(rows) if self.max_iter is None else checked_count("max_iter", self.max_iter)
        )

    def _untrained(
        self, table: Any, names: list[str] | None, targets: Targets, weights: Any, seed: int
    ) -> tuple[Model, Any]:
        """A model whose units are chosen from these rows, and the rows as it learns from them."""
        threads, classes, columns = self._threads(), len(targets.classes), table.shape[1]
        used = np.arange(table.shape[0]) if weights is None else np.flatnonzero(weights)
        size = min(np.clip(len(used) // 4, *_SAMPLE_ROWS), max(2000, _SAMPLE_CELLS // columns))
        chosen = used
        if size < len(used):
            chosen = np.sort(np.random.default_rng(seed).choice(used, size, replace=False))
        if names and len(set(names)) < len(names):
            raise InputError("The columns of X must have different names.")
        encoder = _encoder_for(table[chosen[:: len(chosen) // 1000 + 1]], names)
        block = _encoded(table, encoder, names, threads)
        tags = np.zeros(len(chosen), TAGS)
        tags["serial"] = np.arange(len(chosen))
        sample = Block(block.numbers[chosen], Entries.none(len(chosen)), tags)
        (statistics := Statistics(columns)).add(sample)
        linear = Features.fit(encoder, statistics, columns)
        own_weights = None if weights is None else _around_one(weights[chosen])
        labelled = LabelledBlock(sample, targets.codes[chosen], classes, own_weights)
        groups = self.n_groups or unit_groups(len(used), classes)
        features = linear.with_units(labelled, int(groups), seed, threads)
        features = replace(features, has_names=bool(names))
        rows = features.matrix(block, threads)
        mean_square = rows[chosen[:: size // 2000 + 1]].mean_square()
        rule = unit_rule(mean_square, classes, self._epochs(len(used)), self.margin)
        learner = LinearLearner(rule, classes, features.width, np.float32, False, classes > 2)
        learner.threads = threads
        return Model(features, targets.classes, learner), rows

    def _rows(self, model: Model, table: Any, names: list[str] | None, first: int = 0) -> Any:
        features, threads = _features_of(model), self._threads()
        return features.matrix(_encoded(table, features.encoder, names, threads, first), threads)

    def _answer(self, model: Model, X: Any, as_scores: bool) -> np.ndarray:
        table, names = self._known_features(X), column_names(X)
        step = max(1, _ANSWERED_CELLS // (table.shape[1] + 64))  # Never a large copy of X.
        parts = [
            model.answer(
                self._rows(model, table[at : at + step], names, at), as_scores, self._threads()
            )
            for at in range(0, max(1, table.shape[0]), step)
        ]
        return np.concatenate(parts)


def _features_of(model: Model) -> Features:
    assert isinstance(model.features, Features)
    return model.features


def _read_batch(table: Any, y: Any, sample_weight: Any) -> tuple[Any, Targets, np.ndarray | None]:
    fit_inputs.check_trainable(table.shape)
    if is_sparse(table) and table.shape[1] > _WIDEST_SPARSE:
        raise InputError(
            f"X is sparse, with {table.shape[1]:,} columns. Association units take up to "
            f"{_WIDEST_SPARSE:,}; for wider rows, such as text, use Perceptron."
        )
    count = table.shape[0]
    return (
        table,
        fit_inputs.read_targets(y, count),
        fit_inputs.read_row_weights(sample_weight, count),
    )


def _around_one(weights: np.ndarray) -> np.ndarray:
    weights = weights / weights.max()
    return weights / weights.mean()


def _dense(table: Any) -> np.ndarray:
    return table.toarray() if is_sparse(table) else table


def _encoder_for(sample: Any, names: list[str] | None) -> Encoder:
    """Each column is held around its median, in units of its usual distance from that."""
    named, columns = ArrayFeatures(sample.shape[1], names), []
    for at, values in enumerate(np.sort(_dense(sample).T.astype(np.float64))):
        values = values[np.isfinite(values)]
        origin = float(values[len(values) // 2]) if len(values) else 0.0
        distances = np.sort(np.abs(values[values != origin] / 2 - origin / 2))
        unit = float(distances[len(distances) // 2]) if len(distances) else abs(origin) or 1.0
        columns.append(Column(named.name(at), "number", origin, max(unit, 1e-300)))
    return Encoder(columns, libsvm=False, ngrams=1)


def _encoded(
    table: Any, encoder: Encoder, names: list[str] | None, threads: int | None, first: int = 0
) -> Block:
    """`first` is the number of the table's first row in X."""
    numbers, step = np.empty(table.shape, np.float32), max(16, _ENCODED_CELLS // table.shape[1])

    def encode_range(start: int, stop: int) -> None:
        for at in range(start, stop, step):
            part = _dense(table[at : min(at + step, stop)])
            check_finite(part, names, allow_nan=True, first=first + at)
            numbers[at : at + len(part)] = encoder.encode(Cells(part.T)).numbers

    share_out(encode_range, len(numbers), 8 * numbers.size // THREAD_WORK, threads)
    return Block(numbers, Entries.none(len(numbers)))
