import numpy as np
import onnxruntime
import pytest
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

import rosenblatt
from rosenblatt import InputError, Perceptron, train
from rosenblatt.pipeline.model import Model
from rosenblatt.pipeline.onnx_export import to_onnx


def check_equal(model, data, inputs):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(to_onnx(model).SerializeToString(), options)
    labels, scores, *chances = session.run(None, inputs)
    assert labels.tolist() == model.predict(data).tolist()
    np.testing.assert_allclose(scores.squeeze(), model.decision_function(data), atol=2e-3)
    assert len(chances) == (model.sharpness is not None)
    if chances:
        np.testing.assert_allclose(chances[0], model.predict_proba(data), atol=1e-4)


@pytest.mark.parametrize("classes", [["no", "yes"], [3, 5, 8], [False, True], [0.5, 1.5, 2.5]])
@pytest.mark.parametrize("columns", [["x", "time"], ["x", "label", "time"], ["label"]])
def test_tables(classes, columns):
    random = np.random.default_rng(0)
    codes = random.integers(len(classes), size=300)
    table = {
        "x": np.where(random.random(300) < 0.1, np.nan, codes + random.normal(size=300)),
        "label": np.array(["red", "Red", "绿", ""], object)[codes + random.integers(2, size=300)],
        "time": 1.7e9 + codes + random.normal(size=300),
    }
    table = {name: table[name] for name in columns}
    model = train({**table, "y": np.array(classes)[codes]}, "y")
    if "label" in table:
        table["label"][:5] = "unseen"
        inputs = {name.replace("label", "input label"): table[name][:, None] for name in table}
    else:
        inputs = {"X": np.column_stack(list(table.values()))}
    check_equal(model, table, inputs)


def test_codes_keep_their_leading_zeros():
    table = {"zip": np.array(["02134", "10001", "00501"] * 10, object), "y": [0, 1, 2] * 10}
    check_equal(train(table), table, {"zip": table["zip"][:, None]})


@pytest.mark.parametrize("density", [0.1, 0.9])
@pytest.mark.parametrize("multilabel", [False, True])
def test_libsvm(tmp_path, density, multilabel):
    X = sparse.random(200, 30, density, "csr", rng=0) * 7
    y = (X @ np.random.default_rng(0).normal(size=(30, 3)) > 0).astype(int)
    path = str(tmp_path / "rows.svm")
    dump_svmlight_file(
        X, y if multilabel else y[:, 0], path, zero_based=False, multilabel=multilabel
    )
    check_equal(train(path), X, {"X": X.toarray()})


def test_an_estimators_file(tmp_path):
    X = np.random.default_rng(0).normal(size=(100, 4))
    estimator = Perceptron().fit(X, np.array(["a", "b", "c"])[X[:, :3].argmax(axis=1)])
    estimator.save(tmp_path / "model")
    model = Model.read(tmp_path / "model")
    assert model.predict(X).tolist() == estimator.predict(X).tolist()
    check_equal(model, X, {"X": X})


@pytest.mark.parametrize(
    ("values", "refusal"),
    [(["one two three", "four five six"], "free text"), (["2024-01-31", "2024-05-01"], "dates")],
)
def test_refusals(values, refusal):
    with pytest.raises(InputError, match=f"{refusal} in column 'x'"):
        to_onnx(train({"x": values, "y": [0, 1]}))


def test_a_layer_writes_its_outputs_as_y_did(tmp_path):
    X = np.array([[1.0, 1], [1, -1], [-1, 1], [-1, -1]])
    rosenblatt.Perceptron().fit(X, X.astype(int)).save(tmp_path / "model")
    graph = to_onnx(Model.read(tmp_path / "model")).SerializeToString()
    [labels] = onnxruntime.InferenceSession(graph).run(["label"], {"X": X})
    assert labels.tolist() == X.tolist()


def test_fences_and_bends_are_in_the_graph():
    X = np.random.default_rng(0).normal(size=(2000, 3))
    y, X[:, 0], X[7, 1], X[9, 0] = X.sum(axis=1) > 0, np.exp(3 * X[:, 0]), 1e9, np.nan
    model = rosenblatt.train(
        {"a": X[:, 0], "b": X[:, 1], "c": X[:, 2], "y": y}, estimator="perceptron"
    )
    session = onnxruntime.InferenceSession(to_onnx(model).SerializeToString())
    [scores] = session.run(["scores"], {"X": X})
    np.testing.assert_allclose(scores[:, 0], model.decision_function(X), atol=0.01)
