"""Checking what `fit` is given, in scikit-learn's words where its contract sets them."""

import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import DataConversionWarning
from sklearn.utils import check_random_state

from rosenblatt.engine.given_weights import read_numbers
from rosenblatt.engine.matrices import Matrix, as_rows, column_names, is_sparse
from rosenblatt.engine.parameters import checked_count
from rosenblatt.errors import InputError
from rosenblatt.forking import require_polars
from rosenblatt.labels.classes import Classes, LabelSets, Targets
from rosenblatt.labels.codes import encode_labels
from rosenblatt.labels.plausibility import refuse_continuous


def read_training_data(
    X: Any, y: Any, *, allow_layer: bool = False
) -> tuple[Matrix, list[str] | None, Targets]:
    """The rows, their columns' names and their targets, checked for a fit."""
    rows = as_rows(X)
    check_trainable(rows.shape)
    targets = read_targets(y, rows.shape[0], allow_layer=allow_layer)
    check_trainable(rows.shape, targets)
    return rows, column_names(X), targets


def read_targets(y: Any, count: int, *, allow_layer: bool = False, warn: bool = True) -> Targets:
    if y is None:
        raise InputError("This estimator requires y to be passed, but the target y is None.")
    if is_sparse(y):
        y = y.toarray()
    targets = _read_categories(y) or _read_array(y, allow_layer, warn)
    if len(targets.codes) != count:
        raise InputError(
            "Found input variables with inconsistent numbers of samples: "
            f"X has {count} rows and y has {len(targets.codes)}."
        )
    return targets


def _read_categories(y: Any) -> Targets | None:
    """Let a pandas or Polars series of text find its own distinct values, which is far faster."""
    if hasattr(y, "factorize") and y.dtype.kind == "O" and len(y):
        codes, distinct = y.factorize()
    elif hasattr(y, "to_physical") and not y.dtype.is_numeric() and y.dtype.to_python() is str:
        if y.null_count():
            return None
        import polars

        require_polars()
        distinct = y.unique().cast(str)
        codes = y.cast(str).cast(polars.Enum(distinct)).to_physical().to_numpy()
    else:
        return None
    if codes.min(initial=0) < 0:
        return None  # A label is missing, and the slow path will say where.
    classes, positions = encode_labels(np.asarray(distinct, dtype=object))
    return Targets(Classes(classes), positions[codes])


def _read_array(y: Any, allow_layer: bool, warn: bool) -> Targets:
    if type(y) is np.ma.MaskedArray and np.ma.is_masked(y):
        raise InputError(f"y has no label in row {np.argwhere(y.mask)[0, 0]}: it is masked.")
    try:
        labels = np.asarray(y)
    except ValueError as error:
        raise InputError(f"y must have one label, or as many, in each row: {error}") from error
    if labels.ndim == 2 and labels.shape[1] == 1:
        if warn:
            message = "A column-vector y was passed when a 1d array was expected. Use y.ravel()."
            warnings.warn(message, DataConversionWarning, stacklevel=5)
        y = labels = labels.ravel()
    elif labels.ndim == 2 and labels.shape[1] and allow_layer:
        return _read_layer(labels)
    classes, codes = encode_labels(y if isinstance(y, list | tuple) or not labels.ndim else labels)
    return Targets(Classes(classes), codes)


def _read_layer(labels: np.ndarray) -> Targets:
    is_on = labels == 1
    off = -1 if (labels == -1).any() else 0
    if (is_other := ~is_on & (labels != off)).any():
        row, column = np.argwhere(is_other)[0]
        raise InputError(
            "Unknown label type: a 2-D y must hold only 0 and 1, or only -1 and 1, but row "
            f"{row}, column {column} holds {labels[row, column]}."
        )
    outputs = np.array([off, 1], int if labels.dtype == object else labels.dtype)
    return Targets(LabelSets(np.arange(labels.shape[1]), outputs), is_on)


def check_trainable(shape: tuple[int, int], targets: Targets | None = None) -> None:
    for size, what in zip(shape, ("sample(s)", "feature(s)"), strict=True):
        if size == 0:
            raise InputError(
                f"Found array with 0 {what} (shape={shape}) while a minimum of 1 is required."
            )
    if targets is None or targets.classes.multilabel:
        return
    refuse_continuous(targets.classes.labels, shape[0])
    if len(targets.classes) == 1:
        [label] = targets.classes.labels.tolist()
        raise InputError(f"y holds only one class, {label!r}. Training needs two or more.")
    if shape[0] > 20 and len(targets.classes) > shape[0] / 2:
        message = f"y has {len(targets.classes):,} classes in {shape[0]:,} rows. Is it a quantity?"
        warnings.warn(message, stacklevel=3)


def read_row_weights(sample_weight: Any, count: int) -> np.ndarray | None:
    if sample_weight is None:
        return None
    weights = read_numbers("sample_weight", sample_weight)
    if weights.shape not in ((), (count,)):
        raise InputError(f"sample_weight has shape {weights.shape}, but X has {count} rows.")
    weights = np.broadcast_to(weights, count)
    if not (is_usable := (weights >= 0) & (weights < np.inf)).all():
        row = is_usable.argmin()
        raise InputError(
            f"sample_weight must be finite and not negative, but is {weights[row]} in row {row}."
        )
    return weights


def class_weight_table(
    class_weight: Any, targets: Targets, *, is_complete: bool, counts: Any = None
) -> np.ndarray:
    """The table for `LinearLearner.weigh_classes`. Unless `is_complete`, more classes may come.

    `counts` stands for codes that are elsewhere: the rows in all, and those of each class or unit.
    """
    classes, codes, outputs = targets.classes.labels, targets.codes, targets.classes.outputs
    if class_weight is None:
        return np.ones(2)
    if isinstance(class_weight, dict):
        labels = (classes if outputs is None else outputs).tolist()
        known = set(labels)
        unknown = [label for label in class_weight if label not in known]
        if is_complete and unknown and not all(label in class_weight for label in labels):
            raise InputError(f"class_weight names {unknown}, but the classes are {labels}.")
        weights = read_numbers("class_weight", [class_weight.get(label, 1) for label in labels])
        if not ((weights >= 0) & (weights < np.inf)).all():
            raise InputError(f"class_weight must be finite and not negative: {class_weight}.")
        if is_complete and not weights.any():
            raise InputError("Every class weight is zero, so there is nothing to learn from.")
    elif not isinstance(class_weight, str) or class_weight != "balanced":
        raise InputError(
            "The 'class_weight' parameter must be a dict, 'balanced' or None. "
            f"Got {class_weight!r} instead."
        )
    elif not is_complete:
        raise InputError(
            "class_weight 'balanced' is not supported for partial_fit, which never sees all of y. "
            "Pass a dict, such as compute_class_weight gives for a sample."
        )
    elif outputs is None:
        rows, each = counts or (len(codes), np.bincount(codes))
        weights = rows / (len(classes) * each)
    else:
        rows, on = counts or (len(codes), codes.sum(axis=0))
        return rows / (2 * np.maximum(1, np.column_stack([rows - on, on])))
    return weights if len(weights) <= 2 else np.column_stack([np.ones_like(weights), weights])


def draw_seed(random_state: Any) -> int:
    if random_state is None or isinstance(random_state, np.random.RandomState):
        return int(check_random_state(random_state).randint(2**31 - 1))
    return checked_count("random_state", random_state, 0)
