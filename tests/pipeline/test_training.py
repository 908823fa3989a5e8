"""Training from Python: in memory, through temporary files, and continued."""

import tempfile

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn import metrics
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

import rosenblatt
from rosenblatt import InputError, train
from rosenblatt.features.block import TAGS, Block, Entries, running_total
from rosenblatt.files import row_store
from rosenblatt.pipeline import procedure


def blobs(rows, classes=3, seed=0):
    random = np.random.default_rng(seed)
    y = random.integers(classes, size=rows)
    X = np.random.default_rng(9).normal(size=(classes, 6))[y] + random.normal(size=(rows, 6))
    return pl.DataFrame(X).with_columns(kind=random.choice(["p", "q"], rows), y=y)


@pytest.fixture
def streaming(monkeypatch):
    """Make small data take the path of data larger than memory."""
    monkeypatch.setattr(procedure, "SMALL_BYTES", 0)
    monkeypatch.setattr(row_store, "WINDOW_BYTES", 1 << 17)


def test_frames_files_and_arrays_agree(examples):
    path = examples / "iris.csv"
    frame = pd.read_csv(path)
    expected = train(path).decision_function(path)
    for data in (frame, pl.read_csv(path), frame.to_dict("list")):
        model = train(data, "species")
        shuffled = frame[frame.columns[::-1]].assign(extra="ignored")
        for new in (data, shuffled, frame.iloc[:, :4], frame.iloc[:, :4].to_numpy()):
            np.testing.assert_array_equal(model.decision_function(new), expected)
    with pytest.raises(InputError, match="petal_width"):
        model.predict(frame.drop(columns="petal_width"))


def test_an_empty_frame_has_no_predictions(examples):
    frame = pl.read_csv(examples / "iris.csv")
    model = train(frame)
    assert model.predict(frame[:0]).shape == (0,)
    assert model.predict_proba(frame[:0]).shape == (0, 3)


@pytest.mark.parametrize("outputs", ["0001", "0111", "1110", "1000", "0010"])
def test_gates_are_learned(outputs):
    table = {"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "y": list(map(int, outputs))}
    model = train(table)
    assert model.predict(table).tolist() == table["y"]
    assert (model.report["measured_on"], model.report["stop_reason"]) == ("training", "converged")


def test_held_out_accuracy_is_honest_and_the_model_has_seen_every_row():
    random = np.random.default_rng(0)
    noise = pl.DataFrame(random.normal(size=(200, 400))).with_columns(
        y=random.integers(2, size=200)
    )
    model = train(noise)
    assert model.evaluate(noise).accuracy == 1
    assert model.report["accuracy"] < 0.62
    assert model.report["baseline"] == max(noise["y"].mean(), 1 - noise["y"].mean())
    assert model.learner.rows_seen == 200 * model.report["epochs"]


def test_evaluation_matches_scikit_learn():
    model, test = train(blobs(500, 4)), blobs(400, 4, seed=1)
    result, predicted = model.evaluate(test), model.predict(test)
    precision, recall, _, support = metrics.precision_recall_fscore_support(test["y"], predicted)
    assert result.accuracy == metrics.accuracy_score(test["y"], predicted)
    np.testing.assert_array_equal(result.confusion, metrics.confusion_matrix(test["y"], predicted))
    np.testing.assert_allclose(
        [result.precision, result.recall, result.support], [precision, recall, support]
    )
    assert model.evaluate(test.drop("y"), test["y"]).accuracy == result.accuracy


@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize("streams", [False, True])
def test_probabilities_are_calibrated(classes, streams, request):
    if streams:
        request.getfixturevalue("streaming")
    model, test = train(blobs(20_000, classes)), blobs(20_000, classes, seed=1)
    chances, predicted = model.predict_proba(test), model.predict(test)
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    np.testing.assert_array_equal(chances.argmax(axis=1), predicted)
    right, sureness = predicted == test["y"].to_numpy(), chances.max(axis=1)
    for rows in np.array_split(np.argsort(sureness), 5):
        assert right[rows].mean() == pytest.approx(sureness[rows].mean(), abs=0.04)


def test_no_probabilities_without_held_out_rows():
    with pytest.raises(InputError, match="no probabilities"):
        train(blobs(100), holdout=False).predict_proba(blobs(5))


@pytest.mark.parametrize("classes", [2, 20])
def test_a_sorted_stream_trains_as_well_as_shuffled_rows_in_memory(classes, request):
    rows, test = blobs(40_000, classes), blobs(10_000, classes, seed=1)
    expected = train(rows, epochs=3).evaluate(test).accuracy
    request.getfixturevalue("streaming")
    model = train(rows.sort("y"), epochs=3)
    assert model.evaluate(test).accuracy == pytest.approx(expected, abs=0.005)
    assert model.report["accuracy"] == pytest.approx(expected, abs=0.03)
    held = model.report["measured_rows"]
    assert model.learner.rows_seen == 3 * (40_000 - held) + held


def test_a_stream_learns_no_scale_from_held_out_rows(streaming, tmp_path):
    """Each row has an index of its own, and those of held-out rows get their columns last."""
    x = np.arange(3000) + 2.0
    (path := tmp_path / "rows.svm").write_text(
        "".join(f"{row % 2} {1 + row % 300}:{x[row]} {10 * row + 1000}:1\n" for row in range(3000))
    )
    model = train(path, epochs=1)
    vocabulary, held = model.features.steps[-1], model.report["measured_rows"]
    kept = vocabulary.ids[300:-held] // 10 - 100
    assert (250 < held < 350, vocabulary.width, np.diff(kept).min()) == (True, 3300, 1)
    peaks = [x[kept[kept % 300 == column]].max() for column in range(300)]
    assert peaks != x[-300:].tolist()
    np.testing.assert_allclose(1 / vocabulary.id_scales[:300], peaks, rtol=1e-6)


def test_the_seed_fixes_a_streamed_model(streaming):
    rows = blobs(10_000)
    one, same, other = (train(rows, epochs=2, seed=seed).predictor.coef for seed in (1, 1, 2))
    np.testing.assert_array_equal(one, same)
    assert (one != other).any()


def test_a_stream_that_is_mostly_unlabelled(streaming):
    rows = blobs(20_000).with_columns(y=pl.when(pl.int_range(pl.len()) < 100).then("y"))
    with pytest.warns(UserWarning, match="19,900 rows have no label"):
        assert train(rows, epochs=5).evaluate(blobs(500)).accuracy > 0.6


def test_streaming_leaves_no_files(streaming, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    seen, fit = [], procedure.fit

    def interrupted(*arguments):
        seen.append((fit(*arguments), list(tmp_path.iterdir())))
        raise KeyboardInterrupt

    monkeypatch.setattr(procedure, "fit", interrupted)
    with pytest.raises(KeyboardInterrupt):
        train(blobs(5_000), epochs=1)
    assert seen[0][1] == list(tmp_path.iterdir()) == []


@given(st.lists(st.lists(st.integers(0, 3000), min_size=1, max_size=30), min_size=1, max_size=4))
def test_the_store_returns_every_row_once(batches):
    with pytest.MonkeyPatch.context() as patch, row_store.RowStore() as store:
        patch.setattr(row_store, "WINDOW_BYTES", 1 << 14)
        for lengths in batches:
            serials = np.arange(len(lengths), dtype=np.int32) + len(store)
            ids = np.repeat(serials, lengths)
            entries = Entries(running_total(np.array(lengths)), ids, -ids.astype(np.float32))
            tags = np.zeros(len(serials), TAGS)
            tags["label"] = serials
            store.append(Block(serials[:, None].astype(np.float32), entries, tags))
        found = {}
        size = store.window_bytes()
        for rows in store.windows(store.stretches(2, size), np.random.default_rng(0), size):
            lengths = np.diff(rows.entries.indptr)
            assert rows.numbers[:, 0].tolist() == rows.tags["label"].tolist()
            np.testing.assert_array_equal(rows.entries.ids, np.repeat(rows.tags["label"], lengths))
            np.testing.assert_array_equal(rows.entries.values, -rows.entries.ids)
            assert found.keys().isdisjoint(rows.tags["label"].tolist())
            found |= dict(zip(rows.tags["label"].tolist(), lengths.tolist(), strict=True))
    assert found == dict(enumerate(length for lengths in batches for length in lengths))


def test_partial_fit_adds_classes_categories_and_words(tmp_path):
    first = {"note": ["a sweet round fruit", "a long green root"], "colour": ["red", "green"]}
    more = {"note": ["a salty flat fish", *first["note"]], "colour": ["grey", *first["colour"]]}
    labels = ["seafood", "fruit", "vegetable"]
    model = train({**first, "y": labels[1:]}, categorical="colour")
    width = model.features.width
    for _ in range(100):
        model.partial_fit(more, labels)
    model.save(tmp_path / "model")
    loaded = rosenblatt.load(tmp_path / "model")
    assert loaded.predict(more).tolist() == labels
    assert loaded.features.width == width + 4
    for copy in (model, loaded):
        copy.partial_fit({**more, "y": labels[::-1]})
    np.testing.assert_array_equal(loaded.decision_function(more), model.decision_function(more))


def test_a_failed_partial_fit_changes_nothing(tmp_path):
    model = train(blobs(100))
    model.save(tmp_path / "before")
    with pytest.raises(InputError, match="10 rows, but 11 labels"):
        model.partial_fit(blobs(10).with_columns(kind=pl.lit("new")), [7] * 11)
    model.save(tmp_path / "after")
    assert (tmp_path / "before").read_bytes() == (tmp_path / "after").read_bytes()


@pytest.mark.parametrize("streams", [False, True])
def test_resuming_continues_a_copy(streams, request):
    if streams:
        request.getfixturevalue("streaming")
    rows = blobs(6_000, 4)
    first = train(rows.filter(pl.col("y") > 1)[:200], epochs=2)
    seen = first.learner.rows_seen
    resumed = train(rows, resume=first, epochs=5)
    assert first.classes_.tolist() == [2, 3]
    assert first.learner.rows_seen == seen < resumed.learner.rows_seen - 25_000
    assert resumed.evaluate(rows).accuracy > train(rows).evaluate(rows).accuracy - 0.02
    with pytest.raises(InputError, match="--ignore"):
        train(rows, resume=first, ignore="kind")


@pytest.mark.parametrize("zero_based", [False, True])
@pytest.mark.parametrize(("width", "density"), [(8, 0.9), (300, 0.05), (1500, 0.02)])
def test_libsvm_files_and_their_matrices_agree(tmp_path, zero_based, width, density):
    X = sparse.random(900, width + 5, density, "csr", rng=0)
    y = X[:, :width] @ np.sin(np.arange(width)) > 0
    known, wider = str(tmp_path / "known"), str(tmp_path / "wider")
    dump_svmlight_file(X[:, :width], y, known, zero_based=zero_based)
    dump_svmlight_file(X, y, wider, zero_based=zero_based)
    model = train(known)
    scores = model.decision_function(known)
    assert ((scores > 0) == y).mean() > 0.9
    for data in (wider, load_svmlight_file(known)[0], X.toarray()):
        np.testing.assert_allclose(model.decision_function(data), scores, atol=1e-3)
    assert train(wider, resume=model, epochs=1).features.width == model.features.width + 5


def test_several_labels_a_row(tmp_path):
    path = tmp_path / "sets.svm"
    path.write_text("2,10 1:1 7:1\n2 1:1\n10 7:1\n 9:1\n" * 5)
    model = train(path)
    assert model.classes_.tolist() == [2, 10]
    assert model.predict(path)[:4].tolist() == [[1, 1], [1, 0], [0, 1], [0, 0]]
    assert ((model.predict_proba(path) > 0.5) == model.predict(path)).all()
    path.write_text("2 1:1 7:1\n2 1:1\n")
    result = model.evaluate(path)
    assert (result.accuracy, result.exact_match) == (0.75, 0.5)


def test_text_in_an_unspaced_script():
    random = np.random.default_rng(0)
    filler = ["".join(random.choice(list("今天我们这家店的菜"), 8)) for _ in range(300)]
    # Only the order of two characters tells the classes apart.
    texts = [text[:4] + ("好不", "不好")[i % 2] + text[4:] for i, text in enumerate(filler)]
    model = train({"评论": texts, "y": [0, 1] * 150})
    assert model.report["accuracy"] == 1
    [unit] = model.strongest_weights(2)
    assert {item["feature"] for item in unit["strongest"]} == {"评论: 不好", "评论: 好不"}


@pytest.mark.parametrize(
    ("known", "new", "label", "least"),
    [
        ("text/r8-train-all-terms.txt", "text/r8-test-all-terms.txt", 1, 0.97),
        ("libsvm/a9a", "libsvm/a9a.t", None, 0.845),
        ("libsvm/yeast_train.txt", "libsvm/yeast_test.txt", None, 0.79),
        ("uci/adult-train.csv", "uci/adult-test.csv", None, 0.85),
        ("uci/pendigits.tra", "uci/pendigits.tes", None, 0.89),
    ],
)
def test_public_data(shared_data, known, new, label, least):
    assert train(shared_data / known, label).evaluate(shared_data / new).accuracy > least
