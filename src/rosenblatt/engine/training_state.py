"""The arrays that training changes: making, reshaping, copying and saving them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any, Self

import numpy as np

from rosenblatt.compiled.averaging import BIAS_SUM, DIALS, MISSED, WATCH_SIZE, State
from rosenblatt.engine.memory import aligned_zeros, check_room
from rosenblatt.engine.packing import new_scratch, padded
from rosenblatt.engine.parameters import Rule, checked_choice, checked_count, checked_number
from rosenblatt.engine.predictors import count_units
from rosenblatt.errors import InputError

_SAVED_DIALS = ("scale", "scale_sum", "l1_owed", "rows_seen", "rows_averaged", "updates")


@contextmanager
def restoring() -> Iterator[None]:
    """Report whatever goes wrong in reading a snapshot as damage to it."""
    try:
        yield
    except (KeyError, TypeError, ValueError, OverflowError) as error:
        raise InputError(f"The training state is damaged: {error!r}") from error


class TrainingState:
    """The weights, the sums for their average, and the rule that changes both."""

    def __init__(
        self,
        rule: Rule,
        n_classes: int,
        n_features: int,
        dtype: Any = np.float64,
        layer: bool = False,
        feature_major: bool = False,
        spare: int = 0,
    ) -> None:
        """`spare` columns let it be widened in place."""
        self.n_classes, self.n_features, self.layer = n_classes, n_features, layer
        self.dtype, self._columns = np.dtype(dtype), padded(n_features + spare)
        units = count_units(n_classes, layer)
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
        self.watch: np.ndarray | None = None
        """A stream's notes, if it chooses between the last weights and their average."""
        self.threads: int | None = None
        """The most threads to use, or None for every core."""
        self.scratch = new_scratch(units, self.dtype)
        self._is_blank = True  # Saves copying zeros, and the memory that would touch.
        self.set_rule(rule)

    def new_plane(self, units: int, feature_major: bool) -> np.ndarray:
        return aligned_zeros((units, self._columns), self.dtype, feature_major)

    @property
    def units(self) -> int:
        return len(self.state.bias)

    @property
    def rows_seen(self) -> int:
        return int(self.state.dials["rows_seen"][0])

    @property
    def n_updates(self) -> int:
        return int(self.state.dials["updates"][0])

    def set_rule(self, rule: Rule) -> None:
        dials = self.state.dials.copy()
        self.rule, self.state = rule, self.state._replace(dials=dials)
        if dials["averaging"][0] and not rule.average:
            self.forget_average()
        if rule.average != "auto":
            self.watch = None
        for name in ("eta", "margin", "decay", "l1_rate", "fit_intercept", "draws_margin"):
            dials[name] = getattr(rule, name)
        dials["averaging"] = bool(rule.average)
        if rule.penalty:
            self._allow_penalty()

    def _allow_penalty(self) -> None:
        if self.l1_paid is None:
            self.l1_paid = self.new_plane(self.units, self.is_feature_major)

    def forget_average(self) -> None:
        sums = self.new_plane(self.units, self.is_feature_major)
        self.state = self.state._replace(sums=sums, ledger=np.zeros_like(self.state.ledger))
        self.state.dials[["scale_sum", "rows_averaged"]] = 0

    def weigh_classes(self, table: Any) -> None:
        """Scale each unit's steps by `table[unit]`: one factor down, and one up.

        The joint rule scales both of a row's steps by the second factor of the row's own class.
        """
        weights = np.empty_like(self.state.class_weights)
        with np.errstate(over="ignore"):  # Training reports that.
            weights[:] = table
        self.state = self.state._replace(class_weights=weights)

    def start_from(self, coef: Any, intercept: Any) -> None:
        """Set the weights of a learner that has seen no rows, or is to forget its average."""
        self.state.w[:, : self.n_features] = coef
        self.state.bias[:] = intercept
        self._is_blank = False

    @property
    def is_feature_major(self) -> bool:
        return not self.state.w.flags.c_contiguous

    def prepare(self, dtype: np.dtype, feature_major: bool) -> None:
        """Get ready to be trained in this type and layout."""
        if (dtype, feature_major) != (self.dtype, self.is_feature_major):
            self._become(self._rebuilt(dtype=dtype, feature_major=feature_major))
        self._is_blank = False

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
        new.watch = None if self.watch is None else self.watch.copy()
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

    def has_room_for(self, n_features: int) -> bool:
        return n_features <= self._columns

    def widen(self, n_features: int, spare: int = 0) -> None:
        if not self.has_room_for(n_features):
            self._become(self._rebuilt(n_features=n_features, spare=spare))
        self.n_features = max(self.n_features, n_features)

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
        arrays = self._arrays() | ({} if self.watch is None else {"watch": self.watch})
        return {"rule": asdict(self.rule), **self._arguments(), **dials}, arrays

    @classmethod
    def restore(cls, header: dict[str, Any], arrays: dict[str, np.ndarray]) -> Self:
        """The learner that a snapshot describes. Nothing in it is trusted."""
        with restoring():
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
            if "watch" in arrays:
                learner.watch = arrays["watch"].astype(np.int64, casting="equiv")
                if learner.watch.shape != (WATCH_SIZE,) or learner.rule.average != "auto":
                    raise ValueError("the watch doesn't fit the learner")
                checked_number("watch", learner.watch[MISSED], 0, 2.0**62)
        learner._is_blank = False
        return learner

    def __reduce__(self) -> tuple[Any, ...]:
        return self.restore, self.snapshot()
