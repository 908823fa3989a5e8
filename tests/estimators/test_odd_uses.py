"""What programs written for scikit-learn do besides `fit` and `predict` on tidy arrays."""

import datetime
import enum
import signal
import threading
import time
from decimal import Decimal
from fractions import Fraction

import joblib
import numpy as np
import pandas as pd
import pytest
from plain_loop import one_decimal_data
from scipy import sparse
from sklearn import linear_model
from sklearn.metrics import accuracy_score

from rosenblatt import KernelPerceptron, Perceptron, PocketPerceptron, VotedPerceptron
from rosenblatt.engine import epochs
from rosenblatt.engine.linear_learner import LinearLearner
from rosenblatt.engine.parameters import Rule, Schedule
from rosenblatt.engine.threads import share_out
from rosenblatt.engine.watched_pass import WatchedPass
from rosenblatt.errors import InputError

X, Y = one_decimal_data(0, 40, 6, 2)
SHORT = {"max_iter": 3, "tol": None}
PLAIN = {"shuffle": False, **SHORT}
KINDS = [Perceptron, PocketPerceptron, VotedPerceptron, KernelPerceptron]
Unordered = enum.Enum("Unordered", "a b")


def labelled(*labels):
    return [labels[code] for code in Y]


@pytest.mark.parametrize(
    "labels",
    [
        (1, 2**70),
        (Fraction(1), Fraction(2)),
        (Decimal(1), Decimal(2)),
        (b"a", b"b"),
        (datetime.date(2020, 1, 1), datetime.date(2021, 1, 1)),
        (pd.Interval(0, 1), pd.Interval(1, 2)),
    ],
)
def test_labels_of_any_type_are_learned_and_scored(labels):
    weights = np.arange(len(Y))
    model, plain = Perceptron(**SHORT).fit(X, labelled(*labels)), Perceptron(**SHORT).fit(X, Y)
    assert model.classes_.tolist() == list(labels)
    expected = np.average(plain.predict(X) == Y, weights=weights)
    assert model.score(X, labelled(*labels), weights) == expected


@pytest.mark.filterwarnings("error")
def test_a_score_counts_unseen_classes_as_wrong_and_refuses_another_type():
    model = Perceptron(**SHORT).fit(X, Y)
    assert model.score(X, Y[:, None]) == np.mean(model.predict(X) == Y)
    assert model.score(X, Y - 1) == np.mean(model.predict(X) == Y - 1)
    with pytest.raises(InputError, match="not of the same type"):
        model.score(X, Y.astype(str))


def test_a_layer_takes_a_frame_of_mixed_columns_and_a_list_of_arrays():
    frame = pd.DataFrame({"a": Y, "b": Y == 0})
    model = Perceptron().partial_fit(X, frame)
    assert model.predict(X).dtype == int
    assert model.score(X, frame) == accuracy_score(frame.astype(int), model.predict(X))
    assert model.partial_fit(X[:1], [np.array([0, 1])]).t_ == 42


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"y": [Fraction(row, 3) for row in range(len(Y))]}, "continuous"),
        ({"y": labelled(*Unordered)}, "Unordered labels, which don't sort"),
        ({"y": np.ma.array(Y, mask=np.arange(40) == 3)}, "no label in row 3"),
        ({"y": iter(Y)}, "not iterator"),
        ({"X": (row for row in X)}, "not generator"),
        ({"sample_weight": ["a"] * 40}, "sample_weight must hold numbers"),
        ({"sample_weight": np.full(40, 1 + 1j)}, "sample_weight must hold numbers"),
        ({"X": X.astype(np.float32), "sample_weight": 1e-50}, "weight is zero in float32"),
        ({"X": X.astype(np.float32), "sample_weight": 1e50}, "overflow"),
        ({"coef_init": [[1], [1, 2]]}, "starting coef must hold numbers"),
    ],
)
def test_the_error_names_the_cause(changes, message):
    with pytest.raises(InputError, match=message):
        Perceptron().fit(**{"X": X, "y": Y} | changes)


@pytest.mark.parametrize("kind", KINDS)
def test_no_class_with_any_weight_is_not_convergence(kind):
    with pytest.raises(InputError, match="Every class weight is zero"):
        kind(class_weight={0: 0, 1: 0}).fit(X, Y)


@pytest.mark.parametrize("other", [np.array([b"a", b"b"]), np.array(["2020", "2021"], "M8[ns]")])
def test_a_stream_refuses_labels_of_another_type(other):
    with pytest.raises(InputError, match="not of the same type"):
        Perceptron().partial_fit(X, Y).partial_fit(X, other[Y])


def test_a_stream_keeps_large_labels_apart():
    large = np.array([2**63 + 1, 2**63 + 2], np.uint64)
    model = Perceptron().partial_fit(X, Y).partial_fit(X, large[Y])
    assert model.classes_.tolist() == [0, 1, *large.tolist()]


def test_a_stream_takes_an_array_of_nothing_and_names_a_bad_column():
    assert Perceptron().partial_fit(X, Y).partial_fit(np.array([]), np.array([])).t_ == 41
    frame = pd.DataFrame(X, columns=list("abcdef"))
    frame.loc[5, "c"] = np.nan
    for weights in (None, np.arange(40) != 5):
        with pytest.raises(InputError, match=r"row 5, column 2 \('c'\)"):
            Perceptron().partial_fit(frame, Y, sample_weight=weights)


def test_single_rows_take_their_classes_as_a_series():
    model = Perceptron().partial_fit(X, Y)
    assert model.partial_fit(X[:1], Y[:1], classes=pd.Series([0, 1])).t_ == 42


def test_class_weights_filled_in_later_reach_single_rows():
    model = Perceptron(class_weight={}).partial_fit(X, Y)
    model.class_weight.update({0: 0, 1: 0})
    before = model.n_updates_
    for row in range(40):
        model.partial_fit(X[row : row + 1], Y[row : row + 1])
    assert model.n_updates_ == before


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_weights_set_before_any_fit_are_the_start_as_in_scikit_learn(method):
    ours = Perceptron(average=False, warm_start=True, **PLAIN)
    theirs = linear_model.Perceptron(warm_start=True, **PLAIN)
    for model in (ours, theirs):
        model.coef_, model.intercept_ = np.full((1, 6), 9.0), np.ones(1)
        getattr(model, method)(X, Y, **{"classes": [0, 1]} if method == "partial_fit" else {})
    np.testing.assert_array_equal(ours.coef_, theirs.coef_)


@pytest.mark.parametrize(
    ("coef", "message"),
    [(np.full((1, 6), np.nan), "coef_ or intercept_ holds NaN"), (np.ones((3, 6)), "2 classes_")],
)
def test_unusable_weights_set_by_hand_are_named(coef, message):
    model = Perceptron(**SHORT).fit(X, Y)
    model.coef_, model.intercept_ = coef, np.zeros(len(coef))
    with pytest.raises(InputError, match=message):
        model.predict(X)


@pytest.mark.parametrize("kind", KINDS)
def test_a_model_that_joblib_maps_read_only_predicts(kind, tmp_path):
    model = kind(**SHORT).fit(X, Y)
    joblib.dump(model, tmp_path / "model")
    mapped = joblib.load(tmp_path / "model", mmap_mode="r")
    np.testing.assert_array_equal(mapped.decision_function(X), model.decision_function(X))


def test_a_penalty_on_many_columns_is_not_taken_for_cheap():
    rows = sparse.csr_array((np.ones(40), np.arange(40), np.arange(41)), (40, 1 << 20))
    model = Perceptron(penalty="l2", alpha=0.5, margin=100).fit(rows, Y)
    assert (model.stop_reason_, model.n_iter_ < 50) == ("plateau", True)


def test_a_run_of_every_epoch_tries_its_penalised_weights_only_at_the_end(monkeypatch):
    tries = []
    monkeypatch.setattr(epochs, "still_fits", lambda *_: tries.append(1) or True)
    Perceptron(penalty="l2", average=True, tol=None, max_iter=20).fit([[-1], [1]], [0, 1])
    assert tries == [1]


def test_ctrl_c_lets_a_short_batch_finish_and_undoes_a_long_one(monkeypatch):
    def learn_and_interrupt(*arguments, learn=WatchedPass.run_watched):
        updates = learn(*arguments)
        signal.raise_signal(signal.SIGINT)
        return updates

    short, long = one_decimal_data(1, 3000, 6, 2), one_decimal_data(2, 100_000, 6, 2)
    model, expected = Perceptron().partial_fit(X, Y), Perceptron().partial_fit(X, Y)
    expected.partial_fit(*short)
    monkeypatch.setattr(WatchedPass, "run_watched", learn_and_interrupt)
    for batch in (short, long):
        with pytest.raises(KeyboardInterrupt):
            model.partial_fit(*batch)
        assert model.t_ == expected.t_
        np.testing.assert_array_equal(model.decision_function(X), expected.decision_function(X))


def test_threads_drop_the_work_that_is_left_when_one_piece_is_interrupted():
    started = []

    def work(start, stop):
        started.append(start)
        if threading.current_thread() is threading.main_thread():
            raise KeyboardInterrupt
        time.sleep(0.001)

    with pytest.raises(KeyboardInterrupt):
        share_out(work, 100_000, 1_600_000, 2)
    assert len(started) < 1000


def test_threads_cover_every_row_once_and_report_the_first_fault():
    seen = np.zeros(1001, int)

    def work(start, stop):
        seen[start:stop] += 1

    def fail(start, stop):
        time.sleep(0.01 * (start == 0))
        raise InputError(f"from {start}")

    share_out(work, len(seen), 999, 3)
    assert (seen == 1).all()
    with pytest.raises(InputError, match="from 0"):
        share_out(fail, len(seen), 999, 3)


def test_long_rows_that_come_together_are_cut_into_short_slices():
    starts = np.minimum(np.arange(20_001), 8) * 50_000
    columns = np.tile(np.arange(50_000), 8)
    rows = sparse.csr_array((np.ones(len(columns)), columns, starts), (20_000, 50_000))
    done = []
    schedule, learner = Schedule(1, shuffle=False), LinearLearner(Rule(), 20, 50_000)
    epochs.fit_rows(
        learner, rows, np.arange(20_000) % 20, schedule, report=lambda f, _: done.append(f)
    )
    assert done[0] * 20_000 < 100
