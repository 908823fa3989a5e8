"""Whatever is called, in whatever order, the model follows a plain loop."""

import copy
import pickle
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule
from plain_loop import one_decimal_data
from scipy import sparse

import rosenblatt
from rosenblatt import Perceptron

WIDTH = 9
seeds = st.integers(0, 999)
forms = st.sampled_from([np.asarray, np.asfortranarray, sparse.csr_array])
once_trained = precondition(lambda self: self.path is not None)


def dense(coef):
    return coef.toarray() if sparse.issparse(coef) else coef


class AnyOrder(RuleBasedStateMachine):
    """`last` holds the plain loop's weights beside its biases, and `path` all it has held."""

    path = None

    @initialize(classes=st.sampled_from([2, 3]), average=st.booleans())
    def start(self, classes, average):
        self.classes = classes
        self.model = Perceptron(average=average, shuffle=False, tol=None, max_iter=1)
        self.last = np.zeros((classes if classes > 2 else 1, WIDTH + 1))

    def data(self, seed, count):
        X, y = one_decimal_data(seed, 12, WIDTH, self.classes)
        return X[:count], y[:count]

    def learn(self, X, y):
        w, step = self.last, self.model.eta0
        for x, label in zip(np.column_stack([X, np.ones(len(X))]), y, strict=True):
            scores = (w * x).cumsum(axis=1)[:, -1]
            if len(w) == 1:
                sign = 2 * label - 1
                w[0] += sign * step * x * (sign * scores[0] <= 0)
            else:
                rival = np.where(np.arange(len(w)) == label, -np.inf, scores).argmax()
                w[[label, rival]] += np.outer([step, -step], x) * (scores[label] <= scores[rival])
            self.path.append(w.copy())

    def expected(self):
        return np.mean(self.path, axis=0) if self.model.average and self.path else self.last

    def restart(self):
        self.last, self.path = np.column_stack([dense(self.model.coef_), self.model.intercept_]), []

    @rule(seed=seeds, form=forms, warm=st.booleans())
    def fit(self, seed, form, warm):
        if warm and self.path is not None:
            self.read()
            self.restart()
        else:
            self.last, self.path = 0 * self.last, []
        X, y = self.data(seed, 12)
        self.model.set_params(warm_start=warm).fit(form(X), y)
        self.learn(X, y)

    @rule(seed=seeds, form=forms, count=st.sampled_from([1, 5]), calls=st.integers(1, 3))
    def partial_fit(self, seed, form, count, calls):
        self.path = self.path or []
        for call in range(calls):
            X, y = self.data(seed + call, count)
            self.model.partial_fit(form(X), y, np.arange(self.classes))
            self.learn(X, y)

    @rule(
        form=forms, count=st.sampled_from([1, 12]), method=st.sampled_from(["fit", "partial_fit"])
    )
    def fail(self, form, count, method):
        X, y = self.data(0, count)
        X[-1, 2] = np.nan
        with pytest.raises(ValueError, match=r"NaN|one class"):
            getattr(self.model, method)(form(X), y)

    @rule(step=st.sampled_from([0.3, 1.0]))
    def change_step(self, step):
        self.model.set_params(eta0=step)

    @once_trained
    @rule(seed=seeds, form=forms, count=st.sampled_from([1, 12]))
    def predict(self, seed, form, count):
        X, w = self.data(seed, count)[0], self.expected()
        scores = self.model.decision_function(form(X)).reshape(count, -1)
        np.testing.assert_allclose(scores, X @ w[:, :-1].T + w[:, -1], atol=1e-9)

    @once_trained
    @rule()
    def read(self):
        shown = np.column_stack([dense(self.model.coef_), self.model.intercept_])
        np.testing.assert_allclose(shown, self.expected(), atol=1e-9)

    @once_trained
    @rule(name=st.sampled_from(["coef_", "intercept_"]), in_place=st.booleans())
    def edit(self, name, in_place):
        self.read()
        values = getattr(self.model.densify(), name)
        setattr(self.model, name, np.add(values, 0.5, out=values if in_place else None))
        self.restart()

    @once_trained
    @rule()
    def sparsify(self):
        self.read()
        self.model.sparsify()
        self.restart()

    @once_trained
    @rule(way=st.sampled_from(["save", "pickle", "deepcopy"]))
    def replace_by_a_copy(self, way):
        if way == "save":
            with tempfile.TemporaryDirectory() as folder:
                self.model.save(Path(folder, "model"))
                self.model = rosenblatt.load(Path(folder, "model"))
        elif way == "pickle":
            self.model = pickle.loads(pickle.dumps(self.model))
        else:
            self.model = copy.deepcopy(self.model)

    def teardown(self):
        if self.path is not None:
            self.read()


TestAnyOrder = AnyOrder.TestCase
TestAnyOrder.settings = settings(max_examples=60, stateful_step_count=25)
