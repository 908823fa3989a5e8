"""The training state: weights, their running average, and the passes that change them."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any, Self

import numpy as np

from rosenblatt.engine.memory import aligned_zeros, check_room
from rosenblatt.engine.model import NO_SCORES, LinearModel
from rosenblatt.engine.packing import (
    explain_overflow,
    fitted_to,
    new_scratch,
    pack,
    padded,
    row_cost,
    without_repeats,
)
from rosenblatt.engine.rows import FLOATS, Rows
from rosenblatt.engine.settings import Rule, checked_choice, checked_count, checked_number
from rosenblatt.engine.threads import one_behind, share_out
from rosenblatt.errors import InputError
from rosenblatt.kernels import learning, rules
from rosenblatt.kernels.state import BIAS_SUM, DIALS, LAST_UPDATE, State, publish

# A kernel can't be interrupted, so each call gets about this many multiplications.
SLICE_WORK = 1 << 26
_SLICE_ROWS = 1 << 17
_LAGGING_ROWS = 1 << 12
_SAVED_DIALS = ("scale", "scale_sum", "l1_owed", "rows_seen", "rows_averaged", "updates")
NO_WEIGHTS = {dtype: np.empty(0, dtype) for dtype in FLOATS}


class Learner:
    """A perceptron in training. One or two classes share a unit; otherwise each has its own."""

    listener: Callable[[np.ndarray], None] | None = None
    """Is shown every update as training goes, in arrays that are then reused."""

    def __init__(
        self,
        rule: Rule,
        n_classes: int,
        n_features: int,
        dtype: Any = np.float64,
        layer: bool = False,
        feature_major: bool = False,
    ) -> None:
        self.n_classes, self.n_features, self.layer = n_classes, n_features, layer
        self.dtype = np.dtype(dtype)
        units = n_classes if layer or n_classes > 2 else 1
        check_room(units, n_features, self.dtype, 2 + bool(rule.average) + bool(rule.l1_rate))
        dials = np.zeros(1, DIALS)
        dials["scale"] = 1
        self.state = State(
            w=self.new_plane(units, feature_major),
            sums=self.new_plane(units, feature_major),
            bias=np.zeros(units, dtype),
            ledger=np.zeros((2, units)),
            class_weights=np.ones((units, 2), dtype),
            dials=dials,
        )
        self.l1_paid: np.ndarray | None = None
        self.separated = np.zeros(units, bool)
        """The units whose last weights are known to fit every row."""
        self.threads: int | None = None
        """The most threads to use, or None for every core."""
        self.scratch = new_scratch(units, self.dtype)
        self._is_blank = True  # Saves copying zeros, and the memory that would touch.
        self.set_rule(rule)

    def new_plane(self, units: int, feature_major: bool) -> np.ndarray:
        return aligned_zeros((units, padded(self.n_features)), self.dtype, feature_major)

    @property
    def units(self) -> int:
        return len(self.state.bias)

    @property
    def rows_seen(self) -> int:
        return int(self.state.dials["rows_seen"][0])

    @property
    def n_updates(self) -> int:
        return int(self.state.dials["updates"][0])

    @property
    def updates_a_row(self) -> int:
        """The most units that one row can move."""
        return 2 if self.target_kind is rules.Joint else self.units

    def set_rule(self, rule: Rule) -> None:
        dials = self.state.dials.copy()
        self.rule, self.state = rule, self.state._replace(dials=dials)
        if dials["averaging"][0] and not rule.average:
            self._forget_average()
        for name in ("eta", "margin", "decay", "l1_rate", "fit_intercept"):
            dials[name] = getattr(rule, name)
        dials["averaging"] = bool(rule.average)
        if rule.penalty:
            self._allow_penalty()
        self.target_kind: Any = (
            rules.Layer
            if self.layer
            else rules.Binary
            if self.units == 1
            else {"joint": rules.Joint, "ovr": rules.OneVsRest}[rule.multiclass]
        )

    def _allow_penalty(self) -> None:
        if self.l1_paid is None:
            self.l1_paid = self.new_plane(self.units, self.is_feature_major)

    def _forget_average(self) -> None:
        sums = self.new_plane(self.units, self.is_feature_major)
        self.state = self.state._replace(sums=sums, ledger=np.zeros_like(self.state.ledger))
        self.state.dials[["scale_sum", "rows_averaged"]] = 0

    def weigh_classes(self, table: Any) -> None:
        """Scale each unit's steps by `table[unit]`: one factor down, and one up.

        The joint rule scales both of a row's steps by the second factor of the row's own class.
        """
        weights = np.empty_like(self.state.class_weights)
        weights[:] = table
        self.state = self.state._replace(class_weights=weights)

    def start_from(self, coef: Any, intercept: Any) -> None:
        """Set the weights of a learner that has seen no rows."""
        self.state.w[:, : self.n_features] = coef
        self.state.bias[:] = intercept
        self._is_blank = False

    def accept(self, rows: Rows) -> Rows:
        """Match the state to the rows' layout, and whichever is float32 to the other."""
        if rows.shape[1] != self.n_features:
            raise InputError(f"X has {rows.shape[1]} features, but {self.n_features} are expected.")
        if rows.dtype != self.dtype:
            if self.dtype == np.float32:
                self._become(self._rebuilt(dtype=np.float64))
            else:
                rows = rows.astype(self.dtype)
        feature_major = type(rows) is not np.ndarray and self.units > 1
        if feature_major != self.is_feature_major:
            self._become(self._rebuilt(feature_major=feature_major))
        self.scratch, self._is_blank = fitted_to(self.scratch, rows), False
        return without_repeats(rows)

    def learn(
        self,
        rows: Rows,
        targets: np.ndarray,
        row_weights: np.ndarray | None = None,
        order: np.ndarray | None = None,
        seed: int | None = None,
    ) -> int:
        """Make one pass over the rows, or those in `order`, and return the number of updates."""
        order = np.arange(rows.shape[0]) if order is None else order
        return self.passes(rows, targets, row_weights, order, seed)(1, None)[0]

    def passes(
        self,
        rows: Rows,
        targets: np.ndarray,
        row_weights: np.ndarray | None,
        order: np.ndarray,
        seed: int | None,
    ) -> Callable[[int, Callable[[float], None] | None], list[int]]:
        """Check the data once, and return `run(epochs, on_progress)`.

        That makes between one pass and `epochs`, and lists the updates made in each.
        """
        rows = self.accept(rows)
        weights = NO_WEIGHTS[self.dtype] if row_weights is None else row_weights
        weights = np.require(weights, self.dtype, "CAW")
        data = pack(rows), self._pack_targets(targets, rows.shape[0]), weights, order
        key = learning.IN_ORDER if seed is None else seed
        sums_lag = self._sums_should_lag(rows, len(order))
        most_rows = _LAGGING_ROWS if sums_lag else _SLICE_ROWS
        step = max(1, min(most_rows, SLICE_WORK // self.row_cost(rows)))
        is_logged = sums_lag or self.listener
        log = np.empty(step * self.updates_a_row, learning.UPDATE) if is_logged else None
        state, dials = self.state, self.state.dials[0]
        if sums_lag:
            state = state._replace(sums=NO_SCORES[self.dtype])

        def run_slices(counts: np.ndarray, on_progress: Any, hand_over: Any) -> list[int]:
            totals, done = counts.copy(), 1
            for start in range(0, len(order), step):
                stop = min(start + step, len(order))
                done = learning.learn(
                    *data, start, stop, key, state, self.l1_paid, self.scratch, counts, log
                )
                if done < 0:
                    explain_overflow(rows, -1 - done)
                totals += counts
                if log is not None:
                    updates = log[: counts[:done].sum()]
                    if self.listener:
                        self.listener(updates)
                    if sums_lag:
                        origin = dials["rows_seen"] - dials["scale_sum"]
                        arguments = data[0], updates.copy(), origin, self.state.sums
                        hand_over(learning.catch_up_sums, *arguments)
                if on_progress:
                    on_progress(stop / len(order))
            return totals[:done].tolist()

        def run(epochs: int, on_progress: Callable[[float], None] | None) -> list[int]:
            self.separated = np.zeros(self.units, bool)
            counts = np.zeros(max(1, min(epochs, step // max(1, len(order)))), np.int64)
            with one_behind(self.threads if sums_lag else 1) as hand_over:
                return run_slices(counts, on_progress, hand_over)

        return run

    def _sums_should_lag(self, rows: Rows, count: int) -> bool:
        """Whether the model is so large that its sums are better updated apart."""
        is_large = self.state.w.nbytes > 1 << 20 and count > 2 * _LAGGING_ROWS
        is_plain = bool(self.rule.average) and self.l1_paid is None
        return is_large and is_plain and type(rows) is not np.ndarray

    def row_cost(self, rows: Rows) -> int:
        """Roughly the multiplications that learning from one row takes."""
        cost = row_cost(rows, self.units)
        if self.l1_paid is None:
            return cost
        # Every so often the L2 penalty has to visit every weight.
        return 8 * cost + int(self.state.w.size * (1 - self.rule.decay))

    def _pack_targets(self, targets: np.ndarray, count: int) -> rules.Targets:
        labels = np.require(targets, bool if self.layer else np.int32, "CA")
        if labels.shape != ((count, self.units) if self.layer else (count,)):
            raise InputError(f"Targets of shape {labels.shape} don't fit {count} rows of X.")
        if count and not self.layer and labels.view(np.uint32).max() >= self.n_classes:
            raise InputError(f"Class numbers must be from 0 to {self.n_classes - 1}.")
        return self.target_kind(labels)

    def quiet_units(self, since_row: int) -> np.ndarray:
        """Which units haven't been updated since `rows_seen` was `since_row`."""
        return self.state.ledger[LAST_UPDATE] <= since_row

    def averaged_units(self) -> np.ndarray:
        if not self.state.dials["rows_averaged"][0]:
            return np.zeros(self.units, bool)
        return ~self.separated if self.rule.average == "auto" else np.ones(self.units, bool)

    def model(self, last: bool = False) -> LinearModel:
        """The model that the rule asks for, or else the `last` weights. It shares no memory."""
        shape = (self.units, self.n_features)
        coef = np.empty(shape, self.dtype, order="F" if self.is_feature_major else "C")
        intercept = np.empty(self.units, self.dtype)
        averaged = np.zeros(self.units, bool) if last else self.averaged_units()
        finite: list[bool] = []

        def publish_columns(start: int, stop: int) -> None:
            finite.append(publish(self.state, averaged, coef, intercept, start, stop))

        share_out(publish_columns, self.n_features, coef.size >> 20, self.threads)
        if not all(finite):
            raise InputError(
                f"Floating-point overflow: the weights grew too large for {self.dtype}. "
                "Scale the data, with StandardScaler for instance, or lower eta0."
            )
        return LinearModel(coef, intercept, self.layer)

    @property
    def is_feature_major(self) -> bool:
        return not self.state.w.flags.c_contiguous

    def _arrays(self) -> dict[str, np.ndarray]:
        """Views of the state, each with a row for every unit, but for what must still be zero."""
        w, sums, bias, ledger, class_weights, _ = self.state
        planes = {"w": w, "sums": sums if self.rule.average else None, "l1_paid": self.l1_paid}
        return {
            **{name: p[:, : self.n_features] for name, p in planes.items() if p is not None},
            "bias": bias,
            "bias_sums": ledger[BIAS_SUM],
            "class_weights": class_weights,
            "separated": self.separated,
        }

    def _rebuilt(
        self, source: Any = slice(None), target: Any = slice(None), **changes: Any
    ) -> Self:
        """A copy made with other arguments, whose `target` units are this one's `source` units."""
        arguments = self._arguments() | {"feature_major": self.is_feature_major} | changes
        new = type(self)(self.rule, **arguments)
        new.state.dials[:] = self.state.dials
        if self.l1_paid is not None:
            new._allow_penalty()
        if not self._is_blank:
            arrays = new._arrays()
            for name, old in self._arrays().items():
                arrays[name][target, *map(slice, old.shape[1:])] = old[source]
        elif new.units == self.units:
            new.state.class_weights[:] = self.state.class_weights
        new._is_blank, new.threads = self._is_blank, self.threads
        return new

    def _arguments(self) -> dict[str, Any]:
        sizes = {"n_classes": self.n_classes, "n_features": self.n_features}
        return {**sizes, "dtype": self.dtype.name, "layer": self.layer}

    def _become(self, other: Self) -> None:
        vars(self).update(vars(other))

    def copy(self) -> Self:
        return self._rebuilt()

    def draft(self) -> Self:
        """A twin that shares the arrays. Only `start_from` and passes write to those."""
        twin = object.__new__(type(self))
        twin._become(self)
        return twin

    def widen(self, n_features: int) -> None:
        if n_features > self.n_features:
            self._become(self._rebuilt(n_features=n_features))

    def add_classes(self, n_classes: int, old_positions: Any) -> None:
        """Make room for more classes. The class that was number k becomes `old_positions[k]`."""
        positions = np.asarray(old_positions)
        if self.layer or self.units > 1:
            self._become(self._rebuilt(target=positions, n_classes=n_classes))
            return
        # The shared unit speaks for the second class, and its negative for the first.
        if n_classes > 2:
            new = self._rebuilt([0] * len(positions), positions, n_classes=n_classes)
            flipped = positions[:1]
        else:
            new = self._rebuilt(n_classes=n_classes)
            flipped = np.arange(positions[0])
        new.state.class_weights[:] = 1
        for name, array in new._arrays().items():
            if name not in ("class_weights", "separated"):
                array[flipped] = 0 - array[flipped]
        self._become(new)

    def snapshot(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """The whole state as JSON values and named arrays. The arrays are views, not copies."""
        dials = {name: self.state.dials[name].item() for name in _SAVED_DIALS}
        return {"rule": asdict(self.rule), **self._arguments(), **dials}, self._arrays()

    @classmethod
    def restore(cls, header: dict[str, Any], arrays: dict[str, np.ndarray]) -> Self:
        """The learner that a snapshot describes. Nothing in it is trusted."""
        try:
            learner = cls(
                Rule(**header["rule"]),
                checked_count("n_classes", header["n_classes"]),
                checked_count("n_features", header["n_features"]),
                checked_choice("dtype", header["dtype"], "float32", "float64"),
                checked_choice("layer", header["layer"], True, False),
                feature_major=not arrays["w"].flags.c_contiguous and arrays["w"].flags.f_contiguous,
            )
            if "l1_paid" in arrays:
                learner._allow_penalty()
            for name in _SAVED_DIALS:
                checked_number(name, header[name], 0, 2.0**62, above=name == "scale")
                learner.state.dials[name] = header[name]
            for name, array in learner._arrays().items():
                saved = arrays[name]
                if (saved.shape, saved.dtype) != (array.shape, array.dtype):
                    raise ValueError(f"{name} has the wrong shape or type")
                if not np.isfinite(saved).all():
                    raise ValueError(f"{name} isn't finite")
                array[:] = saved
        except (KeyError, TypeError, ValueError, OverflowError) as error:
            raise InputError(f"The training state is damaged: {error!r}") from error
        learner._is_blank = False
        return learner

    def __reduce__(self) -> tuple[Any, ...]:
        return self.restore, self.snapshot()
